"""False-discovery control over a batch."""

from typing import Any

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError


def qvalues(pvalues: Any) -> FloatArray:
    """The least false-discovery rate at which each row would be flagged (Benjamini and Hochberg, 1995).

    Flag the rows with q ≤ 0.1, and on average at most a tenth of the flags are genuine objects.

    >>> qvalues([0.01, 0.04, 0.9])
    array([0.03, 0.06, 0.9 ])
    """
    values = np.asarray(pvalues, dtype=float)
    if values.ndim != 1 or not ((values >= 0) & (values <= 1)).all():
        raise InputError("pvalues must be a flat sequence of numbers from 0 to 1.")
    order = values.argsort()[::-1]
    adjusted = np.empty(len(values))
    adjusted[order] = np.minimum.accumulate(values[order] * len(values) / np.arange(len(values), 0, -1))
    return adjusted
