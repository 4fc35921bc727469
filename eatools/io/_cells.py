"""Have Arrow cut the rows of a table into cells and parse those that are plain numbers."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from eatools._checks import counted
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._parallel import spans, thread_map
from eatools.io._numbers import COULD_BE_NUMBER, LARGEST_WHOLE, PLAIN, Spelling, is_number, number
from eatools.io._rows import Rows, tidy
from eatools.samples import as_run

TEXT = pa.large_string()
_CELLS_AT_ONCE = 100_000
_END_OF_ROW = b"\0"  # which plain text never holds


@dataclass
class Cells:
    """The body of a table, as positions in a list of cells."""

    codes: np.ndarray  # (row, column)
    numbers: np.ndarray  # NaN for words and for missing cells
    is_word: np.ndarray
    text: Any  # an Arrow array; numbers that were never text come last, and have none

    @classmethod
    def of(cls, numbers: np.ndarray, words: "Cells | None" = None, at: Any = ()) -> "Cells":
        """Hold an array of numbers, with ``words`` in place of its columns ``at``."""
        text = words.text if words else pa.array([], TEXT)
        codes = len(text) + np.arange(numbers.size).reshape(numbers.shape)
        is_word = np.zeros(len(text) + numbers.size, bool)
        if words:
            codes[:, at], is_word[: len(text)] = words.codes, words.is_word
        return cls(codes, np.append(np.full(len(text), np.nan), numbers), is_word, text)

    def codes_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Select rows and columns, without a copy where they are in a run."""
        if len(columns) < len(rows):
            return self.codes[:, as_run(columns)][as_run(rows)]
        return self.codes[as_run(rows)][:, as_run(columns)]

    def written(self, codes: np.ndarray) -> np.ndarray:
        """Return the text of some codes."""
        if (own := codes < len(self.text)).all():
            if codes.size > len(self.text):  # then make each string only once
                return _array(self.text)[codes]
            return _array(self.text.take(codes.ravel())).reshape(codes.shape)
        cells, numbers = np.empty(codes.shape, object), self.numbers[codes[~own]].tolist()
        cells[own] = self.written(codes[own])
        cells[~own] = ["" if x != x else repr(x).removesuffix(".0") for x in numbers]
        return cells


def read_cells(rows: Rows, width: int, spelling: Spelling) -> Cells:
    """Return the cells of all rows. Where they repeat, each is interpreted only once."""
    seen = list(chain.from_iterable(row[1:] for row in rows.probe()))
    repeats = spelling.labels or 2 * len(set(seen)) < len(seen)
    if not repeats:  # then each cell has its text, a place, a code and a number
        needed = 64 * len(rows) * width + 3 * len(rows.content)
        require_memory(needed, "reading it", "split the file first")
    batches = [slice(*span) for span in spans(len(rows), _CELLS_AT_ONCE // width)]
    parts = thread_map(lambda span: _split(rows.part(span), width, repeats), batches, "reading")
    starts = np.cumsum([0, *(len(text) for _, text in parts)]).tolist()
    codes = np.empty((len(rows), width), np.min_scalar_type(starts[-1]))
    for span, start, (own, _) in zip(batches, starts, parts, strict=False):
        np.add(own, np.int64(start), out=codes[span], casting="unsafe")
    decimal = _decimal(text := pa.concat_arrays([own for _, own in parts]), spelling, rows.sep)
    del parts
    pieces = [text[start:stop] for start, stop in spans(len(text), _CELLS_AT_ONCE)]
    meanings = thread_map(lambda piece: _interpret(piece, decimal, spelling.marks), pieces)
    numbers, is_word = map(np.concatenate, zip(*meanings, strict=True))
    return Cells(codes, numbers, is_word, text)


def _split(rows: Rows, width: int, repeats: bool) -> tuple[np.ndarray, Any]:
    """Read the cells as one column, which is quick at any width: separators become line ends."""
    text, sep = rows.ended_by(_END_OF_ROW), rows.sep.encode()
    if sep == b" " or len(sep) > 1:
        old, sep = (b"\t", b" ") if sep == b" " else (sep, b"\t")
        text = text.replace(old, sep)
    spaced = any(space in text for space in b" \t\n".replace(sep, b"")) or not text.isascii()
    quoted, text = b'"' in text, text.replace(_END_OF_ROW, sep + _END_OF_ROW + sep)
    if spaced and quoted:
        text = re.sub(b'([%s]) +"(?!"[^%s])' % (2 * (re.escape(sep),)), rb'\1"', text.lstrip(b" "))
    content = text.translate(swap := bytes.maketrans(sep + b"\n", b"\n" + sep))
    cells = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=["cell"]),
        csv.ParseOptions(
            delimiter=sep.decode(), newlines_in_values=quoted, ignore_empty_lines=sep == b" "
        ),
        csv.ConvertOptions(check_utf8=False, column_types={"cell": TEXT}),
    )[0].chunk(0)
    codes = np.arange(len(cells), dtype=np.int32)
    if repeats:
        encoded = cells.dictionary_encode()
        codes, cells = encoded.indices.to_numpy(), encoded.dictionary
    if quoted:
        _, offsets, letters = cells.buffers()
        letters = pa.py_buffer(letters.to_pybytes().translate(swap))
        cells = pa.Array.from_buffers(TEXT, len(cells), [None, offsets, letters])
    is_end = _array(pc.equal(cells, _END_OF_ROW.decode()))
    cells = pc.utf8_trim_whitespace(cells) if spaced else cells
    if b"'" in text:
        guarded = pc.starts_with(cells, "'")
        plain = pa.array(map(tidy, cells.filter(guarded).to_pylist()), TEXT)
        cells = pc.replace_with_mask(cells, guarded, plain)
    if len(codes) == len(rows) * (width + 1) and is_end[codes[width :: width + 1]].all():
        return codes.reshape(-1, width + 1)[:, :-1], cells
    if len(ends := np.flatnonzero(is_end[codes])) != len(rows):
        raise ValueError(f"a quote is never closed, on line {rows.lines[0]} or below")
    starts, filled = np.append(0, ends[:-1] + 1), _array(pc.not_equal(cells, ""))[codes]
    for line, start, end in zip(rows.lines, starts, ends, strict=True):
        if end - start < width or filled[start + width : end].any():
            raise InputError(
                f"the table is ragged: line {line} has {counted(end - start, 'cell')} where "
                f"{width:,} are expected; correct it, or name the separator with ",
                Keyword("sep"),
            )
    return codes[starts[:, None] + np.arange(width)], cells


