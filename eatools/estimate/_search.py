"""The search for a clustering of low expected loss.

Several starts each explore a different thin set of the draws, which is cheap and makes them
differ just where the choice is close. The best are then refined on all draws, trying each other's
clusters in turn. Every start has its own random stream, so threads change nothing.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eatools.estimate import _search_kernels as kernels
from eatools.estimate._draws import Draws, by_size, groups
from eatools.estimate._table import empty_table

SMALL = 250_000  # elements x samples up to which the search can afford to be thorough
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


class Climber:
    """One clustering, and the moves that improve it. No move ever lowers the score."""

    def __init__(self, goal: Goal, labels: np.ndarray, rng: np.random.Generator) -> None:
        self.draws, self.rng = goal.draws, rng
        self.is_fragmented = False  # whether the pool is too large to see whole
        elements, bounds = groups(by_size(labels))
        bounds = bounds[: goal.cap + 1]
        sizes = bounds[1:] - bounds[:-1]
        sizeable = int(np.count_nonzero(sizes > min(2, sizes[0] / 20)))
        seed = int(rng.integers(1, 2**31 - 1))
        self.table = empty_table(goal.draws, goal.f, goal.price, goal.cap, sizeable, seed)
        self.labels = self.table.element["label"]
        self._run(kernels.FILL, elements, bounds)
        if bounds[-1] < len(elements):  # clusters beyond the cap
            self._sweep(elements[bounds[-1] :])

    def _run(self, action: int, elements: np.ndarray, bounds: np.ndarray) -> int:
        self.draws.check_interrupt()
        return kernels.improve(self.table, action, elements, bounds)

    def _sweep(self, elements: np.ndarray) -> int:
        return self._run(kernels.SWEEP, elements, np.array([0, len(elements)]))

    @property
    def score(self) -> float:
        return float(self.table.state["score"])

    def gained_on(self, score: float) -> bool:
        return self.score > score + 1e-8 + 1e-11 * abs(score)

    def descend(self, *, hastily: bool = False) -> None:
        """Move elements and merge clusters until neither helps, or in fragments hardly does.

        ``hastily`` leaves fragments as they are.
        """
        while True:
            elements, _ = groups(self.labels)  # neighbours in a cluster share cache lines
            self._gather_pool(hastily)
            score, moves = self.score, self._sweep(elements)
            if moves and self.draws.blocks.size > SMALL and not self.is_fragmented:
                self._settle_undecided(elements)
            if self.is_fragmented and self.score - score < _WORTH_A_SWEEP * abs(score) + 1e-8:
                moves = 0
            if not (moves or self.apply(kernels.MERGE, self.labels)):
                return

    def _gather_pool(self, hastily: bool) -> None:
        """Pool the members of hidden clusters. If they are many, put similar ones side by side."""
        table, state = self.table, self.table.state
        if not state["largest_hidden"]:
            return
        pool = np.zeros(0, np.int64)
        if state["largest_sparse"]:
            is_hidden = table.cluster["size"] <= state["largest_hidden"]
            is_hidden[: len(table.counts)] = False
            pool = is_hidden[self.labels].nonzero()[0]
        window = _POOL_WORK // (max(len(pool), 256) * (len(table.weights) + 50))
        window = max(window, _NARROWEST_WINDOW)
        self.is_fragmented = len(pool) > window
        table.element["place"] = 0
        if self.is_fragmented and hastily:
            window = 0
        elif self.is_fragmented:
            pool = pool[_likeness_keys(table.blocks, pool, self.rng).argsort(kind="stable")]
            places = np.arange(len(pool)) - window // 2
            table.element["place"][pool] = places.clip(0, len(pool) - window)
        table.pool[: len(pool)], state["pool"], state["window"] = pool, len(pool), window

    def _settle_undecided(self, elements: np.ndarray) -> None:
        """Sweep the closest calls alone, since nearly all late moves are theirs."""
        margins = self.table.element["margin"][elements]
        close = elements[margins <= np.quantile(margins, 0.1, method="lower")]
        while self._sweep(close):
            pass

    def apply(self, action: int, labels: np.ndarray) -> int:
        """Apply a kernel action to each group of two or more elements with equal labels."""
        return self._run(action, *groups(labels, least=2))

    def shake(self) -> None:
        """Try rebuilding each cluster, merging it, and the blocks of a draw in its place."""
        score = self.score
        self.apply(kernels.REBUILD, self.labels)
        self.apply(kernels.FORCE_MERGE, self.labels)
        self.apply(kernels.IMPLANT, random_draw(self.draws, self.rng))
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
            self.apply(kernels.IMPLANT, labels)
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


def explore(goal: Goal, start: int, rng: np.random.Generator) -> Climber:
    """Climb on a thin set of draws, from one draw or (each fourth start) from one cluster."""
    n = len(goal.draws.blocks)
    size = max(32, min(30_000 // n, len(goal.draws.weights) // 5, 100))
    draws = goal.draws.thinned(round(size * n / goal.draws.n_observed.mean()), rng)
    labels = np.zeros(n, np.int32) if start % 4 == 1 else random_draw(draws, rng)
    climber = Climber(replace(goal, draws=draws), labels, rng)
    climber.descend(hastily=True)
    if not climber.is_fragmented:
        climber.persist(1, 3)
    return climber


def refine(
    goal: Goal, labels: np.ndarray, others: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """Climb on all draws, and return the score and the labels."""
    climber = Climber(goal, labels, rng)
    climber.descend()
    if not climber.is_fragmented:
        climber.borrow(others)
        climber.nudge()
        if goal.draws.blocks.size <= SMALL:
            climber.persist(2, 8)
    return climber.score, climber.labels


def maximize(goal: Goal, starts: int, rng: np.random.Generator) -> np.ndarray:
    """Return the clustering of highest score that the search finds."""
    streams, spread, half = rng.spawn(starts), goal.draws.spread, max(4, starts // 2)
    found: list[np.ndarray] = []
    fragmented = []

    def run(j: int) -> np.ndarray:
        climber = explore(goal, j, streams[j])
        fragmented.append(climber.is_fragmented)
        return by_size(climber.labels)

    for wave in (range(starts)[:half], range(starts)[half:]):
        if len(found) != 1 and not any(fragmented):
            found = distinct(found + spread(run, wave, "exploring"))
    if len(found) > 1:
        scores = np.array(spread(goal.score, found))
        found = [found[j] for j in np.argsort(-scores, kind="stable")]
    lanes = range(1 if all(fragmented) else min(len(found), max(1, starts // 4)))
    refined = spread(
        lambda j: refine(goal, found[j], found[j :: len(lanes)][1:], streams[j]), lanes, "refining"
    )
    best = distinct([labels for _, labels in sorted(refined, key=lambda pair: -pair[0])])
    return best[0] if len(best) == 1 else by_size(refine(goal, best[0], best[1:], rng)[1])
