"""What a population gains, on sources that it has not seen: python benchmarks/population.py [PART...]"""

import numpy as np
import public
from tables import run, show

import atypicality as at
from atypicality.simulation import Engine

SPLITS = 4


def population_of(sources):
    return at.Population(np.vstack(sources), np.repeat(np.arange(len(sources)), list(map(len, sources))))


def halves(sources, n, m, methods, background_size=None, **options):
    """Validations that each learn from a random half of the sources and judge the other half."""
    for seed in range(SPLITS):
        order = np.random.default_rng([2027, seed]).permutation(len(sources))
        for learnt, judged in (np.array_split(order, 2), np.array_split(order, 2)[::-1]):
            background = population_of([sources[s][:background_size] for s in learnt])
            tested = population_of([sources[s] for s in judged])
            yield at.validate(
                tested,
                n,
                m,
                background=background,
                method=methods,
                cases=1000,
                seed=seed,
                engine=Engine(None),
                **options,
            )


def mean(validations, method, rate, order="measured"):
    return 100 * np.mean([getattr(v.rates[order][method], rate).estimate for v in validations])


def glass():
    """CSAFE glass in measured order, half the panes as background; percentages, mean of 8 splits."""

    def row(n, m):
        done = list(halves(public.glass(), n, m, ["population", "interval"]))
        ours, rule = (mean(done, name, "inclusion_at_equal_exclusion") for name in ("population", "interval"))
        at_alpha = (mean(done, "population", rate) for rate in ("false_exclusion", "false_inclusion"))
        costs = np.mean([v.cllr() for v in done], axis=0)
        equal = [
            mean(done, name, "equal_error_rate", order)
            for order in ("measured", "random")
            for name in ("population", "interval")
        ]
        return [
            f"{n} v {m}",
            *(f"{value:.1f}" for value in (*at_alpha, ours, rule)),
            f"{ours / rule:.2f}",
            f"{equal[0]:.1f} / {equal[1]:.1f}",
            f"{equal[2]:.1f} / {equal[3]:.1f}",
            f"{costs[0]:.2f} / {costs[1]:.2f}",
        ]

    heading = [
        "design",
        "false exclusion",
        "false inclusion",
        "inclusion at 5% exclusion",
        "the interval rule's",
        "ratio",
    ]
    heading += ["equal error rate, ours / the rule's", "the same, shuffled", "Cllr / minimum"]
    show(heading, (row(*design) for design in ((10, 3), (5, 3), (4, 1), (1, 1))))


def own_scatter(dof, features=10, sources=120, objects=12):
    """Each source has its own covariance and size of scatter, with t-distributed tails."""
    rng = np.random.default_rng(dof)
    mixing = rng.normal(size=(sources, features, features)) * rng.lognormal(0, 0.7, (sources, features, 1))
    scatter = (
        rng.standard_t(dof, (sources, objects, features)) @ mixing * rng.lognormal(0, 1, (sources, 1, 1))
    )
    return list(rng.normal(0, 2, (sources, 1, features)) + scatter / np.sqrt(features))


def own_directions(features=20, sources=120, objects=12):
    """Each source varies mostly along two directions of its own, with t-distributed tails."""
    rng = np.random.default_rng(0)
    scatter = rng.standard_t(3, (sources, objects, 2)) @ rng.normal(0, 2, (sources, 2, features))
    return list(rng.normal(size=(sources, 1, features)) + scatter + 0.3 * rng.standard_t(3, scatter.shape))


def harm():
    """False inclusions at 5% false exclusions, in measured order; percentages, mean of 8 splits."""
    letters = [rows[:60] for rows in public.sources("letter-recognition.data", "Letter")]
    data = [
        ("glass", public.glass(), ((10, 3), (5, 3), (4, 1)), None),
        ("glass, 3 fragments a background pane", public.glass(), ((5, 3),), 3),
        ("paint", public.paint(), ((4, 3), (4, 1)), None),
        ("letters", letters, ((10, 3), (5, 3), (4, 1)), None),
        ("own scatter, t(3)", own_scatter(3), ((8, 3), (5, 3), (4, 1)), None),
        ("own scatter, t(3), 3 objects a background source", own_scatter(3), ((8, 3),), 3),
        ("own directions", own_directions(), ((8, 3),), None),
        ("own directions, 3 objects a background source", own_directions(), ((8, 3),), 3),
    ]

    def row(name, sources, n, m, size):
        done = list(halves(sources, n, m, ["population", "rotation"], size))
        rates = [mean(done, method, "inclusion_at_equal_exclusion") for method in ("rotation", "population")]
        return [
            f"{name}, {n} v {m}",
            *(f"{r:.1f}" for r in (*rates, mean(done, "population", "false_exclusion"))),
        ]

    rows = (row(name, sources, *design, size) for name, sources, designs, size in data for design in designs)
    show(["data", "case alone", "with a population", "its false exclusions at α = 0.05"], rows)


if __name__ == "__main__":
    run(glass, harm)
