"""Read tables that say which elements are in which blocks."""

import re
from typing import Any, Unpack

import numpy as np
import xarray as xr

from eatools._asking import ask
from eatools._checks import check_choice
from eatools._errors import Keyword
from eatools.io._coda import parse_draws, with_chain_files
from eatools.io._source import Sources, each_source, naming
from eatools.io._table import FileTable, TableOptions
from eatools.samples import (
    BLOCK,
    Columns,
    Elements,
    Kind,
    Layout,
    Said,
    axis_or_names,
    concat,
    from_labels,
    from_membership,
    lists_genes,
    membership_layout,
    reading,
    thinned,
    with_elements,
    with_plain_weights,
)

_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "x"], 1.0) | dict.fromkeys(
    ["false", "f", "no", "n"], 0.0
)


def read_membership(
    path: Sources,
    *,
    elements: Elements = None,
    columns: Columns | None = None,
    variable: str | None = None,
    burn_in: int = 0,
    thin: int = 1,
    missing: str | None = None,
    block_weights: Any = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
    blocks_as_samples: bool = False,
    **options: Unpack[TableOptions],
) -> xr.DataArray:
    """Read an element x block table of 0 and 1 (or TRUE and FALSE) as one sample.

    A table of gene families may hold locus tags instead, as Roary's does. Annotation, totals and
    counters are left out, and named in ``attrs["reading"]``.

    Parameters
    ----------
    path : path, "-" for standard input, open file, or a list of them
        Several files are several samples.
    elements : "rows", "columns" or a list of names, optional
        What the elements are: by default the rows, unless the first column is named ``block``
        or the cells are locus tags.
    columns : str, compiled regular expression or list, optional
        The columns to read, by name or by pattern.
    variable : str, optional
        A feature matrix in a sampler's file, where each row is a sample and ``Z[i,k]`` or
        ``Z.i.k`` says whether element i is in block k. Several files are then several chains.
    burn_in, thin : int
        Drop the first ``burn_in`` samples of each chain, then keep one in ``thin``.
    missing : {"absent", "unobserved"}, optional
        "absent" reads an empty cell as 0. "unobserved" says that a sample did not look at an
        element whose cells are all empty. Either lets the files have different elements.
    block_weights : array or Series, optional
    counts, recurrence_base, blocks_as_samples
        As for :func:`from_blocks`.
    **options
        ``header``, ``index``, ``sep`` and the other keywords of :func:`read_table`.

    Examples
    --------
    >>> from io import StringIO
    >>> dict(read_membership(StringIO("gene,x,y\\na,1,0\\nb,1,1\\nc,0,1\\n")).sizes)
    {'sample': 1, 'element': 3, 'block': 2}
    """
    check_choice("missing", missing, (None, "absent", "unobserved"))
    side, names = axis_or_names(elements)
    kind: Kind = "membership" if counts is None else "values"
    said = Said(kind, None, side, columns, variable, None, names)
    sources, arrays, notes = with_chain_files(each_source(path)), [], []
    for source, index in sources:
        with naming(source):
            layout = membership_layout(table := parse_draws(source, index, said, **options))
            array = with_plain_weights(layout.array(_numbers(table, layout, missing, counts)))
            arrays.append(from_labels(array) if layout.shares else array)
            notes += table.notes
    if counts and recurrence_base is None:  # one base for all files
        recurrence_base = max(1.0, *(float(array.max()) for array in arrays))
    parts = []
    for (source, _), array in zip(sources, arrays, strict=True):
        with naming(source):
            parts.append(
                from_membership(
                    array,
                    block_weights=block_weights,
                    counts=counts,
                    recurrence_base=recurrence_base,
                    blocks_as_samples=blocks_as_samples,
                )
            )
    as_chains = len(layout.dims) == 3
    z = concat(parts, as_chains=as_chains, missing=missing) if len(parts) > 1 else parts[0]
    return thinned(with_elements(z, names), burn_in, thin).assign_attrs(reading(notes))


def _numbers(table: FileTable, layout: Layout, missing: str | None, counts: bool | None) -> Any:
    grid, codes, numbers = table.grid, table.codes(), table.grid.numbers.copy()
    words = grid.written(np.flatnonzero(grid.is_word))
    if lists_genes(table):
        table.notes.append("counted the locus tags" if counts else "took locus tags for presence")
        tags = [len(re.split(r"[\t,;]", x)) if re.search(r"\d", x) else np.nan for x in words]
        numbers[np.isnan(numbers)], numbers[grid.is_word] = 0, tags if counts else np.sign(tags)
    else:
        numbers[grid.is_word] = [_TRUTH.get(word.lower(), np.nan) for word in words]
    if not (gaps := np.isnan(values := numbers[codes])).any():
        return values
    if (unknown := gaps & grid.is_word[codes]).any():
        place, code = table.first(unknown)
        problem = f"{place}: {grid.text[code].as_py()!r} is not 0, 1, TRUE or FALSE"
        raise ask(problem, "; correct it, or choose other {}", Keyword("columns"))
    if missing == "absent":
        return np.where(gaps, 0, values)
    if missing == "unobserved":  # then all of an element's cells must be empty
        gaps &= len(layout.dims) == 2 and ~gaps.all(layout.dims.index(BLOCK), keepdims=True)
    if gaps.any():
        advice = "; say {} if that means not in the block, or {} if the element has no other cell"
        ways = (Keyword("missing", way) for way in ("absent", "unobserved"))
        raise ask(f"{table.first(gaps)[0]}: the cell is empty", advice, *ways)
    return values
