"""What ``elements=`` means to every constructor and reader: it says what the elements are.

A list gives their names, in order. A string stands for the names along one axis of the input:
"rows", "columns" or a dimension of a table, and the "members" or the "sets" of blocks.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools._labels import is_numbered
from eatools.samples.names import ELEMENT

Elements = str | Iterable[Any] | None


def axis_or_names(elements: Elements) -> tuple[str | None, pd.Index | None]:
    """Return the axis that ``elements`` names, or else the names that it lists."""
    if elements is None or isinstance(elements, str):
        return elements, None
    if isinstance(elements, set | frozenset):
        raise TypeError("elements must be a list of names; a set has no order")
    return None, pd.Index(list(elements), tupleize_cols=False)


def positions_of(names: pd.Index, own: pd.Index) -> np.ndarray:
    """Find each name along an axis, or give -1. An axis that is only numbered has no names."""
    if is_numbered(own) or not own.is_unique:
        return np.full(len(names), -1)
    found = own.to_flat_index().get_indexer(names)
    # A file's names are text, even where they look like numbers.
    return own.get_indexer(names.map(str)) if own.dtype == object and (found < 0).all() else found


def with_elements(array: xr.DataArray, names: pd.Index | None) -> xr.DataArray:
    """Pick the listed elements by name. New names, one for each element, go by position."""
    if names is None:
        return array
    own = array.get_index(ELEMENT)
    if ((found := positions_of(names, own)) >= 0).all():
        array = array if np.array_equal(found, range(len(own))) else array.isel({ELEMENT: found})
    elif len(names) != len(own) and (found < 0).all():
        raise InputError(
            Keyword("elements"), f" has {len(names):,} names for {len(own):,} elements"
        )
    elif len(names) != len(own) or ((found >= 0) & (found != np.arange(len(own)))).any():
        raise InputError(
            Keyword("elements"), f" lists {listed(names[found < 0])}, but there are {listed(own)}"
        )
    return array.assign_coords({ELEMENT: names.to_numpy()})
