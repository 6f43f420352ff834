import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from sklearn.metrics.pairwise import rbf_kernel

from atypicality.svm import solver
from atypicality.svm.gram import Gram
from atypicality.svm.kernels import Kernel
from atypicality.svm.machines import one_class, two_class


def gram_of(rows, name="rbf", gamma=0.5):
    kernel = Kernel.of(rows, name, gamma, 2, 1.0)
    return Gram(kernel, kernel.points(rows))


@given(st.integers(2, 14), st.floats(0.01, 1), st.sampled_from(["rbf", "linear", "poly"]))
def test_the_sphere_is_as_small_as_a_general_optimiser_finds(size, nu, name):
    gram = gram_of(np.random.default_rng(size).normal(size=(size, 2)), name)
    matrix = gram.whole()

    def dual(weights):
        return weights @ matrix @ weights - weights @ matrix.diagonal()

    best = optimize.minimize(
        dual,
        np.full(size, 1 / size),
        bounds=[(0, 1 / (nu * size))] * size,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        options={"ftol": 1e-12},
    )
    weights = one_class(gram, nu, 1e-3, sphere=True).weights
    assert weights.sum() == pytest.approx(1)
    assert 0 <= weights.min() <= weights.max() <= 1 / (nu * size) + 1e-12
    assert dual(weights) <= best.fun + 1e-6


@pytest.mark.parametrize("cache", [100, 500, 1400, solver.CACHE_ROWS])
@pytest.mark.parametrize(("width", "gamma"), [(4, 0.1), (4, 10), (50, 0.02)])
def test_rounds_end_where_the_dense_optimality_conditions_hold(monkeypatch, cache, width, gamma):
    monkeypatch.setattr(solver, "CACHE_ROWS", cache)
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, width))
    positive = rows[:, 0] + rng.normal(size=1500) > 0.5
    weights = two_class(gram_of(rows, gamma=gamma), positive, np.ones(1500), 1e-3).weights
    gradient = rbf_kernel(rows, gamma=gamma) @ weights - np.where(positive, 1, -1)
    assert weights.sum() == pytest.approx(0, abs=1e-9)
    assert gradient[weights > positive - 1.0].max() - gradient[weights < positive].min() <= 1.001e-3


@pytest.mark.parametrize("nu", [0.01, 0.1, 0.5])
def test_one_class_gradients_from_kept_columns_are_those_of_the_dense_matrix(nu):
    rows = np.random.default_rng(0).normal(size=(1500, 50))
    weights, gradient, *_ = one_class(gram_of(rows, gamma=0.01), nu, 1e-3)
    np.testing.assert_allclose(gradient, rbf_kernel(rows, gamma=0.01) @ weights, rtol=1e-10)
    cap = 1 / (nu * 1500)
    assert gradient[weights > 0].max() - gradient[weights < cap].min() <= 1e-3 * cap


def test_a_hundred_thousand_rows_need_little_memory():
    gram = gram_of(np.random.default_rng(0).normal(size=(100_000, 8)), gamma=0.1)
    tracemalloc.start()
    weights = one_class(gram, 0.005, 1e-3).weights
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6
    assert 500 <= np.count_nonzero(weights) < 1500
