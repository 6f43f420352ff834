"""Whether a table has an object in each row, in each column, or one value to a row."""

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError
from atypicality.files.axis_names import may_name_axis, names_axis
from atypicality.files.long import is_long, names_measurements
from atypicality.sample.axes import FEWEST_POINTS, is_axis, is_count
from atypicality.sample.roles import counts_up
from atypicality.sample.table import Table
from atypicality.sample.vocabulary import is_element, is_saved_index, role

EXAMINED_ROWS = 20_000


def find_layout(table: Table) -> str:
    if is_long(table):
        return "long"
    lead = leading_column(table)
    if lead in table.texts and np.isnan(table.numbers[:, lead]).all() and _lists_measurements(table, lead):
        return "columns"
    return "columns" if len(table) >= FEWEST_POINTS and _runs_along_an_axis(table, lead) else "rows"


def leading_column(table: Table) -> int:
    """The column that would hold the axis or the measurements' names."""
    last = len(table.header) - 1
    for column in dict.fromkeys([0, min(1, last), last]):
        if names_axis(table.header[column]) or names_measurements(table.header[column]):
            return column
    indexed = (
        last > 1
        and (not table.header[0] or is_saved_index(table.header[0]))
        and is_count(table.numbers[:, 0])
    )
    if indexed and is_axis(table.numbers[:, 1]):
        return 1
    return last if not is_axis(finite_part(table.numbers[:, 0])) and is_axis(table.numbers[:, last]) else 0


def finite_part(numbers: FloatArray) -> FloatArray:
    return numbers[np.isfinite(numbers)]


def _lists_measurements(table: Table, column: int) -> bool:
    names = table.texts[column][:200]
    if (
        len(set(names)) < len(names)
        or (sum(map(is_element, table.header[:50])) > len(table.header[:50]) / 2 > 2
        and not names_measurements(table.header[column])
        and not any(len(name) > 3 and is_element(name) for name in names))
    ):
        return False
    if names_measurements(table.header[column]):
        return True
    # K1, K2, K3 are objects; Li7, Na23, Mg25 are not.
    symbols = {name.strip().strip("0123456789") for name in names if is_element(name.strip())}
    return len(symbols) >= max(3, 0.7 * len(names)) and any(len(symbol) > 1 for symbol in symbols)


def _runs_along_an_axis(table: Table, lead: int) -> bool:
    title, positions = table.header[lead] if table.named else "", finite_part(table.numbers[:, lead])
    others = np.delete(table.numbers[:EXAMINED_ROWS, :40], lead if lead < 40 else [], axis=1)
    others = others[:, np.isfinite(others).sum(axis=0) >= FEWEST_POINTS]
    if not others.size:
        return False
    mostly_one_way = (
        len(positions) >= FEWEST_POINTS
        and np.all(np.abs(positions) < 1e150)
        and abs(np.mean(np.sign(np.diff(positions)))) > 0.8
    )
    if names_axis(title) and mostly_one_way:
        return True
    roughness = [_roughness(finite_part(column)) for column in others.T]
    smooth = len(table) >= 20 and np.median(roughness) < 0.25
    if role(title) and not is_saved_index(title):
        return False
    if is_axis(positions) and not counts_up(positions):
        if smooth or (len(table) >= 100 and not table.named):
            if not (may_name_axis(title) and title.casefold().startswith("t") and len(table.header) > 2):
                return True
        elif len(table) < 100 and table.named:
            return False
    elif is_axis(positions):
        if smooth and len(table) >= 50 and (not is_count(positions) or len(table.header) == 2):
            return True
        if not (smooth and len(table) >= 50):
            return False
    elif not (
        len(table) >= 100
        and len(table) > 4 * len(table.header)
        and (max(roughness) < 0.02 or (smooth and mostly_one_way))
    ):
        return False
    raise InputError(
        f"{table.origin.name} could hold {others.shape[1]:,} or more curves that run down its columns, or "
        f"{len(table):,} objects, one in each row. Give --layout columns for the first (with the axis in the first "
        "column), or --layout rows for the second."
    )


def _roughness(values: FloatArray) -> float:
    """About 1 for independent objects, and near 0 along a curve (von Neumann's ratio, halved)."""
    scaled = values / (np.abs(values).max() or 1)
    spread = scaled.var()
    return float(np.mean(np.diff(scaled) ** 2) / (2 * spread)) if spread else 1.0
