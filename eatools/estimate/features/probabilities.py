"""How probable each feature of a table is, and each of its cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, counted, random_generator
from eatools.estimate._draws import shares
from eatools.estimate.display import Displayed
from eatools.estimate.features._allocations import Allocations, unpacked
from eatools.estimate.features._tables import table_bits
from eatools.estimate.features.faro import estimate_features
from eatools.samples import compact


@dataclass(frozen=True, eq=False, repr=False)
class FeatureCertainty(Displayed):
    """The result of :func:`certainty` for a table of features.

    Attributes
    ----------
    table : pandas.DataFrame
        The element x feature table that was judged.
    cells : pandas.DataFrame
        In the same shape: the share of the samples, among those that observe the element, that
        have it in the block matched to the feature.
    features : pandas.DataFrame
        ``size``; ``probability``, the share of the samples whose matched block resembles the
        feature (a Dice index of at least 1/2); and ``certainty``, the mean of its members' cells.
    elements : pandas.DataFrame
        ``n_features`` in the table; ``mean_n_blocks`` in the samples; and ``certainty``, the
        probability of the element's least sure cell being as the table has it.
    unmatched : float
        The mean number of blocks in a sample that resemble no feature matched to them.
    """

    table: pd.DataFrame
    cells: pd.DataFrame
    features: pd.DataFrame
    elements: pd.DataFrame
    unmatched: float

    @property
    def headline(self) -> str:
        """The result in two sentences."""
        outside = int((self.elements["n_features"] == 0).sum())
        return (
            f"{counted(len(self.features), 'feature')} of {counted(len(self.elements), 'element')}"
            f"{f', {outside:,} of them in none' if outside else ''}."
        ) + f" On average a sample has {self.unmatched:.2g} other blocks." * bool(self.unmatched)

    def parts(self) -> list[str | pd.DataFrame]:
        if self.features.empty:
            return [self.headline]
        least = self.elements.nsmallest(5, "certainty")
        return [self.headline, self.features, "Least certain elements:", least]


def feature_certainty(z: xr.DataArray, table: Any, seed: Seed) -> FeatureCertainty:
    """Do the work of :func:`certainty`."""
    samples = compact(z)
    draws, elements = Allocations.of(samples, "certainty"), samples.elements
    if table is None:
        table = estimate_features(samples, random_generator(seed))
    features, names = table_bits(table, elements)
    members, weights = unpacked(features, draws.n).T, draws.weights
    # Equally good matchings are settled by position, so the table's own order must not count.
    order = np.lexsort(features.T)
    matched, both = (x[order.argsort()] for x in draws.match(features[order]))
    ours, theirs = draws.sizes_seen(features), np.append(draws.sizes, 0)[matched]
    resembles = (matched >= 0) & (4 * both >= ours + theirs)
    seen = draws.seen(weights)
    cells = shares(draws.votes(matched).T, seen[:, None])
    known = members & (seen > 0)[:, None]
    by_feature = {
        "size": members.sum(axis=0),
        "probability": shares(resembles @ weights, (ours > 0) @ weights),
        "certainty": shares(cells.sum(axis=0, where=known), known.sum(axis=0)),
    }
    by_element = {
        "n_features": members.sum(axis=1),
        "mean_n_blocks": shares(weights.repeat(samples.width) @ samples.blocks, seen),
        "certainty": np.where(members, cells, 1 - cells).min(axis=1, initial=1),
    }
    return FeatureCertainty(
        table=pd.DataFrame(members, elements, names),
        cells=pd.DataFrame(cells, elements, names),
        features=pd.DataFrame(by_feature, names),
        elements=pd.DataFrame(by_element, elements),
        unmatched=float((np.diff(draws.starts) - resembles.sum(axis=0)) @ weights),
    )
