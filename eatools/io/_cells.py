"""Cut the rows of a table into cells, and interpret each distinct cell once."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import counted
from eatools._errors import InputError, Keyword
from eatools._parallel import spans, thread_map
from eatools.io._numbers import LARGEST_WHOLE, MISSING, Spelling, number
from eatools.io._rows import Rows, tidy
from eatools.samples import as_run

_CELLS_AT_ONCE = 500_000
_MANY_CELLS = 5_000
_END_OF_ROW = "\x1e"
_SWAP_MARKS = str.maketrans(",.", ".,")


@dataclass
class Cells:
    """The body of a table, as positions in a list of cells."""

    codes: np.ndarray  # (row, column)
    numbers: np.ndarray  # NaN for words and for missing cells
    is_word: np.ndarray
    text: np.ndarray  # as written; numbers that were parsed in bulk come last, and have none

    @classmethod
    def of(cls, numbers: np.ndarray, words: "Cells | None" = None, at: Any = ()) -> "Cells":
        """Hold an array of numbers, with ``words`` in place of its columns ``at``."""
        first = len(words.text) if words else 0
        codes = np.arange(first, first + numbers.size).reshape(numbers.shape)
        is_word = np.zeros(first + numbers.size, bool)
        if words is None:
            return cls(codes, numbers.ravel(), is_word, np.array([], object))
        codes[:, at], is_word[:first] = words.codes, words.is_word
        return cls(codes, np.concatenate([words.numbers, numbers.ravel()]), is_word, words.text)

    def codes_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Select rows and columns, without a copy where they are in a run."""
        if len(columns) < len(rows):
            return self.codes[:, as_run(columns)][as_run(rows)]
        return self.codes[as_run(rows)][:, as_run(columns)]

    def written(self, codes: np.ndarray) -> np.ndarray:
        """Return the text of some codes."""
        cells, own = np.empty(codes.shape, object), codes < len(self.text)
        cells[own] = self.text[codes[own]]
        bulk = self.numbers[codes[~own]].tolist()
        cells[~own] = ["" if x != x else repr(x).removesuffix(".0") for x in bulk]
        return cells


