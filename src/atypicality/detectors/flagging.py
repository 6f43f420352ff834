"""Tables in, a result out: what `atypicality detect` does."""

from copy import copy
from typing import Any

from sklearn.base import clone

from atypicality.detectors import DEFAULT, DETECTORS, named
from atypicality.detectors.base import Detector
from atypicality.detectors.columns import known_columns
from atypicality.detectors.detection import Detection
from atypicality.detectors.discovery import qvalues
from atypicality.detectors.groups import Grouping
from atypicality.errors import InputError, check_choice, check_probability
from atypicality.sample.intake import as_sample
from atypicality.sample.lazy import pick
from atypicality.sample.matching import match
from atypicality.sample.names import position
from atypicality.sample.sample import Sample
from atypicality.sample.selection import as_label
from atypicality.sample.undetected import on_limits_of


def detect(
    training: Any,
    new: Any = None,
    *,
    detector: str | Detector | None = None,
    alpha: float | None = None,
    fdr: float | None = None,
    abnormal: Any = None,
    source: Any = None,
) -> Detection:
    """Flag the new objects that are unlike the training objects or, without `new`, the odd ones among those.

    The data are arrays, data frames or what `read` returns: labels are kept, replicates averaged, and columns
    matched by name. `training` may instead be a fitted detector. `detector` is a short name or an estimator.

    `source` groups the training objects, when new ones come from other sources: a column's name, or a label for
    each row. With None the groups are looked for among the label columns, and with False there are none.

    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(30, 4))
    >>> detect(rows, [[0, 0, 0, 0], [0, 9, 0, 0]]).flagged
    array([False,  True])
    """
    if fdr is not None:
        check_probability("fdr", fdr)
    given = {"training": training, "new": new, "abnormal": abnormal}
    fitted, grouping = isinstance(training, Detector), Grouping()
    samples = {
        role: _sample(data, role, None if source is False else source)
        for role, data in given.items()
        if data is not None and not isinstance(data, Detector)
    }
    if fitted:
        if new is None or detector is not None or abnormal is not None or source is not None:
            raise InputError(
                "A fitted detector only scores new objects. Give those, and no detector, groups or abnormal ones."
            )
        chosen = _checked(copy(training), alpha)
        samples["new"] = known_columns(chosen).matched(samples["new"])
    else:
        chosen = _checked(_unfitted(detector), alpha)
        if abnormal is not None and not chosen._learns_from_abnormal:
            raise InputError(
                "Abnormal examples only help to choose a Gaussian width: use ocsvm, svdd or kde."
            )
        matched = dict(zip(samples, match(*samples.values()), strict=True))
        if new is not None:
            matched["new"] = on_limits_of(matched["training"], matched["new"])
        samples = {role: each.averaged() for role, each in matched.items()}
        grouping, groups = _groups(samples["training"], samples.get("new"), source, chosen)
        chosen.fit(samples["training"], abnormal=samples.get("abnormal"), groups=groups)
    if new is None:
        tested, scores, pvalues = samples["training"], chosen.training_scores(), chosen.training_pvalues()
    else:
        tested = samples["new"]
        scores, pvalues = chosen._by_blocks(chosen._judged, chosen._checked(tested, fitting=False)).T
    adjusted = None if fdr is None else qvalues(pvalues)
    flagged = (pvalues if adjusted is None else adjusted) <= (fdr or chosen._level())
    worst = chosen.worst_features(tested) if hasattr(chosen, "worst_features") else None
    if worst is not None and worst.dtype.kind == "i":
        worst = pick(tested.measurements, worst)
    return Detection(
        chosen,
        samples.get("training"),
        samples.get("new"),
        scores,
        pvalues,
        flagged,
        chosen._level(),
        fdr,
        adjusted,
        worst,
        samples.get("abnormal"),
        grouping,
    )


def _sample(data: Any, role: str, source: Any) -> Sample:
    """Only training objects need a source, but its column is a measurement in no table."""
    sample = as_sample(data, f"{role} objects", source=source if role == "training" else None)
    measured = isinstance(source, str) and position(source, sample.measurements) is not None
    return as_label(sample, source) if measured else sample


def _groups(
    training: Sample, new: Sample | None, source: Any, detector: Detector
) -> tuple[Grouping, list[str] | None]:
    if source is False:
        return Grouping(), None
    if source is not None:
        assert training.sources is not None
        name = source if isinstance(source, str) else "source"
        return Grouping(name, declared=True), list(training.sources)
    found = Grouping.found_in(training, new)
    return found, list(training.labels[found.siblings]) if found.siblings and detector.takes_groups else None


def _unfitted(detector: str | Detector | None) -> Detector:
    if isinstance(detector, Detector):
        return clone(detector)
    name = DEFAULT if detector is None else str(detector).lower().replace("-", "").replace("_", "")
    name = next((short for short, place in DETECTORS.items() if place.lower().endswith(f".{name}")), name)
    check_choice("detector", name, DETECTORS)
    return named(name)()


def _checked(detector: Detector, alpha: float | None) -> Detector:
    if alpha is not None:
        detector.alpha = alpha
    if detector.alpha is None:
        raise InputError("A detector with alpha=None has no p-values. Set alpha and fit it again.")
    detector._level()
    if not detector._takes_measurements:
        raise InputError(
            "This detector takes scores or a response, not measurements alone. Call its own methods."
        )
    return detector
