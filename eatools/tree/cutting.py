"""Read clusters off a tree, and make smaller trees from it."""

import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from eatools._checks import check_count, check_number, listed, shown
from eatools._errors import InputError, Keyword
from eatools.tree.arrays import TreeArrays, tree_arrays
from eatools.tree.build import graph_of
from eatools.tree.collector import collector_paused
from eatools.tree.labels import clade_name, leaf_attributes, leaf_classes, members
from eatools.tree.rules import HALFWAY, is_share


def leaves(tree: nx.DiGraph, node: int | None = None) -> list[Any]:
    """List the element names in the order of the dendrogram.

    Parameters
    ----------
    tree
        A tree from :func:`agglomerate`.
    node
        List only the leaves under this node.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.from_linkage([[0, 2, 0.1, 2], [1, 3, 0.5, 3]], ["a", "b", "c"])
    >>> ea.leaves(tree), ea.leaves(tree, 3)
    (['b', 'a', 'c'], ['a', 'c'])
    """
    arrays = tree_arrays(tree)
    position = arrays.root if node is None else arrays.position(node)
    return [arrays.labels[leaf] for leaf in arrays.leaves_under(position).tolist()]


def cut(
    tree: nx.DiGraph,
    k: int | None = None,
    *,
    height: float | None = None,
    min_size: int | None = None,
) -> pd.Series:
    """Cut a tree into clusters: by default at height 0.5, between always and never together.

    Under ``"normalized"`` that cut keeps the merges that lower the expected variation of
    information, so it is a point estimate. A tree by the paper's rule, or from
    :func:`from_linkage`, has no such height and needs ``k`` or ``height``.

    Parameters
    ----------
    tree
        A tree from :func:`agglomerate`.
    k
        The number of clusters. The last merges are undone until there are exactly ``k``, even
        where heights tie.
    height
        Instead of ``k``: keep the merges at or below this height.
    min_size
        Smaller groups are outliers: they get the label 0, and do not count towards ``k``.

    Returns
    -------
    pandas.Series
        The cluster of each element, numbered from 1 by falling size. Clusters of one size go in
        the order of the dendrogram.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.agglomerate(ea.from_labels([[1, 1, 1, 2, 2, 3]] * 2 + [[1, 1, 1, 1, 1, 2]]))
    >>> ea.cut(tree).tolist()
    [1, 1, 1, 2, 2, 3]
    >>> ea.cut(tree, k=2).tolist(), ea.cut(tree, k=2, min_size=2).tolist()
    ([1, 1, 1, 1, 1, 2], [1, 1, 1, 2, 2, 0])
    """
    arrays = tree_arrays(tree)
    if k is not None and height is not None:
        raise ValueError("give either k, the number of clusters, or height, not both")
    if k is None and height is None:
        if not is_share(arrays.method):
            raise ValueError(
                f"give either k, the number of clusters, or height: this tree's heights are not "
                f"shares, as its method is {shown(arrays.method)}"
            )
        height = HALFWAY
    smallest = 1 if min_size is None else check_count("min_size", min_size)
    # Outliers that never meet each other do not add up to a cluster.
    sizes = arrays.sizes.copy()
    for node in np.flatnonzero(arrays.never_meet[arrays.n :]).tolist():
        sizes[arrays.n + node] = sizes[list(arrays.merges[node])].max()
    large = sizes >= smallest
    tops = clades(arrays, k=None if k is None else _pieces(arrays, large, k), height=height)
    groups = _groups_that_meet(arrays, tops)
    if k is not None:
        _warn_if_arbitrary(k, large[groups].sum(), stacklevel=3)
    kept = np.repeat(large[tops], arrays.counts[tops]) & np.repeat(
        large[groups], arrays.counts[groups]
    )
    labels = _numbered(arrays, tops, kept)
    if min_size is not None:
        labels.attrs["unclustered"] = 0
    return labels


def _groups_that_meet(arrays: TreeArrays, tops: np.ndarray) -> np.ndarray:
    """Part the clades ``tops`` wherever they only join groups that never meet."""
    within = arrays.counts <= np.repeat(arrays.counts[tops], arrays.counts[tops])[arrays.starts]
    return _outermost(arrays, within & ~arrays.never_meet)


