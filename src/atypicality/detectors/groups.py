"""Training rows that come in groups, such as several pieces of one item.

A row left out would still have its siblings to vouch for it, where a new object has none.
"""

from typing import Any

import numpy as np

from atypicality.arrays import IntArray
from atypicality.detectors.scaling import Scaling
from atypicality.errors import InputError
from atypicality.sample.names import codes
from atypicality.sample.sample import Sample

_FEWEST, _USUAL_SIZE = 5, 10
_ALIKE = 0.5
"""The most that siblings vary, as a share of the variance of all rows."""


def group_numbers(groups: Any, count: int, kept: IntArray) -> IntArray:
    """The kept rows' groups, numbered from 0."""
    labels = np.asarray(groups)
    if labels.shape != (count,):
        raise InputError(f"groups must hold a label for each of the {count:,} training rows.")
    numbers = codes(labels[kept].tolist())
    if numbers.max() < 2:
        raise InputError("A p-value needs at least 3 groups. Measure more, or leave groups out.")
    return numbers


def sibling_label(sample: Sample) -> str | None:
    """The label column, if any, that splits the rows into many small groups of much alike rows.

    A few large groups are kinds that new objects also belong to, and are not left out whole.
    """
    shares, size = {}, len(sample)
    for name, cells in sample.labels.items():
        numbers = codes(cells)
        sizes = np.bincount(numbers)
        if max(_FEWEST, size / _USUAL_SIZE) <= len(sizes) <= size - _FEWEST:
            scaled = Scaling.of(sample.values)(sample.values)
            sums = np.zeros((len(sizes), scaled.shape[1]))
            np.add.at(sums, numbers, scaled)
            total = np.einsum("ij,ij", scaled, scaled)
            within = total - np.einsum("ij,ij,i", sums, sums, 1 / sizes)
            shares[name] = within / (size - len(sizes)) / (total / (size - 1) or np.inf)
    return min(
        (name for name in shares if 1e-12 < shares[name] < _ALIKE), key=shares.__getitem__, default=None
    )
