"""Minkowski distances and ADDM. Each kernel fills ``out[i, j]`` for ``j > i``."""

import numpy as np

from eatools._jit import kernel


@kernel(fastmath={"reassoc", "contract", "nsz"})
def minkowski(values: np.ndarray, p: float, start: int, stop: int, out: np.ndarray) -> None:
    """Store Minkowski distances. Gaps are divided by the largest, so no power overflows."""
    n, d = values.shape
    gaps, powers = np.empty(d), np.empty(d)
    gap_bits = gaps.view(np.int64)  # ordered like the gaps, and an integer maximum vectorises
    by_products = p <= 16 and 2 * p == int(2 * p)
    for j in range(start + 1, n):
        for i in range(start, min(stop, j)):
            for k in range(d):
                gaps[k] = abs(values[i, k] - values[j, k])
            top = 0
            for k in range(d):
                top = max(top, gap_bits[k])
            largest = np.int64(top).view(np.float64)
            if largest == 0:
                continue
            for k in range(d):
                gaps[k] /= largest
            total = 0.0
            if by_products:
                for k in range(d):
                    powers[k] = 1.0 if p == int(p) else np.sqrt(gaps[k])
                for _ in range(int(p)):
                    for k in range(d):
                        powers[k] *= gaps[k]
                for k in range(d):
                    total += powers[k]
            else:
                for k in range(d):
                    total += gaps[k] ** p
            out[i, j] = largest * total ** (1 / p)


@kernel
def squares_to_addm(norms: np.ndarray, out: np.ndarray) -> None:
    """Turn squared distances into the gap between two rows' distances to the mean of the rest."""
    n = len(out)
    for i in range(n):
        for j in range(i + 1, n):
            shared = (n - 1) * (norms[i] + norms[j] - out[i, j])
            first = np.sqrt(max((n - 1) ** 2 * norms[i] + shared + norms[j], 0.0))
            second = np.sqrt(max((n - 1) ** 2 * norms[j] + shared + norms[i], 0.0))
            out[i, j] = abs(first - second) / (n - 2)