def _warn_if_arbitrary(clusters: int, groups: int, stacklevel: int) -> None:
    if 1 < clusters < groups:
        warnings.warn(
            f"the tree has {groups:,} groups that never meet, so which of them share one of "
            f"{clusters:,} clusters is arbitrary",
            stacklevel=stacklevel,
        )


def _by_height(arrays: TreeArrays) -> np.ndarray:
    """List the merges from first to last. A linkage matrix need not have its rows in that order."""
    heights = arrays.heights.tolist()
    for node, (left, right) in enumerate(arrays.merges, arrays.n):
        heights[node] = max(heights[node], heights[left], heights[right])  # despite rounding
    return np.argsort(heights[arrays.n :], kind="stable")


def _pieces(arrays: TreeArrays, large: np.ndarray, k: int) -> int:
    """Count the clades left when just enough merges are undone for ``k`` of them to be large."""
    k = check_count("k", k, maximum=arrays.n)
    gains = large[np.array(arrays.merges, np.intp).reshape(-1, 2)].sum(axis=1) - large[arrays.n :]
    found = np.cumsum([large[-1], *gains[_by_height(arrays)[::-1]]])
    if found.max() < k:
        raise InputError(
            f"no cut has {k:,} clusters that large, only up to {found.max():,}; lower ",
            Keyword("k"),
            " or ",
            Keyword("min_size"),
        )
    return int((found >= k).argmax()) + 1


def _numbered(arrays: TreeArrays, tops: np.ndarray, kept: np.ndarray) -> pd.Series:
    """Number the clades by the size of what is ``kept`` of them, which is in dendrogram order."""
    clade = np.repeat(np.arange(len(tops)), arrays.counts[tops])
    sizes = np.bincount(clade, kept * arrays.sizes[arrays.order])
    in_order = (np.argsort(np.argsort(-sizes, kind="stable")) + 1)[clade] * kept
    return pd.Series(in_order[arrays.starts[: arrays.n]], index=arrays.elements, name="cluster")


def clades(
    arrays: TreeArrays,
    *,
    k: int | None = None,
    height: float | None = None,
    max_size: int | None = None,
) -> np.ndarray:
    """Return the largest clades that meet any of the conditions, in dendrogram order.

    Every leaf is in exactly one of them. Groups that never meet make no clade of any size.
    """
    whole = np.zeros(arrays.root + 1, bool)
    if k is not None:
        made = arrays.n - check_count("k", k, maximum=arrays.n)
        whole[arrays.n + _by_height(arrays)[:made]] = True
    if height is not None:
        whole |= arrays.heights <= check_number("height", height, at_least=0)
    if max_size is not None:
        whole |= (arrays.sizes <= check_count("max_size", max_size)) & ~arrays.never_meet
    return _outermost(arrays, whole)


def _outermost(arrays: TreeArrays, whole: np.ndarray) -> np.ndarray:
    """Return the nodes that are leaves or ``whole``, and under no other such node."""
    candidates = np.flatnonzero(whole | (np.arange(len(whole)) < arrays.n))[::-1]
    # Going along the leaves, larger clades first, keep those that reach past all before them.
    candidates = candidates[np.argsort(arrays.starts[candidates], kind="stable")]
    stops = arrays.starts[candidates] + arrays.counts[candidates]
    return candidates[np.diff(np.maximum.accumulate(stops), prepend=0) > 0]


@collector_paused()
def collapse(
    tree: nx.DiGraph,
    k: int | None = None,
    *,
    height: float | None = None,
    max_size: int | None = None,
    labels: Any = None,
) -> nx.DiGraph:
    """Return a smaller tree in which whole clades are single leaves.

    With no condition, the clades of height 0 are collapsed: those that no sample splits.
    With several, a clade is collapsed if it meets any.

    Parameters
    ----------
    tree
        A tree from :func:`agglomerate`. It is not changed.
    k
        Collapse the ``k`` clusters of :func:`cut`.
    height
        Collapse the clades at or below this height.
    max_size
        Collapse the clades of at most this many elements. Groups that never meet stay apart.
    labels
        A class for each element, or the name of an element coordinate. The new leaves are then
        named by their counts, such as "50 setosa".

    Returns
    -------
    networkx.DiGraph
        A tree like any other, numbered afresh. Each leaf lists its elements in ``members``, and
        keeps its clade's ``height`` and ``size`` and the coordinates on which the members agree.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.from_linkage([[0, 2, 0, 2], [1, 3, 0.5, 3]], ["a", "b", "c"])
    >>> ea.leaves(ea.collapse(tree))
    ['b', 'a, c']
    """
    arrays = tree_arrays(tree)
    if k is None and height is None and max_size is None:
        height = 0
    classes = None if labels is None else leaf_classes(arrays, labels)
    found = clades(arrays, k=k, height=height, max_size=max_size)
    if k is not None:
        _warn_if_arbitrary(len(found), len(_groups_that_meet(arrays, found)), stacklevel=4)
    tops = found.tolist()
    tops.sort(key=lambda top: top if top < arrays.n else arrays.leaves_under(top).min())
    coordinates = leaf_attributes(arrays)
    new_leaves = {top: _clade_as_leaf(arrays, top, coordinates, classes) for top in tops}
    _make_names_unique(list(new_leaves.values()))
    return _tree_above(tree, arrays, new_leaves)


