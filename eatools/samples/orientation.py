"""Bring labels in any container to the form (sample, element)."""

from collections.abc import Mapping, Sequence, Set, Sized
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, listed
from eatools._errors import InputError, Keyword
from eatools.samples.assemble import flat_coords, index_coords
from eatools.samples.chains import SETTINGS
from eatools.samples.draws import as_samples, chosen_variable
from eatools.samples.elements import Elements, axis_or_names, positions_of, with_elements
from eatools.samples.layout import (
    SIDES,
    FrameTable,
    Said,
    are_fractions,
    either_way_round,
    label_layout,
    reading,
    settings_in,
    side_by_axes,
    with_plain_weights,
)
from eatools.samples.names import CHAIN, DRAW, ELEMENT, SAMPLE


def oriented(table: Any, elements: Elements, said: Said) -> xr.DataArray:
    """Return the table as a (sample, element) DataArray with names along both."""
    side, names = axis_or_names(elements)
    said.names = names
    if isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind == "f":
        table = pd.DataFrame(table) if are_fractions(table[:1]).any() else table  # perhaps shares
    if _is_posterior(table):
        table = as_samples(chosen_variable(table, said.variable), None if side in SIDES else side)
        said.variable, side = None, None
        if table.ndim == 3:
            raise ValueError("these are memberships, not labels; from_membership takes them")
    said.elements = _side(table, side)
    # The entries of Series are all labels, and so are those of a table that names both its axes,
    # or has a name listed for each column.
    open_to_doubt = isinstance(table, pd.DataFrame) and not (
        (table.columns.name == ELEMENT and any(table.index.names))
        or (names is not None and len(names) == table.shape[1] and not _in_rows(table, names))
    )
    table = table if hasattr(table, "ndim") else _rectangular(table)
    if table.ndim not in (1, 2):
        raise ValueError(f"a table of labels has 2 dimensions, not {table.ndim}")
    if not table.size:
        raise ValueError(f"the table of labels is empty: its shape is {table.shape}")
    wanted = [
        name for name in ("columns", "variable", "weights") if getattr(said, name) is not None
    ]
    if isinstance(table, pd.DataFrame) and (open_to_doubt or wanted):
        layout = label_layout(view := FrameTable(table, said))
        array = with_plain_weights(layout.array(view.cells_at(view.rows, view.columns)))
        array = array.assign_attrs(reading(view.notes))
    elif wanted:
        raise InputError(Keyword(wanted[0]), " chooses among the columns of a DataFrame")
    else:
        if names is not None:
            said.elements = "rows" if _in_rows(table, names) else "columns"
        array = _by_axes(table, said.elements).assign_attrs(getattr(table, "attrs", {}))
        if settings := settings_in(array.get_index(SAMPLE)):
            array = array.assign_coords(settings | dict(array.coords))
    return with_elements(array, names)


def _side(table: Any, axis: str | None) -> str | None:
    """Turn the name of an axis into "rows" or "columns"."""
    called = [own.name for own in table.axes] if isinstance(table, pd.DataFrame) else []
    sides = dict(zip(getattr(table, "dims", called), SIDES, strict=False))
    sides = {name: side for name, side in sides.items() if name} | {x: x for x in SIDES}
    return sides.get(check_choice("elements", axis, (None, *sides)))


def _in_rows(table: Any, names: pd.Index) -> bool:
    """Say whether the elements listed name the rows of a table, and not its columns."""
    if not isinstance(table, pd.DataFrame | xr.DataArray) or table.ndim != 2:
        return False
    axes = table.axes if isinstance(table, pd.DataFrame) else map(table.get_index, table.dims)
    return [(positions_of(names, axis) >= 0).all() for axis in axes] == [True, False]


def _is_posterior(table: Any) -> bool:
    """Recognise three axes or more, and a list or dict that holds tables."""
    if isinstance(table, Mapping):
        return any(getattr(part, "ndim", 0) > 1 for part in table.values())
    depth = 0
    while isinstance(table, list | tuple) and table:
        table, depth = table[0], depth + 1
    return depth + getattr(table, "ndim", 0) > 2


