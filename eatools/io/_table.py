"""The one pass behind every reader of tables: bytes, rows, header, cells."""

import math
import re
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from eatools._asking import ask
from eatools._checks import check_choice, check_count, listed
from eatools._errors import InputError, Keyword
from eatools.io._cells import TEXT, Cells, read_cells
from eatools.io._header import ENDS_QUOTED, header_question, is_header
from eatools.io._numbers import LARGEST_WHOLE, MISSING, Spelling, is_identifier, is_number, number
from eatools.io._rows import Rows, count_titles, find_rows, left_out, split, usual_width
from eatools.io._source import (
    PARQUET,
    Source,
    is_workbook,
    plain_text,
    read_content,
    sheet_text,
    source_name,
)
from eatools.samples import Kind, Said, Table, as_run, distinct

_SHARES = re.compile(r"([._]Q|\.meanQ|\.qopt|\.indivq)(\.(gz|bz2|xz))?$", re.I)


class TableOptions(TypedDict, total=False):
    """The keywords that every reader of tables takes; see :func:`read_table`."""

    header: bool | None
    index: bool | str | None
    sep: str | None
    decimal: str | None
    skip: int | None
    sheet: str | None
    encoding: str | None
    na_values: Any


class FileTable(Table):
    """The cells of a file."""

    def __init__(self, grid: Cells, header: list[str] | None, lines: Any, said: Said) -> None:
        titles = pd.RangeIndex(grid.codes.shape[1]) if header is None else pd.Index(header)
        super().__init__(titles, lines, said)
        self.grid = grid
        self.empty: list[int] = []  # the lines that were
        self._written: dict[int, np.ndarray] = {}  # whole columns

    def numbers_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.grid.numbers[self.grid.codes_at(rows, columns)]

    def cells_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.grid.written(self.grid.codes_at(rows, columns))

    def cells(self, at: int) -> np.ndarray:
        if at not in self._written:
            self._written[at] = self.grid.written(self.grid.codes[:, at])
        return self._written[at][as_run(self.rows)]

    def words(self, at: int) -> list[str]:
        is_word = self.grid.is_word[self.grid.codes[as_run(self.rows), at]]
        return self.cells(at)[is_word].tolist() if is_word.any() else []

    def codes(self) -> np.ndarray:
        """Return the codes of the cells held."""
        return self.grid.codes_at(self.rows, self.columns)

    def first(self, marked: np.ndarray) -> tuple[str, int]:
        """Word the place of the first of the held cells that is marked, and give its code."""
        row, column = divmod(int(marked.argmax()), marked.shape[1])
        return self.place(row, self.columns[column]), self.grid.codes[
            self.rows[row], self.columns[column]
        ]


def parse_table(
    source: Source,
    said: Said,
    *,
    as_text: bool = False,
    header: bool | None = None,
    index: bool | str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    na_values: Any = (),
    **unknown: Any,
) -> FileTable:
    """Parse a file of any supported kind."""
    if unknown:
        raise TypeError(f"unexpected keyword argument {listed(unknown)}")
    check_choice("header", header, (None, True, False))
    check_choice("decimal", decimal, (None, ".", ","))
    index = index if isinstance(index, str) else check_choice("index", index, (None, True, False))
    shares = bool(_SHARES.search(source_name(source)))
    said, kind = replace(said, index=index, shares=shares), said.kind
    start = 0 if skip is None else check_count("skip", skip, 0)
    stated = frozenset(["", *map(str, [na_values] if np.isscalar(na_values) else na_values)])
    spelling = Spelling(decimal, stated if as_text else stated | MISSING, kind == "labels", as_text)
    content = read_content(source)
    if isinstance(content, bytes) and content.startswith(PARQUET) and b"\0" in content[:4096]:
        return _parse_parquet(content, said, stated)
    if is_workbook(content):
        rows = find_rows(sheet_text(content, sheet), "\t", start)
    else:
        is_csv = ".csv" in source_name(source).lower()[-8:]
        rows = find_rows(plain_text(content, encoding, source), sep, start, is_csv)
    del content
    probe = rows.probe()
    n_titles = count_titles(rows, usual_width(list(map(len, probe)))) if skip is None else 0
    notes = [f"left out the title {rows.cells(row)[0][:40]!r}" for row in range(n_titles)]
    names, body, width = _split_header(rows.after(n_titles), header, kind, spelling.marks)
    table = FileTable(read_cells(body, width, spelling), names, body.lines, said)
    table.marks, table.empty, table.notes = spelling.marks, rows.empty, notes
    if names and body.lines[0] == rows.lines[n_titles]:
        notes.append(f"took the comment on line {body.lines[0] - 1} for the header")
    notes += left_out(list(rows.comments), "comment") + left_out(rows.empty, "empty row")
    if not as_text:
        _check_one_header(table, rows.after(n_titles), header)
    if index is None and names is None and width > 1 and _only_first_is_quoted(body):
        said.index = distinct(table.cells(0)) or None
    _drop_warm_up(table, rows.comments)
    return table


