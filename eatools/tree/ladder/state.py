"""The flat arrays of the search, and the words for them.

slot
    Where a subset lives. Each distinct element starts in one, alike elements side by side, and a
    union stays in the slot of one of its parts. So a slot's subset only ever grows.
tile
    64 slots. For each block it has a mask of the slots whose subset has a member there. Further
    tiles, the index, do the same for 64 tiles each.
pull
    What a block adds to a subset's overlap with one more element: its weight times
    f(count + 1) - f(count). The pulls of the blocks that a slot has a member in add up to the
    slot's score. As a share of the highest score possible, that is 1 - cost for a single element,
    and at least 1 - cost for any subset, since the overlap's kernel is totally positive.
desk
    Working space for one of the subsets lately at work: its counts by block, a log of the rises
    in its pulls, and the scores of the tiles it has visited. A tile catches up from the log.
age
    A pair is the business of its younger subset. Elements are as old as their slots, and a union
    is younger than all before it.

Invariant: a subset's key in the queue is no higher than the cost of any pair that is its business.
Scores and remembered overlaps only rule pairs out; exact costs choose every merge.
"""

import math
import mmap
from typing import NamedTuple

import numpy as np

from eatools._memory import require_memory
from eatools.tree.fixed_point import additive_logs
from eatools.tree.incidence import Incidence, are_whole

NONE = -1
TILE = 64
SIDE_BY_SIDE = 2  # tiles whose masks of one block are kept together
FINEST_BITS, BITS_PER_LEVEL = 48, 4

_MOST_DESKS = 64
_BYTES_FOR_DESKS = _BYTES_FOR_MASKS = 2**27
_MASK_BYTES_PER_ENTRY = 16  # where that allows more

_SUBSET = np.dtype(
    [
        ("pull", "f8"),  # of all its blocks
        ("start", "i8"),  # of its blocks, if it has no desk
        *((name, "i4") for name in ("length", "size", "number", "age", "desk")),
        ("partner", "i4"),  # the cheapest when last looked for, and its number then
        ("partner_number", "i4"),
        ("plain", "i4"),  # it is still copies of one element, with its blocks in ``given``
    ],
    align=True,
)
_DESK = np.dtype(
    [
        ("scale", "f8"),  # scores are pulls times this, rounded up
        ("margin", "f8"),  # a rise is logged with this much to spare, so that the next need not be
        ("total", "i8"),  # the score of all its blocks
        ("opened", "i8"),  # the time of the last change of scale or owner
        ("time", "i8"),  # counts the rises logged
        ("stated", "i8"),  # the time at which its first ``length`` lines gave every pull
        ("length", "i8"),
        ("lines", "i8"),  # the lines from there to here are the latest rises
        ("worth", "i8"),
        ("slot", "i8"),
    ],
    align=True,
)
_VISIT = np.dtype([("time", "i8"), ("lead", "i8")])  # lead: the top score then, less the total
_MEMO = np.dtype(
    [("slots", "i8"), ("overlap", "f8"), ("low_pull", "f8"), ("high_pull", "f8")]
    + [(name, "i4") for name in ("low_size", "high_size")],
    align=True,
)
# balance: the work of replaying less that of exact costs, in the latest search for a partner
_TALLY = np.dtype([(name, "i8") for name in ("merges", "top", "clock", "work", "balance")])


class Ladder(NamedTuple):
    """Everything that the search knows. Arrays about desks have the desk first."""

    tally: np.ndarray
    info: np.ndarray
    given: np.ndarray
    renumbered: np.ndarray  # the search's own number for each given block
    store: np.ndarray  # (entry, block or count) for unions without a desk
    weights: np.ndarray
    whole_weight: float
    weighted: bool
    exact: bool  # the weights are whole
    xlogx: np.ndarray  # (level, count): each level is coarser, and so holds larger overlaps
    steps: np.ndarray  # f(count + 1) - f(count)
    masks: np.ndarray  # in halves, as (group of tiles, column, tile in the group, half)
    columns: int  # blocks this far apart share a mask, which can only raise scores
    live: np.ndarray  # each tile's mask of the slots still in use
    n_tiles: int  # the index starts here
    desks: np.ndarray
    counts: np.ndarray
    pulls: np.ndarray  # as logged
    listed: np.ndarray  # the blocks with a count
    holders: np.ndarray  # for each block, a bit for each desk that lists it
    log: np.ndarray  # (desk, line, place among the masks or rise)
    scores: np.ndarray
    visits: np.ndarray
    memos: np.ndarray  # the last overlap worked out for a pair of slots
    merges: np.ndarray
    heights: np.ndarray


