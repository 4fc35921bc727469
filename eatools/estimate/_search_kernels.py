"""Local search for the clustering with the highest score.

The score is the sum over clusters k and samples of ``weight (sum_b f(n_bk) - price f(n_k))``,
where n_bk counts the cluster's elements in block b, and n_k those that the sample observes. With
f(x) = x ln x that is minus the expected VI, and with x (x - 1) minus Binder's loss, up to
constants. An element on its own adds nothing. What an element adds to a cluster is its *share*,
from the first term, less its *cost*, from the second.

A cluster's counts are kept in one of three ways:

- The first clusters are *dense*: they have a count for every block, and an element's shares of
  them all are summed by vector instructions. The rest, which may be thousands, are *sparse*.
- A sparse cluster is *listed* in the blocks that it meets.
- Where blocks are large, tiny clusters would make those lists long, and the search quadratic. They
  are then *hidden*: they have no counts, and an element finds one by comparing itself with the
  members in a window on the pool, or with those just moved.

No kernel allocates, which lets numba drop reference counting. Each kernel compiles its callees
over again, so calls go only a few levels deep.
"""

import numpy as np

from eatools._jit import kernel
from eatools.estimate._table import CLOSED, UNMOVED, Table

TINY = 1e-9
FILL, SWEEP, MERGE, NUDGE, FORCE_MERGE, IMPLANT, REBUILD = range(7)
NOWHERE, BEST, BEST_OTHER, BACK = np.int64(-1), np.int64(-2), np.int64(-3), np.int64(-4)
_MOST_SCANNED, _MOST_RECENT = 512, 128
_REACH = 0.5  # how much more than any move has gained the moves may have changed a margin
entry = kernel(_nrt=False, fastmath={"reassoc"})
inner = kernel(_nrt=False, no_cpython_wrapper=True, fastmath={"reassoc"})
pasted = kernel(inline="always")


@inner
def _together(row: np.ndarray, other: np.ndarray, weights: np.ndarray) -> float:
    """Return the weight of the samples in which two rows hold the same value, other than 0."""
    total = 0.0
    for t in range(len(row)):
        weight = weights[t]
        total += weight if (row[t] == other[t]) & (row[t] != 0) else 0.0
    return total


@inner
def _share(row: np.ndarray, counts: np.ndarray, weights: np.ndarray, step: np.ndarray) -> float:
    total = 0.0
    for t in range(len(row)):
        total += weights[t] * step[np.uint32(counts[row[t]])]
    return total


@inner
def _gain(s: Table, i: int, k: int) -> float:
    """Return exactly what element i adds, or would add, to cluster k."""
    row, extra, share = s.blocks[i], np.int64(s.element[i].label != k), 0.0
    size = s.cluster[k].size
    if size + extra == 1:
        return 0.0
    if k < len(s.counts):
        share = _share(row, s.counts[k], s.weights, s.step[extra:])
    elif size > s.state.largest_hidden:
        for t in range(len(row)):
            for at in range(s.block[row[t]].start, s.block[row[t]].end):
                if s.listed[at].cluster == k:
                    share += s.weights[t] * s.step[s.listed[at].count + extra]
                    break
    else:
        for t in range(len(row)):
            s.met[t] = extra
        j = s.ring[len(s.element) + k].after
        while j < len(s.element):
            other, j = s.blocks[j], s.ring[j].after
            for t in range(len(row)):
                s.met[t] += (row[t] == other[t]) & (row[t] != 0)
        for t in range(len(row)):
            share += s.weights[t] * s.step[s.met[t]]
    cost = s.step[size + extra]
    if len(s.observed):
        cost, observed, seen = 0.0, s.observed[i], s.seen[k]
        for t in range(len(row)):
            cost += s.weights[t] * s.step[np.uint64((seen[t] + extra) * observed[t])]
    return share - s.state.price * cost


