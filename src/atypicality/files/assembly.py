"""A grid of cells as a table: its heading found, and its rows turned into numbers a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.asides import without_asides
from atypicality.files.decimals import check_thousands, choose_mark
from atypicality.files.grid import BLOCK_CELLS, Block, Grid, Row, Shape, batch, parse_rows, span
from atypicality.files.heading import Heading, find_heading
from atypicality.files.options import Options
from atypicality.sample.choices import Choices
from atypicality.sample.lazy import Coded, Prefixed, numbered
from atypicality.sample.names import key, quoted
from atypicality.sample.numerals import is_number
from atypicality.sample.table import Table, tidy
from atypicality.sample.vocabulary import role
from atypicality.text import listed

HEAD_ROWS = 2_000


def table_from_grid(grid: Grid, options: Options, choices: Choices) -> Table:
    name = grid.origin.name
    head = batch(grid.rows, HEAD_ROWS, fewest_rows=6)
    limits.check_table(name, len(head), max(map(len, head), default=0))
    heading = find_heading(head, options.header_row, grid.separator == " ", name)
    header, body = column_names(head, heading, grid.separator), head[heading.start :]
    told = set(map(key, choices.labels))
    labels = {
        c for c, title in enumerate(header) if role(title) or key(title) in told or (c == 0 and not title)
    }
    places = Prefixed(f"{name}, row ", range(heading.start + 1, len(head) + 1))
    mark = options.mark or grid.mark or choose_mark(body, places, header, labels, grid.separator)
    rows = _Rows(name, header, labels, mark, named=heading.header is not None, trusted=bool(options.mark))
    blocks = list(rows.blocks(body, heading.start + 1))
    if grid.rest is None:
        rest: Iterator[Block | list[Row]] = iter(lambda: batch(grid.rows, BLOCK_CELLS), [])
    else:
        worded = frozenset(column for block in blocks for column in block.texts)
        rest = grid.rest(Shape(len(header), mark, frozenset(labels), worded), len(head) + 1)
    numbers, texts, row_numbers = _joined(
        chain(blocks, rows.remaining(rest, len(head) + 1)), len(header), grid
    )
    units = [] if heading.units is None else [tidy(cell).strip("()[]-–—=: ") for cell in head[heading.units]]
    table = Table(
        header,
        numbers,
        texts,
        Prefixed(f"{name}, row ", row_numbers),
        grid.origin.noting(*_notes(head, heading, mark, rows.repeated_headers)),
        named=rows.named,
        units={title: unit for title, unit in zip(header, units, strict=False) if unit},
        mark=mark,
    )
    return without_asides(table, row_numbers)


def column_names(head: Sequence[Row], heading: Heading, separator: str | None) -> list[str]:
    body = [row for row in head[heading.start :] if span(row)]
    data = [row for row in body if any(map(is_number, row[:50]))] or body
    widest = max(map(span, data), default=0)
    if heading.header is None:
        return list(numbered(widest))
    names = [tidy(cell) for cell in head[heading.header]]
    if separator == " ":
        names = _unspaced(names)
    if names[0].startswith("# ") and not names[0].startswith("# of"):
        names[0] = names[0][2:]
    if data and _has_row_names(names, data, separator):
        names.insert(0, "")
    return names[: max(span(names), min(widest, len(names)))]


def _unspaced(names: list[str]) -> list[str]:
    """Names that were split at spaces, without a comment sign and with their units put back."""
    joined: list[str] = []
    for name in names[names[0] == "#" and len(names) > 1 :]:
        if joined and name.startswith(("(", "[")):
            joined[-1] += f" {name}"
        else:
            joined.append(name)
    return joined


def _has_row_names(names: Sequence[str], data: Sequence[Row], separator: str | None) -> bool:
    """R writes no heading above the rows' names, so that the header is one cell short."""
    firsts = {row[0] for row in data}
    return (
        all(span(row) == len(names) + 1 for row in data)
        and len(firsts) == len(data)
        and (not any(map(is_number, firsts)) or (separator != "," and all(map(str.isdigit, firsts))))
    )


