"""Gaussian kernel values, a tile at a time: a matrix product, then the exponential while it is in cache.

Points are scaled so that k(a, b) = exp(−½‖a − b‖²) = exp(a·b − ½‖a‖² − ½‖b‖²).
"""

import math

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.svm.compiled import compiled

ROWS, COLUMNS = 128, 256
_NOTHING = -1e300
_LOG2 = math.log(2)
_SERIES = tuple(_LOG2**power / math.factorial(power) for power in range(12, -1, -1))


@compiled
def _exp(x: float) -> float:
    """exp(x) for x up to 0, to about 1e-14. Unlike the C library's, it compiles to vector instructions."""
    twos = max(x, -600.0) * (1 / _LOG2)
    whole = np.rint(twos)
    part, series = twos - whole, 0.0
    for coefficient in _SERIES:
        series = series * part + coefficient
    return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)


@compiled
def ordered(x: float) -> int:
    """An integer that sorts as `x` does. Integer maxima use vector instructions; those of floats do not."""
    bits = np.float64(x).view(np.int64)
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)  # type: ignore[return-value]


@compiled
def half_norms(points: FloatArray) -> FloatArray:
    halves = np.empty(len(points))
    for i in range(len(points)):
        total = 0.0
        for j in range(points.shape[1]):
            total += points[i, j] ** 2
        halves[i] = total / 2
    return halves


@compiled
def from_products(products: FloatArray, own: FloatArray, halves: FloatArray) -> None:
    """Turn points·centres into kernel values, in place, given the half norms of both."""
    for i in range(len(products)):
        row, half = products[i], own[i]
        for j in range(len(row)):
            row[j] = _exp(min(row[j] - half - halves[j], 0.0))


@compiled
def weighted_sums(
    points: FloatArray,
    centres: FloatArray,
    halves: FloatArray,
    weights: FloatArray,
    skipped: IntArray,
    sums: FloatArray,
    exponents: FloatArray,
) -> None:
    """Σ_j weights[j]·k(points[i], centres[j]) as sums[i]·exp(exponents[i]), which cannot underflow.

    Point i leaves out the centre skipped[i], if `skipped` has that many entries.
    """
    space = np.empty(min(ROWS, len(points)) * min(COLUMNS, len(centres)))
    own = half_norms(points)
    for top in range(0, len(points), ROWS):
        band = points[top : top + ROWS]
        for left in range(0, len(centres), COLUMNS):
            right = min(left + COLUMNS, len(centres))
            tile = space[: len(band) * (right - left)].reshape(len(band), right - left)
            np.dot(band, centres[left:right].T, tile)
            near_halves, near_weights = halves[left:right], weights[left:right]
            for i in range(top, top + len(band)):
                row = tile[i - top]
                if i < len(skipped) and left <= skipped[i] < right:
                    row[skipped[i] - left] = _NOTHING
                before = exponents[i] if left else _NOTHING
                key = ordered(before)
                for j in range(len(row)):
                    key = max(key, ordered(row[j] - near_halves[j]))
                largest = np.int64(key ^ ((key >> 63) & 0x7FFFFFFFFFFFFFFF)).view(np.float64)
                total = 0.0
                for j in range(len(row)):
                    row[j] -= near_halves[j]
                for j in range(len(row)):
                    total += near_weights[j] * _exp(row[j] - largest)
                sums[i] = total + (sums[i] * _exp(before - largest) if left else 0.0)
                exponents[i] = largest
    for i in range(len(points)):
        exponents[i] = min(exponents[i] - own[i], 0.0)


@compiled
def doubling_log_sums(
    points: FloatArray,
    centres: FloatArray,
    halves: FloatArray,
    first: float,
    skipped: IntArray,
    out: FloatArray,
) -> None:
    """out[i, m] = log Σ_j k(points[i], centres[j])^(first·2^m), without the centre skipped[i].

    Squaring the kernel halves its variance, so all the widths share one exponential.
    """
    values, own = np.dot(points, centres.T), half_norms(points)
    for i in range(len(points)):
        row = values[i]
        row -= halves
        row[skipped[i]] = _NOTHING
        largest = row.max()
        for j in range(len(row)):
            row[j] = _exp(first * (row[j] - largest))
        for m in range(out.shape[1]):
            total = 0.0
            for j in range(len(row)):
                total += row[j]
                row[j] = max(row[j], 1e-30) ** 2
            out[i, m] = np.log(total) + first * 2.0**m * (largest - own[i])
