"""Running a benchmark's parts and printing their Markdown tables."""

import sys
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from atypicality import simulation

BLOCK = 100


def simulate(trial: Callable[[np.random.Generator], object], count: int, seed: int = 2027) -> np.ndarray:
    """A row for each of `count` trials, run on every core."""
    blocks = simulation.repeat(
        lambda _, rng: [trial(rng) for _ in range(BLOCK)],
        count // BLOCK,
        seed=seed,
        description="Simulating",
        engine=simulation.Engine(None),
    )
    return np.array([row for block in blocks for row in block], dtype=float)


def share(values: object) -> str:
    return f"{100 * np.mean(values):.1f}"


def show(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("", "| " + " | ".join(heading) + " |", "|" + "---|" * len(heading), sep="\n")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def run(*parts: Callable[[], None]) -> None:
    """Every part, or those named on the command line."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n## {part.__name__}\n\n{part.__doc__}")
            part()
