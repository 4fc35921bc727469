"""Put alike elements in the same tile, so that a search can pass over most tiles."""

import numpy as np

from eatools._jit import entry_point, unsigned
from eatools.tree.ladder.state import TILE

MOST_SAMPLES = 128  # that are compared; their count must fit in a byte


@entry_point
def gather_tiles(
    table: np.ndarray, order: np.ndarray, apart: np.ndarray, counts: np.ndarray
) -> None:
    """Reorder elements: one and those nearest to it, then the nearest left and its nearest...

    ``table`` has a row of bytes for each of the elements in ``order``, and is left alone.
    """
    for start in range(0, len(order) - TILE, TILE):
        seed, rest = table[order[start]], order[start:]
        for distance in range(len(counts)):
            counts[distance] = 0
        for place in range(len(rest)):
            row, differing = table[rest[place]], np.uint8(0)
            for sample in range(len(seed)):
                differing = np.uint8(differing + (row[sample] != seed[sample]))
            apart[place] = differing
            counts[differing] += 1
        radius, inside = 0, 0
        while inside + counts[radius] <= TILE:
            radius, inside = radius + 1, inside + counts[radius]
        # Those inside the radius come first, then enough on it, with one more as the next seed.
        taken = unsigned(0)
        for reach in (radius - 1, radius):
            for place in range(taken, unsigned(len(rest))):
                if apart[place] <= reach and taken <= TILE:
                    rest[taken], rest[place] = rest[place], rest[taken]
                    apart[place] = apart[taken]
                    taken += unsigned(1)


@entry_point
def sum_places(
    starts: np.ndarray, blocks: np.ndarray, elements: np.ndarray, sums: np.ndarray
) -> None:
    """Count each block's members among ``elements``, and add up their places in that list."""
    for place in range(len(elements)):
        for at in range(unsigned(starts[elements[place]]), unsigned(starts[elements[place] + 1])):
            sums[blocks[at]] += 1 + (place << 21)
