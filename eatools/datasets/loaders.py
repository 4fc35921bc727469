"""One loader for each file in the project's datasets folder."""

from pathlib import Path

import pandas as pd
import xarray as xr

from eatools import samples


def _read(name: str) -> pd.DataFrame:
    here = Path(__file__).resolve().parent
    installed = here / "files"
    folder = installed if installed.is_dir() else here.parents[1] / "datasets"
    return pd.read_csv(folder / name, index_col=0)


def iris() -> pd.DataFrame:
    """Load Anderson's measurements of 150 iris flowers, as published by Fisher (1936).

    Returns
    -------
    pandas.DataFrame
        One row per flower: the species in ``class``, then four lengths in centimetres.

    Examples
    --------
    >>> iris()["class"].value_counts().to_dict()
    {'setosa': 50, 'versicolor': 50, 'virginica': 50}
    """
    return _read("iris.csv")


def khan() -> pd.DataFrame:
    """Load the expression of 2,308 genes in 83 childhood tumours (Khan et al. 2001).

    Returns
    -------
    pandas.DataFrame
        One row per tumour: its type in ``class`` (BL, EWS, NB or RMS), then log expression
        ratios. Row names start with ``train`` or ``test``, after the study's own split.

    Examples
    --------
    >>> khan().shape
    (83, 2309)
    """
    return _read("khan.csv.gz")


def penguins(*, full: bool = False) -> pd.DataFrame:
    """Load measurements of 342 penguins near Palmer Station (Gorman, Williams and Fraser 2014).

    Parameters
    ----------
    full : bool
        Add the columns ``island``, ``sex`` and ``year``, and the two birds that were not measured.
        The sex of 11 birds is missing.

    Returns
    -------
    pandas.DataFrame
        One row per bird: the species in ``class``, three lengths in millimetres, and its mass
        in grams.

    Examples
    --------
    >>> penguins()["class"].value_counts().to_dict()
    {'Adelie': 151, 'Gentoo': 123, 'Chinstrap': 68}
    """
    table = _read("penguins.csv")
    return table if full else table.drop(columns=["island", "sex", "year"]).dropna()


def three_clusters() -> pd.DataFrame:
    """Load 30 simulated points in the plane: two tight clusters, A and B, and a loose one, C.

    Returns
    -------
    pandas.DataFrame
        One row per point: ``class``, ``x`` and ``y``.

    Examples
    --------
    >>> list(three_clusters().columns)
    ['class', 'x', 'y']
    """
    return _read("three_clusters.csv")


def seven_elements() -> xr.DataArray:
    """Load three partitions of the elements 1 to 7, small enough to work through on paper.

    They are {1,3,6,7} {2} {4,5}, then {1,3,6} {2,7} {4,5}, then {1,2,3,6,7} {4,5}.

    Returns
    -------
    xarray.DataArray
        A sample array whose elements are the integers 1 to 7.

    Examples
    --------
    >>> seven_elements().shape
    (3, 7, 3)
    """
    return samples.from_labels(_read("seven_elements.csv").rename(columns=int), elements="columns")


def southern_women() -> xr.DataArray:
    """Load which of 14 social events 18 women attended (Davis, Gardner and Gardner 1941).

    Returns
    -------
    xarray.DataArray
        One feature allocation: women are the elements, and events are overlapping blocks.

    Examples
    --------
    >>> southern_women().shape
    (1, 18, 14)
    """
    return samples.from_membership(_read("southern_women.csv"))
