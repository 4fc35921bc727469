"""Check a tree and lay it out as flat arrays, so that nothing has to recurse over it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from eatools._checks import shown
from eatools.tree.collector import collector_paused
from eatools.tree.rules import HEIGHT_LABELS, LINKAGE, NEVER_MEET, is_share


def clade_sums(merges: Any, leaves: list[Any]) -> list[Any]:
    """Add up a value of the leaves for every node. ``merges`` has a row of children for each."""
    sums = list(leaves)
    pairs = zip(*merges.T.tolist(), strict=True) if isinstance(merges, np.ndarray) else merges
    for left, right in pairs:
        sums.append(sums[left] + sums[right])
    return sums


@dataclass(frozen=True)
class TreeArrays:
    """A binary tree by position: ``n`` leaves, then the merges in the order they were made.

    Positions equal node numbers, except in a subgraph that a user has cut out of a tree.
    """

    nodes: list[int]
    data: list[dict[str, Any]]
    merges: list[tuple[int, int]]
    heights: np.ndarray
    method: str

    @property
    def height_label(self) -> str:
        """What the heights measure, in words for an axis."""
        return HEIGHT_LABELS.get(self.method, HEIGHT_LABELS[LINKAGE])

    @cached_property
    def never_meet(self) -> np.ndarray:
        """Which nodes only join, in no meaningful order, groups that share no block."""
        return (self.heights >= NEVER_MEET) & is_share(self.method)

    @property
    def n(self) -> int:
        """The number of leaves."""
        return len(self.merges) + 1

    @property
    def root(self) -> int:
        """The position of the root."""
        return len(self.nodes) - 1

    @cached_property
    def labels(self) -> list[Any]:
        """The name of each leaf."""
        return [data["label"] for data in self.data[: self.n]]

    @cached_property
    def elements(self) -> pd.Index:
        """The names of the leaves, as an index."""
        mixed = len(set(map(type, self.labels))) > 1  # pandas would make 1 and 2.5 both floats
        return pd.Index(
            self.labels, name="element", dtype=object if mixed else None, tupleize_cols=False
        )

    @cached_property
    def parents(self) -> np.ndarray:
        """The position of each node's parent; -1 for the root."""
        parents = np.full(self.root + 1, -1)
        children = np.array(self.merges, dtype=np.intp).ravel()
        parents[children] = np.repeat(np.arange(self.n, self.root + 1), 2)
        return parents

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of leaves under each node."""
        return np.array(clade_sums(self.merges, [1] * self.n))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of elements under each node, which exceeds ``counts`` once collapsed."""
        counts = self.counts.tolist()
        return np.array([data.get("size", n) for data, n in zip(self.data, counts, strict=True)])

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each node's leaves begin in ``order``."""
        counts, starts = self.counts.tolist(), [0] * (self.root + 1)
        for node, (left, right) in zip(range(self.root, 0, -1), self.merges[::-1], strict=False):
            starts[left] = starts[node]
            starts[right] = starts[node] + counts[left]
        return np.array(starts)

    @cached_property
    def order(self) -> np.ndarray:
        """The leaves as a dendrogram shows them."""
        return np.argsort(self.starts[: self.n])

    def leaves_under(self, position: int) -> np.ndarray:
        """Return the leaves of one clade, in dendrogram order."""
        start = self.starts[position]
        return self.order[start : start + self.counts[position]]

    def position(self, node: Any) -> int:
        """Return the position of a node number."""
        try:
            return self.nodes.index(node)
        except ValueError:
            raise ValueError(
                f"the tree has no node {shown(node)}; nodes are numbered "
                f"{self.nodes[0]} to {self.nodes[-1]}"
            ) from None


def method_of(tree: nx.DiGraph) -> str:
    """Return the rule that made a tree. Trees stored without one came from the paper's."""
    return tree.graph.get("method", LINKAGE if "height_name" in tree.graph else "paper")


@collector_paused()
def tree_arrays(tree: Any) -> TreeArrays:
    """Check that ``tree`` is a binary tree as ``agglomerate`` makes them, and flatten it."""
    if not isinstance(tree, nx.DiGraph):
        raise TypeError(
            f"tree must be a networkx DiGraph, not {type(tree).__name__}; "
            "make one with ea.agglomerate(z) or ea.from_linkage(matrix)"
        )
    if not len(tree):
        raise ValueError("the tree is empty")
    for node in tree:
        if type(node) is not int and not isinstance(node, np.integer | int):
            raise ValueError(
                f"a tree's nodes are whole numbers, but this one has {shown(node)}; "
                "read GraphML files with ea.read_tree"
            )
    children, attributes = dict(tree.adjacency()), dict(tree.nodes.data())
    inner = sorted(node for node, below in children.items() if below)
    nodes = sorted(node for node, below in children.items() if not below) + inner
    data = [attributes[node] for node in nodes]
    merges = _merges(nodes, [children[node] for node in inner])
    for position, values in enumerate(data):
        if "height" not in values or (position <= len(merges) and "label" not in values):
            lacking = "label" if "height" in values else "height"
            raise ValueError(f"node {nodes[position]} of the tree has no {lacking!r}")
    heights = np.array([values["height"] for values in data], dtype=np.float64)
    if not np.isfinite(heights).all():
        raise ValueError(f"node {nodes[np.isfinite(heights).argmin()]} has no finite height")
    return TreeArrays(nodes, data, merges, heights, method_of(tree))


def _merges(nodes: list[int], families: list[Any]) -> list[tuple[int, int]]:
    unclaimed = {
        node: position for position, node in enumerate(nodes[: len(nodes) - len(families)])
    }
    merges = []
    for position, children in enumerate(families, len(unclaimed)):
        node = nodes[position]
        if len(children) != 2:
            raise ValueError(f"a merge has two children, but node {node} has {len(children)}")
        left, right = children
        if left not in unclaimed or right not in unclaimed:
            raise ValueError(
                f"the graph is not a tree of merges: a child of node {node} has two parents, "
                "or a higher number than its parent"
            )
        merges.append((unclaimed.pop(left), unclaimed.pop(right)))
        unclaimed[node] = position
    if len(unclaimed) > 1:
        raise ValueError(f"the graph is not one tree: it has {len(unclaimed):,} roots")
    return merges
