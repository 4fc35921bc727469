"""Maps of data with few samples and many features, and tests of how well groups separate.

The figures are in :mod:`eatools.embedding.plot`, which loads on first use.
"""

import importlib
from typing import Any

from eatools.embedding.classical import mardia
from eatools.embedding.distances import METRICS as METRICS
from eatools.embedding.distances import concentration, dissimilarity
from eatools.embedding.evaluation import Separation, permutation_test, separation
from eatools.embedding.features import FILLS as FILLS
from eatools.embedding.features import f_scores, fill_missing, screen
from eatools.embedding.grid import compare, ranking
from eatools.embedding.maps import tsne
from eatools.embedding.pipeline import PERMUTATIONS as PERMUTATIONS

__all__ = [
    "Separation",
    "compare",
    "concentration",
    "dissimilarity",
    "f_scores",
    "fill_missing",
    "mardia",
    "permutation_test",
    "ranking",
    "screen",
    "separation",
    "tsne",
]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module(f"{__name__}.plot")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
