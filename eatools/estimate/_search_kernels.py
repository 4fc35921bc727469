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

No kernel allocates, which lets numba drop reference counting. Passing the whole table, or reading
a field of it, is slow to compile. So only ``improve`` and ``_place`` receive it; the other kernels
take a few arrays, or are pasted into one of those two, at a single place.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from eatools._jit import kernel, signed, unsigned
from eatools.estimate._table import CLOSED, UNMOVED, Table

TINY = 1e-9
FILL, SWEEP, NUDGE, MERGE, FORCE_MERGE, IMPLANT, REBUILD = range(7)
NOWHERE, BEST, BEST_OTHER, BACK = signed(-1), signed(-2), signed(-3), signed(-4)
OWN, LIKELIEST, DENSE, SPARSE = range(4)  # the order in which an element weighs the clusters
_MOST_SCANNED, _MOST_RECENT = 512, 128
_REACH = 0.5  # a sweep revisits margins up to this part of the most that one move gained
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_rewrites": True}
inner = kernel(no_cpython_wrapper=True, fastmath={"reassoc"}, **_OPTIONS)
pasted = kernel(inline="always")


@inner
def _together(row: ndarray, other: ndarray, weights: ndarray) -> float:
    """Return the weight of the samples in which two rows hold the same value, other than 0."""
    total = 0.0
    for t in range(len(row)):
        weight = weights[t]
        total += weight if (row[t] == other[t]) & (row[t] != 0) else 0.0
    return total


@inner
def _dense_share(
    row: ndarray, counts: ndarray, extra: int, weights: ndarray, step: ndarray
) -> float:
    """Return a share of a dense cluster. ``extra`` is 1 if the element is not yet counted."""
    total = 0.0
    for t in range(len(row)):
        total += weights[t] * step[np.uint32(counts[row[t]] + extra)]
    return total


@inner
def _hidden_share(
    blocks: ndarray, i: int, k: int, ring: ndarray, mates: ndarray, weights: ndarray, step: ndarray
) -> float:
    """Return element i's share of a hidden cluster, by counting its ``mates`` in each sample."""
    row, j, total = blocks[i], ring[len(blocks) + k].after, 0.0
    for t in range(len(row)):
        mates[t] = 1
    while j < len(blocks):
        for t in range(len(row) * (j != i)):
            mates[t] += (row[t] == blocks[unsigned(j), t]) & (row[t] != 0)
        j = ring[j].after
    for t in range(len(row)):
        total += weights[t] * step[mates[t]]
    return total


@inner
def _observed_cost(
    observed: ndarray, seen: ndarray, extra: int, weights: ndarray, step: ndarray
) -> float:
    total = 0.0
    for t in range(len(observed)):
        total += weights[t] * step[np.uint32((seen[t] + extra) * observed[t])]
    return total


@inner
def _toll(observed: ndarray, tolls: ndarray) -> float:
    """Return, quickly, a little less than :func:`_observed_cost` for an element that joins."""
    total = none = np.float32(0)
    for t in range(len(observed)):
        toll = tolls[t]
        total += toll if observed[t] else none
    return 0.9999 * np.float64(total)


@inner
def _observe(
    observed: ndarray, seen: ndarray, tolls: ndarray, change: int, weights: ndarray, step: ndarray
) -> None:
    for t in range(len(observed)):
        seen[t] += change * observed[t]
    for t in range(len(observed)):
        tolls[t] = weights[t] * step[np.uint32(seen[t] + 1)]


@inner
def _recount(
    row: ndarray,
    counts: ndarray,
    gains: ndarray,
    k: int,
    change: int,
    weights: ndarray,
    step: ndarray,
) -> float:
    """Change dense cluster k's counts in an element's blocks, and return the element's share."""
    total = 0.0
    for t in range(len(row)):
        b = row[t]
        count, weight = counts[b], weights[t]
        total += weight * step[unsigned(count + (change > 0))]
        counts[b] = count = count + change * (b > 0)
        # Rounded up: single precision only nominates, so it cannot make the search cycle.
        gains[b, unsigned(k)] = 1.00001 * weight * step[unsigned(count + 1)]
    return total


