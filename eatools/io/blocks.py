"""Read files with one block on each line: REBUS files and GMT gene sets."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from eatools._checks import check_choice, check_count, listed
from eatools._errors import InputError, Keyword
from eatools.io._header import header_question
from eatools.io._numbers import MISSING, number
from eatools.io._rows import HINT, QUOTED, check_separator, left_out, split
from eatools.io._source import (
    Source,
    Sources,
    as_lines,
    each_source,
    is_workbook,
    naming,
    read_content,
    sheet_lines,
    source_name,
)
from eatools.samples import from_blocks
from eatools.samples.table import NAME_TITLE, distinct, family, is_count, reading

_Lines = dict[int, list[str]]  # line number -> cells
_COMMENT = re.compile(r"\s*(#[# ]|#$|```)")
_WEIGHTED = re.compile(r"(.+),\s*(\d*\.?\d+(?:e-?\d+)?)", re.I)
_WHOLE = re.compile(r"\d+(\.0)?")
_SIDES = {
    "rows": True,
    "sets": True,
    "columns": False,
    "members": False,
}  # whether lines are elements


def read_blocks(
    path: Sources,
    *,
    gmt: bool | None = None,
    descriptions: bool | None = None,
    block_weights: Source | Iterable[float] | None = None,
    element_weights: Source | None = None,
    elements: str | Iterable[str] | None = None,
    missing: str | None = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
    blocks_as_samples: bool = False,
    header: bool | None = None,
    index: bool | None = None,
    sep: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> xr.DataArray:
    """Read a file with the names of one block's elements on each line, as one sample.

    Names are text, ``NA`` and ``007`` included. Blank lines and comments are left out, and so
    are the header, row numbers and padding of a saved data frame; ``attrs["reading"]`` says so.

    Parameters
    ----------
    path : path, "-" for standard input, open file, or a list of them
        Several files are several samples.
    gmt : bool, optional
        Whether each line starts with the set's name and description. By default, whether the
        file's name ends in .gmt.
    descriptions : bool, optional
        Whether a GMT file has its descriptions. Needed when they look like members.
    block_weights : path or list of numbers, optional
        One weight for each block.
    element_weights : path, optional
        Occurrence numbers, laid out as the names are. Implies ``counts=True``.
    elements : "members", "sets" or a list of str, optional
        "sets" (or "rows") makes each line an element, and each name a block of the sets that hold
        it. A list gives all the elements, in order; by default, those that occur, sorted.
    missing : "absent" or "unobserved", optional
        What it means that one of several files lacks a name, as for :func:`from_blocks`.
    counts : bool, optional
        True counts a name as often as its line repeats it; by default it counts once.
        It also keeps the weights of Enrichr's ``GENE,0.5``.
    recurrence_base, blocks_as_samples
        As for :func:`from_blocks`.
    header, index : bool, optional
        Whether the first line is a header, and whether each line starts with its block's name.
    sep : str, optional
        By default white space, or tabs, commas or semicolons where the file plainly uses those.
    skip, sheet, encoding
        As for :func:`read_table`.

    Examples
    --------
    >>> from io import StringIO
    >>> dict(read_blocks(StringIO("a b\\nb c d\\n")).sizes)
    {'sample': 1, 'element': 4, 'block': 2}
    """
    sources = each_source(path)
    if len(sources) > 1 and (block_weights is not None or element_weights is not None):
        raise ValueError("files of weights go with one file of blocks, not with several")
    of_sets = isinstance(elements, str) and _SIDES[check_choice("elements", elements, _SIDES)]
    if of_sets and block_weights is not None:
        raise InputError(Keyword("block_weights"), " weighs the lines, which are now elements")
    samples: list[Any] = []
    sets: dict[Any, None] = {}
    notes: list[str] = []
    for source in sources:
        is_gmt = ".gmt" in _endings(source) if gmt is None else gmt
        with naming(source):
            lines = _read_lines(
                source, sep or ("\t" if is_gmt else None), skip or 0, sheet, encoding, notes
            )
            if is_gmt:
                if header:
                    del lines[min(lines)]
                names = _take_set_names(lines, descriptions)
            else:
                names = _take_margins(lines, header, index, skip is None, notes)
        lines = {at: [cell for cell in cells if cell] for at, cells in lines.items()}
        blocks: list[Any] = (
            _without_weights(lines, counts, notes) if is_gmt else list(lines.values())
        )
        if element_weights is not None:
            blocks = _with_occurrences(lines, element_weights)
        sample = blocks if names is None else dict(zip(names, blocks, strict=True))
        if of_sets:
            by_name = dict(zip(names or lines, blocks, strict=True))
            sample, sets = _turned_round(by_name), sets | dict.fromkeys(by_name)
        samples.append(sample)
    if isinstance(block_weights, str | os.PathLike) or hasattr(block_weights, "read"):
        block_weights = read_weights(block_weights)  # type: ignore[arg-type]
    return from_blocks(
        samples,
        elements=(sets or None) if isinstance(elements, str) else elements,
        missing=missing,
        block_weights=None if block_weights is None else [block_weights],
        counts=element_weights is not None if counts is None else counts,
        recurrence_base=recurrence_base,
        blocks_as_samples=blocks_as_samples,
    ).assign_attrs(reading(notes))


def _turned_round(sets: dict[Any, Any]) -> dict[str, dict[Any, float]]:
    """Give each member the block of the sets that hold it."""
    blocks: dict[str, dict[Any, float]] = defaultdict(dict)
    for name, members in sets.items():
        for member, amount in Counter(members).items():
            blocks[member][name] = amount
    return dict(sorted(blocks.items()))


def _endings(source: Source) -> list[str]:
    return re.findall(r"\.\w+", os.path.basename(source_name(source)).lower())[-2:]


def _read_lines(
    source: Source,
    sep: str | None,
    skip: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> _Lines:
    skip = check_count("skip", skip, 0)
    content = read_content(source)
    if is_workbook(content):
        text, sep = sheet_lines(content, sheet), "\t"
    else:
        text = as_lines(content, encoding, source)
    kept = {at: line for at, line in enumerate(text[skip:], skip + 1) if line.strip()}
    comments = [at for at, line in kept.items() if _COMMENT.match(line)]
    # #genes is a comment, unless names such as hashtags start with # in other places too.
    if sum(line.count("#") for at, line in kept.items() if at not in comments) == 1:
        comments += [at for at, line in kept.items() if line.startswith("#") and at not in comments]
    for at in comments:
        del kept[at]
    if hint := HINT.fullmatch(kept.get(skip + 1, "")):
        sep, kept[skip + 1] = sep or hint[1], ""
    sep = check_separator(sep) if sep else _find_separator(list(kept.values()), _endings(source))
    lines = {
        at: line.split(None if sep == " " else sep) if line.count('"') % 2 else split(line, sep)
        for at, line in kept.items()
    }
    if notes is not None:
        notes += left_out(sorted(comments), "comment")
    if not (lines := {at: cells for at, cells in lines.items() if any(cells)}):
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
    spaced = (cell for line in several for cell in line.split(sep) if len(cell.split()) > 1)
    if (example := next(spaced, None)) is None:
        return sep
    name = {"\t": "tab", ";": "semicolon", ",": "comma"}[sep]
    raise InputError(
        f"{example.strip()[:40]!r} could be one name or several; say ",
        *(Keyword("sep", name), " or ", Keyword("sep", "space")),
    )


def _take_margins(
    lines: _Lines, header: bool | None, index: bool | None, titles: bool, notes: list[str]
) -> list[str] | None:
    """Remove what a data frame adds around its blocks, and return their names if it gave any."""
    first, *others = lines
    top, rows = lines[first], [lines[at] for at in others]
    widths = set(map(len, rows))
    cornerless = widths == {len(top) + 1}  # as R's write.table leaves it
    numbered = len(rows) > 1 and is_count(np.array([number(row[0]) for row in rows]))
    titled = len(top) > 1 and widths == {len(top)} and (not top[0] or NAME_TITLE.fullmatch(top[0]))
    heads = top[1:] if titled else top
    alone = set(top).isdisjoint(cell for row in rows for cell in row if cell)
    series = len(set(map(family, heads))) == 1 < len(heads) and is_count(
        np.array([number(re.sub(r"^\D+", "", x)) for x in heads])
    )
    series = series and (widths == {len(top)} or (cornerless and numbered))
    if header is None:
        corner = (
            bool(titled)
            and not top[0]
            and distinct([row[0] for row in rows])
            and all(row[0] for row in rows)
        )
        unlike = family(heads[0]) not in {family(cell) for row in rows for cell in row}
        header = corner or (
            series
            and (
                unlike
                or (numbered and bool(titled or cornerless))
                or (alone and not all(rows[-1] + rows[0]))
            )
        )
        if (
            not header
            and series
            and any(not cell or cell in MISSING for row in rows for cell in row)
        ):
            raise header_question(first, top)
    if header:
        if not rows:
            raise ValueError("the file has a header but no blocks")
        notes.append(f"left out the header on line {first}")
        del lines[first]
    elif titles and alone and len(rows) > 1:
        if others[0] > first + 1 and others[1] == others[0] + 1:
            raise InputError(
                *(f"line {first} could be a title or a block; say ", Keyword("skip", first)),
                *(" to leave it out, or ", Keyword("skip", 0), " to keep it"),
            )
        if not distinct([cell for row in rows for cell in set(row) if cell]):
            notes.append(
                f"took line {first} ({listed(filter(None, top), 3)}) for a block, though no "
                "other shares a name with it"
            )
    names = None
    if index or (index is None and header and (titled or (cornerless and numbered))):
        names = _unique([cells.pop(0) for cells in lines.values()])
    _tidy_members(lines, notes)
    return names


def _tidy_members(lines: _Lines, notes: list[str]) -> None:
    """Undo the padding of a ragged frame, and the floats that it makes of whole numbers."""
    rows = list(lines.values())
    members = set().union(*rows)
    for mark in sorted(members & {"NA", "NaN", "nan", "<NA>", "None", "NULL", "#N/A"}):
        trailing = all(set(row[row.index(mark) :]) == {mark} for row in rows if mark in row)
        if trailing and len(set(map(len, rows))) == 1 and any(row.count(mark) > 1 for row in rows):
            notes.append(f"left out {mark!r}, which pads the lines")
            rows = [[cell for cell in row if cell != mark] for row in rows]
            members.remove(mark)
        else:
            notes.append(f"took {mark!r} for a name")
    if all(_WHOLE.fullmatch(name) for name in members if name):
        rows = [[cell.removesuffix(".0") for cell in row] for row in rows]
    lines.update(zip(lines, rows, strict=True))


def _unique(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered


def _take_set_names(lines: _Lines, descriptions: bool | None) -> list[str]:
    """Remove the name and description from each line of a GMT file, and return the names."""
    for at in [at for at, cells in lines.items() if len(cells) < 2][:1]:
        raise ValueError(
            f"line {at} is not a gene set: GMT has a name, a description and the members, "
            "with tabs between them"
        )
    if descriptions is None and _look_like_members(list(lines.values())):
        raise InputError(
            f"the second cells ({listed([cells[1] for cells in lines.values()], 3)}) look like ",
            *("members, where GMT has descriptions; say ", Keyword("descriptions", False)),
            *(" if they are members, or ", Keyword("descriptions", True), " if not"),
        )
    names = _unique([cells[0] for cells in lines.values()])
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
    coded = all(re.search("[A-Z0-9]", name) for name in seconds)
    return not seconds.isdisjoint(members) or (
        varied and coded and shapes(seconds) <= shapes(members)
    )


def _without_weights(lines: _Lines, counts: bool | None, notes: list[str]) -> list[Any]:
    """Split Enrichr's ``GENE,1.0``, keeping the weights only as occurrence numbers."""
    blocks: list[Any] = list(lines.values())
    for at, cells in enumerate(blocks):
        if cells and "," in cells[0] and all(found := list(map(_WEIGHTED.fullmatch, cells))):
            pairs = {match[1]: float(match[2]) for match in found if match}
            blocks[at] = pairs if counts else list(pairs)
            notes += [] if counts else ["left out the members' weights"]
    return blocks


