"""Labels without what cannot be seen in them."""

import re
import unicodedata

from atypicality.sample.lazy import Coded
from atypicality.sample.packed import Packed

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
_WHOLE = re.compile(r"\d+[.,]0+")


def tidy(cell: str) -> str:
    """A label without what cannot be seen in it, and with 12.0 as 12."""
    if cell.isascii() and cell.isalnum():
        return cell
    text = unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", cell).split()))
    return text.rstrip("0")[:-1] if _WHOLE.fullmatch(text) else text


def tidied(cells: Coded) -> Coded:
    return cells if _are_tidy(Packed.of(cells.texts)) else Coded(list(map(tidy, cells.texts)), cells.codes)


def _are_tidy(cells: Packed) -> bool:
    """Whether `tidy` would certainly change none of the cells, found without a step for each."""
    text = cells.joined
    if " " in text and ("  " in text or cells.start_with(" ").any() or cells.end_with(" ").any()):
        return False
    whole = any(mark in text and f"{mark}0" in text for mark in ".,")
    return text.isprintable() and not whole and unicodedata.is_normalized("NFC", text)
