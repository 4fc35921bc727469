"""Write tables of data."""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eatools._atomic import PathLike, atomic_path, check_writable
from eatools._checks import import_extra, listed
from eatools.io._numbers import number

_SEPARATORS = {"": ",", ".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_FORMULA = re.compile(r"\s*'*([=+\-@]|#[# ])")  # or a comment, to the reader
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_SHEET_SHAPE = (1_048_575, 16_383)


def check_table_path(path: PathLike) -> str:
    """Check that :func:`write_table` could write ``path``, and return its ending."""
    if path == "-":
        return ""
    name = Path(path).name.lower()
    ending = Path(name.removesuffix(".gz")).suffix
    if ending not in _SEPARATORS and not name.endswith((".xlsx", ".parquet")):
        endings = listed([".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet"])
        raise ValueError(f"cannot write a table to {path}: its name must end in one of {endings}")
    if ending == ".xlsx":
        import_extra("openpyxl", "excel", "writing an Excel file")
    if ending == ".parquet":
        import_extra("pyarrow", "parquet", "writing a Parquet file")
    check_writable(path)
    return ending


def write_table(
    frame: pd.DataFrame | pd.Series, path: PathLike, *, index: bool | None = None
) -> None:
    """Write a table in the format that its name ends in, leaving any old file whole on failure.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe,
    which :func:`read_table` removes. In .xlsx all text is stored as text.

    Parameters
    ----------
    frame : DataFrame or Series
    path : path, or "-" for CSV on standard output
        Ending in .csv, .tsv or .txt (each also with .gz), .xlsx or .parquet.
    index : bool, optional
        Whether to write the row names. By default they are written unless they are a nameless
        0, 1, 2, ...

    Examples
    --------
    >>> write_table(pd.Series({"=1+1": 1, "b": 2}, name="cluster").rename_axis("element"), "-")
    element,cluster
    '=1+1,1
    b,2
    """
    ending = check_table_path(path)
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    if index is None:
        index = any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame)))
    if path == "-":
        _guarded(frame).to_csv(sys.stdout, index=index, lineterminator="\n")
        return
    with atomic_path(path) as scratch:
        if ending == ".xlsx":
            _write_workbook(frame, scratch, index)
        elif ending == ".parquet":
            frame.rename(columns=str).to_parquet(scratch, index=index)
        else:
            _guarded(frame).to_csv(scratch, sep=_SEPARATORS[ending], index=index)


def _guard(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and np.isnan(number(cell, ""))
    return f"'{cell}" if risky else cell


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.rename(index=_guard, columns=_guard)
    frame = frame.rename_axis(index=[_guard(name) for name in frame.index.names])
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            cells = np.fromiter(map(_guard, frame.iloc[:, at]), object, len(frame))
            frame.isetitem(at, cells)
    return frame


def _write_workbook(frame: pd.DataFrame, path: Path, index: bool) -> None:
    import openpyxl

    if frame.shape[0] > _SHEET_SHAPE[0] or frame.shape[1] > _SHEET_SHAPE[1]:
        raise ValueError(f"a sheet cannot hold {len(frame):,} x {frame.shape[1]:,}; write a .csv")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def stored(value: Any) -> Any:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        if isinstance(value, int | float | np.number | np.bool_) and abs(value) != np.inf:
            return value
        cell = openpyxl.cell.WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", str(value)))
        cell.data_type = "s"
        return cell

    levels = frame.index.nlevels if index else 0
    sheet.append([stored(name) for name in [*frame.index.names[:levels], *frame.columns]])
    for name, *row in frame.itertuples(name=None):
        names = name if levels > 1 else [name][:levels]
        sheet.append([stored(value) for value in [*names, *row]])
    book.save(path)
