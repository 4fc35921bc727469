"""Find a subset's cheapest partner, and merge the cheapest pair of all."""

import numpy as np

from eatools._jit import entry_point, inlined, routine, signed, unsigned
from eatools._vectors import WIDTH, add_where, at_least, largest_where, load, repeated, store
from eatools.tree._queue_kernels import pair_key, set_key
from eatools.tree._rule_kernels import SLACK, block_overlap, normalized_cost, weighed
from eatools.tree.ladder._desk_kernels import absorb, entry, lowest_bit, masks_of, seat
from eatools.tree.ladder.state import BITS_PER_LEVEL, FINEST_BITS, NONE, TILE, Ladder
from eatools.tree.queue import Queue

_WORK_PER_CALL = 5e7
_LINES_PER_TERM = 3  # so many lines of a log are replayed in the time of one term of an exact cost
_WIDEST_MARGIN = 0.03


@routine
def _most(ladder: Ladder, a: int, c: int) -> float:
    """Return roughly the overlap of two subsets of these sizes that are always together."""
    coarse = len(ladder.xlogx) - 1
    if min(a, c) == 1:
        return ladder.whole_weight * ladder.steps[max(a, c)]
    overlap = block_overlap(ladder.xlogx[coarse], 1.0, a, c)
    return ladder.whole_weight * overlap / (1 << FINEST_BITS - BITS_PER_LEVEL * coarse)


@inlined
def _exact_cost(ladder: Ladder, slot: int, other: int) -> float:
    """Return the exact cost of two subsets, of which the first has a desk."""
    a, c = ladder.info[slot], ladder.info[other]
    most, level = _most(ladder, signed(a.size), signed(c.size)), 0
    while most * (1 << FINEST_BITS - BITS_PER_LEVEL * level) >= 2.0**62:
        level += 1
    if c.desk != NONE and a.length < c.length:
        slot, other = other, slot
    f, counts, overlap = ladder.xlogx[level], ladder.counts[ladder.info[slot].desk], 0
    for place in range(ladder.info[other].length):
        block, count = entry(ladder, other, place)
        term = block_overlap(f, 1.0, unsigned(counts[block]), count)
        overlap += weighed(ladder.weights[block], term, ladder.exact) if ladder.weighted else term
    ladder.tally[0].work += ladder.info[other].length
    ladder.tally[0].balance -= _LINES_PER_TERM * ladder.info[other].length
    each = block_overlap(f, 1.0, signed(a.size), signed(c.size))
    return normalized_cost(weighed(ladder.whole_weight, each, ladder.exact), overlap, ladder.exact)


@inlined
def _cost_if_below(ladder: Ladder, slot: int, other: int, limit: float) -> float:
    """Return the exact cost, unless the pair's last overlap shows it to be above the limit.

    Since then, each subset has raised the overlap by no more than its new members could have by
    themselves, nor than its rise in pull for each of the other's members.
    """
    if ladder.info[other].size == 1:  # its score has said all there is to know
        return _exact_cost(ladder, slot, other)
    a, c = ladder.info[min(slot, other)], ladder.info[max(slot, other)]
    key, size_a, size_c = min(slot, other) << 32 | max(slot, other), signed(a.size), signed(c.size)
    memo = ladder.memos[unsigned(key * 0x2545F4914F6CDD1D >> 40 & len(ladder.memos) - 1)]
    most = _most(ladder, size_a, size_c)
    if memo.slots == key:
        old_c, bound = signed(memo.high_size), memo.overlap
        bound += min(_most(ladder, size_a - memo.low_size, old_c), old_c * (a.pull - memo.low_pull))
        bound += min(_most(ladder, size_c - old_c, size_a), size_a * (c.pull - memo.high_pull))
        if bound * (1 + 1e-4) < (1 - limit - SLACK) * most:
            return 1.0
    cost = _exact_cost(ladder, slot, other)
    memo.slots, memo.overlap = key, (1 - cost) * most
    memo.low_size, memo.high_size, memo.low_pull, memo.high_pull = size_a, size_c, a.pull, c.pull
    return cost


