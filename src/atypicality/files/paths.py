"""The files that paths and folders stand for."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atypicality.errors import InputError
from atypicality.files import limits
from atypicality.files.formats import SUFFIXES
from atypicality.sample.names import first_repeat
from atypicality.text import listed


@dataclass(frozen=True)
class Entry:
    path: Path
    folder: str
    """The subfolder of the given folder that it lies in, or else its own folder."""
    sheet: str | None = None


@dataclass(frozen=True)
class Listing:
    name: str
    entries: list[Entry]
    notes: list[str]
    by_folder: bool
    """Whether the files were found in several folders, each of which is then a source."""


def list_files(paths: Any) -> Listing:
    given = (
        [paths] if isinstance(paths, str | os.PathLike) or not isinstance(paths, Iterable) else list(paths)
    )
    if not given or not all(
        isinstance(path, str | os.PathLike) and "\0" not in str(path) and str(path) for path in given
    ):
        raise InputError("Give the name of a file, of several files, or of a folder.")
    entries, notes, folders = [], [], set()
    for path in (Path(os.path.expanduser(path)) for path in given):  # noqa: PTH111 - Path's own raises
        if os.path.isdir(path):  # noqa: PTH112 - as above
            found, note = _in_folder(path)
            entries += found
            notes += note
            folders |= {entry.folder for entry in found}
        else:
            entries.append(_file(path))
    name = listed(map(str, given), 3) if len(given) <= 3 else f"{given[0]} and {len(given) - 1:,} more files"
    limits.check(name, len(entries), limits.FILES, "files")
    if repeat := first_repeat((os.path.realpath(entry.path), entry.sheet) for entry in entries):
        raise InputError(f"{entries[repeat[1]].path} is given twice. Give each file once.")
    if len(entries) > 1:
        limits.check(
            name,
            sum(entry.path.stat().st_size for entry in entries if os.path.isfile(entry.path)),
            limits.BYTES,
            "bytes",
        )
    return Listing(name, entries, notes, len(folders) > 1)


def _file(path: Path) -> Entry:
    """A file, or a workbook's sheet written as case.xlsx#Known."""
    book, _, sheet = str(path).rpartition("#")
    if book and not os.path.exists(path) and os.path.isfile(book):  # noqa: PTH110, PTH113
        return Entry(Path(book), Path(book).absolute().parent.name, sheet)
    return Entry(path, path.absolute().parent.name)


def _in_folder(folder: Path) -> tuple[list[Entry], list[str]]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.")

    found: list[Path] = []
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
        limits.check(str(folder), len(found), limits.FILES, "files")
        limits.check(str(folder), len(Path(parent).relative_to(folder).parts), 10, "levels of folders")
    found.sort(key=lambda path: [_natural(part) for part in path.parts])
    wanted = [
        path
        for path in found
        if path.suffix.lower() in SUFFIXES
        and not re.match("(?i)readme|licen[cs]e", path.name)
        and path.is_file()
    ]
    if not wanted:
        raise InputError(
            f"{folder} holds no file that can be read ({', '.join(sorted(SUFFIXES))}). Name the files themselves."
        )
    notes = [f"The files of {folder} are taken in the order of their names."]
    if passed := sorted(set(found) - set(wanted)):
        notes.append(f"Passed over as not data: {listed(path.relative_to(folder) for path in passed)}.")
    own = Path(os.path.abspath(folder)).name  # noqa: PTH100 - links are not to be followed
    return [
        Entry(path, path.relative_to(folder).parts[0] if path.parent != folder else own) for path in wanted
    ], notes


def _natural(name: str) -> tuple[list[str | int], str]:
    """Sorts mark2 before mark10."""
    return [
        int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"([0-9]+)", name))
    ], name
