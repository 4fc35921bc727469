"""Membership probabilities and admixture shares: recognise them, and draw labels from them."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from eatools._checks import random_generator, shown
from eatools._parallel import spans
from eatools.samples.names import BLOCK, DRAW, ELEMENT, SAMPLE

_CELLS_PER_STEP = 2**21


def sum_to_one(shares: np.ndarray) -> np.ndarray:
    """Mark the rows, along the last axis, that are shares of 1 but for rounding."""
    coarse = np.allclose(shares[:1], shares[:1].round(2), rtol=0, atol=1e-7)
    slack = min(0.1, shares.shape[-1] * (0.0051 if coarse else 0.001))
    return (shares >= 0).all(axis=-1) & (abs(shares.sum(axis=-1) - 1) <= slack)


def first_draws(array: xr.DataArray) -> xr.DataArray:
    """Return enough of a posterior's variable to see what kind it is."""
    return array.isel(dict.fromkeys((DRAW, SAMPLE), slice(8)), missing_dims="ignore")


def looks_whole(array: xr.DataArray) -> bool:
    """Say whether a posterior's variable could hold labels or memberships."""
    if array.dtype.kind != "f":
        return array.dtype.kind in "biuOUS"
    values = first_draws(array).values
    return bool((np.isnan(values) | (values == np.rint(values))).all())


def are_probabilities(array: xr.DataArray, dim: Hashable, log: bool = False) -> bool:
    """Say whether a posterior's variable, or its exponential, sums to 1 along a dimension."""
    if array.dtype.kind != "f":
        return False
    values = first_draws(array).transpose(..., dim).values
    known = values[~np.isnan(values).all(axis=-1)]
    if log and (known > 0).any():
        return False
    return bool(known.size and sum_to_one(np.exp(known) if log else known).all())


def drawn_labels(array: xr.DataArray, seed: int | np.random.Generator) -> xr.DataArray:
    """Draw each element's block in each sample; a 0/1 matrix is returned as it is."""
    if looks_whole(array) and bool(((array == 0) | (array == 1)).all()):
        return array
    random = random_generator(seed)
    labels, gaps = np.empty(array.shape[:2], np.int32), np.empty(array.shape[:2], bool)
    for start, stop in spans(len(array), _CELLS_PER_STEP // array[0].size):
        chances = np.asarray(array.data[start:stop], dtype=float)
        gaps[start:stop] = np.isnan(chances).all(axis=2)
        if not (sound := sum_to_one(chances) | gaps[start:stop]).all():
            sample, element = np.argwhere(~sound)[0]
            raise ValueError(
                f"the probabilities of element {shown(array.get_index(ELEMENT)[element])} in "
                f"sample {start + sample} are negative or do not sum to 1"
            )
        running = chances.cumsum(axis=2)
        drawn = random.random((*running.shape[:2], 1)) * running[..., -1:]
        labels[start:stop] = (running <= drawn).sum(axis=2)
    labelled = array.isel({BLOCK: 0}, drop=True).copy(data=labels)
    return labelled.where(~gaps) if gaps.any() else labelled
