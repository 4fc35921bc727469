"""Screening, dissimilarity and t-SNE as one procedure that can be repeated on shuffled labels."""

import itertools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eatools._checks import Seed, check_count
from eatools._memory import require_memory
from eatools._parallel import progress_bar, thread_map
from eatools.embedding.distances import distance_matrices, standardized
from eatools.embedding.features import anova_f, best_first, n_kept
from eatools.embedding.maps import THREADED_ROWS, embed, starting_layout, whole_seed
from eatools.embedding.scores import Scores, score_maps

PERMUTATIONS = 199
SETTINGS = ("share", "metric", "perplexity", "standardize")
_QUICK = 4e9  # pairs x steps that take about a second, the longest that Ctrl-C should wait


@dataclass(frozen=True)
class Pipeline:
    """A table, and checked settings whose every combination gives one map."""

    values: np.ndarray
    shares: tuple[float, ...]
    metrics: tuple[str, ...]
    perplexities: tuple[float, ...]
    standardize: tuple[bool, ...]
    p: float | None
    iterations: int
    seed: int

    @classmethod
    def recorded(cls, values: np.ndarray, steps: Mapping[str, Any]) -> "Pipeline":
        """Make the pipeline of a single map from the steps in its ``attrs``."""
        share, metric, perplexity, standardize = ((steps[name],) for name in SETTINGS)
        descent = steps["iterations"], steps["seed"]
        return cls(values, share, metric, perplexity, standardize, steps["p"], *descent)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.shares), len(self.metrics), len(self.perplexities), len(self.standardize)

    def draw(
        self, codes: np.ndarray, *, threads: bool = True, unscreened: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the maps and costs for one labelling, with the settings on the first axes.

        Maps of all the features ignore the labels, so they can be copied from ``unscreened``,
        an earlier result.
        """
        n, d = self.values.shape
        maps = np.empty((*self.shape, n, 2)) if unscreened is None else unscreened.copy()
        costs = np.full(self.shape, np.nan)
        order = best_first(anova_f(self.values, codes))
        for i, share in enumerate(self.shares):
            if share == 1 and unscreened is not None:
                continue
            kept = self.values if share == 1 else self.values.take(order[: n_kept(share, d)], 1)
            for j, standardize in enumerate(self.standardize):
                results = self._embed_all(standardized(kept) if standardize else kept, threads)
                for cell, result in zip(np.ndindex(self.shape[1:3]), results, strict=True):
                    maps[i, *cell, j], costs[i, *cell, j] = result
        return maps, costs

    def _embed_all(self, values: np.ndarray, threads: bool) -> list[tuple[np.ndarray, float]]:
        start = starting_layout(len(values), self.seed)
        matrices = distance_matrices(values, self.metrics, self.p, threads=threads)
        jobs = itertools.product(matrices, self.perplexities)

        def run(job: tuple[np.ndarray, float]) -> tuple[np.ndarray, float]:
            return embed(*job, self.iterations, start, "t-SNE" if threads else None)

        if threads and len(values) < THREADED_ROWS:
            return thread_map(run, jobs)
        return [run(job) for job in jobs]

    def score_shuffles(self, shuffles: np.ndarray, maps: np.ndarray) -> Scores:
        """Redo everything for each shuffle. Scores have the shape (shuffle, setting, ...)."""
        n, d = self.values.shape
        work = n * n * (np.prod(self.shape) * self.iterations + d * sum(self.shares))
        quick = n < THREADED_ROWS and work < _QUICK

        def score(codes: np.ndarray) -> Scores:
            redone = self.draw(codes, threads=not quick, unscreened=maps)[0]
            return score_maps(redone.reshape(-1, n, 2), codes)

        return stack_scores(score, shuffles, quick)


def stack_scores(
    score: Callable[[np.ndarray], Scores], shuffles: np.ndarray, in_threads: bool
) -> Scores:
    """Score every shuffle, and stack the results on a new first axis."""
    if in_threads:
        results = thread_map(score, shuffles, "shuffles")
    else:
        results = []
        with progress_bar(len(shuffles), "shuffles") as bar:
            for codes in shuffles:
                results.append(score(codes))
                bar.update()
    return {name: np.stack([result[name] for result in results]) for name in results[0]}


def shuffled_codes(codes: np.ndarray, permutations: Any, seed: Seed, n_maps: int = 1) -> np.ndarray:
    """Return random permutations of the group numbers, one in each row."""
    permutations = check_count("permutations", permutations, 0)
    n_bytes = 32 * (permutations + 1) * len(codes) * (n_maps + 1)
    require_memory(n_bytes, f"keeping {permutations:,} shuffles", "use fewer permutations")
    random = np.random.default_rng([whole_seed(seed), 1])
    return random.permuted(np.tile(codes, (permutations, 1)), axis=1)


def no_shuffles(observed: Scores) -> Scores:
    """Return empty null scores, which give undefined baselines and p-values."""
    return {name: np.empty((0, *values.shape)) for name, values in observed.items()}


def warn_no_baseline() -> None:
    """Tell the caller of a public function that its scores cannot be judged."""
    warnings.warn(
        "features were screened by the labels, so even noise scores well; without permutations "
        "these scores are no evidence of groups",
        stacklevel=3,
    )
