"""The sources that rows came from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from atypicality.errors import InputError
from atypicality.sample.gaps import option
from atypicality.sample.labels import first_clash, having
from atypicality.sample.lazy import pick
from atypicality.sample.names import first_rows, key
from atypicality.sample.sample import Sample
from atypicality.sample.tidying import tidy
from atypicality.sample.vocabulary import Role, role
from atypicality.text import counted, listed

MANY_GROUPS = 8


def source_labels(source: Any, count: int, name: str, noun: str = "row") -> Sequence[str]:
    """A label for each row, as text."""
    given = np.asarray(source, dtype=object)
    if given.shape != (count,):
        raise InputError(
            f"{name} has {counted(count, noun)}, but source has {counted(given.size, 'label')}. "
            f"Give one source label for each {noun}."
        )
    cells = list(map(str, given.tolist()))
    tidied = {cell: tidy(cell) for cell in set(cells)}
    for lacking in tidied.keys() & {"", "None", "nan", "<NA>"}:
        raise InputError(
            f"{name}, {noun} {cells.index(lacking) + 1}: the source label is missing. Give every {noun} one."
        )
    return [tidied[cell] for cell in cells]


def check_one_source(sample: Sample) -> None:
    """Refuse known objects that plainly come from several sources: one p-value for them would mean nothing."""
    if sample.sources is not None and len(found := dict.fromkeys(sample.sources)) > 1:
        way = "Give one source's objects; a collection of sources is for validate or --population."
        if list(sample.labels.get("folder", ())) == list(sample.sources):
            way += " If the folders share a source, give --ignore folder, or --object folder if each is one object."
        raise InputError(
            f"{sample.origin.name} holds {len(found):,} sources ({listed(found, 4)}), but the known objects must all "
            f"come from one. {way}"
        )
    if not sample.labels:
        return
    labels = sample.labels
    if sample.objects is not None:
        rows = first_rows(sample.objects)
        labels = {name: pick(cells, rows) for name, cells in labels.items()}
    parts = having(labels, Role.PART)
    parts_restart = (
        bool(parts) and first_clash([labels[name] for name in parts], len(labels[parts[0]])) is not None
    )
    for name in having(labels, Role.SOURCE)[::-1] + having(labels, Role.NAME, Role.CLASS, None):
        cells = [cell for cell in labels[name] if cell]
        groups = {key(cell).rstrip("."): cell for cell in dict.fromkeys(cells)}
        telling = role(name) is Role.SOURCE or (role(name) is Role.NAME and parts_restart)
        fewest, most = (2, len(cells) - 1) if telling else (MANY_GROUPS, len(cells) // 2)
        if fewest <= len(groups) <= most:
            raise InputError(
                f"{sample.origin.name} seems to hold {len(groups):,} sources (column {name}: "
                f"{listed(groups.values(), 4)}), but the known objects must all come from one. Give one "
                f"source's rows, or pick them with --group {option(name)} --known VALUE --questioned VALUE; "
                "a table of many sources is for validate or --population. If they do share a source, say "
                f"so with --ignore {option(name)}, or with --object {option(name)} if rows with the same "
                f"{name} are one object."
            )