@dataclass
class _Rows:
    """Turns rows of text into blocks, passing over blank rows and repeats of the header."""

    name: str
    header: list[str]
    labels: set[int]
    mark: str
    named: bool
    trusted: bool
    repeated_headers: list[int] = field(default_factory=list)

    def remaining(self, parts: Iterator[Block | list[Row]], first: int) -> Iterator[Block]:
        for part in parts:
            yield from [part] if isinstance(part, Block) else self.blocks(part, first)
            first += len(part.rows if isinstance(part, Block) else part)
            limits.check(self.name, first, 2 * limits.ROWS, "lines")

    def blocks(self, rows: Sequence[Row], first: int) -> Iterator[Block]:
        width = len(self.header)
        size = max(BLOCK_CELLS // max(width, 1), 8)
        kept = [(number, row) for number, row in enumerate(rows, first) if self._is_data(row, number)]
        limits.check_table(self.name, len(kept), width)
        if len(kept) * width > 50 * sum(map(len, rows)) + 2_000_000:
            raise InputError(
                f"{self.name}: the rows from {first} on are far shorter than its {width:,} columns. Export it again."
            )
        for start in range(0, len(kept), size):
            numbers, ragged = zip(*kept[start : start + size], strict=True)
            even = [
                row if len(row) == width else [*row[:width], *[""] * (width - len(row))] for row in ragged
            ]
            block = parse_rows(even, numbers, Shape(width, self.mark, frozenset(self.labels)))
            if not self.trusted:
                check_thousands(block, even, self.mark, self.name, self.header, self.labels)
            yield block

    def _is_data(self, row: Row, number: int) -> bool:
        filled = span(row)
        if filled > len(self.header) and (any(map(is_number, row)) or filled == 1):
            raise InputError(
                f"{self.name}, row {number} has {filled:,} cells, but the table has {len(self.header):,} "
                f"columns (the last cell is {quoted(row[filled - 1])}). Look for a comma inside a number or "
                "a label, or for a column without a name."
            )
        ends_alike = self.named and filled == len(self.header) and row[filled - 1].strip() == self.header[-1]
        if (
            ends_alike
            and list(map(tidy, row[:filled])) == self.header
            and not all(map(is_number, self.header))
        ):
            self.repeated_headers.append(number)
            return False
        return filled > 0


def _joined(blocks: Iterator[Block], width: int, grid: Grid) -> tuple[FloatArray, dict[int, Coded], IntArray]:
    """The numbers, the texts, and each row's number in the file."""
    numbers = np.empty((min(grid.expected_rows, limits.ROWS, limits.CELLS // 4 // max(width, 1)), width))
    pieces: dict[int, list[tuple[int, Coded]]] = {}
    rows, count = [], 0
    for block in blocks:
        start, count = count, count + len(block.rows)
        limits.check_table(grid.origin.name, count, width)
        if count > len(numbers):
            # Growing in place spares a second copy of a large table.
            numbers.resize((count, width), refcheck=False)
        numbers[start:count] = block.numbers
        rows.append(block.rows)
        for column, cells in block.texts.items():
            pieces.setdefault(column, []).append((start, cells))
    if not count * width:
        raise InputError(f"{grid.origin.name} has no rows of data. Export it again.")
    texts = {column: _one_column(parts, count) for column, parts in pieces.items()}
    return numbers[:count], texts, np.concatenate(rows)


def _one_column(pieces: list[tuple[int, Coded]], count: int) -> Coded:
    """Blocks' texts from the rows where they start. Between them, where all were numbers, the text is empty."""
    texts: list[str] = []
    codes = np.full(count, -1)
    for start, cells in pieces:
        codes[start : start + len(cells)] = cells.codes + len(texts)
        texts += cells.texts
    return Coded([*texts, ""] if codes.min() < 0 else texts, codes)


def _notes(head: Sequence[Row], heading: Heading, mark: str, repeated: Sequence[int]) -> Iterator[str]:
    if heading.titles:
        text = quoted(" ".join(filter(None, map(tidy, head[heading.titles[0]][:20]))))
        first, last = heading.titles[0] + 1, heading.titles[-1] + 1
        rows = (
            f"Row {first}, above the table, is"
            if first == last
            else f"Rows {first} to {last}, above the table, are"
        )
        yield f"{rows} passed over ({text})."
    if heading.header is None:
        yield "No row names the columns, so they are numbered."
    elif heading.header:
        yield f"Row {heading.header + 1} names the columns."
    if heading.units is not None:
        yield f"Row {heading.units + 1} gives the units."
    if mark == ",":
        yield "Numbers have a decimal comma."
    if repeated:
        yield f"Repeats of the header are passed over: row {listed(repeated)}."
