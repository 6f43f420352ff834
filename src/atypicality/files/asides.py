"""Rows inside a table that are not objects: totals, means, detection limits and closing remarks."""

import re

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError
from atypicality.sample.names import Prefixed, quoted
from atypicality.sample.numerals import is_number, stands_for_number
from atypicality.sample.table import Table
from atypicality.sample.vocabulary import role
from atypicality.text import listed

_CENTRE = (
    r"(?:grand |sub)?totals?|sum|summe|gesamt|totaal|mean|average|avg|mittelwert|moyenne|promedio|gemiddelde"
)
_SUMMARY = re.compile(
    rf"(?i)(?:{_CENTRE}|median|std|st(?:d|andard)?\.? ?dev(?:iation)?|%? ?rsd ?(?:%|\(%\))?|variance)[.:]?"
)
_SHORT = re.compile(r"(?i)(?:s\.?d|se|sem|%? ?cv ?%?|min(?:imum)?|max(?:imum)?|n|count|range)[.:]?")
_LIMIT = re.compile(r"(?i)(?:lo[dq]|mdl|detection limits?|limit of detection)[.:]?")
_REMARK = re.compile(r"[#`>*=-].*|.*:.*|\S+ \S+ \S+ .*|\x1a|(?i:end\b.*)", re.DOTALL)


def without_asides(table: Table) -> Table:
    for finder, what in ((_remarks, "remarks"), (_summaries, "summaries or limits")):
        found = finder(table)
        if found and len(found) < len(table):
            where = listed(
                f"{table.places[row].rpartition(', ')[2]} ({quoted(text)})"
                for row, text in sorted(found.items())
            )
            table = table.take(np.delete(np.arange(len(table)), list(found)))
            table = table.noting(f"Passed over as {what}, not objects: {where}.")
    _check_no_bare_total(table)
    return table


def _remarks(table: Table) -> dict[int, str]:
    """Lines of text below the table, and comment lines within it."""
    found: dict[int, str] = {}
    if 0 not in table.texts or not isinstance(table.places, Prefixed):
        return found
    wordy = np.isnan(table.numbers).all(axis=1)
    end = len(table) - int(np.argmin(wordy[::-1])) if not wordy.all() else len(table)
    apart = False
    for row in np.flatnonzero(wordy)[-1000:].tolist():
        cells = [cell for column in sorted(table.texts)[:50] if (cell := table.cell(row, column))]
        text = " ".join(cells)
        apart = row >= end and (apart or table.places.items[row] > table.places.items[row - 1] + 1)
        closing = (
            row >= end
            and (apart or _REMARK.fullmatch(text))
            and (len(cells) <= 2 or text.count(" ") > 2 * len(cells))
        )
        if (closing or text.startswith(("# ", "```"))) and not any(map(stands_for_number, cells)):
            found[row] = text
    return found


def _summaries(table: Table) -> dict[int, str]:
    found: dict[int, str] = {}
    for column in sorted(table.texts)[:20]:
        distinct = set(table.texts[column])
        words = (
            {cell for cell in distinct if len(cell) < 25 and _SUMMARY.fullmatch(cell.strip())}
            if len(distinct) < 100_000
            else {cell for cell in table.texts[column][-20:] if _SUMMARY.fullmatch(cell.strip())}
        )
        limits = {cell for cell in table.texts[column][:3] if _LIMIT.fullmatch(cell.strip())} | {
            cell for cell in table.texts[column][-8:] if _LIMIT.fullmatch(cell.strip())
        }
        if limits and np.isnan(table.numbers[:, column]).all():
            found |= {row: cell for row, cell in enumerate(table.texts[column]) if cell in limits}
        if words:
            words |= {cell for cell in distinct if _SHORT.fullmatch(cell.strip())}
            rows = _beside_a_summary(
                {row: cell for row, cell in enumerate(table.texts[column]) if cell in words}
            )
            if _are_summaries(table, column, rows, distinct - words):
                found |= rows
    return found


def _beside_a_summary(rows: dict[int, str]) -> dict[int, str]:
    """SD or Max may be a name, unless it adjoins Mean or the like."""
    kept = {row for row, cell in rows.items() if _SUMMARY.fullmatch(cell.strip())}
    for row in [*rows, *reversed(rows)]:
        if row - 1 in kept or row + 1 in kept:
            kept.add(row)
    return {row: cell for row, cell in rows.items() if row in kept}


def _are_summaries(table: Table, column: int, rows: dict[int, str], others: set[str]) -> bool:
    """'Average' may also be a grade, so the word alone is not enough."""
    first = min(rows)
    closing = first > 0 and first + len(rows) == len(table) and len(set(rows.values())) == len(rows)
    if closing and (len(rows) > 1 or rows[first].strip().casefold() != "average"):
        return True
    if all(is_number(cell) or not cell.strip() for cell in others) and first > 0:
        return True
    centre = next((row for row in rows if re.match(f"(?i){_CENTRE}", rows[row].strip())), first)
    return (
        first > 1
        and any(
            _agrees(table.numbers[centre], how(table.numbers[:first], axis=0), 0.01)
            for how in (np.mean, np.sum)
        )
        if np.all(~np.isinf(table.numbers[: centre + 1]))
        else False
    )


def _agrees(row: FloatArray, expected: FloatArray, tolerance: float) -> bool:
    both = np.isfinite(row) & np.isfinite(expected)
    return bool(both.any() and np.mean(np.isclose(row[both], expected[both], rtol=tolerance, atol=0)) > 0.8)


def _check_no_bare_total(table: Table) -> None:
    """With no label to mark it, a last row that sums the others may be a total or an object."""
    columns = [c for c in np.flatnonzero(np.isfinite(table.numbers[-1]))[:50] if not role(table.header[c])]
    if 4 <= len(table) <= 10_000 and len(columns) >= 2:
        numbers = table.numbers[:, columns]
        if (
            np.all(np.abs(numbers) < 1e150)
            and np.all(np.count_nonzero(numbers, axis=0) > 3)
            and np.allclose(numbers[-1], numbers[:-1].sum(axis=0), rtol=1e-6, atol=0)
        ):
            raise InputError(
                f"{table.places[-1]} is the sum of the rows above it. Delete it, or label it Total."
            )
