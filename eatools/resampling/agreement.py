"""How well runs agree, from every pair of rows but without a matrix of them."""

from dataclasses import dataclass

import numpy as np

from eatools._parallel import spans, thread_map
from eatools.models import Runs

_COMPARISONS_PER_TASK = 200_000_000


@dataclass(frozen=True)
class Agreement:
    """``cdf[i]`` is the share of pairs with a consensus of at most ``i`` hundredths.

    ``instability`` is 1 - Fleiss's kappa: the chance that two runs differ about a pair, over that
    chance if they joined pairs at random. Unlike ``entropy``, it does not depend on the number
    of runs, and does not fall just because there are more clusters.
    """

    cdf: np.ndarray
    entropy: float
    instability: float


def agreement(labels: np.ndarray, threads: bool = True) -> Agreement:
    """Measure runs given as (run, row) labels, of which negative ones are no evidence."""
    from scipy.special import xlogy

    from eatools.resampling import _kernels

    (runs, n), labels = labels.shape, labels.astype(np.int32, order="C")
    x_log_x = xlogy(*[np.arange(runs + 1.0)] * 2)

    def band(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        histogram, sums = np.zeros(101, np.int64), np.empty(5)
        _kernels.tally(labels, x_log_x, *span, np.empty((2, n), np.int32), histogram, sums)
        return histogram, sums

    bands = spans(n, _COMPARISONS_PER_TASK // labels.size)
    parts = thread_map(band, bands) if threads else map(band, bands)
    histogram, sums = (np.sum(part, axis=0) for part in zip(*parts, strict=True))
    pairs, entropy, compared, joined, variance = sums
    by_chance = joined * (1 - joined / max(compared, 1))
    instability = min(1.0, variance / by_chance) if by_chance else 1.0
    return Agreement(histogram.cumsum() / max(pairs, 1), entropy / max(pairs, 1), instability)


def instabilities(runs: Runs, threads: bool = True) -> np.ndarray:
    """Score each k without the outliers. A run that finds too few clusters counts as chance."""
    scores = []
    for k, (labels, found) in zip(runs.plan.ks, runs.without_outliers(), strict=True):
        scores.append(1 - np.mean(found >= k) * (1 - agreement(labels, threads).instability))
    return np.array(scores)
