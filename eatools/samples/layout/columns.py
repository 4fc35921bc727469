"""Choose a table's columns: by name or pattern, or as one variable of a sampler."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from eatools._asking import Format, ask
from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools.samples.layout.table import Table, are_fractions, family

Columns = str | re.Pattern[str] | Iterable[str | int | re.Pattern[str]]
Variable = dict[tuple[int, ...], int]  # subscripts -> column

# z[1], Stan's z.1, and the z.1. that R's data frames make of z[1]
_SUBSCRIPTED = re.compile(r"(.+?)(\[\d+(?:, ?\d+)*\]|(?:\.\.?\d+)+\.?)")
_CHAIN_FIRST = re.compile(r"(?:(?:chain|run)[._: ]?(\d+)[._]|X?(\d+)\.(?=\D))(.+)", re.I)
# R and pandas add .1 to a name that comes again.
_CHAIN_LAST = re.compile(r"(.+[\].](?=\.)|.+(?=[._]chain))(?:\.|[._]chain[._:]?)(\d+)", re.I)
_ASSAY = re.compile(r"\w*snn_(?=res\.)")  # Seurat has put this before res.0.5 since version 3


def _patterns(table: Table) -> list[Any]:
    columns = table.said.columns
    return [columns] if isinstance(columns, str | int | re.Pattern | None) else list(columns)


def named_outright(table: Table) -> set[str]:
    """Return the names that the user chose, which are then data whatever they look like."""
    return set(map(str, _patterns(table)))


def matching(table: Table) -> np.ndarray:
    """Find the chosen columns: by name, by wildcards for a whole name, or by compiled pattern."""
    by_name, chosen = defaultdict(list), []
    for at, name in zip(table.columns.tolist(), table.held, strict=True):
        by_name[name].append(at)
    for pattern in _patterns(table):
        if not (names := [str(pattern)] if str(pattern) in by_name else _search(pattern, by_name)):
            text = getattr(pattern, "pattern", pattern)
            problem = f"no column matches {text!r}; there are {listed(families(by_name), 12)}"
            if _search(wider := f"*{text}*".replace("**", "*"), by_name):
                raise ask(
                    problem, ". Patterns match whole names: try {}", Keyword("columns", wider)
                )
            regex = isinstance(pattern, str) and re.search(r"[$^|\\]", pattern)
            hint = ". Only * and ? are wildcards; in Python, re.compile gives a regular expression"
            raise ValueError(problem + hint * bool(regex))
        chosen += sorted(at for name in names for at in by_name[name])
    if not chosen:
        raise InputError(Keyword("columns"), " is empty")
    return np.array(list(dict.fromkeys(chosen)))


def _search(pattern: str | int | re.Pattern[str], names: Iterable[str]) -> list[str]:
    if isinstance(pattern, re.Pattern):
        return list(filter(pattern.search, names))
    wildcards = re.escape(str(pattern)).replace(r"\*", ".*").replace(r"\?", ".")
    matches = re.compile(wildcards, re.S).fullmatch
    return [name for name in names if matches(name) or matches(_ASSAY.sub("", name))]


def families(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the names that differ only in their numbers, each group under a pattern for it."""
    members = defaultdict(list)
    for name in names:
        members[family(name)].append(name)
    return {key if len(found) > 1 else found[0]: found for key, found in members.items()}


def split_chains(table: Table) -> dict[int, list[int]]:
    """Hold only the first of chains that stand side by side, under its variables' own names.

    Returns, for each chain, the columns that match those held; nothing if there is one chain.
    """
    chains: dict[int, dict[str, int]] = defaultdict(dict)
    seen = Counter[str]()
    prefixed = all(map(_CHAIN_FIRST.fullmatch, table.held))
    for at, title in zip(table.columns.tolist(), table.held, strict=True):
        if prefixed and (match := _CHAIN_FIRST.fullmatch(title)):
            chains[int(match[1] or match[2])][match[3]] = at
        elif match := _CHAIN_LAST.fullmatch(title):
            chains[int(match[2])][match[1]] = at
        else:
            seen[title] += 1  # R's cbind just repeats the names
            chains[seen[title] - 1][title] = at
    first, *others = chains.values()
    shared = [name for name in first if all(name in chain for chain in others)]
    arrays = {name for name in first if _SUBSCRIPTED.fullmatch(name)} if others else set()
    titled = prefixed and table.held[0].lower().startswith("chain")
    if not others or not (titled or arrays.intersection(shared)):
        return {}
    if any(chain.keys() != first.keys() for chain in others) and (
        prefixed or max(seen.values(), default=0) > 1
    ):
        raise ValueError("the chains stand side by side, but they do not have the same columns")
    for name in shared:
        table.headings[first[name]] = name
    table.titles = pd.Index(table.headings)
    table.columns = np.array([first[name] for name in shared])
    return {number: [chain[name] for name in shared] for number, chain in chains.items()}


