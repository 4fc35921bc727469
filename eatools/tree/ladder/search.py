"""Drive the search: lay the elements out, bound each one's cheapest pair, and merge."""

from dataclasses import replace

import numpy as np

from eatools._parallel import progress_bar, spans, thread_map
from eatools.samples import SampleSet
from eatools.tree.incidence import Incidence
from eatools.tree.ladder import _desk_kernels as keeping
from eatools.tree.ladder import _search_kernels as searching
from eatools.tree.ladder._layout_kernels import MOST_SAMPLES, gather_tiles, sum_places
from eatools.tree.ladder.state import NONE, SIDE_BY_SIDE, Ladder, new_ladder
from eatools.tree.queue import new_queue
from eatools.tree.sharing import padded, sharing_of_labels

_MANY_BLOCKS_PER_SAMPLE = 64
_SAMPLES_WORTH_PACKING = 100
_ROWS_AT_ONCE = 32
_STRETCH = 2**14
_WORK_PER_TASK = 2e7


def ladder_merges(
    samples: SampleSet, incidence: Incidence, elements: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge subsets 0..m-1, each ``copies`` of one of ``elements``, while any share a block."""
    whole_weight, n_samples = incidence.weight_of_first, int(incidence.starts[1])
    order = _alike_together(samples, elements)
    if len(incidence.weights) > _MANY_BLOCKS_PER_SAMPLE * n_samples:
        incidence = _without_lone_blocks(incidence, elements)
    ladder = new_ladder(
        incidence,
        whole_weight,
        elements[order],
        copies[order],
        _blocks_by_place(incidence, elements[order]),
    )
    ladder.info["number"] = order
    step = SIDE_BY_SIDE * (1 + 2**13 // n_samples)
    thread_map(lambda span: keeping.plant(ladder, *span), spans(ladder.n_tiles, step))
    keeping.index_tiles(ladder)
    bounds = np.zeros(len(elements))
    if ladder.info["length"].mean() >= _SAMPLES_WORTH_PACKING:
        bounds = _first_bounds(samples, elements[order])
    queue = new_queue(len(elements) + 1, bounds)
    with progress_bar(len(elements) - 1, "merging") as bar:
        while searching.advance(ladder, queue):
            _tidy_store(ladder)
            bar.update(int(ladder.tally[0]["merges"]) - bar.n)
    made = ladder.tally[0]["merges"]
    return ladder.merges[:made], ladder.heights[:made]


def _alike_together(samples: SampleSet, elements: np.ndarray) -> np.ndarray:
    """Sort the elements by their labels, then gather tiles within each stretch of that order."""
    assert samples.labels is not None
    spread = np.unique(np.linspace(0, samples.n_samples - 1, MOST_SAMPLES).astype(int))
    table = np.zeros((len(elements), -(-len(spread) // 64) * 64), np.uint8)  # in whole vectors
    table[:, : len(spread)] = samples.labels[spread].T[elements]
    order = table.view(f"S{table.shape[1]}").ravel().argsort()

    def gather(span: tuple[int, int]) -> None:
        stretch = np.arange(span[1] - span[0])
        space = np.empty(len(stretch), np.uint8), np.empty(MOST_SAMPLES + 1, np.int64)
        gather_tiles(table[order[slice(*span)]], stretch, *space)
        order[slice(*span)] = order[slice(*span)][stretch]

    thread_map(gather, spans(len(elements), _STRETCH))
    return order


def _blocks_by_place(incidence: Incidence, elements: np.ndarray) -> np.ndarray:
    """Sort blocks by the mean slot of their members, so that a subset's masks lie close by."""
    sums = np.zeros(len(incidence.weights), np.int64)
    sum_places(incidence.starts, incidence.blocks, elements, sums)
    return np.argsort((sums >> 21) / np.maximum(sums % 2**21, 1))


def _without_lone_blocks(incidence: Incidence, elements: np.ndarray) -> Incidence:
    """Leave out the blocks that only one of the elements is in, which no two subsets share."""
    table = incidence.blocks.reshape(len(incidence.starts) - 1, -1)
    shared = np.bincount(table[elements].ravel(), minlength=len(incidence.weights)) > 1
    kept, numbers = shared[table], (shared.cumsum() - 1).astype(np.uint32)
    starts = np.insert(kept.sum(axis=1).cumsum(), 0, 0)
    return replace(
        incidence, starts=starts, blocks=numbers[table[kept]], weights=incidence.weights[shared]
    )


def _first_bounds(samples: SampleSet, elements: np.ndarray) -> np.ndarray:
    """Bound each element's cost with those before it, so that few need a search of their own."""
    assert samples.labels is not None
    sharing = sharing_of_labels(samples.labels, samples.weights, elements, roughly=True)
    most, ones = np.zeros(len(elements)), np.ones(_ROWS_AT_ONCE)

    def compare(span: tuple[int, int]) -> None:
        space = np.empty(_ROWS_AT_ONCE * padded(span[1]))
        for start in range(*span, _ROWS_AT_ONCE):
            stop = min(start + _ROWS_AT_ONCE, span[1])
            rows = np.arange(stop - start)
            shared = space[: len(rows) * padded(stop)].reshape(len(rows), -1)
            shared[:] = 0
            sharing.add(rows + start, rows, ones, shared)
            shared[:, start:] = np.tril(shared[:, start:], -1)
            most[start:stop] = shared.max(axis=1)

    step = _ROWS_AT_ONCE * (1 + int(_WORK_PER_TASK / sharing.work / _ROWS_AT_ONCE))
    thread_map(compare, spans(len(elements), step)[::-1], "comparing elements")
    return 1 - most * sharing.unit - 1e-9


def _tidy_store(ladder: Ladder) -> None:
    """Close the gaps in the store, if it is nearly full."""
    tally, info = ladder.tally[0], ladder.info
    if tally["top"] + 2 * ladder.listed.shape[1] < len(ladder.store):
        return
    stored = np.flatnonzero((info["plain"] == 0) & (info["desk"] == NONE))
    lengths = info["length"][stored]
    starts, tally["top"] = lengths.cumsum() - lengths, lengths.sum()
    places = np.arange(tally["top"]) + (info["start"][stored] - starts).repeat(lengths)
    ladder.store[: tally["top"]], info["start"][stored] = ladder.store[places], starts
