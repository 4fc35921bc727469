"""Cut the rows of a table into cells, and interpret each distinct cell once."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import counted
from eatools._errors import InputError, Keyword
from eatools._parallel import spans, thread_map
from eatools.io._numbers import LARGEST_WHOLE, MISSING, Spelling, could_be_numbers, number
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
        low, high = (
            (int(numbers.min()), int(numbers.max())) if numbers.dtype.kind == "i" else (0, 0)
        )
        if 0 < high - low < numbers.size:  # then each number is its own code
            codes, numbers = numbers + (first - low), np.arange(low, high + 1)
        else:
            kind = np.min_scalar_type(first + numbers.size)
            codes = np.arange(first, first + numbers.size, dtype=kind).reshape(numbers.shape)
        is_word = np.zeros(first + numbers.size, bool)
        if words is None:
            return cls(codes, np.asarray(numbers.ravel(), float), is_word, np.array([], object))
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
        bulk = self.numbers[codes[~own]]
        if (np.abs(bulk) < LARGEST_WHOLE).all() and (bulk == np.rint(bulk)).all():
            cells[~own] = list(map(str, bulk.astype(np.int64).tolist()))
        else:
            cells[~own] = ["" if x != x else repr(x).removesuffix(".0") for x in bulk.tolist()]
        return cells


def read_cells(rows: Rows, width: int, probe: list[list[str]], spelling: Spelling) -> Cells:
    """Return the cells of all rows. ``probe`` holds those of a few."""
    cells = _in_bulk(rows, probe, spelling) if len(rows.texts) * width > _MANY_CELLS else None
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
    cells, marks = np.array(text, object), spelling.marks
    missing = np.fromiter(map(marks.__contains__, text), bool, len(text))
    numbers, doubtful = np.full(len(text), np.nan), ~missing & could_be_numbers(cells)
    decimal = spelling.decimal_in(some := cells[doubtful].tolist(), sep)
    numbers[doubtful] = [number(cell, decimal) for cell in some]
    return Cells(codes, numbers, np.isnan(numbers) & ~missing, cells)


def _in_bulk(rows: Rows, probe: list[list[str]], spelling: Spelling) -> Cells | None:
    """Have numpy parse whole numbers, or others that seldom repeat, if plainly written."""
    seen = set(chain.from_iterable(row[1:] for row in probe))
    if spelling.as_text or spelling.marks != MISSING or len(set(map(len, probe))) != 1:
        return None
    try:
        decimal = spelling.decimal_in(seen, rows.sep)
    except InputError:  # the other cells may settle it
        return None
    swap = _SWAP_MARKS if decimal == "," != rows.sep else {}
    values = {cell: number(cell.translate(swap), "") for cell in seen - MISSING}
    words = {cell for cell, value in values.items() if np.isnan(value)}
    aside = {at for row in probe if words for at, cell in enumerate(row) if cell in words}
    digits = all(cell.lstrip("-").isdecimal() for cell in seen - words)
    aside |= set() if digits and all(row[0].isdecimal() for row in probe) else {0}
    whole = not any(value % 1 > 0 for value in values.values())
    if len(aside) > max(20, len(probe[0]) // 10) or len(aside) == len(probe[0]):
        return None
    repeats = 20 * len(seen) < sum(map(len, probe))
    if (
        _has_padded_number(rows)
        if digits
        else repeats or (whole and (spelling.labels or rows.sep == ";"))
    ):
        return None
    as_written = not swap and seen.isdisjoint(MISSING)
    for texts in [rows.texts] * as_written + [_plain(rows, swap)] * (not digits):
        text = defaultdict[str, int](count().__next__)
        # Older NumPy only warns when it cuts a fraction down to a whole number.
        with suppress(ValueError), warnings.catch_warnings(action="error"):
            numbers = np.loadtxt(
                texts,
                np.int32 if digits else float,
                delimiter=None if rows.sep == " " else rows.sep,
                comments=None,
                quotechar='"',
                converters=dict.fromkeys(aside, text.__getitem__),
                ndmin=2,
            )
            break
    else:
        return None
    if whole and not digits and ((np.abs(numbers) >= LARGEST_WHOLE) & np.isfinite(numbers)).any():
        return None
    if not (at := sorted(aside)):
        return Cells.of(numbers)
    written = [cell.translate(swap) for cell in text] if swap else list(text)
    written = list(map(tidy if "'" in "".join(written) else str.strip, written))
    settled = spelling if spelling.labels or digits else Spelling(decimal)
    return Cells.of(
        numbers, _interpreted(numbers[:, at].astype(int), written, settled, rows.sep), at
    )


def _has_padded_number(rows: Rows) -> bool:
    """Look for a cell such as 007, which is a name."""
    for start, stop in spans(len(rows.texts), 100_000 // len(rows.texts[0])):  # in cache
        text = np.frombuffer(
            "\n".join(["", *rows.texts[start:stop]]).encode(errors="replace"), np.uint8
        )
        zeros = np.flatnonzero((text[1:-1] == ord("0")) & (text[2:] - ord("0") < 10))
        if not set(text[zeros].tobytes()).isdisjoint(f'\n\t "{rows.sep}'.encode()):
            return True
    return False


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