@inlined
def _contenders(ladder: Ladder, desk: int, tile: int, needed: int) -> int:
    """Return the mask of a tile's live slots whose score is at least ``needed``."""
    state, visit, live = ladder.desks[desk], ladder.visits[desk, tile], ladder.live[tile]
    if visit.time >= state.opened and visit.lead + state.total < needed:
        return unsigned(0)
    scores, log, masks = (
        ladder.scores[desk],
        ladder.log[desk],
        ladder.masks[masks_of(ladder, tile) :],
    )
    low = high = repeated(np.uint32(0))
    stated, since = state.length, state.time - state.stated
    behind = state.time - visit.time
    if visit.time >= state.opened and behind <= min(stated + since, state.lines - state.length):
        stated, since = 0, behind
        ladder.tally[0].balance += behind
        low, high = load(scores, tile * TILE), load(scores, tile * TILE + WIDTH)
    for first, stop in ((0, stated), (state.lines - since, state.lines)):
        for line in range(unsigned(first), unsigned(stop)):
            at, rise = unsigned(log[line, 0]), repeated(log[line, 1])
            low = add_where(masks[at], low, rise)
            high = add_where(masks[at + unsigned(1)], high, rise)
    store(scores, tile * TILE, low)
    store(scores, tile * TILE + WIDTH, high)
    ladder.tally[0].work += stated + since + 16
    top = max(largest_where(np.uint32(live), low), largest_where(np.uint32(live >> WIDTH), high))
    visit.time, visit.lead = state.time, top - state.total
    bar = repeated(np.uint32(needed))
    return live & (unsigned(at_least(low, bar)) | unsigned(at_least(high, bar)) << unsigned(WIDTH))


@routine
def _top_scorer(scores: np.ndarray, tile: int, lanes: int) -> int:
    best = tile * TILE + lowest_bit(lanes)
    while lanes:
        at, lanes = tile * TILE + lowest_bit(lanes), lanes & (lanes - unsigned(1))
        best = at if scores[at] > scores[best] else best
    return best


@inlined
def _find_partner(ladder: Ladder, queue: Queue, slot: int) -> None:
    """Key a subset by the cheapest pair that is its business."""
    desk, info = seat(ladder, slot), ladder.info[slot]
    scores, index = ladder.scores[desk], ladder.n_tiles
    full = ladder.whole_weight * ladder.steps[info.size] * ladder.desks[desk].scale
    best, lowest, needed = NONE, 1.0, 1
    ladder.tally[0].balance = 0
    # The last partner's tile, or its own, goes first: a good start rules out most other tiles.
    first = (slot if info.partner == NONE else info.partner) // TILE
    last = min(info.age // TILE, index - 1)
    n_groups, home = last // TILE + 1, first // TILE
    for step in range(-1, n_groups):
        group = (home + max(step, 0)) % n_groups
        tiles = unsigned(1) << unsigned(first % TILE)
        if step >= 0:
            tiles = _contenders(ladder, desk, index + group, needed) & ~(
                tiles * unsigned(step == 0)
            )
        while tiles:
            tile, tiles = group * TILE + lowest_bit(tiles), tiles & (tiles - unsigned(1))
            if tile > last or (step >= 0 and scores[index * TILE + tile] < needed):
                continue
            left = _contenders(ladder, desk, tile, needed)
            if tile == slot // TILE:  # an element is younger only than those before it
                own = unsigned(1) << unsigned(slot % TILE)
                left &= own - unsigned(1) if info.age == slot else ~own
            other = _top_scorer(scores, tile, left)  # it may rule out the rest
            while left:
                left ^= unsigned(1) << unsigned(other % TILE)
                tried, other = other, tile * TILE + lowest_bit(left)
                if scores[tried] < needed or ladder.info[tried].age >= info.age:
                    continue
                cost = _cost_if_below(ladder, slot, tried, lowest)
                if cost < lowest or (
                    cost == lowest
                    and best != NONE
                    and ladder.info[tried].number < ladder.info[best].number
                ):
                    best, lowest, needed = tried, cost, max(1, signed((1 - cost - SLACK) * full))
    # A margin saves replaying, and costs exact evaluations; spend alike on both.
    margin = ladder.desks[desk].margin
    margin = margin * 1.03 + 1e-4 if ladder.tally[0].balance > 0 else margin * 0.95
    ladder.desks[desk].margin = min(margin, _WIDEST_MARGIN)
    if best == NONE:
        set_key(queue, slot, np.inf, 0)
    else:
        info.partner, info.partner_number = best, ladder.info[best].number
        set_key(queue, slot, lowest, pair_key(signed(info.number), signed(info.partner_number)))


@entry_point
def advance(ladder: Ladder, queue: Queue) -> bool:
    """Merge for a short while, or until the store needs tidying. Say whether to go on."""
    tally, info = ladder.tally[0], ladder.info
    tally.work = 0
    while tally.work < _WORK_PER_CALL and tally.top + 2 * ladder.listed.shape[1] < len(
        ladder.store
    ):
        slot = signed(queue.winners[1])
        if queue.costs[slot] >= 1:
            return False
        other, step = signed(info[slot].partner), tally.merges
        if other != NONE and info[other].number == info[slot].partner_number:
            ladder.merges[step, 0] = min(info[slot].number, info[other].number)
            ladder.merges[step, 1] = max(info[slot].number, info[other].number)
            ladder.heights[step], tally.merges = queue.costs[slot], step + 1
            if info[slot].length < info[other].length:
                slot, other = other, slot
            absorb(ladder, slot, other)
            info[slot].number = info[slot].age = len(info) + step
            set_key(queue, other, np.inf, 0)
        _find_partner(ladder, queue, slot)
    return True
