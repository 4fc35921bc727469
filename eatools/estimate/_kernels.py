"""Counting how clusters meet the blocks of the draws. See :class:`Draws` for the layout."""

import numpy as np

from eatools._jit import entry_point


@entry_point
def meet(
    blocks: np.ndarray,
    elements: np.ndarray,
    bounds: np.ndarray,
    tally: np.ndarray,
    ends: np.ndarray,
    met: np.ndarray,
    counts: np.ndarray,
) -> None:
    """List the blocks that each group meets, with counts, as the rows of a sparse matrix."""
    filled = 0
    for group in range(len(bounds) - 1):
        for at in range(bounds[group], bounds[group + 1]):
            tally[0] = 1
            for t in range(blocks.shape[1]):
                b = blocks[elements[at], t]
                if tally[b] == 0:
                    met[filled] = b
                    filled += 1
                tally[b] += 1
        for at in range(ends[group], filled):
            counts[at], tally[met[at]] = tally[met[at]], 0
        ends[group + 1] = filled


@entry_point
def together(
    blocks: np.ndarray,
    observed: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    clusters: np.ndarray,
    counts: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    seen: np.ndarray,
    elements: np.ndarray,
    sums: np.ndarray,
    rivals: np.ndarray,
    out: np.ndarray,
) -> None:
    """Do the work of :meth:`Draws.together`, given each block's clusters, in order, and counts.

    Only the first ``len(sums)`` clusters can be runners-up.
    """
    for place in range(len(elements)):
        i, found, shared = elements[place], 0, 0.0
        own = labels[i]
        for t in range(len(weights)):
            b = blocks[i, t]
            if b and weights[t] > 0:
                at, end = np.uint64(starts[b]), np.uint64(starts[b + 1])
                while at < end and clusters[at] < len(sums):
                    k = np.uint32(clusters[at])
                    if sums[k] == 0:
                        rivals[found] = k
                        found += 1
                    sums[k] += weights[t] * counts[at]
                    at += np.uint64(1)
                shared -= weights[t]
                while own >= len(sums) and end - at > 1:  # bisect for its own cluster
                    middle = (at + end) >> np.uint64(1)
                    at, end = (middle, end) if clusters[middle] <= own else (at, middle)
                shared += weights[t] * counts[at] if own >= len(sums) else 0.0
        shared += sums[own] if own < len(sums) else 0.0
        runner_up, best, pairs = -1, 0.0, 0.0
        for turn in range(found + 1):
            k = rivals[turn] if turn < found else own
            pairs = sizes[k] - (k == own) + 0.0
            if len(observed):
                pairs = 0.0
                for t in range(len(weights)):
                    pairs += weights[t] * observed[i, t] * (seen[k, t] - (k == own))
            if turn < found:
                mean, sums[k] = sums[k] / pairs, 0
                if k != own and (mean > best + 1e-12 or (mean > best - 1e-12 and k < runner_up)):
                    runner_up, best = k, mean
        out[0, i], out[1, i], out[2, i], out[3, i] = shared, pairs, runner_up, best


@entry_point
def prefix_sums(
    blocks: np.ndarray,
    weights: np.ndarray,
    step: np.ndarray,
    elements: np.ndarray,
    tally: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each prefix of ``elements``, sum f over its counts in the blocks, with weights."""
    total = 0.0
    for at in range(len(elements)):
        row = blocks[elements[at]]
        for t in range(len(row)):
            if row[t]:
                tally[row[t]] += 1
                total += weights[t] * step[tally[row[t]]]
        out[at] = total
    for i in elements:
        for b in blocks[i]:
            tally[b] = 0


@entry_point
def overlaps(
    blocks: np.ndarray,
    sizes: np.ndarray,
    chains: np.ndarray,
    elements: np.ndarray,
    tally: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Sum, by element and chain, the Dice index of a cluster with each member's blocks."""
    for i in elements:
        for b in blocks[i]:
            tally[b] += 1
    for i in elements:
        for t in range(len(chains)):
            b = blocks[i, t]
            index = 2 * tally[b] / (len(elements) + sizes[b]) if b else 2 / (len(elements) + 1)
            sums[i, chains[t]] += index
            squares[i, chains[t]] += index * index
    for i in elements:
        for b in blocks[i]:
            tally[b] = 0
