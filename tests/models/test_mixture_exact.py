"""The sampler's partition frequencies against the posterior got by enumeration."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import gammaln, multigammaln, softmax

import eatools as ea

POINTS = np.array([[0.0, 0.1], [0.5, -0.3], [1.4, 1.0], [1.9, 1.6], [-0.9, 1.2], [0.8, 0.7]])
MEAN = np.array([0.3, 0.2])
VARIANCE = np.array([[0.4, 0.1], [0.1, 0.3]])
KAPPA, DOF = 0.4, 3.5
KINDS = pd.DataFrame(
    {
        "colour": [*"rrgbgr"],
        "ripe": [True, True, False, False, True, False],
        "sold": [0, 1, 1, 1, 0, 0],
    }
)
WEIGHT = 0.6
DRAWS = 40_000


def partitions(n):
    """List the partitions of n elements, as labels numbered by first appearance."""
    found = [(0,)]
    for _ in range(n - 1):
        found = [(*labels, k) for labels in found for k in range(max(labels) + 2)]
    return found


def crp_probability(labels, alpha, discount):
    chance, sizes = 1.0, [1]
    for seated, k in enumerate(labels[1:], 1):
        if k == len(sizes):
            chance *= (alpha + discount * len(sizes)) / (seated + alpha)
            sizes.append(1)
        else:
            chance *= (sizes[k] - discount) / (seated + alpha)
            sizes[k] += 1
    return chance


def known_variance_evidence(x):
    covariance = np.kron(np.eye(len(x)) + 1 / KAPPA, VARIANCE)
    return stats.multivariate_normal.logpdf((x - MEAN).ravel(), cov=covariance)


def niw_evidence(x):
    n, d = x.shape
    centre = x.mean(axis=0)
    scale = DOF * VARIANCE
    updated = scale + (x - centre).T @ (x - centre)
    updated += KAPPA * n / (KAPPA + n) * np.outer(centre - MEAN, centre - MEAN)
    return (
        multigammaln((DOF + n) / 2, d)
        - multigammaln(DOF / 2, d)
        + DOF / 2 * np.log(np.linalg.det(scale))
        - (DOF + n) / 2 * np.log(np.linalg.det(updated))
        + d / 2 * np.log(KAPPA / (KAPPA + n))
        - n * d / 2 * np.log(np.pi)
    )


def log_likelihoods(points, model):
    evidence = niw_evidence if model == "niw" else known_variance_evidence
    return np.array(
        [
            sum(evidence(points[np.equal(labels, k)]) for k in set(labels))
            for labels in partitions(len(points))
        ]
    )


def draw(points, model, samples=DRAWS, **options):
    prior = {"mean": MEAN, "variance": VARIANCE, "kappa": KAPPA}
    prior |= {"dof": DOF} if model == "niw" else {}
    return positions(ea.sample_mixture(points, samples, model=model, seed=1, **prior, **options))


def positions(z):
    position = {labels: at for at, labels in enumerate(partitions(z.sizes["element"]))}
    return z, np.array([position[tuple(row)] for row in ea.to_labels(z).to_numpy().tolist()])


def fit(drawn, probabilities):
    """Return the p-value of a chi-squared test, with the rare partitions pooled."""
    expected = probabilities * len(drawn)
    cell = np.where(expected >= 10, np.arange(len(expected)), expected.argmin())
    counts = np.bincount(cell[drawn], minlength=len(cell))[np.unique(cell)]
    return stats.chisquare(counts, np.bincount(cell, expected)[np.unique(cell)]).pvalue


@pytest.mark.parametrize("model", ["niw", "known-variance"])
@pytest.mark.parametrize(("alpha", "discount"), [(1.3, 0.0), (0.7, 0.4), (-0.2, 0.5)])
@pytest.mark.parametrize(
    "moves",
    [
        {"split_merge": 0, "thin": 6},
        {"gibbs": False, "split_merge": 60, "thin": 1},
        {"thin": 4},
    ],
    ids=["gibbs", "split-merge", "both"],
)
def test_frequencies_match_enumeration(model, alpha, discount, moves):
    z, drawn = draw(POINTS, model, DRAWS // 2, alpha=alpha, discount=discount, **moves)
    prior = [crp_probability(labels, alpha, discount) for labels in partitions(6)]
    density = np.log(prior) + log_likelihoods(POINTS, model)
    assert fit(drawn, softmax(density)) > 1e-3
    np.testing.assert_allclose(z["log_density"], density[drawn], atol=1e-8)


def category_evidence(table):
    """Sum the Dirichlet-multinomial log probabilities of the columns."""
    total = 0.0
    for _, column in table.items():
        counts = column.value_counts().to_numpy()
        total += (gammaln(counts + WEIGHT) - gammaln(WEIGHT)).sum()
        total += gammaln(WEIGHT * len(counts)) - gammaln(WEIGHT * len(counts) + len(column))
    return total


def mixed_log_density(points, kinds, model, alpha, discount):
    """Return the log density of each partition, and of data with Gaussian columns or without."""
    kinds, every = kinds.astype("category"), partitions(len(kinds))
    evidence = functools.cache(lambda rows: category_evidence(kinds[list(rows)]))
    density = [
        np.log(crp_probability(labels, alpha, discount))
        + sum(evidence(tuple(np.equal(labels, k))) for k in set(labels))
        for labels in every
    ]
    return np.array(density) + (log_likelihoods(points, model) if model else 0)


def draw_mixed(points, kinds, model, samples, **options):
    options |= {"category_prior": WEIGHT}
    if model:
        return draw(pd.DataFrame(points).join(kinds), model, samples, **options)
    return positions(ea.sample_mixture(kinds, samples, seed=1, **options))


@pytest.mark.parametrize("model", ["niw", "known-variance", None])
@pytest.mark.parametrize(
    "moves",
    [{"split_merge": 0, "thin": 6}, {"gibbs": False, "split_merge": 60, "thin": 1}],
    ids=["gibbs", "split-merge"],
)
def test_categorical_columns_match_enumeration(model, moves):
    z, drawn = draw_mixed(POINTS, KINDS, model, DRAWS // 2, alpha=0.7, discount=0.2, **moves)
    density = mixed_log_density(POINTS, KINDS, model, 0.7, 0.2)
    assert fit(drawn, softmax(density)) > 1e-3
    np.testing.assert_allclose(z["log_density"], density[drawn], atol=1e-8)


@pytest.mark.parametrize("model", ["niw", "known-variance", None])
def test_predictions_match_the_enumeration_of_one_more_row(model):
    z, _ = draw_mixed(POINTS[:5], KINDS[:5], model, 1500, alpha=0.7, discount=0.2)
    table, clusters = pd.DataFrame(POINTS).join(KINDS), np.array([0, 0, 1, 1, 0])
    expected = np.zeros(3)
    chances = softmax(mixed_log_density(POINTS, KINDS, model, 0.7, 0.2))
    for labels, chance in zip(partitions(6), chances, strict=True):
        mates = clusters[np.equal(labels[:5], labels[5])]
        expected += chance * (
            np.bincount(mates, minlength=3) / len(mates) if len(mates) else np.eye(3)[2]
        )
    predicted = ea.predict(z, table[:5], table[5:], clusters, max_draws=1500)
    np.testing.assert_allclose(predicted.iloc[0], expected, atol=0.012)


def test_the_comparison_notices_a_slightly_wrong_posterior():
    _, drawn = draw(POINTS, "niw", DRAWS // 2, alpha=1.2, thin=4)
    prior = [crp_probability(labels, 1.0, 0.0) for labels in partitions(6)]
    assert fit(drawn, softmax(np.log(prior) + log_likelihoods(POINTS, "niw"))) < 1e-6


@pytest.mark.parametrize("discount", [0.0, 0.3])
def test_a_prior_on_alpha_matches_quadrature(discount):
    points = POINTS[:5]
    z, drawn = draw(points, "niw", alpha_prior=(2, 1.5), discount=discount, thin=6)

    def weigh(alpha):
        chances = np.array([crp_probability(labels, alpha, discount) for labels in partitions(5)])
        return np.outer([1, alpha], chances) * alpha * np.exp(-1.5 * alpha)

    mass, moment = integrate.quad_vec(weigh, 0, 40)[0] * np.exp(log_likelihoods(points, "niw"))
    assert fit(drawn, mass / mass.sum()) > 1e-3
    assert z["alpha"].mean() == pytest.approx(moment.sum() / mass.sum(), rel=0.015)
