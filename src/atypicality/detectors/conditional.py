"""Trimmed regression of each feature on all the others, from one covariance."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from atypicality.arrays import BoolArray, FloatArray
from atypicality.detectors.ellipsoid import Axes
from atypicality.detectors.model import POSITIVE
from atypicality.detectors.steps import steps
from atypicality.detectors.training import mixed
from atypicality.detectors.trimming import CORE, TO_SD, Trimmed, cut, median, settled, smallest

_LEAST_KEPT, _STEPS, _SEARCH_ROWS = 8, 4, 2000
_PRIOR_ROWS = 5
MAJORITY = 0.63
"""If fewer rows than this agree, the others are a second kind of genuine row and not contamination."""


@dataclass(frozen=True, eq=False)
class Conditional(Trimmed):
    """The precision matrix is I + directions·diag(gains)·directionsᵀ, up to a factor."""

    centre: Annotated[FloatArray, "features"]
    scale: Annotated[FloatArray, "features", POSITIVE]
    directions: Annotated[FloatArray, "features", "axes"]
    gains: Annotated[FloatArray, "axes"]
    spread: Annotated[FloatArray, "features", POSITIVE]
    """Of each feature's entry in precision·row."""

    @classmethod
    def fit(cls, rows: FloatArray) -> "Conditional":
        # Half a step keeps a coarse column from looking exact once its rarer values are set aside.
        floor = steps(rows) / 2
        varying = max(int(np.isfinite(floor).sum()), 1)
        floor[np.isinf(floor)] = 1
        least = min(len(rows), max(int(CORE * len(rows)), _LEAST_KEPT))
        few = mixed(rows)[: max(_SEARCH_ROWS, 4 * varying)]
        kept = np.zeros(len(rows), bool)
        kept[few] = cls._core(rows[few], floor, min(len(few), max(int(CORE * len(few)), _LEAST_KEPT)))

        def fit_to(kept: BoolArray) -> "Conditional":
            model, residuals = cls._of(rows, kept, floor)
            errors = np.maximum(np.abs(residuals), np.abs(rows - model.centre) / model.scale).max(axis=1)
            # Heavy tails widen the limit: the upper quartile's height above the median is carried on.
            middle, quartile = np.quantile(errors[kept], [0.5, 0.75])
            limit = max(cut(2.7 * kept.sum(), varying), quartile * min(quartile / max(middle, 1), 2) ** 3)
            return replace(model, errors=errors, limit=float(limit))

        model = settled(fit_to, kept, least)
        if model.inliers.mean() < MAJORITY:
            return settled(fit_to, np.ones(len(rows), bool), least)
        return model

    def left_out(self, rows: FloatArray) -> FloatArray | None:
        # The errors leave each row out of the covariance but not out of the scales, which needs many rows.
        return self.errors.copy() if len(rows) >= max(500, 10 * rows.shape[1]) else None

    @classmethod
    def _core(cls, rows: FloatArray, floor: FloatArray, count: int) -> BoolArray:
        """Rows near the median, improved by a few rounds that judge residuals by their median too."""
        marginal = _robust_scores(rows, floor)
        kept = smallest(np.einsum("ij,ij->i", marginal, marginal), count)
        for _ in range(_STEPS if count < len(rows) else 0):
            residuals = cls._of(rows, kept, floor)[1]
            scores = _robust_scores(residuals, 0.05 + 0.95 * (median(marginal.T) == 0))
            kept = smallest(np.maximum(scores, marginal).max(axis=1), count)
        return kept

    @classmethod
    def _of(cls, rows: FloatArray, kept: BoolArray, floor: FloatArray) -> tuple[Self, FloatArray]:
        """The model of the kept rows, and every row's standardised residuals, out of sample."""
        size, centre, deviation = int(kept.sum()), rows[kept].mean(axis=0), rows[kept].std(axis=0)
        scale = np.maximum(deviation, floor)
        scaled = (rows - centre) / scale
        axes = Axes.of(scaled[kept])
        ridge = max(min(axes.oracle_shrinkage, (axes.varying / size) ** 2), 1e-8)
        gains = ridge / (axes.variances + ridge) - 1
        diagonal = 1 + axes.directions**2 @ gains
        pulls = scaled + (scaled @ axes.directions * gains) @ axes.directions.T
        # Sherman and Morrison's formula takes each kept row out of the covariance.
        share = kept / (ridge * max(size - 1, 1))
        slack = np.maximum(1 - kept / max(size, 2) - share * np.einsum("ij,ij->i", pulls, scaled), 1e-9)
        residuals = pulls / (slack[:, None] * diagonal + share[:, None] * pulls**2)
        observed = np.einsum("ij,ij->j", residuals[kept], residuals[kept])
        variance = (
            (observed + _PRIOR_ROWS * ridge / diagonal) / (size + _PRIOR_ROWS) + 1 - (deviation / scale) ** 2
        )
        spread = np.sqrt(np.maximum(variance, 1e-12))
        return cls(
            np.empty(0), kept.astype(np.int8), 0.0, centre, scale, axes.directions, gains, spread * diagonal
        ), residuals / spread

    def cell_errors(self, rows: FloatArray) -> FloatArray:
        """Each cell's error given the other features or, if larger, given none.

        The second catches a row that is far out in many features which agree with each other.
        """
        scaled = (rows - self.centre) / self.scale
        pulls = scaled + (scaled @ self.directions * self.gains) @ self.directions.T
        return np.maximum(np.abs(pulls) / self.spread, np.abs(scaled))

    def remoteness(self, rows: FloatArray) -> FloatArray:
        return self.cell_errors(rows).max(axis=1)


def _robust_scores(values: FloatArray, floor: FloatArray) -> FloatArray:
    distances = np.abs(values - np.median(values, axis=0))
    return distances / np.maximum(TO_SD * median(distances.T), floor)
