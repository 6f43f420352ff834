"""Columns of one value or a few, in which single-precision rounding must not pass for a new value."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from atypicality.arrays import BoolArray, FloatArray, IntArray

_MOST_LEVELS, _INSPECTED = 12, 100
_LARGEST, _STEP = float(np.finfo(np.float32).max), float(np.finfo(np.float32).eps)
_ARITHMETIC = 8 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Levels:
    """The values of such columns that single precision would change, or has changed."""

    columns: Annotated[IntArray, "coarse"]
    values: Annotated[FloatArray, "levels", "coarse"]
    """A column with fewer levels than the others repeats some."""

    @classmethod
    def of(cls, rows: FloatArray) -> Self | None:
        first = np.sort(rows[: _MOST_LEVELS + 1], axis=0)
        columns = np.flatnonzero((first[1:] - first[:-1] <= _STEP * np.abs(first[1:])).any(axis=0))
        if not len(columns):
            return None
        # Counts and other small whole numbers are the same in either precision.
        few = np.sort(_single(rows[:_INSPECTED, columns]), axis=0)
        inexact = ((few != np.rint(few)) | (np.abs(few) > 1 / _STEP)).any(axis=0)
        columns = columns[inexact & ((few[1:] != few[:-1]).sum(axis=0) < _MOST_LEVELS)]
        found = {column: levels for column in columns.tolist() if len(levels := _levels(rows[:, column]))}
        if not found:
            return None
        most = max(map(len, found.values()))
        return cls(np.array(list(found)), np.column_stack([np.resize(each, most) for each in found.values()]))

    def restored(self, rows: FloatArray) -> FloatArray:
        """The rows, with each level in place of itself in the other precision."""
        cells = rows[:, self.columns]
        singles, changed = _single(cells), False
        for level in self.values:
            alike = ((singles == level) | (cells == _single(level))) & (cells != level)
            if alike.any():
                cells, changed = np.where(alike, level, cells), True
        if changed:
            rows = rows.copy()
            rows[:, self.columns] = cells
        return rows


def _levels(column: FloatArray) -> FloatArray:
    """Nothing, if there are many, or if single precision could not have told them apart."""
    values = np.unique(column)
    low, high = values[:-1], values[1:]
    # The rows may be of both precisions themselves. Whole numbers a step apart are counts on a large offset.
    twins = ((_single(low) == high) | (_single(high) == low)) & (low % 1 != 0)
    values = values[np.append(True, ~twins & (high - low > _ARITHMETIC * np.abs(high)))]
    if len(values) > _MOST_LEVELS or (np.diff(values) < 4 * _STEP * np.abs(values[1:])).any():
        return values[:0]
    return values[_is_rounded(_single(values))]


def _single(values: FloatArray) -> FloatArray:
    return values.clip(-_LARGEST, _LARGEST).astype(np.float32).astype(np.float64)


def _is_rounded(singles: FloatArray) -> BoolArray:
    """A number of few digits, such as 1e9, was recorded so: 1e9 + 1 differs from it, though it rounds to it."""
    return np.array([float(f"{value:.6g}") != value for value in singles.tolist()], dtype=bool)
