"""Which rows are replicates of one object, and what each object is called."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from atypicality.arrays import IntArray
from atypicality.errors import InputError
from atypicality.sample.lazy import Prefixed, pick
from atypicality.sample.names import codes, first_repeat, first_rows, key, quoted
from atypicality.sample.numerals import either_number, is_number
from atypicality.sample.vocabulary import Role, may_count_replicates, role
from atypicality.text import counted, listed

Labels = Mapping[str, Sequence[str]]


def having(labels: Labels, *roles: Role | None) -> list[str]:
    return [name for name in labels if role(name) in roles]


def combinations(labels: Labels, columns: Sequence[str], count: int) -> IntArray:
    if not columns:
        return np.zeros(count, dtype=np.intp)
    return codes(zip(*(labels[name] for name in columns), strict=True))


def find_objects(
    labels: Labels, places: Sequence[str], told: Sequence[str], dividers: Sequence[str]
) -> tuple[IntArray | None, list[str], list[str]]:
    """Each row's object, the columns that identify it, and notes.

    `told` are the columns given as --object; `dividers` the source and group columns, which no object spans.
    """
    for name in dividers:
        check_labels(name, labels[name], places)
    counters = [name for name in having(labels, Role.REPLICATE) if any(labels[name])]
    counters = counters or _implied_counters(labels)
    if not told and not counters:
        return None, [], _unaveraged({name: cells[:5000] for name, cells in labels.items()}, dividers)
    wanted = {*dividers, *having(labels, Role.SOURCE)}
    if told:
        columns = [name for name in labels if name in told or (name in wanted and any(labels[name]))]
        for name in columns:
            check_labels(name, labels[name], places)
        objects, rule = combinations(labels, columns, len(places)), None
    else:
        objects, columns, rule = _by_counter(labels, places, counters, wanted)
    sizes = np.bincount(objects)
    if sizes.max() == 1:
        return None, columns, ["Each row is one object: none has a second replicate."]
    each = f"{sizes.min()}" if sizes.min() == sizes.max() else f"{sizes.min()} to {sizes.max()}"
    rule = rule or f"Rows with the same {listed(columns)} are replicates of one object"
    return (
        objects,
        columns,
        [f"{rule}: {len(objects):,} rows are averaged into {counted(len(sizes), 'object')} ({each} each)."],
    )


def _implied_counters(labels: Labels) -> list[str]:
    """A column such as 'shot' or 'run' counts replicates if it is all that tells one fragment's rows apart."""
    parts = having(labels, Role.PART) or [name for name in having(labels, Role.NAME) if key(name) == "sample"]
    for name in filter(may_count_replicates, labels if parts else ()):
        owners = [labels[other] for other in parts + having(labels, Role.SOURCE, Role.CLASS)]
        repeated = first_repeat(zip(*owners, strict=True))
        # Fragments numbered anew in each run are different fragments; replicates follow one another.
        if (
            repeated
            and repeated[1] == repeated[0] + 1
            and not first_repeat(zip(labels[name], *owners, strict=True))
        ):
            return [name]
    return []


def _by_counter(
    labels: Labels, places: Sequence[str], counters: list[str], wanted: set[str]
) -> tuple[IntArray, list[str], str | None]:
    count = len(places)
    usable = {name: cells for name, cells in labels.items() if any(cells) and name not in counters}
    # A name or number that differs in every row names the row, not its object.
    shared = {name: cells for name, cells in usable.items() if len(set(cells)) < count or count == 1}
    own = having(usable, Role.PART) + having(shared, Role.NAME)
    columns = [name for name in usable if name in wanted or name in own]

    def distinct(*names: str) -> int:
        return int(combinations(labels, names, count).max()) + 1

    # Other labels identify objects only where they are needed, since a flag may vary between replicates.
    for name in having(shared, None) + having(shared, Role.CLASS):
        resolves = distinct(*columns, *counters, name) > distinct(*columns, *counters)
        if name not in columns and (resolves or (not own and role(name) is None and distinct(name) > 1)):
            columns.append(name)
    for name in columns:
        check_labels(name, labels[name], places)
    objects, counter = combinations(labels, columns, count), counters[0]
    repeat = first_repeat(combinations(labels, columns + counters, count).tolist())
    if repeat is None:
        return objects, columns, None if columns else f"Column {counter} counts the replicates of one object"
    restarts = None if own else _restarts(labels[counter])
    if restarts is None:
        first, second = repeat
        whose = listed(f"{name} {labels[name][first]}" for name in columns) or "one object"
        raise InputError(
            f"{places[first]} and {places[second]} are both {counter} {labels[counter][first]} of {whose}. "
            "Correct the labels, or name the columns that identify an object with --object."
        )
    rule = f"A new object begins wherever {counter} starts again"
    return codes(zip(objects.tolist(), restarts.tolist(), strict=True)), columns, rule


