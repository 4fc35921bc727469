"""Statistics of block sizes. They count members, so they refuse occurrence numbers.

A sample's sizes are those among the elements it observes. Their mean would pass for sizes among
all the elements, so it is refused where some are unobserved.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from eatools.samples import BLOCK, ELEMENT, SampleSet, standard_form
from eatools.stats._blocks import block_totals, weigh_blocks
from eatools.stats._reduce import coords_along, evaluate
from eatools.stats._statistic import Pooling, Statistic, of_any_observed
from eatools.stats.projection import element_positions


def block_sizes(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Give the mean size of the largest block, the second largest, and so on.

    A block has no identity from one sample to the next, so the mean goes by rank. Block weights
    play no part, as nothing is summed over blocks.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array.
    per_sample : bool
        Give the size of every block of every sample, in the order of ``z``'s own blocks.

    Returns
    -------
    xarray.DataArray
        Along ``rank``, or ``(sample, block)``. Empty blocks have size 0.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[0, 0, 0, 1], [0, 1, 0, 1]])
    >>> ea.block_sizes(z).values
    array([2.5, 1.5])
    """
    z = standard_form(z)
    width = z.sizes[BLOCK]
    if per_sample:
        statistic = Statistic(
            "block_sizes",
            _block_sizes,
            {BLOCK: width},
            coords_along(z, BLOCK),
            evidence=of_any_observed,
        )
        return evaluate(statistic, z, per_sample).fillna(0).astype(np.int64)
    ranks = {"rank": np.arange(1, width + 1)}
    return evaluate(Statistic("block_sizes", _block_sizes, {"rank": width}, ranks), z, per_sample)


def n_blocks(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Count the non-empty blocks.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array. With block weights, each block counts as its weight.
    per_sample : bool
        Give each sample's value instead of the weighted mean.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.n_blocks(ea.datasets.seven_elements(), per_sample=True).values
    array([3., 3., 2.])
    """
    statistic = Statistic("n_blocks", _n_blocks, evidence=of_any_observed)
    return evaluate(statistic, standard_form(z), per_sample)


def size_distribution(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Count the blocks with exactly ``k`` elements, for ``k`` from 1 to n.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array. With block weights, each block counts as its weight.
    per_sample : bool
        Give each sample's values instead of the weighted mean.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.size_distribution(ea.from_labels([[0, 0, 0, 1], [0, 1, 0, 1]])).values
    array([0.5, 1. , 0.5, 0. ])
    """
    return _along_k("size_distribution", _size_distribution, z, per_sample)


def cumulative_statistic(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Count the blocks with at least ``k`` elements, for ``k`` from 1 to n.

    For a partition these are the column lengths of its Young diagram. They sum to n, and so
    does their mean, which makes the mean a Young diagram with fractional columns.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array. With block weights, each block counts as its weight.
    per_sample : bool
        Give each sample's values instead of the weighted mean.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.cumulative_statistic(ea.datasets.seven_elements(), per_sample=True).values[0]
    array([3., 2., 1., 1., 0., 0., 0.])
    """
    return _along_k("cumulative_statistic", _cumulative_statistic, z, per_sample)


def subset_occurrence(z: xr.DataArray, subset: Any, *, per_sample: bool = False) -> xr.DataArray:
    """Count the blocks that contain a whole subset.

    For partitions the mean is the probability that the subset lies in one cluster. Only the
    samples that observe the whole subset count; if there are none, the result is NaN.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array. With block weights, each block counts as its weight.
    subset : names or mask
        Element names, or one True/False per element.
    per_sample : bool
        Give each sample's value instead of the weighted mean.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_blocks([[{"a", "b", "c"}], [{"a", "b"}, {"c"}]])
    >>> float(ea.subset_occurrence(z, ["a", "b", "c"]))
    0.5
    """
    z = standard_form(z)
    positions = element_positions(z, subset, "subset")
    statistic = Statistic("subset_occurrence", _full_blocks, evidence=_all_observed)
    return evaluate(statistic, z, per_sample, positions)


def _along_k(
    name: str,
    compute: Callable[[SampleSet, Pooling], np.ndarray],
    z: xr.DataArray,
    per_sample: bool,
) -> xr.DataArray:
    z = standard_form(z)
    n = z.sizes[ELEMENT]
    evidence = of_any_observed if per_sample else None
    statistic = Statistic(name, compute, {"k": n}, {"k": np.arange(1, n + 1)}, evidence=evidence)
    return evaluate(statistic, z, per_sample)


def _block_sizes(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    sizes = block_totals(samples)
    return sizes if pooling.per_sample else pooling.pool(np.sort(sizes)[:, ::-1])


def _n_blocks(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    return pooling.pool(weigh_blocks(samples, block_totals(samples) > 0).sum(axis=1, dtype=float))


def _full_blocks(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    full = block_totals(samples) == samples.n_elements
    return pooling.pool(weigh_blocks(samples, full).sum(axis=1, dtype=float))


def _all_observed(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    return pooling.pool((samples.n_observed == samples.n_elements).astype(float))


def _weight_by_size(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    n = samples.n_elements
    sizes = block_totals(samples).ravel().astype(np.int64)
    cells = pooling.block_rows(samples).astype(np.int64) * n + np.maximum(sizes - 1, 0)
    weights = pooling.block_weights(samples) * (sizes > 0)
    sums = np.bincount(cells, weights, pooling.n_rows * n)
    return sums.astype(np.float64, copy=False).reshape(-1, n)


def _size_distribution(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    sums = _weight_by_size(samples, pooling)
    return np.divide(sums, pooling.total, out=sums)


def _cumulative_statistic(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    sums = _weight_by_size(samples, pooling)
    for row in sums[:, ::-1]:  # row by row, since numpy would copy the whole overlapping array
        row[:] = row.cumsum()
    return np.divide(sums, pooling.total, out=sums)
