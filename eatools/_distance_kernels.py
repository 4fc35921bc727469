"""Sums over the features of every pair of rows.

Each kernel fills ``out[i, j]`` for the rows ``start <= i < stop`` and at least all ``j > i``.
"""

import numpy as np

from eatools._jit import kernel

_VECTOR_SUMS = {"reassoc", "contract", "nsz"}
_CHUNK = 1024  # features at a time, so that a band of rows stays in cache
_CLOSE = 1e-3  # of the squared lengths


@kernel(fastmath=_VECTOR_SUMS)
def add_differences(
    values: np.ndarray, squared: bool, start: int, stop: int, out: np.ndarray
) -> None:
    """Add squared or absolute differences, for 4 x 2 pairs at a time to save loads."""
    n, d = values.shape
    last = stop - 1
    for low in range(0, d, _CHUNK):
        high = min(low + _CHUNK, d)
        for j in range(start, n, 2):
            u, v = values[j, low:high], values[min(j + 1, n - 1), low:high]
            for i in range(start, min(stop, j + 1), 4):
                a, b = values[i, low:high], values[min(i + 1, last), low:high]
                c, e = values[min(i + 2, last), low:high], values[min(i + 3, last), low:high]
                au = bu = cu = eu = av = bv = cv = ev = 0.0
                if squared:
                    for k in range(len(u)):
                        au += (a[k] - u[k]) * (a[k] - u[k])
                        bu += (b[k] - u[k]) * (b[k] - u[k])
                        cu += (c[k] - u[k]) * (c[k] - u[k])
                        eu += (e[k] - u[k]) * (e[k] - u[k])
                        av += (a[k] - v[k]) * (a[k] - v[k])
                        bv += (b[k] - v[k]) * (b[k] - v[k])
                        cv += (c[k] - v[k]) * (c[k] - v[k])
                        ev += (e[k] - v[k]) * (e[k] - v[k])
                else:
                    for k in range(len(u)):
                        au += abs(a[k] - u[k])
                        bu += abs(b[k] - u[k])
                        cu += abs(c[k] - u[k])
                        eu += abs(e[k] - u[k])
                        av += abs(a[k] - v[k])
                        bv += abs(b[k] - v[k])
                        cv += abs(c[k] - v[k])
                        ev += abs(e[k] - v[k])
                with_u, with_v = (au, bu, cu, eu), (av, bv, cv, ev)
                for row in range(min(4, stop - i)):
                    out[i + row, j] += with_u[row]
                    if j + 1 < n:
                        out[i + row, j + 1] += with_v[row]


@kernel
def mirror(out: np.ndarray, root: bool) -> None:
    """Copy the upper triangle, or its square ``root``, to the lower one, and zero the diagonal."""
    n = len(out)
    for low in range(0, n, 32):
        for i in range(low, min(low + 32, n) if root else low):
            row = out[i, i + 1 :]
            for j in range(len(row)):
                row[j] = np.sqrt(row[j])
        for j in range(low, n):
            for i in range(low, min(low + 32, j)):
                out[j, i] = out[i, j]
    for i in range(n):
        out[i, i] = 0.0


@kernel(fastmath=_VECTOR_SUMS)
def gram_to_squares(
    values: np.ndarray, norms: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    """Turn inner products of shifted rows, with squared lengths ``norms``, into squared distances.

    The subtraction loses digits for close pairs, so those are summed again from ``values``.
    """
    for i in range(start, stop):
        row, others, close = out[i, i + 1 :], norms[i + 1 :], 0
        for j in range(len(row)):
            row[j] = norms[i] + others[j] - 2 * row[j]
            close += row[j] < _CLOSE * (norms[i] + others[j])
        for j in range(len(row) if close else 0):
            if row[j] < _CLOSE * (norms[i] + others[j]):
                first, second, square = values[i], values[i + 1 + j], 0.0
                for k in range(len(first)):
                    square += (first[k] - second[k]) * (first[k] - second[k])
                row[j] = square
