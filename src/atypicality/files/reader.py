"""Files, as a sample or a matrix of scores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.assembly import table_from_grid
from atypicality.files.columnwise import read_columnwise
from atypicality.files.content import opened
from atypicality.files.formats import read_content
from atypicality.files.grid import Grid
from atypicality.files.layout import find_layout
from atypicality.files.long import read_long
from atypicality.files.options import Options
from atypicality.files.paths import Entry, Listing, list_files
from atypicality.files.scores import plainly_scores, read_scores
from atypicality.files.stacking import stacked
from atypicality.sample.choices import Choices
from atypicality.sample.groups import split, wanted_values
from atypicality.sample.matching import check_ignored
from atypicality.sample.names import key, several
from atypicality.sample.origin import InputFile
from atypicality.sample.sample import Sample
from atypicality.sample.score_matrix import ScoreMatrix
from atypicality.sample.selection import narrowed
from atypicality.sample.table import Table
from atypicality.sample.tabular import describe, sample_from_table

FILE, FOLDER = "file", "folder"


def read(paths: Any, *, scores: bool | None = None, **options: Any) -> Sample | ScoreMatrix:
    """Read a table, a workbook, spectra or scores from a file, from several files or from a folder.

    The result goes to `compare`, `screen`, `compare_scores` and the rest. Printing it shows what was taken as
    what. Anything that could be read in two ways raises `InputError`, which names the option that settles it.

    scores: True for pairwise scores, False for measurements; by default, whichever the file plainly holds.
    columns, ignore: the measurements to use, or columns to leave out. "650..1800" is a range.
    object: the column or columns whose equal values mark replicates of one object.
    source: the column that gives each row's source, or a label for each row. For scores, see the manual.
    missing: "refuse", "drop-columns" or "drop-rows". below_limit: "half", "limit" or "zero".
    layout: "rows", "columns", "long", "matrix" or "pairs".
    sheet, header_row, decimal, separator, encoding, score_column, symmetrise: as the command's options.
    """
    result = read_any(paths, scores, *settings(options))
    if isinstance(result, Sample):
        check_ignored(result.unfound)
    return result


def read_groups(paths: Any, group: str, known: Any, questioned: Any, **options: Any) -> tuple[Sample, Sample]:
    """The known and the questioned objects of one table, told apart by their values in column `group`."""
    samples = read_both(paths, group, known, questioned, *settings(options))
    check_ignored(samples[0].unfound)
    return samples


def settings(given: dict[str, Any]) -> tuple[Options, Choices]:
    about_files = {field.name for field in fields(Options)}
    about_columns = {"columns", "ignore", "object", "source", "missing", "below_limit"}
    for name in sorted(given.keys() - about_files - about_columns):
        raise InputError(
            f"There is no option {name!r}. The options are {', '.join(sorted(about_files | about_columns))}."
        )
    chosen = {name: value for name, value in given.items() if name in about_columns and value is not None}
    chosen |= {name: several(chosen[name]) for name in chosen.keys() & {"columns", "ignore", "object"}}
    if isinstance(chosen.get("source"), os.PathLike | int):
        chosen["source"] = str(chosen["source"])
    return Options(**{name: given[name] for name in given.keys() & about_files}), Choices(**chosen)


def read_both(
    paths: Any, group: str, known: Any, questioned: Any, options: Options, choices: Choices
) -> tuple[Sample, Sample]:
    choices = replace(choices, group=group, members=wanted_values(group, known, questioned))
    return split(read_any(paths, False, options, choices), group, known, questioned)


def read_any(paths: Any, scores: bool | None, options: Options, choices: Choices) -> Sample | ScoreMatrix:
    """As `read`, but a name to ignore need not be present, for it may be in another of the case's files."""
    listing = list_files(paths)
    if scores is None and (options.layout in ("matrix", "pairs") or options.score_column):
        scores = True
    with _failures_reported(listing.name):
        if len(listing.entries) > 1:
            if scores:
                raise InputError(
                    f"{listing.name}: scores must be in one file, but there are {len(listing.entries):,}."
                )
            return _many(listing, options, choices)
        loaded = _load(listing.entries[0], options, choices)
        if isinstance(loaded, Table) and (
            scores or (options.layout in (None, "matrix", "pairs") and plainly_scores(loaded))
        ):
            if scores is False:
                raise InputError(
                    f"{listing.name} holds pairwise scores, not measurements. Give it with --scores and "
                    "--kind (or, if it does hold measurements, with --layout rows)."
                )
            return read_scores(loaded, options, choices, _plain_table)
        if scores:
            raise InputError(f"{listing.name} holds spectra, not pairwise scores.")
        return _sample(loaded, options, choices).noting(*listing.notes)


