"""Objects as the tests see them: points whose geometry does not depend on who is called questioned.

Every array has a leading axis of cases, so that one call tests many cases of one design.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import NamedTuple, Self, TypeVar

import numpy as np
from scipy import special

from atypicality.arrays import BoolArray, FloatArray, IntArray
from atypicality.methods.per_case import PerCase, column_squares, filled, some, total
from atypicality.methods.relabelling import Relabellings, contrast_scale, group_sums, standard_scores
from atypicality.methods.resolution import RELATIVE_NOISE, check_magnitude, recorded_step, resolution
from atypicality.methods.single import SingleMeasurement
from atypicality.methods.spectrum import TINY, Spectrum, from_axes, spectrum_of
from atypicality.once import once

RIDGE = 0.2
SMOOTH_FROM_COLUMNS = 24


@dataclass(frozen=True, eq=False)
class Objects(ABC):
    """Known objects followed by questioned ones."""

    values: FloatArray

    def __len__(self) -> int:
        return self.values.shape[1]

    def cases(self, wanted: BoolArray) -> Self:
        return self if not some(~wanted) else replace(self, values=self.values[wanted])

    @abstractmethod
    def take(self, index: IntArray) -> Self:
        """For each case, a new case for each line of `index`."""

    @abstractmethod
    def cells(self, size: int) -> int:
        """The numbers that one case of `size` objects holds."""

    @property
    @abstractmethod
    def spectrum(self) -> Spectrum: ...

    @property
    @abstractmethod
    def points(self) -> FloatArray:
        """Centred coordinates."""

    @property
    @abstractmethod
    def remoteness(self) -> FloatArray:
        """Each object's mean squared distance from the others, up to a linear function."""

    @abstractmethod
    def scores(self) -> FloatArray:
        """Pairwise scores with a zero diagonal, as the user would recognise them."""

    @abstractmethod
    def rounding_pvalue(self, chosen: IntArray) -> FloatArray | None:
        """The least p-value that the resolution of the data supports, for each line of `chosen`.

        None where there are no ties.
        """

    @once
    def weighted(self) -> Spectrum:
        return self.spectrum.weighted(RIDGE, len(self) - 1)

    @once
    def leverages(self) -> FloatArray:
        """Each object's weighted squared distance from the centre, as a standard score."""
        points = self.weighted.coordinates
        return standard_scores(np.vecdot(points, points))

    def supported(self, pvalues: FloatArray, chosen: IntArray) -> FloatArray:
        """The p-values of the lines of `chosen`, raised to what the resolution of the data supports."""
        least = self.rounding_pvalue(chosen)
        return pvalues if least is None else np.maximum(pvalues, least)

    def order_for(self, lines: Relabellings) -> IntArray | None:
        return None if lines.exhaustive else lines.order(self.remoteness)


Test = TypeVar("Test", bound=Callable[[Objects, IntArray], FloatArray])


def remembered(test: Test) -> Test:
    """Keep `test(objects, chosen)` with the objects, since a conclusion asks again for what its p-value used."""

    @wraps(test)
    def recall(objects: Objects, chosen: IntArray) -> FloatArray:
        kept, key = vars(objects).setdefault(test.__name__, {}), (len(chosen), chosen.tobytes())
        if key not in kept:
            kept[key] = test(objects, chosen)
        return kept[key]

    return recall  # type: ignore[return-value]


class _Scaled(NamedTuple):
    columns: FloatArray
    varying: PerCase
    squared_steps: FloatArray | None


