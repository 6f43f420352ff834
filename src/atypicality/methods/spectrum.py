"""Principal coordinates, and the weighting of their directions."""

from typing import NamedTuple

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.methods.per_case import PerCase, total

TINY = 1e-300


class Spectrum(NamedTuple):
    """Principal coordinates and their eigenvalues. Directions that are left out have eigenvalue zero."""

    coordinates: FloatArray
    eigenvalues: FloatArray

    def weighted(self, ridge: PerCase, dimension: int) -> "Spectrum":
        """Each eigenvalue λ becomes λ / (λ + ridge · mean λ), the mean being over `dimension` directions."""
        scale = self.eigenvalues + (total(self.eigenvalues) * (ridge / dimension) + TINY)
        return Spectrum(self.coordinates / np.sqrt(scale)[:, None], self.eigenvalues / scale)


def spectrum_of(points: FloatArray, centred: bool) -> Spectrum:
    """Decompose on the shorter side, so that time is linear in the longer."""
    if points.shape[2] < points.shape[1] - centred:
        eigenvalues, vectors = np.linalg.eigh(points.mT @ points)
        return Spectrum(points @ vectors, np.maximum(eigenvalues, 0.0))
    eigenvalues, vectors = np.linalg.eigh(points @ points.mT)
    return from_axes(vectors[..., int(centred) :], eigenvalues[:, int(centred) :])


def from_axes(axes: FloatArray, eigenvalues: FloatArray) -> Spectrum:
    eigenvalues = np.maximum(eigenvalues, 0.0)
    return Spectrum(axes * np.sqrt(eigenvalues)[:, None], eigenvalues)


def oracle_intensity(squared_shares: FloatArray | float, width: FloatArray | float, size: int) -> FloatArray:
    """Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010, equation 23), from Σ(λ/Σλ)²."""
    departure = np.maximum((size - 2 / width) * (squared_shares - 1 / width), 1e-300)
    return np.minimum(((1 - 2 / width) * squared_shares + 1) / departure, 1)
