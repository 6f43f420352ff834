"""Which training rows count, and in what order."""

from functools import lru_cache

import numpy as np

from atypicality.arrays import FloatArray, IntArray

_MOST_COPIES = 4
"""How many times the usual count a row may be entered before it is taken for a value that really recurs."""


@lru_cache(maxsize=8)
def _shuffle(size: int) -> IntArray:
    return np.random.default_rng(0).permutation(size)


def _sorted(rows: FloatArray) -> tuple[IntArray, IntArray]:
    """The rows' order by their first column, then their second, and so on; and a number that equal rows share."""
    leading = rows[:, 0].copy()
    order = leading.argsort()
    leading = leading[order]
    steps = leading[1:] != leading[:-1]
    if steps.all():
        return order, np.arange(len(rows))
    groups, start, width = np.append(0, steps.cumsum()), 1, 4
    while start < rows.shape[1]:
        same = groups[1:] == groups[:-1]
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        if not len(tied):
            break
        keys = rows[order[tied], start : start + width]
        within = np.lexsort((*keys.T[::-1], groups[tied]))
        order[tied], keys = order[tied[within]], keys[within]
        first = np.append(True, ~same)
        first[tied[1:]] |= (keys[1:] != keys[:-1]).any(axis=1)
        groups, start, width = first.cumsum() - 1, start + width, 4 * width
    return order, groups


def mixed(rows: FloatArray) -> IntArray:
    """An order that is as good as random, and the same however the rows came and whatever their units."""
    return _sorted(rows)[0][_shuffle(len(rows))]


def inverse(order: IntArray) -> IntArray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def counted_rows(rows: FloatArray) -> tuple[IntArray, IntArray]:
    """The rows that count, in mixed order, and for every row the place among them of itself or its original.

    A row entered twice would vouch for itself when left out, so copies count once. Ties in coarse data
    are real, and so is a value that recurs far more often than the rest.
    """
    order, groups = _sorted(rows)
    first = np.append(True, groups[1:] != groups[:-1])
    if groups[-1] + 1 == len(rows) or _coarse(rows[order[first]]):
        kept = order[_shuffle(len(rows))]
        return kept, inverse(kept)
    entries = np.bincount(groups)
    counts = first | (entries > _MOST_COPIES * np.median(entries))[groups]
    shuffle = _shuffle(int(counts.sum()))
    places = np.empty(len(rows), np.intp)
    places[order] = inverse(shuffle)[counts.cumsum() - 1]
    return order[counts][shuffle], places


def _coarse(distinct: FloatArray) -> bool:
    """Whether so many rows, with so few possible values in each column, might be equal by chance."""
    log_chance = 0.0
    for column in distinct.T:
        values, counts = np.unique(column, return_counts=True)
        if len(values) < len(column):
            log_chance += float(np.log(counts @ counts / len(column) ** 2))
        elif len(values) > 1:
            gaps = np.diff(values)
            steps = gaps / max(gaps.min(), 1e-7 * gaps.max())
            if steps.max() > 1e6 or np.abs(steps - steps.round()).max() > 1e-4:
                return False
            log_chance -= np.log(steps.sum() + 1)
    return log_chance + 2 * np.log(len(distinct)) > np.log(0.2)
