"""Work shared among threads, with BLAS held to one.

BLAS threads wait for each other by spinning, which collapses on a busy machine. Ours take the next
piece when they are free, so a starved thread delays only the piece it holds.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, combinations_with_replacement
from typing import Any, TypeVar

import numpy as np

from atypicality import progress
from atypicality.arrays import FloatArray

T = TypeVar("T")
R = TypeVar("R")

_TRIFLE, _PIECE, _WORTH_THREADS = 5e5, 8e6, 2e7
"""Multiply-adds: too few for BLAS to start threads, in one piece, and enough to repay waking ours."""
_CELL_WORK, _WORTH_THREADS_IN_NUMPY = 64, 8e7
"""What a few passes over a cell cost. Short NumPy calls queue for the interpreter, so threads pay later."""


@lru_cache(maxsize=1)
def _blas_libraries(modules_loaded: int) -> list[Any]:
    """Finding them is slow, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


class _Hold:
    """BLAS's thread count belongs to the process: the first caller lowers it and the last restores it.

    Our own threads live as long as the hold does.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.lowered: dict[str, tuple[Any, int]] = {}
        self.pool: ThreadPoolExecutor | None = None
        self.local = threading.local()

    def __enter__(self) -> None:
        libraries = _blas_libraries(len(sys.modules))
        with self.lock:
            for library in libraries:
                if library.filepath not in self.lowered:
                    self.lowered[library.filepath] = library, library.num_threads
                    library.set_num_threads(1)
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            if not self.callers:
                for library, count in self.lowered.values():
                    library.set_num_threads(count)
                if self.pool is not None:
                    self.pool.shutdown(wait=False)
                self.lowered, self.pool = {}, None

    def helpers(self) -> tuple[ThreadPoolExecutor, int]:
        """Threads, and how many the user allows besides the caller's (by OMP_NUM_THREADS and its kin)."""
        with self.lock:
            spare = min((count for _, count in self.lowered.values()), default=os.cpu_count() or 1) - 1
            self.pool = self.pool or ThreadPoolExecutor(max(spare, 1))
            return self.pool, spare


one_blas_thread = _Hold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.reset)


def _is_confined() -> bool:
    return getattr(one_blas_thread.local, "confined", False)


@contextmanager
def confined() -> Iterator[None]:
    """Keep the work inside on this thread, BLAS's and ours: for work that is itself a share of more."""
    before, one_blas_thread.local.confined = _is_confined(), True
    try:
        with one_blas_thread:
            yield
    finally:
        one_blas_thread.local.confined = before


def in_threads(function: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    """`function` of each piece, in order. Calls from within a piece stay on that piece's thread."""
    if _is_confined():
        return [function(piece) for piece in pieces]
    results: dict[int, R] = {}
    waiting = iter(list(enumerate(pieces)))

    def work(ticks: Iterator[int]) -> None:
        try:
            with confined():
                for place, piece in waiting:
                    next((tick for tick in ticks if tick >= place), None)
                    results[place] = function(piece)
        finally:
            # After an error or Ctrl-C the other threads find nothing left to start.
            deque(chain(waiting, ticks), maxlen=0)

    with one_blas_thread:
        pool, spare = one_blas_thread.helpers()
        helpers = [pool.submit(work, iter(())) for _ in range(min(spare, len(pieces) - 1))]
        try:
            work(progress.track(range(len(pieces)), "Comparing rows", len(pieces)))
        finally:
            for helper in helpers:
                if not helper.cancel():  # One that never got a core is not waited for.
                    helper.result()
    return [results[place] for place in range(len(pieces))]


def over_rows(
    function: Callable[[slice], R],
    count: int,
    work_per_row: float,
    band: int = 128,
    worth: float = _WORTH_THREADS,
) -> list[R]:
    """`function` of slices that cover `count` rows, in threads if the work is worth it.

    The slices do not depend on the number of threads, so neither does a sum over them.
    """
    if count * work_per_row < _TRIFLE:
        return [function(slice(0, count))]
    step = band * max(1, round(_PIECE / work_per_row / band))
    parts = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    if count * work_per_row >= worth and len(parts) > 1:
        return in_threads(function, parts)
    with one_blas_thread:
        return [function(part) for part in parts]


def over_table(
    function: Callable[[slice], R], rows: FloatArray, more_work: float = 0, band: int = 128
) -> list[R]:
    """`over_rows` for a few NumPy passes over `rows`, and `more_work` multiply-adds for each."""
    return over_rows(
        function, len(rows), _CELL_WORK * rows.shape[1] + more_work, band, _WORTH_THREADS_IN_NUMPY
    )


def symmetric_matrix(
    block: Callable[[slice, slice], FloatArray], size: int, dtype: Any = float
) -> FloatArray:
    """A matrix of which only the blocks on and above the diagonal are computed."""
    step = min(max(size // 4 + 1, 64), 256)
    matrix, parts = np.empty((size, size), dtype), [slice(at, at + step) for at in range(0, size, step)]

    def fill(pair: tuple[slice, slice]) -> None:
        values = block(*pair)
        matrix[pair], matrix[pair[::-1]] = values, values.T

    in_threads(fill, list(combinations_with_replacement(parts, 2)))
    return matrix
