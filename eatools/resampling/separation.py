"""Whether neighbouring clusters stand apart, or are pieces of one cloud.

Stability cannot tell: a long tail, or a square's corners, are cut the same way in every run. So
each pair of neighbours is laid on the line through their centres, where they must be further apart
than the halves of a Gaussian cloud, and have a valley between them.
"""

from dataclasses import dataclass

import numpy as np

from eatools.resampling.references import random_axes
from eatools.resampling.result import LEVEL

_MOST_ROWS = 500  # of a cluster
_COMPONENTS = 10
_CLOUDS = 100
_STEPS = 4  # of 2-means, on each cloud
_FEWEST = 3
_ROWS_PER_VALUE = 4  # from which a column counts as rounded
_NEIGHBOURS = 10
# The p-values at which the parts count as LEVEL. They were set on simulations, to allow for the
# search over pairs and k, and for clusters too small to show a valley each on their own.
_EACH_CLOUD, _ALL_VALLEYS, _EACH_VALLEY, _EACH_NARROW_VALLEY = 0.006, 0.017, 0.25, 0.002
_MOST_HELP = 10  # that distance gives to a valley's p-value, since a long tail is far out too
_WIDE = 4  # deviations; the pieces of an even spread are 3.5 apart


@dataclass(frozen=True)
class _Pair:
    distance: float
    p_cloud: float
    p_valley: float


class Separation:
    """Tests clusterings of ``points``. With ``any_shape``, clusters may wind round each other."""

    def __init__(self, points: np.ndarray, any_shape: bool, rng: np.random.Generator) -> None:
        self._points, self._any_shape, self._rng = points - points.mean(axis=0), any_shape, rng
        self._known: dict[frozenset[bytes], _Pair] = {}

    def test(self, labels: np.ndarray) -> tuple[float, float]:
        """Return the least distance between neighbours, in deviations, and a p-value for them all.

        Clusters are numbered from 1; 0 is for outliers.
        """
        from scipy.special import chdtrc

        clusters = [np.flatnonzero(labels == label) for label in range(1, labels.max() + 1)]
        pairs = [self._pair(clusters[a], clusters[b]) for a, b in self._neighbours(clusters)]
        valleys = np.array([pair.p_valley for pair in pairs])
        together = chdtrc(2 * len(pairs), -2 * np.log(valleys + 1e-300).sum())  # Fisher's method
        clouds = max(pair.p_cloud for pair in pairs)
        distances = np.array([pair.distance for pair in pairs])
        valley = _EACH_VALLEY if distances.mean() >= _WIDE else _EACH_NARROW_VALLEY
        evidence = together / _ALL_VALLEYS, valleys.max() / valley, clouds / _EACH_CLOUD
        return float(distances.min()), min(1.0, LEVEL * max(evidence))

    def _neighbours(self, clusters: list[np.ndarray]) -> np.ndarray:
        """Link the clusters by the pairs that are nearest for their spread along the link.

        Plain distance would not do: the pieces of a long cloud can be further from each other than
        from the cloud beside it.
        """
        from scipy.sparse.csgraph import minimum_spanning_tree

        products = self._points @ np.transpose([self._points[c].mean(axis=0) for c in clusters])
        squares, lines = np.einsum("ij,ij->i", self._points, self._points), []
        for own, rows in enumerate(clusters):
            # A row is left out of its own centre, as in _places.
            products[rows, own] += (products[rows, own] - squares[rows]) / (len(rows) - 1)
            lines.append(products[rows, own, None] - products[rows])
        means, variances = (np.array([f(x, axis=0) for x in lines]) for f in (np.mean, np.var))
        angles = np.arctan2(means + means.T, np.sqrt(variances + variances.T))
        # SciPy would take a length of 0 for no edge.
        return np.transpose(minimum_spanning_tree(np.triu(2 + angles, 1)).nonzero())

    def _pair(self, first: np.ndarray, second: np.ndarray) -> _Pair:
        key = frozenset((first.tobytes(), second.tobytes()))
        if key not in self._known:
            first, second = (self._rng.permutation(rows)[:_MOST_ROWS] for rows in (first, second))
            side = np.arange(len(first) + len(second)) < len(first)
            self._known[key] = self._measured(_leading(self._points[np.r_[first, second]]), side)
        return self._known[key]

    def _measured(self, scores: np.ndarray, side: np.ndarray) -> _Pair:
        from scipy.special import ndtr

        if min(side.sum(), (~side).sum()) < _FEWEST:
            return _Pair(np.nan, 1.0, 1.0)
        places = _places(scores[None], side[None])
        distance = float(_distances(places, side[None])[0])
        if self._any_shape and _untouching(scores, side):
            return _Pair(distance, 0.0, 0.0)
        lengths = np.linalg.norm(scores, axis=0)
        clouds = random_axes(self._rng, _CLOUDS, *scores.shape)
        gaussian, even = (_halves_apart(each * lengths) for each in (clouds, _evened(clouds)))
        p_cloud = ndtr((gaussian.mean() - distance) / (gaussian.std() or 1))
        # A few rows cannot show a valley by count, but can by being further apart than the halves
        # of an even spread. Their distance varies as if both were the size of the smaller.
        even, share = np.log(even.clip(1)), min(side.mean(), 1 - side.mean())
        spread = (even.std() or 1) / np.sqrt(2 * share)
        p_even = ndtr((even.mean() - np.log(max(distance, 1))) / spread)
        counted = _valley(places[0], side)
        p_valley = np.clip(2 * p_even, counted / _MOST_HELP, counted)
        return _Pair(distance, float(p_cloud), float(p_valley))


