"""From p-values to one of three conclusions, and the cause of each."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from atypicality.arrays import BoolArray, FloatArray, IntArray
from atypicality.comparison.case import Cases
from atypicality.methods.interval import RANGE
from atypicality.methods.method import Method, Outcome
from atypicality.methods.permutation import PERMUTATION
from atypicality.methods.rotation import ROTATION


class Cause(IntEnum):
    NO_DIFFERENCE = 0
    BEYOND_DRIFT = 1
    RANDOM_ORDER = 2
    POPULATION = 3
    RULE = 4
    DRIFT = 5
    SCATTER = 6
    FEW_OBJECTS = 7
    ONE_OBJECT = 8
    WILD_KNOWN = 9
    FLOOR = 10

    @property
    def conclusion(self) -> str:
        return "consistent" if self == 0 else "different" if self <= Cause.RULE else "inconclusive"


def holm(pvalues: FloatArray) -> FloatArray:
    """Holm's adjustment along the last axis."""
    order = np.argsort(pvalues, axis=-1)
    scaled = np.take_along_axis(pvalues, order, -1) * np.arange(pvalues.shape[-1], 0, -1)
    adjusted = np.empty_like(pvalues)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(scaled, axis=-1), 1), -1)
    return adjusted


def rejected(outcome: Outcome, alpha: float) -> BoolArray:
    return outcome.statistic > 1 if outcome.pvalue is None else outcome.pvalue <= alpha * (1 + 1e-12)


def stands_out(each: Outcome, alpha: float) -> BoolArray:
    """Which questioned objects fail on their own, allowing for how many there are."""
    return rejected(each if each.pvalue is None else each._replace(pvalue=holm(each.pvalue)), alpha)


def causes(cases: Cases, method: Method, group: Outcome, each: Callable[[BoolArray], Outcome]) -> IntArray:
    """The `Cause` of each case's conclusion. `each` gives the objects' own outcomes in the cases asked for."""
    failed = rejected(group, cases.alpha)
    passed = ~failed
    if method.is_rule or method.allows_for_drift:
        cause = np.where(failed, Cause.RULE if method.is_rule else Cause.POPULATION, Cause.NO_DIFFERENCE)
    else:
        cause = _from_the_case_alone(cases, failed)
        if cases.below_floor and group.pvalue is not None:
            first = passed & (group.pvalue * cases.relabellings < 1.5)
            if method is PERMUTATION:
                cause[first] = Cause.FLOOR
            elif method is ROTATION and cases.m == 1:
                cause[first & cases.suspect(first)] = Cause.FEW_OBJECTS
    # One object has no range, so range overlap judges only groups.
    if cases.m > 1 and passed.any() and method is not RANGE:
        cause[np.flatnonzero(passed)[stands_out(each(passed), cases.alpha).any(axis=1)]] = Cause.ONE_OBJECT
    return cause


def _from_the_case_alone(cases: Cases, failed: BoolArray) -> IntArray:
    cause = np.where(failed, Cause.RANDOM_ORDER, Cause.NO_DIFFERENCE)
    if not failed.all():
        cause[~failed & cases.hidden_by_wild_known(~failed)] = Cause.WILD_KNOWN
    if not failed.any():
        return cause
    standing = failed
    if cases.below_floor:
        standing = failed & cases.beyond_heavy_tails(failed)
        cause[failed & ~standing] = Cause.FEW_OBJECTS
    if cases.order == "measured":
        drifting = standing & (cases.drift_pvalues(standing) > cases.alpha)
        cause[standing] = Cause.BEYOND_DRIFT
        cause[drifting] = Cause.DRIFT
        if cases.m > 1:
            cause[drifting & (cases.shift_pvalues(drifting) > 2 * cases.alpha)] = Cause.SCATTER
    return cause