@inner
def _recount(
    row: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    step: np.ndarray,
    gains: np.ndarray,
    change: int,
) -> float:
    """Change a dense cluster's counts in an element's blocks, and return the element's share."""
    share, top = 0.0, np.int64(change > 0)
    for t in range(len(row)):
        b = row[t]
        if b:
            count, weight = counts[b], weights[t]
            share += weight * step[np.uint64(count + top)]
            counts[b] = count + change
            # Rounded up: single precision only nominates, so it cannot make the search cycle.
            gains[b] = 1.00001 * weight * step[np.uint64(count + change + 1)]
    return share


@inner
def _relist(row: np.ndarray, block: np.ndarray, listed: np.ndarray, k: int, change: int) -> None:
    """Change cluster k's count in the lists of an element's blocks."""
    for t in range(len(row)):
        if row[t]:
            here = block[row[t]]
            at = here.start
            while at < here.end and listed[at].cluster != k:
                at += 1
            found = listed[at]
            if at == here.end:
                found.cluster, found.count = k, 0
                here.end += 1
            found.count += change
            if found.count == 0:
                here.end -= 1
                found.cluster, found.count = listed[here.end].cluster, listed[here.end].count


@pasted
def _move(s: Table, i: int, k: int) -> None:
    """Put element i in cluster k, or in none, and keep the score and the way back."""
    state, element, ring, row = s.state, s.element[i], s.ring, s.blocks[i]
    if element.origin == UNMOVED:
        element.origin, s.moved[state.moved] = element.label, i
        state.moved += 1
    for change in range(-1, 2, 2):
        which = k if change > 0 else np.int64(element.label)
        if which < 0:
            continue
        cluster, head, top = s.cluster[which], len(s.element) + which, np.int64(change > 0)
        if which >= len(s.counts) or len(s.observed):
            state.score += change * _gain(s, i, which)
        if change < 0:
            ring[ring[i].before].after, ring[ring[i].after].before = ring[i].after, ring[i].before
            element.label = NOWHERE
        others = cluster.size + top - 1
        if which < len(s.counts):
            share = _recount(row, s.counts[which], s.weights, s.step, s.gains[:, which], change)
            s.costs[which] = 0.0 if others + top else CLOSED
            if not len(s.observed):  # the same as _gain gives, without a pass of its own
                state.score += change * (share - state.price * s.step[others + 1])
                s.costs[which] += state.price * s.step[others + top + 1]
        else:
            if others >= state.largest_sparse:
                state.largest_sparse = others + 1
            j = i
            while others >= state.largest_hidden and j < len(s.element):
                _relist(s.blocks[j], s.block, s.listed, which, change)
                # At the border between hidden and listed, the others change sides too.
                j = ring[head if j == i else j].after if others == state.largest_hidden else head
        if len(s.observed):
            observed, seen = s.observed[i], s.seen[which]
            for t in range(len(row)):
                seen[t] += change * observed[t]
        cluster.size += change
        state.clusters += change * (others == 0)
        if cluster.size == 0 and not cluster.is_stacked:
            s.free[state.free], cluster.is_stacked = which, True
            state.free += 1
        if change > 0:
            ring[i].after, ring[i].before = head, ring[head].before
            ring[ring[i].before].after = ring[head].before = i
            element.label = k


@inner
def _free_cluster(cluster: np.ndarray, free: np.ndarray, state: np.void) -> int:
    """Return an empty cluster, a dense one if possible, or -1 when the cap is reached."""
    if state.clusters == len(cluster):
        return NOWHERE
    for k in range(len(cluster) - len(free)):
        if cluster[k].size == 0:
            return k
    while cluster[free[state.free - 1]].size:
        state.free -= 1
        cluster[free[state.free]].is_stacked = False
    return free[state.free - 1]


