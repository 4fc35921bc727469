"""Statistics of a sample array: block sizes, CUOT, entropy and occurrence."""

from eatools.stats._blocks import label_counts as label_counts
from eatools.stats.bit_planes import BitPlanes as BitPlanes
from eatools.stats.bit_planes import pack_blocks as pack_blocks
from eatools.stats.bit_planes import pack_labels as pack_labels
from eatools.stats.entropies import block_information, entropy, per_element_information
from eatools.stats.greedy import entropy_order
from eatools.stats.grid import entropy_grid
from eatools.stats.overview import as_table as as_table
from eatools.stats.overview import describe
from eatools.stats.pairwise import pairwise_entropy, pairwise_occurrence
from eatools.stats.projection import project
from eatools.stats.sequences import cuot, entropy_sequence
from eatools.stats.sizes import (
    block_sizes,
    cumulative_statistic,
    n_blocks,
    size_distribution,
    subset_occurrence,
)

__all__ = [
    "block_information",
    "block_sizes",
    "cumulative_statistic",
    "cuot",
    "describe",
    "entropy",
    "entropy_grid",
    "entropy_order",
    "entropy_sequence",
    "n_blocks",
    "pairwise_entropy",
    "pairwise_occurrence",
    "per_element_information",
    "project",
    "size_distribution",
    "subset_occurrence",
]
