"""Measuring every method's error rates on a laboratory's own sources."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from atypicality import simulation
from atypicality.arrays import IntArray
from atypicality.errors import InputError, check_choice, check_count, check_probability
from atypicality.methods.interval import IntervalRule
from atypicality.methods.material import Material, Recipe
from atypicality.methods.method import Method
from atypicality.methods.relabelling import relabellings
from atypicality.methods.table import METHODS, configured
from atypicality.population.background import Background
from atypicality.population.overlap import sources_with_scores
from atypicality.population.population import Population
from atypicality.population.splits import ORDERS, Design
from atypicality.progress import track
from atypicality.sample.matching import match
from atypicality.sample.origin import Origin
from atypicality.sample.sample import Sample
from atypicality.text import counted
from atypicality.validation.result import Validation
from atypicality.validation.schedule import Round, Supply, cross_validation
from atypicality.validation.trials import Trials, answer

CASES = 2000
MOST_CASES = 1_000_000
MOST_PAIRED_SOURCES = 500
_CELLS_AT_ONCE = 2**20
_CASES_AT_ONCE = 500


class _Inputs(NamedTuple):
    own: Background
    material: Material
    supply: Supply
    sources: list[str]
    outside: Background | None
    measurements: Sequence[str]
    origins: tuple[Origin, ...]
    notes: list[str]


def validate(
    population: Population,
    n_known: int = 5,
    n_questioned: int = 3,
    *,
    background: Population | None = None,
    against: Population | None = None,
    method: str | Sequence[str] = "all",
    alpha: float = 0.05,
    transform: str | Sequence[str] | None = None,
    score: Any = None,
    kind: str | None = None,
    logged: str | None = None,
    rule: IntervalRule | None = None,
    cases: int | None = None,
    seed: int = 0,
    engine: simulation.Engine = simulation.HERE,
) -> Validation:
    """Cut the population's sources into cases of one design, and count every method's errors.

    Parameters
    ----------
    background
        Other sources to calibrate on. Without it, each quarter of the sources is judged on the other three.
    against
        A second set of measurements, with the same source labels, that supplies the questioned objects.
        Each source of `population` is then compared with each of these.
    method
        The methods to try: "population", or any that `compare` takes.
    cases
        About how many cases from one source, and as many from two, to try in each order.

    The other parameters are those of `compare`.
    """
    for name, value, least in (("n_known", n_known, 1), ("n_questioned", n_questioned, 1), ("seed", seed, 0)):
        check_count(name, value, least)
    check_probability("alpha", alpha)
    if cases is not None:
        check_count("cases", cases, 20)
        if cases > MOST_CASES:
            raise InputError(f"A validation is limited to {MOST_CASES:,} cases of each kind; got {cases:,}.")
    wanted = [method] if isinstance(method, str) else list(method)
    for name in wanted:
        check_choice("method", name, ["all", "population", *METHODS])
    recipe = Recipe.of(transform, score, kind if callable(score) else None, logged)
    inputs = _inputs(
        population, background, against, recipe if score or not kind else Recipe(recipe.transform, kind=kind)
    )
    designs = [Design(n_known, n_questioned, order) for order in ORDERS]
    inputs.supply.check(designs[0], population.data.origin.name)
    methods = _methods(inputs, wanted, rule, n_known)
    rounds = _rounds(inputs, designs[0], seed, learning=bool({"all", "population"} & set(wanted)))
    if not methods and rounds[0].background is None:
        raise InputError(
            f"No method can be validated on {n_known} against {n_questioned}. {' '.join(inputs.notes)}"
        )
    if cases is None and (against is None or len(inputs.sources) > MOST_PAIRED_SOURCES):
        cases = CASES
    trials = _run(inputs, rounds, designs, methods, alpha, cases and -(-cases // len(rounds)), seed, engine)
    inputs.notes.append(
        "These rates hold for sources and measurements like these, and for this design alone."
    )
    notes, used = tuple(inputs.notes), inputs.material.recipe
    return Validation(
        n_known, n_questioned, alpha, trials, inputs.sources, inputs.measurements, used, inputs.origins, notes
    )


def _inputs(
    population: Population, background: Population | None, against: Population | None, recipe: Recipe
) -> _Inputs:
    given = [part for part in (population, against, background) if part is not None]
    if not all(isinstance(part, Population) for part in given):
        raise InputError("validate takes a Population: build one with Population(rows, source).")
    samples = [part.data for part in given if isinstance(part.data, Sample)]
    if len(samples) not in (0, len(given)) or (against is not None and not samples):
        raise InputError(
            "Give every population as measurements, or (with no second file to compare against) as scores."
        )
    matched: Sequence[Sample | None] = match(*samples) if samples else [None] * len(given)
    if samples and recipe.kind and not recipe.score:
        raise InputError("kind describes a score matrix or your own score function; here there is neither.")
    prepared = [part.prepared(recipe, sample) for part, sample in zip(given, matched, strict=True)]
    own, notes, outside = prepared[0][0], [], None
    material, supply, sources = own.material, Supply(own.groups, own.groups), list(own.sources)
    if against is not None:
        second, nothing = prepared[1][0], np.arange(0)
        sources = list(dict.fromkeys([*own.sources, *second.sources]))
        known = dict(zip(own.sources, own.groups, strict=True))
        questioned = {
            s: group + len(material) for s, group in zip(second.sources, second.groups, strict=True)
        }
        supply = Supply(*([side.get(source, nothing) for source in sources] for side in (known, questioned)))
        material = material.followed_by(second.material)
        if prepared[0][1] and matched[1] is not None and prepared[0][1].sources_of([matched[1]]):
            raise InputError(
                f"{matched[1].origin.name} repeats rows of the first file. The two must be measured apart."
            )
        notes.append("Equal labels in the two files were taken as one source.")
    if background is not None:
        outside, index = prepared[-1]
        if index is not None:
            shared = index.sources_of([sample for sample in matched[:-1] if sample is not None])
        else:
            scores = material.objects.scores()[0]
            blocks = (scores[np.ix_(group, group)] for group in own.groups if len(group) > 1)
            shared = set().union(*(sources_with_scores(outside, block, len(block)) for block in blocks))
        if shared:
            notes.append(
                f"Left out of the background for holding objects being judged: {counted(len(shared), 'source')}."
            )
        outside = outside.without(shared)
    origins = tuple(
        part.data.origin if s is None else s.origin for part, s in zip(given, matched, strict=True)
    )
    return _Inputs(
        own, material, supply, sources, outside, matched[0].measurements if matched[0] else (), origins, notes
    )


def _methods(inputs: _Inputs, wanted: Sequence[str], rule: IntervalRule | None, n: int) -> list[Method]:
    asked = [method for name, method in configured(rule).items() if name in wanted or "all" in wanted]
    usable = [method for method in asked if inputs.material.suits(method) and n >= method.minimum_known]
    if skipped := [method.name for method in asked if method not in usable]:
        inputs.notes.append(
            f"Not tried, for needing more known objects or the measurements themselves: {', '.join(skipped)}."
        )
    if any(method.calibrated for method in usable):
        inputs.notes.append(
            "The conclusions of obrien follow its calibrated form; its p ≤ α is that of its own value."
        )
    return usable


def _rounds(inputs: _Inputs, design: Design, seed: int, learning: bool) -> list[Round]:
    everything = np.arange(len(inputs.sources))
    if not learning:
        return [Round(everything, None)]
    if inputs.outside is None:
        rounds, problem = cross_validation(inputs.own, inputs.supply, design, seed)
    else:
        problem = inputs.outside.too_small(design)
        rounds = [Round(everything, None if problem else inputs.outside)]
    if problem:
        inputs.notes.append(f"The population is too small to calibrate: {problem}.")
    elif inputs.outside is None:
        inputs.notes.append(
            "Each quarter of the sources was judged on a calibration from the other three, so two-source cases "
            "pair sources of one quarter."
        )
    return rounds


def _run(
    inputs: _Inputs,
    rounds: Sequence[Round],
    designs: Sequence[Design],
    methods: Sequence[Method],
    alpha: float,
    cases: int | None,
    seed: int,
    engine: simulation.Engine,
) -> dict[str, Trials]:
    material, rng, (n, m, _) = inputs.material, np.random.default_rng(seed), designs[0]
    sources = np.empty(len(material), dtype=np.intp)
    for side in (inputs.supply.known, inputs.supply.questioned):
        for source, group in enumerate(side):
            sources[group] = source
    needed = [(b, d._replace(m=k)) for _, b in rounds if b is not None for d in designs for k in {m, 1}]
    for background, design in track(needed, "Calibrating", len(needed)):
        background.calibration(design)
    cells = max(material.objects.cells(n + m), len(relabellings(n, m)) * (n + m))
    size = int(np.clip(_CELLS_AT_ONCE // cells, 1, _CASES_AT_ONCE))
    blocks: list[tuple[Design, Background | None, IntArray]] = []
    for design in designs:
        for judged, learnt in rounds:
            index = inputs.supply.cases(judged, design, cases, rng)
            blocks += [(design, learnt, index[start : start + size]) for start in range(0, len(index), size)]

    def try_block(number: int, _: np.random.Generator) -> Trials:
        design, learnt, index = blocks[number]
        return answer(material, index, sources, design, alpha, methods, learnt)

    parts: dict[str, list[Trials]] = {design.order: [] for design in designs}
    done = simulation.repeat(try_block, len(blocks), seed=seed, description="Trying cases", engine=engine)
    for part, (design, _, _) in zip(done, blocks, strict=True):
        parts[design.order].append(part)
    return {order: Trials.joined(trials) for order, trials in parts.items()}
