"""CSV, TSV and other text with a row to a line."""

import csv
import io
import re
from collections import Counter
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
from atypicality.sample.numerals import is_number

CHUNK_CHARACTERS = 1 << 18
NO_SEPARATOR = "\x1f"


def read_delimited(content: Content, options: Options) -> Grid:
    name, stream = content.origin.name, content.lines(options.encoding)
    start = stream.read(200_000)
    stream.seek(0)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", start)) > 4 + 0.05 * len(start):
        raise InputError(
            f"{name} is not a table in text: it holds binary data. Export it as CSV, a workbook or JCAMP-DX "
            "(or, for UTF-16 without a byte-order mark, give --encoding utf-16-le)."
        )
    separator = options.separator and SEPARATORS.get(options.separator, options.separator)
    separator = separator or _separator(start, options, name)
    kind = next((word for word, mark in SEPARATORS.items() if mark == separator), None)
    origin = (
        content.origin.noting(f"Cells are separated by {kind}s.")
        if kind not in (None, "comma")
        else content.origin
    )
    return Grid(
        _rows(stream, separator, name), origin, separator, rest=partial(_rest, stream, separator, name)
    )


def _rows(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    def prepared() -> Iterator[str]:
        for line in lines:
            if len(line) > limits.COLUMNS:
                limits.check(
                    name, line.count(separator), limits.COLUMNS * (1 + 9 * (separator == " ")), "columns"
                )
            yield line.strip().replace("\t", " ") + "\n" if separator == " " else line

    try:
        for row in csv.reader(prepared(), delimiter=separator, skipinitialspace=True):
            # Without this, a stray quote would take the rows after it into one label.
            if any("\n" in cell and cell.count(separator) >= max(len(row) - 1, 2) for cell in row):
                cell = next(cell for cell in row if "\n" in cell)
                raise InputError(
                    f"{name}: the quotation mark before {cell[:30]!r} is not closed on its line. Remove it."
                )
            yield row
    except csv.Error as error:
        raise InputError(
            f"{name} is not a table ({error}). Look for a quotation mark that is never closed, or give --separator."
        ) from None


def _separator(start: str, options: Options, name: str) -> str:
    if declared := re.match(r'"?sep=([,;|\t])', start):
        return declared[1]
    lines = [line for line in start.split("\n") if line.strip()]
    # The last lines are past any title; the very last may have been cut short.
    lines = [
        line[:2000] for line in (lines[:-1] if len(start) >= 200_000 and len(lines) > 1 else lines)[:2000]
    ]
    body = [line for line in lines if re.search(r"\d", line)] or lines
    body = body[len(body) // 3 :][-40:] if len(body) > 2 else body[-1:]
    shares = {mark: _share_of_numbers(body, mark, name) for mark in SEPARATORS.values()}
    best = max(shares.values())
    for mark in "\t;|":
        if shares[mark] > 0 and shares[mark] >= best / 4:
            return mark
    alone = all(is_number(line.strip().strip('"')) for line in body[len(body) // 2 :])
    if alone and shares[","] > 0:
        return _comma_or_none(lines, options, name)
    if shares[" "] > max(shares[","], 0) and (shares[","] < 0 or not _has_separating_comma(body)):
        return " "
    return max(",;\t|", key=shares.__getitem__) if best >= 0 else NO_SEPARATOR


def _share_of_numbers(lines: list[str], separator: str, name: str) -> float:
    """The share of cells that are numbers, or -1 if most lines are not split at all."""
    rows = [
        next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), []) for line in lines
    ]
    split = [row for row in rows if len(row) > 1]
    cells = [cell for row in split for cell in row[:20] if cell.strip()]
    with_numbers = Counter(len(row) > 1 for row in rows if any(map(is_number, row[:20])))
    if (
        not cells
        or with_numbers[False] > with_numbers[True]
        or (not with_numbers and 2 * len(split) < len(rows))
    ):
        return -1
    return sum(map(is_number, cells)) / len(cells)


def _has_separating_comma(lines: list[str]) -> bool:
    """A decimal comma stands between digits, in a number with no other comma or point after it."""
    return any(re.search(r"\D,|,\D|,\d+[.,]", line) for line in lines)


def _comma_or_none(lines: list[str], options: Options, name: str) -> str:
    """Lines such as 12,5 are two whole numbers, or one with a decimal comma."""
    headings = [line for line in lines if not is_number(line.strip().strip('"'))]
    if headings and headings[0] == lines[0]:
        return "," if any("," in line for line in headings) else NO_SEPARATOR
    if options.mark:
        return NO_SEPARATOR if options.mark == "," else ","
    starts = [line.partition(",")[0] for line in lines]
    if any("." in line or line.count(",") > 1 for line in lines) or len(set(starts)) == len(starts) > 20:
        return ","
    raise InputError(
        f"{name}: {lines[-1].strip()!r} could be one number or two. "
        "Give --decimal comma if it is one, or --decimal point if it is two."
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
