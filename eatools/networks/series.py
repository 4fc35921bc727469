"""Turn time series into transitions: pairs of consecutive time points within one series."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, check_count, listed, shown
from eatools._errors import InputError, Keyword
from eatools._labels import repeated_names
from eatools._numeric import numeric_table
from eatools.networks.times import FEW_LEVELS, is_state, split_series, usable_steps
from eatools.networks.transitions import Transitions, renumbered

MAX_STATES = 32


def transitions(
    series: Any,
    *,
    discrete: bool | None = None,
    bins: int | None = None,
    time: Hashable | None = None,
    by: Hashable | None = None,
    missing: str | None = None,
    uneven: str | None = None,
) -> Transitions:
    """Check ``series`` and pool its transitions. ``discrete=None`` lets the values decide."""
    check_choice("missing", missing, (None, "drop", "interpolate"))
    check_choice("uneven", uneven, (None, "keep", "drop"))
    runs = _runs(series, time, by)
    table, declared = _pool(runs)
    values, times = table.to_numpy(), table.index.to_numpy()
    run_of = np.repeat(np.arange(len(runs)), [len(run) for run in runs])
    starts = np.flatnonzero(run_of[1:] == run_of[:-1])
    if not len(starts):
        raise ValueError("there are no transitions: a series needs at least two time points")
    _refuse_series_numbers(values, starts, table.columns)
    starts = starts[usable_steps(times[starts + 1] - times[starts], uneven)]

    levels = _levels(values) if declared is None else None
    has_states = declared is not None or levels is not None
    if np.isnan(values).any():
        values = _fill_missing(table, run_of, missing, has_states)
        complete = ~np.isnan(values).any(axis=1)
        starts = starts[complete[starts] & complete[starts + 1]]
        if not len(starts):
            raise ValueError(
                "every transition has a missing value; drop the genes that have most of them"
            )
    series, places = renumbered(run_of[starts]), starts - np.searchsorted(run_of, run_of[starts])

    def paired(points: np.ndarray, n_states: np.ndarray | None) -> Transitions:
        ends = points[starts], points[starts + 1]
        return Transitions(table.columns, *ends, n_states, series, times[starts], places)

    if bins is not None or (discrete and not has_states):
        bins = check_count("bins", 3 if bins is None else bins, 2, MAX_STATES)
        binned = paired(_equal_frequency_bins(values, bins), np.full(table.shape[1], bins))
        return replace(binned, unbinned=paired(values, None))
    if discrete is not False and levels is not None:
        return paired(np.searchsorted(levels, values), np.full(table.shape[1], len(levels)))
    return paired(values, None if discrete is False else declared)


def _runs(series: Any, time: Hashable | None, by: Hashable | None) -> list[pd.DataFrame]:
    if isinstance(series, xr.DataArray):
        tables, time = _from_data_array(series, time), None
    elif isinstance(series, pd.DataFrame) or (isinstance(series, np.ndarray) and series.ndim < 3):
        tables = [series]
    elif isinstance(series, Iterable) and not isinstance(series, str | bytes):
        tables = list(series.values() if isinstance(series, Mapping) else series)
    else:
        raise TypeError(
            f"series must be a table of time x gene or a list of them, not "
            f"{type(series).__name__}; read a file with eatools.networks.read_series"
        )
    runs = []
    for number, table in enumerate(tables, 1):
        name = f"table {number}" if len(tables) > 1 else "the table"
        if isinstance(table, xr.DataArray):
            runs += _runs(table, time, by)
            continue
        if np.ndim(table) != 2:
            raise TypeError(f"each series must be a table of time x gene, but {name} is not 2-D")
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
        if frame.columns.has_duplicates:
            repeated = repeated_names(frame.columns)
            raise ValueError(f"{name} has more than one column named {listed(repeated)}")
        runs += split_series(frame, time, by, name)
    if not runs:
        raise ValueError("series is empty")
    return runs


def _from_data_array(array: xr.DataArray, time: Hashable | None) -> list[Any]:
    time = "time" if time is None else time
    others = [dim for dim in array.dims if dim != time]
    if time not in array.dims or not ("gene" in others or len(others) == 1):
        raise ValueError(
            f"a DataArray needs the dimensions {shown(time)} and 'gene' (any others tell series "
            f"apart), not {listed(array.dims)}"
        )
    gene = "gene" if "gene" in others else others[0]
    values = array.transpose(..., time, gene).to_numpy()
    times, genes = array.get_index(time).rename("time"), array.get_index(gene)
    return [pd.DataFrame(one, times, genes) for one in values.reshape(-1, *values.shape[-2:])]


def _pool(runs: list[pd.DataFrame]) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Stack the series as numbers. Categorical genes also give their numbers of states."""
    genes = runs[0].columns
    for number, run in enumerate(runs, 1):
        if len(odd := genes.symmetric_difference(run.columns, sort=False)):
            raise ValueError(
                f"series 1 and series {number} have different genes: only one has {listed(odd)}"
            )
    table = pd.concat(runs, sort=False) if len(runs) > 1 else runs[0]
    declared = None
    if any(isinstance(dtype, pd.CategoricalDtype) for run in runs for dtype in set(run.dtypes)):
        odd = [gene for gene, dtype in table.dtypes.items() if dtype != "category"]
        if odd:
            raise ValueError(
                f"some genes are categorical, so {listed(odd)} must be too, with the same "
                "categories in every series"
            )
        declared = np.array([len(dtype.categories) for dtype in table.dtypes])
        if declared.max() > MAX_STATES:
            raise ValueError(
                f"gene {shown(genes[declared.argmax()])} has {declared.max():,} categories; "
                f"the limit is {MAX_STATES}"
            )
        table = table.apply(lambda gene: gene.cat.codes.where(gene.notna()))
    dtypes = table.infer_objects().dtypes
    if len(table) and (text := [gene for gene, dtype in dtypes.items() if dtype.kind == "O"]):
        raise InputError(
            f"series has columns that are not numeric: {listed(text)}; drop them, name the one "
            "that tells series apart with ",
            Keyword("by"),
            ", or write states as whole numbers",
        )
    return numeric_table(table, "series", allow_missing=True), declared


