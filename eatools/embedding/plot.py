"""Figures of maps and silhouettes. Scores are always drawn beside their baselines."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eatools._checks import check_choice
from eatools._errors import InputError, Keyword
from eatools._labels import split_labels
from eatools.embedding.evaluation import Separation
from eatools.embedding.grid import check_grid
from eatools.embedding.inputs import complete_table, screening_of
from eatools.embedding.pipeline import SETTINGS
from eatools.plot import (
    class_colors,
    figure_size,
    fill_steps,
    get_axes,
    ink,
    line_width,
    palette_color,
    plain,
)

__all__ = ["maps", "scatter", "silhouette", "silhouettes", "summary"]

_METRIC_NAMES = {"madd": "MADD", "addm": "ADDM"}
_MOST_IN_LEGEND = 30


def scatter(layout: Any, labels: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw a map from :func:`~eatools.embedding.tsne`, coloured by ``labels`` if given."""
    points, groups = (layout, None) if labels is None else split_labels(layout, labels)
    frame = complete_table(points)
    _check_plane(frame)
    ax = get_axes(ax, (5.5, 4.2))
    _points(ax, frame.to_numpy(), groups)
    if groups is not None:
        _legend(ax, groups, loc="center left", bbox_to_anchor=(1, 0.5))
    if screening_of(layout) is not None:
        ax.set_xlabel("screened by label: noise would look clustered too", fontsize="small")
    return ax


def silhouette(result: Separation, *, ax: Axes | None = None) -> Axes:
    """Draw each row's silhouette by group, with lines at the mean and at its baseline."""
    _check_result(result)
    ax = get_axes(ax)
    value, baseline, _ = result.scores.loc["silhouette"]
    _bars(ax, result.objects["silhouette"].to_numpy(), result.objects["group"], value, baseline)
    ax.set_xlabel("silhouette")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def summary(result: Separation) -> Figure:
    """Draw a tested map, the same procedure's map of shuffled labels, and the silhouettes."""
    _check_result(result)
    _check_plane(result.map)
    shuffled = result.shuffled_map
    count = 2 if shuffled is None else 3
    figure, axes = plt.subplots(
        1, count, figsize=figure_size(3.9 * count + 0.6, 4), layout="constrained"
    )
    _points(axes[0], result.map.to_numpy(), result.objects["group"])
    axes[0].set_title("given labels")
    value, baseline, p_value = result.scores.loc["silhouette"]
    axes[0].set_xlabel(_caption(value, baseline, p_value, result.screened))
    if shuffled is not None:
        groups = shuffled.iloc[:, 2].astype(result.objects["group"].dtype)
        _points(axes[1], shuffled.iloc[:, :2].to_numpy(), groups)
        axes[1].set_title("shuffled labels" + ", screened afresh" * result.screened)
    silhouette(result, ax=axes[-1])
    return figure


def maps(
    grid: xr.Dataset, *, row: str = "share", col: str = "metric", shuffled: bool = False
) -> Figure:
    """Draw the maps of :func:`~eatools.embedding.compare` as panels.

    Parameters
    ----------
    grid : Dataset
        The whole result, or a selection such as ``grid.sel(perplexity=15)``.
    row, col : {"share", "metric", "perplexity", "standardize"}
        The settings that vary between panels. The others are those of the best-ranked map.
    shuffled : bool
        Draw what the same settings make of shuffled labels instead.
    """
    check_grid(grid)
    if shuffled and "shuffled_map" not in grid:
        raise InputError(
            "the grid has no shuffled maps, because it was made with ", Keyword("permutations", 0)
        )
    prefix = "shuffled_" * bool(shuffled)
    groups = _groups(grid, prefix + "label")

    def draw(ax: Axes, cell: xr.Dataset) -> None:
        _points(ax, cell[prefix + "map"].transpose("element", "axis").to_numpy(), groups, size=14)

    figure = _panels(grid, row, col, draw, shuffled=shuffled)
    _legend(figure, groups, loc="outside right center")
    return figure


def silhouettes(grid: xr.Dataset, *, row: str = "share", col: str = "metric") -> Figure:
    """Draw a silhouette plot for each panel of :func:`maps`. The dashed line is the baseline."""
    check_grid(grid)
    groups = _groups(grid, "label")

    def draw(ax: Axes, cell: xr.Dataset) -> None:
        means = cell["silhouette"].item(), cell["silhouette_baseline"].item()
        _bars(ax, cell["object_silhouette"].to_numpy(), groups, *means)
        ax.set_yticks([])

    figure = _panels(grid, row, col, draw)
    _legend(figure, groups, loc="outside right center")
    return figure


def _groups(grid: xr.Dataset, name: str) -> pd.Series:
    return pd.Series(pd.Categorical(grid[name].to_numpy(), grid["group"].to_numpy()))


def _check_result(result: Any) -> None:
    if not isinstance(result, Separation):
        raise TypeError(
            f"expected the result of separation or permutation_test, not {type(result).__name__}"
        )


