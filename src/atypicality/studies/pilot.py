"""A source to plan with, learnt from a few objects that were measured beforehand."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.errors import InputError
from atypicality.methods.material import Material, Recipe
from atypicality.methods.measurements import Measurements
from atypicality.methods.resolution import RELATIVE_NOISE
from atypicality.sample.intake import as_sample
from atypicality.sample.matching import match
from atypicality.sample.sources import check_one_source
from atypicality.studies.scenarios import NormalSource, Rounding
from atypicality.text import counted, listed

FEWEST_OBJECTS = 5
MOST_FEATURES = 5000
_COARSE = 0.5
"""A step of fewer standard deviations costs hardly any power."""


def from_pilot(pilots: Sequence[Any], recipe: Recipe) -> NormalSource:
    """One pilot gives the features' correlations. A second, of another source, also gives the difference."""
    samples = match(*(as_sample(pilot, "pilot objects") for pilot in pilots))
    name = listed(dict.fromkeys(sample.origin.name for sample in samples))
    for sample in samples:
        check_one_source(sample)
    materials = [Material.of([sample], recipe) for sample in samples]
    groups = [np.asarray(material.rows) for material in materials]
    residuals = np.vstack([rows - rows.mean(axis=0) for rows in groups])
    dof = len(residuals) - len(groups)
    if dof < FEWEST_OBJECTS - 1:
        needed = FEWEST_OBJECTS + len(groups) - 1
        raise InputError(
            f"{name}: a plan needs {needed} pilot objects to see their spread; got {len(residuals)}."
        )
    spreads = np.sqrt((residuals**2).sum(axis=0) / dof)
    varies = spreads > RELATIVE_NOISE * np.abs(np.vstack(groups)).max(axis=0)
    if not 0 < varies.sum() <= MOST_FEATURES:
        raise InputError(
            f"{name}: a plan needs 1 to {MOST_FEATURES:,} measurements that vary; got {varies.sum():,}."
        )
    notes = [
        f"Objects are taken to be normal and not to drift, with the correlations of {len(residuals):,} pilot objects "
        f"in {counted(int(varies.sum()), 'measurement')}. The intervals do not cover the pilot's own uncertainty."
    ]
    if not varies.all():
        notes.append(
            f"Left out for not varying within the pilot: {counted(int((~varies).sum()), 'measurement')}."
        )
    if len(groups) == 1:
        direction = np.ones(varies.sum())
        notes.append("The other source is higher by the shift in every measurement.")
    else:
        observed = (groups[1].mean(axis=0) - groups[0].mean(axis=0))[varies] / spreads[varies]
        direction = _without_noise(observed, sum(1 / len(rows) for rows in groups), dof)
        notes.append(
            f"The two pilots differ by {_size(observed):.2g} SD (root mean square over the measurements), of which "
            f"{_size(direction):.2g} SD is more than noise would give. The plan is for the latter."
        )
    # A transform such as the derivative can leave fewer columns, which then have no names.
    names = samples[0].measurements if len(samples[0].measurements) == len(spreads) else ()
    named = {name: float(spread) for name, spread, used in zip(names, spreads, varies, strict=False) if used}
    standardised, rounding = residuals[:, varies] / spreads[varies], None
    if isinstance(first := materials[0].objects, Measurements) and first.steps is not None:
        steps = first.steps[: first.count][varies] / spreads[varies]
        if (coarse := steps >= _COARSE).any():
            rounding = Rounding(steps * coarse, standardised[0])
            notes.append(f"Rounded as coarsely as the pilot: {counted(int(coarse.sum()), 'measurement')}.")
    return NormalSource(direction, _loadings(standardised, dof), notes, named, rounding)


def _size(difference: FloatArray) -> float:
    return float(np.sqrt(np.mean(difference**2)))


def _without_noise(observed: FloatArray, noise_variance: float, dof: int) -> FloatArray:
    """Scaled so that its squared length is unbiased: noise and estimated SDs both lengthen a difference."""
    squared = _size(observed) ** 2
    return observed * np.sqrt(max(squared * (dof - 2) / dof - noise_variance, 0) / (squared + 1e-300))


def _loadings(standardised: FloatArray, dof: int) -> FloatArray:
    """Of correlations shrunk so that their mean square is what the source's would be, not the few rows'."""
    features = standardised.shape[1]
    _, lengths, axes = np.linalg.svd(standardised / np.sqrt(dof), full_matrices=False)
    if features == 1:
        return np.empty((0, 1))
    mean_square = (np.sum(lengths**4) - features) / (features * (features - 1))
    # Uncorrelated features have a mean squared sample correlation of 1 / dof.
    kept = np.sqrt(max(mean_square * dof - 1, 0) / ((dof - 1) * max(mean_square, 1e-300)))
    return np.sqrt(min(kept, 1)) * lengths[:dof, None] * axes[:dof]
