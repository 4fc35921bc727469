"""Posterior probabilities of parent sets, under a prior that learns which genes are hubs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from eatools._errors import InputError, Keyword
from eatools._parallel import progress_bar, thread_map
from eatools.networks.problem import Problem, Tables
from eatools.networks.transitions import Transitions

_PSEUDOCOUNTS = (0.125, 0.25, 0.5, 1.0, 2.0)
_SMOOTHINGS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75)
# On short series, smoothing gains up to 0.1 nats a target even where there is no noise to smooth.
_SMOOTHING_MARGIN = 0.2
_NOISY_MARGIN = 0.05  # once a long memory has shown that there is such noise
_LIKELIHOODS = ("gaussian", "bd", "bde", "k2", "bic")
_FEWEST_SERIES, _MOST_SUBSETS = 5, 10
_BASE_WEIGHT = 1.0
_TOLERANCE = 1e-3
_MAX_ROUNDS = 100
# Far enough down to change no sum, and far enough up to keep products out of slow subnormals.
_LOG_FLOOR = -400.0


class Posterior:
    """The mean of the fits to some subsets of the series, or the one fit to all of them.

    ``edges`` is (regulator, target).
    """

    def __init__(self, problem: Problem, hubs: bool) -> None:
        if problem.score.name not in _LIKELIHOODS:
            raise InputError(
                Keyword("score", problem.score.name),
                " is not a marginal likelihood, so it gives no probabilities; choose from "
                f"{', '.join(_LIKELIHOODS)}, or infer one network with ",
                Keyword("method", "exact"),
            )
        if problem.score.name == "bd" and problem.score.pseudocount is None:
            _learn(problem, "pseudocount", _PSEUDOCOUNTS, start=2)
            # Where even the largest is wanted, states are more evenly mixed than the prior
            # expects. Many thin rows then fit better than one, and any parent seems a gain.
            problem.use(replace(problem.score, wary=problem.score.pseudocount == _PSEUDOCOUNTS[-1]))
        elif not problem.discrete and problem.score.smoothing is None:
            noisy = problem.describe()["memory"] >= 2
            margin = _NOISY_MARGIN if noisy else _SMOOTHING_MARGIN
            _learn(problem, "smoothing", _SMOOTHINGS, start=0, margin=margin)
        problem.calibrate()
        self.problem, self.subsets = problem, _subsets(problem.data)
        self.edges = np.zeros(problem.factors.shape)
        self.priors = []
        with progress_bar(len(self.subsets), "fitting subsets of the series") as bar:
            for kept in self.subsets:
                fit = _Fit(problem.of_series(kept))
                prior, edges = fit.fit_prior(hubs)
                self.priors.append(prior)
                self.edges += edges
                bar.update()
        self.edges /= len(self.subsets)

    def draw(self, n_samples: int, rng: np.random.Generator) -> np.ndarray:
        """Draw parent sets, as (target, sample) positions among the problem's sets."""
        uniform = rng.random((len(self.problem.targets), n_samples))
        sources = rng.permutation(max(n_samples, len(self.subsets)))[:n_samples] % len(self.subsets)
        drawn = np.empty(uniform.shape, dtype=np.int64)
        for source in np.unique(sources):
            fit, samples = _Fit(self.problem.of_series(self.subsets[source])), sources == source
            drawn[:, samples] = fit.draw(self.priors[source], uniform[:, samples])
        return drawn


def _subsets(data: Transitions) -> np.ndarray:
    """Flag the series of each fit. Each series is left out once.

    Series that differ in their noise have influences that the model lacks, and then one
    coincidence in one series can make an edge look certain. Otherwise one fit loses least.
    """
    if data.weights is None or data.n_series < _FEWEST_SERIES:
        return np.ones((1, data.n_series), dtype=bool)
    n_folds = min(data.n_series, _MOST_SUBSETS)
    return data.series_ranks() % n_folds != np.arange(n_folds)[:, None]


def _learn(
    problem: Problem, name: str, values: Sequence[Any], start: int, margin: float = 0
) -> None:
    """Set one of the score's constants by climbing to the greatest marginal likelihood.

    Each step must gain more than ``margin`` per target.
    """
    least = margin * len(problem.targets)

    @cache
    def evidence(position: int) -> float:
        problem.use(replace(problem.score, **{name: values[position]}))
        return _Fit(problem).evidence(f"trying {name} {values[position]:g}")

    best = start
    for step in (1, -1):
        while 0 <= best + step < len(values) and evidence(best + step) > evidence(best) + least:
            best += step
    problem.use(replace(problem.score, **{name: values[best]}))


class _Prior(NamedTuple):
    """A set S of size k has the prior ``sizes[k] * prod(weights[S]) / e_k(weights)``.

    Here e_k sums that product over all sets of size k. ``weights`` is (regulator, target).
    """

    weights: np.ndarray
    sizes: np.ndarray


