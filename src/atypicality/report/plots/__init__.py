"""Plots of results. Each draws on the matplotlib `Axes` given as `ax`, or on a new one, and returns it."""

from typing import Any

from atypicality.report.plots.canvas import Axes
from atypicality.report.plots.detector import boundary
from atypicality.report.plots.measurements import curves, differences
from atypicality.report.plots.objects import principal_axes, run_order, score_matrix
from atypicality.report.plots.significance import null_distribution, object_pvalues
from atypicality.report.plots.validation import calibration, roc, tippett

__all__ = [
    "boundary",
    "calibration",
    "curves",
    "differences",
    "null_distribution",
    "object_pvalues",
    "power_curve",
    "principal_axes",
    "roc",
    "run_order",
    "score_matrix",
    "tippett",
]


def power_curve(plan: Any, ax: "Axes | None" = None) -> Axes:
    """For the result of `plan`: the chance of finding a difference, as the knowns or the shift grow."""
    from atypicality.report import study_plan

    return study_plan.power_curve(plan, ax)
