"""Long tables: a row for each value, with the object and the measurement named beside it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.axis_names import axis_unit, names_axis
from atypicality.sample.axes import common_unit
from atypicality.sample.choices import Choices
from atypicality.sample.names import codes, first_repeat, first_rows, key, keys, pick
from atypicality.sample.objects import check_labels
from atypicality.sample.sample import Sample
from atypicality.sample.table import Table
from atypicality.sample.tabular import sample_from_table
from atypicality.sample.vocabulary import Role, is_element, role, split_unit, words
from atypicality.text import listed

_MEASUREMENT = frozenset(
    ["measurement", "measure", "element", "elements", "analyte", "analytes", "isotope", "isotopes", "variable", "feature", "parameter", "compound", "oxide", "property"]
)
_VALUE = frozenset(
    ["value", "values", "concentration", "conc", "result", "intensity", "reading", "amount", "absorbance", "ppm", "wert", "valeur"]
)
_UNIT = frozenset({"unit", "units", "einheit"})


def names_measurements(name: str) -> bool:
    parts = words(name)
    return bool(parts) and parts[0] in _MEASUREMENT and parts[1:] in ([], ["name"])


def is_long(table: Table) -> bool:
    if not 3 <= len(table.header) <= 30:
        return False
    column = _measurement_column(table)
    return column is not None and len(_value_columns(table, column)) == 1


def _measurement_column(table: Table) -> int | None:
    for column, name in enumerate(table.header):
        worded = column in table.texts and np.isnan(table.numbers[:200, column]).all()
        if names_measurements(name) or names_axis(name) or worded:
            cells = [table.cell(row, column) for row in range(min(len(table), 200))]
            symbols = {cell.strip("0123456789") for cell in set(cells) if is_element(cell)}
            elements = len(symbols) >= max(3, 0.7 * len(set(cells))) and any(
                len(symbol) > 1 for symbol in symbols
            )
            named_value = any(_VALUE.intersection(words(title)[:1]) for title in table.header)
            if names_measurements(name) or names_axis(name) or elements:
                count = len(set(table.labels(column)))
                if (
                    (count <= len(table) / 2 + 1
                    and count < len(table))
                    or (named_value and _has_objects(table, column))
                ):
                    return column
    return None


def _has_objects(table: Table, measurement: int) -> bool:
    """Whether a label that never changes names the one object of the table."""
    return any(
        column != measurement and role(name) and len(set(table.labels(column))) == 1
        for column, name in enumerate(table.header)
    )


def _value_columns(table: Table, measurement: int) -> list[int]:
    columns = [
        c
        for c, name in enumerate(table.header)
        if c != measurement and name and not role(name) and np.isfinite(table.numbers[:, c]).any()
    ]
    return [column for column in columns if _VALUE.intersection(words(table.header[column])[:1])] or columns


def read_long(table: Table, choices: Choices) -> Sample:
    name, width = table.origin.name, len(table.header)
    measurement = _measurement_column(table) if width <= 30 else None
    measurement = width - 2 if measurement is None else measurement
    candidates = _value_columns(table, measurement)
    if width < 3 or not candidates:
        raise InputError(
            f"{name} is not a long table, which has columns for the object, the measurement and the value."
        )
    value = candidates[-1]
    cells = table.labels(measurement)
    check_labels(
        table.title(measurement),
        [cell if cell not in ("Co", "No", "Si") else f"{cell}*" for cell in cells],
        table.places,
    )
    columns = codes(cells)
    unit = next((c for c, title in enumerate(table.header) if key(title) in _UNIT), None)
    identifying = _identifying(table, choices, {measurement, value, unit}, columns.tolist())
    rows = (
        codes(zip(*(table.labels(column) for column in identifying), strict=True))
        if identifying
        else np.zeros(len(table), dtype=np.intp)
    )
    if repeat := first_repeat(zip(rows.tolist(), columns.tolist(), strict=True)):
        raise InputError(
            f"{table.places[repeat[0]]} and {table.places[repeat[1]]} both give {cells[repeat[0]]} for the same "
            f"{listed(map(table.title, identifying)) or 'object'}. If they are replicates, number them in a column named replicate."
        )
    heads, names = first_rows(rows), list(pick(cells, first_rows(columns)))
    limits.check_table(name, len(heads), len(names))
    limits.check(
        name,
        len(heads) * len(names),
        20 * len(table) + 1000,
        "cells once made wide, most of them empty",
        "Give --layout rows.",
    )
    origins = np.full((len(heads), len(names)), -1)
    origins[rows, columns] = np.arange(len(table))
    numbers = np.where(origins < 0, np.nan, table.numbers[origins, value])
    texts = {index: pick(table.labels(column), heads) for index, column in enumerate(identifying)}
    for column in np.flatnonzero(~np.isfinite(numbers).all(axis=0)).tolist():
        texts[len(identifying) + column] = [
            table.cell(row, value) if row >= 0 else "" for row in origins[:, column]
        ]
    wide = Table(
        header=[*map(table.title, identifying), *names],
        numbers=np.column_stack([table.numbers[heads][:, identifying], numbers]),
        texts=texts,
        places=[
            f"{name}, {listed(f'{table.title(c)} {texts[i][row]}' for i, c in enumerate(identifying)) or 'its object'}"
            for row in range(len(heads))
        ],
        origin=table.origin,
        units=_units(table, value, unit, names, cells),
        mark=table.mark,
        known_labels=frozenset(range(len(identifying))),
        all_measured=True,
        column_word=table.title(measurement),
    ).noting(
        f"A long table: {table.title(measurement)} names the measurement, and {table.title(value)} gives its value."
    )
    if passed := [
        title
        for c, title in enumerate(table.header)
        if c not in {measurement, value, unit, *identifying} and title
    ]:
        wide = wide.noting(f"Not used: {listed(passed)}.")
    present = set(keys(table.header))
    ignore = tuple(title for title in choices.ignore if key(title) not in present)
    sample = sample_from_table(wide, replace(choices, ignore=ignore))
    return sample if sample.axis is None else replace(sample, axis_unit=axis_unit(table.header[measurement]))


def _identifying(
    table: Table, choices: Choices, taken: set[int | None], measurements: list[int]
) -> list[int]:
    """The columns that say whose value a row holds: those told or so named, then others until no two rows clash."""
    ignored = set(map(key, choices.ignore))
    told = {table.find(name) for name in choices.labels}
    free = [
        c
        for c, name in enumerate(table.header)
        if c not in taken
        and key(name) not in ignored
        and (c in told or len(set(table.labels(c))) < len(table))
    ]
    chosen = [c for c in free if c in told or role(table.header[c]) not in (None, Role.REMARK)]
    for column in free:
        clash = first_repeat(zip(measurements, *(table.labels(c) for c in chosen), strict=True))
        if column not in chosen and clash and len(set(table.labels(column))) <= len(table) / 2:
            if (
                table.cell(clash[0], column) != table.cell(clash[1], column)
                or (len(set(table.labels(column))) > 1
                and not chosen)
            ):
                chosen.append(column)
    return sorted(chosen)


def _units(
    table: Table, value: int, unit: int | None, names: list[str], cells: Sequence[str]
) -> dict[str, str]:
    if unit is None:
        stated = table.units.get(table.header[value]) or split_unit(table.header[value])[1]
        return dict.fromkeys(names, stated) if stated else {}
    seen: dict[str, dict[str, str]] = {}
    for row, (name, stated) in enumerate(zip(cells, table.labels(unit), strict=True)):
        if stated not in seen.setdefault(name, {}):
            seen[name][stated] = table.places[row]
    return {
        name: stated
        for name, found in seen.items()
        if (stated := common_unit(list(found), list(found.values()), name))
    }
