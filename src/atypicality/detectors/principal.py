"""Training rows that are their own principal scores, as after a PCA in a pipeline."""

import warnings

import numpy as np

from atypicality.arrays import FloatArray

_ENOUGH_A_COLUMN = 100
"""With more rows a column than this, a PCA fits its own rows hardly better than new ones."""
_EXACT = 1e-5


def warn_if_own_scores(rows: FloatArray) -> None:
    """Each such row helped to choose the axes, which leaving it out afterwards cannot undo."""
    size, width = rows.shape
    if width < 2 or not 2 < size <= _ENOUGH_A_COLUMN * width:
        return
    first, second, ones = rows[:, 0], rows[:, 1], np.ones(size)
    orthogonal = _orthogonal(first, ones) and _orthogonal(second, ones) and _orthogonal(first, second)
    # The columns of a designed experiment are orthogonal too, but have few levels, or mirror them.
    if orthogonal and len(np.unique(np.abs(first))) > 0.7 * size:
        warnings.warn(
            "The training rows look like their own principal scores: their columns have mean zero and are exactly "
            "uncorrelated. New rows scatter differently on those axes, so p-values will be wrong, and most genuine "
            "rows may be flagged. Give the detector the features themselves (PCAResidual and Mahalanobis find "
            "their own axes), or fit the PCA to other rows than the detector's.",
            stacklevel=4,
        )


def _orthogonal(one: FloatArray, other: FloatArray) -> bool:
    return bool(abs(one @ other) < _EXACT * (one @ one) ** 0.5 * (other @ other) ** 0.5)
