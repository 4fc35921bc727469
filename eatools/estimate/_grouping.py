"""Sort the draws into groups that each gather around a partition of their own.

The draws are first cut into more groups than are likely to be real, so that a light mode is not
swallowed by a heavy one. Groups are then given up, and their draws handed to the nearest of the
rest, until every two stand clearly apart.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from eatools.estimate._alignment import aligned_clusters
from eatools.estimate._draws import Draws, by_size
from eatools.estimate._losses import Loss
from eatools.estimate._minimize import minimize

_MOST_MODES = 10
_LEAST_GAP = 4.0  # between two groups, in standard deviations of the wider
_LEAST_MARGIN = 1.5  # from a group to the boundary, in its own standard deviations
_LEAST_GAIN = 0.05  # how much nearer a group's draws must be to its centre than to another's
_MANY_MOVED = 8
_LONE_WEIGHT = 0.15  # from which a weighted draw stands for many, and can be a group alone
_LANDMARKS = 24
_MOST_LINKED = 1000  # draws in the first groups' tree, which takes quadratic time
_THIN = 24  # draws from which a trial centre is estimated
_STARTS = 8
_ROUNDS = 5


@dataclass(frozen=True)
class Centre:
    """A partition that stands for a group, and its distance from every draw."""

    labels: np.ndarray
    distances: np.ndarray


@dataclass(frozen=True)
class Grouping:
    """A search for modes among draws of positive weight."""

    draws: Draws
    loss: Loss
    overall: np.ndarray  # the estimate from all the draws
    min_weight: float
    rng: np.random.Generator

    def find(self, count: int | None, most_elements: int) -> list[np.ndarray]:
        """Return two or more modes, or none. Without a ``count``, they stand clearly apart.

        The first sorting of the draws looks at no more than ``most_elements``.
        """
        rough = self._on_fewer_elements(most_elements)
        groups = rough._clear_groups() if count is None else rough._best_groups(count)
        while len(groups) > 1:
            centres = self._settled_centres(groups)
            if count is not None or not (unclear := self._unclear(centres)):
                return [centre.labels for centre in centres] if len(centres) > 1 else []
            del centres[self._least_useful(centres, unclear)]
            groups = _members(_nearest(centres))
        return []

    def _on_fewer_elements(self, size: int) -> "Grouping":
        if self.loss.n <= size:
            return self
        kept = np.sort(self.rng.choice(self.loss.n, size, replace=False))
        draws, loss = self.draws.of_elements(kept), Loss(self.loss.name, size)
        return replace(self, draws=draws, loss=loss, overall=by_size(self.overall[kept]))

    def _first_groups(self, count: int) -> list[np.ndarray]:
        """Cut the draws into at most ``count`` groups, by their distances from a few of them."""
        from scipy.cluster.hierarchy import fcluster, ward
        from scipy.spatial.distance import cdist, pdist

        draws = self.draws
        if len(draws.weights) <= count:
            return _members(np.arange(len(draws.weights)))

        def distances(row: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            if draws.is_partial:
                return self._centre(row, rng, _THIN).distances
            return self.loss.per_sample(draws, draws.clustering(row[0]))

        landmarks = self._some_rows(_LANDMARKS)
        profiles = np.column_stack(self._each(distances, landmarks[:, None]))
        # A landmark is 0 from itself, which would make it look unlike the draws that it resembles.
        profiles[landmarks, np.arange(len(landmarks))] = np.inf
        profiles = np.where(np.isinf(profiles), profiles.min(axis=0), profiles)
        level = profiles.mean(axis=1, keepdims=True)  # mostly a draw's own noise, so it counts once
        profiles = np.round(np.hstack([profiles - level, level]), 9)
        linked = self._some_rows(_MOST_LINKED)
        names = fcluster(ward(pdist(profiles[linked])), count, "maxclust")
        means = [profiles[linked[names == name]].mean(axis=0) for name in np.unique(names)]
        return _members(cdist(profiles, means).argmin(axis=1))

    def _some_rows(self, size: int) -> np.ndarray:
        weights = self.draws.weights
        if len(weights) <= size:
            return np.arange(len(weights))
        return np.sort(self.rng.choice(len(weights), size, replace=False, p=weights))

    def _each(self, function: Callable[..., Any], groups: Any) -> list[Any]:
        """Call ``function(rows, rng)`` for each group, on all cores."""
        jobs = zip(groups, self.rng.spawn(len(groups)), strict=True)
        return self.draws.spread(lambda job: function(*job), jobs, "finding modes")

    def _centre(self, rows: np.ndarray, rng: np.random.Generator, most: int = 0) -> Centre:
        """Estimate a partition from some draws; or quickly, from at most ``most`` of them."""
        draws, n = self.draws, self.loss.n
        weights = draws.weights[rows] / draws.weights[rows].sum()
        if 0 < most < len(rows):
            marks = (np.arange(most) + rng.random(most)) / most
            kept, repeats = np.unique(weights.cumsum()[:-1].searchsorted(marks), return_counts=True)
            rows, weights = rows[kept], repeats / most
        labels = draws.labels[rows]
        if draws.is_partial:  # else groups would differ wherever one of them has no evidence
            labels, weights = np.vstack([labels, self.overall]), np.append(weights, 1e-3)
        some = replace(Draws.of(labels, weights), interrupted=draws.interrupted)
        # Uncapped, Binder's loss would spend a trial's time on setting doubtful elements apart.
        cap, starts = (min(n, 2 * int(some.n_clusters().max())), 1) if most else (n, _STARTS)
        centre = by_size(minimize(some, self.loss, cap, starts, rng))
        return Centre(centre, self.loss.per_sample(draws, centre))

    def _held_out_centre(self, rows: np.ndarray, rng: np.random.Generator) -> Centre:
        """Estimate a group's centre from each half of it, and measure each half from the other's.

        A centre is nearer to the draws that it was fitted to, which would pass for a gap.
        """
        early, late = np.array_split(rows, 2) if len(rows) > 1 else (rows, rows)
        first, second = (self._centre(half, rng, _THIN) for half in (early, late))
        distances = (first.distances + second.distances) / 2
        distances[early], distances[late] = second.distances[early], first.distances[late]
        return Centre(first.labels, distances)

    def _clear_groups(self) -> list[np.ndarray]:
        """Return the groups that stand clearly apart; fewer than two if there are none."""
        weights = self.draws.weights
        count = min(_MOST_MODES, len(weights) if np.ptp(weights) else len(weights) // 2)
        groups = self._first_groups(count) if count > 1 else []
        while len(groups) > 1:
            centres = self._each(self._held_out_centre, groups)
            while len(centres) > len(groups) // 2 and (unclear := self._unclear(centres)):
                del centres[self._least_useful(centres, unclear)]
            before, groups = groups, _members(_nearest(centres))
            if len(groups) == len(before):
                break
        return groups

    def _best_groups(self, count: int) -> list[np.ndarray]:
        """Return at most ``count`` groups of low mean distance, apart or not."""
        groups = self._first_groups(max(_MOST_MODES, 2 * count)) if count > 1 else []
        while len(groups) > count:
            centres = self._each(lambda rows, rng: self._centre(rows, rng, 2 * _THIN), groups)
            while len(centres) > max(count, len(groups) // 2):
                del centres[self._least_useful(centres, range(len(centres)))]
            groups = _members(_nearest(centres))
        return groups

    def _settled_centres(self, groups: list[np.ndarray]) -> list[Centre]:
        """Estimate each group's centre and hand each draw to the nearest, until little changes."""
        centres, lowest = [], np.inf
        for _ in range(_ROUNDS):
            trial = [self._centre(rows, self.rng) for rows in groups]
            mean = np.min([centre.distances for centre in trial], axis=0) @ self.draws.weights
            if mean >= lowest:
                break
            before, groups = groups, _members(assigned := _nearest(trial))
            centres = [trial[k] for k in np.unique(assigned)]
            same = len(before) == len(groups) and all(map(np.array_equal, before, groups))
            if same or mean > 0.999 * lowest:
                break
            lowest = mean
        return centres

    def _unclear(self, centres: list[Centre]) -> list[int]:
        """List the centres whose draws are too few, or shade into those of another."""
        assigned, weights, found = _nearest(centres), self.draws.weights, set()
        groups = [np.flatnonzero(assigned == k) for k in range(len(centres))]
        for k, rows in enumerate(groups):
            weight = weights[rows].sum() + 1e-9
            lone = len(rows) < 2 and (weight < _LONE_WEIGHT or not np.ptp(weights))
            if lone or weight < self.min_weight:
                found.add(k)
        for i, j in combinations(sorted({*range(len(centres))} - found), 2):
            if {i, j} - found and not _apart(centres[i], centres[j], groups[i], groups[j], weights):
                found |= {i, j}
        return sorted(found) if len(centres) > 1 else []

    def _least_useful(self, centres: list[Centre], among: Sequence[int]) -> int:
        """Return the centre whose draws would lose least by going to the others."""
        distances = np.array([centre.distances for centre in centres])
        left = [np.delete(distances, k, axis=0).min(axis=0) @ self.draws.weights for k in among]
        return among[int(np.argmin(np.round(left, 10)))]


