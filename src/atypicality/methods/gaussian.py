"""P-values that are exact for Gaussian objects of any covariance and dimension."""

import numpy as np
from scipy import special

from atypicality.arrays import FloatArray, IntArray
from atypicality.methods.objects import Measurements, Objects
from atypicality.methods.quadratic import SMALLEST_PVALUE, positive_part_probability
from atypicality.methods.relabelling import contrast_scale, group_sums
from atypicality.methods.spectrum import Spectrum


def rotation_tail(weights: FloatArray, observed: FloatArray, dimension: int) -> FloatArray:
    """P(Σ f·u² ≥ observed) for u uniform on a sphere of `dimension` axes; missing weights f are zero.

    `weights` is (cases, axes) and `observed` is (cases, lines).
    """
    threshold = observed - 1e-12 * weights.max(axis=1, keepdims=True)
    differences = weights[:, None] - threshold[..., None]
    counts = np.ones(weights.shape[1])
    if dimension > len(counts):
        differences = np.concatenate([differences, -threshold[..., None]], axis=2)
        counts = np.append(counts, dimension - len(counts))
    return positive_part_probability(differences.reshape(-1, len(counts)), counts).reshape(observed.shape)


def shift_pvalues(weighted: Spectrum, chosen: IntArray) -> FloatArray:
    """The test of a difference in mean between each line of `chosen` and the other objects."""
    size, sums = weighted.coordinates.shape[1], group_sums(weighted.coordinates, chosen)
    observed = np.vecdot(sums, sums) * contrast_scale(size, chosen.shape[1])
    return rotation_tail(weighted.eigenvalues, observed, size - 1)


def remoteness_pvalues(remoteness: FloatArray, lone: IntArray) -> FloatArray:
    """One-sided t-test of an object's mean score against the others': exact under the score model."""
    size = remoteness.shape[1]
    centred = remoteness - remoteness.sum(axis=1, keepdims=True) / size
    total = np.vecdot(centred, centred)[:, None]
    excess = centred[:, lone] * contrast_scale(size, 1) ** 0.5
    within = np.maximum(total - excess**2, 1e-15 * total + 1e-300) / (size - 2)
    return special.stdtr(size - 2, -excess / np.sqrt(within))


def _uneven_noise_pvalues(objects: Objects, lone: IntArray) -> FloatArray:
    """In many dimensions the rotation tail expects all objects to be equally noisy, and real ones are not.

    So a lone object must also stand out against how much the others' remoteness varies.
    """
    pvalues = remoteness_pvalues(objects.remoteness, lone)
    if objects.weighted is objects.spectrum:
        return pvalues
    coordinates, eigenvalues = objects.weighted
    weighted = remoteness_pvalues(np.vecdot(coordinates, coordinates), lone)
    several_axes = eigenvalues.sum(axis=1) > (1 + 1e-9) * eigenvalues.max(axis=1)
    return np.minimum(pvalues, weighted) * several_axes[:, None]


def lenient_pvalues(objects: Objects) -> FloatArray:
    """For the last object alone: the smallest p-value that one of the Gaussian models would give."""
    last = np.array([[len(objects) - 1]])
    pvalues = shift_pvalues(objects.weighted, last)
    if objects.weighted is objects.spectrum:
        pvalues = np.minimum(pvalues, remoteness_pvalues(objects.remoteness, last[0]))
    return np.maximum(pvalues, objects.rounding_pvalue(last))[:, 0]


def _price(dof: int, m: int) -> float:
    """What the smaller of two tails is multiplied by. With many objects, the discount has paid already."""
    # A lone object's tails are not tamed by averaging, and four knowns or fewer cannot show how heavy they are.
    lone = min(2, (3.6 / dof) ** 1.5) if m == 1 else 1
    return max(1 + 1 / (3 * dof**1.5), lone)


def gaussian_pvalues(objects: Objects, chosen: IntArray, caution: float = 1) -> FloatArray:
    """A shift of the whole profile or of one measurement, for each case and each line of `chosen`."""
    pvalues = shift_pvalues(objects.weighted, chosen)
    if chosen.shape[1] == 1:
        pvalues = np.maximum(pvalues, _uneven_noise_pvalues(objects, chosen[:, 0]))
    pvalues = np.maximum(pvalues, objects.rounding_pvalue(chosen))
    if isinstance(objects, Measurements):
        price = np.where(objects.varying > 1, _price(len(objects) - 2, chosen.shape[1]), 1)
        pvalues = np.minimum(np.minimum(pvalues, objects.single.pvalues(chosen, caution)) * price, 1)
    return np.maximum(pvalues, SMALLEST_PVALUE)


def cauchy_combination(pvalues: FloatArray, weights: FloatArray) -> FloatArray:
    """One p-value from dependent ones, along the last axis (Liu and Xie 2020)."""
    return np.arctan2(1, 1 / np.tan(np.pi * np.minimum(pvalues, 0.99)) @ weights) / np.pi