def _clade_as_leaf(
    arrays: TreeArrays, top: int, coordinates: list[str], classes: np.ndarray | None
) -> dict[str, Any]:
    data = {**arrays.data[top], "members": tuple(members(arrays, top))}
    if top >= arrays.n:
        data["label"] = clade_name(arrays, top, classes)
        rows = [arrays.data[leaf] for leaf in arrays.leaves_under(top).tolist()]
        for key in coordinates:
            if all(key in row and row[key] == rows[0][key] for row in rows):
                data[key] = rows[0][key]
    return data


def _make_names_unique(new_leaves: list[dict[str, Any]]) -> None:
    """Number repeats such as a second "2 setosa", which phylogeny tools would refuse."""
    taken = {str(data["label"]) for data in new_leaves if len(data["members"]) == 1}
    uses: Counter[str] = Counter()
    for data in new_leaves:
        if len(data["members"]) > 1:
            name = data["label"]
            while data["label"] in taken:
                uses[name] += 1
                data["label"] = f"{name} ({uses[name] + 1})"
            taken.add(data["label"])


def subtree(tree: nx.DiGraph, elements: Iterable[Any]) -> nx.DiGraph:
    """Return the smallest clade that holds all of ``elements``, as a tree of its own.

    Use it to look closely at one part of a large tree. Groups that never meet share no clade but
    the whole tree.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.from_linkage([[0, 2, 0.1, 2], [1, 3, 0.5, 3]], ["a", "b", "c"])
    >>> ea.to_newick(ea.subtree(tree, ["a", "c"]))
    '(a:0.1,c:0.1);'
    """
    arrays = tree_arrays(tree)
    if isinstance(elements, str) or not isinstance(elements, Iterable):
        raise TypeError("elements must be a list of element names")
    wanted = pd.Index(list(elements), tupleize_cols=False)
    if wanted.empty:
        raise ValueError("elements is empty: name at least one")
    found = arrays.elements.get_indexer(wanted)
    if (found < 0).any():
        raise ValueError(f"the tree has no leaf named {listed(wanted[found < 0])}")
    places = arrays.starts[found]
    holds = (arrays.starts <= places.min()) & (arrays.starts + arrays.counts > places.max())
    top = int(holds.argmax())
    if top >= arrays.n and arrays.never_meet[top]:
        top = arrays.root
    under = np.sort(arrays.leaves_under(top)).tolist()
    return _tree_above(tree, arrays, {leaf: arrays.data[leaf] for leaf in under})


@collector_paused()
def _tree_above(
    tree: nx.DiGraph, arrays: TreeArrays, new_leaves: dict[int, dict[str, Any]]
) -> nx.DiGraph:
    """Copy the merges that join the given positions, which become leaves ``0..n-1``."""
    numbers = {position: number for number, position in enumerate(new_leaves)}
    attributes, edges, children = list(new_leaves.values()), [], dict(tree.adjacency())
    for position, pair in enumerate(arrays.merges, arrays.n):
        if pair[0] in numbers and pair[1] in numbers:
            parent = numbers[position] = len(numbers)
            attributes.append(arrays.data[position])
            below = children[arrays.nodes[position]]
            edges += [(parent, numbers[child], below[arrays.nodes[child]]) for child in pair]
    smaller = graph_of(range(len(attributes)), attributes)
    smaller.add_edges_from(edges)
    smaller.graph.update(tree.graph, root=len(numbers) - 1)
    return smaller
