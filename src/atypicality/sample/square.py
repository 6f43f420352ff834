"""A square or triangular table of scores, as a symmetric matrix with names."""

from collections.abc import Sequence

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError
from atypicality.sample.names import first_repeat, keys, numbered, quoted
from atypicality.sample.numerals import is_missing
from atypicality.sample.objects import check_labels
from atypicality.sample.origin import Origin
from atypicality.sample.table import Table
from atypicality.sample.vocabulary import role
from atypicality.text import counted, listed

ROUNDING = 1e-6
"""Asymmetry up to this share of the scores' size is rounding, even that of single precision."""
MOST_OBJECTS = 10_000


def symmetric(scores: FloatArray, names: Sequence[str], owner: str) -> FloatArray:
    """The matrix with each pair's score on both sides, where it was on one side or agreed on both."""
    if np.isinf(scores).any():
        scores = scores.copy()
        np.fill_diagonal(scores, np.where(np.isinf(scores.diagonal()), np.nan, scores.diagonal()))
        for row, column in np.argwhere(np.isinf(scores))[:1]:
            raise InputError(
                f"{owner}: the score of {names[row]} with {names[column]} is infinite. Give a finite score."
            )
    halves = scores / 2
    gaps = np.abs(halves - halves.T)
    gaps[np.isnan(gaps)] = 0
    if gaps.any():
        row, column = np.unravel_index(np.argmax(gaps), gaps.shape)
        pairs = np.abs(scores[~np.eye(len(scores), dtype=bool)])
        size = max(np.nanmedian(pairs), abs(scores[row, column]))
        if 2 * gaps[row, column] > ROUNDING * size and not 2 * gaps[row, column] <= 1e-9 < 1e-3 * np.nanmax(
            pairs
        ):
            triangle = not np.triu(scores, 1).any() or not np.tril(scores, -1).any()
            way = (
                "One triangle is all zeros: if those mean 'not scored', leave them empty (NaN)."
                if triangle
                else "If both directions are valid scores, average them: (S + S.T) / 2, or --symmetrise."
            )
            raise InputError(
                f"{owner} is not symmetric. The worst pair is {names[row]} with {names[column]}: "
                f"{scores[row, column]:.9g} one way and {scores[column, row]:.9g} the other. {way}"
            )
    return averaged(scores)


def averaged(scores: FloatArray) -> FloatArray:
    """The mean of each pair's two directions, or the one that there is."""
    filled = np.where(np.isnan(scores), scores.T, scores)
    return np.where(filled == filled.T, filled, filled / 2 + filled.T / 2)


def name_column(table: Table) -> int | None:
    """The column whose cells are the names in the header, as in a matrix of scores."""
    if not table.named or len(table) > len(table.header):
        return None
    header = set(keys(table.header))
    for column in dict.fromkeys([0, *list(table.texts)[:5], len(table.header) - 1]):
        names = set(keys(table.labels(column)))
        if len(names) == len(table) and len(names & header) >= max(len(table) - 1, 2):
            return column
    return None


def check_scores(table: Table, columns: Sequence[int]) -> None:
    for column in sorted(table.texts.keys() & set(columns)):
        for row in np.flatnonzero(np.isnan(table.numbers[:, column])).tolist():
            if not is_missing(cell := table.cell(row, column)) and cell not in ("x", "X"):
                raise InputError(
                    f"{table.place(row, column)}: {quoted(cell)} is not a number. Correct the cell."
                )