def _restarts(counter: Sequence[str]) -> IntArray | None:
    """Each row's run of 1, 2, 3, ..., or None if the counter does not run like that."""
    numbers = (
        [either_number(cell) for cell in counter] if all(map(is_number, counter)) else codes(counter).tolist()
    )
    if not all(after > before or after == numbers[0] for before, after in pairwise(numbers)):
        return None
    return np.cumsum(np.equal(numbers, numbers[0])) - 1


def filled_down(labels: Labels) -> dict[str, Sequence[str]]:
    """Labels that are written only on an object's first replicate, as merged cells are, on every row."""
    counters = having(labels, Role.REPLICATE)
    runs = _restarts(labels[counters[0]]) if counters else None
    filled: dict[str, Sequence[str]] = {}
    for name in having(labels, Role.SOURCE, Role.PART, Role.NAME) if runs is not None else ():
        given = np.array([bool(cell) for cell in labels[name]])
        if given[0] and not given.all() and not np.any(given[1:] & (np.diff(np.asarray(runs)) == 0)):
            filled[name] = pick(labels[name], np.maximum.accumulate(np.arange(len(given)) * given))
    return filled


def check_labels(name: str, cells: Sequence[str], places: Sequence[str]) -> None:
    """Refuse labels that would put rows in the wrong group: an empty one, or one name typed in two ways."""
    distinct = list(dict.fromkeys(cells))
    if "" in distinct:
        raise InputError(f"{places[cells.index('')]}, column {name}: the label is empty. Give every row one.")
    if repeat := first_repeat(key(cell).rstrip(".") if len(cell) > 1 else cell for cell in distinct):
        first, second = (distinct[index] for index in repeat)
        raise InputError(
            f"{places[cells.index(second)]}, column {name}: {quoted(second)} differs from {quoted(first)} "
            f"({places[cells.index(first)]}) only in how it is typed. Write them alike, or clearly apart."
        )


def _unaveraged(labels: Labels, dividers: Sequence[str]) -> list[str]:
    parts = [name for name in having(labels, Role.PART) if name not in dividers and all(labels[name])]
    if parts:
        columns = [
            name
            for name in labels
            if name in dividers or role(name) in (Role.SOURCE, Role.PART, Role.CLASS, None)
        ]
        if first_repeat(zip(*(labels[name] for name in columns), strict=True)):
            return [
                f"Each row is one object, although some rows have the same {listed(parts)}. If those are "
                f"repeated measurements of one object, give --object {parts[-1]}: as objects they overstate "
                "differences."
            ]
    return ["Each row is one object."]


def name_objects(
    labels: Labels, objects: IntArray | None, identifying: Sequence[str], own: Sequence[str]
) -> Sequence[str]:
    """A name for each row's object, from the fewest labels that tell the objects apart; else the rows' `own`."""
    if objects is not None:
        labels = {name: pick(labels[name], first_rows(objects)) for name in identifying}
    usable = {name: cells for name, cells in labels.items() if all(cells)}
    worded = [name for name in having(usable, Role.NAME) if not is_number(usable[name][0])]
    parts = having(usable, Role.PART)
    nested = [name for name in having(usable, Role.SOURCE) if len(set(usable[name])) > 1]
    singles = [
        [name]
        for name in having(usable, Role.NAME) + having(usable, Role.SOURCE)[::-1] + having(usable, None)
    ]
    candidates = [
        *([name] for name in worded),
        parts,
        nested[-1:] + parts,
        nested + parts,
        *singles,
        list(identifying),
    ]
    for columns in filter(None, candidates):
        if first_repeat(zip(*(labels[name] for name in columns), strict=True)) is None:
            names = _joined(labels, columns)
            return names if objects is None else pick(names, objects)
    return own if objects is None else Prefixed("object ", objects + 1)


def _joined(labels: Labels, columns: Sequence[str]) -> Sequence[str]:
    """'Bio01' stands alone, but a bare number needs its column: 'AA fragment 11'."""
    parts = [
        Prefixed(f"{name} ", labels[name])
        if is_number(labels[name][0]) and not name.startswith("unnamed")
        else labels[name]
        for name in columns
    ]
    return parts[0] if len(parts) == 1 else [" ".join(words) for words in zip(*parts, strict=True)]
