from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_wine, make_moons
from sklearn.metrics import adjusted_rand_score

import eatools as ea
from benchmarks import consensus as bench
from benchmarks.harness import has_r_package
from eatools.models import SubsetPlan
from eatools.resampling.agreement import agreement
from eatools.resampling.references import References


@pytest.fixture(scope="module")
def three():
    return ea.consensus(ea.datasets.three_clusters()[["x", "y"]])


@pytest.mark.parametrize(("kind", "k"), [*zip(bench.PLANTED, [6, 5, 4, 3, 2, 5], strict=True)])
def test_planted_clusters_are_found(kind, k):
    data, truth = bench.PLANTED[kind](np.random.default_rng(k), k)
    result = ea.consensus(data)
    inside = result.labels.to_numpy() > 0
    assert result.n_clusters == k and result.p_value <= 0.05 and inside.mean() > 0.9
    assert adjusted_rand_score(truth[inside], result.labels[inside]) > 0.9


@pytest.mark.parametrize("kind", bench.NOISE)
def test_noise_has_one_cluster(kind):
    result = ea.consensus(bench.NOISE[kind](np.random.default_rng(0)))
    assert result.n_clusters == 1 and result.p_value > 0.05 and (result.labels == 1).all()
    assert float(ea.n_blocks(result.z)) == 1 and "show no cl" in str(result)


def test_a_few_outliers_are_no_cluster_and_hide_none():
    data = np.random.default_rng(0).normal(size=(100, 30))
    data[:4] += 40
    assert ea.consensus(data).n_clusters == 1
    data[50:] -= 3
    result = ea.consensus(data)
    assert result.labels.tolist() == [0] * 4 + [2] * 46 + [1] * 50
    assert result.clusters["size"].to_dict() == {1: 50, 2: 46}
    assert "marks 4 outliers" in result.to_html()


def test_more_than_eight_clusters_are_found_unless_capped():
    rng = np.random.default_rng(0)
    data = 4 * rng.normal(size=(11, 40)).repeat(15, axis=0) + rng.normal(size=(165, 40))
    assert ea.consensus(data).n_clusters == 11
    assert "No k above 4 was tried" in str(ea.consensus(data, 4))


def test_the_pieces_of_long_clouds_are_no_clusters():
    rng = np.random.default_rng(1)
    data = rng.normal(size=(120, 5)) * [5, 1, 1, 1, 1] + np.outer(
        np.arange(120) % 2, [0, 14, 0, 0, 0]
    )
    assert ea.consensus(data).n_clusters == 2


def test_real_data_and_other_methods():
    assert ea.consensus(load_wine().data, standardize=True).n_clusters == 3
    data, _ = bench.PLANTED["Equal groups"](np.random.default_rng(0), 3)
    quick = {"runs": 15, "references": 5}
    assert ea.consensus(data, 4, metric="correlation", column_share=0.5, **quick).n_clusters == 3
    assert ea.consensus(data[:, :60], 4, method="kmeans", **quick).n_clusters == 3
    moons, side = make_moons(400, noise=0.04, random_state=0)
    result = ea.consensus(moons, 3, method=AgglomerativeClustering(linkage="single"), **quick)
    assert adjusted_rand_score(side, result.labels) == 1


def test_repeated_rows_are_clusters():
    assert ea.consensus(np.repeat([[0.0, 1], [5, 1], [0, 9]], 12, axis=0)).n_clusters == 3


def test_the_table_describes_the_consensus_matrix(three):
    for k in (2, 4, 6):
        pairs = ea.pairwise_occurrence(three.at(k).z).values[np.triu_indices(30, 1)].round(12)
        assert three.table.loc[k, "pac"] == pytest.approx(np.mean((pairs > 0.1) & (pairs <= 0.9)))
        assert three.table.loc[k, "entropy"] == pytest.approx(
            np.mean(entr(pairs) + entr(1 - pairs))
        )
        assert three.cdf.loc[0.5, k] == pytest.approx(np.mean(pairs <= 0.5))


def test_instability_is_one_minus_fleiss_kappa():
    from statsmodels.stats.inter_rater import fleiss_kappa

    labels = ea.to_labels(ea.sample_crp(20, 9, seed=1)).to_numpy() // 2 + np.arange(20) // 10 * 9
    together = (labels[:, :, None] == labels[:, None]).sum(axis=0)[np.triu_indices(20, 1)]
    kappa = fleiss_kappa(np.c_[together, len(labels) - together])
    assert agreement(labels).instability == pytest.approx(1 - kappa)


@pytest.mark.parametrize("shape", [(30, 4), (8, 20)])
def test_references_keep_the_mean_and_covariance(shape):
    rng = np.random.default_rng(0)
    data = rng.exponential(size=shape).cumsum(axis=1)
    plan = SubsetPlan.checked(shape, 2, 10, 0.8, 0.5, "ward", "euclidean", 1)
    drawn = References(data, plan).draw(rng)
    assert np.allclose(np.cov(drawn.T), np.cov(data.T)) and not np.allclose(drawn, data)
    assert np.allclose(drawn.mean(axis=0), data.mean(axis=0))


