"""Progress bars on standard error, for work that runs inside `shown()`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 1.0
_wanted = ContextVar("progress", default=False)


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `steps`, with a bar once they have taken long enough to need one. Inner loops stay quiet."""
    remaining = iter(steps)
    if not _wanted.get():
        yield from remaining
        return
    with shown(False):
        start, done = monotonic(), 0
        for step in remaining:
            yield step
            done += 1
            if done < total and monotonic() - start > QUIET_SECONDS:
                break
        else:
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
            task = bar.add_task(description, total=total, completed=done)
            for step in remaining:
                yield step
                bar.advance(task)
