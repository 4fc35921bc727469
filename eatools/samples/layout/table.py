"""A table whose layout is being decided, and the plain tests that the decisions share."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

READING = "reading"  # in ``attrs``: what was left out or reinterpreted
Kind = Literal["labels", "membership", "values"]  # membership is 0 and 1; counts are values
_DIGITS = re.compile(r"\d+(?:[._]\d+)*")


@dataclass
class Said:
    """What a table is meant to hold, and the user's keywords about it."""

    kind: Kind
    index: bool | str | None = None
    elements: str | None = None
    columns: Any = None
    variable: str | None = None
    weights: str | None = None  # a column
    names: pd.Index | None = None  # of the elements, if they were listed
    shares: bool = False  # as a file's name in .Q says


class Table(ABC):
    """The cells under a header. ``rows`` and ``columns`` are the positions still held for data."""

    in_memory = False
    across = "column"  # what the user sees a column as
    marks = frozenset([""])  # of a missing value

    def __init__(self, titles: pd.Index, lines: Any, said: Said) -> None:
        self.titles, self.lines, self.said = titles, np.asarray(lines), said
        self.has_header = not isinstance(titles, pd.RangeIndex)
        self.headings = list(map(str, titles.tolist()))
        self.rows, self.columns = np.arange(len(lines)), np.arange(len(titles))
        self.names: pd.Index = pd.RangeIndex(len(lines))  # of the rows held
        self.name_column: int | None = None
        self.notes: list[str] = []

    @abstractmethod
    def numbers_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return some cells as floats, with NaN for any that is no number."""

    @abstractmethod
    def cells_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return some cells as they are written."""

    @property
    def held(self) -> list[str]:
        """The headings of the columns held."""
        return [self.headings[at] for at in self.columns.tolist()]

    @property
    def column_names(self) -> pd.Index:
        """The titles of the columns held; a file with no header has them in order."""
        numbered = not (self.has_header or self.in_memory)
        return pd.RangeIndex(len(self.columns)) if numbered else self.titles[self.columns]

    @property
    def top(self) -> np.ndarray:
        """The first rows, which are evidence enough about every column at once."""
        return self.rows[: max(12, min(200, 50_000 // len(self.columns)))]

    def probe(self) -> np.ndarray:
        """Return the first rows as floats."""
        return self.numbers_at(self.top, self.columns)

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

    def strangers(self) -> np.ndarray:
        """Mark the columns whose titles are of no series, such as e1, e2, e3 or a, b, c."""
        if not self.has_header:
            return np.ones(len(self.columns), bool)
        families = list(map(family, self.held))
        sizes, letters = Counter(families), {ord(kin) for kin in families if len(kin) == 1}
        in_alphabet = {chr(at) for at in letters if letters & {at - 1, at + 1}}
        return np.array([sizes[kin] == 1 and kin not in in_alphabet for kin in families])

    def drop_rows(self, unwanted: np.ndarray, what: str) -> None:
        """Leave out the rows that a mask marks, and say so."""
        if unwanted.all():
            raise ValueError(f"the table has no rows but {what}")
        if unwanted.any():
            self.rows = self.rows[~unwanted]
            renumber = isinstance(self.names, pd.RangeIndex) and not self.in_memory
            self.names = pd.RangeIndex(len(self.rows)) if renumber else self.names[~unwanted]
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
        return f"{self.across} {self.headings[at]!r}" if titled else f"column {at + 1}"

    def place(self, row: int, at: int) -> str:
        """Word a cell, given by its place among the rows held and by its column."""
        return f"line {self.lines[self.rows[row]]}, {self.column(at)}"


class FrameTable(Table):
    """A view of a DataFrame, which copies only the cells that are looked at."""

    in_memory = True

    def __init__(self, frame: pd.DataFrame, said: Said) -> None:
        super().__init__(frame.columns, range(len(frame)), said)
        self.frame, self.names = frame, frame.index

    def cells_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if len(rows) < len(self.frame):
            return self.frame.iloc[as_run(rows)].iloc[:, as_run(columns)].to_numpy()
        return self.frame.iloc[:, as_run(columns)].to_numpy()

    def numbers_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if (cells := self.cells_at(rows, columns)).dtype.kind in "biuf":
            return cells.astype(float)
        numbers = pd.to_numeric(pd.Series(cells.ravel(), dtype=object), errors="coerce")
        return numbers.to_numpy(float, na_value=np.nan).reshape(cells.shape)


def as_run(positions: np.ndarray) -> np.ndarray | slice:
    """Give positions as a slice if they can be, which selects without a copy."""
    in_a_run = len(positions) and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if in_a_run else positions


def reading(notes: Iterable[str]) -> dict[str, str]:
    """Give the attributes that say how input was read."""
    text = "; ".join(dict.fromkeys(notes))
    return {READING: text} if text else {}


def matches(pattern: re.Pattern[str], names: Any) -> list[int]:
    """Find the names that match, ignoring case. Arrow does it quickly for very many."""
    if pd.api.types.infer_dtype(names, skipna=False) != "string":
        names = list(map(str, names))
    text = pa.array(np.asarray(names, object), pa.large_string())
    return pc.indices_nonzero(pc.match_substring_regex(text, f"(?i)^({pattern.pattern})$")).tolist()


def distinct(values: Any) -> bool:
    """Say whether no value repeats."""
    return all(len(set(some)) == len(some) for some in (values[:100], values))


def is_count(values: np.ndarray) -> bool:
    """Say whether the values are 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(values) > 0 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def are_fractions(values: np.ndarray) -> np.ndarray:
    """Mark the numbers that are not whole, and the infinities."""
    return np.isinf(values) | ((values != np.rint(values)) & ~np.isnan(values))


def is_whole(values: np.ndarray) -> bool:
    """Say whether all values are whole numbers, none of them missing."""
    return not (are_fractions(values) | np.isnan(values)).any()


def family(name: str) -> str:
    """Give the pattern that a name shares with those that differ only in their numbers."""
    return _DIGITS.sub("*", name)
