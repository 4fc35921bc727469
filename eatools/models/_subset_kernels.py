"""Cluster one subset of the rows: by a tree over their distances, or by k-means."""

import numpy as np

from eatools._jit import entry_point, kernel, routine

WARD, AVERAGE, COMPLETE = range(3)
_VECTOR_SUMS = {"reassoc", "contract", "nsz"}
_MOST_PASSES = 100


@routine
def _agglomerate(
    distances: np.ndarray,
    rows: np.ndarray,
    rule: int,
    work: np.ndarray,
    scratch: np.ndarray,
    merges: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Merge ``rows`` by chains of nearest neighbours. For Ward, the distances are squared.

    A cluster goes by one of its rows: merge ``t`` puts ``merges[t, 1]`` into ``merges[t, 0]``.
    Merges come in no order of height. The clusters that are left fill the first places of
    ``work``, so that every loop runs over adjacent numbers.
    """
    m = len(rows)
    name, size, chain = scratch[0], scratch[1], scratch[2]
    for i in range(m):
        source, row = distances[rows[i]], work[i]
        for j in range(m):
            row[j] = source[np.uint64(rows[j])]
        row[i] = np.inf
        name[i], size[i] = i, 1
    length = 0
    for left in range(m, 1, -1):
        if length == 0:
            chain[0], length = 0, 1
        while True:
            a = chain[length - 1]
            row = work[a]
            # Non-negative floats order as their bits do, and a minimum of integers vectorizes.
            bits = row.view(np.int64)
            least = bits[0]
            for j in range(left):
                least = min(least, bits[j])
            if length > 1 and bits[chain[length - 2]] == least:
                break
            b = 0
            while bits[b] != least:
                b += 1
            chain[length] = b
            length += 1
        length -= 2
        a, b = min(chain[length], chain[length + 1]), max(chain[length], chain[length + 1])
        kept, gone, last = work[a], work[b], left - 1
        height, size_a, size_b = kept[b], size[a], size[b]
        merges[m - left, 0], merges[m - left, 1], heights[m - left] = name[a], name[b], height
        for j in range(left):
            if rule == WARD:
                joined = (size_a + size[j]) * kept[j] + (size_b + size[j]) * gone[j]
                joined = (joined - size[j] * height) / (size_a + size_b + size[j])
            elif rule == AVERAGE:
                joined = (size_a * kept[j] + size_b * gone[j]) / (size_a + size_b)
            else:
                joined = max(kept[j], gone[j])
            kept[j] = max(joined, height)  # rounding must not put a merge below its parts
        size[a] += size_b
        name[b], size[b], kept[b] = name[last], size[last], kept[last]
        moved = work[last]
        for j in range(last):
            gone[j] = moved[j]
        gone[a], gone[b] = kept[b], np.inf
        for j in range(last):
            work[j, a], work[j, b] = kept[j], gone[j]
        for i in range(length):
            if chain[i] == last:
                chain[i] = b


@entry_point
def trees(
    distances: np.ndarray,
    subsets: np.ndarray,
    rule: int,
    work: np.ndarray,
    scratch: np.ndarray,
    merges: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Build a tree for each row of ``subsets``."""
    for run in range(len(subsets)):
        _agglomerate(distances, subsets[run], rule, work, scratch, merges[run], heights[run])


@entry_point
def cut(
    all_merges: np.ndarray,
    weights: np.ndarray,
    ks: np.ndarray,
    min_size: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Undo merges from the top until ``ks[i]`` clusters weigh ``min_size``, or no more can.

    Each run's merges are in order of height. ``out[i, run]`` numbers the groups from 0.
    """
    m = out.shape[2]
    size, splits, gain, needed = scratch[0], scratch[1], scratch[2], scratch[3]
    for run in range(len(all_merges)):
        merges = all_merges[run]
        for i in range(m):
            size[i], splits[i] = weights[run, i], 0
        for t in range(m - 1):
            a, b = merges[t, 0], merges[t, 1]
            gain[t] = min(size[a], size[b]) >= min_size
            size[a] += size[b]
            splits[a] += splits[b] + gain[t]
            needed[t] = splits[a] > 0  # a cluster that holds no two others stays whole
        for i in range(len(ks)):
            labels, found, groups = out[i, run], 1, 1
            labels[merges[m - 2, 0]] = 0
            for t in range(m - 2, -1, -1):
                if found < ks[i] and needed[t]:
                    labels[merges[t, 1]] = groups
                    found, groups = found + gain[t], groups + 1
                else:
                    labels[merges[t, 1]] = labels[merges[t, 0]]


@kernel(fastmath=_VECTOR_SUMS, _nrt=False, no_cpython_wrapper=True)
def _square(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


@kernel(fastmath=_VECTOR_SUMS, _nrt=False)
def k_means(
    points: np.ndarray,
    uniform: np.ndarray,
    centres: np.ndarray,
    sizes: np.ndarray,
    nearest: np.ndarray,
    labels: np.ndarray,
) -> float:
    """Seed by greedy k-means++, then move single rows as Hartigan does; return the sum of squares.

    ``uniform`` has a row of random numbers for each cluster, one for each seed to try.
    """
    (m, d), k = points.shape, len(centres)
    for i in range(m):
        nearest[i] = np.inf
    total = np.inf
    for c in range(k):
        seed, best = int(uniform[0, 0] * m), np.inf
        for attempt in range(uniform.shape[1] if c else 0):
            tried, passed = 0, nearest[0]
            while passed < uniform[c, attempt] * total and tried < m - 1:
                tried += 1
                passed += nearest[tried]
            cost = 0.0
            for i in range(m):
                cost += min(nearest[i], _square(points[i], points[tried]))
            if cost < best:
                seed, best = tried, cost
        total, sizes[c] = 0.0, 0.0
        for i in range(m):
            to_seed = _square(points[i], points[seed])
            if to_seed < nearest[i]:
                nearest[i], labels[i] = to_seed, c
            total += nearest[i]
        for j in range(d):
            centres[c, j] = points[seed, j]
    for i in range(m):
        centre, point = centres[labels[i]], points[i]
        sizes[labels[i]] += 1
        step = 1 / sizes[labels[i]]
        for j in range(d):
            centre[j] += (point[j] - centre[j]) * step
    for _ in range(_MOST_PASSES):
        moves, total = 0, 0.0
        for i in range(m):
            point, own = points[i], labels[i]
            square = _square(point, centres[own])
            total += square
            if sizes[own] == 1:
                continue
            target, best = own, square * sizes[own] / (sizes[own] - 1) * (1 - 1e-12)
            for c in range(k):
                if c != own and sizes[c] > 0:
                    cost = _square(point, centres[c]) * sizes[c] / (sizes[c] + 1)
                    if cost < best:
                        target, best = c, cost
            if target != own:
                labels[i], moves = target, moves + 1
                for c, change in ((own, -1), (target, 1)):
                    sizes[c] += change
                    centre, step = centres[c], change / sizes[c]
                    for j in range(d):
                        centre[j] += (point[j] - centre[j]) * step
        if moves == 0:
            break
    return total