@inner
def _relist(
    row: ndarray, block: ndarray, listed: ndarray, k: int, change: int, extra: int, step: ndarray
) -> float:
    """Return an element's share of listed cluster k, and change its counts by -1, 0 or 1."""
    total = 0.0
    for t in range(len(row)):
        here = block[row[t]]
        at = here.start
        while at < here.end and listed[unsigned(at)].cluster != k:
            at += 1
        if at < here.end or (change > 0 and row[t] > 0):
            found = listed[unsigned(at)]
            if at == here.end:
                found.cluster, found.count = k, 0
                here.end += 1
            total += here.weight * step[unsigned(found.count + extra)]
            found.count += change
            if found.count == 0:
                here.end -= 1
                last = listed[unsigned(here.end)]
                found.cluster, found.count = last.cluster, last.count
    return total


@inner
def _free_cluster(cluster: ndarray, n_dense: int, state: Any) -> int:
    """Return an empty cluster, a dense one if possible, or -1 when the cap is reached."""
    if state.clusters == len(cluster):
        return NOWHERE
    for k in range(n_dense):
        if cluster[k].size == 0:
            return k
    while cluster[cluster[state.free - 1].free].size:
        state.free -= 1
        cluster[cluster[state.free].free].is_stacked = False
    return cluster[state.free - 1].free


@inner
def _members(ring: ndarray, k: int, queue: ndarray, filled: int) -> int:
    """Append cluster k's elements to the queue, and return its new length."""
    i = ring[len(queue) + k].after
    while i < len(queue):
        queue[filled] = i
        filled += 1
        i = ring[i].after
    return filled


@kernel(no_cpython_wrapper=True, fastmath=True, **_OPTIONS)
def _hopes(gains: ndarray, row: ndarray, costs: ndarray, own: int, out: ndarray) -> float:
    """Set ``out = gains[row].sum(axis=0) - costs``, except at ``own``, and return its maximum."""
    for k in range(len(out)):
        out[k] = -costs[k] if k != own else np.float32(-CLOSED)
    none, one, last = np.uint32(0), unsigned(1), unsigned(len(row) - 1)
    for quad in range((len(row) + 3) >> 2):  # four rows to each pass; block 0 is all zeros
        t = unsigned(quad << 2)
        a, b = row[t], row[t + one] if t < last else none
        t += one + one
        c, d = row[t] if t <= last else none, row[t + one] if t < last else none
        for k in range(len(out)):
            out[k] += gains[a, k] + gains[b, k] + gains[c, k] + gains[d, k]
    top = np.float32(-CLOSED)
    for k in range(len(out)):
        top = out[k] if out[k] > top else top
    return np.float64(top)


@inner
def _nominate(cluster: ndarray, k: int, amount: float, found: int) -> int:
    """Add to cluster k's sum, and list it among the ``found`` rivals if it is new there."""
    rival = cluster[unsigned(k)]
    if rival.sum == 0:
        cluster[unsigned(found)].rival = k
        found += 1
    rival.sum += amount + 1e-300
    return found


