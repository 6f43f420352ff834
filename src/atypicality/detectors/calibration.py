"""P-values: the rank of a row's remoteness among the out-of-sample remoteness of the training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.detectors.model import shaped
from atypicality.methods.gaussian import gaussian_pvalues, single_measurement
from atypicality.methods.objects import Measurements
from atypicality.methods.quadratic import SMALLEST_PVALUE
from atypicality.methods.resolution import resolution

FEW = 40
"""Training rows up to which they are too few to show their own tail."""
_TIE = 1 + 1e-9
_LEAST = 1e-30
_STEEPEST, _STEEPEST_OF_FEW = 20, 8
"""No tail is trusted to fall faster than these powers of the remoteness."""
_SPIKE, _SPIKE_DISCOUNT = 8, 4
_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Calibration:
    """Ranks have a floor of 1/(n + 1). A row beyond every training row goes below it by one of two tails.

    With many rows it is the power law that the most remote of them follow, which is cautious for lighter
    tails. With few it is the comparison test's Gaussian tail.
    """

    ordered: FloatArray = shaped("calibration", positive=True)
    """Out-of-sample remoteness, from least to greatest."""
    rows: FloatArray = shaped("few", "any")
    """The training rows if the Gaussian tail is used; otherwise none."""

    @classmethod
    def of(cls, left_out: FloatArray, rows: FloatArray | None = None) -> Self:
        few = rows if rows is not None and len(rows) <= FEW else np.empty((0, 0))
        return cls(np.sort(np.maximum(left_out, _LEAST)), few)

    def pvalues(self, remoteness: FloatArray, rows: FloatArray | None = None) -> FloatArray:
        size = len(self.ordered)
        pvalues = (size + 1 - self.ordered.searchsorted(remoteness / _TIE)) / (size + 1)
        beyond = remoteness / _TIE > self.ordered[-1]
        excess = np.log(np.maximum(remoteness, self.ordered[-1])) - np.log(self.ordered[-1])
        if rows is not None and len(self.rows):
            tail = np.exp(-_STEEPEST_OF_FEW * excess) / (size + 1)
            tail[beyond] = np.maximum(tail[beyond], self._each(gaussian_pvalues, rows[beyond]))
            # Among many features, one that is far out hardly moves the score.
            spiked = (np.abs(rows - self.rows.mean(axis=0)) > _SPIKE * self.rows.std(axis=0)).any(axis=1)
            spikes = _SPIKE_DISCOUNT * self._each(_single_pvalues, rows[spiked])
            pvalues[spiked] = np.where(spikes < 1 / (size + 1), spikes, pvalues[spiked])
        else:
            count, total = self._tail()
            tail = (1 + excess / total) ** -count / (size + 1)
        return np.maximum(np.where(beyond, np.minimum(pvalues, tail), pvalues), SMALLEST_PVALUE)

    def limit(self, alpha: float) -> float:
        """The remoteness that a row must pass for p ≤ alpha. Only the Gaussian tail asks for more."""
        share = alpha * (len(self.ordered) + 1)
        if share * _TIE >= 1 or len(self.rows):
            return float(self.ordered[-min(max(int(share * _TIE), 1), len(self.ordered))] * _TIE)
        count, total = self._tail()
        return float(self.ordered[-1] * np.exp(min(total * (share ** (-1 / count) - 1), 200)))

    def _tail(self) -> tuple[int, float]:
        """How many remote rows the power law is fitted to, and their summed log excess (Hill, 1975).

        Under a power law, (1 + excess / total)^−count is exactly the chance of a further log excess.
        """
        count = min(max(len(self.ordered) // 4, 2), len(self.ordered) - 1, 100)
        logs = np.log(self.ordered[-count - 1 :])
        return count, max(float((logs - logs[0]).sum()), count / _STEEPEST)

    def _each(self, test: Callable[[Measurements, IntArray], FloatArray], rows: FloatArray) -> FloatArray:
        """A test of each row, as the one questioned object, against the training rows."""
        size, width = self.rows.shape
        pvalues, block = np.empty(len(rows)), max(1, _CELLS_AT_ONCE // self.rows.size)
        for start in range(0, len(rows), block):
            lone = rows[start : start + block, None]
            cases = np.concatenate([np.broadcast_to(self.rows, (len(lone), size, width)), lone], axis=1)
            objects = Measurements(cases, width, resolution(self.rows))
            pvalues[start : start + block] = test(objects, np.array([[size]]))[:, 0]
        return pvalues


def _single_pvalues(objects: Measurements, chosen: IntArray) -> FloatArray:
    return single_measurement(objects).pvalues(chosen)


def outlier_pvalues(left_out: FloatArray, rows: FloatArray | None = None) -> FloatArray:
    """The training rows' own p-values.

    Their ranks alone would flag a fixed share, whether the set is clean or a third of it is wild. So rows
    beyond a wide gap are judged against the rest, and the rest must be remote as well as highly ranked.
    """
    order = left_out.argsort()
    ordered = np.maximum(left_out[order], _LEAST)
    kept = len(order) - stragglers(ordered)
    pvalues = np.ones(len(order))
    pvalues[:kept] = 1 - ordered[:kept].searchsorted(ordered[:kept] / _TIE) / kept
    bulk = max(2, kept * 4 // 5)
    unlikeness = Calibration.of(ordered[:bulk]).pvalues(ordered[bulk:kept]) * (bulk + 1) * (1 - bulk / kept)
    pvalues[bulk:kept] = np.maximum(pvalues[bulk:kept], unlikeness)
    # The most remote row is always judged against the rest, since it alone can go below the floor unaided.
    kept = min(kept, len(order) - 1)
    rest, far = (None, None) if rows is None else (rows[order[:kept]], rows[order[kept:]])
    alone = Calibration.of(ordered[:kept], rest).pvalues(ordered[kept:], far)
    pvalues[kept:] = np.where(alone < 0.1 / len(order), alone, np.maximum(alone, pvalues[kept:] * (pvalues[kept:] < 1)))
    return pvalues[order.argsort()]


def stragglers(ordered: FloatArray, level: float = 0.01) -> int:
    """How many of the most remote rows, up to 45%, lie beyond a gap too wide for the tail below it.

    Under a power law the gaps between logarithms, each times its rank, are independent and alike (Rényi, 1953).
    """
    size = len(ordered)
    gaps = -np.diff(np.log(np.maximum(ordered[::-1], _LEAST)))
    outside = np.arange(1, int(0.45 * size) + 1)
    count = np.minimum(np.maximum((size - outside) // 4, 2), size - 1 - outside)
    if not len(outside) or count.min() < 1:
        return 0
    # The yardstick is the tail that the rows below would have if the rows above were not there.
    plain, ranked = np.append(0, gaps.cumsum()), np.append(0, (gaps * np.arange(1, size)).cumsum())
    total = ranked[outside + count] - ranked[outside] - outside * (plain[outside + count] - plain[outside])
    total = np.maximum(total, count / _STEEPEST)
    weight = np.minimum(outside, np.maximum(count, 1)) ** 0.5
    wide = (1 + weight * gaps[outside - 1] / total) ** -count <= level
    return int(outside[wide].max(initial=0))
