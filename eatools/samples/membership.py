"""Sample arrays from membership matrices."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._checks import check_choice, listed
from eatools._labels import aligned, is_numbered
from eatools._numeric import text_columns
from eatools.samples.assemble import (
    along,
    finish,
    flat_coords,
    index_coords,
    weight_coords,
)
from eatools.samples.combine import in_order_of
from eatools.samples.dense import check_numbers, content_of, store_of_entries
from eatools.samples.layout import READING, FrameTable, Said, drop_margins, drop_total_row, reading
from eatools.samples.names import (
    BLOCK,
    BLOCK_WEIGHT,
    DIMS,
    ELEMENT,
    OBSERVED,
    RECURRENCE_BASE,
    SAMPLE,
)
from eatools.samples.sampleset import Axes, axes_of, observed_coordinate, standard_form
from eatools.samples.storage import Store


def from_membership(
    table: Any,
    *,
    missing: str | None = None,
    weights: Any = None,
    block_weights: Any = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
    blocks_as_samples: bool = False,
) -> xr.DataArray:
    """Build a sample array from an element x block table, or a 3-D array of such tables.

    Parameters
    ----------
    table : DataFrame, array, scipy sparse matrix or DataArray
        True or 1 where the element is in the block. Two dimensions are (element, block) and
        make one sample; three are (sample, element, block). Axes so named may be in any order.
        A list of DataFrames is several samples, whose elements are matched by name.
    missing : "unobserved" or "absent", optional
        For tables with different elements: a sample did not look at an element that its table
        lacks, or has it in no block. "absent" also reads NaN as 0. Otherwise an element whose
        cells in a sample are all NaN is unobserved there.
    weights : array, optional
        A weight for each sample.
    block_weights : array or Series, optional
        A weight for each block, or a (sample, block) table of them.
    counts, recurrence_base, blocks_as_samples
        As for :func:`from_blocks`.

    Examples
    --------
    >>> dict(from_membership([[1, 0], [1, 1], [0, 1]]).sizes)
    {'sample': 1, 'element': 3, 'block': 2}
    """
    check_choice("missing", missing, (None, "unobserved", "absent"))
    coords: dict[Any, Any] = {}
    attrs = {}
    if sparse.issparse(table):
        store, axes = _from_sparse(table)
    else:
        array = _as_data_array(table, missing)
        array = array.fillna(0) if missing == "absent" and array.dtype.kind in "fO" else array
        axes, coords = axes_of(array), flat_coords(array)
        attrs = {READING: array.attrs[READING]} if READING in array.attrs else {}
        store, observed = content_of(array.data, axes.place)
        if observed is not None:
            stated = observed_coordinate(array)
            observed = observed if stated is None else observed & (stated.values != 0)
            coords[OBSERVED] = ((SAMPLE, ELEMENT), observed)
    if (base := coords.pop(RECURRENCE_BASE, None)) is not None and counts is not False:
        counts, recurrence_base = True, recurrence_base or base.values.max().item()
    coords |= weight_coords(weights, axes.samples, coords)
    if block_weights is not None:
        coords[BLOCK_WEIGHT] = ((SAMPLE, BLOCK), _weight_table(block_weights, axes))
    return finish(store, coords, counts, recurrence_base, blocks_as_samples).assign_attrs(attrs)


def _from_sparse(table: Any) -> tuple[Store, Axes]:
    entries = sparse.coo_array(table)
    n_elements, n_blocks = entries.shape
    shape = (1, n_elements, n_blocks)
    axes = Axes(*map(pd.RangeIndex, shape))
    check_numbers(entries.data, lambda at: axes.place(0, entries.row[at], entries.col[at]))
    return store_of_entries(entries.col, entries.row, entries.data, shape), axes


def _as_data_array(table: Any, missing: str | None = None) -> xr.DataArray:
    if isinstance(table, pd.DataFrame):
        return _from_frame(table)
    if isinstance(table, list | tuple) and any(
        isinstance(part, pd.DataFrame | xr.DataArray) for part in table
    ):
        return _stacked([_as_data_array(part) for part in table], missing)
    if not hasattr(table, "ndim"):
        table = _from_lists(table)
    if table.ndim not in (2, 3):
        raise ValueError(
            "membership has the dimensions (element, block) or (sample, element, block), "
            f"not {table.ndim}"
        )
    expected = DIMS[-table.ndim :]
    if not isinstance(table, xr.DataArray):
        table = xr.DataArray(xr.Variable(expected, table))
    unnamed = [dim for dim in table.dims if dim not in expected]
    free = [dim for dim in expected if dim not in table.dims]
    table = table.rename(dict(zip(unnamed, free, strict=True)))
    if SAMPLE not in table.dims and SAMPLE not in table.coords:
        table = table.assign_coords({SAMPLE: 0})
    return standard_form(table)


def _stacked(parts: list[xr.DataArray], missing: str | None) -> xr.DataArray:
    """Join named tables by their elements' names. Blocks keep theirs if all tables agree."""
    if missing is not None:
        names = [part.get_index(ELEMENT) for part in parts]
        everyone = names[0].append(names[1:]).unique()
        parts = [part.astype(float).reindex({ELEMENT: everyone}) for part in parts]
    first = axes_of(parts[0])
    same_blocks = all(axes_of(part).blocks.equals(first.blocks) for part in parts)
    width, arrays = max(part.sizes[BLOCK] for part in parts), []
    for number, part in enumerate(parts):
        values = in_order_of(parts[0], part, number).values
        padding = np.zeros((*values.shape[:2], width - values.shape[2]), values.dtype)
        if (unobserved := pd.isna(values).all(axis=2)).any():
            padding[unobserved] = np.nan
        arrays.append(np.concatenate([values, padding], axis=2))
    coords = {ELEMENT: first.elements} | ({BLOCK: first.blocks} if same_blocks else {})
    return xr.DataArray(np.concatenate(arrays), coords, DIMS)


