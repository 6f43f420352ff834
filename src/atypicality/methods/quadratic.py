"""The chance that a weighted sum of squared normals is positive, accurate far into the tail."""

import numpy as np

from atypicality.arrays import FloatArray

SMALLEST_PVALUE = 1e-300

_STEP = 0.2
_NODES = np.arange(0, 16, _STEP)
_SINH, _COSH = np.sinh(_NODES), np.cosh(_NODES)
_TRAPEZOID = np.where(_NODES > 0, _STEP, _STEP / 2) / np.pi
_SEARCH = np.linspace(-8, 8, 33)
_CELLS_AT_ONCE = 2**17


def positive_part_probability(weights: FloatArray, counts: FloatArray) -> FloatArray:
    """P(Σ w·χ²(count) ≥ 0) for each row of `weights`; all rows share `counts`."""
    block = max(1, _CELLS_AT_ONCE // (len(_NODES) * len(counts)))
    if len(weights) > block:
        parts = [weights[start : start + block] for start in range(0, len(weights), block)]
        return np.concatenate([positive_part_probability(part, counts) for part in parts])
    # The inversion is accurate in the smaller tail, so the larger one comes from its complement.
    flipped = weights @ counts >= 0
    weights = np.where(flipped[:, None], -weights, weights)
    largest = weights.max(axis=1)
    scaled = weights / np.maximum(largest, 1e-100 * -weights.min(axis=1) + SMALLEST_PVALUE)[:, None]
    tail = np.where(largest > 0, _invert(scaled, counts / 2), 0)
    return np.maximum(np.where(flipped, 1 - tail, tail), SMALLEST_PVALUE)


def _invert(weights: FloatArray, shapes: FloatArray) -> FloatArray:
    """Integrate Π(1 − s·w)^−shape / s along a path through its saddle point, for weights up to 1."""
    saddle = _saddle(weights, shapes)[:, None]
    slack = 1 - saddle * weights
    rates = weights / slack
    width = (rates**2 @ shapes + saddle[:, 0] ** -2)[:, None] ** -0.5
    # A last weight of high multiplicity makes the integrand oscillate; leaning the path damps that.
    lean = 0.5 * (shapes[-1] > 4 and 2 * shapes[-1] > shapes.sum()) * -np.sign(weights[:, -1:])
    right, up = width * lean * (_COSH - 1), width * _SINH
    real, imaginary = 1 - right[..., None] * rates[:, None], up[..., None] * rates[:, None]
    size = -0.5 * np.log(real**2 + imaginary**2) @ shapes - (np.log(slack) @ shapes)[:, None]
    angle = np.arctan2(imaginary, real) @ shapes
    step = width * (_COSH - 1j * lean * _SINH) / (saddle + right + 1j * up)
    return (np.exp(size + 1j * angle) * step).real @ _TRAPEZOID


def _saddle(weights: FloatArray, shapes: FloatArray) -> FloatArray:
    """Search on the logit scale. Any point gives the same integral; a near one avoids cancellation."""
    best, grid = np.zeros(len(weights)), _SEARCH
    for _ in range(1 if len(shapes) < 24 else 2):
        logits = best[:, None] + grid
        points = 1 / (1 + np.exp(-logits))
        height = np.log(1 - points[..., None] * weights[:, None]) @ shapes + np.log(points)
        best, grid = best + grid[height.argmax(axis=1)], grid / 16
    return 1 / (1 + np.exp(-best))
