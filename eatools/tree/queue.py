"""The queue in which subsets wait by the cost of their cheapest pair."""

from typing import NamedTuple

import numpy as np


class Queue(NamedTuple):
    """A tournament over the slots, by cost and then by the numbers of the pair."""

    costs: np.ndarray
    pairs: np.ndarray
    winners: np.ndarray  # a binary heap's layout: the overall winner is at 1
    gone: np.ndarray


def new_queue(n_slots: int, bounds: np.ndarray | None = None) -> Queue:
    """Make a queue whose first slots have these lower bounds. The last slot stands for none."""
    costs, size = np.full(n_slots, np.inf), 1 << (n_slots - 1).bit_length()
    winners = np.full(2 * size, n_slots - 1, np.int32)
    if bounds is not None:
        costs[: len(bounds)], winners[size : size + len(bounds)] = bounds, np.arange(len(bounds))
        while size > 1:
            one, other = winners[size : 2 * size].reshape(-1, 2).T
            winners[size // 2 : size] = np.where(costs[one] <= costs[other], one, other)
            size //= 2
    return Queue(costs, np.zeros(n_slots, np.int64), winners, np.zeros(n_slots, bool))
