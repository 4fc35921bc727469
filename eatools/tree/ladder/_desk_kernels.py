"""Keep subsets, their desks and the tiles' masks up to date as they merge."""

import numpy as np

from eatools._jit import entry_point, inlined, popcount, routine, signed, unsigned
from eatools.tree.ladder.state import NONE, SIDE_BY_SIDE, TILE, Ladder

LINE = 2 * SIDE_BY_SIDE  # half masks
_FULL_SCORE = 2.0**30  # scores can then double, and be counted twice, within 32 bits


@routine
def lowest_bit(word: int) -> int:
    return popcount(~word & (word - unsigned(1)))


@routine
def entry(ladder: Ladder, slot: int, place: int) -> tuple[int, int]:
    """Return one of a subset's blocks and its count there, wherever they are kept."""
    info = ladder.info[slot]
    if info.desk != NONE:
        block = ladder.listed[unsigned(info.desk), unsigned(place)]
        return unsigned(block), unsigned(ladder.counts[unsigned(info.desk), block])
    at = unsigned(info.start + place)
    if info.plain:
        return unsigned(ladder.renumbered[ladder.given[at]]), unsigned(info.size)
    return unsigned(ladder.store[at, 0]), unsigned(ladder.store[at, 1])


@routine
def masks_of(ladder: Ladder, tile: int) -> int:
    """Return where a tile's mask of the first block is."""
    return tile // SIDE_BY_SIDE * ladder.columns * LINE + tile % SIDE_BY_SIDE * 2


@routine
def _column(ladder: Ladder, block: int) -> int:
    columns = unsigned(ladder.columns)
    return block if block < columns else block % columns


@inlined
def _mark(ladder: Ladder, slot: int, block: int) -> None:
    """Note that a slot has a member in a block, in its tile and in the index.

    Each desk's score of the slot rises at once, even if its log will add some of that again.
    """
    column = _column(ladder, block)
    for _ in range(2):
        tile = slot // TILE
        at = masks_of(ladder, tile) + slot % TILE // 32 + signed(column) * LINE
        if ladder.masks[at] >> slot % 32 & 1:
            return
        ladder.masks[at] |= 1 << slot % 32
        for same in range(column, unsigned(len(ladder.holders)), unsigned(ladder.columns)):
            desks = ladder.holders[same]
            while desks:
                desk, desks = lowest_bit(desks), desks & (desks - unsigned(1))
                rise = ladder.pulls[desk, same]
                ladder.scores[desk, slot] += rise
                ladder.visits[desk, tile].lead += rise
        slot = ladder.n_tiles * TILE + tile