def _by_axes(table: Any, side: str | None) -> xr.DataArray:
    """Orient labels among which nothing else can stand."""
    coords: dict[Any, Any] = {}
    called: list[Any] = [(), ()]
    if table.ndim == 1:
        table, side = _as_one_row(table), "columns"
    if isinstance(table, pd.DataFrame):
        coords = index_coords(table.index, "rows") | index_coords(table.columns, "columns")
        called, table = [axis.names for axis in table.axes], table.to_numpy()
    elif isinstance(table, xr.DataArray):
        renamed = dict(zip(table.dims, SIDES, strict=True))
        for name, variable in flat_coords(table).items():
            coord = (tuple(renamed[dim] for dim in variable.dims), variable.values)
            coords[renamed.get(name, name)] = coord
            if name in (CHAIN, DRAW, *SETTINGS):
                coords[name] = coord
        called, table = [[dim] for dim in table.dims], table.data
    elif isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(object), np.nan)
    for name in coords.keys() & {SAMPLE, ELEMENT}:  # such a level names its whole axis
        dims, values = coords.pop(name)
        if dims:
            coords[dims if isinstance(dims, str) else dims[0]] = (dims, values)
    numbered = {dim: np.arange(size) for dim, size in zip(SIDES, table.shape, strict=True)}
    # The fast path spares an array of text a look at the type of every cell.
    variable = xr.Variable(SIDES, table, fastpath=type(table) is np.ndarray)
    array = xr.DataArray(variable, numbered | coords)
    side, rows = side or side_by_axes(*called), array.get_index("rows")
    if side is None and any(isinstance(name, str) for name in rows):
        raise either_way_round(f"the rows have names ({listed(rows, 3)})", *array.shape)
    roles = (ELEMENT, SAMPLE) if side == "rows" else (SAMPLE, ELEMENT)
    return array.rename(dict(zip(SIDES, roles, strict=True))).transpose(SAMPLE, ELEMENT)


def _as_one_row(labels: Any) -> Any:
    if isinstance(labels, pd.Series):
        return pd.DataFrame(labels.to_numpy()[None], columns=labels.index, dtype=object)
    if isinstance(labels, xr.DataArray):
        scalars = [name for name, coord in labels.coords.items() if not coord.ndim]
        return labels.drop_vars(scalars).expand_dims("rows")
    return labels[None]


def _is_named(labels: Any) -> bool:
    return isinstance(labels, pd.Series | dict)


def _rectangular(table: Any) -> np.ndarray | pd.DataFrame:
    if isinstance(table, Mapping) and table and all(map(_is_named, table.values())):
        names = pd.Index(list(table), name=SAMPLE, tupleize_cols=False)
        return pd.DataFrame([pd.Series(row) for row in table.values()]).set_axis(names)
    if isinstance(table, str | bytes | Mapping | Set) or not isinstance(table, Sequence):
        hint = "; read_labels reads files" if isinstance(table, str) else ""
        if isinstance(table, Mapping):
            hint = '; pass pd.DataFrame of it, with elements="rows" if its keys name clusterings'
        raise TypeError(f"expected a table of labels, not {type(table).__name__}{hint}")
    if table and all(map(_is_named, table)):  # matched by element name
        names = pd.Index([getattr(row, "name", None) for row in table], tupleize_cols=False)
        told_apart = names.inferred_type == "string" and names.is_unique and not names.hasnans
        frame = pd.DataFrame(table).reset_index(drop=True)
        return frame.set_axis(names.rename(SAMPLE)) if told_apart else frame
    lengths = [
        len(row) if isinstance(row, Sized) and not isinstance(row, str) else 1 for row in table
    ]
    for number, length in enumerate(lengths):
        if length != lengths[0]:
            raise ValueError(
                f"the table is ragged: row {number} has {length} labels, row 0 has {lengths[0]}"
            )
    values = np.array(table)
    # numpy would spell NaN and numbers as text when they stand beside text.
    return np.array(table, dtype=object) if values.dtype.kind in "US" else values