def _numbers_by_line(source: Source) -> dict[int, list[float]]:
    lines = _read_lines(source, " ")
    return {at: [_weight(cell, at) for cell in cells if cell] for at, cells in lines.items()}


def _weight(cell: str, line: int) -> float:
    value = number(cell, "")
    if math.isnan(value) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        value = number(cell, ",")
    if not 0 <= value < math.inf:
        raise ValueError(f"line {line}: {cell!r} is not a weight, a plain number of at least 0")
    return value


def read_weights(source: Source) -> np.ndarray:
    """Read a file that holds only weights, one on each line or all on one."""
    with naming(source):
        lines = _numbers_by_line(source)
        crowded = [at for at, numbers in lines.items() if len(numbers) > 1]
        if crowded and len(lines) > 1:
            raise ValueError(f"line {crowded[0]} has several weights, where one is expected")
    return np.concatenate(list(lines.values()))


def _with_occurrences(lines: _Lines, source: Source) -> list[dict[str, float]]:
    blocks = []
    with naming(source):
        weights = _numbers_by_line(source)
        if len(weights) != len(lines):
            raise ValueError(
                f"there are {len(weights):,} lines of weights for {len(lines):,} blocks"
            )
        for names, (at, numbers) in zip(lines.values(), weights.items(), strict=True):
            if len(numbers) != len(names):
                raise ValueError(f"line {at} has {len(numbers):,} weights for {len(names):,} names")
            block = dict.fromkeys(names, 0.0)
            for name, value in zip(names, numbers, strict=True):
                block[name] += value
            blocks.append(block)
    return blocks
