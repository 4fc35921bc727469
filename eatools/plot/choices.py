"""The figures by which consensus clustering chooses a number of clusters."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eatools.plot._matrix import evenly_spaced
from eatools.plot.style import count_axis, draw_line, get_axes
from eatools.plot.theme import (
    MISSING_COLOR,
    accent_color,
    color_map,
    faded,
    figure_size,
    font_size,
    guide_style,
    ink,
    line_width,
    palette,
    palette_color,
)
from eatools.stats import pairwise_occurrence
from eatools.tree import tree_arrays

_MOST_SHOWN, _ACROSS = 8, 4


def _checked(result: Any) -> Any:
    if not hasattr(result, "labels_by_k"):
        raise TypeError(f"result must come from ea.consensus, not be a {type(result).__name__}")
    return result


def _shown(result: Any, ks: Iterable[int] | None) -> list[int]:
    """Check the user's ks, or else take those nearest to the answer."""
    tried = _checked(result).table.index
    if ks is None:
        return sorted(sorted(tried, key=lambda k: abs(k - result.n_clusters))[:_MOST_SHOWN])
    chosen = list(ks) if isinstance(ks, Iterable) else [ks]
    if not chosen or not set(chosen) <= set(tried):
        raise ValueError(f"ks must be among those tried, 2 to {tried[-1]}, not {chosen}")
    return chosen


def gap(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each k's gap over those of the references. Supported k are filled, the answer ringed.

    Parameters
    ----------
    result
        From :func:`eatools.consensus`.
    ax
        Where to draw; by default a new figure.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.gap(ea.consensus(ea.datasets.three_clusters()[["x", "y"]])).get_ylabel()
    'gap'
    """
    table, ax, color = _checked(result).table, get_axes(ax, (5.2, 3.6)), palette_color(0)
    ks, gaps, supported = table.index, table["gap"], table.index.isin(result.supported)
    by_chance = 1 - result.references / table["reference"]
    thin: Any = {"color": MISSING_COLOR, "lw": line_width(0.7), "marker": "_" * (len(ks) == 1)}
    ax.plot(ks, by_chance.T, **thin)[0].set_label("references")
    draw_line(ax, ks, gaps, {}, color=color)
    hollow = faded([0, 0, 0], 0)
    for which, fill, name in (
        (supported, color, "supported"),
        (~supported, hollow, "not supported"),
    ):
        if which.any():
            ax.plot(ks[which], gaps[which], "o", color=color, mfc=fill, label=name)
    if (k := result.n_clusters) > 1:
        ring: Any = {"mfc": "none", "ms": font_size(13), "mew": line_width(1.5)}
        ax.plot(k, gaps[k], "o", color=accent_color(), label=f"k = {k}", **ring)
    count_axis(ax.xaxis)
    ax.set(xlabel="number of clusters, k", ylabel="gap", ylim=(None, 1.08))
    ax.legend(
        frameon=False,
        ncols=4,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        borderaxespad=0,
        fontsize="small",
        columnspacing=1,
        handletextpad=0.4,
    )
    return ax


def consensus_cdf(result: Any, ks: Iterable[int] | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the distribution of the consensus matrix's values. PAC is its rise between the dashes.

    Parameters
    ----------
    result
        From :func:`eatools.consensus`.
    ks
        Which k to draw; by default the eight nearest to the answer.
    ax
        Where to draw; by default a new figure.
    """
    ks = _shown(result, ks)
    ax = get_axes(ax, (5.2, 3.6))
    for level in (0.1, 0.9):
        ax.axvline(level, **guide_style())
    for k, color in zip(ks, palette(len(ks)), strict=True):
        width = line_width(2.8 if k == result.n_clusters else 1.2)
        draw_line(ax, result.cdf.index, result.cdf[k], {}, color=color, lw=width, label=str(k))
    ax.set(xlabel="consensus", ylabel="share of pairs at or below", xlim=(0, 1), ylim=(0, 1.02))
    ax.legend(title="k", frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def consensus_matrices(result: Any, ks: Iterable[int] | None = None) -> Figure:
    """Draw the consensus matrix of several k, each in the order of its own tree.

    A strip marks the clusters, with outliers in grey. Above 600 rows, evenly spaced ones are
    drawn. For one matrix with names and its dendrogram, use ``heatmap(result.z)``.

    Parameters
    ----------
    result
        From :func:`eatools.consensus`.
    ks
        Which k to draw; by default the eight nearest to the answer.
    """
    import matplotlib.pyplot as plt
    from matplotlib.colors import to_rgba_array

    ks = _shown(result, ks)
    across, down = min(len(ks), _ACROSS), -(-len(ks) // _ACROSS)
    figure = plt.figure(figsize=figure_size(2.2 * across + 0.9, 2.4 * down), layout="constrained")
    cmap = color_map().with_extremes(bad=palette_color(1))
    for place, k in enumerate(ks, 1):
        ax, part = figure.add_subplot(down, across, place), result.at(k)
        rows = tree_arrays(part.tree).order[evenly_spaced(len(part.labels))]
        image = ax.imshow(pairwise_occurrence(part.z[:, rows]), cmap, vmin=0, vmax=1)
        colors = to_rgba_array([MISSING_COLOR, *palette(k)])[part.labels.to_numpy()[rows]]
        strip = ax.inset_axes((0, 1.01, 1, 0.05))
        strip.imshow(colors[None], aspect="auto", interpolation="nearest")
        strip.set_axis_off()
        strip.set_title(
            f"k = {k}", size="medium", weight="bold" if k == result.n_clusters else None
        )
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color=ink(), linewidth=line_width(0.5))
    figure.colorbar(image, ax=figure.axes, label="consensus", shrink=0.7 / down**0.5)
    return figure
