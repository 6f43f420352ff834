"""The log-likelihood-ratio cost of Brümmer and du Preez (2006)."""

import numpy as np
from scipy import special

from atypicality.arrays import BoolArray, FloatArray


def cllr(ratios: FloatArray, same: BoolArray) -> float:
    """0 for perfect likelihood ratios, and 1 for always answering 1."""
    return float(np.log2(1 + 1 / ratios[same]).mean() + np.log2(1 + ratios[~same]).mean()) / 2


def minimum_cllr(ratios: FloatArray, same: BoolArray) -> float:
    """The cost left after the best recalibration that keeps the cases in order."""
    from scipy.optimize import isotonic_regression

    _, level = np.unique(ratios, return_inverse=True)
    for_same, for_other = (np.bincount(level, kind) / kind.sum() for kind in (same, ~same))
    weights = for_same + for_other
    posterior = isotonic_regression(for_same / weights, weights=weights).x
    cost = special.xlogy(for_same, posterior) + special.xlogy(for_other, 1 - posterior)
    return abs(float(cost.sum())) / (2 * float(np.log(2)))
