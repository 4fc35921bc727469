"""The pairwise matrix in tree order, beside its dendrogram."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from eatools._checks import check_choice, listed
from eatools.plot._annotations import Annotation, keys_size, leaf_annotations
from eatools.plot._branches import Branches
from eatools.plot._margin import (
    SMALL,
    SMALLEST_NAME,
    Margin,
    name_size,
    shortened,
    size_in_points,
    text_width,
)
from eatools.plot.dendrograms import height_name
from eatools.plot.style import INK, get_axes, plain, write_cell_values
from eatools.plot.theme import SHADES
from eatools.samples import ELEMENT, compact
from eatools.stats import pairwise_entropy, pairwise_occurrence
from eatools.tree import agglomerate
from eatools.tree.arrays import TreeArrays, tree_arrays

MOST_ROWS = 1200  # about the pixels that the matrix covers in a saved figure
_MOST_NAMED_ROWS = 100
_TREE_WIDTH = 0.3  # as a share of the matrix
_STRIP_WIDTH = 10  # points
_BAR_LENGTH = 90


def heatmap(
    z: xr.DataArray,
    tree: nx.DiGraph | None = None,
    *,
    labels: Any = None,
    values: str | None = None,
    dendrogram: bool = True,
    names: bool | None = None,
    colors: Mapping[Any, Any] | None = None,
    cmap: Any = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often each pair of elements shares a block, in the order of the tree.

    Above 1,200 elements there are more rows than pixels, so only 1,200 evenly spaced rows and
    columns are computed, and no n x n matrix is made. To see a part in full, pass a
    :func:`~eatools.subtree`.

    Parameters
    ----------
    z
        A sample array.
    tree
        Its tree, or a subtree; by default ``agglomerate(z)``.
    labels
        Add a strip of colours for these: the name of an element coordinate, or one label per
        element (a Series is matched by name). A DataFrame, or a list of those, gives several.
    values
        "occurrence" for :func:`~eatools.pairwise_occurrence`, which is the default, or
        "entropy" for :func:`~eatools.pairwise_entropy`, the default for occurrence numbers.
    dendrogram
        Whether to draw the tree on the left.
    names
        Whether to name the rows. By default they are named if the names would be legible.
    colors
        Your own colours for some or all classes.
    cmap
        A matplotlib colour map for the matrix.
    legend
        Whether to explain the colours of the labels.
    ax
        Where to draw; by default a new figure that suits the number of elements.

    Examples
    --------
    >>> import eatools as ea
    >>> ax = ea.plot.heatmap(ea.datasets.seven_elements())
    >>> ax.images[0].get_array().shape
    (7, 7)
    """
    samples = compact(z)
    if values is None:
        values = "occurrence" if samples.base is None else "entropy"
    check_choice("values", values, ("occurrence", "entropy"))
    tree = agglomerate(z) if tree is None else tree
    arrays = tree_arrays(tree)
    annotations = leaf_annotations(arrays, labels, colors, samples.elements)
    matrix = _ordered_matrix(z, samples.elements, arrays, values)

    n = arrays.n
    elements = [arrays.labels[leaf] for leaf in arrays.order.tolist()]
    share = 1.01 + _TREE_WIDTH * dendrogram
    if ax is None:
        named = n <= _MOST_NAMED_ROWS if names is None else names
        ax, room = _new_axes(elements if named else [], annotations, share)
    else:
        width, height = size_in_points(get_axes(ax))
        room = max(1, min((width - _STRIP_WIDTH * len(annotations)) / share, height))
        named = name_size(room, n) >= SMALLEST_NAME if names is None else names

    image, title = _draw_matrix(ax, matrix, n, values, samples.is_partition, cmap)
    _draw_left_side(ax, tree if dendrogram else None, arrays, annotations, _STRIP_WIDTH / room * n)
    margin = Margin(ax)
    if named:
        size = max(name_size(room, n), 1)
        margin.names(elements, size)
        if _names_columns(elements):
            texts = [plain(name) for name in elements]
            ax.set_xticks(range(n), texts, size=size, rotation=90 * (max(map(len, texts)) > 2))
    if room / n >= 24:
        write_cell_values(image, np.arange(n), np.arange(n))
    margin.colorbar(image, title, length=min(_BAR_LENGTH, room))
    for annotation in annotations if legend else ():
        annotation.explain(margin)
    return ax


