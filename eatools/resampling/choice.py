"""``consensus``: run, compare with references, and choose the number of clusters."""

import copy
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_count, listed, random_generator
from eatools._errors import InputError, Keyword
from eatools.models import Runs, SubsetPlan, measurements
from eatools.resampling.agreement import agreement, instabilities
from eatools.resampling.references import References, stability_p_values
from eatools.resampling.result import LEAST_P, LEVEL, Consensus
from eatools.resampling.separation import Separation, without_steps
from eatools.samples import ELEMENT
from eatools.tree import agglomerate, cut

USUAL_LARGEST_K = 8
_LARGEST_K = (USUAL_LARGEST_K, 16, 32)  # tried in turn, while the evidence points beyond
_PLAIN = 0.005
_NEARLY_BEST, _FIRM = 0.8, 0.01  # a finer k may lose a little of the gap, if it is firmly apart


def consensus(
    data: Any,
    max_clusters: int | None = None,
    *,
    runs: int = 100,
    share: float = 0.8,
    method: Any = "ward",
    metric: str = "euclidean",
    column_share: float = 1.0,
    standardize: bool = False,
    min_size: int | None = None,
    references: int = 20,
    client: Any = None,
    seed: Seed = 0,
) -> Consensus:
    """Find how many clusters the rows of a table form, or that they form none.

    Random subsets of the rows are clustered at each k. A k is supported if its runs agree better
    than those of reference data with the same covariance and no clusters, and its neighbouring
    clusters stand apart; or if they are plainly apart (p <= 0.005). The answer is the supported
    k with the largest gap, or a larger k whose clusters are clearly apart, or else 1.

    Parameters
    ----------
    data : DataFrame or array
        One row for each element, and numeric columns without missing values.
    max_clusters : int, optional
        The largest k to try. By default 8, then 16 and 32 if the best k is the last one tried.
    runs, share, method, metric, column_share, standardize, client
        As in :func:`sample_subsets`.
    min_size : int, optional
        Smaller groups are outliers, and get the label 0. By default half the square root of the
        number of rows, and at least 3: 5 for 100 rows, 16 for 1,000.
    references : int
        The number of reference tables.
    seed : int, Generator or None
        The same seed gives the same result.

    Returns
    -------
    Consensus
        With ``n_clusters``, ``labels``, ``p_value``, ``table`` and ``z``.

    References
    ----------
    Monti et al. (2003), Consensus clustering. John et al. (2020), M3C.

    Examples
    --------
    >>> import eatools as ea
    >>> result = ea.consensus(ea.datasets.three_clusters()[["x", "y"]])
    >>> result.n_clusters, result.labels.value_counts().tolist()
    (3, [10, 10, 10])
    """
    frame = measurements(data, metric, standardize)
    values, n, rng = frame.to_numpy(), len(frame), random_generator(seed)
    runs, references = check_count("runs", runs, 10), check_count("references", references, 5)
    if min_size is None:
        min_size = max(3, math.ceil(math.sqrt(n) / 2))
    if n < 2 * check_count("min_size", min_size, 3):
        raise ValueError(f"data has {n} rows, too few for two clusters of {min_size:,} rows each")
    largest = 2 if max_clusters is None else check_count("max_clusters", max_clusters, 2, n)
    plan = SubsetPlan.checked(
        frame.shape, range(2, largest + 1), runs, share, column_share, method, metric, min_size
    )
    if plan.n_rows == n and plan.n_columns is None:
        raise InputError("every run would see all of the data; lower ", Keyword("share"))
    limits = [largest]
    if max_clusters is None:
        limits = sorted({min(k, plan.n_rows, n // min_size) for k in _LARGEST_K})

    null = References(values, plan)
    points = _as_clustered(plan, without_steps(values, rng))
    separation = Separation(points, not isinstance(method, str), rng)
    for limit in limits:
        plan = replace(plan, ks=tuple(range(2, limit + 1)))
        made = plan.run(values, rng, client=client, description="runs")
        if (unseen := (made.labels[0] < 0).all(axis=0)).any():
            raise InputError(
                f"rows {listed(frame.index[unseen])} were in no run; raise ",
                *(Keyword("runs"), " or ", Keyword("share")),
            )
        by_chance = null.instabilities(plan, references, rng, client)
        result = _weighed(made, frame.index, by_chance, separation, seed)
        last = result.table.loc[limit]
        still_rising = last["p_stability"] <= LEVEL and last["gap"] == result.table["gap"].max()
        if result.n_clusters < limit and not still_rising:
            break
    return result


def _as_clustered(plan: SubsetPlan, values: np.ndarray) -> np.ndarray:
    """Return the rows as the method sees them, which in a pipeline is after its other steps."""
    points = plan.points(values)
    if len(getattr(plan.method, "steps", ())) > 1:
        return np.asarray(copy.deepcopy(plan.method[:-1]).fit_transform(points))
    return points


def _weighed(
    made: Runs, names: pd.Index, by_chance: np.ndarray, separation: Separation, seed: Seed
) -> Consensus:
    ks, z = pd.Index(made.plan.ks, name="k"), made.as_array(names)
    labels, apart = {1: np.ones(len(names), np.int64)}, []
    for k in ks:
        labels[k], complete = _labels(z[z["k"].values == k], k, made.plan.min_size)
        apart.append(separation.test(labels[k]) if complete else (np.nan, 1.0))
    plain, observed = [agreement(runs) for runs in made.labels], instabilities(made)
    distance, p_apart = np.transpose(apart)
    p_stable, reference = stability_p_values(observed, by_chance), by_chance.mean(axis=0)
    columns = {
        "pac": [each.cdf[90] - each.cdf[10] for each in plain],
        "entropy": [each.entropy for each in plain],
        "instability": observed,
        "reference": reference,
        "gap": (reference - observed) / np.maximum(reference, 1e-9),
        "separation": distance,
        "p_stability": np.maximum(p_stable, LEAST_P),
        "p_separation": np.maximum(p_apart, LEAST_P),
    }
    table = pd.DataFrame(columns, ks)
    # Clusters that are plainly apart need no second witness. A method may find them unsteadily,
    # and two that dominate the covariance make the references just as steady.
    both = np.maximum(p_stable, p_apart)
    table["p_value"] = np.minimum(both, p_apart * LEVEL / _PLAIN).clip(LEAST_P)
    supported = table[table["p_value"] <= LEVEL]
    gaps, doubts = supported["gap"], supported["p_separation"]
    nearly_best = (gaps >= _NEARLY_BEST * gaps.max()) & (doubts <= _FIRM)
    best = int(
        max(supported.index[(gaps == gaps.max()) | nearly_best | (doubts <= LEAST_P)], default=1)
    )
    levels = pd.Index(np.arange(101) / 100, name="consensus")
    return Consensus(
        n_clusters=best,
        best=best,
        table=table,
        labels_by_k=pd.DataFrame(labels, z.get_index(ELEMENT)).rename_axis(columns="k"),
        runs=z,
        cdf=pd.DataFrame(np.transpose([each.cdf for each in plain]), levels, ks),
        references=pd.DataFrame(by_chance, columns=ks).rename_axis("reference"),
        min_size=made.plan.min_size,
        settings=_described(made.plan, len(by_chance)),
        seed=seed,
    )


def _labels(z: xr.DataArray, k: int, min_size: int) -> tuple[np.ndarray, bool]:
    """Cut the consensus tree, and say whether it has k clusters that are large enough."""
    tree = agglomerate(z, "average")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* groups that never meet")  # the table shows a poor k
        try:
            return cut(tree, k, min_size=min_size).to_numpy(), True
        except InputError:
            return cut(tree, k).to_numpy(), False


def _described(plan: SubsetPlan, references: int) -> str:
    name = plan.method if isinstance(plan.method, str) else type(plan.method).__name__
    columns = "" if plan.n_columns is None else f" and {plan.n_columns:,} columns"
    return (
        f"{plan.runs:,} subsets of {plan.n_rows:,} rows{columns} were clustered ({name}, "
        f"{plan.metric} distance) at each k up to {plan.ks[-1]}, and compared with {references:,} "
        f"reference tables. Groups of fewer than {plan.min_size:,} rows count as outliers."
    )