def _split_header(
    rows: Rows, header: bool | None, kind: Kind, marks: frozenset[str]
) -> tuple[list[str] | None, Rows, int]:
    """Return the header, if there is one, the rows under it and their width."""
    top, body = rows.cells(0), rows.after(1)
    probe = body.probe()
    width = usual_width(list(map(len, probe))) or len(top)
    if len(top) > width and not any(top[width:]):
        top = top[:width]
    elif header is not False and len(top) == width - 1 and _lacks_corner(top, probe):
        top, header = ["", *top], True
    remark = split(rows.comments.get(rows.lines[0] - 1, "").lstrip("# "), rows.sep)
    if header is not False and _is_commented_header(remark, top, rows):
        del rows.comments[rows.lines[0] - 1]
        return remark, rows, len(top)
    if header is None:
        ends = [rows.text(row)[-200:] for row in range(min(len(rows), 2))]
        quoted = [bool(ENDS_QUOTED.search(end)) for end in ends] == [True, False]
        below = [row for row in probe if len(row) >= len(top)]
        if (header := is_header(top, below, kind, marks, quoted)) is None:
            raise header_question(rows.lines[0], top)
    if header and not body:
        raise InputError(
            "the table has a header but no rows; if that line is data, ", Keyword("header", False)
        )
    return (top, body, len(top)) if header else (None, rows, len(top))


def _lacks_corner(top: list[str], probe: list[list[str]]) -> bool:
    """Recognise R's write.table, whose header has no cell above the row names."""
    names = not any(map(is_number, top)) or (distinct(top) and distinct([x[0] for x in probe]))
    return names and any(any(row[len(top) :]) for row in probe)


def _is_commented_header(remark: list[str], top: list[str], rows: Rows) -> bool:
    """Recognise the header of numpy's savetxt: a comment with a name for each column of numbers."""
    fits = len(remark) == len(top) > 1 and distinct(remark) and " " not in "".join(remark)
    names = not any(map(is_number, remark)) or all(map(str.isdecimal, remark))
    return fits and names and all(map(is_number, top[1:])) and not ENDS_QUOTED.search(rows.text(0))


def _only_first_is_quoted(rows: Rows) -> bool:
    """R and spreadsheets mark row names as text, even when they are numbers."""
    return all(re.match(r'"[^"]+"[^"]*\d[^"]*$', rows.text(at)) for at in range(len(rows))[:20])


