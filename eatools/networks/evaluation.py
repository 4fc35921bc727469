"""Compare an inferred network, or scores of edges, with the true network."""

from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, check_number, listed
from eatools.networks.graphs import best_threshold, check_network, edge_matrix
from eatools.networks.knowledge import edge_table, refuse_conflicts


class Ranking(NamedTuple):
    """The ranked pairs of genes. All the other pairs tie for last place."""

    scores: np.ndarray
    is_true: np.ndarray
    n_true: int
    n_pairs: int

    def steps(self) -> tuple[np.ndarray, ...]:
        """Return each distinct score, falling, with the true and all pairs that reach it."""
        order = np.argsort(-self.scores)
        scores = self.scores[order]
        last = np.flatnonzero(np.append(scores[1:] != scores[:-1], len(scores) > 0))
        steps = scores[last], self.is_true[order].cumsum()[last], last + 1
        if len(scores) == self.n_pairs:
            return steps
        rest = -np.inf, self.n_true, self.n_pairs
        return tuple(np.append(a, b) for a, b in zip(steps, rest, strict=True))


def rank_edges(predicted: Any, truth: Any, self_edges: bool = False) -> Ranking:
    """Match the predicted edges with the true ones."""
    check_choice("self_edges", self_edges, (False, True))
    if isinstance(predicted, xr.DataArray):
        matrix = edge_matrix(predicted, "predicted")
        genes = matrix.columns.union(matrix.index, sort=False)
        starts = np.repeat(genes.get_indexer(matrix.index), matrix.shape[1])
        ends = np.tile(genes.get_indexer(matrix.columns), matrix.shape[0])
        scores = matrix.to_numpy().ravel()
    elif isinstance(predicted, nx.Graph):
        position = {gene: i for i, gene in enumerate(check_network(predicted))}
        genes = pd.Index(list(position), tupleize_cols=False)
        edges = predicted.edges(data="probability", default=1.0)
        rows = np.array([(position[a], position[b], p) for a, b, p in edges]).reshape(-1, 3)
        starts, ends, scores = rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2]
    else:
        raise TypeError(
            f"predicted must be a DiGraph or a (regulator, target) DataArray, not "
            f"{type(predicted).__name__}"
        )
    true_pairs = true_edges(truth, genes, self_edges)
    counted = (starts != ends) | self_edges
    is_true = np.isin((starts * len(genes) + ends)[counted], true_pairs)
    n_pairs = len(genes) * (len(genes) - 1 + self_edges)
    return Ranking(scores[counted], is_true, len(true_pairs), n_pairs)


def true_edges(truth: Any, genes: pd.Index, self_edges: bool = False) -> np.ndarray:
    """Return the true edges, each coded as regulator * n + target."""
    table = edge_table(truth, "truth")
    if "value" in table:
        table = table.assign(value=table["value"] != 0).drop_duplicates()
        refuse_conflicts(table, "truth")
        table = table[table["value"]]
    names = table[["regulator", "target"]].to_numpy()
    ends = genes.get_indexer(pd.Index(names.ravel(), tupleize_cols=False)).reshape(-1, 2)
    if (ends < 0).any():
        raise ValueError(
            f"truth has genes that the prediction lacks: {listed(pd.unique(names[ends < 0]))} "
            f"(its genes are {listed(genes, 3)}); rename them, or leave their edges out"
        )
    ends = ends[(ends[:, 0] != ends[:, 1]) | self_edges]
    if not len(ends):
        raise ValueError("truth has no edges between genes, so recall is not defined")
    return ends[:, 0] * len(genes) + ends[:, 1]


def evaluate(
    predicted: Any, truth: Any, *, threshold: float | None = None, self_edges: bool = False
) -> pd.Series:
    """Measure how well a prediction matches the true network, edge direction included.

    Every ordered pair of the prediction's genes counts, so a true edge from a gene that was not
    a candidate regulator is a miss.

    Parameters
    ----------
    predicted
        A DiGraph, or a (regulator, target) DataArray of probabilities or of any other scores.
        A graph ranks only its own edges, so give the DataArray for the best AUPR and AUROC.
    truth
        A DiGraph, a list or table of (regulator, target), or a table with a third column in
        which 0 means no edge, as in DREAM gold standards, and a sign such as ``-`` means one.
        Unlisted edges are absent.
    threshold
        The least score of a reported edge. By default all of a graph's edges are reported, and
        probabilities are cut as :func:`select_edges` does; other scores then give NaN for
        precision, recall and F.
    self_edges
        Whether to count a gene's edge to itself.

    Returns
    -------
    pandas.Series
        ``precision`` (0 if nothing is reported), ``recall``, ``f``, ``aupr`` (as average
        precision, which does not interpolate) and ``auroc``.

    Examples
    --------
    >>> guess = nx.DiGraph([("a", "b"), ("b", "c")])
    >>> evaluate(guess, [("a", "b")]).round(2).to_dict()
    {'precision': 0.5, 'recall': 1.0, 'f': 0.67, 'aupr': 0.5, 'auroc': 0.9}
    """
    ranking = rank_edges(predicted, truth, self_edges)
    _, hits, reported = ranking.steps()
    n_false = ranking.n_pairs - ranking.n_true
    recall = np.append(0, hits / ranking.n_true)
    false_rate = np.append(0, reported - hits) / (n_false or np.nan)
    areas = np.diff(recall) @ (hits / reported), np.trapezoid(recall, false_rate)

    if threshold is not None:
        threshold = check_number("threshold", threshold)
    elif isinstance(predicted, nx.Graph):
        threshold = -np.inf
    elif ((ranking.scores >= 0) & (ranking.scores <= 1)).all():
        threshold = best_threshold(predicted.to_numpy())
    at_threshold = (np.nan,) * 3
    if threshold is not None:
        kept = ranking.is_true[ranking.scores >= threshold]
        totals = max(len(kept), 1), ranking.n_true, (len(kept) + ranking.n_true) / 2
        at_threshold = tuple(kept.sum() / total for total in totals)
    return pd.Series([*at_threshold, *areas], ["precision", "recall", "f", "aupr", "auroc"])


def precision_recall(predicted: Any, truth: Any, *, self_edges: bool = False) -> pd.DataFrame:
    """Give precision and recall at every threshold. The parameters are those of :func:`evaluate`.

    Examples
    --------
    >>> precision_recall(nx.DiGraph([("a", "b"), ("b", "c")]), [("a", "b")]).round(2)
       threshold  precision  recall
    0        1.0       0.50     1.0
    1       -inf       0.17     1.0
    """
    ranking = rank_edges(predicted, truth, self_edges)
    scores, hits, reported = ranking.steps()
    columns = {"threshold": scores, "precision": hits / reported, "recall": hits / ranking.n_true}
    return pd.DataFrame(columns)
