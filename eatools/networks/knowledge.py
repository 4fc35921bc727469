"""What is known before seeing the data: candidate regulators and evidence on single edges."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed, shown
from eatools._errors import InputError, Keyword
from eatools._numeric import text_columns

# Beyond these, products of factors could leave the range of a float.
_WEAKEST, _STRONGEST = 1e-12, 1e12
# An edge of unknown or double sign is an edge all the same.
_SIGNS = {
    1: r"\+|->|up|pos(itive)?|(activ|induc|stimul|promot|enhanc|up-?regul)[a-z]*"
    r"|\+/?-|\?|dual|unknown",
    -1: r"[-\u2212\u2013]|-\||down|neg(ative)?|(repress|inhib|suppress|down-?regul)[a-z]*",
}
_COLUMN_NAMES = [
    r"(regulator|source|from|tf|parent)s?([ _.]?(gene|id|name|symbol|node))?",
    r"(target|to|child)s?([ _.]?(gene|id|name|symbol|node))?",
    r"value|factor|weight|score|probability|sign",
]


def gene_positions(genes: pd.Index, names: Iterable[Any], what: str) -> np.ndarray:
    """Find names among the genes, or say which are not there."""
    wanted = pd.Index(list(names), tupleize_cols=False)
    positions = genes.get_indexer(wanted)
    if (positions < 0).any():
        raise ValueError(
            f"{what} names genes that are not in the series: "
            f"{listed(wanted[positions < 0].unique())} (the genes are {listed(genes, 3)})"
        )
    return positions


def regulator_positions(genes: pd.Index, regulators: Any) -> np.ndarray:
    """Return the candidate regulators' positions, in the order of the genes."""
    if regulators is None:
        return np.arange(len(genes))
    names = [regulators] if isinstance(regulators, str) else list(regulators)
    if not names:
        raise InputError(
            Keyword("regulators"), " is empty; leave it out to make every gene a candidate"
        )
    return np.unique(gene_positions(genes, names, "regulators"))


def signs(cells: pd.Series) -> pd.Series:
    """Read marks and words such as "+" and "represses" as 1 or -1, and all else as NaN."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    words = pd.Series([str(cell).strip().lower() for cell in distinct], dtype=object)
    matches = [words.str.fullmatch(pattern).to_numpy(bool) for pattern in _SIGNS.values()]
    return pd.Series(np.select(matches, list(_SIGNS), np.nan)[codes], cells.index)


def named_columns(headings: Iterable[Any]) -> list[int | None]:
    """Find the first heading that means the regulator, the target, and the value."""
    words = [str(heading).strip().lower() for heading in headings]
    return [
        next((at for at, word in enumerate(words) if re.fullmatch(pattern, word)), None)
        for pattern in _COLUMN_NAMES
    ]


def edge_columns(table: pd.DataFrame, what: str) -> list[int]:
    """Return the positions of a list's regulators, its targets, and its values if it has any."""
    regulator, target, value = named_columns(table.columns)
    signed = [at for at in range(table.shape[1]) if signs(table.iloc[:, at]).notna().all()]
    if regulator is None or target is None:
        # Cytoscape's SIF has the kind of interaction in the middle.
        regulator, target = 0, 2 if signed == [1] and table.shape[1] == 3 else 1
    rest = [at for at in range(table.shape[1]) if at not in (regulator, target)]
    if len(rest) > 1:
        rest = [at for at in (value, *signed) if at in rest][:1] or rest
    if len(rest) > 1 or table.shape[1] < 2:
        raise ValueError(
            f"{what} must have the columns regulator, target and perhaps a value or a sign, but it "
            f"has {table.shape[1]:,}: {listed(table.columns)}"
        )
    return [regulator, target, *rest]


