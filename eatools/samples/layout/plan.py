"""Lay out a table of labels or of memberships."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._asking import ask
from eatools._checks import check_choice, counted, listed
from eatools._errors import InputError, Keyword
from eatools.samples.assemble import index_coords
from eatools.samples.elements import positions_of
from eatools.samples.layout import counters
from eatools.samples.layout.columns import matching, sampler_variable, split_chains
from eatools.samples.layout.row_names import name_rows, row_numbers
from eatools.samples.layout.sides import SIDES, check_one_kind, counts_clusters, side_of_elements
from eatools.samples.layout.table import FrameTable, Said, Table, are_fractions, distinct
from eatools.samples.names import BLOCK, CHAIN, DRAW, ELEMENT, SAMPLE, WEIGHT
from eatools.samples.shares import sum_to_one

_SETTINGS = {
    "k": "k|kmeans|sc3",
    "resolution": "res|resolution|(?:leiden|louvain)_r?",
    "seed": "seed",
}
_MATRIX_CELL = re.compile(r"lp__|.+(\[\d+, ?\d+\]|\.\d+\.+\d+\.)")
_LONG_ELEMENT = re.compile(r"\.?(element|variable|item|cell|gene|obs|node|i)([._ ]?id)?", re.I)
_LONG_LABEL = re.compile(r"\.?(label|cluster|value|block)", re.I)
_ANNOTATION = re.compile(  # Roary's and Panaroo's
    r"non-unique gene name|annotation|no\. (isolates|sequences)|avg sequences per isolate|qc"
    r"|(genome|order within|accessory|accessory order with) fragment|(min|max|avg) group size nuc",
    re.I,
)


@dataclass
class Layout:
    """What the cells that a table holds become."""

    dims: tuple[str, ...]  # of the rows, then of the columns
    coords: dict[Any, Any]
    n_chains: int = 1  # that stand side by side
    shares: bool = False  # each row is an element's shares of the clusters

    def array(self, values: np.ndarray) -> xr.DataArray:
        """Name the values of the rows and columns held."""
        if self.shares:
            values = values.argmax(axis=1)[:, None]
        if self.n_chains > 1:
            values = np.concatenate(np.split(values, self.n_chains, axis=1))
        if len(self.dims) == 3:
            values = values.reshape(len(values), len(self.coords[self.dims[1]]), -1)
        # The fast path spares an array of text a look at the type of every cell.
        array = xr.DataArray(xr.Variable(self.dims, values, fastpath=True), self.coords)
        return array.transpose(SAMPLE, ELEMENT, ..., missing_dims="ignore")


def label_layout(table: Table) -> Layout:
    """Lay out a table of labels."""
    said = table.said
    check_choice("elements", said.elements, (None, *SIDES))
    if said.variable is not None and (said.columns is not None or said.elements == "rows"):
        keywords = Keyword("variable"), Keyword("columns"), Keyword("elements", "rows")
        raise ask("", "{} cannot be combined with {} or {}", *keywords)
    _check_not_long(table)
    _find_names(table, "columns")
    if layout := _as_shares(table):
        return layout
    if (said.elements or side_of_elements(table)) == "columns":
        return _draws(table, 1)
    if said.weights is not None:
        raise InputError(Keyword("weights", said.weights), " names no file, and rows are elements")
    if said.columns is None:
        check_one_kind(table)
    about = {name: (SAMPLE, values) for name, values in counters.take_counter_rows(table).items()}
    _choose_columns(table)
    if counts_clusters(table, table.columns):
        about["k"] = (SAMPLE, np.array(table.held, int))
    return Layout((ELEMENT, SAMPLE), _samples(table.column_names) | about | _elements(table, True))


def clustering_columns(frame: pd.DataFrame, columns: Any) -> tuple[np.ndarray, dict[Any, Any]]:
    """Find the clusterings in a table of metadata, and give their coordinates too."""
    table = FrameTable(frame, Said("labels", columns=columns))
    if columns is None:
        check_one_kind(table, metadata=True)
    chosen = table.columns if columns is None else matching(table)
    return chosen, _samples(frame.columns[chosen])


def membership_layout(table: Table) -> Layout:
    """Lay out an element x block table, or a sampler's draws of one."""
    said = table.said
    check_choice("elements", said.elements, (None, *SIDES))
    _find_names(table, None)
    if said.variable or (said.columns is None and any(map(_MATRIX_CELL.fullmatch, table.held))):
        return _draws(table, 2)
    if said.kind == "membership" and (layout := _as_shares(table)):
        return layout
    notes = [at for at in table.columns.tolist() if _ANNOTATION.fullmatch(table.headings[at])]
    if said.columns is None and any(np.isnan(table.numbers(at)).all() for at in notes):
        table.drop_columns(notes, f"left out the annotation {listed(table.titles[notes], 3)}")
    counters.drop_margins(table)
    _choose_columns(table)
    # In a table of gene families, the genomes in the columns are what is compared.
    side = said.elements or (
        "columns" if table.names.name == BLOCK or lists_genes(table) else "rows"
    )
    blocks = index_coords(table.column_names if side == "rows" else table.names, BLOCK)
    dims = (ELEMENT, BLOCK) if side == "rows" else (BLOCK, ELEMENT)
    return Layout(dims, _elements(table, side == "rows") | blocks)


