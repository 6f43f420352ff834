"""Standardising features, so that no result depends on their units."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.detectors.model import POSITIVE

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
        if rows.shape[1] < 32 < len(rows):
            rows = np.asfortranarray(rows)  # NumPy is slow down the columns of a narrow table.
        low, high = rows.min(axis=0), rows.max(axis=0)
        extent = high - low
        varies = extent > _ROUNDING * np.maximum(high, -low)
        unit = rows - low
        unit /= np.where(varies, extent, np.inf)
        size = len(rows)
        departures = size - np.maximum((unit == 0).sum(axis=0), (unit == 1).sum(axis=0))
        middle = unit.mean(axis=0)
        unit -= middle
        spread = np.sqrt(np.einsum("ij,ij->j", unit, unit) / size)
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

    def __call__(self, rows: FloatArray) -> FloatArray:
        scaled = rows - self.mean
        constant = self.spread == 0
        if constant.any():
            moves = scaled[:, constant]
            moved = np.abs(moves) > 2 * _ROUNDING * np.abs(self.mean[constant])
            scaled[:, constant] = np.sign(moves) * moved * self.surprise
        with np.errstate(over="ignore"):
            scaled /= self.spread + constant
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)


def left_out_squares(scaled: FloatArray) -> FloatArray:
    """Each standardised training cell squared, had its row no part in the standard deviations."""
    size = len(scaled)
    squares = scaled * scaled
    rest = squares * (-((size / (size - 1)) ** 2) / (np.einsum("ij,ij->j", scaled, scaled) + 1e-300))
    rest += size / (size - 1)
    # A row alone in leaving a column's value is already as far out as Scaling.surprise would put it.
    rest[rest < 1e-9] = 1
    return np.divide(squares, rest, out=squares)


def stretch(scaled: FloatArray) -> FloatArray:
    """How much longer that makes each row. Never less than 1, which would break ties the unsafe way."""
    lengths = np.einsum("ij,ij->i", scaled, scaled)
    return np.sqrt(np.maximum(left_out_squares(scaled).sum(axis=1) / (lengths + 1e-300), 1))
