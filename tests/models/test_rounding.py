"""Rounded columns: one population stays one cluster, and real groups are still found."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import eatools as ea
from eatools.models._chain import ClusterPrior
from eatools.models._hidden import Bounds, log_box, redraw_hidden

SHAPE = (210, 3)
TWO, THREE = np.arange(210) % 2, np.arange(210) % 3


def correlated(rng, d):
    return 0.5 * rng.normal(size=(210, d)) + 0.87 * rng.normal(size=(210, 1))


def to_uneven_grid(rng):
    grid = np.sort(rng.uniform(-3, 3, 12))
    return grid[np.abs(rng.normal(size=(*SHAPE, 1)) - grid).argmin(axis=2)]


def heaped(rng):
    ages = rng.normal(40, 8, SHAPE)
    return np.where(rng.random(SHAPE) < 0.5, ages.round(), ages.round(-1))


ONE_POPULATION = {
    "rare counts": lambda rng: np.log1p(rng.poisson(0.3, SHAPE)),
    "logged counts": lambda rng: np.log1p(rng.poisson(1, SHAPE)),
    "several rates": lambda rng: np.log1p(rng.poisson([0.5, 3, 12], SHAPE)),
    "raw counts": lambda rng: rng.negative_binomial(1, 0.2, SHAPE),
    "scores": lambda rng: rng.integers(1, 6, SHAPE),
    "polarised scores": lambda rng: rng.choice(5, SHAPE, p=[0.35, 0.12, 0.06, 0.12, 0.35]),
    "correlated scores": lambda rng: np.digitize(correlated(rng, 4), [-1.5, -0.8, 0, 0.6]),
    "zeros and a tail": lambda rng: (rng.random(SHAPE) < 0.3) * rng.lognormal(size=SHAPE),
    "zeros and a hump": lambda rng: (rng.random(SHAPE) < 0.6) * rng.normal(8, 1, SHAPE),
    "floor and ceiling": lambda rng: correlated(rng, 3).clip(-0.5, 1),
    "uneven grid": to_uneven_grid,
    "heaped": heaped,
}
GROUPS = {
    "counts": lambda rng: (np.log1p(rng.poisson(1 + 8 * TWO[:, None], SHAPE)), TWO),
    "counts in one column": lambda rng: (np.log1p(rng.poisson(1 + np.outer(TWO, [20, 0]))), TWO),
    "markers": lambda rng: (np.log1p(rng.poisson(0.5 + 7 * np.eye(3).repeat(2, 1)[THREE])), THREE),
    "scores": lambda rng: (
        rng.normal(1.6 + 2.8 * TWO[:, None], 0.6, SHAPE).round().clip(1, 5),
        TWO,
    ),
    "a row of blobs": lambda rng: (rng.normal(4 * THREE[:, None], 1, SHAPE).round(), THREE),
    "one coarse column": lambda rng: (rng.normal(np.outer(TWO, [6, 0])).round(), TWO),
}


def estimate(data):
    z = ea.sample_mixture(data, 100, chains=2, burn_in=100, seed=0)
    return ea.point_estimate(z, starts=2)


@pytest.mark.parametrize("kind", ONE_POPULATION)
def test_one_population_is_one_cluster(kind):
    assert estimate(ONE_POPULATION[kind](np.random.default_rng(0))).nunique() == 1


@pytest.mark.parametrize("kind", GROUPS)
def test_groups_are_found(kind):
    data, truth = GROUPS[kind](np.random.default_rng(0))
    assert adjusted_rand_score(truth, estimate(data)) > 0.9


def test_skewed_counts_without_a_dip_stay_one_cluster():
    counts = np.random.default_rng(301).negative_binomial(4, 0.4, (200, 3))
    assert estimate(counts).nunique() == 1


@pytest.mark.parametrize("seed", [202, 209])
def test_a_popular_value_does_not_hide_a_shallow_valley(seed):
    truth = np.arange(240) % 3
    points = np.random.default_rng(seed).normal(np.array([[0, 0], [5, 0], [0, 5]])[truth])
    assert adjusted_rand_score(truth, estimate(points.round())) > 0.8


@pytest.mark.parametrize("dof", [0, 9])
def test_hidden_values_follow_their_truncated_predictive_law(dof):
    """A row alone in its cluster follows the prior predictive, here sampled by rejection."""
    rng, n = np.random.default_rng(0), 1500
    variance, mean = np.array([[2.0, 0.9], [0.9, 1.0]]), np.array([1.0, -1.0])
    low, high = np.array([1.5, -4.0]), np.array([6.0, -0.5])
    bounds = Bounds([0, 1], np.tile(low, (n, 1)), np.tile(high, (n, 1)))
    prior = ClusterPrior(mean, variance, 2.0, dof)
    drawn = redraw_hidden(bounds.low, bounds, np.arange(n), prior, rng, 25)
    freedom = dof - 1 if dof else 1e6
    law = stats.multivariate_t(mean, 1.5 * variance * (dof / freedom if dof else 1), freedom)
    free = law.rvs(50_000, random_state=rng)
    kept = free[((free > low) & (free < high)).all(axis=1)]
    for direction in ([1, 0], [0, 1], [1, -1]):
        assert stats.ks_2samp(drawn @ direction, kept @ direction).pvalue > 1e-3


def test_the_chance_of_a_box_is_scipy_s():
    covariance = np.array([[2.0, 0.9, -0.3], [0.9, 1.0, 0.2], [-0.3, 0.2, 1.5]])
    low, high = np.array([0.5, -1.0, 1.0]), np.array([3.0, 0.2, 9.0])
    uniforms = np.random.default_rng(0).random((3, 20_000))
    ours = np.exp(log_box(low, high, np.linalg.cholesky(covariance), uniforms)).mean()
    theirs = stats.multivariate_normal(cov=covariance).cdf(high, lower_limit=low)
    assert ours == pytest.approx(theirs, rel=0.02)
