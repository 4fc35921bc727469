"""What the summary concludes from samples whose truth is known."""

import numpy as np
import pandas as pd
import pytest

import eatools as ea
from eatools.report import FIGURES, TABLES, rate
from tests.estimate.definitions import noisy_draws

THREE = np.arange(60) // 20
CROSSED = np.array([np.arange(40) // 20, np.arange(40) % 2])


def summary_of(rows, **options):
    return ea.summarize(ea.from_labels(np.asarray(rows)), **options)


def said(summary):
    return " ".join(repr(summary).split())


def files_of(summary, folder):
    """Write the report, and check that the command line would have expected its files."""
    names = {path.stem for path in summary.write(folder)}
    assert names <= {*FIGURES, *TABLES, "report", "tree"}
    return names


@pytest.mark.usefixtures("without_figures")
def test_random_labels_have_no_reliable_groups():
    summary = summary_of(np.random.default_rng(0).integers(4, size=(200, 200)))
    assert repr(summary).startswith("Verdict: none. No reliable groups.")
    assert "most often has 4 blocks" in said(summary)
    assert "does not judge whether there are groups" in said(summary)
    page = summary.to_html()
    assert "surest members" not in page and "No sign of trouble" not in page + said(summary)


@pytest.mark.parametrize("loss", ["vi", "binder"])
@pytest.mark.parametrize("n_samples", [2, 3, 30])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.25] * 4, [0.1] * 10])
def test_no_kind_of_random_labels_is_called_stable(shares, n_samples, loss):
    rows = np.random.default_rng(1).choice(len(shares), (n_samples, 80), p=shares)
    summary = summary_of(rows, loss=loss)
    assert summary.verdict == "none" or (n_samples < 4 and summary.verdict == "mixed")


@pytest.mark.parametrize("coords", [{}, {"draw": ("sample", range(50))}])
def test_identical_clusterings_are_stable_without_a_caution(coords):
    summary = ea.summarize(ea.from_labels([THREE] * 50).assign_coords(coords))
    assert (summary.verdict, summary.diagnostics) == ("stable", None)
    assert set(summary.clusters["rating"]) == {"highly stable"}
    assert "failed" not in said(summary)


@pytest.mark.parametrize("row", [np.zeros(20, int), np.arange(20)])
def test_agreeing_on_no_division_is_not_stable(row):
    assert summary_of([row] * 10).verdict == "none"


def test_ratings_follow_hennig():
    scores = pd.Series([0.85, 0.84, 0.75, 0.74, 0.6, 0.59])
    words = ["highly stable", "stable", "stable", "doubtful", "doubtful", "unreliable"]
    assert rate(pd.Series([10] * 6), scores, 60, 100).tolist() == words


def test_a_cluster_that_the_samples_split_at_random_is_loose():
    rng = np.random.default_rng(0)
    summary = summary_of(THREE * 3 + rng.integers(3, size=(60, 60)) * (THREE == 2))
    assert summary.clusters["rating"].tolist() == ["highly stable", "highly stable", "loose"]
    assert repr(summary).startswith("Verdict: mixed. 2 of 3 clusters are stable.")


def test_reference_draws(reference_data):
    verdicts = [
        ea.summarize(ea.read_labels(reference_data / "labels" / f"{name}_draws.csv.gz")).verdict
        for name in ("iris", "mcclust")
    ]
    assert verdicts == ["mixed", "stable"]