@kernel(_nrt=False, no_cpython_wrapper=True, fastmath=True)
def _hopes(
    gains: np.ndarray, row: np.ndarray, costs: np.ndarray, own: int, out: np.ndarray
) -> float:
    """Set ``out = gains[row].sum(axis=0) - costs``, except at ``own``, and return its maximum."""
    for k in range(len(out)):
        out[k] = -costs[k] if k != own else np.float32(-CLOSED)
    whole, none = len(row) & -4, np.uint32(0)
    for t in range(0, len(row), 4):  # four rows to each pass over out; block 0 is all zeros
        at = np.uint64(t)
        a, b, c, d = row[at], none, none, none
        if t < whole:
            b, c, d = row[at + np.uint64(1)], row[at + np.uint64(2)], row[at + np.uint64(3)]
        elif len(row) & 2:
            b, c = row[at + np.uint64(1)], row[-1] if len(row) & 1 else none
        for k in range(len(out)):
            out[k] += gains[a, k] + gains[b, k] + gains[c, k] + gains[d, k]
    top = np.float32(-CLOSED)
    for k in range(len(out)):
        top = out[k] if out[k] > top else top
    return top


@pasted
def _nominate_sparse(s: Table, i: int, most: float) -> int:
    """Fill ``rivals`` with sparse clusters to which element i may add more than ``most``.

    Their ``sum`` is then at least i's share of them, or infinite if that is not known.
    """
    state, row, found = s.state, s.blocks[i], 0
    if most < 0:  # with no new cluster to be had, one that i never meets may be best
        for k in range(len(s.counts), len(s.cluster)):
            if found < _MOST_SCANNED:
                s.rivals[found], s.cluster[k].sum = k, np.inf
                found += 1
    for t in range(len(row) * (state.largest_sparse > state.largest_hidden)):
        for at in range(s.block[row[t]].start, s.block[row[t]].end):
            rival = s.cluster[s.listed[at].cluster]
            if rival.sum == 0:
                s.rivals[found], rival.sum = s.listed[at].cluster, 1e-300
                found += 1
            rival.sum += s.weights[t] * s.step[s.listed[at].count + 1]
    if state.window == 0 or most >= (1 - state.price) * s.step[state.largest_hidden + 1]:
        return found
    recent = state.moved if state.moved <= _MOST_RECENT else 0
    for at in range(-recent, state.window if state.window < state.pool else state.pool):
        j = s.moved[at + recent] if at < 0 else s.pool[s.element[i].place + at]
        k = s.element[j].label
        rival = s.cluster[k]
        if k >= len(s.counts) and rival.size <= state.largest_hidden and rival.sum == 0:
            # A share is at most the sum over pairs, so one member must pull its weight.
            share = rival.size * s.step[2] * _together(row, s.blocks[j], s.weights)
            cost = state.price * s.step[rival.size + 1]
            if share > most and len(s.observed):
                cost *= _both_observed(s.observed[i], s.observed[j], s.weights)
            if share - cost > most + TINY:
                s.rivals[found], rival.sum = k, np.inf
                found += 1
    return found


