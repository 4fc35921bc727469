"""Write trees in Newick format, with NHX comments on request."""

import functools
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import networkx as nx

from eatools._checks import listed
from eatools.io._clades import Clades, clades_of
from eatools.samples import prefixed
from eatools.tree import TreeArrays, native

# Several readers keep quotes as part of a name, so only what some reader needs quoted is.
_NEEDS_QUOTES = re.compile(r"""[\s\x00-\x1f()\[\]{}'",:;=\\]|^$""")
_NOT_PORTABLE = re.compile(r"[^\w\-./|+]|_")
_NOT_IN_COMMENT = re.compile(r"[^\w\-./+]")
# Readers let a comment of these names replace the leaf's name or its branch length.
_READERS_NAMES = ("name", "dist")
# DendroPy, Biopython and toytree recurse, and Python stops them at nearly 1,000 levels.
_DEEPEST = 900


def to_newick(
    tree: nx.DiGraph,
    *,
    nhx: bool = False,
    portable: bool = False,
    binary: bool = False,
    resolution: float = 0.0,
) -> str:
    """Return the tree as Newick text, with branch lengths.

    Nested merges of equal height are written as one clade, since their order means nothing. The
    ``support`` that :func:`bootstrap` sets is the label of each clade. A tree too deep for common
    readers gives a warning, with a ``resolution`` that cures it.

    Parameters
    ----------
    tree
        A tree from :func:`agglomerate`.
    nhx
        Add each node's height, entropy, size, co-occurrence and element coordinates as
        ``[&&NHX:...]`` comments. Punctuation and spaces in them are percent-encoded.
    portable
        Percent-encode awkward names instead of quoting them, for R's ape and other programs
        that misread quotes. ``URLdecode`` in R or ``urllib.parse.unquote`` restores the names.
    binary
        Keep every merge, with branches of length 0 between those of equal height.
    resolution
        Also join a merge to the clade above it when their heights differ by at most this. No two
        elements then meet more than this much higher than in the tree.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.from_linkage([[0, 1, 0.5, 2]], ["Côte d'Ivoire", "Ghana"])
    >>> print(ea.to_newick(tree))
    ('Côte d''Ivoire':0.5,Ghana:0.5);
    >>> print(ea.to_newick(tree, portable=True))
    (Côte%20d%27Ivoire:0.5,Ghana:0.5);
    >>> tree = ea.from_linkage([[0, 1, 0.25, 2], [3, 2, 0.5, 3]], ["a", "b", "c"])
    >>> print(ea.to_newick(tree, resolution=0.25))
    (a:0.5,b:0.5,c:0.5);
    """
    clades = clades_of(tree, binary, resolution, _DEEPEST)
    names = leaf_names(clades.arrays, portable, _NEEDS_QUOTES, _NOT_PORTABLE)
    return parenthesize(clades, names, _nhx_branch if nhx else _plain_branch)


def quoted_names(labels: Iterable[Any]) -> list[str]:
    """Return the names that Newick cannot hold without quotes."""
    return [name for name in map(str, labels) if _NEEDS_QUOTES.search(name)]


def leaf_names(
    arrays: TreeArrays, portable: bool, needs_quotes: re.Pattern[str], unsafe: re.Pattern[str]
) -> list[str]:
    """Spell each leaf's name: quoted, or with the ``unsafe`` characters percent-encoded."""
    names = [str(label) for label in arrays.labels]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"several leaves would be written as {listed(repeated)}; rename them")
    folded = Counter(name.lower() for name in names)
    twins = dict.fromkeys(name for name in names if folded[name.lower()] > 1)
    if portable:
        names = [
            "".join(_percent(c) if c != c.lower() else encode(c, unsafe) for c in name)
            if name in twins
            else encode(name, unsafe)
            for name in names
        ]
    elif twins:
        warnings.warn(
            f"some names differ only in case ({listed(twins, 4)}), which DendroPy and Nexus "
            "readers take for duplicates; the portable mode keeps them apart",
            stacklevel=3,
        )
    # DendroPy and scikit-bio read a bare underscore as a space. Quoting it suits them, and costs
    # nothing where other names already call for a reader that understands quotes.
    quoting = any(map(needs_quotes.search, names))
    return [
        "'" + name.replace("'", "''") + "'"
        if quoting and ("_" in name or needs_quotes.search(name))
        else name
        for name in names
    ]


def encode(text: str, unsafe: re.Pattern[str] = _NOT_IN_COMMENT) -> str:
    """Percent-encode the characters that match ``unsafe``."""
    return unsafe.sub(lambda match: _percent(match[0]), text)


def _percent(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode("utf-8", "surrogatepass"))


def number(value: float) -> str:
    """Spell a number in the fewest digits that read back exactly."""
    return repr(value).removesuffix(".0")


def parenthesize(
    clades: Clades, names: list[str], branch: Callable[[dict[str, Any], str], str]
) -> str:
    """Nest the names in brackets. ``branch(data, ":length")`` spells what follows each node."""
    arrays = clades.arrays
    if arrays.n == 1:
        return f"({names[0]}{branch(arrays.data[0], ':0')});"
    parts = []
    stack: list[int | str] = [arrays.root]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        if item == arrays.root:
            data, length = arrays.data[item] | meaning(arrays), ""
        else:
            data, length = arrays.data[item], f":{number(clades.lengths[item])}"
        if item < arrays.n:
            parts.append(names[item] + branch(data, length))
            continue
        support = "" if data.get("support") is None else number(float(data["support"]))
        parts.append("(")
        stack.append(f"){support}{branch(data, length)}")
        for child in reversed(clades.children[item]):
            stack += [child, ","]
        stack.pop()
    return "".join(parts) + ";"


def meaning(arrays: TreeArrays) -> dict[str, str]:
    """Say how the tree was made and what its heights are, if that is known."""
    if arrays.method == "linkage":
        return {}
    return {"tree_method": arrays.method, "height_means": arrays.height_label}


def comment_items(data: dict[str, Any]) -> list[tuple[str, Any]]:
    """List a node's attributes for a comment, under safe names and without the missing ones."""
    items = []
    for key, value in data.items():
        if type(value) not in (float, int, str):
            value = native(value)
        if key != "label" and value is not None and value == value and value != "":
            if key in _READERS_NAMES:
                key = prefixed(key, data)
            items.append((_encoded_key(str(key)), value))
    return items


@functools.lru_cache(256)
def _encoded_key(key: str) -> str:
    return encode(key)


def _plain_branch(data: dict[str, Any], length: str) -> str:
    return length


def _nhx_branch(data: dict[str, Any], length: str) -> str:
    items = [
        f":{key}={_nhx_value(value)}" for key, value in comment_items(data) if key != "support"
    ]
    return f"{length}[&&NHX{''.join(items)}]"


def _nhx_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "|".join(encode(str(part)) for part in value)
    return number(value) if type(value) in (float, int) else encode(str(value))