def _members(assigned: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(assigned == group) for group in np.unique(assigned)]


def _nearest(centres: list[Centre]) -> np.ndarray:
    return np.round([centre.distances for centre in centres], 10).argmin(axis=0)


def _apart(
    first: Centre, second: Centre, ours: np.ndarray, theirs: np.ndarray, weights: np.ndarray
) -> bool:
    """Say whether two groups of draws are two answers, rather than two sides of one."""
    sides = _lead(first, second, ours, weights), _lead(second, first, theirs, weights)
    leads, deviations, distances = np.transpose(sides)
    chance = 1 + 8 / min(len(ours), len(theirs)) ** 2  # a few draws can be close by accident
    has_gap = (
        leads.sum() > _LEAST_GAP * chance * deviations.max()
        and (leads > _LEAST_MARGIN * deviations).all()
        and (leads > _LEAST_GAIN * distances).all()
    )
    halves_the_loss = leads.sum() > distances.sum()
    if not (has_gap or halves_the_loss):
        return False
    moved = np.count_nonzero(np.diff(aligned_clusters([first.labels, second.labels]), axis=0))
    # One element that changes sides leaves a gap too, but that is doubt about a label.
    return bool(moved >= (2 if has_gap else max(_MANY_MOVED, len(first.labels) / 10)))


def _lead(own: Centre, other: Centre, rows: np.ndarray, weights: np.ndarray) -> list[float]:
    """Return the mean and deviation of how much nearer draws are to ``own``, and their distance."""
    lead, shares = (other.distances - own.distances)[rows], weights[rows] / weights[rows].sum()
    mean = lead @ shares
    return [mean, np.sqrt((lead - mean) ** 2 @ shares), own.distances[rows] @ shares]
