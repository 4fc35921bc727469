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

from eatools._checks import listed
from eatools._errors import InputError, Keyword
from eatools._parallel import spans
from eatools.io._coda import parse_draws, with_chain_files
from eatools.io._source import Source, Sources, each_source, naming, source_name
from eatools.io._table import Parsed, TableOptions
from eatools.io.blocks import read_weights
from eatools.samples import CHAIN, DRAW, ELEMENT, SAMPLE, UNSTATED, WEIGHT, from_labels
from eatools.samples.assemble import along
from eatools.samples.chains import SETTINGS, thinned
from eatools.samples.columns import Columns
from eatools.samples.encode import missing_label
from eatools.samples.layout import Layout, label_layout, with_plain_weights
from eatools.samples.sampleset import check_element_names
from eatools.samples.table import Format, reading

# Subclusters ("0,1", "2_1", "3b") and padded numbers stand beside plain numbers in real tables.
_NUMBERED = re.compile(r"\d+(?:[,_-]\d{1,2})*[a-z]?|-\d+")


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
    JAGS (CODA files too), the ``.Q`` files of ADMIXTURE, and the metadata of Seurat and scanpy.
    Where it could be read in two ways, the error names the keyword that settles it. Whatever is
    left out, or becomes a coordinate, is named in ``attrs["reading"]``.

    Parameters
    ----------
    path : path, "-" for standard input, open file, or a list of them
        Several files are several chains, or several runs. ``missing`` lets their elements differ.
    elements : {"rows", "columns"}, optional
        Where the elements are. Needed when the rows have names of their own.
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
    sources, arrays, notes = with_chain_files(each_source(path)), [], []
    for source, index in sources:
        with naming(source):
            try:
                parsed = parse_draws(source, index, "labels", variable, as_text=as_text, **options)
            except InputError as error:
                if {"sep", "header"} & {keyword.name for keyword in error.keywords}:
                    error.args += ("; if each line is a block, use ", Format("blocks"))
                raise
            layout = label_layout(
                parsed.table,
                index=parsed.index,
                elements=elements,
                columns=columns,
                variable=variable,
                weights=column,
            )
            arrays.append(layout.array(_labels(parsed, layout, as_text, noise, missing)))
            _check_elements(arrays, sources[0][0], missing)
            notes += parsed.table.notes
    labels = with_plain_weights(_joined(arrays, [source for source, _ in sources]))
    if weights is not None and column is None:
        given = read_weights(weights) if isinstance(weights, str | os.PathLike) else weights
        labels[WEIGHT] = (SAMPLE, along(given, labels.get_index(SAMPLE), "weights", SAMPLE))
    labels = thinned(labels, burn_in, thin).assign_attrs(reading(notes))
    with naming(sources[0][0]) if len(sources) == 1 else nullcontext():
        return from_labels(labels, noise=noise, missing=missing)


def _labels(parsed: Parsed, layout: Layout, as_text: bool, noise: Any, missing: str | None) -> Any:
    """Return the labels: numbers, or text with one spelling for each number if any is text."""
    table, cells = parsed.table, parsed.cells
    codes = cells.codes_at(table.rows, layout.columns)
    if layout.shares:
        return cells.numbers[codes]
    used = np.zeros(len(cells.numbers), bool)
    for row in np.array_split(codes, 1 + codes.size // 50_000):  # in cache
        used[row.astype(np.intp)] = True
    numbers = np.where(used, cells.numbers, 0)
    words, gaps = used & cells.is_word, np.isnan(numbers) & ~cells.is_word

    def first(marked: np.ndarray) -> tuple[str, str]:
        row, column = divmod(int(marked.argmax()), marked.shape[1])
        code = codes[row, column]
        cell = cells.text[code] if words[code] else f"{numbers[code]:g}"
        return table.place(row, layout.columns[column]), cell

    if (
        not as_text
        and (
            wrong := np.isinf(numbers) | (np.abs(numbers - np.rint(np.nan_to_num(numbers))) > 0)
        ).any()
    ):
        raise InputError(
            "{}: {} is not a cluster label, since labels are whole numbers or text, never ".format(
                *first(wrong[codes])
            ),
            *("fractions. Choose the columns of labels with ", Keyword("columns"), ", or say "),
            *(Keyword("as_text", True), " if it is a label"),
        )
    if missing is None and gaps.any():
        raise missing_label(f"{first(gaps[codes])[0]}: the label")
    if not as_text and not words.any():
        small = np.nanmax(np.abs(numbers), initial=0) < 2**15
        exact = (np.float32 if small else float) if gaps.any() else np.int16 if small else np.int64
        return _looked_up(numbers.astype(exact), codes)
    text, plain = np.full(len(used), None), used & ~words & ~gaps
    text[used & ~gaps] = cells.written(np.flatnonzero(used & ~gaps))
    if as_text:
        return _looked_up(text, codes)
    within = 1 - layout.dims.index(SAMPLE)  # the axis along one clustering
    for one, other in _near_spellings(text[words]):
        if (
            clash := (text == one)[codes] & (text == other)[codes].any(within, keepdims=True)
        ).any():
            raise InputError(
                f"{first(clash)[0]}: {one!r} is nearly {other!r}, in the same clustering; spell ",
                *("them alike, or say ", Keyword("as_text", True), " if they are different labels"),
            )
    if plain.any():  # then a word is more likely a slip or a gap than a cluster
        odd = words.copy()
        odd[words] = [not _NUMBERED.fullmatch(word) and word != noise for word in text[words]]
        n_numbers, n_words = (
            x[codes].sum(within, keepdims=True) for x in (plain & (numbers != -1), words)
        )
        if (slips := odd[codes] & (n_numbers >= n_words)).any():
            place, word = first(slips)
            raise InputError(
                *(
                    f"{place}: {word!r} stands among labels that are numbers. Say ",
                    Keyword("na_values", word),
                ),
                *(
                    " if it marks a missing label, ",
                    Keyword("noise", word),
                    " if it marks unclustered ",
                ),
                *("elements, or ", Keyword("as_text", True), " if it is a label; or choose other "),
                Keyword("columns"),
            )
        text[plain] = [str(int(number)) for number in numbers[plain]]
    return _looked_up(text, codes)


def _looked_up(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    found = np.empty(codes.shape, values.dtype)
    for start, stop in spans(len(codes), 50_000 // codes.shape[1]):  # in cache
        values.take(codes[start:stop], out=found[start:stop], mode="clip")
    return found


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
        raise InputError(
            *(f"{problem}. Say ", Keyword("missing", "unobserved"), " if each file clusters its "),
            *("own subset, or ", Keyword("missing", "drop_elements"), " to keep the common ones"),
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
    if not samples[SAMPLE].is_unique:
        samples[SAMPLE] = samples.index
    values = [
        array.values
        if own.equals(everyone)
        else pd.DataFrame(array.values, columns=own).reindex(columns=everyone).to_numpy()
        for array, own in zip(arrays, names, strict=True)
    ]
    coords = {name: (SAMPLE, column.to_numpy()) for name, column in samples.items()}
    return Layout(
        np.arange(len(everyone)), (SAMPLE, ELEMENT), coords | {ELEMENT: everyone.to_numpy()}
    ).array(np.concatenate(values))
