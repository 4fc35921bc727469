"""Estimates from samples that observe only some elements, against their definitions."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score

import eatools as ea
from eatools.estimate import _draws
from eatools.estimate._draws import Draws
from eatools.estimate._losses import Loss
from eatools.estimate._search import Goal, maximize
from tests.estimate.definitions import all_partitions, loss_between, noisy_draws, same

ROWS = np.array([[1, 1, 2, -1], [1, 1, -1, 2], [1, 2, 2, 2], [-1, 1, 2, 2]])


def array(rows, **options):
    return ea.from_labels(np.where(rows < 0, np.nan, rows), missing="unobserved", **options)


def subsampled(n, n_samples, k, noise, share, seed):
    """Noisy copies in which the first sample sees all, and the second one element."""
    rows, rng = noisy_draws(n, n_samples, k, noise, seed), np.random.default_rng(seed + 1)
    hidden = rng.random(rows.shape) > share
    hidden[0], hidden[1], hidden[:, 0] = False, True, False
    return np.where(hidden, -1, rows), rng.random(n_samples)


def defined_loss(name, labels, rows, weights, a=1.0):
    labels = np.asarray(labels)
    losses = [loss_between(name, labels[row >= 0], row[row >= 0], a) for row in rows]
    return np.average(losses, weights=weights)


def test_worked_value():
    assert ea.expected_loss(array(ROWS), [1, 1, 2, 2]) == pytest.approx(0.205990, abs=1e-6)


@pytest.mark.parametrize("name", ["vi", "binder", "ari", "nvi", "id", "nid"])
def test_each_loss_is_on_what_its_sample_observes(name):
    rows, weights = subsampled(12, 9, 3, 0.4, 0.6, 0)
    labels, a = np.arange(12) % 4, 0.7 if name in ("vi", "binder") else 1
    found = ea.expected_loss(array(rows, weights=weights), labels, name, a=a)
    assert found == pytest.approx(defined_loss(name, labels, rows, weights, a))


@pytest.mark.parametrize(("name", "a"), [("vi", 1), ("binder", 1), ("vi", 1.4), ("binder", 0.5)])
def test_small_estimates_are_optimal(name, a):
    rows, weights = subsampled(5, 5, 2, 0.5, 0.6, round(10 * a))
    least = min(defined_loss(name, labels, rows, weights, a) for labels in all_partitions(5))
    found = ea.point_estimate(array(rows, weights=weights), name, a=a)
    assert found.attrs["expected_loss"] == pytest.approx(least)


@settings(max_examples=30)
@given(st.integers(0, 9999), st.sampled_from(["vi", "binder"]), st.sampled_from([2, 8]))
def test_the_search_finds_what_enumeration_does(seed, name, cap):
    rows, weights = subsampled(8, 7, 3, 0.4, 0.6, seed)
    exact = ea.point_estimate(array(rows, weights=weights), name, max_clusters=cap)
    draws, rule = Draws.of(rows, weights), Loss(name, 8)
    found = maximize(Goal(rule.weighted(draws), rule.f, 0.5, cap), 8, np.random.default_rng(0))
    assert rule.expected(draws, found) == pytest.approx(exact.attrs["expected_loss"], abs=1e-9)


@pytest.mark.parametrize("name", ["vi", "binder"])
@pytest.mark.parametrize(("k", "share"), [(3, 0.5), (3, 0.2), (40, 0.5)])
def test_stable_clusters_are_found_whole_and_certain(name, k, share):
    rows, _ = subsampled(200, 150, k, 0, share, 0)
    z = array(rows[2:])
    labels = ea.point_estimate(z, name)
    assert adjusted_rand_score(labels, np.arange(200) % k) == 1
    assert labels.attrs["expected_loss"] == 0
    sure = ea.certainty(z, labels)
    assert (sure.clusters[["certainty", "entropy", "stability"]] == [1, 0, 1]).all(axis=None)
    assert ea.credible_ball(z, labels).radius == 0


@pytest.mark.parametrize("size", [2, 30])
def test_groups_never_observed_together_are_not_joined(size):
    batch = np.arange(2 * size) < size
    labels = ea.point_estimate(array(np.array([np.where(batch, 0, -1), np.where(batch, -1, 0)])))
    assert labels.tolist() == [1] * size + [2] * size


@pytest.mark.parametrize("share", [0.6, 1])
def test_certainty_and_stability_follow_their_definitions(share):
    rows, weights = subsampled(14, 10, 3, 0.5, share, 3)
    rows, weights = (rows, weights) if share < 1 else (rows[2:], weights[2:])
    labels = np.array([0] * 6 + [1] * 4 + [2] * 3 + [3])
    sure = ea.certainty(array(rows, weights=weights), labels)
    both = (rows[:, :, None] >= 0) & (rows[:, None] >= 0) & ~np.eye(14, dtype=bool)
    member = labels[:, None] == np.arange(4)
    shared, pairs = (np.tensordot(weights, x, 1) @ member for x in (same(rows) & both, both))
    alone = np.average(~(same(rows) & both)[:, 13].any(1), weights=weights * both[:, 13].any(1))
    means = shared / np.where(pairs, pairs, 1)
    np.testing.assert_allclose(sure.elements["certainty"], [*means[member][:13], alone])
    np.testing.assert_allclose(sure.elements["runner_up_certainty"], (means * ~member).max(1))
    for k, inside in enumerate(member.T):
        seen = [(row[inside & (row >= 0)], row, w) for row, w in zip(rows, weights, strict=True)]
        seen = [case for case in seen if len(case[0])]
        best = [
            max((own == b).sum() / (len(own) + (row == b).sum() - (own == b).sum()) for b in own)
            for own, row, _ in seen
        ]
        found = sure.clusters.loc[k]
        assert found["stability"] == pytest.approx(np.average(best, weights=[c[2] for c in seen]))
        if k < 3:
            splits = [entropy(np.bincount(own)) for own, *_ in seen]
            evidence = [w * (len(own) - 1) for own, _, w in seen]
            assert found["entropy"] == pytest.approx(np.average(splits, weights=evidence))
            assert found["certainty"] == pytest.approx(
                shared[inside, k].sum() / pairs[inside, k].sum()
            )


def test_stability_sees_merges_that_certainty_does_not():
    z = ea.from_labels([[0, 0, 1, 1]] * 3 + [[0, 0, 0, 0]])
    clusters = ea.certainty(z).clusters
    assert clusters["certainty"].tolist() == [1, 1]
    assert clusters["stability"].tolist() == [0.875, 0.875]


def test_among_very_many_clusters_the_runner_up_is_one_of_the_largest(monkeypatch):
    z, labels = ea.from_labels(noisy_draws(400, 5, 2, 0.3, 0)), np.arange(400) // 2
    whole = ea.certainty(z, labels).elements
    monkeypatch.setattr(_draws, "_RIVAL_VISITS", 0)
    some = ea.certainty(z, labels).elements
    assert some["certainty"].equals(whole["certainty"])
    assert some["runner_up"].max() < whole["runner_up"].max()
    kept = whole["runner_up"] <= some["runner_up"].max()
    assert kept.any() and some[kept].equals(whole[kept])


def test_samples_that_observe_nothing_are_ignored():
    z = ea.from_labels(noisy_draws(30, 20, 3, 0.4, 0))
    z = z.assign_coords(chain=("sample", np.arange(20) % 2))
    kept = z.sel(sample=z.chain == 0)
    labels = ea.point_estimate(kept)
    for other in (z.where(z.chain == 0), z.where(z.chain == 0).chunk(sample=3)):
        for function in (ea.point_estimate, ea.prune):
            pd.testing.assert_series_equal(function(other), function(kept))
        for function in (ea.certainty, ea.credible_ball, ea.confident_core):
            assert repr(function(other)) == repr(function(kept))
        losses = [ea.expected_loss(x, labels, per_sample=True) for x in (other, kept)]
        xr.testing.assert_identical(*losses)


def test_an_element_never_observed():
    z = array(ROWS, elements=[*"abcd"]).reindex(element=[*"abcde"])
    with pytest.raises(ValueError, match="no sample observes 'e'"):
        ea.point_estimate(z)
    assert ea.expected_loss(z, [1, 1, 2, 2, 2]) == pytest.approx(0.205990, abs=1e-6)
    for last in (2, 3):
        assert np.isnan(ea.certainty(z, [1, 1, 2, 2, last]).elements.loc["e", "certainty"])


def test_the_ball_leaves_unobserved_labels_missing():
    ball = ea.credible_ball(array(ROWS), [1, 1, 2, 2], level=0.5)
    assert ball.partitions["farthest"].tolist() == [1, 1, 2, pd.NA]


@pytest.mark.parametrize(
    "call",
    [
        ea.confident_core,
        lambda z: ea.point_estimate(z, "ari"),
        lambda z: ea.point_estimate(z, method="draws"),
        lambda z: ea.expected_loss(z, [1, 1, 2, 2], "vi_lb"),
    ],
)
def test_what_has_no_definition_is_refused(call):
    with pytest.raises(ValueError, match="element 3 is unobserved in sample 0"):
        call(array(ROWS))


def test_no_runner_up_is_ruled_out_without_evidence():
    rows = [[1, 1, 2, 2, None, None], [None, None, None, None, 1, 1]]
    sure = ea.certainty(ea.from_labels(rows, missing="unobserved"), [1, 1, 2, 2, 3, 3])
    np.testing.assert_array_equal(sure.elements["runner_up_certainty"], [0] * 4 + [np.nan] * 2)
