"""Nearest neighbours in few dimensions, by a balanced k-d tree whose leaves are measured whole."""

from typing import NamedTuple, Self

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.detectors.shortlist import TIE, Neighbours, keep_nearest, lowest_bit, workspace
from atypicality.svm.compiled import compiled
from atypicality.threads import over_rows

_LEAF = 64
"""Places in a leaf: as many as an integer has bits."""
_FAR = 1e308
_GENEROUS = 2.3
"""The volume searched at first, as a multiple of that which held the last query's neighbours."""


class Tree(NamedTuple):
    """Node 1 is the root, and node i has the children 2i and 2i + 1. The second half of the nodes are leaves."""

    low: FloatArray
    high: FloatArray
    """The corners of each node's box."""
    points: FloatArray
    """Leaves × features × places. An empty place holds NaN."""
    numbers: IntArray
    """Leaves × places: the row in each."""

    @classmethod
    def of(cls, rows: FloatArray) -> Self:
        size, width = rows.shape
        leaves = 1 << ((size - 1) // _LEAF).bit_length()
        order, columns = np.arange(leaves * _LEAF), np.full((width, leaves * _LEAF), np.nan)
        columns[:, :size] = rows.T
        corners = np.zeros((2, 2 * leaves, width))
        for nodes in 2 ** np.arange(leaves.bit_length()):
            boxes, (low, high) = columns.reshape(width, nodes, -1), corners[:, nodes : 2 * nodes]
            low[:], high[:] = np.fmin.reduce(boxes, axis=2).T, np.fmax.reduce(boxes, axis=2).T
            if nodes < leaves:
                # Empty places go last, so all leaves but one are either full or empty.
                longest = np.fmin(boxes[(high - low).argmax(axis=1), np.arange(nodes)], _FAR)
                held = boxes.shape[2]
                moves = (longest.argpartition(held // 2) + held * np.arange(nodes)[:, None]).ravel()
                order, columns = order[moves], columns.take(moves, axis=1)
        low, high = np.fmin(corners, _FAR)
        return cls(low, high, boxes.swapaxes(0, 1).copy(), order.reshape(leaves, _LEAF))


def search_tree(queries: FloatArray, rows: FloatArray, found: Neighbours) -> None:
    """Fill `found`, with squared distances."""
    tree = Tree.of(rows)
    # In a tree's order, each query lies near the one before.
    order = (tree if queries is rows else Tree.of(queries)).numbers.ravel()
    order = order[order < len(queries)]
    work = 300 * found.numbers.shape[1] * (rows.shape[1] + 1)
    over_rows(lambda part: _search(*tree, queries, order[part], *found), len(order), work)


@compiled
def _search(
    low: FloatArray,
    high: FloatArray,
    points: FloatArray,
    numbers: IntArray,
    queries: FloatArray,
    order: IntArray,
    squares: FloatArray,
    found: IntArray,
) -> None:
    """A search within a guessed reach meets few candidates. If it meets too few, it is done again with none."""
    # Were `places` a constant, the compiler would unroll its loops rather than use vector instructions.
    leaves, width, places = points.shape
    count, growth = squares.shape[1], _GENEROUS ** (2 / width)
    near, near_numbers, keys = workspace(3 * count + places)
    nodes, gaps, sums = np.empty(64, np.int64), np.empty(64), np.empty(places)
    done, guess = 0, _FAR
    while done < len(order):
        i, nodes[0], gaps[0], waiting, listed, reach = order[done], 1, 0.0, 1, 0, guess
        while waiting:
            waiting -= 1
            node = nodes[waiting]
            if gaps[waiting] > reach:
                continue
            if node < leaves:
                left, right = 0.0, 0.0
                for axis in range(width):
                    at = queries[i, axis]
                    left += (at - min(max(at, low[2 * node, axis]), high[2 * node, axis])) ** 2
                    right += (at - min(max(at, low[2 * node + 1, axis]), high[2 * node + 1, axis])) ** 2
                nodes[waiting], gaps[waiting] = 2 * node + (left <= right), max(left, right)
                nodes[waiting + 1], gaps[waiting + 1] = 2 * node + (left > right), min(left, right)
                waiting += 2
                continue
            for place in range(places):
                sums[place] = 0.0
            for axis in range(width):
                at = queries[i, axis]
                for place in range(places):
                    sums[place] += (at - points[node - leaves, axis, place]) ** 2
            within = 0
            for place in range(places):
                within |= int(sums[place] <= reach) << place
            while within:
                place, within = lowest_bit(within), within & (within - 1)
                near[listed], near_numbers[listed] = sums[place], numbers[node - leaves, place]
                listed += 1
            if listed >= count + (2 * count if reach < _FAR else 0):
                listed = keep_nearest(near, near_numbers, keys, listed, count)
                reach = min(reach, near[count - 1] / TIE)
        listed = keep_nearest(near, near_numbers, keys, listed, count) if listed >= count else 0
        if guess == _FAR or (listed and near[count - 1] / TIE <= guess):
            for slot in range(listed):
                squares[i, slot], found[i, slot] = near[slot], near_numbers[slot]
            done, guess = done + 1, min(near[count - 1] * growth, _FAR)
        else:
            guess = _FAR
