"""Cut a file of blocks into names, and take off what is no member: headers, padding, set names."""

import os
import re
from collections import Counter
from itertools import groupby

import numpy as np

from eatools._asking import ask, either
from eatools._checks import listed
from eatools._errors import Keyword
from eatools.io._header import header_question
from eatools.io._numbers import number
from eatools.io._rows import HINT, QUOTED, check_separator, left_out, split
from eatools.io._source import (
    Source,
    is_workbook,
    plain_text,
    read_content,
    sheet_text,
    source_name,
)
from eatools.samples import NAME_TITLE, distinct, family, is_count

Lines = dict[int, list[str]]  # line number -> cells
_COMMENT = re.compile(r"\s*(#[# ]|#$|```)")
_PADDING = {"NA", "NaN", "nan", "<NA>", "None", "NULL", "#N/A", "-"}


def endings(source: Source) -> list[str]:
    """Return the last two endings of a file's name."""
    return re.findall(r"\.\w+", os.path.basename(source_name(source)).lower())[-2:]


def read_lines(
    source: Source,
    notes: list[str],
    sep: str | None,
    skip: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Lines:
    """Return the cells of each line that has any."""
    if is_workbook(content := read_content(source)):
        text, sep = sheet_text(content, sheet).split("\n"), "\t"
    else:
        text = plain_text(content, encoding, source).split("\n")
    kept = {at: line for at, line in enumerate(text[skip:], skip + 1) if line.strip()}
    rest = {at: line for at, line in kept.items() if not _COMMENT.match(line)}
    # #genes is a comment too, unless names start with # in other places, as hashtags do.
    if not any(re.search(r"[\s,;]#", line) for line in rest.values() if "#" in line):
        rest = {at: line for at, line in rest.items() if not line.startswith("#")} or rest
    notes += left_out([at for at in kept if at not in rest], "comment")
    if hint := HINT.fullmatch(rest.get(skip + 1, "")):
        sep, rest[skip + 1] = sep or hint[1], ""
    sep = check_separator(sep) if sep else _find_separator(list(rest.values()), endings(source))
    lines = {}
    for at, line in rest.items():
        cells = line.split(None if sep == " " else sep) if line.count('"') % 2 else split(line, sep)
        if any(cells):
            lines[at] = cells
    if not lines:
        raise ValueError("the file is empty")
    return lines


def _find_separator(lines: list[str], endings: list[str]) -> str:
    """Choose white space, unless most lines of several names have another separator."""
    lines = [QUOTED.sub("q", line).strip() for line in lines[:1000]]
    several = [line for line in lines if re.search(r"[\s,;]", line)]
    sep = max("\t;,", key=lambda sep: sum(sep in line for line in several))
    uses = sum(sep in line for line in several)
    if ".csv" in endings or ".tsv" in endings:
        return sep if uses else " "
    if not uses or (sep != "\t" and 2 * uses < len(several)):
        return " "
    several = several[len(several) > 2 and sep not in lines[0] and lines[0] in several :]  # a title
    spaced = (cell for line in several for cell in line.split(sep) if len(cell.split()) > 1)
    if (example := next(spaced, None)) is None:
        return sep
    name = {"\t": "tab", ";": "semicolon", ",": "comma"}[sep]
    problem = f"{example.strip()[:40]!r} could be one name or several"
    raise ask(problem, "; say {} or {}", Keyword("sep", name), Keyword("sep", "space"))


def take_margins(
    lines: Lines, notes: list[str], header: bool | None, index: bool | None
) -> list[str] | None:
    """Remove what a data frame adds around its blocks, and return their names if it gave any."""
    if index is not False and (names := _take_joined(lines, notes, header)):
        return names
    if header is index is None:
        _check_not_pairs(list(lines.values())[1:])
    if header is not False and not index and (names := _take_columns(lines, notes, header)):
        return names
    top, *rows = lines.values()
    widths, firsts, below = set(map(len, rows)), [row[0] for row in rows], set().union(*rows)
    cornered = widths == {len(top)} and len(top) > 1 and bool(NAME_TITLE.fullmatch(top[0] or "id"))
    cornerless = widths == {len(top) + 1} and is_count(np.array(list(map(number, firsts))))
    named = (cornered or cornerless) and distinct(firsts) and all(firsts)
    if header is None:
        titles = top[cornered:]
        counted = is_count(np.array([number(re.sub(r"^\D+", "", title)) for title in titles]))
        series = counted and len(titles) > 1 and (widths == {len(top)} or cornerless)
        padded = not below.isdisjoint({"", *_PADDING})
        unlike = family(titles[0]) not in set(map(family, below)) or (
            padded and below.isdisjoint(top)
        )
        header = (named and (not top[0] or (series and len(rows) > 1))) or (series and unlike)
        if series and padded and not header:
            raise header_question(min(lines), top)
    if header:
        if not rows:
            raise ValueError("the file has a header but no blocks")
        notes.append(f"left out the header on line {min(lines)}")
        del lines[min(lines)]
    if index is None:
        index = named if header else _starts_with_row_numbers(list(lines.values()), notes)
    names = unique([cells.pop(0) for cells in lines.values()]) if index else None
    _undo_padding(lines, notes)
    return names


def _take_joined(lines: Lines, notes: list[str], header: bool | None) -> list[str] | None:
    """Open up a table of names and lists, such as ``TP53/ATM`` or ``['TP53', 'ATM']``."""
    if set(map(len, lines.values())) != {2} or not distinct([row[0] for row in lines.values()]):
        return None
    sep = max(",;|/", key=lambda sep: sum(sep in row[1] for row in lines.values()))
    lists = {
        at: [name.strip(" '\"") for name in row[1].strip("[]{}").split(sep)]
        for at, row in lines.items()
    }
    top, *rest = lists.values()
    members = [name for row in rest for name in row]
    if 2 * sum(len(row) > 1 for row in rest) <= len(rest) or distinct(top + members):
        return None
    if any(sep in row[0] for row in lines.values()):  # then it is a part of names
        return None
    if header or (header is None and len(top) == 1 and top[0] not in members):
        notes.append(f"left out the header on line {min(lines)}")
        del lines[min(lines)]
    notes.append(f"took the first cells for names, and cut the second at {sep!r}")
    names = [row[0] for row in lines.values()]
    lines.update({at: lists[at] for at in lines})
    return names


def _check_not_pairs(rows: list[list[str]]) -> None:
    """Refuse a table with a line for each member of each set, the sets one after another."""
    if len(rows) < 6 or set(map(len, rows)) not in ({2}, {3}):
        return
    *numbers, one, other = zip(*rows, strict=True)
    if not set(one).isdisjoint(other) or not all(x.isdecimal() for own in numbers for x in own):
        return
    if any(1 < len(set(x)) == len(list(groupby(x))) <= len(x) / 2 for x in (one, other)):
        problem = "this looks like a long table, with a line for each member of each set"
        advice = "; from_long takes those. If each line is a block, say {} or {}"
        raise ask(problem, advice, *either("header"))


def _take_columns(lines: Lines, notes: list[str], header: bool | None) -> list[str] | None:
    """Turn round lists that stand in columns under their names, which end at different heights."""
    top, *rows = lines.values()
    if len(rows) < 2 or set(map(len, rows)) != {len(top)}:
        return None
    numbered = not top[0] and is_count(np.array([number(row[0]) for row in rows]))
    names, cells = top[numbered:], np.array(rows, object)[:, int(numbered) :]
    if len(set(map(family, names))) < 2 or not all(names) or NAME_TITLE.fullmatch(names[0]):
        return None
    gaps = np.isin(cells, ["", *_PADDING])
    if not distinct(names) or not set(names).isdisjoint(cells.flat) or (gaps[:-1] > gaps[1:]).any():
        return None
    if not (numbered or header or (gaps[:, :-1] > gaps[:, 1:]).any()):
        if gaps.any():
            problem = f"line {min(lines)} ({listed(names, 3)}) could name lists in the columns"
            raise ask(problem, "; say {} if so, or {} if each line is a block", *either("header"))
        return None
    if not gaps.any() and len(names) < 3:  # pairs, such as set and member
        return None
    notes.append("took each column for a block")
    lines.clear()
    lines.update(enumerate(np.where(gaps, "", cells).T.tolist(), 1))
    _undo_padding(lines, notes)
    return names


def _starts_with_row_numbers(rows: list[list[str]], notes: list[str]) -> bool:
    firsts, members = [row[0] for row in rows], set().union(*(row[1:] for row in rows)) - {""}
    counted = len(rows) > 2 and is_count(np.array(list(map(number, firsts))))
    if not counted or len(set(map(len, rows))) > 1 or not members or not members.isdisjoint(firsts):
        return False
    if any(name[0].isdigit() for name in members):
        advice = "; say {} if they number the blocks, or {} if they are members"
        raise ask(f"the lines start with {listed(firsts, 3)}", advice, *either("index"))
    notes.append("left out a column of row numbers")
    return True


def _undo_padding(lines: Lines, notes: list[str]) -> None:
    """Undo the padding of a ragged frame, and the floats that it makes of whole numbers."""
    rows = list(lines.values())
    members, rectangular = set().union(*rows), len(set(map(len, rows))) == 1
    for mark in sorted(members & _PADDING):
        trailing = all(set(row[row.index(mark) :]) == {mark} for row in rows if mark in row)
        if rectangular and trailing and sum(row.count(mark) for row in rows) > 1:
            notes.append(f"left out {mark!r}, which pads the lines")
            rows, members = [[x for x in row if x != mark] for row in rows], members - {mark}
        else:
            notes.append(f"took {mark!r} for a name")
    if all(re.fullmatch(r"(\d+(\.0)?)?", name) for name in members - _PADDING):
        rows = [[cell.removesuffix(".0") for cell in row] for row in rows]
    lines.update(zip(lines, rows, strict=True))


def check_title(lines: Lines, notes: list[str]) -> None:
    """Name a first line that shares no name with the rest, and ask if it stands apart too."""
    first, *others = lines
    below = [cell for at in others for cell in set(lines[at]) if cell]
    firsts = [cells[0] for cells in lines.values()]
    rest = [cell for cells in lines.values() for cell in set(cells[1:]) if cell]
    if len(others) > 1 and distinct(firsts) and not distinct(rest) and set(firsts).isdisjoint(rest):
        notes.append(f"took the first cells ({listed(firsts, 3)}) for members, though none recurs")
    if len(others) < 2 or not set(lines[first]).isdisjoint(below):
        return
    if len(lines[first]) == 1 and " " in lines[first][0] and " " not in "".join(below):
        notes.append(f"left out the title {lines.pop(first)[0][:40]!r}")
    elif others[0] > first + 1 and others[1] == others[0] + 1:
        advice = "; say {} to leave it out, or {} to keep it"
        raise ask(
            f"line {first} could be a title or a block",
            advice,
            Keyword("skip", first),
            Keyword("skip", 0),
        )
    elif not distinct(below) or len(lines[first]) == 1:
        names = listed(filter(None, lines[first]), 3)
        notes.append(f"took line {first} ({names}) for a block, though no other has those names")


def unique(names: list[str]) -> list[str]:
    """Number the names that come again."""
    seen, numbered = Counter[str](), []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered


def take_set_names(lines: Lines, descriptions: bool | None) -> list[str]:
    """Remove the name and description from each line of a GMT file, and return the names."""
    if short := [at for at, cells in lines.items() if len(cells) < 2]:
        raise ValueError(
            f"line {short[0]} is not a gene set: GMT has a name, a description and the members, "
            "with tabs between them"
        )
    if descriptions is None and _look_like_members(rows := list(lines.values())):
        problem = f"the second cells ({listed([row[1] for row in rows], 3)}) look like members"
        advice = "; say {} if they are descriptions, as in most GMT files, or {} if not"
        raise ask(problem, advice, *either("descriptions"))
    names = unique([cells[0] for cells in lines.values()])
    for cells in lines.values():
        del cells[: 1 if descriptions is False else 2]
    if not any(any(cells) for cells in lines.values()):
        raise ValueError("no gene set has members after its name and description")
    return names


def _look_like_members(rows: list[list[str]]) -> bool:
    """Say whether the second cells recur as members, or are varied and spelt as those are."""
    seconds, members = {row[1] for row in rows}, set().union(*(row[2:] for row in rows))
    if "" in seconds or seconds <= {"na", "NA"} or any(row[0] == row[1] for row in rows):
        return False

    def shapes(names: set[str]) -> set[str]:
        return {re.sub("[a-z]+", "a", re.sub("[A-Z][A-Z0-9-]*|[0-9]+", "A", x)) for x in names}

    kinds = set(map(family, seconds))
    varied = len(kinds) > 1 or len(rows) == 1 or kinds <= set(map(family, members))
    coded = varied and all(re.search("[A-Z0-9]", name) for name in seconds)
    return not seconds.isdisjoint(members) or (coded and shapes(seconds) <= shapes(members))