@pasted
def _sparse_rivals(s: Table, i: int, most: float) -> int:
    """Nominate sparse clusters to which element i may add more than ``most``.

    Their ``sum`` is then at least i's share of them.
    """
    state, blocks, element, cluster, block = s.state, s.blocks, s.element, s.cluster, s.block
    weights, step, observed, listed, moved = s.weights, s.step, s.observed, s.listed, s.moved
    row, n_dense, found = blocks[i], len(s.counts), signed(0)
    # With no new cluster to be had, one that i never meets may be best.
    while most < 0 and found < _MOST_SCANNED and n_dense + found < len(cluster):
        found = _nominate(cluster, n_dense + found, CLOSED, found)
    for t in range(len(row) * (state.largest_sparse > state.largest_hidden)):
        here = block[row[t]]
        for at in range(here.start, here.end):
            entry = listed[unsigned(at)]
            share = here.weight * step[unsigned(entry.count + 1)]
            found = _nominate(cluster, signed(entry.cluster), share, found)
    if state.window and most < (1 - state.price) * step[state.largest_hidden + 1]:
        recent = state.moved if state.moved <= _MOST_RECENT else 0
        for at in range(-recent, state.window if state.window < state.pool else state.pool):
            j = moved[at + recent] if at < 0 else element[unsigned(element[i].place + at)].pool
            k = signed(element[unsigned(j)].label)
            size = cluster[k].size
            if k >= n_dense and size <= state.largest_hidden and cluster[k].sum == 0:
                # A share is at most the sum over pairs, so one member must pull its weight.
                share = size * step[2] * _together(row, blocks[unsigned(j)], weights)
                cost = state.price * step[unsigned(size + 1)]
                if share > most and len(observed):
                    cost = state.price * _toll(observed[i], s.tolls[k])
                if share - cost > most + TINY:
                    found = _nominate(cluster, k, CLOSED, found)
    return found


@pasted
def _best_cluster(s: Table, i: int, must_leave: bool) -> int:
    """Return the cluster, new or old, to which element i adds most, and note the margin."""
    state, cluster, counts, lanes, blocks = s.state, s.cluster, s.counts, s.lanes, s.blocks
    weights, step, observed, element = s.weights, s.step, s.observed, s.element[i]
    best = own = signed(element.label)
    row, most, margin = blocks[i], -CLOSED / 1e6, CLOSED
    top = _hopes(s.gains, row, s.costs, own, lanes)
    # A sample that sees two elements together sees them both, so cost >= price * share.
    scale = 1 - state.price if len(observed) else 1.0
    hope = scale * top if top > -CLOSED / 2 else -CLOSED
    for stage in range(4):
        found = signed(own >= 0 and not must_leave)
        if stage == LIKELIEST and state.clusters < len(cluster) and most != 0:
            margin = abs(most)
            if most < -TINY:
                best, most = _free_cluster(cluster, len(counts), state), 0.0
        if stage == SPARSE:
            bound = (1 - state.price) * step[state.largest_sparse + 1]
            found = _sparse_rivals(s, i, most) if state.largest_sparse and most < bound else 0
        elif stage != OWN:
            found = len(counts) * (hope > most)
            if stage == LIKELIEST and not found and most - hope < margin:
                margin = most - hope
        for at in range(found):
            k, share, gain = own, CLOSED, CLOSED
            if stage == SPARSE:
                k = signed(cluster[at].rival)
                share, size, cluster[k].sum = cluster[k].sum, cluster[k].size, 0
                gain = scale * share if len(observed) else share - state.price * step[size + 1]
                if k == own or size == 0:
                    continue
                gain = CLOSED if share >= CLOSED else gain
            elif stage != OWN:
                k, share = at, np.float64(lanes[at])
                gain = scale * share
                if (share == top) != (stage == LIKELIEST) or share < -CLOSED / 2:
                    continue
            if len(observed) and most < gain < CLOSED:
                gain = share - state.price * _toll(observed[i], s.tolls[k])
            if gain > most:  # so far a bound; now the gain itself
                size, extra = cluster[k].size, signed(k != own)
                if k < len(counts):
                    share = _dense_share(row, counts[k], extra, weights, step)
                elif size > state.largest_hidden:
                    share = _relist(row, s.block, s.listed, k, signed(0), extra, step)
                else:
                    share = _hidden_share(blocks, i, k, s.ring, s.met, weights, step)
                cost = step[unsigned(size + extra)]
                if len(observed):
                    cost = _observed_cost(observed[i], s.seen[k], extra, weights, step)
                gain = share - state.price * cost
            if abs(most - gain) < margin:
                margin = abs(most - gain)
            if gain > most + TINY:
                best, most = k, gain
    element.margin = margin
    return best


