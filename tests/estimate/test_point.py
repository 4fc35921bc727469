import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eatools as ea
from eatools.estimate import LOSSES
from eatools.estimate._draws import Draws
from eatools.estimate._losses import Loss
from eatools.estimate._search import Climber, Goal, maximize
from tests.estimate.definitions import (
    all_partitions,
    loss_between,
    noisy_draws,
    renamed,
    same,
    weighted_draws,
)

COSTS = [("vi", 1), ("vi", 0.4), ("vi", 2), ("binder", 1), ("binder", 1.5), ("binder", 0)]
PER_SAMPLE = [*COSTS, ("ari", 1), ("nvi", 1), ("id", 1), ("nid", 1)]


def reference(folder, name):
    return ea.from_labels(pd.read_csv(folder / "labels" / f"{name}_draws.csv.gz").to_numpy())


@given(weighted_draws(), st.sampled_from(PER_SAMPLE), st.data())
def test_losses_match_their_definitions(case, loss, data):
    (rows, weights), (name, a) = case, loss
    labels = [data.draw(st.integers(0, 3)) for _ in rows[0]]
    z = ea.from_labels(rows, weights=weights)
    each = [loss_between(name, labels, row, a) for row in rows]
    found = ea.expected_loss(z, labels, name, a=a, per_sample=True)
    assert found.values == pytest.approx(each, abs=1e-12)
    assert float(ea.expected_loss(z, labels, name, a=a)) == pytest.approx(weights @ each, abs=1e-12)


# What salso 0.3.69's partition.loss gives for these draws and this estimate, in bits where it can.
@pytest.mark.parametrize(
    ("name", "a", "salso"),
    [
        ("vi", 1, 1.1788041668),
        ("vi", 0.5, 1.4824919644),
        ("binder", 1, 0.2857142857),
        ("binder", 1.4, 0.2258503401),
        ("ari", 1, 0.7133450395),
        ("nvi", 1, 0.6244586201),
        ("id", 1, 0.8930898811),
        ("nid", 1, 0.5719167720),
        ("vi_lb", 1, 1.1104013443),
        ("ari_approx", 1, 0.7170731707),
    ],
)
def test_losses_match_salso(name, a, salso):
    z = ea.from_labels([[1, 1, 1, 2, 2, 3, 3], [1, 1, 2, 2, 2, 2, 3], [1, 2, 1, 1, 3, 3, 4]])
    found = ea.expected_loss(z, [1, 1, 1, 1, 2, 2, 2], name, a=a)
    assert float(found) / (np.log(2) if "units" in found.attrs else 1) == pytest.approx(salso)


@given(weighted_draws(most=6), st.sampled_from([*COSTS, *((x, 1) for x in LOSSES)]), st.data())
def test_small_estimates_are_optimal(case, loss, data):
    (rows, weights), (name, a) = case, loss
    n, cap = rows.shape[1], data.draw(st.sampled_from([None, 1, 2, 3]))
    draws, rule = Draws.of(rows, weights), Loss(name, n, a)
    allowed = (p for p in all_partitions(n) if max(p) < (cap or n))
    best = min(rule.expected(draws, np.array(p)) for p in allowed)
    found = ea.point_estimate(ea.from_labels(rows, weights=weights), name, a=a, max_clusters=cap)
    assert found.attrs["expected_loss"] == pytest.approx(best, abs=1e-10)
    assert found.max() <= (cap or n)


