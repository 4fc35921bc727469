"""Draw a network, its out-degrees, and precision against recall."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from eatools._checks import Seed, check_count, random_generator
from eatools.networks import evaluation
from eatools.networks.graphs import check_network
from eatools.networks.knowledge import edge_table
from eatools.plot import accent_color, font_size, get_axes, ink, line_width, palette_color, plain

__all__ = ["network", "out_degrees", "precision_recall"]

MAX_DRAWN_GENES = 3_000
_MOST_ARROWS = 600


def _edge_colors() -> dict[str, Any]:
    first, second = palette_color(0), accent_color()
    return {
        "regulates": "#707070",
        "activates": first,
        "represses": second,
        "correct": first,
        "false": second,
        "missed": "#b8b8b8",
    }


def network(
    graph: nx.DiGraph,
    *,
    truth: Any = None,
    max_names: int = 30,
    positions: Mapping[Any, Any] | None = None,
    seed: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the genes that have edges, sized by their number of targets.

    Parameters
    ----------
    graph
        The network. Edges are coloured by ``sign`` and fade with ``probability``. Past 600
        edges they are drawn without arrowheads.
    truth
        The true network. Edges are then coloured as correct, false or missed.
    max_names
        Name so many genes, those with most targets first.
    positions
        A place (x, y) for each gene. By default a spring layout, seeded by ``seed``.
    ax
        Where to draw.

    Examples
    --------
    >>> ax = network(nx.DiGraph([("a", "b"), ("a", "c")]))
    >>> [text.get_text() for text in ax.texts]
    ['a', 'b', 'c']
    """
    max_names = check_count("max_names", max_names, 0)
    drawn = _classified_edges(check_network(graph), truth)
    if positions is None:
        positions = _layout(drawn, int(random_generator(seed).integers(2**31)))
    ax = get_axes(ax, (7, 6))
    ax.set_axis_off()
    if not drawn:
        ax.text(0.5, 0.5, "no edges", ha="center", transform=ax.transAxes)
        return ax
    n_targets = dict(graph.out_degree(drawn))
    unit = min(40, 2500 / len(drawn))
    areas = {gene: unit * (1 + count**0.8) for gene, count in n_targets.items()}
    x, y = np.array([positions[gene] for gene in drawn]).T
    sizes = [areas[gene] for gene in drawn]
    ax.scatter(x, y, sizes, color="#f2d9a0", edgecolors=ink(), linewidths=0.5, zorder=2)
    _draw_edges(ax, drawn, positions, areas)
    halo = [withStroke(linewidth=2, foreground=ax.figure.get_facecolor())]
    for gene in sorted(drawn, key=lambda gene: -n_targets[gene])[:max_names]:
        above = (0, areas[gene] ** 0.5 / 2 + 2)
        style: Any = {"ha": "center", "fontsize": font_size(8), "path_effects": halo, "zorder": 3}
        ax.annotate(plain(gene), tuple(positions[gene]), above, textcoords="offset points", **style)
    kinds = {kind for _, _, kind in drawn.edges(data="kind")}
    if kinds != {"regulates"}:
        keys = [Line2D([], [], color=c, label=k) for k, c in _edge_colors().items() if k in kinds]
        ax.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return ax


