"""The greedy loop, and the planning of scans."""

from typing import Any

import numpy as np

from eatools._jit import entry_point, routine, signed, unsigned
from eatools.tree._queue_kernels import set_key
from eatools.tree._rule_kernels import xlogx
from eatools.tree.greedy._cost_kernels import load
from eatools.tree.greedy._queue_kernels import cheapest, enqueue
from eatools.tree.greedy._shortlist_kernels import clear, resolve, shortlist_by_bounds
from eatools.tree.greedy._subset_kernels import discard, planned_union, purge, release_row
from eatools.tree.greedy.state import (
    LANES,
    MOST_PLANNED,
    NONE,
    ROUND_UP,
    ROWS,
    UNBORN,
    Scratch,
    Search,
    Subsets,
)
from eatools.tree.queue import Queue

_MERGES_PER_CALL = 128


@routine
def _inherit_row(subsets: Subsets, search: Search, union: int) -> None:
    """Take over the larger part's row, raised by the most that the smaller part can add."""
    info, f, scale, drift = subsets.info[union], subsets.smooth_xlogx, subsets.fixed.scale, 0.0
    larger, smaller = subsets.info[info.left], subsets.edges[info.right]
    info.row, larger.row = larger.row, NONE
    state = search.row_info[info.row]
    state.holder, state.work = union, max(0, state.work)
    load(subsets, union)
    for at in range(unsigned(smaller[0]), unsigned(smaller[-1])):
        both = subsets.dense[subsets.blocks[at]]
        a = both - subsets.counts[at]
        rise = xlogx(f, scale, both + 1) - xlogx(f, scale, both)
        rise -= xlogx(f, scale, a + 1) - xlogx(f, scale, a)
        drift += subsets.weights[subsets.blocks[at]] * rise
    row, drift = search.rows[info.row], drift * (1 + 1e-6) + subsets.error
    for place in range(subsets.tally[0].members):
        slot = unsigned(subsets.members[place])
        row[slot] = (row[slot] + drift * subsets.info[slot].size) * ROUND_UP


@routine
def _merge(
    subsets: Subsets, search: Search, queue: Queue, one: int, other: int, found: Any
) -> None:
    tally, info = subsets.tally[0], subsets.info
    union = planned_union(subsets, search, one, other)
    new, step = info[union], tally.merges
    if new.row == NONE and info[new.left].row != NONE:
        _inherit_row(subsets, search, union)
    search.merges[step, 0] = min(info[one].number, info[other].number)
    search.merges[step, 1] = max(info[one].number, info[other].number)
    search.heights[step] = queue.costs[one]
    new.number, new.shortlist = len(search.heights) + 1 + step, info[one].shortlist
    tally.merges += 1
    tally.planned -= 1
    for part in (one, other):
        queue.gone[part] = True
        discard(subsets, search.row_info, part)
        set_key(queue, part, np.inf, 0)
    partners, members = search.partners[new.shortlist], subsets.members[: tally.members]
    if new.row == NONE:  # nothing is known, so it needs a scan before anything else merges
        clear(new, partners, -np.inf)
    else:
        search.row_info[new.row].used = tally.clock
        shortlist_by_bounds(subsets, members, union, search.rows[new.row], partners, found)
    enqueue(new, partners, queue, union)


@routine
def _assign_row(subsets: Subsets, row_info: np.ndarray, slot: int) -> None:
    """Give a subset a free row, or else the one unused for longest. Plans keep theirs."""
    tally, chosen, oldest = subsets.tally[0], 0, 2**62
    for row in range(ROWS):
        holder, used = row_info[row].holder, row_info[row].used
        used = -1 if holder == NONE else 2**61 if subsets.info[holder].number == UNBORN else used
        if used < oldest:
            chosen, oldest = row, used
    state = row_info[chosen]
    if state.holder != NONE:
        release_row(subsets.info[state.holder], row_info)
    tally.clock += 1
    # A fresh row must be resolved whatever that takes, since no scan would improve on it.
    state.holder, state.used, state.work = slot, tally.clock, -(2**60)
    subsets.info[slot].row = chosen


@routine
def _plan(subsets: Subsets, search: Search, queue: Queue, ahead: Queue, lanes: np.ndarray) -> int:
    """Choose the lanes of the next scan, and return how many.

    Runs ahead on a copy of the queue, to find the horizons that will be reached and the unions
    that are likely to form.
    """
    for slot in range(len(queue.costs)):
        ahead.costs[slot], ahead.pairs[slot] = queue.costs[slot], queue.pairs[slot]
        ahead.gone[slot] = queue.gone[slot]
    for node in range(len(queue.winners)):
        ahead.winners[node] = queue.winners[node]
    count = 0
    while count < LANES:
        owner, partner = cheapest(subsets, search, ahead)
        if owner == NONE or (partner != NONE and subsets.tally[0].planned >= MOST_PLANNED):
            break
        lane = owner if partner == NONE else planned_union(subsets, search, owner, partner)
        for part in (owner, owner if partner == NONE else partner):
            ahead.gone[part] = partner != NONE
            set_key(ahead, part, np.inf, 0)
        if subsets.info[lane].row == NONE:
            _assign_row(subsets, search.row_info, lane)
            lanes[count] = lane
            count += 1
    purge(subsets, np.bool_(False))
    return count


@entry_point
def advance(subsets: Subsets, search: Search, queue: Queue, scratch: Scratch, scanned: int) -> int:
    """Take in the scan of the first ``scanned`` lanes, and merge for a short while.

    Returns the number of lanes that must be scanned to go on, if any, or NONE when what is left
    shares no block.
    """
    tally, info, rows = subsets.tally[0], subsets.info, search.rows
    for row in range(ROWS if scanned else 0):  # both rows of a pair get the better bound
        holder = search.row_info[row].holder
        for lane in range(0 if holder == NONE else scanned):
            slot = scratch.lanes[lane]
            own = info[slot].row
            rows[row, slot] = rows[own, holder] = min(rows[row, slot], rows[own, holder])
    for step in range(scanned + _MERGES_PER_CALL):
        if tally.merges == len(search.heights):
            break
        tally.clock += 1
        if step < scanned:
            owner, partner = signed(scratch.lanes[step]), NONE
        else:
            owner, partner = cheapest(subsets, search, queue)
            if owner == NONE or (subsets.normalized and queue.costs[owner] >= 1):
                return NONE
        if partner != NONE:
            _merge(subsets, search, queue, owner, partner, scratch.found)
        elif info[owner].number == UNBORN:
            continue
        elif info[owner].row != NONE and resolve(subsets, search, owner, scratch.found):
            enqueue(info[owner], search.partners[info[owner].shortlist], queue, owner)
        else:
            release_row(info[owner], search.row_info)
            return _plan(subsets, search, queue, scratch.ahead, scratch.lanes)
    return 0
