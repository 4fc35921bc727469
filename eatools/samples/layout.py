"""Decide what the rows and columns of a table of labels or memberships are.

Files and DataFrames both come here, as a :class:`Table`.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, listed
from eatools._errors import InputError, Keyword
from eatools.samples import counters
from eatools.samples.assemble import index_coords
from eatools.samples.columns import (
    Columns,
    families,
    is_plainly_sampled,
    matching,
    sampler_variable,
    split_chains,
)
from eatools.samples.names import BLOCK, CHAIN, DRAW, ELEMENT, SAMPLE, WEIGHT
from eatools.samples.shares import sum_to_one
from eatools.samples.table import (
    Kind,
    Table,
    are_fractions,
    check_first_column,
    name_rows,
    row_numbers,
    strangers,
)

SIDES = ("rows", "columns")
_SAMPLE_AXES = {SAMPLE, DRAW, CHAIN}
_CLUSTERING = re.compile(
    r"(.*[._ -])?(k[._-]?me(ans|doids)|pam|ward|leiden|louvain|h?dbscan|optics|spectral|gmm"
    r"|[mh]clust|hierarchical|agglomerative|average|complete|single|affinity|mean_?shift|walktrap"
    r"|infomap|nmf|clust(ers?|ering)?|labels?|partition|method|run|seed|res|resolution)"
    r"([._ =\d-].*)?|k[._=]?\d+",
    re.I,
)
_NUMBER = r"[._= ]?(\d+(?:\.\d+)?)"
_SETTING_IN_NAME = {
    "k": re.compile(rf"(?:.*[._ ])?(?:k|kmeans|sc3){_NUMBER}(?:[_ ]\D.*)?", re.I),
    "resolution": re.compile(
        rf"(?:.*[._ ])?(?:res|resolution|(?:leiden|louvain)(?=.?\d+\.|_)){_NUMBER}(?:[_ ]\D.*)?",
        re.I,
    ),
    "seed": re.compile(rf"(?:.*[._ ])?seed{_NUMBER}(?:[_ ]\D.*)?", re.I),
}
_ANNOTATION = re.compile(  # Roary's and Panaroo's
    r"non-unique gene name|annotation|no\. (isolates|sequences)|avg sequences per isolate|qc"
    r"|(genome|order within|accessory|accessory order with) fragment|(min|max|avg) group size nuc",
    re.I,
)


@dataclass
class Layout:
    """Where a table's data are, and what they become."""

    columns: np.ndarray  # to be read, chain after chain
    dims: tuple[str, ...]  # of the rows, then of the columns
    coords: dict[Any, Any]
    n_chains: int = 1  # that stand side by side
    shares: bool = False  # each row is an element's shares of the clusters

    def array(self, values: np.ndarray) -> xr.DataArray:
        """Name the values of the rows held and of ``columns``."""
        if self.shares:
            values = values.argmax(axis=1)[:, None]
        if self.n_chains > 1:
            values = np.concatenate(np.split(values, self.n_chains, axis=1))
        if len(self.dims) == 3:
            values = values.reshape(len(values), len(self.coords[self.dims[1]]), -1)
        # The fast path spares an array of text a look at the type of every cell.
        array = xr.DataArray(xr.Variable(self.dims, values, fastpath=True), self.coords)
        return array.transpose(SAMPLE, ELEMENT, ..., missing_dims="ignore")


def label_layout(
    table: Table,
    *,
    index: bool | str | None = None,
    elements: str | None = None,
    columns: Columns | None = None,
    variable: str | None = None,
    weights: str | None = None,
) -> Layout:
    """Lay out a table of labels. ``weights`` names a column."""
    check_choice("elements", elements, (None, *SIDES))
    if variable is not None and (columns is not None or elements == "rows"):
        raise InputError(
            *(Keyword("variable"), " cannot be combined with "),
            *(Keyword("columns"), " or ", Keyword("elements", "rows")),
        )
    name_rows(table, "labels", index, elements)
    if columns is None and variable is None:
        _refuse_similarities(table, whole_too=elements is None)
        if elements != "columns" and (layout := _as_shares(table)):
            return layout
    if (elements or _side_of_elements(table, columns, variable)) == "columns":
        return _draws(table, index, columns, variable, weights, 1)
    if weights is not None:
        raise InputError(Keyword("weights", weights), " names no file, and the rows are elements")
    _choose_columns(table, "labels", index, columns)
    if columns is None:
        _check_one_kind(table)
        counters.check_no_counter(table, index is False)
    coords = _named_samples(table.titles_of(table.columns)) | _named_elements(table, True)
    return Layout(table.columns, (ELEMENT, SAMPLE), coords)


