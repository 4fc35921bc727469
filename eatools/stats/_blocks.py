"""Views of compact samples that several statistics start from."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from eatools._parallel import spans, thread_map
from eatools.samples import SampleSet
from eatools.stats._statistic import Pooling

_LABELS_PER_TASK = 2**22


class Lists(NamedTuple):
    """The rows of a sparse matrix, in the one layout that kernels take.

    ``shares`` are occurrence numbers over the recurrence base, and empty for 0/1 membership.
    """

    starts: np.ndarray
    items: np.ndarray
    shares: np.ndarray

    def sums(self, weights: np.ndarray, factors: np.ndarray | None = None) -> np.ndarray:
        """Add up the weights of each row's items, each times its entry of ``factors``."""
        factors = np.ones(len(self.items)) if factors is None else factors
        shape = (len(self.starts) - 1, len(weights))
        return sparse.csr_array((factors, self.items, self.starts), shape) @ weights


def block_totals(samples: SampleSet) -> np.ndarray:
    """Return each block's size, or its sum of occurrence numbers, as (sample, block) floats."""
    shape = (samples.n_samples, samples.width)
    if samples.base is not None:
        return samples.blocks.sum(axis=1, dtype=np.float64).reshape(shape)
    if (labels := samples.labels) is None:
        return np.diff(samples.blocks.indptr).astype(np.float64).reshape(shape)
    return label_counts(labels, samples.width)


def label_counts(labels: np.ndarray, width: int) -> np.ndarray:
    """Count each label of a (sample, element) table, as (sample, block) floats. -1 is skipped."""
    from eatools.stats._kernels import count_labels

    totals = np.empty((len(labels), width))

    def count(span: tuple[int, int]) -> None:
        count_labels(labels[slice(*span)], np.zeros((width + 1, 4), np.int32), totals[slice(*span)])

    thread_map(count, spans(len(labels), _LABELS_PER_TASK // labels.shape[1]))
    return totals


def weigh_blocks(samples: SampleSet, terms: np.ndarray) -> np.ndarray:
    """Multiply a (sample, block) array by the block weights, if there are any."""
    return terms if samples.block_weights is None else terms * samples.block_weights


def as_lists(matrix: sparse.csr_array, base: float | None) -> Lists:
    """Return the rows of a sparse matrix, each in ascending order."""
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    return Lists(
        matrix.indptr.astype(np.int64),
        np.require(matrix.indices, np.int32, ["C", "W"]),
        np.empty(0) if base is None else matrix.data.astype(np.float64) / base,
    )


def blocks_of_elements(samples: SampleSet) -> Lists:
    """List the blocks of each element, numbered ``sample * width + block``."""
    if samples.labels is None:
        return as_lists(samples.blocks.T.tocsr(), samples.base)

    from eatools.stats._kernels import list_blocks

    starts, blocks = list_blocks(samples.labels, samples.width)
    return Lists(starts, blocks, np.empty(0))


def members_of_blocks(samples: SampleSet) -> Lists:
    """List the members of each block of each sample."""
    if samples.labels is None:
        return as_lists(samples.blocks, samples.base)

    from eatools.stats._kernels import list_members

    starts = np.append(0, block_totals(samples).astype(np.int64).cumsum())
    return Lists(starts, list_members(samples.labels, samples.width, starts), np.empty(0))


def sums_by_element(
    samples: SampleSet, terms: np.ndarray, pooling: Pooling, *, logs: bool = False
) -> np.ndarray:
    """Sum the blocks' terms for each member, times its share, in the rows of the pooling.

    With ``logs``, the elements arrive in turn, and the share is what one adds to c ln c, where c
    is the block's count so far.
    """
    from eatools.stats._kernels import add_block_terms, add_label_terms

    n, labels = samples.n_elements, samples.labels
    whole = np.arange(n + 1.0 if logs else 1.0)
    growth = np.diff(xlogy(whole, whole))
    if labels is None:
        out, rows = np.zeros((pooling.n_rows, n)), pooling.block_rows(samples)
        add_block_terms(
            *blocks_of_elements(samples), terms, rows, growth, np.zeros(len(terms)), out
        )
        return out
    terms = np.pad(terms.reshape(len(labels), -1), ((0, 0), (1, 0)))
    out = np.zeros((len(labels) if pooling.per_sample else 0, n))

    def add(span: tuple[int, int]) -> np.ndarray:
        part = slice(*span)
        sums = out[part] if pooling.per_sample else np.zeros((1, n))
        add_label_terms(labels[part], terms[part], growth, np.zeros(terms[part].shape, "u4"), sums)
        return sums

    sums = thread_map(add, spans(len(labels), max(_LABELS_PER_TASK // n, 64)))
    return out if pooling.per_sample else sum(sums[1:], sums[0])
