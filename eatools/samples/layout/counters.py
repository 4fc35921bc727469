"""Take out the columns that describe a table's rows: chains, draws, settings, weights, totals."""

import re
from typing import Any

import numpy as np
import pandas as pd

from eatools._asking import ask
from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools.samples.layout.columns import is_plainly_sampled, named_outright
from eatools.samples.layout.row_names import TOTAL, UNNAMED, first_column_question, is_total
from eatools.samples.layout.table import (
    FrameTable,
    Table,
    are_fractions,
    distinct,
    family,
    is_count,
    is_whole,
    matches,
)
from eatools.samples.names import CHAIN, DRAW, WEIGHT

LOG_WEIGHT = "log_weight"  # until all files are joined, and can share one scale
# Each group is the name of the coordinate that such a column becomes.
_ROLE = re.compile(
    r"(?P<k>k|n(?:um)?[._ ]?(?:clust(?:ers)?|components))|(?:\.|mcmc[._ ]?)?(?:"
    r"(?P<chain>chains?|(?-i:walker))|(?P<draw>iter|iterations?|draw|sweep|step|epoch)"
    r"|(?P<seed>(?:r|rng|rand|random)?[._ ]?seeds?|random[._ ]?state)"
    r"|(?P<resolution>res|resolution)|(?P<method>method|algorithm)"
    r"|(?P<run>run|rep|replica|replicate|repeat|repetition|restart|trial|fold|bootstrap|init"
    r"|simulation|subsample|resample|imputation|(?-i:sim|boot|particle))"
    r"|(?P<none>sample|id|idx|index|level_\d|row|#|(?-i:[Nn]o\.?|n_[a-z]{4,}|thin)"
    r"|accept(?:ed)?|converged|diverg(?:ent|ing)|warm[._]?up|log[._]?(?:lik(?:elihood)?|post)))"
    r"(?:__|[._ ]?(?:id|idx|index|no|num|number))?",
    re.I,
)
_WEIGHT = re.compile(r"\.?(log[._ ]?w|(log[._ ]?)?weights?|(?-i:count|freq|frequency))", re.I)
_LOGARITHM = re.compile(r"(.*[._ ])?(log|ln)([._ ].*|w|weights?|lik.*|p|prob)?|l(w|weights?)", re.I)
_TIME = re.compile(r"t|(time|day|hour|minute|week|month|year|step).*", re.I)


def role(title: Any) -> str | None:
    """Return the coordinate that a title announces; "none" for a bare counter, id or total."""
    if match := _ROLE.fullmatch(str(title)):
        return match.lastgroup
    return "none" if UNNAMED.fullmatch(str(title)) or TOTAL.fullmatch(str(title)) else None


def _question(table: Table, at: int, doubt: str) -> InputError:
    advice = "; remove it, choose the columns with {}, or take them all with {}"
    return ask(f"{table.column(at)} {doubt}", advice, Keyword("columns"), Keyword("columns", "*"))


def _titled(table: Table) -> dict[int, str]:
    """Give the role of each column whose title announces one, unless it was asked for by name."""
    held, found, exempt = table.held, dict[int, str](), named_outright(table)
    # K is a sampler's own variable, and beside J a letter like any other.
    if is_plainly_sampled(table) or any(x in ("j", "J") or x.endswith(".1") for x in held):
        exempt |= {"k", "K"}
    for place, (at, title) in enumerate(zip(table.columns.tolist(), held, strict=True)):
        if title and any(title == table.headings[earlier] for earlier in found):
            break  # a second "chain" is an element, and so is all that follows
        # Only in front does an empty title mark a level of an index.
        if title not in exempt and (name := role(title)) and (title or place == len(found)):
            found[at] = name
    return found


