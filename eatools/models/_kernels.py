"""One run of the sampler: collapsed Gibbs sweeps, split-merge proposals and draws of alpha."""

import math

import numpy as np
from numpy.typing import NDArray

from eatools.models._cluster_kernels import (
    SCRATCH,
    SIZE,
    Chain,
    Floats,
    Labels,
    Stream,
    absorb,
    close_cluster,
    cluster_score,
    copy_cluster,
    entry,
    hot,
    inner,
    join_weight,
    log_counts,
    rebuild,
    squared_distance,
    stay_weight,
    uniform_draw,
)
from eatools.models._split_merge_kernels import split_or_merge

NEGLIGIBLE = -37.0  # exp of this is lost when added to 1


@hot
def _choose(weights: Floats, options: int, best: float, stream: Stream) -> int:
    """Draw a position in proportion to the exponentials of ``weights``."""
    total = 0.0
    for k in range(options):
        relative = weights[k] - best
        if relative == 0.0:
            total += 1.0
        elif relative > NEGLIGIBLE:
            total += math.exp(relative)
        weights[k] = total
    threshold = uniform_draw(stream) * total
    chosen = 0
    for k in range(options - 1):
        chosen += weights[k] < threshold
    return chosen


@inner
def _gibbs(chain: Chain, count: int, alpha: float) -> int:
    """Redraw each point's cluster. Return the number of clusters, or 0 if out of room."""
    x, model, table, empty, alone, labels, stream, clusters, work, weights, _ = chain
    opening, opening_for = 0.0, -1
    for i in range(len(x)):
        own = np.int64(labels[i])
        single = clusters[own, SIZE] == 1.0
        if count - single != opening_for:
            opening_for = count - single
            opening = math.log(alpha + model[2] * opening_for)
        best = opening + alone[i]
        weights[own if single else count] = best
        for k in range(count):
            if k != own or not single:
                cluster = clusters[k]
                distance = squared_distance(cluster, x[i], model, work)
                if k == own:
                    weights[k] = stay_weight(cluster, distance, model, table)
                else:
                    weights[k] = join_weight(cluster, distance, model, table)
                weights[k] += log_counts(cluster, x[i], -1.0 if k == own else 0.0, model)
                best = weights[k] if weights[k] > best else best
        chosen = _choose(weights, count + 1 - single, best, stream)
        if chosen == own:
            continue
        if chosen == count:
            if count + SCRATCH == len(clusters):
                return 0
            copy_cluster(empty, clusters[count])
            count += 1
        labels[i] = chosen
        absorb(clusters[chosen], x[i], 1.0, model, work)
        if single:
            count = close_cluster(labels, clusters, own, count)
        elif not absorb(clusters[own], x[i], -1.0, model, work):
            rebuild(chain)
    return count


@inner
def _alpha_terms(alpha: float, discount: float, count: int, n: int) -> float:
    """Return the log of the factors of a partition's prior that depend on alpha."""
    total = math.lgamma(alpha + 1.0) - math.lgamma(alpha + n)
    for k in range(1, count):
        total += math.log(alpha + discount * k)
    return total


@inner
def _redraw_alpha(chain: Chain, count: int, alpha: float, shape: float, rate: float) -> float:
    """Take Metropolis steps on log alpha, under a gamma prior."""
    n, discount = len(chain.x), chain.model[2]
    for _ in range(3):
        step = (uniform_draw(chain.stream) - 0.5) * 6.0 / math.sqrt(shape + 0.5 * (count - 1))
        step = step if abs(step) < 30.0 else math.copysign(30.0, step)
        new = alpha * math.exp(step)
        odds = _alpha_terms(new, discount, count, n) - _alpha_terms(alpha, discount, count, n)
        if math.log(uniform_draw(chain.stream)) < odds + shape * step - rate * (new - alpha):
            alpha = new
    return alpha


@entry
def advance(
    chain: Chain,
    alpha: float,
    alpha_prior: tuple[float, float],
    moves: tuple[bool, int, bool],
    rows: NDArray[np.int64],
    draws: Labels,
    trace: Floats,
) -> float:
    """Run one sweep for each of ``rows``, and return alpha, or NaN if ``clusters`` ran out of room.

    ``moves`` says whether to make Gibbs moves, how many proposals, and whether greedy ones. Where
    a row is not negative, that row of ``draws`` gets the labels, and that of ``trace`` gets alpha
    and the log density. An ``alpha_prior`` of shape 0 fixes alpha.
    """
    count = rebuild(chain)
    for row in rows:
        if moves[0]:
            count = _gibbs(chain, count, alpha)
        for _ in range(moves[1]):
            if count:
                count = split_or_merge(chain, count, alpha, moves[2])
        if not count:
            return np.nan
        if alpha_prior[0] > 0:
            alpha = _redraw_alpha(chain, count, alpha, alpha_prior[0], alpha_prior[1])
        if row < 0:
            continue
        trace[row, 0] = alpha
        trace[row, 1] = _alpha_terms(alpha, chain.model[2], count, len(chain.x))
        for k in range(count):
            trace[row, 1] += cluster_score(chain.clusters[k], chain.model, chain.table)
        for i in range(len(chain.x)):
            draws[row, i] = chain.labels[i]
    return alpha