def test_stable_clusters_from_a_sampler_that_has_not_settled_are_mixed():
    rows = np.tile(THREE, (200, 1))
    rows[100:, 0] = 1
    z = ea.from_labels(rows).assign_coords(chain=("sample", np.arange(200) // 100))
    summary = ea.summarize(z)
    assert set(summary.clusters["rating"]) == {"highly stable"}
    assert summary.verdict == "mixed" and "The chain check failed" in said(summary)


@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize("noise", [0, 0.1])
def test_an_even_mix_of_crossed_partitions_is_two_answers(noise, tmp_path):
    rows = np.tile(CROSSED, (50, 1)) ^ (np.random.default_rng(0).random((100, 40)) < noise)
    summary = summary_of(rows)
    assert repr(summary).startswith("Verdict: mixed. The samples hold 2 different answers.")
    found = {tuple(pd.factorize(summary.elements[f"mode_{mode}"])[0]) for mode in (1, 2)}
    assert found == set(map(tuple, CROSSED))
    assert {"modes", "mode_labels"} <= files_of(summary, tmp_path)


def test_a_sweep_is_called_a_compromise_and_gets_no_chain_check(tmp_path):
    ks = np.repeat([2, 3, 6], 4)
    z = ea.from_labels([np.arange(60) * k // 60 for k in ks]).assign_coords(k=("sample", ks))
    summary = ea.summarize(z)
    assert summary.by_setting.table["clusters"].tolist() == [2, 3, 6]
    assert repr(summary).startswith("Verdict: mixed. The clusters depend on k.")
    assert "compromise" in said(summary) and summary.diagnostics is None
    assert {"settings", "setting_labels", "splits"} <= files_of(summary, tmp_path)


def test_cuts_of_one_tree_favour_no_value():
    ks = [2, 4, 8, 16]
    z = ea.from_labels([np.arange(64) * k // 64 for k in ks]).assign_coords(k=("sample", ks))
    assert "At every value" in said(ea.summarize(z)) and "at k =" not in said(ea.summarize(z))


@pytest.mark.parametrize("seed", [None, np.random.default_rng(0)])
def test_a_drawn_seed_repeats_the_summary(seed):
    rows = noisy_draws(12, 20, 3, 0.4, 0)
    first = summary_of(rows, seed=seed, bootstrap=5)
    again = summary_of(rows, seed=first.seed, bootstrap=5)
    assert (repr(first), ea.to_newick(first.tree)) == (repr(again), ea.to_newick(again.tree))


def test_a_setting_that_changes_nothing_is_no_compromise():
    z = ea.from_labels([THREE] * 8).assign_coords(resolution=("sample", [0.5, 1] * 4))
    assert ea.summarize(z).verdict == "stable" and "compromise" not in repr(ea.summarize(z))


@pytest.mark.usefixtures("without_figures")
def test_subsampled_runs_count_only_what_they_observe():
    rows = np.where(np.random.default_rng(0).random((50, 60)) < 0.5, np.nan, THREE)
    rows[:, 7] = np.nan
    summary = ea.summarize(ea.from_labels(rows, missing="unobserved"))
    assert (summary.verdict, summary.left_out, summary.diagnostics) == ("stable", (7,), None)
    assert summary.clusters[["size", "stability"]].values.tolist() == [[20, 1], [20, 1], [19, 1]]
    assert "never observed: 1 element (7)" in summary.to_html().split("<nav>")[0]


def test_a_feature_allocation_gets_its_estimate_and_probabilities(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.random((40, 3)) < 0.35
    z = ea.from_membership(truth ^ (rng.random((60, 40, 3)) < 0.04))
    summary = ea.summarize(z)
    assert repr(summary).startswith("Verdict: stable. The samples agree on 3 features.")
    assert set(map(tuple, summary.labels.T.values)) == set(map(tuple, truth.T))
    assert summary.features.drop(columns="rating").equals(ea.certainty(z).features)
    assert {"features", "memberships", "labels"} <= files_of(summary, tmp_path)
    cells = ea.certainty(z).cells
    assert ea.read_table(tmp_path / "memberships.csv", index=True).values == pytest.approx(cells)
    member = summary.labels[1].idxmax()
    assert f"1 ({cells.loc[member, 1]:.2f})" in summary.elements.loc[member, "features"]


@pytest.mark.parametrize("density", [0.1, 0.5, 0.9])
def test_random_features_are_not_reliable(density):
    z = ea.from_membership(np.random.default_rng(0).random((60, 80, 3)) < density)
    assert ea.summarize(z).verdict == "none"


@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize(
    ("method", "meaning"),
    [("normalized", "run from 0"), ("average", "run from 0"), ("paper", "are entropies")],
)
def test_the_summary_follows_the_method(method, meaning):
    summary = summary_of(noisy_draws(12, 20, 3, 0.1, 0), method=method)
    assert ea.to_newick(summary.tree) == ea.to_newick(ea.agglomerate(summary.z, method))
    assert f"The {method} tree's heights {meaning}" in said(summary)
    assert f"(method: {method})" in summary.to_html()
    assert max(map(len, repr(summary).splitlines())) <= 88


def test_stable_cuts_of_one_cloud_are_not_passed_off_as_clusters():
    cloud = np.random.default_rng(0).normal(size=(60, 1))
    told = " ".join(
        str(ea.summarize(ea.sample_subsets(cloud, 2, runs=20, method="kmeans"))).split()
    )
    assert "consensus tests whether there are any" in told
