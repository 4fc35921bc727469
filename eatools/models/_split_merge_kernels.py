"""Propose to split one cluster in two, or to merge two."""

import math

import numpy as np

from eatools.models._cluster_kernels import (
    SCRATCH,
    SIZE,
    Chain,
    Floats,
    Model,
    absorb,
    close_cluster,
    cluster_score,
    copy_cluster,
    hot,
    inner,
    join_weight,
    log_counts,
    squared_distance,
    uniform_draw,
)


@inner
def _member(chain: Chain, k: int) -> int:
    skip = int(uniform_draw(chain.stream) * chain.clusters[k, SIZE])
    i = -1
    while skip >= 0:
        i += 1
        skip -= chain.labels[i] == k
    return i


@hot
def _anchors(chain: Chain, count: int) -> tuple[int, int]:
    """Draw two points: from anywhere, from one random cluster, or from two, with equal chance.

    Going by cluster gives small clusters their turn.
    """
    n, stream = len(chain.x), chain.stream
    way = uniform_draw(stream)
    if way < 1 / 3:
        return int(uniform_draw(stream) * n), int(uniform_draw(stream) * n)
    first = int(uniform_draw(stream) * count)
    second = first if way < 2 / 3 else int(uniform_draw(stream) * count)
    return _member(chain, first), _member(chain, second)


@inner
def _split_odds(
    chain: Chain, left: Floats, right: Floats, whole: Floats, count: int, alpha: float
) -> float:
    """Return the log odds of a split state against the merged one, which has ``count`` clusters.

    Each state's posterior is multiplied by its chance of picking the two anchors.
    """
    model, table = chain.model, chain.table
    gain = cluster_score(left, model, table) + cluster_score(right, model, table)
    gain -= cluster_score(whole, model, table)
    uniform = 1.0 / (float(len(chain.x)) * len(chain.x))
    when_split = uniform + 1.0 / ((count + 1.0) * (count + 1.0) * left[SIZE] * right[SIZE])
    when_merged = uniform + (count + 1.0) / (count * whole[SIZE] * count * whole[SIZE])
    return gain + math.log((alpha + model[2] * count) * when_split / when_merged)


@inner
def _pull(cluster: Floats, point: Floats, model: Model, table: Floats, work: Floats) -> float:
    weight = join_weight(cluster, squared_distance(cluster, point, model, work), model, table)
    return weight + log_counts(cluster, point, 0.0, model)


@inner
def _allocate(chain: Chain, i: int, j: int, others: int, floor: float) -> float:
    """Deal ``members`` in random order between clusters grown from points i and j.

    Return the log probability of the deal, or stop once it is below ``floor``. If i and j are
    already apart the deal replays their clusters. Members dealt to j are stored complemented.
    """
    x, model, table, empty, _, labels, stream, clusters, work, _, members = chain
    left, right = clusters[len(clusters) - 1], clusters[len(clusters) - 2]
    copy_cluster(empty, left)
    copy_cluster(empty, right)
    absorb(left, x[i], 1.0, model, work)
    absorb(right, x[j], 1.0, model, work)
    chance = 0.0
    for position in range(others):
        pick = position + int(uniform_draw(stream) * (others - position))
        point = members[pick]
        members[pick] = members[position]
        odds = _pull(right, x[point], model, table, work) - _pull(
            left, x[point], model, table, work
        )
        total = 1.0 + math.exp(-abs(odds))
        if labels[i] == labels[j]:
            to_right = (uniform_draw(stream) * total < 1.0) == (odds > 0)
        else:
            to_right = labels[point] == labels[j]
        chance -= math.log(total) + (0.0 if to_right == (odds > 0) else abs(odds))
        if chance < floor:
            break
        members[position] = ~point if to_right else point
        absorb(right if to_right else left, x[point], 1.0, model, work)
    return chance


@inner
def split_or_merge(chain: Chain, count: int, alpha: float, greedy: bool) -> int:
    """Make one sequentially allocated proposal (Dahl 2003). Return the count, or 0 if full.

    ``greedy`` takes whichever state is more probable. That is a search, not a valid sampler.
    """
    x, model, _, _, _, labels, stream, clusters, work, _, members = chain
    i, j = _anchors(chain, count)
    if i == j:
        return count
    if clusters[labels[i], SIZE] < clusters[labels[j], SIZE]:
        i, j = j, i
    a, b = np.int64(labels[i]), np.int64(labels[j])
    others = np.int64(0)
    for point in range(len(x)):
        members[others] = point
        others += ((labels[point] == a) | (labels[point] == b)) & (point != i) & (point != j)
    threshold = 0.0 if greedy else math.log(uniform_draw(stream))
    top = len(clusters)
    left, right, whole = clusters[top - 1], clusters[top - 2], clusters[top - 3]
    if a == b:
        chance = _allocate(chain, i, j, others, -np.inf)
        chance = 0.0 if greedy else chance
        if threshold >= _split_odds(chain, left, right, clusters[a], count, alpha) - chance:
            return count
        if count + SCRATCH == top:
            return 0
        copy_cluster(left, clusters[a])
        copy_cluster(right, clusters[count])
        labels[j] = count
        for position in range(others):
            if members[position] < 0:
                labels[~members[position]] = count
        return count + 1
    copy_cluster(clusters[a], whole)
    for point in range(len(x)):
        if labels[point] == b:
            absorb(whole, x[point], 1.0, model, work)
    floor = threshold + _split_odds(chain, clusters[a], clusters[b], whole, count - 1, alpha)
    if floor > 0 or (not greedy and _allocate(chain, i, j, others, floor) < floor):
        return count
    copy_cluster(whole, clusters[a])
    for point in range(len(x)):
        labels[point] = a if labels[point] == b else labels[point]
    return close_cluster(labels, clusters, b, count)
