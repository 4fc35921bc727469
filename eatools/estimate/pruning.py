"""The best clustering that a tree can be cut into, at any mixture of heights."""

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice
from eatools._parallel import progress_bar
from eatools.estimate._draws import Draws, by_size
from eatools.estimate._inputs import cluster_series, partitions
from eatools.estimate._losses import Loss
from eatools.tree import TreeArrays, agglomerate, leaf_positions, runs_of, tree_arrays


def prune(
    z: xr.DataArray, tree: nx.DiGraph | None = None, loss: str = "vi", *, a: float = 1.0
) -> pd.Series:
    """Choose the clades of a tree that, taken as clusters, have the least expected loss.

    The result is exact, and needs neither a number of clusters nor a height. Use it when the
    clusters must be clades. Where clusters overlap, :func:`point_estimate` finds a lower loss.

    Parameters
    ----------
    z
        A sample array of partitions.
    tree
        Any tree of the same elements; by default ``agglomerate(z)``. Only its shape is used.
    loss
        ``"vi"`` or ``"binder"``.
    a
        The cost of splitting, as in :func:`expected_loss`.

    Returns
    -------
    pandas.Series
        As from :func:`point_estimate`.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.prune(ea.from_labels([[1, 1, 2, 2, 2], [7, 7, 3, 3, 3], [1, 1, 1, 2, 2]])).tolist()
    [2, 2, 1, 1, 1]
    """
    samples, draws = partitions(z, "prune")
    rule = Loss(check_choice("loss", loss, ("vi", "binder")), samples.n_elements, a)
    arrays = tree_arrays(agglomerate(z) if tree is None else tree)
    elements = leaf_positions(arrays, samples.elements)
    best = _clade_scores(arrays, elements, rule.weighted(draws), rule).tolist()
    whole, apart = [True] * len(best), arrays.never_meet.tolist()
    for node, (left, right) in enumerate(arrays.merges, arrays.n):
        rounding = 1e-9 + 1e-12 * abs(best[node])
        # A tie keeps a clade whole, unless nothing says that its parts belong together.
        if best[left] + best[right] - best[node] > (-rounding if apart[node] else rounding):
            best[node], whole[node] = best[left] + best[right], False
    labels, pending = np.empty(arrays.n, np.int64), [arrays.root]
    while pending:
        if whole[node := pending.pop()]:
            labels[elements[arrays.leaves_under(node)]] = node
        else:
            pending += arrays.merges[node - arrays.n]
    value = rule.expected(draws, by_size(labels))
    return cluster_series(labels, samples.elements, **rule.attrs, expected_loss=value)


def _clade_scores(arrays: TreeArrays, elements: np.ndarray, draws: Draws, loss: Loss) -> np.ndarray:
    """Return what each clade would add to the search's score."""
    from eatools.estimate import _kernels

    order, runs, prefixes, sizes = runs_of(np.array(arrays.merges, np.int64).reshape(-1, 2))
    order, lengths = elements[order], runs[:, 1] - runs[:, 0]
    step = np.diff(loss.f, prepend=0.0)

    def over(blocks: np.ndarray) -> np.ndarray:
        sums = np.zeros(lengths.sum())
        tally = np.zeros(max(len(draws.sizes), len(draws.weights) + 1), np.int32)
        with progress_bar(int(lengths[lengths > 1].sum()), "pruning") as bar:
            for start, stop, offset in runs[lengths > 1].tolist():
                clade = order[start:stop]
                _kernels.prefix_sums(blocks, draws.weights, step, clade, tally, sums[offset:])
                bar.update(len(clade))
        return sums[prefixes]

    costs = loss.f[sizes]
    if draws.is_partial:  # what a sample observes acts as one more block, of opposite sign
        costs = over(draws.observed * np.arange(1, len(draws.weights) + 1, dtype=np.uint32))
    return over(draws.blocks) - (1 - loss.a / 2) * costs
