"""The data and the model of each experiment."""

from typing import Any

import pandas as pd

from eatools import datasets
from eatools._checks import Seed
from eatools._numeric import numeric_table
from eatools.experiments.result import Experiment
from eatools.io import Source, read_igo, read_table
from eatools.models import sample_mixture
from eatools.samples import from_membership
from eatools.tree import agglomerate

MODEL = {"model": "known-variance", "alpha": 0.05, "variance": 0.15, "mean_variance": 5.0}
GALACTOSE_CONDITIONS = 20


def _cluster(
    name: str, table: pd.DataFrame, seed: Seed, method: str | None, options: dict[str, Any]
) -> Experiment:
    data = table.drop(columns="class", errors="ignore")
    # Naming a model starts from that model's defaults instead of from ours.
    settings = options if "model" in options else MODEL | options
    z = sample_mixture(data, seed=seed, **{"thin": 10, **settings})
    return Experiment(name, z, agglomerate(z, method), data, table.get("class"))


def synthetic(*, seed: Seed = 0, method: str | None = "paper", **options: Any) -> Experiment:
    """Cluster 30 points in the plane, which lie in two tight groups and a loose one.

    The tree separates the groups, and shows which points of the loose one are in doubt.

    Parameters
    ----------
    seed : int, optional
    method : str or None
        The merge rule, as in :func:`eatools.agglomerate`; None for its default.
    **options
        Keywords of :func:`eatools.sample_mixture`, to change the known-variance model used here.
        With ``model=``, that model's own defaults apply.

    Examples
    --------
    >>> synthetic().table()["clade"].tolist()
    [10, 10, 10]
    """
    return _cluster("synthetic", datasets.three_clusters(), seed, method, options)


def iris(*, seed: Seed = 0, method: str | None = "paper", **options: Any) -> Experiment:
    """Cluster the iris flowers. Setosa stays together, and the other species share the rest.

    Parameters
    ----------
    seed, method, **options
        As for :func:`synthetic`.

    Examples
    --------
    >>> int(iris().table().loc["setosa", "clade"])
    50
    """
    return _cluster("iris", datasets.iris(), seed, method, options)


def galactose(
    path: Source, *, seed: Seed = 0, method: str | None = "paper", **options: Any
) -> Experiment:
    """Cluster yeast genes by their expression in the galactose study of Ideker et al. (2001).

    Parameters
    ----------
    path : path or open file
        A table with gene names, perhaps a ``class`` column, and log ratios under 20 conditions.
        Replicates, whose column names differ in the last character only, are averaged.
    seed, method, **options
        As for :func:`synthetic`.
    """
    table = read_table(path)
    values = numeric_table(table.drop(columns="class", errors="ignore"))
    if values.shape[1] != GALACTOSE_CONDITIONS:
        conditions = values.columns.astype(str).str[:-1]
        if conditions.nunique() != GALACTOSE_CONDITIONS:
            raise ValueError(
                f"the galactose data has {GALACTOSE_CONDITIONS} conditions, each one column or "
                f"replicates named like wtRG1, wtRG2; this file's {len(conditions):,} columns "
                "are neither"
            )
        values = values.T.groupby(conditions, sort=False).mean().T
    return _cluster(
        "galactose", pd.concat([table.filter(["class"]), values], axis=1), seed, method, options
    )


def igo(path: Source, *, min_blocks: int = 1000, method: str | None = "paper") -> Experiment:
    """Agglomerate countries by the intergovernmental organisations they share, with no model.

    Each organisation-year is a sample with one block, so heights are per organisation-year.

    Parameters
    ----------
    path : path or open file
        The Correlates of War table; see :func:`eatools.read_igo`.
    min_blocks : int
        Keep the countries that are in at least this many organisation-years.
    method
        As for :func:`synthetic`.
    """
    z = from_membership(read_igo(path, min_blocks=min_blocks), blocks_as_samples=True)
    return Experiment("igo", z, agglomerate(z, method))