@pasted
def _shift(s: Table, i: int, k: int, change: int) -> float:
    """Add element i to cluster k (change 1) or take it out (-1); return the change in score."""
    state, blocks, ring, counts, observed = s.state, s.blocks, s.ring, s.counts, s.observed
    weights, step, clusters = s.weights, s.step, s.cluster
    cluster, head, link, extra = clusters[k], len(blocks) + k, ring[i], signed(change > 0)
    others, share = cluster.size + extra - 1, 0.0
    if change < 0:
        ring[link.before].after, ring[link.after].before = link.after, link.before
    if k < len(counts):
        share = _recount(blocks[i], counts[k], s.gains, k, change, weights, step)
        least = 0.0 if len(observed) else state.price * step[others + extra + 1]
        s.costs[k] = least if others + extra else CLOSED
    elif others < state.largest_hidden:
        share = _hidden_share(blocks, i, k, ring, s.met, weights, step) if others else 0.0
    else:
        # At the border between hidden and listed the others change sides too, while i is out.
        is_border = others == state.largest_hidden
        j = signed(ring[head].after)
        for turn in range(1 + others * is_border):
            is_own = turn == others * is_border * extra
            part = _relist(blocks[i if is_own else j], s.block, s.listed, k, change, extra, step)
            share, j = (part, j) if is_own else (share, signed(ring[j].after))
    cost = step[others + 1]
    if len(observed):
        own, seen = observed[i], s.seen[k]
        cost = _observed_cost(own, seen, extra, weights, step)
        _observe(own, seen, s.tolls[k], change, weights, step)
    cluster.size += change
    state.clusters += change * (others == 0)
    if k >= len(counts) and cluster.size > state.largest_sparse:
        state.largest_sparse = cluster.size
    if cluster.size == 0 and not cluster.is_stacked:
        clusters[state.free].free, cluster.is_stacked = k, True
        state.free += 1
    if change > 0:
        link.after, link.before = head, ring[head].before
        ring[link.before].after = ring[head].before = i
    return change * (share - state.price * cost)


@inner
def _place(s: Table, elements: ndarray, first: int, last: int, target: int) -> int:
    """Move ``elements[first:last]``, and return how many changed cluster.

    ``target`` is a cluster, NOWHERE, BACK where each came from, or its BEST or BEST_OTHER cluster.
    """
    state, moves = s.state, 0
    for at in range(first, last):
        i = signed(elements[at])
        element = s.element[i]
        own, k, score = signed(element.label), target, state.score
        if target == BACK:
            k = signed(element.origin)
        elif target < NOWHERE:
            k = _best_cluster(s, i, target == BEST_OTHER)
        if k != own:
            if element.origin == UNMOVED:
                element.origin, s.moved[state.moved] = own, i
                state.moved += 1
            for joins in range(own < 0, 1 + (k >= 0)):
                state.score += _shift(s, i, k if joins else own, 2 * joins - 1)
            element.label = k
            moves += 1
            if state.score - score > state.swing:
                state.swing = state.score - score
    return moves


