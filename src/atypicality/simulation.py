"""Seeded, parallel repetition. The results do not depend on how many workers share it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from atypicality.progress import track

T = TypeVar("T")


@dataclass(frozen=True)
class Engine:
    """Where repetitions run."""

    jobs: int = 1


HERE = Engine()


def repeat(
    task: Callable[[int, np.random.Generator], T],
    count: int,
    *,
    seed: int,
    description: str,
    engine: Engine = HERE,
) -> Iterator[T]:
    """`task(number, rng)` for each number below `count`, in order. Each has its own random stream."""
    results = (task(number, np.random.default_rng([seed, number])) for number in range(count))
    return track(results, description, count)
