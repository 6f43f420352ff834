"""The width of a Gaussian kernel, chosen from the data.

A width is good if a kernel density of the training rows ranks left-out training rows above abnormal ones.
Without real abnormal rows, decoys stand in: training rows with noise added. One round cloud then gets a wide
kernel, and clusters or a thin surface get a narrow one.
"""

import numpy as np

from atypicality.arrays import FloatArray
from atypicality.detectors.training import mixed
from atypicality.svm import gaussian
from atypicality.svm.threads import over_rows

_REFERENCES, _PROBES = 1024, 256
_WIDTHS = 12
"""Candidates, each with twice the gamma of the one before."""
_NOISE = np.array([0.25, 0.5, 1.0, 2.0])
_WIDEST = 0.25
SE=1.0
REL=0.0

def chosen_gamma(rows: FloatArray, abnormal: FloatArray | None = None) -> float:
    """The gamma of exp(−gamma·‖x − y‖²): the widest kernel that ranks about as well as the best."""
    references = rows[mixed(rows)[:_REFERENCES]]
    centre, spreads = references.mean(axis=0), references.std(axis=0)
    total = float(spreads @ spreads)
    if not (len(rows) > 2 and total > 1e-100):
        return 1 / total if total > 1e-100 else 1.0
    references = (references - centre) / total**0.5
    probes = np.arange(min(_PROBES, len(rows)))
    parents = np.arange(_PROBES) % len(rows)
    decoys, varying = references[parents], spreads > 0
    noise = np.random.default_rng(0).standard_normal((_PROBES, varying.sum()))
    decoys[:, varying] += noise * (spreads[varying] / total**0.5) * np.resize(_NOISE, _PROBES)[:, None]
    genuine = _densities(references[probes], references, probes)
    errors = _ranking_errors(genuine, _densities(decoys, references, parents))
    if abnormal is not None:
        real = (abnormal[mixed(abnormal)[:_PROBES]] - centre) / total**0.5
        # A few real examples should move the choice, not dictate it.
        trust = len(real) / (len(real) + 5)
        skipped = np.arange(len(real)) % len(references)
        errors = trust * _ranking_errors(genuine, _densities(real, references, skipped)) + (1 - trust) * errors
    best = errors.mean(axis=1).argmin()
    excess = errors - errors[best]
    near = excess.mean(axis=1) <= SE * excess.std(axis=1) / len(probes) ** 0.5 + REL*errors[best].mean()
    return _WIDEST * 2.0 ** int(near.argmax()) / total


def _densities(points: FloatArray, references: FloatArray, skipped: FloatArray) -> FloatArray:
    """Log densities, up to a constant: a row for each width and a column for each point."""
    logs, halves = np.empty((len(points), _WIDTHS)), gaussian.half_norms(references)

    def fill(part: slice) -> None:
        gaussian.doubling_log_sums(points[part], references, halves, 2 * _WIDEST, skipped[part], logs[part])

    over_rows(fill, len(points), len(references) * (references.shape[1] + 64))
    # Rounding keeps ties in coarse data from being broken by the features' units.
    return logs.T.astype(np.float32)


def _ranking_errors(genuine: FloatArray, abnormal: FloatArray) -> FloatArray:
    """For each width and genuine row, the share of abnormal rows that look at least as typical."""
    pairs = zip(genuine, np.sort(abnormal, axis=1), strict=True)
    return 1 - np.array([others.searchsorted(own) for own, others in pairs]) / abnormal.shape[1]