@entry_point
def plant(ladder: Ladder, first: int, stop: int) -> None:
    """Fill in the masks and pulls of the slots in a range of tiles."""
    for slot in range(first * TILE, min(stop * TILE, len(ladder.info))):
        info, weight = ladder.info[slot], 0.0
        half = ladder.masks[masks_of(ladder, slot // TILE) + slot % TILE // 32 :]
        for at in range(unsigned(info.start), unsigned(info.start + info.length)):
            block = unsigned(ladder.renumbered[ladder.given[at]])
            half[_column(ladder, block) * unsigned(LINE)] |= 1 << slot % 32
            weight += ladder.weights[block]
        info.pull = weight * ladder.steps[info.size]
        ladder.live[slot // TILE] |= unsigned(1) << unsigned(slot % TILE)


@entry_point
def index_tiles(ladder: Ladder) -> None:
    """Fill in the index from the tiles' masks."""
    for tile in range(ladder.n_tiles):
        index, own = ladder.n_tiles + tile // TILE, ladder.masks[masks_of(ladder, tile) :]
        half = ladder.masks[masks_of(ladder, index) + tile % TILE // 32 :]
        for column in range(unsigned(ladder.columns)):
            at = column * unsigned(LINE)
            half[at] |= ((own[at] | own[at + unsigned(1)]) != 0) << tile % 32
        ladder.live[index] |= unsigned(1) << unsigned(tile % TILE)


@routine
def _restate(ladder: Ladder, desk: int, rescale: bool) -> None:
    """Start a desk's log with every block's pull, and keep as many rises as are worth replaying.

    A new scale voids the rises, and all scores.
    """
    state, log = ladder.desks[desk], ladder.log[desk]
    info = ladder.info[state.slot]
    if rescale:
        state.opened = state.time = state.time + 1
        state.scale = _FULL_SCORE / max(info.pull, ladder.whole_weight * ladder.steps[info.size])
    total, kept = 0, 0 if rescale else info.length
    for place in range(unsigned(kept)):
        to, source = unsigned(info.length) + place, unsigned(state.lines - kept) + place
        log[to, 0], log[to, 1] = log[source, 0], log[source, 1]
    for place in range(unsigned(info.length)):
        block = unsigned(ladder.listed[desk, place])
        if rescale:
            pull = ladder.weights[block] * ladder.steps[ladder.counts[desk, block]]
            ladder.pulls[desk, block] = signed(pull * state.scale) + 1
        score = ladder.pulls[desk, block]
        log[place, 0], log[place, 1] = _column(ladder, block) * unsigned(LINE), score
        total += score
    state.total, state.stated = total, state.time
    state.length, state.lines = info.length, info.length + kept


@routine
def _vacate(ladder: Ladder, desk: int, keep: bool) -> None:
    """Clear a desk, and if ``keep`` put its subset in the store."""
    tally, state = ladder.tally[0], ladder.desks[desk]
    info, keep = ladder.info[state.slot], keep and not ladder.info[state.slot].plain
    for place in range(info.length):
        block = ladder.listed[desk, unsigned(place)]
        if keep:
            at = unsigned(tally.top + place)
            ladder.store[at, 0], ladder.store[at, 1] = block, ladder.counts[desk, block]
        ladder.counts[desk, block] = ladder.pulls[desk, block] = 0
        ladder.holders[block] ^= unsigned(1) << unsigned(desk)
    if keep:
        info.start, tally.top = tally.top, tally.top + info.length
    info.desk, state.slot, state.worth = NONE, NONE, 0


@routine
def seat(ladder: Ladder, slot: int) -> int:
    """Return a subset's desk; if it has none, the one that is cheap to refill and long unused."""
    tally, info = ladder.tally[0], ladder.info[slot]
    if info.desk == NONE:
        desk = 0
        for other in range(len(ladder.desks)):
            desk = other if ladder.desks[other].worth < ladder.desks[desk].worth else desk
        if ladder.desks[desk].slot != NONE:
            tally.clock = ladder.desks[desk].worth
            _vacate(ladder, desk, np.bool_(True))
        for place in range(info.length):
            block, count = entry(ladder, slot, place)
            ladder.listed[desk, unsigned(place)], ladder.counts[desk, block] = block, count
            ladder.holders[block] |= unsigned(1) << unsigned(desk)
        info.desk, ladder.desks[desk].slot, ladder.desks[desk].margin = desk, slot, 0
        _restate(ladder, desk, np.bool_(True))
    ladder.desks[info.desk].worth = tally.clock + 1 + info.length * (not info.plain)
    return signed(info.desk)


@routine
def absorb(ladder: Ladder, slot: int, other: int) -> None:
    """Add the subset in ``other`` to the one in ``slot``, which has no fewer blocks."""
    desk = seat(ladder, slot)
    info, part, state = ladder.info[slot], ladder.info[other], ladder.desks[desk]
    if state.lines > 3 * info.length:
        _restate(ladder, desk, np.bool_(False))
    counts, log, scale = ladder.counts[desk], ladder.log[desk], state.scale
    lines, total, pull = state.lines, state.total, 0.0
    pulls, margin = ladder.pulls[desk], state.margin
    for place in range(part.length):
        block, count = entry(ladder, other, place)
        before = unsigned(counts[block])
        if before == 0:
            _mark(ladder, slot, block)
            ladder.listed[desk, info.length] = block
            ladder.holders[block] |= unsigned(1) << unsigned(desk)
            info.length += 1
        counts[block] = before + count
        weight, step = ladder.weights[block], ladder.steps[before + count]
        rise = signed(weight * (step + margin) * scale) + 1 - pulls[block]
        rise *= weight * step * scale > pulls[block]
        pulls[block] += rise
        log[unsigned(lines), 0] = _column(ladder, block) * unsigned(LINE)
        log[unsigned(lines), 1] = rise
        lines, total = lines + (rise > 0), total + rise
        pull += weight * (step - ladder.steps[before])
    state.time += lines - state.lines
    state.lines, state.total = lines, total
    info.size, info.pull, info.plain = info.size + part.size, info.pull + pull, 0
    if total >= 1.99 * _FULL_SCORE:
        _restate(ladder, desk, np.bool_(True))
    if part.desk != NONE:
        _vacate(ladder, signed(part.desk), np.bool_(False))
    part.number, part.length = NONE, 0
    for _ in range(2):
        ladder.live[other // TILE] &= ~(unsigned(1) << unsigned(other % TILE))
        if ladder.live[other // TILE]:
            break
        other = ladder.n_tiles * TILE + other // TILE
