"""From edge probabilities to one network, and from a network to a file."""

from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._atomic import PathLike, check_writable, write_text
from eatools._checks import check_number

REGULATOR, TARGET = "regulator", "target"
_LONG_SHOT = 0.25


def edge_matrix(scores: Any, name: str = "probabilities") -> pd.DataFrame:
    """Check a (regulator, target) DataArray, and return it as a frame."""
    if not isinstance(scores, xr.DataArray) or set(scores.dims) != {REGULATOR, TARGET}:
        raise TypeError(f"{name} must be a DataArray with the dimensions 'regulator' and 'target'")
    values = scores.transpose(REGULATOR, TARGET).to_numpy().astype(np.float64, copy=False)
    if np.isnan(values).any():
        raise ValueError(f"{name} has missing (NaN) values")
    return pd.DataFrame(values, scores.get_index(REGULATOR), scores.get_index(TARGET), copy=False)


def best_threshold(probabilities: np.ndarray) -> float:
    """Return the lowest probability to keep, so that the expected F score is greatest.

    On weak evidence that score favours long lists of guesses, so most of the edges kept must
    also be expected to be true, and none may be a long shot.
    """
    falling = np.sort(probabilities[probabilities >= _LONG_SHOT])[::-1]
    true, kept = falling.cumsum(), np.arange(1, len(falling) + 1)
    # A threshold keeps equal probabilities together.
    allowed = (2 * true > kept) & (np.diff(falling, append=0) < 0)
    if not allowed.any():
        return 1.0
    return float(falling[(allowed * true / (kept + probabilities.sum())).argmax()])


def select_edges(probabilities: xr.DataArray, threshold: float | None = None) -> nx.DiGraph:
    """Make one network from edge probabilities.

    Parameters
    ----------
    probabilities
        As :func:`edge_probabilities` returns.
    threshold
        Keep the edges that are at least this probable. By default it is chosen to give the best
        expected F score, which favours neither missed nor false edges, among the networks whose
        edges are each at least 0.25 probable and on average more likely true than false.

    Returns
    -------
    networkx.DiGraph
        All genes, and the chosen edges with their ``probability``. Edges are judged one at a
        time, so a gene may get more parents than any one draw of the network gives it.

    Examples
    --------
    >>> names = {"regulator": ["a", "b"], "target": ["a", "b"]}
    >>> list(select_edges(xr.DataArray([[0, 0.9], [0.1, 0]], names)).edges(data=True))
    [('a', 'b', {'probability': 0.9})]
    """
    matrix = edge_matrix(probabilities)
    values = matrix.to_numpy()
    if ((values < 0) | (values > 1)).any():
        raise ValueError("probabilities must lie between 0 and 1")
    if threshold is None:
        threshold = best_threshold(values)
    threshold = check_number("threshold", threshold, above=0, at_most=1)
    regulators, targets = matrix.index.tolist(), matrix.columns.tolist()
    network = nx.DiGraph()
    network.graph.update(probabilities.attrs, threshold=threshold)
    network.add_nodes_from(targets + regulators)
    network.add_edges_from(
        (regulators[j], targets[i], {"probability": float(values[j, i])})
        for j, i in np.argwhere(values >= threshold)
    )
    return network


def check_network(network: Any) -> nx.DiGraph:
    """Return ``network`` if it is a plain directed graph."""
    if not isinstance(network, nx.DiGraph) or network.is_multigraph():
        raise TypeError(f"network must be a networkx DiGraph, not {type(network).__name__}")
    return network


def edge_list(network: nx.DiGraph) -> pd.DataFrame:
    """List a network's edges and their attributes, the most probable first.

    Examples
    --------
    >>> edge_list(nx.DiGraph([("a", "b", {"probability": 0.5}), ("b", "c", {"probability": 1})]))
      regulator target  probability
    0         b      c          1.0
    1         a      b          0.5
    """
    edges = check_network(network).edges(data=True)
    rows = [{REGULATOR: regulator, TARGET: target, **data} for regulator, target, data in edges]
    table = pd.DataFrame(rows or None, columns=None if rows else [REGULATOR, TARGET])
    if "probability" in table:
        table = table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
    return table


def check_network_path(path: PathLike) -> bool:
    """Check that :func:`write_network` could write ``path``, and say whether it names GraphML."""
    from eatools.io import check_table_path

    if Path(path).suffix.lower() == ".graphml":
        check_writable(path)
        return True
    try:
        check_table_path(path)
    except ValueError as error:
        raise ValueError(f"{error}, or in '.graphml'") from None
    return False


def write_network(network: nx.DiGraph, path: PathLike) -> None:
    """Write a network as GraphML, or as a table of edges, leaving an old file whole on failure.

    Parameters
    ----------
    network
        Any directed graph.
    path
        Ending in ``.graphml`` (for Cytoscape, Gephi or networkx), or in ``.csv``, ``.tsv``,
        ``.xlsx`` or ``.parquet`` for the table of :func:`edge_list`.
    """
    from eatools.io import graph_to_graphml, write_table

    if check_network_path(path):
        write_text(path, graph_to_graphml(check_network(network)))
    else:
        write_table(edge_list(network), path, index=False)
