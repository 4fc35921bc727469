"""Find the rows of a table among lines of text: separator, comments, titles and empty rows."""

import csv
import re
import string
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eatools._asking import ask
from eatools._checks import counted
from eatools._errors import InputError, Keyword
from eatools.io._numbers import is_number
from eatools.io.table_writing import GUARD
from eatools.samples import distinct

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
HINT = re.compile(r'"?sep=(.)"?[,;\t]*')  # Excel's
QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"(?<!\S)-?\d+,\d+(?!\S)")
_NOT_A_TABLE = re.compile(r'\s*(\[\[|\[?\{"|[\[{]\s*$|<[!?]|<html|\(\()', re.I)
_PRINTED = re.compile(r"\s*(\[,1\]\s|\[1\] |(array\(\[?)?\[ *-?\d+\.?,? [\d\s,.-]+(\]|$))")
_REMARK = ("#", '"# ', "```")
_PLAIN_START = np.isin(range(256), list((string.ascii_letters + string.digits).encode()))
_PROBE_CELLS = 1_500


@dataclass
class Rows:
    """The lines of a table that hold something, as places in its text."""

    content: bytes
    starts: np.ndarray
    ends: np.ndarray  # where the line end is
    lines: np.ndarray  # in the file, from 1
    sep: str = ""  # " " stands for any run of white space
    comments: dict[int, str] = field(default_factory=dict)
    empty: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def text(self, row: int) -> str:
        """Return one row."""
        return self.content[self.starts[row] : self.ends[row]].decode()

    def cells(self, row: int) -> list[str]:
        """Return the cells of one row."""
        return split(self.text(row), self.sep)

    def part(self, at: Any) -> "Rows":
        """Return some of the rows."""
        return replace(self, starts=self.starts[at], ends=self.ends[at], lines=self.lines[at])

    def after(self, count: int) -> "Rows":
        """Return all but the first rows."""
        return self.part(slice(count, None))

    def probe(self) -> list[list[str]]:
        """Return the cells of the first rows and of rows from all over."""
        count = max(2, min(50, _PROBE_CELLS // len(self.cells(-1)))) if self else 1
        return list(map(self.cells, _spread(range(len(self)), count)))

    def ended_by(self, mark: bytes) -> bytes:
        """Return all the rows, each with a one-byte mark for its line end."""
        starts, ends = self.starts - self.starts[0], self.ends - self.starts[0]
        letters = np.frombuffer(self.content, np.uint8, ends[-1] + 1, self.starts[0]).copy()
        letters[ends] = ord(mark)
        gaps = np.flatnonzero(starts[1:] != ends[:-1] + 1)
        runs = zip(starts[np.append(0, gaps + 1)], ends[np.append(gaps, -1)] + 1, strict=True)
        return b"".join(letters[start:end].data for start, end in runs)


def split(text: str, sep: str) -> list[str]:
    """Cut one row into tidy cells."""
    text = text.strip().replace("\t", " ") if sep == " " else text
    try:
        cells = next(csv.reader([text], delimiter=sep, skipinitialspace=True)) or [""]
    except csv.Error:
        raise ValueError(f"a quote is never closed in the row starting {text[:30]!r}") from None
    return list(map(tidy if "'" in text else str.strip, cells))


def tidy(cell: str) -> str:
    """Remove stray spaces, and the apostrophe that keeps a spreadsheet from seeing a formula."""
    return GUARD.sub("", cell) if (cell := cell.strip())[:1] == "'" else cell


def find_rows(text: str, sep: str | None, skip: int, plain_csv: bool = False) -> Rows:
    """Sort lines into rows, comments and empty rows. ``plain_csv``: the name ends in .csv."""
    content = text.rstrip(" \n").encode(errors="replace") + b"\n "
    letters = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero(letters == ord("\n"))
    every = Rows(content, np.append(0, ends[:-1] + 1), ends, np.arange(len(ends)) + 1).after(skip)
    if every and (hint := HINT.fullmatch(every.text(0))):
        sep, every = sep or hint[1], every.after(1)
    # Most lines plainly start a row. Only the others need a look.
    first, second = letters[every.starts], letters[every.starts + 1]
    is_row = _PLAIN_START[first] | (np.isin(first, list(b'"-')) & _PLAIN_START[second])
    if b'"' in content and every:
        is_row &= ~np.logical_xor.reduceat(letters == ord('"'), every.starts)
    others = {at: every.text(at) for at in np.flatnonzero(~is_row).tolist()}
    is_row[~is_row] = [bool(x.strip()) and not x.startswith(_REMARK) for x in others.values()]
    probe = []
    if len(filled := np.flatnonzero(is_row)):
        count = max(2, min(30, 50_000 // len(every.text(filled[-1]))))
        probe = list(map(every.text, _spread(filled, count)))
        _check_is_table(probe[0])
    every.sep = sep = check_separator(sep) if sep else _find_separator(probe, plain_csv)
    width = usual_width([len(split(line, sep)) for line in probe])
    padding = f' \t"-{sep}' if width > 1 else " \t"  # with dashes for a rule, or for no units
    last = -1
    for at, line in others.items():
        if at <= last:  # within a quoted cell
            continue
        last, number, is_row[at] = at, int(every.lines[at]), False
        if not line.strip(padding):
            every.empty.append(number)
        elif line.lstrip().startswith(_REMARK) and not _is_row(line, sep, width, number):
            every.comments[number] = line
        else:
            while line.count('"') % 2 and _ends_in_quotes(line, sep):
                if (last := last + 1) == len(every) or last - at > 100:
                    raise ValueError(f"line {number} opens a quote that is never closed")
                line, is_row[last] = f"{line}\n{every.text(last)}", False
            is_row[at], every.ends[at] = True, every.ends[last]
    if not is_row.any():
        raise ValueError("the file is empty" + (" but for comments" if every.comments else ""))
    return every.part(is_row)


def _check_is_table(line: str) -> None:
    if _PRINTED.match(line):
        raise ValueError(
            "this is an array as Python or R prints it; save it with savetxt, to_csv or write.csv"
        )
    if _NOT_A_TABLE.match(line):
        raise ValueError("this looks like JSON, HTML or a tree, not a table; export it as CSV")


def left_out(lines: list[int], noun: str) -> list[str]:
    """Word a note on some lines, if there are any."""
    where = (
        f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:3]))}{', ...' * (len(lines) > 3)}"
    )
    return [f"left out {counted(len(lines), noun)} ({where})"] if lines else []


