"""A plan's page and its power curve."""

from functools import partial
from pathlib import Path

from atypicality import __version__
from atypicality.errors import InputError
from atypicality.report.blocks import Banner, Bullets, Part, Plot, Table
from atypicality.report.figures import svg
from atypicality.report.page import document, fragment
from atypicality.report.plots.canvas import Axes, axes, legend
from atypicality.report.study_charts import draw_panel
from atypicality.storage import PathLike, check_output, writing
from atypicality.studies.plan_result import Plan


def power_curve(plan: Plan, ax: "Axes | None" = None) -> Axes:
    """The chance of p ≤ α and of the conclusion `different`, as the knowns or the shift grow."""
    if not isinstance(plan, Plan):
        raise InputError(f"This plot takes the result of plan; got {type(plan).__name__}.")
    ax, panel = axes(ax), plan.panel()
    draw_panel(ax, panel, [series.label for series in panel.series if series.label])
    legend(ax)
    return ax


def _plot(plan: Plan) -> Plot:
    return Plot(
        partial(power_curve, plan), "Power curve", "The chance of each outcome, with its 95% interval.", True
    )


def parts(plan: Plan) -> list[Part]:
    return [
        Part("Plan", Banner(plan.answer), Bullets(plan.advice)),
        Part(
            "Power curve",
            _plot(plan),
            Table(plan.curve_rows(), "Brackets hold 95% intervals."),
        ),
        Part("Assumptions", Bullets(plan.notes)),
    ]


def notebook(plan: Plan) -> str:
    return fragment(parts(plan))


def check_plan_file(path: PathLike, inputs: list[str]) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm", ".svg"):
        raise InputError(f"{path}: a plan is written as a page (.html) or as its power curve alone (.svg).")
    check_output(path, inputs)


def write_plan(plan: Plan, path: PathLike) -> None:
    """The page, or for a name ending in .svg the power curve alone."""
    check_plan_file(path, [])
    if Path(path).suffix.lower() == ".svg":
        content = svg(_plot(plan))
    else:
        facts = [("Seed", str(plan.trial.seed)), ("Program", f"atypicality {__version__}")]
        content = document("Plan for a comparison", parts(plan), facts).encode()
    with writing(path) as stream:
        stream.write(content)
