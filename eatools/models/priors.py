"""Priors on partitions and feature allocations: Chinese restaurant and Indian buffet."""

from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from eatools._checks import Seed, check_count, check_number, random_generator
from eatools._memory import require_memory
from eatools._parallel import progress_bar, spans
from eatools.samples import ELEMENT, SAMPLE, BlockStore, from_labels, sample_array


def check_crp(alpha: Any, discount: Any) -> tuple[float, float]:
    """Return a valid concentration and discount."""
    discount = check_number("discount", discount, at_least=0, below=1)
    return check_number("alpha", alpha, above=0.0 - discount, at_most=1e9), discount


def sample_crp(
    n: int,
    samples: int = 1000,
    *,
    alpha: float = 1.0,
    discount: float = 0.0,
    seed: Seed = 0,
) -> xr.DataArray:
    """Draw partitions of the elements 0..n-1 from the Chinese restaurant process.

    Each element in turn joins a block with weight ``size - discount``, or opens a new one with
    weight ``alpha + discount * number of blocks``.

    Parameters
    ----------
    n, samples : int
        The numbers of elements and of partitions.
    alpha : float
        The concentration, above ``-discount``. More of it gives more blocks.
    discount : float
        From 0 (the Dirichlet process) to below 1. With it, the number of blocks grows as a
        power of ``n`` and not as its logarithm.
    seed : int, Generator or None

    Examples
    --------
    >>> z = sample_crp(20, samples=100, alpha=2, seed=0)
    >>> z.sizes["sample"], z.sizes["element"]
    (100, 20)
    """
    n, samples = check_count("n", n), check_count("samples", samples)
    alpha, discount = check_crp(alpha, discount)
    rng = random_generator(seed)
    require_memory(16 * n * samples, "the draws", "ask for fewer samples or elements")
    from eatools.models._prior_kernels import seat

    labels = np.empty((samples, n), np.int32)
    with progress_bar(samples, "sampling") as bar:
        for start, stop in spans(samples, 2**21 // n):
            seat(rng.random((stop - start, n)), alpha, discount, labels[start:stop])
            bar.update(stop - start)
    z = from_labels(xr.DataArray(labels, dims=(SAMPLE, ELEMENT)))
    return z.assign_attrs(alpha=alpha, discount=discount)


def crp_cuot(
    n: int, *, alpha: float = 1.0, discount: float = 0.0, max_k: int | None = None
) -> xr.DataArray:
    """Return the exact expected CUOT matrix of the Chinese restaurant process.

    Entry ``(step, k)`` is the expected number of blocks with at least ``k`` of the first ``step``
    elements. The process is exchangeable, so this holds for every order.

    Parameters
    ----------
    n : int
        The number of elements.
    alpha, discount : float
        As for :func:`sample_crp`.
    max_k : int, optional
        The largest block size to report. The full matrix has n x n entries.

    Examples
    --------
    >>> crp_cuot(5).sel(step=5).values.round(3).tolist()
    [2.283, 1.283, 0.783, 0.45, 0.2]
    """
    n = check_count("n", n)
    alpha, discount = check_crp(alpha, discount)
    width = n if max_k is None else min(n, check_count("max_k", max_k))
    require_memory(8 * n * width, "the CUOT matrix", "limit the block sizes with max_k=")
    expected = np.zeros((n, width))
    expected[0, 0] = 1
    pull = np.arange(1, width) - discount  # of a block that is one short of each size
    for seated in range(1, n):
        before, after = expected[seated - 1], expected[seated]
        after[0] = before[0] + (alpha + discount * before[0]) / (seated + alpha)
        after[1:] = before[1:] + pull * (before[:-1] - before[1:]) / (seated + alpha)
    coords = {"step": np.arange(1, n + 1), "k": np.arange(1, width + 1)}
    coords_with_elements = {**coords, ELEMENT: ("step", np.arange(n))}
    attrs = {"alpha": alpha, "discount": discount}
    return xr.DataArray(expected, coords_with_elements, ("step", "k"), "cuot", attrs)


def sample_ibp(n: int, samples: int = 1000, *, alpha: float = 1.0, seed: Seed = 0) -> xr.DataArray:
    """Draw feature allocations of the elements 0..n-1 from the Indian buffet process.

    The i-th element joins each existing block with probability ``size / i``, then opens a
    Poisson(``alpha / i``) number of new ones. It may end up in many blocks or in none.

    Parameters
    ----------
    n, samples : int
        The numbers of elements and of feature allocations.
    alpha : float
        The expected number of blocks per element. There are ``alpha / k`` blocks of size ``k``
        on average.
    seed : int, Generator or None

    Examples
    --------
    >>> z = sample_ibp(20, samples=100, alpha=2, seed=0)
    >>> z.sizes["sample"], z.sizes["element"]
    (100, 20)
    """
    n, samples = check_count("n", n), check_count("samples", samples)
    alpha = check_number("alpha", alpha, above=0)
    rng = random_generator(seed)
    n_bytes = 48 * (alpha + 1) * n * samples
    require_memory(n_bytes, "the draws", "ask for fewer samples or elements, or a smaller alpha")
    # Numbers of blocks of each size are independent Poisson, and their members are uniform.
    rates = alpha / np.arange(1, n + 1)
    counts = rng.poisson(rates.sum(), samples)
    width = max(1, int(counts.max()))
    sizes = np.zeros((samples, width), np.int64)
    sizes[np.arange(width) < counts[:, None]] = 1 + rng.choice(
        n, counts.sum(), p=rates / rates.sum()
    )
    starts = np.concatenate([[0], sizes.cumsum()])
    members = np.empty(starts[-1], np.int32)
    with progress_bar(int(counts.sum()), "sampling") as bar:
        for row in np.flatnonzero(sizes):
            start, stop = starts[row : row + 2]
            members[start:stop] = np.sort(rng.choice(n, stop - start, replace=False, shuffle=False))
            bar.update()
    blocks = sparse.csr_array((np.ones(len(members), bool), members, starts), (sizes.size, n))
    return sample_array(BlockStore(blocks, samples, width)).assign_attrs(alpha=alpha)
