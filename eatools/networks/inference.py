"""Infer a gene regulatory network from time series."""

from collections.abc import Hashable
from typing import Any, TypedDict, Unpack

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_choice, check_count, check_number, listed, shown
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools.networks.knowledge import gene_positions
from eatools.networks.problem import Problem
from eatools.networks.results import NetworkPosterior, chosen_network
from eatools.networks.search import exact_search, incremental_search

METHODS = ("posterior", "exact", "incremental")


class Options(TypedDict, total=False):
    """The keywords that every function here takes; :func:`edge_probabilities` explains them."""

    regulators: Any
    prior: Any
    score: str | None
    max_parents: int
    self_edges: bool
    bins: int | None
    time: Hashable | None
    by: Hashable | None
    missing: str | None
    uneven: str | None
    ess: float
    kappa: float
    alpha: float
    pseudocount: float | None
    smoothing: float | None
    power: float | None
    replicates: bool | None
    robust: bool
    memory: int | None


def _problem(series: Any, method: str, options: Options) -> Problem:
    known = Options.__annotations__
    if unknown := [name for name in options if name not in known]:
        raise TypeError(f"there is no option {listed(unknown)}; choose from {listed(known, 20)}")
    problem = Problem(series, method, **options)
    if method != "posterior" and problem.score.name == "bd" and problem.score.pseudocount is None:
        raise InputError(
            Keyword("score", "bd"),
            " needs a pseudocount; only ",
            Keyword("method", "posterior"),
            " can learn one",
        )
    return problem


def edge_probabilities(
    series: Any, *, hubs: bool = True, **options: Unpack[Options]
) -> xr.DataArray:
    """Give the probability that each gene regulates each other gene.

    An edge means that the regulator's value at one time point helps to predict the target's at
    the next. Every set of up to ``max_parents`` regulators is scored for every target, and an
    edge's probability is the posterior mass of the sets that hold it. The prior is learned from
    all targets together: how many parents genes tend to have, and which regulators are hubs.

    Parameters
    ----------
    series
        A table with a row per time point and a column per gene; a list or dict of such tables;
        or a DataArray with the dimensions ``time``, ``gene`` and perhaps ``series``. Series are
        never joined end to start.
    hubs
        Whether a regulator of many genes becomes more likely to regulate one more.
    regulators
        The names of the genes that may be parents. By default all may.
    prior
        Factors on the prior odds of edges: 1 is neutral, 0 forbids and ``inf`` requires. Give a
        dict ``{(regulator, target): factor}``, a table with those three columns, or a regulator
        x target matrix.
    score
        ``"gaussian"``, the default for continuous values; ``"bd"``, the default for states
        (categoricals, or at most six distinct whole numbers); ``"bde"``, ``"k2"`` or ``"bic"``.
    max_parents
        The largest parent set. Time grows as (number of regulators) ** max_parents.
    self_edges
        Let a gene be one of its own parents. Without this its own past is allowed for, as
        ``memory`` says, but is no edge.
    bins
        Cut each gene's values into so many equally filled states. A discrete score on
        continuous values implies 3.
    time, by
        The columns that hold the time and that tell series apart. By default these are columns
        with names such as ``Time`` and ``series``, or else the index.
    missing
        ``"drop"`` leaves out time points with a missing value; ``"interpolate"`` fills gaps
        within a series. By default a missing value is an error.
    uneven
        ``"drop"`` uses only the gaps of the commonest length; ``"keep"`` counts every gap as one
        step. By default unevenly spaced times are an error.
    smoothing
        Against noise in continuous measurements, predict from an average of the past in which a
        point k steps further back weighs ``smoothing ** k``. The posterior learns it unless it
        is given; 0, which the searches assume, uses the last time point alone.
    power
        The Box-Cox power applied to continuous values: 1 leaves them as they are, and 0 takes
        logarithms. By default it is learned, so counts and raw intensities need no preparation.
    replicates
        Whether series repeat an experiment. A time course that repeats is no evidence of
        regulation, so it is taken out, and edges rest on how the replicates differ from it. By
        default the data decide for each gene. True takes out every gene's course, False none.
    memory
        How many terms for a gene's own past are in all its models: up to 3 for continuous values,
        and 0 or 1 for states. By default it is learned for each gene.
    robust
        For continuous values: give less weight to the series in which a gene is noisy, average
        over subsets of such series, and discount what slow drifts achieve by coincidence. Each
        happens only where the data call for it. False gives one plain regression.
    ess, pseudocount, kappa, alpha
        BDe's equivalent sample size (5); BD's prior count per cell (learned); the prior odds of
        an edge in the ``+p`` scores and the incremental search (0.05); MIT's level (0.999).

    Returns
    -------
    xarray.DataArray
        Dimensions ``(regulator, target)``; ``attrs`` hold the settings given and learned.

    Notes
    -----
    An edge is a prediction, not proof of regulation: a gene can stand in for an unmeasured
    regulator. And a single series cannot tell a gene that drives another from one whose own time
    course merely runs ahead of it; that takes replicates, or several perturbations.

    Examples
    --------
    >>> from eatools.networks import simulate
    >>> series, truth = simulate(10, 200)
    >>> p = edge_probabilities(series)
    >>> all(p.sel(regulator=a, target=b) > 0.9 for a, b in truth.edges)
    True
    """
    return fit(series, hubs=hubs, **options).probabilities


