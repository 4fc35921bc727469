"""Count, for every pair of rows, the runs that put them together."""

import numpy as np

from eatools._jit import entry_point


@entry_point
def tally(
    labels: np.ndarray,
    x_log_x: np.ndarray,
    start: int,
    stop: int,
    counts: np.ndarray,
    histogram: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add up the pairs whose first row is in ``start:stop``. Negative labels are no evidence.

    ``histogram[b]`` counts the pairs whose consensus is above ``b - 1`` and at most ``b``
    hundredths. ``sums`` gets the pairs compared and their entropy; then the comparisons of pairs
    seen twice, how many of them join the pair, and an unbiased sum of their variances.
    """
    runs, n = labels.shape
    pairs, entropy, compared, joined, variance = 0, 0.0, 0, 0, 0.0
    for i in range(start, stop):
        together, both = counts[0, i + 1 :], counts[1, i + 1 :]
        for j in range(n - i - 1):
            together[j] = both[j] = 0
        for run in range(runs):
            own, others = labels[run, i], labels[run, i + 1 :]
            if own >= 0:
                for j in range(len(others)):
                    together[j] += others[j] == own
                    both[j] += others[j] >= 0
        for j in range(n - i - 1):
            t, b = together[j], both[j]
            if b:
                histogram[np.uint64(np.ceil(100.0 * t / b))] += 1
                pairs += 1
                entropy += (x_log_x[b] - x_log_x[t] - x_log_x[np.uint64(b - t)]) / b
            if b > 1:
                compared += b
                joined += t
                variance += t * (b - t) / (b - 1)
    sums[0], sums[1], sums[2], sums[3], sums[4] = pairs, entropy, compared, joined, variance
