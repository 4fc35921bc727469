import numpy as np
import pytest
from arviz_stats.base import array_stats

import eatools as ea
from eatools.estimate import NotChainsError, diagnose_if_chains
from tests.estimate.definitions import loss_between, noisy_draws, renamed


def chained(*chains):
    names = np.repeat(np.arange(len(chains)), [len(rows) for rows in chains])
    z = ea.from_labels(renamed(np.concatenate(chains)))
    return z.assign_coords(chain=("sample", names))


@pytest.mark.parametrize("seed", range(3))
def test_chains_that_agree_pass_though_labels_switch(seed):
    result = ea.diagnose(chained(*np.split(noisy_draws(40, 600, 3, 0.2, seed), 4)))
    assert result.ok
    assert not result.disputed
    assert result.table["rhat"].max() < 1.03
    assert "No sign of trouble" in repr(result)


def test_traces_and_statistics_are_what_they_say():
    rows = noisy_draws(12, 60, 3, 0.3, 0)
    result = ea.diagnose(chained(rows[:30], rows[30:]), rows[0])
    for name, centre in (("distance to estimate", rows[0]), ("distance to chain 1", rows[45])):
        trace = np.reshape([loss_between("vi", centre, row) for row in rows], (2, 30)).round(9)
        assert result.traces[name].values == pytest.approx(trace)
        assert result.table.loc[name, "rhat"] == pytest.approx(array_stats.rhat(trace))
        assert result.table.loc[name, "ess_bulk"] == pytest.approx(array_stats.ess(trace))
    assert result.traces["n_blocks"].values.ravel().tolist() == [len(set(row)) for row in rows]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_modes_of_equal_shape_are_caught_and_their_elements_named(noise):
    one, other = np.split(noisy_draws(90, 400, 3, noise, 0), 2)
    other[:, [0, 1, 3, 4]] = other[:, [1, 0, 4, 3]]
    result = ea.diagnose(chained(one, other))
    assert result.table.loc[["n_blocks", "entropy"], "rhat"].max() < 1.05
    assert result.table["rhat"].max() > 1.05
    assert sorted(result.disputed) == [0, 1, 3, 4]
    assert result.elements.loc[0, ["chain_a", "chain_b"]].tolist() == [0, 1]
    assert not result.ok


def test_modes_equally_far_from_the_estimate_are_caught():
    result = ea.diagnose(chained([[0, 0, 1, 1]] * 60, [[0, 1, 0, 1]] * 60), [0, 0, 0, 0])
    assert result.table["rhat"].tolist() == [1, 1, 1, np.inf, np.inf]


def test_one_chain_is_compared_with_itself():
    rows = noisy_draws(60, 300, 3, 0.05, 0)
    assert ea.diagnose(ea.from_labels(rows)).ok
    rows[150:, 0] = rows[150:, 1]
    assert ea.diagnose(ea.from_labels(rows)).disputed == [0]


def test_draw_numbers_order_the_samples_and_long_chains_are_cut():
    rows = noisy_draws(10, 50, 2, 0.3, 0)
    z = chained(rows[:30], rows[30:]).assign_coords(draw=("sample", [*range(30), *range(20)]))
    result = ea.diagnose(z.isel(sample=[0, *np.random.default_rng(0).permutation(49) + 1]), rows[0])
    assert result.traces.equals(ea.diagnose(z.isel(sample=slice(10, None)), rows[0]).traces)
    assert "last 20 draws" in result.headline


def test_feature_allocations_get_traces_but_no_elements():
    z = ea.from_blocks([[["a", "b"], ["b", "c"]]] * 10 + [[["a", "c"], ["b", "c"]]] * 10)
    result = ea.diagnose(z)
    assert result.elements is None
    assert result.table["rhat"].tolist() == [1, 1, np.inf, np.inf]
    assert result.traces["distance to first half"].max() == pytest.approx(6**0.5 / 3)


def test_unusable_chains_are_refused():
    rows = noisy_draws(5, 20, 2, 0.3, 0)
    with pytest.raises(ValueError, match="chain 1 has only 3"):
        ea.diagnose(chained(rows[:17], rows[17:]))
    with pytest.raises(ValueError, match="draw numbers repeat"):
        ea.diagnose(ea.from_labels(rows).assign_coords(draw=("sample", [*range(10)] * 2)))


@pytest.mark.parametrize(
    ("length", "n_chains", "expected"),
    [
        (80, 1, [0.987420883, 0.987420883, 0.987420883]),
        (41, 1, [0.977125309, 0.97991231, 0.980772448]),
        (82, 2, [1.04310149, 0.997579956, 1.76198563]),
    ],
)
def test_rhat_is_that_of_r_posterior(length, n_chains, expected):
    """The values are from posterior 1.6.1. Quarters of these chains differ, but halves do not."""
    t, i = np.arange(length)[:, None], np.arange(12)
    rows = np.where(i < t * 7 % 5 + 4 * (t * 4 // length % 2), 3 + i * t % 2, i % 3)
    result = ea.diagnose(chained(*np.split(rows, n_chains)), i % 3)
    assert result.table["rhat"].iloc[:3].tolist() == pytest.approx(expected, abs=1e-7)


def _sticky(length):
    return ea.from_labels(noisy_draws(30, length // 10, 3, 0.2, 0).repeat(10, axis=0))


@pytest.mark.parametrize(
    ("mark", "reason"),
    [
        (lambda z: z.assign_attrs(independent=1).assign_coords(draw=z.sample), "independent runs"),
        (lambda z: z.assign_coords(k=z.sample // 10), "differ in 'k'"),
        (lambda z: z.assign_coords(sample=[f"k{t}" for t in range(60)]), "named runs"),
        (lambda z: z.assign_coords(sample=[f"leiden_{t}" for t in range(60)]), "named runs"),
        (lambda z: z.assign_coords(sample=np.arange(60) / 20), "named runs"),
    ],
)
def test_marked_runs_are_not_checked_as_chains(mark, reason):
    with pytest.raises(NotChainsError, match=reason):
        diagnose_if_chains(mark(_sticky(60)))


def test_unmarked_samples_are_warned_about_only_if_their_order_shows_a_chain():
    assert not diagnose_if_chains(_sticky(60)).ok
    assert not diagnose_if_chains(_sticky(60).assign_coords(sample=[f"V{t}" for t in range(60)])).ok
    for seed in range(5):
        runs = ea.from_labels(noisy_draws(30, 30, 3, 0.2, seed))
        assert not diagnose_if_chains(runs.assign_coords(draw=runs.sample)).ok
        with pytest.raises(NotChainsError, match="no sign of a chain"):
            diagnose_if_chains(runs)


def test_blank_samples_are_left_out_and_other_unobserved_elements_refused():
    rows = noisy_draws(10, 60, 2, 0.3, 0)
    z = chained(rows[:20], rows[20:40], rows[40:])
    kept = z.isel(sample=slice(20, None))
    assert ea.diagnose(z.where(z.chain > 0)).table.equals(ea.diagnose(kept).table)
    holed = z.where((z.sample + z.element) % 5 > 0)
    with pytest.raises(NotChainsError, match="some are unobserved"):
        ea.diagnose(holed)
    with pytest.raises(NotChainsError, match="runs on subsets"):
        diagnose_if_chains(holed.drop_vars("chain"))