@contextmanager
def _failures_reported(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(f"{name} is too large for this computer's free memory. Give a part of it.") from None
    except UnicodeError:
        raise InputError(f"{name} is not text in one encoding throughout. Save it as UTF-8.") from None


def _load(entry: Entry, options: Options, choices: Choices) -> Table | list[Sample]:
    name = str(entry.path)
    if entry.sheet is not None:
        options, name = replace(options, sheet=entry.sheet), f"{name}#{entry.sheet}"
    with opened(entry.path, name) as content:
        parts = read_content(content, options)
        loaded = table_from_grid(parts, options, choices) if isinstance(parts, Grid) else parts
        files = (InputFile(str(entry.path), content.sha256()),)
    if isinstance(loaded, Table):
        return replace(loaded, origin=replace(loaded.origin, files=files))
    return [replace(sample, origin=replace(sample.origin, files=files)) for sample in loaded]


def _plain_table(path: Path) -> Table:
    table = _load(Entry(path, ""), Options(header_row=1), Choices())
    if not isinstance(table, Table):
        raise InputError(f"{path} holds spectra, not a table of objects and their sources.")
    return table


def _sample(
    loaded: Table | list[Sample], options: Options, choices: Choices, among_many: bool = False
) -> Sample:
    if not isinstance(loaded, Table):
        sample = stacked(loaded, loaded[0].origin.files[0].path)
        sample = narrowed(replace(sample, labels={"name": sample.names}), choices)
        return sample.noting(describe(sample)[0])
    layout = (
        options.layout if options.layout in ("rows", "columns", "long") else find_layout(loaded, among_many)
    )
    if layout == "columns":
        return stacked(read_columnwise(loaded, choices), loaded.origin.name)
    return read_long(loaded, choices) if layout == "long" else sample_from_table(loaded, choices)


def _many(listing: Listing, options: Options, choices: Choices) -> Sample:
    """Each file is read by itself, except for choices that concern the files and folders themselves."""
    inner, outer = _divided(choices)
    parts, cells = [], 0
    for entry in listing.entries:
        parts.append(_sample(_load(entry, options, inner), options, inner, among_many=True))
        cells += parts[-1].values.size
        limits.check(listing.name, cells, limits.CELLS, "cells")
    sample = stacked(parts, listing.name).noting(f"{len(parts):,} files are read together.", *listing.notes)
    entries = [entry for entry, part in zip(listing.entries, parts, strict=True) for _ in range(len(part))]
    labels = {FILE: [entry.path.stem for entry in entries], **sample.labels}
    if listing.by_folder or FOLDER in map(key, choices.labels):
        labels = {FOLDER: [entry.folder for entry in entries], **labels}
    unspoken = choices.source is None and choices.group is None
    if listing.by_folder and unspoken and FOLDER not in map(key, outer.ignore + outer.object):
        outer, sample = replace(outer, source=FOLDER), sample.noting("Each folder is one source.")
    return replace(narrowed(replace(sample, labels=labels), outer), unfound=sample.unfound)


def _divided(choices: Choices) -> tuple[Choices, Choices]:
    """The choices for each file, and those for all the files' rows together."""

    def across(name: Any) -> bool:
        return not isinstance(name, str) or key(name) in (FILE, FOLDER)

    outer = Choices(
        ignore=tuple(filter(across, choices.ignore)),
        object=choices.object if any(map(across, choices.object)) else (),
        source=choices.source if across(choices.source) else None,
    )
    inner = replace(
        choices,
        ignore=tuple(name for name in choices.ignore if not across(name)),
        object=() if outer.object else choices.object,
        source=None if across(choices.source) else choices.source,
        group=None,
        members=(),
    )
    return inner, outer
