from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import eatools as ea
from benchmarks.modes import KINDS, UNIMODAL, mixed_draws, two_answers
from eatools.estimate._alignment import aligned_clusters
from tests.estimate.definitions import loss_between, renamed, same, weighted_draws


def planted(kind="crossed", weights=(0.85, 0.15), noise=0.08, n=100, seed=0):
    rng = np.random.default_rng(seed)
    answers = two_answers(kind, n, rng)
    return answers, *mixed_draws(answers, weights, 200, noise, rng)


def assert_recovered(found, answers, which):
    assert found.n_modes == len(answers)
    assert np.mean(found.assignments.values == which + 1) > 0.97
    for mode, answer in enumerate(answers, 1):
        assert adjusted_rand_score(answer, found.labels[mode]) > 0.97


@pytest.mark.parametrize("kind", KINDS)
def test_a_minor_mode_is_found(kind):
    answers, draws, which = planted(kind, noise=0.05)
    found = ea.modes(ea.from_labels(renamed(draws)))
    assert_recovered(found, answers, which)
    assert found.weights.tolist() == pytest.approx([0.85, 0.15], abs=0.02)
    assert found.labels.equals(ea.from_labels(draws).ea.modes().labels)


@pytest.mark.parametrize("noise", [0.01, 0.1, 0.2])
def test_crossed_partitions_are_not_reported_as_one_cluster(noise):
    answers, draws, which = planted(weights=(0.51, 0.49), noise=noise)
    z = ea.from_labels(draws)
    assert ea.point_estimate(z).max() == 1
    assert_recovered(ea.modes(z), answers, which)


def test_four_modes_come_by_falling_weight_and_light_ones_can_be_left_out():
    rng = np.random.default_rng(0)
    answers = rng.integers(3, size=(4, 60))
    draws, which = mixed_draws(answers, [0.4, 0.3, 0.2, 0.1], 200, 0.05, rng)
    assert_recovered(ea.modes(ea.from_labels(draws)), answers, which)
    assert ea.modes(ea.from_labels(draws), min_weight=0.15).weights.min() >= 0.15


def test_modes_of_many_elements_are_estimated_on_them_all():
    answers, draws, which = planted("a cluster split", n=2500)
    assert_recovered(ea.modes(ea.from_labels(draws)), answers, which)


@pytest.mark.parametrize("name", UNIMODAL)
def test_one_mode_is_the_point_estimate(name):
    z = ea.from_labels(UNIMODAL[name](80, 150, 0))
    found = ea.modes(z, seed=3)
    assert found.weights.tolist() == [1]
    assert found.labels[1].tolist() == ea.point_estimate(z, seed=3).tolist()
    assert found.expected_loss == pytest.approx(found.single_loss)
    assert found.differing.empty
    assert repr(found).startswith("One mode")


@pytest.mark.parametrize("doubtful", [1, 2, 3, 6])
def test_elements_in_doubt_one_by_one_make_no_mode(doubtful):
    draws = np.tile(np.arange(40) % 2, (300, 1))
    draws[:, :doubtful] = np.random.default_rng(0).integers(2, size=(300, doubtful))
    assert ea.modes(ea.from_labels(draws)).n_modes == 1


