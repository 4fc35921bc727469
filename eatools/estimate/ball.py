"""The credible ball: how far from an estimate the plausible partitions lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_number
from eatools.estimate._draws import by_size
from eatools.estimate._inputs import partitions, per_sample_array
from eatools.estimate._losses import Loss
from eatools.estimate.display import Displayed
from eatools.estimate.point import given_or_estimated
from eatools.samples import SAMPLE, compact_form


@dataclass(frozen=True, eq=False, repr=False)
class CredibleBall(Displayed):
    """The result of :func:`credible_ball`.

    Attributes
    ----------
    radius : float
        The smallest distance within which at least ``level`` of the samples lie.
    level, coverage : float
        The share asked for, and the share inside, which ties can make larger.
    bounds : pandas.DataFrame
        The ``sample``, ``distance`` and ``n_clusters`` of three samples inside the ball: the
        ``farthest``, the farthest of those with fewest clusters (``coarsest``), and of those with
        most (``finest``). Of tied samples the first is given.
    partitions : pandas.DataFrame
        Those three samples' labels, one column each; missing where unobserved.
    distances : xarray.DataArray
        Each sample's distance from the estimate, with its ``n_clusters`` and ``weight``.
    """

    radius: float
    level: float
    coverage: float
    bounds: pd.DataFrame
    partitions: pd.DataFrame
    distances: xr.DataArray

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        settings, counts = self.distances.attrs, self.bounds["n_clusters"]
        span = " to ".join(map(str, dict.fromkeys(counts[["coarsest", "finest"]])))
        units = f" {settings['units']}" if "units" in settings else ""
        return (
            f"The {100 * self.level:g}% credible ball has a radius of {self.radius:.3f}{units} "
            f"(loss {settings['loss']}), and holds samples of {span} block{'s' * (span != '1')}."
        )

    def parts(self) -> list[str | pd.DataFrame]:
        return [self.headline, self.bounds]


def credible_ball(
    z: xr.DataArray,
    labels: Any = None,
    level: float = 0.95,
    *,
    loss: str = "vi",
    a: float = 1.0,
    seed: Seed = 0,
) -> CredibleBall:
    """Find the smallest ball around a clustering that holds a given share of the samples.

    Parameters
    ----------
    z
        A sample array of partitions. Sample weights count, and each distance is on the elements
        that its sample observes.
    labels
        The centre, as for :func:`expected_loss`; by default the point estimate under ``loss``.
    level
        The share of the samples to hold.
    loss, a
        The distance, as in :func:`expected_loss`.
    seed
        For the default centre.

    References
    ----------
    Wade and Ghahramani (2018), Bayesian cluster analysis: point estimation and credible balls.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 2, 2]] * 8 + [[1, 1, 1, 2], [1, 1, 1, 1]])
    >>> ea.credible_ball(z, level=0.9, loss="binder").radius
    0.375
    """
    level = check_number("level", level, above=0, at_most=1)
    z = compact_form(z)
    samples, draws = partitions(z, "credible_ball")
    rule = Loss(loss, samples.n_elements, a)
    codes, _ = given_or_estimated(labels, z, samples.elements, seed, loss, a)
    distances, counts = rule.per_sample(draws, codes), draws.n_clusters()
    order = np.flatnonzero(draws.weights)
    order = order[np.argsort(distances[order])]
    needed = np.searchsorted(np.cumsum(draws.weights[order])[:-1], level - 1e-10)
    radius = distances[order[needed]]
    inside = (distances <= radius + 1e-10) & (draws.weights > 0)
    among = {
        "farthest": inside,
        "coarsest": inside & (counts == counts[inside].min()),
        "finest": inside & (counts == counts[inside].max()),
    }
    rows = [np.argmax(m & (distances >= distances[m].max() - 1e-10)) for m in among.values()]
    names = pd.Index(list(among), name="bound")
    bounds = {"sample": samples.samples[rows], "distance": distances[rows]}
    edges = pd.DataFrame(-1, samples.elements, names)
    for name, row in zip(names, draws.labels[rows], strict=True):
        edges.loc[row >= 0, name] = by_size(row[row >= 0]) + 1
    return CredibleBall(
        radius=float(radius),
        level=level,
        coverage=round(float(draws.weights[inside].sum()), 12),
        bounds=pd.DataFrame({**bounds, "n_clusters": counts[rows]}, names),
        partitions=edges.astype("Int64").mask(edges < 0) if draws.is_partial else edges,
        distances=per_sample_array(z, distances, "distance", rule.attrs).assign_coords(
            {"n_clusters": (SAMPLE, counts), "weight": (SAMPLE, draws.weights)}
        ),
    )
