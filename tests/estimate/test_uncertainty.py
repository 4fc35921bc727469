from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import eatools as ea
from tests.estimate.definitions import loss_between, noisy_draws, renamed, same, weighted_draws


@given(weighted_draws(most=9), st.data())
def test_certainty_matches_the_pairwise_matrix(case, data):
    rows, weights = case
    labels = np.array([data.draw(st.sampled_from("uvw")) for _ in rows[0]])
    result = ea.certainty(ea.from_labels(rows, weights=weights), labels)
    pairs = np.tensordot(weights, same(rows), 1)
    for i, row in result.elements.iterrows():
        rest = (labels == labels[i]) & (np.arange(len(labels)) != i)
        alone = weights @ (same(rows)[:, i].sum(axis=1) == 1)
        assert row["cluster"] == labels[i]
        assert row["certainty"] == pytest.approx(pairs[i, rest].mean() if rest.any() else alone)
        means = {k: pairs[i, labels == k].mean() for k in set(labels) - {labels[i]}}
        top = max(means.values(), default=0)
        assert row["runner_up_certainty"] == pytest.approx(top)
        assert means[row["runner_up"]] == pytest.approx(top) if top else pd.isna(row["runner_up"])
    for name, row in result.clusters.iterrows():
        each = [entropy(np.bincount(draw[labels == name])) for draw in rows]
        assert row["entropy"] == pytest.approx(weights @ each, abs=1e-10)
        assert row["size"] == (labels == name).sum()


@given(weighted_draws(), st.sampled_from([0.3, 0.5, 0.95, 1]), st.sampled_from(["vi", "binder"]))
def test_the_ball_is_the_smallest_that_holds_the_level(case, level, loss):
    rows, weights = case
    ball = ea.credible_ball(ea.from_labels(rows, weights=weights), rows[-1], level, loss=loss)
    distances = np.array([loss_between(loss, rows[-1], row) for row in rows])
    inside = (distances <= ball.radius + 1e-9) & (weights > 0)
    assert ball.coverage == pytest.approx(weights[inside].sum())
    assert weights[distances < ball.radius - 1e-9].sum() < level <= ball.coverage
    counts = np.array([len(set(row)) for row in rows])
    for name, k in (("coarsest", counts[inside].min()), ("finest", counts[inside].max())):
        bound = ball.bounds.loc[name]
        assert bound["n_clusters"] == k
        assert bound["distance"] == pytest.approx(distances[inside & (counts == k)].max())
        assert (same(ball.partitions[name]) == same(rows[int(bound["sample"])])).all()
    assert ball.bounds.loc["farthest", "distance"] == pytest.approx(ball.radius)


def best_share(rows, weights, subset):
    shares = Counter()
    for row, weight in zip(rows, weights, strict=True):
        shares[same(row[list(subset)]).tobytes()] += weight
    return max(shares.values())


@given(weighted_draws(), st.sampled_from([0.3, 0.6, 0.95, 1]))
def test_the_core_has_its_stated_probability_and_is_the_largest(case, level):
    rows, weights = case
    core = ea.confident_core(ea.from_labels(rows, weights=weights), level)
    agree = (same(rows[:, core.labels.index]) == same(core.labels)).all(axis=(1, 2))
    assert core.probability == pytest.approx(weights @ agree)
    assert core.probability >= level - 1e-9
    assert core.curve.is_monotonic_decreasing
    for size, share in core.curve.items():
        subsets = combinations(range(rows.shape[1]), size)
        best = max(best_share(rows, weights, subset) for subset in subsets)
        assert 0 < share <= best + 1e-9
        assert (best >= level - 1e-9) == (size <= len(core.labels))


@pytest.mark.parametrize("seed", range(3))
def test_a_large_core_does_not_depend_on_a_lucky_start(seed):
    # A tenth of the labels are random, but for 200 elements only in the first 4 samples.
    rng = np.random.default_rng(0)
    rows = np.tile(np.arange(6000) % 10, (100, 1))
    stray = rng.random(rows.shape) < 0.1
    stray[4:, :200] = False
    rows[stray] = rng.integers(10, size=stray.sum())
    core = ea.confident_core(ea.from_labels(rows), starts=1, seed=seed)
    assert set(range(200)) <= set(core.labels.index)


