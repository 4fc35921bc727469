"""Read tables of data."""

import re
from typing import Unpack

import numpy as np
import pandas as pd

from eatools.io._numbers import LARGEST_WHOLE, is_identifier
from eatools.io._source import Source, naming
from eatools.io._table import Table, TableOptions, parse_table

_WITH_UNIT = re.compile(r"-?[\d.,]+( [^\s\d]{1,5}|%)|-?[$€£¥] ?-?[\d.,]+")
_ACCOUNTING = re.compile(r"\([\d.,]+\)|[\d.,]+-")


def read_table(
    path: Source, *, groups: bool = False, **options: Unpack[TableOptions]
) -> pd.DataFrame:
    """Read a table of data as people save it.

    Delimited text (also compressed), Excel and Parquet are told apart by content. Titles,
    comments, blank rows and a row of totals are left out. Columns of numbers come back numeric,
    and names stay text, ``NA`` and ``007`` included. The keywords are needed only when the file
    could be read in two ways, and the error then names the one to give.

    Parameters
    ----------
    path : path, "-" for standard input, or open file
    groups : bool
        Add an outer index level, ``group``, that numbers the runs of rows between blank lines.
    header : bool, optional
        Whether the first row names the columns.
    index : bool or str, optional
        Whether the first column names the rows, or the name of the column that does.
    sep : str, optional
        The separator; "space" is any run of white space.
    decimal : {".", ","}, optional
    skip : int
        Lines to ignore at the top.
    sheet : str, optional
        The sheet of a workbook that has several.
    encoding : str, optional
    na_values : str or list of str
        More marks of a missing value, beside an empty cell, ``NA`` and the like.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("gene;early;late\\nNA;1,5;2\\n007;0,25;3\\n"))
          early  late
    gene
    NA     1.50     2
    007    0.25     3
    """
    with naming(path):
        table = parse_table(path, **options)
        table.check_first_column(labels=False)
        _check_numbers(table)
    frame = _as_frame(table)
    if groups:
        runs = np.unique(table.groups, return_inverse=True)[1]
        frame.index = pd.MultiIndex.from_arrays([pd.Index(runs, name="group"), frame.index])
    return frame


def _check_numbers(table: Table) -> None:
    """Refuse a column of measurements with a slip in it, which would otherwise become text."""
    cells = table.cells
    marked = cells.words()
    for column in np.flatnonzero(cells.is_text).tolist():
        values, text = cells.numbers[:, column], cells.text(column)
        values = values[~np.isnan(values)]
        _check_no_accounts(table, column, text[marked[:, column]])
        if not len(values):
            _check_no_units(table, column, text[marked[:, column]])
            continue
        rows = np.flatnonzero(marked[:, column]).tolist()
        rows = [row for row in rows if not is_identifier(text[row])]
        if not rows or len(rows) > len(values):
            continue
        # Classes such as 1, 2, 2b or X are few whole numbers, and may well mix with text.
        words = text[rows]
        classes = (values % 1 == 0).all() and 2 * len(np.unique(values)) <= len(values)
        if not classes or not all(re.fullmatch(r"\D*|\d+(,\d\d?|\w*)", word) for word in words):
            raise ValueError(
                f"{table.place(rows[0], column)}: {words[0]!r} is not a number, as the rest of "
                "the column is; correct it, or name it in na_values= if it marks a missing value"
            )


def _check_no_accounts(table: Table, column: int, words: np.ndarray) -> None:
    """Refuse negative numbers written ``(1.5)`` or ``1.5-``; a few such as ``(1)`` are classes."""
    if all(map(_ACCOUNTING.fullmatch, words)) and (
        any("." in word or "," in word for word in words) or 2 * len(set(words)) > len(words) > 2
    ):
        row = list(table.cells.text(column)).index(words[0])
        raise ValueError(
            f"{table.place(row, column)}: {words[0]!r} looks like a negative number; write such "
            "numbers with a minus sign in front"
        )


def _check_no_units(table: Table, column: int, words: np.ndarray) -> None:
    """Refuse measurements such as ``1.5 kg``; doses such as ``10 mg`` repeat, and are classes."""
    if all(map(_WITH_UNIT.fullmatch, words)) and 2 * len(set(words)) > len(words) > 2:
        row = list(table.cells.text(column)).index(words[0])
        raise ValueError(
            f"{table.place(row, column)}: {words[0]!r} is a number with a unit; take the units "
            "out of the cells"
        )


def _as_frame(table: Table) -> pd.DataFrame:
    cells = table.cells
    numbers = cells.numbers
    whole = ((numbers == np.rint(numbers)) & (np.abs(numbers) < LARGEST_WHOLE)).all(axis=0)
    whole &= ~cells.is_text
    rest = ~whole & ~cells.is_text
    parts = [
        pd.DataFrame(numbers[:, whole].astype(np.int64), columns=np.flatnonzero(whole), copy=False),
        pd.DataFrame(numbers[:, rest], columns=np.flatnonzero(rest), copy=False),
        pd.DataFrame(cells.vocabulary[cells.codes], columns=np.flatnonzero(cells.is_text)),
    ]
    frame = pd.concat([part for part in parts if part.shape[1]], axis=1).sort_index(axis=1)
    return frame.set_axis(table.columns, axis=1).set_axis(table.index, axis=0)