def edge_table(edges: Any, what: str) -> pd.DataFrame:
    """Return edges in any accepted form as the columns regulator, target and value."""
    if isinstance(edges, xr.DataArray):
        if set(edges.dims) != {"regulator", "target"}:
            raise ValueError(f"{what} needs the dimensions 'regulator' and 'target'")
        cells = _cells(pd.DataFrame(edges.transpose("regulator", "target").to_pandas()))
        edges = cells.set_axis(["regulator", "target", "value"], axis=1)
    if isinstance(edges, nx.Graph):
        if not edges.is_directed():
            raise TypeError(f"{what} must be a directed graph")
        edges = list(edges.edges())
    if isinstance(edges, Mapping):
        edges = [(*_as_row(pair, what), value) for pair, value in edges.items()]
    if isinstance(edges, pd.DataFrame):
        table = _long_form(edges, what)
    elif isinstance(edges, Iterable) and not isinstance(edges, str | bytes):
        table = pd.DataFrame([_as_row(edge, what) for edge in edges] or np.empty((0, 3)))
    else:
        raise TypeError(f"{what} must be a table, graph or list of edges, not {shown(edges)}")
    table = table.iloc[:, edge_columns(table, what)]
    table = table.set_axis(["regulator", "target", "value"][: table.shape[1]], axis=1)
    if "value" in table:
        values = pd.to_numeric(table["value"], errors="coerce").astype(np.float64)
        if values.isna().any():
            values = values.fillna(signs(table["value"]))
        if (bad := values.isna()).any():
            raise ValueError(
                f"{what} has no number for the edge {_first(table, bad)}, nor a sign such as '+' "
                f"or 'represses', but {shown(table['value'][bad].iloc[0])}"
            )
        table = table.assign(value=values)
    return table.drop_duplicates()


def refuse_conflicts(table: pd.DataFrame, what: str) -> None:
    """Check that no edge of an :func:`edge_table` has two values."""
    table = table.drop_duplicates()
    if (repeated := table.duplicated(["regulator", "target"])).any():
        raise ValueError(f"{what} gives different values for the edge {_first(table, repeated)}")


def _as_row(edge: Any, what: str) -> tuple[Any, ...]:
    if isinstance(edge, str) or not isinstance(edge, Iterable):
        raise TypeError(f"each edge of {what} must be (regulator, target), not {shown(edge)}")
    return tuple(edge)


def _long_form(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """List the filled cells of a regulator x target matrix, and leave a list as it is."""
    if {"regulator", "target"} <= set(table.columns) or table.empty or text_columns(table):
        return table.reset_index(drop=True)
    if table.shape[1] <= 3 and table.index.dtype.kind in "iu":
        raise ValueError(
            f"{what} could be a list of edges or a matrix; name its columns 'regulator' and "
            "'target', or give a DataArray with those dimensions"
        )
    return _cells(table)


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename_axis(index=None, columns=None).stack().dropna().reset_index()


def _first(table: pd.DataFrame, flagged: Any) -> str:
    regulator, target = table.loc[np.asarray(flagged), ["regulator", "target"]].iloc[0]
    return f"{shown(regulator)} -> {shown(target)}"


def prior_factors(prior: Any, genes: pd.Index, regulators: np.ndarray) -> np.ndarray:
    """Return the (regulator, gene) factors on the prior odds of each edge."""
    factors = np.ones((len(regulators), len(genes)))
    if prior is None:
        return factors
    table = edge_table(prior, "prior")
    if "value" not in table:
        raise InputError(
            Keyword("prior"),
            " needs a factor for each edge: 0 forbids it, 10 makes it ten times as likely "
            "beforehand, inf requires it",
        )
    refuse_conflicts(table, "prior")
    values = table["value"].to_numpy()
    moderate = (values >= _WEAKEST) & (values <= _STRONGEST)
    if (bad := ~(moderate | (values == 0) | (values == np.inf))).any():
        raise ValueError(
            f"the prior factor of {_first(table, bad)} must be 0, inf or from {_WEAKEST:g} to "
            f"{_STRONGEST:g}, not {values[bad][0]:g}"
        )
    rows = pd.Index(regulators).get_indexer(gene_positions(genes, table["regulator"], "prior"))
    columns = gene_positions(genes, table["target"], "prior")
    if (bad := (rows < 0) & (values == np.inf)).any():
        raise InputError(
            f"prior requires {_first(table, bad)}, whose start is not in ", Keyword("regulators")
        )
    factors[rows[rows >= 0], columns[rows >= 0]] = values[rows >= 0]
    return factors
