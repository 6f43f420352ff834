"""Rows entered twice, which would otherwise look like perfect repeatability."""

import numpy as np
from scipy import special

from atypicality.arrays import FloatArray, IntArray
from atypicality.errors import InputError
from atypicality.methods.material import Material
from atypicality.methods.objects import Scores
from atypicality.methods.resolution import recorded_step
from atypicality.text import listed

COARSE = 0.2
"""Ties are real when the recorded step is more than this share of the spread."""
_UNLIKELY = 1e-3
_UNLIKELY_ENOUGH_TO_REFUSE = 1e-5
_FEWEST_SCORED = 5


def without_copies(material: Material, n: int) -> tuple[Material, int, tuple[str, ...]]:
    """The material with each copied row counted once, its number of knowns, and a note if any were."""
    rows = _comparable_rows(material)
    if rows is None:
        return material, n, ()
    seen: dict[bytes, int] = {}
    # Adding zero makes −0.0 and 0.0 one value. A row of zeros is a blank, not a copy.
    first = np.array([seen.setdefault((r + 0.0).tobytes(), i) if r.any() else i for i, r in enumerate(rows)])
    copies = np.flatnonzero(first != np.arange(len(rows)))
    if not len(copies) or not np.ptp(rows, axis=0).any():
        return material, n, ()
    kept = np.flatnonzero(first == np.arange(len(rows)))
    chance = _chance_of_ties(rows, kept, n, len(copies), material.plain is None)
    names = material.names
    if len(shared := copies[(first[copies] < n) & (copies >= n)]):
        if chance > _UNLIKELY_ENOUGH_TO_REFUSE:
            return material, n, ()
        raise InputError(
            f"Questioned object {names[shared[0]]} is an exact copy of known object {names[first[shared[0]]]}. "
            "An object cannot be both known and questioned: remove it from one group."
        )
    if chance > _UNLIKELY:
        return material, n, ()
    role = "known " if n < len(rows) else ""
    pairs = (
        f"{role if i < n else 'questioned '}{names[i]} repeats {names[first[i]]}" for i in copies.tolist()
    )
    return material.take(kept), int((kept < n).sum()), (f"Exact copies count once: {listed(pairs)}.",)


def _comparable_rows(material: Material) -> FloatArray | None:
    """Rows that are equal exactly when objects are copies, or None when there can be none."""
    if material.plain is not None:
        leading = material.plain[:, 0].tolist()
        return None if len(set(leading)) == len(leading) else material.plain
    scores = material.objects
    assert isinstance(scores, Scores)
    if len(scores) < _FEWEST_SCORED:
        return None
    # A copy is its original's best match, so that score stands in for the self-score.
    diagonal = np.eye(len(scores), dtype=bool)
    nearest = np.where(diagonal, -np.inf, scores.inner[0]).argmax(axis=1)
    return np.where(diagonal, scores.values[0, np.arange(len(scores)), nearest], scores.values[0])


def _chance_of_ties(rows: FloatArray, kept: IntArray, n: int, copies: int, scored: bool) -> float:
    """Roughly, the chance of so many equal rows among objects measured one by one."""
    values = rows[:, np.ptp(rows, axis=0) > 0]
    groups = [values[part] for part in (kept[kept < n], kept[kept >= n]) if len(part) > 1]
    if groups:
        spread = np.vstack([group - group.mean(axis=0) for group in groups]).std(axis=0)
    else:
        spread = np.abs(values).max(axis=0) / 300
    coarseness = np.where(spread > 0, recorded_step(values[kept]) / (spread + 1e-300), np.inf)
    ordered = np.sort(values[kept], axis=0)
    # Coarse values that were transformed have no telling decimal, but they tie among unequal rows too.
    # The stand-in for the self-score makes one tie in each column of scores.
    tied = ((ordered[1:] == ordered[:-1]).sum(axis=0) - scored) / len(kept) ** 2
    coarseness = np.maximum(coarseness, 7 * tied)
    if np.quantile(coarseness, 0.25, method="lower") > COARSE:
        return 1.0
    # Two Gaussian values fall in one step with chance step / (2√π·SD).
    expected = len(rows) ** 2 / 2 * np.prod(np.minimum(coarseness / 3.5, 1))
    return float(special.gammainc(copies, expected))