def test_any_k_can_be_had(three):
    assert three.labels_by_k.max().tolist() == list(range(1, 9))
    two = three.at(2)
    assert (two.n_clusters, two.labels.max(), len(two.clusters)) == (2, 2, 2)
    assert "the data suggest 3 clusters" in two.headline
    assert ea.point_estimate(three.z).nunique() == 3
    with pytest.raises(ValueError, match="from 1 to 8"):
        three.at(9)


def test_a_dask_client_gives_the_same_table(three):
    from distributed import Client

    with Client(
        processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None
    ) as client:
        there = ea.consensus(ea.datasets.three_clusters()[["x", "y"]], client=client)
    pd.testing.assert_frame_equal(there.table, three.table)


def test_the_figures_show_the_results(three):
    lines = {line.get_label(): line for line in ea.plot.gap(three).lines}
    assert lines["k = 3"].get_ydata() == [three.table.loc[3, "gap"]]
    assert list(lines["supported"].get_xdata()) == three.supported
    assert np.allclose(ea.plot.consensus_cdf(three, [4]).lines[-1].get_ydata(), three.cdf[4])
    shown = ea.plot.consensus_matrices(three, [3]).axes[0].images[0].get_array()
    assert np.allclose(shown, np.kron(np.eye(3), np.ones((10, 10))))
    with pytest.raises(ValueError, match="2 to 8"):
        ea.plot.consensus_cdf(three, [9])
    plt.close("all")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (5, {}, "5 rows, too few for two clusters"),
        (20, {"max_clusters": 17}, "16 of the 20 rows, too few for 17"),
        (20, {"share": 1}, "every run would see all"),
        (200, {"share": 0.05, "runs": 10}, "were in no run"),
    ],
)
def test_bad_settings_are_explained(rows, options, message):
    with pytest.raises(ValueError, match=message):
        ea.consensus(np.random.default_rng(0).normal(size=(rows, 3)), **options)


def test_the_command_writes_labels_for_every_k(cli, tmp_path):
    data = ea.datasets.three_clusters()[["x", "y"]].rename(index="s{}".format)
    data.T.rename_axis("gene").to_csv(table := tmp_path / "genes.csv")
    status, printed, _ = cli("consensus", table, "--transpose", "-o", tmp_path / "out")
    assert status == 0 and printed.startswith("The data show 3 clusters")
    by_k = pd.read_csv(tmp_path / "out/labels_by_k.csv", index_col=0)
    assert by_k.index.tolist() == data.index.tolist() and by_k["k=3"].value_counts().eq(10).all()
    assert "The data show 3 clusters" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert cli("consensus", table, "--transpose", "-k", 9)[1].startswith("Showing 9 clusters")
    assert "lower --share" in cli("consensus", table, "--transpose", "--share", 1)[2]


def test_the_command_prepares_intensities_with_gaps(cli, tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(40) % 2
    faint = 5 + 3 * groups[:, None] + rng.normal(0, 0.5, (40, 10))
    data = pd.DataFrame(2 ** np.hstack([rng.normal(14, 0.5, (40, 30)), faint])).add_prefix("g")
    data.iloc[0, 0], data.iloc[1, 1:5] = np.nan, -7
    data = data.rename(index="s{}".format)
    data.to_csv(table := tmp_path / "raw.csv")
    assert "1 missing value; see --missing" in cli("consensus", table)[2]
    steps = ("--log-floor", 16, "--missing", "median", "--most-variable", 14, "--max-clusters", 3)
    _, printed, said = cli("consensus", table, *steps)
    logs = np.log2(data.clip(lower=16))
    logs = logs.fillna(logs.median())
    expected = ea.consensus(logs.loc[:, logs.var().rank(ascending=False) <= 14], max_clusters=3)
    assert "by 14 features" in said and printed.strip() == str(expected).strip()
    assert expected.n_clusters == 2


def test_the_matrix_is_that_of_consensus_cluster_plus(tmp_path):
    if not has_r_package("ConsensusClusterPlus"):
        pytest.skip("needs R with ConsensusClusterPlus")
    data = np.random.default_rng(0).normal(size=(30, 10))
    assert bench.difference_from_peer(data, tmp_path, runs=12, largest=4) < 1e-12


def test_a_small_cluster_beside_a_large_one_is_found():
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(20, 70, 20))
    tables[:, :10, 0] += 6
    assert sum(ea.consensus(data, 3, runs=30).n_clusters == 2 for data in tables) >= 16


def test_a_near_miss_is_named(three):
    table = three.table.assign(p_value=np.where(three.table.index == 3, 0.07, 1))
    told = str(replace(three, table=table, n_clusters=1, best=1))
    assert "no clear clusters (p = 0.07)" in told and "closest is k = 3" in told


@pytest.mark.parametrize(("columns", "scale"), [(3, np.log1p), (2, np.log1p), (1, np.positive)])
def test_the_steps_between_counts_are_no_valleys(columns, scale):
    rng = np.random.default_rng(0)
    counts = rng.poisson(1, (200, columns))
    assert ea.consensus(scale(counts), runs=30).n_clusters == 1
    counts[:80] = rng.poisson(40, (80, columns))
    assert ea.consensus(scale(counts), runs=30).n_clusters == 2