def _from_lists(table: Any) -> np.ndarray:
    try:
        return np.asarray(table, dtype=float)
    except ValueError as error:
        raise ValueError(f"membership is ragged or not numeric: {error}") from error


def _from_frame(frame: pd.DataFrame) -> xr.DataArray:
    view = FrameTable(frame, Said("membership", columns="*"))
    if frame.size:
        drop_total_row(view)
        drop_margins(view)
    if (len(view.rows), len(view.columns)) != frame.shape:
        frame = frame.iloc[view.rows, view.columns]
    if frame.index.name == BLOCK or frame.columns.name == ELEMENT:
        frame = frame.T
    frame = frame.infer_objects()
    if text := text_columns(frame):
        raise ValueError(
            f"membership columns are not numeric: {listed(text)}; element names go in the index"
        )
    values = frame.to_numpy()
    if values.dtype == object:
        values = frame.to_numpy(float, na_value=np.nan)
    coords = index_coords(frame.index, ELEMENT) | index_coords(frame.columns, BLOCK)
    return _as_data_array(xr.DataArray(values, coords, (ELEMENT, BLOCK), attrs=reading(view.notes)))


def _weight_table(block_weights: Any, axes: Axes) -> np.ndarray:
    shape = (len(axes.samples), len(axes.blocks))
    if np.ndim(block_weights) < 2:
        return np.broadcast_to(along(block_weights, axes.blocks, "block_weights", BLOCK), shape)
    if isinstance(block_weights, xr.DataArray) and set(block_weights.dims) == {SAMPLE, BLOCK}:
        block_weights = block_weights.transpose(SAMPLE, BLOCK).to_pandas()
    if isinstance(block_weights, pd.DataFrame):
        for names, dim in [(axes.samples, SAMPLE), (axes.blocks, BLOCK)]:
            if not is_numbered(block_weights.index):
                block_weights = aligned(block_weights, names, "block_weights", dim)
            block_weights = block_weights.T
    if np.shape(block_weights) != shape:
        raise ValueError(f"block_weights has the shape {np.shape(block_weights)}, not {shape}")
    return np.asarray(block_weights, float)
