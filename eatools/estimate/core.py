"""The confident core: the part of a clustering that can be stated with a given probability."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_count, check_number, counted, random_generator
from eatools._parallel import progress_bar, spans
from eatools.estimate._draws import Draws, by_size
from eatools.estimate._inputs import cluster_series, partitions
from eatools.estimate.display import Displayed

_SPARE_WORK = 25_000_000
_MOST_RUNS = 4096
_DISCOUNT = 0.85  # of an element's worth, for each sample in which it strays


@dataclass(frozen=True, eq=False, repr=False)
class ConfidentCore(Displayed):
    """The result of :func:`confident_core`.

    Attributes
    ----------
    labels : pandas.Series
        The cluster of each element in the core, numbered from 1 by falling size within it.
        These numbers are not those of :func:`point_estimate`.
    probability : float
        The share of the samples that partition the core in exactly this way.
    level : float
        The share asked for.
    curve : pandas.Series
        The highest such share found for a subset of each size, from 1 to all elements.
    """

    labels: pd.Series
    probability: float
    level: float
    curve: pd.Series

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        return (
            f"The confident core is {len(self.labels):,} of {counted(len(self.curve), 'element')}, "
            f"in {counted(self.labels.max(), 'cluster')}: {self.probability:.1%} of the samples "
            "partition it in exactly the same way."
        )

    def parts(self) -> list[str | pd.DataFrame]:
        return [self.headline, self.labels.value_counts().sort_index().to_frame("size")]


def confident_core(
    z: xr.DataArray, level: float = 0.95, *, starts: int = 8, seed: Seed = 0
) -> ConfidentCore:
    """Find a large subset of the elements that most samples partition in exactly the same way.

    The subset grows one element at a time, always by the one that loses fewest samples. That is
    a heuristic, so a larger core may exist. The probability is counted on the samples that chose
    the core, so it is optimistic when they are few.

    Parameters
    ----------
    z
        A sample array of partitions. Sample weights count.
    level
        The share of the samples that must agree.
    starts
        How many times to grow the subset, each from a random element. The best of these, and
        of two starts that need no luck, are then partly undone and regrown six times as often.
    seed
        The same seed gives the same result.

    References
    ----------
    Barrientos, Page, Dahl and Dunson (2024) call this the CHIPS subpartition.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 2, 2, 2], [1, 1, 1, 2, 2]], elements=[*"abcde"])
    >>> ea.confident_core(z).labels.to_dict()
    {'a': 1, 'b': 1, 'd': 2, 'e': 2}
    """
    level = check_number("level", level, above=0, at_most=1)
    rng = random_generator(seed)
    starts = check_count("starts", starts)
    samples, draws = partitions(z, "confident_core")
    samples.require_observed("confident_core", "certainty and credible_ball take such samples")
    n, floor = samples.n_elements, max(level - 1e-10, 1e-10)
    orders = [_led_by(rng.integers(n, size=1), n, rng) for _ in range(starts)]
    runs = draws.spread(lambda start: _grow(draws, start, 0.0), orders, "confident core")
    # A small core depends most on its first element, and small inputs can afford to try many.
    firsts = rng.permutation(n)[: min(256, _SPARE_WORK // draws.blocks.size)]
    orders = [_led_by(first[None], n, rng) for first in firsts]
    runs += draws.spread(lambda start: _grow(draws, start, floor), orders)
    # A large one is rarely begun well by chance, so two starts are worked out from the samples.
    common = _grow(draws, _commonest_first(draws), 0.0)
    peeled = _grow(draws, _led_by(_peeled(draws, by_size(common.labels), floor), n, rng), floor)
    curve = np.max([run.shares for run in (*runs, common, peeled)], axis=0)
    merit = partial(_Growth.merit, floor=floor)
    leaders = [max(common, peeled, key=merit), max(runs, key=merit)]
    # Early greedy choices can be poor, so keep a random part of each leader and regrow it.
    with progress_bar(2 * starts, "regrowing") as bar:
        for _ in range(2 * starts):
            orders = [leader.restart(floor, rng) for leader in (*leaders, leaders[1])]
            runs = draws.spread(lambda start: _grow(draws, start, floor), orders)
            curve = np.max([curve, *(run.shares for run in runs)], axis=0)
            leaders = [max(runs[0], leaders[0], key=merit), max(*runs[1:], leaders[1], key=merit)]
            bar.update()
    best = max(leaders, key=merit)
    size = best.size(floor)
    core = np.sort(best.added[:size])
    return ConfidentCore(
        labels=cluster_series(best.labels[core], samples.elements[core]),
        probability=float(best.shares[size - 1]),
        level=level,
        curve=pd.Series(curve, pd.RangeIndex(1, n + 1, name="size"), name="probability"),
    )


class _Growth(NamedTuple):
    """The elements as they were added, their clusters, and the share agreeing after each."""

    added: np.ndarray
    labels: np.ndarray
    shares: np.ndarray

    def size(self, floor: float) -> int:
        return int((self.shares >= floor).sum())

    def merit(self, floor: float) -> tuple[int, float]:
        """Prefer a larger core, then one that is closer to growing further."""
        size = self.size(floor)
        return size, self.shares[min(size, len(self.shares) - 1)]

    def restart(self, floor: float, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Return an order that begins with a random part of the core, and that part's size."""
        pool = rng.permutation(self.added[: self.size(floor) + 1])
        kept = pool[: rng.integers(1, max(2, len(pool) - 1))]
        return _led_by(kept, len(self.added), rng)


