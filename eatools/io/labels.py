"""Read tables of cluster labels."""

import os
import re
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, listed
from eatools._labels import repeated_names
from eatools.io._columns import Columns, check_one_family, matching, sampler_variable
from eatools.io._draws import split_off_draws
from eatools.io._label_cells import label_values
from eatools.io._source import Sources, each_source, naming, source_name
from eatools.io._table import Table, TableOptions, parse_table
from eatools.io.blocks import read_weights
from eatools.samples import ELEMENT, SAMPLE, UNSTATED, from_labels
from eatools.samples.assemble import along
from eatools.samples.chains import kept_draws
from eatools.samples.names import CHAIN, DRAW, WEIGHT
from eatools.samples.orientation import either_way_round
from eatools.samples.sampleset import check_element_names


@dataclass
class _Part:
    """The labels of one file."""

    values: np.ndarray  # (sample, element)
    elements: pd.Index
    samples: pd.DataFrame  # any of sample, chain, draw and weight


def read_labels(
    path: Sources,
    *,
    elements: str | None = None,
    columns: Columns | None = None,
    variable: str | None = None,
    burn_in: int = 0,
    thin: int = 1,
    noise: Any = UNSTATED,
    missing: str | None = None,
    weights: Any = None,
    as_text: bool = False,
    **options: Unpack[TableOptions],
) -> xr.DataArray:
    """Read a table of cluster labels, one row for each clustering, as a sample array.

    The file may be anything that :func:`read_table` reads, including the output of CmdStan and
    JAGS and the metadata of Seurat and scanpy. Where it could be read in two ways, the error
    names the keyword that settles it.

    Parameters
    ----------
    path : path, "-" for standard input, open file, or a list of them
        Several files are several chains over the same elements.
    elements : {"rows", "columns"}, optional
        Where the elements are. Needed when the rows have names of their own.
    columns : str, compiled regular expression or list, optional
        The columns to read, by name or by pattern, as in ``"res.*"``.
    variable : str, optional
        The variable of a sampler's file: "z" for ``z.1``, ``z.2`` or ``z[1]``, ``z[2]``.
    burn_in, thin : int
        Drop the first ``burn_in`` samples of each chain, then keep one in ``thin``.
    noise, missing
        As for :func:`from_labels`.
    weights : column name, path or array, optional
        A weight for each sample in the files, before burn-in and thinning.
    as_text : bool
        Take labels as they are written: ``1.0`` is not ``1``, and only an empty cell is missing.
    **options
        ``header``, ``index``, ``sep`` and the other keywords of :func:`read_table`.

    Examples
    --------
    >>> from io import StringIO
    >>> z = read_labels(StringIO("a,b,c\\n1,1,2\\n1,2,2\\n"))
    >>> z.sizes["sample"], z.element.values.tolist()
    (2, ['a', 'b', 'c'])
    """
    check_choice("elements", elements, (None, "rows", "columns"))
    if variable is not None and (columns is not None or elements == "rows"):
        raise ValueError('variable= cannot be combined with columns= or elements="rows"')
    sources = each_source(path)
    column = weights if isinstance(weights, str) and not os.path.isfile(weights) else None
    parts: list[_Part] = []
    for source in sources:
        with naming(source):
            table = parse_table(source, labels=True, as_text=as_text, **options)
            part = _read_part(table, elements, columns, variable, column, noise, missing)
            same = parts and missing is None
            parts.append(_in_order_of(parts[0], part, source_name(sources[0])) if same else part)
    everyone = parts[0].elements.append([part.elements for part in parts[1:]]).unique()
    for part in parts:
        if not part.elements.equals(everyone):
            frame = pd.DataFrame(part.values, columns=part.elements)
            part.values, part.elements = frame.reindex(columns=everyone).to_numpy(), everyone
    samples = _joined_samples([part.samples for part in parts])
    if weights is not None and column is None:
        given = read_weights(weights) if isinstance(weights, str | os.PathLike) else weights
        samples[WEIGHT] = along(given, pd.Index(samples[SAMPLE]), "weights", SAMPLE)
    kept = kept_draws(np.asarray(samples.get(CHAIN, np.zeros(len(samples)))), burn_in, thin)
    coords = {name: (SAMPLE, values.to_numpy()[kept]) for name, values in samples.items()}
    labels = xr.DataArray(
        xr.Variable((SAMPLE, ELEMENT), _joined_values(parts)[kept], fastpath=True),
        {**coords, ELEMENT: parts[0].elements.to_numpy()},
    )
    if len(sources) > 1:
        return from_labels(labels, noise=noise, missing=missing)
    with naming(sources[0]):
        return from_labels(labels, noise=noise, missing=missing)


