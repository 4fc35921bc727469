"""Entropy as elements are added: sequences, the grid they move on, and block information."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from eatools import stats
from eatools._checks import check_choice, check_count
from eatools.plot._margin import SMALL, Margin, shortened
from eatools.plot.diagrams import one_sample
from eatools.plot.style import count_axis, draw_line, get_axes, plain
from eatools.plot.theme import (
    accent_color,
    faded,
    figure_size,
    font_size,
    ink,
    line_width,
    palette_color,
)
from eatools.samples import ELEMENT, compact

_MOST_NAMED_STEPS = 15
_MOST_MARKED_STEPS = 40
_MOST_GRID_STEPS = 12
_MOST_NAMED_GRID_STEPS = 7


def entropy_sequence(
    z: xr.DataArray, orders: Any = None, *, ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw the mean projection entropy as elements are added, for one order or several.

    An order that puts related elements first keeps its curve low. All orders of the same
    elements end at one point.

    Parameters
    ----------
    z
        A sample array.
    orders
        A list of element names, a list of such lists, or a dict of them under the names for the
        legend. By default the elements go in the order they have in ``z``.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.lineplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.datasets.seven_elements()
    >>> ax = ea.plot.entropy_sequence(z, {"as given": None, "greedy": [1, 3, 6, 7, 2, 4, 5]})
    >>> ax.lines[1].get_ydata().round(2)
    array([0.  , 0.  , 0.  , 0.19, 0.39, 0.78, 0.88])
    """
    curves = {name: stats.entropy_sequence(z, order) for name, order in _named(orders).items()}
    ax = get_axes(ax, (5.5, 3.6))
    lines = [
        _draw_curve(ax, curve.to_numpy(), palette_color(rank), plain(name), kwargs)
        for rank, (name, curve) in enumerate(curves.items())
    ]
    if len(curves) <= 2 and max(map(len, curves.values())) <= _MOST_NAMED_STEPS:
        _name_steps(ax, list(curves.values()), [line.get_color() for line in lines])
    ax.set(xlabel="elements added", ylabel="projection entropy (nats)", ymargin=0.09)
    count_axis(ax.xaxis)
    if len(lines) > 5:
        Margin(ax).legend(lines)
    elif isinstance(orders, Mapping) or len(lines) > 1:
        ax.legend(handles=lines, frameon=False, fontsize=font_size(SMALL), loc="best")
    return ax


def _name_steps(ax: Axes, curves: list[xr.DataArray], colors: list[Any]) -> None:
    """Write the element added at each step: above the upper curve, and below the lower."""
    for step in range(max(map(len, curves))):
        points = [
            (float(curve[step]), color, plain(shortened(curve[ELEMENT].values[step])))
            for color, curve in zip(colors, curves, strict=True)
            if step < len(curve)
        ]
        points.sort(key=lambda point: -round(point[0], 9))
        for (y, color, name), side in zip(points, (1, -1), strict=False):
            turn = 90 if len(name) * max(map(len, curves)) > 65 else 0
            style = {"va": "bottom" if side > 0 else "top", "rotation": turn}
            _note(ax, name, step + 1, y, (0, 5 * side), color, **style)


def _named(orders: Any) -> Mapping[Any, Any]:
    if isinstance(orders, list | tuple | np.ndarray) and all(
        isinstance(order, Iterable | None) and not isinstance(order, str | tuple)
        for order in orders
    ):
        orders = {f"order {rank}": order for rank, order in enumerate(orders, 1)}
    if not isinstance(orders, Mapping):
        return {"order": orders}
    if not orders:
        raise ValueError("orders is empty: give at least one order of the elements")
    return orders


def _draw_curve(
    ax: Axes, values: np.ndarray, color: str, name: str, options: dict[str, Any]
) -> Any:
    marker = "o" if len(values) <= _MOST_MARKED_STEPS else ""
    steps = np.arange(1, len(values) + 1)
    style = {"marker": marker, "ms": line_width(4.5), "mew": 0}
    return draw_line(ax, steps, values, options, color=color, label=name, **style)


def _note(ax: Axes, text: str, x: float, y: float, offset: Any, color: str, **style: Any) -> None:
    style = {"ha": "center", "va": "center", "size": font_size(SMALL), "color": color, **style}
    ax.annotate(text, (x, y), offset, textcoords="offset points", **style)


