"""Sample arrays from the posteriors of PyMC, ArviZ and NumPyro."""

import os
from typing import Any

import numpy as np
import xarray as xr

from eatools._checks import random_generator
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools.io.netcdf import open_netcdf
from eatools.samples import (
    UNSTATED,
    Elements,
    as_samples,
    axis_or_names,
    chosen_variable,
    from_labels,
    from_membership,
    with_elements,
)


def from_posterior(
    tree: Any,
    variable: str | None = None,
    *,
    group: str = "posterior",
    elements: Elements = None,
    chains: bool | None = None,
    burn_in: int = 0,
    thin: int = 1,
    seed: int | np.random.Generator | None = 0,
    noise: Any = UNSTATED,
    missing: str | None = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
) -> xr.DataArray:
    """Build a sample array from a variable of a PyMC, ArviZ or NumPyro posterior.

    Beside ``chain`` and ``draw`` (or ``sample``), one dimension means labels and two mean a
    feature matrix. A matrix whose rows sum to 1 holds membership probabilities, as marginalised
    mixtures give: one label is drawn from each row. All coordinates are kept.

    Parameters
    ----------
    tree : DataTree, InferenceData, Dataset, DataArray, or the path of a netCDF file
        Or a bare array, or a dict of them, whose leading axes are the draws or (chain, draw).
    variable : str, optional
        Needed unless only one variable could hold clusterings.
    group : str
        The group of a DataTree to look in, such as "posterior_predictive".
    elements : a dimension, "rows", "columns" or a list of names, optional
        What the elements are. In a matrix they are by default its rows, unless the dimensions'
        names or the sums of probabilities say otherwise.
    chains : bool, optional
        Whether the first axis of bare arrays is the chains. Needed only for three axes of 0 and 1.
    burn_in, thin : int
        Drop the first ``burn_in`` draws of each chain, then keep one in ``thin``.
    seed : int, Generator or None
        For drawing labels from probabilities.
    noise, missing
        As for :func:`from_labels`.
    counts, recurrence_base
        As for :func:`from_blocks`. With ``counts`` given, no labels are drawn.

    Examples
    --------
    >>> labels = xr.DataArray([[[0, 0, 1]], [[0, 1, 1]]], dims=("chain", "draw", "obs"))
    >>> z = from_posterior(xr.Dataset({"z": labels}))
    >>> z.sizes["element"], z.chain.values.tolist()
    (3, [0, 1])
    """
    if isinstance(tree, str | os.PathLike):
        with open_netcdf(tree) as opened:
            array = chosen_variable(opened, variable, group)
            require_memory(2 * array.nbytes, f"reading {array.name!r}", "save fewer draws")
            array = array.load()
    else:
        array = chosen_variable(tree, variable, group, chains)
    axis, names = axis_or_names(elements)
    draw_with = random_generator(seed) if counts is None else None
    array = with_elements(as_samples(array, axis, burn_in, thin, draw_with), names)
    if array.ndim == 3:
        return from_membership(
            array, missing=missing, counts=counts, recurrence_base=recurrence_base
        )
    if counts or recurrence_base is not None:
        raise InputError(
            Keyword("counts"),
            " and ",
            Keyword("recurrence_base"),
            " apply to feature matrices, not to labels",
        )
    return from_labels(array, noise=noise, missing=missing)
