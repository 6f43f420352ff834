"""Samples made alike in how they were measured and stored, which a test would take for a difference of source."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from atypicality.arrays import FloatArray, IntArray
from atypicality.sample.labels import having
from atypicality.sample.lazy import pick
from atypicality.sample.names import first_rows
from atypicality.sample.sample import Sample
from atypicality.sample.units import column_keys
from atypicality.sample.vocabulary import Role
from atypicality.text import counted, listed

_UNEVEN = 1.25
"""Four replicates against five hardly show."""


def evened(samples: Sequence[Sample]) -> tuple[Sequence[Sample], tuple[str, ...]]:
    """Matched samples with one precision and one limit of detection, and what the reader must be told."""
    samples, notes = _on_one_limit(samples)
    if len({sample.single_precision for sample in samples}) > 1:
        samples = _in_single_precision(samples)
    return samples, notes


def _in_single_precision(samples: Sequence[Sample]) -> list[Sample]:
    """72.1 is another number once rounded, and a constant column would make that decisive."""
    with np.errstate(over="ignore"):
        rounded = [sample.values.astype(np.float32) for sample in samples]
    held = np.all(
        [(r == s.values).all(axis=0) for s, r in zip(samples, rounded, strict=True) if s.single_precision],
        axis=0,
    )
    return [
        replace(s, values=np.where(held & np.isfinite(r), r, s.values))
        for s, r in zip(samples, rounded, strict=True)
    ]


def highest_limits(samples: Sequence[Sample]) -> FloatArray:
    """A row for each measurement: its highest stated limit and the number put for that, or zeros."""
    return np.array(
        [
            max(sample.limits.get(name, (0, 0)) for sample in samples)
            for name in column_keys(samples[0].measurements)
        ],
        dtype=float,
    )


def _on_one_limit(samples: Sequence[Sample]) -> tuple[Sequence[Sample], tuple[str, ...]]:
    """Below the highest limit, no value can be told from a cell that states that limit."""
    if not any(sample.limits for sample in samples):
        return samples, ()
    limits, stand_ins = highest_limits(samples).T
    moved = [(sample.values < limits) & (limits > 0) & (sample.values != stand_ins) for sample in samples]
    changed = np.flatnonzero(np.vstack(moved).any(axis=0))
    names = listed(f"{samples[0].measurements[column]} (<{limits[column]:g})" for column in changed.tolist())
    note = f"The limits of detection differ, so all values below the highest are taken as equal: {names}."
    evened = [
        replace(s, values=np.where(cells, stand_ins, s.values))
        for s, cells in zip(samples, moved, strict=True)
    ]
    return evened, (note,) if names else ()


def on_limits_of(training: Sample, new: Sample) -> Sample:
    """For a detector, whose training values must stay as they are, since it may be saved.

    In a measurement that is mostly undetected there, new values below either limit get the same number.
    """
    values, names = new.values, []
    for column, name in enumerate(column_keys(training.measurements) if training.limits else ()):
        if name not in training.limits:
            continue
        (limit, stand_in), (highest, own) = training.limits[name], new.limits.get(name, (0, np.nan))
        moved = ((values[:, column] < max(limit, highest)) | (values[:, column] == own)) & (
            values[:, column] != stand_in
        )
        if np.mean(training.values[:, column] == stand_in) > 0.5 and moved.any():
            values = values.copy() if values is new.values else values
            values[moved, column] = stand_in
            names.append(training.measurements[column])
    note = f"Values below the limit of detection are taken as equal to those in training: {listed(names)}."
    return replace(new, values=values).noting(note) if names else new


def replicate_counts(sample: Sample) -> IntArray | None:
    """Of each object. None if its rows may be means already."""
    if sample.objects is not None:
        return np.bincount(sample.objects)
    counters = having(sample.labels, Role.REPLICATE)
    return np.ones(len(sample), int) if counters and set(sample.labels[counters[0]]) == {"1"} else None


def common_replicates(samples: Sequence[Sample]) -> tuple[int | None, tuple[str, ...]]:
    """For the known, the questioned and perhaps a population's rows: the most replicates that an object may use.

    A mean of fewer is noisier, and would stand apart for that alone. None if all may be used.
    """
    if all(sample.objects is None for sample in samples):
        return None, ()
    known, questioned, *population = counts = list(map(replicate_counts, samples))
    if questioned is None:
        note = (
            "The known objects are means of replicates, but each questioned one is a single row. Unless that is a "
            "mean of as many, it is noisier, and more likely to be excluded wrongly: number it as replicate 1."
        )
        return None, (note,) if known is not None and known.max() > 1 else ()
    fewest = int(np.sort(questioned)[len(questioned) // 5])
    # Noisier knowns make the test cautious, as long as they are the larger group and the only yardstick.
    if known is not None and (population or len(known) <= len(questioned)):
        fewest = min(fewest, median_low(known.tolist()))
    most = max(median_low(each.tolist()) for each in counts if each is not None)
    if most <= _UNEVEN * fewest:
        return None, ()
    note = (
        f"Some objects have {counted(fewest, 'replicate')} and others {most}. A mean of fewer is noisier, and would "
        f"stand apart for that alone, so the tests use no more than the first {fewest} of any object."
    )
    return fewest, (note,)


def with_few_replicates(sample: Sample) -> tuple[str, ...]:
    """For a screening, which cannot cut every object down to the poorest one's replicates."""
    if sample.objects is None:
        return ()
    counts = np.bincount(sample.objects)
    few = first_rows(sample.objects)[_UNEVEN * counts < median_low(counts.tolist())]
    note = (
        f"With fewer replicates than most, these are noisier and may stand apart for that alone: "
        f"{listed(pick(sample.names, few))}."
    )
    return (note,) if len(few) else ()