def membership_layout(
    table: Table,
    *,
    index: bool | str | None = None,
    elements: str | None = None,
    columns: Columns | None = None,
    variable: str | None = None,
    counts: bool | None = None,
) -> Layout:
    """Lay out an element x block table, or a sampler's draws of one."""
    check_choice("elements", elements, (None, *SIDES))
    kind: Kind = "membership" if counts is None else "values"
    name_rows(table, kind, index, elements)
    if variable is not None or "lp__" in table.held or (columns is None and _has_matrix(table)):
        layout = _draws(table, index, None, variable, None, 2)
        if elements == "columns":
            coords = layout.coords
            coords[ELEMENT], coords[BLOCK] = coords[BLOCK], coords[ELEMENT]
            layout.dims = (SAMPLE, BLOCK, ELEMENT)
        return layout
    if columns is None and counts is None and not table.in_memory:
        _refuse_similarities(table, whole_too=False)
        if elements != "columns" and (layout := _as_shares(table)):
            return layout
    notes = [at for at in table.columns if _ANNOTATION.fullmatch(table.headings[at])]
    if columns is None and (notes := notes if any(map(table.words, notes)) else []):
        table.drop_columns(notes, f"left out the annotation {listed(table.titles[notes], 3)}")
    counters.drop_margins(table, columns)
    _choose_columns(table, kind, index, columns)
    if columns is None and not table.in_memory:
        counters.check_no_counter(table, index is False, any_size=True)
    # In a table of gene families, the genomes in the columns are what is compared.
    families_in_rows = table.index.name == BLOCK or lists_genes(table)
    by_rows = elements == "rows" or (elements is None and not families_in_rows)
    blocks = table.titles_of(table.columns) if by_rows else table.index
    coords = _named_elements(table, by_rows) | index_coords(blocks, BLOCK)
    return Layout(table.columns, (ELEMENT, BLOCK) if by_rows else (BLOCK, ELEMENT), coords)


def lists_genes(table: Table) -> bool:
    """Recognise cells that hold locus tags, as Roary's and OrthoFinder's do: each occurs once."""
    if np.isfinite(table.probe()).any():
        return False
    cells = [x for x in table.cells_at(table.top(), table.columns).ravel() if x not in table.marks]
    return len(set(cells)) == len(cells) > 2 and all(re.search(r"\d", str(x)) for x in cells)


def _has_matrix(table: Table) -> bool:
    return not table.in_memory and any(
        re.search(r"\[\d+, ?\d+\]$|\.\d+\.+\d+\.$", x) for x in table.held
    )


def _choose_columns(table: Table, kind: Kind, index: Any, columns: Columns | None) -> None:
    if columns is not None:
        table.columns = matching(table, columns)
    elif index is None:
        check_first_column(table, kind)


def _refuse_similarities(table: Table, whole_too: bool) -> None:
    n_rows = len(table.rows)
    if n_rows != len(table.columns) or n_rows < 2:
        return
    corner = table.numbers_at(table.rows[:100], table.columns[:100])
    named = row_numbers(table) is None and list(map(str, table.index)) == table.held
    fractions = are_fractions(corner).any() and (
        named or (len(set(corner.diagonal())) == 1 and corner[0, 0] in (0, 1))
    )
    if (fractions or (whole_too and named and n_rows > 2)) and np.allclose(corner, corner.T):
        raise ValueError(
            "this is a similarity or distance matrix, not clusterings. Give the clusterings that "
            "it came from, or cluster it with scipy.cluster.hierarchy.linkage and pass the result "
            "to eatools.from_linkage"
        )


def _as_shares(table: Table) -> Layout | None:
    """Read one run of STRUCTURE or ADMIXTURE: each element goes with its largest share."""
    if (
        len(table.columns) < 2
        or not are_fractions(table.numbers_at(table.top(), table.columns[:50])).any()
    ):
        return None
    if not sum_to_one(table.probe()).all():
        return None
    if not (sound := sum_to_one(table.numbers_at(table.rows, table.columns))).all():
        line = table.lines[table.rows[sound.argmin()]]
        raise ValueError(f"the shares on line {line} do not sum to 1, as those above do")
    table.notes.append("put each element in the cluster of its largest share")
    coords = _named_elements(table, True) | {SAMPLE: [0], "k": (SAMPLE, [len(table.columns)])}
    return Layout(table.columns, (ELEMENT, SAMPLE), coords, shares=True)