@pasted
def _partner(s: Table, k: int, is_forced: bool) -> int:
    """Return the cluster that k does best to join, if that pays or is forced; else -1."""
    state, cluster, block, counts, listed = s.state, s.cluster, s.block, s.counts, s.listed
    blocks, weights, f, seen, met, queue = s.blocks, s.weights, s.f, s.seen, s.met, s.queue
    size, n_met, found = cluster[k].size, unsigned(0), signed(0)
    if k < len(counts) and size * len(weights) > len(block):
        for b in range(len(block)):
            block[b].tally, met[n_met] = counts[unsigned(k), b], b
            n_met += unsigned(block[b].tally > 0)
    else:
        for at in range(_members(s.ring, k, queue, signed(0))):
            for t in range(len(weights)):
                met[n_met] = blocks[unsigned(queue[at]), t]
                here = block[met[n_met]]
                if met[n_met]:
                    n_met += unsigned(here.tally == 0)
                    here.tally += 1
    for other in range(len(counts)):
        if cluster[other].size and other != k:
            total = 0.0
            for at in range(signed(n_met)):
                here = block[met[at]]
                ours, theirs = unsigned(here.tally), unsigned(counts[other, met[at]])
                total += here.weight * (f[ours + theirs] - f[ours] - f[theirs])
            found = _nominate(cluster, other, total, found)
    for at in range(signed(n_met)):
        here = block[met[at]]
        ours, here.tally = unsigned(here.tally), 0
        for place in range(here.start, here.end):
            entry = listed[unsigned(place)]
            if entry.cluster != k:
                theirs = unsigned(entry.count)
                total = here.weight * (f[ours + theirs] - f[ours] - f[theirs])
                found = _nominate(cluster, signed(entry.cluster), total, found)
    partner, most = NOWHERE, -CLOSED
    for at in range(found):
        other = signed(cluster[at].rival)
        rival = cluster[other]
        cost = TINY if len(seen) else f[size + rival.size] - f[size] - f[rival.size]
        for t in range(len(weights) * (len(seen) > 0)):
            ours, theirs = unsigned(seen[unsigned(k), t]), unsigned(seen[unsigned(other), t])
            cost += weights[t] * (f[ours + theirs] - f[ours] - f[theirs])
        gain, rival.sum = rival.sum / cost - state.price, 0
        if gain > most:
            partner, most = other, gain
    # Clusters far apart only fall back, unless their union makes room under the cap.
    hopeful = most > -0.6 * state.price or state.clusters == len(cluster)
    return partner if most > TINY or (is_forced and hopeful) else NOWHERE


@inner
def _shaken(
    moved: ndarray, n_moved: int, element: ndarray, cluster: ndarray, ring: ndarray, queue: ndarray
) -> int:
    """Queue the moved elements, and the rest of any cluster that changed by a tenth or more."""
    filled = signed(0)
    for at in range(n_moved):
        one = element[moved[at]]
        cluster[one.label].sum += one.label != one.origin
        cluster[one.origin].sum += one.label != one.origin
    for at in range(n_moved):
        home = cluster[element[moved[at]].label]
        if 10 * home.sum < home.size:
            queue[filled] = moved[at]
            filled += 1
    for at in range(2 * n_moved):
        one = element[moved[at >> 1]]
        k = signed(one.origin if at & 1 else one.label)
        if 10 * cluster[k].sum >= cluster[k].size:
            filled = _members(ring, k, queue, filled)
        cluster[k].sum = 0
    return filled


@inner
def _host(group: ndarray, element: ndarray, cluster: ndarray) -> int:
    """Return the cluster that is most inside the group, if more than half of it is; else -1."""
    host, shared = NOWHERE, 0.0
    for at in range(len(group)):
        cluster[element[group[at]].label].sum += 1
    for at in range(len(group)):
        k = signed(element[group[at]].label)
        if cluster[k].sum > shared and 2 * cluster[k].sum > cluster[k].size:
            host, shared = k, cluster[k].sum
        cluster[k].sum = 0
    return host


@inner
def _strays(group: ndarray, element: ndarray, queue: ndarray, queued: int, state: Any) -> int:
    """Shuffle the queued elements that are outside the group to the front, and count them."""
    strays = 0
    for at in range(len(group)):
        element[group[at]].marked = True
    for at in range(queued):
        if not element[queue[at]].marked:
            state.random = state.random * 48271 % 2147483647
            other, stray = state.random % (strays + 1), queue[at]
            queue[strays] = queue[other]
            queue[other] = stray
            strays += 1
    for at in range(len(group)):
        element[group[at]].marked = False
    return strays


