"""Reference data: the table's own means and covariance, without clusters."""

from dataclasses import replace
from typing import Any

import numpy as np

from eatools._memory import require_memory
from eatools._parallel import progress_bar, thread_map
from eatools.models import SubsetPlan, on_client
from eatools.resampling.agreement import instabilities

_RUNS = 25  # references differ from each other far more than their runs do
_SMALL = 1000  # rows; up to here a whole reference is a short task for one thread
_FLOOR = 0.02  # keeps the logarithm of a perfect score finite
_LEAST_SPREAD = 0.03


def random_axes(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Draw orthonormal columns of mean 0: the scores of a Gaussian sample, given its covariance."""
    values = rng.standard_normal(shape)
    values -= values.mean(axis=-2, keepdims=True)
    return np.linalg.qr(values)[0]


class References:
    """Draws tables as the rotation test does: exactly like the data, if these were Gaussian.

    Fresh draws from the sample covariance would spread its eigenvalues a second time, and so have
    more structure than noise does.
    """

    def __init__(self, values: np.ndarray, plan: SubsetPlan) -> None:
        (n, d), self.mean = values.shape, values.mean(axis=0)
        self.n_rows, rank = n, min(n - 1, d)
        require_memory(8 * n * (2 * d + 4 * rank), "the reference data", "keep fewer columns")
        if plan.sees_only_distances and plan.metric == "euclidean":
            self.axes = None
            self.lengths = np.linalg.svd(values - self.mean, compute_uv=False)[:rank]
        else:
            _, lengths, axes = np.linalg.svd(values - self.mean, full_matrices=False)
            self.lengths, self.axes = lengths[:rank], axes[:rank]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        scores = random_axes(rng, self.n_rows, len(self.lengths))
        scores *= self.lengths
        return scores if self.axes is None else scores @ self.axes + self.mean

    def instabilities(
        self, plan: SubsetPlan, count: int, rng: np.random.Generator, client: Any
    ) -> np.ndarray:
        """Cluster ``count`` references as the data were, and return scores as (reference, k)."""
        plan, seeds = replace(plan, runs=min(plan.runs, _RUNS)), rng.integers(2**63, size=count)
        if client is not None:
            tasks = [(plan, seed, False) for seed in seeds]
            return np.array(on_client(client, _scored, self, tasks, "references"))
        if self.n_rows <= _SMALL and plan.builds_trees and plan.n_columns is None:
            return np.array(
                thread_map(lambda seed: _scored(self, plan, seed, False), seeds, "references")
            )
        scores = []
        with progress_bar(count, "references") as bar:
            for seed in seeds:
                scores.append(_scored(self, plan, seed, True))
                bar.update()
        return np.array(scores)


def _scored(references: References, plan: SubsetPlan, seed: int, threads: bool) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return instabilities(plan.run(references.draw(rng), rng, threads=threads), threads)


def stability_p_values(observed: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Test each k's log score as one more draw from the references', allowing for the k tried."""
    from scipy.special import stdtr

    count, logs = len(references), np.log(references + _FLOOR)
    spread = np.maximum(logs.std(axis=0, ddof=1), _LEAST_SPREAD) * np.sqrt(1 + 1 / count)
    t = (np.log(observed + _FLOOR) - logs.mean(axis=0)) / spread
    return np.minimum(1, len(observed) * stdtr(count - 1, t))
