"""Exact nearest neighbours: a tree in few dimensions, matrix products in many."""

import numpy as np
from scipy.spatial import KDTree

from atypicality.arrays import FloatArray, IntArray
from atypicality.svm.compiled import compiled
from atypicality.svm.threads import over_rows

_ROWS, _COLUMNS, _RUN = 128, 512, 32
_TREE_DIMENSIONS, _TREE_ROWS = 4, 3000
_TIE = 1 - 1e-10
"""Distances this close are equal, and the earlier row wins, so that rounding does not choose the neighbours."""


def nearest(queries: FloatArray, rows: FloatArray, count: int) -> tuple[FloatArray, IntArray]:
    """Each query's `count` nearest rows, nearest first: their distances and their numbers."""
    distances, numbers = np.full((len(queries), count), np.inf), np.zeros((len(queries), count), np.intp)
    if rows.shape[1] <= _TREE_DIMENSIONS and min(len(rows), 10 * len(queries)) >= _TREE_ROWS:
        tree = KDTree(rows)

        def look_up(part: slice) -> None:
            distances[part], numbers[part] = tree.query(queries[part], range(1, count + 1))

        over_rows(look_up, len(queries), 500 * count)
        return distances, numbers
    origin = rows.mean(axis=0)
    unit = float(np.abs(rows[:: len(rows) // 64 + 1] - origin).max()) or 1.0
    rough, norms = _rough(rows, origin, unit)

    def scan(part: slice) -> None:
        _scan(
            queries[part],
            *_rough(queries[part], origin, unit),
            rows,
            rough,
            norms,
            unit,
            distances[part],
            numbers[part],
        )

    over_rows(scan, len(queries), len(rows) * (rows.shape[1] + 16) / 2 + 1000 * count)
    return np.sqrt(distances, out=distances), numbers


@compiled
def _rough(rows: FloatArray, origin: FloatArray, unit: float) -> tuple[FloatArray, FloatArray]:
    """Single-precision points, and half their squared lengths less all that rounding could add to a distance."""
    points, halves = np.empty(rows.shape, np.float32), np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        total = 0.0
        for j in range(rows.shape[1]):
            value = (rows[i, j] - origin[j]) / unit
            points[i, j] = value
            total += value * value
        halves[i] = total / 2 * (1 - 1.2e-7 * (rows.shape[1] + 8)) - 1e-30 if total < 1e30 else -np.inf
    return points, halves


@compiled
def _scan(
    queries: FloatArray,
    rough_queries: FloatArray,
    query_halves: FloatArray,
    rows: FloatArray,
    rough: FloatArray,
    halves: FloatArray,
    unit: float,
    squares: FloatArray,
    numbers: IntArray,
) -> None:
    """Single precision rules out nearly every row; the few that it cannot are measured exactly."""
    space = np.empty(min(_ROWS, len(queries)) * min(_COLUMNS, len(rows)), np.float32)
    last, to_rough = squares.shape[1] - 1, 0.5 / unit / unit
    for top in range(0, len(queries), _ROWS):
        band = rough_queries[top : top + _ROWS]
        for left in range(0, len(rows), _COLUMNS):
            width = min(_COLUMNS, len(rows) - left)
            tile = space[: len(band) * width].reshape(len(band), width)
            np.dot(band, rough[left : left + width].T, tile)
            near_halves = halves[left : left + width]
            for i in range(top, top + len(band)):
                products, best, found, query = tile[i - top], squares[i], numbers[i], queries[i]
                bar = np.float32(best[last] * to_rough - query_halves[i])
                for start in range(0, width, _RUN):
                    if start + _RUN <= width:
                        ruled_out = np.int32(0)
                        for j in range(_RUN):
                            place = np.uint64(start + j)
                            ruled_out += np.int32(near_halves[place] - products[place] > bar)
                        if ruled_out == _RUN:
                            continue
                    for j in range(start, min(start + _RUN, width)):
                        if near_halves[j] - products[j] > bar:
                            continue
                        square = 0.0
                        for axis in range(len(query)):
                            square += (query[axis] - rows[left + j, axis]) ** 2
                        if square < best[last] * _TIE:
                            slot = last
                            while slot and square < best[slot - 1] * _TIE:
                                best[slot], found[slot] = best[slot - 1], found[slot - 1]
                                slot -= 1
                            best[slot], found[slot] = square, left + j
                            bar = np.float32(best[last] * to_rough - query_halves[i])
