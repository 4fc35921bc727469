"""Bound the overlap of 64 subsets (the lanes) with every other subset (the candidates).

The overlap of counts a and c in a block is f(a + c) - f(a) - f(c), with f(x) = x ln x. For small
candidates it is tabulated for every count, rounded up to a byte, so that one cache line serves
all lanes. For large ones a Hellinger distance bounds it.
"""

import math

import numpy as np

from eatools._jit import entry_point, popcount, routine, unsigned
from eatools.tree.greedy._vector_kernels import (
    MOST_LINES,
    add_lines,
    add_scaled,
    prefetch,
    store_levels,
)
from eatools.tree.greedy.state import (
    LANES,
    LARGE,
    LEVELS_AT_ONCE,
    ROUND_UP,
    TIER_SIZES,
    Bench,
    Subsets,
)

_FLOAT32_SLACK = 1 + 2e-5


@routine
def _spread_lanes(subsets: Subsets, lanes: np.ndarray, chunk: int, bench: Bench) -> None:
    """Lay the lanes' counts in this chunk out by block, and choose each lane's byte scale."""
    first, f = subsets.chunks[chunk], subsets.smooth_xlogx
    for lane in range(len(lanes)):
        peak, bit = 1.0, unsigned(1) << unsigned(lane)
        for at in range(subsets.edges[lanes[lane], chunk], subsets.edges[lanes[lane], chunk + 1]):
            block, count = unsigned(subsets.blocks[unsigned(at)] - first), subsets.counts[at]
            bench.tile[block, lane] = count
            bench.present[block] |= bit
            peak = max(peak, count)
        for tier in range(LARGE):
            a, c = int(peak), TIER_SIZES[tier]
            unit = (f[a + c] - f[a] - f[c]) / subsets.fixed.scale * subsets.weights[first] / 254.99
            bench.units[tier, lane] = unit
            for level in range(c, 2 * c):
                bench.per_unit[lane, level] = 1 / unit


@routine
def _fill_table(subsets: Subsets, chunk: int, low: int, high: int, bench: Bench) -> None:
    """Tabulate the overlap of every lane with the counts of levels ``low`` to ``high``.

    That is level 1 alone, or whole groups of eight.
    """
    first, table, stride = subsets.chunks[chunk], bench.table, len(bench.present) * LANES
    levels = np.uint32((1 << high) - (1 << low))
    for block in range(subsets.chunks[chunk + 1] - first):
        if bench.written[block] & levels:
            for level in range(low, high):
                line = unsigned(level * stride + block * LANES)
                for byte in range(unsigned(LANES)):
                    table[line + byte] = 0
        left, weight = bench.present[block], np.float32(subsets.weights[first + block])
        bench.written[block] = bench.written[block] & ~levels | (levels if left else 0)
        while left:
            lane = unsigned(popcount(~left & (left - unsigned(1))))
            left &= left - unsigned(1)
            overlaps = subsets.overlaps[unsigned(np.int32(bench.tile[block, lane]))]
            factors, at = bench.per_unit[lane], low * stride + block * LANES + bench.byte_of[lane]
            if low == 1:
                table[unsigned(at)] = np.int32(overlaps[1] * factors[1] * weight) + 1
            else:
                for level in range(low, high, LEVELS_AT_ONCE):
                    store_levels(table, at, stride, overlaps[level:], factors[level:], weight)
                    at += LEVELS_AT_ONCE * stride


@routine
def _add_table_sums(
    subsets: Subsets, chunk: int, candidates: np.ndarray, tier: int, bench: Bench, sums: np.ndarray
) -> None:
    """Add each candidate's lines of the table."""
    runs, lines, last = subsets.runs[chunk], subsets.lines, len(candidates) - 1
    first, units = subsets.chunks[chunk], bench.units[tier]
    for place in range(len(candidates)):
        soon = unsigned(candidates[min(place + 2, last)])
        for ahead in range(runs[soon, 0], runs[soon, 1], 16):
            prefetch(lines, ahead)
        for ahead in range((place + 2) * LANES, (place + 3) * LANES, 16):
            prefetch(sums, ahead)
        start, stop = runs[unsigned(candidates[place]), 0], runs[unsigned(candidates[place]), 1]
        while start < stop:
            end = min(stop, start + MOST_LINES)
            add_lines(bench.table, first, lines, start, end, units, sums[place])
            start = end


