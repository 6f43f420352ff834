"""Rows that were computed from the rows above them, as their values show."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError
from atypicality.methods.resolution import recorded_step
from atypicality.sample.patterns import VAST
from atypicality.sample.table import Table
from atypicality.sample.vocabulary import role

CENTRE = r"(?:grand |sub)?totals?|sum|summe|gesamt|totaal|mean|average|avg|mittelwert|moyenne|gemiddelde"
_MENTION = re.compile(
    rf"(?i)(?<![^\W\d_])(?:(?P<centre>{CENTRE}|x\u0304|x-?bar|(?:upper|lower) (?:limit|bound))|(?P<median>median)|"
    r"(?P<least>min|minimum)|(?P<greatest>max|maximum)|(?P<count>^(?:n|count)$)|"
    r"(?P<spread>r?s\.?d|std|st(?:d|andard)?\.? ?(?:dev|deviation|error)|stabw|sem?|cv|var|variance|range|σ|(?-i:s)$))"
    r"(?![^\W\d_])"
)
_LAST_ROWS, _COLUMNS, _FEWEST = 2_000, 50, 3
_MULTIPLES = np.arange(1, 5)[:, None]


def computed_rows(table: Table, column: int) -> dict[int, str]:
    """Those whose label mentions a summary, as 'Mean (n=10)' does, and whose values are that summary."""
    start = max(len(table) - _LAST_ROWS, 0)
    cells = list(table.texts[column][start:])
    # A label that recurs is a category, and Se is selenium.
    single = (cell for cell, count in Counter(cells).items() if count == 1 and cell.strip() != "Se")
    kinds = {cell: found.lastgroup for cell in single if (found := _MENTION.search(cell))}
    if not kinds or cells[0] in kinds:
        return {}
    plain = np.array([cell not in kinds for cell in cells])
    numbers, rows = table.numbers[start:, _measured(table, 0)], {}
    for row in np.flatnonzero(~plain).tolist():
        above = np.flatnonzero(plain[:row])
        # A summary is of the block just above it, or of all the blocks.
        for body in (np.split(above, np.flatnonzero(np.diff(above) > 1) + 1)[-1], above):
            if len(body) > 1 and _is_summary(numbers[row], numbers[body], str(kinds[cells[row]])):
                rows[start + row] = cells[row]
    return rows


def _measured(table: Table, row: int) -> list[int]:
    """The first columns that have a number in this row, and are not named as labels."""
    filled = np.flatnonzero(np.isfinite(table.numbers[row]))[:_COLUMNS].tolist()
    return [column for column in filled if not role(table.header[column])]


def _is_summary(row: FloatArray, body: FloatArray, kind: str) -> bool:
    usable = (np.abs(body) < VAST).all(axis=0) & (np.abs(row) < VAST) & (body != body[0]).any(axis=0)
    row, body = row[usable], body[:, usable]
    rounding, spread = 0.51 * recorded_step(row[None]), body.std(axis=0, ddof=1)
    # A summary may be of values that were rounded since. In so few columns, though, a near one proves little.
    slack = 0.02 if len(row) >= _FEWEST else 0.001
    for values in _summaries(body, spread, kind):
        scale = np.abs(values) if kind in ("spread", "count") else spread
        near = np.abs(row - values) <= np.minimum(rounding, scale / 2) + slack * scale
        if np.count_nonzero(near) > 0.8 * len(row):
            return True
    return False


def _summaries(body: FloatArray, spread: FloatArray, kind: str) -> Iterator[FloatArray]:
    mean = body.mean(axis=0)
    if kind == "centre":
        yield from (mean, body.sum(axis=0), *(mean + _MULTIPLES * spread), *(mean - _MULTIPLES * spread))
    elif kind == "count":
        yield np.full(len(mean), len(body))
    elif kind == "spread":
        relative = spread / (np.abs(mean) + 1e-100)
        yield from (*_MULTIPLES * spread, body.std(axis=0), spread / len(body) ** 0.5, spread**2)
        yield from (relative, 100 * relative, np.ptp(body, axis=0))
    else:
        yield np.quantile(body, {"least": 0, "median": 0.5, "greatest": 1}[kind], axis=0)


def check_no_bare_summary(table: Table) -> None:
    """With no word to mark it, a last row that is computed from the others may also be an object."""
    if not 4 <= len(table) <= 10_000:
        return
    columns = _measured(table, -1)
    numbers = table.numbers[:, columns]
    if len(columns) < 2 or not np.all(np.abs(numbers) < VAST):
        return
    telling = np.all(np.count_nonzero(numbers, axis=0) > 3)
    if telling and np.allclose(numbers[-1], numbers[:-1].sum(axis=0), rtol=1e-6, atol=0):
        raise InputError(f"{table.places[-1]} is the sum of the rows above it. Delete it, or label it Total.")
    labels = [
        c for c, name in enumerate(table.header[:_COLUMNS]) if role(name) or np.isnan(table.numbers[0, c])
    ]
    for row in range(max(len(table) - 3, _FEWEST), len(table)):
        if not any(table.cell(row, column) for column in labels) and (
            word := _bare(numbers[row], numbers[:row])
        ):
            raise InputError(
                f"{table.places[row]} is the {word} of the rows above it. Delete it, or label it {word.title()}."
            )


def _bare(row: FloatArray, body: FloatArray) -> str | None:
    """Only on evidence that no object gives by chance: fine values, or a spread far from every value."""
    mean, spread = body.mean(axis=0), body.std(axis=0, ddof=1)
    if len(row) >= _FEWEST and np.all(np.abs(row - mean) < 0.012 * spread):
        within_rounding = np.abs(row - mean) <= 0.51 * recorded_step(row[None]) + 1e-3 * spread
        if np.all(within_rounding & (recorded_step(body) < 0.02 * spread)):
            return "mean"
    # The row just above may be a mean.
    for own in (spread, body[:-1].std(axis=0, ddof=1)):
        if np.all((np.abs(row - own) < 0.05 * own) & (np.abs(row - mean) > 4 * own)):
            return "standard deviation"
    return None
