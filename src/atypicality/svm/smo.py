"""Sequential minimal optimisation on a kernel matrix that is in memory.

Pairs are chosen by the second-order rule of Fan, Chen and Lin (JMLR 6, 2005).
"""

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.svm.compiled import compiled
from atypicality.svm.gaussian import ordered

# A row's number rides in the low bits of its key, so that one maximum finds both value and place.
# So a matrix may have at most 8,192 rows.
_PLACE = 2**13 - 1
_BARRED = 1e300


@compiled
def descend(
    matrix: FloatArray,
    weights: FloatArray,
    gradient: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    tolerance: float,
    most_steps: int,
) -> int:
    """Move weight between pairs, in place, until no pair's gradients differ by `tolerance`. Gives the steps."""
    size = len(weights)
    diagonal, full, empty = np.empty(size), np.empty(size), np.empty(size)
    flat = 1e-300
    for k in range(size):
        diagonal[k] = matrix[k, k]
        flat = max(flat, 1e-14 * abs(diagonal[k]))
        full[k] = _BARRED if weights[k] >= upper[k] else 0.0
        empty[k] = _BARRED if weights[k] <= lower[k] else 0.0
    i, j, move = 0, 0, 0.0
    for step in range(most_steps + 1):
        gaining, losing = matrix[i], matrix[j]
        lowest = highest = ordered(-np.inf)
        for k in range(size):
            slope = gradient[k] + move * (gaining[k] - losing[k])
            gradient[k] = slope
            lowest = max(lowest, ordered(-slope - full[k]) & ~_PLACE | k)
            highest = max(highest, ordered(slope - empty[k]) & ~_PLACE | k)
        i, j = lowest & _PLACE, highest & _PLACE
        if full[i] or empty[j] or gradient[j] - gradient[i] <= tolerance or step == most_steps:
            return step
        gaining, least, own, best = matrix[i], gradient[i], diagonal[i], 0
        for k in range(size):
            gap = max(gradient[k] - empty[k] - least, 0.0)
            gain = gap * (gap / max(own + diagonal[k] - 2 * gaining[k], flat))
            best = max(best, np.float64(gain).view(np.int64) & ~_PLACE | k)  # type: ignore[assignment]
        if best > _PLACE:
            j = best & _PLACE
        room, stock = upper[i] - weights[i], weights[j] - lower[j]
        move = min((gradient[j] - least) / max(own + diagonal[j] - 2 * gaining[j], flat), room, stock)
        weights[i] = upper[i] if move == room else weights[i] + move
        weights[j] = lower[j] if move == stock else weights[j] - move
        for k in (i, j):
            full[k] = _BARRED if weights[k] >= upper[k] else 0.0
            empty[k] = _BARRED if weights[k] <= lower[k] else 0.0
    return most_steps


@compiled
def product(matrix: FloatArray, weights: FloatArray) -> FloatArray:
    """weights @ matrix, reading only the rows that have weight."""
    total = np.zeros(len(weights))
    for i in range(len(weights)):
        if weights[i]:
            row, weight = matrix[i], weights[i]
            for k in range(len(total)):
                total[k] += weight * row[k]
    return total


@compiled
def levels(
    weights: FloatArray, gradient: FloatArray, lower: FloatArray, upper: FloatArray
) -> tuple[float, float, float, int]:
    """The least gradient that may gain weight, the greatest that may lose it, the free rows' mean and count."""
    least, greatest, total, free = np.inf, -np.inf, 0.0, 0
    for k in range(len(weights)):
        if weights[k] < upper[k]:
            least = min(least, gradient[k])
        if weights[k] > lower[k]:
            greatest = max(greatest, gradient[k])
        if lower[k] < weights[k] < upper[k]:
            total += gradient[k]
            free += 1
    return least, greatest, total / max(free, 1), free
