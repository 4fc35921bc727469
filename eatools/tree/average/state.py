"""The flat arrays that the chain works on."""

from typing import NamedTuple

import numpy as np

from eatools._memory import require_memory

NONE = -1
BATCH = 64  # the most rows that are made at once
_CACHE_BYTES = 2**28
_FEWEST_ROWS, _MOST_ROWS = 2 * BATCH, 800  # a merge touches every row

_SLOT = np.dtype([(name, "i4") for name in ("node", "row", "first", "last", "count")], align=True)
_ROW = np.dtype([("worth", "i8"), ("slot", "i4"), ("used", "i4")], align=True)
_COUNTERS = ("merges", "width", "open", "depth", "cached", "clock", "batch")
_TALLY = np.dtype([(name, "i8") for name in _COUNTERS], align=True)


class Chain(NamedTuple):
    """Each open subset has a slot below ``tally.width``; a closed slot has ``node`` NONE.

    A few subsets have a row: their overlap with the subset in every slot, which is 0 for closed
    slots and their own. With unobserved elements a second layer holds the ceilings.
    """

    tally: np.ndarray
    slots: np.ndarray
    sizes: np.ndarray
    squares: np.ndarray
    following: np.ndarray  # links a slot's elements, from ``first`` to ``last``
    slot_of: np.ndarray  # of each element
    moved: np.ndarray  # space for closing gaps
    rows: np.ndarray  # (layer, row, slot)
    row_info: np.ndarray
    cached: np.ndarray  # the first ``tally.cached`` rows listed are in use, and the rest free
    path: np.ndarray  # each slot's nearest neighbour is the next
    merges: np.ndarray  # as they are found, the earlier born part first
    heights: np.ndarray  # by node
    exact: bool  # the rows hold whole numbers


def new_chain(copies: np.ndarray, squares: np.ndarray, layers: int, exact: bool) -> Chain:
    """Start with each element, and its copies, in a slot of its own."""
    count = len(copies)
    n_rows = min(count, _MOST_ROWS, max(_FEWEST_ROWS, _CACHE_BYTES // (8 * layers * count)))
    require_memory(
        8 * count * (layers * n_rows + BATCH + 16),
        f"agglomerating {count:,} elements",
        "select some with z.sel(element=...)",
    )
    tally, slots = np.zeros(1, _TALLY), np.zeros(count, _SLOT)
    tally["width"], tally["open"], tally["batch"] = count, count, BATCH
    slots["node"] = slots["first"] = slots["last"] = np.arange(count)
    slots["row"], slots["count"] = NONE, 1
    return Chain(
        tally=tally,
        slots=slots,
        sizes=copies.astype(float),
        squares=squares * copies,
        following=np.full(count, NONE, np.int32),
        slot_of=np.arange(count, dtype=np.int32),
        moved=np.empty(count, np.int32),
        rows=np.empty((layers, n_rows, count | 8)),  # a column must not fall on one cache set
        row_info=np.zeros(n_rows, _ROW),
        cached=np.arange(n_rows, dtype=np.int32),
        path=np.zeros(count + 1, np.int32),
        merges=np.zeros((count - 1, 2), np.int64),
        heights=np.concatenate([np.full(count, -1.0), np.zeros(count - 1)]),
        exact=exact,
    )
