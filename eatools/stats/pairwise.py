"""Statistics of every pair of elements.

Two methods sum the blocks that a pair shares. Bit planes take the same time for every pair, and
win when blocks are large. Member lists visit only the pairs that do share a block.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import sparse
from scipy.special import entr

from eatools._parallel import spans, thread_map
from eatools.samples import ELEMENT, LabelStore, SampleSet, standard_form
from eatools.stats._blocks import (
    Lists,
    as_lists,
    block_totals,
    blocks_of_elements,
    members_of_blocks,
)
from eatools.stats._reduce import coords_along, evaluate
from eatools.stats._statistic import NATS, Pooling, Statistic
from eatools.stats.bit_planes import BitPlanes, count_planes, pack_blocks, pack_labels

OTHER = "other"
_BAND = 64
_COLUMNS = 256  # a word's planes for this many elements stay in the first-level cache
_NONE = np.empty(0)

# Rough nanoseconds. They only choose between methods that give the same result.
_PER_PLANE, _PER_COUNT, _PER_WEIGHTED_COUNT = 0.12, 0.2, 1.6
_PER_SHARED_PAIR, _PER_MEMBER = 1.2, 60.0

FillBand = Callable[[int, int, np.ndarray], None]


def pairwise_occurrence(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Count the blocks that contain both elements, for every pair.

    For partitions the mean is the probability that two elements are clustered together, also
    known as the posterior similarity, co-occurrence or consensus matrix. The diagonal counts
    each element's own blocks. The mean is over the samples that observe both elements, and NaN
    if none does. The result takes 8 bytes per pair.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array, without occurrence numbers. A block counts as its block weight.
    per_sample : bool
        Give each sample's matrix instead of the weighted mean.

    Returns
    -------
    xarray.DataArray
        A symmetric ``(element, other)`` matrix.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.pairwise_occurrence(ea.from_labels([[0, 0, 1], [0, 1, 1]])).values
    array([[1. , 0.5, 0. ],
           [0.5, 1. , 0.5],
           [0. , 0.5, 1. ]])
    """
    return _pairwise("pairwise_occurrence", z, per_sample, as_entropy=False)


def pairwise_entropy(z: xr.DataArray, *, per_sample: bool = False) -> xr.DataArray:
    """Give the projection entropy of every pair of elements, in nats.

    For partitions it is ``ln 2`` times the probability that the two are apart. The diagonal is
    0, so that the matrix serves as a dissimilarity, even with occurrence numbers, where a lone
    element has entropy of its own. The mean is over the samples that observe both elements, and
    NaN if none does. The result takes 8 bytes per pair.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array.
    per_sample : bool
        Give each sample's matrix instead of the weighted mean.

    Returns
    -------
    xarray.DataArray
        A symmetric ``(element, other)`` matrix.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.pairwise_entropy(ea.from_labels([[0, 0, 1], [0, 1, 1]])).values[0].round(3)
    array([0.   , 0.347, 0.693])
    """
    return _pairwise("pairwise_entropy", z, per_sample, as_entropy=True)


def _pairwise(name: str, z: xr.DataArray, per_sample: bool, as_entropy: bool) -> xr.DataArray:
    z = standard_form(z)
    names = z[ELEMENT].values
    statistic = Statistic(
        name,
        partial(_matrices, as_entropy=as_entropy),
        {ELEMENT: len(names), OTHER: len(names)},
        coords_along(z, ELEMENT) | {ELEMENT: names, OTHER: names},
        NATS if as_entropy else {},
        takes_counts=as_entropy,
        evidence=_both_observed,
    )
    return evaluate(statistic, z, per_sample)


def _matrices(samples: SampleSet, pooling: Pooling, as_entropy: bool) -> np.ndarray:
    n = samples.n_elements
    weights = pooling.block_weights(samples)
    out = np.zeros((pooling.n_rows, n, n))
    for row, matrix in enumerate(out):
        if pooling.per_sample:
            part = slice(row * samples.width, (row + 1) * samples.width)
            blocks = samples.blocks[part]
            lists = [as_lists(matrix, samples.base) for matrix in (blocks.T.tocsr(), blocks)]
            sums = _by_lists(lists[0], lists[1], weights[part])
        else:
            sums = _by_fastest_method(samples, pooling.weights, weights)
        _fill(matrix, sums, pooling.total, as_entropy)
    if as_entropy and samples.observed is not None:
        _forget_unseen_pairs(samples, pooling, out)
    return out


