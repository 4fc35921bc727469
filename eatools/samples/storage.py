"""The two compact forms of a (sample, element, block) array. Neither is changed once built."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from eatools._parallel import spans

Selector = slice | np.ndarray
CELLS_PER_STEP = 2**19  # keeps the temporaries of a pass over labels in cache


def label_dtype(width: int) -> np.dtype:
    """Return the smallest signed type that holds the block positions, and -1."""
    return np.min_scalar_type(-max(width, 1) - 1)


def _is_everything(selector: Selector, size: int) -> bool:
    if isinstance(selector, slice):
        return selector.indices(size) == (0, size, 1)
    return len(selector) == size and np.array_equal(selector, np.arange(size))


@dataclass(frozen=True, eq=False)
class LabelStore:
    """Each element is in at most one block of a sample: its position, or -1 for none."""

    labels: np.ndarray
    width: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.labels.shape[0], self.labels.shape[1], self.width

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(bool)

    @property
    def nbytes(self) -> int:
        return self.labels.nbytes

    def take(self, samples: Selector, elements: Selector, blocks: Selector) -> "Store":
        """Select along all three dimensions."""
        labels = self.labels[samples]
        if not _is_everything(elements, labels.shape[1]):
            labels = labels.take(np.arange(labels.shape[1])[elements], axis=1)
        store = LabelStore(np.ascontiguousarray(labels), self.width)
        if _is_everything(blocks, self.width):
            return store
        kept = np.arange(self.width)[blocks]
        if len(np.unique(kept)) < len(kept):
            return store.to_blocks().take(slice(None), slice(None), kept)
        position = np.full(self.width + 1, -1, label_dtype(len(kept)))
        position[kept] = np.arange(len(kept))
        return LabelStore(position[store.labels], len(kept))

    def within(self, observed: np.ndarray) -> "LabelStore":
        """Take the (sample, element) cells that are not ``observed`` out of their blocks."""
        return LabelStore(self.labels | (observed.view(np.int8) - np.int8(1)), self.width)

    def placed(self, positions: np.ndarray, n_elements: int) -> "LabelStore":
        """Put the elements at ``positions`` among ``n_elements``; the others are in no block."""
        labels = np.full((len(self.labels), n_elements), -1, self.labels.dtype)
        labels[:, positions] = self.labels
        return LabelStore(labels, self.width)

    def to_blocks(self) -> "BlockStore":
        """List the members of every block."""
        n_samples, n_elements, width = self.shape
        index = sparse.get_index_dtype(maxval=max(self.labels.size, n_samples * width))
        members, sizes = [np.empty(0, index)], [np.zeros(1, index)]
        for start, stop in spans(n_samples, CELLS_PER_STEP // max(n_elements, 1)):
            labels = self.labels[start:stop]
            order = labels.argsort(axis=1, kind="stable").astype(index)
            slots = labels + 1 + (width + 1) * np.arange(len(labels))[:, None]
            counts = np.bincount(slots.ravel(), minlength=len(labels) * (width + 1))
            counts = counts.reshape(len(labels), width + 1)
            members.append(order[np.arange(n_elements) >= counts[:, :1]])
            sizes.append(counts[:, 1:].ravel())
        indices = np.concatenate(members)
        rows = (np.ones(len(indices), bool), indices, np.concatenate(sizes).cumsum(dtype=index))
        return BlockStore(sparse.csr_array(rows, (n_samples * width, n_elements)), n_samples, width)

    def dense(self) -> np.ndarray:
        """Expand to the full array."""
        return self.labels[:, :, None] == np.arange(self.width, dtype=self.labels.dtype)


@dataclass(frozen=True, eq=False)
class BlockStore:
    """Row ``sample * width + block`` holds that block's members, or their occurrence numbers."""

    blocks: sparse.csr_array
    n_samples: int
    width: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.n_samples, self.blocks.shape[1], self.width

    @property
    def dtype(self) -> np.dtype:
        return self.blocks.dtype

    @property
    def nbytes(self) -> int:
        return self.blocks.data.nbytes + self.blocks.indices.nbytes + self.blocks.indptr.nbytes

    def take(self, samples: Selector, elements: Selector, blocks: Selector) -> "BlockStore":
        """Select along all three dimensions."""
        samples, blocks = np.arange(self.n_samples)[samples], np.arange(self.width)[blocks]
        rows = (samples[:, None] * self.width + blocks).ravel()
        kept = self.blocks if _is_everything(rows, self.blocks.shape[0]) else self.blocks[rows]
        if not _is_everything(elements, kept.shape[1]):
            kept = kept[:, np.arange(kept.shape[1])[elements]]
            kept.sort_indices()
        return BlockStore(kept, len(samples), len(blocks))

    def within(self, observed: np.ndarray) -> "BlockStore":
        """Take the (sample, element) cells that are not ``observed`` out of their blocks."""
        per_sample = np.diff(self.blocks.indptr[:: max(self.width, 1)])
        kept = observed[np.arange(len(per_sample)).repeat(per_sample), self.blocks.indices]
        if kept.all():
            return self
        blocks = self.blocks.copy()
        blocks.data[~kept] = 0
        blocks.eliminate_zeros()
        return BlockStore(blocks, self.n_samples, self.width)

    def placed(self, positions: np.ndarray, n_elements: int) -> "BlockStore":
        """Put the elements at ``positions`` among ``n_elements``; the others are in no block."""
        old = self.blocks
        rows = (old.data, positions.astype(old.indices.dtype)[old.indices], old.indptr)
        blocks = sparse.csr_array(rows, (old.shape[0], n_elements)).sorted_indices()
        return BlockStore(blocks, self.n_samples, self.width)

    def to_blocks(self) -> "BlockStore":
        return self

    def to_labels(self) -> LabelStore | None:
        """Give the label form, or None if an element is in several blocks of a sample."""
        n_samples, n_elements, width = self.shape
        if self.dtype != bool or self.blocks.nnz > n_samples * n_elements:
            return None
        labels = np.full((n_samples, n_elements), -1, label_dtype(width))
        for start, stop in spans(n_samples, CELLS_PER_STEP // max(n_elements, 1)):
            part = self.blocks[start * width : stop * width].tocoo()
            labels[start + part.row // width, part.col] = part.row % width
            if np.count_nonzero(labels[start:stop] >= 0) < part.nnz:
                return None
        return LabelStore(labels, width)

    def tightest(self) -> "Store":
        """Give the label form where it is possible and no larger."""
        is_sparse = 4 * self.blocks.nnz < self.n_samples * self.blocks.shape[1]
        return self if is_sparse else self.to_labels() or self

    def dense(self) -> np.ndarray:
        """Expand to the full array."""
        n_samples, n_elements, width = self.shape
        return self.blocks.toarray().reshape(n_samples, width, n_elements).transpose(0, 2, 1)


Store = LabelStore | BlockStore


def join_samples(stores: Sequence[Store]) -> Store:
    """Put stores over the same elements end to end, padding narrow ones with empty blocks."""
    if len(stores) == 1:
        return stores[0]
    width = max(store.width for store in stores)
    labels = [store.labels for store in stores if isinstance(store, LabelStore)]
    if len(labels) == len(stores):
        return LabelStore(np.concatenate(labels, dtype=label_dtype(width)), width)
    blocks = sparse.vstack([_widened(store.to_blocks(), width) for store in stores], format="csr")
    return BlockStore(blocks, sum(store.shape[0] for store in stores), width)


def _widened(store: BlockStore, width: int) -> sparse.csr_array:
    old = store.blocks
    sizes = np.zeros((store.n_samples, width), old.indptr.dtype)
    sizes[:, : store.width] = np.diff(old.indptr).reshape(store.n_samples, store.width)
    starts = np.insert(sizes.cumsum(dtype=sizes.dtype), 0, 0)
    return sparse.csr_array((old.data, old.indices, starts), (sizes.size, old.shape[1]))
