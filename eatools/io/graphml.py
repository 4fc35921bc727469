"""Write trees as GraphML, and read them back exactly.

Attributes are ordinary GraphML data, for any program to use. GraphML gives an attribute one of
a few types and bars some characters, so a value that does not fit (None, a tuple, a number among
text) is also stored as JSON under ``eatools_exact``, which wins when the file is read.
"""

import json
import math
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

import networkx as nx

from eatools._atomic import PathLike
from eatools.io._typed_json import from_plain, to_plain
from eatools.samples import prefixed
from eatools.tree import collector_paused, graph_of, method_of, native, tree_arrays

# Version 2 has the tree's method: a reader of version 1 would take every height for an entropy.
FORMAT_VERSION = 2
_VERSION_KEY = "eatools_format"
_EXACT_KEY = "eatools_exact"
_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
# XML cannot hold most control characters, and reads a carriage return as a line feed.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
_TYPE_NAMES = {bool: "boolean", int: "long", float: "double", str: "string"}
_READERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
    "int": int,
    "long": int,
    "float": float,
    "double": float,
    "string": str,
}


def to_graphml(tree: nx.DiGraph) -> str:
    """Return the text of a GraphML file that :func:`read_graphml` restores exactly."""
    tree_arrays(tree)
    return graph_to_graphml(tree, {_VERSION_KEY: FORMAT_VERSION})


@collector_paused()
def graph_to_graphml(graph: nx.DiGraph, stamp: dict[str, Any] | None = None) -> str:
    """Return any directed graph as GraphML, with ``stamp`` among the graph's attributes."""
    ids = {node: _node_id(node) for node in graph}
    if len(set(ids.values())) < len(ids):
        raise ValueError("some nodes have names that GraphML would write alike; rename them")
    edges = list(graph.edges.data())
    keys: list[str] = []
    (header,) = _spell("graph", [{**graph.graph, **(stamp or {})}], keys)
    node_data = _spell("node", [data for _, data in graph.nodes.data()], keys)
    edge_data = _spell("edge", [data for _, _, data in edges], keys)
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<graphml xmlns="{_NAMESPACE}">',
        *keys,
        f'<graph edgedefault="directed">{header}',
        *(
            f"<node id={ids[node]}>{data}</node>"
            for node, data in zip(graph, node_data, strict=True)
        ),
        *(
            f"<edge source={ids[parent]} target={ids[child]}>{data}</edge>"
            for (parent, child, _), data in zip(edges, edge_data, strict=True)
        ),
        "</graph>",
        "</graphml>",
    ]
    return "\n".join(lines)


def _node_id(node: Any) -> str:
    if isinstance(node, int):
        return f'"{node}"'
    return quoteattr(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", str(node)))


def _spell(scope: str, rows: list[dict[Any, Any]], keys: list[str]) -> list[str]:
    """Spell each row as ``<data>`` elements, adding their declarations to ``keys``."""

    def declare(name: str, kind: type) -> str:
        keys.append(
            f'<key id="d{len(keys)}" for="{scope}" attr.name={quoteattr(name)} '
            f'attr.type="{_TYPE_NAMES[kind]}"/>'
        )
        return f'<data key="d{len(keys) - 1}">'

    spelt = [""] * len(rows)
    misfits: dict[int, dict[Any, Any]] = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = {i: row[name] for i, row in enumerate(rows) if name in row}
        values = {i: v if type(v) in _TYPE_NAMES else native(v) for i, v in values.items()}
        kind = _common_type(values.values())
        sayable = isinstance(name, str) and name != _EXACT_KEY and not _NOT_XML.search(name)
        tag = declare(name, kind) if sayable else None
        for i, value in values.items():
            text, exact = _text(value, kind)
            if tag and text is not None:
                spelt[i] += f"{tag}{text}</data>"
            if not (tag and exact):
                misfits.setdefault(i, {})[name] = value
    if misfits:
        tag = declare(_EXACT_KEY, str)
        for i, values in misfits.items():
            spelt[i] += f"{tag}{escape(json.dumps(to_plain(values, _as_text)))}</data>"
    return spelt


def _as_text(value: Any) -> str:
    warnings.warn(f"GraphML keeps values of type {type(value).__name__} only as text", stacklevel=2)
    return str(value)


def _common_type(values: Iterable[Any]) -> type:
    kinds = {
        str if type(value) is int and abs(value) >= 2**63 else type(value)
        for value in values
        if value is not None and not (type(value) is float and math.isnan(value))
    }
    if kinds in ({bool}, {int}):
        return kinds.pop()
    return float if kinds <= {int, float} else str


def _text(value: Any, kind: type) -> tuple[str | None, bool]:
    """Spell a value as ``kind`` (None leaves it out), and say if that reads back exactly."""
    exact = type(value) is kind
    if not exact and (value is None or (type(value) is float and math.isnan(value))):
        return None, False
    if kind is str:
        text, changes = _NOT_XML.subn("\N{REPLACEMENT CHARACTER}", str(value))
        return escape(text), exact and not changes
    text = repr(value).lower()
    return _NOT_FINITE.get(text, text), exact


@collector_paused()
def read_graphml(path: PathLike) -> nx.DiGraph:
    """Read a tree from a GraphML file."""
    try:
        document = ElementTree.parse(Path(path).expanduser()).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"{path} is cut short, damaged or not GraphML: {error}") from None
    graph = document.find("{*}graph")
    if graph is None:
        raise ValueError(f"{path} is not GraphML: it has no <graph>")
    keys = {key.get("id"): key.attrib for key in document.iterfind("{*}key")}
    _check_version(path, graph, keys)
    try:
        tree = _graph(graph, keys)
        if tree.graph.pop(_VERSION_KEY, None) == 1 or "method" not in tree.graph:
            _add_method(tree)
        arrays = tree_arrays(tree)
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} does not hold a tree that eatools can read: {cause}") from None
    tree.graph.setdefault("root", arrays.nodes[-1])
    return tree


