"""Follow nearest neighbours until two are each other's, and merge those."""

import numpy as np

from eatools._jit import entry_point, routine, signed, unsigned
from eatools.tree._rule_kernels import TIE_STEP, average_ceiling, average_cost
from eatools.tree.average.state import BATCH, NONE, Chain

_RUN = 64


@routine
def _born_before(chain: Chain, one: int, other: int) -> bool:
    """Tell which of two disjoint subsets a greedy search would have numbered first."""
    count = len(chain.slots)
    while one >= count and chain.heights[one] == chain.heights[other]:
        one, other = chain.merges[one - count, 1], chain.merges[other - count, 1]
    if chain.heights[one] == chain.heights[other]:
        return one < other
    return chain.heights[one] < chain.heights[other]


@routine
def _nearest(chain: Chain, slot: int) -> tuple[int, float]:
    """Return the cheapest partner and its cost; NONE if the subset shares no block."""
    row, sizes, squares = chain.slots[slot].row, chain.sizes, chain.squares
    overlaps, ceilings, pooled = chain.rows[0, row], chain.rows[-1, row], len(chain.rows) > 1
    size, square, width = sizes[slot], squares[slot], chain.tally[0].width
    best, lowest, bar = NONE, 1.0, 0.0
    for start in range(0, width, _RUN):
        first, stop, contenders = unsigned(start), unsigned(min(start + _RUN, width)), 0
        if pooled:
            for at in range(first, stop):
                contenders += overlaps[at] > bar * ceilings[at]
        else:
            for at in range(first, stop):
                ceiling = average_ceiling(size, square, sizes[at], squares[at])
                contenders += overlaps[at] > bar * ceiling
        for at in range(first, stop if contenders else first):
            ceiling = (
                ceilings[at] if pooled else average_ceiling(size, square, sizes[at], squares[at])
            )
            if overlaps[at] > bar * ceiling:
                cost = average_cost(ceiling, overlaps[at], chain.exact)
                node = signed(chain.slots[at].node)
                tied = cost == lowest and best != NONE
                if cost < lowest or (
                    tied and _born_before(chain, node, signed(chain.slots[best].node))
                ):
                    best, lowest, bar = signed(at), cost, max(0.0, 1 - cost - TIE_STEP)
    return best, lowest


@routine
def _release(chain: Chain, slot: int) -> None:
    """Free a slot's row, if it has one."""
    tally, row = chain.tally[0], chain.slots[slot].row
    for place in range(0 if row == NONE else tally.cached):
        if chain.cached[place] == row:
            tally.cached -= 1
            chain.cached[place], chain.cached[tally.cached] = chain.cached[tally.cached], row
            break
    chain.slots[slot].row = NONE


@routine
def _move_elements(chain: Chain, slot: int, to: int) -> None:
    element = chain.slots[slot].first
    while element != NONE:
        chain.slot_of[element], element = to, chain.following[element]


@routine
def _close(chain: Chain, slot: int, heir: int) -> None:
    """Close a slot, whose elements go to another, or to NONE if they meet no others."""
    _move_elements(chain, slot, heir)
    _release(chain, slot)
    chain.slots[slot].node = NONE
    chain.tally[0].open -= 1


@routine
def _merge(chain: Chain, kept: int, gone: int, cost: float) -> None:
    """Merge two subsets with rows. The union's row and column are the sums of theirs."""
    tally, a, c = chain.tally[0], chain.slots[kept], chain.slots[gone]
    one, other = signed(a.node), signed(c.node)
    if _born_before(chain, other, one):
        one, other = other, one
    chain.merges[tally.merges, 0], chain.merges[tally.merges, 1] = one, other
    a.node = len(chain.slots) + tally.merges
    chain.heights[a.node] = max(cost, chain.heights[other])  # whatever rounding has done
    tally.merges += 1
    chain.following[a.last] = c.first
    a.last, a.count = c.last, a.count + c.count
    chain.sizes[kept] += chain.sizes[gone]
    chain.squares[kept] += chain.squares[gone]
    for layer in range(len(chain.rows)):
        rows = chain.rows[layer]
        union, part = rows[a.row], rows[c.row]
        for at in range(unsigned(tally.width)):
            union[at] += part[at]
        for place in range(tally.cached):
            row = rows[unsigned(chain.cached[place])]
            row[kept] += row[gone]
            row[gone] = 0
        union[kept] = 0
    _close(chain, gone, kept)


@routine
def _start(chain: Chain) -> int:
    """Choose where a new path begins: where there is a row, if possible."""
    tally = chain.tally[0]
    if tally.cached:
        return signed(chain.row_info[chain.cached[tally.cached - 1]].slot)
    slot = 0
    while chain.slots[slot].node == NONE:
        slot += 1
    return slot


