"""Write a tree and its labels as the files that iTOL, the Interactive Tree Of Life, takes."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from eatools._atomic import PathLike, check_writable_folder, making_folder, together, write_bytes
from eatools._checks import listed
from eatools._labels import aligned
from eatools.io import to_newick
from eatools.tree import TreeArrays, cut, is_share, leaf_attributes, leaf_labels, tree_arrays

_NOT_IN_ID = re.compile(r"[^\w.-]", re.A)  # to iTOL, a|b is an ancestor and #a is a comment
_NOT_IN_FIELD = re.compile(r"[\x00-\x1f\x85\u2028\u2029]")
_LONGEST_FILE_NAME = 100


def write_itol(
    tree: nx.DiGraph,
    folder: PathLike,
    labels: Any = None,
    *,
    colors: Mapping[Any, Any] | None = None,
    binary: bool = False,
    resolution: float = 0.0,
    overwrite: bool = False,
) -> list[Path]:
    """Write a tree and annotation files for iTOL into a folder, and list the files.

    Upload ``tree.nwk``, then drop the other files on it. ``names.txt`` gives the leaves their full
    names. Each set of labels becomes a coloured strip with a legend, or a gradient if it holds
    fractions.

    Parameters
    ----------
    tree
        A tree from :func:`agglomerate`.
    folder
        It is made if need be.
    labels
        One label for each element, a table with a column for each strip, or the name of an element
        coordinate. By default, every coordinate, and the clusters of ``cut(tree)`` where the tree's
        method has such a cut.
    colors
        Colours for some classes. The others have the colours that the plots give them.
    binary, resolution
        As in :func:`to_newick`.
    overwrite
        Replace files of the same names that hold something else, instead of refusing.

    Examples
    --------
    >>> import eatools as ea, tempfile
    >>> tree = ea.from_linkage([[0, 1, 0.5, 2]], ["Côte d'Ivoire", "Kenya"])
    >>> region = pd.Series({"Kenya": "east", "Côte d'Ivoire": "west"}, name="region")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [path.name for path in write_itol(tree, folder, region)]
    ['tree.nwk', 'names.txt', 'region.txt']
    """
    path = check_writable_folder(folder)
    arrays = tree_arrays(tree)
    names = [str(label) for label in arrays.labels]
    ids = _plain_and_distinct(names)
    renamed = tree.copy()
    nx.set_node_attributes(renamed, dict(zip(arrays.nodes, ids, strict=False)), "label")
    texts = {
        "tree.nwk": to_newick(renamed, binary=binary, resolution=resolution) + "\n",
        "names.txt": _annotation("LABELS", [], zip(ids, names, strict=True)),
    }
    columns = _columns(tree, arrays, labels)
    stems = _plain_and_distinct(["names", *(title[:_LONGEST_FILE_NAME] for title, _ in columns)])
    for stem, (title, values) in zip(stems[1:], columns, strict=True):
        texts[f"{stem}.txt"] = _dataset(title, values.set_axis(ids), colors or {})

    files = {path / name: text.encode() for name, text in texts.items()}
    others = [file.name for file in files if file.is_file() and file.read_bytes() != files[file]]
    if others and not overwrite:
        raise FileExistsError(
            f"{folder} already holds a different {listed(others)}; choose another folder, "
            "or allow that to be replaced (overwrite=True; --overwrite in a shell)"
        )
    with making_folder(path), together(files):
        for file, content in files.items():
            write_bytes(file, content)
    return list(files)


def _plain_and_distinct(names: list[str]) -> list[str]:
    """Spell names in ASCII letters, digits and ``_.-``; one that is so already stays as it is."""
    plain = [_NOT_IN_ID.sub("_", name) or "_" for name in names]
    last_number: dict[str, int] = {}  # in lower case, since some file systems ignore case
    for at in sorted(range(len(names)), key=lambda at: plain[at] != names[at]):
        stem = plain[at]
        while plain[at].lower() in last_number:
            last_number[stem.lower()] += 1
            plain[at] = f"{stem}_{last_number[stem.lower()]}"
        last_number[plain[at].lower()] = 1
    return plain


def _columns(tree: nx.DiGraph, arrays: TreeArrays, labels: Any) -> list[tuple[str, pd.Series]]:
    """List each set of labels after its title, in the order of the leaves."""
    if labels is None:
        columns = [(str(name), leaf_labels(arrays, name)) for name in leaf_attributes(arrays)]
        if is_share(arrays.method):
            columns.append(("cluster", cut(tree)))
        return columns
    if isinstance(labels, str):
        return [(labels, leaf_labels(arrays, labels))]
    table = aligned(labels, arrays.elements, "labels")
    if table.ndim == 1:
        return [("labels" if table.name is None else str(table.name), table)]
    return [(str(name), values) for name, values in table.items()]


def _dataset(title: str, values: pd.Series, colors: Mapping[Any, Any]) -> str:
    from matplotlib.colors import to_hex

    from eatools.plot import class_colors

    values = values.dropna().infer_objects()
    settings: list[list[Any]] = [["DATASET_LABEL", title], ["COLOR", "#000000"]]
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
        if (values % 1 != 0).any():
            settings += [["COLOR_MIN", "#f0f0f0"], ["COLOR_MAX", "#08306b"]]
            return _annotation("DATASET_GRADIENT", settings, values.items())
        values = values.map(int)  # whole labels, which a missing one had made floats
    legend = {name: to_hex(colors.get(name, own)) for name, own in class_colors(values).items()}
    if legend:
        settings += [
            ["LEGEND_TITLE", title],
            ["LEGEND_SHAPES", *[1] * len(legend)],
            ["LEGEND_COLORS", *legend.values()],
            ["LEGEND_LABELS", *legend],
        ]
    rows = ([leaf, legend[name], name] for leaf, name in values.items())
    return _annotation("DATASET_COLORSTRIP", settings, rows)


def _annotation(kind: str, settings: list[list[Any]], rows: Iterable[Iterable[Any]]) -> str:
    lines = [[kind], ["SEPARATOR TAB"], *settings, ["DATA"], *rows]
    return "".join(
        "\t".join(_NOT_IN_FIELD.sub(" ", str(field)) for field in line) + "\n" for line in lines
    )