def _read_part(
    table: Table,
    elements: str | None,
    columns: Columns | None,
    variable: str | None,
    weight_column: str | None,
    noise: Any,
    missing: str | None,
) -> _Part:
    _check_names_do_not_repeat(table)
    by_rows = (elements or _side_of_elements(table, variable)) == "rows"
    if by_rows:
        if weight_column is not None:
            raise ValueError(f"weights: no file is named {weight_column!r}")
        table = table if columns is None else table.take(matching(table, columns))
        samples, names = pd.DataFrame({SAMPLE: table.columns}), table.index
    else:
        table, samples = split_off_draws(table, weight_column, every_column=columns is not None)
        table = table.take(_element_columns(table, columns, variable))
        names = table.columns
    table.check_first_column(labels=True)
    if by_rows and columns is None:
        check_one_family(table)
    _check_names(names, table, by_rows)
    return _Part(label_values(table, by_rows, noise, missing), names, samples)


def _side_of_elements(table: Table, variable: str | None) -> str:
    names = table.names
    if names is None or variable is not None or names.name in (SAMPLE, DRAW, CHAIN):
        return "columns"
    if names.name == ELEMENT:
        return "rows"
    if table.row_numbers() is not None:
        return "columns"
    raise either_way_round(names, len(table.columns))


def _element_columns(table: Table, columns: Columns | None, variable: str | None) -> list[int]:
    if columns is not None:
        return matching(table, columns)
    found = sampler_variable(table, variable)
    if found is None:
        return list(range(len(table.columns)))
    if any(len(subscripts) > 1 for subscripts in found):
        name = re.split(r"\[|\.\d", table.columns[min(found.values())])[0]
        raise ValueError(f'{name!r} is a matrix; read_membership reads it, with variable="{name}"')
    return list(found.values())


def _check_names_do_not_repeat(table: Table) -> None:
    """Refuse a first column of mostly different words beside numbers: names, with a slip."""
    cells = table.cells
    if not table.first_in_doubt or not cells.is_text[0] or len(cells.is_text) < 2:
        return
    first = pd.Index(cells.text(0))
    if cells.is_text[1:].any() or cells.is_word[cells.codes[:, 0]].mean() <= 0.5:
        return
    if 2 * first.nunique() > len(first) or (first.nunique() > 1 and not table.has_header):
        repeated = repeated_names(first).dropna()
        raise ValueError(
            "the first column looks like names, but "
            + (f"it has duplicates: {listed(repeated)}" if len(repeated) else "one is empty")
            + "; correct the names, or say index=False if they are labels"
        )


def _check_names(names: pd.Index, table: Table, by_rows: bool) -> None:
    if "" in names:
        at = list(names).index("")
        where = f"on line {table.lines[at]}" if by_rows else f"in column {at + 1} of the labels"
        raise ValueError(f"the element {where} has no name")
    check_element_names(names)


def _in_order_of(first: _Part, part: _Part, first_name: str) -> _Part:
    if part.elements.equals(first.elements):
        return part
    if len(different := first.elements.symmetric_difference(part.elements, sort=False)):
        raise ValueError(f"its elements differ from those of {first_name}: {listed(different)}")
    order = part.elements.get_indexer(first.elements)
    return _Part(part.values[:, order], first.elements, part.samples)


def _joined_samples(files: list[pd.DataFrame]) -> pd.DataFrame:
    """List the samples of all files, each of which holds one chain or more."""
    if len(files) == 1:
        return files[0]
    n_chains = 0
    for samples in files:
        samples[CHAIN] = (
            pd.factorize(samples[CHAIN])[0] + n_chains if CHAIN in samples else n_chains
        )
        n_chains = samples[CHAIN].max() + 1
        if DRAW not in samples:
            samples[DRAW] = samples.groupby(CHAIN).cumcount()
    joined = pd.concat(files, ignore_index=True)
    return joined if joined[SAMPLE].is_unique else joined.assign(**{SAMPLE: joined.index})


def _joined_values(parts: list[_Part]) -> np.ndarray:
    return parts[0].values if len(parts) == 1 else np.concatenate([part.values for part in parts])
