"""Assign new observations to the reported clusters."""

from typing import Any

import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_count, random_generator
from eatools.estimate.point import given_or_estimated
from eatools.models import Predictive
from eatools.samples import ELEMENT, standard_form

NEW = "new"


def predict(
    z: xr.DataArray,
    data: Any,
    new: Any,
    labels: Any = None,
    *,
    max_draws: int = 200,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Give each new row's probability of each reported cluster, and of a cluster not yet seen.

    This is the posterior predictive of :func:`sample_mixture`, for one row at a time. In each draw
    the row joins a block or opens one. Joining a block counts towards the clusters of its members,
    so a row is no surer than the rows around it.

    Parameters
    ----------
    z
        Draws from :func:`sample_mixture`, or a selection of them, perhaps saved and loaded.
    data : DataFrame or array
        The table that they were drawn from. Columns that the sampler did not get are ignored.
    new : DataFrame, array or one row
        Rows with the same columns, in the same units.
    labels
        The reported clusters, as for :func:`expected_loss`; by default
        ``point_estimate(z, seed=seed)``.
    max_draws : int
        Use at most this many draws, evenly spread.
    seed : int, Generator or None
        For the estimate, and for averaging over the intervals of rounded values.

    Returns
    -------
    pandas.DataFrame
        A row for each new row, summing to 1. A column for each cluster, largest first, then
        ``"new"``. ``idxmax(axis=1)`` gives one label per row.

    Examples
    --------
    >>> import eatools as ea
    >>> points = ea.datasets.three_clusters()
    >>> z = ea.sample_mixture(points[["x", "y"]], samples=100, seed=0)
    >>> new = pd.DataFrame({"x": [-2.5, 9], "y": [-1.5, 9]})
    >>> predict(z, points, new, points["class"]).idxmax(axis=1).tolist()
    ['A', 'new']
    """
    max_draws, rng = check_count("max_draws", max_draws), random_generator(seed)
    z = standard_form(z)
    predictive = Predictive(z, data, new)
    clusters, names = given_or_estimated(labels, z, z.get_index(ELEMENT), seed)
    pooled, names = names.factorize()  # outliers share one column
    clusters = pooled[clusters]
    if NEW in list(names):
        raise ValueError(f"labels has a cluster named {NEW!r}, as the last column is; rename it")
    columns = pd.Index([*names, NEW], name="cluster", tupleize_cols=False)
    return pd.DataFrame(
        predictive.probabilities(clusters, max_draws, rng), predictive.index, columns
    )
