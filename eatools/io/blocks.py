"""Read files with one block on each line: REBUS files and GMT gene sets."""

import math
import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from eatools._checks import check_count
from eatools.io._block_lines import (
    Lines,
    check_title,
    endings,
    read_lines,
    take_margins,
    take_set_names,
)
from eatools.io._numbers import number
from eatools.io._source import (
    Source,
    Sources,
    each_source,
    naming,
)
from eatools.samples import Elements, from_blocks, reading

_WEIGHTED = re.compile(r"(.+),\s*(-?\d*\.?\d+(?:e[+-]?\d+)?)", re.I)


def read_blocks(
    path: Sources,
    *,
    gmt: bool | None = None,
    descriptions: bool | None = None,
    block_weights: Source | Iterable[float] | None = None,
    element_weights: Source | None = None,
    elements: Elements = None,
    missing: str | None = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
    blocks_as_samples: bool = False,
    header: bool | None = None,
    index: bool | None = None,
    sep: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> xr.DataArray:
    """Read a file with the names of one block's elements on each line, as one sample.

    Names are text, ``NA`` and ``007`` included. Blank lines and comments are left out, and so
    are the header, row numbers and padding of a saved data frame; ``attrs["reading"]`` says so.

    Parameters
    ----------
    path : path, "-" for standard input, open file, or a list of them
        Several files are several samples.
    gmt : bool, optional
        Whether each line starts with the set's name and description. By default, whether the
        file's name ends in .gmt.
    descriptions : bool, optional
        Whether a GMT file has its descriptions. Needed when they look like members.
    block_weights : path or list of numbers, optional
        One weight for each block.
    element_weights : path, optional
        Occurrence numbers, laid out as the names are. Implies ``counts=True``.
    elements : "members", "sets" or a list of names, optional
        As for :func:`from_blocks`. Sets without names go by the numbers of their lines.
    missing : "absent" or "unobserved", optional
        What it means that one of several files lacks a name, as for :func:`from_blocks`.
    counts : bool, optional
        True counts a name as often as its line repeats it; by default it counts once.
        It also keeps the weights of Enrichr's ``GENE,0.5``.
    recurrence_base, blocks_as_samples
        As for :func:`from_blocks`.
    header, index : bool, optional
        Whether the first line is a header, and whether each line starts with its block's name.
    sep : str, optional
        By default white space, or tabs, commas or semicolons where the file plainly uses those.
    skip, sheet, encoding
        As for :func:`read_table`.

    Examples
    --------
    >>> from io import StringIO
    >>> dict(read_blocks(StringIO("a b\\nb c d\\n")).sizes)
    {'sample': 1, 'element': 4, 'block': 2}
    """
    sources = each_source(path)
    if len(sources) > 1 and (block_weights is not None or element_weights is not None):
        raise ValueError("files of weights go with one file of blocks, not with several")
    names: list[Any] | None
    samples: list[Any] = []
    notes: list[str] = []
    for source in sources:
        is_gmt = ".gmt" in endings(source) if gmt is None else gmt
        with naming(source):
            own_sep = sep or ("\t" if is_gmt else None)
            lines = read_lines(
                source, notes, own_sep, check_count("skip", skip or 0, 0), sheet, encoding
            )
            if is_gmt:
                names = take_set_names(
                    lines := dict(list(lines.items())[bool(header) :]), descriptions
                )
            elif (
                names := take_margins(lines, notes, header, index)
            ) is None and skip is header is None:
                check_title(lines, notes)
        lines = {at: [cell for cell in cells if cell] for at, cells in lines.items()}
        blocks: list[Any] = list(lines.values())
        blocks = _without_weights(blocks, counts, notes) if is_gmt else blocks
        if element_weights is not None:
            blocks = _with_occurrences(lines, element_weights)
        if names is None and isinstance(elements, str) and elements in ("sets", "rows"):
            names = list(lines)  # their numbers
        samples.append(blocks if names is None else dict(zip(names, blocks, strict=True)))
    if isinstance(block_weights, str | os.PathLike) or hasattr(block_weights, "read"):
        block_weights = read_weights(block_weights)  # type: ignore[arg-type]
    return from_blocks(
        samples,
        elements=elements,
        missing=missing,
        block_weights=None if block_weights is None else [block_weights],
        counts=element_weights is not None if counts is None else counts,
        recurrence_base=recurrence_base,
        blocks_as_samples=blocks_as_samples,
    ).assign_attrs(reading(notes))


def _without_weights(blocks: list[Any], counts: bool | None, notes: list[str]) -> list[Any]:
    """Split Enrichr's ``GENE,1.0``, keeping the weights only as occurrence numbers."""
    for at, cells in enumerate(blocks):
        if "," in "".join(cells) and any(found := list(map(_WEIGHTED.fullmatch, cells))):
            pairs = dict(
                (match[1], float(match[2])) if match else (cell, 1.0)
                for cell, match in zip(cells, found, strict=True)
            )
            blocks[at] = pairs if counts else list(pairs)
            notes += [] if counts else ["left out the members' weights"]
    return blocks


def _numbers_by_line(source: Source) -> dict[int, list[float]]:
    lines = read_lines(source, [], " ")
    return {at: [_weight(cell, at) for cell in cells if cell] for at, cells in lines.items()}


def _weight(cell: str, line: int) -> float:
    value = number(cell, "")
    if math.isnan(value) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        value = number(cell, ",")
    if not 0 <= value < math.inf:
        raise ValueError(f"line {line}: {cell!r} is not a weight, a plain number of at least 0")
    return value


def read_weights(source: Source) -> np.ndarray:
    """Read a file that holds only weights, one on each line or all on one."""
    with naming(source):
        lines = _numbers_by_line(source)
        crowded = [at for at, numbers in lines.items() if len(numbers) > 1]
        if crowded and len(lines) > 1:
            raise ValueError(f"line {crowded[0]} has several weights, where one is expected")
    return np.concatenate(list(lines.values()))


def _with_occurrences(lines: Lines, source: Source) -> list[dict[str, float]]:
    blocks = []
    with naming(source):
        weights = _numbers_by_line(source)
        if len(weights) != len(lines):
            raise ValueError(
                f"there are {len(weights):,} lines of weights for {len(lines):,} blocks"
            )
        for names, (at, numbers) in zip(lines.values(), weights.items(), strict=True):
            if len(numbers) != len(names):
                raise ValueError(f"line {at} has {len(numbers):,} weights for {len(names):,} names")
            block = dict.fromkeys(names, 0.0)
            for name, value in zip(names, numbers, strict=True):
                block[name] += value
            blocks.append(block)
    return blocks
