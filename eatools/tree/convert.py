"""Trees as tables and as SciPy linkage matrices."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eatools._checks import listed
from eatools._labels import repeated_names
from eatools.tree.arrays import tree_arrays
from eatools.tree.build import MEASURES, build_tree, native_values

_FIRST_COLUMNS = ("label", "parent", "height", "length", *MEASURES)


def to_frame(tree: nx.DiGraph) -> pd.DataFrame:
    """Return a table with one row for each node: the leaves, then the merges in order.

    The columns are ``label`` (missing for merges), ``parent`` and ``length`` (missing for the
    root), ``height``, ``size``, and whatever else the nodes carry: ``entropy``,
    ``cooccurrence``, ``support`` and the elements' coordinates.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.to_frame(ea.from_linkage([[0, 1, 0.5, 2]], ["a", "b"]))
         label  parent  height  length  size
    node
    0        a       2     0.0     0.5     1
    1        b       2     0.0     0.5     1
    2     None    <NA>     0.5     NaN     2
    """
    arrays = tree_arrays(tree)
    names = dict.fromkeys(name for data in arrays.data for name in data)
    columns = {name: _column([data.get(name) for data in arrays.data]) for name in names}
    columns["label"] = pd.Series([data.get("label") for data in arrays.data], dtype=object)
    parents = np.array(arrays.nodes)[arrays.parents[:-1]].tolist()
    columns["parent"] = pd.Series([*parents, None], dtype="Int64")
    columns["length"] = pd.Series([*branch_lengths(tree, arrays.nodes), np.nan], dtype=float)
    ordered = {name: columns.pop(name) for name in _FIRST_COLUMNS if name in columns} | columns
    return pd.DataFrame(ordered).set_axis(pd.Index(arrays.nodes, name="node"))


def _column(values: list[Any]) -> pd.Series:
    """Keep whole numbers and booleans as they are, although the merges have none."""
    kinds = set(map(type, values))
    if kinds in ({int, type(None)}, {bool, type(None)}):
        return pd.Series(pd.array(values))
    return pd.Series(values)


def branch_lengths(tree: nx.DiGraph, nodes: list[int]) -> list[float]:
    """List the length of the branch above each node but the last, which is the root."""
    lengths = {child: length for _, child, length in tree.edges(data="length")}
    for node, length in lengths.items():
        if length is None:
            raise ValueError(f"the branch above node {node} has no 'length'")
    return [float(lengths[node]) for node in nodes[:-1]]


def to_linkage(tree: nx.DiGraph) -> np.ndarray:
    """Return the tree as a SciPy linkage matrix, for ``fcluster``, ``clustermap`` and the like.

    Observation ``i`` of the matrix is element ``i`` of the sample array.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.to_linkage(ea.from_linkage([[0, 1, 0.5, 2]]))
    array([[0. , 1. , 0.5, 2. ]])
    """
    arrays = tree_arrays(tree)
    merges = np.array(arrays.merges, dtype=np.float64).reshape(-1, 2)
    return np.column_stack([merges, arrays.heights[arrays.n :], arrays.counts[arrays.n :]])


def from_linkage(linkage: ArrayLike, elements: Any = None) -> nx.DiGraph:
    """Make a tree from a SciPy linkage matrix, to cut, draw and export like our own.

    Parameters
    ----------
    linkage
        One row for each merge: the two children, the height and the size. A merge may not be
        lower than its children, as happens with centroid and median linkage.
    elements
        The names of the observations, ``0..n-1`` by default. A DataFrame gives the names in its
        index, and its columns become attributes of the leaves.

    Examples
    --------
    >>> import eatools as ea
    >>> from scipy.cluster.hierarchy import linkage
    >>> tree = ea.from_linkage(linkage([[0], [1], [5]]), ["a", "b", "c"])
    >>> ea.to_newick(tree)
    '(c:4,(a:1,b:1):3);'
    """
    matrix = _checked_linkage(linkage)
    n = len(matrix) + 1
    leaf_data = None
    if isinstance(elements, pd.DataFrame):
        elements, leaf_data = elements.index, dict(elements.items())
    names = native_values(range(n) if elements is None else elements)
    if len(names) != n:
        raise ValueError(f"the linkage joins {n:,} elements, but there are {len(names):,} names")
    index = pd.Index(names, tupleize_cols=False)
    if index.has_duplicates:
        raise ValueError(f"element names repeat: {listed(repeated_names(index))}")
    return build_tree(matrix[:, :2], matrix[:, 2], names, leaf_data=leaf_data)


def _checked_linkage(linkage: ArrayLike) -> np.ndarray:
    matrix = np.asarray(linkage, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[1] != 4:
        raise ValueError(f"a linkage matrix has 4 columns, but this has shape {matrix.shape}")
    n = len(matrix) + 1
    children, heights = matrix[:, :2], matrix[:, 2]
    _refuse_rows(~np.isfinite(matrix[:, :3]).all(axis=1), "has a missing or infinite value")
    known = (children >= 0) & (children < np.arange(n, 2 * n - 1)[:, None]) & (children % 1 == 0)
    _refuse_rows(~known.all(axis=1), "joins something that is no element or earlier merge")
    repeated = pd.Index(children.ravel()).duplicated().reshape(-1, 2)
    _refuse_rows(repeated.any(axis=1), "joins a node that was already merged")
    _refuse_rows(heights < 0, "has a negative height")
    below = np.concatenate([np.zeros(n), heights])[children.astype(np.intp)].max(axis=1)
    _refuse_rows(
        heights < below * (1 - 1e-9),
        "is lower than one of its children; use a method other than centroid or median",
    )
    return matrix


def _refuse_rows(bad: Any, fault: str) -> None:
    if bad.any():
        raise ValueError(f"row {bad.argmax()} of the linkage matrix {fault}")
