"""FRiS-Stolp: cover each class with prototypes, and measure how compact that leaves it."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from eatools._checks import check_choice, check_number
from eatools._parallel import progress_bar, spans, thread_map
from eatools.fris._space import Space

_BLOCK_COST = 10**8
# Each block of the first pass returns a score for every object, so their number is capped.
_MOST_BLOCKS = 256
_ATTACH_BLOCK = 1024


class Cover(NamedTuple):
    """What FRiS-Stolp found. All but ``compactness`` follow the order of the space's objects."""

    chosen: np.ndarray
    owner: np.ndarray
    similarity: np.ndarray
    enemy: np.ndarray
    compactness: np.ndarray


def check_threshold(threshold: Any) -> float:
    return check_number("threshold", threshold, at_least=0, below=1)


def check_mean(mean: Any, criterion: str = "compactness") -> str:
    """Mean distance defaults to the arithmetic mean: it is negative for a class around another."""
    if mean is None:
        return "geometric" if criterion == "compactness" else "arithmetic"
    return check_choice("mean", mean, ("geometric", "arithmetic"))


def rival_similarity(own: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """Return the FRiS function of two distances, which is 0 where both are 0."""
    total = own + rival
    return (rival - own) / np.where(total > 0, total, 1)


def nearest_rival(to_classes: np.ndarray) -> np.ndarray:
    """Given (object, class) distances, return for each cell the least distance to another class."""
    least = np.partition(to_classes, 1, axis=1)
    return np.where(to_classes == least[:, :1], least[:, 1:2], least[:, :1])


def overall(class_values: np.ndarray, mean: str) -> np.ndarray:
    """Average over the classes, which are the last axis."""
    if mean == "arithmetic":
        return class_values.mean(axis=-1)
    with np.errstate(divide="ignore"):
        return np.exp(np.log(np.maximum(class_values, 0)).mean(axis=-1))


def find_prototypes(space: Space, threshold: float, description: str | None = None) -> Cover:
    """Run FRiS-Stolp in blocks, which share the cores and let Ctrl-C through."""
    from eatools.fris import _kernels

    n, bounds, source, power = len(space), space.bounds, space.source, space.power
    block = max(_BLOCK_COST // space.row_cost, n // _MOST_BLOCKS, 1)
    enemy, chosen = np.empty(n), np.zeros(n, bool)

    def score(span: tuple[int, int]) -> np.ndarray:
        return _kernels.score_rows(source, power, bounds, threshold, *span, enemy)

    scores = np.sum(thread_map(score, spans(n, block), description), axis=0)
    with progress_bar(n, description) as bar:
        for start, stop in pairwise(bounds):
            parts = enemy[start:stop], scores[start:stop], chosen[start:stop]
            left = stop - start
            while left:
                before, left = left, _kernels.cover(source, power, start, threshold, *parts, block)
                bar.update(before - left)
    owner, similarity = nearest_prototypes(space, chosen, description)
    compactness = _kernels.class_compactness(bounds, chosen, similarity)
    return Cover(chosen, owner, similarity, enemy, compactness)


def nearest_prototypes(
    space: Space, chosen: np.ndarray, description: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each object's nearest prototype of its own class, and its rival similarity to it."""
    from eatools.fris import _kernels

    owner, similarity, bounds = np.empty(len(space), np.int64), np.empty(len(space)), space.bounds

    def attach(span: tuple[int, int]) -> None:
        _kernels.attach(space.source, space.power, bounds, chosen, *span, owner, similarity)

    thread_map(attach, spans(len(space), _ATTACH_BLOCK), description)
    return owner, similarity
