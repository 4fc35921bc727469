"""The pairwise matrix in tree order, beside its dendrogram."""

import textwrap
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from eatools._checks import check_choice, listed
from eatools._labels import aligned, with_names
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
from eatools.plot._matrix import PER_CELL, draw_matrix, evenly_spaced, sets_scale
from eatools.plot.style import get_axes, new_axes, plain
from eatools.plot.theme import color_map, figure_size, font_size, ink, line_width
from eatools.samples import ELEMENT, compact
from eatools.stats import pairwise_entropy, pairwise_occurrence
from eatools.tree import TreeArrays, agglomerate, tree_arrays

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
    legend: bool = True,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw how often each pair of elements shares a block, in the order of the tree.

    Above 600 elements there are more rows than pixels, so only 600 evenly spaced rows and
    columns are computed, and no n x n matrix is made. To see a part in full, pass a
    :func:`~eatools.subtree`. Pairs that no sample observes together get a colour of their own.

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
    legend
        Whether to explain the colours of the labels.
    ax
        Where to draw; by default a new figure that suits the number of elements.
    **kwargs
        Passed to :func:`seaborn.heatmap`, such as ``cmap``, ``vmax`` or ``annot``. A matrix
        for ``annot`` or ``mask`` is matched by its names, or else taken in the order drawn.

    Examples
    --------
    >>> import eatools as ea
    >>> ax = ea.plot.heatmap(ea.datasets.seven_elements())
    >>> ax.collections[0].get_array().shape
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
    share, strip = 1.01 + _TREE_WIDTH * dendrogram, font_size(_STRIP_WIDTH)
    if ax is None:
        named = n <= _MOST_NAMED_ROWS if names is None else names
        ax, room = _new_axes(elements if named else [], annotations, share)
    else:
        width, height = size_in_points(get_axes(ax))
        room = max(1, min((width - strip * len(annotations)) / share, height))
        named = name_size(room, n) >= SMALLEST_NAME if names is None else names

    for name in PER_CELL:
        if isinstance(cells := with_names(kwargs.get(name)), pd.DataFrame):
            order = arrays.elements[arrays.order]
            kwargs[name] = aligned(aligned(cells, order, name).T, order, name).T
    options = _scale(matrix.to_numpy(), values, samples.is_partition_of_observed, kwargs)
    area = Bbox.from_bounds(-0.5, -0.5, n, n)
    drawn = draw_matrix(ax, matrix, area, room / n >= font_size(24), {"square": True, **options})
    outline = Rectangle((-0.5, -0.5), n, n, fill=False, ec=ink(), lw=line_width(0.5), clip_on=False)
    ax.add_artist(outline)
    ax.set_frame_on(False)
    ax.tick_params(length=0, pad=2.5)
    _draw_left_side(ax, dendrogram, arrays, annotations, strip / room * n)
    margin, size = Margin(ax), max(name_size(room, n), 1)
    if "yticklabels" in kwargs:
        margin.keep_names()
    elif named:
        margin.names(elements, size)
    if named and _names_columns(elements) and "xticklabels" not in kwargs:
        texts = [plain(name) for name in elements]
        crowded = text_width(list(map(str, elements)), size) > 0.7 * room / n
        ax.set_xticks(range(n), texts, size=size, rotation=90 * crowded)
    title = "pairwise occurrence" if samples.is_partition_of_observed else "shared blocks"
    title = "pairwise entropy (nats)" if values == "entropy" else title
    drawn.explain(margin, title, min(font_size(_BAR_LENGTH), room), "never observed together")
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
    side = max(figure_size(side, side)[0], keys_height + font_size(_BAR_LENGTH + 16) / 72)
    names_width = text_width(list(map(shortened, names)), name_size(72 * side, n or 1)) / 72
    strips = font_size(_STRIP_WIDTH) / 72 * len(annotations)
    width = side * share + strips + names_width + max(keys_width, font_size(0.6))
    below = max(
        font_size(0.8 if len(annotations) > 1 else 0.5), names_width * _names_columns(names)
    )
    return new_axes(width + 0.35, side + below + 0.15), 72 * side


def _ordered_matrix(
    z: xr.DataArray, elements: Any, arrays: TreeArrays, values: str
) -> pd.DataFrame:
    if arrays.sizes[-1] > arrays.n:
        raise ValueError("a heatmap has a row for each element, so pass the tree before collapse")
    found = elements.to_flat_index().get_indexer(arrays.elements)
    if (found < 0).any():
        raise ValueError(
            f"the tree has leaves that are not elements of z: {listed(arrays.elements[found < 0])}"
        )
    shown = arrays.order[evenly_spaced(arrays.n)]
    pairwise = pairwise_occurrence if values == "occurrence" else pairwise_entropy
    names = [plain(shortened(arrays.labels[leaf])) for leaf in shown.tolist()]
    return pd.DataFrame(pairwise(z.isel({ELEMENT: found[shown]})).to_numpy(), names, names)


def _scale(
    matrix: np.ndarray, values: str, is_partition: bool, options: dict[str, Any]
) -> dict[str, Any]:
    """Add a colour scale to the user's keywords, as far as they leave it open."""
    if options.get("cmap") is None and "center" not in options:
        options = {
            **options,
            "cmap": color_map().reversed() if values == "entropy" else color_map(),
        }
    if sets_scale(options):
        return options
    if is_partition:
        return {"vmin": 0, "vmax": np.log(2) if values == "entropy" else 1, **options}
    # In sparse data the diagonal and a few pairs dwarf the rest, which would look blank.
    pairs = matrix[np.triu(matrix > 0, 1)]
    if not len(pairs):
        pairs = np.array([np.nanmax(matrix, initial=0) or 1])
    typical, top = np.quantile(pairs, [0.5, 0.99], method="higher")
    if typical < top / 4 and not options.keys() & {"vmin", "vmax", "center"}:
        return {**options, "norm": PowerNorm(0.5, 0, top)}
    return {"vmin": 0, "vmax": top, **options}


def _draw_left_side(
    ax: Axes,
    dendrogram: bool,
    arrays: TreeArrays,
    annotations: list[Annotation],
    step: float,
) -> None:
    n = arrays.n
    branches = Branches(arrays, arrays.order)
    left = -0.5 - 0.01 * n - step * len(annotations)
    ax.set_xlim(left - _TREE_WIDTH * n * dendrogram, n - 0.5)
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
                size=font_size(SMALL - 1),
                annotation_clip=False,
            )
    if dendrogram:
        bounds = (left - _TREE_WIDTH * n, -0.5, _TREE_WIDTH * n, n)
        tree_axes = ax.inset_axes(bounds, transform=ax.transData)
        branches.draw(tree_axes, next(iter(annotations), None), right=-0.05 * branches.top)
        tree_axes.set_xlabel(textwrap.fill(arrays.height_label, 18), size=font_size(SMALL))
        tree_axes.tick_params(labelsize=font_size(SMALL - 1))
        tree_axes.set_facecolor("none")
