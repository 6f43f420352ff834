"""Exact nearest neighbours: a tree in few dimensions, matrix products in many."""

import numpy as np
from scipy.spatial import KDTree

from atypicality.arrays import FloatArray, IntArray
from atypicality.detectors.shortlist import TIE, Neighbours, keep_nearest, lowest_bit, workspace
from atypicality.detectors.tree import search_tree
from atypicality.svm.compiled import compiled
from atypicality.threads import over_rows, symmetric_matrix

_WIDE = 64
_HELD_ROWS = 6000


def nearest(queries: FloatArray, rows: FloatArray, count: int) -> Neighbours:
    found = Neighbours(np.full((len(queries), count), np.inf), np.zeros((len(queries), count), np.intp))
    by_tree = rows.shape[1] < 12 and len(rows) >= 700 + 80 * 2 ** rows.shape[1] and len(queries) >= 20
    (search_tree if by_tree else _by_products)(queries, rows, found)
    np.sqrt(found.distances, out=found.distances)
    return found


def nearest_as_in_format_1(queries: FloatArray, rows: FloatArray, count: int) -> Neighbours:
    """A large, narrow detector of that format leaves the choice among equally near rows to SciPy's tree."""
    if rows.shape[1] >= 12 or len(rows) < 600 * 2 ** rows.shape[1]:
        return nearest(queries, rows, count)
    return Neighbours(*KDTree(rows, 32, balanced_tree=False).query(queries, range(1, count + 1)))


def _by_products(queries: FloatArray, rows: FloatArray, found: Neighbours) -> None:
    """Single precision rules out nearly every row; the few that it cannot are measured exactly."""
    (size, width), few = rows.shape, rows[:: len(rows) // 64 + 1]
    origin = few.mean(axis=0)
    unit = max(float(np.abs(few - origin).max()), 1e-100)
    points, low, high = _rough(rows, origin, unit)
    band, step = (64, 2048) if width < _WIDE else (256, _HELD_ROWS)
    held = None
    if queries is rows and width >= 2 * _WIDE and size <= _HELD_ROWS:
        held = symmetric_matrix(lambda first, second: points[first] @ points[second].T, size, np.float32)

    def scan(part: slice) -> None:
        own, own_low, own_high = _rough(queries[part], origin, unit)
        for left in range(0, size, step):
            near = slice(left, left + step)
            products = own @ points[near].T if held is None else held[part]
            bounds = own_low, own_high, low[near], high[near]
            _admit(
                queries[part], rows, left, products, bounds, unit, found.distances[part], found.numbers[part]
            )

    over_rows(scan, len(queries), size * (width + 16) / 2 + 2000 * found.numbers.shape[1], band)


@compiled
def _rough(rows: FloatArray, origin: FloatArray, unit: float) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Single-precision points, and half their squared lengths: less, and plus, what rounding could do."""
    points = np.empty(rows.shape, np.float32)
    low, high = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        half = 0.0
        for j in range(rows.shape[1]):
            value = (rows[i, j] - origin[j]) / unit
            points[i, j] = min(max(value, -1e15), 1e15)
            half += value * value / 2
        error = half * 1.2e-7 * (rows.shape[1] + 8) + 1e-30
        low[i], high[i] = (half - error, half + error) if half < 1e28 else (-np.inf, np.inf)
    return points, low, high


@compiled
def _admit(
    queries: FloatArray,
    rows: FloatArray,
    left: int,
    tile: FloatArray,
    bounds: tuple[FloatArray, FloatArray, FloatArray, FloatArray],
    unit: float,
    squares: FloatArray,
    numbers: IntArray,
) -> None:
    """Bring each query's neighbours up to date with the rows from `left` on, whose products are `tile`."""
    own_low, own_high, low, high = bounds
    count, width = squares.shape[1], tile.shape[1]
    lanes = np.empty(32 * (count // (12 if rows.shape[1] < _WIDE else 6) + 1), np.float32)
    marks, hits = np.zeros(width + -width % 32, np.uint8), np.empty(width, np.int64)
    near, near_numbers, keys = workspace(3 * count)
    for i in range(len(queries)):
        products, last = tile[i], squares[i, count - 1]
        reach = last / 2 / unit / unit if left else _ceiling(products, high, lanes, count) + own_high[i]
        bar = np.float32(reach - own_low[i])
        for j in range(width):
            marks[j] = low[j] - products[j] <= bar
        listed = 0
        for hit in range(_marked(marks, hits)):
            row, square = left + hits[hit], 0.0
            for axis in range(rows.shape[1]):
                square += (queries[i, axis] - rows[row, axis]) ** 2
            near[listed], near_numbers[listed] = square, row
            listed += square < last * TIE
            if listed == 2 * count:
                listed = keep_nearest(near, near_numbers, keys, listed, count)
                last = near[count - 1]
        if listed:
            for slot in range(count if left else 0):
                near[listed + slot], near_numbers[listed + slot] = squares[i, slot], numbers[i, slot]
            for slot in range(keep_nearest(near, near_numbers, keys, listed + count * (left > 0), count)):
                squares[i, slot], numbers[i, slot] = near[slot], near_numbers[slot]


@compiled
def _ceiling(products: FloatArray, halves: FloatArray, lanes: FloatArray, count: int) -> float:
    """A value that `count` of halves − products do not exceed: that many of the minima of disjoint lanes."""
    lanes[:] = np.inf
    for start in range(0, len(products), len(lanes)):
        for j in range(min(len(lanes), len(products) - start)):
            place = np.uint64(start + j)
            lanes[j] = min(lanes[j], halves[place] - products[place])
    ceiling = np.float32(np.inf)
    for candidate in lanes:
        below = np.int32(0)
        for j in range(len(lanes)):
            below = np.int32(below + (lanes[j] <= candidate))
        ceiling = min(ceiling, candidate if below >= count else ceiling)
    return float(ceiling)


@compiled
def _marked(marks: IntArray, hits: IntArray) -> int:
    """Write the places of the few marks that are 1, and give their number. Eight are read at a time."""
    words, found = marks.view(np.int64), 0
    for start in range(0, len(words), 4):
        first = np.uint64(start)
        bits = 0
        for word in range(4):
            # The product gathers a word's eight bytes into the eight bits of its top byte.
            bits |= (words[first + np.uint64(word)] * 0x0102040810204080 >> 56 & 255) << 8 * word
        while bits:
            hits[found] = 8 * start + lowest_bit(bits)
            found, bits = found + 1, bits & (bits - 1)
    return found