def _refuse_series_numbers(values: np.ndarray, starts: np.ndarray, genes: pd.Index) -> None:
    """A column that numbers the series, under a name that we do not know, is no gene."""
    if len(starts) < FEW_LEVELS or len(genes) < 2:
        return
    steady = (values[starts + 1] == values[starts]).all(axis=0)
    steady &= (values != values[0]).any(axis=0) & (values == values.round()).all(axis=0)
    if ids := [genes[at] for at in np.flatnonzero(steady).tolist() if not is_state(values, at)]:
        raise InputError(
            f"column {listed(ids)} keeps one whole number throughout each series, like a label and "
            "unlike a gene; name it with ",
            Keyword("by"),
            ", or drop it",
        )


def _levels(values: np.ndarray) -> np.ndarray | None:
    """Return the states that all genes share, or None if the values are measurements."""
    known = values[~np.isnan(values)]
    if (known != np.round(known)).any():
        return None
    levels = np.sort(pd.unique(known))
    return levels if len(levels) <= FEW_LEVELS else None


def _fill_missing(
    table: pd.DataFrame, run_of: np.ndarray, missing: str | None, has_states: bool
) -> np.ndarray:
    absent = table.isna().to_numpy()
    if missing is None:
        row, column = np.unravel_index(absent.argmax(), absent.shape)
        raise InputError(
            f"gene {shown(table.columns[column])} has no value at time {table.index[row]:g} of "
            f"series {run_of[row] + 1} ({absent.sum():,} missing in all); choose ",
            Keyword("missing", "drop"),
            " to leave out such time points, or ",
            Keyword("missing", "interpolate"),
            " to fill gaps in a series",
        )
    if missing == "drop":
        return table.to_numpy()
    if has_states:
        raise InputError("discrete states cannot be interpolated; use ", Keyword("missing", "drop"))
    runs = (run for _, run in table.groupby(run_of))
    return np.vstack([run.interpolate(method="index", limit_area="inside") for run in runs])


def _equal_frequency_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Bin each gene by mid-rank, so that equal values share a bin."""
    ranks = pd.DataFrame(values).rank()
    return np.floor((ranks - 0.5) * bins / ranks.count()).to_numpy()
