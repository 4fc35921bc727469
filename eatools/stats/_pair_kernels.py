"""Compiled loops that fill an element x element matrix, a band of rows at a time."""

import numpy as np

from eatools._jit import entry_point, kernel, popcount, routine
from eatools.stats._kernels import x_log_x

BATCH = 64


@entry_point
def pack_word(
    labels: np.ndarray, gathered: np.ndarray, planes: np.ndarray, present: np.ndarray
) -> None:
    """Pack up to 64 samples into one word per plane and element.

    Eight samples go into a byte of ``gathered`` first: such vectors hold eight times more elements.
    """
    n_samples, n = labels.shape
    for first in range(0, n_samples, 8):
        for p in range(-1, len(planes)):
            for e in range(n):
                gathered[e] = 0
            for t in range(first, first + 8 if first + 8 < n_samples else n_samples):
                row, bit = labels[t], np.uint8(1 << (t - first))
                if p < 0:
                    for e in range(n):
                        gathered[e] |= bit if row[e] >= 0 else np.uint8(0)
                else:
                    mask = labels.dtype.type(1 << p)
                    for e in range(n):
                        gathered[e] |= bit if row[e] & mask else np.uint8(0)
            words = present if p < 0 else planes[p]
            for e in range(n):
                words[e] |= np.uint64(gathered[e]) << np.uint64(first)


@entry_point
def pack_members(
    starts: np.ndarray, members: np.ndarray, chosen: np.ndarray, present: np.ndarray
) -> None:
    for place in range(len(chosen)):
        words, bit = present[place >> 6], np.uint64(1) << np.uint64(place & 63)
        for at in range(starts[chosen[place]], starts[chosen[place] + 1]):
            words[np.uint32(members[at])] |= bit


@routine
def _agreement(planes: np.ndarray, present: int, i: int, left: int, same: np.ndarray) -> None:
    """Set ``same[j]`` to the bits of one word at which elements i and left + j share a block."""
    start = np.uint64(left)  # unsigned, as a check for negative indices would stop vectorising
    count = np.uint64(len(same))
    if len(planes) >= 4:
        a, b, c, d = planes[0, i], planes[1, i], planes[2, i], planes[3, i]
        for j in range(count):
            e = start + j
            differ = (planes[0, e] ^ a) | (planes[1, e] ^ b) | (planes[2, e] ^ c)
            same[j] = present & ~(differ | (planes[3, e] ^ d))
        done = 4
    else:
        a = planes[0, i]
        for j in range(count):
            same[j] = present & ~(planes[0, start + j] ^ a)
        done = 1
    for p in range(done, len(planes)):
        a = planes[p, i]
        for j in range(count):
            same[j] &= ~(planes[p, start + j] ^ a)


@routine
def _tabulate(weights: np.ndarray, table: np.ndarray) -> None:
    """For each byte of a word, sum the weights of the set bits of all 256 values."""
    for byte in range(8):
        for bit in range(8):
            weight, half = weights[8 * byte + bit], 1 << bit
            for value in range(half):
                table[byte, half + value] = table[byte, value] + weight


@routine
def _weigh(table: np.ndarray, word: int) -> float:
    total = table[0, word & np.uint64(255)]
    for byte in range(1, 8):
        total += table[byte, (word >> np.uint64(8 * byte)) & np.uint64(255)]
    return total


@kernel
def sum_set_bits(present: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sum the weights of each element's bits."""
    n_words, n = present.shape
    sums, table = np.zeros(n), np.zeros((8, 256))
    for w in range(n_words):
        _tabulate(weights[64 * w : 64 * w + 64], table)
        for e in range(n):
            sums[e] += _weigh(table, present[w, e])
    return sums


@entry_point
def sum_shared_bits(
    planes: np.ndarray,
    present: np.ndarray,
    weights: np.ndarray | None,
    table: np.ndarray,
    scratch: np.ndarray,
    top: int,
    left: int,
    sums: np.ndarray,
) -> None:
    """Add the weights of the blocks that elements top + r and left + j share to ``sums[r, j]``.

    ``weights`` has one entry per bit, or is None to count the blocks.
    """
    for w in range(len(present)):
        if weights is not None:
            _tabulate(weights[64 * w :], table)
        for r in range(len(sums)):
            if present[w, top + r]:
                _agreement(planes[w], present[w, top + r], top + r, left, scratch)
                for j in range(len(scratch)):
                    sums[r, j] += (
                        popcount(scratch[j]) if weights is None else _weigh(table, scratch[j])
                    )


@kernel
def sum_shared_blocks(
    starts: np.ndarray,
    blocks: np.ndarray,
    shares: np.ndarray,
    member_starts: np.ndarray,
    members: np.ndarray,
    member_shares: np.ndarray,
    weights: np.ndarray,
    top: int,
    bottom: int,
    out: np.ndarray,
) -> None:
    """Add up the weights of the blocks each pair shares, above the diagonal of a band of rows.

    With occurrence numbers, a weight is multiplied by the entropy that sharing the block saves.
    """
    tails = np.empty(BATCH, np.uint64)
    lasts, batch_weights = np.empty(BATCH, np.int32), np.empty(BATCH)
    for i in range(top, bottom):
        row = out[i]
        for first in range(starts[i], starts[i + 1], BATCH):
            count = min(BATCH, starts[i + 1] - first)
            # Without branches, this loop's cache misses overlap; in the next they would queue.
            for k in range(count):
                b = np.uint32(blocks[first + k])
                tails[k] = member_starts[b + np.uint32(1)] - 1
                lasts[k], batch_weights[k] = members[tails[k]], weights[b]
            for k in range(count):
                m, j, weight = tails[k], lasts[k], batch_weights[k]
                half = shares[first + k] / 2 if len(shares) else 0.0
                own = x_log_x(half)
                while j > i:  # the list is sorted and holds i, so this stops inside it
                    if len(shares):
                        other = member_shares[m] / 2
                        row[j] += weight * (x_log_x(half + other) - (own + x_log_x(other)))
                    else:
                        row[np.uint32(j)] += weight
                    m -= np.uint64(1)
                    j = members[m]
                row[i] += weight


@entry_point
def finish_band(
    own: np.ndarray, scale: float, total: float, top: int, bottom: int, out: np.ndarray
) -> None:
    """Turn a band's sums into means, and copy them across the diagonal.

    With ``own``, the entry becomes the dissimilarity ``scale * (own[i] + own[j] - 2 * sum)``.
    """
    n = len(out)
    for i in range(top, bottom):
        row = out[i, i:]
        if len(own):
            others = own[i:]
            for j in range(n - i):
                both = others[0] + others[j]
                apart = both - 2 * row[j]
                row[j] = apart * scale / total if apart > 1e-13 * both else 0.0
            row[0] = 0.0
        else:
            for j in range(n - i):
                row[j] /= total
    for j in range(top, n):
        for i in range(np.uint64(top), np.uint64(bottom if bottom < j else j)):
            out[j, i] = out[i, j]