def _add_method(tree: nx.DiGraph) -> None:
    """Name the rule of a tree that was stored without one. The paper's heights are entropies."""
    _move_aside([tree.graph], "method", prefix="own_")
    tree.graph["method"] = method_of(tree)
    nodes = [data for _, data in tree.nodes.data()]
    if not any("entropy" in data and "label" not in data for data in nodes):
        _move_aside(nodes, "entropy")
        if tree.graph["method"] == "paper":
            for data in nodes:
                data["entropy"] = data["height"]


def _move_aside(rows: list[dict[Any, Any]], name: str, **how: str) -> None:
    """Keep a user's attribute whose name the tree now needs."""
    free = prefixed(name, set().union(*rows), **how)
    for row in rows:
        if name in row:
            row[free] = row.pop(name)


def _check_version(path: PathLike, graph: ElementTree.Element, keys: dict[Any, Any]) -> None:
    for data in graph.iterfind("{*}data"):
        version = (data.text or "").strip()
        is_version = keys.get(data.get("key"), {}).get("attr.name") == _VERSION_KEY
        if is_version and version not in map(str, range(1, FORMAT_VERSION + 1)):
            raise ValueError(
                f"{path} has tree format version {version}, but this eatools reads only up to "
                f"version {FORMAT_VERSION}; upgrade to a newer eatools"
            )


def _graph(graph: ElementTree.Element, keys: dict[Any, Any]) -> nx.DiGraph:
    readers = {
        identifier: (key.get("attr.name"), _READERS[key.get("attr.type", "string")])
        for identifier, key in keys.items()
    }
    namespace = graph.tag.removesuffix("graph")
    data_tag = f"{namespace}data"

    def attributes(element: ElementTree.Element) -> dict[Any, Any]:
        values = {}
        for data in element:
            if data.tag == data_tag:
                name, read = readers[data.get("key")]
                if name is not None:  # drawing programs add nameless keys
                    values[name] = read(data.text or "")
        if _EXACT_KEY in values:
            exact = json.loads(values.pop(_EXACT_KEY))
            values.update(from_plain(_retagged(exact) if isinstance(exact, list) else exact))
        return values

    nodes = graph.findall(f"{namespace}node")
    tree = graph_of([_node_number(node.attrib["id"]) for node in nodes], map(attributes, nodes))
    tree.graph.update(attributes(graph))
    tree.add_edges_from(
        (_node_number(edge.attrib["source"]), _node_number(edge.attrib["target"]), attributes(edge))
        for edge in graph.findall(f"{namespace}edge")
    )
    return tree


def _retagged(value: Any) -> Any:
    """Turn version 1's ``[tag, *parts]`` into the form that :func:`from_plain` reads."""
    if not isinstance(value, list):
        return value
    tag, *parts = map(_retagged, value)
    if tag == "list":
        return parts
    if tag in ("bytes", "datetime", "date", "time", "decimal"):
        return {tag: parts[0]}
    return {"duration" if tag == "timedelta" else tag: parts}


def _node_number(identifier: str) -> int:
    if not identifier.isdecimal():
        raise ValueError(f"a tree's nodes are numbered, but this one has {identifier!r}")
    return int(identifier)
