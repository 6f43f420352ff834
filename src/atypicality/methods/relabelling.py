"""The ways of calling m of the objects questioned."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import comb

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.methods.objects import Objects

ENUMERATED_UP_TO = 5000
DRAWS = 2000
_DENSE_UP_TO = 256
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Relabellings:
    """Lines of object indices. The first line is the observed labelling: the last m objects."""

    size: int
    chosen: IntArray
    exhaustive: bool

    def __len__(self) -> int:
        return len(self.chosen)

    @cached_property
    def _indicators(self) -> FloatArray:
        indicators = np.zeros((len(self), self.size))
        np.put_along_axis(indicators, self.chosen, 1, axis=1)
        return indicators

    def sums(self, values: FloatArray) -> FloatArray:
        """Sum each line's rows: (cases, objects, k) → (cases, lines, k)."""
        if self.chosen.shape[1] == 1:
            return values[:, ::-1]
        if self.size <= _DENSE_UP_TO:
            return self._indicators @ values
        return sum((values[:, column] for column in self.chosen.T[1:]), values[:, self.chosen[:, 0]])

    def squared_lengths(self, points: FloatArray) -> FloatArray:
        sums = self.sums(points)
        return np.einsum("cij,cij->ci", sums, sums)

    def column_blocks(self, cases: int, columns: int) -> list[slice]:
        width = max(1, _CELLS_AT_ONCE // (cases * len(self)))
        return [slice(start, start + width) for start in range(0, columns, width)]

    def arranged(self, objects: Objects, values: FloatArray) -> FloatArray:
        """`values` in an order of the objects that does not depend on the order of the user's rows.

        Drawn relabellings would otherwise give another p-value for the same objects listed differently.
        """
        if self.exhaustive:
            return values
        remoteness = objects.remoteness - objects.remoteness.mean(axis=1, keepdims=True)
        key = 1009.37 * remoteness / (np.abs(remoteness).max(axis=1, keepdims=True) + 1e-300) % 1
        key[:, -self.chosen.shape[1] :] += 2
        return values[np.arange(len(values))[:, None], key.argsort(axis=1)]


def relabelling_count(n: int, m: int) -> int:
    """When n = m, a labelling and its mirror image count as one."""
    return comb(n + m, m) // (2 if n == m else 1)


@lru_cache(maxsize=32)
def relabellings(n: int, m: int) -> Relabellings:
    size, count = n + m, relabelling_count(n, m)
    if m == 1 or count <= ENUMERATED_UP_TO:
        # The lines that hold the last object come first, and are one of each mirrored pair.
        lines = np.fromiter(combinations(range(size - 1, -1, -1), m), (np.intp, (m,)), count)
        return Relabellings(size, lines, exhaustive=True)
    rng = np.random.default_rng(0)
    if size <= _DENSE_UP_TO:
        drawn = rng.random((DRAWS - 1, size)).argsort(axis=1)[:, :m]
    else:
        drawn = np.array([rng.choice(size, m, replace=False) for _ in range(DRAWS - 1)])
    return Relabellings(size, np.vstack([np.arange(n, size), drawn]), exhaustive=False)


def rank_of_first(statistics: FloatArray) -> IntArray:
    """How many lines are at least as extreme as the observed one. Near ties count against it."""
    return (statistics >= statistics[:, :1] - 1e-9).sum(axis=1)


def standard_scores(statistics: FloatArray) -> FloatArray:
    """Along the last axis. Variation that is only rounding error counts as none."""
    count = statistics.shape[-1]
    mean = statistics.sum(axis=-1, keepdims=True) / count
    centred = statistics - mean
    spread = np.sqrt(np.einsum("...i,...i->...", centred, centred) / count)[..., None]
    return centred * ((spread > 1e-9 * np.abs(mean)) / (spread + 1e-300))


def knowns_needed(m: int, alpha: float) -> int:
    """The fewest known objects with which relabelling alone can give p ≤ alpha."""
    if m == 1:
        return int(np.ceil(1 / alpha - 1e-9)) - 1
    n = 2
    while min(relabelling_count(n, m), relabelling_count(n + 1, m)) * alpha < 1 - 1e-9:
        n += 1
    return n
