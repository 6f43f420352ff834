"""CSV, TSV and other text with a row to a line."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.content import Content
from atypicality.files.grid import Block, Grid, Row, Shape, batches
from atypicality.files.options import SEPARATORS, Options
from atypicality.files.separators import find_separator
from atypicality.sample.origin import Origin

LARGE_BYTES = 1 << 20
"""A smaller file is read row by row in less time than Arrow takes to load."""
CHUNK_CHARACTERS = 1 << 21
THREADS = 2
EXAMINED_CHARACTERS = 200_000


def read_delimited(content: Content, options: Options) -> Grid:
    name, origin = content.name, Origin(content.name)
    if options.separator:
        separator = SEPARATORS.get(options.separator, options.separator)
    else:
        separator = find_separator(_first_lines(content.lines(), name), options.mark, name)
    for word, mark in SEPARATORS.items():
        if mark == separator != ",":
            origin = origin.noting(f"Cells are separated by {word}s.")
    stream = content.lines()
    rest = partial(_rest, stream, separator, name) if content.size > LARGE_BYTES else None
    return Grid(
        _rows(stream, separator, name), origin, separator, rest=rest, expected_rows=content.line_count
    )


def _first_lines(stream: io.TextIOWrapper, name: str) -> list[str]:
    start = stream.read(EXAMINED_CHARACTERS)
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


def _rest(stream: io.TextIOWrapper, separator: str, name: str, shape: Shape) -> Iterator[Block | list[Row]]:
    """The remaining lines: as blocks where they are regular, and as rows of text where not."""
    chunks = _chunks(stream, separator, shape)
    waiting: deque[str] = deque()

    def lines() -> Iterator[str]:
        # A quoted cell may run on into the next chunk, which is then read as rows too.
        while waiting:
            yield waiting.popleft()
            if not waiting:
                waiting.extend(io.StringIO(next(chunks, ("", None))[0]))

    def rows() -> Iterator[Row]:
        for row in _rows(lines(), separator, name):
            yield row
            if not waiting:
                return

    for text, block in chunks:
        if block is None:
            waiting.extend(io.StringIO(text))
            yield from batches(rows())
        else:
            yield block


def _chunks(stream: io.TextIOWrapper, separator: str, shape: Shape) -> Iterator[tuple[str, Block | None]]:
    """Whole lines, with their block if they are regular. The next chunks are parsed meanwhile."""
    from atypicality.files.regular import RegularLines

    regular = RegularLines(shape, separator)
    ahead: deque[Future[tuple[str, Block | None]]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        while text := stream.read(CHUNK_CHARACTERS) + stream.readline():
            ahead.append(pool.submit(lambda text: (text, regular.block(text)), text))
            if len(ahead) > THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