def fit(series: Any, *, hubs: bool = True, **options: Unpack[Options]) -> NetworkPosterior:
    """Fit the posterior once, for its ``probabilities``, ``network()`` and ``draws()``.

    The parameters are those of :func:`edge_probabilities`.

    Examples
    --------
    >>> from eatools.networks import simulate
    >>> posterior = fit(simulate(10, 200).series)
    >>> posterior.probabilities.shape, posterior.draws(50).shape
    ((10, 10), (50, 10, 10))
    """
    check_choice("hubs", hubs, (True, False))
    return NetworkPosterior(_problem(series, "posterior", options), hubs)


def infer(
    series: Any,
    *,
    method: str = "posterior",
    threshold: float | None = None,
    hubs: bool = True,
    tol: float = 0.001,
    **options: Unpack[Options],
) -> nx.DiGraph:
    """Infer one network from time series.

    Parameters
    ----------
    series, hubs, **options
        As for :func:`edge_probabilities`. The two searches also take the scores ``"ll"``,
        ``"mit"``, ``"bde+p"`` and ``"gaussian+p"``.
    method
        ``"posterior"`` keeps the most probable edges. ``"exact"`` gives each gene its best-scoring
        parents (by default under ``"gaussian+p"`` or ``"bde+p"``). ``"incremental"`` grows the
        network in rounds that favour hubs (``"gaussian"`` or ``"bde"``); it reconstructs a
        thesis's algorithm from its prose, and may differ from the original.
    threshold
        The least probability of an edge. By default as in :func:`select_edges`.
    tol
        The incremental search stops when a round brings less than this share of the gain so far.

    Returns
    -------
    networkx.DiGraph
        Edges run from regulator to target. They carry ``probability`` under the posterior, and
        for continuous values ``effect`` (a standardised coefficient) and ``sign``. After a search
        nodes carry their ``score``, and the graph its ``total_score``.

    Examples
    --------
    >>> from eatools.networks import simulate
    >>> series, truth = simulate(10, 200)
    >>> set(infer(series).edges) == set(truth.edges)
    True
    """
    tol = check_number("tol", tol, at_least=0, below=1)
    if check_choice("method", method, METHODS) == "posterior":
        if threshold is not None:
            check_number("threshold", threshold, above=0, at_most=1)
        return fit(series, hubs=hubs, **options).network(threshold)
    if threshold is not None or not hubs:
        raise InputError(
            Keyword("hubs", False) if threshold is None else Keyword("threshold"),
            " applies to ",
            Keyword("method", "posterior"),
            f", not to {method!r}",
        )
    if method == "incremental" and str(options.get("score")).endswith("+p"):
        raise InputError(
            Keyword("method", method), " has its own prior on edges: use a score without +p"
        )
    problem = _problem(series, method, options)
    choice = exact_search(problem) if method == "exact" else incremental_search(problem, tol)
    return chosen_network(problem, choice, method)


def sample_networks(
    series: Any,
    samples: int = 200,
    *,
    seed: Seed = 0,
    hubs: bool = True,
    **options: Unpack[Options],
) -> xr.DataArray:
    """Draw networks from the posterior, as feature allocations of the genes.

    Each regulator is a block, which holds its targets. So ``eatools.agglomerate`` makes of the
    draws a tree of co-regulated genes, and their mean is :func:`edge_probabilities`. Given the
    fitted prior the draws are exact and independent: there is no chain to burn in.

    Parameters
    ----------
    series, hubs, **options
        As for :func:`edge_probabilities`.
    samples, seed
        The number of draws, and their seed.

    Examples
    --------
    >>> from eatools.networks import simulate
    >>> dict(sample_networks(simulate(10, 50).series, 30, regulators=["G1", "G2"]).sizes)
    {'sample': 30, 'element': 10, 'block': 2}
    """
    check_count("samples", samples)
    return fit(series, hubs=hubs, **options).draws(samples, seed=seed)


def parent_scores(series: Any, target: Hashable, **options: Unpack[Options]) -> pd.Series:
    """Score every allowed parent set of one gene, the best first.

    The options are those of :func:`infer` with ``method="exact"``. Scores are in natural
    logarithms, without the factors of ``prior``; each set is a tuple of names.

    Examples
    --------
    >>> data = pd.DataFrame({"A": [0, 1, 1, 0, 1, 0, 0, 1, 1], "B": [0, 0, 1, 1, 0, 1, 0, 0, 1]})
    >>> parent_scores(data, "B", score="k2").round(3).to_dict()
    {('A',): -3.219, (): -6.446}
    """
    problem = _problem(series, "exact", options)
    batch = np.flatnonzero(
        problem.targets == gene_positions(problem.data.genes, [target], "target")
    )
    if not len(batch):
        raise ValueError(f"gene {shown(target)} is constant, so it has no parents to score")
    require_memory(150 * len(problem.sets), "the list of parent sets", "name fewer regulators")
    scores = problem.table(batch)[:, 0]
    order = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    names = problem.data.genes[problem.regulators].tolist()
    sets = [tuple(names[j] for j in row if j >= 0) for row in problem.sets.members[order].tolist()]
    index = pd.Index(sets, name="parents", tupleize_cols=False)
    return pd.Series(scores[order], index, name=problem.score.name)
