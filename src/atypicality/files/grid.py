"""Rows of cells, as every tabular format gives them, and blocks of them as numbers."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.sample.lazy import Coded
from atypicality.sample.numerals import numbers_of
from atypicality.sample.origin import Origin

Row = list[str]
BLOCK_CELLS = 30_000
_PLAIN_COUNTS = re.compile(r"(?:(?:0|[1-9][0-9]{0,14})\|)*+")


@dataclass(frozen=True)
class Block:
    numbers: FloatArray
    texts: dict[int, Coded]
    rows: IntArray
    """Each row's number in the file."""


@dataclass(frozen=True)
class Shape:
    """What the first rows show of all the others."""

    width: int
    mark: str
    labels: frozenset[int]
    """The columns named as labels, whose text is kept unless it is plain counts."""
    texts: frozenset[int] = frozenset()
    """The columns in which text has been seen."""


@dataclass(frozen=True)
class Grid:
    rows: Iterator[Row]
    origin: Origin
    separator: str | None = None
    mark: str | None = None
    """The decimal mark, where the format itself settles it."""
    rest: Callable[[Shape, int], Iterator[Block | list[Row]]] | None = None
    """A faster way through the rows not yet taken, given the next one's number."""
    expected_rows: int = 0
    """An estimate, since memory that is set aside once is faster than memory that grows."""


def batch(rows: Iterator[Row], most_rows: int, fewest_rows: int = 1) -> list[Row]:
    """The next rows, enough to be worth a step and few enough to hold as text."""
    taken: list[Row] = []
    cells = 0
    for row in rows:
        taken.append(row)
        cells += len(row)
        if len(taken) >= most_rows or (cells > BLOCK_CELLS and len(taken) >= fewest_rows):
            break
    return taken


def span(row: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def parse_rows(rows: Sequence[Row], row_numbers: Sequence[int], shape: Shape) -> Block:
    """Rows of exactly the shape's width."""
    cells = list(chain.from_iterable(rows))
    numbers = numbers_of(cells, shape.mark).reshape(len(rows), shape.width)
    worded = set(np.flatnonzero(~np.isfinite(numbers).all(axis=0)).tolist())
    worded |= {
        c for c in shape.labels if not _PLAIN_COUNTS.fullmatch("|".join(cells[c :: shape.width]) + "|")
    }
    texts = {column: Coded.of(cells[column :: shape.width]) for column in worded}
    return Block(numbers, texts, np.array(row_numbers, dtype=np.intp))
