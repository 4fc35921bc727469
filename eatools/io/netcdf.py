"""Save and load sample arrays as compact netCDF."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._atomic import PathLike, check_writable, write_bytes
from eatools._checks import import_extra
from eatools._memory import require_memory
from eatools.io._coordinates import restore_coordinate, store_coordinate
from eatools.io._typed_json import from_plain, to_plain
from eatools.samples import (
    BLOCK,
    DIMS,
    ELEMENT,
    OBSERVED,
    SAMPLE,
    BlockStore,
    CompactArray,
    LabelStore,
    SampleSet,
    Store,
    compact,
    compact_form,
    flat_coords,
    label_dtype,
    observed_coordinate,
    prefixed,
)

# Version 2 adds unobserved elements. An array without any is written as version 1.
FORMAT_VERSION = 2
_VERSION = "eatools_format_version"
_DESCRIPTION = "eatools_description"
_PACKED = {"zlib": True, "complevel": 1, "shuffle": True, "fletcher32": True}


def save(z: xr.DataArray, path: PathLike) -> None:
    """Save a sample array, with all its coordinates and attributes, as compact netCDF.

    A failed or interrupted write leaves any old file whole. Read it back with :func:`load`;
    the command line takes it as input too.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from eatools.samples import from_labels
    >>> with TemporaryDirectory() as folder:
    ...     save(from_labels([[1, 1, 2]], elements=["a", "b", "c"]), f"{folder}/draws.nc")
    ...     load(f"{folder}/draws.nc").element.values.tolist()
    ['a', 'b', 'c']
    """
    for module in ("h5netcdf", "h5py"):
        import_extra(module, "netcdf", "writing a netCDF file")
    check_writable(path)
    z = compact_form(z, keep_blank=True)
    variables = _store_variables(compact(z, keep_blank=True))
    description = {
        "shape": z.shape,
        "name": to_plain(z.name),
        "attrs": to_plain(z.attrs),
        "coords": [store_coordinate(*item, variables) for item in flat_coords(z).items()],
        "stacked": {
            dim: to_plain(list(index.names))
            for dim in DIMS
            if isinstance(index := z.indexes.get(dim), pd.MultiIndex)
        },
    }
    version = 1 if observed_coordinate(z) is None else FORMAT_VERSION
    dataset = xr.Dataset(variables, attrs={_VERSION: version})
    dataset.attrs[_DESCRIPTION] = json.dumps(description)
    encoding = {
        name: {"_FillValue": None, **(_PACKED if variable.size > 256 else {})}
        for name, variable in variables.items()
        if variable.dtype.kind in "iuf"
    }
    # Made in memory, because HDF5 crashes the interpreter when a disk refuses its writes.
    write_bytes(path, dataset.to_netcdf(engine="h5netcdf", encoding=encoding))


def _store_variables(samples: SampleSet) -> dict[str, xr.Variable]:
    if samples.labels is not None:
        return {"labels": xr.Variable((SAMPLE, ELEMENT), samples.labels)}
    blocks = samples.blocks
    sizes = np.diff(blocks.indptr).reshape(samples.n_samples, samples.width)
    variables = {
        "block_sizes": xr.Variable((SAMPLE, BLOCK), sizes),
        "members": xr.Variable("entry", blocks.indices),
    }
    if blocks.dtype != bool:
        variables["occurrences"] = xr.Variable("entry", blocks.data)
    return variables


@contextmanager
def open_netcdf(path: PathLike) -> Iterator[xr.DataTree]:
    """Open every group of a netCDF file, with a plain error if it is not whole."""
    for module in ("h5netcdf", "h5py"):
        import_extra(module, "netcdf", "reading a netCDF file")
    file = Path(path).expanduser()
    with file.open("rb") as stream:
        engine = "scipy" if stream.read(3) == b"CDF" else "h5netcdf"
    try:
        with xr.open_datatree(file, engine=engine) as tree:
            yield tree
    except (OSError, RuntimeError, KeyError, IndexError) as error:
        raise ValueError(
            f"{path} is not a whole netCDF file: it is truncated, damaged or of another kind "
            f"({error})"
        ) from None


def is_saved(path: PathLike) -> bool:
    """Say whether a netCDF file was written by :func:`save`."""
    with open_netcdf(path) as tree:
        return _VERSION in tree.attrs


def load(path: PathLike) -> xr.DataArray:
    """Load a sample array written by :func:`save`.

    A file that is truncated, damaged or of a newer format version is refused.
    """
    with open_netcdf(path) as tree:
        if _VERSION not in tree.attrs:
            raise ValueError(f"{path} was not written by save; from_posterior reads posteriors")
        if (version := tree.attrs[_VERSION]) not in range(1, FORMAT_VERSION + 1):
            raise ValueError(
                f"{path} has format version {version}, and this eatools reads up to version "
                f"{FORMAT_VERSION}; upgrade eatools"
            )
        require_memory(2 * tree.nbytes, f"loading {path}", "save it in parts, using isel")
        description = json.loads(tree.attrs[_DESCRIPTION])
        try:
            return _restored(tree.to_dataset().load(), description, version)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{path} is damaged: {error}") from None


def _restored(dataset: xr.Dataset, description: dict[str, Any], version: int) -> xr.DataArray:
    coords = dict(restore_coordinate(entry, dataset) for entry in description["coords"])
    z = xr.DataArray(
        CompactArray(_checked_store(dataset, *description["shape"])),
        coords,
        DIMS,
        name=from_plain(description["name"]),
        attrs=from_plain(description["attrs"]),
    )
    for dim, levels in description["stacked"].items():
        z = z.set_index({dim: from_plain(levels)})
    if version == 1 and observed_coordinate(z) is not None:
        z = _own_observed_renamed(z)
    compact(z, keep_blank=True)
    return z


def _own_observed_renamed(z: xr.DataArray) -> xr.DataArray:
    """In version 1 the name had no meaning, so such a coordinate must not hide any element."""
    name = prefixed(OBSERVED, z.coords, "own_")
    warnings.warn(
        f"the file's coordinate {OBSERVED!r} is loaded as {name!r}, because that name now marks "
        "unobserved elements; rename it back if that is what it means",
        stacklevel=4,
    )
    return z.rename({OBSERVED: name})


def _checked_store(dataset: xr.Dataset, n_samples: int, n_elements: int, width: int) -> Store:
    """Check every position, since the kernels do not."""
    if "labels" in dataset:
        labels = dataset["labels"].values
        if labels.dtype.kind != "i" or labels.min() < -1 or labels.max() >= width:
            raise ValueError("a label is out of range")
        return LabelStore(np.ascontiguousarray(labels, label_dtype(width)), width)
    members = dataset["members"].values
    starts = np.insert(dataset["block_sizes"].values.cumsum(dtype=members.dtype), 0, 0)
    numbers = dataset["occurrences"].values if "occurrences" in dataset else None
    numbers = np.ones(len(members), bool) if numbers is None else numbers
    blocks = sparse.csr_array((numbers, members, starts), (n_samples * width, n_elements))
    blocks.check_format(full_check=True)
    if not blocks.has_canonical_format or not (np.isfinite(numbers) & (numbers > 0)).all():
        raise ValueError("a block repeats a member, or holds an impossible occurrence number")
    return BlockStore(blocks, n_samples, width)