def test_the_core_leaves_out_the_wanderers():
    rows = np.tile(np.arange(60) % 3, (200, 1))
    rows[:, 50:] = np.random.default_rng(0).integers(3, size=(200, 10))
    core = ea.confident_core(ea.from_labels(rows))
    assert (core.labels.index.tolist(), core.probability) == (list(range(50)), 1)
    assert "50 of 60 elements, in 3 clusters" in repr(core)


def test_block_names_and_threads_change_nothing(monkeypatch):
    def results(rows, threads):
        monkeypatch.setenv("EATOOLS_NUM_THREADS", threads)
        z = ea.from_labels(rows)
        core, ball = ea.confident_core(z, 0.5), ea.credible_ball(z)
        return core.labels, core.curve, ball.partitions, ea.certainty(z).elements

    rows = noisy_draws(90, 60, 4, 0.1, 0)
    for one, other in zip(results(rows, "1"), results(renamed(rows), "3"), strict=True):
        assert one.equals(other)


@pytest.mark.parametrize("function", [ea.credible_ball, ea.confident_core])
@pytest.mark.parametrize("level", [0, 95])
def test_levels_are_shares(function, level):
    with pytest.raises(ValueError, match="level must be"):
        function(ea.from_labels([[1, 2]]), level=level)


def test_names_stay_text_in_a_notebook():
    html = ea.certainty(ea.from_labels([[1, 2]], elements=["<b>", "x"]))._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


@pytest.fixture(scope="module")
def with_outliers():
    """Two clusters and three loners, of which the last strays into the first cluster."""
    rows = [[0, 0, 0, 0, 1, 1, 1, 2, 3, 4]] * 3 + [[0, 0, 0, 0, 1, 1, 1, 2, 2, 0]]
    z = ea.from_labels(rows * 2)
    labels = ea.cut(ea.agglomerate(z), height=0.01, min_size=2)
    assert labels.tolist() == [1, 1, 1, 1, 2, 2, 2, 0, 0, 0]
    return z, labels, [1, 1, 1, 1, 2, 2, 2, 3, 4, 5]


@pytest.mark.parametrize("loss", ["vi", "binder", "ari", "vi_lb"])
def test_outliers_are_scored_as_alone(with_outliers, loss):
    z, labels, alone = with_outliers
    expected = float(ea.expected_loss(z, alone, loss))
    assert float(ea.expected_loss(z, labels, loss)) == pytest.approx(expected)
    marked = z.assign_coords(cut=("element", labels.to_numpy(), labels.attrs))
    assert float(ea.expected_loss(marked, "cut", loss)) == pytest.approx(expected)
    assert (
        float(ea.expected_loss(z, labels.tolist(), loss)) > expected
    )  # an unmarked 0 is a cluster


def test_outliers_are_no_cluster(with_outliers):
    z, labels, alone = with_outliers
    sure = ea.certainty(z, labels)
    assert sure.clusters["size"].to_dict() == {1: 4, 2: 3}
    assert sure.elements["cluster"].tolist() == labels.tolist()
    assert sure.elements["certainty"].tolist() == [1] * 7 + [0.75] * 3
    assert sure.elements["runner_up"].dropna().to_dict() == {9: 1}
    assert "7 elements in 2 clusters and 3 unclustered" in repr(sure)
    assert ea.credible_ball(z, labels).radius == ea.credible_ball(z, alone).radius
    assert ea.diagnose(z, labels).traces.equals(ea.diagnose(z, alone).traces)
    nobody = labels * 0
    nobody.attrs = labels.attrs
    assert ea.certainty(z, nobody).clusters.empty
    for each in (labels, nobody):
        assert ea.plot.certainty(ea.certainty(z, each)).get_xlim() == (0, 10)


@pytest.mark.parametrize(
    "function",
    [ea.point_estimate, ea.certainty, ea.credible_ball, ea.confident_core, ea.diagnose, ea.modes],
)
def test_a_seed_is_a_number_a_generator_or_none(function):
    z = ea.from_labels(noisy_draws(20, 16, 3, 0.3, 0))
    assert repr(function(z)) == repr(function(z, seed=0))
    assert type(function(z, seed=np.random.default_rng(1))) is type(function(z, seed=None))
    with pytest.raises(ValueError, match="seed must be"):
        function(z, seed=-1)
