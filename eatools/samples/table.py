"""A table whose layout is being decided, be it a file's or a DataFrame, and the names of its rows.

Each decision is certain from the evidence, or else a question that names the keyword.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from eatools._checks import listed
from eatools._errors import InputError, Keyword

READING = "reading"  # in ``attrs``: what was left out or reinterpreted
Kind = Literal["labels", "membership", "values"]  # membership is 0 and 1; counts are values
Read = Callable[[np.ndarray, np.ndarray], np.ndarray]

UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1")
TOTAL = re.compile(r"((grand|row)[._ ]?)?(totals?|sums?):?", re.I)
_COUNTER = r"#|index|level_0|row|(?-i:[Nn]o)\.?|#?\.?(sample|draw|iter|iteration|sweep)s?"
_NAME = r"#?(row[._ ]?)?names?|id|.*[._ ](id|name)s?|(?-i:.*[a-z]I[dD])"
_THING = (
    r"#?(element|gene|cell|item|obs|barcode|probe|symbol|entrez|subject|patient|taxon|species"
    r"|country|orthogroup)s?"
)
NAME_TITLE = re.compile(f"{_COUNTER}|{_NAME}|{_THING}", re.I)
_TIME = re.compile(r"t|(time|day|hour|minute|week|month|year|step).*", re.I)
_DIGITS = re.compile(r"\d+(?:[._]\d+)*")


class Format(Keyword):
    """Another reader, for a message: a function in Python, and an option on the command line."""

    def __init__(self, value: str) -> None:
        super().__init__("format", value)

    def __str__(self) -> str:
        return "load or from_posterior" if self.value == "netcdf" else f"read_{self.value}"


@dataclass
class Table:
    """The cells under a header. ``rows`` and ``columns`` are the positions still held for data."""

    titles: pd.Index  # a RangeIndex when there is no header
    lines: np.ndarray  # of each row, for messages
    numbers_at: Read  # floats, and NaN for any other cell
    cells_at: Read  # as they are written
    names: pd.Index | None = None  # of the rows still held
    marks: frozenset[str] = frozenset([""])  # of a missing value
    in_memory: bool = False
    notes: list[str] = field(default_factory=list)
    name_column: int | None = None

    def __post_init__(self) -> None:
        self.rows, self.columns = np.arange(len(self.lines)), np.arange(len(self.titles))
        self.headings = [str(title) for title in self.titles.tolist()]

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        """Look at a DataFrame, without copying it."""

        def cells_at(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            few_rows = len(rows) < len(columns)
            return (
                frame.iloc[rows].iloc[:, columns] if few_rows else frame.iloc[:, columns].iloc[rows]
            ).to_numpy()

        def numbers_at(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            if (cells := cells_at(rows, columns)).dtype.kind in "biuf":
                return cells.astype(float)
            numbers = pd.to_numeric(pd.Series(cells.ravel(), dtype=object), errors="coerce")
            return numbers.to_numpy(float, na_value=np.nan).reshape(cells.shape)

        lines = np.arange(len(frame))
        return cls(frame.columns, lines, numbers_at, cells_at, frame.index, in_memory=True)

    @property
    def has_header(self) -> bool:
        return not isinstance(self.titles, pd.RangeIndex)

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self.rows)) if self.names is None else self.names

    @property
    def held(self) -> list[str]:
        """The headings of the columns still held."""
        return [self.headings[at] for at in self.columns]

    @property
    def attrs(self) -> dict[str, str]:
        return reading(self.notes)

    def titles_of(self, columns: np.ndarray) -> pd.Index:
        """Name some columns, by their order if there is no header."""
        numbered = not (self.has_header or self.in_memory)
        return pd.RangeIndex(len(columns)) if numbered else self.titles[columns]

    def numbers(self, at: int) -> np.ndarray:
        """Return one column as floats."""
        return self.numbers_at(self.rows, np.array([at]))[:, 0]

    def cells(self, at: int) -> np.ndarray:
        """Return one column as it is written."""
        return self.cells_at(self.rows, np.array([at]))[:, 0]

    def words(self, at: int) -> list[str]:
        """Return the cells of one column that are neither numbers nor missing."""
        cells = self.cells_at(self.rows[np.isnan(self.numbers(at))], np.array([at]))[:, 0]
        return [cell for cell in cells if isinstance(cell, str) and cell not in self.marks]

    def top(self) -> np.ndarray:
        """Return the first rows, which are evidence enough about every column at once."""
        return self.rows[: max(12, min(200, 50_000 // max(len(self.columns), 1)))]

    def probe(self) -> np.ndarray:
        """Return the first rows as floats."""
        return self.numbers_at(self.top(), self.columns)

    def drop_rows(self, unwanted: np.ndarray, what: str) -> None:
        """Leave out the rows that a mask marks, and say so."""
        if unwanted.all():
            raise ValueError(f"the table has no rows but {what}")
        if unwanted.any():
            self.rows = self.rows[~unwanted]
            self.names = None if self.names is None else self.names[~unwanted]
            self.notes.append(f"left out {what}")

    def drop_columns(self, unwanted: Sequence[int], note: str = "") -> None:
        """Hold some columns no longer."""
        self.columns = self.columns[~np.isin(self.columns, unwanted)]
        self.notes += [note] if note and len(unwanted) else []
        if not self.columns.size:
            raise ValueError("the table has no columns of data")

    def column(self, at: int) -> str:
        """Word a column for a message."""
        titled = self.in_memory or (self.has_header and self.headings[at])
        return f"column {self.headings[at]!r}" if titled else f"column {at + 1}"

    def place(self, row: int, at: int) -> str:
        """Word a cell, given by its place among the rows held and by its column."""
        return f"line {self.lines[self.rows[row]]}, {self.column(at)}"


def reading(notes: Iterable[str]) -> dict[str, str]:
    """Give the attributes that say how input was read."""
    text = "; ".join(dict.fromkeys(notes))
    return {READING: text} if text else {}


def distinct(values: Any) -> bool:
    """Say whether no value repeats."""
    return len(set(values)) == len(values)


def is_count(values: np.ndarray) -> bool:
    """Say whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(values) > 0 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def are_fractions(values: np.ndarray) -> np.ndarray:
    """Mark the numbers that are not whole."""
    return (values != np.rint(values)) & ~np.isnan(values)


