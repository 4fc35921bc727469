"""FRiS-GRAD: group the best features into granules, then add and delete granules in turn."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from eatools._distances import euclidean, madd
from eatools._memory import require_memory
from eatools._parallel import progress_bar, spans
from eatools.fris._mean_distance import distance_sums, mean_similarity
from eatools.fris._space import POWERS, class_bounds
from eatools.fris._stolp import overall

Features = frozenset[int]
# The best set seen of each size, with its quality.
Path = dict[int, tuple[float, Features]]

_NOTHING: Features = frozenset()
_PATIENCE, _MOST_CYCLES = 2, 50
_CELLS_PER_CALL = 2**24  # keeps each compiled call short enough for Ctrl-C


@dataclass(frozen=True)
class Quality:
    """Scores sets of features. ``columns`` is (feature, object), with objects sorted by class."""

    columns: np.ndarray
    codes: np.ndarray
    metric: str
    criterion: str
    mean: str
    threshold: float

    def __call__(self, shared: Features, extras: Sequence[Features]) -> np.ndarray:
        """Return the quality of ``shared`` joined with each of ``extras``."""
        if self.metric in POWERS:
            width = max(map(len, extras))
            padded = np.array([[*sorted(more), *[-1] * (width - len(more))] for more in extras])
            values = self._compiled(shared, padded, POWERS[self.metric])
        else:
            values = np.array([self._from_matrix(shared | more) for more in extras])
        return self._average(values, self.mean)

    def of_each_feature(self) -> np.ndarray:
        """Return every feature's quality alone, by plain distance on its line.

        The mean is always arithmetic: a useful feature may suit just one of the classes.
        """
        from eatools.fris._feature_kernels import single_mean_distance

        if self.criterion == "compactness":
            values = self._compiled(_NOTHING, np.arange(len(self.columns)).reshape(-1, 1), 1)
        else:
            order, sizes = np.argsort(self.columns, axis=1), np.bincount(self.codes)
            values = single_mean_distance(self.columns, order, self.codes, sizes)
        return self._average(values, "arithmetic")

    def _compiled(self, shared: Features, extras: np.ndarray, power: int) -> np.ndarray:
        from eatools.fris import _feature_kernels as kernels

        n, bounds = len(self.codes), class_bounds(self.codes)
        base, values = np.zeros((n, n)), []
        kernels.add_features(self.columns, np.array(sorted(shared), np.int64), power, base)
        for start, stop in spans(len(extras), _CELLS_PER_CALL // n**2):
            sets = extras[start:stop]
            if self.criterion == "compactness":
                settings = power, bounds, self.threshold
                values.append(kernels.joined_compactness(base, self.columns, sets, *settings))
            else:
                points = np.ascontiguousarray(self.columns.T[:, sets.T] * (sets.T >= 0))
                sums = kernels.joined_distance_sums(base, points, power, self.codes)
                values.append(mean_similarity(sums, self.codes).T)
        return np.concatenate(values)

    def _from_matrix(self, features: Features) -> np.ndarray:
        from eatools.fris._kernels import matrix_compactness

        matrix = madd(euclidean(self.columns[sorted(features)].T), len(features))
        if self.criterion == "compactness":
            return matrix_compactness(matrix, class_bounds(self.codes), self.threshold)
        return mean_similarity(distance_sums(matrix, self.codes, self.codes), self.codes)[:, 0]

    def _average(self, class_values: np.ndarray, mean: str) -> np.ndarray:
        values = class_values[:, np.bincount(self.codes) > 1]
        # Where the geometric mean is stuck at 0, the worst class still shows the way up.
        worst = np.minimum(values.min(axis=1), 0) if mean == "geometric" else 0
        return overall(values, mean) + worst


def make_granules(quality: Quality, pool: np.ndarray, size: int, count: int) -> list[Features]:
    """Return the pool's features, and their best ``count`` groups of each size up to ``size``."""
    granules = [frozenset([feature]) for feature in pool.tolist()]
    for width in range(2, min(size, len(pool)) + 1):
        what = f"trying every group of {width} among {len(pool):,} features"
        require_memory(400 * math.comb(len(pool), width), what, "lower n_candidates")
        groups = [frozenset(group) for group in combinations(pool.tolist(), width)]
        best = np.argsort(-quality(_NOTHING, groups), kind="stable")[:count]
        granules += [groups[position] for position in best]
    return granules


def _union(granules: Iterable[Features]) -> Features:
    return _NOTHING.union(*granules)


class AdDel:
    """Two steps forward and one back: a greedy search that can undo an early choice."""

    def __init__(self, quality: Quality, granules: list[Features]) -> None:
        self.quality, self.granules = quality, granules
        self.chosen: list[Features] = []
        self.path: Path = {}

    def until_peak(self, most: int) -> Path:
        """Search among sets of at most ``most`` features until quality stops rising."""
        best, idle = -np.inf, 0
        for _ in range(_MOST_CYCLES):
            self._cycle(most)
            top = max(value for value, _ in self.path.values())
            best, idle = (top, 0) if top > best else (best, idle + 1)
            if idle == _PATIENCE:
                break
        return dict(sorted(self.path.items()))

    def until_size(self, size: int) -> Path:
        """Return a set of every size up to ``size``, or as far as the granules reach."""
        reached = 0
        with progress_bar(size, "adding features") as bar:
            while self._cycle(size + 1) and (now := len(_union(self.chosen))) < size:
                bar.update(now - reached)
                reached = now
        for smaller in range(max(self.path) - 1, 0, -1):
            if smaller not in self.path:  # granules of several features skip sizes
                larger = self.path[smaller + 1][1]
                self._keep_best(_NOTHING, [larger - {feature} for feature in sorted(larger)])
        return {k: found for k, found in sorted(self.path.items()) if k <= size}

    def _cycle(self, room: int) -> bool:
        """Add two granules and delete one. Say whether there were two to add."""
        grew = self._add(room) and self._add(room)
        if len(self.chosen) > 1:
            rests = [_union(g for g in self.chosen if g != going) for going in self.chosen]
            del self.chosen[self._keep_best(_NOTHING, rests)]
        return grew

    def _add(self, room: int) -> bool:
        present = _union(self.chosen)
        # Of granules that bring the same new features, the first stands for all.
        fitting: dict[Features, Features] = {}
        for granule in self.granules:
            if 0 < len(new := granule - present) <= room - len(present):
                fitting.setdefault(new, granule)
        if extras := list(fitting):
            self.chosen.append(fitting[extras[self._keep_best(present, extras)]])
        return bool(extras)

    def _keep_best(self, shared: Features, extras: list[Features]) -> int:
        values = self.quality(shared, extras)
        best = int(values.argmax())
        features = shared | extras[best]
        if len(features) not in self.path or values[best] > self.path[len(features)][0]:
            self.path[len(features)] = float(values[best]), features
        return best
