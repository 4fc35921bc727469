"""Put coordinates of any type into netCDF, which knows only numbers and text, and get them back."""

import json
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools.io._typed_json import from_plain, to_plain
from eatools.samples import ELEMENT, OBSERVED, SAMPLE

_RESERVED = {"labels", "block_sizes", "members", "occurrences", "entry"}


def store_coordinate(
    name: Hashable, coordinate: xr.Variable, variables: dict[str, xr.Variable]
) -> dict[str, Any]:
    """Add a coordinate to the file's ``variables``, and return the entry that describes it."""
    usable = isinstance(name, str) and re.fullmatch(r"(?!coord_)[A-Za-z]\w{0,99}", name, re.A)
    key = str(name) if usable and name not in _RESERVED else f"coord_{len(variables)}"
    dtype = coordinate.dtype
    entry = {"name": to_plain(name), "variable": key, "attrs": to_plain(coordinate.attrs)}
    entry["dtype"] = dtype.str if isinstance(dtype, np.dtype) else str(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        entry |= {"categories": to_plain(list(dtype.categories)), "ordered": dtype.ordered}
    if not isinstance(dtype, np.dtype):
        values = np.asarray(pd.array(coordinate.data, dtype=dtype).astype(object))
    else:
        values = coordinate.values
    if name == OBSERVED and coordinate.dims == (SAMPLE, ELEMENT):
        entry |= {"form": "packed", "dims": coordinate.dims, "n_elements": values.shape[1]}
        variables[key] = xr.Variable((SAMPLE, f"coord_byte_{key}"), np.packbits(values, axis=1))
        return entry
    if values.dtype.kind in "bmM" or values.dtype == np.float16:
        values, entry["form"] = values.view(f"i{values.itemsize}"), "bits"
    elif values.dtype.kind not in "iuf" and not _is_plain_text(values):
        entry["form"] = "codes"
        values, distinct = _coded(values)
        variables[f"coord_values_{key}"] = xr.Variable(f"coord_code_{key}", distinct)
    variables[key] = xr.Variable(coordinate.dims, values)
    return entry


def _is_plain_text(values: np.ndarray) -> bool:
    """Say whether the values can be netCDF strings, which other programs read as they are."""
    one_each = values.ndim == 1 and values.size > 0
    return one_each and all(isinstance(value, str) and value.isprintable() for value in values)


def _coded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return positions in a list of distinct values, and that list as the bytes of JSON text."""
    flat = values.astype(object).ravel()
    if pd.api.types.infer_dtype(flat, skipna=False) == "string" and "\0" not in "".join(flat):
        codes, distinct = pd.factorize(flat)
        text = json.dumps(list(distinct))
    else:  # compared as JSON, since 1, 1.0 and True are equal in Python
        codes, distinct = pd.factorize(np.array([json.dumps(to_plain(x)) for x in flat], object))
        text = f"[{','.join(distinct)}]"
    return codes.astype(np.int32).reshape(values.shape), np.frombuffer(text.encode(), np.uint8)


def restore_coordinate(entry: dict[str, Any], dataset: xr.Dataset) -> tuple[Hashable, xr.Variable]:
    """Undo :func:`store_coordinate`."""
    key, dtype = entry["variable"], entry["dtype"]
    values: Any = dataset[key].values
    if entry.get("form") == "packed":
        values = np.unpackbits(values, axis=1, count=entry["n_elements"]).view(bool)
    elif entry.get("form") == "bits":
        values = values.view(dtype)
    elif entry.get("form") == "codes":
        distinct = from_plain(json.loads(dataset[f"coord_values_{key}"].values.tobytes()))
        values = np.fromiter(distinct, object, len(distinct))[values.ravel()].reshape(values.shape)
    if "categories" in entry:
        categories = pd.Index(from_plain(entry["categories"]), tupleize_cols=False)
        values = pd.Categorical(values.astype(object), categories, entry["ordered"])
    elif dtype[0] in "<>|":
        values = values.astype(dtype, copy=False)
    else:
        values = pd.array(values.astype(object), dtype=dtype)
    dims = entry.get("dims", dataset[key].dims)
    return from_plain(entry["name"]), xr.Variable(dims, values, from_plain(entry["attrs"]))