@inner
def _both_observed(row: np.ndarray, other: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for t in range(len(row)):
        total += weights[t] * (row[t] & other[t])
    return total


@inner
def _best_sparse(s: Table, i: int, barred: int, best: int, most: float) -> int:
    """Return the sparse cluster to which element i adds more than ``most``, or else ``best``."""
    element, price = s.element[i], s.state.price
    for at in range(_nominate_sparse(s, i, most)):
        k = np.int64(s.rivals[at])
        rival = s.cluster[k]
        share, rival.sum = rival.sum, 0
        if rival.size and k != element.label and k != barred:
            gain = share - price * s.step[rival.size + 1]
            gain = (1 - price) * share if len(s.observed) and share < np.inf else gain
            gain = _gain(s, i, k) if gain > most else gain
            if abs(most - gain) < element.margin:
                element.margin = abs(most - gain)
            if gain > most + TINY:
                best, most = k, gain
    return best


@pasted
def _best_cluster(s: Table, i: int, barred: int) -> int:
    """Return the cluster, new or old but not ``barred``, to which element i adds most."""
    state, element, row = s.state, s.element[i], s.blocks[i]
    best = own = np.int64(element.label)
    # A sample that sees two elements together sees them both, so cost >= price * share.
    most, scale = -CLOSED / 1e6, 1 - state.price if len(s.observed) else 1.0
    if own >= 0 and own != barred:
        if own < len(s.counts) and not len(s.observed):  # as _gain, without the long call
            cost = state.price * s.step[s.cluster[own].size]
            most = _share(row, s.counts[own], s.weights, s.step) - cost
        else:
            most = _gain(s, i, own)
    top = _hopes(s.gains, row, s.costs, own, s.lanes)
    rival = scale * top if top > -CLOSED / 2 else -CLOSED
    may_open = state.clusters < len(s.cluster)
    element.margin = abs(most - (0.0 if may_open and rival < 0 and most != 0 else rival))
    if may_open and most < -TINY:
        best, most = _free_cluster(s.cluster, s.free, state), 0.0
    floor = top  # the likeliest first, which rules out most of the rest
    for turn in range(2 * len(s.counts) * (rival > most)):
        k = turn - len(s.counts) if turn >= len(s.counts) else turn
        floor = -CLOSED / 2 if turn == len(s.counts) else floor
        if s.lanes[k] >= floor and scale * s.lanes[k] > most:
            if len(s.observed):
                gain = _gain(s, i, k)
            else:
                cost = state.price * s.step[s.cluster[k].size + 1]
                gain = _share(row, s.counts[k], s.weights, s.step[1:]) - cost
            s.lanes[k] = -CLOSED
            if gain > most + TINY:
                best, most = k, gain
    if state.largest_sparse and most < (1 - state.price) * s.step[state.largest_sparse + 1]:
        best = _best_sparse(s, i, barred, best, most)
    return best


@inner
def _place(s: Table, elements: np.ndarray, target: int) -> int:
    """Move each element to a cluster, to NOWHERE, BACK, or to its BEST or BEST_OTHER cluster.

    Returns how many moved.
    """
    moves = 0
    for at in range(len(elements)):
        i = np.int64(elements[at])
        own, k = np.int64(s.element[i].label), target
        if target == BACK:
            k = np.int64(s.element[i].origin)
        elif target < NOWHERE:
            k = _best_cluster(s, i, own if target == BEST_OTHER else NOWHERE)
        if k != own:
            score = s.state.score
            _move(s, i, k)
            moves += 1
            if s.state.score - score > s.state.swing:
                s.state.swing = s.state.score - score
    return moves


@inner
def _members(ring: np.ndarray, k: int, queue: np.ndarray, filled: int) -> int:
    """Append cluster k's elements to the queue, and return its new length."""
    i = ring[len(queue) + k].after
    while i < len(queue):
        queue[filled] = i
        filled += 1
        i = ring[i].after
    return filled


@inner
def _partner(s: Table, k: int, forced: int) -> int:
    """Return the cluster that k does best to join, if that pays or is forced; else -1."""
    state, f, size, met, found = s.state, s.f, s.cluster[k].size, 0, 0
    if k < len(s.counts) and size * len(s.weights) > len(s.block):
        for b in range(len(s.block)):
            s.block[b].tally, s.met[met] = s.counts[k, b], b
            met += s.counts[k, b] > 0
    else:
        for at in range(_members(s.ring, k, s.queue, np.int64(0))):
            row = s.blocks[s.queue[at]]
            for t in range(len(row)):
                if row[t]:
                    s.met[met] = row[t]
                    met += s.block[row[t]].tally == 0
                    s.block[row[t]].tally += 1
    for other in range(len(s.counts)):
        if s.cluster[other].size:
            total, counts = 1e-300, s.counts[other]
            for at in range(met):
                block, theirs = s.block[s.met[at]], np.uint32(counts[s.met[at]])
                ours = np.uint32(block.tally)
                total += block.weight * (f[(ours + theirs) * (other != k)] - f[ours] - f[theirs])
            s.rivals[found], s.cluster[other].sum = other, total
            found += 1
    for at in range(met):
        block = s.block[s.met[at]]
        for place in range(block.start, block.end):
            other, count = s.listed[place].cluster, s.listed[place].count
            if other != k:
                if s.cluster[other].sum == 0:
                    s.rivals[found], s.cluster[other].sum = other, 1e-300
                    found += 1
                shared = f[block.tally + count] - f[block.tally] - f[count]
                s.cluster[other].sum += block.weight * shared
        block.tally = 0
    partner, most = NOWHERE, -1e300
    for at in range(found):
        other = s.rivals[at]
        rival = s.cluster[other]
        shared, rival.sum = rival.sum, 0
        if other != k:
            cost = f[size + rival.size] - f[size] - f[rival.size]
            if len(s.observed):
                cost = TINY
                for t in range(len(s.weights)):
                    a, b = s.seen[k, t], s.seen[other, t]
                    cost += s.weights[t] * (f[a + b] - f[a] - f[b])
            if shared / cost - state.price > most:
                partner, most = other, shared / cost - state.price
    # Clusters far apart only fall back, unless their union makes room under the cap.
    hopeful = most > -0.6 * state.price or state.clusters == len(s.cluster)
    return partner if most > TINY or (forced and hopeful) else NOWHERE


@pasted
def _merge(s: Table, k: int, forced: int) -> int:
    """Join cluster k to its partner, if it has one; return the union or -1."""
    partner = _partner(s, k, forced)
    if partner >= 0:
        if s.cluster[k].size > s.cluster[partner].size:
            k, partner = partner, k
        _place(s, s.queue[: _members(s.ring, k, s.queue, np.int64(0))], partner)
    return partner


@pasted
def _shaken(s: Table) -> int:
    """Queue the moved elements, and the rest of any cluster that changed by a tenth or more."""
    filled = 0
    for at in range(s.state.moved):
        element = s.element[s.moved[at]]
        s.cluster[element.label].sum += element.label != element.origin
        s.cluster[element.origin].sum += element.label != element.origin
    for at in range(s.state.moved):
        cluster = s.cluster[s.element[s.moved[at]].label]
        if 10 * cluster.sum < cluster.size:
            s.queue[filled] = s.moved[at]
            filled += 1
    for at in range(2 * s.state.moved):
        element = s.element[s.moved[at >> 1]]
        k = np.int64(element.origin if at & 1 else element.label)
        if 10 * s.cluster[k].sum >= s.cluster[k].size:
            filled = _members(s.ring, k, s.queue, filled)
        s.cluster[k].sum = 0
    return filled


@pasted
def _settle(s: Table, score: float, host: int) -> None:
    """Let the neighbours adapt to a forced change."""
    rounds = 10 if s.state.clusters < len(s.cluster) else 3  # at the cap, few trials succeed
    _place(s, s.moved[: s.state.moved], BEST)
    for _ in range(6):
        before = s.state.score
        if abs(before - score) < TINY + 1e-12 * abs(score):  # most changes just fall back
            break
        _place(s, s.queue[: _shaken(s)], BEST)
        # Give up when further rounds like this one would not make up for the loss.
        if rounds * (s.state.score - before) <= max(score - s.state.score, 0.0):
            host = _merge(s, host, np.int64(0)) if host >= 0 and s.cluster[host].size else NOWHERE
            if host < 0:
                break


@pasted
def _host(s: Table, group: np.ndarray) -> int:
    """Return the cluster that is most inside the group, if more than half of it is; else -1."""
    host, shared = NOWHERE, 0.0
    for at in range(len(group)):
        s.cluster[s.element[group[at]].label].sum += 1
    for at in range(len(group)):
        k = np.int64(s.element[group[at]].label)
        cluster = s.cluster[k]
        if cluster.sum > shared and 2 * cluster.sum > cluster.size:
            host, shared = k, cluster.sum
        cluster.sum = 0
    return host


@pasted
def _rebuild(s: Table, k: int, group: np.ndarray) -> int:
    """Make cluster k, or if -1 any that suits, hold just the group; place anew what it held."""
    state, strays, target = s.state, 0, BEST
    if k < 0:
        k, target = _host(s, group), BEST_OTHER
        k = k if k >= 0 else _free_cluster(s.cluster, s.free, state)
    if k < 0:  # the cap is reached, so some cluster must make room
        k, other = state.random % len(s.cluster), (state.random >> 12) % len(s.cluster)
        k, target = k if s.cluster[k].size <= s.cluster[other].size else other, BEST
    for at in range(len(group)):
        s.element[group[at]].marked = True
    for at in range(_members(s.ring, k, s.queue, np.int64(0))):
        if not s.element[s.queue[at]].marked:  # shuffled into the front of the queue
            state.random = state.random * 48271 % 2147483647
            other, stray = state.random % (strays + 1), s.queue[at]
            s.queue[strays] = s.queue[other]
            s.queue[other] = stray
            strays += 1
    for at in range(len(group)):
        s.element[group[at]].marked = False
    _place(s, s.queue[: strays * (target == BEST)], NOWHERE)
    _place(s, group, k)
    _place(s, s.queue[:strays], target)
    return k


@pasted
def _sweep(s: Table, elements: np.ndarray, rounds: int) -> int:
    """Move each element to its best cluster, then those whose call was close; count the moves."""
    state, moves = s.state, 0
    for _ in range(rounds):
        state.swing = 0.0
        moves += _place(s, elements, BEST)
        close = 0
        for at in range(len(elements) * (state.swing > 0)):
            s.queue[close] = elements[at]
            close += s.element[elements[at]].margin <= _REACH * state.swing
        elements = s.queue[:close]
    return moves


@entry
def improve(s: Table, action: int, elements: np.ndarray, bounds: np.ndarray) -> int:
    """Apply an action to each group ``elements[bounds[j]:bounds[j + 1]]``.

    FILL makes it a cluster, and SWEEP moves its elements one by one. IMPLANT forces it to be a
    cluster, and NUDGE forces it out of its own and lets all the ``elements`` follow. The rest take
    clusters in place of elements: MERGE joins one to others while that pays, FORCE_MERGE joins it
    to one regardless, and REBUILD places its members anew. What is forced is a trial, undone if
    the score falls. SWEEP and MERGE return how many changes they made.
    """
    moves, state = 0, s.state
    for at in range(len(bounds) - 1):
        group, score = elements[bounds[at] : bounds[at + 1]], state.score
        k = np.int64(group[0])
        if action in (MERGE, FORCE_MERGE, REBUILD) and s.cluster[k].size == 0:
            continue
        if action == FILL:
            _place(s, group, _free_cluster(s.cluster, s.free, state))
        elif action == SWEEP:
            moves += _sweep(s, group, 2 if state.pool > state.window > 0 else 30)
        elif action == NUDGE:
            _place(s, group, BEST_OTHER)
            followed = _place(s, elements[bounds[at + 1] :], BEST)
            followed += _place(s, elements[: bounds[at]], BEST)
            while followed:
                followed = _place(s, elements, BEST)
        elif action <= FORCE_MERGE:
            while k >= 0:
                k = _merge(s, k, np.int64(action == FORCE_MERGE))
                moves += k >= 0
                if action == FORCE_MERGE:
                    break
        else:
            whole = action == IMPLANT
            k = _rebuild(s, NOWHERE if whole else k, group[: len(group) * whole])
        if action > NUDGE:
            _settle(s, score, k)
        least = score + TINY if action == NUDGE else score - TINY - 1e-12 * abs(score)
        if action >= NUDGE and state.score < least:
            _place(s, s.moved[: state.moved], BACK)
        for place in range(state.moved):
            s.element[s.moved[place]].origin = UNMOVED
        state.moved = 0
    return moves
