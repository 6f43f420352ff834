"""Kernels, the solver and the soft-margin classifier."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from atypicality.svm.classifier import SVC

__all__ = ["SVC"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that detectors which only borrow the checks do not wait for Numba.
    if name == "SVC":
        from atypicality.svm.classifier import SVC

        return SVC
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
