"""Write and read tree files, choosing the format by the extension."""

from pathlib import Path

import networkx as nx

from eatools._atomic import PathLike, check_writable, write_text
from eatools._checks import check_choice
from eatools.io.graphml import read_graphml, to_graphml
from eatools.io.newick import to_newick
from eatools.io.nexus import to_nexus

_FORMATS = {
    **dict.fromkeys((".nwk", ".newick", ".tre", ".tree"), "newick"),
    ".nhx": "nhx",
    **dict.fromkeys((".nex", ".nexus", ".nxs"), "nexus"),
    ".graphml": "graphml",
}


def check_tree_path(path: PathLike, format: str | None = None) -> str:
    """Return the format to write ``path`` in. Call it before long work, to fail early."""
    if format is None:
        format = _FORMATS.get(Path(path).suffix.lower())
        if format is None:
            raise ValueError(
                f"cannot tell the tree format of {path}: end it in one of {', '.join(_FORMATS)}"
            )
    check_choice("format", format, dict.fromkeys(_FORMATS.values()))
    check_writable(path)
    return format


def write_tree(
    tree: nx.DiGraph,
    path: PathLike,
    *,
    format: str | None = None,
    nhx: bool = False,
    portable: bool = False,
    binary: bool = False,
    resolution: float = 0.0,
) -> None:
    """Write a tree as Newick, Nexus or GraphML. A failure leaves an old file whole.

    All formats hold the branch lengths and any bootstrap support. Nexus, GraphML and NHX also
    hold the method, heights, entropies, sizes, co-occurrence and the elements' coordinates. Only
    GraphML is read back by :func:`read_tree`, and it always holds every merge.

    Parameters
    ----------
    tree
        A tree from :func:`agglomerate`.
    path
        Ends in ``.nwk``, ``.newick``, ``.tre`` or ``.tree`` for Newick; ``.nhx`` for Newick
        with NHX comments; ``.nex``, ``.nexus`` or ``.nxs`` for Nexus; or ``.graphml``.
    format
        "newick", "nhx", "nexus" or "graphml", for a path with some other ending.
    nhx
        Add NHX comments to Newick.
    portable
        In Newick and Nexus, percent-encode awkward names instead of quoting them, for R's ape.
    binary
        In Newick and Nexus, keep merges of equal height apart instead of writing one clade.
    resolution
        In Newick and Nexus, also join a merge to the clade above it when their heights differ by
        at most this. It makes a deep tree shallow enough for other programs.

    Examples
    --------
    >>> import eatools as ea, tempfile
    >>> tree = ea.from_linkage([[0, 1, 0.5, 2]], [7, "007"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ea.write_tree(tree, f"{folder}/tree.graphml")
    ...     ea.leaves(ea.read_tree(f"{folder}/tree.graphml"))
    [7, '007']
    """
    format = check_tree_path(path, format)
    if format == "graphml":
        text = to_graphml(tree)
    elif format == "nexus":
        text = to_nexus(tree, portable=portable, binary=binary, resolution=resolution)
    else:
        nhx = nhx or format == "nhx"
        text = to_newick(tree, nhx=nhx, portable=portable, binary=binary, resolution=resolution)
    write_text(path, text + "\n")


def read_tree(path: PathLike) -> nx.DiGraph:
    """Read a GraphML file from :func:`write_tree`, giving exactly the tree that was written.

    Node numbers, the order of children, every attribute and the types of the labels come back.
    A tree stored without a method is the paper's. A file that is cut short, or is of a newer
    format version, raises ``ValueError``.
    """
    if _FORMATS.get(Path(path).suffix.lower(), "graphml") != "graphml":
        raise ValueError(
            f"read_tree reads GraphML only, which {path} is not; "
            "write trees that you want back with the ending .graphml"
        )
    return read_graphml(path)
