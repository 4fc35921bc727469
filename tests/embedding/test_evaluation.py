import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from eatools import embedding as em
from eatools.embedding.classical import manova_tests
from eatools.embedding.pipeline import shuffled_codes

pytestmark = pytest.mark.filterwarnings("ignore:features screened")

POINTS = np.array(
    [[0, 1, 0, 2, 4, 5, 6, 7, 1, 2, 0, 3], [0, 0, 1, 3, 1, 3, 1, 4, 5, 7, 6, 6]], float
).T
GROUPS = list("aaaabbbbcccc")
NOISE = np.random.default_rng(0).normal(size=(24, 600))
LABELS = np.arange(24) % 3


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e9), (1e-200, 0)])
def test_worked_values(scale, shift):
    result = em.separation(POINTS * scale + shift, GROUPS)
    expected = [0.503952, 0.029464, 1.590949, 2.316861]
    assert result.scores["value"].tolist() == pytest.approx(expected, abs=1e-6)
    assert list(result.groups["silhouette"]) == pytest.approx([0.503557, 0.431817, 0.576482], 1e-5)
    tests = [
        [19.303090, 4, 16, 5.74796e-6],
        [17.50214, 4, 18, 5.10951e-6],
        [1.573177, 6, np.nan, 0.954486],
    ]
    np.testing.assert_allclose(result.tests, tests, rtol=1e-5)


def test_worked_values_of_mardia_and_anova():
    expected = [0.843578, 2.492390, 0.645999, 5.010971, -1.294288, 0.195566, True]
    assert em.mardia(POINTS).tolist() == pytest.approx(expected, abs=1e-6)
    assert em.f_scores(POINTS, GROUPS).tolist() == pytest.approx([18.411765, 16.525424])


def test_published_p_values():
    tests = manova_tests(0.806, 0.197, np.nan, np.array([21, 10, 7, 21, 8]), 2)
    assert tests["p_value"].tolist()[:2] == pytest.approx([0.097, 0.106], abs=0.002)


def test_mardia_of_each_group_equals_the_definition():
    points, labels = np.random.default_rng(0).gamma(3, size=(60, 3)), np.arange(60) % 2
    centred = points[1::2] - points[1::2].mean(axis=0)
    h = centred @ np.linalg.inv(centred.T @ centred / 30) @ centred.T
    row = em.separation(points, labels).normality.loc[1]
    assert row["skewness_p"] == pytest.approx(stats.chi2.sf(30 * (h**3).mean() / 6, 10))
    assert row["kurtosis"] == pytest.approx((h.diagonal() ** 2).mean())


@pytest.mark.parametrize(("p", "g"), [(2, 2), (3, 4), (5, 3)])
def test_manova_equals_statsmodels(p, g):
    from statsmodels.multivariate.manova import MANOVA

    points, labels = NOISE[:, :p], np.arange(24) % g
    design = np.column_stack([np.ones(24), np.eye(g)[labels, 1:]])
    table = MANOVA(points, design).mv_test([("groups", np.eye(g)[1:])])["groups"]["stat"]
    expected = table[["F Value", "Num DF", "Den DF", "Pr > F"]].iloc[:2].astype(float)
    np.testing.assert_allclose(em.separation(points, labels).tests.iloc[:2], expected)


def test_one_column_is_anova():
    expected = stats.f_oneway(*(NOISE[k::3, 0] for k in range(3))).pvalue
    tests = em.separation(NOISE[:, 0], LABELS).tests
    assert tests["p_value"].tolist()[:2] == pytest.approx([expected, expected])


@given(seed=st.integers(0, 999), p=st.integers(1, 12))
def test_silhouettes_equal_scikit_learn(seed, p):
    from sklearn.metrics import silhouette_samples

    random = np.random.default_rng(seed)
    points = random.integers(3, size=(11, p)).astype(float)
    labels = random.permutation([0, 1, 2, *random.integers(4, size=8)])
    result = em.separation(points, labels, permutations=2, seed=seed)
    expected = silhouette_samples(points, labels)
    np.testing.assert_allclose(result.objects["silhouette"], expected, atol=1e-9)
    shuffled = silhouette_samples(points, result.shuffled_map["group"])
    assert result.null["silhouette"][0] == pytest.approx(shuffled.mean())


def test_singular_groups_are_undefined():
    small = em.separation(POINTS[:10], GROUPS[:10])
    assert small.scores["value"].isna().tolist() == [False, False, False, True]
    assert small.scores.loc["box_m"].isna().all()
    assert small.tests.loc["box_m"].isna().all()
    assert small.normality.loc["c"].isna().all()
    assert "undefined" in repr(small)
    for points in (POINTS[:, [0, 0]] * [1, 0.1], POINTS * [1, 0], NOISE[:12]):
        flat = em.separation(points, GROUPS)
        assert flat.scores["p_value"].isna().tolist() == [False, True, True, True]
        assert flat.tests.isna().all(axis=None)
    assert em.mardia(POINTS[:2]).isna().all()


