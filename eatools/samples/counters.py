"""Take out the columns that describe a table's rows: chains, draws, settings, weights, totals."""

import re
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools.samples.columns import Columns, as_list, is_plainly_sampled
from eatools.samples.names import CHAIN, DRAW, WEIGHT
from eatools.samples.table import TOTAL, UNNAMED, Table, distinct, is_count, is_whole, strangers

# Each group is the name of the coordinate that such a column becomes.
_ROLE = re.compile(
    r"\.?(?:(?P<chain>chain)|(?P<draw>iter|iteration|draw|sweep|step)"
    r"|(?P<k>k|n(?:um)?[._ ]?(?:clusters|components))|(?P<resolution>res|resolution)"
    r"|(?P<seed>(?:random[._ ]?)?seed|random[._ ]?state)|(?P<method>method|algorithm)"
    r"|(?P<run>run|rep|replicate|repeat|repetition|restart|trial|fold|bootstrap)"
    r"|(?P<none>sample|id|index|level_\d|row|(?-i:[Nn]o)\.?|#))"
    r"s?(?:__|[._ ]?(?:id|no|num|number))?",
    re.I,
)
_WEIGHT = re.compile(r"\.?(log[._ ]?w|(log[._ ]?)?weights?)", re.I)
_LOGARITHM = re.compile(r"(.*[._ ])?(log|ln)([._ ].*|w|weights?)?|lw", re.I)
_EXACT = 2**53
LOG_WEIGHT = "log_weight"  # until all files are joined, and can share one scale


def role(title: Any) -> str | None:
    """Return the coordinate that a title announces; "none" for a bare counter, id or total."""
    if match := _ROLE.fullmatch(str(title)):
        return match.lastgroup
    return "none" if UNNAMED.fullmatch(str(title)) or TOTAL.fullmatch(str(title)) else None


def take_counters(table: Table, columns: Columns | None) -> dict[str, np.ndarray]:
    """Turn the columns whose titles and values show them to be bookkeeping into coordinates.

    One that may as well be an element is asked about, unless ``columns`` settles it.
    """
    held, sampled = table.held if table.has_header else [], is_plainly_sampled(table)
    asked_for = {str(name) for name in as_list(columns)}
    # K is a sampler's own variable, and beside J a letter like any other.
    if sampled or any(title in ("j", "J") or title.endswith(".1") for title in held):
        asked_for |= {"k", "K"}
    found: dict[int, str] = {}
    for place, (at, title) in enumerate(zip(table.columns, held, strict=False)):
        if title and any(title == table.headings[earlier] for earlier in found):
            break  # a second "chain" is an element, and so is all that follows
        # Only in front does an empty title mark a level of an index.
        if title not in asked_for and (name := role(title)) and (title or place == len(found)):
            found[at] = name
    own, taken = table.name_column, {}
    if own is not None and table.index.name and (name := role(table.index.name)):
        taken[own] = name
    in_company = len({*found.values(), *map(role, table.index.names)} - {"none", None}) > 1
    for at, name in found.items():
        if (
            (in_company and name in (CHAIN, DRAW, "k"))
            or sampled
            or _is_bookkeeping(table, at, list(found))
        ):
            taken[at] = name
        elif columns is None and is_whole(np.nan_to_num(table.probe())):
            raise question(table, at, "may describe the samples or be an element")
    titles = listed(table.headings[at] for at in taken)
    table.drop_columns(list(taken), f"took {titles} to describe the samples")
    coords = {
        name: _coordinate(table, at) for at, name in reversed(taken.items()) if name != "none"
    }
    if CHAIN in coords and DRAW not in coords:
        coords[DRAW] = pd.Series(coords[CHAIN]).groupby(coords[CHAIN]).cumcount().to_numpy()
    return coords


def _coordinate(table: Table, at: int) -> np.ndarray:
    """Read a column as numbers if it can be; a gap is a spreadsheet's merged cell."""
    if table.words(at):
        return pd.Series(table.cells(at)).replace("", None).ffill().to_numpy()
    values = pd.Series(table.numbers(at)).ffill().to_numpy()
    return values.astype(np.int64) if is_whole(values) and abs(values).max() < _EXACT else values


def _is_bookkeeping(table: Table, at: int, titled: list[int]) -> bool:
    """Counters and settings are balanced or sorted, or else unlike labels."""
    values = _coordinate(table, at)
    others = np.setdiff1d(table.columns, titled)
    labels = table.numbers_at(table.top(), others)
    if not others.size:
        return False
    if len(table.headings[at]) == 1 and values.dtype != object:  # k must count the clusters
        cells = pd.DataFrame(table.cells_at(table.top(), others))
        return bool((cells.nunique(axis=1) == values[: len(cells)]).all())
    counts = pd.Series(values).value_counts()
    if values.dtype == object:
        unlike = set(values).isdisjoint(table.cells_at(table.top(), others).ravel().tolist())
        return unlike or counts.nunique() == 1
    unlike = values.dtype.kind == "f" or values.min() > np.nanmax(labels, initial=-np.inf)
    return bool(unlike or counts.nunique() == 1 or (np.diff(values) >= 0).all())


