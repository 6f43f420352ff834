"""What a column's name says about an axis, and about the values along it."""

import re

from atypicality.sample.vocabulary import is_unit, split_unit, words

_AXES = re.compile(
    r"(?:wave ?numbers?|wave ?lengths?|raman ?shift|chemical shift|shift|wellenzahl|wellenlange|nombre d onde"
    r"|longueur d onde|lambda|λ|wn|wl|nm|cm 1|1 cm|m z|mz|2 ?theta|2 θ|two theta|retention time|rt|kev|channel|pixel)\b.*"
)
_MAYBE_AXES = frozenset(
    {"x", "t", "time", "position", "distance", "energy", "frequency", "angle", "mass", "temperature"}
)
_QUANTITIES = re.compile(r"(?i)absorbance|abs|%? ?transmi(?:ttance|ssion)|% ?[tr]|[tr] ?%|%? ?reflectance")


def names_axis(name: str) -> bool:
    return _AXES.fullmatch(" ".join(words(name))) is not None


def may_name_axis(name: str) -> bool:
    """Names that an axis has, but so does a measurement or a row's time stamp."""
    return bool(_MAYBE_AXES.intersection(words(name)[:1]))


def axis_unit(name: str) -> str | None:
    text = " ".join(words(name))
    if re.search(r"\bcm 1\b|\b1 cm\b|^wave ?number|^raman ?shift|^wellenzahl", text):
        return "1/cm"
    last = re.split(r"[ _/]", name)[-1]
    return split_unit(name)[1] or (last if len(last) > 1 and is_unit(last) else None)


def value_unit(name: str) -> str | None:
    """The quantity, where a column is named after it or has it in brackets."""
    bare, unit = split_unit(name)
    found = _QUANTITIES.fullmatch(bare) or _QUANTITIES.fullmatch(unit or "")
    return found[0] if found else None if unit is None or unit.lower().startswith("a") else unit
