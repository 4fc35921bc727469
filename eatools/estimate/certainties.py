"""How firmly each element belongs to its cluster, and how well each cluster holds together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import counted
from eatools.estimate._draws import Draws
from eatools.estimate._inputs import given_or_estimated, partitions
from eatools.estimate._losses import Loss
from eatools.estimate.display import Displayed
from eatools.estimate.features import feature_certainty, uses_faro
from eatools.samples import compact_form


@dataclass(frozen=True, eq=False, repr=False)
class Certainty(Displayed):
    """The result of :func:`certainty`.

    Attributes
    ----------
    elements : pandas.DataFrame
        ``cluster``; ``certainty``, the mean co-occurrence with the rest of that cluster;
        ``runner_up``, the other cluster of highest mean co-occurrence (missing if the element
        never meets another); and that mean, ``runner_up_certainty``.
    clusters : pandas.DataFrame
        By falling size: ``size``; ``certainty``, the mean over the members; and ``entropy``,
        the cluster's mean projection entropy in nats, which is 0 if no sample splits it.
    """

    elements: pd.DataFrame
    clusters: pd.DataFrame

    def parts(self) -> list[str | pd.DataFrame]:
        return [
            f"{counted(len(self.elements), 'element')} in {counted(len(self.clusters), 'cluster')}"
            f", with a mean certainty of {self.elements['certainty'].mean():.2f}:",
            self.clusters,
            "Least certain elements:",
            self.elements.nsmallest(5, "certainty"),
        ]


def certainty(z: xr.DataArray, labels: Any = None, *, seed: int = 0) -> Any:
    """Measure how sure each label of a clustering is.

    An element's certainty is the chance that a sample puts it with a random other member of its
    cluster. For a cluster of one, it is the chance that a sample leaves the element alone. No
    n x n matrix is made.

    Parameters
    ----------
    z
        A sample array. Sample weights count.
    labels
        A clustering, as for :func:`expected_loss`; by default ``point_estimate(z, seed=seed)``.

    Returns
    -------
    Certainty or FeatureCertainty
        The second, for a table of features, has each cell's and each feature's probability.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 2, 2], [1, 1, 1, 2]])
    >>> ea.certainty(z, ["x", "x", "y", "y"]).elements
            cluster  certainty runner_up  runner_up_certainty
    element
    0             x        1.0         y                 0.25
    1             x        1.0         y                 0.25
    2             y        0.5         x                 0.50
    3             y        0.5      <NA>                 0.00
    """
    z = compact_form(z)
    if uses_faro(z, labels=labels):
        return feature_certainty(z, labels, seed)
    samples, draws = partitions(z, "certainty")
    codes, names = given_or_estimated(labels, z, samples.elements, seed)
    sizes = np.bincount(codes)
    sums, runner_up, share = draws.together(codes)
    own = sums / np.maximum(sizes[codes] - 1, 1)
    for element in np.flatnonzero(sizes[codes] == 1):
        own[element] = draws.weights[draws.blocks[element] == 0].sum()
    own = np.round(own, 12)  # so that "always" is exactly 1
    others = pd.Series(names).convert_dtypes().array.take(runner_up, allow_fill=True)
    elements = {
        "cluster": names[codes],
        "certainty": own,
        "runner_up": others,
        "runner_up_certainty": np.round(share, 12),
    }
    clusters = {
        "size": sizes,
        "certainty": np.bincount(codes, own) / sizes,
        "entropy": _entropies(draws, codes, sizes),
    }
    return Certainty(pd.DataFrame(elements, samples.elements), pd.DataFrame(clusters, names))


def _entropies(draws: Draws, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    f = Loss("vi", len(codes)).f
    counts, met, bounds = draws.meet(codes)
    clusters = np.repeat(np.arange(len(sizes)), np.diff(bounds))
    shared = np.bincount(clusters, draws.block_weights[met] * f[counts], len(sizes))
    entropies = (f[sizes] - shared) / sizes
    return np.where(entropies > 1e-11, entropies, 0.0)
