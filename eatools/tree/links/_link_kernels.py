"""Link the elements that share a block, and keep the links exact as they merge."""

import numpy as np

from eatools._jit import entry_point, routine, signed, unsigned
from eatools.tree._queue_kernels import pair_key, set_key
from eatools.tree._rule_kernels import SLACK, block_overlap, normalized_cost, weighed
from eatools.tree.links.state import NONE, Links
from eatools.tree.queue import Queue


@routine
def _overlap(links: Links, weight: float, a: int, c: int) -> int:
    return weighed(weight, block_overlap(links.xlogx, 1.0, a, c), links.exact)


@routine
def _attach(links: Links, slot: int, half: int) -> None:
    links.halves[half].next, links.halves[half ^ 1].to = links.subsets[slot].halves, slot
    links.subsets[slot].halves = half


@routine
def _find_partner(links: Links, queue: Queue, slot: int) -> None:
    """Key a subset by its cheapest pair with one of a lower number, and drop its dead links."""
    own, halves = links.subsets[slot], links.halves
    half, own.halves, lowest, bar = signed(own.halves), NONE, 1.0, 0.0
    while half != NONE:
        this, half = half, signed(halves[unsigned(half)].next)
        to = halves[unsigned(this)].to
        if to == NONE:
            continue
        halves[unsigned(this)].next, own.halves = own.halves, this
        other, overlap = links.subsets[unsigned(to)], links.overlaps[unsigned(this >> 1)]
        ceiling = _overlap(links, links.whole_weight, signed(own.size), signed(other.size))
        if (other.number < own.number) & (overlap > bar * ceiling):
            cost = normalized_cost(ceiling, overlap, links.exact)
            if cost < lowest or (cost == lowest and other.number < own.partner_number):
                lowest, bar, own.partner, own.partner_number = (
                    cost,
                    1 - cost - SLACK,
                    to,
                    other.number,
                )
    set_key(queue, slot, lowest, pair_key(signed(own.number), signed(own.partner_number)))


@entry_point
def link(
    links: Links,
    queue: Queue,
    table: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    slots: tuple[int, int],
    space: tuple[np.ndarray, np.ndarray],
) -> bool:
    """Link each element in a range of slots to those before it. Say whether there was room.

    ``table`` is (slot, sample) blocks. ``places`` starts as minus each block's size. A block gets
    its place when first met, so that a subset's blocks lie close together. ``space`` is by slot.
    """
    tally, members, (shared, met) = links.tally[0], links.members, space
    for slot in range(*slots):
        own, count, first = links.subsets[slot], unsigned(0), tally.memberships
        for number in table[slot]:
            if places[number] < -1:
                block = links.blocks[unsigned(tally.blocks)]
                block.start, block.stop, block.weight = (
                    tally.members,
                    tally.members,
                    weights[number],
                )
                tally.members -= places[number]
                places[number], tally.blocks = tally.blocks, tally.blocks + 1
            links.memberships[unsigned(first + own.length)].block = places[number]
            own.length += places[number] >= 0
        tally.memberships += own.length
        for this in range(unsigned(first), unsigned(tally.memberships)):
            entry = links.memberships[this]
            block = links.blocks[unsigned(entry.block)]
            stop, weight = unsigned(block.stop), block.weight
            for at in range(unsigned(block.start), stop):
                other = met[count] = unsigned(members[at].slot)
                count += unsigned(shared[other] == 0)
                shared[other] += weight
            members[stop].slot, members[stop].count, block.stop = slot, own.size, block.stop + 1
            entry.next, own.memberships = own.memberships, this
        if tally.links + signed(count) > len(links.overlaps):
            return False
        for other in met[:count]:
            size = signed(links.subsets[other].size)
            links.overlaps[tally.links] = _overlap(links, shared[other], signed(own.size), size)
            _attach(links, slot, 2 * tally.links)
            _attach(links, other, 2 * tally.links + 1)
            shared[other], tally.links = 0, tally.links + 1
        _find_partner(links, queue, slot)
    return True


@routine
def _join_blocks(links: Links, slot: int, part: int) -> None:
    """Move the members of ``part`` to a subset, and note what the union gains with each other.

    The parts' overlaps with a third subset add up, except in the blocks that both parts are in.
    """
    own, members, following = links.subsets[slot], links.members, links.subsets[part].memberships
    f, gains, exact = links.xlogx, links.gains, links.exact
    while following != NONE:
        this, entry = following, links.memberships[unsigned(following)]
        following, block = entry.next, links.blocks[unsigned(entry.block)]
        start, stop, weight = unsigned(block.start), unsigned(block.stop), block.weight
        here = there = stop
        for at in range(start, stop):
            here = at if members[at].slot == slot else here
            there = at if members[at].slot == part else there
        if here == stop:
            members[there].slot = slot
            if stop - start > 1:
                entry.next, own.memberships, own.length = own.memberships, this, own.length + 1
            continue
        a, b, last = signed(members[here].count), signed(members[there].count), stop - unsigned(1)
        members[here].count, block.stop = 0, last
        members[there].slot, members[there].count = members[last].slot, members[last].count
        within = block_overlap(f, 1.0, a, b)
        for at in range(start, last):
            c = signed(members[at].count)
            gain = block_overlap(f, 1.0, a + c, b) - block_overlap(f, 1.0, c, b) - within
            gains[unsigned(members[at].slot)] += weighed(weight, gain, exact)
        members[there if here == last else here].count = a + b


@routine
def _join_links(links: Links, slot: int, part: int) -> None:
    """Give a subset the links of ``part``, and the gains, which only common neighbours have."""
    halves, half = links.halves, signed(links.subsets[slot].halves)
    while half != NONE:
        if halves[half].to != NONE:
            links.subsets[halves[half].to].half = half
        half = signed(halves[half].next)
    half = signed(links.subsets[part].halves)
    while half != NONE:
        this, to, half = half, halves[half].to, signed(halves[half].next)
        if to == NONE:
            continue
        twin = links.subsets[to].half
        common = halves[twin].to == to and halves[twin ^ 1].to == slot
        if common:
            links.overlaps[twin >> 1] += links.overlaps[this >> 1] + links.gains[to]
            links.gains[to] = 0
        if common or to == slot:
            halves[this].to = halves[this ^ 1].to = NONE
        else:
            _attach(links, slot, this)


@entry_point
def advance(links: Links, queue: Queue, steps: int) -> bool:
    """Take so many steps, and say whether to go on."""
    tally, subsets = links.tally[0], links.subsets
    for _ in range(steps):
        slot = signed(queue.winners[1])
        if queue.costs[slot] >= 1:
            return False
        part, step = signed(subsets[slot].partner), tally.merges
        if subsets[part].number == subsets[slot].partner_number:
            links.merges[step, 0], links.merges[step, 1] = (
                subsets[part].number,
                subsets[slot].number,
            )
            links.heights[step], tally.merges = queue.costs[slot], step + 1
            if subsets[slot].length < subsets[part].length:
                slot, part = part, slot
            _join_blocks(links, slot, part)
            _join_links(links, slot, part)
            subsets[slot].size += subsets[part].size
            subsets[slot].number, subsets[part].number = len(subsets) + step, NONE
            set_key(queue, part, np.inf, 0)
        _find_partner(links, queue, slot)
    return True
