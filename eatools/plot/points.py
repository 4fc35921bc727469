"""The data behind a clustering, as points in the plane."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from eatools._errors import InputError, Keyword
from eatools._labels import split_labels
from eatools._numeric import numeric_table
from eatools.plot._annotations import annotate
from eatools.plot._margin import Margin
from eatools.plot.style import get_axes, plain
from eatools.plot.theme import line_width, palette_color, with_defaults

_BY_ROW = ("hue", "size", "style", "s")


def principal_components(data: Any, *, standardize: bool = False) -> pd.DataFrame:
    """Return the first two principal components of the rows.

    Parameters
    ----------
    data
        A numeric table with a row for each element and at least two columns.
    standardize
        First give each column unit variance, for columns in different units. :func:`scatter`
        does so by default.

    Returns
    -------
    pandas.DataFrame
        Columns ``PC1`` and ``PC2``; ``attrs["explained"]`` holds their shares of the variance.
    """
    frame = numeric_table(data)
    if frame.shape[1] < 2:
        raise ValueError("principal components need data with at least two columns")
    values = frame.to_numpy() - frame.to_numpy().mean(axis=0)
    if standardize:
        spread = values.std(axis=0)
        values /= np.where(spread > 0, spread, 1)
    total = np.square(values).sum()
    scores = np.zeros((len(values), 2))
    if total > 0:
        if min(values.shape) > 200:
            from scipy.sparse.linalg import svds

            axes = svds(values, 2, v0=np.cos(np.arange(min(values.shape))))[2][::-1]
        else:
            axes = np.linalg.svd(values, full_matrices=False)[2][:2]
        # A component's sign is arbitrary, so fix it by its largest loading.
        scores = values @ (axes.T * np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)]))
    components = pd.DataFrame(scores, index=frame.index, columns=["PC1", "PC2"])
    components.attrs["explained"] = (np.square(scores).sum(axis=0) / (total or 1)).tolist()
    return components


def scatter(
    data: Any,
    labels: Any = None,
    *,
    standardize: bool = True,
    colors: Mapping[Any, Any] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the rows of a data table as points, coloured by cluster or class.

    Two columns are drawn as they are, more as their :func:`principal_components`, and one
    against the row number.

    Parameters
    ----------
    data
        A numeric table with a row for each element.
    labels
        One label per row, such as ``ea.cut(tree, 3)`` (a Series is matched by name), or the
        name of the column of ``data`` that holds them.
    standardize
        Give each column unit variance before taking principal components, so that the one
        with the largest units does not decide the picture.
    colors
        Your own colours for some or all classes.
    legend
        Whether to explain the colours.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.scatterplot`. Vectors, such as ``style``, go by row.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.scatter(ea.datasets.iris(), "class").get_xlabel()
    'PC1 (73%)'
    """
    import seaborn as sns

    annotation = None
    if labels is not None:
        if clash := next((name for name in ("hue", "color", "c") if name in kwargs), None):
            raise InputError(
                Keyword("labels"), " colours the points, so leave out ", Keyword(clash)
            )
        marks = getattr(labels, "attrs", {})
        data, labels = split_labels(data, labels, allow_missing=True)
        labels.attrs.update(marks)  # which say whether 0 stands for outliers
        annotation = annotate(labels, colors, theirs=kwargs.pop("palette", None))
    by_row = {
        name: split_labels(data, kwargs[name], allow_missing=True)[1]
        for name in _BY_ROW
        if np.ndim(kwargs.get(name, 0)) == 1
    }
    points = in_the_plane(numeric_table(data), standardize)
    n = len(points)
    ax = get_axes(ax, (5.5, 4))
    # Scrambled, so that no class is drawn wholly over another.
    turn = np.argsort(np.arange(n) * 0.618034 % 1) if n > 500 else np.arange(n)
    kwargs |= {name: v.iloc[turn].reset_index(drop=True) for name, v in by_row.items()}
    options = with_defaults(
        kwargs,
        PathCollection,
        s=np.clip(300 / np.sqrt(n), 2, 40) * line_width(1) ** 2,
        rasterized=n > 10_000,
    )
    if "marker" not in options:  # one made of strokes needs its lines
        options.setdefault("linewidth", line_width(0.4) if n <= 500 else 0)
    if annotation is None and not options.keys() & {"hue", "c"}:
        options.setdefault("color", palette_color(0))
    x, y = points.to_numpy()[turn].T
    sns.scatterplot(x=x, y=y, legend="auto" if legend else False, ax=ax, **options)
    if annotation is not None:
        ax.collections[-1].set(facecolor=annotation.rgb[turn])
    ax.set(xlabel=plain(points.columns[0]), ylabel=plain(points.columns[1]))
    if annotation is not None and legend:
        annotation.explain(Margin(ax))
    return ax


def in_the_plane(frame: pd.DataFrame, standardize: bool = False) -> pd.DataFrame:
    """Return two columns to draw, named as the axes should be."""
    if frame.shape[1] == 1:
        frame.insert(1, "row", np.arange(len(frame)), allow_duplicates=True)
    if frame.shape[1] == 2:
        return frame
    components = principal_components(frame, standardize=standardize)
    first, second = components.attrs["explained"]
    return components.set_axis([f"PC1 ({first:.0%})", f"PC2 ({second:.0%})"], axis="columns")
