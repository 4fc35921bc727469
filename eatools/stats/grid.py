"""The entropy grid: every shape that a partition can take as it grows."""

import math
from collections.abc import Iterator

import networkx as nx
import xarray as xr

from eatools._checks import check_count
from eatools.stats._statistic import NATS
from eatools.stats.projection import element_count

MAX_ELEMENTS = 40  # 215,307 shapes; the count triples with every five or six elements more


def entropy_grid(n: int | xr.DataArray) -> nx.DiGraph:
    """Build the graph of all integer partitions of 1 to ``n``, joined by adding one element.

    Projecting a partition onto more and more of its elements traces a path through this graph.
    The CUOT matrix lists the shapes on that path, and the entropy sequence their heights.

    Parameters
    ----------
    n : int or xarray.DataArray
        The number of elements, at most 40, or a sample array to take it from.

    Returns
    -------
    networkx.DiGraph
        Each node is a tuple of block sizes, largest first, with attributes ``n`` and
        ``entropy`` (in nats).

    Examples
    --------
    >>> import eatools as ea
    >>> grid = ea.entropy_grid(4)
    >>> list(grid.successors((2, 1)))
    [(3, 1), (2, 2), (2, 1, 1)]
    >>> round(grid.nodes[2, 2]["entropy"], 3)
    0.693
    """
    n = check_count("the number of elements in an entropy grid", element_count(n), 1, MAX_ELEMENTS)
    grid = nx.DiGraph(**NATS)
    grid.add_node((1,), n=1, entropy=0.0)
    shapes: list[tuple[int, ...]] = [(1,)]
    for size in range(2, n + 1):
        edges = [(shape, grown) for shape in shapes for grown in _successors(shape)]
        shapes = list(dict.fromkeys(grown for _, grown in edges))
        for shape in shapes:
            entropy = math.fsum(k / size * math.log(size / k) for k in shape)
            grid.add_node(shape, n=size, entropy=entropy)
        grid.add_edges_from(edges)
    return grid


def _successors(shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for i, k in enumerate(shape):
        if i == 0 or shape[i - 1] > k:
            yield (*shape[:i], k + 1, *shape[i + 1 :])
    yield (*shape, 1)