def usual_width(widths: list[int]) -> int:
    """Return the commonest number of cells, and the larger on a tie."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _spread(lines: Any, count: int) -> list[Any]:
    return [*lines[:count], *lines[count :: max(1, len(lines) // count)]]


def check_separator(sep: str) -> str:
    """Return the character that ``sep`` is or names."""
    sep = _SEPARATOR_NAMES.get(sep, sep)
    if not isinstance(sep, str) or len(sep) != 1 or sep in '"\n\r':
        raise InputError(Keyword("sep"), f" must be one character, 'tab' or 'space', not {sep!r}")
    return sep


def _find_separator(lines: list[str], plain_csv: bool) -> str:
    """Choose the separator that cuts the most lines into the same number of cells."""
    bare = [QUOTED.sub("q", line).strip(" ") for line in lines]

    def agreement(widths: list[int]) -> int:
        width = usual_width([width for width in widths if width > 1])
        return widths.count(width) + (width > 2 and widths[0] == width - 1)

    present = [sep for sep in "\t;,|" if 2 * sum(sep in line for line in bare) >= len(bare)]
    if present == [","] and all(" " in x and "," not in _DECIMAL_COMMA.sub("", x) for x in bare):
        present = []
    if present:
        return max(present, key=lambda sep: agreement([line.count(sep) + 1 for line in bare]))
    spaced_numbers = any(re.search(r"\d\s+-?\d", line) for line in bare)
    return "," if plain_csv and not spaced_numbers and bare and " " not in bare[0] else " "


def _is_row(text: str, sep: str, width: int, line: int) -> bool:
    """Tell a row whose first cell starts with ``#``, such as ``#OTU ID``, from a comment."""
    if text.count('"') % 2 or text.lstrip().startswith(("##", "```")):
        return False
    first, *rest = cells = split(text, sep)
    if len(cells) != width or not any(rest) or (sep == " " and first == "#"):
        return False
    if not text.lstrip().startswith("# "):
        return True
    if not is_number(first[2:].strip()) and ":" not in first and is_number(rest[-1]) and width > 2:
        raise ValueError(
            f"line {line} could be a comment or a row named {first!r}; remove the line, or put "
            "the name in double quotes"
        )
    return False


def _ends_in_quotes(text: str, sep: str) -> bool:
    """Tell a quoted cell that runs on to the next line from a stray mark, as in ``5" disc``."""
    opening = rf'(?:^|(?<={re.escape(sep)})) *"(?:[^"]|"")*+("|\Z)'
    return any(not match[1] for match in re.finditer(opening, text))


def count_titles(rows: Rows, width: int) -> int:
    """Count the lines of prose above a table of ``width`` columns."""
    titles = 0
    for row in range(min(len(rows) - 1, 50) if width > 1 else 0):
        cells, below = rows.cells(row), rows.cells(row + 1)
        filled = [cell for cell in cells if cell]
        if not filled or is_number(filled[0]) or len(filled) == width:
            break
        apart = rows.lines[row] + 1 in rows.empty
        above_header = distinct(below) and not any(map(is_number, below))
        if len(filled) == 1 and cells[0]:
            if len(cells) == 1 and width == 2 and not (apart or above_header):
                break  # R's header over one column
            among_names = below[0] and not is_number(below[0]) and any(below[1:])
            if (
                len(cells) == width
                and among_names
                and not (apart or above_header or " " in cells[0])
            ):
                line, advice = int(rows.lines[row]), "; say {} to leave it out, or {} to keep it"
                problem = f"line {line} ({cells[0]!r}) could be a title or a row with gaps"
                raise ask(problem, advice, Keyword("skip", line), Keyword("skip", line - 1))
            titles = row + 1
        elif len(cells) == width - 1 and not above_header:
            break
        elif len(cells) != width or 2 * len(filled) <= width:
            # Unless something sets it off, a short line may be a header that has lost cells.
            titles = row + 1 if apart or (above_header and len(cells) != width) else titles
        else:
            break
    return titles
