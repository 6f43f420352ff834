"""Array types, and the quick sum, that every layer shares."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]


@lru_cache(maxsize=32)
def filled(count: int, value: float) -> FloatArray:
    values = np.full(count, value)
    values.flags.writeable = False
    return values


def row_sums(rows: FloatArray) -> FloatArray:
    """Along the last axis. On short rows a product is several times quicker than `sum`."""
    return rows.dot(filled(rows.shape[-1], 1.0))
