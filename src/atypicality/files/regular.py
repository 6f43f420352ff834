"""Lines of text that are all alike, parsed at NumPy's speed."""

from collections import defaultdict
from itertools import count

import numpy as np

from atypicality.files.grid import Block, Shape
from atypicality.sample.lazy import Coded
from atypicality.sample.numerals import numbers_of
from atypicality.sample.table import is_whole

POINT = "\x07"
"""Stands in for points while decimal commas are turned into them."""


def regular_block(text: str, separator: str, shape: Shape, first_row: int) -> Block | None:
    """None if any line needs a closer look: it is blank, has another width, or has text for a number."""
    commas = shape.mark == ","
    if commas and (separator == "," or POINT in text):
        return None
    lines = (text.replace(".", POINT).replace(",", ".") if commas else text).removesuffix("\n").split("\n")
    if (
        lines[-1].count('"') % 2
        or not lines[0].strip()
        or len(text) > len(lines) * (100 * shape.width + 1000)
    ):
        return None
    spare = 0 if separator == " " or '"' in lines[0] else max(lines[0].count(separator) + 1 - shape.width, 0)
    if spare > 100 or len(shape.texts) == shape.width:
        return None
    # A cell of text is parsed as its position among its column's distinct texts.
    worded = shape.texts.union(range(shape.width, shape.width + spare))
    seen: dict[int, dict[str, int]] = {column: defaultdict(count().__next__) for column in worded}
    try:
        numbers = np.loadtxt(
            lines,
            comments=None,
            delimiter=None if separator == " " else separator,
            converters={column: positions.__getitem__ for column, positions in seen.items()},
            quotechar='"' if '"' in text else None,
            ndmin=2,
        )
    except ValueError:
        return None
    # A label such as 1.10 must keep its text, or it would be taken for 1.1.
    if numbers.shape != (len(lines), shape.width + spare) or not is_whole(
        numbers[:, list(shape.labels - worded)]
    ):
        return None
    texts = {}
    for column, positions in seen.items():
        cells = (
            [cell.replace(".", ",").replace(POINT, ".") for cell in positions] if commas else list(positions)
        )
        if '"' in "".join(cells) or (column >= shape.width and "".join(cells).strip()):
            return None
        if column < shape.width:
            texts[column] = Coded(cells, numbers[:, column].astype(np.intp))
            numbers[:, column] = numbers_of(texts[column], shape.mark)
    return Block(numbers[:, : shape.width], texts, np.arange(first_row, first_row + len(lines)))