def without_steps(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spread counts and scores over the stretch that each stands for, since a step is no valley.

    A value reaches halfway to the next, but not across a gap of over twice that on its other side.
    """
    distinct = 1 + np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)
    values = values.copy()
    for j in np.flatnonzero((distinct > 2) & (distinct * _ROWS_PER_VALUE <= len(values))):
        levels, at = np.unique(values[:, j], return_inverse=True)
        gaps = np.pad(np.diff(levels), 1)
        gaps[[0, -1]] = gaps[1:3].min(), gaps[-3:-1].min()
        down, up = np.minimum(gaps[:-1], 2 * gaps[1:]), np.minimum(gaps[1:], 2 * gaps[:-1])
        values[:, j] += rng.uniform(-down[at], up[at]) / 2
    return values


def _evened(clouds: np.ndarray) -> np.ndarray:
    """Turn Gaussian axes of length 1 into uniform ones."""
    from scipy.special import ndtr

    even = ndtr(clouds * np.sqrt(clouds.shape[1]))
    even -= even.mean(axis=1, keepdims=True)
    return even / np.linalg.norm(even, axis=1, keepdims=True)


def _halves_apart(clouds: np.ndarray) -> np.ndarray:
    halves = _halves(clouds)
    return _distances(_places(clouds, halves), halves)


def _leading(points: np.ndarray) -> np.ndarray:
    """Return the scores on the first principal components."""
    (n, d), points = points.shape, points - points.mean(axis=0)
    squares, axes = np.linalg.eigh(points @ points.T if n <= d else points.T @ points)
    first = slice(None, -1 - min(_COMPONENTS, n - 1, d), -1)
    return axes[:, first] * np.sqrt(squares[first].clip(0)) if n <= d else points @ axes[:, first]


# The functions below take several tables at once: scores as (table, row, component), and sides
# as (table, row).


def _along_the_line(scores: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows' products with the difference of the two centres, and those centres."""
    members = np.stack([sides, ~sides], axis=1)
    centres = members / members.sum(axis=2, keepdims=True) @ scores
    return (scores @ (centres[:, 0] - centres[:, 1])[..., None])[..., 0], centres


def _own_mean(values: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Give each row the mean of the values on its side."""
    first, second = (values.mean(axis=1, where=side, keepdims=True) for side in (sides, ~sides))
    return np.where(sides, first, second)


def _halves(scores: np.ndarray) -> np.ndarray:
    """Cut each table across its first component, and improve the cut by 2-means."""
    sides = scores[..., 0].argsort(axis=1).argsort(axis=1) < scores.shape[1] // 2
    for _ in range(_STEPS):
        places, centres = _along_the_line(scores, sides)
        moved = places > (centres[:, 0] ** 2 - centres[:, 1] ** 2).sum(axis=1, keepdims=True) / 2
        fewest = np.minimum(moved.sum(axis=1), (~moved).sum(axis=1))
        sides = np.where(fewest[:, None] >= _FEWEST, moved, sides)
    return sides


def _places(scores: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Lay each row on the line that the other rows define, since it would pull the line its way."""
    places, centres = _along_the_line(scores, sides)
    with_centres = scores @ centres.swapaxes(1, 2)
    own = np.where(sides, with_centres[..., 0], with_centres[..., 1])
    size = sides.sum(axis=1, keepdims=True)
    signed_others = np.where(sides, size - 1, size + 1 - sides.shape[1])
    return places - (np.einsum("tij,tij->ti", scores, scores) - own) / signed_others


def _distances(places: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Return Ashman's D: the distance of the means over the root mean square of the deviations."""
    for _ in range(3):  # a few wild rows must not hide a gap
        centres = _own_mean(places, sides)
        reach = 3.5 * _own_mean(abs(places - centres), sides)
        places = places.clip(centres - reach, centres + reach)
    apart = places.mean(axis=1, where=sides) - places.mean(axis=1, where=~sides)
    variance = sum(places.var(axis=1, where=side, ddof=1) for side in (sides, ~sides)) / 2
    return apart / np.maximum(np.sqrt(variance), 1e-6 * abs(apart) + 1e-300)


def _valley(places: np.ndarray, side: np.ndarray) -> float:
    """Test whether some stretch between the two medians has fewer rows than the sparser end."""
    from scipy.special import bdtr

    low, high = np.median(places[~side]), np.median(places[side])
    if high <= low:
        return 1.0
    ordered = np.sort((places - low) / (high - low))

    def fewest(centres: np.ndarray, width: float) -> int:
        ends = ordered.searchsorted([centres - width / 2, centres + width / 2])
        return int(np.diff(ends, axis=0).min())

    p_values = []
    for end, middle in ((0.25, 0.25), (0.25, 0.5), (0.5, 0.25), (0.5, 0.5)):  # their widths
        margin = (end + middle) / 2
        between = fewest(np.linspace(margin, 1 - margin, 9), middle)
        both = between + fewest(np.array([0.0, 1.0]), end)
        p_values.append(bdtr(between, both, middle / (end + middle)))
    return float(min(p_values))


def _untouching(scores: np.ndarray, side: np.ndarray) -> bool:
    """Tell whether next to no row has one from the other side among its nearest neighbours."""
    from scipy.spatial import KDTree

    nearest = KDTree(scores).query(scores, min(_NEIGHBOURS + 1, len(side)))[1]
    return bool((side[nearest] != side[:, None]).sum() <= _NEIGHBOURS // 2)
