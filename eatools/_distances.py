"""Dissimilarities between all the rows of a finite table with many features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eatools._parallel import progress_bar, spans, thread_map

_THREADS_FROM = 5e7  # pairs x features; below it, starting threads costs more than it saves
_GRAM_FROM = 256  # rows and features; below it, direct sums are as fast


def kernel_input(values: np.ndarray) -> np.ndarray:
    """Return a read-only, C-ordered float view, so that each kernel is compiled only once."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


def pair_sums(
    kernel: Callable[..., None], values: np.ndarray, option: Any, threads: bool, cost: int = 1
) -> np.ndarray:
    """Fill a symmetric matrix by bands of rows. ``cost`` is the work per pair and feature."""
    from eatools import _distance_kernels as kernels

    n, d = values.shape
    out = np.zeros((n, n))
    bands = spans(n, 32 if cost == 1 else 4)
    if threads and cost * n * n * d / 2 > _THREADS_FROM:
        thread_map(lambda band: kernel(values, option, *band, out), bands, "distances")
    else:
        for band in bands:
            kernel(values, option, *band, out)
    kernels.mirror(out)
    return out


def squared_euclidean(values: np.ndarray, threads: bool = True) -> np.ndarray:
    """Return the squared Euclidean distances between the rows."""
    from eatools import _distance_kernels as kernels

    values, (n, d) = kernel_input(values), values.shape
    if min(n, d) < _GRAM_FROM:
        return pair_sums(kernels.add_differences, values, True, threads)
    centred = values - values.mean(axis=0)
    norms = np.einsum("ij,ij->i", centred, centred)
    out = np.empty((n, n))
    with progress_bar(n, "distances" if threads else None) as bar:
        for start, stop in spans(n, int(2e10 / (n * d))):
            band = centred[start:stop]
            np.matmul(band, band.T, out=out[start:stop, start:stop])
            np.matmul(band, centred[stop:].T, out=out[start:stop, stop:])
            bar.update(stop - start)
    thread_map(lambda band: kernels.gram_to_squares(values, norms, *band, out), spans(n, 32))
    kernels.mirror(out)
    return out


def manhattan(values: np.ndarray, threads: bool = True) -> np.ndarray:
    """Return the sums of absolute differences between the rows."""
    from eatools import _distance_kernels as kernels

    return pair_sums(kernels.add_differences, kernel_input(values), False, threads)


def madd(distances: np.ndarray, n_features: int, threads: bool = True) -> np.ndarray:
    """Return MADD, given the Euclidean distances of three or more rows, which are overwritten."""
    matrix = manhattan(distances, threads)
    distances *= 2  # the two rows themselves add their own distance twice
    matrix -= distances
    matrix /= (len(matrix) - 2) * np.sqrt(n_features)
    return np.maximum(matrix, 0, out=matrix)
