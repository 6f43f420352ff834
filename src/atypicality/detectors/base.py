"""What every detector answers: scores, p-values and labels, in scikit-learn's terms."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.base import OutlierMixin

from atypicality import progress
from atypicality.arrays import FloatArray, IntArray
from atypicality.detectors.calibration import Calibration
from atypicality.detectors.fitting import FEW_CELLS, Fitting
from atypicality.detectors.outliers import outlier_pvalues
from atypicality.errors import InputError
from atypicality.storage import PathLike
from atypicality.svm.checks import check_fitted
from atypicality.threads import one_blas_thread

_CELLS_AT_ONCE = 2**22


class Detector(OutlierMixin, Fitting):
    """A detector supplies its parameters and `_learner`; everything else is here and in `Fitting`."""

    def score_samples(self, X: Any) -> FloatArray:
        """The method's own score. Higher is more typical."""
        rows = self._checked(X, fitting=False)
        return self._by_blocks(lambda scaled: self._model.score(self._model.remoteness(scaled)), rows)

    def pvalues(self, X: Any) -> FloatArray:
        """For each row, the chance that a genuine object would look at least this atypical."""
        return self._by_blocks(lambda scaled: self._judged(scaled)[:, 1], self._checked(X, fitting=False))

    def decision_function(self, X: Any) -> FloatArray:
        """The score less `offset_`: negative exactly for the rows that are flagged."""
        return self._by_blocks(self._decisions, self._checked(X, fitting=False))

    def predict(self, X: Any) -> IntArray:
        """−1 where p ≤ alpha, or outside the textbook boundary if alpha is None; otherwise 1."""
        return self._by_blocks(self._labels, self._checked(X, fitting=False))

    def training_scores(self) -> FloatArray:
        """The score of each training row, judged without itself."""
        self._calibrated()
        self._check_fresh()
        return self._as_given(self._model.score(self._left_out))

    def training_pvalues(self) -> FloatArray:
        """The p-value of each training row, judged without itself."""
        self._calibrated()
        self._check_fresh()
        return self._as_given(outlier_pvalues(self._left_out, self._genuine, self._few_rows, self._groups))

    def fit_predict(self, X: Any, y: Any = None, **options: Any) -> IntArray:
        """Find the outliers among the training rows. Unlike `predict`, it judges each row without itself."""
        self.fit(X, y, **options)
        return self.predict(X) if self.alpha is None else self._flags(self.training_pvalues())

    def save(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Write the fitted detector, for `atypicality.detectors.load`. It will not overwrite any of `inputs`."""
        from atypicality.detectors.saving import save

        check_fitted(self)
        save(self, path, inputs)

    @property
    def offset_(self) -> float:
        """The score below which rows are flagged."""
        check_fitted(self)
        return float(self._model.score(np.array([self._limit()]))[0])

    def _probe(self) -> Any:
        """Any input that a sound detector can score."""
        return np.zeros((2, self.n_features_in_ + self._pairwise))

    def _by_blocks(self, function: Callable[[FloatArray], Any], rows: FloatArray) -> Any:
        """`function` of the scaled rows, in working memory that does not grow with their number."""
        step = max(256, min(2**15, _CELLS_AT_ONCE // rows.shape[1]))
        if len(rows) <= 256 and rows.size <= FEW_CELLS:
            return function(self._scaled(rows))
        with one_blas_thread:
            starts = progress.track(range(0, len(rows), step), "Scoring", -(-len(rows) // step))
            for start in starts:
                block = function(self._scaled(rows[start : start + step]))
                if not start:
                    results = np.empty((len(rows), *block.shape[1:]), block.dtype)
                results[start : start + step] = block
        return results

    def _calibrated(self) -> Calibration:
        check_fitted(self)
        if self._calibration is None:
            raise InputError("A detector fitted with alpha=None has no p-values. Set alpha and fit it again.")
        return self._calibration

    def _flags(self, pvalues: FloatArray) -> IntArray:
        return np.where(pvalues <= self._level(), -1, 1)

    def _limit(self) -> float:
        return self._model.boundary() if self.alpha is None else self._calibrated().limit(self._level())

    def _judged(self, scaled: FloatArray) -> FloatArray:
        """A column of scores and a column of p-values."""
        remoteness = self._model.remoteness(scaled)
        return np.column_stack(
            [self._model.score(remoteness), self._calibrated().pvalues(remoteness, scaled)]
        )

    def _labels(self, scaled: FloatArray) -> IntArray:
        if self.alpha is None:
            return np.where(self._model.remoteness(scaled) > self._limit(), -1, 1)
        return self._flags(self._judged(scaled)[:, 1])

    def _decisions(self, scaled: FloatArray) -> FloatArray:
        if self.alpha is None:
            remoteness = self._model.remoteness(scaled)
            scores, flagged = self._model.score(remoteness), remoteness > self._limit()
        else:
            scores, pvalues = self._judged(scaled).T
            flagged = self._flags(pvalues) < 0
        # With few training rows, a row past the offset may still be spared by the Gaussian tail.
        margins = scores - self.offset_
        return np.where(flagged, np.minimum(margins, -1e-300), np.maximum(margins, 0))
