"""Figures of whether the chains agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from eatools import estimate
from eatools._checks import check_choice, check_count
from eatools.estimate import Diagnostics
from eatools.plot._margin import shortened
from eatools.plot.style import class_colors, count_axis, draw_line, get_axes, plain
from eatools.plot.theme import MISSING_COLOR, accent_color, figure_size, line_width, with_defaults

_MOST_NAMED_CHAINS = 20
_MOST_POINTS = 2000  # per line; more would not show


def trace(
    result: Diagnostics | xr.DataArray,
    name: str = "entropy",
    *,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw one label-free trace, with a line for each chain.

    Parameters
    ----------
    result
        From :func:`eatools.diagnose`, or a sample array to call it on.
    name
        A row of the result's ``table``.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.lineplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> len(ea.plot.trace(ea.sample_crp(10, 50, seed=0), "n_blocks").lines)
    1
    """
    result = _diagnosed(result)
    values = result.traces[check_choice("name", name, list(result.table.index))].to_pandas()
    values = values.iloc[:, :: -(-values.shape[1] // _MOST_POINTS)]
    ax, colors = get_axes(ax, (7, 2.2)), class_colors(values.index)
    for chain, line in values.iterrows():
        style = {"color": colors[chain], "lw": line_width(0.7), "alpha": 0.8, "label": plain(chain)}
        draw_line(ax, line.index, line, kwargs, **style)
    row = result.table.loc[name]
    ax.set_title(plain(shortened(name)), loc="left", size="medium")
    ax.set_title(f"R-hat {row['rhat']:.2f}, ESS {row['ess_bulk']:,.0f}", loc="right", size="small")
    ax.set_xlabel("draw")
    ax.margins(x=0)
    count_axis(ax.xaxis)
    if name == "n_blocks":
        count_axis(ax.yaxis)
    if 1 < len(values) <= _MOST_NAMED_CHAINS:
        key = ax.legend(title="chain", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for line in key.get_lines():
            line.set_linewidth(line_width(2))
    return ax


def disagreement(
    result: Diagnostics | xr.DataArray,
    max_elements: int = 20,
    *,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the elements that the chains place most differently; disputed ones in colour.

    Parameters
    ----------
    result
        From :func:`eatools.diagnose`, or a sample array to call it on.
    max_elements
        How many elements to show.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.barplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> len(ea.plot.disagreement(ea.sample_crp(10, 50, seed=0), max_elements=5).patches)
    5
    """
    import seaborn as sns

    result = _diagnosed(result)
    if result.elements is None:
        raise ValueError("disagreement needs partitions, but these chains are feature allocations")
    rows = result.elements.nlargest(check_count("max_elements", max_elements), "disagreement")
    ax = get_axes(ax, (4.5, 1 + 0.2 * len(rows)))
    options = with_defaults(kwargs, Patch, color=accent_color(), saturation=1, errorbar=None)
    before = len(ax.patches)
    sns.barplot(
        x=rows["disagreement"].to_numpy(), y=np.arange(len(rows)), orient="y", ax=ax, **options
    )
    for bar, disputed in zip(ax.patches[before:], rows["disputed"], strict=False):
        if not disputed:
            bar.set_facecolor(MISSING_COLOR)
    ax.set_yticks(range(len(rows)), [plain(shortened(name)) for name in rows.index], size="small")
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6), xlabel="disagreement")
    ax.set_title(f"{len(result.disputed):,} disputed", loc="left", size="medium")
    return ax


@dataclass(frozen=True)
class TracePanels:
    """The figure that :func:`diagnostics` drew, its traces by name, and its panel of elements."""

    figure: Figure
    traces: dict[str, Axes]
    disagreement: Axes | None

    def _ipython_display_(self) -> None:
        """Show nothing more in a notebook, which displays the figure by itself."""


def diagnostics(result: Diagnostics | xr.DataArray) -> TracePanels:
    """Draw the label-free traces beside the elements that the chains disagree on.

    Of the distances to single chains, the one with the highest R-hat is shown.

    Parameters
    ----------
    result
        From :func:`eatools.diagnose`, or a sample array to call it on.

    Examples
    --------
    >>> import eatools as ea
    >>> list(ea.plot.diagnostics(ea.sample_crp(10, 50, seed=0)).traces)[:3]
    ['n_blocks', 'entropy', 'distance to estimate']
    """
    import matplotlib.pyplot as plt

    result = _diagnosed(result)
    rhat = result.table["rhat"]
    general = rhat.index.isin(["n_blocks", "entropy", "distance to estimate"])
    names = [*rhat.index[general], rhat[~general].idxmax()]
    has_elements = result.elements is not None
    figure = plt.figure(
        figsize=figure_size(7 + 3 * has_elements, 0.5 + 1.4 * len(names)), layout="constrained"
    )
    parts: Any = figure.subfigures(1, 2, width_ratios=[7, 3]) if has_elements else (figure, None)
    left, right = parts
    axes = dict(zip(names, left.subplots(len(names), sharex=True), strict=True))
    for name, ax in axes.items():
        trace(result, name, ax=ax).label_outer()
        if key := ax.get_legend():
            key.remove()
    if key:
        lines = key.get_lines()
        texts = [text.get_text() for text in key.get_texts()]
        left.legend(lines, texts, title="chain", loc="outside lower center", ncols=6, frameon=False)
    panel = None if right is None else disagreement(result, ax=right.subplots())
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return TracePanels(figure, axes, panel)


def _diagnosed(result: Diagnostics | xr.DataArray) -> Diagnostics:
    return result if isinstance(result, Diagnostics) else estimate.diagnose(result)
