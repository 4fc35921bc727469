"""FRiS-Censor: remove small clusters step by step, and keep the best sample on the way."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eatools._parallel import progress_bar, spans, thread_map
from eatools.fris._space import BLOCK_CELLS, Space, class_bounds
from eatools.fris._stolp import Cover, find_prototypes, overall, rival_similarity

EXHAUSTIVE_UP_TO = 200
_RANKED_STEPS = 10
_NEIGHBOURS = 5
_TIE = 1e-12


@dataclass(frozen=True)
class Censoring:
    """The checked settings of one search."""

    threshold: float
    alpha: float
    max_share: float
    max_cluster: int
    mean: str
    balanced: bool
    exhaustive: bool

    def run(self, space: Space) -> tuple[np.ndarray, pd.DataFrame]:
        """Return the positions in ``space`` to keep, and a row for each sample tried."""
        if self.exhaustive:
            space = space.with_matrix()
        support = None if self.exhaustive else _local_similarity(space, self.balanced)
        total, price = len(space), self._prices(space)
        allowed = math.floor(self.max_share * total + 1e-9)
        kept = best = np.arange(total)
        records, best_quality = [], 0.0
        with progress_bar(allowed, "censoring") as bar:
            while True:
                present = space.take(kept)
                cover = find_prototypes(present, self.threshold)
                value = float(self._average(cover.compactness, present))
                quality = self._quality(value, price.sum() - price[kept].sum())
                records.append((total - len(kept), cover.chosen.sum(), value, quality))
                if quality > best_quality * (1 + _TIE):
                    best, best_quality = kept, quality
                room = allowed - (total - len(kept))
                candidates = self._candidates(present, cover, room)
                if not len(candidates):
                    break
                if support is None:
                    going = self._best_tried(present, cover, candidates, price[kept], price.sum())
                else:
                    batch = math.ceil(allowed / _RANKED_STEPS)
                    going = _least_supported(present, cover, candidates, support[kept], batch, room)
                stays = ~np.isin(cover.owner, going)
                bar.update(len(kept) - stays.sum())
                kept = kept[stays]
        history = pd.DataFrame(records, columns=["removed", "prototypes", "compactness", "quality"])
        return best, history.rename_axis("step")

    def _average(self, class_values: np.ndarray, space: Space) -> np.ndarray:
        # A class of one always scores 0, which would make every sample's geometric mean equal.
        sizes = np.diff(space.bounds)
        return overall(class_values[..., sizes >= min(2, sizes.max())], self.mean)

    def _prices(self, space: Space) -> np.ndarray:
        """Return the share of the sample that each object counts for."""
        sizes = np.diff(space.bounds)
        weights = sizes.max() / sizes if self.balanced else np.ones(len(sizes))
        return weights[space.codes] / len(space)

    def _quality(self, compactness: float, lost: float) -> float:
        return max(1 - lost, 0) ** self.alpha * compactness

    def _candidates(self, space: Space, cover: Cover, room: int) -> np.ndarray:
        """Return the prototypes whose clusters may go, in the order of the user's rows."""
        sizes = np.bincount(cover.owner, minlength=len(space))
        leaves_two = np.diff(space.bounds)[space.codes] - sizes >= 2
        found = np.flatnonzero(cover.chosen & leaves_two & (sizes <= min(self.max_cluster, room)))
        return found[np.argsort(space.rows[found])]

    def _best_tried(
        self, space: Space, cover: Cover, candidates: np.ndarray, price: np.ndarray, whole: float
    ) -> list[int]:
        """Rerun FRiS-Stolp without each candidate in turn, and return the best one to lose."""
        from eatools.fris._kernels import matrix_compactness, submatrix

        values, lost = [], []
        for prototype in candidates:
            rest = np.flatnonzero(cover.owner != prototype)
            matrix, bounds = submatrix(space.source, rest), class_bounds(space.codes[rest])
            values.append(matrix_compactness(matrix, bounds, self.threshold))
            lost.append(whole - price[rest].sum())
        means = self._average(np.array(values), space)
        tried = np.array([self._quality(c, x) for c, x in zip(means, lost, strict=True)])
        return [candidates[np.argmax(tried >= tried.max() * (1 - _TIE))]]


def _local_similarity(space: Space, balanced: bool) -> np.ndarray:
    """Return each object's similarity to its few nearest friends, against its nearest enemies.

    A rare class is sparse everywhere, so if ``balanced`` it is judged by fewer of its objects.
    """
    bounds, sizes = space.bounds, np.diff(space.bounds)
    counts = np.ceil(_NEIGHBOURS * (sizes / sizes.max()) ** balanced).astype(int)

    def measure(span: tuple[int, int, int]) -> np.ndarray:
        first, last, code = span
        block, own = space.block(first, last), slice(bounds[code], bounds[code + 1])
        most = max(1, min(sizes[code] - 1, len(space) - sizes[code]))
        k, rivals = min(counts[code], most), min(np.delete(counts, code).max(), most)
        # The k + 1 nearest include the object itself, at distance 0.
        friends = np.partition(block[:, own], min(k, sizes[code] - 1), axis=1)[:, : k + 1]
        block[:, own] = np.inf
        block.partition(rivals - 1, axis=1)
        return rival_similarity(friends.sum(axis=1) / k, block[:, :rivals].mean(axis=1))

    blocks = [
        (bounds[code] + first, bounds[code] + last, code)
        for code, size in enumerate(np.diff(bounds))
        for first, last in spans(size, BLOCK_CELLS // len(space))
    ]
    return np.concatenate(thread_map(measure, blocks, "ranking objects"))


def _least_supported(
    space: Space, cover: Cover, candidates: np.ndarray, support: np.ndarray, batch: int, room: int
) -> list[int]:
    """Return the candidates that lie deepest among rivals, about ``batch`` objects in all.

    Those that are more like their rivals than their own class never share a batch with the rest.
    """
    sizes, left = np.bincount(cover.owner), np.diff(space.bounds)
    means = np.bincount(cover.owner, support)[candidates] / sizes[candidates]
    order = np.argsort(means, kind="stable")[: np.count_nonzero(means < 0) or None]
    going, taken = [], 0
    for prototype in candidates[order]:
        size, code = sizes[prototype], space.codes[prototype]
        if taken + size <= room and left[code] - size >= 2:
            going.append(prototype)
            taken += int(size)
            left[code] -= size
        if taken >= batch:
            break
    return going
