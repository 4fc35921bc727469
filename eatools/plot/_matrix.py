"""Draw a matrix with ``seaborn.heatmap``, quickly at any size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox, BboxTransform

from eatools.plot._margin import SMALL, Margin, swatches
from eatools.plot.theme import MISSING_COLOR, color_distance, font_size

MOST_CELLS = 600  # along a side: under 2 pixels each in a saved figure, and each costs time
PER_CELL = ("mask", "annot")  # keywords that may hold a value for each cell
_MOST_VECTOR_CELLS = 400  # more are drawn as an image, to keep a PDF light
_PLACING = {"cax", "location", "orientation", "shrink", "aspect", "fraction", "pad", "anchor"}
_GAP_COLORS = ("#e8c170", MISSING_COLOR, "#5fb89c", "#e7298a")


def evenly_spaced(n: int) -> np.ndarray:
    """Choose which of ``n`` rows or columns to draw."""
    shown = min(n, MOST_CELLS)
    return ((np.arange(shown) + 0.5) * n / shown).astype(int)


def sets_scale(options: dict[str, Any]) -> bool:
    """Tell whether the user's keywords ask seaborn for a colour scale of its own."""
    return options.get("robust", False) or options.get("norm") is not None


@dataclass(frozen=True)
class Matrix:
    """A matrix as drawn, with what its keys need."""

    mesh: Any
    bar_options: dict[str, Any] | None
    gap_color: str | None

    def explain(self, margin: Margin, title: str, length: float, gaps: str = "undefined") -> None:
        """Add the colour bar, and a key for the cells that hold NaN."""
        if self.bar_options is not None:
            clipped = np.ma.filled(self.mesh.get_array() > self.mesh.norm.vmax * 1.000001, False)
            options = {"extend": "max" if clipped.any() else "neither", **self.bar_options}
            if options.keys() & _PLACING:
                margin.ax.figure.colorbar(self.mesh, ax=margin.ax, **{"label": title, **options})
            else:
                margin.colorbar(self.mesh, title, length, **options)
        if self.gap_color is not None:
            margin.legend(swatches({gaps: self.gap_color}))


def draw_matrix(
    ax: Axes, matrix: pd.DataFrame, area: Bbox, roomy: bool, options: dict[str, Any]
) -> Matrix:
    """Fill ``area``, in data coordinates, with the first row on top.

    Values are written in ``roomy`` cells. ``options`` go to ``seaborn.heatmap``.
    """
    import seaborn as sns

    # Seaborn counts in cells, of which there may be fewer than elements.
    to_data = BboxTransform(Bbox.from_bounds(0, 0, *matrix.shape[::-1]), area)
    place = {"transform": to_data + ax.transData}
    options = {
        "xticklabels": False,
        "yticklabels": False,
        "rasterized": matrix.size > _MOST_VECTOR_CELLS,
        "annot": bool(roomy),
        **options,
        "annot_kws": {**place, **_annotation_style(options.get("annot_kws"))},
    }
    whole_shape = round(area.height), round(area.width)
    for name in PER_CELL:
        if np.shape(options.get(name, ())) == whole_shape:
            options[name] = np.asarray(options[name])[np.ix_(*map(evenly_spaced, whole_shape))]
    if options["annot"] is True and "fmt" not in options:
        options |= {"annot": matrix.map(_rounded).to_numpy(), "fmt": ""}
    bar_options = options.pop("cbar_kws", None) or {}
    if (bar_axes := options.pop("cbar_ax", None)) is not None:
        bar_options = {**bar_options, "cax": bar_axes}
    has_bar = options.pop("cbar", True)

    # Seaborn would render the whole figure, only to see whether tick labels overlap.
    whole = ax.figure.figure
    visible = whole.get_visible()
    whole.set_visible(False)
    try:
        sns.heatmap(matrix, ax=ax, cbar=False, **place, **options)
    finally:
        whole.set_visible(visible)
    mesh = ax.collections[-1]

    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        ticks = to_data.transform(np.tile(axis.get_ticklocs(), (2, 1)).T)[:, side]
        axis.set_ticks(ticks, [text.get_text() for text in axis.get_ticklabels()])
    ax.set(xlim=(area.x0, area.x1), ylim=(area.y1, area.y0))
    ax.grid(False)
    gaps = matrix.isna().to_numpy()
    if options.get("mask") is not None:
        gaps = gaps & ~np.asarray(options["mask"], dtype=bool)
    gap_color = _color_gaps(mesh, gaps) if gaps.any() else None
    return Matrix(mesh, bar_options if has_bar else None, gap_color)


def _annotation_style(given: dict[str, Any] | None) -> dict[str, Any]:
    given = given or {}
    return given if "fontsize" in given else {"size": font_size(SMALL - 1), **given}


def _rounded(value: float) -> str:
    return f"{round(value, 2):.3g}" if value < 1000 else f"{value:.0f}"


def _color_gaps(mesh: Any, gaps: np.ndarray) -> str:
    """Give NaN a colour that no value has. Left blank, it would pass for 0."""
    scale = mesh.cmap(np.linspace(0, 1, 64))
    color = max(_GAP_COLORS, key=lambda color: min(color_distance(color, scale), 0.3))
    mesh.set_cmap(mesh.cmap.with_extremes(bad=color))
    # Cells that a mask or a logarithmic scale leaves out stay blank.
    if (blank := np.ma.getmaskarray(mesh.norm(mesh.get_array())) & ~gaps).any():
        mesh.set_alpha(1.0 - blank)
    return color
