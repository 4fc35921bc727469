"""How clusters split as a setting changes."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array

from eatools.estimate import BySetting, by_setting
from eatools.plot._margin import shortened
from eatools.plot.style import get_axes, plain
from eatools.plot.theme import MISSING_COLOR, color_map, font_size, ink, line_width

_MOST_DRAWN = 60  # clusters in a row
_SMALLEST_NUMBERED = 11  # points across


def splits(result: BySetting | xr.DataArray, *, ax: Axes | None = None) -> Axes:
    """Draw the clusters at each value of a setting, joined by the elements that they share.

    This is the clustering tree of Zappia and Oshlack (2018). A disc's area is the cluster's size,
    and its colour the cluster's stability, or its separation if some value has only one run. A
    line is wider the more elements it carries, and darker the more of the lower cluster they make
    up. Lines that cross between branches mark clusters that are rearranged, not just split. A row
    shows its 60 largest clusters.

    Parameters
    ----------
    result
        From :func:`eatools.by_setting`, or a sample array to call it on.
    ax
        Where to draw; by default a new figure.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 1, 1, 2, 2], [1, 1, 2, 2, 3, 3]])
    >>> ea.plot.splits(z.assign_coords(k=("sample", [2, 3]))).get_ylabel()
    'k'
    """
    result = result if isinstance(result, BySetting) else by_setting(result)
    values, counts = result.table.index, result.table["clusters"]
    clusters = result.clusters[result.clusters.index.get_level_values(1) <= _MOST_DRAWN]
    flows = result.flows[result.flows[["cluster", "next_cluster"]].max(axis=1) <= _MOST_DRAWN]
    upper, lower = (
        clusters.index.get_indexer(pd.MultiIndex.from_frame(flows[end]))
        for end in (["value", "cluster"], ["next_value", "next_cluster"])
    )
    rows = values.get_indexer(clusters.index.get_level_values(0))
    carried, sizes = flows["size"].to_numpy(float), clusters["size"].to_numpy(float)
    widest = min(counts.max(), _MOST_DRAWN)
    ax = get_axes(ax, (np.clip(2.2 + 0.42 * widest, 5.5, 13), min(1.2 + 0.55 * len(values), 14)))

    box = ax.get_position().size * ax.figure.figure.get_size_inches() * 72
    room = np.array([0.85 * box[0] / widest, 0.62 * box[1] / len(values), font_size(34)]).min()
    diameters = np.maximum(room * np.sqrt(sizes / sizes.max()), min(room, 3.5))
    points = np.column_stack([_places(rows, upper, lower, carried), rows])
    shades = to_rgba_array(ink()).repeat(len(flows), axis=0)
    shades[:, 3] = 0.08 + 0.6 * flows["share"].to_numpy(float)
    widths = np.maximum(0.3 * room * carried / sizes.max(), line_width(0.5))
    segments = list(np.stack([points[upper], points[lower]], axis=1))
    ax.add_collection(LineCollection(segments, colors=shades, linewidths=widths, zorder=1))

    measure = "stability" if result.table["runs"].min() > 1 else "separation"
    cmap = color_map().with_extremes(bad=MISSING_COLOR)
    # Separation is telling even just under 1.
    low = 0 if measure == "stability" else np.fmin(np.floor(10 * clusters[measure].min()) / 10, 0.9)
    outline: Any = {"edgecolors": ink(), "linewidths": line_width(0.6), "plotnonfinite": True}
    x, y = points.T
    discs = ax.scatter(
        x, y, diameters**2, clusters[measure], cmap=cmap, vmin=low, vmax=1, **outline
    )
    fills, size = cmap(clusters[measure].to_numpy()), font_size(7)
    for (_, number), point, diameter, fill in zip(
        clusters.index, points, diameters, fills, strict=True
    ):
        if diameter >= font_size(_SMALLEST_NUMBERED):
            color = "black" if np.mean(fill[:3]) > 0.55 else "white"
            ax.annotate(
                str(number), point, ha="center", va="center_baseline", color=color, size=size
            )
        elif 0.85 * box[0] / widest > diameter + 1.6 * size:
            beside: Any = {"textcoords": "offset points", "va": "center_baseline", "size": size}
            ax.annotate(str(number), point, (diameter / 2 + 1.5, 0), **beside)
    ax.figure.colorbar(discs, ax=ax, label=measure, shrink=0.7, aspect=18)

    ticks = [
        plain(shortened(f"{value:g}" if isinstance(value, float) else value))
        + f"\n({_MOST_DRAWN} of {count:,})" * (count > _MOST_DRAWN)
        for value, count in counts.items()
    ]
    ax.set_yticks(range(len(values)), ticks)
    ax.set(xlim=(-0.7, widest - 0.3), ylim=(len(values) - 0.5, -0.5), xticks=[])
    ax.set_ylabel(plain(shortened(result.setting)))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.grid(False)
    return ax


def _places(
    rows: np.ndarray, upper: np.ndarray, lower: np.ndarray, carried: np.ndarray
) -> np.ndarray:
    """Order each row under its clusters' sources, then centre each cluster over its successors."""
    from scipy.optimize import isotonic_regression

    def mean_place(own: np.ndarray, others: np.ndarray) -> np.ndarray:
        weights = carried**2  # a few strays should not pull a cluster off its branch
        totals = np.bincount(own, weights, len(rows))
        sums = np.bincount(own, weights * places[others], len(rows))
        return np.divide(sums, totals, out=places.copy(), where=totals > 0)

    places, width = np.zeros(len(rows)), np.bincount(rows).max()
    ordered = []
    for row in range(rows.max() + 1):
        members = np.flatnonzero(rows == row)
        ordered.append(members[mean_place(lower, upper)[members].argsort(kind="stable")])
        places[ordered[-1]] = (np.arange(len(members)) + 0.5) * width / len(members) - 0.5
    for members in ordered[-2::-1]:
        # The nearest places that keep the order and stay a unit apart.
        steps = np.arange(len(members))
        slack = isotonic_regression(mean_place(upper, lower)[members] - steps).x
        places[members] = slack.clip(0, width - len(members)) + steps
    return places
