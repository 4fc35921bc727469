"""Feature allocations laid out as bits, for matching with an element x feature table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools.estimate._inputs import refuse_block_weights
from eatools.samples import SampleSet

MOST_BLOCKS = 2000  # in one sample; matching can take time in proportion to the cube


@dataclass(frozen=True)
class Allocations:
    """The non-empty blocks of all samples, in an order that does not depend on their names."""

    blocks: np.ndarray  # (block, word): a bit for each element
    sizes: np.ndarray  # per block
    starts: np.ndarray  # each sample's first block, and the end
    weights: np.ndarray  # per sample, summing to 1
    observed: np.ndarray | None  # (sample, element)
    n: int

    @classmethod
    def of(cls, samples: SampleSet, caller: str) -> "Allocations":
        """Check that the samples hold plain membership, and lay them out."""
        from eatools.estimate.features import _kernels

        if samples.base is not None:
            raise InputError(
                f"{caller} needs plain membership, but this array holds occurrence numbers; "
                "build it with ",
                Keyword("counts", False),
            )
        refuse_block_weights(samples, caller)
        table, n = samples.blocks, samples.n_elements
        rows = np.flatnonzero(np.diff(table.indptr))
        owners = rows // max(samples.width, 1)
        counts = np.bincount(owners, minlength=samples.n_samples)
        check_width(counts.max(), f"{caller} matches", "a sample has")
        require_memory(
            len(rows) * (n / 4 + 16 * counts.max()),
            f"matching {len(rows):,} blocks of {n:,} elements",
            "thin the samples, as in z.isel(sample=slice(None, None, 10))",
        )
        bounds = np.append(table.indptr[rows], table.nnz).astype(np.int64)
        bits, sizes = np.zeros((len(rows), -(-n // 64)), np.uint64), np.diff(bounds)
        _kernels.pack(bounds, np.require(table.indices, np.int32, ["C", "W"]), bits)
        mixer = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64)
        order = np.lexsort((bits @ (mixer | np.uint64(1)), -sizes, owners))
        starts = np.append(0, counts.cumsum())
        return cls(bits[order], sizes[order], starts, samples.weights, samples.observed, n)

    @cached_property
    def width(self) -> int:
        """The most blocks in any sample."""
        return int(np.diff(self.starts).max())

    @cached_property
    def totals(self) -> np.ndarray:
        """The number of memberships in each sample."""
        return np.diff(np.append(0, self.sizes.cumsum())[self.starts])

    def features_of(self, sample: int) -> np.ndarray:
        """Return a sample's blocks, largest first."""
        return self.blocks[self.starts[sample] : self.starts[sample + 1]]

    def seen(self, weights: np.ndarray) -> np.ndarray:
        """Sum, for each element, the weights of the samples that observe it."""
        if self.observed is None:
            return np.full(self.n, weights.sum())
        return np.einsum("t,te->e", weights, self.observed)

    def sizes_seen(self, features: np.ndarray) -> np.ndarray:
        """Count, as (feature, sample), the members that each sample observes."""
        if self.observed is None:
            sizes = np.bitwise_count(features).sum(axis=1, dtype=np.int64)
            return sizes[:, None].repeat(len(self.weights), axis=1)
        return self.count_shared(features, packed(self.observed))

    @staticmethod
    def count_shared(features: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Count, as (feature, block), the members in both."""
        from eatools.estimate.features import _kernels

        shared = np.empty((len(features), len(blocks)), np.int32)
        _kernels.count_shared(features, np.ones(len(features), bool), blocks, shared)
        return shared

    def assign(self, shared: np.ndarray) -> np.ndarray:
        """Return, as (feature, sample), the block in the best matching, or -1."""
        from eatools.estimate.features import _kernels

        matched = np.empty((len(shared), len(self.weights)), np.int64)
        scratch = np.empty((6, max(len(shared), self.width)), np.int64)
        _kernels.match(shared, self.starts, scratch, matched)
        return matched

    def match(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each feature's block in each sample, and how many members they share.

        A feature that would share none has the block -1.
        """
        shared = self.count_shared(features, self.blocks)
        matched = self.assign(shared)
        found, both = matched >= 0, np.zeros(matched.shape, np.int64)
        both[found] = shared[found.nonzero()[0], matched[found]]
        return np.where(both > 0, matched, -1), both

    def votes(self, matched: np.ndarray) -> np.ndarray:
        """Sum, as (feature, element), the weights of the samples whose matched block holds it."""
        from eatools.estimate.features import _kernels

        votes = np.zeros((len(matched), self.n))
        _kernels.tally(self.blocks, self.weights, np.full_like(matched, -1), matched, votes)
        return votes

    def losses(self, features: np.ndarray, a: float) -> np.ndarray:
        """Return the FARO loss against each sample."""
        both = self.match(features)[1].sum(axis=0)
        return a * (self.sizes_seen(features).sum(axis=0) - both) + (2 - a) * (self.totals - both)


def check_width(count: int, doing: str, having: str) -> None:
    """Refuse more features than can be matched in reasonable time."""
    if count > MOST_BLOCKS:
        raise ValueError(f"{doing} at most {MOST_BLOCKS:,} features, but {having} {count:,}")


def packed(cells: np.ndarray) -> np.ndarray:
    """Turn a boolean (row, element) table into (row, word) bits."""
    octets = np.zeros((len(cells), 8 * -(-cells.shape[1] // 64)), np.uint8)
    octets[:, : -(-cells.shape[1] // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return octets.view("<u8").astype(np.uint64, copy=False)


def unpacked(bits: np.ndarray, n: int) -> np.ndarray:
    """Undo :func:`packed`."""
    octets = bits.astype("<u8", copy=False).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=n, bitorder="little").astype(bool)
