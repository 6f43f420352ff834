"""How coarsely values were recorded, so that a tie is not taken for perfect repeatability."""

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError

RELATIVE_NOISE = 1e-14
"""Differences below this share of a value come from floating-point arithmetic."""

SMALLEST, LARGEST = 1e-50, 1e50
"""Beyond these, powers of the values would leave the range of floating-point numbers."""

_STEPS = np.outer(10.0 ** -np.arange(7), [1, 0.5, 0.25, 0.2]).ravel()
_ROWS_INSPECTED = 64


def check_magnitude(values: FloatArray) -> None:
    largest = max(values.max(), -values.min())
    if largest and not SMALLEST < largest < LARGEST:
        raise InputError(
            f"The largest value is {largest:g} in size, but must lie between {SMALLEST:g} and {LARGEST:g}. "
            "Check the values, or change their units."
        )


def recorded_step(values: FloatArray) -> FloatArray:
    """For each column, the largest of 1, 0.5, 0.25, 0.2, 0.1, … that divides its values; else 0."""
    rows = values[:: max(1, len(values) // _ROWS_INSPECTED)]
    multiples = np.clip(rows, -1e15, 1e15)
    steps = np.zeros(values.shape[1])
    for step in _STEPS:
        open_columns = np.flatnonzero(steps == 0)
        if not len(open_columns):
            break
        counts = multiples[:, open_columns] / step
        whole = np.round(counts)
        divides = (np.abs(counts - whole) <= np.minimum(1e-7 * np.abs(whole), 1e-4)).all(axis=0)
        steps[open_columns[divides]] = step
    return steps


def resolution(values: FloatArray) -> FloatArray | None:
    """The step of each column that has ties (0 for the others), or None where no column has any."""
    ordered = np.sort(values, axis=0)
    gaps = ordered[1:] - ordered[:-1]
    ties = gaps <= RELATIVE_NOISE * np.abs(ordered[1:])
    if not ties.any():
        return None
    varying = ~ties.all(axis=0)
    tied = ties.any(axis=0) & varying
    if not tied.any():
        return None
    smallest = np.where(ties[:, tied], np.inf, gaps[:, tied]).min(axis=0)
    # The smallest gap alone would hide a column that is 0 in every known and 1000 in the questioned
    # object, so the last recorded decimal caps it. Where most columns are tied, their usual gap is
    # believed too: counts in fives, or logarithms of coarse values, have no telling decimal.
    believed = recorded_step(values[:, tied])
    if tied.sum() >= max(3, varying.sum() / 2):
        believed = np.maximum(believed, np.median(smallest))
    steps = np.zeros(values.shape[1])
    steps[tied] = np.minimum(smallest, believed)
    return steps