def is_whole(values: np.ndarray) -> bool:
    """Say whether all values are whole numbers, none of them missing."""
    return bool((np.isfinite(values) & (values == np.rint(values))).all())


def family(name: str) -> str:
    """Give the pattern that a name shares with those that differ only in their numbers."""
    return _DIGITS.sub("*", name)


def strangers(table: Table) -> np.ndarray:
    """Mark the columns whose titles are of no series, such as e1, e2, e3 or a, b, c."""
    if not table.has_header:
        return np.ones(len(table.columns), bool)
    held = table.held
    families = list(map(family, held))
    sizes, letters = Counter(families), {ord(title) for title in held if len(title) == 1}
    in_alphabet = {chr(at) for at in letters if letters & {at - 1, at + 1}}
    return np.array([sizes[kin] == 1 and kin not in in_alphabet for kin in families])


def name_rows(
    table: Table, kind: Kind, index: bool | str | None = None, elements: str | None = None
) -> None:
    """Leave out empty columns and totals, and find the column that names the rows, if any."""
    _drop_empty_columns(table)
    _drop_total_row(table)
    at: int | None = None
    if isinstance(index, str):
        if not table.has_header or index not in table.headings:
            there = listed(table.held) if table.has_header else "unnamed"
            raise ValueError(f"no column is named {index!r}; the columns are {there}")
        at = table.headings.index(index)
    elif index:
        at = table.columns[0]
    elif index is None and table.index.dtype.kind in "iu" and table.index.name is None:
        at = _column_of_names(table, kind, elements)
    if at is not None:
        title = table.headings[at] if table.has_header else ""
        table.names = pd.Index(table.cells(at), name=None if UNNAMED.fullmatch(title) else title)
        table.name_column = at
        table.drop_columns([at])


def _drop_empty_columns(table: Table) -> None:
    """Leave out the nameless empty columns that spreadsheets add; with no header, at the sides."""

    def is_empty(at: int) -> bool:
        return not any(cell != "" for cell in pd.Series(table.cells(at)).dropna())

    if table.has_header:
        empty = [at for at in table.columns if UNNAMED.fullmatch(table.headings[at])]
        table.drop_columns([at for at in empty if is_empty(at)])
    elif not table.in_memory:
        for side in (0, -1):
            while is_empty(table.columns[side]):
                table.drop_columns([table.columns[side]], "left out an empty column")