def _variables(table: Table) -> dict[str, Variable]:
    found: dict[str, Variable] = defaultdict(dict)
    for at, title in zip(table.columns.tolist(), table.held, strict=True):
        match = _SUBSCRIPTED.fullmatch(title) if "." in title or "[" in title else None
        subscripts = tuple(map(int, re.findall(r"\d+", match[2]))) if match else ()
        if subscripts in found[name := match[1] if match else title]:
            return {}  # repeated names, which are reported later
        found[name][subscripts] = at
    return found


def is_plainly_sampled(table: Table) -> bool:
    """Say whether the titles can only be a sampler's. ``A.1`` could be an element's name."""
    marked = (title for title in table.held if title.endswith(("]", ".")))
    return "lp__" in table.held or sum(bool(_SUBSCRIPTED.fullmatch(x)) for x in marked) > 1


def sampler_variable(table: Table, ndim: int) -> Variable:
    """Return the columns of a vector or matrix in order; none if this is no sampler's table."""
    variables, plain = _variables(table) if table.has_header else {}, is_plainly_sampled(table)
    if (variable := table.said.variable) is None:
        arrays = [found for found in variables.values() if len(found) > 1 and () not in found]
        from_the_start = sum(len(found) for found in arrays if max(min(found)) <= 1)
        if not variables or not (plain or 2 * from_the_start > len(table.columns)):
            return {}
        variable = _only_fitting(table, variables, ndim, plain)
        if rest := [name for name in variables if name != variable and not name.endswith("__")]:
            table.notes.append(f"left out the variable{'s' * (len(rest) > 1)} {listed(rest)}")
    if variable not in variables and ndim == 1:  # ArviZ's z[alder], or z_1
        own = re.compile(rf"{re.escape(variable)}(\[[^,]+\]|_+\d+)").fullmatch
        if named := [at for at in table.columns.tolist() if own(table.headings[at])]:
            return {(place,): at for place, at in enumerate(named)}
    if variable not in variables:
        raise ValueError(
            f"no variable is named {variable!r}; there are {listed(variables, 20) or 'none'}"
        )
    found = dict(sorted(variables[variable].items()))
    if ndim == 1 and max(map(len, found)) > 1:
        raise InputError(f"{variable!r} is a matrix; ", Format("membership"), " reads it")
    if ndim == 2 and set(map(len, found)) != {2}:
        raise InputError(f"{variable!r} is not a matrix; ", Format("labels"), " reads labels")
    return found


def _only_fitting(table: Table, variables: dict[str, Variable], ndim: int, plain: bool) -> str:
    values = table.probe()
    known = set(table.columns[~np.isnan(values).all(axis=0)].tolist())
    whole_columns = set(table.columns[~are_fractions(values).any(axis=0)].tolist())
    own = [name for name in variables if not name.endswith("__")]
    fitting = [name for name in own if whole_columns.issuperset(variables[name].values())]
    fitting = [name for name in fitting if known & {*variables[name].values()}] or fitting
    if plain:  # then a single number is no element, and a matrix no vector
        fitting = [name for name in fitting if len(min(variables[name])) == ndim] or fitting
    if len(own) > 1 and len(fitting) != 1:
        which = "several variables hold" if fitting else "no variable holds"
        problem = f"{which} whole numbers; choose among {listed(fitting or own, 12)}"
        advice = " with {}, or say {} if every column is an element"
        raise ask(problem, advice, Keyword("variable"), Keyword("columns", "*"))
    return (fitting or own or [""])[0]
