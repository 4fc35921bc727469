"""The flat arrays of the search.

Each distinct element starts in a slot, and a union stays in the slot of one of its parts. A *link*
holds the exact overlap of two subsets that share a block. It has a half for each, ``2 * link`` and
``2 * link + 1``, which leads to the other subset. Halves and memberships are in linked lists.

Invariant: a subset's key in the queue is no higher than its cost with any of a lower number.
"""

import math
from typing import NamedTuple

import numpy as np

from eatools._memory import require_memory
from eatools.tree.fixed_point import additive_logs
from eatools.tree.incidence import Incidence, are_whole

NONE = -1
_FEWEST_LINKS, _MOST_LINKS = 2**20, 2**30 - 1

_SUBSET = np.dtype(
    [
        *((name, "i4") for name in ("size", "number", "partner", "partner_number")),
        *((name, "i4") for name in ("halves", "memberships", "length")),  # two heads of lists
        ("half", "i4"),  # the half that leads here from the subset now merging
    ],
    align=True,
)
_TALLY = np.dtype(
    [(name, "i8") for name in ("links", "blocks", "members", "memberships", "merges")]
)
_BLOCK = np.dtype([("start", "i4"), ("stop", "i4"), ("weight", "f8")], align=True)


def _records(*names: str) -> np.dtype:
    return np.dtype([(name, "i4") for name in names], align=True)


class Links(NamedTuple):
    """Everything that the search knows."""

    tally: np.ndarray
    subsets: np.ndarray
    blocks: np.ndarray  # where each block's ``members`` start and stop
    members: np.ndarray  # a slot and its count
    memberships: np.ndarray  # the blocks that a subset shares with others
    halves: np.ndarray
    overlaps: np.ndarray
    gains: np.ndarray  # by slot; 0 between merges
    whole_weight: float
    exact: bool  # the weights are whole
    xlogx: np.ndarray
    merges: np.ndarray
    heights: np.ndarray


def new_links(incidence: Incidence, sizes: np.ndarray, copies: np.ndarray) -> Links:
    """Make room for ``copies`` of some elements, which share blocks of these ``sizes``."""
    count, n, entries = len(copies), int(copies.sum()), int(sizes.sum())
    room = min(max(_FEWEST_LINKS, entries), _MOST_LINKS)
    require_memory(
        16 * entries + 24 * room + 16 * len(sizes) + 200 * n,
        f"agglomerating {n:,} elements with {entries:,} memberships",
        "thin the samples, as in z.isel(sample=slice(None, None, 10))",
    )
    subsets = np.zeros(count, _SUBSET)
    subsets["size"], subsets["number"] = copies, np.arange(count)
    subsets["halves"] = subsets["memberships"] = NONE
    whole = incidence.weight_of_first
    bits = min(48, math.floor(62 - math.log2(whole * n)))
    return Links(
        tally=np.zeros(1, _TALLY),
        subsets=subsets,
        blocks=np.empty(len(sizes), _BLOCK),
        members=np.empty(entries, _records("slot", "count")),
        memberships=np.empty(entries + 1, _records("block", "next")),
        halves=np.empty(2 * room, _records("to", "next")),
        overlaps=np.empty(room, np.int64),
        gains=np.zeros(count, np.int64),
        whole_weight=whole,
        exact=are_whole(incidence.weights),
        # These may overflow: only differences are used, and those fit.
        xlogx=additive_logs(n, 2.0**bits) * np.arange(n + 1),
        merges=np.zeros((count - 1, 2), np.int64),
        heights=np.zeros(count - 1),
    )
