"""Check the tables and labels that the estimators take, keeping their names."""

import warnings
from collections.abc import Mapping
from inspect import currentframe
from pathlib import Path
from traceback import walk_stack
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_non_negative, validate_data

from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools._labels import row_names, split_labels
from eatools._numeric import numeric_table, refuse_classes
from eatools._precomputed import check_dissimilarity, looks_precomputed


class Training(NamedTuple):
    """A checked table or matrix, with its rows' names and their classes numbered from 0."""

    values: np.ndarray
    names: pd.Index
    codes: np.ndarray
    classes: np.ndarray

    @property
    def lone_classes(self) -> np.ndarray:
        return self.classes[np.bincount(self.codes) == 1]


def as_pandas(table: Any) -> Any:
    """Turn a DataArray into its pandas equal; leave anything else as it is."""
    return table.to_pandas() if isinstance(table, xr.DataArray) and table.ndim < 3 else table


def names_of(table: Any, size: int) -> pd.Index:
    names = row_names(table)
    return pd.RangeIndex(size) if names is None else names


def checked_values(estimator: Any, table: Any, *, reset: bool) -> np.ndarray:
    """Return finite float64 values, and record or compare the columns as scikit-learn does."""
    table = as_pandas(table)
    if not isinstance(table, pd.DataFrame):
        table = check_array(table, dtype=np.float64, ensure_all_finite=False, estimator=estimator)
    values = numeric_table(table, "the table", copy=False).to_numpy()
    if estimator is not None:
        validate_data(estimator, table, reset=reset, skip_check_array=True)
    return values


def checked_training(estimator: Any, table: Any, labels: Any, metric: Any) -> Training:
    """Check what ``fit`` was given. A plain function has no ``estimator``, and matches by name."""
    if labels is None:
        raise ValueError("rival similarity requires y to be passed, but the target y is None")
    if estimator is not None:
        labels = by_position(table, labels)
        if not isinstance(as_pandas(table), pd.DataFrame):
            table = check_array(table, dtype=np.float64, ensure_all_finite=False)
    table, labels = split_labels(table, labels)
    table = as_pandas(table)
    values = checked_values(estimator, table, reset=True)
    if isinstance(table, pd.DataFrame) and metric != "precomputed":
        refuse_classes(table)
    if metric == "precomputed":
        check_non_negative(values, "a precomputed dissimilarity")
        named = isinstance(table, pd.DataFrame)
        matrix = check_dissimilarity(table if named else values)
        values, table = matrix.to_numpy(), matrix if named else table
        if estimator is not None and named:  # its columns now follow its rows
            validate_data(estimator, matrix, skip_check_array=True)
    elif looks_precomputed(values):
        raise InputError(
            "the table is square and symmetric with a zero diagonal, so it holds dissimilarities "
            "rather than features; use ",
            Keyword("metric", "precomputed"),
        )
    target = labels.infer_objects().to_numpy()
    if target.dtype == object and pd.api.types.infer_dtype(target).startswith("mixed"):
        raise TypeError(f"labels must be all text or all numbers, not {listed(pd.unique(target))}")
    check_classification_targets(target)
    classes, codes = np.unique(target, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"rivalry needs two or more classes, but got one class: {listed(classes)}")
    return Training(values, names_of(table, len(values)), codes.astype(np.int64), classes)


def by_position(table: Any, values: Any, name: str = "y") -> np.ndarray:
    """Drop the names of ``y`` or of weights, since scikit-learn shuffles and splits by position."""
    if isinstance(values, str):
        raise ValueError(f"{name} needs a value for each row, such as X.pop({values!r})")
    if isinstance(values, Mapping):
        raise TypeError(f"{name} goes by position; for a dict, pass X.index.map({name})")
    rows, names = row_names(table), row_names(values)
    if rows is not None and names is not None and _reordered(rows, names):
        warn(
            f"X and {name} have the same row names in different orders, and are matched by "
            f"position, as everywhere in scikit-learn; to match by name, pass {name}.loc[X.index]",
        )
    if isinstance(values, list):  # numpy would turn a NaN among names into the name "nan"
        values = np.array(values, dtype=object)
    elif isinstance(values, pd.Series):  # scikit-learn would turn nullable integers into floats
        values = values.to_numpy()
    return column_or_1d(values, warn=True)


def _reordered(rows: pd.Index, names: pd.Index) -> bool:
    return len(rows) == len(names) and not rows.equals(names) and set(rows) == set(names)


def warn(message: str) -> None:
    """Warn at the first caller outside this package, however deep the check lies."""
    folders = [Path(frame.f_code.co_filename).parent for frame, _ in walk_stack(currentframe())]
    depth = next(i for i, folder in enumerate(folders) if folder != Path(__file__).parent)
    warnings.warn(message, stacklevel=1 + depth)


def warn_of_lone_classes(training: Training, consequence: str) -> None:
    if len(training.lone_classes):
        message = f"only one object is of class {listed(training.lone_classes)}, {consequence}"
        warn(message)
