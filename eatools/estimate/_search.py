"""The search for a clustering of low expected loss.

Several starts each explore a different thin set of the draws, which is cheap and makes them
differ just where the choice is close. The best are then refined on all draws, trying each other's
clusters in turn. Every start has its own random stream, so threads change nothing. Among very many
elements, all that is done on a random part of them, and the result is extended to the rest.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eatools.estimate import _search_kernels as kernels
from eatools.estimate._draws import Draws, by_size, groups
from eatools.estimate._table import empty_table

SMALL = 250_000  # elements x samples up to which the search can afford to be thorough
_TINY = 50_000  # and up to which starts are compared only after climbing on all the draws
_PART = 20_000  # elements that stand for three times as many or more
_MOST_EXTENDED = 200  # clusters; with more, they are too small for a part to show them
_THINNEST = 32  # the fewest draws that a start explores
_JUDGES = 250  # draws on which the starts are ranked
_CROWD = 2**23  # cells compared in a sweep, above which trials leave hidden clusters aside
_NARROWEST_WINDOW = 64
_POOL_WORK = 2**28  # cells compared in a sweep, about 25 ms, before the window narrows
_WORTH_A_SWEEP = 3e-3  # of the score, when the pool is too large to see whole


@dataclass(frozen=True)
class Goal:
    """The score to maximise, and the cap on clusters."""

    draws: Draws
    f: np.ndarray
    price: float
    cap: int

    def score(self, labels: np.ndarray) -> float:
        terms = self.draws.joint(labels, self.f) - self.price * self.draws.clusters(labels, self.f)
        return (terms * self.draws.weights).sum()


class Found(NamedTuple):
    """A clustering, and its score on the draws that it was climbed on."""

    score: float
    labels: np.ndarray
    is_windowed: bool


class Climber:
    """One clustering, and the moves that improve it. No move ever lowers the score.

    A ``hasty`` one does not make sure that every last element is at rest. Elements labelled -1
    are first put where they add most.
    """

    def __init__(
        self, goal: Goal, labels: np.ndarray, rng: np.random.Generator, *, hasty: bool = False
    ) -> None:
        self.goal, self.draws, self.rng, self.hasty = goal, goal.draws, rng, hasty
        self.is_crowded = False  # whether hidden clusters are too many to take part in trials
        self.is_windowed = False  # and too many for an element to see them all
        self._lay_out(labels)

    def _lay_out(self, labels: np.ndarray) -> None:
        """Make a table in which the largest clusters are the dense ones."""
        goal, rng = self.goal, self.rng
        placed = (labels >= 0).nonzero()[0].astype(np.int32)
        elements, bounds = groups(by_size(labels[placed]))
        elements, bounds = placed[elements], bounds[: goal.cap + 1]
        sizes = bounds[1:] - bounds[:-1]
        sizeable = int(np.count_nonzero(sizes > min(2, sizes[0] / 20)))
        seed = int(rng.integers(1, 2**31 - 1))
        self.table = empty_table(goal.draws, goal.f, goal.price, goal.cap, sizeable, seed)
        self.labels, self.sizes = self.table.element["label"], self.table.cluster["size"]
        self._run(kernels.FILL, elements, bounds)
        if bounds[-1] < len(labels):  # unplaced, or in clusters beyond the cap
            self._sweep(rng.permutation((self.labels < 0).nonzero()[0].astype(np.int32)))
            elements = groups(self.labels)[0]
        self.order = elements  # neighbours in a cluster share cache lines

    def _run(self, action: int, elements: np.ndarray, bounds: np.ndarray) -> int:
        self.draws.check_interrupt()
        return kernels.improve(self.table, action, elements, bounds)

    def _sweep(self, elements: np.ndarray) -> int:
        return self._run(kernels.SWEEP, elements, np.array([0, len(elements)]))

    @property
    def score(self) -> float:
        return float(self.table.state["score"])

    @property
    def is_at_cap(self) -> bool:
        """Whether each trial must first dissolve a cluster, which makes trials slow and weak."""
        return len(self.sizes) == self.table.state["clusters"] < len(self.labels)

    def found(self) -> Found:
        return Found(self.score, by_size(self.labels), self.is_windowed)

    def gained_on(self, score: float) -> bool:
        return self.score > score + 1e-8 + 1e-11 * abs(score)

    def descend(self) -> None:
        """Move elements and merge clusters until neither helps."""
        while True:
            self._gather_pool()
            score, moves = self.score, self._sweep(self.order)
            is_slow = self.score - score < _WORTH_A_SWEEP * abs(score)
            if self.hasty or (self.is_windowed and is_slow):
                moves = 0
            if self.is_crowded:
                self.table.state["window"] = 0
                if moves and self._is_outgrown:
                    self._lay_out(self.labels)
            if not (moves or self._on_clusters(kernels.MERGE)):
                return

    @property
    def _is_outgrown(self) -> bool:
        """Whether a cluster has grown large in the lists, which every element must then read."""
        dense, sparse = np.split(self.sizes, [len(self.table.counts)])
        return len(dense) > 0 and sparse.max() > max(2 * dense.min(), self._least_tried)

    def _gather_pool(self) -> None:
        """Pool the members of hidden clusters, and give each its window on the others."""
        table, state = self.table, self.table.state
        if not state["largest_hidden"]:
            return
        pool = self.order[:0]
        if state["largest_sparse"]:
            is_hidden = self.sizes <= state["largest_hidden"]
            is_hidden[: len(table.counts)] = False
            pool = is_hidden[self.labels].nonzero()[0].astype(np.int32)
            table.element["place"] = 0
        pair_cost = len(table.weights) + 50
        self.is_crowded = len(pool) ** 2 * pair_cost > _CROWD
        window = max(_POOL_WORK // (max(len(pool), 256) * pair_cost), _NARROWEST_WINDOW)
        self.is_windowed = len(pool) > window
        if self.is_crowded and self.hasty:
            window = 0
        elif self.is_windowed:  # put similar elements side by side
            pool = pool[_likeness_keys(table.blocks, pool, self.rng).argsort(kind="stable")]
            places = np.arange(len(pool)) - window // 2
            table.element["place"][pool] = places.clip(0, len(pool) - window)
            # Swept in that order, each finds its window in the cache.
            self.order = np.append(self.order[~is_hidden[self.labels[self.order]]], pool)
        table.element["pool"][: len(pool)] = pool
        state["pool"], state["window"] = len(pool), window

    @property
    def _least_tried(self) -> int:
        return 1 + int(self.table.state["largest_hidden"]) if self.is_crowded else 2

    def _on_clusters(self, action: int) -> int:
        least = 2 if action == kernels.MERGE else self._least_tried
        clusters = (self.sizes >= least).nonzero()[0].astype(np.int32)
        return self._run(action, clusters, np.arange(len(clusters) + 1))

    def _implant(self, labels: np.ndarray) -> None:
        self._run(kernels.IMPLANT, *groups(labels, self._least_tried))

    def shake(self) -> None:
        """Try rebuilding each cluster, merging it, and the blocks of a draw in its place."""
        score = self.score
        self._on_clusters(kernels.REBUILD)
        self._on_clusters(kernels.FORCE_MERGE)
        self._implant(random_draw(self.draws, self.rng))
        if self.gained_on(score):
            self.descend()

    def persist(self, patience: int, most: int) -> None:
        """Shake at most ``most`` times, stopping after ``patience`` failures in a row."""
        failures = 0
        for _ in range(most):
            score = self.score
            self.shake()
            failures = 0 if self.gained_on(score) else failures + 1
            if failures >= patience:
                return

    def nudge(self) -> None:
        """Try moving the most undecided elements together, which no single move would start."""
        score, few = self.score, min(64, 4 + math.isqrt(len(self.labels)))
        margins = self.table.element["margin"]
        close = np.flatnonzero(margins < 2 * self.table.f[2])  # within a few neighbours' pull
        close = close[margins[close].argsort(kind="stable")[:few]].astype(np.int32)
        self._run(kernels.NUDGE, close, np.arange(len(close) + 1))
        if self.gained_on(score):
            self.descend()

    def borrow(self, others: Sequence[np.ndarray]) -> None:
        """Try the clusters of other clusterings, one at a time."""
        score = self.score
        for labels in others:
            self._implant(labels)
        if self.gained_on(score):
            self.descend()


def _likeness_keys(blocks: np.ndarray, pool: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spell each element's blocks in a few random samples, as four-bit digits of one number."""
    keys, scramble = np.zeros(len(pool), np.uint64), np.uint32(rng.integers(2**32) | 1)
    for sample in rng.permutation(blocks.shape[1])[:16]:
        keys = keys << 4 | blocks[pool, sample] * scramble >> 28
    return keys


