"""What every command prints."""

import json
from typing import Annotated, Any, Protocol

from cyclopts import Parameter

Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]


class Result(Protocol):
    """Anything whose `str` is for people and whose `to_dict` is for programs."""

    def to_dict(self) -> dict[str, Any]: ...


def show(result: Result, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)
