"""Take clusterings out of an AnnData's ``obs``, and put results back."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._asking import ask
from eatools._checks import import_extra, listed
from eatools._errors import InputError, Keyword
from eatools._labels import repeated_names
from eatools.io._source import naming
from eatools.samples import (
    ELEMENT,
    SAMPLE,
    UNSTATED,
    Columns,
    clustering_columns,
    partitions,
    weight_coords,
)

_LABEL_COLUMNS = ("cluster", "runner_up")


def from_anndata(
    adata: Any,
    columns: Columns | None = None,
    *,
    noise: Any = UNSTATED,
    missing: str | None = None,
    weights: Any = None,
) -> xr.DataArray:
    """Build a sample array from the clusterings in an AnnData's ``obs``. Cells are the elements.

    Parameters
    ----------
    adata : AnnData, the path of an .h5ad file, or a list of either
        Of a file, only ``obs`` is read. Several are matched by cell name, and need ``missing``
        if their cells differ.
    columns : str, compiled regular expression or list, optional
        The clusterings, by name or by wildcards for a whole name, as in ``"leiden_*"``. Needed
        unless every column is named like one. Names such as ``leiden_0.5`` give the coordinate
        ``resolution``.
    noise, missing, weights
        As for :func:`from_labels`.
    """
    sources = list(adata) if isinstance(adata, list | tuple) else [adata]
    if not sources:
        raise ValueError("there is no AnnData to read: the list is empty")
    tables = []
    for source in sources:
        with naming(source if isinstance(source, str | os.PathLike) else "obs"):
            obs = _obs(source)
            tables.append(obs.iloc[:, clustering_columns(obs, columns)[0]])
    table = pd.concat(tables, axis=1) if len(tables) > 1 else tables[0]
    coords = clustering_columns(table, "*")[1]
    if not table.columns.is_unique:
        coords[SAMPLE] = np.arange(table.shape[1])
    # Categories are looked up once each, and not once for each cell.
    positions, vocabulary = np.empty(table.shape[::-1], np.float32), list[Any]()
    for row, (name, column) in zip(positions, table.items(), strict=True):
        codes, found = pd.factorize(column)
        if found.dtype.kind == "f" and (found % 1 != 0).any():
            problem = f"the column {name!r} holds fractions, which are no cluster labels"
            raise ask(problem, "; choose other {}", Keyword("columns"))
        row[:] = np.where(codes < 0, np.nan, codes + len(vocabulary))
        vocabulary += found.tolist()
    array = xr.DataArray(positions, coords | {ELEMENT: table.index.to_numpy()}, (SAMPLE, ELEMENT))
    array = array.assign_coords(weight_coords(weights, array.get_index(SAMPLE)))
    return partitions(array, noise, missing, np.array(vocabulary, object))


def _obs(source: Any) -> pd.DataFrame:
    if isinstance(source, str | os.PathLike):
        obs = _read_obs(Path(source).expanduser())
    elif hasattr(source, "obs"):
        obs = source.obs.to_memory() if hasattr(source.obs, "to_memory") else source.obs
    else:
        raise TypeError(f"expected an AnnData or an .h5ad path, not {type(source).__name__}")
    if obs.empty:
        raise ValueError("there are no cells, or no columns; cluster the cells first")
    _check_unique(obs.index)
    return obs


def _read_obs(path: Path) -> pd.DataFrame:
    """Read the one group, since even a backed AnnData loads its layers and graphs."""
    anndata, h5py = (import_extra(x, "anndata", "reading .h5ad") for x in ("anndata", "h5py"))
    if not path.is_file():
        raise FileNotFoundError(f"cannot read {path}: no such file")
    try:
        with h5py.File(path) as file, warnings.catch_warnings(action="ignore"):  # of old formats
            obs = anndata.io.read_elem(file["obs"])
    except (OSError, KeyError) as error:
        raise ValueError(f"this is not a whole .h5ad file ({error})") from None
    if not isinstance(obs, pd.DataFrame):
        raise ValueError("this is an old .h5ad format; open it with anndata, and write it again")
    return obs


def _check_unique(cells: pd.Index) -> None:
    if not cells.is_unique:
        raise ValueError(
            f"cell names repeat ({listed(repeated_names(cells), 3)}); "
            "call adata.obs_names_make_unique() first"
        )


def annotate(adata: Any, result: Any, key: str = "eatools") -> list[str]:
    """Write a result into ``adata.obs``, matched by cell name, and list the columns written.

    Clusters become categoricals of text, as scanpy's are. Cells that the result lacks get missing
    values. Columns of the same name are replaced.

    Parameters
    ----------
    adata : AnnData
    result : Series, DataFrame, or a result with ``elements`` or ``labels``
        Labels, as from :func:`point_estimate` or :func:`cut`, go to ``obs[key]``. So does the
        column ``cluster`` of :func:`certainty` or :func:`summarize`, whose other columns get
        names such as ``key + "_certainty"``.
    key : str
    """
    if not isinstance(getattr(adata, "obs", None), pd.DataFrame):
        raise TypeError(f"expected an AnnData in memory first, not {type(adata).__name__}")
    if not isinstance(key, str) or not key or "/" in key:
        raise InputError(Keyword("key"), f" must be text without '/', not {key!r}")
    table, all_labels = _table_of(result)
    cells, names = adata.obs_names, table.index.map(str)
    _check_unique(cells)
    if not names.is_unique or not names.isin(cells).any():
        raise ValueError(
            f"the result must name each cell once: it has {listed(names, 3)}, "
            f"and the cells are {listed(cells, 3)}"
        )
    written = []
    for name, column in table.set_axis(names).items():
        if all_labels or name in _LABEL_COLUMNS or column.dtype.kind == "O":
            column = _categorical(column)
        elif column.dtype.kind == "b" and not cells.isin(names).all():
            column = column.astype("boolean")  # .h5ad cannot hold NaN among booleans
        written.append(key if name == "cluster" else f"{key}_{name}")
        adata.obs[written[-1]] = column.reindex(cells)
        adata.uns.pop(f"{written[-1]}_colors", None)  # scanpy's, for the old categories
    return written


def _table_of(result: Any) -> tuple[pd.DataFrame, bool]:
    """Give a result's table of cells, and say whether its columns are all clusterings."""
    if not isinstance(result, pd.Series | pd.DataFrame):
        if isinstance(table := getattr(result, "elements", None), pd.DataFrame):
            return table, False
        if not isinstance(labels := getattr(result, "labels", None), pd.Series | pd.DataFrame):
            raise TypeError(
                f"expected labels by cell name, or a result with them, not {type(result).__name__}"
            )
        result = labels
    table = result.to_frame("cluster") if result.ndim == 1 else result
    whole = all(dtype.kind in "iuO" for dtype in table.dtypes)
    return table, whole and (result.ndim == 1 or "cluster" not in table)


def _categorical(labels: pd.Series) -> pd.Series:
    """Keep the order of numbers, in which 10 follows 9."""
    labels = labels.convert_dtypes(convert_string=False).astype("category")
    return labels.cat.rename_categories([str(label) for label in labels.cat.categories])
