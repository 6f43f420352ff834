"""Standardising features, so that no result depends on their units."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from atypicality.arrays import FloatArray, IntArray, row_sums, sums_by_group
from atypicality.detectors.model import POSITIVE
from atypicality.detectors.narrow import across, column_sums, down
from atypicality.threads import over_table

_ROUNDING = 8 * np.finfo(float).eps
_UNHEARD_OF, _FARTHEST = 1e4, 1e50


@dataclass(frozen=True, eq=False)
class Scaling:
    mean: Annotated[FloatArray, "features"]
    spread: Annotated[FloatArray, "features"]
    """Standard deviations, widened for sparse columns; 0 for a column that never varied."""
    surprise: Annotated[float, POSITIVE]
    """Where any other value in such a column is put: it is evidence, but has no unit to be measured in."""

    @classmethod
    def of(cls, rows: FloatArray, surprise: float | None = None) -> Self:
        size, low, high = len(rows), down(np.minimum, rows), down(np.maximum, rows)
        extent = high - low
        varies = extent > _ROUNDING * np.maximum(high, -low)
        middle, spread = _moments(rows, low, np.where(varies, extent, np.inf))
        departures = size * varies
        # Half of a column can sit at one end only if that is within a standard deviation of its mean (Cantelli).
        lopsided = np.flatnonzero(varies & (np.minimum(middle, 1 - middle) < 1.001 * spread))
        if len(lopsided):
            departures[lopsided] = _departures(rows.T[lopsided], low[lopsided], high[lopsided])
        # In a column that mostly sits at one end, such as a sparse count, a departure of chance q is about
        # q^-½ standard deviations out, and rare ones would drown every other feature. This makes it q^-¼.
        spread /= np.clip(2 * departures / size, 1 / size, 1) ** 0.25
        if surprise is not None:
            # One row is left out. Such columns would shrink with the rows, and make it look too near.
            spread[2 * departures <= size] *= (size / (size + 1)) ** 0.5
        else:
            # If a training row is alone in departing, doing so is ordinary, and a new row is put as far out.
            surprise = (2 * size) ** 0.25 if size > 2 and (departures == 1).any() else _UNHEARD_OF
        return cls(low + middle * extent, spread * extent, surprise)

    def __call__(self, rows: FloatArray, *, in_place: bool = False) -> FloatArray:
        out, constant = rows if in_place else np.empty(rows.shape), self.spread == 0

        def fill(part: slice) -> None:
            scaled = across(np.subtract, rows[part], self.mean, out[part])
            if constant.any():
                moves = scaled[:, constant]
                moved = np.abs(moves) > 2 * _ROUNDING * np.abs(self.mean[constant])
                scaled[:, constant] = np.sign(moves) * moved * self.surprise
            with np.errstate(over="ignore"):
                across(np.divide, scaled, self.spread + constant, scaled)
            scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)

        over_table(fill, rows)
        return out


def _moments(rows: FloatArray, low: FloatArray, extent: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The means and standard deviations of (rows − low) / extent, whose squares cannot underflow."""

    def sums(part: slice) -> FloatArray:
        # About one of the rows, the squared mean is at most n variances, so little cancels below.
        unit = across(np.subtract, rows[part], rows[0])
        across(np.divide, unit, extent, unit)
        return np.array([column_sums(unit), column_sums(np.square(unit, out=unit))])

    mean, square = np.add.reduce(over_table(sums, rows)) / len(rows)
    return (rows[0] - low) / extent + mean, np.sqrt(square - mean**2)


def _departures(columns: FloatArray, low: FloatArray, high: FloatArray) -> IntArray:
    """How many values of each column are not at its more crowded end."""
    at_low, at_high = ((columns == end[:, None]).sum(axis=1) for end in (low, high))
    return columns.shape[1] - np.maximum(at_low, at_high)


def left_out_squares(scaled: FloatArray) -> FloatArray:
    """Each standardised training cell squared, had its row no part in the standard deviations."""
    squares = scaled * scaled
    return _without_own(squares, column_sums(squares), len(scaled))


def _without_own(squares: FloatArray, totals: FloatArray, size: int) -> FloatArray:
    """That, for some of `size` rows, from their squares and the columns' total squares."""
    rest = across(np.multiply, squares, -((size / (size - 1)) ** 2) / (totals + 1e-300))
    rest += size / (size - 1)
    if rest.min() < 1e-9:
        # A row alone in leaving a column's value is already as far out as Scaling.surprise would put it.
        rest[rest < 1e-9] = 1
    return np.divide(squares, rest, out=rest)


def _variances_without(scaled: FloatArray, groups: IntArray, totals: FloatArray) -> FloatArray:
    """For each group, the columns' variances among the other rows, as shares of those among all."""
    others = len(scaled) - np.bincount(groups)[:, None]
    own = sums_by_group(np.square(scaled), groups) + sums_by_group(scaled, groups) ** 2 / others
    shares = (1 - own / (totals + 1e-300)) * len(scaled) / others
    return np.where(shares < 1e-9, 1, shares)


def stretch(scaled: FloatArray, groups: IntArray | None = None) -> FloatArray:
    """How much longer each row is, had it or its group no part in the standard deviations.

    Never less than 1, which would break ties the unsafe way.
    """
    totals = np.add.reduce(over_table(lambda part: column_sums(np.square(scaled[part])), scaled))
    variances = None if groups is None else _variances_without(scaled, groups, totals)

    def ratios(part: slice) -> FloatArray:
        squares = np.square(scaled[part])
        if groups is None or variances is None:
            longer = _without_own(squares, totals, len(scaled))
        else:
            longer = squares / variances[groups[part]]
        return row_sums(longer) / (row_sums(squares) + 1e-300)

    return np.sqrt(np.maximum(np.concatenate(over_table(ratios, scaled)), 1))
