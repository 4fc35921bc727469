"""The criteria by which sets of features are scored. Objects are laid out as in ``_kernels``."""

import numpy as np

from eatools._jit import kernel
from eatools.fris._kernels import add_differences, matrix_compactness, similarity_of


@kernel
def add_features(columns: np.ndarray, features: np.ndarray, power: int, sums: np.ndarray) -> None:
    """Add the features' differences, to the ``power``, to a matrix. Feature -1 is padding."""
    for feature in features:
        for i in range(len(sums) if feature >= 0 else 0):
            add_differences(columns[feature], columns[feature, i], power, sums[i])


@kernel
def joined_compactness(
    base: np.ndarray,
    columns: np.ndarray,
    extras: np.ndarray,
    power: int,
    bounds: np.ndarray,
    threshold: float,
) -> np.ndarray:
    """Return each class's compactness when each row of ``extras`` joins the sums in ``base``."""
    n = bounds[-1]
    values, matrix = np.zeros((len(extras), len(bounds) - 1)), np.zeros((n, n))
    base_cells, cells = base.reshape(n * n), matrix.reshape(n * n)
    for k in range(len(extras)):
        for j in range(n * n):
            cells[j] = base_cells[j]
        add_features(columns, extras[k], power, matrix)
        for j in range(n * n if power == 2 else 0):
            cells[j] = np.sqrt(cells[j])
        found = matrix_compactness(matrix, bounds, threshold)
        for c in range(len(found)):
            values[k, c] = found[c]
    return values


@kernel
def joined_distance_sums(
    base: np.ndarray, points: np.ndarray, power: int, codes: np.ndarray
) -> np.ndarray:
    """Sum each object's distances to its own class and to the others, for many sets at once.

    ``points`` is (object, feature, set), and ``base`` holds the sums over the features that the
    sets share. The result is (own or rival, object, set).
    """
    n, width, count = points.shape
    sums, row = np.zeros((2, n, count)), np.zeros(count)
    for i in range(n):
        for j in range(i):
            shared, side = base[i, j], np.int64(codes[i] != codes[j])
            for k in range(count):
                row[k] = shared
            for feature in range(width):
                for k in range(count):
                    gap = abs(points[i, feature, k] - points[j, feature, k])
                    row[k] += gap * gap if power == 2 else gap
            for k in range(count if power == 2 else 0):
                row[k] = np.sqrt(row[k])
            for k in range(count):
                sums[side, i, k] += row[k]
            for k in range(count):
                sums[side, j, k] += row[k]
    return sums


@kernel
def single_mean_distance(
    columns: np.ndarray, order: np.ndarray, codes: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return each class's mean-distance criterion for each feature alone, sorted by ``order``.

    On a line, the summed distance to a group follows from the count and the sum of its members
    on either side, so one sweep replaces the matrix.
    """
    n, k = len(codes), len(sizes)
    values = np.zeros((len(columns), k))
    # Each holds (passed - still to come), of the counts and of the values.
    counts, sums = np.zeros(k), np.zeros(k)
    for feature in range(len(columns)):
        column, ranks = columns[feature], order[feature]
        origin, all_sums = column[ranks[n // 2]], 0.0
        for c in range(k):
            counts[c], sums[c] = -sizes[c], 0.0
        for i in range(n):
            sums[codes[i]] -= column[i] - origin
            all_sums -= column[i] - origin
        for rank in range(n):
            x, c = column[ranks[rank]] - origin, codes[ranks[rank]]
            own, everyone = x * counts[c] - sums[c], x * (2 * rank - n) - all_sums
            if sizes[c] > 1:
                rival = (everyone - own) / (n - sizes[c])
                values[feature, c] += similarity_of(own / (sizes[c] - 1), rival) / sizes[c]
            counts[c] += 2
            sums[c] += 2 * x
            all_sums += 2 * x
    return values
