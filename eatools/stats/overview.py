"""A first look at a sample array, as tables."""

import numpy as np
import pandas as pd
import xarray as xr

from eatools.samples import (
    ELEMENT,
    SAMPLE,
    SampleSet,
    compact_form,
    may_be_unobserved,
    observed_coordinate,
    sample_weights,
    standard_form,
)
from eatools.stats._blocks import block_totals, weigh_blocks
from eatools.stats._reduce import evaluate
from eatools.stats._statistic import Pooling, Statistic, of_any_observed
from eatools.stats.entropies import entropy, entropy_evidence

_SIZE_MEASURES = ["blocks", "singletons", "largest block"]
_QUANTILES = {"min": 0.0, "5%": 0.05, "median": 0.5, "95%": 0.95, "max": 1.0}


def describe(z: xr.DataArray, *, per_sample: bool = False) -> pd.DataFrame:
    """Tabulate how the number of blocks, their extreme sizes and the entropy vary over samples.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array. With occurrence numbers, only the entropy is given.
    per_sample : bool
        Give a row of the measures for each sample, instead of their summary.

    Returns
    -------
    pandas.DataFrame
        A row for each measure, with its mean, standard deviation and quantiles, all under the
        sample weights. The entropy is in nats. Where elements are unobserved, the measures are
        of those that each sample observes, and a first one, ``observed``, counts them.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.describe(ea.datasets.seven_elements())["max"].round(3).to_dict()
    {'blocks': 3.0, 'singletons': 1.0, 'largest block': 5.0, 'entropy': 1.079}
    """
    z = standard_form(z)
    z = compact_form(z) if may_be_unobserved(z) else z
    entropies = entropy(z, per_sample=True)
    frame = pd.DataFrame(index=z.get_index(SAMPLE))
    if (observed := observed_coordinate(z)) is not None:
        frame["observed"] = observed.values.sum(axis=1)
    statistic = Statistic(
        "describe", _size_measures, {"measure": 3}, takes_counts=True, evidence=of_any_observed
    )
    sizes = evaluate(statistic, z, True).values
    if not np.isnan(sizes).any():
        frame[_SIZE_MEASURES] = sizes
    frame["entropy"] = entropies.values
    if per_sample:
        return frame
    weights = sample_weights(z)
    summary = _summary(frame, weights)
    if observed is not None:  # weighted as in entropy(), so that the two means agree
        weights = weights * entropy_evidence(frame["observed"].to_numpy(), z.sizes[ELEMENT], False)
        summary.loc["entropy"] = (
            _summary(frame, weights / weights.sum()).loc["entropy"] if weights.any() else np.nan
        )
    return summary


def _size_measures(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    if samples.base is not None:
        return np.full((samples.n_samples, len(_SIZE_MEASURES)), np.nan)
    sizes = block_totals(samples)
    counts = [weigh_blocks(samples, which).sum(axis=1) for which in (sizes > 0, sizes == 1)]
    return np.column_stack([*counts, sizes.max(axis=1, initial=0)])


def _summary(frame: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    pooling = Pooling.of(weights[weights > 0])
    values = frame.to_numpy()[weights > 0]
    mean = pooling.pool(values)[0]
    sd = np.sqrt(pooling.pool((values - mean) ** 2)[0])
    quantiles = np.quantile(
        values, list(_QUANTILES.values()), axis=0, weights=pooling.weights, method="inverted_cdf"
    )
    columns = {"mean": mean, "sd": sd, **dict(zip(_QUANTILES, quantiles, strict=True))}
    return pd.DataFrame(columns, index=frame.columns.rename("measure"))


def as_table(result: xr.DataArray) -> pd.DataFrame:
    """Lay out any statistic for a file: a matrix has its last dimension across the columns."""
    result = result.compute()
    if not result.ndim:
        return pd.DataFrame({result.name: [result.item()]})
    if result.ndim == 1:
        frame = result.to_dataframe()
        return frame.drop(columns=[name for name in result.coords if not result[name].ndim])
    levels = [result.get_index(dim) for dim in result.dims[:-1]]
    rows = levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)
    values = result.values.reshape(len(rows), -1)
    frame = pd.DataFrame(values, rows, result.get_index(result.dims[-1]), copy=False)
    if result.dims[-2] == "step":
        names = np.resize(result["element"].values, len(frame))
        frame = frame.set_index(pd.Index(names, name="element"), append=True)
    return frame