def _both_observed(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    """Sum the weights of the samples that observe each pair: its occurrence in the block O."""
    observed = samples.observed
    assert observed is not None
    if pooling.per_sample:
        return observed[:, :, None] & observed[:, None, :]
    store = LabelStore(observed.view(np.int8) - np.int8(1), 1)
    seen = replace(samples, store=store, block_weights=None, base=None, observed=None)
    return _matrices(seen, pooling, as_entropy=False)


def _forget_unseen_pairs(samples: SampleSet, pooling: Pooling, out: np.ndarray) -> None:
    """Take out the entropy that a pair got from samples that observe only one of the two."""
    assert samples.observed is not None
    if pooling.per_sample:
        return  # those entries have no evidence
    blocks = samples.blocks
    shares = blocks.data / (2 * (samples.base or 1.0))
    terms = sparse.csr_array((entr(shares), blocks.indices, blocks.indptr), blocks.shape)
    weights, n_rows = pooling.block_weights(samples), blocks.shape[0]
    by_sample = (weights, np.arange(n_rows), samples.width * np.arange(samples.n_samples + 1))
    alone = (sparse.csr_array(by_sample, (samples.n_samples, n_rows)) @ terms).toarray()
    unseen, matrix = (~samples.observed).astype(float), out[0]
    for top, bottom in spans(len(matrix), 8 * _BAND):
        band = matrix[top:bottom, top:]
        left = band - alone[:, top:bottom].T @ unseen[:, top:]
        left -= unseen[:, top:bottom].T @ alone[:, top:]
        left[left <= 1e-12 * band] = 0.0  # the rounding of an exact zero
        square = left[:, : bottom - top]
        square[:] = np.minimum(square, square.T)
        band[:], matrix[top:, top:bottom] = left, left.T


class _Sums(NamedTuple):
    """A way to sum, over the blocks that each pair shares, the weight of the block.

    ``own`` gives the sums of each element with itself. A pair's entropy is
    ``scale * (own[a] + own[b] - 2 * shared[a, b])``.
    """

    fill_band: FillBand
    own: Callable[[], np.ndarray]
    scale: float = math.log(2) / 2


def _fill(matrix: np.ndarray, sums: _Sums, total: float, as_entropy: bool) -> None:
    from eatools.stats._pair_kernels import finish_band

    own, scale = (sums.own(), sums.scale) if as_entropy else (_NONE, 1.0)

    def fill(span: tuple[int, int]) -> None:
        sums.fill_band(*span, matrix)
        finish_band(own, scale, total, *span, matrix)

    thread_map(fill, spans(len(matrix), _BAND), "pairs")


def _by_fastest_method(
    samples: SampleSet, sample_weights: np.ndarray, weights: np.ndarray
) -> _Sums:
    n, sizes = samples.n_elements, block_totals(samples).ravel()
    labels = samples.labels if samples.block_weights is None else None
    chosen = np.flatnonzero(sizes)
    bit_weights = weights[chosen] if labels is None else sample_weights
    counted = bool((bit_weights == 1).all())
    n_planes = 1 if labels is None else count_planes(labels)
    per_word = n_planes * _PER_PLANE + (_PER_COUNT if counted else _PER_WEIGHTED_COUNT)
    by_bits = n * n / 2 * math.ceil(len(bit_weights) / 64) * per_word
    by_lists = (sizes * (sizes / 2 * _PER_SHARED_PAIR + _PER_MEMBER)).sum()
    if samples.base is not None or by_lists <= by_bits:
        return _by_lists(blocks_of_elements(samples), members_of_blocks(samples), weights)
    if labels is None:
        starts, members, _ = members_of_blocks(samples)
        bits = pack_blocks(starts, members, chosen, n)
    else:
        bits = pack_labels(labels)
    return _by_bits(bits, None if counted else np.pad(bit_weights, (0, -len(bit_weights) % 64)))


def _by_bits(bits: BitPlanes, weights: np.ndarray | None) -> _Sums:
    from eatools.stats._pair_kernels import sum_set_bits, sum_shared_bits

    def own() -> np.ndarray:
        if weights is not None:
            return sum_set_bits(bits.present, weights)
        return np.bitwise_count(bits.present).sum(axis=0, dtype=np.float64)

    def fill_band(top: int, bottom: int, out: np.ndarray) -> None:
        table, kind = np.zeros((8, 256)), np.int64 if weights is None else np.float64
        for left in range(top, len(out), _COLUMNS):
            tile = out[top:bottom, left : left + _COLUMNS]
            sums, scratch = np.zeros(tile.shape, kind), np.empty(tile.shape[1], np.uint64)
            sum_shared_bits(*bits, weights, table, scratch, top, left, sums)
            tile[:] = sums

    return _Sums(fill_band, own)


def _by_lists(by_element: Lists, by_block: Lists, weights: np.ndarray) -> _Sums:
    from eatools.stats._pair_kernels import sum_shared_blocks

    fill_band = partial(sum_shared_blocks, *by_element, *by_block, weights)
    if len(by_element.shares):
        return _Sums(
            fill_band, partial(by_element.sums, weights, 2 * entr(by_element.shares / 2)), 0.5
        )
    return _Sums(fill_band, partial(by_element.sums, weights))