@dataclass(frozen=True, eq=False)
class Measurements(Objects):
    values: FloatArray
    """The measurements, then for smooth curves the differences between neighbouring ones."""
    count: int
    """How many columns are measurements."""
    steps: FloatArray | None
    """Each column's resolution, where there are ties."""

    @classmethod
    def of(cls, rows: FloatArray) -> Self:
        count = rows.shape[1]
        plain = cls(rows[None], count, resolution(rows))
        if count < SMOOTH_FROM_COLUMNS or not _smooth(plain.points[0]):
            return plain
        values, steps = _with_differences(rows), plain.steps
        if steps is not None or resolution(values[:, count:]) is not None:
            steps = np.maximum(recorded_step(rows), 0 if steps is None else steps)
            steps = np.concatenate([steps, np.hypot(steps[1:], steps[:-1])])
        return cls(values[None], count, steps)

    def alike(self, rows: FloatArray) -> Self:
        """Other cases of the same measurements, treated as these are."""
        return replace(self, values=rows if self.values.shape[2] == self.count else _with_differences(rows))

    def take(self, index: IntArray) -> Self:
        taken = self.values.take(index, axis=1).reshape(-1, index.shape[-1], self.values.shape[2])
        return type(self)(taken, self.count, self.steps)

    def cells(self, size: int) -> int:
        return size * self.values.shape[2]

    @property
    def rows(self) -> FloatArray:
        return self.values[..., : self.count]

    @once
    def _scaled(self) -> _Scaled:
        """Scaling by the spread of known and questioned objects together is what keeps the level."""
        size, first = self.values.shape[1], self.values[:, :1]
        columns = self.values - first
        columns -= (filled(size, 1 / size) @ columns)[:, None]
        spread = np.sqrt(column_squares(columns) / size)
        varies = spread > RELATIVE_NOISE * np.abs(first[:, 0])
        factor = (varies / (spread + TINY))[:, None]
        columns *= factor
        count = total(varies)
        squared_steps = None if self.steps is None else (self.steps * factor) ** 2
        return _Scaled(columns, count + (count == 0), squared_steps)

    @property
    def columns(self) -> FloatArray:
        """Every column with mean 0 and mean square 1; constant columns are 0."""
        return self._scaled.columns

    @property
    def varying(self) -> PerCase:
        """How many columns vary; at least 1."""
        return self._scaled.varying

    @property
    def squared_steps(self) -> FloatArray | None:
        """The squared resolution of `columns`."""
        return self._scaled.squared_steps

    @once
    def single(self) -> SingleMeasurement:
        return SingleMeasurement(*self._scaled)

    @property
    def points(self) -> FloatArray:
        return self._scaled.columns[..., : self.count]

    @once
    def spectrum(self) -> Spectrum:
        return spectrum_of(self.points, centred=True)

    @property
    def remoteness(self) -> FloatArray:
        points = self.points
        return np.vecdot(points, points)

    def scores(self) -> FloatArray:
        """Euclidean distances between the scaled rows."""
        points = self.points
        inner = points @ points.mT
        half = inner.diagonal(0, 1, 2)[:, None] - inner
        return np.sqrt(np.abs(half + half.mT))

    def rounding_pvalue(self, chosen: IntArray) -> FloatArray | None:
        if self.steps is None:
            return None
        between = (group_sums(self.columns, chosen) ** 2).sum(2) * contrast_scale(len(self), chosen.shape[1])
        # A value on the edge of a step flips between two records, with variance step² / 4.
        rounding = np.sum(np.asarray(self.squared_steps), axis=2) / 4
        ratio = between / np.maximum(rounding, 1e-200)
        return special.fdtrc(self.varying, self.varying * (len(self) - 2), ratio)


def _with_differences(rows: FloatArray) -> FloatArray:
    """A narrow peak hides under a wandering baseline, but not among the differences of neighbours."""
    differences = np.diff(rows, axis=-1)
    varies = np.ptp(differences, axis=-2, keepdims=True) > 4 * RELATIVE_NOISE * np.abs(rows).max()
    return np.concatenate([rows, differences * varies], axis=-1)