def test_elements_that_move_together_are_named():
    one = pd.Series(np.arange(12) // 4, [*"abcdefghijkl"])
    other = one.mask(one.index.isin([*"ab"]), 2)
    found = ea.modes(ea.from_labels(pd.DataFrame([one] * 7 + [other] * 3), elements="columns"))
    assert found.differing.to_dict("index") == {"a": {1: 1, 2: 3}, "b": {1: 1, 2: 3}}
    assert found.table["n_moved"].tolist() == [0, 2]
    assert "weights 0.70 and 0.30. They differ on 2 of 12 elements: 'a', 'b'." in repr(found)


@pytest.mark.parametrize("name", ["iris", "mcclust"])
def test_public_posteriors_have_one_mode(reference_data, name):
    draws = pd.read_csv(reference_data / "labels" / f"{name}_draws.csv.gz").to_numpy()
    assert ea.modes(ea.from_labels(draws)).n_modes == 1


def test_weights_count():
    assert ea.modes(
        ea.from_labels([[0, 0, 1, 1], [0, 1, 0, 1]], weights=[3, 7])
    ).assignments.values.tolist() == [2, 1]
    _, draws, which = planted(weights=(0.5, 0.5), noise=0.03)
    found = ea.modes(ea.from_labels(draws, weights=1 + 3 * which))
    assert found.weights.tolist() == pytest.approx([0.8, 0.2])
    assert ea.modes(ea.from_labels(draws, weights=which)).n_modes == 1


def test_unobserved_elements_neither_hide_nor_make_modes():
    answers, draws, which = planted("half a cluster moved", (0.7, 0.3), 0.02, n=200)
    seen = np.random.default_rng(0).random(draws.shape) < 0.6
    z = ea.from_labels(draws).assign_coords(observed=(("sample", "element"), seen))
    assert_recovered(ea.modes(z), answers, which)
    # Two studies of one clustering, which share a third of the elements.
    _, draws, _ = planted("a cluster split", (1, 0), 0.02, n=90)
    seen = np.where(np.arange(200)[:, None] < 100, np.arange(90) < 60, np.arange(90) >= 30)
    z = ea.from_labels(draws).assign_coords(observed=(("sample", "element"), seen))
    assert ea.modes(z).n_modes == 1


@given(weighted_draws(most=10), st.sampled_from([None, 1, 2, 3]))
def test_each_sample_goes_to_its_nearest_mode(case, count):
    draws, weights = case
    found = ea.modes(ea.from_labels(draws, weights=weights), count, loss="vi")
    labels = found.labels.to_numpy().T
    distances = np.array([[loss_between("vi", mode, row) for mode in labels] for row in draws])
    assigned = found.assignments.values - 1
    assert found.distances.values == pytest.approx(distances, abs=1e-9)
    assert distances[range(len(draws)), assigned] == pytest.approx(distances.min(axis=1), abs=1e-9)
    assert found.weights.values == pytest.approx(np.bincount(assigned, weights))
    assert found.weights.is_monotonic_decreasing
    assert found.expected_loss == pytest.approx(distances.min(axis=1) @ weights)
    assert found.expected_loss <= found.single_loss + 1e-9
    assert found.n_modes <= (count or 10)


def test_a_number_of_modes_can_be_asked_for():
    z = ea.from_labels(UNIMODAL["overlapping Gaussians"](60, 150, 0))
    results = [ea.modes(z, count) for count in (1, 2, 4)]
    assert [found.n_modes for found in results] == [1, 2, 4]
    assert results[0].expected_loss > results[1].expected_loss > results[2].expected_loss


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=15))
def test_alignment_keeps_the_partition_and_moves_fewest_elements(pairs):
    first, second = (np.unique(x, return_inverse=True)[1] for x in np.transpose(pairs))
    ours, theirs = aligned_clusters([first, second])
    fewest = min((np.array(names)[second] != first).sum() for names in permutations(range(4)))
    assert (ours == first).all() and (same(theirs) == same(second)).all()
    assert (ours != theirs).sum() == fewest


def test_bad_input_is_refused():
    z = ea.from_labels([[1, 1, 2]] * 4)
    for options, message in [
        ({"n_modes": 0}, "n_modes must be"),
        ({"min_weight": 2}, "min_weight must be"),
        ({"loss": "vi_lb"}, "loss must be one of"),
    ]:
        with pytest.raises(ValueError, match=message):
            ea.modes(z, **options)
    with pytest.raises(ValueError, match="modes needs partitions"):
        ea.modes(ea.from_blocks([[{"a", "b"}, {"b"}]]))
