"""Statistics of a subset that grows by one element at each step."""

import math
import mmap
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from eatools._checks import check_count
from eatools._memory import require_memory
from eatools._parallel import spans
from eatools.samples import ELEMENT, SampleSet, standard_form
from eatools.stats._blocks import blocks_of_elements, sums_by_element
from eatools.stats._reduce import evaluate
from eatools.stats._statistic import NATS, Pooling, Statistic
from eatools.stats.entropies import entropy_evidence
from eatools.stats.projection import order_positions


def cuot(
    z: xr.DataArray, order: Any = None, *, max_k: int | None = None, per_sample: bool = False
) -> xr.DataArray:
    """Track the cumulative statistic as the elements arrive one by one: the CUOT matrix.

    Entry ``(step, k)`` counts the blocks that hold at least ``k`` of the first ``step``
    elements. For partitions, each row sums to its step. The paper's English version calls the
    matrix the cumulative occurrence distribution.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array, without occurrence numbers. A block counts as its block weight.
    order : list of names, optional
        Some or all of the elements. The default is their order in ``z``.
    max_k : int, optional
        Keep only the columns up to this block size, to save memory.
    per_sample : bool
        Give each sample's matrix instead of the weighted mean.

    Returns
    -------
    xarray.DataArray
        ``(step, k)``, both from 1. The coordinate ``element`` names each step's newcomer.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.cuot(ea.from_labels([[0, 1, 0]])).values
    array([[1., 0., 0.],
           [2., 0., 0.],
           [2., 1., 0.]])
    """
    z = standard_form(z)
    positions = order_positions(z, order)
    coords = step_coords(z, positions)
    n = len(coords["step"])
    max_k = n if max_k is None else min(n, check_count("max_k", max_k))
    statistic = Statistic(
        "cuot",
        partial(_cuot, max_k=max_k),
        {"step": n, "k": max_k},
        coords | {"k": np.arange(1, max_k + 1)},
        way_round="lower max_k, or give a shorter order",
    )
    return evaluate(statistic, z, per_sample, positions)


def entropy_sequence(
    z: xr.DataArray, order: Any = None, *, per_sample: bool = False
) -> xr.DataArray:
    """Track the projection entropy, in nats, as the elements arrive one by one.

    The sequence stays low while the newcomers belong with those before them. Its last value
    does not depend on their order. Unobserved elements count as in :func:`entropy`.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array.
    order : list of names, optional
        Some or all of the elements. The default is their order in ``z``.
    per_sample : bool
        Give each sample's sequence instead of the weighted mean.

    Returns
    -------
    xarray.DataArray
        Along ``step``, from 1. The coordinate ``element`` names each step's newcomer.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.datasets.seven_elements()
    >>> ea.entropy_sequence(z, [1, 3, 6, 7, 2]).values.round(3)
    array([0.   , 0.   , 0.   , 0.187, 0.391])
    """
    z = standard_form(z)
    positions = order_positions(z, order)
    coords = step_coords(z, positions)
    sizes = {"step": len(coords["step"])}
    statistic = Statistic(
        "entropy_sequence",
        _sequence,
        sizes,
        coords,
        NATS,
        takes_counts=True,
        evidence=_sequence_evidence,
    )
    return evaluate(statistic, z, per_sample, positions)


def step_coords(z: xr.DataArray, positions: np.ndarray | None) -> dict[str, Any]:
    """Number the steps from 1, and name the element that each one adds."""
    names = z[ELEMENT].values if positions is None else z[ELEMENT].values[positions]
    return {"step": np.arange(1, len(names) + 1), ELEMENT: ("step", names)}


def _cuot(samples: SampleSet, pooling: Pooling, max_k: int) -> np.ndarray:
    from eatools.stats._kernels import add_arrivals, fill_cuot

    weights, shape = pooling.block_weights(samples), (pooling.n_rows, samples.n_elements, max_k)
    if (
        samples.labels is not None
        and not pooling.per_sample
        and max_k <= min(len(samples.labels), 256)
    ):
        out = np.zeros(shape)  # smaller than the labels, so cheaper to sum than they are to turn
        add_arrivals(samples.labels, weights, np.zeros(len(weights), np.int32), out[0])
        return np.divide(out.cumsum(axis=1, out=out), pooling.total, out=out)
    starts, blocks, _ = blocks_of_elements(samples)
    out = _untouched_zeros(shape) if max_k > 1000 else np.zeros(shape)
    fill_cuot(starts, blocks, weights, pooling.block_rows(samples), pooling.total, out)
    return out


def _untouched_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Make zeros that take memory only where written, which is the start of each CUOT row.

    NumPy asks for huge pages, and one write to each of those would claim the whole array.
    """
    pages = mmap.mmap(-1, 8 * math.prod(shape), access=mmap.ACCESS_COPY)
    return np.frombuffer(pages).reshape(shape)


def _sequence(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    """Use s H = m ln s - sum of c ln c, where m is the sum of the counts c, after s steps."""
    # With unobserved elements, each sample has a subset of its own, and so a row of its own.
    each = pooling if samples.observed is None else Pooling.of(pooling.weights, per_sample=True)
    sizes = _observed_so_far(samples)
    weights = each.block_weights(samples)
    out, logs = (sums_by_element(samples, weights, each, logs=x) for x in (False, True))
    for first, last in spans(len(out), 2**18 // samples.n_elements):
        rows = slice(first, last)
        size = np.maximum(sizes[rows] if len(sizes) > 1 else sizes, 1)
        most, less = out[rows].cumsum(axis=1) * np.log(size), logs[rows].cumsum(axis=1)
        is_zero = most - less <= 1e-12 * most  # but for rounding
        out[rows] = np.where(is_zero, 0.0, (most - less) / (size * each.total))
    del logs
    return out if samples.observed is None else pooling.pool(out * _step_evidence(sizes, pooling))


def _observed_so_far(samples: SampleSet) -> np.ndarray:
    if samples.observed is None:
        return np.arange(1, samples.n_elements + 1, dtype=np.int32)[np.newaxis]
    require_memory(36.0 * samples.observed.size, "entropy_sequence", "chunk the samples")
    return samples.observed.cumsum(axis=1, dtype=np.int32)


def _step_evidence(sizes: np.ndarray, pooling: Pooling) -> np.ndarray:
    return entropy_evidence(sizes, np.arange(1, sizes.shape[1] + 1), pooling.per_sample)


def _sequence_evidence(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    return pooling.pool(_step_evidence(_observed_so_far(samples), pooling))