def take_counters(table: Table) -> dict[str, np.ndarray]:
    """Turn the columns whose titles and values show them to be bookkeeping into coordinates."""
    found, taken = _titled(table), {}
    unchosen = table.said.columns is None and table.said.variable is None
    if table.name_column is not None and (name := role(table.names.name)):
        taken[table.name_column] = name
    in_company = len({*found.values(), *map(role, table.names.names)} - {"none", None}) > 1
    others = np.setdiff1d(table.columns, list(found))
    for at, name in found.items():
        plain = is_plainly_sampled(table) or (in_company and name in (CHAIN, DRAW, "k"))
        if others.size and (plain or _is_bookkeeping(table, at, name, others)):
            taken[at] = name
        elif unchosen and not are_fractions(table.probe()).any():
            raise _question(table, at, "may describe the samples or be an element")
    # Levels of an index stand together in front, and may have any title.
    ahead = others[others < max(taken, default=0)]
    if unchosen and 0 < len(ahead) < min(4, len(others) - 1, len(table.rows) - 2):
        levels = [pd.Series(table.cells(at)).value_counts() for at in ahead]
        if all(len(counts) > counts.nunique() == 1 for counts in levels) and not is_plainly_sampled(
            table
        ):
            raise _question(table, ahead[0], "may describe the samples or be an element")
    titles = listed(table.headings[at] or f"column {at + 1}" for at in taken)
    table.drop_columns(list(taken), f"took {titles} to describe the samples")
    for at, name in taken.items():
        if name == "none" and re.fullmatch(
            "n_.*[^_]", table.headings[at]
        ):  # a setting of its own name
            taken[at] = table.headings[at]
    coords = {name: _values(table, at) for at, name in reversed(taken.items()) if name != "none"}
    if CHAIN in coords and DRAW not in coords:
        coords[DRAW] = pd.Series(coords[CHAIN]).groupby(coords[CHAIN]).cumcount().to_numpy()
    return coords


def take_counter_rows(table: Table) -> dict[str, np.ndarray]:
    """Do as :func:`take_counters` for a table that has been turned round."""
    names = table.names if table.names.inferred_type == "string" else []
    found = [row for row in matches(_ROLE, names) if names[row].islower()]
    if not found or table.said.columns is not None:
        return {}
    rows = np.union1d(found, range(min(len(names), 200)))
    frame = pd.DataFrame(
        table.cells_at(table.rows[rows], table.columns).T, columns=table.names[rows]
    )
    turned = FrameTable(frame, table.said)
    turned.marks, turned.across = table.marks, "row"
    coords = take_counters(turned)
    unwanted = np.isin(range(len(names)), np.delete(rows, turned.columns))
    table.drop_rows(unwanted, f"the rows {listed(table.names[unwanted])}, which describe samples")
    return coords


def _values(table: Table, at: int) -> np.ndarray:
    """Read a column as numbers if it can be; a gap is a spreadsheet's merged cell."""
    cells = table.cells(at) if table.words(at) else table.numbers(at)
    values = cells[
        np.maximum.accumulate(
            np.arange(len(cells)) * ~pd.Series(cells).isin(["", np.nan, None]).to_numpy()
        )
    ]
    whole = values.dtype.kind == "f" and is_whole(values) and abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values


def _is_bookkeeping(table: Table, at: int, name: str, others: np.ndarray) -> bool:
    """Counters and settings are unlike the labels, or else balanced or sorted."""
    values, cells = _values(table, at), table.cells_at(table.top, others)
    if name == "k" and values.dtype.kind == "i":  # it counts the clusters, or caps them
        found = [len({x for x in row if not pd.isna(x)} - table.marks) for row in cells]
        spare = values[: len(cells)] - found
        rising = len(set(values)) > 3 and (np.diff(values) >= 0).all()
        mostly = len(spare) > 5 and np.median(spare) == 0
        if not spare.any() or (spare.min() >= 0 and (rising or mostly)):
            return True
        if len(table.headings[at]) == 1:
            return False
    if values.dtype.kind == "i":
        unlike = values.min() > np.nanmax(table.numbers_at(table.top, others), initial=-np.inf)
    else:
        unlike = set(table.cells(at)).isdisjoint(cells.ravel().tolist())
    counts = pd.Series(values).value_counts()
    orderly = counts.nunique() == 1 or pd.Index(values).is_monotonic_increasing
    return bool(unlike or (orderly and (len(counts) > 1 or name == CHAIN)))


