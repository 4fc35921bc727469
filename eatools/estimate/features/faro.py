"""The FARO loss, and the element x feature table that minimises it."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_count, check_number
from eatools._parallel import thread_map
from eatools.estimate._inputs import no_small_sample, per_sample_array
from eatools.estimate.features._allocations import MOST_BLOCKS, Allocations, packed
from eatools.estimate.features._tables import feature_table, table_bits
from eatools.samples import SampleSet, compact, compact_form

FARO = "faro"


def uses_faro(z: xr.DataArray, loss: str | None = None, labels: Any = None) -> bool:
    """Say whether a call is about features: by its loss, else by its labels, else by ``z``."""
    if loss is not None:
        return isinstance(loss, str) and loss == FARO
    if labels is not None:
        shape = np.shape(labels)
        # A single column may be one feature, or one label per element.
        if len(shape) != 2 or shape[1] != 1 or np.asarray(labels).dtype == bool:
            return len(shape) > 1
    return not compact(z).is_partition_of_observed


def expected_faro(z: xr.DataArray, table: Any, a: float, per_sample: bool) -> xr.DataArray:
    """Do the work of :func:`expected_loss`."""
    settings, z = _settings(a), compact_form(z)
    samples = compact(z)
    draws = Allocations.of(samples, "expected_loss")
    losses = draws.losses(table_bits(table, samples.elements)[0], settings["a"])
    if per_sample:
        return per_sample_array(z, losses, "loss", settings)
    return xr.DataArray(losses @ draws.weights, name="expected_loss", attrs=settings)


def estimate_features(
    samples: SampleSet,
    rng: np.random.Generator,
    a: float = 1.0,
    max_features: int | None = None,
    method: str = "search",
    starts: int = 8,
) -> pd.DataFrame:
    """Do the work of :func:`point_estimate`."""
    from eatools.estimate.features._search import search

    settings, draws = _settings(a), Allocations.of(samples, "point_estimate")
    cap = MOST_BLOCKS if max_features is None else check_count("max_clusters", max_features)
    if method == "draws":
        features = _best_draw(draws, settings["a"], cap)
    else:
        features = search(draws, settings["a"], min(cap, MOST_BLOCKS), starts, rng)
    table = feature_table(features, samples.elements)
    value = draws.losses(packed(table.to_numpy(bool).T), settings["a"]) @ draws.weights
    table.attrs = {**settings, "expected_loss": float(value)}
    return table


def _settings(a: float) -> dict[str, Any]:
    return {"loss": FARO, "a": check_number("a", a, at_least=0, at_most=2), "units": "cells"}


def _best_draw(draws: Allocations, a: float, cap: int) -> np.ndarray:
    candidates = [draws.features_of(sample) for sample in np.flatnonzero(draws.weights).tolist()]
    allowed = list({x.tobytes(): x for x in candidates if len(x) <= cap}.values())
    if not allowed:
        raise no_small_sample(cap, min(map(len, candidates)), "features")
    losses = thread_map(lambda x: draws.losses(x, a) @ draws.weights, allowed, "comparing samples")
    return allowed[np.argmin(np.round(losses, 9))]
