"""The clusters of a mixture with conjugate priors, as the sampler's moves see them.

Points arrive centred and whitened, so the prior mean is zero and the known covariance, or the
inverse-Wishart scale, is the identity. A cluster is one row of ``clusters``: its size, its spread,
the log evidence of its categories, its posterior mean, the packed lower-triangular inverse Cholesky
factor of its posterior scale (unless the variance is known), and a count for each category, prior
included. The spread is the log determinant of that scale, or with known variance a sum of squares.
The last ``SCRATCH`` rows are scratch for proposals.

A point is its d Gaussian values, then for each categorical column the place of its count in a
cluster's row. ``model`` is ``(kappa, dof, discount, d)``, with dof 0 for known variance. ``table``
has one row per cluster size, with the columns named below.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eatools._jit import kernel

Floats = NDArray[np.float64]
Labels = NDArray[np.int32]
Stream = NDArray[np.uint64]
Model = tuple[float, float, float, int]

SIZE, SPREAD, CATEGORIES, MEAN = 0, 1, 2, 3
# Log weight of joining a cluster of this size, its running sum, and kappa_n / (kappa_n + 1).
JOIN, TOTAL, SHRINK = 0, 1, 2
SCRATCH = 3

# Nothing here allocates, and reference counting would cost more than the arithmetic.
entry = partial(kernel, _nrt=False, fastmath={"reassoc", "contract"})
inner = partial(entry, no_cpython_wrapper=True)
hot = partial(inner, forceinline=True)


class Chain(NamedTuple):
    """What the moves read and change."""

    x: Floats
    model: Model
    table: Floats
    empty: Floats  # the row of a cluster with no points
    alone: Floats  # each point's log prior predictive density
    labels: Labels
    stream: Stream
    clusters: Floats
    work: Floats  # the rest is scratch
    weights: Floats
    members: Labels


@hot
def uniform_draw(stream: Stream) -> float:
    """Draw from the open interval (0, 1) with SplitMix64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12) | np.uint64(1)) * 2.0**-52


@hot
def squared_distance(cluster: Floats, point: Floats, model: Model, work: Floats) -> float:
    """Return the squared Mahalanobis distance, leaving what ``absorb`` needs in ``work``."""
    d = model[3]
    total = 0.0
    for j in range(d):
        offset = point[j] - cluster[MEAN + j]
        work[0, j] = offset
        total += offset * offset
    if model[1] == 0:
        return total
    total = 0.0
    start = np.uint64(MEAN + d)  # unsigned indices need no wraparound, so loops vectorise
    for j in range(d):
        whitened = 0.0
        for m in range(j + 1):
            whitened += cluster[start + np.uint64(m)] * work[0, m]
        work[1, j] = whitened
        total += whitened * whitened
        start += np.uint64(j + 1)
    return total


@hot
def log_counts(cluster: Floats, point: Floats, shift: float, model: Model) -> float:
    """Sum the logs of a cluster's counts of the point's categories, each moved by ``shift``."""
    if len(point) == model[3]:
        return 0.0
    total, product = 0.0, 1.0
    for j in range(model[3], len(point)):
        product *= cluster[np.uint64(point[j])] + shift
        if not 1e-200 < product < 1e200:
            total += math.log(product)
            product = 1.0
    return total + math.log(product)


@inner
def absorb(cluster: Floats, point: Floats, sign: float, model: Model, work: Floats) -> bool:
    """Add a point (sign 1) or remove it (-1). False means that too much precision was lost."""
    d = model[3]
    distance = squared_distance(cluster, point, model, work)
    after = model[0] + (cluster[SIZE] + sign)
    gain = sign * (model[0] + cluster[SIZE]) / after
    cluster[SIZE] += sign
    if len(point) > d:
        cluster[CATEGORIES] += sign * log_counts(cluster, point, min(sign, 0.0), model)
        for j in range(d, len(point)):
            cluster[np.uint64(point[j])] += sign
    step = sign / after
    for j in range(d):
        cluster[MEAN + j] += step * work[0, j]
        work[0, j] = 0.0
    if model[1] == 0:
        cluster[SPREAD] += gain * distance
        return gain * distance > -1e8
    ratio = 1.0
    start = np.uint64(MEAN + d)
    for j in range(d):  # rank-one update of the inverse factor
        whitened = work[1, j]
        pull = gain * whitened / ratio
        growth = 1.0 + pull * whitened
        ratio *= growth
        if ratio < 1e-7:
            return False
        scale = 1.0 / math.sqrt(growth)
        for m in range(j + 1):
            old = cluster[start + np.uint64(m)]
            cluster[start + np.uint64(m)] = scale * (old - pull * work[0, m])
            work[0, m] += whitened * old
        start += np.uint64(j + 1)
    cluster[SPREAD] += math.log(ratio)
    return True


@hot
def join_weight(cluster: Floats, distance: float, model: Model, table: Floats) -> float:
    """Return the log Gibbs weight of joining a cluster, but for ``log_counts``."""
    size = np.uint64(cluster[SIZE])
    excess = distance * table[size, SHRINK]
    if model[1] == 0:
        return table[size, JOIN] - 0.5 * excess
    tail = (model[1] + cluster[SIZE] + 1.0) * math.log(1.0 + excess)
    return table[size, JOIN] - 0.5 * (cluster[SPREAD] + tail)


@hot
def stay_weight(cluster: Floats, distance: float, model: Model, table: Floats) -> float:
    """Return the weight of a member rejoining its cluster, without having to remove it."""
    size = np.uint64(cluster[SIZE] - 1.0)
    excess = distance / table[size, SHRINK]
    if model[1] == 0:
        return table[size, JOIN] - 0.5 * excess
    tail = (model[1] + cluster[SIZE] - 1.0) * math.log(1.0 - excess if excess < 1.0 else 1e-16)
    return table[size, JOIN] - 0.5 * (cluster[SPREAD] - tail)


@hot
def cluster_score(cluster: Floats, model: Model, table: Floats) -> float:
    """Return a cluster's own term of the log posterior."""
    power = 1.0 if model[1] == 0 else model[1] + cluster[SIZE]
    return (
        table[np.uint64(cluster[SIZE]), TOTAL] + cluster[CATEGORIES] - 0.5 * power * cluster[SPREAD]
    )


@inner
def copy_cluster(source: Floats, target: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inner
def rebuild(chain: Chain) -> int:
    """Compute every cluster afresh from the labels, and return how many there are."""
    count = 0
    for i in range(len(chain.x)):
        while count <= chain.labels[i]:
            copy_cluster(chain.empty, chain.clusters[count])
            count += 1
        absorb(chain.clusters[chain.labels[i]], chain.x[i], 1.0, chain.model, chain.work)
    return count


@inner
def close_cluster(labels: Labels, clusters: Floats, gone: int, count: int) -> int:
    """Fill the place of an emptied cluster with the last one."""
    last = count - 1
    if gone != last:
        copy_cluster(clusters[last], clusters[gone])
        for i in range(len(labels)):
            labels[i] = gone if labels[i] == last else labels[i]
    return last
