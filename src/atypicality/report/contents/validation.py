"""The report of a validation."""

from functools import partial

from atypicality.report import plots
from atypicality.report.blocks import Banner, Bullets, Part, Plot, Table
from atypicality.report.contents import content as shared
from atypicality.report.contents.content import Content
from atypicality.text import counted, percent
from atypicality.validation.rates import Rate
from atypicality.validation.result import GLOSSARY, ORDER_TITLES, Validation

_METHOD = (
    "Cases whose truth is known were cut from the sources: known and questioned objects from one source, and "
    "from two. Every method answered the same cases. Measured order takes runs of consecutive objects, so it "
    "includes drift; shuffled order stands for objects measured interleaved. No case was judged by a "
    "calibration that had learnt from its source."
)


def content(result: Validation) -> Content:
    banner, figures = _banner(result), {order: _plots(result, order) for order in ORDER_TITLES}
    tables = {
        order: [
            Table(result.conclusion_rows(order), " ".join(result.order_lines(order))),
            Table(result.ranking_rows(order)),
        ]
        for order in ORDER_TITLES
    }
    limits = Part("Limits", Bullets(result.notes))
    parts = [
        Part("Question", f"How often does each method err on sources like these? {result.design_line}"),
        Part("Conclusion", banner),
        limits,
        Part("How to read this", Bullets(GLOSSARY)),
        *(Part(title, *tables[order], *figures[order]) for order, title in ORDER_TITLES.items()),
    ]
    brief = [
        Part("", banner, result.design_line, *figures["measured"][:2]),
        *(Part(title, *tables[order]) for order, title in ORDER_TITLES.items()),
        limits,
    ]
    settings = [
        ("Design", f"{result.n_known} known and {counted(result.n_questioned, 'questioned object')}"),
        ("Threshold (α)", f"{result.alpha:g}"),
        ("Measurements", shared.measurements_line(result.measurements)),
        *shared.recipe_settings(result.recipe),
        ("Seed", str(getattr(result, "seed", ""))),
        *((f"Method {name}", title) for name, title in getattr(result, "titles", {}).items()),
    ]
    data = {
        f"{origin.name} (input {number})": [given.values]
        for number, (origin, given) in enumerate(
            zip(result.origins, getattr(result, "data", ()), strict=False), 1
        )
    }
    return Content(
        "Validation report", parts, brief, [_METHOD], settings, result.origins, data, result.to_dict
    )


def _banner(result: Validation) -> Banner:
    """For the method that a case would use, not the one that happened to do best here."""

    def share(rate: Rate) -> str:
        return f"{percent(rate.estimate)} ({percent(rate.low)} to {percent(rate.high)})"

    method = next(name for name in ("population", "rotation", *result.methods) if name in result.methods)
    rates = result.rates["measured"][method]
    return Banner(
        f"{percent(rates.false_exclusion.estimate)} false exclusions, "
        f"{percent(rates.false_inclusion.estimate)} false inclusions",
        f"In measured order, the method “{method}” called objects of one source different in "
        f"{share(rates.false_exclusion)} of cases, and objects of two sources consistent in "
        f"{share(rates.false_inclusion)}. It was inconclusive in {percent(rates.inconclusive_one_source.estimate)} "
        f"and {percent(rates.inconclusive_two_sources.estimate)} of them.",
    )


def _plots(result: Validation, order: str) -> list[Plot]:
    trials, height = result.trials[order], 2.7 + 0.14 * -(-len(result.methods) // 2)
    figures = [
        Plot(
            partial(plots.roc, result, order=order),
            "The two errors as the threshold moves (ROC)",
            "Nearer the lower left corner is better. The upright line is α. Both scales are square roots.",
            height=height,
        )
    ]
    if any(answers.pvalue is not None for answers in trials.answers.values()):
        caption = "A valid p-value keeps to the diagonal or the shade below it. Above, it rejects too often."
        draw = partial(plots.calibration, result, order=order)
        figures.append(Plot(draw, "Calibration of the p-values", caption, height=height))
    if trials.likelihood_ratios is not None:
        caption = "Ratios that mislead are those below 1 for one source, and above 1 for two."
        draw = partial(plots.tippett, result, order=order)
        figures.append(Plot(draw, "Likelihood ratios (Tippett plot)", caption, len(figures) == 2, 2.0))
    return figures
