"""Element x feature tables: checking the user's, and labelling ours."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._checks import shown
from eatools._labels import aligned
from eatools.estimate.features._allocations import check_width, packed, unpacked
from eatools.samples import ELEMENT


def table_bits(table: Any, elements: pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Return a user's features as bits, and their names."""
    if isinstance(table, xr.DataArray) and ELEMENT in table.dims:
        table = table.transpose(ELEMENT, ...)
        table = table[:, 0] if table.ndim == 3 and table.shape[1] == 1 else table
    table = aligned(table.toarray() if sparse.issparse(table) else table, elements, "table")
    if table.ndim == 1:
        raise ValueError(
            "the loss 'faro' scores an element x feature table, not one label per element; "
            "make one with pandas.get_dummies"
        )
    check_width(table.shape[1], "the loss 'faro' matches", "the table has")
    cells = table.isin([1]).to_numpy(bool)
    if len(bad := np.argwhere(~cells & ~table.isin([0]).to_numpy(bool))):
        row, column = bad[0]
        raise ValueError(
            f"a table of features holds only 0 and 1, or False and True, but element "
            f"{shown(elements[row])} has {shown(table.iloc[row, column])} "
            f"for {shown(table.columns[column])}"
        )
    return packed(cells.T), table.columns.to_flat_index().rename("feature")


def feature_table(features: np.ndarray, elements: pd.Index) -> pd.DataFrame:
    """Return features as users get them: numbered from 1 by falling size, then by members."""
    cells = unpacked(features, len(elements))
    order = sorted(range(len(cells)), key=lambda k: (-cells[k].sum(), (~cells[k]).tobytes()))
    return pd.DataFrame(cells[order].T, elements, pd.RangeIndex(1, len(cells) + 1, name="feature"))
