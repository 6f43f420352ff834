"""Maximum cross-correlation, for profiles that are shifted and of unequal length."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from atypicality.arrays import FloatArray
from atypicality.progress import track

LEAST_OVERLAP = 0.8
"""Of the shorter profile. Shorter overlaps would correlate well by chance."""
_SAMPLED = 8
_MOST_KURTOSIS = 9
"""Of the slopes. Random ridges have 3, and a few peaks on a baseline far more."""
_CELLS_AT_ONCE = 2**19


def cross_correlation(curves: Sequence[FloatArray], skipped: int = 0) -> FloatArray:
    """For each pair, the largest Pearson correlation of their overlapping parts over all shifts.

    The first `skipped` curves are not scored among themselves.
    """
    lengths = np.array([len(curve) for curve in curves])
    longest = lengths.max()
    padded = np.zeros((len(curves), longest))
    for row, curve in zip(padded, curves, strict=True):
        row[: len(curve)] = (curve - curve.mean()) / curve.std()
    sums, squares = (np.pad(np.cumsum(padded**power, axis=1), ((0, 0), (1, 0))) for power in (1, 2))
    reach = longest - int(LEAST_OVERLAP * lengths.min())
    lags, width = np.arange(-reach, reach + 1), fft.next_fast_len(longest + reach, real=True)
    spectra = fft.rfft(padded, width)
    scores, block = np.eye(len(curves)), max(1, _CELLS_AT_ONCE // width)
    for i in track(range(skipped, len(curves)), "Cross-correlating", len(curves) - skipped):
        for first in range(0, i, block):
            j = np.arange(first, min(first + block, i))[:, None]
            products = fft.irfft(spectra[i] * spectra[j[:, 0]].conj(), width)[:, lags]
            # At lag k, point t + k of profile i lies over point t of profile j.
            count = np.maximum(np.minimum(lengths[i] - lags, lengths[j]) - np.maximum(-lags, 0), 1)
            moments = []
            for rows, start in ((i, np.maximum(lags, 0)), (j, np.maximum(-lags, 0))):
                stop = np.minimum(start + count, longest)
                total = sums[rows, stop] - sums[rows, start]
                moments.append((total, squares[rows, stop] - squares[rows, start] - total**2 / count))
            (total_i, scatter_i), (total_j, scatter_j) = moments
            usable = count >= np.maximum(LEAST_OVERLAP * np.minimum(lengths[i], lengths[j]), 3)
            usable &= np.minimum(scatter_i, scatter_j) > 1e-9 * count
            scale = np.sqrt(np.where(usable, scatter_i * scatter_j, 1))
            best = np.where(usable, (products - total_i * total_j / count) / scale, -1).max(axis=1)
            scores[i, j[:, 0]] = scores[j[:, 0], i] = np.minimum(best, 1)
    return scores


def look_shifted(curves: Sequence[FloatArray]) -> bool:
    """Whether profiles of one source agree far better once shifted than point by point."""
    length = min(map(len, curves))
    if (
        len(curves) < 2
        or length < 100
        or any(np.ptp(np.diff(curve[:length])) == 0 for curve in curves[:_SAMPLED])
    ):
        return False
    # Slopes, because slow waves correlate well at some shift by chance.
    step, slopes = length // 100, _slopes(curves)
    pairs = np.triu_indices(len(slopes), 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        fixed = np.median(np.asarray(np.corrcoef([slope[: length - step] for slope in slopes]))[pairs])
        chance = 0.3 + 0.25 / np.sqrt(len(pairs[0]))
        return bool(fixed < 0.5 and np.median(cross_correlation(slopes)[pairs]) > max(chance, fixed + 0.3))


def are_marks(curves: Sequence[FloatArray], from_start: bool) -> bool:
    """Whether shifted curves are ridged all along, as tool marks are. Where a few peaks lie is itself evidence.

    An axis that does not run `from_start` may be a spectrum's, whose fringes shift while its shape stays.
    """
    centred = [slope - slope.mean() for slope in _slopes(curves)]
    if np.median([np.mean((slope / slope.std()) ** 4) for slope in centred]) > _MOST_KURTOSIS:
        return False
    length = min(map(len, curves))
    shapes = np.asarray(np.corrcoef([curve[:length] for curve in curves[:_SAMPLED]]))
    return from_start or bool(np.median(shapes[np.triu_indices(len(shapes), 1)]) < 0.5)


def _slopes(curves: Sequence[FloatArray]) -> list[FloatArray]:
    step = min(map(len, curves)) // 100
    return [curve[step:] - curve[:-step] for curve in curves[:_SAMPLED]]
