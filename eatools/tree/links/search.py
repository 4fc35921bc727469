"""Drive the search: few pairs of elements ever meet, so keep the overlap of each that does."""

import numpy as np

from eatools._parallel import progress_bar, spans
from eatools.tree.incidence import Incidence
from eatools.tree.links.state import new_links
from eatools.tree.queue import new_queue

_FEWEST_BLOCKS_PER_SAMPLE = 64
_MOST_BLOCK_MATES = 100
_MOST_ENTRIES = 2**31 - 1
_STEPS_AT_ONCE = 4096


def linked_merges(
    incidence: Incidence, elements: np.ndarray, copies: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Merge subsets 0..m-1, each ``copies`` of one of ``elements``, while any share a block.

    Returns None if blocks are too large, or too many pairs meet, for this search to suit.
    """
    table = incidence.blocks.reshape(len(incidence.starts) - 1, -1)
    if len(incidence.weights) < _FEWEST_BLOCKS_PER_SAMPLE * table.shape[1]:
        return None
    table = table[elements]
    sizes = np.bincount(table.ravel(), minlength=len(incidence.weights))
    if sizes @ sizes > _MOST_BLOCK_MATES * table.size or table.size > _MOST_ENTRIES:
        return None
    from eatools.tree.links._link_kernels import advance, link

    count, places = len(elements), -np.maximum(sizes, 1).astype(np.int32)
    links, queue = new_links(incidence, sizes[sizes > 1], copies), new_queue(count + 1)
    space = np.zeros(count), np.empty(count, np.int64)
    for slots in spans(count, _STEPS_AT_ONCE):
        if not link(links, queue, table, incidence.weights, places, slots, space):
            return None
    with progress_bar(count - 1, "merging") as bar:
        while advance(links, queue, _STEPS_AT_ONCE):
            bar.update(int(links.tally[0]["merges"]) - bar.n)
    made = links.tally[0]["merges"]
    return links.merges[:made], links.heights[:made]
