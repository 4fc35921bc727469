"""Read a rounded column as intervals of a hidden continuous one.

Tied values would each attract a cluster of their own. So a value stands for an interval, and the
sampler draws the hidden value within it. The intervals of a coarse column are placed so that each
hump of its histogram becomes a Gaussian: scores, counts and their logarithms then read alike, and
a pile at a floor or ceiling is the tail that was cut off there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from eatools._numeric import column_spread
from eatools.models._chain import Floats
from eatools.models._hidden import Bounds

_TIED, _ROWS_PER_VALUE = 0.04, 8  # rounded: one value has this share, or values recur this often
_FEW_VALUES, _PILE = 7, 0.25  # with so few values, or this share on one, only the order counts
_SHORT_GRID = 20


@dataclass(frozen=True, eq=False)
class Rounding:
    """One reading of a column: where its distinct values lie on the hidden scale."""

    levels: Floats
    edges: Floats  # of their intervals
    centres: Floats
    start: Floats  # a hidden value for each row
    optimism: float = 0.0  # the log likelihood that edges placed to suit the counts gain by chance

    def intervals(self, column: Floats) -> tuple[Floats, Floats]:
        """Return the ends of each value's interval. An unseen value gets a sliver in its place."""
        levels, centres = self.levels, self.centres
        at = np.searchsorted((levels[1:] + levels[:-1]) / 2, column)
        seen = np.abs(column - levels[at]) <= 1e-6 * np.diff(levels).min()
        beyond = (column - column.clip(levels[0], levels[-1])) / np.ptp(levels)
        place = np.interp(column, levels, centres) + beyond * np.ptp(centres)
        sliver = 1e-6 * np.ptp(centres) * (1 + np.abs(beyond))
        low, high = self.edges[at], self.edges[at + 1]
        return np.where(seen, low, place - sliver), np.where(seen, high, place + sliver)


def readings(values: Floats) -> list[dict[int, Rounding]]:
    """Return the ways to read a table's rounded columns that are worth comparing.

    Either all go by their order, or those with many values and no pile keep their own scale, or
    evenly spaced scores do too.
    """
    n, rng = len(values), np.random.default_rng(0)
    ordered, mixed, scaled = {}, {}, {}
    for j, column in enumerate(values.T):
        levels, at, counts = np.unique(column, return_inverse=True, return_counts=True)
        if counts.max() >= max(5, _TIED * n) or n >= _ROWS_PER_VALUE * len(levels):
            within = rng.random(n)
            ordered[j] = mixed[j] = scaled[j] = _by_order(levels, at, within)
            steps = np.diff(levels)
            if len(levels) > _FEW_VALUES and not _has_pile(levels, counts):
                mixed[j] = scaled[j] = _by_scale(levels, at, within)
            elif len(levels) <= _FEW_VALUES and np.allclose(steps / steps[0], 1):
                scaled[j] = _by_scale(levels, at, within)
    ways = [ordered, mixed, scaled]
    return [way for i, way in enumerate(ways) if way not in ways[:i]]


def _has_pile(levels: Floats, counts: np.ndarray) -> bool:
    beside = np.maximum(np.append(0, counts[:-1]), np.append(counts[1:], 0))
    towers = counts > np.maximum(4 * beside + 5, _TIED * counts.sum())
    popular = counts.max() > _PILE * counts.sum() and not _is_measured(levels, counts)
    return bool(towers.any() or popular)


def _is_measured(levels: Floats, counts: np.ndarray) -> bool:
    """Say whether a column looks like plainly rounded groups: a grid with thin ends and a dip."""
    thin = 5 * max(counts[0], counts[-1]) < counts.max()
    short = _FEW_VALUES < len(levels) <= _SHORT_GRID
    return bool(short and thin and _is_grid(levels) and _depths(counts).max() > 1.2)


def _depths(counts: np.ndarray) -> Floats:
    """Return how far the root of each count, whose standard error is 1/2, lies below its sides."""
    roots = np.sqrt(counts)
    peaks = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
    return peaks - roots


def _by_order(levels: Floats, at: np.ndarray, within: Floats) -> Rounding:
    counts, n = np.bincount(at), len(at)
    # The outer edges are finite, or a cluster could drift away inside an end interval.
    below = np.concatenate([[0.1], counts.cumsum()[:-1], [n - 0.1]]) / n
    shares = [below, (below[1:] + below[:-1]) / 2, below[at] + within * np.diff(below)[at]]
    edges, centres, start = map(_Humps.of(levels, counts).quantiles, shares)
    # Edges that would flatten a dip in an even grid have to gain more.
    optimism = np.minimum(counts, 2).sum() * (0.75 if _is_measured(levels, counts) else 0.25)
    return Rounding(levels, edges, centres, start, optimism)


def _by_scale(levels: Floats, at: np.ndarray, within: Floats) -> Rounding:
    steps = np.pad(np.diff(levels), 1, "edge")
    tail = max(steps.min(), column_spread(levels[at]))
    middles = (levels[1:] + levels[:-1]) / 2
    edges = np.concatenate([[levels[0] - 2 * tail], middles, [levels[-1] + 2 * tail]])
    start = levels[at] + (within - 0.5) * np.minimum(np.minimum(steps[1:], steps[:-1]), tail)[at]
    return Rounding(levels, edges, levels, start)


def unrounded(values: Floats, roundings: dict[int, Rounding]) -> Floats:
    """Return the table that was read, with first guesses at the hidden values."""
    values = np.array(values, order="C")
    for j, rounding in roundings.items():
        values[:, j] = rounding.start
    return values


