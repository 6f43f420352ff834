"""Named columns of cells, from a file or a data frame, before anything is taken as anything."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from atypicality.arrays import BoolArray, FloatArray, IntArray
from atypicality.sample.compaction import keep_rows
from atypicality.sample.lazy import Coded, Prefixed, pick
from atypicality.sample.names import find
from atypicality.sample.numerals import written
from atypicality.sample.origin import Origin
from atypicality.sample.packed import Packed

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
_WHOLE = re.compile(r"\d+[.,]0+")


@dataclass(frozen=True, eq=False)
class Table:
    header: Sequence[str]
    numbers: FloatArray
    """Every cell as a number, NaN where it is not one."""
    texts: Mapping[int, Sequence[str]]
    """The cells of each column that holds anything but finite numbers, and maybe of others.

    A plain number may be left empty.
    """
    places: Sequence[str]
    """Where the user finds each row."""
    origin: Origin
    named: bool = True
    """False when there was no header, and `header` holds the columns' numbers."""
    units: Mapping[str, str] = field(default_factory=dict)
    mark: str = "."
    """The decimal mark."""
    known_labels: frozenset[int] = frozenset()
    """Columns that are labels whatever they hold, such as a data frame's index and categories."""
    all_measured: bool = False
    """Whether every other column is a measurement, whatever it is called."""
    column_word: str = "column"
    """What messages call a column: a table that was turned on its side has them as rows."""

    def __len__(self) -> int:
        return len(self.numbers)

    def is_complete(self, column: int) -> bool:
        """Whether a column holds only finite numbers."""
        return column not in self.texts or throughout(np.isfinite, self.numbers[:, column])

    def numberless(self) -> BoolArray:
        """Which columns hold no number at all."""
        return np.all(np.isnan(self.numbers), axis=0)

    def find(self, name: str) -> int:
        return find(name, self.header, self.origin.name)

    def title(self, column: int) -> str:
        return self.header[column] or f"unnamed column {column + 1}"

    def place(self, row: int, column: int) -> str:
        return f"{self.places[row]}, {self.column_word} {self.header[column] or column + 1}"

    def cell(self, row: int, column: int) -> str:
        text = self.texts[column][row] if column in self.texts else ""
        return text.strip() or written(self.numbers[row, column])

    def labels(self, column: int) -> Sequence[str]:
        """A column's cells as tidy text."""
        numbers = self.numbers[:, column]
        if column not in self.texts:
            if is_whole(numbers):
                return Prefixed("", numbers.astype(np.int64))
            return list(map(written, numbers.tolist()))
        cells = Coded.of(self.texts[column])
        tidied = (
            cells if _are_tidy(Packed.of(cells.texts)) else Coded(list(map(tidy, cells.texts)), cells.codes)
        )
        if "" in tidied.texts and not np.isnan(numbers).all():
            return [cell or written(value) for cell, value in zip(tidied, numbers.tolist(), strict=True)]
        return tidied

    def noting(self, *notes: str) -> "Table":
        return replace(self, origin=self.origin.noting(*notes))

    def between(self, start: int, stop: int) -> "Table":
        return self._with_rows(self.numbers[start:stop], np.arange(start, min(stop, len(self))))

    def keep(self, rows: IntArray) -> "Table":
        """Some rows, in their order. They move within the memory of this table, which must not be used again."""
        return self._with_rows(keep_rows(self.numbers, rows), rows)

    def _with_rows(self, numbers: FloatArray, rows: IntArray) -> "Table":
        texts = {column: pick(cells, rows) for column, cells in self.texts.items()}
        return replace(self, numbers=numbers, texts=texts, places=pick(self.places, rows))


def tidy(cell: str) -> str:
    """A label without what cannot be seen in it, and with 12.0 as 12."""
    if cell.isascii() and cell.isalnum():
        return cell
    text = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", cell).split()))
    return text.rstrip("0")[:-1] if _WHOLE.fullmatch(text) else text


def _are_tidy(cells: Packed) -> bool:
    """Whether `tidy` would certainly change none of the cells, found without a step for each."""
    text = cells.joined
    if " " in text and ("  " in text or cells.start_with(" ").any() or cells.end_with(" ").any()):
        return False
    whole = any(mark in text and f"{mark}0" in text for mark in ".,")
    return text.isprintable() and not whole and unicodedata.is_normalized("NFC", text)


def is_whole(numbers: FloatArray) -> bool:
    return throughout(lambda some: (np.abs(some) < 2**53) & (some == np.rint(some)), numbers)


def throughout(holds: Callable[[FloatArray], Any], numbers: FloatArray) -> bool:
    """Whether a test is true all along a column. It is tried on the start first, where most columns fail it."""
    start = 1000
    return bool(np.all(holds(numbers[:start])) and (len(numbers) <= start or np.all(holds(numbers.copy()))))
