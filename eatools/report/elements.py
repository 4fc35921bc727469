"""The table with a row for each element, and the pictures of the tree that go with it."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools.estimate import Certainty, FeatureCertainty
from eatools.report.content import Explorer, Figure, Table
from eatools.report.findings import Findings
from eatools.samples import ELEMENT, compact, prefixed
from eatools.tree import tree_arrays

_TERMS = {
    "cluster": "The cluster that it belongs to.",
    "tree_group": "Its group when the tree is cut at height 0.5; 0 if it is alone there.",
    "features": "The features that it belongs to, each with the probability that it does.",
    "other_features": "Those that it is not given, but belongs to in 5% of the samples or more.",
    "n_features": "The number of its features.",
    "mean_n_blocks": "The number of blocks that it is in, on average.",
    "certainty": "How often the samples put it with the others in its cluster, from 0 to 1.",
    "runner_up": "The other cluster that it is most often with.",
    "runner_up_certainty": "How often that is.",
    "in_core": "Whether it is among the elements that nearly all samples group in the same way.",
    "mode_1": "Its cluster in the first mode, and likewise for the others.",
    "disagreement": "How differently two chains of the sampler place it, from 0 to 1.",
    "disputed": "Whether that difference is large, and more than chance.",
    "tree_position": "Its row in the tree.",
    "merge_height": "The height at which it first joins others there.",
}
_FEATURE_CERTAINTY = "The probability of the least sure statement about its features."
_LEAST_LISTED = 0.05
_MOST_NAMED_LEAVES, _WEDGES = 160, 40


def element_columns(found: Findings) -> dict[str, Any]:
    """Gather what the estimates say about each element."""
    columns: dict[Any, Any] = {}
    if isinstance(found.certainty, FeatureCertainty):
        cells, members = found.certainty.cells, found.certainty.table
        columns["features"] = _listed_cells(cells, members)
        columns["other_features"] = _listed_cells(cells, ~members & (cells >= _LEAST_LISTED))
    if found.certainty is not None:
        columns.update(found.certainty.elements.items())
    elif found._tree_groups is not None:
        columns["tree_group"] = found._tree_groups.to_numpy()
    if isinstance(found.certainty, Certainty) and found.core is not None:
        columns["in_core"] = found.certainty.elements.index.isin(found.core.labels.index)
    if found._several_modes is not None:
        columns.update(found._several_modes.labels.add_prefix("mode_").items())
    if found.diagnostics is not None and found.diagnostics.elements is not None:
        columns.update(found.diagnostics.elements[["disagreement", "disputed"]].items())
    return columns


def _listed_cells(cells: pd.DataFrame, chosen: pd.DataFrame) -> np.ndarray:
    """Word each row's chosen cells, as in "1 (0.98), 3 (0.60)"."""
    texts, values, names = np.full(len(cells), "", object), cells.to_numpy(), cells.columns.tolist()
    for row, column in np.argwhere(chosen.to_numpy()).tolist():
        texts[row] += f"{', ' if texts[row] else ''}{names[column]} ({values[row, column]:.2f})"
    return texts


def element_table(z: xr.DataArray, tree: nx.DiGraph, known: Mapping[str, Any]) -> Table:
    """Add each element's place in the tree to what is ``known``, then the array's coordinates."""
    arrays = tree_arrays(tree)
    columns = {name: getattr(values, "array", values) for name, values in known.items()}
    columns["tree_position"] = arrays.starts[: arrays.n] + 1
    columns["merge_height"] = arrays.heights[arrays.parents[: arrays.n]]
    terms = _TERMS | ({"certainty": _FEATURE_CERTAINTY} if "features" in known else {})
    terms, own = {name: terms[name] for name in columns if name in terms}, []
    for key, coord in z.coords.items():
        if coord.dims == (ELEMENT,) and (name := str(key)) != ELEMENT:
            name = prefixed(name, columns) if name in columns else name
            columns[name] = coord.compute().data  # .values turns zoned times into numbers
            own.append(name)
    return Table("elements", pd.DataFrame(columns, compact(z).elements), terms, own)


def explorer(z: xr.DataArray, tree: nx.DiGraph, labels: Any, elements: Table) -> Explorer:
    """Put the interactive view together with the pictures that stand in for it."""
    from eatools import plot

    n, style = z.sizes[ELEMENT], _colored_by(labels) if isinstance(labels, pd.Series) else {}
    rows = None if n <= _MOST_NAMED_LEAVES else _WEDGES
    wedges = " A wedge stands for a whole branch." if rows else ""
    thinned = f" It is thinned to {plot.MOST_CELLS} evenly spaced elements of {n:,}."
    shade = "the less often they are apart" if compact(z).base else "the more blocks they share"
    pictures = [
        Figure(
            "dendrogram",
            f"The tree. The nearer to 0 a group joins, the less the samples split it.{wedges}",
            lambda: plot.dendrogram(tree, max_leaves=rows, **style),
        ),
        Figure(
            "heatmap",
            f"Pairs of elements in the order of the tree: the darker, {shade}."
            + thinned * (n > plot.MOST_CELLS),
            lambda: plot.heatmap(z, tree, **style),
        ),
    ]
    return Explorer(z, tree, labels, elements, pictures)


def group_colors(names: pd.Index) -> dict[Any, str]:
    """Colour the first groups, which are the largest. The rest are drawn in grey."""
    from eatools import plot

    return dict(plot.class_colors(names[: plot.MOST_COLORED_CLUSTERS]))


def groups_by_size(labels: pd.Series) -> pd.Index:
    """List the clusters from the largest, without the label of unclustered elements."""
    sizes = labels[labels != labels.attrs.get("unclustered")].value_counts(sort=False)
    numbered = sizes.sort_index() if sizes.index.dtype.kind in "iuf" else sizes
    return numbered[numbered > 0].sort_values(ascending=False, kind="stable").index


def _colored_by(labels: pd.Series) -> dict[str, Any]:
    """Name the clusters so that a leaf reads "83 in cluster 2", and pool the smallest in grey."""
    names = groups_by_size(labels)
    chosen, noun = group_colors(names), str(labels.name).replace("_", " ")
    colors = {f"in {noun} {name}": color for name, color in chosen.items()}
    codes = pd.Index(list(chosen)).get_indexer(labels)
    for pooled, rows, color in (
        (f"in other {noun}s", (codes < 0) & labels.isin(names), "lightgrey"),
        (f"in no {noun}", ~labels.isin(names), "darkgrey"),
    ):
        if rows.any():
            codes[rows], colors[pooled] = len(colors), color
    pooled_labels = pd.Categorical.from_codes(codes, pd.Index(list(colors)))
    return {"labels": pd.Series(pooled_labels, labels.index), "colors": colors}
