"""Scores with one pair of objects to a row."""

from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from atypicality.arrays import IntArray
from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.options import Options
from atypicality.sample.choices import Choices
from atypicality.sample.names import codes, first_rows, key, position, quoted
from atypicality.sample.objects import check_labels
from atypicality.sample.score_matrix import ScoreMatrix
from atypicality.sample.square import check_scores, settled
from atypicality.sample.table import Table, is_whole
from atypicality.sample.vocabulary import role, words
from atypicality.text import counted, listed

EXAMINED_ROWS = 3_000
SAME = frozenset(["km", "true", "t", "yes", "y", "1", "same", "match", "matching", "mated", "ss", "h1", "hp", "samesource", "knownmatch"])
DIFFERENT = frozenset(
    ["knm", "false", "f", "no", "n", "0", "different", "diff", "nonmatch", "nomatch", "nonmatching", "nonmated", "ds", "h2", "hd", "differentsource", "knownnonmatch"]
)


def pair_columns(table: Table, plainly: bool) -> tuple[int, int] | None:
    """The two columns that name the objects. `plainly` asks for more evidence, as nobody has said it holds scores."""
    head = table.take(np.arange(min(len(table), EXAMINED_ROWS)))
    width = min(len(table.header), 12)
    cells = {
        column: list(head.labels(column))
        for column in range(width)
        if np.isnan(head.numbers[:, column]).mean() > 0.2
        or (is_whole(head.numbers[:, column]) and (not plainly or role(table.header[column])))
    }
    found = []
    for first, second in combinations(
        [column for column in cells if all(cells[column]) and table.header[column]], 2
    ):
        left, right = set(cells[first]), set(cells[second])
        shared, everyone = len(left & right), len(left | right)
        distinct = len(set(zip(cells[first], cells[second], strict=True)))
        differing = sum(map(str.__ne__, cells[first], cells[second]))
        if plainly and not (
            shared >= max(everyone - 2, 1)
            and len(head) >= everyone >= 3
            and distinct == len(head) <= 2 * differing
            and _twins(table, first, second)
        ):
            continue
        if 2 * distinct > len(head):
            found.append(
                (
                    _twins(table, first, second) and distinct == len(head),
                    shared / everyone > 0.3,
                    distinct,
                    first in table.texts and second in table.texts,
                    -first,
                    -second,
                )
            )
    return (-max(found)[-2], -max(found)[-1]) if found else None


def _twins(table: Table, first: int, second: int) -> bool:
    """Whether two columns are named as a pair: bullet1 and bullet2, or mark_a and mark_b, or from and to."""
    stems = [
        [word for word in words(table.header[column]) if len(word) > 1 and not word.isdigit()]
        for column in (first, second)
    ]
    return stems[0] == stems[1] or (stems[0], stems[1]) in (
        (["from"], ["to"]),
        (["first"], ["second"]),
        (["left"], ["right"]),
    )


def read_pairs(table: Table, options: Options, choices: Choices, source: str | None) -> ScoreMatrix:
    owner = table.origin.name
    sides = _name_columns(table, choices)
    left, right = (_names(table, columns) for columns in sides)
    both = list(chain.from_iterable(zip(left, right, strict=True)))
    check_labels(
        listed(table.title(c) for side in sides for c in side),
        both,
        [place for place in table.places for _ in "ab"] if len(table) < 100_000 else [owner] * len(both),
    )
    numbers = codes(both)
    names = [both[index] for index in first_rows(numbers)]
    limits.check(owner, len(names), limits.SCORED_OBJECTS, "objects")
    first, second = numbers[::2], numbers[1::2]
    column = _score_column(table, options.score_column, {*chain(*sides)}, choices)
    check_scores(table, [column])
    given = table.numbers[:, column]
    scored = np.flatnonzero(~np.isnan(given))
    scores = np.full((len(names), len(names)), np.nan)
    scores[first[scored], second[scored]] = given[scored]
    for row in scored[scores[first[scored], second[scored]] != given[scored]][:1]:
        raise InputError(
            f"{table.places[row]}: {left[row]} with {right[row]} has the score {given[row]:g} here, and "
            f"{scores[first[row], second[row]]:g} further down. Give each pair one score, or name the columns that identify the objects with --object."
        )
    origin = table.origin.noting(
        f"One pair to a row, among {counted(len(names), 'object')}: {listed(table.title(c) for c in chain(*sides))} name "
        f"the objects, and {table.title(column)} is the score."
    )
    sources = None
    if source is not None:
        sources, note = _sources(table, source, names, first, second)
        origin = origin.noting(note)
    return ScoreMatrix(*settled(scores, names, origin, options.symmetrise), sources)


