"""Keep a fitted mixture in a sample array's attributes, and rebuild it beside its data."""

import json
import zlib
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed
from eatools._labels import aligned, row_names
from eatools.models._calibrate import Fit
from eatools.models._chain import Categories, ClusterPrior, Floats
from eatools.models._columns import Table, as_frame
from eatools.models._rounding import readings, unrounded
from eatools.models._setup import Mixture
from eatools.samples import ELEMENT

RECORD, VERSION = "mixture", 1


def model_attrs(mixture: Mixture) -> dict[str, Any]:
    """Return the mean of the priors, for people, and the whole model as JSON text."""
    table, priors = mixture.table, mixture.fit.priors
    record = {
        "version": VERSION,
        "columns": [str(name) for name in table.frame.columns],
        "categorical": [str(name) for name in table.categories],
        "category_prior": mixture.categories.prior,
        "components": None if table.components is None else int(table.components),
        "used": mixture.used.tolist(),
        "reading": mixture.fit.reading,
        "sums": _sums(table.coded).tolist(),
        "mean": priors[0].mean.tolist(),
        "priors": [[prior.kappa, prior.dof, _packed(prior.variance)] for prior in priors],
    }
    attrs: dict[str, Any] = {}
    if mixture.used.any():
        attrs["mean"] = priors[0].mean
        attrs["variance"] = np.mean([prior.variance.diagonal() for prior in priors], axis=0)
        attrs["kappa"] = float(np.mean([prior.kappa for prior in priors]))
    if priors[0].dof:
        attrs["dof"] = float(np.mean([prior.dof for prior in priors]))
    return attrs | {RECORD: json.dumps(record)}


def read_record(z: xr.DataArray) -> dict[str, Any]:
    """Return the model that ``z`` carries."""
    has_alpha = "alpha" in z.coords or "alpha" in z.attrs
    if not ({RECORD, "discount"} <= z.attrs.keys() and "prior" in z.coords and has_alpha):
        raise ValueError(
            "these draws carry no model to predict from. Only those of sample_mixture do, and only "
            "a netCDF file (.nc) keeps it: a table of labels does not. With another sampler, "
            "have it label the new rows too, and call eatools.assign"
        )
    record = json.loads(z.attrs[RECORD])
    if record["version"] > VERSION:
        raise ValueError("these draws carry a model from a newer eatools; upgrade eatools")
    return record


def restore_mixture(z: xr.DataArray, data: Any) -> Mixture:
    """Rebuild the mixture of ``z``, after checking that ``data`` is what it was fitted to."""
    record, elements = read_record(z), z.get_index(ELEMENT)
    frame = fitted_columns(data, record["columns"], "data")
    frame = _fitted_rows(frame, elements, named=row_names(data) is not None)
    table = Table(frame, record["categorical"], record["components"])
    sums, slack = _sums(table.coded), 1e-4 * table.coded.std().to_numpy() * len(frame) ** 0.5
    same = np.isclose(sums, record["sums"], rtol=1e-12, atol=slack)
    # Elements may have been renamed or reordered since, so either way of telling rows will do.
    if (changed := ~(same[0] & (same[1] | same[2]))).any():
        raise ValueError(
            f"data differs in {listed(frame.columns[changed])} from the table that the draws were "
            "made from; give that table, with its row names, and draws of all its rows"
        )
    used = np.array(record["used"], bool)
    values = table.gaussian(table.frame).to_numpy()[:, used]
    mean = np.array(record["mean"])
    priors = [ClusterPrior(mean, _unpacked(v, len(mean)), k, dof) for k, dof, v in record["priors"]]
    roundings = readings(values)[record["reading"]] if len(priors) > 1 else {}
    fit = Fit(record["reading"], roundings, unrounded(values, roundings), priors)
    categories = Categories(table.codes(table.frame), table.levels, record["category_prior"])
    return Mixture(table, categories, float(z.attrs["discount"]), used, fit)


def _fitted_rows(frame: pd.DataFrame, elements: pd.Index, named: bool) -> pd.DataFrame:
    places = np.arange(len(frame))
    try:
        return frame.take(
            aligned(pd.Series(places, frame.index) if named else places, elements, "data")
        ).set_axis(elements)
    except ValueError:
        if not named or frame.index.has_duplicates:
            raise
        raise ValueError(
            f"data lacks the rows {listed(elements.difference(frame.index, sort=False), 3)}; give "
            "the table that the draws were made from, with its row names"
        ) from None


def fitted_columns(data: Any, columns: list[str], name: str) -> pd.DataFrame:
    """Return a table's ``columns``: by name, or by position from an array."""
    if isinstance(data, pd.DataFrame):
        frame = data.set_axis([str(column) for column in data.columns], axis=1)
        if missing := [column for column in columns if column not in frame.columns]:
            raise ValueError(
                f"{name} lacks the columns {listed(missing)}, to which the mixture was fitted; "
                f"it has {listed(frame.columns) or 'none'}"
            )
        return as_frame(frame[columns], name)
    frame = as_frame(data, name)
    if isinstance(data, xr.DataArray) and data.ndim == 2 and data.dims[1] in data.indexes:
        return fitted_columns(frame, columns, name)
    if frame.shape[1] != len(columns):
        raise ValueError(
            f"{name} has {frame.shape[1]:,} columns, but the mixture was fitted to "
            f"{len(columns):,}: {listed(columns)}"
        )
    return frame.set_axis(columns, axis=1)


def _sums(coded: pd.DataFrame) -> Floats:
    """Sum each column: plainly, then with weights that follow the rows' names, then places."""
    by_name = [zlib.crc32(str(name).encode(errors="replace")) for name in coded.index]
    weights = np.cos(np.vstack([by_name, np.arange(len(coded)) ** 2]))
    return np.vstack([coded.sum(), weights @ (coded - coded.mean()).to_numpy()])


def _packed(variance: Floats) -> list[float]:
    diagonal = np.count_nonzero(variance) == len(variance)
    return (variance.diagonal() if diagonal else variance[np.tril_indices(len(variance))]).tolist()


def _unpacked(numbers: list[float], d: int) -> Floats:
    if len(numbers) == d:
        return np.diag(numbers)
    variance = np.empty((d, d))
    variance[np.tril_indices(d)] = variance.T[np.tril_indices(d)] = numbers
    return variance
