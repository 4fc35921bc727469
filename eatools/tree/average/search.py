"""Drive the chain: merge until a row is missing, make a batch of rows on all cores, repeat.

The rule is reducible: a union is never nearer to a third subset than the nearer of its parts. So
two subsets that are each other's nearest will merge whatever else happens, and merges can be
found in any order. Following neighbours keeps the work in one region, where a small cache of
rows serves.
"""

import heapq
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from eatools._parallel import n_threads, progress_bar
from eatools.samples import SampleSet
from eatools.tree.average import _chain_kernels as chaining
from eatools.tree.average.ceilings import observed_ceilings
from eatools.tree.average.state import BATCH, NONE, Chain, new_chain
from eatools.tree.sharing import Sharing, padded, sharing_of

_WORK_WORTH_A_THREAD = 4e6
_MOST_WORK_AT_ONCE = 2e9  # keeps Ctrl-C prompt


def average_merges(
    samples: SampleSet, elements: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge subsets 0..m-1, each ``copies`` of one of ``elements``, while any share a block."""
    layers = [sharing_of(samples, elements)]
    if samples.observed is not None:
        layers.append(observed_ceilings(samples, elements, layers[0]))
    chain = new_chain(copies, layers[0].own, len(layers), layers[0].exact)
    factors, work = copies.astype(float), sum(layer.work + 8 * len(copies) for layer in layers)
    listed, nearness = np.empty(BATCH + 1, np.int64), np.empty(BATCH + 1)
    with ThreadPoolExecutor(n_threads()) as pool, progress_bar(len(copies) - 1, "merging") as bar:
        while chaining.advance(chain) != NONE:
            slots = listed[: chaining.choose_batch(chain, listed, nearness)]
            counts = chain.slots["count"][slots]
            members = np.empty(counts.sum(), np.int64)
            chaining.assign_rows(chain, slots, members)
            parts = min(
                n_threads(), len(slots), 1 + int(len(members) * work / _WORK_WORTH_A_THREAD)
            )
            edges = np.arange(parts + 1) * len(slots) // parts
            stops = np.insert(counts.cumsum(), 0, 0)[edges]
            shares = [
                (chain, layers, slots[edges[i] : edges[i + 1]], members[stops[i] : stops[i + 1]])
                for i in range(parts)
            ]
            others = [pool.submit(_fill, *share, factors) for share in shares[1:]]
            _fill(*shares[0], factors)
            for other in others:
                other.result()
            bar.update(int(chain.tally[0]["merges"]) - bar.n)
    return _in_greedy_order(chain)


def _fill(
    chain: Chain, layers: list[Sharing], slots: np.ndarray, members: np.ndarray, copies: np.ndarray
) -> None:
    rows = np.arange(len(slots)).repeat(chain.slots["count"][slots])
    for number, layer in enumerate(layers):
        by_element = np.zeros((len(slots), padded(len(copies))))
        step = 1 + int(_MOST_WORK_AT_ONCE / (layer.work + 1))
        for start in range(0, len(members), step):
            some = members[start : start + step]
            layer.add(some, rows[start : start + step], copies[some], by_element)
        chaining.pool(chain, number, slots, by_element, copies)


def _in_greedy_order(chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    """Renumber the merges: always the cheapest whose parts exist, and ties by their numbers."""
    count, made = len(chain.slots), chain.tally[0]["merges"]
    parts, heights = chain.merges[:made].tolist(), chain.heights[count : count + made].tolist()
    waiting_for = {later: merge for merge, (_, later) in enumerate(parts)}
    numbers = list(range(count + made))
    ready = [(heights[merge], node, merge) for node, merge in waiting_for.items() if node < count]
    heapq.heapify(ready)
    order: list[int] = []
    while ready:
        node = count + heapq.heappop(ready)[2]
        numbers[node] = count + len(order)
        order.append(node - count)
        if (merge := waiting_for.get(node)) is not None:
            heapq.heappush(ready, (heights[merge], numbers[node], merge))
    return np.array(numbers)[chain.merges[order]], chain.heights[count:][order]
