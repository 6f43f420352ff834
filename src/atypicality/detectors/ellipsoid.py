"""A centre and principal axes: what the Mahalanobis and PCA detectors learn."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.detectors.model import POSITIVE, Model
from atypicality.threads import over_rows

THINNEST = 1e-12
"""The least variance, as a share of the greatest, that is told apart from rounding."""


class Axes(NamedTuple):
    """Principal axes of some rows, largest variance first. Axes along which nothing varies are left out."""

    centre: FloatArray
    directions: FloatArray
    variances: FloatArray
    size: int
    varying: int
    """How many columns vary."""

    @classmethod
    def of(cls, rows: FloatArray) -> Self:
        shifted = rows - rows[0]
        middle = np.ones(len(rows)) @ shifted / len(rows)
        shifted -= middle
        wide = rows.shape[1] > len(rows)
        scatter = shifted @ shifted.T if wide else shifted.T @ shifted
        varying = int(np.count_nonzero(shifted.any(axis=0) if wide else scatter.diagonal()))
        squares, vectors = np.linalg.eigh(scatter)
        kept = np.flatnonzero(squares > max(THINNEST * squares[-1], 1e-200))[::-1]
        directions = shifted.T @ (vectors[:, kept] / np.sqrt(squares[kept])) if wide else vectors[:, kept]
        return cls(rows[0] + middle, directions, squares[kept] / max(len(rows) - 1, 1), len(rows), varying)

    @property
    def floor(self) -> float:
        """The variance given to a direction in which the rows do not vary at all."""
        return THINNEST * float(self.variances[0]) if len(self.variances) else 1e-30


@dataclass(frozen=True, eq=False)
class Ellipsoid(Model):
    centre: Annotated[FloatArray, "features"]
    directions: Annotated[FloatArray, "features", "axes"]
    variances: Annotated[FloatArray, "axes", POSITIVE]
    rest: Annotated[float, POSITIVE]
    """The variance of every direction off those axes."""
    limit: float
    """The squared distance of the textbook boundary."""

    def parts(self, rows: FloatArray) -> FloatArray:
        """Two columns: the squared distance along the axes, in their variances, and the plain one off them."""
        out = np.zeros((len(rows), 2))

        def fill(part: slice) -> None:
            deviations = rows[part] - self.centre
            along = deviations @ self.directions
            if len(self.variances) < len(self.centre):
                deviations -= along @ self.directions.T
                out[part, 1] = np.einsum("ij,ij->i", deviations, deviations)
            out[part, 0] = np.square(along, out=along) @ (1 / self.variances)

        over_rows(fill, len(rows), self.directions.size + 32 * len(self.centre))
        return out

    def remoteness(self, rows: FloatArray) -> FloatArray:
        along, off = self.parts(rows).T
        return np.sqrt(along + off / self.rest)

    def score(self, remoteness: FloatArray) -> FloatArray:
        return -(remoteness**2)

    def boundary(self) -> float:
        return self.limit**0.5


def without_itself(squared: FloatArray) -> FloatArray:
    """Training rows' squared Mahalanobis distances, as if each had no part in the mean and the scatter."""
    size = len(squared)
    leverage = squared * size / (size - 1) ** 2
    return squared * (size / (size - 1)) ** 2 * (size - 2) / (size - 1) / np.maximum(1 - leverage, 1e-14)