def _commonest_first(draws: Draws) -> tuple[np.ndarray, int]:
    """Begin with the largest sets of elements that no sample ever parts."""
    salt = np.random.default_rng(0).integers(2**32, size=len(draws.weights), dtype=np.uint32)
    _, sets, sizes = np.unique(draws.blocks @ salt, return_inverse=True, return_counts=True)
    firsts = np.full(len(sizes), len(sets))
    np.minimum.at(firsts, sets, np.arange(len(sets)))
    return np.lexsort((firsts[sets], -sizes[sets])), 1


def _peeled(draws: Draws, labels: np.ndarray, floor: float) -> np.ndarray:
    """Return elements that stay with their clusters in samples of total weight ``floor``.

    Growth gives up samples for one element at a time. Here they are chosen for all at once: the
    sample that rules out least is accepted, until there are enough.
    """
    counts, met, ends = draws.meet(labels)
    clusters = np.repeat(np.arange(len(ends) - 1, dtype=np.int32), np.diff(ends))
    most = 2 * counts > np.bincount(labels)[clusters]
    home = np.full(len(draws.sizes), len(ends), np.int32)  # the largest cluster mostly in a block
    np.minimum.at(home, met[most], clusters[most])
    weights, parts = draws.weights, []
    for span in spans(len(labels), 2**18 // len(weights)):
        astray = home[draws.blocks[slice(*span)]] != labels[slice(*span), None]
        able = np.flatnonzero(astray @ weights <= 1 - floor)
        parts.append((able + span[0], astray[able]))
    elements, astray = map(np.concatenate, zip(*parts, strict=True))
    # Whole numbers, so that a cost returns to exactly 0.
    worth = (2**30 * _DISCOUNT ** astray.sum(axis=1)).astype(np.int64) + 1
    left, costs = np.ones(len(elements), bool), np.einsum("i,it->t", worth, astray)
    while weights[costs == 0].sum() < floor:
        rows = np.flatnonzero((costs > 0) & (weights > 0))
        gone = left & astray[:, rows[np.argmin(costs[rows] / weights[rows])]]
        costs -= np.einsum("i,it->t", worth[gone], astray[gone])
        left &= ~gone
    return elements[left]


def _led_by(first: np.ndarray, n: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Follow ``first`` with the rest, shuffled: if they are many, in runs that read faster."""
    run, is_left = 1 + n // _MOST_RUNS, np.ones(n + n // _MOST_RUNS, bool)
    is_left[first] = is_left[n:] = False
    rest = (rng.permutation(np.arange(0, n, run))[:, None] + np.arange(run)).ravel()
    return np.concatenate([first, rest[is_left[rest]]]), len(first)


def _grow(draws: Draws, start: tuple[np.ndarray, int], floor: float) -> _Growth:
    from eatools.estimate._core_kernels import OUTSIDER, grow

    order, forced = start
    n = len(order)
    run = _Growth(np.empty(n, np.int64), np.zeros(n, np.int32), np.zeros(n))
    outsiders, alive = np.zeros(n, OUTSIDER), np.flatnonzero(draws.weights).astype(np.uint32)
    outsiders["element"], outsiders["support"] = order, 1
    scratch = np.zeros(len(draws.sizes), np.uint32), np.zeros(n + 1), alive
    grow(draws.blocks, draws.weights, outsiders, forced, floor, *run, *scratch)
    return run._replace(shares=np.round(run.shares, 10))