@routine
def _add_root_products(
    subsets: Subsets, chunk: int, candidates: np.ndarray, bench: Bench, sums: np.ndarray
) -> None:
    """Add each candidate's weighted sum of sqrt(a c) with every lane."""
    first, tile = subsets.chunks[chunk], bench.tile
    for block in range(subsets.chunks[chunk + 1] - first):
        if bench.present[block]:
            weight = np.float32(subsets.weights[first + block])
            for lane in range(LANES):
                tile[block, lane] = weight * np.sqrt(tile[block, lane])
    for place in range(len(candidates)):
        edges, total = subsets.edges[candidates[place]], sums[place]
        for at in range(unsigned(edges[chunk]), unsigned(edges[chunk + 1])):
            block = unsigned(subsets.blocks[at] - first)
            if bench.present[block]:
                add_scaled(tile[block], np.sqrt(np.float32(subsets.counts[at])), total)


@entry_point
def scan(
    subsets: Subsets,
    lanes: np.ndarray,
    candidates: np.ndarray,
    tiers: np.ndarray,
    chunks: np.ndarray,
    bench: Bench,
    sums: np.ndarray,
) -> None:
    """Sum over some chunks, for every (candidate, lane).

    Candidates ``tiers[t]:tiers[t + 1]`` are of tier t, and all from ``tiers[LARGE]`` on get the
    root product.
    """
    large = tiers[LARGE]
    for place in range(len(candidates)):
        for lane in range(LANES):
            sums[place, lane] = 0
    for chunk in chunks:
        _spread_lanes(subsets, lanes, chunk, bench)
        for tier in range(LARGE):
            start, stop, size = tiers[tier], tiers[tier + 1], TIER_SIZES[tier]
            # Tiers 0 to 2 share the first eight levels. Each group is read right after it is
            # filled, while it is still in the cache.
            low, high = size, 2 * size if start < stop else 0
            if size < LEVELS_AT_ONCE:
                low, high = (1, 2) if tiers[1] == tiers[3] else (0, LEVELS_AT_ONCE)
                high = high if tier == 0 and tiers[3] else 0
            if high:
                _fill_table(subsets, chunk, low, high, bench)
            _add_table_sums(subsets, chunk, candidates[start:stop], tier, bench, sums[start:stop])
        if large < len(candidates):
            _add_root_products(subsets, chunk, candidates[large:], bench, sums[large:])
        for block in range(subsets.chunks[chunk + 1] - subsets.chunks[chunk]):
            if bench.present[block]:
                bench.present[block] = 0
                for lane in range(LANES):
                    bench.tile[block, lane] = 0


@entry_point
def overlap_from_roots(
    roots: float, mass_a: float, size_a: float, mass_c: float, size_c: float
) -> float:
    """Turn a weighted sum of sqrt(a c) into an upper bound on the overlap.

    The first bound is tight where the counts are equal. The second holds because a weighted
    Jensen-Shannon divergence is at least kappa times the squared Hellinger distance.
    """
    log_a, log_c = math.log(1 + size_c / size_a), math.log(1 + size_a / size_c)
    kappa = min(size_a * log_a, size_c * log_c)
    distance = mass_a / size_a + mass_c / size_c - 2 * roots / math.sqrt(size_a * size_c)
    by_distance = (mass_a * log_a + mass_c * log_c) * (1 + 1e-9) - kappa * distance
    return max(0.0, min(2 * math.log(2.0) * roots, by_distance))


@entry_point
def collect(
    subsets: Subsets,
    lanes: np.ndarray,
    candidates: np.ndarray,
    large: int,
    sums: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Add up the partial ``sums``, and store lane l's bounds by slot in ``rows[targets[l]]``."""
    for start in range(0, len(candidates), 64):
        stop = min(start + 64, len(candidates))
        for part in range(1, len(sums)):
            for place in range(start, stop):
                add_scaled(sums[part, place], np.float32(1), sums[0, place])
        for lane in range(len(lanes)):
            row, a = rows[targets[lane]], subsets.info[lanes[lane]]
            factor = subsets.fixed.scale * _FLOAT32_SLACK
            for place in range(start, min(stop, large)):
                row[unsigned(candidates[place])] = sums[0, place, lane] * factor
            # Allow for one float32 rounding for each of the lane's blocks.
            factor *= 1 + (subsets.edges[lanes[lane], -1] - subsets.edges[lanes[lane], 0]) / 2**23
            for place in range(max(start, large), stop):
                roots, c = sums[0, place, lane] * factor, subsets.info[candidates[place]]
                row[candidates[place]] = ROUND_UP * overlap_from_roots(
                    roots, float(a.mass), float(a.size), float(c.mass), float(c.size)
                )
