"""Assign new observations to the reported clusters."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._checks import Seed, check_count, random_generator
from eatools._memory import require_memory
from eatools.estimate._inputs import refuse_block_weights
from eatools.estimate.point import given_or_estimated
from eatools.models import Predictive
from eatools.samples import ELEMENT, compact, standard_form
from eatools.stats import project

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
    so a row is no surer than the rows around it. For another sampler's draws, see :func:`assign`.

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
    clusters, columns = _reported(labels, z, seed)
    return pd.DataFrame(
        predictive.probabilities(clusters, max_draws, rng), predictive.index, columns
    )


def assign(z: xr.DataArray, new: Any, labels: Any = None, *, seed: Seed = 0) -> pd.DataFrame:
    """Give the probability that each new element is in each cluster of the others, or in none.

    This is :func:`predict` for any sampler, such as PyMC or JAGS, whose draws label the new
    observations too. Labels may switch between draws: an element counts towards the clusters of
    the old members of its block, and towards ``"new"`` if the block has none.

    Parameters
    ----------
    z
        Partitions of the old and the new elements together.
    new
        The names of the new elements, or a mask, as for :func:`project`.
    labels
        The reported clusters of the old elements, as for :func:`expected_loss`; by default
        their point estimate.
    seed : int, Generator or None
        For the estimate.

    Returns
    -------
    pandas.DataFrame
        As for :func:`predict`.

    Examples
    --------
    >>> import eatools as ea
    >>> draws = [[1, 1, 2, 1], [2, 2, 1, 2], [1, 1, 2, 2], [1, 1, 2, 3]]
    >>> z = ea.from_labels(draws, elements=[*"abcx"])
    >>> assign(z, ["x"]).loc["x"].to_dict()
    {1: 0.5, 2: 0.25, 'new': 0.25}
    """
    z = standard_form(z)
    samples, names = compact(z), project(z, new).get_index(ELEMENT)
    draws, places = samples.partition_labels("assign"), samples.elements.get_indexer(names)
    refuse_block_weights(samples, "assign")
    old = np.setdiff1d(np.arange(samples.n_elements), places)
    if not len(old):
        raise ValueError("new names every element; z must hold the old ones too")
    clusters, columns = _reported(labels, z.isel({ELEMENT: old}), seed)
    require_memory(32 * len(names) * len(columns), "the probabilities", "assign fewer at a time")
    total = np.zeros((len(names), len(columns)))
    for draw in np.flatnonzero(samples.weights):
        blocks, joined = draws[draw, old], draws[draw, places]
        members = sparse.csr_array(
            (np.ones(len(old)), (blocks, clusters)), (samples.width, len(columns))
        )[joined].toarray()
        members[:, -1] = ~members.any(axis=1)
        total += samples.weights[draw] * members / members.sum(axis=1, keepdims=True)
    return pd.DataFrame(total / total.sum(axis=1, keepdims=True), names, columns)


def _reported(labels: Any, z: xr.DataArray, seed: Seed) -> tuple[np.ndarray, pd.Index]:
    """Return each element's column in a table of probabilities, and the columns' names."""
    clusters, names = given_or_estimated(labels, z, z.get_index(ELEMENT), seed)
    pooled, names = names.factorize()  # outliers share one column
    if NEW in list(names):
        raise ValueError(f"labels has a cluster named {NEW!r}, as the last column is; rename it")
    return pooled[clusters], pd.Index([*names, NEW], name="cluster", tupleize_cols=False)
