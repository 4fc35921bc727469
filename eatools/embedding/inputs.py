"""Check tables, and remember whether features were screened."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import listed
from eatools._labels import UNNAMED_ROWS, complete_labels, row_names, split_labels
from eatools._numeric import numeric_table, refuse_classes

SCREENING = "screening"


class Screening(dict[str, Any]):
    """The steps since features were chosen by their labels, as carried in ``attrs``.

    ``source`` is the table before screening, which a permutation test needs. It is kept out of
    the dict because pandas compares, deep-copies and serialises ``attrs``.
    """

    source: pd.DataFrame | None = None

    @classmethod
    def of(cls, source: pd.DataFrame | None, steps: Mapping[str, Any]) -> "Screening":
        record = cls(steps)
        record.source = source
        return record

    def __deepcopy__(self, memo: Any) -> "Screening":
        return self


def screening_of(table: Any) -> Screening | None:
    """Return the record that a table carries if it derives from screened features."""
    if isinstance(table, xr.DataArray) and "perplexity" in table.coords:  # a map out of a grid
        share = float(table.coords["share"].min()) if "share" in table.coords else 1.0
        if share < 1:
            return Screening(share=share)
    record = getattr(table, "attrs", {}).get(SCREENING)
    return None if record is None else Screening.of(getattr(record, "source", None), record)


def derived_frame(
    values: np.ndarray, rows: pd.Index, columns: Any, origin: Any, step: Mapping[str, Any]
) -> pd.DataFrame:
    """Name a result, and pass on what later steps must know about the table it came from."""
    frame = pd.DataFrame(values, index=rows, columns=columns, copy=False)
    frame.attrs.update(step)
    if row_names(origin) is None:
        frame.attrs[UNNAMED_ROWS] = True
    if (record := screening_of(origin)) is not None:
        frame.attrs[SCREENING] = Screening.of(record.source, {**record, **step})
    return frame


def complete_table(data: Any) -> pd.DataFrame:
    """Check a numeric table, pointing to the choices there are if it has missing values."""
    advice = ", with eatools.embedding.fill_missing or the --missing option of eatools embed"
    frame = numeric_table(data, advice=advice, copy=False)
    refuse_classes(frame)
    return frame


def labelled_table(data: Any, labels: Any) -> tuple[pd.DataFrame, pd.Series]:
    """Return the checked features and the labels, which may be given as a column's name."""
    data, labels = split_labels(data, labels, allow_missing=True)
    return complete_table(data), complete_labels(labels)


def group_codes(labels: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the groups from 0, and return the numbers with the groups' sorted names."""
    codes, groups = pd.factorize(labels, sort=True)
    if len(groups) < 2:
        raise ValueError(f"labels must form at least two groups, but all are {listed(groups)}")
    if len(groups) == len(labels):
        raise ValueError("every row has a label of its own; some group needs two or more rows")
    return codes, pd.Index(list(groups), name="group", tupleize_cols=False)
