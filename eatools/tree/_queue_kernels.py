"""Keep the tournament of a queue in order."""

from eatools._jit import routine
from eatools.tree.queue import Queue


@routine
def pair_key(one: int, other: int) -> int:
    """Rank a pair by the tie rule: by its higher number, then by its lower."""
    return max(one, other) << 31 | min(one, other)


@routine
def set_key(queue: Queue, slot: int, cost: float, pair: int) -> None:
    queue.costs[slot], queue.pairs[slot] = cost, pair
    costs, pairs, winners = queue.costs, queue.pairs, queue.winners
    node = (len(winners) >> 1) + slot
    winners[node] = slot
    while node > 1:
        one, other = winners[node], winners[node ^ 1]
        node >>= 1
        first = costs[one] < costs[other] or (
            costs[one] == costs[other] and pairs[one] <= pairs[other]
        )
        # Both subsets of a pair may list it; the one just keyed must then win, or they take turns.
        winners[node] = one if first else other