def read_cells(rows: Rows, width: int, probe: list[list[str]], spelling: Spelling) -> Cells:
    """Return the cells of all rows. ``probe`` holds those of a few."""
    cells = _measurements(rows, probe, spelling) if len(rows.texts) * width > _MANY_CELLS else None
    if cells and cells.codes.shape == (len(rows.texts), width):
        return cells
    batches = spans(len(rows.texts), _CELLS_AT_ONCE // width)
    parts = thread_map(lambda span: _split(rows, slice(*span), width), batches, "reading")
    text = list(dict.fromkeys(chain.from_iterable(own for _, own in parts)))
    position = {cell: at for at, cell in enumerate(text)}
    codes = np.empty((len(rows.texts), width), np.min_scalar_type(len(text)))
    for (start, stop), (own_codes, own) in zip(batches, parts, strict=True):
        np.array([position[cell] for cell in own], codes.dtype).take(
            own_codes, out=codes[start:stop], mode="clip"
        )
    return _interpreted(codes, text, spelling, rows.sep)


def _split(rows: Rows, span: slice, width: int) -> tuple[np.ndarray, list[str]]:
    """Have pandas read the cells as one categorical column, which is quick at any width."""
    sep = rows.sep
    text = f"{sep}{_END_OF_ROW}{sep}".join([*rows.texts[span], ""])
    if sep == " " or not sep.isascii():
        text, sep = (
            (text.replace("\t", " "), " ") if sep == " " else (text.replace(sep, "\t"), "\t")
        )
    cells = pd.read_csv(
        io.BytesIO(text.encode(errors="replace")),
        sep="\x1f",
        lineterminator=sep,
        header=None,
        names=[0],
        dtype="category",
        na_filter=False,
        skip_blank_lines=sep == " ",
        skipinitialspace=sep != " ",
        low_memory=False,
    )[0].array
    codes, found = cells.codes, cells.categories
    ends = np.flatnonzero(codes == found.get_loc(_END_OF_ROW))
    starts, text_of = np.append(0, ends[:-1] + 1), [tidy(cell) for cell in found.tolist()]
    if len(ends) != len(rows.texts[span]):
        raise ValueError(f"a quote is never closed, on line {rows.lines[span][0]} or below")
    if (ends - starts == width).all():
        return codes.reshape(-1, width + 1)[:, :-1], text_of
    for line, start, end in zip(rows.lines[span], starts, ends, strict=True):
        if end - start < width or any(text_of[code] for code in codes[start + width : end]):
            raise InputError(
                f"the table is ragged: line {line} has {counted(end - start, 'cell')} where "
                f"{width:,} are expected; correct it, or name the separator with ",
                Keyword("sep"),
            )
    return codes[starts[:, None] + np.arange(width)], text_of


def _interpreted(codes: np.ndarray, text: list[str], spelling: Spelling, sep: str) -> Cells:
    decimal = spelling.decimal_in(text, sep)
    missing = np.array([cell in spelling.marks for cell in text], bool)
    numbers = np.where(missing, np.nan, [number(cell, decimal) for cell in text])
    return Cells(codes, numbers, np.isnan(numbers) & ~missing, np.array(text, object))


def _measurements(rows: Rows, probe: list[list[str]], spelling: Spelling) -> Cells | None:
    """Have numpy parse numbers that seldom repeat, if they are plainly written."""
    seen = set(chain.from_iterable(row[1:] for row in probe))
    if spelling.as_text or spelling.marks != MISSING or len(set(map(len, probe))) != 1:
        return None
    if 20 * len(seen) < sum(map(len, probe)):
        return None
    try:
        decimal = spelling.decimal_in(seen, rows.sep)
    except InputError:  # the other cells may settle it
        return None
    swap = _SWAP_MARKS if decimal == "," != rows.sep else {}
    values = {cell: number(cell.translate(swap), "") for cell in seen - MISSING}
    aside = sorted(
        {0, *(at for row in probe for at, x in enumerate(row) if np.isnan(values.get(x, 0)))}
    )
    whole = not any(value % 1 > 0 for value in values.values())
    if len(aside) > max(20, len(probe[0]) // 10) or (
        whole and (spelling.labels or rows.sep == ";")
    ):
        return None
    text: dict[str, int] = {}
    try:
        numbers = np.loadtxt(
            _plain(rows, swap),
            delimiter=None if rows.sep == " " else rows.sep,
            comments=None,
            quotechar='"',
            converters=dict.fromkeys(aside, lambda cell: text.setdefault(cell, len(text))),
            ndmin=2,
        )
    except ValueError:
        return None
    if ((np.abs(numbers) >= LARGEST_WHOLE) & np.isfinite(numbers)).any() and whole:
        return None
    settled = spelling if spelling.labels else Spelling(decimal)
    written = [tidy(cell.translate(swap)) for cell in text]
    return Cells.of(
        numbers, _interpreted(numbers[:, aside].astype(int), written, settled, rows.sep), aside
    )


def _plain(rows: Rows, swap: dict[int, int]) -> Iterator[str]:
    """Spell decimal marks, and empty or NA cells after the first, as numpy does."""
    sep = rows.sep
    for text in rows.texts:
        text = text.translate(swap) if swap else text
        start = text.rfind('"') + 1
        rest = text[start:] + sep
        for gap in (f"{sep}NA{sep}",) if sep == " " else (f"{sep}NA{sep}", sep + sep):
            if gap in rest:  # twice, since neighbouring gaps share a separator
                rest = rest.replace(gap, f"{sep}nan{sep}").replace(gap, f"{sep}nan{sep}")
        yield text[:start] + rest[:-1]
