"""Rows that hold scores against the training objects, in place of features."""

from typing import Any

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.svm.checks import check_fitted, check_kernel_matrix, checked_rows, finite_rows


def with_self_scores(detector: Any, X: Any, *, fitting: bool) -> FloatArray:
    """The checked rows of a precomputed kernel, and a last column of k(x, x).

    New rows may bring that column. Otherwise it is the training rows' if theirs is constant, or else NaN.
    """
    if fitting:
        matrix = checked_rows(detector, X, fitting=True)
        check_kernel_matrix(matrix)
        own = matrix.diagonal()
        detector._self_score = float(own[0]) if np.ptp(own) <= 1e-9 * np.abs(own).max() else None
        return np.column_stack([matrix, own])
    check_fitted(detector)
    if np.asarray(X).shape[1:] == (detector.n_features_in_ + 1,):
        return finite_rows(X)
    rows = checked_rows(detector, X, fitting=False)
    return np.column_stack(
        [rows, np.full(len(rows), np.nan if detector._self_score is None else detector._self_score)]
    )
