"""Partitions laid out for comparing with a clustering."""

from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from eatools._memory import require_memory
from eatools._parallel import spans, thread_map
from eatools.samples import from_labels, renumbered
from eatools.stats import label_counts, pairwise_occurrence

_CELLS_PER_TILE = 2**18
_RIVAL_VISITS = 2**29  # about a second


class Company(NamedTuple):
    """For each element, whom the samples put it with.

    ``shared`` sums its co-occurrence with the rest of its cluster over the ``pairs`` observed.
    ``runner_up`` is the other cluster of highest mean co-occurrence, or -1; ``share`` is that mean.
    """

    shared: np.ndarray
    pairs: np.ndarray
    runner_up: np.ndarray
    share: np.ndarray


@dataclass(frozen=True)
class Draws:
    """Partitions of the observed elements, whose blocks are numbered across all samples.

    Blocks of one element hold no pair and no entropy term, so they all share the number 0, as do
    unobserved elements.
    """

    labels: np.ndarray  # (sample, element), -1 where unobserved
    weights: np.ndarray  # per sample, summing to 1
    blocks: np.ndarray  # (element, sample)
    observed: np.ndarray  # (element, sample); no rows if all is observed
    sizes: np.ndarray  # per block
    samples: np.ndarray  # per block
    n_observed: np.ndarray  # per sample
    interrupted: Event = field(default_factory=Event)

    @classmethod
    def of(cls, labels: np.ndarray, weights: np.ndarray) -> "Draws":
        """Number the blocks of ``labels`` (sample, element), whatever their names."""
        n_samples, n = labels.shape
        require_memory(
            14 * labels.size + 24 * n_samples * (int(labels.max()) + 1),
            f"comparing {n_samples:,} partitions of {n:,} elements",
            "thin the samples, as in z.isel(sample=slice(None, None, 10))",
        )
        store = renumbered(labels)
        labels, counts = store.labels, label_counts(store.labels, store.width)
        samples, kept = np.nonzero(counts > 1)
        names = np.zeros((n_samples, store.width + 1), np.uint32)  # the first place takes -1
        names[samples, kept + 1] = np.arange(1, len(kept) + 1)
        n_observed = counts.sum(axis=1).astype(np.int64)
        blocks = np.empty((n, n_samples), np.uint32)
        observed = np.empty((n if n_observed.min() < n else 0, n_samples), bool)
        offsets = np.arange(1, names.size + 1, store.width + 1)

        def transpose(span: tuple[int, int]) -> None:
            tile = np.ascontiguousarray(labels[:, slice(*span)].T)
            names.take(tile + offsets, out=blocks[slice(*span)], mode="clip")
            if len(observed):
                np.greater_equal(tile, 0, out=observed[slice(*span)])

        thread_map(transpose, spans(n, _CELLS_PER_TILE // n_samples))
        sizes = np.append(0, counts[samples, kept]).astype(np.int32)
        weights = weights / weights.sum()
        return cls(labels, weights, blocks, observed, sizes, np.append(0, samples), n_observed)

    @property
    def is_partial(self) -> bool:
        """Whether some element is unobserved in some sample."""
        return bool(len(self.observed))

    @cached_property
    def has_large_blocks(self) -> bool:
        """Whether an element's block holds, on average, more than a couple of dozen."""
        return bool(np.square(self.sizes, dtype=float).sum() > 24 * self.blocks.size)

    @cached_property
    def block_weights(self) -> np.ndarray:
        """The weight of each block's sample."""
        return self.weights[self.samples]

    @cached_property
    def pairs(self) -> np.ndarray:
        """The (element, element) matrix of co-occurrence."""
        pairs = pairwise_occurrence(from_labels(self.labels, weights=self.weights))
        return np.require(pairs.to_numpy(), float, ["C", "W"])

    def spread(
        self, function: Callable[[Any], Any], items: Iterable[Any], description: str | None = None
    ) -> list[Any]:
        """Map over threads, unless these draws are so few that threads would only cost time."""
        if self.blocks.size < (5000 if len(self.blocks) > 128 else 50_000):
            return list(map(function, items))

        def checked(item: Any) -> Any:
            self.check_interrupt()
            return function(item)

        # Waiting apart from the pool lets Ctrl-C reach long items, through check_interrupt.
        with ThreadPoolExecutor(1) as waiter:
            try:
                return waiter.submit(thread_map, checked, items, description).result()
            except BaseException:
                self.interrupted.set()
                raise

    def check_interrupt(self) -> None:
        """End an item of :meth:`spread` whose caller has gone."""
        if self.interrupted.is_set():
            raise CancelledError

    def reweighted(self, weights: np.ndarray) -> "Draws":
        """Return the same partitions with other weights."""
        return replace(self, weights=weights / weights.sum())

    def of_elements(self, elements: np.ndarray) -> "Draws":
        """Return the same samples, cut down to some of the elements."""
        some = Draws.of(self.labels.take(elements, axis=1), self.weights)
        return replace(some, interrupted=self.interrupted)

    def thinned(self, size: int, rng: np.random.Generator) -> "Draws":
        """Return at most ``size`` samples, one from each equal stretch of the total weight."""
        if len(self.weights) <= size:
            return self
        marks = (np.arange(size) + rng.random(size)) / size
        repeats = np.bincount(self.rows_at(marks))
        rows = repeats.nonzero()[0]
        kept = np.zeros(len(self.weights), bool)
        kept[rows] = True
        places, kept = kept.cumsum() - 1, kept[self.samples]
        kept[0] = True
        names = kept.cumsum(dtype=np.uint32) - np.uint32(1)
        return Draws(
            labels=self.labels[rows],
            weights=repeats[rows] / size,
            blocks=names.take(self.blocks.take(rows, axis=1)),
            observed=self.observed.take(rows, axis=1),
            sizes=self.sizes[kept],
            samples=places[self.samples[kept]].clip(0),
            n_observed=self.n_observed[rows],
            interrupted=self.interrupted,
        )

    def rows_at(self, marks: Any) -> Any:
        """Return the samples at these fractions of the total weight."""
        return self.weights.cumsum()[:-1].searchsorted(marks, side="right")

    def clustering(self, row: int | np.integer) -> np.ndarray:
        """Return a sample as :func:`by_size` numbers it, with each unobserved element alone."""
        labels = self.labels[row].astype(np.int32)
        if self.is_partial:
            labels[labels < 0] = len(labels) - 1 - np.arange(len(labels) - self.n_observed[row])
        return by_size(labels)

    def meet(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the (cluster, block) table of counts as CSR parts: counts, blocks, row bounds."""
        from eatools.estimate import _kernels

        elements, bounds = groups(labels)
        sizes = bounds[1:] - bounds[:-1]
        room = np.minimum(sizes * len(self.weights), len(self.sizes)).sum()
        met, counts = np.empty(room, np.int32), np.empty(room, np.int32)
        ends, tally = np.zeros(len(bounds), np.int64), np.zeros(len(self.sizes), np.int32)
        _kernels.meet(self.blocks, elements, bounds, tally, ends, met, counts)
        return counts[: ends[-1]], met[: ends[-1]], ends

    def seen(self, labels: np.ndarray) -> np.ndarray:
        """Count the members of each cluster that each sample observes, as (cluster, sample).

        If all is observed, one column serves for every sample.
        """
        if not self.is_partial:
            sizes = np.bincount(labels)
            return sizes[sizes > 0, None].astype(np.int32)
        elements, bounds = groups(labels)
        members = sparse.csr_array((np.ones(len(labels), np.int32), elements, bounds))
        parts = spans(len(self.weights), 2**23 // len(labels))  # each is copied to int32
        return np.hstack([members @ self.observed[:, slice(*part)] for part in parts])

    def joint(self, labels: np.ndarray, f: np.ndarray) -> np.ndarray:
        """Sum ``f`` over the sizes of all intersections of a cluster and a block, per sample."""
        counts, met, _ = self.meet(labels)
        return np.bincount(self.samples[met], f[counts], len(self.weights)).astype(float)

    def clusters(self, labels: np.ndarray, f: np.ndarray) -> np.ndarray:
        """Sum ``f`` over the observed sizes of the clusters: per sample, or once for them all."""
        return f[self.seen(labels)].sum(axis=0)

    def own(self, f: np.ndarray) -> np.ndarray:
        """Sum ``f`` over the sizes of the blocks, per sample."""
        return np.bincount(self.samples, f[self.sizes], len(self.weights))

    def together(self, labels: np.ndarray, most_rivals: int = 0) -> Company:
        """Find each element's company, for clusters numbered as by :func:`by_size`.

        The runner-up is among the first ``most_rivals``. Where thousands of tiny clusters share
        large blocks, comparing each element with each would take quadratic time, so it is fewer.
        """
        from eatools.estimate import _kernels

        sizes, n = np.bincount(labels), len(labels)
        table = sparse.csr_array(self.meet(labels), shape=(len(sizes), len(self.sizes)))
        visits = np.append(0, self.sizes[table.indices]).cumsum()[table.indptr[1:]]
        n_rivals = visits.searchsorted(max(_RIVAL_VISITS, 64 * self.blocks.size), side="right")
        table, n_rivals = table.tocsc(), min(n_rivals, most_rivals)
        by_block = table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data
        fixed = self.blocks, self.observed, self.weights, *by_block, labels.astype(np.int32)
        seen, (elements, _), out = self.seen(labels), groups(labels), np.empty((4, n))

        def work(span: tuple[int, int]) -> None:
            scratch = np.zeros(n_rivals), np.empty(n_rivals, np.int32)
            _kernels.together(*fixed, sizes, seen, elements[slice(*span)], *scratch, out)

        self.spread(work, spans(n, 2**19 // len(self.weights)), "certainty")
        return Company(out[0], out[1], out[2].astype(np.int64), out[3])

    def n_clusters(self) -> np.ndarray:
        """Count the blocks of each sample."""
        return self.labels.max(axis=1).astype(np.int64) + 1


def shares(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with NaN for 0 / 0. The rounding makes "always" exactly 1, and "never" 0."""
    return np.round(part / np.where(whole > 0, whole, np.nan), 12) + 0.0


def groups(labels: np.ndarray, least: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Return the elements sorted by label, and the bounds of each label's run among them.

    Labels with fewer than ``least`` elements are left out.
    """
    sizes = np.bincount(labels)
    keys = labels.astype(np.uint16) if len(sizes) <= 2**16 else labels  # for a radix sort
    elements = keys.argsort(kind="stable").astype(np.int32)
    if least > 1:
        elements = elements[(sizes >= least).repeat(sizes)]
    sizes = sizes[sizes >= least]
    bounds = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=bounds[1:])
    return elements, bounds


def by_size(labels: np.ndarray) -> np.ndarray:
    """Number the clusters 0, 1, ... by falling size, and equal sizes by their first element."""
    sizes, n = np.bincount(labels), len(labels)
    first = np.full(len(sizes), n)
    np.minimum.at(first, labels, np.arange(n))
    numbers = np.empty(len(sizes), np.int32)
    numbers[(first - sizes * n).argsort()] = np.arange(len(sizes))
    return numbers[labels]
