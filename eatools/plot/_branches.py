"""Lay out and draw the branches of a tree, with the root on the left and a row for each leaf."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from eatools.plot._annotations import Annotation
from eatools.plot._margin import size_in_points
from eatools.plot.theme import faded, font_size, ink, line_width
from eatools.tree import TreeArrays

_STRIP_CELLS = 20
_MOST_SEPARATE_ROWS = 1000
_MOST_VECTOR_ROWS = 10_000  # more would make a PDF slow to open
# (least support, ink in the dot, legend entry)
_SUPPORT_DOTS = ((0.95, 1, "≥ 95%"), (0.7, 0, "≥ 70%"))
_TICK_PLACES = 200  # along the axis; closer ticks would cover each other


def _joined(elbows: np.ndarray, styles: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Make one broken line of the branches of each style, since matplotlib pays by the line."""
    order = np.lexsort(styles.T)  # by width, the last column, so that twigs still come first
    elbows, styles = elbows[order], styles[order]
    firsts = np.abs(np.diff(styles, axis=0, prepend=0)).sum(axis=1) > 0
    firsts[::1000] = True  # the PNG renderer limits the size of a path
    starts = np.flatnonzero(firsts)
    broken = np.concatenate([elbows, np.full((len(elbows), 1, 2), np.nan)], axis=1)
    return [run.reshape(-1, 2) for run in np.split(broken, starts[1:])], styles[starts]


