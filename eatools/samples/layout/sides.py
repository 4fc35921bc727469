"""Work out which way round a table of labels is."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from eatools._asking import ask
from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools.samples.layout.columns import families, is_plainly_sampled, matching
from eatools.samples.layout.counters import role
from eatools.samples.layout.row_names import row_numbers
from eatools.samples.layout.table import Table
from eatools.samples.names import CHAIN, DRAW, ELEMENT, SAMPLE

SIDES = ("rows", "columns")
_SAMPLE_AXES = {SAMPLE, DRAW, CHAIN}
_CLUSTERING = re.compile(
    r"(.*[._ -])?(k[._-]?me(ans|doids)|pam|ward|leiden|louvain|h?dbscan|optics|spectral|gmm"
    r"|[mh]clust|hierarchical|agglomerative|average|complete|single|affinity|mean_?shift|walktrap"
    r"|infomap|nmf|clust(ers?|ering)?|labels?|partition|method|run|seed|res|resolution"
    r"|algo|algorithm|solution|rater|annotator)"
    r"([._ =\d-].*)?|k[._=]?\d+",
    re.I,
)


def side_by_axes(rows: Collection[Any], columns: Collection[Any]) -> str | None:
    """Say where the elements are, if the names of the two axes do."""
    if ELEMENT in columns or (ELEMENT not in rows and _SAMPLE_AXES.intersection(rows)):
        return "columns"
    return "rows" if ELEMENT in rows or _SAMPLE_AXES.intersection(columns) else None


def either_way_round(evidence: str, n_rows: int, n_columns: int) -> InputError:
    """Word the two readings of a table of labels."""
    advice = (
        f". Say {{}} for {n_columns:,} samples of {n_rows:,} elements, "
        f"or {{}} for {n_rows:,} samples of {n_columns:,} elements"
    )
    keywords = (Keyword("elements", side) for side in SIDES)
    return ask(f"{evidence}, so the table could be either way round", advice, *keywords)


def _names_clustering(title: str) -> bool:
    return bool(_CLUSTERING.fullmatch(title)) and not role(title)


def side_of_elements(table: Table) -> str:
    """Say whether the elements are the "rows" or the "columns"."""
    names, said = table.names, table.said
    side = side_by_axes(names.names, table.titles.names)
    if side and (side == "rows" or ELEMENT in table.titles.names):
        return side
    roles = set(map(role, names.names)) - {None, "none"}
    if (
        said.variable
        or is_plainly_sampled(table)
        or {CHAIN, DRAW} & {*roles, *map(role, table.held)}
    ):
        return "columns"
    chosen = table.columns if said.columns is None else matching(table)
    if counts_clusters(table, chosen):
        return "rows"
    clusterings = [title for at in chosen if _names_clustering(title := table.headings[at])]
    could_be_names = names.dtype.kind in "iu" or any(isinstance(name, str) for name in names)
    named = not side and not roles and could_be_names and row_numbers(table) is None
    # pandas and R save a vector under the titles 0 and x.
    vector = not table.has_header or table.headings[chosen[0]] in ("0", "x")
    untitled = vector and not table.in_memory
    if len(chosen) == 1 < len(names) and (clusterings or named or untitled):
        return "rows"
    if named:
        evidence = f"the rows have names ({listed(names, 3)})"
    elif 2 * len(clusterings) >= len(chosen):
        evidence = f"the columns are named like clusterings ({listed(clusterings, 3)})"
    elif not side and not roles and said.columns is None and _columns_agree(table):
        evidence = "the columns group the rows alike, as clusterings of them would"
    else:
        return "columns"
    raise either_way_round(evidence, len(names), len(chosen))


def counts_clusters(table: Table, chosen: np.ndarray) -> bool:
    """Recognise R's cutree, whose titles say how many labels each column has.

    Draws can do the same from 1 up: the second element has at most two labels, and so on.
    """
    titles = [table.headings[at] for at in chosen] if table.has_header else []
    if len(titles) < 2 or not all(title.isdecimal() and int(title) > 1 for title in titles):
        return False
    found = (len(pd.unique(table.numbers(at))) for at in chosen)
    exact = all(int(title) == count for title, count in zip(titles, found, strict=False))
    return exact and len(table.rows) > 2 * len(chosen) and _are_nested(table, chosen[:2])


def _are_nested(table: Table, pair: np.ndarray) -> bool:
    labels = pd.DataFrame(table.numbers_at(table.rows, pair))
    return len(labels.drop_duplicates()) == labels.nunique().max()


def _columns_agree(table: Table) -> bool:
    """Say whether the columns predict one another, though the rows show no steady partition."""
    n_rows, columns = len(table.rows), table.columns[:50]
    if n_rows < 20 or not 1 < len(table.columns) <= n_rows:
        return False
    cells = table.numbers_at(rows := table.rows[:: 1 + n_rows // 500], columns)
    cells = table.cells_at(rows, columns) if np.isnan(cells).any() else cells
    codes = pd.factorize(cells.ravel(), use_na_sentinel=False)[0].reshape(cells.shape)
    pairs = np.transpose(np.triu_indices(len(columns), 1))
    across = np.ascontiguousarray(codes.T, np.int16)
    together = (across[pairs[:, 0]] == across[pairs[:, 1]]).mean(axis=1)

    varied = np.array([(np.bincount(own) > 0.1 * len(codes)).sum() > 2 for own in codes.T])
    # Of two elements that are only sometimes together, one's label does not foretell both the
    # other's and whether they are together, be the labels steady or switching.
    fickle = pairs[(together > 0.1) & (together < 0.7)]
    if varied.mean() > 0.5 and 4 * len(fickle) > len(pairs) > 2:
        gains = [
            max(min(_gain(x, y), _gain(x, x == y)) for x, y in (pair, pair[::-1]))
            for pair in codes.T[fickle[:: 1 + len(fickle) // 20]]
        ]
        if np.median(gains) > 0.45 + 6 / len(codes):
            return True
    steady = together.max() > 0.6 and together.min() < 0.4
    # Draws keep two elements apart under three or more pairs of labels only from chain to chain.
    restless = (codes[1:] != codes[:-1]).mean() > 0.4 and together.min() < 0.6 and varied.all()
    doubt = restless or (not steady and table.has_header and table.strangers().any())
    if not doubt or len(table.columns) > min(50, n_rows // 4):
        return False
    least = 0.7 if steady else 0.6
    return all(max(_gain(x, y), _gain(y, x)) > least for x, y in pairwise(codes.T))


def _gain(*columns: np.ndarray) -> float:
    """Give Goodman and Kruskal's lambda: how many wrong guesses at the second the first saves."""
    given, wanted = (np.unique(column, return_inverse=True)[1] for column in columns)
    np.add.at(counts := np.zeros((given.max() + 1, wanted.max() + 1)), (given, wanted), 1)
    blind = counts.sum(axis=0).max()
    return (counts.max(axis=1).sum() - blind) / max(len(given) - blind, 5)


def check_one_kind(table: Table, metadata: bool = False) -> None:
    """Refuse to take every column of what may be a table of metadata for a clustering."""
    held = table.held
    kinds, known = families(held), list(map(_names_clustering, held))
    # A DataFrame whose titles say nothing was put together by its owner; a file comes whole.
    picked = table.in_memory and len(kinds) == len(held) and not any([*known, *map(role, held)])
    mixed = len(kinds) > 1 and not (picked or all(len(title) == 1 for title in held))
    if (mixed or metadata) and not all(known):
        best = max(kinds, key=lambda kind: (_names_clustering(kinds[kind][0]), len(kinds[kind])))
        problem = f"the columns are{' of several kinds' * (len(kinds) > 1)} ({listed(kinds, 8)})"
        advice = ", and some may not be clusterings; choose with {}, say, or take all with {}"
        raise ask(problem, advice, Keyword("columns", best), Keyword("columns", "*"))
