"""Plots and the HTML page. The package itself is called as `atypicality.report(result, "case.html")`."""

import sys
from os import PathLike
from pathlib import Path
from types import ModuleType


class _Report(ModuleType):
    # Importing a subpackage binds its name in the parent, over any function of that name.
    def __call__(
        self,
        result: object,
        path: str | PathLike[str],
        *,
        case: str | None = None,
        examiner: str | None = None,
        laboratory: str | None = None,
    ) -> Path:
        """Write the result of `compare`, `screen`, `validate` or `detect` as one self-contained HTML page."""
        from atypicality.report.writing import write

        return write(result, path, {"case": case, "examiner": examiner, "laboratory": laboratory})


sys.modules[__name__].__class__ = _Report