@kernel(fastmath={"reassoc"}, **_OPTIONS)
def improve(s: Table, action: int, elements: ndarray, bounds: ndarray) -> int:
    """Apply an action to each group ``elements[bounds[j]:bounds[j + 1]]``.

    FILL makes it a cluster, and SWEEP moves its elements one by one. IMPLANT forces it to be a
    cluster, and NUDGE forces it out of its own and lets the other ``elements`` follow. The rest
    take clusters in place of elements: MERGE joins one to others while that pays, FORCE_MERGE joins
    it to one regardless, and REBUILD places its members anew. What is forced is a trial, undone if
    the score falls. SWEEP and MERGE return how many changes they made.
    """
    state, element, cluster, ring = s.state, s.element, s.cluster, s.ring
    moved, queue, n_dense, changes, zero = s.moved, s.queue, len(s.counts), 0, signed(0)
    for at in range(len(bounds) - 1):
        first, last, score = bounds[at], bounds[at + 1], state.score
        k, strays, target = signed(elements[first]), zero, BEST
        slack = TINY + 1e-12 * abs(score)

        # Force the change: the group goes to k, and k's other members to their target.
        if action in (FILL, IMPLANT):
            k = _host(elements[first:last], element, cluster) if action == IMPLANT else NOWHERE
            k, target = k if k >= 0 else _free_cluster(cluster, n_dense, state), BEST_OTHER
            if k < 0:  # the cap is reached, so a cluster must make room; a small one costs less
                k, other = state.random % len(cluster), (state.random >> 12) % len(cluster)
                k, target = k if cluster[k].size <= cluster[other].size else other, BEST
        elif action == NUDGE:
            k = BEST_OTHER
        else:
            last = first
        if action >= IMPLANT:
            strays = _strays(
                elements[first:last], element, queue, _members(ring, k, queue, zero), state
            )
        for turn in range(target != BEST, 3):
            some, start, stop = (elements, first, last) if turn == 1 else (queue, zero, strays)
            _place(s, some, start, stop, NOWHERE if turn == 0 else k if turn == 1 else target)

        # Let the others adapt: in a sweep, all and then the close calls; else, the neighbours.
        is_sweep, merges = action in (SWEEP, NUDGE), action in (MERGE, FORCE_MERGE)
        queued = zero
        for place in range(len(elements) * is_sweep):
            queue[queued] = elements[place]
            queued += not first <= place < last
        rounds = (2 if state.pool > state.window > 0 else 30) if is_sweep else 7
        for turn in range(len(cluster) if action == MERGE else rounds * (action != FILL)):
            if merges:
                is_forced = action == FORCE_MERGE and turn == 0
                partner = _partner(s, k, is_forced) if k >= 0 and cluster[k].size else NOWHERE
                if partner < 0:
                    break
                gone, k = (partner, k) if cluster[k].size > cluster[partner].size else (k, partner)
                changes += _place(s, queue, zero, _members(ring, gone, queue, zero), k)
                if action == MERGE:
                    continue
            if not is_sweep:
                queued = (
                    state.moved
                    if turn == 0
                    else _shaken(moved, state.moved, element, cluster, ring, queue)
                )
            before, state.swing = state.score, 0.0
            changes += _place(s, moved if turn == 0 and not is_sweep else queue, zero, queued, BEST)
            if is_sweep:
                close = zero
                for place in range(queued * (state.swing > 0)):
                    queue[close] = queue[place]
                    close += element[queue[place]].margin <= _REACH * state.swing
                queued = close
            if queued == 0 or abs(state.score - score) < slack:  # most trials just fall back
                break
            # When more rounds like this one would not make up for the loss, only a merge can.
            pace = (10 if state.clusters < len(cluster) else 3) * (state.score - before)
            merges = turn > 0 and not is_sweep and (pace <= 0 or pace <= score - state.score)

        if action not in (FILL, SWEEP, MERGE) and state.score < (
            score + TINY if action == NUDGE else score - slack
        ):
            _place(s, moved, zero, state.moved, BACK)
        for place in range(state.moved):
            element[moved[place]].origin = UNMOVED
        state.moved = 0
    return changes
