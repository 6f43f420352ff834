"""Trimmed regression. A row here is its features followed by its response."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from scipy.linalg import lapack
from sklearn.base import clone

from atypicality.arrays import BoolArray, FloatArray
from atypicality.detectors.model import POSITIVE
from atypicality.detectors.scaling import Scaling
from atypicality.detectors.training import mixed
from atypicality.detectors.trimming import CORE, TO_SD, Trimmed, cut, median, settled, smallest

_RIDGE = 1e-11
_SEARCH_ROWS, _RANDOM_STARTS, _FEW_TERMS, _STEPS = 300, 40, 12, 4
_FOLDS = 5


def _rounding(response: FloatArray) -> float:
    """Errors below this are those of floating point, so exact rows are all equally good."""
    middle = median(response)
    spread = median(np.abs(response - middle)) or np.abs(response - middle).mean()
    return max(float(1e-7 * spread + 1e-14 * abs(middle)), 1e-100)


def _limit(errors: FloatArray, freedom: int, threshold: float | None) -> float:
    return threshold or float(median(errors)) * TO_SD * cut(freedom)


@dataclass(frozen=True, eq=False)
class Line(Trimmed):
    origin: Annotated[FloatArray, "joint"]
    slopes: Annotated[FloatArray, "features"]
    rounding: Annotated[float, POSITIVE]

    @classmethod
    def fit(cls, rows: FloatArray, threshold: float | None) -> Self:
        scaling, rounding = Scaling.of(rows), _rounding(rows[:, -1])
        scaled, varying = scaling(rows), np.flatnonzero(scaling.spread[:-1])
        features, response = scaled[:, varying], rows[:, -1]

        def fit_to(kept: BoolArray) -> Self:
            origin, count = rows[kept].mean(axis=0), int(kept.sum())
            centred = features - features[kept].mean(axis=0)
            whitened = centred @ (whitening := _whitening(centred[kept]))
            weights = (kept * (response - origin[-1])) @ whitened
            leverage = np.einsum("ij,ij->i", whitened, whitened) + 1 / count
            errors = np.abs(response - origin[-1] - whitened @ weights) / np.maximum(
                1 - kept * leverage, 1e-14
            )
            errors, slopes = np.maximum(errors, rounding), np.zeros(rows.shape[1] - 1)
            slopes[varying] = whitening @ weights / scaling.spread[varying]
            return cls(
                errors, _limit(errors[kept], count - len(varying), threshold), origin, slopes, rounding
            )

        least = min(len(rows), max(len(rows) // 2, (len(rows) + len(varying) + 3) // 2))
        if least == len(rows):
            return fit_to(np.ones(len(rows), bool))
        design = np.column_stack([np.ones(len(rows)), features])
        few = mixed(rows)[: max(_SEARCH_ROWS, 6 * design.shape[1])]
        residuals = scaled[:, -1] - design @ _least_trimmed(design[few], scaled[few, -1])
        return settled(fit_to, smallest(np.abs(residuals), least), least)

    def remoteness(self, rows: FloatArray) -> FloatArray:
        centred = rows - self.origin
        return np.maximum(np.abs(centred[:, -1] - centred[:, :-1] @ self.slopes), self.rounding)


def _whitening(centred: FloatArray) -> FloatArray:
    """W such that centred @ W has orthonormal columns. A trace of ridge lets features be collinear."""
    if not centred.shape[1]:
        return np.empty((0, 0))
    scatter = centred.T @ centred
    scatter.flat[:: len(scatter) + 1] += _RIDGE * scatter.diagonal() + 1e-20
    return lapack.dtrtri(np.linalg.cholesky(scatter), lower=1)[0].T


def _least_trimmed(design: FloatArray, response: FloatArray) -> FloatArray:
    """The coefficients with the least trimmed squares, from several starts (Rousseeuw and Van Driessen, 2006)."""
    size, terms = design.shape
    core = min(size, max(int(CORE * size), (size + terms + 1) // 2))
    joint = np.column_stack([design[:, 1:], response]).T
    distances = np.abs(joint - median(joint)[:, None])
    distances /= (median(distances) + 1e-3 * distances.mean(axis=1) + 1e-100)[:, None]
    squares = distances * distances
    starts = [
        np.ones((1, size), bool),
        smallest(np.array([squares.sum(0), squares[:-1].sum(0), squares[-1]]), core),
    ]
    if terms <= _FEW_TERMS:
        starts.append(smallest(np.random.default_rng(0).random((_RANDOM_STARTS, size)), terms))
    kept = np.vstack(starts)
    for step in range(3 * _STEPS):
        weighted = design.T * kept[:, None]
        normal = weighted @ design + _RIDGE * size * np.eye(terms)
        coefficients = np.linalg.solve(normal, (weighted @ response)[..., None])[..., 0]
        residuals = response - coefficients @ design.T
        coefficients[:, 0] += (shift := median(residuals))
        residuals = np.abs(residuals - shift[:, None])
        before, kept = kept, smallest(residuals, core)
        best = (residuals**2 * kept).sum(axis=1).argsort()[: 2 if step >= 2 else None]
        if (before == kept)[best[0]].all():
            break
        kept = kept[best]
    return coefficients[best[0]]


@dataclass(frozen=True, eq=False)
class Regression(Trimmed):
    """Any scikit-learn regressor. Errors are cross-validated, or a flexible one would fit the outliers too."""

    refit_up_to: ClassVar[int] = 0
    regressor: Any
    rounding: float

    @classmethod
    def fit(cls, rows: FloatArray, regressor: Any, threshold: float | None) -> Self:
        regressor = clone(regressor)
        unseeded = [
            name
            for name, value in regressor.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        regressor.set_params(**dict.fromkeys(unseeded, 0))
        order, rounding = mixed(rows), _rounding(rows[:, -1])
        folds, least = order.argsort() % _FOLDS, min(len(rows), max(int(CORE * len(rows)), 8))

        def fitted(kept: BoolArray) -> Any:
            chosen = order[kept[order]]
            return clone(regressor).fit(rows[chosen, :-1], rows[chosen, -1])

        def residuals(kept: BoolArray) -> FloatArray:
            out = np.empty(len(rows))
            for held in (folds == fold for fold in range(min(_FOLDS, len(rows)))):
                out[held] = rows[held, -1] - np.ravel(fitted(kept & ~held).predict(rows[held, :-1]))
            return out

        def fit_to(kept: BoolArray) -> Self:
            errors = np.maximum(np.abs(residuals(kept)), rounding)
            return cls(errors, _limit(errors[kept], int(kept.sum()), threshold), None, rounding)

        def concentrated(kept: BoolArray) -> tuple[float, BoolArray]:
            for _ in range(_STEPS):
                signed = residuals(kept)
                errors = np.abs(signed - median(signed))
                kept = smallest(errors, least)
            return float(median(errors)), kept

        line = Line.fit(rows, None)
        starts = (
            np.ones(len(rows), bool),
            smallest(line.errors, max(least, int((line.errors <= line.limit).sum()))),
        )
        model = settled(fit_to, min(map(concentrated, starts), key=lambda start: start[0])[1], least)
        kept = (model.errors <= model.limit) | smallest(model.errors, least)
        return cls(model.errors, model.limit, fitted(kept), rounding)

    def remoteness(self, rows: FloatArray) -> FloatArray:
        return np.maximum(np.abs(rows[:, -1] - np.ravel(self.regressor.predict(rows[:, :-1]))), self.rounding)
