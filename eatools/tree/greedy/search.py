"""Drive the greedy search: merge until bounds run out, scan for new ones on all cores, repeat."""

from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np

from eatools._parallel import n_threads, progress_bar, spans, thread_map
from eatools.tree.greedy import _merge_kernels as merging
from eatools.tree.greedy import _queue_kernels as queueing
from eatools.tree.greedy import _scan_kernels as scanning
from eatools.tree.greedy import _shortlist_kernels as shortlisting
from eatools.tree.greedy import _subset_kernels as storing
from eatools.tree.greedy import state
from eatools.tree.greedy.state import LANES, LARGE, Bench, Search, Subsets
from eatools.tree.incidence import Incidence
from eatools.tree.queue import new_queue

_ENTRIES_WORTH_A_THREAD = 150_000
_OWN_ROW_SUFFICES = 64
# Below these numbers of candidates, a tier's table costs more than the looser bound does.
_FEWEST_FOR_A_TABLE = (1, 1, 1, 24, 32)


def greedy_merges(
    incidence: Incidence, elements: np.ndarray, copies: np.ndarray, method: str
) -> tuple[np.ndarray, np.ndarray]:
    """Merge subsets 0..m-1, each ``copies`` of one of ``elements``; return (merges, heights)."""
    subsets = state.new_subsets(incidence, elements, int(copies.sum()), method)
    search = state.new_search(len(elements), len(subsets.info))
    amounts = np.empty(0) if incidence.amounts is None else incidence.amounts
    order = _alike_together(incidence, elements)
    storing.plant(subsets, incidence.starts, incidence.blocks, amounts, elements, copies, order)
    benches = [state.new_bench(subsets.span) for _ in range(min(n_threads(), len(elements)))]
    _first_shortlists(subsets, search, benches)
    _merge_all(subsets, search, benches[: max(1, len(subsets.chunks) - 1)])
    made, unit = subsets.tally[0]["merges"], incidence.unit / subsets.fixed.scale
    return search.merges[:made], search.heights[:made] * (1 if subsets.normalized else unit)


def _alike_together(incidence: Incidence, elements: np.ndarray) -> np.ndarray:
    """Sort by a few blocks each, so that elements in a run tend to read the same table lines."""
    if not len(incidence.blocks):
        return np.arange(len(elements))
    starts, stops = incidence.starts[elements], incidence.starts[elements + 1]
    spots = starts + (stops - starts) * np.arange(8)[:, None] // 8
    return np.lexsort(incidence.blocks.take(spots, mode="clip"))


def _by_tier(subsets: Subsets, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort candidates by tier, and say where each tier starts."""
    tier = subsets.info["tier"][members]
    sizes = np.bincount(tier, minlength=LARGE + 1)[:LARGE]
    sizes[sizes < _FEWEST_FOR_A_TABLE] = 0
    ranks = np.append(np.where(sizes, np.arange(LARGE), LARGE), LARGE).astype(np.uint8)
    return members[ranks[tier].argsort(kind="stable")], np.concatenate([[0], sizes.cumsum()])


def _first_shortlists(subsets: Subsets, search: Search, benches: list[Bench]) -> None:
    count, n_slots = len(search.partners), len(subsets.info)
    chunks, targets = np.arange(len(subsets.chunks) - 1), np.arange(LANES, dtype=np.int32)
    spare: SimpleQueue = SimpleQueue()
    for bench in benches:
        sums, rows = np.empty((1, count, LANES), np.float32), np.empty((LANES, count), np.float32)
        spare.put((bench, state.new_scratch(n_slots).found, sums, rows))

    def scan_earlier(span: tuple[int, int]) -> None:
        space = bench, found, sums, rows = spare.get()
        try:
            lanes = subsets.members[span[0] : span[1]]
            candidates, tiers = _by_tier(subsets, subsets.members[: span[1]])
            scanning.scan(subsets, lanes, candidates, tiers, chunks, bench, sums[0])
            scanning.collect(subsets, lanes, candidates, tiers[LARGE], sums, rows, targets)
            shortlisting.first_shortlists(subsets, search.partners, *span, rows, found)
        finally:
            spare.put(space)

    thread_map(scan_earlier, spans(count, LANES), "comparing elements")


def _merge_all(subsets: Subsets, search: Search, benches: list[Bench]) -> None:
    tally, n_slots, total = subsets.tally[0], len(subsets.info), len(search.heights)
    queue, scratch = new_queue(n_slots), state.new_scratch(n_slots)
    sums = np.empty((len(benches), len(search.partners) + state.ROWS, LANES), np.float32)
    chunks = np.arange(len(subsets.chunks) - 1)

    def scan(lanes: np.ndarray) -> None:
        members, rows = subsets.members[: tally["members"]], subsets.info["row"][lanes]
        # The largest subsets are dear to scan, and their own rows already bound every lane.
        holders = np.delete(search.row_info["holder"], rows)
        holders = holders[
            (holders != state.NONE) & (subsets.info["size"][holders] >= _OWN_ROW_SUFFICES)
        ]
        search.rows[np.ix_(rows, holders)] = np.inf
        candidates, tiers = _by_tier(subsets, members[~np.isin(members, holders, kind="table")])
        parts = min(len(benches), 1 + tally["entries"] // _ENTRIES_WORTH_A_THREAD)

        def scan_part(part: int) -> None:
            share = chunks[part::parts].copy()
            scanning.scan(subsets, lanes, candidates, tiers, share, benches[part], sums[part])

        others = [pool.submit(scan_part, part) for part in range(1, parts)]
        scan_part(0)
        for other in others:
            other.result()
        scanning.collect(subsets, lanes, candidates, tiers[LARGE], sums[:parts], search.rows, rows)

    queueing.enqueue_all(subsets.info, search.partners, queue)
    with ThreadPoolExecutor(len(benches)) as pool, progress_bar(total, "merging") as bar:
        n_lanes = 0
        while (done := int(tally["merges"])) < total:
            n_lanes = merging.advance(subsets, search, queue, scratch, n_lanes)
            if n_lanes == state.NONE:
                break
            if n_lanes:
                scan(scratch.lanes[:n_lanes])
            bar.update(int(tally["merges"]) - done)
