"""What a comparison method is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.methods.objects import Objects

_CELLS_AT_ONCE = 2**20


class Outcome(NamedTuple):
    """One entry for each case."""

    statistic: FloatArray
    """Larger is more different. A rule without a p-value excludes above 1."""
    pvalue: FloatArray | None


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    test: Callable[[Objects, int], Outcome]
    """Takes the objects and how many of them, from the start, are known."""
    minimum_known: int = 2
    needs_measurements: bool = False
    is_rule: bool = False
    """A rule of thumb on untransformed values, with no p-value."""
    calibrated: "Method | None" = None
    """For a method whose own value is not a valid p-value, the form that conclusions follow."""

    def each(self, objects: Objects, n: int) -> Outcome:
        """Each questioned object of one case, alone against the knowns."""
        outcomes = [self.test(part, n) for part in lone_cases(objects, n)]
        statistics, pvalues = zip(*outcomes, strict=True)
        return Outcome(np.concatenate(statistics), None if self.is_rule else np.concatenate(pvalues))


def lone_index(n: int, lone: IntArray) -> IntArray:
    index = np.tile(np.arange(n + 1), (len(lone), 1))
    index[:, -1] = lone
    return index


def lone_cases(objects: Objects, n: int) -> Iterator[Objects]:
    """The knowns with one questioned object at a time, in batches of bounded size."""
    block = max(1, _CELLS_AT_ONCE // (len(objects.values) * objects.cells(n + 1)))
    for start in range(n, len(objects), block):
        yield objects.take(lone_index(n, np.arange(start, min(start + block, len(objects)))))


def from_pvalues(pvalues: FloatArray) -> Outcome:
    return Outcome(-np.log10(pvalues), pvalues)
