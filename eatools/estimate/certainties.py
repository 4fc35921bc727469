"""How firmly each element belongs to its cluster, and how well each cluster holds together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, counted
from eatools._parallel import spans
from eatools.estimate._draws import Draws, shares
from eatools.estimate._inputs import partitions, unclustered
from eatools.estimate._losses import Loss
from eatools.estimate.display import Displayed
from eatools.estimate.features import feature_certainty, uses_faro
from eatools.estimate.point import given_or_estimated
from eatools.samples import compact_form

_CELLS_PER_STEP = 2**20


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
        By falling size: ``size``; ``certainty``, the share of its pairs that a sample keeps
        together; ``entropy``, the cluster's mean projection entropy in nats, which is 0 if no
        sample splits it; and ``stability``, its mean best Jaccard index with a sample's blocks,
        which also falls when samples merge it with others. Outliers have no row.
    """

    elements: pd.DataFrame
    clusters: pd.DataFrame

    def parts(self) -> list[str | pd.DataFrame]:
        inside = int(self.clusters["size"].sum())
        outside = len(self.elements) - inside
        return [
            f"{counted(inside, 'element')} in {counted(len(self.clusters), 'cluster')}"
            f"{f' and {outside:,} unclustered' if outside else ''}"
            f", with a mean certainty of {self.elements['certainty'].mean():.2f}:",
            self.clusters,
            "Least certain elements:",
            self.elements.nsmallest(5, "certainty"),
        ]


def certainty(z: xr.DataArray, labels: Any = None, *, seed: Seed = 0) -> Any:
    """Measure how sure each label of a clustering is.

    An element's certainty is the chance that a sample puts it with a random other member of its
    cluster. For a cluster of one, or an outlier from ``cut(min_size=)``, it is the chance that a
    sample leaves the element alone. No n x n matrix is made. Only observed pairs count, and a
    value with none behind it is NaN.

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
    outlier = unclustered(labels, z)
    n_clusters = int((~names.isin([outlier])).sum())
    shared, pairs, runner_up, share = draws.together(codes, n_clusters)
    alone = np.flatnonzero(sizes[codes] == 1)
    shared[alone], pairs[alone] = _left_alone(draws, alone)
    entropies, stabilities, _ = cluster_measures(draws, codes)
    if draws.is_partial:
        share[_never_with_others(draws, codes, np.flatnonzero(runner_up < 0))] = np.nan
    others = pd.Series(names).convert_dtypes().array.take(runner_up, allow_fill=True)
    elements = {
        "cluster": names[codes],
        "certainty": shares(shared, pairs),
        "runner_up": others,
        "runner_up_certainty": np.round(share, 12),
    }
    clusters = {
        "size": sizes,
        "certainty": shares(np.bincount(codes, shared), np.bincount(codes, pairs)),
        "entropy": entropies,
        "stability": stabilities,
    }
    by_element = pd.DataFrame(elements, samples.elements)
    by_element.attrs = {} if outlier is None else {"unclustered": outlier}
    return Certainty(by_element, pd.DataFrame(clusters, names).iloc[:n_clusters])


def _left_alone(draws: Draws, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight of the samples that leave each element alone, and of those that tell."""
    alone = draws.blocks[elements] == 0
    if not draws.is_partial:
        return np.einsum("et,t->e", alone, draws.weights), np.ones(len(elements))
    telling, weights = draws.observed[elements], draws.weights * (draws.n_observed > 1)
    return np.einsum("et,t->e", alone & telling, weights), np.einsum("et,t->e", telling, weights)


def _never_with_others(draws: Draws, codes: np.ndarray, elements: np.ndarray) -> np.ndarray:
    """Return those of the elements that no sample observes along with another cluster."""
    has_others = (draws.seen(codes) < draws.n_observed) & (draws.weights > 0)
    meets = (draws.observed[elements] & has_others[codes[elements]]).any(axis=1)
    return elements[~meets & codes.any()]


def cluster_measures(draws: Draws, codes: np.ndarray) -> np.ndarray:
    """Return each cluster's entropy, stability and purity, from its observed members.

    Purity is the share of a member's block that lies in the cluster.
    """
    f, n_samples = Loss("vi", len(codes)).f, len(draws.weights)
    (counts, met, bounds), seen = draws.meet(codes), draws.seen(codes)
    entropies, stabilities, purities = measures = np.empty((3, len(seen)))
    for first, last in spans(len(seen), _CELLS_PER_STEP // n_samples):
        sizes = np.broadcast_to(seen[first:last], (last - first, n_samples)).ravel()
        entries = slice(bounds[first], bounds[last])
        inside, blocks = counts[entries], met[entries]
        rows = np.arange(last - first).repeat(np.diff(bounds[first : last + 1]))
        cells, divisors = rows * n_samples + draws.samples[blocks], np.maximum(sizes, 1)

        def mean(values: np.ndarray, evidence: np.ndarray) -> np.ndarray:
            parts = (
                x.reshape(-1, n_samples) @ draws.weights for x in (values * evidence, evidence)
            )
            return shares(*parts)

        split = (f[sizes] - np.bincount(cells, f[inside], len(sizes))) / divisors
        entropies[first:last] = mean(split, divisors - 1.0)
        # A member that is alone in a sample is in no entry, and its block matches it alone.
        best = (np.bincount(cells, inside, len(sizes)) < sizes) / divisors
        np.maximum.at(best, cells, inside / (sizes[cells] + draws.sizes[blocks] - inside))
        stabilities[first:last] = mean(best, np.minimum(sizes, 1.0))
        mixed = np.bincount(cells, inside * (1 - inside / draws.sizes[blocks]), len(sizes))
        purities[first:last] = mean(1 - mixed / divisors, sizes)
    entropies[(np.bincount(codes) == 1) | (entropies < 1e-11)] = 0.0
    return measures
