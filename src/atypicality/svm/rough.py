"""Gaussian kernel sums in single precision, with bounds on their errors: enough to settle most signs."""

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.svm.gaussian import half_norms
from atypicality.threads import over_rows

_ROUNDING = 2.0**-24
_COLUMNS = 512
_FAINTEST = -55.0
"""Exponents are raised to this, which keeps their exponentials clear of the slow subnormal numbers."""


def rough_product(
    points: FloatArray, centres: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The Gaussian kernel matrix @ a table of weights, and how far each entry may be from the truth."""
    own, halves, count = half_norms(points)[:, None], half_norms(centres), weights.shape[1]
    unit = np.abs(weights).max(initial=1e-300)
    sizes = np.abs(weights) / unit
    # Beside each sum go two that bound its error.
    table = _single(np.hstack([weights / unit, sizes, sizes * halves[:, None]]))
    right, right_halves, sums = _single(centres), _single(halves), np.zeros((len(points), 3 * count))

    def add(part: slice) -> None:
        left, left_halves = _single(points[part]), _single(own[part])
        for start in range(0, len(centres), _COLUMNS):
            near = slice(start, start + _COLUMNS)
            exponents = left @ right[near].T
            exponents -= left_halves
            exponents -= right_halves[near]
            sums[part] += np.exp(exponents.clip(_FAINTEST, 0, out=exponents), out=exponents) @ table[near]

    over_rows(add, len(points), centres.size / 2, band=256)
    # A sum of n products errs by at most n roundings of the sum of their sizes, and |a·b| ≤ ½‖a‖² + ½‖b‖².
    slip = (points.shape[1] + 12) * _ROUNDING
    signed, unsigned, by_halves = np.split(sums, 3, axis=1)
    errors = slip * (own * unsigned + by_halves) + (_COLUMNS + 12) * _ROUNDING * unsigned
    errors = 1.1 * errors + 2 * np.exp(_FAINTEST) * len(centres)
    # Only so small an error in an exponent is the same share of the exponential, to within the tenth added.
    return unit * signed, unit * np.where(slip * (own + halves.max(initial=0)) < 0.1, errors, np.inf)


def _single(values: FloatArray) -> FloatArray:
    """A value beyond the limit makes the error infinite anyway."""
    return np.clip(values, -1e15, 1e15, out=np.empty(values.shape, np.float32))
