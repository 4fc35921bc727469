"""The confident core: the part of a clustering that can be stated with a given probability."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_count, check_number, counted, random_generator
from eatools._parallel import progress_bar
from eatools.estimate._draws import Draws
from eatools.estimate._inputs import cluster_series, partitions
from eatools.estimate.display import Displayed

_SPARE_WORK = 25_000_000
_MOST_RUNS = 4096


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
        How many times to grow the subset, each from a random element. The best core is then
        partly undone and regrown four times as often.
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
    orders = [(_led_by(rng.integers(n, size=1), n, rng), 1) for _ in range(starts)]
    runs = draws.spread(lambda start: _grow(draws, start, 0.0), orders, "confident core")
    # A small core depends most on its first element, and small inputs can afford to try many.
    firsts = rng.permutation(n)[: min(256, _SPARE_WORK // draws.blocks.size)]
    orders = [(_led_by(first[None], n, rng), 1) for first in firsts]
    runs += draws.spread(lambda start: _grow(draws, start, floor), orders)
    curve = np.max([run.shares for run in runs], axis=0)
    best = max(runs, key=lambda run: run.merit(floor))
    # Early greedy choices can be poor, so keep a random part of the best core and regrow it.
    with progress_bar(2 * starts, "regrowing") as bar:
        for _ in range(2 * starts):
            orders = [best.restart(floor, rng) for _ in range(2)]
            runs = draws.spread(lambda start: _grow(draws, start, floor), orders)
            curve = np.max([curve, *(run.shares for run in runs)], axis=0)
            best = max([*runs, best], key=lambda run: run.merit(floor))
            bar.update()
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
        return _led_by(kept, len(self.added), rng), len(kept)


def _led_by(first: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Follow ``first`` with the rest, shuffled: if they are many, in runs that read faster."""
    run, is_left = 1 + n // _MOST_RUNS, np.ones(n + n // _MOST_RUNS, bool)
    is_left[first] = is_left[n:] = False
    rest = (rng.permutation(np.arange(0, n, run))[:, None] + np.arange(run)).ravel()
    return np.concatenate([first, rest[is_left[rest]]])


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
