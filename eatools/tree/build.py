"""Turn a list of merges into the graph that users get."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eatools._checks import shown
from eatools.samples import prefixed
from eatools.tree.arrays import clade_sums
from eatools.tree.collector import collector_paused
from eatools.tree.rules import LINKAGE

# The names that nodes, exports and to_frame use for their own values.
MEASURES = ("height", "size", "entropy", "cooccurrence", "support")
OWN_NAMES = frozenset(("label", "members", "node", "parent", "length", *MEASURES))
_PANDAS_COLUMNS = (pd.Index, pd.Series, pd.api.extensions.ExtensionArray)
_NATIVE = frozenset((str, int, float, bool))


@collector_paused()
def build_tree(
    merges: ArrayLike,
    heights: ArrayLike,
    labels: Iterable[Any],
    *,
    method: str = LINKAGE,
    measures: Mapping[str, ArrayLike] | None = None,
    leaf_data: Mapping[Any, Any] | None = None,
) -> nx.DiGraph:
    """Build the tree of ``n`` elements from its ``n - 1`` merges, which are trusted.

    Parameters
    ----------
    merges
        Row ``m`` holds the two children of node ``n + m``, as in a SciPy linkage matrix.
    heights
        The height of each merge.
    labels
        The element names, for leaves ``0..n-1``.
    method
        The rule that made the merges.
    measures
        Further numbers for the nodes, ``2n - 1`` under each name.
    leaf_data
        Further attributes of the leaves, ``n`` values under each name. A name that the tree
        uses itself gets a prefix, so that ``height`` becomes ``element_height``.
    """
    names = native_values(labels)
    n = len(names)
    pairs = np.asarray(merges, dtype=np.int64).reshape(n - 1, 2)
    height = np.concatenate([np.zeros(n), np.asarray(heights, dtype=np.float64)])
    sizes = clade_sums(pairs, [1] * n)
    nodes: list[dict[str, Any]] = [{"label": name, "height": 0.0, "size": 1} for name in names]
    nodes += [{"height": h, "size": s} for h, s in zip(height[n:].tolist(), sizes[n:], strict=True)]
    for name, numbers in (measures or {}).items():
        for data, number in zip(nodes, np.asarray(numbers, float).tolist(), strict=True):
            data[name] = number
    for name, values in _leaf_columns(leaf_data or {}, n).items():
        for data, value in zip(nodes, values, strict=False):
            data[name] = value

    lengths = np.maximum(height[n:, None] - height[pairs], 0.0)  # rounding must not go negative
    tree = nx.DiGraph(root=2 * n - 2, method=method)
    # Filling the graph's own dicts takes a third of the time of add_nodes_from and add_edges_from.
    above: list[dict[int, Any]] = [{} for _ in nodes]
    below: list[dict[int, Any]] = [{} for _ in names]
    for parent, left, right, one, other in zip(
        range(n, 2 * n - 1), *pairs.T.tolist(), *lengths.T.tolist(), strict=True
    ):
        one = above[left][parent] = {"length": one}
        other = above[right][parent] = {"length": other}
        below.append({left: one, right: other})
    for store, values in ((tree._node, nodes), (tree._pred, above), (tree._succ, below)):
        store.update(enumerate(values))
    return tree


def graph_of(nodes: Sequence[int], attributes: Iterable[dict[Any, Any]]) -> nx.DiGraph:
    """Make a graph with no edges yet, copying each node's attributes."""
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)  # given pairs, networkx would raise and catch an error for each
    stored = dict(graph.nodes.data())
    for node, values in zip(nodes, attributes, strict=True):
        stored[node].update(values)
    return graph


def _leaf_columns(leaf_data: Mapping[Any, Any], n: int) -> dict[str, list[Any]]:
    given = {str(name) for name in leaf_data}
    columns: dict[str, list[Any]] = {}
    for original, values in leaf_data.items():
        name = str(original)
        if name in OWN_NAMES or name in columns:
            name = prefixed(name, {*given, *columns})
        columns[name] = native_values(values)
        if len(columns[name]) != n:
            raise ValueError(
                f"{shown(original)} has {len(columns[name]):,} values for {n:,} elements"
            )
    return columns


def native_values(values: Iterable[Any]) -> list[Any]:
    """List the values as plain Python objects."""
    if hasattr(values, "__array__") and not isinstance(values, _PANDAS_COLUMNS):
        array = np.asarray(values)
        # numpy lists nanosecond times as integers
        values = pd.Index(array) if array.dtype.kind in "mM" else array.tolist()
    return [value if type(value) in _NATIVE else native(value) for value in values]


def native(value: Any) -> Any:
    """Return a numpy or pandas scalar as the plain Python value; their missing marks as None."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Index([value])[0]
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Timestamp):
        return value.to_pydatetime(warn=False)
    if isinstance(value, pd.Timedelta):
        return value.to_pytimedelta()
    if isinstance(value, tuple):
        return tuple(native(part) for part in value)
    return value.item() if isinstance(value, np.generic) else value
