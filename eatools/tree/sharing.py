"""Rows of the matrix of shared blocks, made on demand so that the matrix never exists.

Whole weights and counts give exact sums. Other weights are cut to 48 binary digits where bits are
compared, and stay floats where lists are.
"""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from eatools.samples import SampleSet
from eatools.stats import BitPlanes, pack_blocks, pack_labels
from eatools.tree.incidence import (
    are_whole,
    by_falling_weight,
    weights_of_blocks,
    whole_if_possible,
)

_MOST_DIGITS = 48  # binary digits in the sum of fractional weights
_WORDS_PER_LISTED_PAIR = 30  # so many words are compared in the time that one listed pair takes


class Sharing(Protocol):
    """``own`` is the diagonal, ``unit`` the weight that counts 1, ``work`` the cost of a row."""

    own: np.ndarray
    unit: float
    work: float
    exact: bool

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
        # In a full partition every pair is measured against all the weight, so no share is lost.
        weights = samples.weights[by_falling_weight(samples.weights)]
        if samples.is_partition or _Digits.of(weights).keep_the_least:
            return sharing_of_labels(samples.labels, samples.weights, elements)
    weights, blocks = weights_of_blocks(samples), samples.blocks
    rows = by_falling_weight(weights)
    digits = _Digits.of(weights[rows])
    if samples.base is None and digits.keep_the_least:
        listed = np.square(np.diff(blocks.indptr)[rows], dtype=float).sum() / samples.n_elements**2
        words = len(rows) / 64 * int(digits.wholes.max(initial=1)).bit_length()
        if listed * _WORDS_PER_LISTED_PAIR > words:
            bits = pack_blocks(blocks.indptr, blocks.indices, rows, samples.n_elements)
            return Bits(BitPlanes(bits.planes[:, :0], bits.present), digits, elements)
    return _Lists(blocks[rows][:, elements].astype(float), weights[rows])


def sharing_of_labels(
    labels: np.ndarray, weights: np.ndarray, elements: np.ndarray, roughly: bool = False
) -> Sharing:
    """Prepare to compare ``elements`` by (sample, element) labels, where -1 is no block.

    ``roughly`` is quicker, by rounding fractional weights up by about a thousandth.
    """
    rows = by_falling_weight(weights)
    bits = pack_labels(labels if np.array_equal(rows, np.arange(len(labels))) else labels[rows])
    most = len(rows).bit_length() + 9 if roughly else _MOST_DIGITS
    return Bits(bits, _Digits.of(weights[rows], most), elements)


class _Digits(NamedTuple):
    """Weights as whole multiples of a unit, rounded up unless ``exact``."""

    wholes: np.ndarray
    unit: float
    exact: bool

    @classmethod
    def of(cls, weights: np.ndarray, most: int = _MOST_DIGITS) -> "_Digits":
        multiples, unit = whole_if_possible(weights, len(weights))
        if are_whole(multiples):
            return cls(multiples, unit, True)
        finer = 2.0 ** (most - int(multiples.sum()).bit_length())
        return cls(np.ceil(multiples * finer), unit / finer, False)

    @property
    def keep_the_least(self) -> bool:
        """Whether even the smallest weight keeps nine decimal digits."""
        return self.exact or self.wholes.min() >= 2**30


class Bits:
    """Elements as bit planes, in tiles of one vector each."""

    def __init__(self, bits: BitPlanes, weights: _Digits, elements: np.ndarray) -> None:
        from eatools._vectors import WIDTH

        planes = np.concatenate([bits.planes, bits.present[:, None]], axis=1)
        n_words, self._n_planes, _ = planes.shape
        chosen = planes.take(np.resize(elements, padded(len(elements))), axis=2)
        self._tiles = chosen.reshape(n_words * self._n_planes, -1, WIDTH).swapaxes(0, 1).ravel()
        wholes = np.pad(weights.wholes.astype(np.int64), (0, -len(weights.wholes) % 64))
        digits = wholes >> np.arange(int(wholes.max()).bit_length())[:, None] & 1
        words = np.packbits(digits.astype(bool), axis=1, bitorder="little").view("<u8")
        self._digits = np.array(words.T if len(words) > 1 else words.T[:, :0], np.uint64, order="C")
        present = chosen[:, -1, : len(elements)]
        counts = [np.bitwise_count(present & word[:, None]).sum(axis=0) for word in words]
        self.own = np.exp2(np.arange(len(words))) @ counts
        self.unit, self.exact = weights.unit, weights.exact
        self.work = float(chosen.size + self._digits.size * len(elements))

    def add(
        self, elements: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray
    ) -> None:
        from eatools.tree._sharing_kernels import add_from_bits

        add_from_bits(self._tiles, self._n_planes, self._digits, elements, rows, factors, out)


class _Lists:
    """Elements as lists of blocks, and blocks as lists of members."""

    def __init__(self, blocks: sparse.csr_array, weights: np.ndarray) -> None:
        weights, self.unit = whole_if_possible(weights, len(weights))
        self.exact = are_whole(weights) and are_whole(blocks.data)
        self._by_block, self._by_element = (
            (form.indptr.astype(np.int64), form.indices.astype(np.int32), form.data)
            for form in (blocks, blocks.tocsc())
        )
        sizes = np.diff(blocks.indptr)
        squares = weights.repeat(sizes) * blocks.data**2
        self.own = np.bincount(blocks.indices, squares, blocks.shape[1]).astype(float)
        self._weights = weights
        self.work = np.square(sizes, dtype=float).sum() / blocks.shape[1] * _WORDS_PER_LISTED_PAIR

    def add(
        self, elements: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray
    ) -> None:
        from eatools.tree._sharing_kernels import add_from_lists

        add_from_lists(
            self._by_element, self._by_block, self._weights, elements, rows, factors, out
        )
