"""Store, unite and discard subsets."""

from typing import Any

import numpy as np

from eatools._jit import entry_point, routine, signed, unsigned
from eatools.tree._list_kernels import first_from
from eatools.tree._rule_kernels import block_overlap, xlogx
from eatools.tree.greedy._cost_kernels import n_entries
from eatools.tree.greedy.state import (
    LARGE,
    NONE,
    ROUND_UP,
    ROWS,
    TIER_SIZES,
    UNBORN,
    Search,
    Subsets,
)


@routine
def _new_slot(subsets: Subsets, size: int) -> int:
    tally = subsets.tally[0]
    tally.free -= 1
    slot = subsets.members[tally.members] = subsets.free[tally.free]
    tally.members += 1
    info = subsets.info[slot]
    info.size, info.stored, info.tier, info.number = size, 1, LARGE, UNBORN
    info.row = info.plan = info.left = info.right = NONE
    info.horizon = -np.inf
    if not isinstance(subsets.counts.dtype.type(0), float):
        for tier in range(LARGE - 1, -1, -1):
            if size <= TIER_SIZES[tier]:
                info.tier = tier
    return slot


@routine
def _write_lines(subsets: Subsets, slot: int) -> bool:
    """List a small subset's table lines, chunk by chunk. Return False if a region is full."""
    tier, edges, tops = subsets.info[slot].tier, subsets.edges[slot], subsets.regions[1]
    below = (1 << tier) - 1
    for chunk in range(0 if tier == LARGE else len(tops)):
        start, top, length = edges[chunk], tops[chunk], edges[chunk + 1] - edges[chunk]
        if top + length > subsets.regions[2, chunk]:
            return False
        for step in range(length):
            at = unsigned(start + step)
            level = below + signed(subsets.counts[at])
            subsets.lines[unsigned(top + step)] = level * subsets.span + subsets.blocks[at]
        tops[chunk] += length
        subsets.runs[chunk, slot, 0], subsets.runs[chunk, slot, 1] = top, top + length
    return True


@routine
def _seal(subsets: Subsets, slot: int, stop: int) -> None:
    """Take the entries written from the arena's top up to ``stop`` as this subset's."""
    tally = subsets.tally[0]
    for chunk in range(len(subsets.chunks)):
        subsets.edges[slot, chunk] = first_from(
            subsets.blocks, tally.top, stop, subsets.chunks[chunk]
        )
    tally.entries += stop - tally.top
    tally.top = stop
    if not _write_lines(subsets, slot):
        for chunk in range(len(subsets.runs)):
            subsets.regions[1, chunk] = subsets.regions[0, chunk]
        for place in range(tally.members):
            if subsets.info[subsets.members[place]].stored:
                _write_lines(subsets, signed(subsets.members[place]))


@entry_point
def plant(
    subsets: Subsets,
    starts: np.ndarray,
    blocks: np.ndarray,
    amounts: np.ndarray,
    elements: np.ndarray,
    copies: np.ndarray,
    numbers: np.ndarray,
) -> None:
    """Store the first subsets, each some copies of one element, in the order of ``numbers``.

    ``amounts`` is empty for plain membership.
    """
    for number in numbers:
        size, first = copies[number], starts[elements[number]]
        slot, length = _new_slot(subsets, size), starts[elements[number] + 1] - first
        info, top, mass, inner = subsets.info[slot], subsets.tally[0].top, 0, 0
        for step in range(length):
            subsets.blocks[unsigned(top + step)] = blocks[unsigned(first + step)]
            subsets.counts[unsigned(top + step)] = size
        for step in range(length if len(amounts) else 0):
            subsets.counts[top + step] = size * amounts[first + step]
        if subsets.weighted or len(amounts):
            for at in range(unsigned(top), unsigned(top + length)):
                count, weight = subsets.counts[at], subsets.weights[subsets.blocks[at]]
                mass += signed(weight * count * subsets.fixed.scale)
                inner += signed(weight * xlogx(subsets.fixed.xlogx, subsets.fixed.scale, count))
        else:
            mass, inner = (
                length * size * signed(subsets.fixed.scale),
                length * subsets.fixed.xlogx[size],
            )
        info.mass, info.inner, info.horizon = mass, inner, np.inf
        info.number, info.shortlist = number, slot
        _seal(subsets, slot, top + length)


