"""A few partitions to stand for samples that hold more than one answer."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import (
    Seed,
    check_choice,
    check_count,
    check_number,
    counted,
    listed,
    random_generator,
)
from eatools.estimate._alignment import aligned_clusters
from eatools.estimate._draws import Draws
from eatools.estimate._inputs import partitions, per_sample_array
from eatools.estimate._losses import Loss
from eatools.estimate.display import Displayed
from eatools.estimate.point import point_estimate
from eatools.samples import compact_form

_DISTANCES = ("vi", "binder", "ari", "nvi", "id", "nid")
_MOST_ASKED = 50
_SORTED_ELEMENTS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Modes(Displayed):
    """The result of :func:`modes`. Modes are numbered from 1 by falling weight.

    Attributes
    ----------
    labels : pandas.DataFrame
        Element x mode. The first mode numbers its clusters from 1 by falling size. The others
        reuse those numbers where their clusters match, so that a row shows where an element moves.
    table : pandas.DataFrame
        For each mode: ``weight``, the share of the samples nearest to it; ``n_clusters``;
        ``spread``, those samples' mean distance from it; and ``n_moved``, the elements whose label
        is not that of the first mode.
    assignments : xarray.DataArray
        Each sample's mode, with the samples' coordinates.
    distances : xarray.DataArray
        Over ``(sample, mode)``. Its ``attrs`` name the loss.
    single_loss : float
        The expected loss of :func:`point_estimate`, to compare with ``expected_loss``.
    """

    labels: pd.DataFrame
    table: pd.DataFrame
    assignments: xr.DataArray
    distances: xr.DataArray
    single_loss: float

    @property
    def n_modes(self) -> int:
        """How many modes there are."""
        return len(self.table)

    @property
    def weights(self) -> pd.Series:
        """Each mode's share of the samples."""
        return self.table["weight"]

    @property
    def expected_loss(self) -> float:
        """The mean distance from a sample to its mode."""
        return float(self.weights @ self.table["spread"])

    @property
    def differing(self) -> pd.DataFrame:
        """The rows of ``labels`` on which the modes differ."""
        return self.labels[self.labels.ne(self.labels[1], axis=0).any(axis=1)]

    @property
    def headline(self) -> str:
        """The result in a few sentences."""
        if self.n_modes == 1:
            return f"One mode, of {counted(self.table['n_clusters'].iloc[0], 'cluster')}."
        *weights, last = (f"{weight:.2f}" for weight in self.weights)
        settings, moved = self.distances.attrs, self.differing.index
        units = f" {settings['units']}" if "units" in settings else ""
        return (
            f"{self.n_modes} modes, of weights {', '.join(weights)} and {last}. They differ on "
            f"{len(moved):,} of {counted(len(self.labels), 'element')}: {listed(moved)}. The "
            f"samples lie {self.expected_loss:.3f}{units} from their modes (loss "
            f"{settings['loss']}), and {self.single_loss:.3f} from a single estimate."
        )

    def parts(self) -> list[str | pd.DataFrame]:
        return [self.headline, self.table]


def modes(
    z: xr.DataArray,
    n_modes: int | None = None,
    *,
    loss: str | None = None,
    min_weight: float = 0.05,
    seed: Seed = 0,
) -> Modes:
    """Find the few partitions that the samples gather around, and the weight of each.

    One estimate hides samples that hold two answers, and may resemble neither. Here each sample
    goes to the nearest of several partitions, and each of those is the estimate from its samples.

    Parameters
    ----------
    z
        A sample array of partitions. Sample weights count, and unobserved elements do not.
    n_modes
        By default, as many as stand clearly apart, up to 10: the samples must leave a gap between
        every two modes, which must differ in more than one element. A single mode is the
        :func:`point_estimate`. A number, up to 50, asks for that many, gap or no gap; there are
        fewer if the rest would be nearest to no sample.
    loss
        The distance: any loss of :func:`expected_loss` for partitions that has a value per sample.
        The default is ``"vi"``. If that gives a single cluster, as it does for very noisy samples,
        ``"binder"`` is tried too, and kept if it finds several modes that have clusters.
    min_weight
        The least weight of a mode, unless ``n_modes`` is given.
    seed
        The same seed gives the same result, whatever the blocks' names or the thread count.

    References
    ----------
    Balocchi and Wade (2025), Understanding uncertainty in Bayesian cluster analysis.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 1, 2, 2, 2]] * 6 + [[1, 2, 2, 2, 1, 1]] * 4)
    >>> found = ea.modes(z)
    >>> found.weights.tolist()
    [0.6, 0.4]
    >>> found.differing
    mode     1  2
    element
    0        1  2
    3        2  1
    """
    from eatools.estimate._grouping import Grouping

    name = "vi" if loss is None else check_choice("loss", loss, _DISTANCES)
    min_weight = check_number("min_weight", min_weight, at_least=0, at_most=1)
    if n_modes is not None:
        n_modes = check_count("n_modes", n_modes, 1, _MOST_ASKED)
    z, rng = compact_form(z), random_generator(seed)
    samples, draws = partitions(z, "modes")
    rule, single = Loss(name, samples.n_elements), point_estimate(z, name, seed)
    overall, counts = single.to_numpy(np.int32) - 1, draws.weights > 0
    counted_draws = draws if counts.all() else Draws.of(draws.labels[counts], draws.weights[counts])
    grouping = Grouping(counted_draws, rule, overall, min_weight, rng)
    found = grouping.find(n_modes, _SORTED_ELEMENTS) or [overall]
    if loss is None and not all(labels.any() for labels in found):
        # Under VI, noisy samples are nearest to a single cluster, whichever mode they are from.
        pairwise = Loss("binder", samples.n_elements)
        others = replace(grouping, loss=pairwise).find(n_modes, _SORTED_ELEMENTS // 10)
        if sum(x.any() for x in others) > max(1, sum(x.any() for x in found)):
            rule, single, found = pairwise, point_estimate(z, "binder", seed), others
    distances = np.array([rule.per_sample(draws, labels) for labels in found])
    assigned = distances.round(10).argmin(axis=0)
    weights = np.bincount(assigned, draws.weights, len(found))
    spreads = np.bincount(assigned, draws.weights * distances.min(axis=0), len(found)) / weights
    first = [np.argmax(assigned == k) for k in range(len(found))]
    order = np.lexsort((first, -weights.round(12)))
    labels = aligned_clusters([found[k] for k in order]) + 1
    names = pd.RangeIndex(1, len(found) + 1, name="mode")
    table = {
        "weight": weights[order].round(12),
        "n_clusters": [int(found[k].max()) + 1 for k in order],
        "spread": spreads[order],
        "n_moved": (labels != labels[0]).sum(axis=1),
    }
    z = z.drop_vars("mode", errors="ignore")
    columns = [per_sample_array(z, distances[k], "distance", rule.attrs) for k in order]
    return Modes(
        labels=pd.DataFrame(labels.T, samples.elements, names),
        table=pd.DataFrame(table, names),
        assignments=per_sample_array(z, order.argsort()[assigned] + 1, "mode"),
        distances=xr.concat(columns, pd.Index(names.to_numpy(), name="mode")).T,
        single_loss=single.attrs["expected_loss"],
    )
