"""Lines of text that are all alike, parsed by Arrow to just what `parse_rows` would make of them."""

import codecs
import csv
import re
from collections.abc import Callable, Iterator, Sequence
from string import ascii_letters

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from atypicality.arrays import FloatArray, IntArray
from atypicality.files.grid import Block, Row, Shape, are_counts, span
from atypicality.sample.lazy import Coded
from atypicality.sample.numerals import numbers_of, reads_two_ways
from atypicality.sample.packed import Packed
from atypicality.sample.tidying import tidy

USUAL_GAPS = ("", "NA", "N/A", "n/a", "n.a.", "#N/A", "null", "NULL", "None", "ND", "nd", "n.d.", "BDL", "-")
"""Arrow passes over these, and cells such as <0.05. Any other text among numbers makes the lines irregular."""
MOST_SPARE = 100
_TEXT = pa.dictionary(pa.int32(), pa.string())
_POOL = pa.system_memory_pool()
"""Arrow's own pool would keep its memory after reading."""
_NEWLINE, _SPACE = b"\n "
_Lines = Callable[[IntArray], Iterator[bytes]]
"""The lines of some rows."""


class _Irregular(Exception):
    """Some line needs a closer look."""


class RegularLines:
    def __init__(self, shape: Shape, separator: str) -> None:
        self.shape, self.separator = shape, separator
        self.worded = sorted(shape.labels | shape.texts)
        self.measured = np.delete(np.arange(shape.width), self.worded).tolist()
        self.header = numbers_of(shape.header, shape.mark)
        self.has_gaps = False
        """Looking for gaps slows Arrow, so it starts when the first is met."""

    def block(self, text: str) -> Block | None:
        """None if a line has another width, or has a cell that might be read in another way."""
        data = text.encode() if text.endswith("\n") else f"{text}\n".encode()
        try:
            return self._block(_single_spaced(data) if self.separator == " " else data)
        except (_Irregular, pa.ArrowException, csv.Error):
            return None

    def _block(self, data: bytes) -> Block:
        breaks = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE) + 1)
        sizes, width = np.diff(breaks), self.shape.width
        filled = np.flatnonzero(sizes > 1)
        if not (self.measured and len(filled)) or sizes.max() > 100 * width + 1000:
            raise _Irregular

        def lines(rows: IntArray) -> Iterator[bytes]:
            return map(
                data.__getitem__, map(slice, breaks[filled[rows]].tolist(), breaks[filled[rows] + 1].tolist())
            )

        # Some programs end every line with separators.
        spare = max(len(self._row(next(lines(np.arange(1))))) - width, 0)
        if spare > MOST_SPARE:
            raise _Irregular
        cells = self._cells(data, width + spare)
        worded = list(map(_distinct, cells.select(range(len(self.measured), cells.num_columns)).columns))
        if len(cells) != len(filled) or any(texts.data for texts, _ in worded[len(self.worded) :]):
            raise _Irregular
        numbers = np.empty((len(cells), width), order="F")
        floats = cells.select(range(len(self.measured))).to_tensor(
            null_to_nan=True, row_major=False, memory_pool=_POOL
        )
        numbers[:, self.measured], numbers[:, self.worded] = np.asarray(floats), 0
        kept = self._gaps(lines, width + spare, numbers)
        for column, (texts, codes) in zip(self.worded, worded, strict=False):
            if are_counts(texts):
                numbers[:, column] = _counts(texts).take(codes)
            else:
                numbers[:, column] = self._numbers(texts, column).take(codes)
                kept[column] = Coded(texts, codes)
        self._check_all_are_data(lines, numbers)
        return Block(numbers, kept, filled, blank_after=len(sizes) - 1 - int(filled[-1]))

    def _cells(self, data: bytes, width: int) -> pa.RecordBatch:
        """The measured columns, then the worded ones, then the spare ones."""
        texts = [*self.worded, *range(self.shape.width, width)]
        if not self.has_gaps:
            try:
                return self._parsed(data, width, self.measured, texts)
            except pa.ArrowInvalid:
                self.has_gaps = True
        limit = f'<[^{re.escape(self.separator)}"\n]{{0,20}}'.encode()
        limits = set(re.findall(limit, data)) if b"<" in data else ()
        return self._parsed(data, width, self.measured, texts, [*USUAL_GAPS, *limits])

    def _parsed(
        self,
        data: bytes,
        width: int,
        floats: Sequence[int],
        texts: Sequence[int],
        gaps: Sequence[str | bytes] = (),
    ) -> pa.RecordBatch:
        # Arrow would drop a byte-order mark that `float` refuses.
        if data.startswith(codecs.BOM_UTF8):
            raise _Irregular
        types = dict.fromkeys(map(str, floats), pa.float64()) | dict.fromkeys(map(str, texts), _TEXT)
        # A thread of Arrow's that frees Python's memory can crash the interpreter at exit, so it is given a copy.
        buffer = pa.allocate_buffer(len(data), _POOL)
        memoryview(buffer).cast("B")[:] = data
        table = read_csv(
            pa.BufferReader(buffer),
            ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(data)),
            ParseOptions(delimiter=self.separator),
            ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=gaps,
                decimal_point=self.shape.mark,
                check_utf8=False,
            ),
            _POOL,
        )
        if len(batches := table.to_batches()) != 1:
            raise _Irregular
        return batches[0]

    def _gaps(self, lines: _Lines, width: int, numbers: FloatArray) -> dict[int, Coded]:
        """Read again, as text, the cells that gave no finite number."""
        finite = np.isfinite(numbers)
        if finite.all():
            return {}
        rows, columns = np.flatnonzero(~finite.all(axis=1)), np.flatnonzero(~finite.all(axis=0)).tolist()
        kept = {}
        for column, array in zip(
            columns, self._parsed(b"".join(lines(rows)), width, (), columns).columns, strict=True
        ):
            lacking = np.flatnonzero(~finite[rows, column])
            cells = Coded(*_distinct(array)).pick(lacking)
            numbers[rows[lacking], column] = numbers_of(cells, self.shape.mark)
            kept[column] = cells.placed(rows[lacking], len(numbers))
        return kept

    def _numbers(self, texts: Packed, column: int) -> FloatArray:
        numbers, possible = np.full(len(texts), np.nan), np.flatnonzero(~texts.start_with(ascii_letters))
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
        for row in map(self._row, lines(rows)):
            if not span(row) or tidy(row[self.shape.width - 1]) == self.shape.header[-1]:
                raise _Irregular

    def _row(self, line: bytes) -> Row:
        return next(csv.reader([line.decode()], delimiter=self.separator, skipinitialspace=True))


