"""Which of a table's columns are measurements, and which are labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError
from atypicality.sample import vocabulary
from atypicality.sample.choices import Choices
from atypicality.sample.names import first_repeat, position
from atypicality.sample.numerals import either_number, is_missing, stands_for_number
from atypicality.sample.table import Table, is_whole
from atypicality.text import listed

_RANGE = re.compile(r"(.+?)\.\.(.+)")


@dataclass(frozen=True)
class Roles:
    measurements: list[int]
    labels: list[int]
    counters: list[int]
    """The labels that only their values mark as labels."""
    ignored: list[int]
    unfound: tuple[str, ...]


def assign_roles(table: Table, choices: Choices) -> Roles:
    titles = list(map(table.title, range(len(table.header))))
    to_ignore = {name: select(name, titles) for name in choices.ignore}
    told = {table.find(name) for name in choices.labels}
    ignored = {column for columns in to_ignore.values() for column in columns} - told
    rest = [column for column in range(len(table.header)) if column not in ignored]
    complete = table.complete().tolist()
    labels = told | {column for column in rest if _is_label(table, column, complete[column])}
    measurements = [column for column in rest if column not in labels]
    counters = [] if table.all_measured else _counters(table, measurements)
    labels.update(counters)
    if choices.columns:
        wanted = {column for name in choices.columns for column in select(name, titles) or [table.find(name)]}
        ignored |= set(measurements) - wanted - labels
        labels -= wanted
        measurements, counters = sorted(wanted - ignored), []
    else:
        measurements = [column for column in measurements if column not in labels]
    _check(table, measurements, sorted(labels))
    unfound = tuple(name for name, columns in to_ignore.items() if not columns)
    return Roles(measurements, sorted(labels), counters, sorted(ignored), unfound)


def select(wanted: str, header: Sequence[str]) -> list[int]:
    """The columns that a name stands for: itself, a number however written, or a range such as 650..1800."""
    if (found := position(wanted, header)) is not None:
        return [column for column, name in enumerate(header) if name == header[found]]
    ends = span.groups() if (span := _RANGE.fullmatch(wanted)) else (wanted, wanted)
    low, high = np.sort([either_number(end) for end in ends])
    if low <= high:
        return [column for column, name in enumerate(header) if low <= either_number(name) <= high]
    first, last = (position(end, header) for end in ends)
    return [] if first is None or last is None else list(range(min(first, last), max(first, last) + 1))


def _is_label(table: Table, column: int, complete: bool) -> bool:
    name, numbers = table.header[column], table.numbers[:, column]
    if column in table.known_labels or table.all_measured:
        return column in table.known_labels
    if vocabulary.role(name):
        # 'rep1' and 'Sample 2' over fractions are columns of readings.
        return not (name[-1].isdigit() and ":" not in name and has_fractions(numbers))
    if complete:
        return not name and (column == 0 or (is_whole(numbers) and bool(np.all(np.diff(numbers) > 0))))
    unread = np.isnan(numbers)
    if not unread.all() and (unread.mean() <= 0.5 or not is_whole(numbers[~unread])):
        return False
    cells = {table.cell(row, column) for row in np.flatnonzero(unread)[:2000]}
    if _is_named_as_measurement(name):
        return False
    if cells == {""}:
        # Matching tells an unused column from a measurement that this file lacks.
        return bool(unread.all())
    words = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(stands_for_number, words)) < len(words)


def has_fractions(numbers: FloatArray) -> bool:
    return not is_whole(numbers[:1000][np.isfinite(numbers[:1000])])


def _is_named_as_measurement(name: str) -> bool:
    """An isotope, or anything with a unit. Bare symbols such as No, In and Y are words as well."""
    return (vocabulary.is_element(name) and len(name) > 2) or vocabulary.split_unit(name)[1] is not None


def _counters(table: Table, columns: list[int]) -> list[int]:
    """Columns with no telling name that count the rows more regularly than chance would have it."""
    head = table.numbers[:50]
    whole = np.all(head == np.rint(head), axis=0)[columns]
    # Among other whole numbers, such as counts or grades, a short run is no evidence.
    fewest = 8 if 2 * whole.sum() > max(len(columns), 2) else 4
    found = []
    for column in np.asarray(columns, dtype=np.intp)[whole].tolist():
        name, numbers = table.header[column], table.numbers[:, column]
        leading, from_the_start = column == columns[0], numbers[0] in (0, 1)
        if leading and vocabulary.may_number_rows(name):
            needed = 2 if from_the_start else 3
        else:
            needed = fewest if leading and from_the_start else fewest + 2
        running = len(numbers) >= needed and counts_up(numbers)
        in_blocks = len(numbers) >= needed + 2 and _counts_in_blocks(numbers)
        restarting = vocabulary.may_count_replicates(name) and _counts_again(numbers)
        if (running or in_blocks or restarting) and not _is_named_as_measurement(name):
            found.append(column)
    return found if len(found) < len(columns) else []


def counts_up(numbers: FloatArray) -> bool:
    return is_whole(numbers) and bool(np.all(np.diff(numbers) == 1))


def _counts_again(numbers: FloatArray) -> bool:
    """1 2 3 1 2 1 2 3."""
    return numbers[0] == 1 and bool(np.all((numbers[1:] == numbers[:-1] + 1) | (numbers[1:] == 1)))


def _counts_in_blocks(numbers: FloatArray) -> bool:
    """1 1 1 2 2 2 3 3 3, or 1 2 3 1 2 3 1 2 3."""
    top, rows = numbers.max(), np.arange(len(numbers))
    if not (is_whole(numbers) and 3 <= top < len(numbers) and len(numbers) % top == 0):
        return False
    return np.array_equal(numbers, rows % top + 1) or np.array_equal(
        numbers, rows // (len(numbers) // top) + 1
    )


def _check(table: Table, measurements: list[int], labels: list[int]) -> None:
    name = table.origin.name
    if not measurements:
        found = f" Taken as labels: {listed(map(table.title, labels))}." if labels else ""
        raise InputError(
            f"{name} has no column of measurements.{found} If one of them is a measurement, name it with "
            "--columns."
        )
    if repeat := first_repeat(map(table.title, measurements)):
        first, second = (measurements[index] for index in repeat)
        raise InputError(
            f"{name}: {table.column_word}s {first + 1} and {second + 1} are both named "
            f"{table.header[first]}. Rename one, or name the row that holds the column names with "
            "--header-row."
        )
