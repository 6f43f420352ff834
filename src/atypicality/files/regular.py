"""Lines of text that are all alike, parsed by Arrow to just what `parse_rows` would make of them."""

import codecs
import csv
import re
from collections.abc import Iterator
from string import ascii_letters

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.files.arrow import ArrowError, as_floats, parse
from atypicality.files.grid import Block, Row, Shape, are_counts, span
from atypicality.sample.lazy import Coded
from atypicality.sample.numerals import numbers_of, reads_two_ways
from atypicality.sample.packed import Packed
from atypicality.sample.tidying import tidy

USUAL_GAPS = ("", "NA", "N/A", "n/a", "n.a.", "#N/A", "null", "NULL", "None", "ND", "nd", "n.d.", "BDL", "-")
"""Arrow passes over these, and cells such as <0.05. Any other text among numbers makes the lines irregular."""
MOST_LIMITS = 200
"""Arrow indexes its gaps anew for each column, and crashes on some tens of thousands."""
MOST_SPARE = 100
_IN_NO_NUMBER = ":/_" + re.sub("(?i)[einfaty]", "", ascii_letters)
"""An exponent, nan and infinity have the other letters."""
_NEWLINE, _SPACE = b"\n "


class _Irregular(Exception):
    """Some line needs a closer look."""


