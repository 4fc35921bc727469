"""The losses that are not linear, and element-by-element search under them."""

import math

import numpy as np

from eatools._jit import kernel

ARI, NVI, ID, NID, VI_LB, ARI_APPROX = range(2, 8)  # positions in LOSSES
ALONE = -1


@kernel(no_cpython_wrapper=True)
def _loss(code: int, n: float, whole: float, joint: float, clusters: float, blocks: float) -> float:
    """Return a loss from its three sums; ``whole`` is f(n)."""
    split, joined = blocks - joint, clusters - joint
    if code == NVI:
        above, below = split + joined, whole - joint
    elif code == ID:
        above, below = max(split, joined), n
    elif code == NID:
        above, below = max(split, joined), whole - min(clusters, blocks)
    else:
        above, below = split + joined, clusters + blocks - 2 * clusters * blocks / whole
    # Equal partitions are at distance 0 exactly, whatever the rounding or the denominator.
    return above / below if above > 1e-12 * whole and below > 0 else 0.0


@kernel
def losses(code: int, parts: np.ndarray) -> np.ndarray:
    """Return a loss for each column of ``parts``, which holds the arguments of ``_loss``."""
    out = np.empty(parts.shape[1])
    for t in range(len(out)):
        out[t] = _loss(code, parts[0, t], parts[1, t], parts[2, t], parts[3, t], parts[4, t])
    return out


@kernel(_nrt=False, no_cpython_wrapper=True, fastmath={"reassoc"})
def _mean_loss(
    code: int,
    n: float,
    whole: float,
    weights: np.ndarray,
    joint: np.ndarray,
    clusters: float,
    blocks: np.ndarray,
) -> float:
    """Return an expected loss. Each has a loop to itself, so that it can be vectorised."""
    total = 0.0
    if code == ARI_APPROX:
        for t in range(len(joint)):
            total += weights[t] * joint[t]
        return _loss(code, n, whole, total, clusters, blocks[0])
    if code == NVI:
        for t in range(len(joint)):
            total += weights[t] * _loss(np.int64(NVI), n, whole, joint[t], clusters, blocks[t])
    elif code == ID:
        for t in range(len(joint)):
            total += weights[t] * _loss(np.int64(ID), n, whole, joint[t], clusters, blocks[t])
    elif code == NID:
        for t in range(len(joint)):
            total += weights[t] * _loss(np.int64(NID), n, whole, joint[t], clusters, blocks[t])
    else:
        for t in range(len(joint)):
            total += weights[t] * _loss(np.int64(ARI), n, whole, joint[t], clusters, blocks[t])
    return total


@kernel(_nrt=False, fastmath={"reassoc"})
def exact_sweep(
    code: int,
    blocks: np.ndarray,
    weights: np.ndarray,
    step: np.ndarray,
    whole: float,
    joint: np.ndarray,
    totals: np.ndarray,
    own: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    shared: np.ndarray,
    elements: np.ndarray,
) -> int:
    """Move each element to the cluster of least expected loss, and count the moves.

    ``joint``, ``totals[0]`` and ``own`` are the three sums, and ``totals[1]`` is the number of
    clusters that the cap still allows. Only the clusters in ``counts`` take part. ``shared``
    is scratch space.
    """
    moves, n = 0, float(len(labels))
    for i in elements:
        old = best = labels[i]
        row, lowest = blocks[i], math.inf
        for change in range(-1, 2, 2):
            if best != ALONE:
                top, cluster = max(change, 0), counts[best]
                for t in range(len(row)):
                    if row[t]:
                        joint[t] += change * step[np.uint64(cluster[row[t]] + top)]
                        cluster[row[t]] += change
                totals[0] += change * step[sizes[best] + top]
                sizes[best] += change
            if best == ALONE or sizes[best] == max(change, 0):
                totals[1] -= change
            if change > 0:
                break
            was_alone = old == ALONE or sizes[old] == 0
            for k in range(ALONE, len(sizes)):
                if sizes[k] if k != ALONE else totals[1]:
                    clusters = totals[0] + (step[sizes[k] + 1] if k != ALONE else 0.0)
                    cluster, joins = counts[k], k != ALONE
                    for t in range(len(row)):
                        shared[t] = joint[t] + joins * step[np.uint64(cluster[row[t]] + 1)]
                    value = _mean_loss(code, n, whole, weights, shared, clusters, own)
                    value -= 1e-11 * (k == old or (k == ALONE and was_alone))
                    if value < lowest:
                        best, lowest = k, value
            moves += best != old and not (best == ALONE and was_alone)
            if best == ALONE and not was_alone:  # in an empty row, it can attract others
                for k in range(len(sizes)):
                    best = k if sizes[k] == 0 else best
        labels[i] = best
    return moves


@kernel
def bound_sweep(
    pairs: np.ndarray, labels: np.ndarray, inside: np.ndarray, cap: int, start: int, stop: int
) -> int:
    """Move elements ``start`` to ``stop`` to their best clusters under "vi_lb"; count moves.

    ``inside`` holds each element's summed occurrence with its cluster, itself included.
    """
    n, moves = len(labels), 0
    sizes, shared, growth = np.zeros(cap), np.zeros(cap), np.zeros(cap)
    for k in labels:
        sizes[k] += 1
    for i in range(start, stop):
        old = best = labels[i]
        sizes[old] -= 1
        for k in range(cap):
            shared[k] = growth[k] = 0.0
        for j in range(n):
            if j != i and pairs[i, j] > 0:
                if labels[j] == old:
                    inside[j] -= pairs[i, j]
                shared[labels[j]] += pairs[i, j]
                growth[labels[j]] += math.log1p(pairs[i, j] / inside[j])
        lowest = math.inf
        for k in range(cap):
            size, cost = sizes[k], -1e-9 * (k == old)
            if size:
                cost += (size + 1) * math.log(size + 1) - size * math.log(size)
                cost -= 2 * (growth[k] + math.log1p(shared[k]))
            if cost < lowest:
                best, lowest = k, cost
        for j in range(n):
            if j != i and labels[j] == best:
                inside[j] += pairs[i, j]
        labels[i], inside[i] = best, 1 + shared[best]
        sizes[best] += 1
        moves += best != old
    return moves
