"""The solver's view of the training rows."""

from dataclasses import dataclass

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.svm.kernels import Kernel


@dataclass(frozen=True, eq=False)
class Gram:
    """The kernel matrix of the training rows, computed only in the parts asked for."""

    kernel: Kernel
    points: FloatArray
    """The rows as the kernel takes them, or the matrix itself if that is precomputed."""

    def __len__(self) -> int:
        return len(self.points)

    @property
    def given(self) -> bool:
        return self.kernel.name == "precomputed"

    def among(self, chosen: IntArray) -> "Gram":
        return Gram(self.kernel, self.points[np.ix_(chosen, chosen)] if self.given else self.points[chosen])

    def whole(self) -> FloatArray:
        return self.points if self.given else self.kernel.square(self.points)

    def diagonal(self) -> FloatArray:
        return self.points.diagonal() if self.given else self.kernel.diagonal(self.points)

    def columns(self, chosen: IntArray) -> FloatArray:
        return self.kernel.matrix(self.points, self.points[chosen])

    def product(self, chosen: IntArray, weights: FloatArray) -> FloatArray:
        """The chosen columns, times their weights."""
        if self.given:
            return self.points @ np.bincount(chosen, weights, len(self))
        return self.kernel.product(self.points, self.points[chosen], weights)