def side_by_axes(rows: Any, columns: Any) -> str | None:
    """Say where the elements are, if the names of the two axes do."""
    if ELEMENT in columns or (ELEMENT not in rows and _SAMPLE_AXES.intersection(rows)):
        return "columns"
    return "rows" if ELEMENT in rows or _SAMPLE_AXES.intersection(columns) else None


def either_way_round(evidence: str, n_rows: int, n_columns: int) -> InputError:
    """Word the two readings of a table of labels."""
    return InputError(
        f"{evidence}, so the table could be either way round. Say ",
        *(Keyword("elements", "rows"), f" for {n_columns:,} samples of {n_rows:,} elements, or "),
        *(Keyword("elements", "columns"), f" for {n_rows:,} samples of {n_columns:,} elements"),
    )


def _side_of_elements(table: Table, columns: Columns | None, variable: str | None) -> str:
    names, n_rows = table.index, len(table.rows)
    chosen = table.columns if columns is None else matching(table, columns)
    titles = [table.headings[at] for at in chosen] if table.has_header else []
    roles = (
        set(map(counters.role, [*names.names, *table.held]))
        if table.has_header or table.in_memory
        else set()
    )
    named = (
        row_numbers(table) is None
        and (
            table.name_column is not None
            or names.inferred_type in ("integer", "string", "mixed", "mixed-integer", "categorical")
        )
        and names.nlevels == 1
    )
    clusterings = [
        title for title in titles if _CLUSTERING.fullmatch(title) and not counters.role(title)
    ]
    side = side_by_axes(names.names, table.titles.names)
    if ELEMENT in (*names.names, *table.titles.names) or side == "rows":
        return side or "columns"
    if variable is not None or {CHAIN, DRAW} & roles or is_plainly_sampled(table):
        return "columns"
    if len(chosen) == 1 < n_rows and (
        clusterings or (named and not side) or not (titles or table.in_memory)
    ):
        return "rows"
    if named and not side and not set(map(counters.role, names.names)) - {None, "none"}:
        evidence = f"the rows have names ({listed(names, 3)})"
    elif clusterings and 2 * len(clusterings) >= len(titles):
        evidence = f"the columns are named like clusterings ({listed(clusterings, 3)})"
    elif not side and columns is None and _columns_agree(table):
        evidence = "the columns group the rows alike, as clusterings of them would"
    else:
        return "columns"
    raise either_way_round(evidence, n_rows, len(chosen))


