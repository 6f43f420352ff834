"""How this package's loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import scipy.linalg  # noqa: F401  (Compiled code uses SciPy's BLAS, which must be loaded to be held to one thread.)

# Sums may be reordered, which lets them use vector instructions. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and keep the result beside the package or else in the user's cache."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither place can be written, so each process compiles afresh.
        return numba.njit(**_OPTIONS)(function)
