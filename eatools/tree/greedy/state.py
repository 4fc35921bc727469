"""The flat arrays of the search, and the words for them.

slot
    Where a subset is stored: an element with its copies, a union, or a union that is only planned.
scan, lane
    A scan bounds the overlaps of up to 64 subsets, its lanes, with all the stored ones.
tier
    A class of subset sizes. A scan reads small subsets' overlaps from a table of bytes with a line
    for each block and count; the tier LARGE gets a looser bound from square roots.
chunk, bench
    A scan takes the blocks a chunk at a time, so that the table fits in cache. A bench is one
    thread's working space for that.
row
    What a scan leaves for a lane: an upper bound on its overlap with each slot. Only ROWS subsets
    have one. A union inherits its larger part's, raised by the most that the other part can add.
shortlist, horizon
    A subset lists its cheapest partners, each with an exact cost or a lower bound. The horizon
    is the cost at which the list stops.
plan
    To fill the lanes, the search runs ahead on a copy of the queue, and stores the unions that are
    likely to form. A wrong plan only wastes a lane.

Invariants: each open pair is on the shortlist of one of its subsets, or costs no less than the
horizon of one of them. A subset's key in the queue is the least on its shortlist, horizon included.
A bound that heads the queue is made exact, and a horizon there brings a new shortlist, from a scan
if need be. So only exact costs choose merges.
"""

import math
from typing import NamedTuple

import numpy as np

from eatools._memory import require_memory
from eatools.tree.fixed_point import FixedPoint, fixed_point
from eatools.tree.incidence import Incidence
from eatools.tree.queue import Queue, new_queue

LANES = 64  # subsets scanned at once: one byte each fills a cache line
SHORTLIST = 256
ROWS = 160
MOST_PLANNED = ROWS - LANES

# Subsets up to these sizes form tiers 0 to 4, whose scans use a byte table. It has a level for each
# tier and count: the tier's size limit plus the count, less one. Larger subsets are tier LARGE.
TIER_SIZES = (1, 2, 4, 8, 16)
LARGE = 5
LEVELS = 32
LEVELS_AT_ONCE = 8
MOST_BLOCKS = 2**31 - 1

ROUND_UP = 1 + 2.0**-22  # keeps a bound a bound when it is stored in a float32 row

NONE = -1
UNBORN = 1 << 30  # the number of a subset that is only planned
EXACT, BOUND, HORIZON = 0, 1, 2

_SUBSET = np.dtype(
    [
        ("mass", "i8"),  # weighted sum of the counts
        ("inner", "i8"),  # weighted sum of count * ln(count)
        ("horizon", "f8"),  # the cost at which its shortlist runs out
        ("size", "i4"),
        ("number", "i4"),  # order of birth, which settles ties
        ("tier", "i4"),
        ("row", "i4"),
        ("plan", "i4"),  # the planned union that it is a part of
        ("left", "i4"),
        ("right", "i4"),
        ("shortlist", "i4"),
        ("listed", "i4"),
        ("stored", "i4"),
    ],
    align=True,
)
_PARTNER = np.dtype([("cost", "f8"), ("slot", "i4"), ("number", "i4"), ("kind", "i4")], align=True)
_ROW = np.dtype([("used", "i8"), ("work", "i8"), ("holder", "i8")], align=True)
_COUNTERS = ("merges", "members", "entries", "top", "free", "planned", "loaded", "clock")
_TALLY = np.dtype([(name, "i8") for name in _COUNTERS], align=True)
_HUGE_PAGE = 2**21
_ENTRIES_PER_CHUNK = 128


class Subsets(NamedTuple):
    """Every stored subset, as a list of (block, count) in a shared arena.

    A subset lives in a slot. Its entries in chunk ``c`` of the blocks run from ``edges[slot, c]``
    to ``edges[slot, c + 1]``. Sums are integers in units of ``1 / fixed.scale``.
    """

    tally: np.ndarray
    info: np.ndarray
    members: np.ndarray  # the stored slots, in arena order
    free: np.ndarray
    edges: np.ndarray
    blocks: np.ndarray
    counts: np.ndarray
    # For scans, small subsets' entries again, as table lines. Each chunk has a region to itself,
    # so that a scan reads memory in order.
    lines: np.ndarray
    runs: np.ndarray  # (chunk, slot, start or stop)
    regions: np.ndarray  # (start, top or stop, chunk)
    dense: np.ndarray  # the counts of the loaded subset, by block
    weights: np.ndarray
    chunks: np.ndarray
    fixed: FixedPoint
    smooth_xlogx: np.ndarray
    float_logs: np.ndarray
    overlaps: np.ndarray  # of each count with each level's count
    span: int
    normalized: bool  # else the rule is the paper's
    weighted: bool
    error: float  # fixed-point sums are off by less than error + mass * error_per_mass
    error_per_mass: float


class Search(NamedTuple):
    """What is known about the cheapest unions, and the merges made."""

    partners: np.ndarray  # the shortlists
    rows: np.ndarray  # for a few subsets, an upper bound on the overlap with every other
    row_info: np.ndarray
    merges: np.ndarray
    heights: np.ndarray


class Scratch(NamedTuple):
    """Working space for making shortlists and planning scans."""

    found: np.ndarray
    lanes: np.ndarray
    ahead: Queue


