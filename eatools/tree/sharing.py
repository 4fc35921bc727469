"""Rows of the matrix of shared blocks, made on demand so that the matrix never exists.

Weights are turned into whole numbers, whose sums are exact. So a row depends neither on the order
of the samples nor on which of the two ways to compute it is taken.
"""

from typing import Protocol

import numpy as np
from scipy import sparse

from eatools.samples import SampleSet
from eatools.stats.bit_planes import BitPlanes, pack_blocks, pack_labels
from eatools.tree.incidence import by_falling_weight, weights_of_blocks, whole_if_possible

_DIGITS = 48  # binary digits in the sum of fractional weights
_WORDS_PER_LISTED_PAIR = 30  # so many words are compared in the time that one listed pair takes


class Sharing(Protocol):
    """``own`` is the diagonal, ``unit`` the weight that counts 1, ``work`` the cost of a row."""

    own: np.ndarray
    unit: float
    work: float

    def add(
        self, elements: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray
    ) -> None:
        """Add ``factors[i]`` times the row of ``elements[i]`` to ``out[rows[i]]``.

        The width of ``out`` comes from :func:`padded`.
        """


def padded(n: int) -> int:
    """Round a number of elements up to whole vectors."""
    from eatools._vectors import WIDTH

    return -(-n // WIDTH) * WIDTH


def sharing_of(samples: SampleSet, elements: np.ndarray) -> Sharing:
    """Prepare to compare ``elements`` with each other, in the way that suits the samples."""
    if samples.block_weights is None and samples.labels is not None:
        return sharing_of_labels(samples.labels, samples.weights, elements)
    weights = weights_of_blocks(samples)
    rows = by_falling_weight(weights)
    weights, unit = _whole(weights[rows], fractions=samples.base is not None)
    blocks = samples.blocks
    if samples.base is None:
        listed = np.square(np.diff(blocks.indptr)[rows], dtype=float).sum() / samples.n_elements**2
        words = len(rows) / 64 * int(weights.max(initial=1)).bit_length()
        if listed * _WORDS_PER_LISTED_PAIR > words:
            bits = pack_blocks(blocks.indptr, blocks.indices, rows, samples.n_elements)
            return _Bits(BitPlanes(bits.planes[:, :0], bits.present), weights, unit, elements)
    return _Lists(blocks[rows][:, elements].astype(float) / (samples.base or 1), weights, unit)


def sharing_of_labels(
    labels: np.ndarray, weights: np.ndarray, elements: np.ndarray, roughly: bool = False
) -> Sharing:
    """Prepare to compare ``elements`` by (sample, element) labels, where -1 is no block.

    ``roughly`` is quicker, by rounding fractional weights up by about a thousandth.
    """
    rows = by_falling_weight(weights)
    in_order = np.array_equal(rows, np.arange(len(labels)))
    bits = pack_labels(labels if in_order else labels[rows])
    digits = len(rows).bit_length() + 9 if roughly else _DIGITS
    return _Bits(bits, *_whole(weights[rows], digits=digits), elements)


def _whole(
    weights: np.ndarray, fractions: bool = False, digits: int = _DIGITS
) -> tuple[np.ndarray, float]:
    """Split weights into a unit and whole multiples, with room to sum them exactly."""
    multiples, unit = whole_if_possible(weights, len(weights))
    if not len(weights) or not (fractions or (multiples % 1).any()):
        return multiples, unit
    finer = 2.0 ** (digits - int(multiples.sum()).bit_length())
    return np.ceil(multiples * finer), unit / finer


class _Bits:
    def __init__(
        self, bits: BitPlanes, weights: np.ndarray, unit: float, elements: np.ndarray
    ) -> None:
        from eatools._vectors import WIDTH

        planes = np.concatenate([bits.planes, bits.present[:, None]], axis=1)
        n_words, self._n_planes, _ = planes.shape
        chosen = planes.take(np.resize(elements, padded(len(elements))), axis=2)
        self._tiles = chosen.reshape(n_words * self._n_planes, -1, WIDTH).swapaxes(0, 1).ravel()
        wholes = np.pad(weights.astype(np.int64), (0, 64 * n_words - len(weights)))
        digits = wholes >> np.arange(int(wholes.max()).bit_length())[:, None] & 1
        words = np.packbits(digits.astype(bool), axis=1, bitorder="little").view("<u8")
        self._digits = np.array(words.T if len(words) > 1 else words.T[:, :0], np.uint64, order="C")
        present = chosen[:, -1, : len(elements)]
        self.own = sum(
            np.bitwise_count(present & word[:, None]).sum(axis=0) * 2.0**digit
            for digit, word in enumerate(words)
        )
        self.unit, self.work = unit, float(chosen.size + self._digits.size * len(elements))

    def add(
        self, elements: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray
    ) -> None:
        from eatools.tree._sharing_kernels import add_from_bits

        add_from_bits(self._tiles, self._n_planes, self._digits, elements, rows, factors, out)


class _Lists:
    def __init__(self, blocks: sparse.csr_array, weights: np.ndarray, unit: float) -> None:
        self._by_block, self._by_element = (
            (form.indptr.astype(np.int64), form.indices.astype(np.int32), form.data)
            for form in (blocks, blocks.tocsc())
        )
        sizes = np.diff(blocks.indptr)
        squares = np.ceil(weights.repeat(sizes) * blocks.data**2)
        self.own = np.bincount(blocks.indices, squares, blocks.shape[1]).astype(float)
        self._weights, self.unit = weights, unit
        self.work = np.square(sizes, dtype=float).sum() / blocks.shape[1] * _WORDS_PER_LISTED_PAIR

    def add(
        self, elements: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray
    ) -> None:
        from eatools.tree._sharing_kernels import add_from_lists

        add_from_lists(
            self._by_element, self._by_block, self._weights, elements, rows, factors, out
        )
