"""Evaluate a statistic of a sample array, now or lazily, and label the result."""

from typing import Any

import numpy as np
import xarray as xr

from eatools.samples import SAMPLE, compact_form, may_be_unobserved, sample_weights
from eatools.stats._statistic import Pooling, Statistic, checked_samples, ratio, sums_and_evidence


def evaluate(
    statistic: Statistic, z: xr.DataArray, per_sample: bool, positions: np.ndarray | None = None
) -> xr.DataArray:
    """Compute a statistic of ``z``, or of its projection onto the elements at ``positions``.

    ``z`` must be in standard form.
    """
    if not isinstance(per_sample, bool | np.bool_):
        raise TypeError(f"per_sample must be True or False, not {per_sample!r}")
    values: Any
    if z.chunks is None:
        z = compact_form(z) if may_be_unobserved(z) else z
        pooling = Pooling.of(sample_weights(z), per_sample)
        samples = checked_samples(statistic, z, pooling, positions)
        if samples.observed is None:
            values = statistic.compute(samples, pooling)
        else:
            values = ratio(*sums_and_evidence(statistic, samples, pooling))
    else:
        from eatools.stats._lazy import lazy_rows

        values = lazy_rows(statistic, z, per_sample, positions)
    coords = dict(statistic.coords)
    if per_sample:
        coords = coords_along(z, SAMPLE) | coords
    dims = (SAMPLE, *statistic.sizes) if per_sample else tuple(statistic.sizes)
    data = values if per_sample else values[0]
    return xr.DataArray(data, coords, dims, statistic.name, dict(statistic.attrs))


def coords_along(z: xr.DataArray, dimension: str) -> dict[Any, Any]:
    """Return the coordinates of ``z`` that lie along one dimension alone."""
    return {name: coord.variable for name, coord in z.coords.items() if coord.dims == (dimension,)}
