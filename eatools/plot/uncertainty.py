"""Figures of how sure a clustering is."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patches import Patch

from eatools import estimate
from eatools.estimate import Certainty, ConfidentCore, CredibleBall, FeatureCertainty
from eatools.plot._margin import SMALL, name_size, shortened, size_in_points, text_width
from eatools.plot.style import class_colors, count_axis, draw_line, fill_steps, get_axes, plain
from eatools.plot.theme import (
    MISSING_COLOR,
    UNCLUSTERED_COLOR,
    accent_color,
    font_size,
    guide_style,
    ink,
    line_width,
    palette_color,
    with_defaults,
)

_MOST_NAMES = 40
MOST_COLORED_CLUSTERS = 20
_MOST_POINTS = 2000  # more are drawn as an image, to keep a PDF light
_ABOVE: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "frameon": False}


def certainty(result: Certainty | xr.DataArray, *, ax: Axes | None = None) -> Axes:
    """Draw each element's certainty, cluster by cluster, with a dot for its runner-up.

    Where a dot reaches the top of the coloured area, the label is a toss-up. Clusters after the
    20th are grey, and so are outliers, which come last.

    Parameters
    ----------
    result
        From :func:`eatools.certainty`, or a sample array to call it on.
    ax
        Where to draw; by default a new figure.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.certainty(ea.datasets.seven_elements()).get_ylabel()
    'mean co-occurrence'
    """
    if not isinstance(result, Certainty | FeatureCertainty):
        result = estimate.certainty(result)
    if isinstance(result, FeatureCertainty):
        raise ValueError(
            "plot.certainty draws clusters; for a feature allocation use plot.features"
        )
    rank = result.clusters.index.get_indexer(result.elements["cluster"])
    rows = result.elements.iloc[np.lexsort((-result.elements["certainty"], rank, rank < 0))]
    sizes, colors, n = result.clusters["size"], class_colors(result.clusters.index), len(rows)
    ax = get_axes(ax, (7, 3.2))
    named = sizes.iloc[:MOST_COLORED_CLUSTERS]
    runs = [(size, colors[name]) for name, size in named.items()]
    runs += [(sizes.sum() - named.sum(), MISSING_COLOR), (n - sizes.sum(), UNCLUSTERED_COLOR)]
    start = 0
    for size, color in runs:
        if size:
            edges = np.arange(start, start + size + 1)
            fill_steps(ax, rows["certainty"].iloc[start : start + size], edges, color)
        start += size
    style = {
        "marker": "o",
        "markersize": line_width(np.clip(30 / n**0.5, 0.7, 4)),
        "markeredgewidth": 0,
    }
    (dots,) = ax.plot(
        np.arange(n) + 0.5, rows["runner_up_certainty"], color=ink(), linestyle="", **style
    )
    dots.set_rasterized(n > _MOST_POINTS)
    if n <= _MOST_NAMES:
        _name_ticks(ax, np.arange(n) + 0.5, rows.index)
        ax.set_xlabel("elements, coloured by cluster")
    else:
        wide = named > n / 45
        _name_ticks(ax, (named.cumsum() - named / 2)[wide], named.index[wide])
        ax.set_xlabel("elements by cluster, most certain first")
    keys = [Patch(color=runs[0][1]), dots], ["with its own cluster", "with the runner-up"]
    ax.legend(*keys, ncols=2, markerscale=line_width(4) / style["markersize"], **_ABOVE)
    ax.set(xlim=(0, n), ylim=(0, 1), ylabel="mean co-occurrence")
    return ax


def _name_ticks(ax: Axes, places: Any, names: Any) -> None:
    texts = [shortened(name) for name in names]
    room, size = 0.8 * size_in_points(ax)[0], font_size(SMALL)
    crowded = len(texts) * (text_width(texts, size) + size / 4) > room
    ax.set_xticks(places, map(plain, texts), rotation=90 * crowded)
    ax.tick_params(axis="x", length=0, labelsize=min(size, name_size(room, len(texts) or 1)))


def credible_ball(
    result: CredibleBall | xr.DataArray, *, ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw each sample by its distance from the estimate and its number of blocks.

    Parameters
    ----------
    result
        From :func:`eatools.credible_ball`, or a sample array to call it on.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.scatterplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.credible_ball(ea.datasets.seven_elements()).get_ylabel()
    'number of blocks'
    """
    import seaborn as sns

    result = result if isinstance(result, CredibleBall) else estimate.credible_ball(result)
    drawn = result.distances[result.distances["weight"].to_numpy() > 0]
    x, y, settings = drawn.to_numpy(), drawn["n_clusters"].to_numpy(), result.distances.attrs
    ax = get_axes(ax, (5, 3.6))
    spread = 0.5 * (np.arange(len(x)) * 0.618034 % 1 - 0.5) * (len(x) > 30)  # to show ties
    options = with_defaults(
        kwargs,
        PathCollection,
        palette={True: kwargs.get("color", palette_color(0)), False: UNCLUSTERED_COLOR},
        s=12 * line_width(1) ** 2,
        alpha=np.clip(12 / len(x) ** 0.5, 0.1, 0.9),
        linewidth=0,
        rasterized=len(x) > 5000,
    )
    inside = x <= result.radius + 1e-10
    sns.scatterplot(x=x, y=y + spread, hue=inside, legend=False, ax=ax, **options)
    ax.axvline(result.radius, label=f"{100 * result.level:g}% radius", **guide_style())
    for (name, bound), marker in zip(result.bounds.iterrows(), "ov^", strict=True):
        place = bound["distance"], bound["n_clusters"]
        ax.plot(
            *place,
            marker,
            color=accent_color(),
            fillstyle="none",
            markersize=line_width(9),
            label=name,
        )
    units = f", {settings['units']}" if "units" in settings else ""
    ax.set_xlabel(f"distance from the estimate ({settings['loss']}{units})")
    ax.set_ylabel("number of blocks")
    ax.set_ylim(y.min() - 0.7, y.max() + 0.7)
    ax.set_xlim(left=-0.03 * (x.max() or 1))
    count_axis(ax.yaxis)
    ax.legend(ncols=4, fontsize="small", columnspacing=1, handletextpad=0.3, **_ABOVE)
    return ax


def confident_core(
    result: ConfidentCore | xr.DataArray, *, ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw how the share of samples in exact agreement falls as the core grows.

    Parameters
    ----------
    result
        From :func:`eatools.confident_core`, or a sample array to call it on.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.lineplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.confident_core(ea.datasets.seven_elements()).get_xlabel()
    'elements in the subset'
    """
    result = result if isinstance(result, ConfidentCore) else estimate.confident_core(result)
    ax = get_axes(ax, (5, 3.6))
    curve, size = result.curve, len(result.labels)
    marker = "." * (len(curve) <= _MOST_NAMES)
    draw_line(ax, curve.index, curve, kwargs, color=palette_color(0), marker=marker, mew=0)
    ax.axhline(result.level, label=f"{100 * result.level:g}% level", **guide_style())
    ax.plot(size, result.probability, "o", color=accent_color(), label=f"core of {size:,}")
    ax.set(xlabel="elements in the subset", ylabel="share of samples that agree", ylim=(0, 1.04))
    count_axis(ax.xaxis)
    ax.legend(ncols=2, fontsize="small", **_ABOVE)
    return ax