class _Lines:
    """A chunk's lines, of which those that are not blank are its rows."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.separator = data, separator
        self.starts = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE) + 1)
        self.sizes = np.diff(self.starts)
        self.filled = np.flatnonzero(self.sizes > 1)

    def of(self, rows: IntArray) -> list[bytes]:
        starts, ends = (self.starts[self.filled[rows] + side].tolist() for side in (0, 1))
        return [self.data[start:end] for start, end in zip(starts, ends, strict=True)]

    def cells(self, rows: IntArray) -> Iterator[Row]:
        return csv.reader(map(bytes.decode, self.of(rows)), delimiter=self.separator, skipinitialspace=True)


class RegularLines:
    def __init__(self, shape: Shape, separator: str) -> None:
        self.shape, self.separator = shape, separator
        self.worded = sorted(shape.worded)
        self.measured = np.delete(np.arange(shape.width), self.worded).tolist()
        self.header = numbers_of(shape.header, shape.mark)
        self.has_gaps = False
        """Looking for gaps slows Arrow, so it starts when the first is met."""

    def block(self, text: str) -> Block | None:
        """None if a line has another width, or has a cell that might be read in another way."""
        data = text.encode() if text.endswith("\n") else f"{text}\n".encode()
        try:
            return self._block(
                _Lines(_single_spaced(data) if self.separator == " " else data, self.separator)
            )
        except (_Irregular, ArrowError, csv.Error):
            return None

    def _block(self, lines: _Lines) -> Block:
        width = self._width(lines)
        floats, worded = self._parsed(lines.data, width)
        spare = worded[len(self.worded) :]
        if len(floats) != len(lines.filled) or any(_checked(texts).data for texts, _ in spare):
            raise _Irregular
        numbers = np.empty((len(floats), self.shape.width), order="F")
        numbers[:, self.measured], numbers[:, self.worded] = floats, 0
        kept = self._gaps(lines, width, numbers)
        for column, (texts, codes) in zip(self.worded, worded, strict=False):
            if are_counts(texts := _checked(texts)):
                numbers[:, column] = as_floats(texts).take(codes)
            else:
                numbers[:, column] = self._numbers(texts, column).take(codes)
                kept[column] = Coded(texts, codes)
        self._check_all_are_data(lines, numbers)
        return Block(numbers, kept, lines.filled, blank_after=len(lines.sizes) - 1 - int(lines.filled[-1]))

    def _width(self, lines: _Lines) -> int:
        """The table's columns, and any spare ones: some programs end every line with separators."""
        width = self.shape.width
        if not (self.measured and len(lines.filled)) or lines.sizes.max() > 100 * width + 1000:
            raise _Irregular
        first = next(lines.cells(np.arange(1)))
        # Arrow would drop a byte-order mark that `float` refuses.
        if not width <= len(first) <= width + MOST_SPARE or lines.data.startswith(codecs.BOM_UTF8):
            raise _Irregular
        return len(first)

    def _parsed(self, data: bytes, width: int) -> tuple[FloatArray, list[tuple[Packed, IntArray]]]:
        texts = [*self.worded, *range(self.shape.width, width)]
        if not self.has_gaps:
            try:
                return parse(data, self.separator, width, self.measured, texts, self.shape.mark)
            except ArrowError:
                self.has_gaps = True
        limit = f'<[^{re.escape(self.separator)}"\n]{{0,20}}'.encode()
        limits = set(re.findall(limit, data)) if b"<" in data else ()
        if len(limits) > MOST_LIMITS:
            raise _Irregular
        return parse(
            data, self.separator, width, self.measured, texts, self.shape.mark, [*USUAL_GAPS, *limits]
        )

    def _gaps(self, lines: _Lines, width: int, numbers: FloatArray) -> dict[int, Coded]:
        """Read again, as text, the cells that gave no finite number."""
        finite = np.isfinite(numbers)
        if finite.all():
            return {}
        rows, columns = np.flatnonzero(~finite.all(axis=1)), np.flatnonzero(~finite.all(axis=0)).tolist()
        _, worded = parse(b"".join(lines.of(rows)), self.separator, width, texts=columns)
        kept = {}
        for column, (texts, codes) in zip(columns, worded, strict=True):
            lacking = np.flatnonzero(~finite[rows, column])
            cells = Coded(_checked(texts), codes).pick(lacking)
            numbers[rows[lacking], column] = numbers_of(cells, self.shape.mark)
            kept[column] = cells.placed(rows[lacking], len(numbers))
        return kept

    def _numbers(self, texts: Packed, column: int) -> FloatArray:
        numbers, possible = np.full(len(texts), np.nan), np.flatnonzero(~texts.start_with(ascii_letters))
        possible = possible[~texts.pick(possible).contain(_IN_NO_NUMBER)]
        cells = list(texts.pick(possible))
        if column not in self.shape.labels and any(reads_two_ways(cell.strip()) for cell in cells):
            raise _Irregular
        # Between spaces, any other blank at the start of a line is no cell.
        if self.separator == " " and any(map(str.isspace, cells)):
            raise _Irregular
        numbers[possible] = numbers_of(cells, self.shape.mark)
        return numbers

    def _check_all_are_data(self, lines: _Lines, numbers: FloatArray) -> None:
        """A row of empty cells, or a repeat of the header, is to be passed over."""
        last = numbers[:, self.measured[-1]]
        rows = np.flatnonzero(np.isnan(last) | (last == self.header[self.measured[-1]]))
        rows = rows[(np.isnan(numbers[rows]) | (numbers[rows] == self.header)).all(axis=1)]
        for row in lines.cells(rows):
            if not span(row) or tidy(row[self.shape.width - 1]) == self.shape.header[-1]:
                raise _Irregular


def _checked(texts: Packed) -> Packed:
    """Cells as Python's reader gives them, which skips leading spaces, even before a quotation mark."""
    if b'"' in texts.data or b"\n" in texts.data:
        raise _Irregular
    spaced = b" " in texts.data and texts.start_with(" ").any()
    return Packed.of([text.lstrip(" ") for text in texts]) if spaced else texts


def _single_spaced(data: bytes) -> bytes:
    """Lines with one space between their cells, and none at either end."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    for neighbour, edge in ((-1, _SPACE), (1, _NEWLINE)):
        # The last byte is a newline, which comes round to stand before the first.
        beside = np.roll(codes, neighbour)
        spare = (codes == _SPACE) & ((beside == _NEWLINE) | (beside == edge))
        codes = codes[~spare] if spare.any() else codes
    return codes.tobytes()
