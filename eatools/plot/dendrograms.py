"""The dendrogram."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from eatools._checks import check_count
from eatools.plot._annotations import Annotation, keys_size, leaf_annotations
from eatools.plot._branches import Branches
from eatools.plot._margin import (
    SMALLEST_NAME,
    Margin,
    name_size,
    shortened,
    size_in_points,
    text_width,
)
from eatools.plot._pruning import Rows, prune
from eatools.plot.style import get_axes, new_axes
from eatools.plot.theme import figure_size, font_size, guide_style
from eatools.tree import HALFWAY, TreeArrays, clade_name, clades, cut, is_share, tree_arrays

_MOST_NAMED_ROWS = 160  # what one page holds at a legible size


def dendrogram(
    tree: nx.DiGraph,
    *,
    labels: Any = None,
    k: int | None = None,
    height: float | None = None,
    min_size: int | None = None,
    collapse: bool = True,
    max_size: int | None = None,
    max_leaves: int | None = None,
    names: bool | None = None,
    colors: Mapping[Any, Any] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, with each merge at its height by the tree's method.

    Merges of equal height, such as those of groups that never meet, are drawn as one fork.
    If :func:`~eatools.bootstrap` has set ``support``, well supported clades get a dot, and the
    percentage is written on each branch that has room for it.

    Parameters
    ----------
    tree
        A tree from :func:`~eatools.agglomerate`.
    labels
        Colour by these: the name of an element coordinate, or one label per element (a Series is
        matched by name). A DataFrame, or a list of those, gives several strips of colour.
    k, height, min_size
        Mark where :func:`~eatools.cut` would cut, and add a strip of colours for its clusters.
        Outliers are grey.
    collapse
        Draw each group at height 0, which no sample splits, as one leaf.
    max_size
        Draw each clade of at most this many elements as one leaf. With ``labels``, such a leaf
        is named by its class counts, as in "50 setosa".
    max_leaves
        Draw at most this many rows: a wedge for each clade that is large or stands well apart.
        Outliers that join above the wedges are ticks on the branches, and share the last row.
    names
        Whether to name the leaves. By default they are named if the names would be legible.
        With True, a new figure grows as tall as they need.
    colors
        Your own colours for some or all classes.
    legend
        Whether to explain the colours.
    ax
        Where to draw; by default a new figure that suits the number of leaves.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.from_linkage([[0, 2, 0, 2], [1, 3, 0.5, 3]], ["a", "b", "c"])
    >>> [text.get_text() for text in ea.plot.dendrogram(tree).get_yticklabels()]
    ['b', 'a, c']
    """
    arrays = tree_arrays(tree)
    annotations = given = leaf_annotations(arrays, labels, colors)
    level = None
    if (k, height, min_size) != (None, None, None):
        clusters = cut(tree, k, height=height, min_size=min_size).astype("category")
        level = _cut_level(arrays, clusters, k, height)
        annotations = leaf_annotations(arrays, [*(a.labels for a in given), clusters], colors)
    tops = _closed_clades(arrays, collapse, max_size)
    rows = Rows(tops, tops[:0])
    if max_leaves is not None:
        rows = prune(arrays, tops, check_count("max_leaves", max_leaves))

    pruned = max_size is not None or max_leaves is not None
    n_rows = len(rows.tops) + bool(len(rows.loose))
    named = n_rows <= _MOST_NAMED_ROWS if names is None else names
    if names is None and ax is not None:
        named = name_size(size_in_points(get_axes(ax))[1], n_rows) >= SMALLEST_NAME
    if not named and not pruned:
        rows = Rows(
            arrays.order, rows.loose
        )  # with no name to give its size, a group keeps its rows
    texts = _row_names(arrays, rows, annotations if pruned else given, pruned) if named else []
    if ax is None:
        ax, room = _new_axes(texts, annotations if legend else [])
    else:
        room = size_in_points(get_axes(ax))[1]

    branches = Branches(arrays, *rows)
    step = -0.04 * branches.top
    branches.draw(ax, next(iter(annotations), None), right=step * max(len(annotations), 0.15))
    branches.draw_strips(ax, annotations, 0, step)
    support_key = branches.draw_support(ax)
    if level is not None:
        ax.axvline(level, zorder=1, **guide_style())
    ax.set_xlabel(
        arrays.height_label + "\n(0: always together, 1: never)" * is_share(arrays.method)
    )
    margin = Margin(ax)
    if named:
        margin.names(texts, max(name_size(room, len(texts)), 1))
    if legend:
        for annotation in annotations:
            annotation.explain(margin)
        margin.legend(support_key, "support")
    return ax


def _closed_clades(arrays: TreeArrays, collapse: bool, max_size: int | None) -> np.ndarray:
    """List the clades to draw as single leaves. Groups that never meet do not make one."""
    stack = clades(arrays, height=0 if collapse else None, max_size=max_size)[::-1].tolist()
    tops = []
    while stack:
        if (node := stack.pop()) >= arrays.n and arrays.never_meet[node]:
            stack += arrays.merges[node - arrays.n][::-1]
        else:
            tops.append(node)
    return np.array(tops)


def _new_axes(names: list[Any], explained: list[Annotation]) -> tuple[Axes, float]:
    """Make a figure that suits the names and legends; give also the points that rows share."""
    rows = len(names)
    # Rows get ample room while they are few, and never less than a legible minimum.
    room = max(1.2, min(0.22 * rows, 3.2 + 0.06 * rows, 10), 0.066 * rows) if rows else 5.8
    keys_width, keys_height = keys_size(explained)
    width, room = figure_size(4.4, room)
    room = max(room, keys_height)
    names_width = text_width(list(map(shortened, names)), name_size(72 * room, rows or 1)) / 72
    return new_axes(width + names_width + keys_width, room + font_size(0.75)), 72 * room


def _cut_level(
    arrays: TreeArrays, clusters: pd.Series, k: int | None, height: float | None
) -> float | None:
    """Return the height at which to mark a cut: for ``k``, just below the last merge undone."""
    if k is None:
        return HALFWAY if height is None else height
    numbers = clusters.to_numpy()[arrays.order]
    places = np.flatnonzero(numbers)
    changes = np.flatnonzero(np.diff(numbers[places]))
    if not len(changes):
        return None
    # A node spans two clusters if it holds both sides of the first change after its start.
    following = np.searchsorted(places[changes], arrays.starts)
    beyond = np.append(places[changes + 1], arrays.n)[following]
    undone = (beyond < arrays.starts + arrays.counts).argmax()
    return (arrays.heights[:undone].max() + arrays.heights[undone]) / 2


def _row_names(
    arrays: TreeArrays, rows: Rows, annotations: list[Annotation], pruned: bool
) -> list[Any]:
    """Name clades by their class counts, but a few inseparable elements by their names."""
    classes = annotations[0].class_words() if annotations else None
    names, numbered = [], arrays.elements.dtype.kind in "iuf"
    for top in rows.tops.tolist():
        size = arrays.sizes[top]
        if top >= arrays.n and classes is None and size > 5 and numbered:
            names.append(f"{size:,} elements")  # "85 and 25 more" would read as a sum
        else:
            names.append(clade_name(arrays, top, classes if pruned or size > 3 else None))
    if len(rows.loose):
        size, count = arrays.sizes[rows.loose].sum(), len(rows.loose)
        kind = "single elements" if size == count else f"in {count:,} other clades"
        names.append(f"{size:,} {kind} (ticks)")
    return names