def take_weights(table: Table) -> dict[str, np.ndarray]:
    """Take out the column of weights. Only R's ``.log_weight`` is taken unasked."""
    held = table.held
    if (title := table.said.weights or ".log_weight") in held:
        at, logarithms = table.columns[held.index(title)], bool(_LOGARITHM.fullmatch(title))
        table.drop_columns([at], f"took {'log ' * logarithms}weights from {table.column(at)}")
        if not logarithms and (table.numbers(at) < 0).any():
            raise ValueError(
                f"{table.column(at)} has negative weights; call it log_weight if they are logs"
            )
        return {LOG_WEIGHT if logarithms else WEIGHT: table.numbers(at)}
    if table.said.weights is not None:
        what = "column" if table.in_memory else "file or column"
        raise InputError(Keyword("weights", title), f" names no {what}; there are {listed(held)}")
    doubtful = [] if table.said.columns is not None else list(filter(_WEIGHT.fullmatch, held))
    if doubtful and table.said.kind == "labels":
        problem = f"the column {doubtful[0]!r} may be weights or an element"
        advice = "; say {}, or choose the elements with {}"
        raise ask(problem, advice, Keyword("weights", doubtful[0]), Keyword("columns"))
    return {}


def drop_margins(table: Table) -> None:
    """Leave out the totals and counters of a membership table, and ask about those unexplained."""
    found = [at for at in _titled(table) if len(table.headings[at]) > 1]
    rest = np.setdiff1d(table.columns, found)

    def adds_up(at: int) -> bool:  # the others, or just those that are not 0
        others = np.nan_to_num(table.numbers_at(table.top, rest[rest != at]))
        total = table.numbers(at)[: len(others)]
        return any(np.allclose(total, part.sum(axis=1)) for part in (others, others > 0))

    for at in found:
        title, values = table.headings[at], table.numbers(at)
        total, binary = TOTAL.fullmatch(title), not (values > 1).any()
        if (
            (adds_up(at) and is_total(title, values))
            if total
            else (distinct(values) and not binary)
        ):
            table.drop_columns([at], f"left out {table.column(at)}{', of totals' * bool(total)}")
        elif not binary and table.said.columns is None:
            raise _question(table, at, "may be a total or a counter, but its values do not show it")
    if table.said.columns is not None or min(len(table.columns), len(table.rows)) < 3:
        return
    at = table.columns[largest := np.nansum(table.probe(), axis=0).argmax()]
    if table.numbers(at).max() > 1 and table.strangers()[largest] and adds_up(at):
        raise _question(table, at, "is the sum of the others")
    if table.names.dtype == object:
        values = np.nan_to_num(table.numbers_at(table.rows, table.columns[:50]))
        if values[-1].max() > 1 and np.allclose(values.sum(axis=0), 2 * values[-1]):
            problem = f"the row {table.names[-1]!r} is the sum of the others"
            raise ask(problem, "; remove it, or keep it with {}", Keyword("columns", "*"))


def check_no_counter(table: Table, first_only: bool = False) -> None:
    """Ask about a column whose title says nothing, but whose values are unlike all the others."""
    if min(len(table.columns), len(table.rows)) < 2 or not (lone := table.strangers()).any():
        return
    said, values = table.said, table.probe()
    unnamed = table.name_column is None and table.columns[0] == 0 and not table.in_memory
    if unnamed and said.index is None and lone[0]:
        _check_first_column(table, values)
    if first_only:
        return
    lone[0] &= said.index is not False
    n_rows, values = len(values), np.nan_to_num(values, posinf=0, neginf=0)
    highest, steps = values.max(axis=0), np.diff(values, axis=0)
    unique: Any = (np.diff(np.sort(values, axis=0), axis=0) > 0).all(axis=0)
    even = unique & (steps == steps[0]).all(axis=0)
    suspects = (
        lone & (even | (highest >= np.sort(highest)[-3:][0])) & ~are_fractions(values).any(axis=0)
    )
    for at in np.flatnonzero(suspects)[:20]:
        column, rest = values[:, at], (np.arange(len(lone)) != at) & ~(unique & (n_rows > 5))
        ceiling = highest[rest].max() if rest.any() else np.inf
        above = column[column > ceiling]
        counts = (even[at] and n_rows > 5 and rest.any()) or (
            is_count(column) and n_rows > 3 and above.size
        )
        large = len(set(above)) > 4 and 2 * len(above) > n_rows
        far = unique[at] and n_rows > 2 and column.min() > 10 * (ceiling + 1)
        if counts or (said.kind != "values" and (large or far)):
            raise _question(
                table, table.columns[at], f"{_start(column)} looks like a counter or an id"
            )
    if said.kind == "labels" and table.has_header:
        _check_no_setting(table, lone, values)
        _check_no_stranger(table, lone, ~values.any(axis=0))


