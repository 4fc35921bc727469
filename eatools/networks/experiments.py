"""Tell from their likeness which series are replicates of one experiment."""

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from scipy.special import gammaln

from eatools.networks.transitions import (
    ROUNDING_ERROR,
    Transitions,
    renumbered,
    rescaled,
    unit_columns,
)

MAX_GROUPED_SERIES = 1_000
_ENOUGH_EXPERIMENTS = 4
_LEAST_GAP = 0.05  # between the correlations within and across experiments
_SHARP = 0.8  # the correlation of a pair's likeness with its being in one group
_MARGIN = 3.0  # nats
_CUTS = 5  # how many of the best are tried
_MOST_UNEVEN = 1.5  # the largest group over the smallest
_MOST_OPPOSED = 0.25  # minus the correlation across groups, over that within


def find_experiments(data: Transitions) -> tuple[np.ndarray, bool]:
    """Number each series' experiment from 0, and say whether the groups look planned.

    Different perturbations often fall loosely into two or three kinds, which is no plan.
    """
    n_series = data.n_series
    if not 2 < n_series <= MAX_GROUPED_SERIES:
        return np.zeros(n_series, dtype=np.int64), False
    changes, rows = data.changes(data.after), data.places <= np.median(data.places) * 2
    profiles = np.zeros((data.places[rows].max() + 1, len(data.genes), n_series))
    profiles[data.places[rows], :, data.series[rows]] = changes[rows]
    by_gene = unit_columns(profiles.reshape(len(profiles), -1)).reshape(-1, n_series)
    whole = rescaled(profiles.reshape(-1, n_series))
    n_genes, pairs = max(1, changes.any(axis=0).sum()), np.triu_indices(n_series, 1)
    distinct = _at_first_gap((by_gene.T @ by_gene)[pairs] / n_genes, n_genes)
    likeness = (whole.T @ whole)[pairs]
    groups = max(distinct, _even_groups(likeness), key=np.max)
    levels = unit_columns(np.column_stack([likeness, pdist(groups[:, None]) == 0]))
    sharp = bool(levels.prod(axis=1).sum() > _SHARP)
    return groups, are_many(groups) or (sharp and _are_even(groups))


def are_many(groups: np.ndarray) -> bool:
    """Say whether there are enough experiments to compare, as different perturbations are."""
    sizes = np.bincount(groups)
    return len(sizes) >= _ENOUGH_EXPERIMENTS and 2 * sizes.max() < len(groups)


def _at_first_gap(likeness: np.ndarray, n_genes: int) -> np.ndarray:
    """Cut the tree of the series at its lowest gap that is too wide for chance."""
    tree = linkage((1 - likeness).clip(0), "average")
    # By chance one gene's correlation has an s.d. of up to 0.5, and few pairs stray furthest.
    chance = (1 + 1.5 / np.sqrt(np.arange(1, len(tree)))) / np.sqrt(n_genes)
    clear = np.diff(tree[:, 2]) > chance.clip(_LEAST_GAP)
    return fcluster(tree, tree[clear.argmax(), 2] if clear.any() else np.inf, "distance") - 1


def _even_groups(likeness: np.ndarray) -> np.ndarray:
    """Cut the tree where one level within groups and one across them best explain all pairs.

    A weak course leaves no gap, but shows in the many pairs together. So do accidents of
    unrelated series, which however give groups of uneven size, or groups that mirror each other.
    """
    tree = linkage((1 - likeness).clip(0), "average")
    n, n_pairs = len(tree) + 1, len(likeness)
    as_joined = likeness[np.argsort(cophenet(tree), kind="stable"), None]
    joined = np.append(np.ones(n), tree[:, 3])[tree[:-1, :2].astype(np.int64)]
    within = joined.prod(axis=1).cumsum().astype(np.int64)
    sums = unit_columns(as_joined).cumsum()[within - 1]
    explained = (sums**2 / (within * (1 - within / n_pairs))).clip(max=1 - ROUNDING_ERROR)
    k = np.arange(n - 1, 1, -1)  # there are about k**n / k! ways to make k groups
    gains = -0.5 * (n_pairs - 2) * np.log1p(-explained) - n * np.log(k) + gammaln(k + 1)
    for cut in np.argsort(-gains)[: min(_CUTS, (gains > _MARGIN).sum())]:
        groups = _reassigned(likeness, fcluster(tree, tree[cut, 2], "distance") - 1)
        inside = pdist(groups[:, None]) == 0
        if (
            _are_even(groups)
            and -likeness[~inside].mean() < _MOST_OPPOSED * likeness[inside].mean()
        ):
            return groups
    return np.zeros(n, dtype=np.int64)


def _reassigned(likeness: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Move each series to the sizeable group that it is most like, which mends early joins."""
    matrix = squareform(likeness)
    for _ in range(3):
        sizes = np.bincount(groups)
        members = groups[:, None] == np.flatnonzero((sizes > 1) & (2 * sizes >= sizes.max()))
        if members.shape[1] < 2:
            return np.zeros_like(groups)
        groups = (matrix @ members / (members.sum(axis=0) - members)).argmax(axis=1)
    return renumbered(groups)


def _are_even(groups: np.ndarray) -> bool:
    """Say whether there are several groups of about one size."""
    sizes = np.bincount(groups)
    return len(sizes) > 1 and sizes.min() > 1 and sizes.max() <= _MOST_UNEVEN * sizes.min()