def _check_not_long(table: Table) -> None:
    """Refuse a table with a row for each element in each sample."""
    said, titles = table.said, table.headings
    if said.columns is not None or said.elements is not None or not 1 < len(titles) < 7:
        return
    names = [at for at, title in enumerate(titles) if _LONG_ELEMENT.fullmatch(title)]
    if names and any(map(_LONG_LABEL.fullmatch, titles)):
        counts = pd.Series(table.cells(names[0])).value_counts()
        long = counts.min() > 1 < len(counts)
    else:  # as stack and melt leave it: two columns loop, one within the other
        long = len(titles) == 3 + (titles[0] == "" != titles[1]) and len(table.rows) >= 12
        long = long and _loop(*(pd.factorize(table.cells(at))[0] for at in table.columns[-3:-1]))
    if long:
        problem = "this looks like a long table, with a row for each element in each sample"
        advice = "; pivot it to a column for each element, or use from_long. If it is not, say {}"
        raise ask(problem, advice, Keyword("columns", "*"))


def _loop(*codes: np.ndarray) -> bool:
    sizes = [own.max() + 1 for own in codes]
    grids = (np.indices(sizes).reshape(2, -1, order=order) for order in ("C", "F"))
    full = min(sizes) > 1 and np.prod(sizes) == len(codes[0])
    return bool(full) and any(np.array_equal(grid, codes) for grid in grids)


def _find_names(table: Table, usual_side: str | None) -> None:
    """Name the rows, and see on which side the elements that were listed stand."""
    said = table.said
    if said.names is None:
        return name_rows(table)
    in_header = (positions_of(said.names, table.titles) >= 0).all()
    if table.in_memory and len(said.names) == len(table.titles):
        said.index = False
    said.elements = "columns" if in_header else None
    name_rows(table)
    if in_header and said.columns is None and said.variable is None:
        said.columns = list(map(str, said.names))
    elif (positions_of(said.names, table.names) >= 0).all():
        said.elements = "rows"
    elif not in_header:
        said.elements = usual_side


def lists_genes(table: Table) -> bool:
    """Recognise cells that hold locus tags, as Roary's and OrthoFinder's do: each occurs once."""
    if np.isfinite(table.probe()).any():
        return False
    cells = [x for x in table.cells_at(table.top, table.columns).ravel() if x not in table.marks]
    return 2 * len({cell for cell in cells if re.search(r"\d", cell)}) > max(len(cells), 2)


def _choose_columns(table: Table) -> None:
    if table.said.columns is None:
        counters.check_no_counter(table)
    else:
        table.columns = matching(table)


def _check_no_similarities(table: Table) -> None:
    corner = table.numbers_at(table.rows[:50], table.columns[:50])
    fractions, said = are_fractions(corner).any(), table.said
    symmetric = np.allclose(corner, corner.T, equal_nan=True)
    named = row_numbers(table) is None and list(map(str, table.names)) == table.held
    whole_too = symmetric and said.kind == "labels" and said.elements is None and len(corner) > 2
    plain_diagonal = set(np.nan_to_num(corner.diagonal())) in ({0}, {1})
    if (named and (fractions or whole_too)) or (symmetric and fractions and plain_diagonal):
        raise ValueError(
            "this is a similarity or distance matrix, not clusterings. Give the clusterings "
            "that it came from, or cluster it with scipy.cluster.hierarchy.linkage and pass "
            "the result to eatools.from_linkage"
        )


