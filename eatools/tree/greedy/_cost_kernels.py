"""Exact overlaps and costs of stored subsets."""

import numpy as np

from eatools._jit import routine, signed, unsigned
from eatools.tree._rule_kernels import block_overlap, entropy_terms, normalized_cost, paper_cost
from eatools.tree.greedy._vector_kernels import prefetch
from eatools.tree.greedy.state import NONE, ROUND_UP, Search, Subsets


@routine
def n_entries(edges: np.ndarray, slot: int) -> int:
    return edges[slot, -1] - edges[slot, 0]


@routine
def load(subsets: Subsets, slot: int) -> None:
    """Spread one subset's counts over all blocks, where other subsets can look them up."""
    tally, edges, blocks, dense = subsets.tally[0], subsets.edges, subsets.blocks, subsets.dense
    if tally.loaded == slot:
        return
    if tally.loaded == NONE or 16 * n_entries(edges, tally.loaded) > len(dense):
        for block in range(len(dense)):
            dense[block] = 0
    else:
        for at in range(unsigned(edges[tally.loaded, 0]), unsigned(edges[tally.loaded, -1])):
            dense[blocks[at]] = 0
    tally.loaded = slot
    for at in range(unsigned(edges[slot, 0]), unsigned(edges[slot, -1])):
        dense[blocks[at]] = subsets.counts[at]


@routine
def _overlap(subsets: Subsets, one: int, other: int) -> int:
    """Return the exact overlap; it is quickest to keep ``one`` the same from call to call."""
    for ahead in range(subsets.edges[other, 0], subsets.edges[other, -1], 16):
        prefetch(subsets.blocks, ahead)
        prefetch(subsets.counts, ahead)
    load(subsets, one)
    f, scale, total = subsets.fixed.xlogx, subsets.fixed.scale, 0
    for at in range(unsigned(subsets.edges[other, 0]), unsigned(subsets.edges[other, -1])):
        a, c = subsets.dense[subsets.blocks[at]], subsets.counts[at]
        term = block_overlap(f, scale, a, c)
        total += signed(subsets.weights[subsets.blocks[at]] * term) if subsets.weighted else term
    return total


@routine
def evaluate(subsets: Subsets, search: Search, owner: int, other: int) -> float:
    """Return the exact cost of a union, and tighten the owner's row with it."""
    a, c = subsets.info[owner], subsets.info[other]
    mass, overlap = a.mass + c.mass, 0
    if a.row == NONE or search.rows[a.row, other] > 0:
        overlap = _overlap(subsets, owner, other)
        if a.row != NONE:
            search.rows[a.row, other] = (
                overlap + mass * subsets.error_per_mass + subsets.error
            ) * ROUND_UP
            search.row_info[a.row].work += n_entries(subsets.edges, other)
    ceiling, divisor = entropy_terms(
        subsets.normalized, subsets.fixed.logs, subsets.fixed.bits, a, c
    )
    if subsets.normalized:
        return normalized_cost(ceiling, overlap, subsets.fixed.exact)
    return paper_cost(ceiling, divisor, overlap)
