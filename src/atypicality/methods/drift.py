"""The Gaussian test again, when objects also follow a random walk in the order they were measured."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from atypicality.arrays import FloatArray
from atypicality.methods.gaussian import rotation_tail
from atypicality.methods.objects import Measurements, Objects, Scores
from atypicality.methods.spectrum import TINY, spectrum_of

GAP = 6
"""The steps of the walk between the last known object and the first questioned one."""
RIDGE = 0.05
_NEGLIGIBLE = 1e-4
_CELLS_AT_ONCE = 2**17


class Walks(NamedTuple):
    """For each size of walk tried, how to whiten a case. The cosine transform diagonalises a random walk."""

    sizes: FloatArray
    """The variance of a step, as a multiple of the noise variance."""
    variances: FloatArray
    """Of each cosine coefficient within the two groups."""
    ends: FloatArray
    """The coefficients' part in the step from where the knowns end to where the questioned begin."""
    step_sd: FloatArray


@lru_cache(maxsize=32)
def _walks(n: int, m: int) -> Walks:
    ladder = 30 / 4.0 ** np.arange(40)
    sizes = np.append(0, ladder[ladder * (n + m) ** 2 > 2])
    waves = [(count, np.arange(1, count) * np.pi / (2 * count)) for count in (n, m)]
    walk = sizes[:, None] / np.concatenate([4 * np.sin(angles) ** 2 for _, angles in waves])
    edges = np.concatenate([np.sqrt(2 / count) * np.cos(angles) for count, angles in waves])
    edges[: n - 1] *= (-1.0) ** np.arange(n - 1)
    ends = walk / (1 + walk) * edges
    return Walks(sizes, 1 + walk, ends, np.sqrt(1 / n + 1 / m + ends @ edges + GAP * sizes))


def jump_allowance(size: int) -> float:
    """Instruments also jump, and a few objects may all fall in a quiet spell: believe less of their step."""
    return min(2.2, 1 + (4.7 / (size - 2)) ** 2.5)


def _posterior(within: FloatArray, walks: Walks) -> FloatArray:
    """How likely each size of walk is, from the scatter within the groups alone."""
    dof = within.shape[1]
    energy = np.einsum("cij,cij->ci", within, within) + 1e-100
    scatter = within @ within.mT if dof <= within.shape[2] else within.mT @ within
    ratio = energy.sum(axis=1) ** 2 / (np.einsum("cij,cij->c", scatter, scatter) + 1e-200)
    dimension = np.clip(((dof + 1) * ratio - 2) / np.maximum(dof - ratio, 1e-3), 1, 1000)
    misfit = np.log(walks.variances).sum(axis=1) + dof * np.log(energy @ (1 / walks.variances).T)
    likelihood = np.exp(-0.5 * dimension[:, None] * (misfit - misfit.min(axis=1, keepdims=True)))
    return likelihood / likelihood.sum(axis=1, keepdims=True)


def walk_variance(n: int, m: int, gap: float) -> float:
    """Of the difference between the means of two runs `gap` steps apart, for steps of variance 1."""
    return gap + sum((count - 1) * (2 * count - 1) / (6 * count) for count in (n, m))


def trend_pvalue(objects: Objects) -> float:
    """Whether one group's objects change slowly along their order: its slowest cosines, Bonferroni-adjusted."""
    waves = min(4, max(1, len(objects) // 3))
    coordinates, weights = objects.weighted
    observed = (fft.dct(coordinates, norm="ortho", axis=1)[:, 1 : 1 + waves] ** 2).sum(axis=2)
    return min(1.0, waves * float(rotation_tail(weights, observed, len(objects) - 1).min()))


def drift_pvalues(objects: Objects, n: int) -> FloatArray:
    """For each case, the chance that drift and noise together give so large a step between the groups."""
    size, walks = len(objects), _walks(n, len(objects) - n)
    if size == 3 and isinstance(objects, Scores) and objects.kind != "distance":
        # With no self-score, the one score within the groups says nothing of how large a step is.
        return np.ones(len(objects.values))
    measured = objects if isinstance(objects, Measurements) else None
    values = objects.points if measured is None else measured.columns
    width = objects.points.shape[2]
    within = np.hstack(
        [fft.dct(part, norm="ortho", axis=1)[:, 1:] for part in (values[:, :n], values[:, n:])]
    )
    shift = values[:, n:].mean(axis=1) - values[:, :n].mean(axis=1)
    steps = (shift[:, None] + walks.ends @ within) / (walks.step_sd[:, None] * jump_allowance(size))
    posterior = _posterior(within[..., :width], walks)
    pvalues = np.ones_like(posterior)
    likely = np.argwhere(posterior > _NEGLIGIBLE)
    for part in np.array_split(likely, min(len(likely), 1 + len(likely) * values[0].size // _CELLS_AT_ONCE)):
        case, walk = part.T
        white = np.empty((len(part), size - 1, width))
        np.divide(within[case, :, :width], np.sqrt(walks.variances[walk])[..., None], out=white[:, :-1])
        white[:, -1] = steps[case, walk, :width]
        if measured is not None:
            white /= np.sqrt(np.einsum("cij,cij->cj", white, white) + TINY)[:, None]
        coordinates, weights = spectrum_of(white, centred=False).weighted(RIDGE, size - 1)
        pvalues[case, walk] = rotation_tail(weights, (coordinates[:, -1:] ** 2).sum(axis=2), size - 1)[:, 0]
    pvalues = np.maximum(pvalues, objects.rounding_pvalue(np.arange(n, size)[None]))
    if measured is not None:
        noise = (1 / walks.variances) @ within**2 / (size - 2) + 1e-13
        if measured.squared_steps is not None:
            noise += measured.squared_steps / 12
        # The allowance for jumps covers part of what the single-measurement discount is for.
        ratios = (steps**2 / noise).max(axis=2) * np.sqrt(jump_allowance(size))
        pvalues = np.minimum(pvalues, measured.single.pvalue_of(ratios))
    return (posterior * pvalues).sum(axis=1)