def test_screened_noise_looks_good_but_no_better_than_its_baseline():
    result = em.permutation_test(NOISE, LABELS, permutations=39)
    value, baseline, p_value = result.scores.loc["silhouette"]
    assert value > 0.5
    assert baseline > 0.5
    assert p_value > 0.05
    assert result.tests is None
    assert result.normality is None


def test_every_shuffle_is_screened_and_embedded_afresh():
    result = em.permutation_test(NOISE, LABELS, 0.1, "madd", standardize=True, permutations=3)
    for shuffle, labels in enumerate(shuffled_codes(LABELS, 3, 0)):
        layout = em.tsne(em.screen(NOISE, labels, 0.1).to_numpy(), "madd", standardize=True)
        expected = em.separation(layout, labels, permutations=0).scores["value"]
        np.testing.assert_allclose(result.null.loc[shuffle], expected)


def test_separate_steps_give_the_same_test():
    with pytest.warns(UserWarning, match="even noise"):
        kept = em.screen(NOISE, LABELS)
    layout = em.tsne(em.dissimilarity(kept, "manhattan"), "precomputed")
    stepwise = em.separation(pickle.loads(pickle.dumps(layout.copy())), LABELS, permutations=9)
    whole = em.permutation_test(NOISE, LABELS, metric="manhattan", permutations=9)
    pd.testing.assert_frame_equal(stepwise.scores, whole.scores)
    assert em.separation(kept, LABELS, permutations=9).scores.loc["silhouette", "baseline"] > 0.05


def test_screening_that_cannot_be_repeated_is_refused(tmp_path):
    kept = em.screen(NOISE, LABELS)
    layout = em.tsne(kept)
    layout.to_parquet(tmp_path / "map.parquet")
    for points, labels in [
        (em.tsne(kept**2), LABELS),
        (em.tsne(em.screen(kept, LABELS, 0.5)), LABELS),
        (layout.iloc[:20], LABELS[:20]),
        (layout, np.sort(LABELS)),
        (pd.read_parquet(tmp_path / "map.parquet"), LABELS),
    ]:
        with pytest.raises(ValueError, match="cannot be repeated"):
            em.separation(points, labels)
    with pytest.warns(UserWarning, match="no evidence"):
        bare = em.separation(layout, LABELS, permutations=0)
    assert bare.scores["p_value"].isna().all()
    assert bare.tests is None


def test_p_values_are_uniform_on_screened_noise():
    random, labels = np.random.default_rng(1), np.arange(12) % 2
    options = {"permutations": 4, "iterations": 300}
    ranks = [
        em.permutation_test(random.normal(size=(12, 100)), labels, seed=seed, **options).scores
        for seed in range(100)
    ]
    counts = np.bincount([round(5 * table.loc["silhouette", "p_value"]) for table in ranks])[1:]
    assert len(counts) == 5
    assert stats.chisquare(counts).pvalue > 0.01


def test_real_differences_survive_screening():
    data = NOISE + 2 * np.eye(3)[LABELS].repeat(200, axis=1) * (np.arange(600) % 10 == 0)
    result = em.permutation_test(data, LABELS, permutations=19)
    assert result.scores.loc[["silhouette", "wilks"], "p_value"].tolist() == [0.05, 0.05]


def test_madd_finds_groups_that_differ_only_in_spread():
    data = NOISE * (1 + 0.3 * LABELS[:, None])
    euclidean, madd = (
        em.separation(em.tsne(data, metric), LABELS).scores.loc["silhouette"]
        for metric in ("euclidean", "madd")
    )
    assert euclidean["value"] < 0.2
    assert madd["value"] > 0.7
    assert madd["p_value"] == 0.005


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        (POINTS, ["a"] * 12, "at least two groups"),
        (POINTS * np.nan, GROUPS, "missing"),
        (1 - np.eye(12), GROUPS, "not a dissimilarity"),
    ],
)
def test_bad_input(data, labels, message):
    with pytest.raises(ValueError, match=message):
        em.separation(data, labels)


@pytest.mark.parametrize("seed", [lambda: None, lambda: np.random.default_rng(1), lambda: [1, 2]])
def test_any_seed_is_recorded_as_a_number_that_repeats_the_result(seed):
    data, labels = np.random.default_rng(0).normal(size=(12, 100)), np.arange(12) % 2
    result = em.permutation_test(data, labels, permutations=3, seed=seed())
    again = em.permutation_test(
        data, labels, permutations=3, seed=result.map.attrs["screening"]["seed"]
    )
    assert result.null.equals(again.null)
    grid = em.compare(data, labels, 0.5, "madd", permutations=3, seed=seed())
    assert grid.identical(em.compare(data, labels, 0.5, "madd", permutations=3, seed=grid.seed))
    assert len(em.separation(em.tsne(data, seed=seed()), labels, seed=seed()).null) == 199
