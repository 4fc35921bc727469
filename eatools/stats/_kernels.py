"""Compiled loops over labels and block lists."""

import math

import numpy as np

from eatools._jit import entry_point, kernel


@entry_point
def count_labels(labels: np.ndarray, tally: np.ndarray, totals: np.ndarray) -> None:
    """Count each sample's labels into its row of ``totals``.

    ``tally`` is zeros of shape (width + 1, 4). Row 0 takes -1, and with four columns a run of
    equal labels does not wait on one counter.
    """
    n_samples, n = labels.shape
    for t in range(n_samples):
        row = labels[t]
        for e in range(n):
            tally[np.uint32(row[e] + 1), e & 3] += 1
        for b in range(totals.shape[1]):
            lanes = tally[b + 1]
            totals[t, b] = lanes[0] + lanes[1] + lanes[2] + lanes[3]
            lanes[0] = lanes[1] = lanes[2] = lanes[3] = 0


@kernel
def list_blocks(labels: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Transpose labels into each element's list of blocks."""
    n_samples, n = labels.shape
    starts = np.zeros(n + 1, np.int64)
    for t in range(n_samples):
        for e in range(n):
            starts[e + 1] += labels[t, e] >= 0
    for e in range(n):
        starts[e + 1] += starts[e]
    items = np.empty(starts[n], np.int32)
    ends = starts.copy()
    for first in range(0, n_samples, 64):  # few enough rows to stay in the cache
        for e in range(n):
            end = ends[e]
            for t in range(first, min(first + 64, n_samples)):
                if labels[t, e] >= 0:
                    items[end] = t * width + labels[t, e]
                    end += 1
            ends[e] = end
    return starts, items


@kernel
def list_members(labels: np.ndarray, width: int, starts: np.ndarray) -> np.ndarray:
    """Sort each sample's elements by label, given where each block's list starts."""
    n_samples, n = labels.shape
    members = np.empty(starts[-1], np.int32)
    ends = starts.copy()
    for t in range(n_samples):
        for e in range(n):
            if labels[t, e] >= 0:
                b = t * width + labels[t, e]
                members[ends[b]] = e
                ends[b] += 1
    return members


@entry_point
def add_label_terms(
    labels: np.ndarray, terms: np.ndarray, growth: np.ndarray, counts: np.ndarray, out: np.ndarray
) -> None:
    """Do as :func:`add_block_terms` for labels, into a row for each sample or into one for all.

    ``terms`` and ``counts`` are (sample, 1 + block), with the first column for -1.
    """
    for t in range(len(labels)):
        row, own, count, sums = labels[t], terms[t], counts[t], out[t % len(out)]
        for e in range(len(row)):
            b = np.uint32(row[e] + 1)
            term = own[b]
            if len(growth):
                term *= growth[count[b]]
                count[b] += 1
            sums[e] += term


@entry_point
def add_block_terms(
    starts: np.ndarray,
    blocks: np.ndarray,
    shares: np.ndarray,
    terms: np.ndarray,
    rows: np.ndarray,
    growth: np.ndarray,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each block's term to its members, times what each adds to the block's count c.

    Given ``growth``, which tabulates it for whole counts, it is times what each adds to c ln c.
    """
    for e in range(len(starts) - 1):
        for at in range(starts[e], starts[e + 1]):
            b, added = blocks[at], shares[at] if len(shares) else 1.0
            if len(growth):
                before = counts[b]
                counts[b] = after = before + added
                added = x_log_x(after) - x_log_x(before) if len(shares) else growth[int(before)]
            out[rows[b], e] += terms[b] * added


@entry_point
def add_arrivals(
    labels: np.ndarray, weights: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    """Add a block's weight to ``out[e, k]`` if element e finds k members in it."""
    width = len(weights) // len(labels)
    for t in range(len(labels)):
        for e in range(len(out)):
            b = np.uint64(t * width + labels[t, e])
            if labels[t, e] >= 0 and sizes[b] < out.shape[1]:
                out[e, sizes[b]] += weights[b]
                sizes[b] += 1


@kernel
def fill_cuot(
    starts: np.ndarray,
    blocks: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    total: float,
    out: np.ndarray,
) -> None:
    """Add the elements in turn: a block that grows to k members adds its weight at k."""
    n_rows, n_steps, max_k = out.shape
    sizes = np.zeros(len(weights), np.int32)
    running = np.zeros((n_rows, max_k))
    reach = 0
    for step in range(n_steps):
        for at in range(starts[step], starts[step + 1]):
            b = blocks[at]
            if sizes[b] < max_k:
                running[rows[b], sizes[b]] += weights[b]
                sizes[b] += 1
                reach = max(reach, sizes[b])
        for row in range(n_rows):
            for k in range(reach):
                out[row, step, k] = running[row, k] / total


@kernel
def x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@kernel
def grow_subset(
    element: int,
    starts: np.ndarray,
    blocks: np.ndarray,
    shares: np.ndarray,
    member_starts: np.ndarray,
    member_ends: np.ndarray,
    members: np.ndarray,
    member_shares: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Add an element to a subset, and update what each outsider would add to sum of c ln c.

    The element leaves its blocks' member lists, so later steps have less to visit.
    """
    for at in range(starts[element], starts[element + 1]):
        b = blocks[at]
        before = counts[b]
        after = before + (shares[at] if len(shares) else 1.0)
        counts[b] = after
        own = x_log_x(after) - x_log_x(before)
        first, last = member_starts[b], member_ends[b] - 1
        member_ends[b] = last
        found = last
        if len(shares):
            for m in range(first, last + 1):
                x = member_shares[m]
                gains[members[m]] += weights[b] * (x_log_x(after + x) - x_log_x(before + x) - own)
                if members[m] == element:
                    found = m
            member_shares[found] = member_shares[last]
        else:
            change = weights[b] * (x_log_x(after + 1.0) - x_log_x(after) - own)
            for place in range(np.uint64(first), np.uint64(last + 1)):
                gains[np.uint32(members[place])] += change
                if members[place] == element:
                    found = np.int64(place)
        members[found] = members[last]
