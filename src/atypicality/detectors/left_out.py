"""Out-of-sample remoteness of the training rows."""

import numpy as np

from atypicality import progress
from atypicality.arrays import FloatArray, IntArray
from atypicality.detectors.model import FEW, Learner, Model
from atypicality.detectors.scaling import Scaling, stretch


def part(rows: FloatArray, chosen: IntArray, training: IntArray, pairwise: bool) -> FloatArray:
    """The chosen rows, as a model of the rows `training` takes them. Scores end with the self-score."""
    return rows[np.ix_(chosen, np.append(training, -1))] if pairwise else rows.take(chosen, axis=0)


def left_out_remoteness(
    model: Model,
    learner: Learner,
    rows: FloatArray,
    scaled: FloatArray,
    scaling: Scaling | None,
    pairwise: bool,
    groups: IntArray | None,
) -> FloatArray:
    """Few rows or groups are left out one by one. Many use the model's own formula, or else folds.

    Rows of one group are left out together.
    """
    units = np.arange(len(rows)) if groups is None else groups

    def refitted(table: FloatArray, most: int, whole: Scaling | None) -> FloatArray:
        count = min(most, int(units.max()) + 1)
        folds, remoteness = units % count, np.empty(len(table))
        for fold in progress.track(range(count), "Calibrating", count):
            inside, outside = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            training, held = part(table, inside, inside, pairwise), part(table, outside, inside, pairwise)
            if whole is not None:
                own = Scaling.of(training, whole.surprise)
                training, held = own(training), own(held)
            remoteness[outside] = learner(training).remoteness(held)
        return remoteness

    if units.max() < model.refit_up_to:
        return refitted(rows, FEW if len(rows) < 1000 else 10, scaling)
    remoteness = model.left_out(scaled) if groups is None else None
    if remoteness is None:
        # The folds share one scaling, or a wild row would make its whole fold look remote.
        remoteness = refitted(scaled, 10 if len(rows) < 1000 else 5, None)
    return remoteness if scaling is None else remoteness * stretch(scaled, groups)
