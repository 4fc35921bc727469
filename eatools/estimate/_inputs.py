"""Check what the functions of this package are given."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed
from eatools._labels import aligned_labels
from eatools.estimate._draws import Draws, by_size
from eatools.estimate._losses import Loss
from eatools.samples import ELEMENT, SAMPLE, SampleSet, compact, compact_form


def partitions(z: xr.DataArray, caller: str, *, partial: bool = False) -> tuple[SampleSet, Draws]:
    """Check that ``z`` holds plain partitions, with ``partial`` of what each sample observes."""
    samples = compact(z)
    labels = samples.observed_labels(caller) if partial else samples.partition_labels(caller)
    if samples.block_weights is not None:
        raise ValueError(
            f"{caller} needs partitions without block weights; "
            "drop them with z.drop_vars('block_weight')"
        )
    return samples, Draws.of(labels, samples.weights)


def cluster_codes(labels: Any, z: xr.DataArray, elements: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Return a user's clustering as numbers 0, 1, ... by falling size, and each number's name.

    A string names an element coordinate of ``z``.
    """
    if isinstance(labels, str):
        known = [name for name, values in z.coords.items() if values.dims == (ELEMENT,)]
        if labels not in known:
            raise ValueError(f"the elements have no coordinate {labels!r}, only {listed(known)}")
        labels = z[labels].to_numpy()
    series = aligned_labels(labels, elements)
    codes, names = pd.factorize(series)
    if (codes < 0).any():
        raise ValueError(
            f"labels is missing for {listed(elements[codes < 0])}; "
            "give every element a cluster, or leave these out with z.drop_sel"
        )
    numbers = by_size(codes)
    first = np.unique(numbers, return_index=True)[1]
    return numbers, pd.Index(names[codes[first]], name="cluster")


def cluster_series(labels: np.ndarray, elements: pd.Index, **attrs: Any) -> pd.Series:
    """Return labels as users get them: numbered from 1 by falling size."""
    series = pd.Series(by_size(labels).astype(np.int64) + 1, index=elements, name="cluster")
    series.attrs = attrs
    return series


def per_sample_array(z: xr.DataArray, values: np.ndarray, name: str, loss: Loss) -> xr.DataArray:
    """Label one loss per sample with the samples' coordinates."""
    return xr.DataArray(values, compact_form(z)[SAMPLE].coords, [SAMPLE], name, loss.attrs)
