"""Work shared among threads, with BLAS held to one.

BLAS threads wait for each other by spinning, which collapses on a busy machine. Ours take the next
piece when they are free, so a starved thread delays only the piece it holds.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, combinations_with_replacement
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (Compiled code uses SciPy's BLAS, which must be loaded to be found.)
from threadpoolctl import ThreadpoolController

from atypicality import progress
from atypicality.arrays import FloatArray

T = TypeVar("T")
R = TypeVar("R")

_TRIFLE, _PIECE, _WORTH_THREADS = 5e5, 8e6, 8e7
"""Multiply-adds: too few for BLAS to start threads, in one piece, and enough to repay starting ours."""


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _Hold:
    """BLAS's thread count belongs to the process: the first caller lowers it and the last restores it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.local = threading.local()

    @contextmanager
    def __call__(self) -> Iterator[int]:
        """Hold BLAS to one thread, and give the number that the user allows (OMP_NUM_THREADS and its kin)."""
        with self.lock:
            if not self.callers:
                self.allowed = [library.num_threads for library in _blas().lib_controllers]
                for library in _blas().lib_controllers:
                    library.set_num_threads(1)
            self.callers += 1
        try:
            yield min(self.allowed, default=os.cpu_count() or 1)
        finally:
            with self.lock:
                self.callers -= 1
                if not self.callers:
                    for library, count in zip(_blas().lib_controllers, self.allowed, strict=True):
                        library.set_num_threads(count)


one_blas_thread = _Hold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.reset)


def in_threads(function: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    """`function` of each piece, in order. Calls from within a piece stay on that piece's thread."""
    local = one_blas_thread.local
    if getattr(local, "busy", False):
        return [function(piece) for piece in pieces]
    results: dict[int, R] = {}
    waiting = iter(list(enumerate(pieces)))

    def work(ticks: Iterator[int]) -> None:
        local.busy = True
        try:
            for place, piece in waiting:
                next((tick for tick in ticks if tick >= place), None)
                results[place] = function(piece)
        finally:
            local.busy = False
            # After an error or Ctrl-C the other threads find nothing left to start.
            deque(chain(waiting, ticks), maxlen=0)

    with one_blas_thread() as allowed, ThreadPoolExecutor(allowed) as pool:
        helpers = [pool.submit(work, iter(())) for _ in range(min(allowed, len(pieces)) - 1)]
        work(progress.track(range(len(pieces)), "Comparing rows", len(pieces)))
        for helper in helpers:
            helper.result()
    return [results[place] for place in range(len(pieces))]


def over_rows(function: Callable[[slice], object], count: int, work_per_row: float, band: int = 128) -> None:
    """Call `function` on slices that cover `count` rows, in threads if the work is worth it."""
    if count * work_per_row < _TRIFLE:
        function(slice(0, count))
        return
    step = band * max(1, round(_PIECE / work_per_row / band))
    parts = [slice(start, min(start + step, count)) for start in range(0, count, step)]
    if count * work_per_row >= _WORTH_THREADS:
        in_threads(function, parts)
        return
    with one_blas_thread():
        for part in parts:
            function(part)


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
