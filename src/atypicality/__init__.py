"""Could these few objects come from the same source as those known ones?"""

from importlib import import_module
from typing import Any

__version__ = "0.4.0"

# Names load on first use, so that `atypicality --help` does not wait for NumPy.
_HOMES = {
    "InputError": "errors",
    "Comparison": "comparison.result",
    "IntervalRule": "methods.interval",
    "Population": "population.population",
    "ScoreModel": "methods.score_model",
    "Screening": "comparison.screen",
    "Detection": "detectors.detection",
    "Plan": "studies.plan_result",
    "detect": "detectors.flagging",
    "plan": "studies.planning",
    "compare": "comparison.compare",
    "compare_scores": "comparison.compare",
    "screen": "comparison.screen",
    "Sample": "sample.sample",
    "ScoreMatrix": "sample.score_matrix",
    "read": "files",
    "read_groups": "files",
    "split": "sample.groups",
    "Validation": "validation.result",
    "validate": "validation.validate",
    "verify": "report.verification",
}
_MODULES = {"report": "report", "plots": "report.plots"}
__all__ = sorted(_HOMES | _MODULES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