class _Fit:
    """Each target's distribution over parent sets, given one set of transitions."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def _likelihood(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return likelihoods relative to each target's best set, and that set's score."""
        table = self.problem.table(batch)
        best = table.max(axis=0)
        table -= best
        if table.min(where=table > -np.inf, initial=0) < _LOG_FLOOR:
            np.maximum(table, _LOG_FLOOR, out=table, where=table > -np.inf)
        return np.exp(table, out=table), best

    def _size_factors(
        self, batch: np.ndarray, weights: np.ndarray, size_prior: np.ndarray
    ) -> np.ndarray:
        """Return size_prior[k] / e_k for every size and target; 0 where no set is allowed."""
        required = self.problem.required[:, batch]
        free = np.where(required, 0.0, weights)
        # Row j of `partial` is e_k of the regulators before j. Only sums: nothing cancels.
        partial = np.ones((len(free) + 1, len(batch)))
        sums = [partial[-1].copy()]
        for _ in size_prior[1:]:
            partial[1:] = np.cumsum(free * partial[:-1], axis=0)
            partial[0] = 0
            sums.append(partial[-1].copy())
        n_free = np.arange(len(size_prior))[:, None] - required.sum(axis=0)
        totals = np.take_along_axis(np.array(sums), n_free.clip(0), axis=0)
        return size_prior[:, None] / np.where((n_free >= 0) & (totals > 0), totals, np.inf)

    def _masses(
        self, batch: np.ndarray, likelihood: np.ndarray, weights: np.ndarray, size_prior: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return unnormalised posterior mass by (regulator, target) and by (size, target)."""
        from eatools.networks._kernels import posterior_masses

        sets, weights = self.problem.sets, weights.take(batch, axis=1)
        factors = np.ascontiguousarray(self._size_factors(batch, weights, size_prior))
        by_edge, by_size = np.zeros(weights.shape), np.zeros(factors.shape)
        posterior_masses(likelihood, sets.members, sets.sizes, weights, factors, by_edge, by_size)
        return by_edge, by_size

    def evidence(self, description: str) -> float:
        """Return the log marginal likelihood under the present score, without hubs."""
        problem = self.problem
        size_prior = np.ones(problem.max_parents + 1)

        def summarise(batch: np.ndarray) -> tuple[np.ndarray, float]:
            likelihood, best = self._likelihood(batch)
            return self._masses(batch, likelihood, problem.factors, size_prior)[1], best.sum()

        parts = thread_map(summarise, problem.batches, description)
        by_size = np.hstack([mass for mass, _ in parts])
        for _ in range(10):
            joint = by_size * size_prior[:, None]
            size_prior = _smoothed((joint / joint.sum(axis=0)).sum(axis=1))
        scale = sum(best for _, best in parts) + problem.scorer.baseline(problem.targets)
        return np.log(size_prior @ by_size).sum() + scale

    def fit_prior(self, hubs: bool) -> tuple[_Prior, np.ndarray]:
        """Fit the prior to all targets; return it and the probabilities of the edges."""
        problem = self.problem
        tables = Tables(problem, lambda batch: self._likelihood(batch)[0])
        prior = _Prior(problem.factors, _smoothed(np.zeros(problem.max_parents + 1)))
        edges = np.zeros(problem.factors.shape)

        def update(batch: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
            by_edge, by_size = self._masses(batch, likelihood, *prior)
            total = by_size.sum(axis=0)
            edges[:, batch] = np.minimum(by_edge / total, 1)
            return (by_size / total).sum(axis=1)

        with progress_bar(_MAX_ROUNDS, "fitting the prior") as bar:
            for number in range(1, _MAX_ROUNDS + 1):
                previous = edges.copy()
                size_counts = np.sum(tables.map(update, f"round {number}"), axis=0)
                change = np.abs(edges - previous).max()
                if change < _TOLERANCE or number == _MAX_ROUNDS:
                    break
                weights = self._hub_weights(edges) if hubs else problem.factors
                prior = _Prior(weights, _smoothed(size_counts))
                bar.update()
        if change >= _TOLERANCE:
            warnings.warn(
                f"the prior had not settled after {_MAX_ROUNDS} rounds: edge probabilities still "
                f"moved by up to {change:.2g}",
                stacklevel=5,
            )
        return prior, edges

    def _hub_weights(self, edges: np.ndarray) -> np.ndarray:
        # A regulator's edges to the other targets only: no edge may support itself.
        elsewhere = edges.sum(axis=1, keepdims=True) - edges
        hub_weights = np.where(self.problem.required, 1.0, _BASE_WEIGHT + elsewhere)
        return self.problem.factors * hub_weights

    def draw(self, prior: _Prior, uniform: np.ndarray) -> np.ndarray:
        """Turn (target, sample) uniform numbers into parent sets."""
        sets, drawn = self.problem.sets, np.empty(uniform.shape, dtype=np.int64)

        def fill(batch: np.ndarray) -> None:
            likelihood = self._likelihood(batch)[0]
            factors = self._size_factors(batch, prior.weights[:, batch], prior.sizes)
            for column, target in enumerate(batch):
                mass = likelihood[:, column] * factors[sets.sizes, column]
                weights = np.append(prior.weights[:, target], 1.0)
                for members in sets.members.T:
                    mass *= weights[members]
                cumulative = mass.cumsum()
                drawn[target] = cumulative.searchsorted((1 - uniform[target]) * cumulative[-1])

        thread_map(fill, self.problem.batches, "drawing networks")
        return drawn


def _smoothed(counts: np.ndarray) -> np.ndarray:
    return (1 + counts) / (len(counts) + counts.sum())