def _names_columns(names: list[Any]) -> bool:
    """The columns repeat the rows, so they are named only where that takes little room."""
    return len(names) <= 40 and all(len(str(name)) <= 20 for name in names)


def _new_axes(names: list[Any], annotations: list[Annotation], share: float) -> tuple[Axes, float]:
    """Make a figure that suits the names and legends; give also the matrix's side in points."""
    n = len(names)
    keys_width, keys_height = keys_size(annotations)
    side = max(3, min(2 + 0.13 * n, 4.8), 0.066 * n) if names else 4.8
    side = max(side, keys_height + (_BAR_LENGTH + 16) / 72)
    names_width = text_width(list(map(shortened, names)), name_size(72 * side, n or 1)) / 72
    width = side * share + _STRIP_WIDTH / 72 * len(annotations) + names_width + max(keys_width, 0.6)
    below = max(0.5, names_width * _names_columns(names), 0.8 * (len(annotations) > 1))
    return get_axes(None, (width + 0.35, side + below + 0.15)), 72 * side


def _ordered_matrix(z: xr.DataArray, elements: Any, arrays: TreeArrays, values: str) -> np.ndarray:
    if arrays.sizes[-1] > arrays.n:
        raise ValueError("a heatmap has a row for each element, so pass the tree before collapse")
    found = elements.to_flat_index().get_indexer(arrays.elements)
    if (found < 0).any():
        raise ValueError(
            f"the tree has leaves that are not elements of z: {listed(arrays.elements[found < 0])}"
        )
    rows = min(arrays.n, MOST_ROWS)
    shown = arrays.order[((np.arange(rows) + 0.5) * arrays.n / rows).astype(int)]
    pairwise = pairwise_occurrence if values == "occurrence" else pairwise_entropy
    return pairwise(z.isel({ELEMENT: found[shown]})).to_numpy()


def _draw_matrix(
    ax: Axes, matrix: np.ndarray, n: int, values: str, is_partition: bool, cmap: Any
) -> tuple[Any, str]:
    if values == "entropy":
        title, top, default = "pairwise entropy (nats)", matrix.max() or 1, SHADES.reversed()
    else:
        title = "pairwise occurrence" if is_partition else "shared blocks"
        top, default = max(1, matrix.max()), SHADES
    image = ax.imshow(
        matrix,
        cmap=default if cmap is None else cmap,
        vmin=0,
        vmax=top,
        extent=(-0.5, n - 0.5, n - 0.5, -0.5),
        interpolation="nearest" if n <= 500 else "hanning",
        interpolation_stage="data",
    )
    ax.plot(np.array([0, n, n, 0, 0]) - 0.5, np.array([0, 0, n, n, 0]) - 0.5, color=INK, lw=0.5)[
        0
    ].set_clip_on(False)
    ax.set(xticks=[], yticks=[], frame_on=False, ylim=(n - 0.5, -0.5))
    ax.tick_params(axis="x", length=0, pad=2.5)
    ax.grid(False)
    return image, title


def _draw_left_side(
    ax: Axes,
    tree: nx.DiGraph | None,
    arrays: TreeArrays,
    annotations: list[Annotation],
    step: float,
) -> None:
    n = arrays.n
    branches = Branches(arrays, arrays.order)
    left = -0.5 - 0.01 * n - step * len(annotations)
    ax.set_xlim(left - _TREE_WIDTH * n * (tree is not None), n - 0.5)
    branches.draw_strips(ax, annotations, left, step)
    for place, annotation in enumerate(annotations):
        if len(annotations) > 1 and annotation.labels.name is not None:
            ax.annotate(
                plain(shortened(annotation.labels.name)),
                (left + (place + 0.6) * step, n - 0.5),
                xytext=(0, -3),
                textcoords="offset points",
                rotation=90,
                ha="center",
                va="top",
                size=SMALL - 1,
                annotation_clip=False,
            )
    if tree is not None:
        bounds = (left - _TREE_WIDTH * n, -0.5, _TREE_WIDTH * n, n)
        tree_axes = ax.inset_axes(bounds, transform=ax.transData)
        branches.draw(tree_axes, next(iter(annotations), None), right=-0.05 * branches.top)
        tree_axes.set_xlabel(height_name(tree).removeprefix("projection "), size=SMALL)
        tree_axes.tick_params(labelsize=SMALL - 1)
        tree_axes.set_facecolor("none")
