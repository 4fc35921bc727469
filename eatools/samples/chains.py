"""Chains of samples: the columns that number them, burn-in and thinning."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_count
from eatools.samples.names import CHAIN, DRAW, SAMPLE

SETTINGS = ("k", "resolution", "seed")  # coordinates in which separate runs differ
CHAIN_TITLE = re.compile(r"\.?chain(__)?", re.I)
DRAW_TITLE = re.compile(r"\.?(iter|iteration|draw|sweep)(__)?", re.I)
WEIGHT_TITLE = re.compile(r"\.?(log_?)?weights?", re.I)


def find_counters(
    titles: list[str], column: Callable[[int], np.ndarray]
) -> tuple[dict[str, np.ndarray], list[int]]:
    """Find the columns that number chains and draws, by their titles and their values.

    ``column`` gives one as floats. Returns the coordinates, and the positions of the columns.
    """
    found: dict[str, np.ndarray] = {}
    used = []
    for at in [at for at, title in enumerate(titles) if CHAIN_TITLE.fullmatch(title)][:1]:
        values = column(at)
        if (values % 1 == 0).all() and (np.diff(values) != 0).sum() < len(np.unique(values)):
            found[CHAIN] = values.astype(np.int64)
            used.append(at)
    same_chain = np.diff(found[CHAIN]) == 0 if CHAIN in found else slice(None)
    for at in [at for at, title in enumerate(titles) if DRAW_TITLE.fullmatch(title)][::-1]:
        values = column(at)
        if (values % 1 == 0).all() and (np.diff(values)[same_chain] > 0).all():
            found[DRAW] = values.astype(np.int64)
            used.append(at)
    if DRAW not in found and CHAIN in found:
        found[DRAW] = pd.Series(found[CHAIN]).groupby(found[CHAIN]).cumcount().to_numpy()
    return found, used


def chains_of(array: xr.DataArray) -> np.ndarray:
    """Return the chain of each sample; all are in chain 0 if none is given."""
    return np.broadcast_to(array[CHAIN].values if CHAIN in array.coords else 0, array.sizes[SAMPLE])


def kept_draws(chains: np.ndarray, burn_in: int, thin: int) -> slice | np.ndarray:
    """Select the samples left after burn-in and thinning, which count within each chain."""
    burn_in, thin = check_count("burn_in", burn_in, 0), check_count("thin", thin)
    if (burn_in, thin) == (0, 1):
        return slice(None)
    by_chain = pd.Series(chains).groupby(chains)
    if (shortest := by_chain.size().min()) <= burn_in:
        raise ValueError(f"burn_in={burn_in} leaves nothing of a chain of {shortest:,} draws")
    position = by_chain.cumcount().to_numpy() - burn_in
    return np.flatnonzero((position >= 0) & (position % thin == 0))
