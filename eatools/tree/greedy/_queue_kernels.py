"""Find the cheapest pair. Bounds only decide what is looked at; exact costs choose."""

from typing import Any

import numpy as np

from eatools._jit import entry_point, routine, signed
from eatools.tree._queue_kernels import pair_key, set_key
from eatools.tree.greedy._cost_kernels import evaluate
from eatools.tree.greedy._shortlist_kernels import best_partner
from eatools.tree.greedy.state import BOUND, EXACT, NONE, Search, Subsets
from eatools.tree.queue import Queue


@routine
def enqueue(info: Any, partners: np.ndarray, queue: Queue, slot: int) -> int:
    """Key a subset by its best partner, as (cost, higher number, lower number)."""
    place = best_partner(info, partners, queue.gone)
    own, number = signed(info.number), signed(partners[place].number)
    set_key(queue, slot, partners[place].cost, pair_key(own, number))
    return place


@entry_point
def enqueue_all(info: np.ndarray, partners: np.ndarray, queue: Queue) -> None:
    for slot in range(len(partners)):
        enqueue(info[slot], partners[slot], queue, slot)


@routine
def cheapest(subsets: Subsets, search: Search, queue: Queue) -> tuple[int, int]:
    """Return the cheapest pair, or (owner, NONE) if an owner's horizon comes first."""
    while queue.costs[queue.winners[1]] < np.inf:
        owner = signed(queue.winners[1])
        info = subsets.info[owner]
        partners = search.partners[info.shortlist]
        best = partners[enqueue(info, partners, queue, owner)]
        if queue.winners[1] == owner:
            if best.kind != BOUND:
                return owner, signed(best.slot if best.kind == EXACT else NONE)
            lowest = evaluate(subsets, search, owner, signed(best.slot))
            best.cost, best.kind = lowest, EXACT
            for place in range(1, info.listed):
                entry = partners[place]
                if entry.cost <= lowest and not queue.gone[entry.slot]:
                    if entry.kind == BOUND:
                        entry.cost = evaluate(subsets, search, owner, signed(entry.slot))
                    lowest, entry.kind = min(lowest, entry.cost), EXACT
    return NONE, NONE
