"""Names of rows and columns: made lazily, compared loosely, and looked up with a helpful error."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from atypicality.arrays import IntArray
from atypicality.errors import InputError
from atypicality.text import listed


class Prefixed(Sequence[str]):
    """`prefix` before each item, made only when asked for, so that a million names cost nothing."""

    __slots__ = ("items", "prefix")

    def __init__(self, prefix: str, items: Sequence[Any] | IntArray) -> None:
        self.prefix, self.items = prefix, items

    def __len__(self) -> int:
        return len(self.items)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return Prefixed(self.prefix, self.items[index])
        return f"{self.prefix}{self.items[index]}"

    def __iter__(self) -> Iterator[str]:
        items = self.items.tolist() if isinstance(self.items, np.ndarray) else self.items
        return (f"{self.prefix}{item}" for item in items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) < 20 else f"[{self[0]!r}, ..., {self[-1]!r}]"


def numbered(count: int) -> Sequence[str]:
    return Prefixed("", range(1, count + 1))


def pick(names: Sequence[str], rows: IntArray) -> Sequence[str]:
    if not isinstance(names, Prefixed):
        return [names[row] for row in rows.tolist()]
    items = names.items
    if isinstance(items, range):
        return Prefixed(names.prefix, items.start + items.step * rows)
    return Prefixed(names.prefix, items[rows] if isinstance(items, np.ndarray) else pick(items, rows))


def key(name: str) -> str:
    """What is left of a name once case, spaces and Unicode's several spellings are set aside."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def keys(names: Sequence[str]) -> list[str]:
    """Each name's key, except that names which only case tells apart (Co and CO) keep their case."""
    loose = [key(name) for name in names]
    if len(set(loose)) == len(loose):
        return loose
    numbers = codes(loose)
    shared = np.bincount(numbers)[numbers] > 1
    return [name if clash else short for name, short, clash in zip(names, loose, shared, strict=True)]


def codes(items: Iterable[Hashable]) -> IntArray:
    """Equal items get equal numbers, counted from 0 by first appearance."""
    seen: dict[Hashable, int] = {}
    return np.fromiter((seen.setdefault(item, len(seen)) for item in items), np.intp)


def first_rows(numbers: IntArray) -> IntArray:
    return np.unique(numbers, return_index=True)[1]


def first_repeat(items: Iterable[Hashable]) -> tuple[int, int] | None:
    """The two positions of the first item that comes again."""
    seen: dict[Hashable, int] = {}
    for position, item in enumerate(items):
        if seen.setdefault(item, position) != position:
            return seen[item], position
    return None


def position(wanted: str, names: Sequence[str]) -> int | None:
    if wanted in names:
        return names.index(wanted)
    short = key(wanted)
    matches = [index for index, name in enumerate(names) if key(name) == short]
    return matches[0] if len(matches) == 1 else None


def find(wanted: str, names: Sequence[str], owner: str, noun: str = "column") -> int:
    found = position(wanted, names)
    if found is None:
        raise InputError(f"{owner} has no {noun} {wanted!r}. It has {listed(filter(None, names), 24)}.")
    return found


def several(names: Any) -> tuple[str, ...]:
    """None, one name or many, as a tuple."""
    if names is None:
        return ()
    return (str(names),) if isinstance(names, str | int | float | np.number) else tuple(map(str, names))


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:37] + "...")