def _classified_edges(graph: nx.DiGraph, truth: Any) -> nx.DiGraph:
    drawn = nx.DiGraph()
    for regulator, target, data in graph.edges(data=True):
        kind = {1: "activates", -1: "represses"}.get(data.get("sign"), "regulates")
        opacity = 0.25 + 0.75 * data.get("probability", 1)
        drawn.add_edge(regulator, target, kind=kind if truth is None else "false", alpha=opacity)
    if truth is not None:
        genes = pd.Index(list(graph), tupleize_cols=False)
        for pair in evaluation.true_edges(truth, genes, self_edges=True):
            edge = genes[pair // len(genes)], genes[pair % len(genes)]
            drawn.add_edge(*edge, kind="correct" if graph.has_edge(*edge) else "missed")
    return drawn


def _layout(graph: nx.DiGraph, seed: int) -> dict[Any, np.ndarray]:
    """Lay out each connected part by itself, and pack the parts in rows, the largest first."""
    if len(graph) > MAX_DRAWN_GENES:
        raise ValueError(
            f"{len(graph):,} connected genes are too many to lay out (the limit is "
            f"{MAX_DRAWN_GENES:,}); draw a subgraph, or open the GraphML file in Cytoscape"
        )
    parts = sorted(nx.weakly_connected_components(graph), key=len, reverse=True)
    order = {gene: i for i, gene in enumerate(graph)}
    positions = {}
    left = top = row_height = 0.0
    for part in parts:
        # Built in the graph's order: the order of a set of names changes from run to run.
        genes = sorted(part, key=order.__getitem__)
        piece = nx.empty_graph(genes)
        piece.add_edges_from(graph.edges(genes))
        side = len(part) ** 0.5
        if left + side > 1.25 * len(graph) ** 0.5:
            left, top, row_height = 0.0, top - row_height, 0.0
        places = nx.spring_layout(piece, seed=seed, iterations=100 if len(part) < 500 else 30)
        if len(part) <= 200:
            places = nx.kamada_kawai_layout(piece, pos=places)
        centre = np.array([left + side / 2, top - side / 2])
        radius = side / 2 - 0.3
        positions.update({gene: centre + radius * place for gene, place in places.items()})
        left, row_height = left + side, max(row_height, side)
    return positions


def _draw_edges(
    ax: Axes, graph: nx.DiGraph, positions: Mapping[Any, Any], areas: dict[Any, float]
) -> None:
    edges, color_of = list(graph.edges(data=True)), _edge_colors()
    if len(edges) > _MOST_ARROWS:
        lines = [(positions[a], positions[b]) for a, b, _ in edges]
        colors = [color_of[data["kind"]] for _, _, data in edges]
        ax.add_collection(LineCollection(lines, colors=colors, linewidths=0.3, zorder=1))
        return
    for a, b, data in edges:
        style: Any = {"color": color_of[data["kind"]], "alpha": data.get("alpha"), "zorder": 1}
        if a == b:
            x, y = positions[a]
            ax.scatter(x, y, (areas[a] ** 0.5 + 6) ** 2, facecolors="none", **style)
            continue
        arrow = FancyArrowPatch(
            positions[a],
            positions[b],
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={0.15 if graph.has_edge(b, a) else 0}",
            shrinkA=areas[a] ** 0.5 / 2,
            shrinkB=areas[b] ** 0.5 / 2 + 1,
            mutation_scale=8,
            linewidth=line_width(0.9),
            **style,
        )
        ax.add_artist(arrow)


def out_degrees(graphs: nx.DiGraph | Mapping[Any, nx.DiGraph], *, ax: Axes | None = None) -> Axes:
    """Plot how many genes have at least k targets. A power law is a straight line.

    ``graphs`` is one network, or a dict of named networks to compare.

    Examples
    --------
    >>> out_degrees(nx.DiGraph([("a", "b"), ("a", "c"), ("b", "c")])).lines[0].get_xydata()
    array([[1., 2.],
           [2., 1.]])
    """
    named = {name: check_network(graph) for name, graph in _named(graphs).items()}
    ax = get_axes(ax)
    ax.set(xlabel="number of targets, k", ylabel="genes with at least k targets")
    for name, graph in named.items():
        degrees = [degree for _, degree in graph.out_degree if degree]
        k, counts = np.unique(degrees, return_counts=True)
        ax.plot(
            k, counts[::-1].cumsum()[::-1], marker="o", markersize=line_width(4), label=plain(name)
        )
    if any(graph.number_of_edges() for graph in named.values()):
        ax.set_xscale("log", base=2)
        ax.set_yscale("log", base=2)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(NullFormatter())
    if isinstance(graphs, Mapping):
        ax.legend(frameon=False)
    return ax


def precision_recall(
    predicted: Any, truth: Any, *, self_edges: bool = False, ax: Axes | None = None
) -> Axes:
    """Plot precision against recall, with the level of guessing as a dashed line.

    ``predicted`` is what :func:`~eatools.networks.evaluate` takes, or a dict of such things.

    Examples
    --------
    >>> precision_recall(nx.DiGraph([("a", "b")]), [("a", "b")]).get_legend().texts[0].get_text()
    'AUPR 1.00'
    """
    truth = edge_table(truth, "truth")
    curves = {
        name: evaluation.precision_recall(one, truth, self_edges=self_edges)
        for name, one in _named(predicted).items()
    }
    ax = get_axes(ax)
    for name, curve in curves.items():
        recall, precision = np.append(0, curve["recall"]), curve["precision"].to_numpy()
        label = f"{name}{', ' if name != '' else ''}AUPR {np.diff(recall) @ precision:.2f}"
        ax.step(recall, np.append(precision[0], precision), where="pre", label=plain(label))
    ax.axhline(
        precision[-1], color=ink(), linestyle="--", linewidth=line_width(0.8), label="guessing"
    )
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, 1.03))
    ax.legend(frameon=False, loc="best")
    return ax


def _named(things: Any) -> Mapping[Any, Any]:
    if isinstance(things, Mapping) and not things:
        raise ValueError("there is nothing to plot: the dict is empty")
    return things if isinstance(things, Mapping) else {"": things}