def _drop_total_row(table: Table) -> None:
    """Leave out a first or last row that is called a total and is one."""
    for row in (-1, 0) if len(table.rows) > 2 else ():
        titles = [table.index[row], *table.cells_at(table.rows[[row]], table.columns[:2])[0]]
        if name := next((x for x in titles if isinstance(x, str) and TOTAL.fullmatch(x)), None):
            values = table.numbers_at(table.rows, table.columns[:200])
            sums = np.isclose(np.nansum(values, axis=0), 2 * values[row], rtol=1e-4)
            if 2 * sums.sum() > np.isfinite(values[row]).sum() and is_total(name, values[row]):
                table.drop_rows(table.rows == table.rows[row], f"the row {name!r}, of totals")


def is_total(name: str, sums: np.ndarray) -> bool:
    """Say whether sums are meant as such: ``sum`` with only 0 and 1 may well be an element."""
    return "total" in name.lower() or bool((np.abs(sums) > 1).any())


def _column_of_names(table: Table, kind: Kind, elements: str | None) -> int | None:
    """Find the names: first, or behind the row numbers of R and pandas, or plainly titled."""
    columns, counters = table.columns.tolist(), []
    while len(columns) > 1 and _numbers_rows(table, columns[0]):
        counters.append(columns.pop(0))
    found = columns[:1] if len(columns) > 1 else []
    found = [at for at in found if _holds_names(table, at, kind, elements, bool(counters))]
    if not found and table.has_header and len(columns) > 1 and len(table.rows) > 2:
        titled = [at for at in columns[1:] if not table.headings[at][-1:].isdigit()]
        titled = [at for at in titled if _announces_names(table.headings[at], elements)]
        found = [at for at in titled if 2 * len(set(table.words(at))) > len(table.rows)]
        found = [at for at in found if distinct(table.cells(at))] if len(found) == 1 else []
    if counters and not found:
        found = [counters.pop()]
    table.drop_columns(counters, "left out a column of row numbers")
    return found[0] if found else None


def _numbers_rows(table: Table, at: int) -> bool:
    if not table.has_header:
        return False
    if table.headings[at] == "X":  # R's title for row numbers that have been through read.csv
        return not {"W", "Y"} & set(table.headings) and is_count(table.numbers(at))
    return bool(UNNAMED.fullmatch(table.headings[at])) and is_whole(table.numbers(at))


def _announces_names(title: str, elements: str | None) -> bool:
    """Where the columns are elements, ``cell`` is the name of one."""
    if elements == "columns" and re.fullmatch(_THING, title, re.I):
        return False
    return bool(UNNAMED.fullmatch(title) or NAME_TITLE.fullmatch(title))


def _holds_names(table: Table, at: int, kind: Kind, elements: str | None, numbered: bool) -> bool:
    """Say whether a leading column surely names the rows, which may be ``numbered`` already."""
    title = table.headings[at]
    if table.has_header and UNNAMED.fullmatch(title):
        return True
    announced = table.has_header and _announces_names(title, elements)
    words, values, unique = table.words(at), table.numbers(at), distinct(table.cells(at))
    others = table.columns[table.columns > at][:200]
    beside = table.numbers_at(table.top(), others)
    # One word among numbers is more likely a slip than a name; 007 is no slip.
    if 2 * len(words) < len(values) and not any(word.isdecimal() for word in words):
        if kind == "membership" and np.isin(beside[~np.isnan(beside)], (0, 1)).all():
            plain = announced or (unique and ((np.diff(values) > 0).all() or values.min() > 9))
            if plain and len(values) > 1 and is_whole(values) and values.max() > 1:
                return True
        if kind == "values" and announced and not re.fullmatch(_COUNTER, title, re.I):
            return True
        return announced and unique and not (numbered and kind != "values" and not words)
    cells = set(table.cells_at(table.top(), others).ravel().tolist())
    if cells.intersection(words):
        return announced and unique and not numbered
    if announced or not unique:
        return announced
    if kind != "labels" or len(values) > 9 or np.isfinite(beside).any():
        return not numbered or len(values) > 9 or bool(np.isfinite(beside).any())
    # A few words beside others could be labels that happen not to recur.
    kin = set(map(family, words))
    series = len(kin) == 1 < len(words) and kin.isdisjoint(family(str(cell)) for cell in cells)
    if series or numbered:
        return series
    if table.has_header and not strangers(table)[0]:
        return False
    raise _first_column_question(words, "labels")