def _interpret(text: Any, decimal: str, marks: frozenset[str]) -> tuple[np.ndarray, np.ndarray]:
    """Give each cell's number, and mark the words. ``number`` judges all that is not plain."""
    # Two letters tell a word, and a number from a name such as 007.
    _, offsets, content = (text := pa.concat_arrays([text])).buffers()  # its own, if a slice
    starts = np.frombuffer(offsets, np.int64, len(text) + 1)
    sizes, letters = np.diff(starts), np.frombuffer(content.to_pybytes() + b"  ", np.uint8)
    first, second = letters.take(starts[:-1]) * (sizes > 0), letters[1:].take(starts[:-1])
    goes_on = (second - ord("0") < 10) & (sizes > 1)
    plain = (first - ord("1") < 9) | ((first == ord("0")) & ~goes_on)
    plain |= (first == ord("-")) & goes_on
    worded = ((first | 32) - ord("a") < 26) & ((first | 32) != ord("i"))  # but for inf

    pointed = text
    if decimal == ",":
        plain &= ~_array(pc.match_substring(text, "."))
        pointed = pc.replace_substring(text, ",", ".")
    try:
        numbers = _parsed(pointed, plain)
    except pa.ArrowInvalid:  # such as a date, or a name that starts with a digit
        plain &= _array(pc.match_substring_regex(pointed, f"(?i)^{PLAIN}$"))
        numbers = _parsed(pointed, plain)
    plain &= np.abs(numbers) < LARGEST_WHOLE

    odd = np.flatnonzero(~worded & ~plain)
    odd = odd[_array(pc.match_substring_regex(text.take(odd), COULD_BE_NUMBER))]
    found = text.take(odd).dictionary_encode()
    values = np.array([number(cell, decimal) for cell in found.dictionary.to_pylist()])
    numbers[odd] = values[found.indices.to_numpy()]
    gaps = np.flatnonzero(~plain | any(map(is_number, marks)))
    gaps = gaps[_array(pc.is_in(text.take(gaps), pa.array(marks, TEXT)))]
    is_word = np.isnan(numbers)
    numbers[gaps], is_word[gaps] = np.nan, False
    return numbers, is_word


def _parsed(text: Any, wanted: np.ndarray) -> np.ndarray:
    """Parse some cells. The others are made null, which needs no copy, and become NaN."""
    valid = pa.py_buffer(np.packbits(wanted, bitorder="little"))
    some = pa.Array.from_buffers(TEXT, len(text), [valid, *text.buffers()[1:]])
    return some.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _decimal(text: Any, spelling: Spelling, sep: str) -> str:
    """Find the decimal mark. Among measurements, a few cells usually settle it."""
    if not spelling.labels:
        few = text.take(np.arange(0, len(text), 1 + len(text) // 997)).to_pylist()
        if any(("." in cell or "," in cell) and is_number(cell) for cell in few):
            with suppress(InputError):
                return spelling.decimal_in(few, sep)
    letters = text.buffers()[2].to_pybytes()
    if b"." not in letters and b"," not in letters:
        return spelling.decimal_in([], sep)
    marked = text.filter(pc.match_substring_regex(text, "^[^A-Za-z]*[.,]"))
    return spelling.decimal_in(marked.unique().to_pylist(), sep)


def _array(values: Any) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)