@given(weighted_draws(7, 8), st.sampled_from(COSTS), st.sampled_from([2, 3, 7]))
def test_the_search_itself_finds_what_enumeration_does(case, loss, cap):
    (rows, weights), (name, a) = case, loss
    exact = ea.point_estimate(ea.from_labels(rows, weights=weights), name, a=a, max_clusters=cap)
    draws, rule = Draws.of(rows, weights), Loss(name, rows.shape[1], a)
    found = maximize(Goal(draws, rule.f, 1 - a / 2, cap), 8, np.random.default_rng(0))
    assert rule.expected(draws, found) == pytest.approx(exact.attrs["expected_loss"], abs=1e-9)


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from(COSTS), st.sampled_from([3, 40, 90]), st.booleans())
def test_the_running_score_stays_true_with_many_clusters(seed, loss, cap, large):
    rows, rng = noisy_draws(90, 7, 2 if large else 30, 0.4, seed), np.random.default_rng(seed)
    seen = np.where(rng.random(rows.shape) < 0.2 * (seed % 2), -1, rows)
    goal = Goal(Draws.of(seen, rng.random(7)), Loss(loss[0], 90).f, 1 - loss[1] / 2, cap)
    climber = Climber(goal, rng.integers(90, size=90), rng)
    for step in (climber.descend, climber.shake, lambda: climber.borrow(list(rows))):
        before = climber.score
        step()
        assert climber.score == pytest.approx(goal.score(climber.labels), abs=1e-7)
        assert climber.score >= before - 1e-6


@pytest.mark.parametrize("cap", [None, 3, 19])
@pytest.mark.parametrize("name", LOSSES)
def test_no_single_move_improves_the_estimate(name, cap):
    rows = noisy_draws(44, 6, 22, 0.3, 1)
    found = ea.point_estimate(ea.from_labels(rows), name, max_clusters=cap, starts=2)
    draws, rule, labels = Draws.of(rows, np.ones(6)), Loss(name, 44), found.to_numpy() - 1
    assert found.max() <= (cap or 44)
    for element in range(0, 44, 5):
        for cluster in range(min(found.max() + 1, cap or 44)):
            moved = np.unique(np.where(np.arange(44) == element, cluster, labels), return_inverse=1)
            assert rule.expected(draws, moved[1]) >= found.attrs["expected_loss"] - 1e-9


@pytest.mark.parametrize(
    ("name", "loss", "salso", "clusters"),
    [
        ("iris", "vi", 1.1413687, 2),
        ("iris", "binder", 0.3105033, 5),
        ("iris", "ari", 0.6755860, 3),
        ("mcclust", "vi", 0.7381172, 8),
        ("mcclust", "binder", 0.0425190, 20),
        ("mcclust", "ari", 0.2043175, None),
    ],
)
def test_reaches_the_loss_that_salso_finds(reference_data, name, loss, salso, clusters):
    found = ea.point_estimate(reference(reference_data, name), loss)
    assert found.attrs["expected_loss"] <= salso + 1e-7
    assert clusters in (found.max(), None)


@pytest.mark.parametrize("seed", range(3))
def test_reaches_the_information_distance_that_salso_finds(reference_data, seed):
    found = ea.point_estimate(reference(reference_data, "iris"), "nid", seed)
    assert found.attrs["expected_loss"] <= 0.5595454


@pytest.mark.parametrize(("a", "cap"), [(1, None), (0.6, None), (0.6, 40)])
def test_binder_estimate_with_many_clusters_is_a_local_optimum(a, cap):
    rows, weights = noisy_draws(240, 100, 60, 0.3, 0), np.linspace(1, 3, 100)
    z = ea.from_labels(rows, weights=weights)
    labels = ea.point_estimate(z, "binder", a=a, max_clusters=cap).to_numpy() - 1
    assert 240**0.6 < labels.max() + 1 <= (cap or 240)
    pull = np.average(rows[:, :, None] == rows[:, None], axis=0, weights=weights) - (1 - a / 2)
    np.fill_diagonal(pull, 0)
    member = labels[:, None] == np.arange(min(labels.max() + 2, cap or 240))
    gains = pull @ member
    assert (gains.max(axis=1) <= gains[member] + 1e-8).all()
    assert np.triu(member.T @ gains, 1).max() <= 1e-8


def test_result_depends_on_neither_block_names_nor_threads_nor_storage(monkeypatch):
    rows = noisy_draws(150, 120, 5, 0.45, 0)
    monkeypatch.setenv("EATOOLS_NUM_THREADS", "3")
    first = ea.point_estimate(ea.from_labels(rows), "binder", seed=5)
    monkeypatch.setenv("EATOOLS_NUM_THREADS", "1")
    other = ea.from_labels(renamed(rows))
    second = ea.point_estimate(other.copy(data=other.values).T, "binder", seed=5)
    assert first.equals(second)
    assert first.attrs == second.attrs


