"""Checks of rows and parameters, shared by the classifier and the detectors."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from atypicality.arrays import FloatArray
from atypicality.errors import InputError

LARGEST_VALUE = 1e100
"""Squares of anything larger could overflow."""


def check_fitted(estimator: Any) -> None:
    if "n_features_in_" not in vars(estimator):
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")


def checked_rows(estimator: Any, rows: Any, *, fitting: bool) -> FloatArray:
    """A finite, contiguous float64 table whose columns are those seen in `fit`."""
    if not fitting:
        check_fitted(estimator)
    # scikit-learn's validation takes longer than a whole small fit, so plain arrays go round it.
    plain = type(rows) is np.ndarray and rows.ndim == 2 and rows.dtype.kind == "f" and rows.size > 0
    known = vars(estimator)
    if plain and "feature_names_in_" not in known and (fitting or rows.shape[1] == known["n_features_in_"]):
        estimator.n_features_in_ = rows.shape[1]
    else:
        try:
            rows = validate_data(estimator, rows, reset=fitting, dtype=np.float64, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(str(error)) from error
    rows = np.ascontiguousarray(rows, dtype=np.float64)
    if not (rows.max() <= LARGEST_VALUE and rows.min() >= -LARGEST_VALUE):
        row, column = np.argwhere(~(np.abs(rows) <= LARGEST_VALUE))[0]
        name = known["feature_names_in_"][column] if "feature_names_in_" in known else column
        value = "NaN" if np.isnan(rows[row, column]) else rows[row, column]
        raise InputError(
            f"Row {row}, column {name} (counting from 0) is {value}; values must be finite and within "
            f"±{LARGEST_VALUE:g}. Correct it, or leave the row or column out."
        )
    return rows


def check_positive(name: str, value: Any, most: float = LARGEST_VALUE) -> None:
    if not (isinstance(value, float | Real) and 0 < value <= most):
        limit = f" and at most {most:g}" if most < LARGEST_VALUE else ""
        raise InputError(f"{name} must be a number above 0{limit}; got {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if not (isinstance(value, int | Integral) and value >= least):
        raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")
