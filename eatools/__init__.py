"""Entropy agglomeration: understand many clusterings of the same things.

Importing the package also gives every sample array its ``.ea`` accessor.
"""

import importlib
from importlib import metadata
from typing import TYPE_CHECKING, Any

from eatools import accessor as accessor
from eatools._memory import TooLargeError
from eatools.estimate import (
    by_setting,
    certainty,
    confident_core,
    credible_ball,
    diagnose,
    expected_loss,
    modes,
    point_estimate,
    prune,
)
from eatools.io import (
    load,
    read_blocks,
    read_igo,
    read_labels,
    read_membership,
    read_table,
    read_tree,
    save,
    to_newick,
    write_table,
    write_tree,
)
from eatools.models import crp_cuot, sample_crp, sample_ibp, sample_mixture
from eatools.report import summarize, write_itol
from eatools.samples import (
    concat,
    from_blocks,
    from_labels,
    from_long,
    from_membership,
    from_posterior,
    from_values,
    to_labels,
)
from eatools.stats import (
    block_information,
    block_sizes,
    cumulative_statistic,
    cuot,
    describe,
    entropy,
    entropy_grid,
    entropy_order,
    entropy_sequence,
    n_blocks,
    pairwise_entropy,
    pairwise_occurrence,
    per_element_information,
    project,
    size_distribution,
    subset_occurrence,
)
from eatools.tree import (
    agglomerate,
    bootstrap,
    collapse,
    cut,
    from_linkage,
    leaves,
    subtree,
    to_frame,
    to_linkage,
)

if TYPE_CHECKING:
    from eatools import datasets as datasets
    from eatools import embedding as embedding
    from eatools import experiments as experiments
    from eatools import fris as fris
    from eatools import networks as networks
    from eatools import plot as plot

__all__ = [
    "TooLargeError",
    "agglomerate",
    "block_information",
    "block_sizes",
    "bootstrap",
    "by_setting",
    "certainty",
    "collapse",
    "concat",
    "confident_core",
    "credible_ball",
    "crp_cuot",
    "cumulative_statistic",
    "cuot",
    "cut",
    "describe",
    "diagnose",
    "entropy",
    "entropy_grid",
    "entropy_order",
    "entropy_sequence",
    "expected_loss",
    "from_blocks",
    "from_labels",
    "from_linkage",
    "from_long",
    "from_membership",
    "from_posterior",
    "from_values",
    "leaves",
    "load",
    "modes",
    "n_blocks",
    "pairwise_entropy",
    "pairwise_occurrence",
    "per_element_information",
    "point_estimate",
    "project",
    "prune",
    "read_blocks",
    "read_igo",
    "read_labels",
    "read_membership",
    "read_table",
    "read_tree",
    "sample_crp",
    "sample_ibp",
    "sample_mixture",
    "save",
    "size_distribution",
    "subset_occurrence",
    "subtree",
    "summarize",
    "to_frame",
    "to_labels",
    "to_linkage",
    "to_newick",
    "write_itol",
    "write_table",
    "write_tree",
]

_LOADED_ON_FIRST_USE = ("datasets", "embedding", "experiments", "fris", "networks", "plot")


def __getattr__(name: str) -> Any:
    if name in _LOADED_ON_FIRST_USE:
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__version__":
        return metadata.version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_LOADED_ON_FIRST_USE, "__version__"]
