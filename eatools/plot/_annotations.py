"""Colour elements by their labels: classes from a palette, measurements from a colour map."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize, to_rgb

from eatools._labels import aligned_labels, unclustered_label
from eatools.plot._margin import MOST_LEGEND_CLASSES, Margin, legend_size, swatches
from eatools.plot.style import class_colors
from eatools.plot.theme import MISSING_COLOR, color_map, font_size, palette
from eatools.tree import TreeArrays, leaf_labels

_MOST_NUMBERED_CLASSES = 100
_BAR_LENGTH = 55
_UNCLUSTERED = "unclustered"


@dataclass(frozen=True)
class Annotation:
    """One label per element, with its colour and the key that explains the colours."""

    labels: pd.Series
    rgb: np.ndarray
    colors: dict[Any, str]
    scale: ScalarMappable | None = None

    def explain(self, margin: Margin) -> None:
        """Add the legend or colour bar."""
        if self.scale is not None:
            margin.colorbar(self.scale, self.labels.name, font_size(_BAR_LENGTH))
        elif len(self.colors) <= MOST_LEGEND_CLASSES:
            margin.legend(swatches(self.colors), self.labels.name)

    def class_words(self) -> np.ndarray | None:
        """Word each element's class so that it can follow a count, as in "92 in cluster 2"."""
        if self.scale is not None:
            return None
        kind = self.labels.name if isinstance(self.labels.name, str) else "class"
        unclustered = unclustered_label(self.labels)

        def worded(label: Any) -> Any:
            if pd.isna(label) is True:
                return None
            if label == unclustered:
                return _UNCLUSTERED
            text = str(_whole(label))
            return f"in {kind} {text}" if text.lstrip("-")[:1].isdigit() else text

        return np.array([worded(label) for label in self.labels.tolist()], dtype=object)


def _whole(label: Any) -> Any:
    """One missing label makes floats of all cluster numbers."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def keys_size(annotations: list[Annotation]) -> tuple[float, float]:
    """Estimate the width and height in inches of the stacked legends and colour bars."""
    sizes = [(0.0, 0.0)]
    for annotation in annotations:
        if annotation.scale is not None:
            sizes.append((font_size(50), font_size(_BAR_LENGTH + 16)))
        elif len(annotation.colors) <= MOST_LEGEND_CLASSES:
            sizes.append(legend_size(list(annotation.colors), annotation.labels.name))
    return max(width for width, _ in sizes) / 72, sum(height for _, height in sizes) / 72


def annotate(
    labels: pd.Series, colors: Mapping[Any, Any] | None = None, skip: int = 0, theirs: Any = None
) -> Annotation:
    """Colour the labels. ``colors`` overrides classes; ``skip`` passes over colours in use.

    ``theirs`` is a palette in any form that seaborn takes, to use in place of the theme's.
    """
    if isinstance(theirs, Mapping):
        colors, theirs = {**theirs, **(colors or {})}, None
    if _is_measurement(labels):
        values = np.ma.masked_invalid(labels.to_numpy(dtype=float, na_value=np.nan))
        cmap = color_map(mpl.colormaps["viridis"])
        if theirs is not None:
            cmap = LinearSegmentedColormap.from_list("theirs", _seaborn_colors(theirs, None))
        scale = ScalarMappable(Normalize(values.min(), values.max()), cmap)
        rgb = scale.to_rgba(values)[:, :3]
        rgb[np.ma.getmaskarray(values)] = to_rgb(MISSING_COLOR)
        return Annotation(labels, rgb, {}, scale)
    if not isinstance(colors, Mapping | None):
        raise TypeError(f"colors must be a dict from class to colour, not {type(colors).__name__}")
    chosen, unclustered = class_colors(labels), unclustered_label(labels)
    named = [name for name in chosen if name != unclustered]
    count = skip + len(named)
    chosen |= zip(
        named,
        (palette(count) if theirs is None else _seaborn_colors(theirs, count))[skip:],
        strict=True,
    )
    chosen |= {name: color for name, color in (colors or {}).items() if name in chosen}
    table = np.array([to_rgb(color) for color in (*chosen.values(), MISSING_COLOR)])
    classes = pd.Index(list(chosen), dtype=object, tupleize_cols=False)
    codes = classes.get_indexer(pd.Index(labels.astype(object), dtype=object))
    key = {_UNCLUSTERED if name == unclustered else _whole(name): c for name, c in chosen.items()}
    if (codes < 0).any():
        key["(no label)"] = MISSING_COLOR
    return Annotation(labels, table[codes], key)


def _seaborn_colors(theirs: Any, count: int | None) -> list[Any]:
    """List ``count`` colours of a palette, or for None those to blend into a colour map."""
    import seaborn as sns

    if count is None and isinstance(theirs, str):
        theirs = sns.color_palette(theirs, as_cmap=True)
    if isinstance(theirs, Colormap):
        return list(theirs(np.linspace(0, 1, count or theirs.N)))
    return list(sns.color_palette(theirs, count))


def _is_measurement(labels: pd.Series) -> bool:
    """Whole numbers are taken for cluster numbers, unless there are very many."""
    if labels.dtype.kind not in "iuf" or unclustered_label(labels) is not None:
        return False
    known = labels.dropna()
    return bool((known % 1 != 0).any()) or known.nunique() > _MOST_NUMBERED_CLASSES


def leaf_annotations(
    arrays: TreeArrays,
    labels: Any,
    colors: Mapping[Any, Any] | None,
    elements: pd.Index | None = None,
) -> list[Annotation]:
    """Colour the leaves by one set of labels, or by several: a DataFrame or a list of sets.

    Labels without names are in the order of ``elements``, by default the tree's own.
    """
    if labels is None:
        return []
    if isinstance(labels, pd.DataFrame):
        labels = [column for _, column in labels.items()]
    elif not _is_several(labels, arrays):
        labels = [labels]
    annotations: list[Annotation] = []
    for one in labels:
        if elements is not None and not isinstance(one, str | Mapping | pd.Series | xr.DataArray):
            one = aligned_labels(one, elements)
        skip = sum(len(annotation.colors) for annotation in annotations)
        annotations.append(annotate(leaf_labels(arrays, one), colors, skip))
    return annotations


def _is_several(labels: Any, arrays: TreeArrays) -> bool:
    if not isinstance(labels, list) or not labels:
        return False
    coordinates = [item for item in labels if isinstance(item, str) and item in arrays.data[0]]
    return (
        len(coordinates) == len(labels)
        or any(np.ndim(item) for item in labels)
        or (bool(coordinates) and len(labels) != arrays.n)
    )
