"""Choose which clades to draw when there are only so many rows.

Trees are ladders: a cluster gathers its elements one at a time, and outliers join above all
clusters. Giving every branch down to some depth a row would spend the rows on those outliers. So
the tree is read as trunks, which follow the largest child of each fork, and side branches. A side
branch gets a row if it is large or stands well apart. The others stay inside their trunk's wedge
or, if they join above it, are loose, and share one row.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from eatools.tree import TreeArrays, is_share

_APART = 0.2  # the gap, as a share of the axis, that sets a clade apart
# A side branch breaks up the wedge above it. This many elements may come loose for each of its own:
_LOOSE_IF_APART, _LOOSE_IF_LARGE = 3, 0.5


class Rows(NamedTuple):
    """The clades that get a row each, and the loose ones, both in dendrogram order."""

    tops: np.ndarray
    loose: np.ndarray


class _Trunk(NamedTuple):
    nodes: list[int]  # from the top down
    sides: list[list[int]]  # what joins at each node but the last


def prune(arrays: TreeArrays, tops: np.ndarray, rows: int) -> Rows:
    """Fit the tree in ``rows`` rows without opening ``tops``."""
    if rows >= len(tops):
        return Rows(tops, tops[:0])
    trunks = _Trunks(arrays, tops)
    chosen = trunks.best_branches(rows)
    while True:
        for trim in (True, False):
            wedges, loose = trunks.outline(chosen, trim)
            if len(loose) <= min(rows - len(wedges), max(3, len(wedges) // 3)):
                wedges, loose = wedges + loose, []
            if len(wedges) + bool(loose) <= rows:
                return Rows(_in_order(arrays, wedges), _in_order(arrays, loose))
        chosen.pop()


def _in_order(arrays: TreeArrays, nodes: list[int]) -> np.ndarray:
    return np.array(sorted(nodes, key=arrays.starts.__getitem__), dtype=np.intp)


class _Trunks:
    def __init__(self, arrays: TreeArrays, tops: np.ndarray) -> None:
        self.arrays, self.closed = arrays, set(tops.tolist())
        self.scale = 1.0 if is_share(arrays.method) else arrays.heights.max() or 1.0
        self.sizes, self.heights = arrays.sizes.tolist(), arrays.heights.tolist()
        self.known: dict[int, _Trunk] = {}

    def trunk(self, top: int) -> _Trunk:
        if top not in self.known:
            nodes, sides = [top], []
            while (node := nodes[-1]) not in self.closed:
                *others, main = sorted(self.tines(node), key=self.sizes.__getitem__)
                nodes.append(main)
                sides.append(others)
            self.known[top] = _Trunk(nodes, sides)
        return self.known[top]

    def tines(self, fork: int) -> list[int]:
        """List the clades that a node joins, taking merges of equal height as one."""
        tines, stack = [], [fork]
        while stack:
            node = stack.pop()
            if node in self.closed or self.heights[node] < self.heights[fork]:
                tines.append(node)
            else:
                stack += self.arrays.merges[node - self.arrays.n]
        return tines

    def joins_at(self, node: int) -> float:
        return self.heights[node if node == self.arrays.root else self.arrays.parents[node]]

    def gap(self, nodes: list[int]) -> float:
        """Return how far a trunk's core, its most persistent clade, lies below where it joins."""
        gaps = self.joins_at(nodes[0]) - self.arrays.heights[nodes]
        mass = (self.arrays.sizes[nodes] - 1) * gaps
        return float(gaps[mass.argmax()]) if mass.any() else 0.0

    def best_branches(self, rows: int) -> list[int]:
        """List the root, then the side branches that most deserve a row: large and high ones."""
        chosen: list[int] = []
        waiting = [(0.0, self.arrays.root)]
        while waiting and len(chosen) < rows:
            chosen.append(heapq.heappop(waiting)[1])
            for side in self.worthy_sides(chosen[-1], rows):
                heapq.heappush(waiting, (-self.sizes[side] * self.joins_at(side) ** 2, side))
        return chosen

    def worthy_sides(self, top: int, rows: int) -> list[int]:
        total = self.sizes[-1]
        large, least = total / (2 * rows), max(2, math.log10(total))
        worthy, loosened = [], 0
        for node, sides in zip(*self.trunk(top), strict=False):
            for side in sides:
                size = self.sizes[side]
                apart = size >= least and self.gap(self.trunk(side).nodes) >= _APART * self.scale
                # Within a cluster, only a split into comparable parts is more than a detail.
                height, share = self.heights[node] / self.scale, size / self.sizes[node]
                major = size >= large and (height > 0.5 or (height > _APART / 2 and share >= 0.2))
                if (apart and loosened <= _LOOSE_IF_APART * size) or (
                    major and loosened <= _LOOSE_IF_LARGE * size
                ):
                    worthy.append(side)
                    loosened = 0
                elif height <= 0.5:  # higher ones are in no cluster anyway
                    loosened += size
        return worthy

    def outline(self, chosen: list[int], trim: bool) -> tuple[list[int], list[int]]:
        """End each chosen trunk in a wedge below its last chosen branch; list what is loose."""
        shown, wedges, loose = set(chosen), [], []
        for top in chosen:
            nodes, sides = self.trunk(top)
            end = max(
                (i + 1 for i, fork in enumerate(sides) if shown.intersection(fork)), default=0
            )
            if trim:
                end += self.outlying(nodes[end:])
            wedges.append(nodes[end])
            loose += [side for fork in sides[:end] for side in fork if side not in shown]
        return wedges, loose

    def outlying(self, nodes: list[int]) -> int:
        """Count the top merges of a trunk that would stretch its wedge and hide how tight it is."""
        heights, count = self.arrays.heights[nodes], 0
        if (gap := self.gap(nodes)) >= _APART * self.scale:
            count = int((heights > max(self.joins_at(nodes[0]) - gap / 2, self.scale / 2)).sum())
        if self.arrays.method == "paper":
            # By this rule a stranger raises a large group only a little, though many times over.
            steep = (heights[:-1] > 4 * heights[1:]) & (heights[:-1] > _APART / 4 * self.scale)
            steep &= self.arrays.sizes[nodes[1:]] >= 0.8 * self.sizes[nodes[0]]
            count = max([count, *(np.flatnonzero(steep) + 1).tolist()])
        return min(count, len(nodes) - 1)
