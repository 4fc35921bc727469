"""The mean-distance criterion: how like the rest of its class each object is, on average."""

import numpy as np

from eatools.fris._space import class_bounds
from eatools.fris._stolp import rival_similarity


def distance_sums(block: np.ndarray, row_codes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Sum rows of distances to all objects, as (own class or rivals, row, 1)."""
    by_class = np.add.reduceat(block, class_bounds(codes)[:-1], axis=1)
    own = np.take_along_axis(by_class, row_codes[:, None], axis=1)
    return np.stack([own, by_class.sum(axis=1, keepdims=True) - own])


def mean_similarity(sums: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Turn (own or rival, object, case) sums into (class, case) values; a class of one has 0."""
    (own, rival), sizes = sums, np.bincount(codes)[:, None]
    each = rival_similarity(
        own / np.maximum(sizes - 1, 1)[codes], rival / (len(codes) - sizes)[codes]
    )
    return np.add.reduceat(each, class_bounds(codes)[:-1]) / sizes * (sizes > 1)
