"""CSV, TSV and other text with a row to a line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from operator import length_hint

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.content import Content
from atypicality.files.grid import Block, Grid, Row, Shape
from atypicality.files.options import SEPARATORS, Options
from atypicality.files.regular import regular_block
from atypicality.files.separators import find_separator

CHUNK_CHARACTERS = 1 << 18
EXAMINED_CHARACTERS = 200_000


def read_delimited(content: Content, options: Options) -> Grid:
    origin, name, stream = content.origin, content.origin.name, content.lines(options.encoding)
    if options.separator:
        separator = SEPARATORS.get(options.separator, options.separator)
    else:
        separator = find_separator(_first_lines(stream, name), options.mark, name)
    for word, mark in SEPARATORS.items():
        if mark == separator != ",":
            origin = origin.noting(f"Cells are separated by {word}s.")
    rest = partial(_rest, stream, separator, name)
    end = content.data[-EXAMINED_CHARACTERS:]
    expected = end.count(b"\n") * len(content.data) // len(end) if len(content.data) > len(end) else 0
    return Grid(
        _rows(stream, separator, name), origin, separator, rest=rest, expected_rows=expected * 11 // 10
    )


def _first_lines(stream: io.TextIOWrapper, name: str) -> list[str]:
    start = stream.read(EXAMINED_CHARACTERS)
    stream.seek(0)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) > 4 + 0.05 * len(start):
        raise InputError(
            f"{name} is not a table in text: it holds binary data. Export it as CSV, a workbook or JCAMP-DX "
            "(or, for UTF-16 without a byte-order mark, give --encoding utf-16-le)."
        )
    lines = [line[:2000] for line in start.split("\n") if line.strip()]
    cut_short = len(start) == EXAMINED_CHARACTERS and len(lines) > 2
    return (lines[:-1] if cut_short else lines)[:2000]


def _rows(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    def prepared(line: str) -> str:
        most = limits.COLUMNS * (10 if separator == " " else 1)
        if len(line) > most:
            limits.check(name, line.count(separator), most, "columns")
        return line.strip().replace("\t", " ") + "\n" if separator == " " else line

    reader = csv.reader(map(prepared, lines), delimiter=separator, skipinitialspace=True)
    try:
        line = 0
        for row in reader:
            if reader.line_num > line + 1:
                _check_quotes(row, separator, name)
            line = reader.line_num
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name} is not a table ({error}). Look for a quotation mark that is never closed, or give --separator."
        ) from None


def _check_quotes(row: Row, separator: str, name: str) -> None:
    """A stray quotation mark would otherwise take the rows after it into one label."""
    for cell in row:
        if "\n" in cell and cell.count(separator) >= max(len(row) - 1, 2):
            raise InputError(
                f"{name}: the quotation mark before {cell[:30]!r} is not closed on its line. Remove it."
            )


def _rest(
    stream: io.TextIOWrapper, separator: str, name: str, shape: Shape, row: int
) -> Iterator[Block | list[Row]]:
    """The remaining lines in chunks: at NumPy's speed where they are regular, as rows of text where not."""
    while text := stream.read(CHUNK_CHARACTERS) + stream.readline():
        if block := regular_block(text, separator, shape, row):
            yield block
            row += len(block.rows)
            continue
        lines = iter(io.StringIO(text).readlines())
        rows = []
        # A quoted cell may run on past the chunk's last line.
        for cells in _rows(chain(lines, stream), separator, name):
            rows.append(cells)
            if not length_hint(lines):
                break
        yield rows
        row += len(rows)