def new_ladder(
    incidence: Incidence,
    whole_weight: float,
    elements: np.ndarray,
    copies: np.ndarray,
    by_place: np.ndarray,
) -> Ladder:
    """Put ``copies[s]`` of ``elements[s]`` in slot ``s``, and number the blocks ``by_place``."""
    count, n, n_blocks = len(elements), int(copies.sum()), max(1, len(incidence.weights))
    info = np.zeros(count, _SUBSET)
    info["start"], info["length"] = incidence.starts[elements], np.diff(incidence.starts)[elements]
    info["size"], info["age"], info["plain"] = copies, np.arange(count), 1
    info["desk"] = info["partner"] = NONE
    entries, n_tiles = int(info["length"].sum()), -(-count // TILE)
    all_tiles = n_tiles + -(-n_tiles // TILE)
    groups = -(-all_tiles // SIDE_BY_SIDE)
    affordable = max(_BYTES_FOR_MASKS, _MASK_BYTES_PER_ENTRY * entries) // (
        8 * SIDE_BY_SIDE * groups
    )
    columns = min(n_blocks, max(1, affordable))
    desk_bytes = 44 * n_blocks + (4 * TILE + 16) * all_tiles
    n_desks = min(_MOST_DESKS, count, max(4, _BYTES_FOR_DESKS // desk_bytes))
    require_memory(
        8 * SIDE_BY_SIDE * groups * columns + n_desks * desk_bytes + 8 * entries + 200 * n,
        f"agglomerating {n:,} elements with {entries:,} memberships",
        "thin the samples, as in z.isel(sample=slice(None, None, 10))",
    )
    desks, sizes = np.zeros(n_desks, _DESK), np.arange(n + 2)
    desks["slot"] = NONE
    coarsest = 62 - math.log2(whole_weight * n)
    levels = range(
        FINEST_BITS, math.floor(min(coarsest, FINEST_BITS)) - BITS_PER_LEVEL, -BITS_PER_LEVEL
    )
    return Ladder(
        tally=np.zeros(1, _TALLY),
        info=info,
        given=incidence.blocks,
        renumbered=by_place.argsort().astype(np.uint32),
        store=np.empty((entries + 4 * n_blocks + entries // 2, 2), np.uint32),
        weights=incidence.weights[by_place],
        whole_weight=whole_weight,
        weighted=bool((incidence.weights != 1).any()),
        exact=are_whole(incidence.weights) and whole_weight.is_integer(),
        # These may overflow: only differences are used, and those fit.
        xlogx=additive_logs(n, np.exp2(levels)[:, None]) * sizes[:-1],
        steps=np.log1p(sizes) + sizes * np.log1p(1 / np.maximum(sizes, 1)),
        masks=np.zeros(groups * columns * SIDE_BY_SIDE * 2, np.uint32),
        columns=columns,
        live=np.zeros(all_tiles, np.uint64),
        n_tiles=n_tiles,
        desks=desks,
        counts=_seldom_filled(n_desks, n_blocks),
        pulls=_seldom_filled(n_desks, n_blocks),
        listed=_seldom_filled(n_desks, n_blocks),
        holders=np.zeros(n_blocks, np.uint64),
        log=_seldom_filled(n_desks, 4 * n_blocks, 2),
        scores=np.zeros((n_desks, all_tiles * TILE), np.uint32),
        visits=np.zeros((n_desks, all_tiles), _VISIT),
        memos=np.zeros(1 << max(12, min(18, (2 * count).bit_length())), _MEMO),
        merges=np.zeros((count - 1, 2), np.int64),
        heights=np.zeros(count - 1),
    )


def _seldom_filled(*shape: int) -> np.ndarray:
    """Make zeros that take memory by the small page; numpy would ask for huge pages."""
    return np.frombuffer(
        mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY), np.uint32
    ).reshape(shape)
