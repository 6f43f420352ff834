import numpy as np
import pytest
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.covariance import OAS
from sklearn.decomposition import PCA

from atypicality import InputError
from atypicality.detectors import KMeansBoundary, Mahalanobis, PCAResidual

# O'Brien (2017), table 1.
WOOD = np.array(
    [
        [2.68, 3.57, 3.05, 4.95, -2.15, 1.09, 0.45, 3.40, 2.38, 2.26],
        [6.74, 2.75, 5.34, 4.15, 5.40, 2.41, 2.51, 3.88, 3.63, 4.59],
        [9.84, 11.20, 10.86, 10.52, 8.19, 9.64, 6.30, 8.69, 8.97, 9.87],
    ]
).T


def hotelling(known, row):
    size, width = known.shape
    difference = row - known.mean(axis=0)
    t_squared = size / (size + 1) * difference @ np.linalg.solve(np.cov(known.T), difference)
    return stats.f.sf(t_squared * (size - width) / (width * (size - 1)), width, size - width)


@pytest.mark.parametrize("alpha", [0.05, None])
def test_mclachlans_index_of_the_dissertations_first_table(alpha):
    index = Mahalanobis(alpha=alpha).fit(WOOD).mclachlan_index()
    np.testing.assert_allclose(index, [hotelling(np.delete(WOOD, i, axis=0), WOOD[i]) for i in range(10)])
    expected = [0.2711, 0.3209, 0.7398, 0.6015, 0.0486, 0.3765, 0.0734, 0.6531, 0.9711, 0.9848]
    np.testing.assert_allclose(index, expected, atol=5e-5)


def test_aitchisons_index_is_the_predictive_chance_of_a_less_typical_object(rng):
    new = np.array([[2.0, 4, 10], [5, 7, 8]])
    predictive = stats.multivariate_t(WOOD.mean(axis=0), np.cov(WOOD.T) * 11 * 9 / (10 * 7), df=7, seed=rng)
    expected = (predictive.logpdf(predictive.rvs(200_000)) < predictive.logpdf(new)[:, None]).mean(axis=1)
    np.testing.assert_allclose(Mahalanobis().fit(WOOD).aitchison_index(new), expected, atol=0.004)


def test_the_classic_indices_refuse_what_they_cannot_do(rng):
    with pytest.raises(InputError, match=r"at least 10 training rows.*Use pvalues"):
        Mahalanobis().fit(rng.normal(size=(6, 8))).mclachlan_index()


@pytest.mark.parametrize(("size", "width", "shrinkage"), [(50, 4, 0), (50, 4, 0.3), (8, 30, 0.2)])
def test_the_score_is_the_dense_formula(rng, size, width, shrinkage):
    rows, new = np.split(rng.normal(size=(size + 9, width)) @ rng.normal(size=(width, width)), [size])
    covariance = np.cov(rows.T)
    shrunk = (1 - shrinkage) * covariance + shrinkage * np.trace(covariance) / width * np.eye(width)
    differences = new - rows.mean(axis=0)
    expected = (differences * np.linalg.solve(shrunk, differences.T).T).sum(axis=1)
    np.testing.assert_allclose(
        Mahalanobis(shrinkage=shrinkage, standardize=False).fit(rows).score_samples(new), -expected
    )


def test_the_shrinkage_is_near_scikit_learns_oas(rng):
    rows = rng.normal(size=(200, 100)) * np.linspace(1, 4, 100)
    assert Mahalanobis(standardize=False).fit(rows).shrinkage_ == pytest.approx(
        OAS().fit(rows).shrinkage_, rel=0.03
    )


@pytest.mark.parametrize("alpha", [0.05, None])
@pytest.mark.parametrize(("size", "noise"), [(6, 0), (30, 0), (30, 0.01), (300, 0.01)])
def test_the_distance_off_the_subspace_counts(rng, alpha, size, noise):
    line = np.linspace(-1, 1, size)[:, None] + noise * rng.normal(size=(size, 2))
    assert list(PCAResidual(alpha=alpha).fit(line).predict([[0.3, 0.3], [-0.3, 0.3], [30, 30]])) == [
        1,
        -1,
        -1,
    ]


@pytest.mark.parametrize("width", [6, 70])
@pytest.mark.parametrize("components", [2, 0.8])
def test_both_distances_are_those_of_scikit_learns_pca(rng, width, components):
    rows, new = np.split(rng.normal(size=(50, width)) @ rng.normal(size=(width, width)), [40])
    peer = PCA(components, whiten=True, svd_solver="full").fit(rows)
    within, off = PCAResidual(n_components=components, standardize=False).fit(rows).distances(new)
    np.testing.assert_allclose(within, np.linalg.norm(peer.transform(new), axis=1))
    np.testing.assert_allclose(off, np.linalg.norm(new - peer.inverse_transform(peer.transform(new)), axis=1))


@pytest.mark.parametrize(("size", "width"), [(140, 300), (2500, 130), (40_000, 6)])
@pytest.mark.parametrize("noise", [1, 1e-2, 1e-5])
def test_a_few_axes_of_a_large_table_are_those_of_its_singular_values(rng, size, width, noise):
    table = rng.normal(size=(size + 50, 3)) @ rng.normal(size=(3, width))
    rows, new = np.split(table + noise * rng.normal(size=table.shape) + 1e4, [size])
    _, singular, directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    along = (new - rows.mean(axis=0)) @ directions[:3].T
    within, off = PCAResidual(n_components=3, alpha=None, standardize=False).fit(rows).distances(new)
    np.testing.assert_allclose(within, np.linalg.norm(along / singular[:3], axis=1) * (size - 1) ** 0.5)
    expected = np.linalg.norm(new - rows.mean(axis=0) - along @ directions[:3], axis=1)
    np.testing.assert_allclose(off, expected, rtol=1e-9 / noise)


def test_a_row_is_left_out_of_its_centre_in_a_table_of_many_slices(rng):
    labels = rng.integers(2, size=20_000)
    rows = rng.normal(size=(20_000, 12)) + 30 * labels[:, None]
    scores = KMeansBoundary(n_clusters=2, standardize=False).fit(rows).training_scores()
    for i in (0, 7000, 19_999):
        others = np.delete(rows, i, axis=0)[np.delete(labels, i) == labels[i]]
        assert scores[i] == pytest.approx(-np.linalg.norm(rows[i] - others.mean(axis=0)), rel=1e-9)


def test_kmeans_finds_scikit_learns_centres_and_flags_the_space_between(rng):
    centres = np.array([[0, 0], [20, 0], [0, 2000]])
    rows = centres[rng.integers(3, size=900)] + rng.normal(size=(900, 2)) * [1, 100]
    detector, peer = (
        KMeansBoundary(n_clusters=3).fit(rows),
        KMeans(3, random_state=0).fit(rows / rows.std(axis=0)),
    )
    np.testing.assert_allclose(
        np.sort(detector.cluster_centers_, axis=0), np.sort(peer.cluster_centers_ * rows.std(axis=0), axis=0)
    )
    np.testing.assert_allclose(
        detector.score_samples(rows), -peer.transform(rows / rows.std(axis=0)).min(axis=1), atol=1e-6
    )
    assert list(detector.predict([*centres, [10, 0]])) == [1, 1, 1, -1]
