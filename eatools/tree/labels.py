"""The names and attributes of a tree's leaves and clades."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import listed, shown
from eatools._labels import aligned_labels
from eatools.samples import prefixed
from eatools.tree.arrays import TreeArrays
from eatools.tree.build import OWN_NAMES

_LONGEST_LIST = 30  # characters


def leaf_attributes(arrays: TreeArrays) -> list[str]:
    """List the user's own attributes of the leaves."""
    names = dict.fromkeys(name for data in arrays.data[: arrays.n] for name in data)
    return [name for name in names if name not in OWN_NAMES]


def leaf_labels(arrays: TreeArrays, labels: Any) -> pd.Series:
    """Return one label per leaf; a string names an element coordinate that the leaves carry."""
    if not isinstance(labels, str):
        return aligned_labels(labels, arrays.elements)
    known = leaf_attributes(arrays)
    name = prefixed(labels) if labels in OWN_NAMES else labels
    if name not in known:
        raise ValueError(
            f"the elements have no coordinate {shown(labels)}"
            + (f", only {listed(known, 10)}" if known else "")
            + "; pass the labels themselves, or add them with z.assign_coords"
        )
    values = [data.get(name) for data in arrays.data[: arrays.n]]
    return pd.Series(values, index=arrays.elements, name=labels)


def leaf_classes(arrays: TreeArrays, labels: Any) -> np.ndarray:
    """Return each leaf's class as a clade's name should give it: ``cut``'s outliers are none."""
    classes = leaf_labels(arrays, labels).to_numpy(dtype=object, copy=True)
    if (outlier := getattr(labels, "attrs", {}).get("unclustered")) is not None:
        classes[pd.Series(classes).isin([outlier])] = "unclustered"
    return classes


def members(arrays: TreeArrays, top: int) -> list[Any]:
    """List the elements of a clade in their own order, opening any collapsed leaves."""
    under = [top] if top < arrays.n else np.sort(arrays.leaves_under(top)).tolist()
    rows = [arrays.data[leaf] for leaf in under]
    return [name for row in rows for name in row.get("members", [row["label"]])]


def clade_name(arrays: TreeArrays, top: int, classes: np.ndarray | None = None) -> Any:
    """Name a clade by its members, or given each leaf's class by counts, as in "50 setosa"."""
    if top < arrays.n:
        return arrays.labels[top]
    if classes is None:
        names = members(arrays, top)
        text = ", ".join(map(str, names[:_LONGEST_LIST]))
        return text if len(text) <= _LONGEST_LIST else f"{names[0]} and {len(names) - 1:,} more"
    under = arrays.leaves_under(top)
    counts: Counter[str] = Counter()
    for name, size in zip(classes[under], arrays.sizes[under].tolist(), strict=True):
        counts["unlabelled" if pd.isna(name) is True else str(name)] += size
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    if len(ranked) > 3:
        ranked[2:] = [("others", sum(count for _, count in ranked[2:]))]
    # Twelve of class 3 must not read "12 3".
    return ", ".join(
        f"{count:,} {'in class ' * name.lstrip('-')[:1].isdigit()}{name}" for name, count in ranked
    )


def leaf_positions(arrays: TreeArrays, elements: pd.Index) -> np.ndarray:
    """Return where each leaf is among ``elements``, which must be the same set."""
    positions = elements.get_indexer(arrays.elements)
    if not np.array_equal(np.sort(positions), np.arange(len(elements))):
        odd = elements.symmetric_difference(arrays.elements, sort=False)
        raise ValueError(
            "the tree must have one leaf for each element of the sample array"
            + (f"; only one of them has {listed(odd)}" if len(odd) else "")
        )
    return positions
