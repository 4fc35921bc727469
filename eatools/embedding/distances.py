"""Dissimilarities between the rows of a table with many features."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import check_choice, check_number
from eatools._distances import euclidean, kernel_input, madd, manhattan, pair_sums
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._numeric import sum_of_squares
from eatools._precomputed import check_dissimilarity, looks_precomputed
from eatools.embedding.inputs import complete_table, derived_frame

METRICS = ("euclidean", "manhattan", "minkowski", "madd", "addm")


def dissimilarity(
    data: Any, metric: str = "euclidean", *, p: float | None = None, standardize: bool = False
) -> pd.DataFrame:
    """Measure how different every two rows are.

    With thousands of features, ordinary distances are all nearly equal, and the members of a
    widely spread group are farther from each other than from a tight group. MADD and ADDM
    compare two rows by how they relate to all the others, and so see differences in spread.

    Parameters
    ----------
    data : DataFrame, DataArray or array
        Objects in rows and features in columns, with no missing values.
    metric : {"euclidean", "manhattan", "minkowski", "madd", "addm"}
        MADD is the mean absolute difference between two rows' Euclidean distances to the other
        rows. ADDM is the absolute difference between their distances to the mean of the other
        rows. Both are divided by the square root of the number of features.
    p : float, optional
        The Minkowski exponent, any number above 0.
    standardize : bool
        First drop constant features and scale the others to a sample standard deviation of 1.

    Returns
    -------
    DataFrame
        Square and symmetric, with the names of the rows on both axes.

    Notes
    -----
    MADD and ADDM need three rows, change when rows are added, and can be 0 for different rows.
    ADDM is blind to groups that differ only in location. Where spread varies from row to row
    within a group, as between microarrays, both do worse than the Euclidean distance.

    Examples
    --------
    >>> points = [(0, 0), (3, 0), (0, 4), (3, 4), (6, 8)]
    >>> dissimilarity(points, "madd").loc[0].round(3).tolist()
    [0.0, 0.815, 1.6, 1.65, 2.064]
    """
    p = check_metrics([metric], p)
    frame = complete_table(data)
    values = standardized(frame.to_numpy()) if standardize else frame.to_numpy()
    matrix = distance_matrix(values, metric, p)
    step = {"metric": metric, "p": p, "standardize": bool(standardize)}
    return derived_frame(matrix, frame.index, frame.index, data, step)


def as_dissimilarity(data: Any, metric: str, p: float | None, standardize: bool) -> pd.DataFrame:
    """Do as :func:`dissimilarity`, but also take ``metric="precomputed"``."""
    check_choice("metric", metric, (*METRICS, "precomputed"))
    if metric != "precomputed":
        if looks_precomputed(data):
            raise InputError(
                "the table is symmetric with a zero diagonal, like a dissimilarity; if so, use ",
                Keyword("metric", "precomputed"),
                " (if not, call dissimilarity on it first)",
            )
        return dissimilarity(data, metric, p=p, standardize=standardize)
    if standardize or p is not None:
        raise InputError(
            Keyword("standardize" if standardize else "p"),
            " applies to features, not to a precomputed dissimilarity",
        )
    frame = check_dissimilarity(data)
    return derived_frame(frame.to_numpy(), frame.index, frame.index, data, {})


def check_metrics(metrics: Collection[str], p: float | None) -> float | None:
    """Check the names of metrics, and return the Minkowski exponent if one of them needs it."""
    for metric in metrics:
        check_choice("metric", metric, METRICS)
    if "minkowski" in metrics:
        if p is None:
            raise InputError("the minkowski metric needs an exponent above 0: give ", Keyword("p"))
        return check_number("p", p, above=0)
    if p is not None:
        raise InputError(
            "the exponent ", Keyword("p"), " applies only to ", Keyword("metric", "minkowski")
        )
    return None


def concentration(
    data: Any, metric: str = "euclidean", *, p: float | None = None, standardize: bool = False
) -> pd.Series:
    """Measure how nearly equal the dissimilarities are; values near 0 mean concentrated.

    The parameters are those of :func:`dissimilarity`, and ``metric`` may be "precomputed".

    Returns
    -------
    Series
        ``relative_spread`` is the standard deviation of all dissimilarities over their mean.
        ``relative_contrast`` is the median over rows of (farthest - nearest) / nearest, which
        is infinite when most rows have a duplicate.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(50, 5000))
    >>> concentration(noise).round(2).to_dict()
    {'relative_spread': 0.01, 'relative_contrast': 0.04}
    """
    matrix = as_dissimilarity(data, metric, p, standardize).to_numpy()
    n = len(matrix)
    if n < 3 or not matrix.any():
        raise ValueError("concentration needs at least three rows, not all at dissimilarity 0")
    others = matrix[~np.eye(n, dtype=bool)].reshape(n, n - 1) / matrix.max()
    with np.errstate(divide="ignore", invalid="ignore"):
        contrast = np.nanmedian(others.max(axis=1) / others.min(axis=1) - 1)
    scores = {"relative_spread": others.std() / others.mean(), "relative_contrast": contrast}
    return pd.Series(scores, name=metric)


def standardized(values: np.ndarray) -> np.ndarray:
    """Drop constant columns, and give the others mean 0 and sample standard deviation 1."""
    width = np.ptp(values, axis=0)
    if not width.any():
        raise ValueError("every feature is constant, so none can be standardized")
    scaled = np.subtract(values, values[0], order="C").compress(width > 0, axis=1)
    scaled /= width[width > 0]
    scaled -= scaled.mean(axis=0)
    scaled /= np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / (len(values) - 1))
    return scaled


def distance_matrix(values: np.ndarray, metric: str, p: float | None = None) -> np.ndarray:
    """Return the dissimilarities of the rows of a finite array, for a checked metric."""
    return next(distance_matrices(values, [metric], p))


def distance_matrices(
    values: np.ndarray, metrics: Collection[str], p: float | None = None, *, threads: bool = True
) -> Iterator[np.ndarray]:
    """Yield a matrix for each metric. Euclidean, MADD and ADDM share one pass over the data."""
    from eatools.embedding import _distance_kernels as kernels

    n, d = values.shape
    if n < 3 and {"madd", "addm"} & set(metrics):
        raise ValueError(f"MADD and ADDM need at least 3 rows, not {n}")
    require_memory(24 * n * n + 16 * n * d, f"comparing {n:,} rows", "use fewer rows")
    values, unit = _in_safe_range(values)
    plain = None
    for metric in metrics:
        if metric == "minkowski":
            metric = {1.0: "manhattan", 2.0: "euclidean"}.get(p or 0.0, metric)
        if metric == "minkowski":
            matrix = pair_sums(kernels.minkowski, values, p, threads, cost=50)
        elif metric == "manhattan":
            matrix = manhattan(values, threads)
        else:
            matrix = plain = euclidean(values, threads) if plain is None else plain
            if metric != "euclidean":
                matrix = madd(plain, d, threads) if metric == "madd" else _addm(plain, d)
        if unit != 1:
            matrix = matrix * unit
        if (unit != 1 or metric == "minkowski") and not np.isfinite(matrix.max()):
            larger = (" or use a larger ", Keyword("p")) if metric == "minkowski" else ()
            raise InputError(f"{metric} distances overflow; rescale the data", *larger)
        yield matrix


def _in_safe_range(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Rescale by a power of two, which is exact, if squares would overflow or vanish."""
    values = kernel_input(values)
    if 1e-150 < sum_of_squares(values) < 1e150:
        return values, 1.0
    unit = 2.0 ** (np.frexp(max(values.max(), -values.min()))[1] - 1)
    return kernel_input(values / unit), unit


def _addm(distances: np.ndarray, n_features: int) -> np.ndarray:
    from eatools._distance_kernels import mirror
    from eatools.embedding._distance_kernels import squares_to_addm

    # Squared distances to the overall mean follow from the squared distances between rows.
    matrix = np.square(distances)
    norms = matrix.mean(axis=1)
    squares_to_addm(norms - norms.mean() / 2, matrix)
    mirror(matrix, False)
    return np.divide(matrix, np.sqrt(n_features), out=matrix)