def _distinct(array: pa.DictionaryArray) -> tuple[Packed, IntArray]:
    """A column's distinct texts, and each row's position among them."""
    _, offsets, data = array.dictionary.buffers()
    ends = np.frombuffer(offsets, np.int32, len(array.dictionary) + 1)
    texts = Packed(data[: ends[-1]].to_pybytes(), ends.copy())
    if b'"' in texts.data or b"\n" in texts.data:
        raise _Irregular
    if b" " in texts.data and texts.start_with(" ").any():
        texts = Packed.of([text.lstrip(" ") for text in texts])
    # Arrow's `to_numpy` would import pandas.
    return texts, np.from_dlpack(array.indices).astype(np.min_scalar_type(len(texts)))


def _counts(texts: Packed) -> FloatArray:
    offsets, data = pa.py_buffer(texts.offsets.astype(np.int32)), pa.py_buffer(texts.data)
    floats = pa.StringArray.from_buffers(len(texts), offsets, data).cast(pa.float64())
    return np.frombuffer(floats.buffers()[1], float, len(texts))


def _single_spaced(data: bytes) -> bytes:
    """Lines with one space between their cells, and none at either end."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    for neighbour, edge in ((-1, _SPACE), (1, _NEWLINE)):
        # The last byte is a newline, which comes round to stand before the first.
        beside = np.roll(codes, neighbour)
        spare = (codes == _SPACE) & ((beside == _NEWLINE) | (beside == edge))
        codes = codes[~spare] if spare.any() else codes
    return codes.tobytes()