def _smooth(points: FloatArray) -> bool:
    """Whether neighbouring columns are far more alike than distant ones."""

    def unlikeness(lag: int) -> float:
        sums = np.einsum("ij,ij->j", points[:, lag:], points[:, :-lag])
        return 1 - np.abs(sums).dot(filled(len(sums), 1.0)) / (len(sums) * len(points))

    near = unlikeness(1)
    return near < 0.3 and near < 0.3 * unlikeness(points.shape[1] // 3) - 1e-12


@dataclass(frozen=True, eq=False)
class Scores(Objects):
    values: FloatArray
    """The scores as given, with a zero diagonal unless the self-scores carry information."""
    kind: str
    """'distance', 'similarity', or 'dissimilarity' for distances that go below zero."""
    step: float
    """The scores' resolution, where there are ties."""

    @classmethod
    def of(cls, scores: FloatArray, kind: str) -> Self:
        own, pairs = scores.diagonal(), scores[np.tri(len(scores), k=-1, dtype=bool)]
        check_magnitude(pairs)
        steps = resolution(pairs[:, None])
        # Self-scores count when they vary as an inner product's do. Any other diagonal is a placeholder.
        kernel = kind == "similarity" and np.ptp(own) > 0 and (own + own[:, None] >= 2 * scores - 1e-9).all()
        values = scores if kernel else np.where(np.eye(len(scores), dtype=bool), 0, scores)
        # Squaring would fold a negative distance onto a positive one.
        kind = "dissimilarity" if kind == "distance" and pairs.min() < 0 else kind
        return cls(values[None], kind, 0.0 if steps is None else float(steps[0]))

    def take(self, index: IntArray) -> Self:
        taken = self.values[:, index[..., None], index[..., None, :]]
        return type(self)(taken.reshape(-1, *taken.shape[-2:]), self.kind, self.step)

    def cells(self, size: int) -> int:
        return size * size

    @property
    def inner(self) -> FloatArray:
        """Inner products, up to terms that centring removes."""
        if self.kind == "distance":
            return -0.5 * self.values**2
        return self.values if self.kind == "similarity" else -self.values

    @once
    def gram(self) -> FloatArray:
        centred = self.inner - self.inner.mean(axis=1, keepdims=True)
        return centred - centred.mean(axis=2, keepdims=True)

    @once
    def spectrum(self) -> Spectrum:
        # Pushing the constant direction below all others makes it the one to drop.
        depth = 2 * np.abs(self.gram).max(axis=(1, 2), keepdims=True) + TINY
        eigenvalues, vectors = np.linalg.eigh(self.gram - depth)
        eigenvalues = eigenvalues[:, 1:]
        if self.kind != "distance":
            # Stands in for the self-score: the least that makes the scores inner products, and a margin.
            eigenvalues = eigenvalues - eigenvalues[:, :1]
            eigenvalues += 0.5 * np.quantile(eigenvalues, 0.5, axis=1, keepdims=True, method="lower")
        noise = 1e-13 * len(self) * np.abs(self.inner).max(axis=(1, 2))[:, None]
        return from_axes(vectors[..., 1:], np.where(eigenvalues > noise, eigenvalues, 0))

    @property
    def points(self) -> FloatArray:
        return self.spectrum.coordinates

    @once
    def weighted(self) -> Spectrum:
        # Similarities keep f = λ, the one weighting that no self-score can change.
        return self.spectrum.weighted(RIDGE, len(self) - 1) if self.kind == "distance" else self.spectrum

    @property
    def remoteness(self) -> FloatArray:
        return np.einsum("cii->ci", self.gram)

    def scores(self) -> FloatArray:
        return self.values * ~np.eye(len(self), dtype=bool)

    def apart(self) -> FloatArray:
        """The scores, turned so that larger is more different."""
        return -self.scores() if self.kind == "similarity" else self.scores()

    def rounding_pvalue(self, chosen: IntArray) -> FloatArray | None:
        if not self.step:
            return None
        between = (group_sums(self.points, chosen) ** 2).sum(2) * contrast_scale(len(self), chosen.shape[1])
        excess = between - self.spectrum.eigenvalues.mean(axis=1, keepdims=True)
        slope = self.values.mean(axis=(1, 2))[:, None] if self.kind == "distance" else 1
        return special.stdtr(len(self) - 2, -excess / (slope * self.step / 2 + 1e-200))
