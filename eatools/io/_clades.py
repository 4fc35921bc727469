"""Join a binary tree's merges of equal height into clades of many children, for export."""

import math
import warnings
from dataclasses import dataclass

import networkx as nx

from eatools._checks import check_number
from eatools._errors import InputError, Keyword
from eatools.tree import TreeArrays, branch_lengths, tree_arrays

_ROUNDING = 1e-12  # heights closer than this share of the root's are equal


@dataclass(frozen=True)
class Clades:
    """The merges that are written, by position, with their children in dendrogram order.

    ``lengths`` holds the branch from each node up to the nearest of those merges.
    """

    arrays: TreeArrays
    children: dict[int, list[int]]
    lengths: list[float]


def _checked_resolution(binary: bool, resolution: float) -> float:
    """Return the resolution as a float, if it can be used."""
    resolution = check_number("resolution", resolution, at_least=0)
    if binary and resolution:
        raise InputError(
            Keyword("binary", True),
            " keeps every merge, but ",
            Keyword("resolution"),
            " joins some; give only one",
        )
    return resolution


def clades_of(tree: nx.DiGraph, binary: bool, resolution: float, deepest: int) -> Clades:
    """Choose the merges to write, and warn if they nest more than ``deepest`` levels.

    Each merge is compared with the nearest one kept above it, and not with its own parent, so a
    long ladder of small steps keeps a rung for each ``resolution`` of its height.
    """
    resolution = _checked_resolution(binary, resolution)
    arrays = tree_arrays(tree)
    n, root = arrays.n, arrays.root
    height = abs(float(arrays.heights[root]))
    tolerance = -1 if binary else resolution + _ROUNDING * height
    lengths = [*branch_lengths(tree, arrays.nodes), 0.0]
    children: dict[int, list[int]] = {root: []}
    levels = {root: 1}
    stack = [(child, root, 0.0) for child in arrays.merges[-1][::-1]] if n > 1 else []
    while stack:
        node, above, drop = stack.pop()
        lengths[node] = drop = drop + lengths[node]
        if node < n or abs(drop) > tolerance:
            children[above].append(node)
            if node < n:
                continue
            children[node], levels[node] = [], levels[above] + 1
            above, drop = node, 0.0
        stack += [(child, above, drop) for child in arrays.merges[node - n][::-1]]
    if (depth := max(levels.values())) > deepest:
        _warn_of_depth(depth, deepest, height, binary)
    return Clades(arrays, children, lengths)


def _warn_of_depth(depth: int, deepest: int, height: float, binary: bool) -> None:
    cure = "write it without the binary option"
    if not binary:
        least = (height or 1.0) / (deepest - 1)
        unit = 10.0 ** math.floor(math.log10(least))
        step = f"{math.ceil(least / unit) * unit:g}"
        cure = (
            f"resolution={step} (eatools tree --resolution {step}) joins nearly equal heights, "
            "and makes it shallow enough"
        )
    warnings.warn(
        f"the tree is {depth:,} levels deep, and common readers fail beyond about {deepest:,} "
        f"with a recursion error; {cure}",
        stacklevel=4,
    )