def _check_one_header(table: FileTable, rows: Rows, stated: bool | None) -> None:
    """Refuse a header that comes again lower down, a second header, and a row of units."""
    grid, labels = table.grid, table.said.kind == "labels"
    way_out, keywords = "; if it holds labels, {}" * labels, [Keyword("as_text", True)] * labels
    headed = table.lines[0] != rows.lines[0] and len(table.titles) > 1
    again = (rows.ends - rows.starts)[1:] == rows.ends[0] - rows.starts[0]
    if headed := headed and rows.content.find(f"\n{rows.text(0)}\n".encode(), rows.ends[0]) > 0:
        again[again] = [rows.text(int(at) + 1) == rows.text(0) for at in np.flatnonzero(again)]
    if headed and again.any():
        unseen = set(table.headings) - set(
            table.cells_at(table.rows[~again][:200], table.columns).flat
        )
        if not stated or len(unseen) > 2 or not all(map(is_number, unseen)):
            problem = f"line {table.lines[again.argmax()]} repeats the header; remove it"
            raise ask(problem, way_out, *keywords)
        table.notes.append(
            f"took line {table.lines[again.argmax()]} for data, though it is as the header"
        )
    first, others = grid.codes[0], grid.codes[1:100]
    if len(others) and (on_top := grid.is_word[first]).sum() > 1 and stated is not False:
        on_top &= ~grid.is_word[others].any(axis=0) & ~np.isnan(grid.numbers[others[:20]]).all(
            axis=0
        )
        words = [word for word in grid.written(first[on_top]) if not is_identifier(word)]
        if len(words) >= max(2, len(first) / 2):
            line = int(table.lines[0])
            problem = (
                f"line {line} ({listed(words, 3)}) looks like a second header or a row of units"
            )
            advice = "; remove it, or start there with {}" + way_out
            raise ask(problem, advice, Keyword("skip", line - 1), *keywords)


def _drop_warm_up(table: Table, comments: dict[int, str]) -> None:
    """Leave out the rows that CmdStan's comments show to be no draws from the posterior."""
    if "lp__" not in table.headings:
        return
    settings = dict(re.findall(r"^#\s*(\w+) ?= ?(\w+)", "\n".join(comments.values()), re.M))
    if settings.get("method") == "optimize":
        raise ValueError("these are the steps of CmdStan's optimiser, not draws from a posterior")
    if settings.get("method") == "variational" and "log_p__" not in table.headings:
        table.drop_rows(table.rows == 0, "the row of variational means")  # old, and so unmarked
    ends = [line for line, text in comments.items() if text.startswith("# Adaptation terminated")]
    n_rows = np.count_nonzero(table.lines < ends[0]) if ends else 0
    saved = (
        settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param"
    )
    if saved and not ends:  # the file is cut short, or the sampler did not adapt
        n_warm_up = int(settings.get("num_warmup", settings.get("warmup", len(table.rows))))
        n_rows = math.ceil(n_warm_up / int(settings.get("thin", 1)))
    table.drop_rows(table.rows < n_rows, f"{min(n_rows, len(table.rows)):,} warm-up draws")


def _parse_parquet(content: bytes, said: Said, marks: frozenset[str]) -> FileTable:
    try:
        frame = pd.read_parquet(pa.BufferReader(content))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is truncated or damaged ({error})") from None
    if frame.empty:
        raise ValueError("the table is empty")
    header = list(map(str, frame.columns))
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        header = ["" if name is None else str(name) for name in frame.index.names] + header
        said.index = said.index or frame.index.nlevels == 1 or None
        frame = frame.reset_index(allow_duplicates=True)
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    is_text, numbers = ~np.isin(kinds, list("biuf")), np.zeros(frame.shape)
    numbers[:, ~is_text] = frame.loc[:, ~is_text].to_numpy(float, na_value=np.nan)
    is_text |= (kinds != "f") & (np.abs(numbers) >= LARGEST_WHOLE).any(axis=0)
    numbers[np.isin(numbers, list(map(number, marks)))] = np.nan
    codes, found = pd.factorize(
        frame.loc[:, is_text].astype(object).to_numpy().ravel(), use_na_sentinel=False
    )
    text = ["" if np.all(pd.isna(cell)) else str(cell) for cell in found]
    is_word = np.array([cell not in marks for cell in text], bool)
    words = Cells(codes.reshape(len(frame), -1), np.empty(0), is_word, pa.array(text, TEXT))
    table = FileTable(Cells.of(numbers, words, is_text), header, range(1, len(frame) + 1), said)
    table.marks = marks
    return table
