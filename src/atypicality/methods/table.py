"""Every method by name."""

from atypicality.errors import InputError, check_choice
from atypicality.methods import hotelling, interval, obrien, permutation, rotation
from atypicality.methods.method import Method
from atypicality.methods.score_model import ScoreModel

METHODS = {
    method.name: method
    for method in (
        rotation.ROTATION,
        permutation.PERMUTATION,
        hotelling.HOTELLING,
        obrien.OBRIEN,
        obrien.CALIBRATED,
        interval.IntervalRule().method,
        interval.RANGE,
    )
}


def configured(
    rule: interval.IntervalRule | None = None, model: ScoreModel | None = None
) -> dict[str, Method]:
    """The table, with the user's settings in place."""
    changed = [*([rule.method] if rule else []), *([obrien.with_known_parameters(model)] if model else [])]
    return METHODS | {method.name: method for method in changed}


def check_method(name: str, rule: interval.IntervalRule | None, model: ScoreModel | None) -> None:
    check_choice("method", name, [*METHODS, "all"])
    for setting, owner in ((rule, "interval"), (model, "obrien")):
        if setting and name not in (owner, "all"):
            raise InputError(f"{setting} is a setting of the method {owner}, but the method is {name}.")
