"""The search for features of low expected FARO loss.

Given a matching of features to every sample's blocks, the best table is a vote on each cell; given
a table, the best matchings are assignment problems. Alternating the two ends in a local optimum,
which adding, dropping, replacing and mixing features may leave.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from eatools._parallel import progress_bar
from eatools.estimate.features import _kernels
from eatools.estimate.features._allocations import Allocations, packed

_WEIGHT_STEPS = 2**30  # whole weights keep the votes exact, however often they are moved
_EFFORT = 50_000  # words of blocks; smaller inputs get up to 4 times the starts and trials
_BORROWING = 3 * 10**8  # cells; this limits the trials among hundreds of features
_MOST_SWAPS = 3
_FEW_ELEMENTS = 16


@dataclass
class Fit:
    """Features, and how they meet the samples. Every array has a row for each feature."""

    features: np.ndarray
    stale: np.ndarray  # whether the row of ``shared`` is out of date
    shared: np.ndarray
    matched: np.ndarray
    votes: np.ndarray
    score: float = 0.0  # the expected loss falls as this rises

    def beats(self, other: "Fit") -> bool:
        return self.score > other.score * (1 + 1e-12)


class Search:
    """The samples and costs that all trials share."""

    def __init__(self, draws: Allocations, a: float, cap: int, rng: np.random.Generator) -> None:
        self.draws, self.cap, self.rng = draws, cap, rng
        self.weights = np.round(draws.weights / draws.weights.max() * _WEIGHT_STEPS)
        self.quota = a / 2 * draws.seen(self.weights)
        self.marks = draws.weights.cumsum()[:-1]
        self.nothing = self._unmatched(draws.blocks[:0])

    def _unmatched(self, features: np.ndarray) -> Fit:
        k, draws = len(features), self.draws
        return Fit(
            features,
            np.ones(k, bool),
            np.empty((k, len(draws.blocks)), np.int32),
            np.full((k, len(self.weights)), _kernels.NONE, np.int64),
            np.zeros((k, draws.n)),
        )

    def changed(self, fit: Fit, dropped: list[int], added: np.ndarray) -> Fit:
        """Drop and add features, then match and vote until nothing changes."""
        kept = np.setdiff1d(np.flatnonzero(fit.features.any(axis=1)), dropped, assume_unique=True)
        new = self._unmatched(added[: self.cap - len(kept)])
        names = "features", "stale", "shared", "matched", "votes"
        rows: Any = {x: np.concatenate([getattr(fit, x)[kept], getattr(new, x)]) for x in names}
        fit = Fit(**rows)
        blocks = self.draws.blocks
        while True:
            _kernels.count_shared(fit.features, fit.stale, blocks, fit.shared)
            old, fit.matched = fit.matched, self.draws.assign(fit.shared)
            _kernels.tally(blocks, self.weights, old, fit.matched, fit.votes)
            fit.score = _kernels.elect(fit.votes, self.quota, fit.features, fit.stale)
            if not fit.stale.any():
                return fit

    def random_sample(self) -> int:
        return int(self.marks.searchsorted(self.rng.random(), side="right"))

    def poorly_matched(self, fit: Fit) -> np.ndarray:
        """Pick a block of a random sample, in proportion to its members that the fit misses."""
        sample = self.random_sample()
        first, blocks = self.draws.starts[sample], self.draws.features_of(sample)
        missed = self.draws.sizes[first : first + len(blocks)] + 0.01
        (found,) = np.nonzero(fit.matched[:, sample] != _kernels.NONE)
        theirs = fit.matched[found, sample]
        missed[theirs - first] -= fit.shared[found, theirs]
        return blocks[np.argsort(self.rng.exponential(size=len(blocks)) / missed)[:1]]

    def weakest_first(self, fit: Fit) -> np.ndarray:
        """List the features that have members, by how narrowly those won their votes."""
        margins = np.maximum(fit.votes - self.quota, 0)
        sizes = np.count_nonzero(margins, axis=1)
        (present,) = np.nonzero(sizes)
        return present[np.argsort(margins.sum(axis=1)[present] / sizes[present], kind="stable")]

    def borrow(self, fit: Fit, others: np.ndarray) -> Fit:
        """Try features unlike the fit's own: beside them, and in place of the weakest.

        Two features that are each in barely half of the samples can shut each other out.
        """
        tried, draws = fit.features, self.draws
        cells = (draws.width + 1) * (len(draws.blocks) + draws.n)  # in a fit
        most = len(tried) + max(8, _BORROWING // cells)
        for feature in others[others.any(axis=1), None]:
            if len(tried) == most:
                break
            near = np.bitwise_count(feature).sum() / 4
            if (np.bitwise_count(tried ^ feature).sum(axis=1) > near).all():
                tried = np.concatenate([tried, feature])
                drops = [[], *([k] for k in self.weakest_first(fit)[:_MOST_SWAPS])]
                fit = _best([fit, *(self.changed(fit, drop, feature) for drop in drops)])
        return fit

    def persist(self, fit: Fit, patience: int) -> Fit:
        """Make random changes until ``patience`` in a row have failed."""
        failures = 0
        for move in range(4 * patience):
            trial = self.trial(fit, move)
            failures = 0 if trial.beats(fit) else failures + 1
            fit = _best([trial, fit])
            if failures >= patience:
                break
        return fit

    def trial(self, fit: Fit, move: int) -> Fit:
        """Make one of several kinds of change, and settle."""
        rng, present, move = self.rng, self.weakest_first(fit), move % 6
        if not len(present) or (move in (0, 3) and len(present) < self.cap):
            return self.changed(fit, [], self.poorly_matched(fit))
        one, other = present[int(len(present) * rng.random() ** 2)], rng.choice(present)
        if move in (2, 5):  # hold a noisy vote on one feature, or on all
            rows = [one] if move == 2 else present.tolist()
            scale = rng.uniform(0.1, 1) * self.weights.sum()
            votes = rng.normal(fit.votes[rows], scale)
            return self.changed(fit, rows, packed(votes > self.quota))
        if move == 4 and one == other:
            return self.changed(fit, [one], fit.features[:0])
        if move == 4:
            first, second = fit.features[[one, other]]
            return self.changed(fit, [one, other], np.array([first | second, first & second]))
        return self.changed(fit, [one], self.poorly_matched(fit))


def _best(fits: Iterable[Fit]) -> Fit:
    return reduce(lambda best, fit: fit if fit.beats(best) else best, fits)


def search(
    draws: Allocations, a: float, cap: int, starts: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the best features found, at most ``cap`` of them, as bits."""
    searcher = Search(draws, a, cap, rng)
    effort = int(np.clip(_EFFORT / (draws.blocks.size + 1), 1, 4))
    first = dict.fromkeys(searcher.random_sample() for _ in range(effort * starts))
    beginnings = [draws.features_of(sample) for sample in first]
    if draws.n <= _FEW_ELEMENTS:  # the best features may then be in no sample
        for _ in range(2 * starts):
            cells = rng.random((rng.integers(1, draws.width + 2), draws.n)) < rng.random()
            beginnings.append(packed(cells))
    best, found = searcher.nothing, []
    with progress_bar(len(beginnings) + 2, "matching features") as bar:
        for features in beginnings:
            fit = searcher.changed(searcher.nothing, [], features)
            fit = searcher.persist(fit, 6) if draws.n <= _FEW_ELEMENTS else fit
            best = _best([best, fit])
            found.append(fit.features)
            bar.update()
        for patience in (2 * effort * starts, 0):
            before, best = best, searcher.borrow(best, np.concatenate(found))
            best = searcher.persist(best, patience)
            bar.update()
            if not best.beats(before):
                break
    return best.features[best.features.any(axis=1)]
