"""Each query's nearest rows so far, and the rule by which a row gets on that list."""

from typing import NamedTuple

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.svm.compiled import compiled

TIE = 1 - 1e-10
"""Distances this close are equal and the earlier row wins, so that rounding does not choose neighbours."""
_LANES = 64


class Neighbours(NamedTuple):
    """A row for each query, nearest first."""

    distances: FloatArray
    numbers: IntArray


@compiled
def workspace(most: int) -> tuple[FloatArray, IntArray, IntArray]:
    """Room for the squared distances and numbers of `most` candidates, and for sorting them."""
    room = most + -most % _LANES
    return np.empty(2 * room), np.empty(2 * room, np.int64), np.empty(room, np.int32)


@compiled
def keep_nearest(squares: FloatArray, numbers: IntArray, keys: IntArray, size: int, count: int) -> int:
    """Put the nearest `count` of the first `size` candidates first, in order. Gives how many there are."""
    room, places = len(keys), _LANES - 1
    while places < size:
        places = 2 * places + 1
    # Counting the smaller keys sorts by the leading digits, without a branch for the processor to guess.
    for i in range(size):
        keys[i] = np.float64(squares[i]).view(np.int64) >> 32 & ~places | i
    for i in range(size, size + -size % _LANES):
        keys[i] = 2**31 - 1
    for i in range(size):
        key, rank = keys[i], np.int32(0)
        for block in range((size + _LANES - 1) // _LANES):
            for lane in range(_LANES):
                rank = np.int32(rank + (keys[np.uint64(block * _LANES + lane)] < key))
        place = np.uint64(room + rank)
        squares[place], numbers[place] = squares[i], numbers[i]
    # Insertion then has little to move.
    for i in range(size):
        square, number, slot = squares[np.uint64(room + i)], numbers[np.uint64(room + i)], min(i, count)
        while slot:
            ahead = np.uint64(slot - 1)
            if square * TIE > squares[ahead] or (number > numbers[ahead] and square >= squares[ahead] * TIE):
                break
            squares[slot], numbers[slot] = squares[ahead], numbers[ahead]
            slot -= 1
        squares[np.uint64(slot)], numbers[np.uint64(slot)] = square, number
    return min(size, count)


@compiled
def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (np.float64(bits & -bits).view(np.int64) >> 52 & 2047) - 1023  # type: ignore[return-value]
