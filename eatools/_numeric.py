"""Check the numeric data tables that models and companion methods take."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed, shown
from eatools._labels import repeated_names


def text_columns(frame: pd.DataFrame) -> list[Any]:
    """List the columns that are not numeric."""
    dtypes = frame.dtypes
    if all(dtype.kind in "biuf" for dtype in dtypes.unique()):  # spares a loop over wide tables
        return []
    return [column for column, dtype in dtypes.items() if dtype.kind not in "biuf"]


def sum_of_squares(values: np.ndarray) -> float:
    """Return it in one quick pass. It is finite only if every value is, and none is huge."""
    flat = values.ravel(order="K")
    with np.errstate(all="ignore"):
        return float(flat @ flat)


def numeric_table(
    data: Any,
    name: str = "data",
    *,
    allow_missing: bool = False,
    advice: str = "",
    copy: bool = True,
) -> pd.DataFrame:
    """Return ``data`` as a float64 frame with its row and column names.

    Takes a DataFrame, Series, DataArray or array; one dimension means one column. Errors name
    the columns that are not numeric and the first cell that is missing or infinite, and
    for a missing one end with ``advice``. Without ``copy``, the frame may share memory with
    ``data``.
    """
    if isinstance(data, xr.DataArray) and data.ndim in (1, 2):
        data = data.to_pandas()
    if not isinstance(data, pd.DataFrame) and np.ndim(data) not in (1, 2):
        raise ValueError(f"{name} must be a table of rows and columns, not {np.ndim(data)}-D")
    frame = pd.DataFrame(data, copy=False)
    numeric = isinstance(data, np.ndarray) and data.dtype.kind in "biuf"
    text = [] if numeric else text_columns(frame)  # on a wide table this is most of the time
    frame = frame.infer_objects() if copy or text else frame
    if frame.empty:
        raise ValueError(f"{name} is empty: {frame.shape[0]} rows x {frame.shape[1]} columns")
    if text and (text := text_columns(frame)):
        raise ValueError(f"{name} has columns that are not numeric: {listed(text)}; drop them")
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    if not np.isfinite(sum_of_squares(values)):
        bad = np.isinf(values) if allow_missing else ~np.isfinite(values)
        if bad.any():
            row, column = np.unravel_index(bad.argmax(), bad.shape)
            infinite = np.isinf(values[row, column])
            raise ValueError(
                f"{name} has {'an infinite' if infinite else 'a missing (NaN)'} value at row "
                f"{shown(frame.index[row])}, column {shown(frame.columns[column])} "
                f"({bad.sum():,} in all); drop or fill such values{'' if infinite else advice}"
            )
    return pd.DataFrame(values, index=frame.index, columns=frame.columns, copy=False)


def refuse_classes(frame: pd.DataFrame) -> None:
    """Keep known classes out of the features, which they would enter unseen if numbered."""
    if "class" in frame.columns:
        raise ValueError(
            "data has a column named 'class', which would be used as a feature; drop it with "
            "data.drop(columns='class'), or rename it if it is a measurement"
        )


def varying_table(data: Any) -> pd.DataFrame:
    """Return a numeric table whose rows are distinctly named and whose columns all vary."""
    frame = numeric_table(data)
    refuse_classes(frame)
    if len(frame) < 2:
        raise ValueError("data has one row, and clustering needs at least two")
    if frame.index.has_duplicates:
        repeated = repeated_names(frame.index)
        raise ValueError(f"data has repeated row names: {listed(repeated)}; make them unique")
    values = frame.to_numpy()
    extent = np.ptp(values, axis=0)
    if (constant := extent <= 4 * np.spacing(np.abs(values[0]))).any():
        raise ValueError(f"data has constant columns: {listed(frame.columns[constant])}; drop them")
    if (extreme := (extent < 1e-100) | (extent > 1e100)).any():
        raise ValueError(
            "data has columns whose range is outside 1e-100 to 1e100: "
            f"{listed(frame.columns[extreme])}; rescale them"
        )
    return frame


def column_spread(values: np.ndarray) -> np.ndarray:
    """Estimate each column's standard deviation in a way that a few wild values do not sway."""
    low, high = np.quantile(values, [0.05, 0.95], axis=0)
    deviation = values.std(axis=0)
    return np.where(high - low > 1e-12 * deviation, (high - low) / 3.3, deviation)
