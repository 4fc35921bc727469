"""Labelled objects and the distances between them, laid out for the kernels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from eatools._checks import check_choice
from eatools._distances import euclidean, manhattan
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._parallel import spans

Metric = str | Callable[[np.ndarray, np.ndarray], float]

POWERS = {"euclidean": 2, "manhattan": 1, "cityblock": 1}
_FROM_SCIPY = ("chebyshev", "cosine", "correlation", "canberra", "braycurtis", "hamming", "jaccard")
BLOCK_CELLS = 2**20
_WIDE = 256  # features from which a whole matrix is much faster than a row at a time


def check_metric(metric: Any) -> None:
    """Accept the dissimilarities that depend on their two objects alone."""
    if metric in ("madd", "addm"):
        raise InputError(
            f"{metric} depends on the whole sample; pass "
            f"ea.embedding.dissimilarity(data, metric={metric!r}) with ",
            Keyword("metric", "precomputed"),
        )
    if not callable(metric):
        check_choice("metric", metric, (*POWERS, *_FROM_SCIPY, "precomputed"))


def _exponent(values: np.ndarray) -> int:
    """Dividing by this power of two is exact, and keeps squares from overflow and underflow."""
    return int(np.frexp(max(values.max(), -values.min()))[1])


def distances(rows: np.ndarray, columns: np.ndarray, metric: Any) -> np.ndarray:
    """Return the dissimilarity of every object in ``rows`` to every object in ``columns``."""
    if metric == "euclidean":
        shift = max(_exponent(rows), _exponent(columns))
        found = np.ldexp(cdist(np.ldexp(rows, -shift), np.ldexp(columns, -shift)), shift)
    else:
        found = cdist(rows, columns, "cityblock" if metric == "manhattan" else metric)
    if not (found.min() >= 0 and found.max() < np.inf):
        raise ValueError(
            f"metric {getattr(metric, '__name__', metric)!r} gave a negative, infinite or NaN "
            "dissimilarity, as cosine does for a row of zeros and correlation for a constant row"
        )
    return found


def class_bounds(sorted_codes: np.ndarray) -> np.ndarray:
    """Return where each class starts, and where the last one ends."""
    return np.searchsorted(sorted_codes, np.arange(sorted_codes[-1] + 2)).astype(np.int64)


@dataclass(frozen=True)
class Space:
    """Objects sorted by class. ``rows`` says where each one stands in the user's table."""

    source: np.ndarray
    power: int
    codes: np.ndarray
    rows: np.ndarray

    @classmethod
    def build(cls, values: np.ndarray, codes: np.ndarray, metric: Any) -> "Space":
        """Arrange a table, or a matrix when ``metric`` is "precomputed"."""
        rows = np.argsort(codes, kind="stable")
        if metric in POWERS:
            table, power = np.ldexp(values[rows], -_exponent(values)), POWERS[metric]
            if table.shape[1] >= max(_WIDE, len(table) / 4):  # the matrix adds little memory
                matrix = euclidean(table) if power == 2 else manhattan(table)
                return cls(matrix, 0, codes[rows], rows)
            return cls(np.ascontiguousarray(table.T), power, codes[rows], rows)
        require_memory(
            8 * len(rows) ** 2,
            f"the matrix of dissimilarities between {len(rows):,} objects",
            "the euclidean and manhattan metrics need no matrix",
        )
        if metric == "precomputed":
            return cls(np.ascontiguousarray(values[np.ix_(rows, rows)]), 0, codes[rows], rows)
        matrix, table = np.empty((len(rows), len(rows))), values[rows]
        for start, stop in spans(len(rows), BLOCK_CELLS // len(rows)):
            matrix[start:stop] = distances(table[start:stop], table, metric)
        np.fill_diagonal(matrix, 0)
        return cls(matrix, 0, codes[rows], rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def bounds(self) -> np.ndarray:
        return class_bounds(self.codes)

    @property
    def row_cost(self) -> int:
        """Roughly the operations spent on one object's distances to all the others."""
        return len(self) * (8 + (len(self.source) if self.power else 0))

    def take(self, kept: np.ndarray) -> "Space":
        """Return the space of the objects at the ascending positions ``kept``."""
        from eatools.fris._kernels import submatrix

        source = self.source.take(kept, axis=1) if self.power else submatrix(self.source, kept)
        return Space(source, self.power, self.codes[kept], self.rows[kept])

    def block(self, start: int, stop: int) -> np.ndarray:
        """Return the distances from objects ``start:stop`` to all objects, in a common unit."""
        from eatools.fris._kernels import distance_rows

        return distance_rows(self.source, self.power, start, stop)

    def with_matrix(self) -> "Space":
        """Return the same space with its distances stored, for searches that reread them."""
        require_memory(24 * len(self) ** 2, f"a search over {len(self):,} objects", "use fewer")
        return Space(self.block(0, len(self)), 0, self.codes, self.rows)

    def unsorted(self, values: np.ndarray) -> np.ndarray:
        """Put one value for each object into the order of the user's table."""
        return values[np.argsort(self.rows)]
