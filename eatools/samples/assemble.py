"""Attach names and weights to compact storage: the last step of every constructor."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._errors import InputError, Keyword
from eatools._labels import aligned_labels, with_names
from eatools.samples.duck import CompactArray
from eatools.samples.names import (
    BLOCK,
    BLOCK_NAME,
    DIMS,
    ELEMENT,
    RECURRENCE_BASE,
    SAMPLE,
    WEIGHT,
)
from eatools.samples.sampleset import axes_of, compact, sample_weights, standard_form
from eatools.samples.storage import BlockStore, Store


def sample_array(store: Store, coords: Mapping[Any, Any] | None = None) -> xr.DataArray:
    """Wrap a store as a checked sample array; dimensions without names are numbered."""
    z = labelled(CompactArray(store), coords or {})
    compact(z, keep_blank=True)
    return z


def labelled(data: Any, coords: Mapping[Any, Any]) -> xr.DataArray:
    """Name a (sample, element, block) array without reading its values."""
    numbered = {dim: np.arange(size) for dim, size in zip(DIMS, data.shape, strict=True)}
    z = standard_form(xr.DataArray(data, {**numbered, **coords}, DIMS).rename(None))
    sample_weights(z)
    return z


def index_coords(index: pd.Index, dim: str) -> dict[Any, Any]:
    """Turn a pandas axis into coordinates; each level of a MultiIndex becomes one of its own."""
    if not isinstance(index, pd.MultiIndex):
        extra = {index.name: (dim, index.to_numpy())} if index.name == "draw" else {}
        return {dim: (dim, index.to_numpy()), **extra}
    names = [f"{dim}_level_{i}" if name is None else name for i, name in enumerate(index.names)]
    return {name: (dim, index.get_level_values(i).to_numpy()) for i, name in enumerate(names)}


def flat_coords(array: xr.DataArray) -> dict[Any, Any]:
    """Return an array's coordinates, with any MultiIndex replaced by its levels."""
    stacked = [d for d in array.dims if isinstance(array.indexes.get(d), pd.MultiIndex)]
    return {name: coord.variable for name, coord in array.reset_index(stacked).coords.items()}


def along(values: Any, index: pd.Index, name: str, dim: str) -> np.ndarray:
    """Return one number for each name of ``index``; values that have names are matched by them."""
    values = aligned_labels(values, index, name, dim)
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers, one for each {dim}: {error}") from error


def weight_coords(
    weights: Any, samples: pd.Index, coords: Mapping[Any, Any] | None = None
) -> dict[str, Any]:
    """Turn a constructor's ``weights`` into a coordinate.

    Weights indexed by several levels, such as (chain, draw), are matched with those ``coords``.
    """
    if (weights := with_names(weights)) is None:
        return {}
    levels = weights.index.names if isinstance(weights, pd.Series) else []
    if coords and len(levels) > 1 and all(level in coords for level in levels):
        samples = pd.MultiIndex.from_arrays([coords[level].values for level in levels])
    return {WEIGHT: (SAMPLE, along(weights, samples, "weights", SAMPLE))}


def finish(
    store: Store,
    coords: dict[Any, Any],
    counts: bool | None,
    recurrence_base: float | None,
    blocks_as_samples: bool,
) -> xr.DataArray:
    """Apply the options that the constructors of feature allocations share."""
    if counts not in (None, True, False):
        raise TypeError(f"counts must be True, False or None, not {counts!r}")
    if recurrence_base is not None and not counts:
        raise InputError(
            Keyword("recurrence_base"),
            " applies to occurrence numbers; add ",
            Keyword("counts", True),
        )
    if counts:
        blocks = store.to_blocks().blocks
        default = max(1.0, float(blocks.data.max(initial=0)))
        coords = {
            **coords,
            RECURRENCE_BASE: default if recurrence_base is None else recurrence_base,
        }
    elif isinstance(store, BlockStore):
        if store.dtype != bool and counts is None:
            found = axes_of(labelled(CompactArray(store), coords)).first_number(store)
            raise InputError(
                f"an element occurs other than 0 or 1 times: {found}. Pass ",
                Keyword("counts", False),
                " for presence only, or ",
                Keyword("counts", True),
                " to keep the numbers (which ranks by abundance)",
            )
        store = BlockStore(store.blocks.astype(bool, copy=False), store.n_samples, store.width)
        store = store.tightest()
    z = sample_array(store, coords)
    return _one_sample_per_block(z, store.to_blocks()) if blocks_as_samples else z


def _one_sample_per_block(z: xr.DataArray, store: BlockStore) -> xr.DataArray:
    rows = np.flatnonzero(np.diff(store.blocks.indptr))
    if not len(rows):
        raise ValueError("every block is empty, so blocks_as_samples leaves no samples")
    sample, block = np.divmod(rows, store.width)
    places = {SAMPLE: xr.Variable(SAMPLE, sample), BLOCK: xr.Variable(SAMPLE, block)}
    coords: dict[Any, Any] = {}
    for name, coord in z.coords.items():
        variable = coord.variable.to_base_variable()
        if name not in places and (ELEMENT not in coord.dims or coord.ndim == 1):
            moved = variable.isel(places, missing_dims="ignore")
            coords[name] = moved.set_dims((SAMPLE, BLOCK)) if BLOCK in coord.dims else moved
    if store.n_samples == 1:
        names = z[BLOCK_NAME].values.ravel() if BLOCK_NAME in z.coords else z[BLOCK].values
        coords[SAMPLE] = names[block]
    return sample_array(BlockStore(sparse.csr_array(store.blocks[rows]), len(rows), 1), coords)
