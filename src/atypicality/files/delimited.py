"""CSV, TSV and other text with a row to a line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby

import numpy as np

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.content import Content
from atypicality.files.grid import Block, Grid, Row, Shape, parse_cells
from atypicality.files.options import SEPARATORS, Options
from atypicality.sample.numerals import is_number

CHUNK_CHARACTERS = 1 << 20
NO_SEPARATOR = "\x1f"
_SWAP_MARKS = str.maketrans(".,", ",.")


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
            f"{name} is not a table ({error}). Look for a quotation mark that is never closed."
        ) from None


def _separator(start: str, options: Options, name: str) -> str:
    if declared := re.match(r'"?sep=([,;|\t])', start):
        return declared[1]
    lines = [line for line in start.split("\n") if line.strip()]
    # The last lines are past any title; the very last may have been cut short.
    lines = [
        line[:2000] for line in (lines[:-1] if len(start) >= 200_000 and len(lines) > 1 else lines)[:2000]
    ]
    body = [line for line in lines if re.search(r"\d", line)][-40:] or lines
    shares = {mark: _share_of_numbers(body, mark, name) for mark in SEPARATORS.values()}
    best = max(shares.values())
    for mark in "\t;|":
        if shares[mark] > 0 and shares[mark] >= best / 4:
            return mark
    if all(is_number(line.strip().strip('"')) for line in body[len(body) // 2 :]) and shares[","] > 0:
        return _comma_or_none(lines, options, name)
    if shares[" "] > shares[","] and (shares[","] <= 0 or shares[" "] > 0.9):
        return NO_SEPARATOR if _one_grouped_column(body) else " "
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


def _one_grouped_column(lines: list[str]) -> bool:
    """Whether the spaces are only those of a heading, or between the thousands of one number."""
    return is_number(lines[-1].strip()) and all(is_number(line.strip()) for line in lines[1:])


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
    while lines := stream.readlines(CHUNK_CHARACTERS):
        if block := _regular(lines, separator, shape, row):
            yield block
            row += len(lines)
            continue
        remaining = iter(lines)
        rows = []
        # A quoted cell may run on past the chunk's last line.
        for cells in _rows(chain(remaining, stream), separator, name):
            rows.append(cells)
            if not remaining.__length_hint__():  # type: ignore[attr-defined]
                break
        yield rows
        row += len(rows)


def _regular(lines: list[str], separator: str, shape: Shape, row: int) -> Block | None:
    swap = shape.mark == ","
    if (
        lines[-1].count('"') % 2
        or (swap and separator == ",")
        or not lines[0].strip()
        or max(map(len, lines)) > 40 * shape.width + 1000
    ):
        return None
    if swap:
        lines = [line.translate(_SWAP_MARKS) for line in lines]
    spare = len(lines[0].rstrip("\n")) - len(lines[0].rstrip("\n" + separator)) if separator != " " else 0
    spare = min(spare, max(lines[0].count(separator) + 1 - shape.width, 0))
    runs = [
        list(columns)
        for _, columns in groupby(
            range(shape.width + spare), lambda c: c if c in shape.texts or c >= shape.width else -1
        )
    ]
    worded = [run[0] in shape.texts or run[0] >= shape.width for run in runs]
    fields = [
        (f"f{run[0]}", object if text else float, (len(run),)) for run, text in zip(runs, worded, strict=True)
    ]
    try:
        parsed = np.loadtxt(
            lines,
            np.dtype(fields),
            comments=None,
            delimiter=None if separator == " " else separator,
            quotechar='"',
            ndmin=1,
        )
    except ValueError:
        return None
    if len(parsed) != len(lines) or all(worded):
        return None
    numbers, texts = np.empty((len(lines), shape.width)), {}
    for run, text in zip(runs, worded, strict=True):
        values, column = parsed[f"f{run[0]}"], run[0]
        if not text:
            numbers[:, column : column + len(run)] = values
            continue
        cells = values[:, 0].tolist()
        joined = "".join(cells)
        if '"' in joined or (column >= shape.width and joined.strip()):
            return None
        if column < shape.width:
            texts[column] = [cell.translate(_SWAP_MARKS) for cell in cells] if swap else cells
            numbers[:, column] = parse_cells(texts[column], shape.mark)
    return Block(numbers, texts, np.arange(row, row + len(lines)))
