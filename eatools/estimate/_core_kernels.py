"""Greedy growth of a subset whose partition the samples agree on."""

import numpy as np

from eatools._jit import entry_point, signed, unsigned

# Of an element: the cluster that most samples gave it, their weight, the weight for the next best,
# and how many clusters there were then.
OUTSIDER = np.dtype(
    [("element", "i4"), ("choice", "i4"), ("support", "f8"), ("second", "f8"), ("opened", "i8")]
)


@entry_point
def grow(
    blocks: np.ndarray,
    weights: np.ndarray,
    outsiders: np.ndarray,
    forced: int,
    floor: float,
    added: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    owner: np.ndarray,
    votes: np.ndarray,
    alive: np.ndarray,
) -> None:
    """Add elements, each time the one that keeps most samples in exact agreement.

    The first ``forced`` ``outsiders`` come first, their order settles ties, and growth ends
    once the share is under ``floor``. Cluster 0 stands for a new cluster. An element's best
    support can only fall, so it is counted again only when the last count could still win.

    ``owner`` (per block) and ``votes`` start at 0; ``alive`` lists the samples that still agree.
    """
    n, n_alive = len(outsiders), len(alive)
    size = n_clusters = 0
    while size < n and (size == 0 or shares[size - 1] >= floor):
        top = 0.0
        for at in range(n * (size >= forced)):
            one = outsiders[at]
            top = one.support if one.support > top else top
            top = one.second if one.second > top else top
        for at in range(n):
            one = outsiders[at]
            if one.support < top - 1e-12 and one.second < top - 1e-12:
                continue
            row, best, most, runner_up = blocks[one.element], 0, 0.0, 0.0
            for place in range(n_alive):
                votes[owner[row[alive[place]]]] += weights[alive[place]]
            for place in range(n_alive):
                k = owner[row[alive[place]]]
                vote, votes[k] = votes[k], 0
                if vote > most + 1e-12 or most == 0:
                    best, most, vote = signed(k), vote, most
                runner_up = vote if vote > runner_up else runner_up
            one.choice, one.support, one.second, one.opened = best, most, runner_up, n_clusters
            if most < top - 1e-12 and runner_up < top - 1e-12:
                continue
            n_clusters += best == 0
            labels[one.element] = label = best if best else n_clusters
            added[size], shares[size] = one.element, most
            one.support = one.second = -1.0
            size += 1
            kept, before = 0, n_alive
            for place in range(n_alive):  # those that disagree go to the back
                t = alive[place]
                if owner[row[t]] == best:
                    alive[place], alive[kept] = alive[kept], t
                    kept += 1
                    owner[row[t]] = label if row[t] else 0
            n_alive = kept
            for place in range(n * (kept < before and most >= floor)):
                other = outsiders[place]
                for lost in range(kept, before * (other.support > 0)):
                    t = alive[unsigned(lost)]
                    k = owner[blocks[unsigned(other.element), t]]
                    other.support -= weights[t] * ((k if k <= other.opened else 0) == other.choice)
            if kept < before or size == forced:
                break
