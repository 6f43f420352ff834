"""The top of a table: its title, the row that names the columns, the units, and where the data begin."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from atypicality.errors import InputError
from atypicality.files.axis_names import names_axis
from atypicality.files.grid import Row, span
from atypicality.sample.axes import is_axis, is_count
from atypicality.sample.numerals import either_number, is_number, stands_for_number
from atypicality.sample.table import is_whole, tidy
from atypicality.sample.vocabulary import is_unit, role

EXAMINED_COLUMNS = 120


@dataclass(frozen=True)
class Heading:
    """Rows are counted from 0."""

    start: int
    """The first row of data."""
    header: int | None = None
    units: int | None = None
    titles: list[int] = field(default_factory=list)


def find_heading(head: Sequence[Row], header_row: int | None, spaced: bool, name: str) -> Heading:
    """`spaced` is for text whose cells are separated by spaces, where any title looks like a row of names."""
    rows = [
        [tidy(cell) if not cell.isascii() else cell.strip() for cell in row[:EXAMINED_COLUMNS]]
        for row in head
    ]
    filled = [index for index, row in enumerate(head) if span(row)]
    numeric = _numeric_columns([rows[index] for index in filled])
    first = next((index for index in filled if _is_data(rows[index], numeric)), len(rows))
    if header_row is None:
        header = _header(rows, filled, first, numeric, name)
        if (
            spaced
            and header is not None
            and header < first < len(rows)
            and span(head[header]) > max(map(span, head[first:])) + 1
        ):
            header = None
    elif header_row and header_row - 1 not in filled:
        raise InputError(
            f"{name}: row {header_row} is empty or past the top of the table, so it cannot be --header-row."
        )
    else:
        header = header_row - 1 if header_row else None
    if header is None:
        return Heading(
            first if numeric else 0, titles=[index for index in filled if index < first and numeric]
        )
    below = next((index for index in filled if index > header), None)
    units = below if below is not None and _is_units(rows[below], numeric) else None
    return Heading((units or header) + 1, header, units, [index for index in filled if index < header])


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    """The columns that hold numbers well below any title."""
    counts = [sum(map(is_number, row[:8])) or any(map(is_number, row)) for row in rows[-60:]]
    body = [row for row, count in zip(rows[-60:], counts, strict=True) if count]
    widest = max(map(span, body), default=0)
    body = [row for row in body if 2 * span(row) > widest]
    body = body[len(body) // 2 :][-8:]
    columns = ([row[column] for row in body if column < len(row) and row[column]] for column in range(widest))
    return [
        column
        for column, cells in enumerate(columns)
        if cells and 2 * sum(map(is_number, cells)) >= len(cells)
    ]


def _cells(row: Row, columns: Sequence[int]) -> list[str]:
    return [row[column] if column < len(row) else "" for column in columns]


def _is_data(row: Row, numeric: Sequence[int]) -> bool:
    cells = _cells(row, numeric)
    values = sum(map(stands_for_number, cells))
    # One mistyped or missing cell must not turn a first row of data into a title or a header.
    enough = (
        2 * values > len(cells)
        or (2 * values == len(cells) and len(row) > numeric[-1] and _begins_with_number(row, numeric))
        if cells
        else False
    )
    return enough and not _is_units(row, numeric)


def _begins_with_number(row: Row, numeric: Sequence[int]) -> bool:
    return is_number(row[numeric[0]])


def _is_units(row: Row, numeric: Sequence[int]) -> bool:
    cells = [cell for cell in _cells(row, numeric) if cell]
    units = [cell for cell in cells if is_unit(cell) and not stands_for_number(cell)]
    if set("".join(row)) <= set("-=: ") and "--" in "".join(row):
        return True
    return not any(map(is_number, cells)) and bool(units) and 2 * sum(map(is_unit, cells)) >= len(cells)


def _header(
    rows: Sequence[Row], filled: Sequence[int], first: int, numeric: Sequence[int], name: str
) -> int | None:
    above = [index for index in filled if index < first]
    if not numeric:
        return max(filled, key=lambda index: span(rows[index]), default=None)
    below = [rows[index] for index in filled if index > first]
    naming = [index for index in above if _could_name(rows[index], numeric)]
    if first < len(rows) and below and _numbers_name(rows[first], below, numeric, bool(naming), name):
        return first
    if not naming:
        return next(
            (
                index
                for index in above[-1:]
                if 2 * sum(map(bool, _cells(rows[index], numeric))) > len(numeric)
            ),
            None,
        )
    header = naming[-1]
    while header - 1 in naming and (
        len(numeric) == 1 == span(rows[header])
        or _is_units(rows[header], numeric)
        or _continues(rows[header - 1], rows[header])
    ):
        header -= 1
    return header


def _continues(upper: Row, lower: Row) -> bool:
    """Whether `lower` is the first row of a triangle of scores, which has a name and little else."""
    return lower[0] in upper[1:] and not any(map(str.isalpha, "".join(lower[2:])))


def _could_name(row: Row, numeric: Sequence[int]) -> bool:
    cells = [cell for cell in _cells(row, numeric) if cell]
    distinct = {cell for cell in cells if not stands_for_number(cell)}
    return 2 * len(distinct) > len(numeric) or (
        2 * len(distinct) == len(numeric) and len(cells) == len(distinct) and not row[0]
    )


def _numbers_name(row: Row, below: Sequence[Row], numeric: Sequence[int], has_rival: bool, name: str) -> bool:
    """Whether a row of numbers names the columns: an axis, the columns' own numbers, or objects' numbers."""
    columns = [column for column in numeric if column < len(row) and is_number(row[column])]
    if not columns:
        return False
    before = row[: columns[0]]
    under = [other[: len(before)] for other in below[:3]]
    announced = any(
        (names_axis(cell) or role(cell))
        and not any(map(str.isdigit, cell))
        and not any(role(c) for cells in under for c in cells[index : index + 1])
        for index, cell in enumerate(before)
    )
    numbers = np.array([either_number(row[column]) for column in columns])
    following = np.array([[either_number(cell) for cell in _cells(other, columns)] for other in below[:20]])
    distinct = len(set(numbers.tolist())) == len(numbers)
    regular = is_axis(numbers) and not is_axis(following[0])
    if has_rival:
        return regular and len(numbers) > 20
    if regular or (
        distinct and (announced or (before == [""] and all(cells and cells[0] for cells in under)))
    ):
        return True
    if (
        len(numbers) < 2
        or not is_count(numbers)
        or any(is_whole(other) and is_count(other) for other in following)
    ):
        return False
    if len(numbers) >= 5 or not is_whole(following[np.isfinite(following)]):
        return len(numbers) > 2 or not is_whole(following[:, 0][np.isfinite(following[:, 0])])
    raise InputError(
        f"{name}: the first row, {', '.join(row)}, could be the columns' numbers or measurements. "
        "Give --header-row 1 if it names the columns, or --header-row 0 if it is data."
    )
