"""Evaluate any statistic lazily, on a dask array chunked along its samples."""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
import xarray as xr

from eatools.samples import (
    BLOCK_WEIGHT,
    DIMS,
    OBSERVED,
    RECURRENCE_BASE,
    SAMPLE,
    WEIGHT,
    may_be_unobserved,
    observed_coordinate,
    sample_weights,
)
from eatools.stats._statistic import (
    Pooling,
    Statistic,
    checked_samples,
    ratio,
    require_room,
    sums_and_evidence,
)

_COORDS_USED = (*DIMS, WEIGHT, BLOCK_WEIGHT, RECURRENCE_BASE)
# Partial sums can be n x n, so a task adds up only a few of them.
_SUMS_PER_TASK = 4


class _Job:
    """What every chunk's task needs. Dask sends it to each worker once."""

    def __init__(
        self, statistic: Statistic, per_sample: bool, positions: Any, gaps: bool, coords: xr.Dataset
    ) -> None:
        self.statistic, self.positions, self.gaps = statistic, positions, gaps
        self.pooling = Pooling.of(sample_weights(coords[SAMPLE], gaps), per_sample)
        # A chunk alone may have no weight at all, so the pooling carries the weights instead.
        # The chunk keeps only their NaNs, which are allowed where it observes nothing.
        if WEIGHT in coords and coords[WEIGHT].dims == (SAMPLE,):
            coords = coords.assign_coords({WEIGHT: coords[WEIGHT].variable * 0 + 1})
        self.coords = coords

    def run(self, chunk: Any, rows: np.ndarray, observed: np.ndarray | None) -> np.ndarray:
        """Return a chunk's sums; if it may have ``gaps``, with their evidence on a second axis."""
        z = xr.DataArray(chunk, self.coords.isel({SAMPLE: rows}).coords, DIMS)
        if observed is not None:
            z = z.assign_coords({OBSERVED: (DIMS[:2], observed)})
        pooling = replace(self.pooling, weights=self.pooling.weights[rows], total=1.0)
        samples = checked_samples(self.statistic, z, pooling, self.positions)
        if self.gaps:
            return np.stack(sums_and_evidence(self.statistic, samples, pooling), axis=1)
        return self.statistic.compute(samples, pooling)


def lazy_rows(
    statistic: Statistic, z: xr.DataArray, per_sample: bool, positions: np.ndarray | None
) -> da.Array:
    """Return a statistic's rows as a dask array. Nothing is read, not even the weights."""
    sizes = tuple(size for size in z.data.chunks[0] if size)
    data, gaps = z.data.rechunk({0: sizes, 1: -1, 2: -1}), may_be_unobserved(z)
    copies = (1 if per_sample else 2) * (1 + gaps)
    require_room(statistic, max(sizes) if per_sample else 1, copies)
    coords = xr.Dataset(coords={name: z[name].variable for name in _used_coords(z)})
    # The partial hides the statistic from dask, which would search its labels for collections.
    prepare = partial(_Job, replace(statistic, coords={}), per_sample, positions, gaps)
    job = dask.delayed(prepare, name="eatools-prepare")(coords)
    axes = {f"axis{i}": size for i, size in enumerate([2] * gaps + [*statistic.sizes.values()])}
    observed: tuple[Any, ...] = ()
    if (mask := observed_coordinate(z)) is not None:
        observed = (mask.chunk(dict(zip(DIMS, (sizes, -1), strict=False))).data, DIMS[:2])
    rows = da.blockwise(
        _run,
        ("sample", *axes),
        *(job, None),
        *(data, DIMS),
        *(da.arange(data.shape[0], chunks=(sizes,)), ("sample",)),
        *observed,
        new_axes=axes,
        adjust_chunks={} if per_sample else {"sample": 1},
        align_arrays=False,
        token=statistic.name,
        meta=np.empty((0,) * (1 + len(axes))),
    )
    if not per_sample:
        rows = rows.sum(axis=0, keepdims=True, split_every=_SUMS_PER_TASK)
    if gaps:
        return rows.map_blocks(_divided, drop_axis=1, meta=np.empty((0,) * len(axes)))
    return rows if per_sample else rows / da.from_delayed(job.pooling.total, (), meta=np.empty(()))


def _used_coords(z: xr.DataArray) -> list[str]:
    return [name for name in _COORDS_USED if name in z.coords or name in z.dims]


def _run(
    job: _Job, nested: list[list[Any]], rows: np.ndarray, observed: Any = (None,)
) -> np.ndarray:
    return job.run(nested[0][0], rows, observed[0])


def _divided(both: np.ndarray) -> np.ndarray:
    return ratio(both[:, 0].copy(), both[:, 1])