@routine
def purge(subsets: Subsets, close_gaps: bool) -> None:
    """Drop discarded subsets from the members, and optionally from the arena too."""
    tally, kept, top = subsets.tally[0], 0, 0
    tally.loaded = NONE
    for place in range(tally.members):
        slot = subsets.members[place]
        if subsets.info[slot].stored:
            subsets.members[kept] = slot
            kept += 1
            start, length = subsets.edges[slot, 0], n_entries(subsets.edges, slot)
            if close_gaps and start > top:
                for step in range(length):
                    to, source = unsigned(top + step), unsigned(start + step)
                    subsets.blocks[to] = subsets.blocks[source]
                    subsets.counts[to] = subsets.counts[source]
                for chunk in range(len(subsets.chunks)):
                    subsets.edges[slot, chunk] += top - start
            top += length
        elif subsets.info[slot].number == UNBORN:  # no shortlist names it, so its slot is free
            subsets.free[tally.free] = slot
            tally.free += 1
    tally.members = kept
    if close_gaps:
        tally.top = top


@routine
def _unite(subsets: Subsets, left: int, right: int) -> int:
    """Store the union of two subsets, as planned but not yet merged."""
    tally, edges, blocks, counts = subsets.tally[0], subsets.edges, subsets.blocks, subsets.counts
    room = min(n_entries(edges, left) + n_entries(edges, right), len(subsets.weights))
    if tally.top + room > len(blocks) or tally.free == 0:
        purge(subsets, tally.top + room > len(blocks))
    a, c, f, scale = (
        subsets.info[left],
        subsets.info[right],
        subsets.fixed.xlogx,
        subsets.fixed.scale,
    )
    slot = _new_slot(subsets, a.size + c.size)
    i, i_stop = unsigned(edges[left, 0]), unsigned(edges[left, -1])
    j, j_stop = unsigned(edges[right, 0]), unsigned(edges[right, -1])
    at, overlap = unsigned(tally.top), 0
    while i < i_stop and j < j_stop:
        x, y = blocks[i], blocks[j]
        p, q = counts[i] * (x <= y), counts[j] * (y <= x)
        blocks[at], counts[at] = min(x, y), p + q
        term = block_overlap(f, scale, p, q)
        overlap += signed(subsets.weights[x] * term) if subsets.weighted else term
        i, j, at = i + unsigned(x <= y), j + unsigned(y <= x), at + unsigned(1)
    for rest in range(i if i < i_stop else j, i_stop if i < i_stop else j_stop):
        blocks[at], counts[at] = blocks[rest], counts[rest]
        at += unsigned(1)
    _seal(subsets, slot, signed(at))
    info = subsets.info[slot]
    info.mass, info.inner = a.mass + c.mass, a.inner + c.inner + overlap
    info.left, info.right, a.plan, c.plan = left, right, slot, slot
    tally.planned += 1
    return slot


@routine
def release_row(info: Any, row_info: np.ndarray) -> None:
    if info.row != NONE:
        row_info[info.row].holder = NONE
        info.row = NONE


@routine
def discard(subsets: Subsets, row_info: np.ndarray, slot: int) -> None:
    release_row(subsets.info[slot], row_info)
    subsets.info[slot].stored, subsets.info[slot].horizon = 0, -np.inf
    subsets.tally[0].entries -= n_entries(subsets.edges, slot)


@routine
def planned_union(subsets: Subsets, search: Search, one: int, other: int) -> int:
    """Return the stored union of two subsets, giving up any other plans for them."""
    info = subsets.info
    if info[one].plan != NONE and info[one].plan == info[other].plan:
        return info[one].plan
    for part in (one, other):
        plan = signed(info[part].plan)
        if plan != NONE:
            info[info[plan].left].plan = info[info[plan].right].plan = NONE
            subsets.tally[0].planned -= 1
            discard(subsets, search.row_info, plan)
    if info[one].size < info[other].size:
        one, other = other, one
    union = _unite(subsets, one, other)
    for row in range(ROWS):  # overlap is subadditive
        if search.row_info[row].holder != NONE:
            search.rows[row, union] = (search.rows[row, one] + search.rows[row, other]) * ROUND_UP
    return union
