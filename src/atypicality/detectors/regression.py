"""Trimmed regression. A row here is its features followed by its response."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from scipy.linalg import lapack
from sklearn.base import clone

from atypicality.arrays import BoolArray, FloatArray
from atypicality.detectors.model import POSITIVE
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
    def fit(cls, rows: FloatArray, threshold: float | None) -> "Line":
        few = rows[mixed(rows)[: max(_SEARCH_ROWS, 6 * rows.shape[1])]].T
        centre = median(few)
        # Columns lie along the rows of this table, which is the fast way for NumPy when they are few.
        table = np.subtract(rows.T, centre[:, None], order="C")
        extents, rounding = np.abs(table[:-1]).max(axis=1), _rounding(few[-1])
        varying = np.flatnonzero(extents)
        features, response = table[varying] / extents[varying, None], table[-1]

        def fit_to(kept: BoolArray) -> "Line":
            shares = kept / kept.sum()
            means, level = features @ shares, response @ shares
            centred = features - means[:, None]
            whitening = _whitening(centred * kept)
            whitened = whitening @ centred
            weights = whitened @ (kept * (response - level))
            slack = 1 - shares - kept * np.einsum("ij,ij->j", whitened, whitened)
            errors = np.maximum(
                np.abs(response - level - weights @ whitened) / np.maximum(slack, 1e-14), rounding
            )
            origin, slopes = centre.copy(), np.zeros(len(extents))
            origin[varying] += means * extents[varying]
            origin[-1] += level
            slopes[varying] = weights @ whitening / extents[varying]
            limit = _limit(errors[kept], int(kept.sum()) - len(varying), threshold)
            return cls(errors, kept.astype(np.int8), limit, origin, slopes, rounding)

        least = min(len(rows), (len(rows) + len(varying) + 3) // 2)
        if least == len(rows):
            return fit_to(np.ones(len(rows), bool))
        few = few - centre[:, None]
        start = _least_trimmed(few[varying] / extents[varying, None], few[-1])
        errors = np.abs(response - start[0] - start[1:] @ features)
        return settled(fit_to, smallest(errors, least) | (errors <= 2 * median(errors)), least)

    def remoteness(self, rows: FloatArray) -> FloatArray:
        centred = rows - self.origin
        return np.maximum(np.abs(centred[:, -1] - centred[:, :-1] @ self.slopes), self.rounding)


def _whitening(centred: FloatArray) -> FloatArray:
    """W such that W @ centred has orthonormal rows."""
    if not len(centred):
        return np.empty((0, 0))
    return lapack.dtrtri(np.linalg.cholesky(_ridged(centred @ centred.T)), lower=1)[0]


def _ridged(scatters: FloatArray) -> FloatArray:
    """A trace of ridge, in place, lets features be collinear. No feature here exceeds 1 in size."""
    diagonals = np.einsum("...ii->...i", scatters)
    diagonals += _RIDGE * diagonals + 1e-28
    return scatters


def _least_trimmed(features: FloatArray, response: FloatArray) -> FloatArray:
    """Intercept and slopes of the least trimmed squares, from several starts (Rousseeuw and Van Driessen).

    `features` has a row for each feature. All are centred on their medians.
    """
    design = np.vstack([np.ones(len(response)), features])
    terms, size = design.shape
    core = min(size, max(int(CORE * size), (size + terms + 1) // 2))
    distances = np.abs(np.vstack([features, response]))
    usual = median(distances)
    squares = (distances / np.where(usual > 0, usual, distances.mean(axis=1) + 1e-100)[:, None]).clip(
        max=1e50
    ) ** 2
    starts = [
        np.ones((1, size), bool),
        smallest(np.array([squares.sum(0), squares[:-1].sum(0), squares[-1]]), core),
    ]
    if terms <= _FEW_TERMS:
        starts.append(smallest(np.random.default_rng(0).random((_RANDOM_STARTS, size)), terms))
    kept = np.vstack(starts)
    least = np.inf
    for step in range(3 * _STEPS):
        if terms <= _FEW_TERMS:
            scatters = (design * kept[:, None]) @ design.T
        else:
            scatters = np.array(
                [part @ part.T for part in (design.compress(chosen, axis=1) for chosen in kept)]
            )
        coefficients = np.linalg.solve(_ridged(scatters), (kept * response @ design.T)[..., None])[..., 0]
        residuals = response - coefficients @ design
        coefficients[:, 0] += (shift := median(residuals))
        residuals = np.abs(residuals - shift[:, None])
        kept = smallest(residuals, core)
        trimmed = (residuals**2 * kept).sum(axis=1)
        best = trimmed.argsort()[: 2 if step >= 2 else None]
        if step >= 2 and trimmed[best[0]] > 0.9 * least:
            break
        kept, least = kept[best], trimmed[best[0]]
    return coefficients[best[0]]


@dataclass(frozen=True, eq=False)
class Regression(Trimmed):
    """Any scikit-learn regressor. Errors are cross-validated, or a flexible one would fit the outliers too."""

    refit_up_to: ClassVar[int] = 0
    regressor: Any
    rounding: float

    @classmethod
    def fit(cls, rows: FloatArray, regressor: Any, threshold: float | None) -> "Regression":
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

        def fit_to(kept: BoolArray) -> "Regression":
            errors = np.maximum(np.abs(residuals(kept)), rounding)
            return cls(
                errors, kept.astype(np.int8), _limit(errors[kept], int(kept.sum()), threshold), None, rounding
            )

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
        inliers = model.inliers > 0
        return replace(
            model, regressor=fitted(inliers if inliers.sum() >= least else smallest(model.errors, least))
        )

    def remoteness(self, rows: FloatArray) -> FloatArray:
        return np.maximum(np.abs(rows[:, -1] - np.ravel(self.regressor.predict(rows[:, :-1]))), self.rounding)
