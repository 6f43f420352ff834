"""Boundaries around the clusters of k-means."""

import warnings
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from sklearn import config_context
from sklearn.cluster import kmeans_plusplus

from atypicality.arrays import FloatArray
from atypicality.detectors.base import Detector
from atypicality.detectors.model import POSITIVE, Learner, Model
from atypicality.detectors.training import mixed
from atypicality.errors import check_count
from atypicality.svm.checks import check_fitted

_DEFAULT_CLUSTERS, _ROWS_A_CLUSTER = 8, 10
_ENOUGH_A_CLUSTER = 128
"""More rows than this hardly move a centre, so the search for centres uses no more."""
_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Clusters(Model):
    origin: Annotated[FloatArray, "features"]
    centres: Annotated[FloatArray, "clusters", "features"]
    """Relative to `origin`, so that distances stay accurate far from zero."""
    sizes: Annotated[FloatArray, "clusters", POSITIVE]
    radius: float
    """The least that encloses every training row."""
    margin: float
    """Added to distances. In coarse data whole clusters sit on their centres, and any other row would look wild."""

    @classmethod
    def fit(cls, rows: FloatArray, count: int, seed: int, margin: float | None = None) -> Self:
        few = rows[mixed(rows)[: _ENOUGH_A_CLUSTER * count]]
        origin = few.mean(axis=0)
        few -= origin
        centres = np.zeros((1, rows.shape[1]))
        if min(count, len(few)) > 1:
            with (
                config_context(assume_finite=True, skip_parameter_validation=True),
                warnings.catch_warnings(),
            ):
                warnings.filterwarnings("ignore", "One of the clusters is empty")  # It is dropped below.
                start = kmeans_plusplus(few, min(count, len(few)), random_state=seed)[0]
                centres = kmeans2(few, start, _ROUNDS, minit="matrix", check_finite=False)[0]
        points = rows - origin
        members = vq(points, centres, check_finite=False)[0] == np.arange(len(centres))[:, None]
        sizes = members.sum(axis=1, dtype=float)
        centres = members[sizes > 0] @ points / sizes[sizes > 0, None]
        distances = _distances(points, centres).min(axis=1)
        if margin is None:
            margin = max(float(distances.mean() - 2 * np.quantile(distances, 0.25)), 0.0) * (count > 1)
        return cls(origin, centres, sizes[sizes > 0], float(distances.max()), margin)

    def remoteness(self, rows: FloatArray) -> FloatArray:
        return _distances(rows - self.origin, self.centres).min(axis=1) + self.margin

    def score(self, remoteness: FloatArray) -> FloatArray:
        return self.margin - remoteness

    def boundary(self) -> float:
        return (self.radius + self.margin) * (1 + 1e-9)

    def left_out(self, rows: FloatArray) -> FloatArray | None:
        if len(rows) < _ENOUGH_A_CLUSTER * len(self.centres):
            return None
        distances = _distances(rows - self.origin, self.centres)
        own = distances.argmin(axis=1)
        # Without the row, its centre moves away from it, or is gone if the row was alone.
        sizes, index = self.sizes[own], np.arange(len(rows))
        distances[index, own] = np.where(
            sizes > 1, distances[index, own] * sizes / np.maximum(sizes - 1, 1), np.inf
        )
        return distances.min(axis=1) + self.margin


def _distances(points: FloatArray, centres: FloatArray) -> FloatArray:
    squares = (-2 * centres) @ points.T
    squares += np.einsum("ij,ij->i", centres, centres)[:, None]
    own = np.einsum("ij,ij->i", points, points)
    squares += own
    # Below this the difference is rounding, which must not decide a rank.
    return np.sqrt(np.maximum(squares, 1e-12 * own, out=squares), out=squares).T


class KMeansBoundary(Detector):
    """The score is minus the distance to the nearest centre of k-means.

    `n_clusters=None` takes one for every ten training rows, up to eight.

    >>> rows = np.random.default_rng(0).normal(size=(60, 1)) + np.tile([[0], [30]], (30, 1))
    >>> KMeansBoundary(n_clusters=2).fit(rows).predict([[0.0], [15.0], [30.0]])
    array([ 1, -1,  1])
    """

    models = (Clusters,)

    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        random_state: int = 0,
        alpha: float | None = 0.05,
        standardize: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.alpha = alpha
        self.standardize = standardize

    def _learner(self, rows: FloatArray, abnormal: FloatArray | None) -> Learner:
        default = min(max(len(rows) // _ROWS_A_CLUSTER, 1), _DEFAULT_CLUSTERS)
        count = default if self.n_clusters is None else self.n_clusters
        check_count("n_clusters", count)
        whole = Clusters.fit(rows, count, self.random_state)
        return lambda part: (
            whole if part is rows else Clusters.fit(part, count, self.random_state, whole.margin)
        )

    @property
    def cluster_centers_(self) -> FloatArray:
        """In the features' own units."""
        check_fitted(self)
        return self._unscaled(self._model.centres + self._model.origin)
