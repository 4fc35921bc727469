"""List each element's blocks, with the blocks of all samples numbered together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eatools._parallel import spans
from eatools.samples import SampleSet

_LARGEST_DENOMINATOR = 64
_LARGEST_WHOLE_SUM = 2**27


@dataclass(frozen=True)
class Incidence:
    """Element ``e`` is in ``blocks[starts[e]:starts[e + 1]]``, which ascend.

    ``amounts`` are the occurrence numbers over the recurrence base, or None for plain
    membership. Blocks are numbered by falling weight; ``weights * unit`` are the weights that the
    mean entropy gives them, and ``samples`` says which sample each belongs to.
    """

    starts: np.ndarray
    blocks: np.ndarray
    amounts: np.ndarray | None
    weights: np.ndarray
    unit: float
    samples: np.ndarray

    @property
    def weight_of_first(self) -> float:
        """The weight of the first element's blocks; in partitions, that of any element's."""
        return float(self.weights[self.blocks[: self.starts[1]]].sum())

    def entries_by_chunk(self, elements: np.ndarray, chunks: np.ndarray) -> np.ndarray:
        """Count these elements' memberships between each two block numbers in ``chunks``."""
        from eatools.tree._list_kernels import count_by_chunk

        totals = np.zeros(len(chunks), np.int64)
        count_by_chunk(self.starts, self.blocks, elements, chunks, totals)
        return np.diff(totals)


def incidence_of(content: SampleSet) -> Incidence:
    """Leave out what has no weight, and turn the rest element by element."""
    if content.block_weights is None and content.labels is not None:
        return _from_labels(content.labels, content.weights)
    weights = weights_of_blocks(content)
    rows = by_falling_weight(weights)
    whole, unit = whole_if_possible(weights[rows], np.diff(content.blocks.indptr)[rows].sum())
    samples = rows // max(content.width, 1)
    if content.base is None:
        return Incidence(*_transposed(content.blocks, rows), None, whole, unit, samples)
    columns = content.blocks[rows].tocsc()
    starts, blocks = columns.indptr.astype(np.int64), columns.indices.astype(np.uint32)
    return Incidence(starts, blocks, columns.data / content.base, whole, unit, samples)


def weights_of_blocks(content: SampleSet) -> np.ndarray:
    """Return the weight of each row of ``content.blocks``; an empty block has none."""
    weights = np.repeat(content.weights, content.width)
    if content.block_weights is not None:
        weights *= content.block_weights.ravel()
    return np.where(np.diff(content.blocks.indptr) > 0, weights, 0)


def _transposed(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from eatools.tree._list_kernels import transpose

    n, limits = matrix.shape[1], np.array([matrix.indptr[rows], matrix.indptr[rows + 1]], np.int64)
    used = matrix if (limits[1] - limits[0]).sum() == matrix.nnz else matrix[rows]
    lengths = np.zeros(n, np.int64)
    for start, stop in spans(used.nnz, 2**20 + n):
        lengths += np.bincount(used.indices[start:stop], minlength=n)
    starts, blocks = np.insert(lengths.cumsum(), 0, 0), np.empty(used.nnz, np.uint32)
    band = max(512, 64 * n * len(rows) // max(used.nnz, 1))
    transpose(limits, matrix.indices, band, starts[:-1].copy(), blocks)
    return starts, blocks


def _from_labels(labels: np.ndarray, weights: np.ndarray) -> Incidence:
    widths = labels.max(axis=1).astype(np.int32) + 1
    order = by_falling_weight(np.where(widths > 0, weights, 0))
    widths, table = widths[order], np.ascontiguousarray(labels[order].T)
    blocks = table + (widths.cumsum(dtype=np.int32) - widths)
    lengths = np.full(len(table), len(order))
    if table.min(initial=0) < 0:
        blocks, lengths = blocks[table >= 0], (table >= 0).sum(axis=1)
    samples = np.repeat(order, widths)
    whole, unit = whole_if_possible(weights[samples], blocks.size)
    starts = np.insert(lengths.cumsum(), 0, 0)
    return Incidence(starts, blocks.ravel().view(np.uint32), None, whole, unit, samples)


def are_whole(numbers: np.ndarray) -> bool:
    """Say whether no number has a fraction."""
    return bool((numbers == np.rint(numbers)).all())


def by_falling_weight(weights: np.ndarray) -> np.ndarray:
    """List the positions of the positive weights, heaviest first."""
    return np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]


def whole_if_possible(weights: np.ndarray, entries: int) -> tuple[np.ndarray, float]:
    """Split falling weights into a unit and multiples of it.

    Whole multiples keep the arithmetic exact, so that a weight of 2 ties with two copies. But
    their sum over the ``entries`` takes bits from the fixed-point logarithms, so it is capped.
    """
    if not len(weights):
        return weights, 1.0
    distinct = np.unique(weights)
    if distinct[-1] < distinct[0] * 2**16:
        for denominator in range(1, _LARGEST_DENOMINATOR + 1):
            unit = distinct[0] / denominator
            if distinct[-1] / unit * entries > _LARGEST_WHOLE_SUM:
                break
            if np.allclose(distinct / unit, np.rint(distinct / unit), rtol=1e-14, atol=0):
                return np.rint(weights / unit), float(unit)
    return weights / distinct[-1], float(distinct[-1])