def test_clusters_are_numbered_by_falling_size():
    z = ea.from_labels([list("xyyzzzwwqqqq")], elements=list("abcdefghijkl"))
    found = ea.point_estimate(z)
    assert found.tolist() == [5, 3, 3, 2, 2, 2, 4, 4, 1, 1, 1, 1]
    assert (found.index.name, found.index[0], found.attrs["expected_loss"]) == ("element", "a", 0)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("row", [np.zeros(12, int), np.arange(12), np.arange(600) // 2])
def test_unanimous_samples_are_returned(name, row):
    found = ea.point_estimate(ea.from_labels([row, row]), name, starts=2)
    assert (same(found) == same(row)).all()


def test_weights_decide_between_two_modes():
    one, other = np.arange(40) // 20, np.arange(40) % 2
    z = ea.from_labels([one] * 150 + [other] * 2, weights=[1] * 150 + [500] * 2)
    assert (same(ea.point_estimate(z)) == same(other)).all()


def test_best_draw():
    rows = noisy_draws(20, 12, 3, 0.3, 2)
    z = ea.from_labels(rows)
    losses = [np.mean([loss_between("vi", one, other) for other in rows]) for one in rows]
    assert (same(ea.point_estimate(z, method="draws")) == same(rows[np.argmin(losses)])).all()
    with pytest.raises(ValueError, match="no sample has at most 1 cluster"):
        ea.point_estimate(z, method="draws", max_clusters=1)


def test_labels_are_matched_by_name():
    z = ea.from_labels([[1, 1, 2]], elements=list("abc")).assign_coords(kind=("element", [*"uuv"]))
    assert ea.expected_loss(z, pd.Series({"c": "v", "a": "u", "b": "u"})) == 0
    assert ea.expected_loss(z, "kind") == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda z: ea.point_estimate(z, "VI2"), "loss must be one of"),
        (lambda z: ea.point_estimate(z, a=2.5), "a must be"),
        (lambda z: ea.point_estimate(z, "ari", a=0.5), "a=0.5 applies to"),
        (lambda z: ea.point_estimate(z, max_clusters=0), "max_clusters"),
        (lambda z: ea.expected_loss(z, [1, 2]), "for 3 elements"),
        (lambda z: ea.expected_loss(z, [1, None, 2]), "missing for 1"),
        (lambda z: ea.expected_loss(z, "kind"), "no coordinate 'kind'"),
        (lambda z: ea.expected_loss(z, [1, 1, 2], "vi_lb", per_sample=True), "no value per"),
        (
            lambda z: ea.point_estimate(z.assign_coords(block_weight=("block", [1, 2]))),
            "without block weights",
        ),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(ea.from_labels([[1, 1, 2]]))


@pytest.mark.parametrize("name", ["prune", "credible_ball", "confident_core"])
def test_feature_allocations_are_refused_by_name(name):
    with pytest.raises(ValueError, match=f"{name} needs partitions.*'b' is in 2 blocks"):
        getattr(ea, name)(ea.from_blocks([[["a", "b"], ["b", "c"]]]))


@pytest.mark.parametrize("name", ["vi", "binder"])
@pytest.mark.parametrize("unobserved", [0, 0.4])
def test_a_search_that_starts_on_some_elements_ends_as_low(monkeypatch, name, unobserved):
    draws = noisy_draws(900, 30, 4, 0.15, 0).astype(float)
    draws[:, -3:] = 99  # a cluster too rare to show among those
    draws[np.random.default_rng(0).random(draws.shape) < unobserved] = np.nan
    z = ea.from_labels(draws, missing="unobserved")
    whole = ea.point_estimate(z, name)
    monkeypatch.setattr("eatools.estimate._search._PART", 60)
    extended = ea.point_estimate(z, name)
    assert extended.attrs["expected_loss"] == pytest.approx(whole.attrs["expected_loss"], rel=1e-4)
    assert (extended == extended.iloc[-1]).to_numpy().nonzero()[0].tolist() == [897, 898, 899]
    assert ea.point_estimate(z, name, max_clusters=2).max() <= 2
