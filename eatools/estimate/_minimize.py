"""Minimise each kind of loss: by enumeration, directly, or through a series of linear ones."""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from eatools._memory import require_memory
from eatools._parallel import spans
from eatools.estimate._draws import Draws, by_size, groups
from eatools.estimate._losses import Loss
from eatools.estimate._search import SMALL, Climber, Goal, distinct, explore, maximize, random_draw

MOST_ENUMERATED = 8
_PRICES = (0.5, 0.42, 0.58, 0.3, 0.7)
_KINKED = ("id", "nid")
_MOST_EXACT = 64  # clusters that take part in exact sweeps
_SPARE = 4


def minimize(
    draws: Draws, loss: Loss, cap: int, starts: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the best clustering found with at most ``cap`` clusters."""
    if cap == 1:
        return np.zeros(loss.n, np.int32)
    if loss.is_linear:
        draws = loss.weighted(draws)
        if loss.n <= MOST_ENUMERATED:
            labels = _enumerate(draws, loss, cap)
        else:
            labels = maximize(Goal(draws, loss.f, 1 - loss.a / 2, cap), starts, rng)
        return _without_blind_joins(draws, labels, cap) if draws.is_partial else labels
    if loss.n <= MOST_ENUMERATED:
        return _enumerate(draws, loss, cap)
    found = _first_guesses(draws, loss, cap, starts, rng)
    if loss.name == "vi_lb":
        _ = draws.pairs  # once, before the threads need it
        lowered = draws.spread(
            lambda labels: _lower_the_bound(draws, labels, cap), found, "refining"
        )
        return _cross(draws, loss, cap, _ranked(draws, loss, lowered), starts, rng)

    def follow(found: list[np.ndarray], others: list[np.ndarray] | None) -> list[np.ndarray]:
        jobs = zip(found, rng.spawn(len(found)), strict=True)
        ends = draws.spread(
            lambda job: _follow_tangents(draws, loss, cap, job[0], job[1], others), jobs, "refining"
        )
        return _ranked(draws, loss, ends)

    found = follow(found, None)
    best = found[: max(1, starts // (2 if draws.blocks.size <= SMALL else 4))]
    found = follow(best, found) + found
    found = _ranked(draws, loss, found)
    return _cross(draws, loss, cap, found, starts, rng) if loss.name in _KINKED else found[0]


def _without_blind_joins(draws: Draws, labels: np.ndarray, cap: int) -> np.ndarray:
    """Split clusters into parts that no sample observes together, which the loss cannot see."""
    observed = draws.observed[:, draws.weights > 0]
    n_samples = observed.shape[1]
    # A node is a cluster in a sample. Each element links its first node to all its others.
    nodes, node_of = np.unique(
        labels * np.int64(n_samples) + observed.argmax(1), return_inverse=True
    )
    elements, bounds = groups(node_of)
    row, sample = np.logical_or.reduceat(observed[elements], bounds[:-1]).nonzero()
    links = (nodes[row], nodes[row] // n_samples * n_samples + sample)
    graph = sparse.coo_array(
        (np.ones(len(row), bool), links), (int(labels.max() + 1) * n_samples,) * 2
    )
    parts = np.unique(connected_components(graph, directed=False)[1][nodes], return_inverse=True)[1]
    return by_size(parts[node_of]) if parts.max() < cap else labels


def _ranked(draws: Draws, loss: Loss, found: list[np.ndarray]) -> list[np.ndarray]:
    found = distinct(found)
    return found if len(found) == 1 else sorted(found, key=lambda x: loss.expected(draws, x))


def _first_guesses(
    draws: Draws, loss: Loss, cap: int, starts: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return quick optima of the linear score at several prices, and random or heavy draws."""
    goals = [Goal(draws, loss.f, price, cap) for price in _PRICES] * max(1, starts // 4)
    streams = rng.spawn(len(goals))
    found = draws.spread(
        lambda j: explore(goals[j], j, streams[j]).labels, range(len(goals)), "exploring"
    )
    if draws.blocks.size > SMALL:
        found = _ranked(draws, loss, found)[: max(1, starts // 2)]
    drawn = [random_draw(draws, rng) for _ in range(starts // 2)]
    drawn += [draws.clustering(row) for row in np.flatnonzero(draws.weights > 0.15)]
    return distinct(found + [np.minimum(labels, cap - 1) for labels in drawn])


def _follow_tangents(
    draws: Draws,
    loss: Loss,
    cap: int,
    labels: np.ndarray,
    rng: np.random.Generator,
    others: list[np.ndarray] | None,
) -> np.ndarray:
    """Climb the linear score that touches the loss, for as long as the loss itself falls.

    Given ``others``, the climb is thorough, and tries their clusters too.
    """
    if others is None:
        labels = _descend_exactly(draws, loss, labels, cap)
    lowest = loss.expected(draws, labels)
    while True:
        weighted, price = loss.tangent(draws, labels)
        climber = Climber(Goal(weighted, loss.f, price, cap), labels, rng)
        climber.descend()
        if others:
            climber.borrow(others)
            climber.nudge()
            climber.persist(2, 4)
        if np.array_equal(by_size(climber.labels), labels):
            return labels
        trial = _descend_exactly(draws, loss, climber.labels, cap)
        if (value := loss.expected(draws, trial)) >= lowest - 1e-12:
            return labels
        labels, lowest = trial, value


def _cross(
    draws: Draws,
    loss: Loss,
    cap: int,
    found: list[np.ndarray],
    starts: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Force a cluster of another clustering, or of a draw, on the best one, and descend.

    This is for the losses that tangents serve badly: a maximum has a crease, and "vi_lb" is not
    a function of the three sums.
    """
    best, lowest, failures = found[0], loss.expected(draws, found[0]), 0
    small = draws.blocks.size <= SMALL and (loss.name in _KINKED or loss.n <= 500)
    patience = (3 if loss.name in _KINKED else 1) * starts if small else starts // 2
    for attempt in range(3 * patience):
        donor = found[rng.integers(len(found))]
        if attempt % 3 == 1 or np.array_equal(donor, best):
            donor = random_draw(draws, rng)
        group = donor == donor[rng.integers(loss.n)]
        if attempt % 3 == 2:  # or dissolve one of its own
            group = best == rng.integers(min(best.max() + 1, _MOST_EXACT))
            trial = by_size(np.where(group, loss.n + np.arange(loss.n), best))
        else:
            trial = by_size(np.where(group, loss.n, best))
        trial = _descend_exactly(draws, loss, np.minimum(trial, cap - 1), cap)
        failures += 1
        if (value := loss.expected(draws, trial)) < lowest - 1e-12:
            best, lowest, failures = trial, value, 0
        if failures >= patience:
            break
    return best


def _descend_exactly(draws: Draws, loss: Loss, labels: np.ndarray, cap: int) -> np.ndarray:
    """Move single elements among the largest clusters, judging each move by the loss itself."""
    from eatools.estimate import _loss_kernels

    if loss.name == "vi_lb":
        return _lower_the_bound(draws, labels, cap)
    labels, n, step = by_size(labels), loss.n, np.diff(loss.f, prepend=0.0)
    all_sizes = np.bincount(labels)
    k = min(int((all_sizes > 1).sum()), _MOST_EXACT)
    shape = k + _SPARE, len(draws.sizes)
    require_memory(4 * shape[0] * shape[1], f"the loss {loss.name!r}", "use 'vi' or 'binder'")
    table, (counts, met, ends) = np.zeros(shape, np.int32), draws.meet(labels)
    table[np.arange(k).repeat(np.diff(ends[: k + 1])), met[: ends[k]]] = counts[: ends[k]]
    sizes = np.concatenate([all_sizes[:k], np.zeros(_SPARE, np.int64)])
    joint, clusters, blocks = loss.sums(draws, labels)
    totals = np.array([clusters[0], cap - len(all_sizes)], float)
    rows = np.where(labels < k, labels, _loss_kernels.ALONE).astype(np.int64)
    free = np.flatnonzero((labels < k) | (all_sizes[labels] == 1))
    fixed = loss.code, draws.blocks, draws.weights, step, loss.f[n]
    state = joint, totals, blocks, table, sizes, rows, np.empty(len(joint))
    for _ in range(100):
        draws.check_interrupt()
        if not _loss_kernels.exact_sweep(*fixed, *state, free):
            break
    labels[free] = np.where(rows[free] < 0, 2 * n + _SPARE + free, n + rows[free])
    return by_size(labels)


def _lower_the_bound(draws: Draws, labels: np.ndarray, cap: int) -> np.ndarray:
    """Move elements, and merge the largest clusters, until neither lowers "vi_lb"."""
    from eatools.estimate import _loss_kernels

    labels, pairs = by_size(labels), draws.pairs
    parts = spans(len(labels), 2**24 // len(labels))
    while True:
        inside = 1 + draws.together(labels).shared
        while sum(_loss_kernels.bound_sweep(pairs, labels, inside, cap, *part) for part in parts):
            draws.check_interrupt()
        labels = by_size(labels)
        member = (labels[:, None] == np.arange(min(labels.max() + 1, _MOST_EXACT))).astype(float)
        growth, sizes = member.T @ np.log1p(pairs @ member / inside[:, None]), member.sum(axis=0)
        costs = sizes[:, None] * np.log1p(sizes / sizes[:, None]) - 2 * growth
        costs = np.triu(costs + costs.T, 1)
        if costs.min() > -1e-9:
            return labels
        kept, merged = np.unravel_index(costs.round(9).argmin(), costs.shape)
        labels = by_size(np.where(labels == merged, kept, labels))


@cache
def _all_partitions(n: int) -> tuple[np.ndarray, sparse.csr_array]:
    """Return every partition as labels, and as a row that marks its subsets' bit masks."""
    rows: list[tuple[int, ...]] = [(0,)]
    for _ in range(n - 1):
        rows = [(*row, label) for row in rows for label in range(max(row) + 2)]
    labels = np.array(sorted(rows, key=max), np.int32)  # ties go to fewer clusters
    masks = (labels[:, None, :] == np.arange(n)[:, None]) @ (1 << np.arange(n))
    row, cluster = masks.nonzero()
    marks = (np.ones(len(row)), (row, masks[row, cluster]))
    return labels, sparse.csr_array(marks, shape=(len(labels), 2**n))


def _enumerate(draws: Draws, loss: Loss, cap: int) -> np.ndarray:
    n, f = loss.n, loss.f
    labels, subsets = _all_partitions(n)
    bits, observed = 1 << np.arange(n), draws.labels >= 0
    mates = (
        (draws.labels[:, :, None] == draws.labels[:, None, :]) & observed[:, None]
    ) @ bits | bits
    mates, inverse = np.unique(mates.astype(np.uint8), axis=0, return_inverse=True)
    weights: np.ndarray = np.bincount(inverse.ravel(), draws.weights)
    masks = np.arange(2**n, dtype=np.uint8)
    member = (masks[:, None] >> np.arange(n) & 1).astype(bool)
    # (subset, draw, element): the size of the element's block within the subset
    counts = np.where(member[:, None], np.bitwise_count(masks[:, None, None] & mates), np.uint8(1))
    sizes = member.sum(axis=1)
    if loss.name == "vi_lb":
        inside = np.einsum("sde,d->se", counts, weights)
        losses = subsets @ (f[sizes] - 2 * np.log(inside).sum(axis=1))
    else:
        joint = (f[1:] / np.arange(1, n + 2))[counts - 1].sum(axis=2)
        if loss.is_linear or loss.name == "ari_approx":
            joint, weights = (joint * weights).sum(axis=1, keepdims=True), np.ones(1)
        by_mask = np.bincount(observed @ bits, draws.weights, 2**n)
        seen = f[np.bitwise_count(masks[:, None] & masks)] @ by_mask
        clusters = (seen if draws.is_partial else f[sizes])[:, None]
        parts = (subsets[slice(*span)] for span in spans(len(labels), 2**18 // len(weights)))
        each = (loss.from_sums(p @ joint, p @ clusters, joint[-1]) for p in parts)
        losses = np.concatenate([(values * weights).sum(axis=1) for values in each])
    losses[labels.max(axis=1) >= cap] = np.inf
    return labels[np.argmax(losses <= losses.min() + 1e-12)]
