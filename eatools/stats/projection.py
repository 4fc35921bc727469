"""Restrict a sample array to some of its elements."""

from collections.abc import Iterable, Set
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed
from eatools._labels import repeated_names
from eatools.samples import ELEMENT, standard_form


def project(z: xr.DataArray, subset: Any) -> xr.DataArray:
    """Project every sample onto a subset of the elements.

    Each block is cut down to its members in the subset. Blocks left empty keep their place in
    the array, where they change no result.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array.
    subset : names or mask
        Element names (never positions), or one True/False per element. A list also sets the
        order of the elements in the result.

    Returns
    -------
    xarray.DataArray
        A sample array with the same samples, weights and storage.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_blocks([[{"a", "b", "c"}, {"d"}]])
    >>> float(ea.n_blocks(ea.project(z, ["a", "b"])))
    1.0
    """
    z = standard_form(z)
    return z.isel({ELEMENT: element_positions(z, subset, "subset")})


def element_positions(z: xr.DataArray, chosen: Any, argument: str) -> np.ndarray:
    """Return where the ``chosen`` names, or the True entries of a mask, are among the elements."""
    elements = z.get_index(ELEMENT)
    names = _names(chosen, elements, argument)
    if not len(names):
        raise ValueError(f"{argument} is empty: name at least one element")
    positions = elements.get_indexer(names)
    if (positions < 0).any():
        raise ValueError(
            f"{argument} names unknown elements: {listed(names[positions < 0])}; "
            f"the elements are {listed(elements, 3)}"
        )
    if names.has_duplicates:
        raise ValueError(f"{argument} names elements twice: {listed(repeated_names(names))}")
    return np.sort(positions) if isinstance(chosen, Set) else positions


def order_positions(z: xr.DataArray, order: Any) -> np.ndarray | None:
    """Return the positions of an order of elements; None stands for the array's own order."""
    if isinstance(order, set | frozenset):
        raise TypeError("order must be a list of element names; a set has no order")
    return None if order is None else element_positions(z, order, "order")


def subset_positions(z: xr.DataArray, subset: Any) -> np.ndarray | None:
    """Return the positions of a subset; None stands for all the elements."""
    return None if subset is None else element_positions(z, subset, "subset")


def element_count(n: Any) -> Any:
    """Return the number of elements of a sample array; anything else is passed through."""
    return standard_form(n).sizes[ELEMENT] if isinstance(n, xr.DataArray) and n.ndim else n


def _names(chosen: Any, elements: pd.Index, argument: str) -> pd.Index:
    if isinstance(chosen, xr.DataArray):
        chosen = chosen.to_series() if chosen.ndim == 1 else chosen.values.tolist()
    if isinstance(chosen, str) or not isinstance(chosen, Iterable):
        chosen = [chosen]
    names = pd.Index(list(chosen), tupleize_cols=False)
    if names.dtype != bool or elements.dtype == bool:
        return names
    if isinstance(chosen, pd.Series) and not isinstance(chosen.index, pd.RangeIndex):
        return chosen.index[names.to_numpy()]
    if len(names) != len(elements):
        raise ValueError(
            f"{argument} is a mask of {len(names):,} values, for {len(elements):,} elements"
        )
    return elements[names.to_numpy()]
