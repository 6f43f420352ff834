"""What a detector learns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import field
from typing import Any

from atypicality.arrays import FloatArray


class Model(ABC):
    """A frozen dataclass of numbers and arrays, which is all that a saved detector holds of it."""

    @abstractmethod
    def remoteness(self, rows: FloatArray) -> FloatArray:
        """Zero or more, and about proportional to distance from the training rows once that is large."""

    @abstractmethod
    def score(self, remoteness: FloatArray) -> FloatArray:
        """The method's own score, which falls as remoteness grows."""

    @abstractmethod
    def boundary(self) -> float:
        """The remoteness of the textbook boundary."""

    def left_out(self, rows: FloatArray) -> FloatArray | None:
        """Each training row's remoteness under a fit without it, if that is known without fitting again."""
        return None


Learner = Callable[[FloatArray], Model]


def shaped(*axes: str, below: str | None = None, positive: bool = False) -> Any:
    """A field's shape, which a saved file is held to. Axes of one name agree; 'features' is the input's width.

    `below` makes it an array of indices along that axis.
    """
    return field(metadata={"axes": axes, "below": below, "positive": positive})
