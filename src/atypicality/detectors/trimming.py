"""Fit, set aside the rows whose error is too large, and repeat until that set is stable."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

import numpy as np
from scipy import special

from atypicality.arrays import BoolArray, FloatArray, IntArray
from atypicality.detectors.model import Model

CORE = 0.55
"""The share of rows that a first fit trusts."""
TO_SD = 1 / special.ndtri(0.75)
"""Turns a median absolute error into a Gaussian standard deviation."""
_MOST_ROUNDS = 30
_GENUINE_SET_ASIDE = 0.0027
"""The share of Gaussian rows beyond the limit: three standard deviations."""


@dataclass(frozen=True, eq=False)
class Trimmed(Model):
    """A fit to some of the training rows. Its remoteness is a row's error."""

    errors: Annotated[FloatArray, "training"]
    """Of every training row, out of sample."""
    inliers: Annotated[IntArray, "training"]
    """1 for the rows that were kept, and 0 for those set aside."""
    limit: float
    """The largest error of a row that is kept."""

    def score(self, remoteness: FloatArray) -> FloatArray:
        return -remoteness

    def boundary(self) -> float:
        return self.limit

    def left_out(self, rows: FloatArray) -> FloatArray | None:
        return self.errors.copy()


T = TypeVar("T", bound=Trimmed)


def settled(fit: Callable[[BoolArray], T], kept: BoolArray, least: int) -> T:
    """Refit, to at least `least` rows, until a set of them comes round again."""
    seen = set()
    for _ in range(_MOST_ROUNDS):
        seen.add(kept.tobytes())
        model, before = fit(kept), kept
        within = model.errors <= model.limit
        kept = within if within.sum() >= least else smallest(model.errors, least)
        if kept.tobytes() in seen:
            break
    if within.sum() < least:
        return replace(model, inliers=within.astype(np.int8))
    # In a cycle, the rows that come and go are set aside.
    both = before & kept
    return fit(both) if least <= both.sum() < before.sum() else model


def smallest(errors: FloatArray, count: int) -> BoolArray:
    """The `count` smallest errors along the last axis, and any that tie with them."""
    return errors <= np.partition(errors, count - 1, axis=-1)[..., count - 1 : count] * (1 + 1e-9)


def median(values: FloatArray) -> FloatArray:
    """The upper median along the last axis, at a fraction of np.median's overhead."""
    middle = values.shape[-1] // 2
    return np.partition(values, middle, axis=-1)[..., middle]


def cut(freedom: float, errors_a_row: int = 1) -> float:
    """How many estimated standard deviations an error may be. A median has about 37% of the mean's efficiency."""
    return -float(special.stdtrit(max(0.37 * freedom, 1), _GENUINE_SET_ASIDE / 2 / errors_a_row))
