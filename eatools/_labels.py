"""Match what a user gives for each row or element, such as known classes, to their names.

There is one rule. A Series, a DataFrame, a mapping or a DataArray with a coordinate has names, is
matched by them, and may cover more than is asked for. Anything else goes by position, and so does
everything but a mapping when the rows have no names to match.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed, shown

UNNAMED_ROWS = "unnamed_rows"  # in ``attrs``: the frame's row numbers stand in for an array's


def repeated_names(names: pd.Index) -> pd.Index:
    """Return each name that occurs more than once."""
    return names[names.duplicated()].unique()


def is_numbered(names: pd.Index) -> bool:
    """Say whether an axis has only the 0, 1, 2, ... that it gets by default."""
    return names.dtype.kind in "iu" and names.equals(pd.RangeIndex(len(names)))


def row_names(table: Any) -> pd.Index | None:
    """Return the names of a table's rows, or None if it has none, as an array does."""
    if isinstance(table, xr.DataArray):
        return table.indexes.get(table.dims[0]) if table.ndim else None
    if not isinstance(table, pd.DataFrame | pd.Series):
        return None
    return None if table.attrs.get(UNNAMED_ROWS) and is_numbered(table.index) else table.index


def with_names(values: Any) -> Any:
    """Turn a mapping, or a DataArray whose rows have names, into pandas; leave the rest."""
    if isinstance(values, xr.DataArray) and values.ndim in (1, 2):
        return values.to_numpy() if row_names(values) is None else values.to_pandas()
    if isinstance(values, Mapping):
        return pd.Series(list(values.values()), pd.Index(list(values), tupleize_cols=False))
    return values


def aligned(values: Any, names: pd.Index, name: str, noun: str = "element") -> Any:
    """Return a Series with an entry, or a DataFrame with a row, for each of ``names`` in turn.

    Messages call the argument ``name``, and each of the things named a ``noun``.
    """
    keyed, values = isinstance(values, Mapping), with_names(values)
    if not isinstance(values, pd.Series | pd.DataFrame):
        if (ndim := np.ndim(values)) not in (1, 2):
            given = f"a {ndim}-D array" if ndim else shown(values)
            raise ValueError(f"{name} must have an entry for each {noun}, not {given}")
        values = pd.Series(values) if ndim == 1 else pd.DataFrame(values)
    elif row_names(values) is not None and not values.index.equals(names):
        found = _positions(values.index, names, name, noun)
        # Numbered rows that share nothing with names in text never had names, as after PCA.
        nameless = is_numbered(names) and values.index.dtype.kind not in "iuf" and (found < 0).all()
        if (found >= 0).all():
            values = values.iloc[found]
        elif keyed or not nameless:
            way_out = "" if keyed else f". To match by position, pass {name}.to_numpy()"
            raise ValueError(
                f"{name} has no entry for {listed(names[found < 0], 3)}; "
                f"it names {listed(values.index, 3) or 'nothing'}{way_out}"
            )
    if len(values) != len(names):
        unit = "rows" if values.ndim == 2 else "values"
        count = "there are {:,} labels" if name == "labels" else f"{name} has {{:,}} {unit}"
        raise ValueError(f"{count.format(len(values))} for {len(names):,} {noun}s")
    return values.set_axis(names)


def _positions(given: pd.Index, wanted: pd.Index, name: str, noun: str) -> np.ndarray:
    """Return where each wanted name is among the given ones, or -1."""
    if given.has_duplicates:
        raise ValueError(f"{name} names some {noun}s twice: {listed(repeated_names(given))}")
    given, wanted = given.to_flat_index(), wanted.to_flat_index()
    found = given.get_indexer(wanted)
    # A file's header is text even where the same names in a column are read as numbers.
    if (found < 0).all() and (text := given.map(str)).is_unique:
        return text.get_indexer(wanted.map(str))
    return found


def aligned_labels(
    labels: Any, names: pd.Index, name: str = "labels", noun: str = "element"
) -> pd.Series:
    """Do as :func:`aligned` for one label each. A table of one column will do."""
    labels = aligned(labels, names, name, noun)
    if labels.ndim == 2 and labels.shape[1] != 1:
        raise ValueError(
            f"{name} must hold one label for each {noun}, not {labels.shape[1]:,} columns"
        )
    return labels if labels.ndim == 1 else labels.iloc[:, 0]


def unclustered_label(labels: Any) -> Any:
    """Return the label that marks outliers, or None. A user's own 0 is a class like any other."""
    return getattr(labels, "attrs", {}).get("unclustered")


def split_column(data: Any, name: str) -> tuple[Any, pd.Series]:
    """Take the labels out of a table: a column, or a coordinate along a DataArray's rows."""
    if isinstance(data, xr.DataArray):
        known = [key for key, coord in data.coords.items() if coord.dims == data.dims[:1]]
        if name in known:
            return data, data[name].to_series()
        if data.ndim == 2 and name in data.indexes.get(data.dims[1], ()):
            return data.drop_sel({data.dims[1]: name}), data.to_pandas()[name]
    else:
        known = list(data.columns) if isinstance(data, pd.DataFrame) else []
        if known.count(name) > 1:
            raise ValueError(f"data has {known.count(name)} columns named {shown(name)}")
        if name in known:
            return data.drop(columns=name), data[name]
    only = f", only {listed(known)}" if known else "; pass one label for each row"
    raise ValueError(f"data has no column {shown(name)}{only}")


def split_labels(data: Any, labels: Any, *, allow_missing: bool = False) -> tuple[Any, pd.Series]:
    """Return a table, as the user gave it, and a label for each of its rows in turn.

    A string names the column that holds the labels, which is taken out of the table.
    """
    if isinstance(labels, str):
        data, labels = split_column(data, labels)
    if (names := row_names(data)) is None:
        names = pd.RangeIndex(len(data))
        labels = labels if row_names(labels) is None else _without_names(labels)
    labels = aligned_labels(labels, names, noun="row")
    return data, labels if allow_missing else complete_labels(labels)


def complete_labels(labels: pd.Series) -> pd.Series:
    """Refuse labels with gaps."""
    if len(rows := labels.index[labels.isna().to_numpy()]):
        raise ValueError(
            f"the label is missing for rows {listed(rows)}; drop those rows or label them"
        )
    return labels


def _without_names(labels: Any) -> Any:
    labels = with_names(labels)
    return labels.array if labels.ndim == 1 else labels.to_numpy()
