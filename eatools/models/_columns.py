"""Check the user's table, put its rows in a fixed order, and sort its columns by kind."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_count, listed, shown
from eatools._errors import InputError, Keyword
from eatools._labels import repeated_names
from eatools._numeric import numeric_table, text_columns, varying_table
from eatools.models._chain import Floats


def as_frame(data: Any, name: str) -> pd.DataFrame:
    """Return any table as a frame of numbers and categories, with nothing missing."""
    if isinstance(data, xr.DataArray) and data.ndim in (1, 2):
        data = data.to_pandas()
    if not isinstance(data, pd.DataFrame) and np.ndim(data) not in (1, 2):
        raise ValueError(f"{name} must be a table of rows and columns, not {np.ndim(data)}-D")
    frame = pd.DataFrame(data).infer_objects()
    if frame.columns.has_duplicates:
        repeated = repeated_names(frame.columns)
        raise ValueError(f"{name} has repeated column names: {listed(repeated)}; make them unique")
    marks = frame.copy(deep=False)  # categories are checked as zeros
    for column in text_columns(frame):
        marks[column] = np.where(frame[column].isna(), np.nan, 0)
    numeric_table(marks, name)
    return frame


def categorical_columns(frame: pd.DataFrame, binary: bool, only_zero_one: bool) -> list[Any]:
    """List the columns of text or categories, and with ``binary`` those of two numbers."""
    text = text_columns(frame)
    for name in text:
        _check_text(frame[name])
    return [
        name
        for name, column in frame.items()
        if name in text or (binary and _is_binary(column, only_zero_one))
    ]


class Table:
    """A table as Gaussian values and category codes.

    Its rows are put in an ``order`` that depends on their content alone, so that the order in
    which they came changes no draw.
    """

    def __init__(self, frame: pd.DataFrame, categorical: list[Any], components: int | None) -> None:
        self.categories = {name: _categories(frame[name]) for name in categorical}
        self.levels = np.array([len(known) for known in self.categories.values()], np.intp)
        self.numeric = frame.columns[[name not in self.categories for name in frame.columns]]
        coded = frame.copy(deep=False)
        for name, codes in zip(categorical, self.codes(frame).T, strict=True):
            coded[name] = codes
        self.coded = varying_table(coded)
        names = np.argsort(frame.index.to_flat_index().map(str).to_numpy()).argsort()
        self.order = np.lexsort((names, *self.coded.to_numpy().T[::-1]))
        self.frame, self.components = frame.iloc[self.order], components
        self.axes = None if components is None else self._principal_axes(components)

    def _principal_axes(self, components: int) -> tuple[Floats, Floats]:
        if self.numeric.empty:
            raise InputError(Keyword("components"), " needs numeric columns, and data has none")
        values = self.frame[self.numeric].to_numpy(float)
        kept = check_count("components", components, 1, min(len(values) - 1, len(self.numeric)))
        centre = values.mean(axis=0)
        _, sizes, axes = np.linalg.svd(values - centre, full_matrices=False)
        axes = axes[: min(kept, int((sizes > 1e-12 * sizes[0]).sum()))]
        # Signs are the linear algebra library's choice, and predictions may be made with another.
        return centre, axes.T * np.sign(axes @ np.cos(np.arange(len(centre))))

    def gaussian(self, frame: pd.DataFrame, name: str = "data") -> pd.DataFrame:
        """Return the Gaussian columns of these rows or of others."""
        if self.numeric.empty:
            return frame[self.numeric].astype(float)
        if text := text_columns(frame[self.numeric]):
            raise ValueError(f"{name} has text in {listed(text)}, where the mixture has numbers")
        values = frame[self.numeric].astype(float)
        if self.axes is None:
            return values
        scores = (values.to_numpy() - self.axes[0]) @ self.axes[1]
        return pd.DataFrame(scores, frame.index, [f"PC{j + 1}" for j in range(scores.shape[1])])

    def codes(self, frame: pd.DataFrame, name: str = "data") -> np.ndarray:
        """Return the categorical columns, with their categories numbered in one run."""
        codes = np.empty((len(frame), len(self.categories)), np.intp)
        for j, (column, known) in enumerate(self.categories.items()):
            cells = _plain(frame[column])
            codes[:, j] = known.get_indexer(cells)
            if (unseen := codes[:, j] < 0).any():
                raise ValueError(
                    f"{name} has the unseen category {shown(frame[column][unseen].iloc[0])} at row "
                    f"{shown(frame.index[unseen][0])}, column {shown(column)}; the mixture knows "
                    f"only {listed(self.frame[column].unique())}"
                )
        return codes + (self.levels.cumsum() - self.levels)


def _plain(column: pd.Series) -> pd.Index:
    """Return cells as Python objects, among which True, 1 and 1.0 are one category."""
    cells = column.astype(float) if column.dtype.kind == "b" else column
    return pd.Index(cells.to_numpy(object), dtype=object, tupleize_cols=False)


def _categories(column: pd.Series) -> pd.Index:
    found = _plain(column).unique()
    return found[found.map(str).argsort()]


def _is_binary(column: pd.Series, only_zero_one: bool) -> bool:
    values = column.to_numpy(float)
    ends = (0, 1) if only_zero_one else (values.min(), values.max())
    return bool(((values == ends[0]) | (values == ends[1])).all() and len(values) > 2)


def _check_text(column: pd.Series) -> None:
    """Refuse what is unlikely to be meant as categories, unless its type says that it is."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return
    found, name = _plain(column).unique(), shown(column.name)
    if not all(isinstance(cell, str) for cell in found):
        odd = next((cell for cell in found if isinstance(cell, str)), found[0])
        raise ValueError(
            f"column {name} is neither all numbers nor all text: it holds {shown(odd)}; "
            "convert it, or leave it out"
        )
    numbers = found.str.fullmatch(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")
    if 2 * numbers.sum() > len(found):
        raise ValueError(
            f"column {name} holds numbers as text, and {shown(found[numbers.argmin()])} among "
            "them; correct it, leave it out, or give its categories names"
        )
    if len(found) > max(10, len(column) / 2):
        raise ValueError(
            f"column {name} has {len(found):,} different texts in {len(column):,} rows, too many "
            "for categories; leave it out, or name the rows by it"
        )
