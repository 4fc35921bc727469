"""Pack samples into bits, so that one instruction compares two elements 64 times."""

from typing import NamedTuple

import numpy as np

from eatools._parallel import spans, thread_map


class BitPlanes(NamedTuple):
    """Bits laid out with elements last, so that a loop over them is vectorised.

    Elements ``a`` and ``b`` share a block at the bits of word ``w`` where ``present[w, a]`` is
    set and ``planes[w, p, a] == planes[w, p, b]`` for every plane ``p``.

    Attributes
    ----------
    planes : numpy.ndarray
        uint64 ``(word, plane, element)``.
    present : numpy.ndarray
        uint64 ``(word, element)``: set where the element is in a block; clear in the padding.
    """

    planes: np.ndarray
    present: np.ndarray


def count_planes(labels: np.ndarray) -> int:
    """Return the number of planes that :func:`pack_labels` makes."""
    return max(1, (int(labels.max()) + int(labels.min() < 0)).bit_length())


def pack_labels(labels: np.ndarray) -> BitPlanes:
    """Pack C-contiguous (sample, element) labels, where -1 means in no block.

    Sample ``t`` is bit ``t % 64`` of word ``t // 64``, and plane ``p`` holds bit ``p`` of the
    label. There are enough planes to tell -1 from every block.
    """
    from eatools.stats._pair_kernels import pack_word

    n_samples, n = labels.shape
    n_words = -(-n_samples // 64)
    planes = np.zeros((n_words, count_planes(labels), n), np.uint64)
    present = np.zeros((n_words, n), np.uint64)

    def pack(span: tuple[int, int]) -> None:
        scratch = np.empty(n, np.uint8)
        for word in range(*span):
            pack_word(labels[64 * word : 64 * word + 64], scratch, planes[word], present[word])

    thread_map(pack, spans(n_words, 2**15 // n))
    return BitPlanes(planes, present)


def pack_blocks(starts: np.ndarray, members: np.ndarray, chosen: np.ndarray, n: int) -> BitPlanes:
    """Pack the ``chosen`` rows of a CSR block x element matrix, one block to a bit."""
    from eatools.stats._pair_kernels import pack_members

    present = np.zeros((-(-len(chosen) // 64), n), np.uint64)
    pack_members(starts, members, chosen, present)
    return BitPlanes(present.reshape(len(present), 1, n), present)