def _as_shares(table: Table) -> Layout | None:
    """Recognise the two tables of fractions that users bring: admixture shares and similarities."""
    said = table.said
    if said.columns is not None or said.variable is not None:
        return None
    if len(table.rows) == len(table.columns) > 1 and not said.shares:
        _check_no_similarities(table)
    # STRUCTURE puts a number, a name, the missing data, a population and a colon in front.
    led = not table.has_header and (said.shares or table.name_column is not None)
    led = led or (not table.has_header and ":" in table.cells_at(table.rows[:1], table.columns[:6]))
    probe = table.probe()
    starts = [at for at in range(6 if led else 1) if sum_to_one(probe[:, at:]).all()]
    if not starts or said.elements == "columns":
        return None
    front, columns = np.split(table.columns, starts[:1])
    shares = table.numbers_at(table.rows, columns)
    if not said.shares and (len(columns) < 2 or not are_fractions(shares).any()):
        return None
    if not (sound := sum_to_one(shares)).all():
        line = table.lines[table.rows[sound.argmin()]]
        raise ValueError(f"the shares on line {line} do not sum to 1, as those above do")
    names = [cells for at in front[:2] if distinct(cells := table.cells(at))]
    if names and table.name_column is None:
        table.names = pd.Index(names[-1])
    table.drop_columns(list(front), f"left out {counted(len(front), 'column')} before the shares")
    table.notes.append("put each element in the cluster of its largest share")
    coords = _elements(table, True) | {SAMPLE: [0], "k": (SAMPLE, [len(table.columns)])}
    return Layout((ELEMENT, SAMPLE), coords, shares=True)


def _draws(table: Table, ndim: int) -> Layout:
    """Lay out a table whose rows are samples, of a vector of labels or of a feature matrix."""
    if len(flags := np.flatnonzero(np.isin(table.headings, ["lp__", "log_p__", "log_g__"]))) == 3:
        means: Any = ~table.numbers_at(table.rows, flags).any(axis=1)
        table.drop_rows(means & ~means.all(), "the row of variational means")
    about = counters.take_weights(table) | counters.take_counters(table)
    numbers, free = row_numbers(table), table.said.columns is None or ndim == 2
    coords = _samples(table.names if numbers is None else pd.Index(numbers, name=table.names.name))
    coords |= {name: (SAMPLE, values) for name, values in about.items()}
    chains = split_chains(table) if free else {}
    first_chain = pd.Index(table.columns)
    if found := sampler_variable(table, ndim) if free else {}:
        table.columns = np.array(list(found.values()))
    else:
        _choose_columns(table)
    layout = Layout((SAMPLE, ELEMENT), coords, max(len(chains), 1))
    if ndim == 1:
        coords |= _elements(table, False)
    else:
        own = (BLOCK, ELEMENT) if table.said.elements == "columns" else (ELEMENT, BLOCK)
        subscripts = [np.unique(along) for along in zip(*found, strict=True)]
        if not found or len(found) != len(subscripts[0]) * len(subscripts[1]):
            raise ValueError("the sampler's matrix lacks some of its columns")
        layout.dims, layout.coords = (
            (SAMPLE, *own),
            coords | dict(zip(own, subscripts, strict=True)),
        )
    if chains:
        table.columns = np.array(list(chains.values()))[
            :, first_chain.get_indexer(table.columns)
        ].ravel()
        for name, (_, values) in ({DRAW: coords[SAMPLE]} | coords).items():
            layout.coords[name] = (
                coords[name] if name == ELEMENT else (SAMPLE, np.tile(values, len(chains)))
            )
        layout.coords[CHAIN] = (SAMPLE, np.repeat(list(chains), len(table.rows)))
        layout.coords[SAMPLE] = np.arange(len(chains) * len(table.rows))
    return layout


def _elements(table: Table, by_rows: bool) -> dict[Any, Any]:
    names = table.names if by_rows else table.column_names
    if not table.in_memory and (names.to_numpy() == "").any():
        at = names.tolist().index("")
        where = f"on line {table.lines[table.rows[at]]}" if by_rows else f"in column {at + 1}"
        raise ValueError(f"the element {where} has no name")
    return _axis(names, ELEMENT)


def _samples(names: pd.Index) -> dict[Any, Any]:
    """Name the samples, and keep the settings that their names hold."""
    coords = _axis(names, SAMPLE)
    if (setting := counters.role(names.name)) not in (None, "none"):
        coords[setting] = coords[SAMPLE]
    return coords | settings_in(names)


def settings_in(names: pd.Index) -> dict[Any, Any]:
    """Give the settings that all samples' names hold, as k2 or res.0.5 do."""
    coords = {}
    for setting, words in _SETTINGS.items() if names.inferred_type == "string" else ():
        pattern = rf"(?i)(?:^|[._ -])(?:{words})[._= ]?(\d+(?:\.\d+)?)(?:$|[._ -]\D)"
        if not (values := names.str.extract(pattern, expand=False)).hasnans:
            coords[setting] = (SAMPLE, pd.to_numeric(values).to_numpy())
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
