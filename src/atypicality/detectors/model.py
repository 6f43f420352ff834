"""What a detector learns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from atypicality.arrays import FloatArray

POSITIVE = "positive"
"""Marks a field that is not empty and is above zero throughout."""
MOST_COMPARED = 300_000
"""The most training rows for a detector that compares every pair of them."""
FEW = 40
"""Training rows up to which no approximation is safe, and they are too few to show their own tail."""


class Model(ABC):
    """A frozen dataclass of numbers and arrays, which is all that a saved detector holds of it.

    A field's annotation names its axes, and a saved file is held to them. Axes of one name agree, except
    "any"; "features" is the width of the input, and "joint" one more.
    """

    refit_up_to: ClassVar[int] = FEW
    """Training rows up to which each is left out by a whole new fit, rather than by `left_out`."""

    @property
    def coherent(self) -> bool:
        """Whatever a saved file must satisfy besides its fields' shapes."""
        return True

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
