"""The weight of evidence: a two-level model, calibrated on left-out sources and bounded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from atypicality.arrays import FloatArray, IntArray
from atypicality.population.covariance import Axes, Metric, source_means
from atypicality.population.splits import Design

SAME_SOURCE = "The questioned objects come from the source of the known objects."
OTHER_SOURCE = "The questioned objects come from one other source, drawn from the population."


def two_level_log_ratio(
    known: FloatArray, questioned: FloatArray, n: int, m: int, between: FloatArray
) -> FloatArray:
    """Aitken and Lucy's log likelihood ratio from group means, in coordinates where sources have mean 0,
    within-source covariance I and the diagonal between-source covariance `between`."""

    def log_density(x: FloatArray, variance: FloatArray | float) -> FloatArray:
        return -0.5 * (x**2 / variance + np.log(variance)).sum(axis=-1)

    same = log_density(known - questioned, np.full_like(between, 1 / n + 1 / m))
    same += log_density((n * known + m * questioned) / (n + m), between + 1 / (n + m))
    return same - log_density(known, between + 1 / n) - log_density(questioned, between + 1 / m)


@dataclass(frozen=True)
class TwoLevel:
    """Gaussian sources of Gaussian objects, on the axes along which sources differ."""

    metric: Metric
    between: Axes

    @classmethod
    def fit(cls, metric: Metric, rows: FloatArray, groups: Sequence[IntArray]) -> Self:
        whitening = replace(metric, between=None)
        axes = Axes.of(whitening(source_means(rows, groups)))
        # A few sources cannot tell the variances of many axes.
        most = max(1, len(groups) // 3)
        return cls(whitening, Axes(axes.vectors[:, -most:], axes.variances[-most:]))

    def __call__(self, rows: FloatArray, n: int, design: Design) -> FloatArray:
        """For cases with `n` knowns, whose means are taken to be as precise as those of `design`."""
        # The metric gives a same-source shift variance 1, which is 1/n + 1/m of the within-source variance.
        unit = 1 / design.n + 1 / design.m
        known, questioned = (
            self.metric(part.mean(axis=1)) @ self.between.vectors * np.sqrt(unit)
            for part in (rows[:, :n], rows[:, n:])
        )
        return two_level_log_ratio(known, questioned, design.n, design.m, self.between.variances * unit)


@dataclass(frozen=True)
class Weighing:
    """Logistic regression from a case's features to a log likelihood ratio, with both propositions equally weighted."""

    coefficients: FloatArray
    lowest: float
    highest: float

    @classmethod
    def fit(cls, same: FloatArray, different: FloatArray, independent: float, sources: int) -> Self:
        """Features must each rise with support for one source. The bounds are what the data can support."""
        features = np.vstack([same, different])
        is_same = np.arange(len(features)) < len(same)
        weights = np.where(is_same, 0.5 / len(same), 0.5 / len(different))
        # Targets short of 0 and 1 keep the fit finite when the two kinds of case do not overlap.
        doubt = 1 / (2 + len(features))
        targets = np.where(is_same, 1 - doubt, doubt)
        used = np.ones(features.shape[1] + 1, dtype=bool)
        design = np.column_stack([features, np.ones(len(features))])
        coefficients = np.zeros(len(used))
        while True:
            coefficients[:] = 0
            coefficients[used] = _logistic(design[:, used], targets, weights)
            if coefficients[:-1].min() >= 0:
                return cls(coefficients, 1 / (independent + 1), float(sources))
            used[coefficients[:-1].argmin()] = False

    def __call__(self, features: FloatArray) -> FloatArray:
        logarithms = features @ self.coefficients[:-1] + self.coefficients[-1]
        return np.clip(np.exp(np.clip(logarithms, -700, 700)), self.lowest, self.highest)


def _logistic(design: FloatArray, targets: FloatArray, weights: FloatArray) -> FloatArray:
    from scipy.optimize import minimize

    def loss(coefficients: FloatArray) -> tuple[float, FloatArray]:
        odds = design @ coefficients
        value = weights @ (np.logaddexp(0, odds) - targets * odds)
        return float(value), (weights * (special.expit(odds) - targets)) @ design

    return minimize(loss, np.zeros(design.shape[1]), jac=True, method="BFGS", options={"gtol": 1e-8}).x
