"""Two-dimensional maps by t-SNE."""

from concurrent.futures import ThreadPoolExecutor
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import Seed, check_count, check_number, random_generator
from eatools._distances import kernel_input
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._parallel import n_threads, progress_bar, spans, thread_map
from eatools.embedding.distances import as_dissimilarity
from eatools.embedding.inputs import derived_frame

ITERATIONS = 750
THREADED_ROWS = 1500  # from here on, a single step is worth sharing between threads
_EXAGGERATED_STEPS = 250
_ROWS_PER_THREAD = 1000
_LANES = 8
_FAR_AWAY = 1e8


def tsne(
    data: Any,
    metric: str = "euclidean",
    *,
    perplexity: float | None = None,
    p: float | None = None,
    standardize: bool = False,
    iterations: int = ITERATIONS,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Place the rows on a plane, so that each row's nearest neighbours stay near it.

    This is exact t-SNE (van der Maaten and Hinton 2008) from a random start. Time and memory
    grow with the square of the number of rows.

    Parameters
    ----------
    data : DataFrame, DataArray or array
        Objects in rows, or with ``metric="precomputed"`` a square dissimilarity (not squared),
        such as the result of :func:`eatools.pairwise_entropy`.
    metric, p, standardize
        As in :func:`dissimilarity`.
    perplexity : float, optional
        About how many neighbours each row attends to; it must be below ``rows - 1``. The default
        is 15, or a third of the other rows if that is less.
    iterations : int
        Steps of gradient descent, at least 300. The first 250 exaggerate attraction.
    seed : int, Generator or None
        Fixes the starting layout.

    Returns
    -------
    DataFrame
        Columns ``x`` and ``y``. ``attrs`` holds the settings and the final ``kl_divergence``.

    Notes
    -----
    Sizes of clusters and gaps between them say little. A map of features from :func:`screen`
    shows the groups apart even for noise; judge it with :func:`separation`.

    Examples
    --------
    >>> data = np.random.default_rng(0).normal(size=(30, 100))
    >>> tsne(data, "madd").shape
    (30, 2)
    """
    iterations, seed = check_descent(iterations, seed)
    matrix = as_dissimilarity(data, metric, p, standardize)
    perplexity = check_perplexity(perplexity, len(matrix))
    if not matrix.to_numpy().any():
        raise ValueError("every dissimilarity is 0, so there is nothing to map")
    start = starting_layout(len(matrix), seed)
    points, cost = embed(matrix.to_numpy(), perplexity, iterations, start, "t-SNE")
    step = {"perplexity": perplexity, "iterations": iterations, "seed": seed}
    layout = derived_frame(points, matrix.index, ["x", "y"], matrix, step)
    layout.attrs.update(metric=metric, kl_divergence=cost)
    return layout


def check_descent(iterations: Any, seed: Seed) -> tuple[int, int]:
    """Return the number of iterations and the seed as ints."""
    return check_count("iterations", iterations, 300), whole_seed(seed)


def whole_seed(seed: Seed) -> int:
    """Return a whole number for any seed, so that a map can be recorded and drawn again."""
    random = random_generator(seed)
    return check_count("seed", seed, 0) if isinstance(seed, Real) else int(random.integers(2**31))


def check_perplexity(perplexity: Any, n: int) -> float:
    """Return a perplexity that ``n`` rows can reach, or the default for None."""
    if n < 4:
        raise ValueError(f"t-SNE needs at least 4 rows, not {n}")
    if perplexity is None:
        return min(15.0, (n - 1) / 3)
    value = check_number("perplexity", perplexity, at_least=1)
    if value >= n - 1:
        raise InputError(
            Keyword("perplexity", perplexity),
            f" is too large for {n} rows: it must be below {n - 1}, "
            f"and {(n - 1) // 3} or less is usual",
        )
    return value


def starting_layout(n: int, seed: int) -> np.ndarray:
    """Draw standard normal coordinates of shape (2, n)."""
    return np.random.default_rng(seed).standard_normal((2, n), dtype=np.float32)


def joint_affinities(matrix: np.ndarray, perplexity: float) -> np.ndarray:
    """Return t-SNE's symmetric probabilities P, with zero columns up to a multiple of 8."""
    from eatools.embedding import _tsne_kernels as kernels

    n = len(matrix)
    require_memory(16 * n * n, f"t-SNE of {n:,} rows", "use fewer rows")
    matrix = kernel_input(matrix)
    conditional = np.empty((n, n), np.float32)

    def calibrate(rows: tuple[int, int]) -> None:
        kernels.conditional_affinities(matrix, perplexity, *rows, conditional)

    if n < THREADED_ROWS:
        calibrate((0, n))
    else:
        thread_map(calibrate, spans(n, 64))
    joint = np.zeros((n, -(-n // _LANES) * _LANES), np.float32)
    np.add(conditional, conditional.T, out=joint[:, :n])
    joint /= 2 * n
    return joint


def embed(
    matrix: np.ndarray,
    perplexity: float,
    iterations: int,
    start: np.ndarray,
    description: str | None = None,
) -> tuple[np.ndarray, float]:
    """Return the (n, 2) map of a checked dissimilarity, and its cost."""
    from eatools.embedding import _tsne_kernels as kernels

    n = len(matrix)
    affinities = joint_affinities(matrix, perplexity)
    layout = np.full((2, affinities.shape[1]), _FAR_AWAY, np.float32)
    points = layout[:, :n]
    points[:] = 1e-4 * start
    _descend(affinities, layout, True, _EXAGGERATED_STEPS, description)
    # Exaggeration can pull an isolated cluster into one point, which no gradient would reopen.
    points += 1e-4 * np.abs(points).max() * start
    _descend(affinities, layout, False, iterations - _EXAGGERATED_STEPS, description)
    return points.T.astype(np.float64, order="C"), max(kernels.divergence(affinities, layout), 0.0)


def _descend(
    affinities: np.ndarray, layout: np.ndarray, early: bool, steps: int, description: str | None
) -> None:
    from eatools.embedding import _tsne_kernels as kernels

    n = len(affinities)
    force, velocity = np.empty((5, n), np.float32), np.zeros((2, n), np.float32)
    state = (layout, force, velocity, np.ones((2, n), np.float32), early)
    if n < THREADED_ROWS and n * n * steps < 2e9:
        kernels.descend(affinities, *state, steps)
        return
    own, *others = spans(n, -(-n // min(n_threads(), 1 + n // _ROWS_PER_THREAD)))
    # One pool for all steps: thread_map would start threads each time, at the cost of a step.
    with ThreadPoolExecutor(len(others) or 1) as pool, progress_bar(steps, description) as bar:
        for _ in range(steps):
            jobs = [
                pool.submit(kernels.forces, affinities, layout, *rows, force) for rows in others
            ]
            kernels.forces(affinities, layout, *own, force)
            for job in jobs:
                job.result()
            kernels.move(*state)
            bar.update()
