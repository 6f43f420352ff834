"""The default test: the rank among relabellings, continued below its floor by the rotation tail."""

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.methods.gaussian import cauchy_combination, gaussian_pvalues
from atypicality.methods.method import Method, Outcome, for_each, from_pvalues
from atypicality.methods.objects import Measurements, Objects
from atypicality.methods.relabelling import arranged, rank_of_first, relabellings, standard_scores
from atypicality.methods.spectrum import TINY

_LONE_TAILS_UP_TO = 20


def extremities(objects: Objects, n: int, exact: bool = True) -> FloatArray:
    """For each labelling, the largest of its standardised shift, spread and single measurement."""
    m = len(objects) - n
    lines = relabellings(n, m)
    order = objects.order_for(lines)
    points = arranged(objects.weighted.coordinates, order)
    leverages = np.vecdot(points, points)
    if m == 1:
        extremity = standard_scores(leverages[:, ::-1])
    else:
        spread = standard_scores(lines.sums(leverages[..., None])[:, 0])
        # On few axes a shift inflates the spread too, and the test would pay twice for one difference.
        weights = objects.weighted.eigenvalues
        handicap = (weights.max(axis=1) / (weights.sum(axis=1) + TINY))[:, None] ** 2
        spread = (np.abs(spread) if m == n else spread) - handicap
        extremity = np.maximum(standard_scores(lines.squared_lengths(points)), spread)
    if isinstance(objects, Measurements):
        return objects.single.raise_extremities(extremity, lines, order, exact)
    return extremity


def lone_extremities(objects: Objects) -> FloatArray:
    """Each object's extremity against all the others, in the objects' own order."""
    return extremities(objects, len(objects) - 1)[:, ::-1]


def tail(objects: Objects, n: int, caution: float = 1) -> FloatArray:
    """The Gaussian p-value of the observed labelling."""
    m = len(objects) - n
    lines = relabellings(n, m)
    group = gaussian_pvalues(objects, lines.chosen[:1], caution)
    if m == 1 or len(lines) >= _LONE_TAILS_UP_TO:
        return group[:, 0]
    # Questioned objects from several other sources share no shift, and so few cannot show it by rank.
    each = for_each(objects, n, lambda lone: tail(lone, n, caution))
    return cauchy_combination(np.hstack([group, each]), np.append(0.5, np.full(m, 0.5 / m)))


def test(objects: Objects, n: int) -> Outcome:
    extremity = extremities(objects, n, exact=False)
    rank = rank_of_first(extremity)
    pvalues = rank / extremity.shape[1]
    if (first := rank == 1).any():
        pvalues[first] = np.minimum(pvalues[first], tail(objects.cases(first), n))
    return from_pvalues(pvalues)


ROTATION = Method("rotation", "rotation test", test)
