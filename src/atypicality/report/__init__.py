"""Plots and the HTML page. The package itself is called as `atypicality.report(result, "case.html")`."""

import sys
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from atypicality.errors import InputError


class _Report(ModuleType):
    # Importing a subpackage binds its name in the parent, over any function of that name.
    def __call__(
        self,
        result: Any,
        path: str | PathLike[str],
        *,
        case: str | None = None,
        examiner: str | None = None,
        laboratory: str | None = None,
    ) -> Path:
        """Write the result of `compare`, `screen`, `validate`, `detect` or `plan` as one self-contained HTML page."""
        from atypicality.report.writing import write

        if type(result).__name__ == "Plan":
            from atypicality.report.study_plan import write_plan

            if case or examiner or laboratory:
                raise InputError("A plan's page has no case, examiner or laboratory. Leave them out.")
            write_plan(result, path)
            return Path(path)
        return write(result, path, {"case": case, "examiner": examiner, "laboratory": laboratory})


sys.modules[__name__].__class__ = _Report