def _name_columns(table: Table, choices: Choices) -> tuple[list[int], list[int]]:
    told = [table.find(name) for name in choices.object]
    if told and len(told) % 2 == 0:
        return told[: len(told) // 2], told[len(told) // 2 :]
    found = None if told else pair_columns(table, plainly=False)
    if found is None:
        raise InputError(
            f"{table.origin.name}: cannot tell which columns name the two objects of each pair. Name them with "
            "--object FIRST SECOND. A matrix of scores needs a row and a column for each object."
        )
    return [found[0]], [found[1]]


def _names(table: Table, columns: Sequence[int]) -> list[str]:
    return [" ".join(cells) for cells in zip(*map(table.labels, columns), strict=True)]


def _score_column(table: Table, wanted: str | None, taken: set[int], choices: Choices) -> int:
    if wanted is not None:
        return table.find(wanted)
    ignored = {key(name) for name in (*choices.ignore, *choices.labels)}
    columns = [
        column
        for column, name in enumerate(table.header)
        if column not in taken
        and name
        and not role(name)
        and key(name) not in ignored
        and np.isfinite(table.numbers[:, column]).any()
    ]
    columns = [column for column in columns if not np.isin(table.numbers[:, column], (0, 1)).all()] or columns
    if len(columns) == 1:
        return columns[0]
    if not columns:
        raise InputError(f"{table.origin.name} has no column of scores. Name one with --score-column.")
    raise InputError(
        f"{table.origin.name} has several columns that could be the score: {listed(map(table.title, columns), 16)}. "
        "Choose one with --score-column."
    )


def _sources(
    table: Table, wanted: str, names: Sequence[str], first: IntArray, second: IntArray
) -> tuple[list[str], str]:
    stem = [word for word in words(wanted) if not word.isdigit()]
    columns = [
        c
        for c, name in enumerate(table.header)
        if words(name)[: len(stem)] == stem
        and len(words(name)) == len(stem) + 1
        and len(words(name)[-1]) == 1
    ]
    if len(columns) != 2 or (position(wanted, table.header) not in (None, *columns)):
        column = table.find(wanted)
        return _components(
            table, column, names, first, second
        ), f"Objects share a source where {table.title(column)} says so."
    sources: dict[int, str] = {}
    for column, objects in zip(columns, (first, second), strict=True):
        check_labels(table.title(column), table.labels(column), table.places)
        for row, (index, cell) in enumerate(zip(objects.tolist(), table.labels(column), strict=True)):
            if sources.setdefault(index, cell) != cell:
                raise InputError(
                    f"{table.place(row, column)}: {names[index]} is from {cell} here, but from {sources[index]} elsewhere. Correct one."
                )
    return [
        sources[index] for index in range(len(names))
    ], f"{listed(map(table.title, columns))} give the objects' sources."


def _components(
    table: Table, column: int, names: Sequence[str], first: IntArray, second: IntArray
) -> list[str]:
    """Sources from a column that says whether each pair has the same one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    cells = table.labels(column)
    meaning = {cell: "".join(words(cell)) for cell in dict.fromkeys(cells)}
    for cell in (cell for cell, word in meaning.items() if word not in SAME | DIFFERENT):
        raise InputError(
            f"{table.place(cells.index(cell), column)}: {quoted(cell)} does not say whether the pair shares a source. "
            "Use KM and KNM, true and false, or 1 and 0; or give as --source a file of objects and their sources."
        )
    same = np.array([meaning[cell] in SAME for cell in cells])
    links = coo_array((np.ones(same.sum()), (first[same], second[same])), shape=(len(names), len(names)))
    groups = connected_components(links, directed=False)[1]
    for row in np.flatnonzero(~same & (groups[first] == groups[second]))[:1]:
        raise InputError(
            f"{table.place(row, column)} gives {names[first[row]]} and {names[second[row]]} different sources, but other "
            "rows link them to the same one. Correct the column, or give as --source a file of objects and their sources."
        )
    leaders = first_rows(groups)
    return [f"source of {names[leaders[group]]}" for group in groups]
