"""Checked pairwise scores of objects."""

from collections.abc import Sequence
from dataclasses import dataclass

from atypicality.arrays import FloatArray
from atypicality.sample.origin import Origin


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """A symmetric matrix of scores between named objects. NaN marks a pair that was not scored."""

    values: FloatArray
    names: Sequence[str]
    origin: Origin
    sources: Sequence[str] | None = None
    """Each object's source, when known."""
