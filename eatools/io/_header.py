"""Tell a header from a first row of data, or ask."""

import re

import numpy as np

from eatools._asking import ask, either
from eatools._checks import listed
from eatools._errors import InputError
from eatools.io._numbers import is_identifier, is_number, number
from eatools.samples import NAME_TITLE, Kind, distinct, family, is_count, role

_TITLE = re.compile(r"class|label|group|cluster|time|block", re.I)
ENDS_QUOTED = re.compile(r'[^",;\t]"(?:[\s,;|]|"")*$')


def is_header(
    top: list[str], below: list[list[str]], kind: Kind, marks: frozenset[str], quoted: bool
) -> bool | None:
    """Judge the first row by those below; None if it could be either.

    ``quoted`` says that only the first row is, as R and spreadsheets mark text.
    """
    filled = [at for at, cell in enumerate(top) if cell or any(row[at] for row in below)]
    filled = filled[:100] + filled[100:][-100:]
    top, below = [top[at] for at in filled], [[row[at] for at in filled] for row in below]
    if not below:
        return distinct(top) and not any(map(is_number, top))
    values = {cell: _value(cell) for cell in set(top).union(*below)}
    numbers = {cell for cell, value in values.items() if not np.isnan(value)}
    columns = [
        [cell for cell in column if cell not in marks] for column in zip(*below, strict=True)
    ]
    numeric = [2 * sum(cell in numbers for cell in cells) > len(cells) for cells in columns]
    above_names = not numeric[0] or all(cell.isdecimal() for cell in columns[0])
    counts = is_count(np.array([values[cell] for cell in top[1:]]))
    if (
        not top[0]
        and len(top) > 1
        and distinct(top)
        and above_names
        and (counts or distinct(columns[0]))
    ):
        return True  # an empty corner, above the names or numbers of the rows
    over_numbers = [cell for cell, is_numeric in zip(top, numeric, strict=True) if is_numeric]
    words = [cell for cell in over_numbers if cell not in numbers and cell not in marks]
    if words and (
        2 * len(words) >= len(over_numbers) or (distinct(top) and words == top[: len(words)])
    ):
        return True
    if words and distinct(top):
        return any(map(is_identifier, words)) or None
    titled = NAME_TITLE.fullmatch(top[0]) or _TITLE.fullmatch(top[0]) or role(top[0])
    if titled and top[0] and top[0] not in columns[0] and distinct(top):
        return True
    if not any(numeric) or numbers.isdisjoint(top):
        return _words_are_header(top, columns, marks)
    if not numbers.issuperset(over_numbers):
        return False
    if quoted and distinct(top):
        return True
    if not numeric[0] and {family(top[0])} == set(map(family, columns[0])):
        return False  # r1 stands above r2 and r3
    body = [[cell for cell, keep in zip(row, numeric, strict=True) if keep] for row in below]
    return _numbers_are_header(over_numbers, body, values, kind)


def _value(cell: str) -> float:
    value = number(cell)
    return number(cell, ",") if np.isnan(value) else value


def _words_are_header(
    top: list[str], columns: list[list[str]], marks: frozenset[str]
) -> bool | None:
    """Names do not come back among the cells under them, and labels do."""
    below = set().union(*columns)
    present = [cell for cell in top if cell and (cell not in marks or distinct(top))]
    if not present:
        return False
    if not below.isdisjoint(present):
        if len(top) == 1 or not distinct(present):
            return False
        at_home = all(cell in cells for cell, cells in zip(top, columns, strict=True))
        return False if at_home and len(top) <= 3 else None
    letters = all(len(cell) == 1 for cell in (*present, *below)) and present != sorted(present)
    alike = letters or not set(map(family, below)).isdisjoint(map(family, present[1:]))
    return True if distinct(present) and not alike else None


def _numbers_are_header(
    cells: list[str], rows: list[list[str]], values: dict[str, float], kind: Kind
) -> bool | None:
    """Judge a first row of numbers by how unlike the others it is."""
    top = np.array([values[cell] for cell in cells])
    body = np.array([[values[cell] for cell in row] for row in rows])
    known, steps = body[np.isfinite(body)], np.diff(top)
    if not known.size or not np.isfinite(top).all() or len(top) == 1:
        return None if cells == ["0"] else False
    down = np.diff([top[0], *body[:5, 0]])
    if len(down) == 5 and down[0] > 0 and (down == down[0]).all():
        return False  # the first column counts on from the first row
    bare = all(cell.isdecimal() for cell in cells)  # as names are written, and floats are not
    n_pointed = sum(
        not cell.lstrip("-").isdecimal()
        for row in rows
        for cell in row
        if np.isfinite(values[cell])
    )
    pointed = (n_pointed + 0.5) / (known.size + 1)
    chance = (1 - pointed) ** len(top) if bare else 1.0
    if not bare and (top % 1 != 0).any() and not n_pointed:
        chance = pointed ** np.count_nonzero(top % 1)
    if not distinct(cells):
        return None if chance < 0.001 and np.ptp(top) else False
    rising = len(top) > 2 and bool((steps > 0).all())
    far = bare and len(top) > 2 and top.min() > 20 * max(np.abs(known).max(), 1)
    binary = kind == "membership" and np.isin(known, (0, 1)).all()
    if far or (chance < 0.002 and rising) or (binary and rising and top.max() > 1):
        return True
    if chance < 0.05 or (bare and (kind == "labels" or is_count(top) or cells in rows)):
        return None
    alone_rises = rising and len(top) > 5 and not (np.diff(body, axis=1) > 0).all(axis=1).any()
    outside = bare and (top.max() > 2 * known.max() + len(top) or top.min() > known.max() + 2)
    even = rising and np.allclose(steps, steps[0]) and ((kind == "values" and len(top) > 3) or bare)
    return None if alone_rises or outside or even else False


def header_question(line: int, top: list[str]) -> InputError:
    """Ask whether a line is a header."""
    choices = "a header of numbers or the first row of" if is_number(top[-1]) else "a header or"
    return ask(
        f"line {line} ({listed(top, 4)}) could be {choices} data",
        "; say which with {} or {}",
        *either("header"),
    )