def random_draw(draws: Draws, rng: np.random.Generator) -> np.ndarray:
    return draws.clustering(draws.rows_at(rng.random()))


def distinct(clusterings: Iterable[np.ndarray]) -> list[np.ndarray]:
    return list({labels.tobytes(): labels for labels in map(by_size, clusterings)}.values())


def explore(goal: Goal, start: int, rng: np.random.Generator) -> Found:
    """Climb on a thin set of draws, from one draw or (each fourth start) from one cluster."""
    n = len(goal.draws.blocks)
    size = max(_THINNEST, min(30_000 // n, len(goal.draws.weights) // 5, 100))
    draws = goal.draws.thinned(round(size * n / goal.draws.n_observed.mean()), rng)
    labels = np.zeros(n, np.int32) if start % 4 == 1 else random_draw(draws, rng)
    climber = Climber(replace(goal, draws=draws), labels, rng, hasty=True)
    climber.descend()
    if draws is not goal.draws or not climber.is_at_cap:
        climber.shake()
    return climber.found()


def _settle(goal: Goal, found: Found, rng: np.random.Generator) -> Found:
    climber = Climber(goal, found.labels, rng, hasty=True)
    climber.descend()
    return climber.found()


def refine(goal: Goal, found: Sequence[Found], rng: np.random.Generator) -> Found:
    """Climb on all draws from the first clustering, trying the clusters of the others."""
    climber = Climber(goal, found[0].labels, rng)
    climber.descend()
    climber.borrow([other.labels for other in found[1:]])
    if not climber.is_crowded:
        climber.nudge()
        if goal.draws.blocks.size <= SMALL:
            is_open = len(found) > 1 and not climber.is_at_cap
            climber.persist(*((2, 6) if is_open else (1, 2)))
    return climber.found()


def _ranked(found: list[Found]) -> list[Found]:
    different = {each.labels.tobytes(): each for each in found}
    return sorted(different.values(), key=lambda each: -each.score)


def _from_a_part(goal: Goal, starts: int, rng: np.random.Generator) -> np.ndarray | None:
    """Search among some elements, and climb on all from there, unless the clusters are small."""
    labels = np.full(len(goal.draws.blocks), -1, np.int32)
    part = np.sort(rng.choice(len(labels), _PART, replace=False))
    smaller = Goal(goal.draws.of_elements(part), goal.f, goal.price, min(goal.cap, _PART))
    labels[part] = maximize(smaller, starts, rng)
    if np.count_nonzero(np.bincount(labels[part]) > 1) > _MOST_EXTENDED:
        return None
    climber = Climber(goal, labels, rng)
    climber.descend()
    climber.borrow([random_draw(goal.draws, rng)])  # for clusters too rare to be in the part
    return climber.found().labels


def maximize(goal: Goal, starts: int, rng: np.random.Generator) -> np.ndarray:
    """Return the clustering of highest score that the search finds."""
    is_large = len(goal.draws.blocks) >= 3 * _PART and goal.draws.has_large_blocks
    if is_large and (labels := _from_a_part(goal, starts, rng)) is not None:
        return labels
    streams, spread, half = rng.spawn(starts), goal.draws.spread, max(4, starts // 2)

    def explored(which: range) -> list[Found]:
        found = _ranked(spread(lambda j: explore(goal, j, streams[j]), which, "exploring"))
        is_thinned, agree = len(goal.draws.weights) > _THINNEST, len(found) == 1 and not which.start
        if agree or not is_thinned or goal.draws.blocks.size > _TINY:
            return found
        jobs = zip(found, which, strict=False)
        return _ranked(spread(lambda job: _settle(goal, job[0], streams[job[1]]), jobs))

    found = explored(range(starts)[:half])
    # More starts add nothing if these agree, and little to a crowd of tiny clusters.
    if len(found) > 1 and not found[0].is_windowed:
        found = _ranked(found + explored(range(starts)[half:]))
    if len(found) > 1 and goal.draws.blocks.size > _TINY:
        judge = replace(goal, draws=goal.draws.thinned(_JUDGES, rng))
        found = _ranked(spread(lambda x: x._replace(score=judge.score(x.labels)), found))
    lanes = 1 if found[0].is_windowed else min(len(found), max(1, starts // 4))
    best = _ranked(
        spread(lambda j: refine(goal, found[j::lanes], streams[j]), range(lanes), "refining")
    )
    return (best[0] if len(best) == 1 else refine(goal, best, rng)).labels
