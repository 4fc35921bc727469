"""Find the rows of a table among lines of text: separator, comments, titles and empty rows."""

import csv
import re
import string
from collections import Counter
from dataclasses import dataclass, field, replace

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
_REMARK = ("#", '"# ', "```")
_PLAIN_START = list((string.ascii_letters + string.digits).encode())
_PROBE_CELLS = 1_500


@dataclass
class Rows:
    """The lines of a table that hold something, not yet cut into cells."""

    sep: str  # " " stands for any run of white space
    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # in the file, from 1
    comments: dict[int, str] = field(default_factory=dict)
    empty: list[int] = field(default_factory=list)

    def cells(self, row: int) -> list[str]:
        """Return the cells of one row."""
        return split(self.texts[row], self.sep)

    def after(self, count: int) -> "Rows":
        """Return all but the first rows."""
        return replace(self, texts=self.texts[count:], lines=self.lines[count:])

    def probe(self) -> list[list[str]]:
        """Return the cells of the first rows and of rows from all over."""
        count = max(2, min(50, _PROBE_CELLS // len(self.cells(-1)))) if self.texts else 1
        return [split(text, self.sep) for text in _spread(self.texts, count)]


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


def find_rows(lines: list[str], sep: str | None, skip: int, plain_csv: bool = False) -> Rows:
    """Sort lines into rows, comments and empty rows. ``plain_csv``: the name ends in .csv."""
    if skip < len(lines) and (hint := HINT.fullmatch(lines[skip])):
        sep, skip = sep or hint[1], skip + 1
    # Most lines plainly start a row. Only the others need a look.
    first = (every := np.array(lines, object)).astype("U2").view(np.uint32).reshape(-1, 2)
    plain = np.isin(first[:, 0], _PLAIN_START)
    plain |= np.isin(first[:, 0], list(b'"-')) & np.isin(first[:, 1], _PLAIN_START)
    plain &= np.array(['"' not in line or not line.count('"') % 2 for line in lines], bool)
    others = (skip + np.flatnonzero(~plain[skip:])).tolist()
    plain[others] = [bool(lines[at].strip()) and not lines[at].startswith(_REMARK) for at in others]
    filled = every[skip:][plain[skip:]].tolist()
    if filled and _NOT_A_TABLE.match(filled[0]):
        raise ValueError("this looks like JSON, HTML or a tree, not a table; export it as CSV")
    probe = _spread(filled, max(2, min(30, 50_000 // len(filled[-1])))) if filled else []
    rows = Rows(check_separator(sep) if sep else _find_separator(probe, plain_csv))
    sep, number, end = rows.sep, skip, len(lines)
    width = usual_width([len(split(line, sep)) for line in probe])
    padding = f' \t"-{sep}' if width > 1 else " \t"  # with dashes for a rule, or for no units
    while end > skip and not lines[end - 1].strip(" "):
        end -= 1
    for other in [*(at for at in others if at < end), end]:
        rows.texts += lines[number:other]
        rows.lines += range(number + 1, other + 1)
        if other < number or other == end:  # the first is within a quoted cell
            continue
        start = number = other + 1
        if not (text := lines[other]).strip(padding):
            rows.empty.append(start)
        elif text.lstrip().startswith(_REMARK) and not _is_row(text, sep, width, start):
            rows.comments[start] = text
        else:
            while '"' in text and text.count('"') % 2 and _ends_in_quotes(text, sep):
                if number == end or number - start > 100:
                    raise ValueError(f"line {start} opens a quote that is never closed")
                text, number = f"{text}\n{lines[number]}", number + 1
            rows.texts.append(text)
            rows.lines.append(start)
    if not rows.texts:
        raise ValueError("the file is empty" + (" but for comments" if rows.comments else ""))
    return rows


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


def _spread(lines: list[str], count: int) -> list[str]:
    return lines[:count] + lines[count :: max(1, len(lines) // count)]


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
    for row in range(min(len(rows.texts) - 1, 50) if width > 1 else 0):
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
                line, advice = rows.lines[row], "; say {} to leave it out, or {} to keep it"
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
