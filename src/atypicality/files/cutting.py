"""Lines of text cut into cells all at once, where that gives just what Python's `csv` would."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from atypicality.arrays import BoolArray, IntArray

MOST_SPARE = 100
_NEWLINE, _SPACE, _QUOTE = b'\n "'


class Irregular(Exception):
    """Some line needs a closer look."""


@dataclass(frozen=True)
class Cut:
    data: NDArray[np.uint8]
    """The text in UTF-8, with spaces for its separators, line ends and quotation marks."""
    offsets: IntArray
    """Where each cell starts, row after row, and where the last one ends."""
    filled: BoolArray
    """Which lines are rows, and not blank."""


def cut(text: str, separator: str, width: int) -> Cut:
    """Rows of one width: `width`, or a little more, since some programs end every line with separators."""
    data = text.encode() if text.endswith("\n") else f"{text}\n".encode()
    codes = _single_spaced(data) if separator == " " else np.frombuffer(data, np.uint8)
    ending = codes == _NEWLINE
    line_ends = np.flatnonzero(ending)
    sizes = np.diff(line_ends, prepend=-1)
    filled = sizes > 1
    if not filled.any() or sizes.max() > 100 * width + 1000:
        raise Irregular
    ending |= codes == ord(separator)
    plain = codes.copy()
    if b'"' in data:
        quotes = np.flatnonzero(codes == _QUOTE)
        ending[_quoted(quotes, ending)], plain[quotes] = False, _SPACE
    plain[line_ends], ending[line_ends[~filled]] = _SPACE, False
    ends = np.flatnonzero(ending)
    own = len(ends) // np.count_nonzero(filled)
    if not (width <= own <= width + MOST_SPARE and np.array_equal(ends[own - 1 :: own], line_ends[filled])):
        raise Irregular
    plain[ends] = _SPACE
    return Cut(plain, np.concatenate([[0], ends], dtype=np.int32), filled)


def _quoted(quotes: IntArray, ending: BoolArray) -> IntArray:
    """The positions between quotation marks, each pair of which must enclose a whole cell."""
    opening, closing = quotes[::2], quotes[1::2]
    # The last byte is a newline, which comes round to stand before the first.
    if len(quotes) % 2 or not (ending[opening - 1].all() and ending[closing + 1].all()):
        raise Irregular
    sizes = closing - opening
    return np.arange(sizes.sum()) + np.repeat(closing - np.cumsum(sizes), sizes)


def _single_spaced(data: bytes) -> NDArray[np.uint8]:
    """Lines with one space between their cells, and none at either end."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    for neighbour, edge in ((-1, _SPACE), (1, _NEWLINE)):
        beside = np.roll(codes, neighbour)
        spare = (codes == _SPACE) & ((beside == _NEWLINE) | (beside == edge))
        codes = codes[~spare] if spare.any() else codes
    return codes