class Branches:
    """A tree down to the clades ``tops``, each of which takes one row.

    Merges of equal height are one fork, since their order says nothing. The ``loose`` clades,
    which are the rest of the tree, are ticks where they join, and share a last row.
    """

    def __init__(self, arrays: TreeArrays, tops: np.ndarray, loose: Any = ()) -> None:
        self.arrays, self.tops, self.loose = arrays, tops, np.asarray(loose, dtype=np.intp)
        self.n_rows = len(tops) + bool(len(loose))
        self.top = float(arrays.heights.max()) or 1.0
        heights = arrays.heights.tolist()
        y = {top: float(row) for row, top in enumerate(tops.tolist())}
        stem = {top: top for top in y}  # the row or fork that the line through a node leads to
        forks: dict[int, list[int]] = {}
        for node, pair in enumerate(arrays.merges, arrays.n):
            below = [stem[child] for child in pair if child in stem]
            if len(below) == 2:
                first, second = (
                    forks.pop(end) if end in forks and heights[end] == heights[node] else [end]
                    for end in below
                )
                # The longer list is reused, or one fork of n would take n * n steps.
                short, forks[node] = sorted((first, second), key=len)
                forks[node] += short
                stem[node] = node
            elif below:
                stem[node] = below[0]
        self.reach = {}
        for fork, tines in forks.items():
            places = [y[tine] for tine in tines]
            self.reach[fork] = min(places), max(places)
            y[fork] = sum(self.reach[fork]) / 2
        self.y = np.full(arrays.root + 1, np.nan)
        self.y[list(stem)] = [y.get(end, np.nan) for end in stem.values()]
        self.above = np.full(arrays.root + 1, -1)  # where the branch to each drawn node starts
        for fork, tines in forks.items():
            self.above[tines] = fork
        if stem[arrays.root] != arrays.root:
            self.above[stem[arrays.root]] = arrays.root
        edges = np.searchsorted(arrays.starts[tops], [arrays.starts, arrays.starts + arrays.counts])
        self.rows = edges[1] - edges[0]  # how many each node spans
        self.wide_forks = np.array([f for f, tines in forks.items() if len(tines) > 2], np.intp)

    def draw(self, ax: Axes, annotation: Annotation | None, right: float = 0.0) -> None:
        """Draw the branches, and an axis of heights that runs on to ``right``."""
        nodes, elbows = self._elbows()
        colors = self._colors(annotation)
        row = size_in_points(ax)[1] / self.n_rows
        # Where rows are thinner than lines, twigs would run together and hide the trunks. So
        # they are drawn first, finer and paler.
        span = row * self.rows[nodes]
        widths = np.maximum(
            np.clip(0.2 * row, 0.3, line_width(1.3)), np.minimum(0.3 + 0.04 * span, line_width(0.8))
        )
        strength = np.clip(0.35 + 0.45 * span, 0, 1)[:, None]
        styles = np.column_stack([faded(colors[nodes], strength), widths])
        crowded = self.n_rows > _MOST_SEPARATE_ROWS
        paths, styles = _joined(elbows, styles) if crowded else (list(elbows), styles)
        lines = LineCollection(
            paths,
            colors=styles[:, :3],
            linewidths=styles[:, 3],
            capstyle="round",
            snap=True if crowded else None,  # left to itself, matplotlib snaps short paths only
            rasterized=self.n_rows > _MOST_VECTOR_ROWS,
        )
        ax.add_collection(lines, autolim=False)
        width = 0.6 * widths.min(initial=line_width(1))
        self._draw_wedges(ax, colors, width)
        if len(self.loose):
            self._draw_ticks(ax, colors, width)
        self._frame(ax, right)

    def _elbows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the node and the three corners of each line, the thinnest clades first."""
        heights, nodes = self.arrays.heights, np.flatnonzero(self.above >= 0)
        starts, ends = self.above[nodes], heights[nodes]
        # A wide fork has one upright for all its tines.
        turn = np.where(np.isin(starts, self.wide_forks), self.y[nodes], self.y[starts])
        x = np.column_stack([heights[starts], heights[starts], ends])
        y = np.column_stack([turn, self.y[nodes], self.y[nodes]])
        uprights = [
            [(heights[fork], self.reach[fork][end]) for end in (0, 1, 1)]
            for fork in self.wide_forks.tolist()
        ]
        elbows = np.concatenate([np.dstack([x, y]), np.reshape(uprights, (-1, 3, 2))])
        nodes = np.concatenate([nodes, self.wide_forks])
        order = np.argsort(self.rows[nodes], kind="stable")
        return nodes[order], elbows[order]

    def _draw_wedges(self, ax: Axes, colors: np.ndarray, width: float) -> None:
        """Draw each collapsed clade as a triangle that reaches up to its height."""
        clades = self.tops[self.arrays.heights[self.tops] > 0]
        corners = [
            [(height, y), (0, y - 0.4), (0, y + 0.4)]
            for height, y in zip(self.arrays.heights[clades], self.y[clades], strict=True)
        ]
        fills = faded(colors[clades], 0.3)
        wedges = PolyCollection(corners, facecolors=fills, edgecolors=colors[clades], lw=width)
        ax.add_collection(wedges, autolim=False)

    def _draw_ticks(self, ax: Axes, colors: np.ndarray, width: float) -> None:
        """Mark where each loose clade joins: on that branch, and again in the row they share."""
        arrays, shared = self.arrays, len(self.tops)
        joints = arrays.parents[self.loose]
        on_branch = np.column_stack([arrays.heights[joints], self.y[joints], colors[self.loose]])
        in_row = on_branch.copy()
        in_row[:, 1] = shared
        # On a fork's upright, a tick would not show.
        levels = arrays.heights[list(self.reach)]
        ticks = np.concatenate([on_branch[~np.isin(on_branch[:, 0], levels)], in_row])
        ticks = ticks[~np.isnan(ticks[:, 1])]
        places = np.column_stack([np.round(ticks[:, 0] / self.top * _TICK_PLACES), ticks[:, 1]])
        ticks = ticks[np.unique(places, axis=0, return_index=True)[1]]
        size = min(0.6 * size_in_points(ax)[1] / self.n_rows, line_width(6))
        ax.scatter(
            ticks[:, 0], ticks[:, 1], size**2, ticks[:, 2:], marker="|", linewidths=1.5 * width
        )
        ax.hlines(shared, 0, in_row[:, 0].max(), colors=ink(), linestyles=":", linewidths=width)

    def _frame(self, ax: Axes, right: float) -> None:
        locator = MaxNLocator(
            5 if size_in_points(ax)[0] > font_size(170) else 3, steps=[1, 2, 5, 10]
        )
        ticks = np.asarray(locator.tick_values(0, self.top))
        ax.set_xticks(ticks[(ticks >= 0) & (ticks <= self.top * 1.02)])
        ax.set_xlim(self.top * 1.02, right)
        ax.set_ylim(self.n_rows - 0.5, -0.5)
        ax.set_yticks([])
        ax.grid(False)
        ax.spines[["left", "top", "right"]].set_visible(False)
        ax.spines["bottom"].set_bounds(0, self.top)
        ax.spines["bottom"].set_position(("outward", 4))

    def _colors(self, annotation: Annotation | None) -> np.ndarray:
        """Give a branch the colour that all its leaves have, if they agree."""
        arrays = self.arrays
        colors = np.tile(to_rgb(ink()), (arrays.root + 1, 1))
        if annotation is not None and annotation.scale is None:
            rgb = annotation.rgb[arrays.order]
            changes = np.concatenate([[0], np.cumsum((rgb[1:] != rgb[:-1]).any(axis=1))])
            pure = changes[arrays.starts] == changes[arrays.starts + arrays.counts - 1]
            colors[:] = faded(to_rgb(ink()), 0.78)
            colors[pure] = rgb[arrays.starts[pure]]
        return colors

    def draw_strips(
        self, ax: Axes, annotations: Sequence[Annotation], left: float, step: float
    ) -> None:
        """Draw a strip of colours for each annotation; a row of several elements is a bar."""
        arrays = self.arrays
        row_of = np.full(arrays.n, len(self.tops))
        for row, top in enumerate(self.tops.tolist()):
            row_of[arrays.leaves_under(top)] = row
        sizes = np.bincount(row_of, arrays.sizes[: arrays.n])
        across = 1 if self.n_rows == arrays.n else _STRIP_CELLS
        places = (sizes.cumsum() - sizes)[:, None] + np.outer(
            sizes, np.arange(across) + 0.5
        ) / across
        for place, annotation in enumerate(annotations):
            order = np.lexsort((*annotation.rgb.T, row_of))
            cells = annotation.rgb[order[np.searchsorted(arrays.sizes[order].cumsum(), places)]]
            near, far = left + (place + 0.15) * step, left + (place + 1) * step
            limits = ax.axis()
            extent = (near, far, self.n_rows - 0.5, -0.5)
            smoothing = "nearest" if self.n_rows <= 500 else "hanning"
            ax.imshow(cells, extent=extent, aspect=ax.get_aspect(), interpolation=smoothing)
            ax.axis(limits)

    def draw_support(self, ax: Axes) -> list[Line2D]:
        """Mark well supported clades, with the percentage where it fits; return the key."""
        arrays = self.arrays
        nodes = np.flatnonzero((self.above >= 0) & (arrays.sizes > 1))
        nodes = nodes[
            arrays.heights[self.above[nodes]] > arrays.heights[nodes]
        ]  # not within a fork
        support = np.array([arrays.data[node].get("support") for node in nodes], dtype=float)
        if np.isnan(support).all():
            return []
        width, height = size_in_points(ax)
        row = height / self.n_rows
        lengths = (arrays.heights[self.above] - arrays.heights)[nodes] / self.top * width
        spans = self.rows[nodes] * row
        size = float(np.clip(0.6 * row, font_size(5.5), font_size(7.5)))
        roomy = (lengths > 3 * size) & (spans > 1.5 * size) & ~np.isnan(support)
        for node, share in zip(nodes[roomy], support[roomy], strict=True):
            ax.annotate(
                f"{int(100 * share + 1e-9)}",  # rounding up would claim 100 for 99.6
                (arrays.heights[node], self.y[node]),
                xytext=(-2.5, 1),
                textcoords="offset points",
                ha="right",
                va="bottom",
                size=size,
                color=ink(),
            ).set_in_layout(False)
        unmarked, handles = (spans > 5) & ((row > 3) | (lengths > 5)), []
        for least, fill, name in _SUPPORT_DOTS:
            chosen = unmarked & (support >= least)
            unmarked &= ~chosen
            x, y = arrays.heights[nodes[chosen]], self.y[nodes[chosen]]
            look: Any = {"mfc": faded(to_rgb(ink()), fill), "mec": ink(), "mew": line_width(0.6)}
            dot = np.clip(0.4 * row, line_width(3), line_width(4.5))
            handles += ax.plot(x, y, "o", ms=dot, label=name, **look)
        return handles
