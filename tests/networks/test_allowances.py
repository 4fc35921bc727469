"""What the defaults allow for: shared courses, drifts, noise that varies, and slow states."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import boxcox_llf

from benchmarks.network_inputs import perturbations, replicates
from eatools.networks import edge_probabilities, evaluate, fit, infer, parent_scores, simulate
from eatools.networks.inference import _problem

PLAIN = {"power": 1, "replicates": False, "memory": 1, "robust": False}


def mean_edges(n_series, seeds=5, change=list, options=None, **design):
    nulls = (change(replicates(seed, n_series, **design)[0]) for seed in range(200, 200 + seeds))
    return np.mean([infer(series, **options or {}).number_of_edges() for series in nulls])


def aupr(series, truth, **options):
    return evaluate(edge_probabilities(series, **options), truth)["aupr"]


@pytest.mark.parametrize("n_series", [3, 5, 10, 30])
def test_a_course_that_replicates_share_gives_no_edges(n_series):
    assert mean_edges(n_series, seeds=10) <= 2
    assert mean_edges(n_series, seeds=1, options=PLAIN) > 20


@pytest.mark.parametrize(
    "design",
    [
        {"smooth": True, "length": 25},
        {"size": 0.2},
        {"responding": 0.2},
        {"experiments": 2},
        {"experiments": 6},
        {"experiments": 3, "size": 0.3},
        {"experiments": 4, "size": 0.3},
        {"experiments": 3, "size": 0.4, "persistence": 0.7},
        {"experiments": 4, "size": 0.5, "persistence": 0.7},
        {"offsets": 1},
        {"offsets": 1, "size": 0},
        {"persistence": 0.7},
        {"options": {"method": "exact"}},
        {"options": {"bins": 3}},
        {"change": lambda series: [(run > 0).astype(int) for run in series]},
        {"change": lambda series: [np.exp(run) for run in series]},
        {"change": lambda series: [run[i % 3 : 10 - i % 2] for i, run in enumerate(series)]},
        {"change": lambda series: [r.set_axis(r.index + 10 * i) for i, r in enumerate(series)]},
    ],
)
@pytest.mark.filterwarnings("ignore:constant genes")
def test_nor_do_replicates_of_other_kinds(design):
    assert mean_edges(12, seeds=3, **design) <= 2


@pytest.mark.parametrize(("n_series", "options"), [(10, {}), (30, {}), (30, {"bins": 3})])
def test_planted_edges_are_found_beside_a_shared_course(n_series, options):
    series, truth = replicates(7, n_series, n_edges=6)
    network = infer(series, **options)
    assert network.graph["n_courses"] == 30
    assert truth.edges <= network.edges and len(network.edges) <= 8
    if not options:
        assert all(network.edges[edge]["sign"] == 1 for edge in truth.edges)


@pytest.mark.parametrize("smooth", [False, True])
def test_drifts_in_one_series_give_far_fewer_edges(smooth):
    found, plain = (mean_edges(1, length=30, smooth=smooth, options=o) for o in ({}, PLAIN))
    assert found < plain / 2


@pytest.mark.parametrize("known", [None, True])
def test_experiments_that_were_only_measured_again_count_as_their_means(known):
    rng = np.random.default_rng(0)
    series = [x + rng.normal(0, 0.3, x.shape) for x in simulate(20, 15, n_series=5).series * 3]
    means = [sum(series[first::5]) / 3 for first in range(5)]
    found = edge_probabilities(series, replicates=known)
    assert found.attrs["n_averages"] == 5
    xr.testing.assert_allclose(found, edge_probabilities(means))


@pytest.mark.parametrize("dynamics", ["linear", "tables"])
def test_copies_of_a_series_count_once(dynamics):
    series = simulate(10, 40, dynamics=dynamics).series
    xr.testing.assert_allclose(edge_probabilities(series * 3), edge_probabilities(series))


def test_different_perturbations_are_not_taken_for_replicates():
    cases = [perturbations(seed, 50) for seed in range(200, 203)]
    assert np.mean([aupr(*case) - aupr(*case, replicates=False) for case in cases]) > -0.01


def test_noise_that_varies_is_allowed_for():
    case = simulate(40, 21, n_series=10, dynamics="kinetic", seed=200)
    assert aupr(*case) > 1.1 * aupr(*case, **PLAIN)


@pytest.mark.parametrize("n_series", [1, 6])
def test_data_that_suit_the_plain_model_get_it(n_series):
    facts = edge_probabilities(simulate(30, 25, n_series=n_series, seed=200).series).attrs
    assert [facts[name] for name in ("power", "inflation", "n_fits")] == [1, 1, 1]
    assert facts["n_courses"] == facts["n_offsets"] == 0 and facts["memory"] < 1.1


def test_counts_need_no_logarithms():
    series, truth = simulate(30, 20, n_series=4, seed=200)
    rng = np.random.default_rng(0)
    counts = [run * 0 + rng.poisson(200 * np.exp(run)) for run in series]
    assert edge_probabilities(counts).attrs["power"] == 0
    assert aupr(counts, truth) > aupr(series, truth) - 0.05 > aupr(counts, truth, power=1) + 0.1


@pytest.mark.parametrize("power", [0, 0.5, 1])
def test_the_power_is_that_of_the_box_cox_likelihood(power):
    normal = np.random.default_rng(0).normal(3, 0.7, (2000, 2))
    values = normal ** (1 / power) if power else np.exp(normal / 2)
    shifted = values + np.quantile(values, 0.1, axis=0)
    best = max([1, 0.75, 0.5, 0.25, 0], key=lambda p: boxcox_llf(p, shifted).sum())
    assert edge_probabilities(values).attrs["power"] == best


def test_the_fit_ignores_the_order_of_series_and_the_units_of_genes():
    series = perturbations(200, 20, 6)[0]
    expected = edge_probabilities(series)
    assert expected.attrs["n_fits"] == 6 and expected.attrs["power"] < 1
    changed = [(run * np.logspace(-9, 9, 20)).iloc[:, ::-1] for run in series[::-1]]
    xr.testing.assert_allclose(edge_probabilities(changed).reindex_like(expected), expected)


def test_draws_average_to_the_mean_over_subsets():
    posterior = fit(perturbations(200, 20, 6)[0])
    means = posterior.draws(3000).values.mean(axis=0).T
    assert means == pytest.approx(posterior.probabilities.values, abs=0.04)


def test_scores_are_those_of_weighted_regression_on_a_longer_past():
    from statsmodels.api import WLS

    series, options = perturbations(200, 20, 6)[0], {"power": 1, "memory": 2, "replicates": False}
    problem = _problem(series, "exact", options)
    weights, inflation = problem.data.weights[problem.data.series, 2], problem.score.inflation
    assert np.ptp(weights) > 0.2
    before = pd.concat([r[:-1].assign(one=1, past=r["G3"].ewm(alpha=0.55).mean()) for r in series])
    y, always = np.concatenate([run["G3"][1:] for run in series]), ["one", "G3", "past"]
    plain = WLS(y, before[always].to_numpy(), weights).fit().ssr
    for parents, score in parent_scores(series, "G3", score="gaussian", **options)[::20].items():
        share = WLS(y, before[[*always, *parents]].to_numpy(), weights).fit().ssr / plain
        expected = -117 / inflation * math.log((1 + 120 * share) / 121)
        assert score == pytest.approx((expected - len(parents) * math.log(1 + 120 / inflation)) / 2)


def test_scores_with_a_course_are_those_of_regression_on_time_points():
    from statsmodels.api import OLS

    series = replicates(0, 8, n_genes=4, n_edges=1)[0]
    before = pd.concat([run[:-1] for run in series])
    always = np.column_stack([pd.get_dummies(before.index, dtype=float), before["G2"]])
    y = np.concatenate([run["G2"][1:] for run in series])
    scores = parent_scores(series, "G2", score="gaussian", **PLAIN | {"replicates": True})
    for parents, score in scores.items():
        share = (
            OLS(y, np.hstack([always, before[list(parents)]])).fit().ssr / OLS(y, always).fit().ssr
        )
        expected = (62 - len(parents)) * math.log(73) - 62 * math.log(1 + 72 * share)
        assert score == pytest.approx(expected / 2, abs=1e-9)


def sticky_states(n_genes, length):
    rng = np.random.default_rng(0)
    fresh = pd.DataFrame(rng.integers(3, size=(length, n_genes)))
    return fresh.where(rng.random(fresh.shape) < 0.15).ffill().bfill().astype(int)


@pytest.mark.parametrize("method", ["posterior", "exact"])
def test_slow_states_give_only_the_true_edge(method):
    states = sticky_states(20, 300)
    states["follower"] = states[0].shift(fill_value=0)
    assert list(infer(states, method=method).edges) == [(0, "follower")]
    assert len(infer(states, method=method, memory=0).edges) > 20


def test_memory_puts_a_genes_last_state_among_its_parents():
    states = sticky_states(3, 60)
    for parents, score in parent_scores(states, 0, score="bde", memory=1).items():
        rows = [tuple(row) for row in states[[0, *parents]].to_numpy()[:-1]]
        cells, c = Counter(zip(rows, states[0][1:], strict=True)), 5 / 3 ** (len(parents) + 2)
        expected = sum(math.lgamma(c + n) - math.lgamma(c) for n in cells.values())
        expected += sum(math.lgamma(3 * c) - math.lgamma(3 * c + n) for n in Counter(rows).values())
        assert score == pytest.approx(expected)


@pytest.mark.parametrize("length", [50, 100])
def test_evenly_mixed_noise_gives_no_edges(length):
    rng = np.random.default_rng(0)
    assert len(infer(rng.integers(3, size=(length, 30))).edges) <= 2
    assert len(infer(rng.normal(size=(length, 30)), bins=3).edges) <= 2


@pytest.mark.filterwarnings("ignore:constant genes")
def test_series_that_settle_in_one_state_are_not_replicates():
    rng = np.random.default_rng(0)
    states = [rng.integers(2, size=(20, 12))]
    for _ in range(9):
        states.append(states[-1] & np.roll(states[-1], 1, axis=1) | np.roll(states[-1], 5, axis=1))
    series = list(np.stack(states, axis=1))
    xr.testing.assert_allclose(
        edge_probabilities(series), edge_probabilities(series, replicates=False)
    )


@pytest.mark.parametrize("experiments", [3, 4])
def test_planted_edges_are_found_among_the_replicates_of_several_experiments(experiments):
    series, truth = replicates(200, 16, experiments=experiments, n_edges=6)
    network = infer(series)
    assert truth.edges <= network.edges and len(network.edges) <= 8


@pytest.mark.parametrize("seed", [[77, 9400, 1], [77, 9400, 6]])
def test_perturbations_of_two_loose_kinds_keep_their_courses(seed):
    assert edge_probabilities(perturbations(seed, 40, 20, repeats=2)[0]).attrs["n_courses"] < 10