def question(table: Table, at: int, doubt: str) -> InputError:
    """Ask whether a column belongs to the data."""
    return InputError(
        f"{table.column(at)} {doubt}; remove it, choose the columns with ",
        *(Keyword("columns"), ", or take them all with ", Keyword("columns", "*")),
    )


def take_weights(table: Table, weights: str | None, columns: Columns | None) -> dict[str, Any]:
    """Take out the column named ``weights``. Only R's ``.log_weight`` is taken unasked."""
    held = table.held if table.has_header else []
    weights = ".log_weight" if weights is None and ".log_weight" in held else weights
    if weights is None:
        if columns is None and (title := next(filter(_WEIGHT.fullmatch, held), None)):
            raise InputError(
                f"the column {title!r} may be weights or an element; say ",
                *(Keyword("weights", title), ", or choose the elements with ", Keyword("columns")),
            )
        return {}
    if weights not in held:
        what = "column" if table.in_memory else "file or column"
        there = listed(held) or "unnamed"
        raise InputError(Keyword("weights", weights), f" names no {what}; the columns are {there}")
    at, logarithms = table.columns[held.index(weights)], bool(_LOGARITHM.fullmatch(weights))
    values = table.numbers(at)
    table.drop_columns([at], f"took {'log ' * logarithms}weights from {table.column(at)}")
    return {LOG_WEIGHT if logarithms else WEIGHT: values}


def check_no_counter(table: Table, first_is_data: bool, any_size: bool = False) -> None:
    """Ask about a column whose title says nothing, but whose values are unlike all the others.

    With ``any_size``, large values are no evidence.
    """
    if len(table.columns) < 2 or len(table.rows) < 3 or not (lone := strangers(table)).any():
        return
    values = np.nan_to_num(table.probe(), posinf=0, neginf=0)
    n_rows, highest, steps = len(values), values.max(axis=0), np.diff(values, axis=0)
    unique = (np.diff(np.sort(values, axis=0), axis=0) > 0).all(axis=0)
    even = unique & (steps == steps[0]).all(axis=0)
    suspects = lone & (even | (highest >= np.sort(highest)[-3:][0])) & (values % 1 == 0).all(axis=0)
    suspects[0] &= not first_is_data
    for at in np.flatnonzero(suspects)[:20]:
        column, rest = values[:, at], np.arange(len(highest)) != at
        rest &= ~unique if n_rows > 5 else True
        ceiling = highest[rest].max() if rest.any() else np.inf
        above = column[column > ceiling]
        large = (len(set(above)) > 4 and 2 * len(above) > n_rows) or (
            unique[at] and column.min() > 10 * (ceiling + 1)
        )
        counts = n_rows > 5 or (n_rows > 3 and is_count(column) and above.size > 0)
        if (even[at] and counts and rest.any()) or (large and not any_size):
            start = ", ".join(f"{value:g}" for value in column[:3])
            raise question(
                table, table.columns[at], f"({start}, ...) looks like a counter or an id"
            )


def drop_margins(table: Table, columns: Columns | None) -> None:
    """Leave out the totals and counters of a membership table, and ask about those unexplained."""
    asked_for = {str(name) for name in as_list(columns)}
    for at in table.columns if table.has_header else ():
        title = table.headings[at]
        if title in asked_for or not _is_margin(title):
            continue
        values = table.numbers(at)
        if (
            TOTAL.fullmatch(title)
            and _is_total(table, at)
            and ("total" in title.lower() or values.max() > 1)
        ):
            table.drop_columns([at], f"left out {table.column(at)}, of totals")
        elif not (values > 1).any():
            continue
        elif distinct(values) and not TOTAL.fullmatch(title):
            table.drop_columns([at], f"left out {table.column(at)}")
        elif columns is None:
            raise question(table, at, "may be a total or a counter, but its values do not show it")
    if columns is None and min(len(table.columns), len(table.rows)) > 3:
        at = np.nan_to_num(table.probe()).sum(axis=0).argmax()
        if (
            strangers(table)[at]
            and _is_total(table, at := table.columns[at])
            and table.numbers(at).max() > 1
        ):
            raise question(table, at, "is the sum of the others")


def _is_margin(title: str) -> bool:
    return len(title) > 1 and role(title) is not None


def _is_total(table: Table, at: int) -> bool:
    """Say whether a column adds up the others, or counts those that are not 0."""
    counted = [own for own in table.columns if own != at and not _is_margin(table.headings[own])]
    others = np.nan_to_num(table.numbers_at(table.top(), np.array(counted, int)))
    total = table.numbers(at)[: len(others)]
    return any(np.allclose(total, part.sum(axis=1)) for part in (others, others > 0))
