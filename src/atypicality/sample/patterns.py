"""What a column of numbers does from row to row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from atypicality.arrays import FloatArray

VAST = 1e150
"""Sums and products of anything larger could overflow."""
_START = 1000


def is_whole(numbers: FloatArray) -> bool:
    return throughout(lambda some: (np.abs(some) < 2**53) & (some == np.rint(some)), numbers)


def throughout(holds: Callable[[FloatArray], Any], numbers: FloatArray) -> bool:
    """Whether a test is true all along a column. It is tried on the start first, where most columns fail it."""
    return bool(np.all(holds(numbers[:_START])) and (len(numbers) <= _START or np.all(holds(numbers.copy()))))


def is_monotonic(positions: FloatArray) -> bool:
    def one_way(some: FloatArray) -> bool:
        return bool(
            np.all(np.abs(some) < VAST) and (np.all(some[1:] > some[:-1]) or np.all(some[1:] < some[:-1]))
        )

    return throughout(one_way, positions)


def is_count(positions: FloatArray) -> bool:
    """0, 1, 2, ... or 1, 2, 3, ...: the numbers of columns or rows, not a physical axis."""
    return positions[0] in (0, 1) and counts_up(positions)


def counts_up(numbers: FloatArray) -> bool:
    """4 5 6 7."""
    return is_whole(numbers[:1]) and throughout(lambda some: some[1:] == some[:-1] + 1, numbers)


def counts_again(numbers: FloatArray) -> bool:
    """1 2 3 1 2 1 2 3."""
    return numbers[0] == 1 and throughout(lambda some: (some[1:] == some[:-1] + 1) | (some[1:] == 1), numbers)


def counts_slowly(numbers: FloatArray) -> bool:
    """4 4 4 5 5 6 6 6."""
    return is_whole(numbers[:1]) and throughout(
        lambda some: (some[1:] == some[:-1]) | (some[1:] == some[:-1] + 1), numbers
    )


def has_fractions(numbers: FloatArray) -> bool:
    return not is_whole(finite_part(numbers[:_START]))


def finite_part(numbers: FloatArray) -> FloatArray:
    return numbers[np.isfinite(numbers)]


def mostly_one_way(positions: FloatArray) -> bool:
    """Whether numbers rise or fall throughout, but for a few that may be mistyped."""
    rises, falls = (
        np.count_nonzero(positions[1:] > positions[:-1]),
        np.count_nonzero(positions[1:] < positions[:-1]),
    )
    return bool(max(rises, falls) > 0.9 * (len(positions) - 1) > 0)
