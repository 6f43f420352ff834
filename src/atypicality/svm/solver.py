"""The one quadratic programme under every machine:

    minimise ½ wᵀKw + linear·w,  with lower ≤ w ≤ upper and Σw as it started.

Each round holds the kernel matrix of the rows most likely to move, solves for those, and brings the other
rows' gradients up to date by tiles. That matrix is the only cache, and CACHE_ROWS fixes its size.
"""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from atypicality.arrays import FloatArray, IntArray
from atypicality.svm import smo
from atypicality.svm.kernels import Gram

CACHE_ROWS = 5600
"""250 MB."""
SMALL = 400
"""Rows up to which one round takes them all."""
_STEPS_AT_ONCE = 200_000
"""Compiled code cannot be interrupted, so it returns this often."""
_MOST_STEPS = 100_000_000


class Solution(NamedTuple):
    weights: FloatArray
    gradient: FloatArray
    level: float
    """The gradient that rows strictly between their bounds share: the multiplier of the sum."""
    least: float
    """The least gradient of a row below its upper bound: `level`, but for the tolerance."""


def solve(
    gram: Gram,
    linear: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    weights: FloatArray,
    tolerance: float,
) -> Solution:
    """Improve `weights`, in place, until no pair of gradients shows a gain above `tolerance`."""
    steps, matrix = 0, None
    if len(gram) <= SMALL:
        matrix = gram.whole()
        gradient = np.einsum("ij,j->i", matrix, weights) + linear
    else:
        used = np.flatnonzero(weights)
        gradient = gram.product(used, weights[used]) + linear
    while True:
        least, greatest, mean, free = smo.levels(weights, gradient, lower, upper)
        middle = greatest if least == np.inf else least if greatest == -np.inf else (least + greatest) / 2
        level, gap = mean if free else middle, greatest - least
        # Below the second term a gap is rounding, which no number of steps removes.
        enough = max(tolerance, 1e-11 * abs(level))
        if gap <= enough:
            break
        if steps >= _MOST_STEPS:
            warnings.warn("The solver stopped early. Scale the features, or lower C.", ConvergenceWarning, 2)
            break
        if matrix is not None:
            taken = smo.descend(matrix, weights, gradient, lower, upper, enough, _STEPS_AT_ONCE)
        else:
            chosen = _likeliest(weights, gradient - level, lower, upper, _round_size(gram, free))
            # While rows outside the round are far from settled, precision inside it is wasted.
            rough = enough / 2 if len(chosen) == len(gram) else max(enough / 2, gap * ROUGH)
            taken = _improve(gram, chosen, weights, gradient, lower, upper, rough)
        if not taken:
            break
        steps += taken
    return Solution(weights, gradient, level, min(least, level))


ROUGH = 0.02
BASE = 256
FACTOR = 1.3
LOWD = 1024


def _round_size(gram: Gram, free: int) -> int:
    """Room for the free rows and some more. The dearer a kernel value is, the more are worth holding."""
    most = CACHE_ROWS if gram.points.shape[1] > 64 else LOWD
    return min(len(gram), most, int(FACTOR * free) + BASE)


def _likeliest(
    weights: FloatArray, excess: FloatArray, lower: FloatArray, upper: FloatArray, size: int
) -> IntArray:
    """The rows that pull hardest, or resist least, in each direction."""
    if size >= len(weights):
        return np.arange(len(weights))
    rising = np.where(weights < upper, -excess, -np.inf)
    falling = np.where(weights > lower, excess, -np.inf)
    urge = np.maximum(rising, falling)
    # Weight that one row gains another must lose, so each direction is sure of a share.
    for pull in (rising, falling):
        first = np.argpartition(pull, -(size // 3))[-(size // 3) :]
        urge[first[pull[first] > -np.inf]] = np.inf
    return np.sort(np.argpartition(urge, -size)[-size:])


def _improve(
    gram: Gram,
    chosen: IntArray,
    weights: FloatArray,
    gradient: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    tolerance: float,
) -> int:
    """Solve for the chosen rows with the rest held still."""
    moved, slopes = weights[chosen], gradient[chosen]
    matrix = gram.among(chosen).whole()
    steps = smo.descend(matrix, moved, slopes, lower[chosen], upper[chosen], tolerance, _STEPS_AT_ONCE)
    change = moved - weights[chosen]
    changed = np.flatnonzero(change)
    if len(chosen) < len(gram):
        gradient += gram.product(chosen[changed], change[changed])
    weights[chosen], gradient[chosen] = moved, slopes
    return steps
