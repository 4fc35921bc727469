"""Sample arrays from long tables, with one row for each membership."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._asking import ask
from eatools._checks import check_choice, listed, shown
from eatools._errors import Keyword
from eatools._labels import is_numbered
from eatools.samples.assemble import finish
from eatools.samples.blocks import observed_coords
from eatools.samples.chains import SETTINGS
from eatools.samples.dense import check_numbers, store_of_entries
from eatools.samples.names import (
    BLOCK,
    BLOCK_NAME,
    BLOCK_WEIGHT,
    CHAIN,
    DRAW,
    ELEMENT,
    OBSERVED,
    RECURRENCE_BASE,
    SAMPLE,
    WEIGHT,
)

_COORDS = (CHAIN, DRAW, WEIGHT, BLOCK_WEIGHT, OBSERVED, RECURRENCE_BASE, *SETTINGS)


def from_long(
    frame: pd.DataFrame,
    element: Hashable = ELEMENT,
    block: Hashable = BLOCK,
    sample: Hashable | list[Hashable] | None = None,
    *,
    occurrences: Hashable | None = None,
    weight: Hashable | None = None,
    block_weight: Hashable | None = None,
    missing: str | None = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
    blocks_as_samples: bool = False,
) -> xr.DataArray:
    """Build a sample array from a table whose rows each put one element in one block.

    Parameters
    ----------
    frame : DataFrame
    element, block : column names
        Block names count within a sample. Elements keep their order of first appearance.
    sample : column name or list of them, such as ``["chain", "draw"]``, optional
        By default the column ``sample``, or else ``chain`` and ``draw``. With none of these, all
        rows are one sample.
    occurrences : column name or False, optional
        Occurrence numbers, or True and False. Found by itself in a table that has a row for every
        element in every block, as ``z.to_dataframe`` gives.
    weight, block_weight : column names or False, optional
        Sample weights and block weights: by default the columns of these names, if any.
    missing : "absent" or "unobserved", optional
        What it means that an element has no row in a sample: by default that it is in no block,
        or else that the sample did not look at it. An empty block then means the same.
    counts, recurrence_base, blocks_as_samples
        As for :func:`from_blocks`. Repeated rows add up.

    Examples
    --------
    >>> frame = pd.DataFrame({"gene": ["a", "b", "b"], "pathway": ["x", "x", "y"]})
    >>> dict(from_long(frame, element="gene", block="pathway").sizes)
    {'sample': 1, 'element': 2, 'block': 2}
    """
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a DataFrame, not {type(frame).__name__}")
    check_choice("missing", missing, (None, "absent", "unobserved"))
    keys = _sample_keys(frame, sample, [element, block])
    spare = [name for name in frame.columns if name not in (element, block, *keys)]
    spare = [name for name in spare if name not in (occurrences, weight, block_weight)]
    weight, block_weight = _named(weight, WEIGHT, spare), _named(block_weight, BLOCK_WEIGHT, spare)
    optional = [name for name in (weight, block_weight) if name is not None]
    unobserved = missing == "unobserved"
    _check_columns(frame, [element, *keys], optional, [block] if unobserved else [])
    elements, names = pd.factorize(frame[element])
    samples, sample_starts = _groups(frame, keys)
    coords: dict[Any, Any] = {ELEMENT: names.to_numpy()}
    for key in keys:
        coords[key if len(keys) > 1 else SAMPLE] = (SAMPLE, frame[key].to_numpy()[sample_starts])
    if weight is not None:
        coords[WEIGHT] = (SAMPLE, _one_per_group(frame[weight], samples, SAMPLE, WEIGHT))
    for name in [name for name in (CHAIN, DRAW, *SETTINGS) if name in spare]:
        if _follows(frame[name], samples):
            coords[name] = (SAMPLE, frame[name].to_numpy()[sample_starts])
    if unobserved and (placed := frame[block].notna().to_numpy()).any():
        frame, elements, samples = frame[placed], elements[placed], samples[placed]
    _check_columns(frame, [block], [], [])
    blocks, block_starts = _groups(frame, [*keys, block])
    owner = samples[block_starts]
    position = pd.Series(owner).groupby(owner).cumcount().to_numpy()
    shape = (len(sample_starts), len(names), int(position.max()) + 1)

    def by_block(values: np.ndarray, padding: Any) -> tuple[tuple[str, str], np.ndarray]:
        table = np.full((shape[0], shape[2]), padding, values.dtype)
        table[owner, position] = values
        return (SAMPLE, BLOCK), table

    # A whole array, written out, has a row for every cell, and a column that holds its value.
    cells = blocks * shape[1] + elements
    is_grid = shape[2] > 1 and len(frame) == math.prod(shape) == len(pd.unique(cells))
    if occurrences is None:
        occurrences = _column_of_values(frame[spare], is_grid, elements, blocks)
    numbers = np.ones(len(frame))
    if occurrences is not None and occurrences is not False:
        _check_columns(frame, [], [occurrences], [occurrences] if is_grid or unobserved else [])
        numbers = frame[occurrences].to_numpy(float, na_value=np.nan)
    block_names = frame[BLOCK_NAME if BLOCK_NAME in spare else block].iloc[block_starts]
    if BLOCK_NAME in spare or not (is_grid and is_numbered(pd.Index(block_names.unique()))):
        coords[BLOCK_NAME] = by_block(block_names.astype(str).to_numpy(object), "")
    if block_weight is not None:
        values = _one_per_group(frame[block_weight], blocks, BLOCK, BLOCK_WEIGHT)
        coords[BLOCK_WEIGHT] = by_block(values, 1.0)
    if RECURRENCE_BASE in spare and counts is not False:
        counts, recurrence_base = True, recurrence_base or float(frame[RECURRENCE_BASE].max())
    seen = ~np.isnan(numbers)
    if OBSERVED in spare and frame[OBSERVED].dtype == bool:
        seen &= frame[OBSERVED].to_numpy()
    if unobserved or is_grid:
        coords |= observed_coords(samples[seen], elements[seen], shape[:2])
    numbers = np.where(seen, numbers, 0)
    check_numbers(numbers, lambda at: f"row {shown(frame.index[at])}")
    store = store_of_entries(samples * shape[2] + position[blocks], elements, numbers, shape)
    return finish(store, coords, counts, recurrence_base, blocks_as_samples)


def _sample_keys(frame: pd.DataFrame, sample: Any, taken: list[Hashable]) -> list[Hashable]:
    if sample is not None:
        return sample if isinstance(sample, list) else [sample]
    found: list[Hashable] = [x for x in (SAMPLE, CHAIN, DRAW) if x in frame and x not in taken]
    return found[:1] if SAMPLE in found else found


def _named(given: Hashable, usual: str, spare: list[Hashable]) -> Hashable | None:
    """Return the column that was given, or else the one with the usual name."""
    if given is None and usual in spare:
        return usual
    return None if given is False else given


def _column_of_values(
    spare: pd.DataFrame, is_grid: bool, elements: np.ndarray, blocks: np.ndarray
) -> Hashable | None:
    """Find the column that says whether the element of a row is in the block at all."""
    kinds = "biuf" if is_grid else "b"
    found = [name for name in spare if spare[name].dtype.kind in kinds and name not in _COORDS]
    if not is_grid:
        found = [name for name in found if not spare[name].all()]
    if len(found) > 1 or not is_grid:  # the others describe an element or a block
        found = [
            name
            for name in found
            if name == "member" or not any(_follows(spare[name], by) for by in (elements, blocks))
        ]
    if len(found) > 1 or (found and not is_grid):
        problem = f"the column {shown(found[0])} may say whether each element is in the block"
        advice = "; pass {} if so, or {} if every row is a membership"
        raise ask(problem, advice, Keyword("occurrences", found[0]), Keyword("occurrences", False))
    return found[0] if found else None


def _check_columns(
    frame: pd.DataFrame, names: list[Hashable], numbers: list[Hashable], gappy: list[Hashable]
) -> None:
    for column in (*names, *numbers, *gappy):
        if column not in frame.columns:
            raise ValueError(
                f"no column {shown(column)}; the table has {listed(frame.columns, 10)}"
            )
        if column not in gappy and (gaps := frame[column].isna()).any():
            raise ValueError(f"column {shown(column)} is missing at row {shown(gaps.idxmax())}")
        if column in numbers and frame[column].dtype.kind not in "biuf":
            raise ValueError(f"column {shown(column)} must hold numbers")
    if frame.empty:
        raise ValueError("the table is empty: it has no rows")


def _groups(frame: pd.DataFrame, keys: list[Hashable]) -> tuple[np.ndarray, np.ndarray]:
    """Number the rows' groups by first appearance, and give the first row of each."""
    groups = np.zeros(len(frame), int)
    if keys:
        groups = frame.groupby([frame[k] for k in keys], sort=False, observed=True).ngroup()
        groups = pd.factorize(groups)[0]
    return groups, np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def _follows(column: pd.Series, groups: np.ndarray) -> bool:
    """Say whether a column has one value in each group."""
    return bool(column.groupby(groups).nunique(dropna=False).max() == 1)


def _one_per_group(column: pd.Series, groups: np.ndarray, what: str, keyword: str) -> np.ndarray:
    values = column.to_numpy(float)
    firsts = values[np.unique(groups, return_index=True)[1]]
    if (differs := values != firsts[groups]).any():
        row = shown(column.index[differs.argmax()])
        problem = f"column {shown(column.name)} changes within one {what}, at row {row}"
        advice = "; pass {} if it holds occurrence numbers, or {} to ignore it"
        raise ask(problem, advice, Keyword("occurrences", column.name), Keyword(keyword, False))
    return firsts