def _check_no_setting(table: Table, lone: np.ndarray, values: np.ndarray) -> None:
    """Ask about a column that goes through a few values as a loop would, or lies far above all.

    Labels can be that regular, as in stacked chains, but then so are those of other elements.
    """
    n_rows, n_columns = values.shape
    if n_rows < 4 or n_columns < 3 or are_fractions(values).any():
        return
    changes = np.count_nonzero(np.diff(values, axis=0), axis=0)
    highest = values.max(axis=0)
    chance = (values[1:] == values[:-1]).mean()  # that a label is the one above it
    for at in np.flatnonzero(lone & (changes > 0))[:200]:
        codes, levels = pd.factorize(values[:, at])
        stay = max(int(codes.astype(bool).argmax()), 1)
        looped = (codes == np.arange(n_rows) // stay % len(levels)).all()
        if looped:
            stays = n_rows - 1 - changes[at]
            odds = chance**stays * ((1 - chance) / max(len(levels) - 1, 1)) ** changes[at]
            mates = ((values == values[:, [at]]).mean(axis=0) > 0.7).sum() - 1
            stacked = mates or (stay > 1 and chance > 0.8)
            looped = odds * n_columns < 1e-3 and len(levels) < n_rows and not stacked
        if looped or levels.min() > 2 * np.delete(highest, at).max() + 1 > 1:
            doubt = f"{_start(values[:, at])} looks like a setting or a counter"
            raise _question(table, table.columns[at], doubt)


def _check_no_stranger(table: Table, lone: np.ndarray, wordy: np.ndarray) -> None:
    """Ask about a column of words that no other has, and about a word beside numbered titles."""
    for at in np.flatnonzero(lone & wordy)[:20]:
        own = table.words(table.columns[at])[: len(table.top)]
        if own and ((len(own) > 5 and distinct(own)) or (table.in_memory and wordy.sum() == 1)):
            rest = table.cells_at(table.top, np.delete(table.columns, at))
            if set(own).isdisjoint(rest.flat):
                raise _question(table, table.columns[at], "holds words that no other column has")
    held = np.array(table.held)
    if lone.any() and 3 * lone.sum() < len(lone) and len(set(map(family, held[~lone]))) == 1:
        numbers = [int(re.sub(r"\D", "", title) or -1) for title in held[~lone]]
        if is_count(np.array(numbers)) and not re.search(r"\d", "".join(held[lone])):
            raise _question(table, table.columns[lone][0], "is not numbered, as the others are")


def _start(values: np.ndarray) -> str:
    return f"({', '.join(f'{value:g}' for value in values[:3])}, ...)"


def _check_first_column(table: Table, values: np.ndarray) -> None:
    """Row numbers stand in a file's first column so often that less evidence raises the doubt."""
    first, known, bare = (
        table.numbers(0),
        values[:, 1:][np.isfinite(values[:, 1:])],
        not table.has_header,
    )
    run, labels = pd.unique(first), table.said.kind != "values"
    rising = bool((np.diff(run) > 0).all())
    restarts = rising and 2 < len(run) < len(first) and (first == np.resize(run, len(first))).all()
    if restarts and bare and labels and len(table.columns) == 2:
        problem = "this looks like a CODA chain, with an iteration and a value on each line"
        raise ask(problem, "; give its CODA index too, or say {} if not", Keyword("index", False))
    # Runs, appended. Beside measurements and under a title, such a column is a clock.
    stacked = restarts and (labels or bare) and len(run) > np.abs(known).max(initial=0) + 2
    if (
        (len(run) < len(first) and not stacked)
        or not is_whole(first)
        or _TIME.fullmatch(table.headings[0])
    ):
        return
    ceiling = np.abs(known).max(initial=0)
    unlike = 2 * are_fractions(known).sum() > known.size
    # A bare table may well start 0, 1 or 1, 2 both down and across.
    fewest = 2 + is_count(values[0]) if bare else 3 if labels or unlike else 5
    if (
        (is_count(run) and len(first) >= fewest)
        or (unlike and (bare or (rising and len(first) > 4)))
        or (bare and first.min() > 2 * ceiling + 2)
        or (labels and first.max() > 2 * ceiling + len(first) + 1)
        or (labels and len(first) > (3 if rising else 7) and not any(map(distinct, values.T[1:11])))
    ):
        data = "labels" if table.said.kind == "labels" else "data"
        raise first_column_question(table, f"{_start(first)} could number the rows or hold {data}")
