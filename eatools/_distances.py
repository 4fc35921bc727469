"""Dissimilarities between all the rows of a finite table with many features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eatools._parallel import progress_bar, spans, thread_map

_THREADS_FROM = 5e7  # pairs x features; below it, starting threads costs more than it saves
_GRAM_FROM = 128  # rows; below it, direct sums beat a matrix product


def kernel_input(values: np.ndarray) -> np.ndarray:
    """Return a read-only, C-ordered float view, so that each kernel is compiled only once."""
    view = np.ascontiguousarray(values, np.float64).view()
    view.flags.writeable = False
    return view


def _in_bands(fill: Callable[..., None], bands: list[tuple[int, int]], threads: bool) -> None:
    if threads:
        thread_map(lambda band: fill(*band), bands, "distances")
    else:
        for band in bands:
            fill(*band)


def pair_sums(
    kernel: Callable[..., None],
    values: np.ndarray,
    option: Any,
    threads: bool,
    *,
    cost: int = 1,
    root: bool = False,
) -> np.ndarray:
    """Fill a symmetric matrix by bands of rows. ``cost`` is the work per pair and feature."""
    from eatools import _distance_kernels as kernels

    n, d = values.shape
    out = np.zeros((n, n))
    shared = threads and cost * n * n * d / 2 > _THREADS_FROM
    _in_bands(
        lambda *band: kernel(values, option, *band, out), spans(n, 32 if cost == 1 else 4), shared
    )
    kernels.mirror(out, root)
    return out


def euclidean(values: np.ndarray, threads: bool = True) -> np.ndarray:
    """Return the Euclidean distances between the rows; for large tables, by NumPy's BLAS."""
    from eatools import _distance_kernels as kernels

    values, (n, d) = kernel_input(values), values.shape
    if n < _GRAM_FROM:
        return pair_sums(kernels.add_differences, values, True, threads, root=True)
    # Products lose digits far from the origin. A few rows tell whether that is where the data lie.
    few = values[:: n // 16]
    centre = few.mean(axis=0)
    shifted = values - centre if centre @ centre > 10 * few.var(axis=0).sum() else values
    out = np.empty((n, n))
    with progress_bar(n, "distances" if threads else None) as bar:
        for start, stop in spans(n, min(int(2e10 / (n * d)), 512)):
            band = shifted[start:stop]
            np.matmul(band, band.T, out=out[start:stop, start:stop])
            np.matmul(band, shifted[stop:].T, out=out[start:stop, stop:])
            bar.update(stop - start)
    norms = out.diagonal().copy()
    _in_bands(
        lambda *band: kernels.gram_to_squares(values, norms, *band, out),
        spans(n, 32),
        threads and n > 1000,
    )
    kernels.mirror(out, True)
    return out


def manhattan(values: np.ndarray, threads: bool = True) -> np.ndarray:
    """Return the sums of absolute differences between the rows."""
    from eatools import _distance_kernels as kernels

    return pair_sums(kernels.add_differences, kernel_input(values), False, threads)


def madd(distances: np.ndarray, n_features: int, threads: bool = True) -> np.ndarray:
    """Return MADD, given the Euclidean distances of three or more rows."""
    matrix = manhattan(distances, threads)
    for _ in range(2):  # each of the two rows adds its own distance to the other
        matrix -= distances
    matrix /= (len(matrix) - 2) * np.sqrt(n_features)
    return np.maximum(matrix, 0, out=matrix)