def entropy_grid(
    z: xr.DataArray | int,
    sample: int | None = None,
    *,
    order: Iterable[Any] | None = None,
    ax: Axes | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw the entropy of every way to split 1, 2, 3... elements, and a path through them.

    Each point is a list of block sizes, and each line adds one element. One partition walks
    along the lines; the mean of several runs between them. Beyond 12 elements the points are too
    many to tell apart, so only the region they fill is shaded, on a logarithmic axis.

    Parameters
    ----------
    z
        A sample array of partitions, or just a number of elements for the grid alone.
    sample
        The position of the sample whose path to draw; by default the mean of all.
    order
        The order in which the path adds the elements.
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.lineplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> ax = ea.plot.entropy_grid(ea.datasets.seven_elements(), 0)
    >>> ax.lines[-1].get_ydata().round(2)
    array([0.  , 0.69, 0.64, 1.04, 1.05, 1.01, 0.96])
    """
    path = None
    if isinstance(z, int | float | np.number):
        if sample is not None or order is not None:
            raise ValueError("sample and order choose a path, which needs a sample array")
        n = check_count("the number of elements", z)
    else:
        z = z if sample is None else one_sample(z, sample)
        averaged = len(compact(z).partition_labels("the entropy grid")) > 1
        path = stats.entropy_sequence(z, order).to_numpy()
        n = len(path)
    ax = get_axes(ax, (6.2, 4.4))
    _draw_grid(ax, min(n, _MOST_GRID_STEPS), named=n <= _MOST_NAMED_GRID_STEPS)
    if n > _MOST_GRID_STEPS:
        steps = np.geomspace(_MOST_GRID_STEPS, n, 50)
        ax.fill_between(steps, np.log(steps), color=ink(), alpha=0.1, linewidth=0)
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    else:
        count_axis(ax.xaxis)
    if path is not None:
        name = "mean over samples" if averaged else "path of the sample"
        line = _draw_curve(ax, path, accent_color(), name, kwargs)
        ax.legend(handles=[line], frameon=False, fontsize=font_size(SMALL), loc="upper left")
    ax.set(xlabel="elements added", ylabel="entropy (nats)")
    return ax


def _draw_grid(ax: Axes, n: int, named: bool) -> None:
    grid = stats.entropy_grid(n)
    places = {sizes: (data["n"], data["entropy"]) for sizes, data in grid.nodes.data()}
    edges = [(places[before], places[after]) for before, after in grid.edges]
    pale, dark = faded(to_rgb(ink()), np.array([[0.35], [0.7]]))
    scale = line_width(1 if named else 0.5)
    ax.add_collection(LineCollection(edges, colors=[pale], linewidths=0.7 * scale, zorder=1))
    ax.plot(*zip(*places.values(), strict=True), "o", ms=3 * scale, color=dark)
    ax.grid(False)
    if not named:
        return
    ax.set_xlim(0.7, 1.2 * n + 0.1)
    last = (0, 0.0)
    halo = {"facecolor": ax.get_facecolor(), "edgecolor": "none", "alpha": 0.75, "pad": 0.4}
    for sizes, (x, y) in sorted(places.items(), key=lambda item: item[1]):
        # Names of nearly equal entropies are moved apart.
        last = (x, max(y, last[1] + 0.03 * np.log(n)) if x == last[0] else y)
        text = "+".join(map(str, sizes))
        _note(
            ax,
            text,
            *last,
            (5, 0),
            ink(),
            ha="left",
            size=figure_size(6, 6)[0],
            bbox=halo,
            zorder=3,
        )


def information(
    z: xr.DataArray | int, *, measure: str = "both", ax: Axes | None = None, **kwargs: Any
) -> Axes:
    """Draw the information of a block against its size, among ``n`` elements.

    Per element, a block of size ``k`` carries ``ln(n / k)``. Weighted by ``k / n``, that is the
    block's share of the entropy, which peaks at ``k = n / e``. The values are those of
    :func:`~eatools.block_information`.

    Parameters
    ----------
    z
        The number of elements, or a sample array to take it from.
    measure
        "per_element", "weighted" or "both".
    ax
        Where to draw; by default a new figure.
    **kwargs
        Passed to :func:`seaborn.lineplot`.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.plot.information(4, measure="weighted").lines[0].get_ydata().round(2)
    array([0.35, 0.35, 0.22, 0.  ])
    """
    check_choice("measure", measure, ("per_element", "weighted", "both"))
    n = (
        check_count("the number of elements", z)
        if isinstance(z, int | float | np.number)
        else compact(z).n_elements
    )
    curves = stats.block_information(n)
    ax = get_axes(ax, (4.8, 3.4))
    names = {"per_element": r"per element, $\ln(n/k)$", "weighted": r"weighted, $(k/n)\,\ln(n/k)$"}
    lines = [
        _draw_curve(ax, curves.sel(measure=key).to_numpy(), palette_color(rank), name, kwargs)
        for rank, (key, name) in enumerate(names.items())
        if measure in (key, "both")
    ]
    ax.set(xlabel=f"block size $k$, of $n$ = {n:,} elements", ylabel="information (nats)")
    count_axis(ax.xaxis)
    ax.legend(handles=lines, frameon=False, fontsize=font_size(SMALL), loc="best")
    return ax
