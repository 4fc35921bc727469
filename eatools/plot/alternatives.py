"""Figures of estimates that are tables: several modes, or overlapping features."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.transforms import Bbox

from eatools import estimate
from eatools.estimate import FeatureCertainty, Modes
from eatools.plot._margin import Margin, shortened, swatches
from eatools.plot._matrix import Matrix, draw_matrix, evenly_spaced
from eatools.plot.style import class_colors, get_axes, plain
from eatools.plot.theme import MISSING_COLOR, color_map, font_size, ink, line_width
from eatools.plot.uncertainty import MOST_COLORED_CLUSTERS, _name_ticks

_MOST_NAMES = 40


def modes(
    result: Modes | xr.DataArray, *, differing: bool = False, ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw each mode as a row of cluster colours, above a row that marks where they differ.

    Clusters after the 20th are grey.

    Parameters
    ----------
    result
        From :func:`eatools.modes`, or a sample array to call it on.
    differing
        Show only the elements on which the modes differ.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.heatmap`.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 2, 2]] * 6 + [[1, 2, 1, 2]] * 4)
    >>> [name.get_text() for name in ea.plot.modes(z).get_yticklabels()]
    ['mode 1 (60%)', 'mode 2 (40%)', 'they differ']
    """
    result = result if isinstance(result, Modes) else estimate.modes(result)
    labels = result.differing if differing else result.labels
    if labels.empty:
        raise ValueError("there is only one mode, so there are no differing elements to draw")
    labels = labels.sort_values(list(labels.columns), kind="stable")
    clusters = range(1, min(result.labels.max(axis=None), MOST_COLORED_CLUSTERS) + 1)
    colors = class_colors(clusters)
    shades = [*colors.values(), MISSING_COLOR, "none", ink()]
    rows = [*np.minimum(labels.to_numpy().T - 1, len(colors))]
    names = [f"mode {mode} ({weight:.0%})" for mode, weight in result.weights.items()]
    if result.n_modes > 1 and not differing:
        rows.append(len(shades) - 2 + labels.index.isin(result.differing.index))
        names.append("they differ")
    ax = get_axes(ax, (7, 1.4 + 0.4 * len(rows)))
    style = {"cmap": ListedColormap(shades), "vmin": -0.5, "vmax": len(shades) - 0.5}
    _draw_rows(ax, np.array(rows, float), names, labels.index, style | kwargs)
    shown = [cluster for cluster in clusters if (labels == cluster).any(axis=None)]
    ax.legend(
        swatches({cluster: colors[cluster] for cluster in shown}),
        map(str, shown),
        title="cluster",
        ncols=10,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        alignment="left",
        frameon=False,
        fontsize="small",
        handlelength=1,
        columnspacing=1,
    )
    return ax


def features(
    result: FeatureCertainty | xr.DataArray, *, ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw the probability of each element being in each feature, with each feature's own.

    Parameters
    ----------
    result
        From :func:`eatools.certainty` for a table of features, or a sample array to estimate one.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.heatmap`.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_blocks([[{"a", "b", "c"}, {"c", "d"}]] * 3 + [[{"a", "b"}]])
    >>> [name.get_text() for name in ea.plot.features(z).get_yticklabels()]
    ['1 (100%)', '2 (75%)']
    """
    if not isinstance(result, FeatureCertainty):
        result = estimate.certainty(result, estimate.point_estimate(result, "faro"))
    if result.features.empty:
        raise ValueError("there is no feature to draw: the samples share none often enough")
    keys = [-result.cells.sum(axis=1).to_numpy(), *~result.table.to_numpy().T[::-1]]
    cells = result.cells.iloc[np.lexsort(keys)]
    names = [
        f"{shortened(name)} ({share:.0%})" for name, share in result.features["probability"].items()
    ]
    ax = get_axes(ax, (7, 1.6 + 0.25 * min(len(names), _MOST_NAMES)))
    style = {"cmap": color_map(), "vmin": 0, "vmax": 1}
    drawn = _draw_rows(ax, cells.to_numpy().T, names, cells.index, style | kwargs)
    drawn.explain(Margin(ax), "membership", font_size(70), "unobserved")
    ax.set_ylabel("feature (probability)")
    return ax


def _draw_rows(
    ax: Axes, values: np.ndarray, names: list[str], elements: pd.Index, style: dict[str, Any]
) -> Matrix:
    """Draw a (row, element) heatmap, naming the rows and, if they are few, the elements."""
    height, width = values.shape
    cells = pd.DataFrame(values[np.ix_(evenly_spaced(height), evenly_spaced(width))])
    drawn = draw_matrix(ax, cells, Bbox.from_bounds(0, 0, width, height), False, style)
    step = -(-height // _MOST_NAMES)
    ax.set_yticks(np.arange(height)[::step] + 0.5, map(plain, names[::step]))
    if step == 1:
        ax.hlines(range(1, height), 0, width, ax.figure.get_facecolor(), linewidth=line_width(2))
    if width <= _MOST_NAMES:
        _name_ticks(ax, np.arange(width) + 0.5, elements)
    else:
        ax.set_xlabel(f"{width:,} elements")
    ax.tick_params(length=0)
    return drawn
