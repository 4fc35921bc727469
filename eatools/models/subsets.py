"""Cluster random subsets of a table's rows, as consensus clustering does."""

from typing import Any

import xarray as xr

from eatools._checks import Seed, random_generator
from eatools.models._subset_plan import SubsetPlan, measurements


def sample_subsets(
    data: Any,
    n_clusters: Any,
    *,
    runs: int = 100,
    share: float = 0.8,
    method: Any = "ward",
    metric: str = "euclidean",
    column_share: float = 1.0,
    standardize: bool = False,
    min_size: int = 1,
    client: Any = None,
    seed: Seed = 0,
) -> xr.DataArray:
    """Cluster random subsets of the rows. A row that a run leaves out is unobserved there.

    Parameters
    ----------
    data : DataFrame or array
        One row for each element, and numeric columns without missing values.
    n_clusters : int, several, or None
        With several, such as ``range(2, 9)``, every subset is clustered at each, and the samples
        get a coordinate ``k``. None leaves a scikit-learn clusterer as it is set.
    runs : int
        The number of subsets.
    share, column_share : float
        The share of the rows, and of the columns, in each subset.
    method : "ward", "average", "complete", "kmeans" or a scikit-learn clusterer
        A clusterer or pipeline is copied for each run, with its ``n_clusters`` (or
        ``n_components``) and ``random_state`` set. Each row that it calls noise is a block.
    metric : "euclidean", "correlation" or "cosine"
        The last two compare the rows' patterns: every method sees rows of unit length, centred
        for correlation. Average and complete linkage work on 1 - r.
    standardize : bool
        Scale the columns to unit variance first. Use it when they have different units.
    min_size : int
        Smaller groups are outliers. They stay as blocks, but do not count towards
        ``n_clusters``. A left-out row adds to the size of its nearest drawn row's group.
    client : dask.distributed.Client, optional
        Run there, and not on this machine's cores. The result is the same.
    seed : int, Generator or None
        The same seed gives the same runs, on any number of cores.

    Returns
    -------
    xarray.DataArray
        A sample array with ``runs`` samples for each number of clusters.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.sample_subsets(ea.datasets.three_clusters()[["x", "y"]], 3, runs=50)
    >>> z.sizes["sample"], int(z.observed[0].sum()), ea.point_estimate(z).nunique()
    (50, 24, 3)
    """
    frame = measurements(data, metric, standardize)
    plan = SubsetPlan.checked(
        frame.shape, n_clusters, runs, share, column_share, method, metric, min_size
    )
    made = plan.run(frame.to_numpy(), random_generator(seed), client=client, description="runs")
    z = made.as_array(frame.index)
    return z if len(plan.ks) > 1 else z.drop_vars("k")
