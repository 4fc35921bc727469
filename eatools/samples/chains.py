"""Chains of samples: burn-in and thinning."""

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_count
from eatools._errors import InputError, Keyword
from eatools.samples.names import CHAIN, DRAW, SAMPLE

SETTINGS = ("k", "resolution", "seed")  # coordinates in which separate runs differ


def chains_of(array: xr.DataArray) -> np.ndarray:
    """Return the chain of each sample; all are in chain 0 if none is given."""
    return np.broadcast_to(array[CHAIN].values if CHAIN in array.coords else 0, array.sizes[SAMPLE])


def thinned(array: xr.DataArray, burn_in: int, thin: int) -> xr.DataArray:
    """Apply burn-in and thinning, which count the draws of each chain in order of their numbers."""
    burn_in, thin = check_count("burn_in", burn_in, 0), check_count("thin", thin)
    if (burn_in, thin) == (0, 1):
        return array
    numbered = DRAW in array.coords and array[DRAW].ndim and array[DRAW].dtype.kind in "iuf"
    draws = pd.Series(array[DRAW].values if numbered else np.arange(array.sizes[SAMPLE]))
    ranks = draws.groupby(chains_of(array)).rank("dense")
    if (shortest := int(ranks.groupby(chains_of(array)).max().min())) <= burn_in:
        raise InputError(
            Keyword("burn_in", burn_in), f" leaves nothing of a chain of {shortest:,} draws"
        )
    position = ranks.to_numpy() - 1 - burn_in
    return array.isel({SAMPLE: np.flatnonzero((position >= 0) & (position % thin == 0))})
