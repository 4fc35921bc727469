"""Read tables of cluster labels."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import nullcontext
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from eatools._asking import Format, ask
from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools._parallel import spans
from eatools.io._coda import parse_draws, with_chain_files
from eatools.io._source import Source, Sources, each_source, naming, source_name
from eatools.io._table import FileTable, TableOptions
from eatools.io.blocks import read_weights
from eatools.samples import (
    CHAIN,
    DRAW,
    ELEMENT,
    SAMPLE,
    SETTINGS,
    UNSTATED,
    WEIGHT,
    Columns,
    Elements,
    Layout,
    Said,
    along,
    are_fractions,
    axis_or_names,
    check_element_names,
    label_layout,
    missing_label,
    partitions,
    reading,
    settings_in,
    thinned,
    with_elements,
    with_plain_weights,
)

# Subclusters ("0,1", "2_1", "3b") and padded numbers stand beside plain numbers in real tables.
_NUMBERED = re.compile(r"\d{1,3}(?:[,_-]\d{1,2})+[a-z]?|\d+[a-z]?|-\d+")
_LIST = re.compile(r"(\[|c\()\s*(-?[\d.]+,?\s+){2}.*[\])]", re.S)


def read_labels(
    path: Sources,
    *,
    elements: Elements = None,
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
    JAGS (CODA files too), the ``.Q`` files of ADMIXTURE, and the metadata of Seurat and scanpy.
    Where it could be read in two ways, the error names the keyword that settles it. Whatever is
    left out, or becomes a coordinate, is named in ``attrs["reading"]``.

    Parameters
    ----------
    path : path, "-" for standard input, open file, or a list of them
        Several files are several chains, or several runs. ``missing`` lets their elements differ.
    elements : "rows", "columns" or a list of names, optional
        What the elements are. Needed when the rows have names of their own.
    columns : str, compiled regular expression or list, optional
        The columns to read, by name or by wildcards for a whole name, as in ``"res.*"``.
    variable : str, optional
        The variable of a sampler's file: "z" for ``z.1``, ``z.2`` or ``z[1]``, ``z[2]``.
    burn_in, thin : int
        Drop the first ``burn_in`` samples of each chain, then keep one in ``thin``.
    noise, missing
        As for :func:`from_labels`.
    weights : column name, path or array, optional
        A weight for each sample in the files, before burn-in and thinning. A column with a name
        such as ``log_weight`` holds logarithms.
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
    column = weights if isinstance(weights, str) and not os.path.isfile(weights) else None
    side, names = axis_or_names(elements)
    said = Said("labels", None, side, columns, variable, column, names)
    sources, arrays, notes = with_chain_files(each_source(path)), [], []
    vocabulary: list[Any] = []
    for source, index in sources:
        with naming(source):
            try:
                table = parse_draws(source, index, said, as_text=as_text, **options)
            except InputError as error:
                if {"sep", "header"} & {keyword.name for keyword in error.keywords}:
                    error.args += ("; if each line is a block, use ", Format("blocks"))
                raise
            if (layout := label_layout(table)).shares:
                arrays.append(
                    layout.array(table.numbers_at(table.rows, table.columns)) + len(vocabulary)
                )
                vocabulary += range(len(table.columns))
            else:
                labels = _labels(table, layout, as_text, noise, missing)
                arrays.append(layout.array(_positions(labels, table.codes(), vocabulary, missing)))
            _check_elements(arrays, sources[0][0], missing)
            notes += table.notes
    joined = with_plain_weights(_joined(arrays, [source for source, _ in sources]))
    if weights is not None and column is None:
        given = read_weights(weights) if isinstance(weights, str | os.PathLike) else weights
        joined[WEIGHT] = (SAMPLE, along(given, joined.get_index(SAMPLE), "weights", SAMPLE))
    joined = thinned(with_elements(joined, names), burn_in, thin).assign_attrs(reading(notes))
    with naming(sources[0][0]) if len(sources) == 1 else nullcontext():
        return partitions(joined, noise, missing, pd.Index(vocabulary).to_numpy())


def _labels(
    table: FileTable, layout: Layout, as_text: bool, noise: Any, missing: str | None
) -> Any:
    """Give the label of each code: numbers, or if any is text, one spelling for each number."""
    grid, codes = table.grid, table.codes()
    used = np.zeros(len(grid.numbers), bool)
    for rows in np.array_split(codes, 1 + codes.size // 50_000):  # in cache
        used[rows.astype(np.intp)] = True
    numbers = np.where(used, grid.numbers, np.nan)
    words, plain = used & grid.is_word, ~np.isnan(numbers)
    if not as_text and (wrong := are_fractions(numbers)).any():
        place, code = table.first(wrong[codes])
        problem = (
            f"{place}: {numbers[code]:g} is not a cluster label, which is a whole number or text"
        )
        advice = ". Choose the columns of labels with {}, or say {} if it is one"
        raise ask(problem, advice, Keyword("columns"), Keyword("as_text", True))
    if missing is None and (gaps := used & ~words & ~plain).any():
        raise missing_label(f"{table.first(gaps[codes])[0]}: the label")
    if not as_text and not words.any():
        return numbers
    text = np.full(len(used), None)
    text[words | plain] = grid.written(np.flatnonzero(words | plain))
    if as_text:
        return text
    if _LIST.fullmatch(text[words.argmax()]):
        problem = f"{table.first(words[codes])[0]} holds a whole list of labels"
        advice = "; give each element a column, as np.stack does, or say {} if it is one label"
        raise ask(problem, advice, Keyword("as_text", True))
    within = 1 - layout.dims.index(SAMPLE)  # the axis along one clustering
    for one, other in _near_spellings(text[words]):
        clash = (text == one)[codes] & (text == other)[codes].any(within, keepdims=True)
        if clash.any():
            problem = (
                f"{table.first(clash)[0]}: {one!r} is nearly {other!r}, in the same clustering"
            )
            advice = "; spell them alike, or say {} if they are different labels"
            raise ask(problem, advice, Keyword("as_text", True))
    if plain.any():  # then a word is more likely a slip or a gap than a cluster
        odd, votes = words.copy(), (plain & (numbers != -1)).astype(np.int8) - words
        odd[words] = [not _NUMBERED.fullmatch(word) and word != noise for word in text[words]]
        if (slips := odd[codes] & (votes[codes].sum(within, keepdims=True) >= 0)).any():
            place, code = table.first(slips)
            raise ask(
                f"{place}: {text[code]!r} stands among labels that are numbers",
                ". Say {} if it marks a missing label, {} if it marks unclustered elements, or {} "
                "if it is a label; or choose other {}",
                *(Keyword(name, text[code]) for name in ("na_values", "noise")),
                Keyword("as_text", True),
                Keyword("columns"),
            )
        text[plain] = [str(int(number)) for number in numbers[plain]]
    return text


def _positions(
    labels: np.ndarray, codes: np.ndarray, vocabulary: list[Any], missing: str | None
) -> np.ndarray:
    """Add the labels to the vocabulary, and give each cell's position in it, or NaN."""
    own, found = pd.factorize(labels)
    positions = own + len(vocabulary)
    vocabulary += found.astype(int if found.dtype.kind == "f" else object).tolist()
    positions = positions.astype(np.min_scalar_type(len(vocabulary)))
    if missing is not None:
        positions = np.where(own < 0, np.float32("nan"), positions)
    cells = np.empty(codes.shape, positions.dtype)
    for start, stop in spans(len(codes), 50_000 // codes.shape[1]):  # in cache
        positions.take(codes[start:stop], out=cells[start:stop], mode="clip")
    return cells


def _near_spellings(words: np.ndarray) -> list[list[str]]:
    """Find pairs such as ``T cell`` and ``t cell.``, as typing leaves them."""
    spellings = defaultdict(set)
    for word in words:
        folded = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
        if len(folded) > 2:  # a and A are both in use as labels
            spellings[" ".join(folded.split())].add(word)
    return [sorted(found)[:2] for found in spellings.values() if len(found) > 1][:10]


def _check_elements(arrays: list[xr.DataArray], first: Source, missing: str | None) -> None:
    """Check the elements of the latest file."""
    wanted, own = arrays[0].get_index(ELEMENT), arrays[-1].get_index(ELEMENT)
    check_element_names(own)
    if own.equals(wanted) or not len(different := wanted.symmetric_difference(own, sort=False)):
        return
    problem = f"its elements differ from those of {source_name(first)}: {listed(different)}"
    if "i" in (own.dtype.kind, wanted.dtype.kind):
        raise ValueError(f"{problem}; elements without names cannot be matched")
    if missing is None:
        advice = ". Say {} if each file clusters its own subset, or {} to keep the common ones"
        raise ask(
            problem, advice, *(Keyword("missing", x) for x in ("unobserved", "drop_elements"))
        )


def _joined(arrays: list[xr.DataArray], sources: list[Source]) -> xr.DataArray:
    """Put the samples of several files together. Each holds one run, or one chain or more."""
    if len(arrays) == 1:
        return arrays[0]
    names = [array.get_index(ELEMENT) for array in arrays]
    everyone = names[0].append(names[1:]).unique()
    files = [
        pd.DataFrame({name: x.values for name, x in array.coords.items() if name != ELEMENT})
        for array in arrays
    ]
    samples = pd.concat(files, ignore_index=True)
    file = np.repeat(np.arange(len(files)), list(map(len, files)))
    if DRAW in samples or not (len(samples) == len(files) or {*samples} & {"run", *SETTINGS}):
        chains = samples[CHAIN].fillna(0) if CHAIN in samples else 0 * file
        samples[CHAIN] = pd.MultiIndex.from_arrays([file, chains]).factorize()[0]
        counted = samples.groupby(CHAIN).cumcount()
        samples[DRAW] = samples[DRAW].fillna(counted).astype(int) if DRAW in samples else counted
    elif len(samples) == len(files) and not samples[SAMPLE].is_unique:
        samples[SAMPLE] = [os.path.basename(source_name(source)) for source in sources]
        for name, (_, values) in settings_in(pd.Index(samples[SAMPLE])).items():
            samples[name] = samples.get(name, values)
    if not samples[SAMPLE].is_unique:
        samples[SAMPLE] = samples.index
    values = np.concatenate([array.reindex({ELEMENT: everyone}).values for array in arrays])
    coords = {name: (SAMPLE, column.to_numpy()) for name, column in samples.items()}
    return xr.DataArray(values, coords | {ELEMENT: everyone.to_numpy()}, (SAMPLE, ELEMENT))
