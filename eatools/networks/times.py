"""Find the time axis of a table, and where one series ends and the next begins."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from eatools._checks import listed, shown
from eatools._errors import InputError, Keyword

_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|[hd]p[fi]|d|days?|weeks?)"
# A bare "T" or "H" may be a gene, so single letters are not taken for column names.
_TIME_NAME = re.compile(
    r"(?i:(?:time|times|time[ _.-]?points?|hours?|minutes?|seconds?|days?|weeks?|date)"
    r"(?:[ _.(\[/].*)?)|t"
)
_SERIES_NAME = re.compile(r"(?i)(?:series|replicate|rep|experiment|run)(?:[ _.]?id)?")
_TIME_LABEL = re.compile(rf"(?i)((?:t|tp|time|day|x|zt|ct)?[ _=]?)(-?\d+(?:\.\d+)?)([ _]?{_UNIT}?)")
# Times are often written rounded: 0.33, 0.67, 1.0.
_STEP_TOLERANCE = 0.05
_LONG_ODDS = 10_000
# Whole numbers are taken for states up to this many distinct values, and for counts beyond.
FEW_LEVELS = 6


class UnsortedTimesError(InputError):
    """The clock steps back, and not to the start of a new series."""


def split_series(
    table: pd.DataFrame, time: Hashable | None, by: Hashable | None, name: str
) -> list[pd.DataFrame]:
    """Return each series in ``table`` as a frame of genes, indexed by rising times."""
    genes, times, keys = _separate_axes(table, time, by)
    timed = time is not None or bool(_TIME_NAME.fullmatch(str(times.name).strip()))
    if clocks := _clock_columns(genes, timed):
        # In first place, and with only row numbers beside it, the clock is beyond doubt.
        if (
            times.name is not None
            or clocks != [genes.columns[0]]
            or not _is_even(genes[clocks[0]].dropna())
        ):
            raise InputError(
                f"column {listed(clocks)} of {name} rises like a clock or a counter, and unlike a "
                "gene; name it with ",
                Keyword("time"),
                " or ",
                Keyword("by"),
                ", or drop it",
                "" if timed else "; if it is a gene, add a column named 'time'",
            )
        genes, times, keys = _separate_axes(table, clocks[0], by)
    if any(key.hasnans for key in keys):
        raise ValueError(f"{name} has a row that does not say which series it belongs to")
    genes = genes.set_axis(_as_numbers(times, name))
    groups = [group for _, group in genes.groupby(keys, sort=False)] if keys else [genes]
    if times.name is None and times.equals(pd.RangeIndex(len(table))):
        # Row numbers that run through the whole table give only the order within a series.
        groups = [group.reset_index(drop=True) for group in groups]
    return [run for group in groups for run in _rising_runs(group, name)]


def _clock_columns(genes: pd.DataFrame, timed: bool) -> list[Hashable]:
    """Find the columns that count time or series under a name that does not say so."""
    numbers = genes.select_dtypes("number")
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    if len(values) < 4 or values.shape[1] < 2 or np.isinf(values).any():
        return []
    steps = np.diff(values, axis=0)
    # A clock returns to its start for each series; a counter rests instead.
    restarts = (steps < 0) & (values[1:] == np.fmin.reduce(values))
    unknown = np.isnan(steps)
    ticks = ((steps > 0) | restarts | unknown).all(axis=0) & (unknown.mean(axis=0) < 0.25)
    counts = (steps >= 0).all(axis=0) & (steps > 0).any(axis=0) & (not timed)
    decimals = np.sum([(abs(values.round(k) - values) > 0).any(axis=0) for k in range(3)], axis=0)
    usual_decimals, clocks = np.sort(decimals)[len(decimals) // 2], []
    for at in np.flatnonzero(ticks | counts).tolist():
        distinct, repeats = np.unique(values[~np.isnan(values[:, at]), at], return_counts=True)
        if not ticks[at] and repeats.max() > 2 * repeats.min():
            continue
        scheduled = repeats.min() > 1 or (at == 0 and (distinct * 20 % 1 == 0).all())
        if not _is_even(distinct) and (timed or not scheduled):
            continue
        # Among counts, or other numbers of few digits, a short column can do all this by chance.
        orders = gammaln(len(values) + 1) - gammaln(repeats + 1).sum()
        unlikely = orders > np.log(_LONG_ODDS * (len(decimals) if at else 1))
        stands_out = decimals[at] == 3 or decimals[at] != usual_decimals
        telling = unlikely or (stands_out and ticks[at] and len(distinct) > 3)
        telling |= decimals[at] == 0 and usual_decimals == 3
        if telling and not (len(distinct) <= FEW_LEVELS and is_state(values, at)):
            clocks.append(numbers.columns[at])
    return clocks


def is_state(values: np.ndarray, column: int) -> bool:
    """Say whether all columns hold a few states, and this one none that the others lack."""
    others = pd.unique(np.delete(values, column, axis=1).ravel())
    few = np.count_nonzero(~np.isnan(others)) <= FEW_LEVELS
    return bool(few and np.isin(values[:, column], others).all())


def _is_even(times: Any) -> bool:
    """Say whether the distinct times are evenly spaced, but for the rounding of the last digit."""
    distinct = np.unique(times)
    gaps = np.diff(distinct)
    rounded = (distinct.round(2) == distinct).all() and (distinct % 1 > 0).any()
    slack = min(0.0101 if rounded else 1e-3 * gaps.min(), _STEP_TOLERANCE * gaps.min())
    return bool(np.ptp(gaps) <= slack)


def _separate_axes(
    table: pd.DataFrame, time: Hashable | None, by: Hashable | None
) -> tuple[pd.DataFrame, pd.Index, list[pd.Index]]:
    """Return the columns of genes, the times, and whatever tells the series apart."""
    time = _find_axis(table, time, _TIME_NAME, "time")
    guessed, by = by is None, _find_axis(table, by, _SERIES_NAME, "by")
    # "run" and "rep" are genes too, but no series is numbered in fractions.
    if guessed and by in table and table[by].dtype.kind == "f" and (table[by] % 1 > 0).any():
        by = None
    if by is not None and by == time:
        raise ValueError(f"{shown(by)} cannot both hold the time and tell series apart")
    levels = [table.index.get_level_values(i) for i in range(table.index.nlevels)]
    keys = [level for level in levels if by is not None and level.name == by]
    keys += [pd.Index(table[by])] if by in table.columns else []
    levels = [level for level in levels if by is None or level.name != by]
    if time is not None and time not in table.columns:
        times = levels.pop([level.name for level in levels].index(time))
    else:
        rows = levels.pop() if levels else pd.RangeIndex(len(table))
        times = rows if time is None else pd.Index(table[time])
    # Whatever else the index holds tells series apart too, as after pd.concat(..., keys=...).
    keys += levels
    genes = table.drop(columns=[axis for axis in (by, time) if axis in table.columns])
    return genes, times, keys


def _find_axis(
    table: pd.DataFrame, given: Hashable | None, pattern: re.Pattern[str], option: str
) -> Hashable | None:
    names = [name for name in (*table.index.names, *table.columns) if name is not None]
    if given is not None:
        if given not in names:
            raise InputError(Keyword(option, given), f" is not among the columns: {listed(names)}")
        return given
    matches = (x for x in names if isinstance(x, str) and pattern.fullmatch(x.strip()))
    found = list(dict.fromkeys(matches))
    if len(found) > 1:
        raise InputError(
            f"the columns {listed(found)} could each be meant: choose with ", Keyword(option)
        )
    return found[0] if found else None


def _as_numbers(times: pd.Index, name: str) -> pd.Index:
    if isinstance(times, pd.CategoricalIndex):
        times = pd.Index(np.asarray(times))
    if times.hasnans:
        raise ValueError(f"{name} has no time in row {times.isna().argmax() + 1}")
    if isinstance(times, pd.PeriodIndex):
        times = pd.Index(times.asi8)
    if times.dtype.kind == "M":
        times = times - times.min()
    if times.dtype.kind == "m":
        times = times / pd.Timedelta(hours=1)
    times = times.infer_objects()
    if times.dtype.kind not in "iuf":
        times = _parse_labels(times, name)
    if not np.isfinite(times).all():
        raise ValueError(f"{name} has an infinite time")
    return times.astype(np.float64).rename(None)


def _parse_labels(labels: pd.Index, name: str) -> pd.Index:
    """Read labels such as 't0' or '30 min', provided that all are spelled the same way."""
    matches = [m for label in labels if (m := _TIME_LABEL.fullmatch(str(label).strip()))]
    if len(matches) < len(labels) or len({(m[1], m[3]) for m in matches}) > 1:
        raise InputError(
            f"the rows of {name} must be time points, but they are named {listed(labels, 3)}; "
            "if the rows are genes, transpose the table (when reading a file, ",
            Keyword("transpose", True),
            "), and otherwise give the times as numbers in one unit",
        )
    return pd.Index([float(m[2]) for m in matches])


def _rising_runs(table: pd.DataFrame, name: str) -> list[pd.DataFrame]:
    """Cut where the clock returns to its start; any other step back is an error."""
    times = table.index.to_numpy()
    cuts = np.flatnonzero(np.diff(times) <= 0) + 1
    for cut in cuts:
        if times[cut] != times[0] or times[cut] == times[cut - 1]:
            raise UnsortedTimesError(
                f"the times of {name} are not in rising order: {times[cut]:g} follows "
                f"{times[cut - 1]:g}; sort the rows by time, and keep replicates apart as "
                "separate tables, or name the column that tells them apart with ",
                Keyword("by"),
            )
    bounds = [0, *cuts, len(table)]
    return [table.iloc[bounds[i] : bounds[i + 1]] for i in range(len(cuts) + 1)]


def usable_steps(gaps: np.ndarray, uneven: str | None) -> np.ndarray:
    """Say which of the gaps between consecutive time points count as one step."""
    ordered = np.sort(gaps)
    alike = np.searchsorted(ordered, ordered * (1 + _STEP_TOLERANCE), side="right")
    step = ordered[(alike - np.arange(len(gaps))).argmax()]
    even = (gaps >= step) & (gaps <= step * (1 + _STEP_TOLERANCE))
    if uneven is None and not even.all():
        raise InputError(
            f"the time points are unevenly spaced: {even.sum():,} of {len(gaps):,} gaps are "
            f"{step:g}, but one is {gaps[~even][0]:g}; choose ",
            Keyword("uneven", "drop"),
            f" to use only the gaps of {step:g}, or ",
            Keyword("uneven", "keep"),
            " to count every gap as one step",
        )
    return even | (uneven == "keep")
