"""Novelty detectors whose p-values hold their false-alarm rate."""

from importlib import import_module
from typing import Any

DETECTORS = {
    "ocsvm": "support.OneClassSVM",
    "svdd": "support.SVDD",
    "kde": "density.KernelDensity",
    "lof": "local_outlier.LocalOutlierFactor",
    "kmeans": "clusters.KMeansBoundary",
    "pca": "pca.PCAResidual",
    "mahalanobis": "mahalanobis.Mahalanobis",
    "ransac": "ransac.Ransac",
    "atypicality": "lone.Atypicality",
}
"""Each detector's name, in the command and in saved files, and where it lives."""
DEFAULT = "ocsvm"
"""The one that ranks best in benchmarks/detectors.py."""

# Names load on first use, so that a detector which needs no Numba does not wait for it.
_PLACES = [*DETECTORS.values(), "detection.Detection", "flagging.detect", "discovery.qvalues", "saving.load"]
_HOMES = {name: module for module, name in (place.split(".") for place in _PLACES)}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def named(name: str) -> Any:
    """The class of the detector with this short name."""
    return __getattr__(DETECTORS[name].split(".")[1])
