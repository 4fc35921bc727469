"""Matching features to the blocks of each sample. See :class:`Allocations` for the layout."""

import numpy as np

from eatools._jit import kernel, popcount

lean = kernel(_nrt=False)
NONE = -1
_FAR = 2**60


@lean
def pack(starts: np.ndarray, members: np.ndarray, bits: np.ndarray) -> None:
    """Set the bits of each row's members."""
    for row in range(len(bits)):
        for at in range(starts[row], starts[row + 1]):
            i = np.uint64(members[np.uint64(at)])
            bits[row, i >> np.uint64(6)] |= np.uint64(1) << (i & np.uint64(63))


@lean
def count_shared(
    features: np.ndarray, stale: np.ndarray, blocks: np.ndarray, shared: np.ndarray
) -> None:
    """Count the members that each stale feature shares with each block."""
    for k in range(len(features)):
        if stale[k]:
            for b in range(len(blocks)):
                total = 0
                for word in range(blocks.shape[1]):
                    total += popcount(features[k, word] & blocks[b, word])
                shared[k, b] = total


@lean
def match(shared: np.ndarray, starts: np.ndarray, scratch: np.ndarray, matched: np.ndarray) -> None:
    """Give each feature its own block of each sample, or NONE, so that most members are shared.

    This is the Hungarian method, by shortest augmenting paths. Each feature first takes its best
    block if that is free, which nearly always leaves few paths to find.
    """
    n_features = len(shared)
    owner, price, profit = scratch[0], scratch[1], scratch[2]
    slack, before, reached = scratch[3], scratch[4], scratch[5]
    for t in range(len(starts) - 1):
        first, n_blocks = starts[t], starts[t + 1] - starts[t]
        width = max(n_blocks, n_features)  # the sample is padded with empty blocks
        for j in range(width):
            owner[j], price[j] = NONE, 0
        for k in range(n_features):
            most, best = 0, NONE
            for j in range(n_blocks):
                if shared[k, first + j] > most:
                    most, best = shared[k, first + j], j
            profit[k], matched[k, t] = most, NONE
            if best != NONE and owner[best] == NONE:
                owner[best], matched[k, t] = k, best
        for root in range(n_features):
            if matched[root, t] != NONE:
                continue
            for j in range(width):
                slack[j], reached[j] = _FAR, 0
            k, last, length = root, NONE, 0
            while k != NONE:
                least, nearest = _FAR, 0
                for j in range(width):
                    if not reached[j]:
                        gain = shared[k, first + j] if j < n_blocks else 0
                        through = length + profit[k] + price[j] - gain
                        if through < slack[j]:
                            slack[j], before[j] = through, last
                        rank = 2 * slack[j] + (owner[j] != NONE)  # a free block ends the path
                        if rank < least:
                            least, nearest = rank, j
                last, length, k = nearest, slack[nearest], owner[nearest]
                reached[last] = 1
            profit[root] -= length
            for j in range(width):
                if reached[j] and j != last:
                    profit[owner[j]] -= length - slack[j]
                    price[j] += length - slack[j]
            while last != NONE:
                owner[last] = root if before[last] == NONE else owner[before[last]]
                last = before[last]
        for j in range(width):
            if owner[j] != NONE:
                matched[owner[j], t] = first + j if j < n_blocks else NONE


@lean
def tally(
    blocks: np.ndarray, weights: np.ndarray, old: np.ndarray, new: np.ndarray, votes: np.ndarray
) -> None:
    """Move each sample's votes for (feature, element) from its old matches to its new ones."""
    none, one = np.uint64(0), np.uint64(1)
    for k in range(len(votes)):
        for t in range(len(weights)):
            if old[k, t] != new[k, t]:
                weight = weights[t]
                for word in range(blocks.shape[1]):
                    lost = none if old[k, t] == NONE else blocks[old[k, t], word]
                    won = none if new[k, t] == NONE else blocks[new[k, t], word]
                    if lost != won:
                        cells = votes[k, 64 * word : 64 * word + 64]
                        for bit in range(len(cells)):
                            mask = one << np.uint64(bit)
                            cells[bit] += (weight if won & mask else 0.0) - (
                                weight if lost & mask else 0.0
                            )


@lean
def elect(votes: np.ndarray, quota: np.ndarray, features: np.ndarray, stale: np.ndarray) -> float:
    """Keep the cells whose votes exceed the quota, mark what changed, and sum the excess."""
    excess = 0.0
    for k in range(len(votes)):
        stale[k] = False
        for word in range(features.shape[1]):
            bits = np.uint64(0)
            for bit in range(min(64, len(quota) - 64 * word)):
                margin = votes[k, 64 * word + bit] - quota[64 * word + bit]
                bits |= np.uint64(margin > 0) << np.uint64(bit)
                excess += max(margin, 0.0)
            if bits != features[k, word]:
                features[k, word], stale[k] = bits, True
    return excess