def bounds_of(values: Floats, roundings: dict[int, Rounding]) -> Bounds:
    """Return the intervals of some rows."""
    ends = [rounding.intervals(values[:, j]) for j, rounding in roundings.items()]
    low, high = np.reshape(ends, (len(ends), 2, len(values))).transpose(1, 2, 0)
    return Bounds(list(roundings), low, high)


class _Humps:
    """A mixture with one Gaussian for each run of levels between ``cuts``."""

    def __init__(self, levels: Floats, counts: np.ndarray, cuts: list[int]) -> None:
        humps = np.split(np.repeat(levels, counts), counts.cumsum()[np.array(cuts, int) - 1])
        self.weights = np.array([len(hump) for hump in humps]) / counts.sum()
        trimmed = [hump.clip(*np.quantile(hump, [0.02, 0.98])) for hump in humps]
        pairs = zip(trimmed, humps, strict=True)
        self.widths = np.array([(part if np.ptp(part) else hump).std() for part, hump in pairs])
        self.centres = np.array([part.mean() for part in trimmed])

    @classmethod
    def of(cls, levels: Floats, counts: np.ndarray) -> "_Humps":
        """Find the humps. Uneven classes make shallow valleys too, but no smooth humps."""
        if len(levels) > _FEW_VALUES:
            cuts = _valleys(levels, counts, steps=1.9, depth=1.1) or _dip(levels, counts)
            humps = cls(levels, counts, cuts)
            inner = humps.below((levels[1:] + levels[:-1]) / 2)
            expected = counts.sum() * np.diff(inner, prepend=0, append=1).clip(0)
            misfit = 4 * np.square(np.sqrt(counts) - np.sqrt(expected)).sum()
            if misfit < len(levels) + 0.03 * counts.sum():
                return humps
        return cls(levels, counts, _valleys(levels, counts, steps=2.5, depth=3))

    def below(self, values: Floats) -> Floats:
        return ndtr((values[:, None] - self.centres) / self.widths) @ self.weights

    def quantiles(self, shares: Floats) -> Floats:
        grid = np.sort((self.centres + self.widths * np.linspace(-6, 6, 500)[:, None]).ravel())
        return np.interp(ndtri(shares), ndtri(self.below(grid).clip(1e-15, 1 - 1e-15)), grid)


def _is_grid(levels: Floats) -> bool:
    """Say whether values are evenly spaced, but for a few holes."""
    multiples = np.diff(levels) / np.diff(levels).min()
    whole = np.allclose(multiples, multiples.round(), rtol=0, atol=1e-3)
    return bool(whole and np.median(multiples) < 1.5)


def _dip(levels: Floats, counts: np.ndarray) -> list[int]:
    """Return the level of a sure dip in a short even grid, whose humps may be one value wide.

    The end values are no peaks, since a floor or ceiling piles rows there.
    """
    if len(levels) > _SHORT_GRID or not _is_grid(levels):
        return []
    depths = _depths(counts[1:-1])
    at = int(depths.argmax()) + 1
    if depths.max() < 2.3 or not 3 <= at < len(counts) - 3:
        return []
    return [at + int(counts[at - 1] > counts[at + 1])]


def _valleys(levels: Floats, counts: np.ndarray, steps: float, depth: float) -> list[int]:
    """Return the first level of each hump but the lowest.

    A valley is a stretch over ``steps`` wide that is surely ``depth`` times thinner than some
    stretch on each side. Between two levels only the thinner counts, so one popular value is no
    hump: rounding or a floor can make it so.
    """
    if len(levels) < 4:
        return []
    gaps = np.diff(levels)
    multiples = gaps / gaps.min()
    if _is_grid(levels):
        between = np.minimum(counts[1:], counts[:-1]) * (multiples < 1.5)
    else:
        density = 2 * counts / np.convolve(np.pad(gaps, 1, "edge"), [1, 1], "valid")
        between = np.minimum(density[1:], density[:-1]) * gaps
    widest = np.argsort(-np.round(gaps / gaps.max(), 9), kind="stable")[:20]
    ends = np.unique([*np.linspace(0, len(gaps), 100).astype(int), *widest, *widest + 1])
    i, j = ends[:, None], ends[None, :]  # every stretch from level i to level j
    running = np.append(0, between.cumsum())
    rows, width = np.abs(running[j] - running[i]), levels[j] - levels[i]
    margin = min(1.0, np.log(len(levels)) / np.log(100)) ** 1.3  # more levels, more flukes
    least = np.maximum(np.sqrt(rows) - 1.7 * margin, 0) ** 2 / np.where(j > i, width, np.inf)
    most = (np.sqrt(rows + 4 * margin) + 1.1 * margin) ** 2
    left = np.maximum.accumulate(least.max(axis=0))
    right = np.maximum.accumulate(least.max(axis=1)[::-1])[::-1]
    outer = np.pad(gaps, 1, constant_values=np.ptp(levels))
    wide = width > steps * np.maximum(outer[i], outer[j + 1])
    depths = np.minimum(left[:, None], right) * width * wide / most
    if depths.max() <= depth:
        return []
    first, last = ends[list(np.unravel_index(depths.argmax(), depths.shape))]
    crowding = ((counts[1:] + counts[:-1]) / multiples)[first:last]
    cut = int(first + 1 + crowding.round(6).argmin())
    above = [cut + at for at in _valleys(levels[cut:], counts[cut:], steps, depth)]
    return [*_valleys(levels[:cut], counts[:cut], steps, depth), cut, *above]
