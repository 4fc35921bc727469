"""Arrange samples as chains, and find the elements that the chains place differently."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import shown
from eatools.estimate._draws import Draws, by_size, groups
from eatools.samples import CHAIN, DRAW, SAMPLE, standard_form

FEWEST_DRAWS = 8
MOST_CHAINS = 256
DISPUTED_GAP = 0.25
_STANDARD_ERRORS = 5


class NotChainsError(ValueError):
    """The samples cannot be checked as Markov chains."""


@dataclass(frozen=True)
class Chains:
    """Sample positions as (chain, draw), the chains' names, and that layout in words."""

    rows: np.ndarray
    names: list[Any]
    layout: str

    @property
    def groups(self) -> np.ndarray:
        """What is compared: the chains, or the halves of a single one."""
        half = self.rows.shape[1] // 2
        return self.rows if len(self.rows) > 1 else self.rows[0, -2 * half :].reshape(2, half)

    @property
    def group_names(self) -> list[Any]:
        return self.names if len(self.names) > 1 else ["first half", "second half"]

    @property
    def anchors(self) -> np.ndarray:
        """The middle sample of each group."""
        return self.groups[:, self.groups.shape[1] // 2]

    def describe(self, name: Any) -> str:
        return f"chain {name}" if len(self.names) > 1 else name


def split_into_chains(z: xr.DataArray) -> Chains:
    """Read the ``chain`` and ``draw`` coordinates."""
    z = standard_form(z)
    given = {name: z[name].values for name in (CHAIN, DRAW) if name in z[SAMPLE].coords}
    given = {name: values for name, values in given.items() if values.ndim}
    codes, names = pd.factorize(pd.Index(given.get(CHAIN, np.zeros(z.sizes[SAMPLE], int))))
    if codes.min() < 0:
        raise NotChainsError(f"sample number {codes.argmin() + 1} has no chain")
    if len(names) > MOST_CHAINS:
        raise NotChainsError(f"diagnose compares at most {MOST_CHAINS} chains, not {len(names):,}")
    members = [np.flatnonzero(codes == code) for code in range(len(names))]
    if DRAW in given and given[DRAW].dtype.kind in "iuf":
        members = [rows[np.argsort(given[DRAW][rows], kind="stable")] for rows in members]
        for name, rows in zip(names, members, strict=True):
            if not np.diff(given[DRAW][rows]).all():
                raise NotChainsError(
                    f"draw numbers repeat within chain {shown(name)}; "
                    "give each run its own value of the coordinate 'chain'"
                )
    lengths = np.bincount(codes)
    length = int(lengths.min())
    if length < FEWEST_DRAWS:
        raise NotChainsError(
            f"diagnose needs at least {FEWEST_DRAWS} draws in each chain, but "
            + (f"chain {shown(names[lengths.argmin()])} has" if len(names) > 1 else "the chain has")
            + f" only {length}"
        )
    if len(names) == 1:
        layout = f"Read as one Markov chain of {length:,} draws."
    elif lengths.max() > length:
        layout = f"{len(names)} chains, each cut to its last {length:,} draws."
    else:
        layout = f"{len(names)} chains of {length:,} draws."
    return Chains(np.array([rows[-length:] for rows in members]), names.tolist(), layout)


def disagreement(draws: Draws, chains: Chains) -> pd.DataFrame:
    """Measure, for each element, how differently two chains choose its companions.

    Take the element's block in one chain's middle draw, and its mean Dice index with the
    element's blocks in each chain. The disagreement is the widest gap between two such means.
    """
    from eatools.estimate import _kernels

    n, (n_groups, length) = len(draws.blocks), chains.groups.shape
    group_of = np.full(len(draws.weights), n_groups)  # trimmed draws go to a spare column
    group_of[chains.groups] = np.arange(n_groups)[:, None]
    everyone = np.arange(n)

    def compare(anchor: int) -> np.ndarray:
        sums, squares = np.zeros((2, n, n_groups + 1))
        tally = np.zeros(len(draws.sizes), np.int32)
        elements, bounds = groups(by_size(draws.labels[anchor]))
        for block in np.split(elements, bounds[1:-1]):
            _kernels.overlaps(draws.blocks, draws.sizes, group_of, block, tally, sums, squares)
        means = np.round(sums[:, :-1] / length, 10)
        variances = np.maximum(squares[:, :-1] / length - means**2, 0)
        high, low = means.argmax(axis=1), means.argmin(axis=1)
        gap = means[everyone, high] - means[everyone, low]
        error = np.sqrt((variances[everyone, high] + variances[everyone, low]) / length)
        return np.array([gap, gap > np.maximum(DISPUTED_GAP, _STANDARD_ERRORS * error), high, low])

    found = np.array(draws.spread(compare, chains.anchors, "comparing chains"))
    gap, disputed, high, low = found[(found[:, 0] + found[:, 1]).argmax(axis=0), :, everyone].T
    names = pd.Series(chains.group_names).convert_dtypes().array
    first, second = (np.where(gap > 0, x, -1).astype(int) for x in np.sort([high, low], axis=0))
    return pd.DataFrame(
        {
            "disagreement": gap,
            "chain_a": names.take(first, allow_fill=True),
            "chain_b": names.take(second, allow_fill=True),
            "disputed": disputed > 0,
        }
    )