def square_from_table(
    table: Table, source: str | None, symmetrise: bool = False
) -> tuple[FloatArray, Sequence[str], Origin, Sequence[str] | None]:
    """The scores, the objects' names, the origin and the objects' sources."""
    owner = table.origin.name
    source_column = None if source is None else table.find(source)
    row_names, columns, column_names = _sides(table, source_column)
    for side in (row_names, column_names):
        if repeat := first_repeat(side):
            raise InputError(f"{owner} names two objects {side[repeat[0]]}. Give each object its own name.")
    check_scores(table, columns)
    row_keys, column_keys = keys(row_names), keys(column_names)
    # A triangle without its diagonal has no row for the first object, or none for the last.
    lower = column_keys[0] not in row_keys
    sides = [(column_keys, column_names), (row_keys, row_names)][:: 1 if lower else -1]
    known = {short: name for side in sides for short, name in zip(*side, strict=True)}
    place = {short: index for index, short in enumerate(known)}
    scores = np.full((len(known), len(known)), np.nan)
    scores[np.ix_([place[k] for k in row_keys], [place[k] for k in column_keys])] = table.numbers[:, columns]
    names = list(known.values())
    if len(names) > len(table) and np.isnan(averaged(scores)[np.triu_indices(len(names), 1)]).any():
        raise InputError(_not_square(table, row_names, column_names))
    sources = None
    if source_column is not None:
        if len(names) > len(table):
            raise InputError(
                f"{owner} has no row, and so no source, for one object. Give the sources in a file of their own."
            )
        sources = table.labels(source_column)
        check_labels(table.title(source_column), sources, table.places)
    notes = [f"A matrix of scores between {counted(len(names), 'object')}."]
    return *settled(scores, names, table.origin.noting(*notes), symmetrise), sources


def settled(
    scores: FloatArray, names: Sequence[str], origin: Origin, symmetrise: bool
) -> tuple[FloatArray, Sequence[str], Origin]:
    """Symmetric scores, with notes on what was done to them and what they lack."""
    if symmetrise and not np.isinf(scores).any():
        scores, origin = (
            averaged(scores),
            origin.noting("A pair's two directions are averaged (--symmetrise)."),
        )
    scores = symmetric(scores, names, origin.name)
    if lacking := np.count_nonzero(np.triu(np.isnan(scores), 1)):
        origin = origin.noting(f"No score is given for {counted(int(lacking), 'pair')}.")
    return scores, names, origin


def _sides(table: Table, source: int | None) -> tuple[Sequence[str], list[int], Sequence[str]]:
    """The rows' names, the columns of scores, and those columns' names."""
    named_by = name_column(table)
    row_names = None if named_by is None else table.labels(named_by)
    in_rows = set(keys(row_names or ()))
    empty = np.isnan(table.numbers).all(axis=0)
    labels = [
        column
        for column, short in enumerate(keys(table.header))
        if (
            short not in in_rows
            and (not short or column in table.known_labels or (empty[column] and any(table.labels(column))))
        )
        or column in (named_by, source)
    ]
    columns = sorted(set(range(len(table.header))) - set(labels))
    if len(columns) > len(table):
        columns = [
            c for c in columns if keys([table.header[c]])[0] in in_rows or role(table.header[c]) is None
        ] or columns
    column_names = [table.header[column] for column in columns]
    if row_names is not None and len(columns) <= len(table) + 1:
        return row_names, columns, column_names
    texts = [
        column
        for column in labels
        if (column != source and not empty[column]) or (any(table.labels(column)) and column != source)
    ]
    if len(columns) != len(table) or not columns:
        raise InputError(
            _not_square(table, table.labels(texts[0]) if texts else numbered(len(table)), column_names)
        )
    if not table.named:
        names = table.labels(texts[0]) if texts else numbered(len(table))
        return names, columns, names
    if texts and empty[texts[0]] and not _respelled(table.labels(texts[0]), column_names):
        raise InputError(_not_square(table, table.labels(texts[0]), column_names))
    names = (
        table.labels(texts[0]) if texts and _respelled(table.labels(texts[0]), column_names) else column_names
    )
    return names, columns, names


def _respelled(row_names: Sequence[str], column_names: Sequence[str]) -> bool:
    """Whether the header has the rows' names as R rewrites them: 'Br1 1' as Br1.1, and 7 as X7."""

    def bare(name: str) -> str:
        return "".join(filter(str.isalnum, name)).removeprefix("X")

    return list(map(bare, row_names)) == list(map(bare, column_names))


def _not_square(table: Table, rows: Sequence[str], columns: Sequence[str]) -> str:
    unmatched = [
        f"{listed(only, 4)} only among the {side}"
        for side, these, those in (("rows", rows, set(columns)), ("columns", columns, set(rows)))
        if table.named and (only := [name for name in these if name not in those])
    ]
    return (
        f"{table.origin.name} is not a square matrix of scores: it has {counted(len(rows), 'row')} and "
        f"{counted(len(columns), 'column')} of numbers{', with ' if unmatched else ''}{' and '.join(unmatched)}. "
        "Give a row and a column for each object, under the same names, or one pair of objects to a row."
    )
