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
    own, halves, count = half_norms(points), half_norms(centres), weights.shape[1]
    unit = np.abs(weights).max(initial=1e-300)
    signed_and_not = (np.hstack([weights, np.abs(weights)]) / unit).astype(np.float32)
    right, sums = _single(centres, 1, -halves), np.zeros((len(points), 2 * count))

    def add(part: slice) -> None:
        left = _single(points[part], -own[part], 1)
        for start in range(0, len(centres), _COLUMNS):
            exponents = left @ right[start : start + _COLUMNS].T
            values = np.exp(exponents.clip(_FAINTEST, 0, out=exponents), out=exponents)
            sums[part] += values @ signed_and_not[start : start + _COLUMNS]

    over_rows(add, len(points), centres.size / 2, band=256)
    # A sum of n products errs by at most n roundings of the sum of their sizes, and |a·b| ≤ ½‖a‖² + ½‖b‖².
    in_exponent = 2 * (points.shape[1] + 8) * _ROUNDING * (own + halves.max(initial=0))[:, None]
    share = 2 * (in_exponent + (_COLUMNS + 8) * _ROUNDING)
    errors = share * sums[:, count:] + 3 * np.exp(_FAINTEST) * len(centres)
    return unit * sums[:, :count], np.where(in_exponent < 0.5, unit * errors, np.inf)


def _single(points: FloatArray, first: FloatArray | float, second: FloatArray | float) -> FloatArray:
    """With two more columns, by which the product of two points is the whole exponent."""
    single = np.empty((len(points), points.shape[1] + 2), np.float32)
    # A value beyond the limit makes its error infinite anyway.
    for columns, values in ((slice(-2), points), (-2, first), (-1, second)):
        np.clip(values, -1e15, 1e15, out=single[:, columns])
    return single
