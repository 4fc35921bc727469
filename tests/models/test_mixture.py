"""The sampler's defaults, bookkeeping and errors."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import eatools as ea
from benchmarks import models as benchmark

POINTS = ea.datasets.three_clusters().drop(columns="class")


def labels_of(data, samples=40, **options):
    options = {"seed": 0, "burn_in": 60, "chains": 2, "thin": 1, **options}
    return ea.to_labels(ea.sample_mixture(data, samples, **options)).to_numpy()


def agreement(labels, truth):
    return np.mean([adjusted_rand_score(truth, row) for row in labels[::4]])


def share_together(labels):
    return (labels[:, :, None] == labels[:, None, :]).mean(axis=0)


@pytest.mark.parametrize("model", ["niw", "known-variance"])
@pytest.mark.parametrize(("n", "d"), [(200, 1), (200, 2), (200, 10), (240, 50)])
def test_defaults_find_separated_blobs_in_any_units(n, d, model):
    rng = np.random.default_rng(d)
    truth = np.arange(n) % 3
    x = rng.normal(size=(n, d)) + (10 * truth[:, None] if d < 3 else 10 * np.eye(3, d)[truth])
    x = (x + 1000) * 10.0 ** rng.integers(-9, 9, d)
    assert agreement(labels_of(x, model=model), truth) > 0.85


def test_defaults_find_blobs_of_unequal_width_in_fifty_columns():
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    x = rng.normal(size=(300, 50)) * 2.0 ** (truth[:, None] - 1)
    assert agreement(labels_of(x + 2.5 * rng.normal(size=(3, 50))[truth]), truth) > 0.95


@pytest.mark.parametrize(("n", "d"), [(10_000, 2), (2000, 30)])
def test_defaults_find_blobs_among_thousands_of_points(n, d):
    x, truth = benchmark.blobs(n, d, np.random.default_rng(0))
    assert agreement(labels_of(x, 20, chains=1), truth) > 0.9


@pytest.mark.parametrize("d", [1, 5, 50])
@pytest.mark.parametrize("rounded", [False, True])
def test_one_gaussian_stays_mostly_one_cluster(d, rounded):
    x = 2 * np.random.default_rng(d).normal(size=(200, d))
    assert share_together(labels_of(x.round() if rounded else x, 100)).mean() > 0.7


def test_blobs_in_a_row_are_not_taken_for_correlation():
    x, truth = benchmark.blobs(200, 50, np.random.default_rng(2))
    assert agreement(labels_of(x), truth) > 0.95


def test_correlation_is_not_taken_for_blobs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 30)) + 2 * rng.normal(size=(200, 1))
    assert share_together(labels_of(x)).mean() > 0.95


def test_iris_chains_agree_and_find_the_species():
    iris = ea.datasets.iris()
    labels = labels_of(iris.drop(columns="class"), 1000, chains=4, burn_in=200)
    assert agreement(labels[::10], iris["class"]) > 0.75
    chains = np.array([share_together(chain) for chain in np.split(labels, 4)])
    assert np.abs(chains - chains.mean(axis=0)).mean() < 0.02


def test_galactose_chains_agree_and_find_the_classes(reference_data):
    genes = pd.read_csv(reference_data / "expression/galactose.csv.gz", index_col=0)
    means = genes.drop(columns="class").to_numpy().reshape(205, 20, 4).mean(axis=2)
    for chain in np.split(labels_of(means, 80, chains=4, burn_in=200), 4):
        assert agreement(chain, genes["class"]) > 0.8


def test_units_change_no_draw():
    np.testing.assert_array_equal(labels_of(POINTS), labels_of(POINTS * [1e-7, 3e5] + [1, -9e6]))


@pytest.mark.parametrize("components", [None, 2])
def test_the_order_of_rows_changes_no_draw(components):
    birds = ea.datasets.penguins(full=True).dropna().drop(columns="class").iloc[::4]
    birds = pd.concat([birds, birds.iloc[:5].rename(str.lower)])  # equal rows go by their names
    draws = [
        ea.sample_mixture(rows, 20, burn_in=20, components=components, seed=0)
        for rows in (birds, birds.sample(frac=1, random_state=1))
    ]
    together = [share_together(ea.to_labels(z)[birds.index].to_numpy()) for z in draws]
    np.testing.assert_array_equal(*together)


def test_doubt_about_the_prior_shows_in_the_draws():
    """Under one fitted prior, nine wines either always left their cultivar or never did."""
    wine = load_wine()
    z = ea.sample_mixture(wine.data, 600, seed=0)
    assert set(z["prior"].values) == set(range(16))
    assert adjusted_rand_score(wine.target, ea.point_estimate(z, starts=2)) > 0.8
    together = share_together(ea.to_labels(z).to_numpy()[:, wine.target == 2]).mean(axis=0)
    assert ((together > 0.3) & (together < 0.8)).sum() >= 8


def test_categories_alone_find_groups_whatever_their_type():
    rng, truth = np.random.default_rng(0), np.arange(120) % 2
    answers = pd.DataFrame(rng.random((120, 12)) < np.array([0.1, 0.9])[truth, None])
    labels = labels_of(answers)
    assert agreement(labels, truth) > 0.9
    words = answers.map({False: "no", True: "yes"}.get)
    for same in (answers * 1, answers * 3.5 + 1, answers.astype("boolean"), words):
        np.testing.assert_array_equal(labels_of(same), labels)
    np.testing.assert_array_equal(labels_of(words.astype("category")), labels)


def test_unrelated_binary_columns_split_no_cluster():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(200, 2)))
    data = data.assign(a=rng.integers(2, size=200), b=rng.choice([*"xyz"], 200))
    assert share_together(labels_of(data, 100)).mean() > 0.8


def test_a_column_that_others_determine_changes_no_draw():
    np.testing.assert_array_equal(
        labels_of(POINTS), labels_of(POINTS.assign(total=POINTS["x"] + POINTS["y"]))
    )


def test_a_wild_value_is_a_cluster_of_its_own():
    data = POINTS.copy()
    data.iloc[0, 0] = 999_999
    labels = labels_of(data)
    assert (labels[:, 1:] != labels[:, :1]).all()
    assert agreement(labels[:, 1:], np.arange(1, 30) // 10) > 0.9


def test_principal_components_stand_in_for_a_wide_table():
    genes = ea.datasets.khan().drop(columns="class")
    with pytest.raises(ValueError, match=r"2,308 columns.*components="):
        ea.sample_mixture(genes)
    z = ea.sample_mixture(genes, 8, components=5, seed=0)
    assert list(z["element"]) == list(genes.index)
    assert len(z.attrs["mean"]) == 5


@settings(max_examples=12)
@given(st.integers(2, 12), st.integers(1, 6), st.sampled_from([0, 1, 9]), st.integers(0, 99))
def test_small_tied_tables_give_partitions(n, d, decimals, seed):
    x = np.random.default_rng(seed).normal(size=(n, d)).round(decimals)
    x[0] = x[1] + 1
    z = ea.sample_mixture(x, 4, burn_in=5, chains=1, seed=seed)
    assert (z.values.sum(axis=2) == 1).all()
    assert np.isfinite(z["log_density"]).all()


def test_threads_change_no_draw(monkeypatch):
    runs = []
    for threads in "13":
        monkeypatch.setenv("EATOOLS_NUM_THREADS", threads)
        runs.append(labels_of(POINTS, chains=4, alpha_prior=(1, 1)))
    np.testing.assert_array_equal(*runs)
    assert (labels_of(POINTS, chains=4, alpha_prior=(1, 1), seed=1) != runs[0]).any()


def test_coordinates_and_thinning():
    z = ea.sample_mixture(POINTS, 7, chains=3, seed=0)
    assert z["chain"].values.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert z["draw"].values.tolist() == [0, 1, 2, 0, 1, 0, 1]
    assert list(z["element"]) == list(POINTS.index)
    every = labels_of(POINTS, 30, chains=1, alpha=30, thin=1)
    np.testing.assert_array_equal(labels_of(POINTS, 10, chains=1, alpha=30, thin=3), every[2::3])


def test_a_chain_may_outgrow_its_first_room():
    options = {"model": "known-variance", "variance": 1e-4, "mean_variance": 1e4}
    assert (labels_of(np.arange(300.0), 2, burn_in=10, **options) == np.arange(300)).all()


def test_named_hyperparameters_are_matched_to_columns():
    np.testing.assert_array_equal(
        labels_of(POINTS, variance=pd.Series({"y": 0.5, "x": 0.01})),
        labels_of(POINTS, variance=[0.01, 0.5]),
    )


@pytest.mark.parametrize("model", ["niw", "known-variance"])
def test_the_benchmark_s_numpy_sampler_has_the_same_posterior(model):
    x = np.array([[0.0, 0.0], [1.0, 2.0], [3.0, 3.0], [-2.0, 1.5]])
    theirs = benchmark.numpy_gibbs(x, np.zeros(4, int), 1500, model, np.random.default_rng(0))
    prior = {"mean": 0, "variance": 1, "kappa": benchmark.KAPPA}
    prior |= {"dof": benchmark.DOF} if model == "niw" else {}
    ours = labels_of(x, 5000, model=model, **prior)
    np.testing.assert_allclose(share_together(theirs), share_together(ours), atol=0.06)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (POINTS.assign(kind="a"), "constant columns: 'kind'"),
        (POINTS.assign(name=POINTS.index), "'name' has 30 different texts in 30 rows"),
        (POINTS.assign(size=[*"123" * 9, "4", "5", "n/a"]), "'size' holds numbers as text.*'n/a'"),
        (POINTS.assign(size=[1.5] * 29 + ["big"]), "'size' is neither.*'big'"),
        (POINTS.assign(day=pd.date_range("2020", periods=30)), "'day' is neither"),
        (POINTS.assign(kind=["a", "b", None] * 10), "missing.*row 'A03', column 'kind'"),
        (POINTS[["x", "y", "x"]], "repeated column names: 'x'"),
        (POINTS.assign(flat=2.0), "constant columns: 'flat'"),
        (POINTS.mask(POINTS.eq(POINTS.loc["B02", "y"])), "NaN.*row 'B02', column 'y'"),
        (POINTS.rename({"A02": "A01"}), "repeated row names: 'A01'"),
        (POINTS.iloc[:1], "one row"),
        (POINTS * [1, 1e200], "range.*'y'"),
    ],
)
def test_bad_data_is_named(data, message):
    with pytest.raises(ValueError, match=message):
        ea.sample_mixture(data)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "full"},
        {"alpha": 0},
        {"discount": 1},
        {"alpha_prior": 1},
        {"alpha_prior": (1, 0)},
        {"mean": [1, 2, 3]},
        {"mean": np.nan},
        {"variance": 0},
        {"variance": [[1, 2], [2, 1]]},
        {"variance": [[1, 0.5], [0, 1]]},
        {"variance": "wide"},
        {"mean": 1e12, "variance": 1, "kappa": 1},
        {"mean_variance": 5},
        {"mean_variance": -1, "variance": 1, "model": "known-variance"},
        {"kappa": 0},
        {"dof": 1},
        {"dof": 5, "model": "known-variance"},
        {"components": 3},
        {"category_prior": 0},
        {"samples": 0},
        {"chains": 0},
        {"burn_in": -1},
        {"thin": 0.5},
        {"gibbs": False, "split_merge": 0},
    ],
    ids=str,
)
def test_invalid_settings_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        ea.sample_mixture(POINTS, **options)


@pytest.mark.parametrize(
    "sample",
    [
        lambda **seed: ea.sample_mixture(POINTS, 40, variance=2, burn_in=5, **seed),
        lambda **seed: ea.sample_crp(10, 20, **seed),
        lambda **seed: ea.sample_ibp(10, 20, **seed),
    ],
    ids=["mixture", "crp", "ibp"],
)
def test_draws_repeat_unless_the_seed_is_none(sample):
    assert sample().equals(sample(seed=np.random.default_rng(0)))
    assert not sample(seed=None).equals(sample(seed=None))
