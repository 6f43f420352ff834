"""The jumps that a column's genuine values make, which a trimmed fit must not take for errors."""

import numpy as np

from atypicality.arrays import FloatArray

_CROWDED = 0.4
_FARTHEST_LIMIT = 25
"""A value farther below the others than this many times their range is a code, such as −999."""


def steps(rows: FloatArray) -> FloatArray:
    """For each column, the least gap between its values, or the jump from a value at which they pile up.

    It is infinite for a constant column.
    """
    ordered = np.sort(rows, axis=0)
    gaps = np.diff(ordered, axis=0)
    differ = gaps > 1e-20
    found = np.where(differ, gaps, np.inf).min(axis=0, initial=np.inf)
    for column in np.flatnonzero(differ.any(axis=0) & ~differ.all(axis=0)):
        values = ordered[:, column]
        found[column] = max(found[column], _from_limit(values), _from_usual(values))
    return found


def _from_limit(ordered: FloatArray) -> float:
    """Readings below a detection limit share one low value, such as zero."""
    tied = int(ordered.searchsorted(ordered[0], "right"))
    jump = ordered[tied] - ordered[0]
    return jump if tied > 1 and jump <= _FARTHEST_LIMIT * (ordered[-1] - ordered[tied]) else 0


def _from_usual(ordered: FloatArray) -> float:
    """The rows at a column's usual value would fit exactly by themselves."""
    distances = np.abs(ordered - ordered[len(ordered) // 2])
    others = distances[distances > 0]
    return float(np.median(others)) if len(others) <= (1 - _CROWDED) * len(ordered) else 0
