"""The most different single measurement, which a test of the whole profile would dilute."""

import numpy as np
from scipy import special

from atypicality.arrays import FloatArray, IntArray
from atypicality.methods.objects import Measurements, contrast_scale, group_sums
from atypicality.methods.relabelling import Relabellings

DISCOUNT = 1.5
"""Every t statistic is divided by this, because one column's tails are rarely Gaussian."""


class SingleMeasurement:
    """Bonferroni t-tests, made stricter when the case's own columns show heavy tails."""

    def __init__(self, objects: Measurements) -> None:
        self.objects, self.size = objects, len(objects)
        # The middle object's most extreme cell measures the tails without any label or any one outlier.
        extremes = np.sort(self._ratios(objects.columns, 1).max(axis=2), axis=1)
        usual = special.fdtrc(1, self.size - 2, extremes[:, (self.size - 1) // 2, None])
        self.multiplicity = np.maximum(objects.varying, np.log(2) / np.maximum(usual, 1e-100))

    def _ratios(self, sums: FloatArray, m: int, columns: slice | IntArray = slice(None)) -> FloatArray:
        steps = self.objects.squared_steps
        rounding = 1e-13 + (0 if isinstance(steps, float) else steps[..., columns] / 12)
        between = sums * sums * contrast_scale(self.size, m)
        return between / (np.maximum(self.size - between, 0) / (self.size - 2) + rounding)

    def pvalue_of(self, ratio: FloatArray) -> FloatArray:
        return np.minimum(self.multiplicity * special.fdtrc(1, self.size - 2, ratio / DISCOUNT**2), 1)

    def pvalues(self, chosen: IntArray, caution: float = 1) -> FloatArray:
        """For each case and each line of `chosen`. `caution` multiplies the discount."""
        ratios = self._ratios(group_sums(self.objects.columns, chosen), chosen.shape[1])
        return self.pvalue_of(ratios.max(axis=2) / caution**2)

    def raise_extremities(self, extremities: FloatArray, lines: Relabellings, exact: bool) -> FloatArray:
        """Each labelling's extremity, or its single-measurement normal score if that is larger.

        Unless `exact`, scores that cannot reach the observed labelling's are left out: its rank is the same.
        """
        m, columns = lines.chosen.shape[1], self.objects.columns
        if m == 1:
            ratios = self._ratios(lines.sums(columns), m).max(axis=2)
            return np.maximum(extremities, -special.ndtri(self.pvalue_of(ratios) + 1e-300))
        own = -special.ndtri(self.pvalues(lines.chosen[:1]) + 1e-300)
        bar = np.full_like(own, -3.0) if exact else np.maximum(extremities[:, :1], own) - 1e-6
        # Above this ratio the score could reach the bar.
        needed = (DISCOUNT * special.stdtrit(self.size - 2, special.ndtr(-bar) / self.multiplicity / 2)) ** 2
        needed = np.where(bar < 30, needed, 0)
        ordered = np.sort(columns, axis=1)
        reach = np.maximum(ordered[:, -m:].sum(1, keepdims=True), -ordered[:, :m].sum(1, keepdims=True))
        live = np.flatnonzero((self._ratios(reach, m)[:, 0] >= needed).any(axis=0))
        if not len(live):
            return extremities
        values, ratios = lines.arranged(self.objects, columns[..., live]), np.zeros_like(extremities)
        for block in lines.column_blocks(len(values), len(live)):
            sums = lines.sums(values[..., block])
            if self.objects.steps is None:
                sums = np.maximum(sums.max(axis=2), -sums.min(axis=2))[..., None]
            ratios = np.maximum(ratios, self._ratios(sums, m, live[block]).max(axis=2))
        contenders = np.flatnonzero((ratios >= needed).any(axis=0))
        scores = -special.ndtri(self.pvalue_of(ratios[:, contenders]) + 1e-300)
        raised = extremities.copy()
        raised[:, contenders] = np.maximum(extremities[:, contenders], scores)
        return raised
