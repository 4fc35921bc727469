"""One figure of a whole posterior."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import networkx as nx
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eatools._labels import aligned, row_names, split_column
from eatools._numeric import numeric_table
from eatools.plot._annotations import leaf_annotations
from eatools.plot._margin import SMALL, shortened, text_width
from eatools.plot.dendrograms import dendrogram
from eatools.plot.diagrams import block_count_varies, n_blocks
from eatools.plot.heatmaps import heatmap
from eatools.plot.points import scatter
from eatools.plot.theme import figure_size, font_size
from eatools.samples import compact
from eatools.tree import TreeArrays, agglomerate, tree_arrays

_MOST_NAMED_TWICE = 70  # above this, the heatmap panel has no room for names


@dataclass(frozen=True)
class Panels:
    """The figure that :func:`summary` drew, and its axes. A panel left out is None."""

    figure: Figure
    n_blocks: Axes | None
    dendrogram: Axes
    heatmap: Axes
    scatter: Axes | None

    def _ipython_display_(self) -> None:
        """Show nothing more in a notebook, which displays the figure by itself."""


def summary(
    z: xr.DataArray,
    tree: nx.DiGraph | None = None,
    *,
    labels: Any = None,
    data: Any = None,
    max_leaves: int = 30,
    colors: Mapping[Any, Any] | None = None,
    standardize: bool = True,
    **kwargs: Any,
) -> Panels:
    """Draw the number of blocks, the dendrogram and the pairwise heatmap side by side.

    Parameters
    ----------
    z
        A sample array. If all samples have the same number of blocks, or hold occurrence
        numbers, the histogram is left out.
    tree
        Its tree; by default ``agglomerate(z)``.
    labels
        Colour by these: one label per element (a Series is matched by name), or the name of an
        element coordinate or of a column of ``data``.
    data
        A numeric table with a row for each element, to add a :func:`scatter` panel.
    max_leaves
        The most rows in the dendrogram; see :func:`dendrogram`.
    colors
        Your own colours for some or all classes.
    standardize
        Give each column of ``data`` unit variance before taking principal components.
    **kwargs
        Passed to :func:`heatmap`, such as ``cmap``.

    Returns
    -------
    Panels
        With ``figure``, and the axes ``n_blocks``, ``dendrogram``, ``heatmap`` and ``scatter``.

    Examples
    --------
    >>> import eatools as ea
    >>> panels = ea.plot.summary(ea.datasets.seven_elements())
    >>> panels.n_blocks.get_xlabel()
    'number of blocks'
    """
    samples = compact(z)
    if isinstance(labels, str) and labels in getattr(data, "columns", ()):
        data, labels = split_column(data, labels)
    tree = agglomerate(z) if tree is None else tree
    arrays = tree_arrays(tree)
    data = None if data is None else _rows_of_leaves(data, samples.elements, arrays)
    annotations = leaf_annotations(arrays, labels, colors, samples.elements)
    labels = [annotation.labels for annotation in annotations] or None

    small = ["n_blocks"] * block_count_varies(z)
    names_width = text_width([shortened(name) for name in arrays.labels], font_size(SMALL)) / 72
    margins = font_size(2.4) + max(
        font_size(1), names_width * (2 if arrays.n <= _MOST_NAMED_TWICE else 1)
    )
    figure, axes = _layout(small + ["scatter"] * (data is not None), margins)
    if "n_blocks" in axes:
        n_blocks(z, ax=axes["n_blocks"])
    if data is not None:
        scatter(
            data,
            labels and labels[0],
            standardize=standardize,
            colors=colors,
            legend=False,
            ax=axes["scatter"],
        )
    dendrogram(
        tree,
        labels=labels,
        max_leaves=max_leaves,
        colors=colors,
        legend=False,
        ax=axes["dendrogram"],
    )
    heatmap(z, tree, labels=labels, dendrogram=False, colors=colors, ax=axes["heatmap"], **kwargs)
    for name in ("n_blocks", "scatter"):
        if name in axes:
            axes[name].tick_params(labelsize=font_size(SMALL))
    axes["dendrogram"].tick_params(axis="x", labelsize=font_size(SMALL))
    return Panels(
        figure, axes.get("n_blocks"), axes["dendrogram"], axes["heatmap"], axes.get("scatter")
    )


def _rows_of_leaves(data: Any, elements: pd.Index, arrays: TreeArrays) -> pd.DataFrame:
    frame = numeric_table(data)
    if row_names(data) is None:
        frame = aligned(frame.to_numpy(), elements, "data")
    return aligned(frame, arrays.elements, "data")


def _layout(small: list[str], margins: float) -> tuple[Figure, dict[str, Axes]]:
    import matplotlib.pyplot as plt

    widths = [2.3] * bool(small) + [2.6, 4.3]
    # Alone in its column, a small panel would be stretched, so "." keeps the space below empty.
    rows = (
        [[name, "dendrogram", "heatmap"] for name in [*small, "."][:2]]
        if small
        else [["dendrogram", "heatmap"]]
    )
    width, height = figure_size(sum(widths), 4.8)
    figure = plt.figure(figsize=(width + margins, height), layout="constrained")
    axes = figure.subplot_mosaic(rows, width_ratios=widths, gridspec_kw={"wspace": 0.05})  # type: ignore[arg-type]
    for letter, name in zip("abcd", [*small, "dendrogram", "heatmap"], strict=False):
        axes[name].spines[["top", "right"]].set_visible(False)
        axes[name].set_title(letter, loc="left", weight="bold")
    axes["heatmap"].set_anchor("NW")
    return figure, axes
