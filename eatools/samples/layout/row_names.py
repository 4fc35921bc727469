"""Find the column that names a table's rows."""

import re

import numpy as np
import pandas as pd

from eatools._asking import ask, either
from eatools._checks import listed
from eatools._labels import repeated_names
from eatools.samples.layout.table import Table, distinct, family, is_count, is_whole, matches

UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1")
TOTAL = re.compile(r"((grand|row|col)[._ ]?)?(totals?([._ ][a-z]+)?|sums?):?|(?-i:All)", re.I)
_COUNTER = re.compile(
    r"#|index|level_0|row|(?-i:[Nn]o)\.?|#?\.?(sample|draw|iter(ation)?|sweep)s?", re.I
)
_THING = re.compile(
    r"#?(element|gene|cell|item|obs|barcode|probe|symbol|entrez|subject|patient|taxon|species"
    r"|country|orthogroup)s?",
    re.I,
)
_NAME = r"#?(row[._ ]?)?names?|id|.*[._ ](id|name)s?|(?-i:.*[a-z]I[dD])"
NAME_TITLE = re.compile(f"{_COUNTER.pattern}|{_NAME}|{_THING.pattern}", re.I)


def name_rows(table: Table) -> None:
    """Leave out empty columns and totals, and take the rows' names from their column, if any."""
    _drop_empty_columns(table)
    drop_total_row(table)
    index, at = table.said.index, None
    if isinstance(index, str):
        if not table.has_header or index not in table.headings:
            there = listed(table.held) if table.has_header else "unnamed"
            raise ValueError(f"no column is named {index!r}; the columns are {there}")
        at = table.headings.index(index)
    elif index:
        at = table.columns[0]
    elif index is None and table.names.dtype.kind in "iu" and table.names.name is None:
        at = _column_of_names(table)
    if at is not None:
        title = table.headings[at] if table.has_header else ""
        table.names = pd.Index(table.cells(at), name=None if UNNAMED.fullmatch(title) else title)
        table.name_column = at
        table.drop_columns([at])


def _drop_empty_columns(table: Table) -> None:
    """Leave out the nameless empty columns that spreadsheets add; with no header, at the sides."""

    def is_empty(at: int) -> bool:
        if not np.isnan(table.numbers_at(table.rows[:1], np.array([at]))).all():
            return False
        return not any(not pd.isna(cell) and cell != "" for cell in table.cells(at))

    nameless = [at for at, title in enumerate(table.headings) if UNNAMED.fullmatch(title)]
    table.drop_columns(list(filter(is_empty, nameless)))
    for side in () if table.has_header or table.in_memory else (0, -1):
        while np.isnan(table.numbers(at := table.columns[side])).all() and is_empty(at):
            table.drop_columns([at], "left out an empty column")


def drop_total_row(table: Table) -> None:
    """Leave out a row that is called a total and is one."""
    named = table.names.dtype.kind == "O" and table.names.nlevels == 1
    at = next((at for at in table.columns[:2] if table.words(at)), None)
    names = table.names if named else [] if at is None else table.cells(at)
    for row in matches(TOTAL, names)[-1:]:
        values, name = table.numbers_at(table.rows, table.columns[:200]), names[row]
        sums = np.isclose(np.nansum(values, axis=0), 2 * values[row], rtol=1e-4)
        adds_up = len(values) > 2 and 2 * sums.sum() > np.isfinite(values[row]).sum()
        if adds_up and is_total(name, values[row]):
            table.drop_rows(table.rows == table.rows[row], f"the row {name!r}, of totals")


def is_total(name: str, sums: np.ndarray) -> bool:
    """Say whether sums are meant as such: ``sum`` with only 0 and 1 may well be an element."""
    return "total" in name.lower() or not np.isin(sums[~np.isnan(sums)], (0, 1)).all()


def _column_of_names(table: Table) -> int | None:
    """Find the names: first, or behind the row numbers of R and pandas, or plainly titled."""
    columns, numbers = table.columns.tolist(), []
    while len(columns) > 1 and _numbers_rows(table, columns[0]):
        numbers.append(columns.pop(0))
    found = (
        columns[:1] if len(columns) > 1 and _holds_names(table, columns[0], bool(numbers)) else []
    )
    if not found and len(table.rows) > 2:
        titled = [at for at in columns[1:] if not table.headings[at][-1:].isdigit()]
        titled = [at for at in titled if _announces_names(table, at)]
        found = [at for at in titled if 2 * len(table.words(at)) > len(table.rows)]
        found = found if len(found) == 1 and distinct(table.cells(found[0])) else []
    numbers += found
    table.drop_columns(numbers[:-1], "left out a column of row numbers")
    return numbers[-1] if numbers else None