@entry_point
def advance(chain: Chain) -> int:
    """Merge until a row is missing, and return the slot that needs one; NONE when done."""
    tally, path = chain.tally[0], chain.path
    while tally.open > 1:
        if tally.depth == 0:
            path[0], tally.depth = _start(chain), 1
        top = signed(path[tally.depth - 1])
        if chain.slots[top].row == NONE:
            return top
        state = chain.row_info[chain.slots[top].row]
        state.worth, state.used = tally.clock + chain.slots[top].count, 1
        nearest, cost = _nearest(chain, top)
        if nearest == NONE:
            _close(chain, top, nearest)
            tally.depth -= 1
            continue
        # Where sums are rounded, a path might come back to more than its last step.
        place = tally.depth - 2
        while place >= 0 and path[place] != nearest:
            place -= 1
        if place < 0:
            path[tally.depth] = nearest
            tally.depth += 1
        elif chain.slots[nearest].row == NONE:
            return nearest
        else:
            if chain.slots[top].count < chain.slots[nearest].count:
                top, nearest = nearest, top
            _merge(chain, top, nearest, cost)
            tally.depth = place
    return NONE


@routine
def _close_gaps(chain: Chain) -> None:
    """Move the open slots to the front."""
    tally, moved, kept = chain.tally[0], chain.moved, 0
    for slot in range(tally.width):
        if chain.slots[slot].node != NONE:
            for place in range(tally.depth):
                chain.path[place] = kept if chain.path[place] == slot else chain.path[place]
            chain.slots[kept], moved[kept] = chain.slots[slot], slot
            chain.sizes[kept], chain.squares[kept] = chain.sizes[slot], chain.squares[slot]
            if chain.slots[kept].row != NONE:
                chain.row_info[chain.slots[kept].row].slot = kept
            _move_elements(chain, kept, kept)
            kept += 1
    tally.width = kept
    for layer in range(len(chain.rows)):
        for place in range(tally.cached):
            row = chain.rows[layer, chain.cached[place]]
            for at in range(unsigned(kept)):
                row[at] = row[unsigned(moved[at])]


@entry_point
def choose_batch(chain: Chain, slots: np.ndarray, nearness: np.ndarray) -> int:
    """List whose rows to make: the one needed, then those the path is likely to reach soon.

    Returns how many. First shortens the rows if many slots have closed.
    """
    tally = chain.tally[0]
    if 4 * tally.open < 3 * tally.width:
        _close_gaps(chain)
    slots[0], nearness[0], listed, bar = advance(chain), np.inf, 1, -1.0
    guide = chain.slots[chain.path[max(0, tally.depth - 2)]].row
    overlaps, squares = (chain.sizes if guide == NONE else chain.rows[0, guide]), chain.squares
    for at in range(unsigned(tally.width)):
        if overlaps[at] > bar * (squares[at] + 1):
            other = chain.slots[at]
            if other.row == NONE and other.node != NONE and signed(at) != slots[0]:
                near, place = overlaps[at] / (squares[at] + 1), listed
                while nearness[place - 1] < near:
                    slots[place], nearness[place] = slots[place - 1], nearness[place - 1]
                    place -= 1
                slots[place], nearness[place], listed = at, near, min(listed + 1, tally.batch)
                bar = nearness[listed - 1] if listed == tally.batch else bar
    elements = 0
    for place in range(1, listed):
        elements += chain.slots[slots[place]].count
        if elements >= tally.batch:
            return place
    return listed


@entry_point
def assign_rows(chain: Chain, slots: np.ndarray, elements: np.ndarray) -> None:
    """Give these slots rows, and list their elements, slot after slot.

    The row that goes is the one least worth keeping: cheap to make again, and long unused.
    Rows that go unused make later batches smaller.
    """
    tally, listed, wasted = chain.tally[0], 0, 0
    for slot in slots:
        if tally.cached == len(chain.cached):
            least = chain.row_info[0]
            for row in range(len(chain.row_info)):
                least = chain.row_info[row] if chain.row_info[row].worth < least.worth else least
            tally.clock, wasted = least.worth, wasted + 1 - least.used
            _release(chain, signed(least.slot))
        chain.slots[slot].row = chain.cached[tally.cached]
        tally.cached += 1
        state = chain.row_info[chain.slots[slot].row]
        state.slot, state.used, state.worth = slot, 0, 2**62
        element = chain.slots[slot].first
        while element != NONE:
            elements[listed], element = element, chain.following[element]
            listed += 1
    for slot in slots:
        chain.row_info[chain.slots[slot].row].worth = tally.clock + chain.slots[slot].count + 1
    tally.batch = (
        max(4, tally.batch // 2) if 2 * wasted > len(slots) else min(BATCH, tally.batch + 1)
    )


@entry_point
def pool(
    chain: Chain, layer: int, slots: np.ndarray, by_element: np.ndarray, copies: np.ndarray
) -> None:
    """Fill these slots' rows from their overlaps with single elements."""
    for place in range(len(slots)):
        row, values = chain.rows[layer, chain.slots[slots[place]].row], by_element[place]
        for at in range(unsigned(chain.tally[0].width)):
            row[at] = 0
        for element in range(len(copies)):
            if chain.slot_of[element] != NONE:
                row[unsigned(chain.slot_of[element])] += copies[element] * values[element]
        row[slots[place]] = 0