class Bench(NamedTuple):
    """One thread's working space for a scan."""

    table: np.ndarray
    tile: np.ndarray
    present: np.ndarray
    written: np.ndarray  # for each block, a bit for each level that is not all zero
    units: np.ndarray
    per_unit: np.ndarray
    byte_of: np.ndarray  # each lane's place in a line


def new_subsets(incidence: Incidence, elements: np.ndarray, n: int, method: str) -> Subsets:
    """Make room for the subsets that start from ``elements``, out of ``n`` in all."""
    n_blocks, n_slots = len(incidence.weights), 2 * len(elements) + 2 * ROWS
    entries = int(np.diff(incidence.starts)[elements].sum())
    if n_blocks > MOST_BLOCKS:
        raise ValueError(f"agglomerate takes up to {MOST_BLOCKS:,} blocks, not {n_blocks:,}")
    # Planned unions never outweigh their parts, so twice the input always suffices.
    arena = min(2 * entries, entries * 5 // 4 + (MOST_PLANNED + 1) * n_blocks) + 4 * n_blocks
    counts = np.dtype(np.int32 if incidence.amounts is None else np.float64)
    chunks, fixed = (
        _chunk_edges(incidence.weights, entries / len(elements)),
        fixed_point(incidence, n),
    )
    room = 2 * (incidence.entries_by_chunk(elements, chunks) + np.diff(chunks))
    stops = room.cumsum()
    require_memory(
        arena * (4 + counts.itemsize)
        + 8 * entries
        + n_slots * 8 * (ROWS + 3 * len(chunks) + 2 * SHORTLIST + LANES),
        f"agglomerating {n:,} elements with {entries:,} memberships",
        "thin the samples, as in z.isel(sample=slice(None, None, 10))",
    )
    tally = np.zeros(1, _TALLY)
    tally["free"], tally["loaded"] = n_slots - 1, NONE
    sizes = np.arange(2 * n + LEVELS + 1)
    f = sizes * np.log(np.maximum(sizes, 1))
    level = np.array([0, *(count for size in TIER_SIZES for count in range(1, size + 1))])
    return Subsets(
        tally=tally,
        info=np.zeros(n_slots, _SUBSET),
        members=np.zeros(n_slots, np.int32),
        free=np.arange(n_slots - 1, dtype=np.int32)[::-1].copy(),
        edges=np.zeros((n_slots, len(chunks)), np.int64),
        blocks=np.empty(arena, np.uint32),
        counts=np.empty(arena, counts),
        lines=np.empty(room.sum(), np.uint32),
        runs=np.zeros((len(room), n_slots, 2), np.int64),
        regions=np.array([stops - room, stops - room, stops]),
        dense=np.zeros(n_blocks, counts),
        weights=incidence.weights,
        chunks=chunks,
        fixed=fixed,
        float_logs=fixed.logs / fixed.scale,
        smooth_xlogx=f * fixed.scale,
        overlaps=(f[sizes[: n + 1, None] + level] - f[: n + 1, None] - f[level]).astype(np.float32),
        span=int(np.diff(chunks).max(initial=0)) | 1,  # odd, so that levels spread over the cache
        normalized=method == "normalized",
        weighted=bool((incidence.weights != 1).any()),
        error=4.0 * n_blocks,
        error_per_mass=64 / fixed.scale + 1e-13,
    )


def new_search(count: int, n_slots: int) -> Search:
    """Start a search over ``count`` subsets."""
    row_info = np.zeros(ROWS, _ROW)
    row_info["holder"] = NONE
    merges, heights = np.zeros((count - 1, 2), np.int64), np.zeros(count - 1)
    partners = np.zeros((count, min(SHORTLIST, 16 + count // 16)), _PARTNER)
    return Search(partners, np.zeros((ROWS, n_slots), np.float32), row_info, merges, heights)


def new_scratch(n_slots: int) -> Scratch:
    return Scratch(np.zeros(n_slots, _PARTNER), np.zeros(LANES, np.int32), new_queue(n_slots))


def new_bench(span: int) -> Bench:
    memory = np.zeros(LEVELS * span * LANES + 2 * _HUGE_PAGE, np.uint8)
    return Bench(
        table=memory[-memory.ctypes.data % _HUGE_PAGE :],
        tile=np.zeros((span, LANES), np.float32),
        present=np.zeros(span, np.uint64),
        written=np.zeros(span, np.uint32),
        units=np.zeros((LARGE, LANES), np.float32),
        per_unit=np.zeros((LANES, LEVELS), np.float32),
        byte_of=np.arange(LANES).reshape(-1, 2).T.ravel(),
    )


def _chunk_edges(weights: np.ndarray, entries_each: float) -> np.ndarray:
    """Cut the blocks into runs whose tables fit in cache and whose weights are alike."""
    pieces = min(128, max(2, 2 * round(entries_each / _ENTRIES_PER_CHUNK / 2)))
    pieces = max(pieces, math.ceil(len(weights) / 2**15))
    even = np.linspace(0, len(weights), pieces + 1).round().astype(np.int64)
    halvings = np.searchsorted(-weights, -weights[:1] * 0.5 ** np.arange(1, 11)[:, None])
    return np.unique(np.concatenate([even, halvings.ravel()]))
