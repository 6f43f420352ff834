"""What every command prints."""

import json
from pathlib import Path
from typing import Annotated, Any, Protocol

from cyclopts import Parameter

from atypicality.errors import InputError

Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]


class Result(Protocol):
    """Anything whose `str` is for people and whose `to_dict` is for programs."""

    def to_dict(self) -> dict[str, Any]: ...


def show(result: Result, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)


def check_apart(output: str | Path | None, other: str | Path | None, option: str) -> None:
    """`other` is the file that `option` names."""
    if output and other and Path(output).resolve() == Path(other).resolve():
        raise InputError(f"--output and {option} name the same file. Give each its own.")
