"""Times every feature beside its peers, with peak memory: python benchmarks/speed.py [PART...] [-k TEXT]

The parts are the speed_*.py files beside this one. Peers that are not installed are left out.
"""

import argparse
import threading
import time
import tracemalloc
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import psutil
from race import Race
from tables import show

BUDGET_SECONDS = 0.4


def seconds(works: list[Callable[[], object]]) -> list[float]:
    """The best time of each, taken in turns so that all meet the same machine. The first call warms up."""

    def once(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    best = [once(work) for work in works]
    spent = [0.0] * len(works)
    for turn in range(300):
        for i, work in enumerate(works):
            if spent[i] < BUDGET_SECONDS or (turn < 2 and best[i] < 2):
                for _ in range(5 if best[i] < 0.005 else 1):
                    taken = once(work)
                    best[i], spent[i] = min(best[i], taken), spent[i] + taken
    return best


def peak_megabytes(work: Callable[[], object]) -> float:
    """What the work allocates through Python and NumPy, plus the resident size of processes it starts."""
    before, done, children = set(psutil.Process().children(recursive=True)), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.01):
            try:
                started = set(psutil.Process().children(recursive=True)) - before
                children.append(sum(child.memory_info().rss for child in started))
            except psutil.Error:
                continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    tracemalloc.start()
    try:
        work()
        return (tracemalloc.get_traced_memory()[1] + max(children)) / 1e6
    finally:
        tracemalloc.stop()
        done.set()
        watcher.join()


def duration(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms"


def row(race: Race) -> list[str]:
    ours, *others = seconds([race.ours, *race.peers.values()])
    cells = [race.name, duration(ours), f"{peak_megabytes(race.ours):.3g}"]
    if not others:
        return [*cells, "", "", "", ""]
    (fastest, name), *slower = sorted(zip(others, race.peers, strict=True))
    ratio = fastest / ours
    target = (
        "" if race.target is None else f"{race.target:.2g}" + (" **missed**" if ratio < race.target else "")
    )
    rest = "; ".join(f"{peer}, {duration(taken)}" for taken, peer in slower)
    return [*cells, f"{name}, {duration(fastest)}", f"{ratio:.3g}", target, rest]


def main() -> None:
    known = sorted(path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(known)}")
    parser.add_argument("-k", default="", help="only work whose name holds this text")
    arguments = parser.parse_args()
    for part in arguments.parts or known:
        print(f"\n## {part}")
        races = (race for race in import_module(f"speed_{part}").races() if arguments.k in race.name)
        show(
            ["work", "ours", "peak MB", "fastest peer", "times faster", "target", "other peers"],
            map(row, races),
        )


if __name__ == "__main__":
    main()
