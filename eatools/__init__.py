"""Entropy agglomeration: understand many clusterings of the same things.

Importing the package also gives every sample array its ``.ea`` accessor. Everything loads
on first use, so that a command that needs nothing, such as ``eatools --help``, starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

import wrapt

if TYPE_CHECKING:
    from eatools import accessor as accessor
    from eatools import datasets as datasets
    from eatools import embedding as embedding
    from eatools import experiments as experiments
    from eatools import fris as fris
    from eatools import networks as networks
    from eatools import plot as plot
    from eatools._memory import TooLargeError
    from eatools.estimate import (
        assign,
        by_setting,
        certainty,
        confident_core,
        credible_ball,
        diagnose,
        expected_loss,
        modes,
        point_estimate,
        predict,
        prune,
    )
    from eatools.io import (
        annotate,
        from_anndata,
        from_posterior,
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
    from eatools.models import crp_cuot, sample_crp, sample_ibp, sample_mixture, sample_subsets
    from eatools.report import explore, summarize, write_itol
    from eatools.resampling import consensus
    from eatools.samples import (
        concat,
        from_blocks,
        from_labels,
        from_long,
        from_membership,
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

__all__ = [
    "TooLargeError",
    "agglomerate",
    "annotate",
    "assign",
    "block_information",
    "block_sizes",
    "bootstrap",
    "by_setting",
    "certainty",
    "collapse",
    "concat",
    "confident_core",
    "consensus",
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
    "explore",
    "from_anndata",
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
    "predict",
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
    "sample_subsets",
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

_CORE = ("_memory", "samples", "stats", "tree", "estimate", "models", "io", "report", "resampling")
_NAMESPACES = ("datasets", "embedding", "experiments", "fris", "networks", "plot")

wrapt.register_post_import_hook(lambda _: importlib.import_module(f"{__name__}.accessor"), "xarray")


def __getattr__(name: str) -> Any:
    if name in (*_CORE, *_NAMESPACES):
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    for package in map(__getattr__, _CORE if name in __all__ else ()):
        if name in package.__all__:
            return globals().setdefault(name, getattr(package, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_NAMESPACES, "__version__"]
