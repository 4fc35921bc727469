import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eatools as ea

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(40, 6))
TRUTH = np.arange(45) % 3
BLOBS = 12 * RNG.normal(size=(3, 8))[TRUTH] + RNG.normal(size=(45, 8))


def runs_of(z):
    """Yield each run's rows and their labels."""
    for cells in z.values:
        rows = np.flatnonzero(cells.any(axis=1))
        yield rows, cells[rows].argmax(axis=1)


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("ward", "euclidean"),
        ("average", "correlation"),
        ("complete", "cosine"),
        ("average", "euclidean"),
    ],
)
def test_every_run_is_scipys_tree_of_its_rows(method, metric):
    z = ea.sample_subsets(NOISE, [2, 5, 9], runs=6, method=method, metric=metric)
    assert z.k.values.tolist() == [2] * 6 + [5] * 6 + [9] * 6
    assert (z.observed.sum("element") == 32).all()
    for k, (rows, labels) in zip(z.k.values, runs_of(z), strict=True):
        expected = fcluster(linkage(pdist(NOISE[rows], metric), method), k, "maxclust")
        assert adjusted_rand_score(labels, expected) == 1


@pytest.mark.parametrize(
    ("method", "k", "options"),
    [
        ("ward", 3, {"column_share": 0.5}),
        ("ward", 3, {"metric": "correlation", "share": 0.5}),
        ("kmeans", 3, {"column_share": 0.5}),
        (GaussianMixture(covariance_type="spherical"), 3, {}),
        (make_pipeline(StandardScaler(), KMeans()), 3, {}),
        (DBSCAN(eps=8), None, {}),
    ],
)
def test_clear_clusters_are_always_together(method, k, options):
    z = ea.sample_subsets(BLOBS, k, runs=8, method=method, **options)
    together = ea.pairwise_occurrence(z).values
    assert "k" not in z.coords
    assert (together == (TRUTH[:, None] == TRUTH))[~np.isnan(together)].all()


def test_k_means_is_as_good_as_scikit_learns():
    costs = []
    for rows, labels in runs_of(ea.sample_subsets(NOISE, 4, runs=5, method="kmeans")):
        ours = sum(
            NOISE[rows][labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(4)
        )
        costs.append(ours / KMeans(4, n_init=3, random_state=0).fit(NOISE[rows]).inertia_)
    assert 0.9 < np.mean(costs) < 1.01


@pytest.mark.parametrize("method", ["ward", "average", "kmeans"])
def test_outliers_use_up_no_cluster(method):
    data = np.r_[BLOBS, 900 + RNG.normal(size=(4, 8))]
    for rows, labels in runs_of(ea.sample_subsets(data, 3, runs=10, method=method, min_size=5)):
        assert adjusted_rand_score(labels, np.r_[TRUTH, [3] * 4][rows]) == 1


def test_a_group_counts_by_its_size_in_the_whole_table():
    data = np.r_[BLOBS[TRUTH < 2], 900 + RNG.normal(size=(5, 8))]
    for rows, labels in runs_of(ea.sample_subsets(data, 2, runs=10, min_size=5)):
        assert adjusted_rand_score(labels, rows >= 30) == 1


def test_the_seed_alone_decides_the_runs(monkeypatch):
    from distributed import Client

    def labels(**options):
        return ea.to_labels(ea.sample_subsets(NOISE, [2, 3], runs=7, method="kmeans", **options))

    monkeypatch.setenv("EATOOLS_NUM_THREADS", "1")
    alone = labels()
    monkeypatch.setenv("EATOOLS_NUM_THREADS", "3")
    assert alone.equals(labels()) and not alone.equals(labels(seed=1))
    with Client(
        processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None
    ) as client:
        assert alone.equals(labels(client=client))


def test_names_constant_columns_and_units():
    frame = pd.DataFrame(BLOBS, [f"t{i}" for i in range(45)])
    odd = (frame * 10.0 ** np.arange(8)).assign(flat=3.0)
    plain, scaled = (ea.sample_subsets(x, 6, runs=4, standardize=True) for x in (frame, odd))
    assert plain.element.values.tolist() == frame.index.tolist()
    assert ea.to_labels(plain).equals(ea.to_labels(scaled))


@pytest.mark.parametrize(
    ("data", "k", "options", "message"),
    [
        (NOISE, 33, {}, "32 of the 40 rows, too few for 33 clusters"),
        (NOISE, 1, {"share": 0.03}, "one row"),
        (NOISE, 3, {"min_size": 14}, "3 clusters of 14"),
        (NOISE, [], {}, "empty"),
        (NOISE, 2, {"method": DBSCAN()}, "takes no number of clusters"),
        (NOISE, 2, {"method": KMeans}, "clusterer with fit_predict"),
        (NOISE, 2, {"client": "local"}, "dask Client"),
        (NOISE[:, :2], 2, {"metric": "correlation"}, "needs 3"),
        (np.r_[NOISE, np.ones((1, 6))], 2, {"metric": "correlation"}, "rows 40 have one value"),
        (np.ones((9, 3)), 2, {}, "same values in every row"),
        (np.where(NOISE > 2, np.nan, NOISE), 2, {}, "missing"),
    ],
)
def test_bad_input_is_explained(data, k, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ea.sample_subsets(data, k, **options)