def _check_plane(frame: pd.DataFrame) -> None:
    if frame.shape[1] != 2:
        raise ValueError(f"a map has two columns, not {frame.shape[1]:,}; make one with tsne")


def _panels(
    grid: xr.Dataset,
    row: str,
    col: str,
    draw: Callable[[Axes, xr.Dataset], None],
    shuffled: bool = False,
) -> Figure:
    if check_choice("row", row, SETTINGS) == check_choice("col", col, SETTINGS):
        raise InputError(
            Keyword("row", row), " and ", Keyword("col", col), " must be different settings"
        )
    grid = grid.expand_dims([name for name in SETTINGS if name not in grid.dims])
    best: Any = grid["rank"].argmin(SETTINGS)
    fixed = [name for name in SETTINGS if name not in (row, col)]
    grid = grid.isel({name: int(best[name]) for name in fixed})
    shape = grid.sizes[row], grid.sizes[col]
    size = figure_size(2.7 * shape[1] + 1.4, 2.4 * shape[0] + 0.6)
    figure, axes = plt.subplots(*shape, figsize=size, squeeze=False, layout="constrained")
    for (i, j), ax in np.ndenumerate(axes):
        cell = grid.isel({row: i, col: j})
        draw(ax, cell)
        ax.set_title(_setting(cell, col) if i == 0 else "")
        ax.set_ylabel(_setting(cell, row) if j == 0 else "")
        if not shuffled:
            scores = [cell[x].item() for x in ("silhouette", "silhouette_baseline", "p_adjusted")]
            caption = _caption(
                scores[0], scores[1], scores[2], cell["share"].item() < 1, "adjusted p"
            )
            ax.set_xlabel(caption.replace("; ", "\n"), fontsize="small")
    figure.suptitle(", ".join(["shuffled labels"] * shuffled + [_setting(grid, x) for x in fixed]))
    return figure


def _setting(cell: xr.Dataset, name: str) -> str:
    value = cell[name].item()
    if name == "share":
        return f"{100 * value:g}% of features"
    if name == "standardize":
        return "standardized" if value else "not standardized"
    if name == "metric":
        return _METRIC_NAMES.get(value, value.capitalize())
    return f"perplexity {value:g}"


def _caption(value: float, baseline: float, p_value: float, screened: bool, name: str = "p") -> str:
    if np.isnan(baseline):
        return f"silhouette {value:.2f}" + "; screened and untested" * screened
    return f"silhouette {value:.2f}, baseline {baseline:.2f}; {name} = {p_value:.2g}"


def _points(ax: Axes, points: np.ndarray, groups: pd.Series | None, size: float = 32) -> None:
    colors = palette_color(0) if groups is None else list(map(class_colors(groups).get, groups))
    size *= line_width(1) ** 2 * min(1.0, max(0.1, (150 / len(points)) ** 0.5))
    sns.scatterplot(x=points[:, 0], y=points[:, 1], color=colors, s=size, ax=ax)
    ax.set(xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
    ax.spines[:].set(visible=True, color="0.8")


def _bars(ax: Axes, widths: np.ndarray, groups: pd.Series, mean: float, baseline: float) -> None:
    colors, gap, top, centres = class_colors(groups), max(1.0, len(widths) / 40), 0.0, []
    for group, color in colors.items():
        own = np.sort(widths[(groups == group).to_numpy()])[::-1]
        edges = top + np.arange(len(own) + 1)
        fill_steps(ax, own, edges, color, orientation="horizontal")
        centres.append(edges.mean())
        top = edges[-1] + gap
    ax.axvline(mean, color=ink(), linewidth=line_width(1), label="mean")
    if not np.isnan(baseline):
        ax.axvline(
            baseline, color=ink(), linewidth=line_width(1), linestyle="--", label="shuffled labels"
        )
    ax.set(xlim=(-1, 1), xticks=[-1, -0.5, 0, 0.5, 1], ylim=(top, -gap))
    # Small groups lie closer together than a line of text, so their names are moved apart.
    line = min(top / 22, top / len(centres))
    steps = line * np.arange(len(centres))
    places = np.minimum(np.maximum.accumulate(centres - steps), top - line / 2 - steps[-1]) + steps
    ax.set_yticks(places, [plain(group) for group in colors])
    for text, color in zip(ax.get_yticklabels(), colors.values(), strict=True):
        text.set_color(color)
    ax.tick_params(axis="y", length=0)
    sns.despine(ax=ax)


def _legend(owner: Axes | Figure, groups: pd.Series, **place: Any) -> None:
    colors = class_colors(groups)
    if len(colors) <= _MOST_IN_LEGEND:
        handles = [Line2D([], [], marker="o", linestyle="", color=x) for x in colors.values()]
        names = [plain(group) for group in colors]
        owner.legend(handles, names, frameon=False, ncols=1 + len(names) // 16, **place)
