"""Projection entropy, and how elements and blocks contribute to it."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import entr

from eatools._checks import check_count
from eatools._memory import require_memory
from eatools.samples import ELEMENT, SampleSet, standard_form
from eatools.stats._blocks import block_totals, sums_by_element, weigh_blocks
from eatools.stats._reduce import coords_along, evaluate
from eatools.stats._statistic import NATS, Pooling, Statistic
from eatools.stats.projection import element_count, subset_positions


def entropy(z: xr.DataArray, subset: Any = None, *, per_sample: bool = False) -> xr.DataArray:
    """Measure how much the blocks split a subset: its projection entropy, in nats.

    It is the sum over blocks of ``-p ln p``, where ``p`` is the share of the subset that is in
    the block. It is 0 when every block holds all of the subset or none of it. In a feature
    allocation the shares need not sum to 1, so the entropy can exceed ``ln n``.

    Where elements are unobserved, each sample gives the entropy of the part of the subset that
    it observes, and weighs in by that part's size less one. The result is NaN if no sample
    observes two of them.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array. Block weights multiply the terms. With occurrence numbers, ``p`` is
        their mean over the subset, divided by the recurrence base.
    subset : names or mask, optional
        Element names, or one True/False per element. The default is all the elements.
    per_sample : bool
        Give each sample's value instead of the weighted mean.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.datasets.seven_elements()
    >>> ea.entropy(z, per_sample=True).values.round(4)
    array([0.9557, 1.079 , 0.5983])
    >>> round(float(ea.entropy(z, [1, 3, 6, 7])), 4)
    0.1874
    """
    z = standard_form(z)
    statistic = Statistic("entropy", _entropy, attrs=NATS, takes_counts=True, evidence=_evidence)
    return evaluate(statistic, z, per_sample, subset_positions(z, subset))


def per_element_information(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Give each element the information ``ln(n / size)`` of its block, in nats.

    Elements that tend to sit in small blocks score high. The mean over the elements is the
    entropy. In a feature allocation an element gets the sum over all its blocks. Where
    elements are unobserved, ``n`` counts those that a sample observes, and the mean is over the
    samples that observe the element.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array, without occurrence numbers. Block weights multiply the terms.
    per_sample : bool
        Give each sample's values instead of the weighted mean.

    See Also
    --------
    block_information : The same quantity as a function of block size.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.per_element_information(ea.from_labels([[0, 0, 0, 1]])).values.round(3)
    array([0.288, 0.288, 0.288, 1.386])
    """
    z = standard_form(z)
    statistic = Statistic(
        "per_element_information",
        _per_element_information,
        {ELEMENT: z.sizes[ELEMENT]},
        coords_along(z, ELEMENT),
        NATS,
        evidence=_times_observed,
    )
    return evaluate(statistic, z, per_sample)


def block_information(n: int | xr.DataArray) -> xr.DataArray:
    """Tabulate the information of a block of ``k`` out of ``n`` elements, in nats.

    Parameters
    ----------
    n : int or xarray.DataArray
        The number of elements, or a sample array to take it from.

    Returns
    -------
    xarray.DataArray
        ``(measure, k)``. The measure "per_element" is ``ln(n / k)``; "weighted" is ``k / n``
        times that, the block's term in the entropy.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.block_information(4).sel(measure="weighted").values.round(3)
    array([0.347, 0.347, 0.216, 0.   ])
    """
    n = check_count("n", element_count(n))
    require_memory(48.0 * n, f"block_information for {n:,} elements", "use a smaller n")
    k = np.arange(1, n + 1)
    information = np.log(n / k)
    coords = {"measure": ["per_element", "weighted"], "k": k}
    values = np.stack([information, k / n * information])
    return xr.DataArray(values, coords, ("measure", "k"), "block_information", dict(NATS))


def entropy_evidence(n_observed: np.ndarray, n: Any, per_sample: bool) -> np.ndarray:
    """Return how much a sample that observes some of ``n`` elements says of their entropy.

    It is 1 if it observes them all. In a mean, one element out of several says nothing.
    """
    if per_sample:
        return np.minimum(n_observed, 1.0)
    return np.where(n > 1, np.maximum(n_observed - 1, 0) / np.maximum(n - 1, 1), n_observed)


def _evidence(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    return pooling.pool(
        entropy_evidence(samples.n_observed, samples.n_elements, pooling.per_sample)
    )


def _entropy(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    whole = np.maximum(samples.n_observed, 1)[:, None] * (samples.base or 1.0)
    terms = weigh_blocks(samples, entr(np.minimum(block_totals(samples) / whole, 1.0)))
    evidence = entropy_evidence(samples.n_observed, samples.n_elements, pooling.per_sample)
    return pooling.pool(terms.sum(axis=1) * evidence + 0.0)  # adding 0.0 turns -0.0 into 0.0


def _times_observed(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    assert samples.observed is not None
    return pooling.pool(samples.observed)


def _per_element_information(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    whole = np.maximum(samples.n_observed, 1)[:, None]
    information = np.log(whole / np.maximum(block_totals(samples), 1.0)).ravel()
    terms = information * pooling.block_weights(samples) / pooling.total
    return sums_by_element(samples, terms, pooling)