def check_first_column(table: Table, kind: Kind) -> None:
    """Ask about a first column of a file that nothing explains, and that may name the rows."""
    if (
        table.names is not None
        or table.columns[0] > 0
        or min(len(table.columns), len(table.rows)) < 2
    ):
        return
    first, others = table.numbers(0), table.probe()[:, 1:]
    words, n_rows, known = table.words(0), len(first), others[np.isfinite(others)]
    if kind != "values" and known.size == others.size and 2 * len(set(words)) > n_rows:
        if repeated := [word for word, count in Counter(words).items() if count > 1]:
            raise InputError(
                f"the first column looks like names, but it has duplicates: {listed(repeated)}; ",
                *("correct them, or say ", Keyword("index", False), " if they are no names"),
            )
        raise _first_column_question(words, kind)
    if kind == "labels" and not table.has_header and len(table.columns) == 2 and _restarts(first):
        raise InputError(
            "this looks like a CODA chain, with an iteration and a value on each line; give its ",
            *("CODA index too, or say ", Keyword("index", False), " if both columns are data"),
        )
    if not is_whole(first) or not distinct(first) or (table.has_header and not strangers(table)[0]):
        return
    rising = bool((np.diff(first) > 0).all())
    # Of two rows with no header, one column in five counts 0, 1 by chance, but so does pandas.
    pair = not table.has_header and not is_count(table.probe()[0])
    far = first.min() > 2 * np.abs(known).max(initial=0) + 2
    if kind == "values":
        unlike = bool(known.size) and np.mean(known % 1 != 0) > 0.5
        doubtful = not _TIME.fullmatch(table.headings[0]) and (
            (is_count(first) and n_rows > (2 if unlike else 4))
            or (unlike and rising and n_rows > 4)
            or (
                not table.has_header
                and (unlike or far or (is_count(first) and (n_rows > 2 or pair)))
            )
        )
    else:
        alone = not any(map(distinct, others.T[:10]))
        doubtful = (
            (is_count(first) and (n_rows > 2 or pair))
            or (alone and (n_rows > 7 or (rising and n_rows > 3)))
            or first.max() > 2 * known.max(initial=0) + n_rows + 1
            or (far and not table.has_header)
        )
    if doubtful:
        raise _first_column_question([f"{value:g}" for value in first[:3]], kind)


def _restarts(values: np.ndarray) -> bool:
    """Say whether one rising run of three values or more comes again and again."""
    run = pd.unique(values)
    repeats = 2 < len(run) < len(values) and np.array_equal(values, np.resize(run, len(values)))
    return repeats and bool((np.diff(run) > 0).all())


def _first_column_question(cells: list[str], kind: Kind) -> InputError:
    return InputError(
        f"the first column ({', '.join(cells[:3])}, ...) could number the rows or hold "
        f"{'labels' if kind == 'labels' else 'data'}; say ",
        *(Keyword("index", True), " if it names the rows, or ", Keyword("index", False), " if not"),
    )


def row_numbers(table: Table) -> np.ndarray | None:
    """Return the rows' names as numbers, if all that they do is count the rows."""
    names = table.index
    if table.name_column is not None:
        values = table.numbers(table.name_column)
    elif names.dtype.kind in "iuf":
        values = names.to_numpy(float, na_value=np.nan)
    else:
        return None
    title = str(names.name or "")
    if not is_whole(values) or (
        NAME_TITLE.fullmatch(title) and not re.fullmatch(_COUNTER, title, re.I)
    ):
        return None
    # Thinned, shuffled, filtered and stacked rows keep their numbers. Identifiers are sparse.
    steps = np.diff(np.sort(values))
    even = len(steps) > 1 and (steps == steps[0]).all()
    counts = even or (steps < 2).all() or 0 in steps or values.max() < 20 * len(values)
    return values.astype(np.int64) if counts else None
