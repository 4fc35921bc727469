"""Write tables of data, so that every name and number in them can be read back."""

import gzip
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eatools._atomic import (
    PathLike,
    atomic_path,
    check_writable,
    print_utf8,
    write_bytes,
)
from eatools._checks import import_extra, listed

# The apostrophe that keeps a cell from being taken for a formula or a comment. Readers remove it.
GUARD = re.compile(r"^'(?=[\s']*[=+\-@#])")
_FORMULA_OR_COMMENT = re.compile(r"\s*([=+\-@]|#[# ])")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I | re.A)
_SEPARATORS = {"": ",", ".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
# A carriage return is allowed in XML, but is read as a line feed.
_NOT_IN_SHEET = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_SHEET_SHAPE = (1_048_576, 16_384)
_LONGEST_CELL = 32_767  # UTF-16 code units
_MOST_DIGITS = 15  # that a spreadsheet keeps of a number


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
    check_writable(path)
    return ending


def write_table(
    frame: pd.DataFrame | pd.Series, path: PathLike, *, index: bool | None = None
) -> None:
    """Write a table in the format that its name ends in, leaving any old file whole on failure.

    In CSV and TSV, text that a spreadsheet would run as a formula gets a leading apostrophe,
    which :func:`read_table` removes. In .xlsx all text is stored as text, and so are whole numbers
    of over 15 digits, which a spreadsheet would round. A table that a sheet cannot hold in full is
    refused.

    Parameters
    ----------
    frame : DataFrame or Series
    path : path, or "-" for CSV on standard output, in UTF-8 like the files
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
    if ending == ".xlsx":
        _write_workbook(_sheet_columns(frame, index), path)
    elif ending == ".parquet":
        write_bytes(path, frame.rename(columns=str).to_parquet(index=index))
    elif path == "-":
        print_utf8(_delimited(frame, ",", index))
    else:
        content = _delimited(frame, _SEPARATORS[ending], index).encode()
        zipped = Path(path).suffix.lower() == ".gz"
        write_bytes(path, gzip.compress(content, 6, mtime=0) if zipped else content)


def _delimited(frame: pd.DataFrame, sep: str, index: bool) -> str:
    frame = _guarded(frame)
    text = frame.to_csv(sep=sep, index=index, lineterminator="\n")
    if "\r" in text:  # the csv module quotes only those line breaks that it writes itself
        text = frame.to_csv(sep=sep, index=index, lineterminator="\r\n")
    return text


def _guard(cell: Any) -> Any:
    if not isinstance(cell, str) or _SIGNED_NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if _FORMULA_OR_COMMENT.match(cell) or GUARD.match(cell) else cell


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.set_axis(_guarded_names(frame.index), axis=0)
    frame = frame.set_axis(_guarded_names(frame.columns), axis=1)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            frame.isetitem(at, _guarded_cells(frame.iloc[:, at]))
    return frame


def _guarded_cells(cells: Iterable[Any]) -> np.ndarray:
    return np.fromiter(map(_guard, cells), object)


def _guarded_names(names: pd.Index) -> pd.Index:
    levels = [
        pd.Index(_guarded_cells(level), object) if level.dtype.kind in "OU" else level
        for level in map(names.get_level_values, range(names.nlevels))
    ]
    guarded = pd.MultiIndex.from_arrays(levels) if names.nlevels > 1 else levels[0]
    return guarded.set_names([_guard(name) for name in names.names])


def _sheet_columns(frame: pd.DataFrame, index: bool) -> list[list[Any]]:
    """List each column's heading and cells as None, numbers and text, or say what cannot fit."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels if index else 0))
    columns = [*((level.name, level) for level in levels), *frame.items()]
    if len(frame) >= _SHEET_SHAPE[0] or len(columns) > _SHEET_SHAPE[1]:
        raise ValueError(f"a sheet cannot hold {len(frame):,} x {len(columns):,}; write a .csv")
    sheet = []
    for name, values in columns:
        heading, *cells = map(_sheet_value, [name, *values])
        if any(map(_is_long_number, cells)):  # identifiers: the short ones are text too
            cells = [str(cell) if type(cell) is int else cell for cell in cells]
        sheet.append([str(heading) if _is_long_number(heading) else heading, *cells])
        for row, cell in enumerate(sheet[-1], 1):
            if isinstance(cell, str) and (fault := _unfit(cell)):
                raise ValueError(
                    f"a sheet cannot hold the text in row {row:,}, column {len(sheet):,} "
                    f"({cell[:20]!r}): {fault}; write a .csv or .parquet"
                )
    return sheet


def _sheet_value(value: Any) -> bool | int | float | str | None:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
    return value if isinstance(value, int | float) and abs(value) != np.inf else str(value)


def _is_long_number(value: Any) -> bool:
    return type(value) is int and abs(value) >= 10**_MOST_DIGITS


def _unfit(text: str) -> str | None:
    if barred := _NOT_IN_SHEET.search(text):
        return f"it has the character {barred[0]!r}"
    if (length := len(text.encode("utf-16-le")) // 2) > _LONGEST_CELL:
        return f"it has {length:,} characters, and a cell takes {_LONGEST_CELL:,}"
    return None


def _write_workbook(columns: list[list[Any]], path: PathLike) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def stored(value: Any) -> Any:
        if not isinstance(value, str | float):
            return value
        # Left to itself, openpyxl makes formulas of some text and drops a float's last digit.
        cell = openpyxl.cell.WriteOnlyCell(sheet, str(value))
        cell.data_type = "s" if isinstance(value, str) else "n"
        return cell

    # The rows pass through a temporary file, which openpyxl writes with lxml if that is there.
    lxml_error = import_module("lxml.etree").SerialisationError if openpyxl.LXML else ()
    with atomic_path(path) as scratch:
        try:
            for row in zip(*columns, strict=True):
                sheet.append([stored(value) for value in row])
            sheet.close()
        except BaseException as error:
            with suppress(Exception):
                sheet.close()  # or it would fail again, noisily, when it is collected
            if isinstance(error, lxml_error):
                raise OSError(str(error)) from error
            raise
        book.save(content := io.BytesIO())
        scratch.write_bytes(content.getbuffer())
