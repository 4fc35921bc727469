"""What a page needs in order to draw the tree, colour the groups and offer downloads."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eatools.io import to_newick, write_table
from eatools.report.content import Explorer
from eatools.report.elements import group_colors, groups_by_size
from eatools.report.packing import packed
from eatools.samples import compact
from eatools.tree import TreeArrays, is_share

_SHORTEST_SHARED_NAME = 8


def view_data(view: Explorer, arrays: TreeArrays, names: list[str]) -> dict[str, Any]:
    """Pack the tree and the groups, and apart from them the files to download.

    ``names`` are those of the elements, as the page's table has them.
    """
    from matplotlib.colors import to_hex

    from eatools.plot import color_map

    samples, inner = compact(view.z), arrays.data[arrays.n :]
    rights = np.array([right for _, right in arrays.merges], np.intp)
    about = {
        "order": arrays.order.tolist(),
        # A merge is known by the first row of its lower child.
        "seams": arrays.starts[rights].tolist(),
        "heights": [float(f"{height:.4g}") for height in arrays.heights[arrays.n :].tolist()],
        "support": [round(data.get("support", -1), 2) for data in inner],
        "axis": arrays.height_label,
        "isShare": is_share(arrays.method),
        "isProbability": samples.is_partition_of_observed and samples.block_weights is None,
        "shades": [to_hex(color) for color in color_map()(np.linspace(0, 1, 64))],
        **_groups(view.labels),
    }
    with warnings.catch_warnings(action="ignore"):  # a deep tree troubles only those who save it
        newick = to_newick(view.tree) + "\n"
    files = {"tree.nwk": _around(newick, [names[leaf] for leaf in about["order"]])}
    if view.labels is not None:
        files["labels.csv"] = _around(_as_csv(view.labels), names)
    return {"about": packed(about), "files": packed(files), "noun": about["noun"]}


def _groups(labels: pd.Series | pd.DataFrame | None) -> dict[str, Any]:
    """List the groups, and every membership as an element and a group."""
    if labels is None:
        return {"noun": "", "groups": [], "colors": [], "members": [], "memberOf": []}
    if isinstance(labels, pd.DataFrame):
        noun, names, (members, groups) = "feature", labels.columns, np.nonzero(labels.to_numpy())
    else:
        noun, names = str(labels.name).replace("_", " "), groups_by_size(labels)
        codes = names.get_indexer(labels)
        members, groups = np.flatnonzero(codes >= 0), codes[codes >= 0]
    colors = group_colors(names)
    return {
        "noun": noun,
        "groups": [str(name) for name in names],
        "colors": [colors[name] for name in names[: len(colors)]],
        "members": np.diff(members, prepend=0).tolist(),
        "memberOf": groups.tolist(),
    }


def _as_csv(labels: pd.Series | pd.DataFrame) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        table = labels.astype(int) if isinstance(labels, pd.DataFrame) else labels
        write_table(table, path := Path(scratch, "labels.csv"), index=True)
        return path.read_bytes().decode()


def _around(text: str, names: list[str]) -> list[str | None]:
    """Cut the names, which the page holds already, out of a file that has them in this order.

    The result has the text before each name, or None where it was left in, and then the rest.
    """
    pieces: list[str | None] = []
    start, searching = 0, True
    for name in names:
        at = -1
        if searching and len(name) >= _SHORTEST_SHARED_NAME and not {"'", '"'} & set(name):
            searching = (at := text.find(name, start)) >= 0
        pieces.append(None if at < 0 else text[start:at])
        start = start if at < 0 else at + len(name)
    return [*pieces, text[start:]]