def _numbers_rows(table: Table, at: int) -> bool:
    if table.headings[at] == "X":  # R's title for row numbers that have been through read.csv
        return not {"W", "Y"} & set(table.headings) and is_count(table.numbers(at))
    return bool(UNNAMED.fullmatch(table.headings[at])) and is_whole(table.numbers(at))


def _announces_names(table: Table, at: int) -> bool:
    title = table.headings[at]
    if table.said.elements == "columns" and _THING.fullmatch(title):
        return False  # where the columns are elements, ``cell`` is the name of one
    return bool(UNNAMED.fullmatch(title) or NAME_TITLE.fullmatch(title))


def _holds_names(table: Table, at: int, numbered: bool) -> bool:
    """Say whether a leading column names the rows, which may be ``numbered`` already."""
    kind, title, announced = table.said.kind, table.headings[at], _announces_names(table, at)
    if UNNAMED.fullmatch(title):
        return True
    words, values, others = (
        table.words(at),
        table.numbers(at),
        table.columns[table.columns > at][:50],
    )
    unique, beside = (
        distinct(table.cells(at) if words else values),
        table.numbers_at(table.top, others),
    )
    # One word among numbers is more likely a slip than a name; 007 is no slip.
    if 2 * len(words) < len(values) and not any(word.isdecimal() for word in words):
        if kind == "membership" and not (beside > 1).any() and is_whole(values) and len(values) > 1:
            orderly = unique and ((np.diff(values) > 0).all() or values.min() > 9)
            return bool(values.max() > 1 and (announced or orderly)) or (
                announced and unique and not numbered
            )
        if kind == "values":
            return announced and (unique or not _COUNTER.fullmatch(title))
        return announced and unique and not numbered
    cells = set(table.cells_at(table.top[:50], others).ravel().tolist())
    if announced or cells.intersection(words):
        return announced and (cells.isdisjoint(words) or (unique and not numbered))
    among_numbers = bool(np.isfinite(beside).any())
    if not unique:
        if (
            kind != "values"
            and among_numbers
            and 2 * len(set(words)) > len(values) > 2
            and not numbered
        ):
            repeated = listed(repeated_names(pd.Index(table.cells(at))))
            raise first_column_question(table, f"looks like names, but has duplicates: {repeated}")
        return False
    # A few words beside other words could be labels that happen not to recur.
    kin = set(map(family, words))
    series = len(kin) == 1 < len(words) and kin.isdisjoint(family(str(cell)) for cell in cells)
    if among_numbers or series or len(values) > 9:
        return True
    if kind == "labels" and not numbered and not table.in_memory and table.strangers()[0]:
        raise first_column_question(
            table, f"({listed(words, 3)}) could name the rows or hold labels"
        )
    return kind != "labels" and not numbered


def first_column_question(table: Table, doubt: str) -> ValueError:
    """Ask whether the first column names the rows."""
    if table.in_memory:
        return ValueError(f"the first column {doubt}; move it to the index, or drop it")
    return ask(
        f"the first column {doubt}", "; say {} if it names the rows, or {} if not", *either("index")
    )


def row_numbers(table: Table) -> np.ndarray | None:
    """Return the rows' names as numbers, if all that they do is count the rows."""
    names, title = table.names, str(table.names.name)
    if table.name_column is not None:
        values = table.numbers(table.name_column)
        if not is_whole(values) and np.isin(np.floor(values), values).all():
            values = np.floor(values)  # R calls a row that is drawn again 7.1
    elif names.dtype.kind in "iu":
        values = names.to_numpy(float, na_value=np.nan)
    else:
        return None
    if not is_whole(values) or (NAME_TITLE.fullmatch(title) and not _COUNTER.fullmatch(title)):
        return None
    # Thinned, shuffled, filtered and stacked rows keep their numbers. Identifiers are sparse.
    steps = np.diff(np.sort(values))
    even = (len(steps) > 1 and (steps == steps[0]).all()) or (steps == 1).all()
    return (
        values.astype(np.int64) if even or 0 in steps or values.max() < 20 * len(values) else None
    )
