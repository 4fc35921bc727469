"""Fit the cluster prior to the data, so that the defaults suit any units and dimension.

A prior as wide as the whole table merges everything once there are many columns. What is needed
is the covariance within clusters, so short pilot chains alternate between drawing a partition and
refitting the prior to it (stochastic EM). Pilots that end about equally well leave the prior in
doubt, as does sampling noise, so the result is several priors. Seeds are fixed: they depend on
the data only.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from eatools._numeric import column_spread
from eatools._parallel import progress_bar, thread_map
from eatools.models._chain import (
    Categories,
    ClusterPrior,
    Floats,
    Labels,
    Posterior,
    Sampler,
    scattered_start,
    whiten,
)
from eatools.models._hidden import cluster_moments, hidden_density, redraw_hidden
from eatools.models._rounding import Rounding, bounds_of, readings, unrounded

PILOT_ROWS = 2000
MANY_COLUMNS = 20
ROUNDS = 12
SWEEPS_PER_ROUND = 2
PRIORS = 16
_PILOT_BUDGET = 1.5e6  # in rows x columns squared; small tables get more pilots


def fit_kappa(whitened_centres: Floats, sizes: np.ndarray | None = None) -> float:
    """Return the kappa that makes these cluster centres typical.

    It is capped so that centres are expected five standard deviations or more from the prior
    mean. Above that, one Gaussian would be explained as many clusters on top of each other.
    """
    d = whitened_centres.shape[1]
    least, squares = max(25.0, d), np.square(whitened_centres).sum(axis=1)
    usual = np.quantile(squares, 0.9, weights=sizes, method="inverted_cdf")
    # A few wild rows must not make every new cluster improbable.
    return d / max(least, np.minimum(squares, 10 * max(least, usual)).mean())


class Fit(NamedTuple):
    """How the rounded columns are read, the values that chains start from, and the priors."""

    reading: int  # a position in what ``readings`` returns
    roundings: dict[int, Rounding]
    values: Floats
    priors: list[ClusterPrior]


class _Outcome(NamedTuple):
    labels: Labels
    x: Floats
    score: float


def fit_priors(values: Floats, categories: Categories, known: bool, progress: bool) -> Fit:
    """Find the reading of the rounded columns that explains them best, and fit priors under it."""
    tried = [_Pilots(values, roundings, categories, known) for roundings in readings(values)]
    repeats = range(1, int(np.clip(_PILOT_BUDGET // tried[0].cost, 1, 3)) + 1)
    with progress_bar(2 * ROUNDS, "fitting the prior" if progress else None) as bar:

        def finish(runs: list[tuple[_Pilots, _Run]]) -> None:
            for _ in range(ROUNDS):
                outcomes = thread_map(next, [run for _, run in runs])
                bar.update()
            for (pilots, _), outcome in zip(runs, outcomes, strict=True):
                pilots.outcomes.append(outcome)

        finish([(pilots, run) for pilots in tried for run in pilots.runs(0)])
        best = max(tried, key=lambda pilots: max(outcome.score for outcome in pilots.outcomes))
        finish([(best, run) for seed in repeats for run in best.runs(seed)])
    best.outcomes.sort(key=lambda outcome: -outcome.score)
    priors = best.priors()
    return Fit(tried.index(best), best.roundings, best.settled_values(priors[0]), priors)


_Run = Iterator[_Outcome]


class _Pilots:
    """Pilot runs on some of the rows, standardised, under one reading of the rounded columns."""

    def __init__(
        self, values: Floats, roundings: dict[int, Rounding], categories: Categories, known: bool
    ) -> None:
        self.roundings, self.known = roundings, known
        self.bounds, self.values = bounds_of(values, roundings), unrounded(values, roundings)
        self.mean, self.unit = np.median(self.values, axis=0), column_spread(self.values)
        self.rows = np.random.default_rng(0).permutation(len(values))[:PILOT_ROWS]
        self.categories = categories.take(self.rows)
        self.cost = len(self.rows) * (values.shape[1] ** 2 + 80)
        self.outcomes: list[_Outcome] = []

    def runs(self, seed: int) -> list[_Run]:
        """Return runs that start and search differently."""
        x = (self.values[self.rows] - self.mean) / self.unit
        starts = [(x, 0, 0), (x, 0, ROUNDS - 3), (x, 4, 4), (x / _peak_width(x) ** 3, 0, 3)]
        runs = [self._run(x, seed, *start) for start in starts]
        return [*runs, self._run(x, seed, None, 0, 0)] if self.roundings and not seed else runs

    def _run(self, x: Floats, seed: int, cells: Floats | None, plain: int, patience: int) -> _Run:
        """Yield each round's outcome, starting from a cut of ``cells`` or else from one cluster.

        The first ``plain`` rounds allow no correlations, which could absorb a row of clusters.
        After ``patience`` rounds moves are greedy: overlapping clusters would make the variance
        too small. Hidden values wait until the cells have merged, or they would gather in them.
        """
        rng, bounds = np.random.default_rng(seed), self.bounds.of(self.rows, self.mean, self.unit)
        if cells is None:
            labels, redraws = np.zeros(len(x), np.int32), [8] + [2] * (ROUNDS - 1)
        else:
            labels = scattered_start(cells, self.categories, rng)
            redraws = [int(turn > patience) for turn in range(ROUNDS)]
        keep = np.arange(SWEEPS_PER_ROUND) == SWEEPS_PER_ROUND - 1
        for turn in range(ROUNDS):
            prior, optimism = _refit(x, labels, self.known or turn < plain, turn >= plain)
            x = redraw_hidden(x, bounds, labels, prior, rng, redraws[turn])
            sampler = Sampler(Posterior(x, self.categories, prior, 0.0), labels, 1.0, rng)
            _, trace = sampler.run(keep, True, 2 * sampler.n_clusters + 2, greedy=turn >= patience)
            labels = sampler.labels
            if turn == ROUNDS - 1:
                optimism += hidden_density(x, bounds, labels, prior, rng)
                edges = sum(rounding.optimism for rounding in self.roundings.values())
                optimism += edges * len(x) / len(self.values)
            yield _Outcome(labels, x, trace[-1, 1] - optimism)

    def priors(self) -> list[ClusterPrior]:
        """Fit priors to reweighted rows of the outcomes, and more of them to the better ones.

        A score is a sum over rows, so it would vary by about the root of their number.
        """
        scores = np.array([outcome.score for outcome in self.outcomes])
        shares = np.exp((scores - scores.max()) / len(self.rows) ** 0.5).cumsum()
        rng, priors = np.random.default_rng(0), []
        for turn in range(PRIORS):
            place = (7 * turn % PRIORS + 0.5) / PRIORS  # neighbours come from different outcomes
            labels, x, _ = self.outcomes[shares.searchsorted(place * shares[-1])]
            weights = rng.exponential(size=len(x)) if turn else None
            prior = _refit(x, labels, self.known, weights=weights)[0]
            variance = _tightened(prior, x, labels) * np.outer(self.unit, self.unit)
            priors.append(replace(prior, mean=self.mean, variance=variance))
        return priors

    def settled_values(self, prior: ClusterPrior) -> Floats:
        """Return all the rows, with hidden values that suit the first outcome's clusters."""
        if not self.roundings:
            return self.values
        labels, white = self.outcomes[0].labels, whiten(self.values - self.mean, prior.variance)
        centres = cluster_moments(white[self.rows], labels, 0.0)[1]
        nearest = (white @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
        nearest[self.rows] = labels
        return redraw_hidden(self.values, self.bounds, nearest, prior, np.random.default_rng(0), 15)


def _peak_width(x: Floats) -> Floats:
    """Return the shortest interval holding a quarter of each column: small if it has clusters."""
    ordered, step = np.sort(x, axis=0), max(1, len(x) // 4)
    width = (ordered[step:] - ordered[:-step]).min(axis=0)
    return np.where(width > 0, np.maximum(width, 0.1), 0.64)  # 0.64 is a Gaussian's


def _refit(
    x: Floats,
    labels: Labels,
    known_variance: bool,
    correlated: bool = True,
    weights: Floats | None = None,
) -> tuple[ClusterPrior, float]:
    """Return the prior that suits a partition, and the log density it gains by fitting noise."""
    n, d = x.shape
    sizes, centres, scatters = cluster_moments(x, labels, 0.0)
    residuals = x - centres[labels]
    # One imaginary residual keeps tiny tables from fitting a variance of zero.
    scatter = scatters.sum(axis=0) + np.eye(d) / n
    freedom = n - len(sizes) + 1
    trust = _trust(scatter, freedom) if correlated else 0.0
    shrink = (trust + (1 - trust) * np.eye(d)) / freedom
    variance = plain = shrink * scatter + 1e-10 * np.eye(d)
    if weights is not None:
        scatter = (residuals.T * (weights / weights.mean())) @ residuals + np.eye(d) / n
        variance = shrink * scatter + 1e-10 * np.eye(d)
    if d >= MANY_COLUMNS:
        # Here clusters wider than the prior expects splinter, and much tighter ones merge. So the
        # overall size is nearly the widest's, whatever the weights.
        widths = np.bincount(labels, np.square(whiten(residuals, plain)).mean(axis=1)) / sizes
        drift = np.exp((np.linalg.slogdet(variance)[1] - np.linalg.slogdet(plain)[1]) / d)
        variance = variance / drift * widths[sizes >= max(10, n / 10)].max(initial=1) ** 0.8
    to_white = whiten(np.eye(d), variance)
    kappa = fit_kappa(centres @ to_white, sizes)
    dof = 0.0 if known_variance else _fit_dof(to_white.T @ scatters @ to_white, sizes)
    reliance = np.average(dof / (dof + sizes), weights=sizes) if dof else 1.0
    return ClusterPrior(np.zeros(d), variance, kappa, dof), trust * reliance * d * (d - 1) / 2


def _tightened(prior: ClusterPrior, x: Floats, labels: Labels) -> Floats:
    """Move the variance towards the tighter clusters', in case two groups were taken for one.

    This is a step of EM, which averages precisions. A long one would splinter the wide clusters.
    """
    if not prior.dof:
        return prior.variance
    identity = np.eye(x.shape[1])
    to_white = whiten(identity, prior.variance)
    sizes, _, scatters = cluster_moments(x @ to_white, labels, 0.0)
    covariances = (prior.dof * identity + scatters) / (prior.dof + sizes - 1)[:, None, None]
    step = np.average(np.linalg.inv(covariances), axis=0, weights=sizes) - identity
    from_white = prior.variance @ to_white
    return from_white @ np.linalg.solve(identity + step / max(1, step.trace()), from_white.T)


def _trust(scatter: Floats, freedom: int) -> float:
    """Return the share of the observed correlations that sampling noise does not explain."""
    unit = np.sqrt(np.diag(scatter))
    squares = (scatter / np.outer(unit, unit))[np.triu_indices(len(unit), 1)] ** 2
    noise = np.square(1 - squares).sum() / freedom
    return min(1 - noise / max(squares.sum(), noise, 1e-12), freedom / (freedom + len(unit)))


def _fit_dof(scatters: Floats, sizes: np.ndarray) -> float:
    """Find how alike the clusters' covariances are, by their marginal likelihood on a grid."""
    d = scatters.shape[1]
    dofs = d + np.geomspace(2, 4 * d + 4, 12)[:, None, None]
    halves, freedom = (dofs - np.arange(d)) / 2, sizes[:, None] - 1
    evidence = gammaln(halves + freedom / 2) - gammaln(halves) - freedom / 2 * np.log(dofs)
    evidence -= (dofs + freedom) / 2 * np.log1p(np.maximum(np.linalg.eigvalsh(scatters), 0) / dofs)
    return dofs[evidence.sum(axis=(1, 2)).argmax()].item()
