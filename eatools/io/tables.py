"""Read tables of data."""

import re
from typing import Unpack

import numpy as np
import pandas as pd

from eatools._asking import ask
from eatools._errors import Keyword
from eatools.io._numbers import LARGEST_WHOLE, is_identifier
from eatools.io._source import Source, naming
from eatools.io._table import TableOptions, parse_table
from eatools.samples import Said, Table, are_fractions, check_no_counter, name_rows, reading

_WITH_UNIT = re.compile(r"-?[\d.,]+( [^\s\d]{1,5}|%)|-?[$€£¥] ?-?[\d.,]+")
_ACCOUNTING = re.compile(r"\([\d.,]+\)|[\d.,]+-")


def read_table(
    path: Source, *, groups: bool = False, as_text: bool = False, **options: Unpack[TableOptions]
) -> pd.DataFrame:
    """Read a table of data as people save it.

    Delimited text (also compressed), Excel and Parquet are told apart by content. Titles,
    comments, blank rows and a row of totals are left out, and ``attrs["reading"]`` says so.
    Columns of numbers come back numeric, and names stay text, ``NA`` and ``007`` included. The
    keywords are needed only when the file could be read in two ways, and the error then names the
    one to give.

    Parameters
    ----------
    path : path, "-" for standard input, or open file
    groups : bool
        Add an outer index level, ``group``, that numbers the runs of rows between blank lines.
    as_text : bool
        Give every cell as it is written; only an empty one is missing.
    header : bool, optional
        Whether the first row names the columns.
    index : bool or str, optional
        Whether the first column names the rows, or the name of the column that does.
    sep : str, optional
        The separator; "space" is any run of white space.
    decimal : {".", ","}, optional
    skip : int, optional
        Lines to ignore at the top. With it, no other line is taken for a title.
    sheet : str, optional
        The sheet of a workbook that has several.
    encoding : str, optional
        Needed unless the text is Unicode or Windows-1252.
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
        table = parse_table(path, Said("values"), as_text=as_text, **options)
        name_rows(table)
        check_no_counter(table, first_only=True)
        cells, codes = table.grid, table.codes()
        numbers = cells.numbers[codes]
        is_text = np.isnan(numbers).any(axis=0)
        is_text[is_text] = cells.is_word[codes[:, is_text]].any(axis=0)
        is_text |= as_text
        is_word = cells.is_word[codes[:, is_text]]
        text = cells.written(codes[:, is_text])
        text[np.isnan(numbers[:, is_text]) & ~is_word] = None
        for place, at in enumerate(np.flatnonzero(is_text & (not as_text))):
            column = table.columns[at]
            _check_numbers(table, column, text[:, place], numbers[:, at], is_word[:, place])
    whole = ~is_text & (numbers[0] == np.rint(numbers[0]))
    if whole.any():
        is_whole = (cells.numbers == np.rint(cells.numbers)) & (abs(cells.numbers) < LARGEST_WHOLE)
        whole &= is_whole[codes].all(axis=0)
    rest = ~whole & ~is_text
    integers, floats = (numbers if at.all() else numbers[:, at] for at in (whole, rest))
    parts = [(integers.astype(np.int64), whole), (floats, rest), (text, is_text)]
    frames = [
        pd.DataFrame(part, columns=np.flatnonzero(at), copy=False) for part, at in parts if at.any()
    ]
    frame = pd.concat(frames, axis=1).sort_index(axis=1) if len(frames) > 1 else frames[0]
    frame.index, frame.columns = table.names, table.column_names
    if groups:
        runs = np.unique(
            np.searchsorted(table.empty, table.lines[table.rows]), return_inverse=True
        )[1]
        frame.index = pd.MultiIndex.from_arrays([pd.Index(runs, name="group"), frame.index])
        table.notes = [note for note in table.notes if "empty row" not in note]
    frame.attrs = {**reading(table.notes)}
    return frame


def _check_numbers(
    table: Table, column: int, text: np.ndarray, numbers: np.ndarray, is_word: np.ndarray
) -> None:
    """Refuse a column of measurements with a slip in it, which would otherwise become text."""
    words, values = text[is_word], numbers[~np.isnan(numbers)]
    first = f"{table.place(int(is_word.argmax()), column)}: {words[0]!r}"
    varied = 2 * len(set(words)) > len(words) > 2  # a few such as (1) or 10 mg are classes
    if all(map(_ACCOUNTING.fullmatch, words)) and (
        varied or any("." in x or "," in x for x in words)
    ):
        raise ValueError(
            f"{first} looks like a negative number; write it with a minus sign in front"
        )
    if not len(values) and varied and all(map(_WITH_UNIT.fullmatch, words)):
        raise ValueError(f"{first} is a number with a unit; take the units out of the cells")
    rows = (
        [row for row in np.flatnonzero(is_word).tolist() if not is_identifier(text[row])]
        if len(values)
        else []
    )
    # Classes such as 1, 2, 2b or X are few whole numbers, and may well mix with text.
    classes = not are_fractions(values).any() and 2 * len(np.unique(values)) <= len(values)
    classes = classes and all(re.fullmatch(r"\D*|\d+(,\d\d?|\w*)", word) for word in text[rows])
    if 0 < len(rows) <= len(values) and not classes:
        problem = (
            f"{table.place(rows[0], column)}: {text[rows[0]]!r} is not a number, as the rest are"
        )
        advice = "; correct it, or name it in {} if it marks a missing value"
        raise ask(problem, advice, Keyword("na_values"))
