"""The ways to cluster one subset. Each gives a row of labels for every number of clusters."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eatools._distances import euclidean, kernel_input
from eatools._errors import InputError, Keyword
from eatools._parallel import spans

LINKAGES = ("ward", "average", "complete")  # in the order of the kernel's rules
METHODS = (*LINKAGES, "kmeans")
METRICS = ("euclidean", "correlation", "cosine")
_STARTS = 3
_SEEDS_TRIED = 3
_MOST_REFITS = 10
_NEIGHBOURS = 6


def as_points(values: np.ndarray, metric: str) -> np.ndarray:
    """Place the rows so that Euclidean distance stands for the metric.

    Rows of unit length are a squared distance of 2 (1 - r) apart.
    """
    if metric == "euclidean":
        return values
    if metric == "correlation":
        values = values - values.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
    return values / np.where(lengths > 0, lengths, 1)[:, None]


def narrowed(points: np.ndarray) -> np.ndarray:
    """Turn a table that is wider than long into a square one with the same inner products."""
    if points.shape[1] <= len(points):
        return points
    squares, axes = np.linalg.eigh(points @ points.T)
    return axes * np.sqrt(np.maximum(squares, 0))


def row_weights(points: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """Let each row of a subset also stand for the left-out rows to which it is nearest.

    A group then weighs what it does in the whole table, however many of its rows were drawn.
    """
    n, points = len(points), points - points.mean(axis=0)
    halves, most = np.einsum("ij,ij->i", points, points) / 2, min(_NEIGHBOURS, n)
    nearest = np.empty((n, most), np.intp)
    for start, stop in spans(n, 2**22 // n):
        far = halves - points[start:stop] @ points.T
        rows = np.arange(stop - start)
        far[rows, rows + start] = -np.inf
        for rank in range(most):
            nearest[start:stop, rank] = found = far.argmin(axis=1)
            far[rows, found] = np.inf
    runs, drawn = np.arange(len(subsets))[:, None], np.zeros((len(subsets), n), bool)
    drawn[runs, subsets] = True
    stand_ins = nearest[np.arange(n), drawn[:, nearest].argmax(axis=2)]
    return np.bincount((stand_ins + n * runs).ravel(), minlength=drawn.size)[subsets + n * runs]


def linkage_distances(points: np.ndarray, method: str, metric: str, threads: bool) -> np.ndarray:
    """Return what a linkage averages: distances, their squares for Ward, or 1 - r (doubled)."""
    distances = euclidean(points, threads)
    if method == "ward" or metric != "euclidean":
        np.square(distances, out=distances)
    return distances


def workspace(size: int) -> np.ndarray:
    """Allocate the matrix that a tree is built in. An odd width spreads columns over the cache."""
    return np.empty((size, size | 1))


def by_trees(
    distances: np.ndarray,
    subsets: np.ndarray,
    weights: np.ndarray,
    method: str,
    ks: Sequence[Any],
    min_size: int,
    work: np.ndarray,
) -> np.ndarray:
    """Build one tree of each subset and cut it at every k. Return labels as (k, subset, row)."""
    from eatools.models import _subset_kernels as kernels

    runs, size = subsets.shape
    scratch, merges = np.empty((4, size), np.int64), np.empty((runs, size - 1, 2), np.int64)
    heights, labels = np.empty((runs, size - 1)), np.empty((len(ks), runs, size), np.int64)
    kernels.trees(distances, subsets, LINKAGES.index(method), work, scratch, merges, heights)
    merges = merges[np.arange(runs)[:, None], heights.argsort(axis=1, kind="stable")]
    kernels.cut(merges, weights, np.array(ks), min_size, scratch, labels)
    return labels


def by_fitting(
    points: np.ndarray,
    weights: np.ndarray,
    method: Any,
    ks: Sequence[Any],
    min_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Fit k-means or a scikit-learn clusterer afresh for every k."""
    fit = _k_means if isinstance(method, str) else functools.partial(_estimated, method)
    return np.array([_around_outliers(fit, points, weights, k, min_size, rng) for k in ks])


def _around_outliers(
    fit: Callable[..., np.ndarray],
    points: np.ndarray,
    weights: np.ndarray,
    k: int | None,
    min_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Set small groups aside and fit the rest again, so that outliers use up none of the k."""
    labels, rest = np.empty(len(points), np.int64), np.arange(len(points))
    for refit in range(_MOST_REFITS):
        found = fit(points if len(rest) == len(points) else points[rest], k, rng)
        groups = np.unique(found, return_inverse=True)[1]
        labels[rest] = groups + refit * len(points)
        large = np.bincount(groups, weights[rest])[groups] >= min_size
        if k is None or large.all() or large.sum() < k * min_size:
            break
        rest = rest[large]
    return np.unique(labels, return_inverse=True)[1]


def _k_means(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    from eatools.models import _subset_kernels as kernels

    points, (n, d) = kernel_input(points), points.shape
    labels, scratch = np.zeros((_STARTS, n), np.int64), (np.empty((k, d)), np.empty(k), np.empty(n))
    costs = [kernels.k_means(points, rng.random((k, _SEEDS_TRIED)), *scratch, x) for x in labels]
    return labels[np.argmin(costs)]


def _estimated(
    estimator: Any, points: np.ndarray, k: int | None, rng: np.random.Generator
) -> np.ndarray:
    estimator, seed = copy.deepcopy(estimator), int(rng.integers(2**31))
    settings = {name: seed for name in _parameters(estimator) if name.endswith("random_state")}
    if k is not None:
        settings[count_parameter(estimator)] = k
    if settings:
        estimator.set_params(**settings)
    labels = np.asarray(estimator.fit_predict(points))
    if labels.shape != (len(points),) or labels.dtype.kind not in "iu":
        raise TypeError(
            f"{type(estimator).__name__}.fit_predict must return a whole number for each row"
        )
    # scikit-learn gives negative labels to rows in no cluster.
    return np.where(labels < 0, -1 - np.arange(len(points)), labels.astype(np.int64))


def _parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def count_parameter(estimator: Any) -> str:
    """Name the parameter that sets the number of clusters; in a pipeline, the last step's."""
    prefix = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""
    for name in (f"{prefix}n_clusters", f"{prefix}n_components"):
        if name in _parameters(estimator):
            return name
    raise InputError(
        f"{type(estimator).__name__} takes no number of clusters; give it to sample_subsets with ",
        Keyword("n_clusters", None),
    )
