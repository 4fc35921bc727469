"""Rate clusters and features in words."""

from typing import Any

import numpy as np
import pandas as pd

from eatools.estimate import Certainty

# Hennig's (2007) reading of the mean best Jaccard index.
HIGHLY_STABLE, STABLE, DOUBTFUL = 0.85, 0.75, 0.6
NEARLY_ALL = 0.95
RELIABLE = ("highly stable", "stable")
LOOSE, UNDIVIDED, UNTESTED, SINGLE = "loose", "undivided", "not tested", "single element"
FEW = 5  # elements, below which a weak group is a leftover rather than a doubtful cluster
_CLEAR_LEAD = 0.25


def beat_chance(sizes: Any, scores: Any, n_elements: int, n_samples: Any) -> np.ndarray:
    """Mark the groups that are evidence of structure.

    A large group overlaps any large block, by up to its share of the elements, so it needs a score
    above that. And a group may be copied from one sample, so one perfect match is discounted.
    """
    sizes, scores = np.asarray(sizes), np.asarray(scores, float)
    others = np.maximum(np.asarray(n_samples) - 1, 1)
    share, held_out = sizes / n_elements, scores - (1 - scores) / others
    needed = np.maximum(DOUBTFUL, share + (1 - share) / 5)
    return (sizes > 1) & (share < NEARLY_ALL) & (held_out >= needed - 1e-9)


def stand_apart(certainty: Certainty, n_samples: int) -> pd.Series:
    """Mark the clusters whose members are twice as often with each other as with any other.

    Stability misses these if samples split them in changing ways. One sample is discounted, because
    the cluster may be copied from it.
    """
    clusters = certainty.clusters
    outside = certainty.elements.groupby("cluster")["runner_up_certainty"].mean()
    outside, sizes = outside.reindex(clusters.index), clusters["size"]
    leads = clusters["certainty"] - 1 / n_samples - outside >= outside.clip(lower=_CLEAR_LEAD)
    return leads & (sizes >= FEW) & (sizes < NEARLY_ALL * sizes.sum())


def rate(sizes: pd.Series, scores: pd.Series, n_elements: int, n_samples: int) -> pd.Series:
    """Put each group's score in words. Unless one of them beats chance, none is called stable."""
    real = beat_chance(sizes, scores, n_elements, n_samples).any()
    rules = {
        SINGLE: sizes == 1,
        UNDIVIDED: ~real & (sizes >= NEARLY_ALL * n_elements) & (scores >= STABLE),
        UNTESTED: scores.isna() | (n_samples == 1),
        RELIABLE[0]: real & (scores >= HIGHLY_STABLE),
        RELIABLE[1]: real & (scores >= STABLE),
        "doubtful": real & (scores >= DOUBTFUL),
    }
    words = np.select(list(rules.values()), list(rules), "unreliable")
    return pd.Series(words, sizes.index, name="rating")
