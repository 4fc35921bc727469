"""The arrays that the search kernels work on. Their use is set out in ``_search_kernels``."""

from typing import Any, NamedTuple

import numpy as np

from eatools.estimate._draws import Draws

UNMOVED = -2
CLOSED = 1e30
_MOST_DENSE = 128
_LARGEST_HIDDEN = 12


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# Numba passes every array as seven or more arguments, so related values share an array of records.
# A field marked as a list only borrows its room: its entries are not about their own row.
_STATE = _record(
    score=np.float64,
    price=np.float64,
    random=np.int64,
    clusters=np.int64,  # how many are not empty
    largest_sparse=np.int64,  # no cluster outside the dense ones has been larger
    largest_hidden=np.int64,  # the size up to which those are hidden
    window=np.int64,
    swing=np.float64,  # the most that one move has gained in this sweep
    moved=np.int64,  # the lengths in use of these three lists
    pool=np.int64,
    free=np.int64,
)
_ELEMENT = _record(
    label=np.int32,
    origin=np.int32,  # where it was before a trial, so that the trial can be undone
    place=np.int32,  # where its window on the pool begins
    pool=np.int32,  # a list: the members of hidden clusters, with similar ones close together
    marked=np.bool_,
    margin=np.float64,  # by how much it last preferred its cluster to the next
)
_CLUSTER = _record(
    size=np.int32,
    rival=np.int32,  # a list: the clusters under consideration
    free=np.int32,  # a list: a stack of every empty sparse cluster, and some that have filled
    is_stacked=np.bool_,
    sum=np.float64,
)
_BLOCK = _record(start=np.int64, end=np.int64, tally=np.int32, weight=np.float64)
_LINK = _record(after=np.int32, before=np.int32)
_ENTRY = _record(cluster=np.int32, count=np.int32)


class Table(NamedTuple):
    """A clustering, and how each of its clusters meets each block of the draws.

    The fields ``marked``, ``sum`` and ``tally`` are scratch space, all zero between uses.
    """

    blocks: np.ndarray  # (element, sample), as in Draws
    observed: np.ndarray  # (element, sample); no rows if all is observed
    weights: np.ndarray
    f: np.ndarray
    step: np.ndarray  # f(x) - f(x - 1)
    state: Any
    element: np.ndarray
    cluster: np.ndarray  # its length is the cap on clusters
    block: np.ndarray
    ring: np.ndarray  # a ring of elements per cluster, through the place n + cluster
    seen: np.ndarray  # (cluster, sample): how many members are observed
    tolls: np.ndarray  # (cluster, sample): weight * step[seen + 1]
    counts: np.ndarray  # (dense cluster, block)
    gains: np.ndarray  # (block, dense cluster): weight * step[count + 1]
    costs: np.ndarray  # per dense cluster: at most what joining it costs; CLOSED if it is empty
    listed: np.ndarray  # the listed clusters' counts, from each block's start to its end
    moved: np.ndarray
    queue: np.ndarray
    met: np.ndarray
    lanes: np.ndarray


def empty_table(
    draws: Draws, f: np.ndarray, price: float, cap: int, expected: int, seed: int
) -> Table:
    """Make a table with no element placed, and about ``expected`` dense clusters."""
    (n, n_samples), n_blocks = draws.blocks.shape, len(draws.sizes)
    # Dense counts may take as much room as the lists could, or a few megabytes.
    affordable = min(max(draws.blocks.size, 2**20) // n_blocks, _MOST_DENSE)
    if n_blocks > 2 * _MOST_DENSE * n_samples:
        affordable = min(affordable, 16)  # small blocks meet few clusters, so their lists are short
    width = 16 * min(-(-min(expected + 3, cap) // 16), affordable // 16)
    dense = min(width, cap)
    hidden = _LARGEST_HIDDEN if draws.has_large_blocks else 0
    room = np.minimum(draws.sizes, min(cap - dense, n // (hidden + 1)))

    state = np.zeros(1, _STATE)[0]
    state["price"], state["random"], state["largest_hidden"] = price, seed, hidden
    state["free"] = cap - dense
    element, cluster = np.zeros(n, _ELEMENT), np.zeros(cap, _CLUSTER)
    element["label"], element["origin"], cluster["is_stacked"] = -1, UNMOVED, True
    cluster["free"][: cap - dense] = np.arange(cap - 1, dense - 1, -1)
    block, ring = np.zeros(n_blocks, _BLOCK), np.empty(n + cap + 1, _LINK)
    block["start"] = block["end"] = np.cumsum(room, dtype=np.int64) - room
    block["weight"] = draws.block_weights
    ring["after"] = ring["before"] = np.arange(len(ring), dtype=np.int32)
    step = f.copy()
    step[1:] -= f[:-1]
    return Table(
        blocks=draws.blocks,
        observed=draws.observed,
        weights=draws.weights,
        f=f,
        step=step,
        state=state,
        element=element,
        cluster=cluster,
        block=block,
        ring=ring,
        seen=np.zeros((cap if draws.is_partial else 0, n_samples), np.int32),
        tolls=np.zeros((cap if draws.is_partial else 0, n_samples), np.float32),
        counts=np.zeros((dense, n_blocks), np.int32),
        gains=_aligned_zeros(n_blocks * width).reshape(n_blocks, width),
        costs=np.full(width, CLOSED, np.float32),
        listed=np.empty(room.sum(), _ENTRY),
        moved=np.empty(n, np.int32),
        queue=np.empty(n, np.int32),
        met=np.empty(max(n_blocks + 1, n_samples), np.uint32),
        lanes=np.empty(width, np.float32),
    )


def _aligned_zeros(size: int) -> np.ndarray:
    """Start on a cache line, so that each 16 gains lie in one."""
    padded = np.zeros(size + 16, np.float32)
    skip = -padded.ctypes.data // 4 % 16
    return padded[skip : skip + size]
