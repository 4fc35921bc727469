"""Read time series, lists of edges and lists of genes."""

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd

from eatools._atomic import PathLike
from eatools.io import read_table
from eatools.networks.knowledge import edge_columns, edge_table, named_columns, signs
from eatools.networks.times import UnsortedTimesError, split_series

_NUMBER = r"[-+.,]*\d|(?i:inf)"
_GENE_HEADING = re.compile(r"(?i)(gene|name|symbol)s?([ _.]?(id|name|symbol))?")


def read_series(
    path: PathLike,
    *,
    time: Hashable | None = None,
    by: Hashable | None = None,
    transpose: bool = False,
    **options: Any,
) -> list[pd.DataFrame]:
    """Read a file of time series, such as those of the DREAM4 challenge.

    A new series starts after a blank line, where the time returns to its first value, and where
    a column named ``series`` or ``replicate`` changes.

    Parameters
    ----------
    path
        A table with a row per time point and a column per gene, or "-" for standard input.
    time, by
        The columns that hold the time and that tell series apart, if their names do not say so.
    transpose
        The rows are genes, and the header gives the times.
    **options
        Passed to :func:`eatools.read_table`.

    Returns
    -------
    list of pandas.DataFrame
        One table of genes per series, indexed by time.
    """
    if transpose:
        table = read_table(path, **{"header": True, "index": True, **options}).T
    else:
        table = read_table(path, groups=True, **options)
        if table.index.get_level_values(0).is_unique:  # double spacing, not one-point series
            table = table.droplevel(0)
    name = "the input" if path == "-" else str(path)
    try:
        runs = split_series(table, time, by, name)
    except UnsortedTimesError:
        if table.index.nlevels == 1:
            raise
        # Where the clock marks the series, a stray blank line makes one seem to start late.
        runs = split_series(table.droplevel(0), time, by, name)
    return [run.rename_axis(index="time", columns="gene") for run in runs]


def read_edges(path: PathLike) -> pd.DataFrame:
    """Read the columns regulator, target and perhaps a value, with or without a header.

    The value may be a sign: ``+`` and words such as ``activates`` are read as 1, and ``-`` and
    ``represses`` as -1. An edge marked ``?``, ``+-`` or ``unknown`` gets 1.

    The result serves as ``truth`` for :func:`evaluate` (DREAM gold standards have this layout),
    or as ``prior`` for :func:`edge_probabilities`.
    """
    table, has_header = _read_names(path)
    columns = edge_columns(table, str(path))
    edges = table.iloc[:, columns].set_axis(
        ["regulator", "target", "value"][: len(columns)], axis=1
    )
    if (unnamed := edges.iloc[:, :2].isna().any(axis=1).to_numpy()).any():
        raise ValueError(f"edge {unnamed.argmax() + 1} of {path} lacks its regulator or target")
    if "value" in edges and signs(edges["value"]).isna().all():  # read again, as numbers
        edges["value"] = read_table(path, header=has_header, index=False).iloc[:, columns[2]]
    return edge_table(edges.astype({"regulator": str, "target": str}), str(path))


def read_genes(path: PathLike) -> list[str]:
    """Read gene names, one a line."""
    table, _ = _read_names(path)
    if min(table.shape) > 1:
        raise ValueError(f"{path} must list one gene a line, but it has {table.shape[1]:,} columns")
    return [str(name) for name in table.to_numpy().ravel() if pd.notna(name)]


def _read_names(path: PathLike) -> tuple[pd.DataFrame, bool]:
    """Read cells as text. The first row is a header only if it cannot be data, so none is lost."""
    options: Any = {"index": False, "as_text": True}
    table = read_table(path, header=False, **options)
    first = table.iloc[0]
    titles = [
        named_columns([cell]) != [None] * 3 or bool(_GENE_HEADING.fullmatch(str(cell)))
        for cell in first
    ]
    is_value = table.iloc[:2, 2:].apply(
        lambda cells: signs(cells).notna() | cells.astype(str).str.match(_NUMBER)
    )
    word_above_value = (is_value.iloc[-1] & ~is_value.iloc[0] & first.iloc[2:].notna()).any()
    names_genes = table.iloc[1:, :2].isin(first.iloc[:2].tolist()).any(axis=None)
    if sum(titles) >= min(2, len(titles)) or (word_above_value and not names_genes):
        return table.iloc[1:].set_axis(first, axis=1).reset_index(drop=True), True
    return table, False
