"""Write trees in Nexus format, with the node comments that FigTree and treeio read."""

import re
from typing import Any

import networkx as nx

from eatools.io._clades import clades_of
from eatools.io.newick import comment_items, encode, leaf_names, meaning, number, parenthesize

# Nexus ends a bare word at more marks than Newick does.
_NEEDS_QUOTES = re.compile(r"""[\s\x00-\x1f()\[\]{}'",:;=\\/*`+<>-]|^$""")
# R's ape takes any line with "translate" in it for the start of that table.
_NOT_PORTABLE = re.compile(r"[^\w.|]|_|t(?=ranslate)", re.I)
_NOT_IN_STRING = re.compile(r"[^\w\-./+ ]")
_DEEPEST = 450  # Biopython's Nexus reader takes two of Python's 1,000 calls for each level


def to_nexus(tree: nx.DiGraph, *, portable: bool, binary: bool, resolution: float) -> str:
    """Return the text of a Nexus file: the taxa, and the tree with every node's attributes."""
    clades = clades_of(tree, binary, resolution, _DEEPEST)
    arrays = clades.arrays
    names = leaf_names(arrays, portable, _NEEDS_QUOTES, _NOT_PORTABLE)
    # The tree holds numbers, so that a name such as 7 is never taken for the seventh taxon.
    numbers = [str(leaf + 1) for leaf in range(arrays.n)]
    lines = [
        "#NEXUS",
        *(f"[{key.replace('_', ' ')}: {words}]" for key, words in meaning(arrays).items()),
        "",
        "BEGIN TAXA;",
        f"\tDIMENSIONS NTAX={arrays.n};",
        "\tTAXLABELS",
        *(f"\t\t{name}" for name in names),
        "\t;",
        "END;",
        "",
        "BEGIN TREES;",
        "\tTRANSLATE",
        ",\n".join(f"\t\t{key} {name}" for key, name in zip(numbers, names, strict=True)),
        "\t;",
        f"\tTREE eatools = [&R] {parenthesize(clades, numbers, _branch)}",
        "END;",
    ]
    return "\n".join(lines)


def _branch(data: dict[str, Any], length: str) -> str:
    items = ",".join(f"{key}={_value(value)}" for key, value in comment_items(data))
    return f"[&{items}]{length}"


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return number(value)
    if isinstance(value, tuple | list):
        return "{" + ",".join(_value(part) for part in value) + "}"
    return f'"{encode(str(value), _NOT_IN_STRING)}"'
