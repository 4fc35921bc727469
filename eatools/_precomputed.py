"""Check a dissimilarity that the user has computed."""

from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import listed, shown
from eatools._labels import is_numbered
from eatools._numeric import numeric_table

# Relative to the largest entry. Wide enough for a matrix that was computed in single precision.
_ROUNDING = 1e-6


def check_dissimilarity(matrix: Any, name: str = "the precomputed dissimilarity") -> pd.DataFrame:
    """Return a DataFrame, 2-D DataArray or array as a symmetric frame, named alike on both axes.

    Columns are put in the order of the rows. Rounding errors are removed; any real asymmetry,
    negative entry, missing entry or nonzero diagonal is an error.
    """
    frame = numeric_table(matrix, name)
    if frame.shape[0] != frame.shape[1]:
        raise ValueError(f"{name} must be square, not {frame.shape[0]} x {frame.shape[1]}")
    names, values = _in_row_order(frame, name)
    slack = _ROUNDING * np.abs(values).max()

    def refuse(bad: np.ndarray, problem: str) -> None:
        if bad.any():
            row, column = np.unravel_index(bad.argmax(), bad.shape)
            raise ValueError(
                f"{name} {problem}: row {shown(names[row])}, column {shown(names[column])} "
                f"holds {values[row, column]:g}"
            )

    refuse(values < -slack, "must not be negative")
    refuse(np.diag(values.diagonal() > slack), "must have a zero diagonal (is it a similarity?)")
    refuse(np.abs(values - values.T) > slack, "must be symmetric")
    clean = np.ascontiguousarray(np.maximum((values + values.T) / 2, 0))
    np.fill_diagonal(clean, 0)
    return pd.DataFrame(clean, index=names, columns=names, copy=False)


def looks_precomputed(table: Any) -> bool:
    """Say whether a table given as features would pass as a dissimilarity."""
    shape = np.shape(table)
    if len(shape) != 2 or not shape[0] == shape[1] > 2:
        return False
    try:
        return bool(check_dissimilarity(table).to_numpy().any())
    except ValueError:
        return False


def _in_row_order(frame: pd.DataFrame, name: str) -> tuple[pd.Index, np.ndarray]:
    rows, columns, values = frame.index, frame.columns, frame.to_numpy()
    if rows.equals(columns):
        return rows, values
    # A file's header is text even where its row names are read as numbers.
    row_text, column_text = rows.map(str), columns.map(str)
    if row_text.is_unique and set(row_text) == set(column_text):
        return rows, values[:, column_text.get_indexer(row_text)]
    if is_numbered(columns) or row_text.equals(column_text):
        return rows, values
    if is_numbered(rows):
        return columns, values
    odd = row_text.symmetric_difference(column_text)
    cause = f"only one of them has {listed(odd)}" if len(odd) else "repeated names differ in order"
    raise ValueError(f"{name} must have the same names on its rows and columns; {cause}")