def _columns_agree(table: Table) -> bool:
    """Say whether each column predicts the next, though the rows show no steady partition."""
    n_columns = len(table.columns)
    if not 1 < n_columns <= min(50, len(table.rows) // 4) or len(table.rows) < 20:
        return False
    if not table.has_header or not strangers(table).any():
        return False
    spread = table.rows[:: 1 + len(table.rows) // 500]
    cells = table.cells_at(spread, table.columns)
    codes = pd.factorize(cells.ravel(), use_na_sentinel=False)[0].reshape(cells.shape)
    together = (codes[:, :, None] == codes[:, None]).mean(axis=0)[np.triu_indices(n_columns, 1)]

    def gain(counts: np.ndarray) -> float:  # Goodman and Kruskal's lambda
        blind = counts.sum(axis=0).max()
        return (counts.max(axis=1).sum() - blind) / max(len(codes) - blind, 5)

    pairs = (pd.crosstab(*codes.T[at : at + 2]).to_numpy() for at in range(n_columns - 1))
    steady = together.max() > 0.6 and together.min() < 0.4
    return not steady and all(max(gain(counts), gain(counts.T)) > 0.6 for counts in pairs)


def _check_one_kind(table: Table) -> None:
    """Refuse to take every column of what may be a table of metadata."""
    held = table.held if table.has_header else []
    kinds = families(held)
    known = [bool(_CLUSTERING.fullmatch(title)) and not counters.role(title) for title in held]
    if len(kinds) < 2 or all(known) or all(len(title) == 1 for title in held):
        return
    # A DataFrame of titles that say nothing was put together by its owner; a file comes whole.
    if (
        table.in_memory
        and len(kinds) == len(held)
        and not any(known)
        and not any(map(counters.role, held))
    ):
        return
    best = max(
        kinds, key=lambda kind: (bool(_CLUSTERING.fullmatch(kinds[kind][0])), len(kinds[kind]))
    )
    raise InputError(
        f"the columns are of several kinds ({listed(kinds, 8)}), and some may not be clusterings; ",
        *("choose with ", Keyword("columns", best), ", say, or take all with "),
        Keyword("columns", "*"),
    )


def _draws(
    table: Table,
    index: bool | str | None,
    columns: Columns | None,
    variable: str | None,
    weights: str | None,
    ndim: int,
) -> Layout:
    """Lay out a table whose rows are samples, of a vector of labels or of a feature matrix."""
    if {"lp__", "log_p__", "log_g__"} <= set(table.held):
        flags = np.array([table.headings.index(name) for name in ("lp__", "log_p__", "log_g__")])
        means = ~table.numbers_at(table.rows, flags).any(axis=1)
        table.drop_rows(means & ~means.all(), "the row of variational means")
    about = counters.take_weights(table, weights, columns if ndim == 1 else "*")
    about |= counters.take_counters(table, columns)
    numbers, names = row_numbers(table), table.index
    coords = _named_samples(names if numbers is None else pd.Index(numbers, name=names.name))
    coords |= {name: (SAMPLE, values) for name, values in about.items()}
    chains = split_chains(table) if columns is None and table.has_header else {}
    first_chain = table.columns
    if columns is None and (found := sampler_variable(table, variable, ndim)):
        table.columns = np.array(list(found.values()))
    else:
        _choose_columns(table, "labels", index, columns)
        if columns is None:
            counters.check_no_counter(table, index is False)
    if ndim == 1:
        coords |= _named_elements(table, False)
    else:
        rows, blocks = (np.unique(subscripts) for subscripts in zip(*found or {}, strict=True))
        if len(table.columns) != len(rows) * len(blocks):
            raise ValueError(f"the {len(rows):,} x {len(blocks):,} matrix lacks some columns")
        coords |= {ELEMENT: rows, BLOCK: blocks}
    dims = (SAMPLE, ELEMENT, BLOCK)[: ndim + 1]
    if not chains:
        return Layout(table.columns, dims, coords)
    own = np.array(list(chains.values()))[:, pd.Index(first_chain).get_indexer(table.columns)]
    coords.setdefault(DRAW, coords[SAMPLE])
    for name in coords.keys() - {ELEMENT, BLOCK, SAMPLE}:
        coords[name] = (SAMPLE, np.tile(coords[name][1], len(chains)))
    coords[CHAIN] = (SAMPLE, np.repeat(list(chains), len(table.rows)))
    coords[SAMPLE] = np.arange(len(chains) * len(table.rows))
    return Layout(own.ravel(), dims, coords, len(chains))


def _named_elements(table: Table, by_rows: bool) -> dict[Any, Any]:
    names = table.index if by_rows else table.titles_of(table.columns)
    if not table.in_memory and "" in names:
        at = names.tolist().index("")
        where = (
            f"on line {table.lines[table.rows[at]]}"
            if by_rows
            else f"in {table.column(table.columns[at])}"
        )
        raise ValueError(f"the element {where} has no name")
    return _axis(names, ELEMENT)


def _named_samples(names: pd.Index) -> dict[Any, Any]:
    """Name the samples, and keep a setting that their names hold, as k2 or res.0.5 do."""
    coords = _axis(names, SAMPLE)
    if (setting := counters.role(names.name)) not in (None, "none"):
        coords[setting] = coords[SAMPLE]
    for setting, pattern in _SETTING_IN_NAME.items():
        if names.inferred_type == "string" and all(map(pattern.fullmatch, names)):
            values = pd.to_numeric(names.str.extract(pattern, expand=False))
            coords[setting] = (SAMPLE, values.to_numpy())
    return coords


def _axis(names: pd.Index, dim: str) -> dict[Any, Any]:
    """Turn an axis into coordinates. A level called sample or element names the whole axis."""
    coords = index_coords(names, dim)
    for name in coords.keys() & {SAMPLE, ELEMENT}:
        coords[dim] = coords.pop(name)
    return {dim: (dim, np.arange(len(names)))} | coords


def with_plain_weights(array: xr.DataArray) -> xr.DataArray:
    """Turn log weights into weights, of which the largest is 1."""
    if counters.LOG_WEIGHT not in array.coords:
        return array
    logs = array[counters.LOG_WEIGHT].variable
    return array.drop_vars(counters.LOG_WEIGHT).assign_coords({WEIGHT: np.exp(logs - logs.max())})
