"""Prepare features: fill missing values, and keep the features that differ most between groups."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import Seed, check_choice, check_number, random_generator
from eatools._numeric import numeric_table
from eatools.embedding.inputs import (
    SCREENING,
    Screening,
    derived_frame,
    group_codes,
    labelled_table,
    screening_of,
)

FILLS = ("drop", "draw", "mean", "median")


def fill_missing(
    data: Any, missing: str, *, max_missing: float = 0.5, seed: Seed = 0
) -> pd.DataFrame:
    """Drop or fill missing values, without using labels, so that later tests stay valid.

    Parameters
    ----------
    data : DataFrame, DataArray or array
        Objects in rows and features in columns.
    missing : {"drop", "draw", "mean", "median"}
        Drop every feature that has a missing value, or fill each gap with a random one of the
        feature's other values, or with their mean or median.
    max_missing : float
        When filling, features with a larger share of missing values are dropped.
    seed : int, Generator or None
        Fixes the draws.

    Notes
    -----
    Draws keep each row's spread. A mean or median moves a row with many gaps towards the centre,
    so that groups with more gaps than others look different.

    Examples
    --------
    >>> fill_missing([[1, 5], [None, 6], [3, 7]], "mean")[0].tolist()
    [1.0, 2.0, 3.0]
    """
    check_choice("missing", missing, FILLS)
    max_missing = check_number("max_missing", max_missing, at_least=0, below=1)
    frame = numeric_table(data, allow_missing=True)
    allowed = 0 if missing == "drop" else max_missing
    kept = np.isnan(frame.to_numpy()).mean(axis=0) <= allowed
    if not kept.any():
        raise ValueError(f"no feature is left: each has more than {allowed:.0%} missing values")
    values = frame.to_numpy()[:, kept]
    gaps = np.isnan(values)
    if missing == "draw":  # sorting puts each feature's known values first
        picks = random_generator(seed).integers((~gaps).sum(axis=0), size=values.shape)
        fills = np.take_along_axis(np.sort(values, axis=0), picks, axis=0)
    else:
        fills = (np.nanmedian if missing == "median" else np.nanmean)(values, axis=0)
    filled = np.where(gaps, fills, values)
    return derived_frame(filled, frame.index, frame.columns[kept], data, {})


def f_scores(data: Any, labels: Any) -> pd.Series:
    """Return each feature's one-way ANOVA F: variance between the groups over that within them.

    A feature that varies between groups but not within them scores infinity, and a constant
    feature NaN. ``labels`` is one label for each row, or the name of a column.

    Examples
    --------
    >>> f_scores([[0, 1], [2, 1], [4, 1], [6, 1]], ["a", "a", "b", "b"]).tolist()
    [8.0, nan]
    """
    frame, labels = labelled_table(data, labels)
    return pd.Series(anova_f(frame.to_numpy(), group_codes(labels)[0]), frame.columns, name="F")


def screen(data: Any, labels: Any, share: float = 0.05) -> pd.DataFrame:
    """Keep the features that differ most between the groups, by their ANOVA F score.

    Parameters
    ----------
    data : DataFrame, DataArray or array
        Objects in rows and features in columns.
    labels : Series, sequence or str
        One label for each row (a Series is matched by name), or the name of a column.
    share : float
        The share of features to keep, rounded down, but at least one. Ties go by position.

    Returns
    -------
    DataFrame
        The kept columns, best first. With ``share=1`` nothing is chosen or reordered.

    Notes
    -----
    Screening makes even pure noise look clustered, so this warns; :func:`permutation_test`
    does not need to. The result remembers in ``attrs`` that it was screened, through
    :func:`dissimilarity` and :func:`tsne`, so that :func:`separation` can repeat every step on
    shuffled labels. A bare array, a joined table or a CSV file cannot remember.

    Examples
    --------
    >>> data = pd.DataFrame({"flat": [1, 2, 1, 2], "marker": [0, 1, 8, 9]})
    >>> with warnings.catch_warnings(action="ignore"):
    ...     screen(data, ["a", "a", "b", "b"], share=0.5).columns.tolist()
    ['marker']
    """
    result = screened(data, labels, share)
    if share < 1:
        warnings.warn(
            "features screened by their labels make even noise look clustered; judge a map of "
            "them with separation or permutation_test, which redo this on shuffled labels",
            stacklevel=2,
        )
    return result


def screened(data: Any, labels: Any, share: float) -> pd.DataFrame:
    """Do the work of :func:`screen`, for callers that go on to test the result."""
    share = check_share(share)
    frame, labels = labelled_table(data, labels)
    codes, values = group_codes(labels)[0], frame.to_numpy(copy=True)
    if share == 1:
        return derived_frame(values, frame.index, frame.columns, data, {})
    kept = best_first(anova_f(values, codes))[: n_kept(share, frame.shape[1])]
    result = derived_frame(values[:, kept], frame.index, frame.columns[kept], data, {})
    # One screening can be repeated from its source; a second one on top of it cannot.
    source = pd.DataFrame(values, frame.index, copy=False) if screening_of(data) is None else None
    result.attrs[SCREENING] = Screening.of(source, {"share": share})
    return result


def check_share(share: Any) -> float:
    """Return a share of features as a float."""
    return check_number("share", share, above=0, at_most=1)


def n_kept(share: float, n_features: int) -> int:
    """Count the features in a share. The slack keeps 0.29 of 100 from rounding down to 28."""
    return max(1, math.floor(share * n_features + 1e-9))


def best_first(scores: np.ndarray) -> np.ndarray:
    """Order features by falling score, with ties by position and NaN last."""
    return np.argsort(-scores, kind="stable")


def anova_f(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the F score of each column of a float array, given one group number for each row.

    The score is infinite for a column that varies only between groups, and NaN for a constant one.
    """
    exponents = np.frexp(np.ptp(values, axis=0))[1]
    if np.abs(exponents).max() > 300:  # squares would overflow or vanish
        values = np.ldexp(values, -exponents)
    groups, sizes = np.unique(codes, return_counts=True)
    n, g = len(values), len(groups)
    means, within = np.empty((g, values.shape[1])), np.zeros(values.shape[1])
    for position, group in enumerate(groups):
        members = np.ascontiguousarray(values[codes == group])
        # Measuring from a member gives exact zeros, and keeps digits far from the origin.
        anchor = members[0].copy()
        members -= anchor
        offset = members.mean(axis=0)
        members -= offset
        within += np.einsum("ij,ij->j", members, members)
        means[position] = (anchor - values[0]) + offset
    means -= np.einsum("g,gj->j", sizes / n, means)
    between = np.einsum("g,gj->j", sizes, means * means)
    with np.errstate(divide="ignore", invalid="ignore"):
        return between * (n - g) / (within * (g - 1))
