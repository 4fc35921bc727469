"""Check what the functions of this package are given."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools._labels import aligned_labels, unclustered_label
from eatools.estimate._draws import Draws, by_size
from eatools.samples import ELEMENT, SAMPLE, SampleSet, compact, compact_form


def partitions(z: xr.DataArray, caller: str) -> tuple[SampleSet, Draws]:
    """Check that ``z`` holds plain partitions, of what each sample observes."""
    samples = compact(z)
    labels = samples.observed_labels(caller)
    refuse_block_weights(samples, caller)
    return samples, Draws.of(labels, samples.weights)


def refuse_block_weights(samples: SampleSet, caller: str) -> None:
    """No loss has a place for them."""
    if samples.block_weights is not None:
        raise ValueError(
            f"{caller} needs samples without block weights; "
            "drop them with z.drop_vars('block_weight')"
        )


def no_small_sample(cap: int, fewest: int, parts: str) -> InputError:
    """Word the error for choosing among the samples under a cap that none of them meets."""
    return InputError(
        f"no sample has at most {cap} {parts} (the fewest is {fewest}); raise ",
        Keyword("max_clusters"),
        ", or use ",
        Keyword("method", "search"),
    )


def cluster_codes(labels: Any, z: xr.DataArray, elements: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Return a user's clustering as numbers 0, 1, ... by falling size, and each number's name.

    A string names an element coordinate of ``z``. Each outlier gets a number of its own, after
    those of the clusters, so the names repeat their label.
    """
    series = aligned_labels(_coordinate(z, labels) if isinstance(labels, str) else labels, elements)
    codes, names = pd.factorize(series)
    if (codes < 0).any():
        raise ValueError(
            f"labels is missing for {listed(elements[codes < 0])}; "
            "give every element a cluster, or leave these out with z.drop_sel"
        )
    outliers = np.isin(codes, np.flatnonzero(names.isin([unclustered(labels, z)])))
    numbers = np.empty(len(codes), np.int32)
    numbers[~outliers] = by_size(codes[~outliers])
    numbers[outliers] = len(names) - 1 + np.arange(outliers.sum())
    first = np.unique(numbers, return_index=True)[1]
    return numbers, pd.Index(names[codes[first]], name="cluster")


def unclustered(labels: Any, z: xr.DataArray) -> Any:
    """Return the label that marks outliers in what a user gave as ``labels``, or None."""
    return unclustered_label(_coordinate(z, labels) if isinstance(labels, str) else labels)


def _coordinate(z: xr.DataArray, name: str) -> xr.DataArray:
    known = [name for name, values in z.coords.items() if values.dims == (ELEMENT,)]
    if name not in known:
        raise ValueError(f"the elements have no coordinate {name!r}, only {listed(known)}")
    return z[name]


def cluster_series(labels: np.ndarray, elements: pd.Index, **attrs: Any) -> pd.Series:
    """Return labels as users get them: numbered from 1 by falling size."""
    series = pd.Series(by_size(labels).astype(np.int64) + 1, index=elements, name="cluster")
    series.attrs = attrs
    return series


def per_sample_array(
    z: xr.DataArray, values: np.ndarray, name: str, attrs: Any = None
) -> xr.DataArray:
    """Label one loss per sample with the samples' coordinates."""
    return xr.DataArray(values, compact_form(z)[SAMPLE].coords, [SAMPLE], name, attrs)
