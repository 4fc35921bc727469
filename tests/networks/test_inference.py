"""The posterior, its draws and the searches."""

import itertools
import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import eatools as ea
from eatools.networks import (
    edge_probabilities,
    evaluate,
    fit,
    infer,
    parent_scores,
    problem,
    sample_networks,
    select_edges,
    simulate,
)

METHODS = ("posterior", "exact", "incremental")


def plain_posterior(data, hubs, prior, **options):
    """The same fit by plain enumeration."""
    genes, most = list(data), options["max_parents"]
    scores = {gene: parent_scores(data, gene, prior=prior, **options).to_dict() for gene in genes}
    edges = dict.fromkeys(itertools.product(genes, genes), 0.0)
    size_prior = np.ones(most + 1) / (most + 1)
    for _ in range(100):
        new, sizes = dict.fromkeys(edges, 0.0), np.ones(most + 1)
        for target, table in scores.items():
            weight = {
                j: (1 + hubs * sum(edges[j, i] for i in genes if i != target))
                * min(prior.get((j, target), 1), 1e6)
                for j in genes
            }
            product = {s: math.prod(weight[j] for j in s) for s in table}
            total = [sum(w for s, w in product.items() if len(s) == k) for k in range(most + 1)]
            mass = {
                s: size_prior[len(s)] * product[s] / total[len(s)] * math.exp(score)
                for s, score in table.items()
            }
            for s, value in mass.items():
                sizes[len(s)] += value / sum(mass.values())
                for j in s:
                    new[j, target] += value / sum(mass.values())
        change = max(abs(new[edge] - edges[edge]) for edge in edges)
        edges, size_prior = new, sizes / sizes.sum()
        if change < 1e-3:
            break
    return np.array(list(edges.values())).reshape(len(genes), -1)


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.sampled_from([("linear", "gaussian"), ("tables", "bde")]),
    st.booleans(),
    st.integers(1, 3),
    st.sampled_from([{}, {("G1", "G2"): 0, ("G3", "G2"): 7, ("G2", "G4"): np.inf}]),
)
def test_posterior_matches_plain_enumeration(seed, kind, hubs, most, prior):
    data = simulate(5, 25, dynamics=kind[0], seed=seed).series[0]
    if (data.iloc[1:-1].nunique() > 1).all():
        options = {"score": kind[1], "max_parents": most, "smoothing": 0}
        found = edge_probabilities(data, hubs=hubs, prior=prior, **options)
        assert found.values == pytest.approx(
            plain_posterior(data, hubs, prior, **options), abs=1e-9
        )


def plain_incremental(data, tol):
    genes = list(data)
    scores = {gene: parent_scores(data, gene, score="bde").to_dict() for gene in genes}
    parents, total, seen = dict.fromkeys(genes, ()), 0, []
    while parents not in seen:
        seen.append(dict(parents))
        moves = []
        for target in genes:
            pull = {j: 0.5 + sum(j in parents[i] for i in genes if i != target) for j in genes}
            bonus = {j: math.log(0.05 * len(genes) * pull[j] / sum(pull.values())) for j in genes}
            value = {s: x + sum(bonus[j] for j in s) for s, x in scores[target].items()}
            best = max(value, key=value.get)
            moves.append((value[best] - value[parents[target]], target, best))
        moves = sorted(moves, reverse=True)[: math.ceil(len(genes) / 10)]
        parents.update({target: best for _, target, best in moves})
        gain = sum(move[0] for move in moves)
        total += gain
        if gain < tol * total:
            break
    return {(j, target) for target in genes for j in parents[target]}


@pytest.mark.parametrize(("seed", "tol"), [(0, 0.001), (1, 0.2), (2, 0)])
def test_incremental_search_follows_its_steps(seed, tol):
    data = simulate(14, 50, dynamics="tables", seed=seed).series[0]
    assert set(infer(data, method="incremental", tol=tol).edges) == plain_incremental(data, tol)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dynamics", ["linear", "tables", "rule"])
def test_long_series_give_the_true_network(method, dynamics):
    series, truth = simulate(15, 300, n_series=2, dynamics=dynamics, seed=5)
    network = infer(series, method=method)
    assert evaluate(network, truth)["f"] > 0.9
    if dynamics == "linear":
        assert all(network.edges[a, b]["sign"] == sign for a, b, sign in truth.edges(data="sign"))


def test_smoothing_is_learned_only_where_measurements_are_noisy():
    series, truth = simulate(40, 21, n_series=10, dynamics="kinetic", seed=100)
    learned, plain = edge_probabilities(series), edge_probabilities(series, smoothing=0)
    assert learned.attrs["smoothing"] > 0
    assert evaluate(learned, truth)["aupr"] > evaluate(plain, truth)["aupr"]
    for length in (10, 100):
        assert edge_probabilities(simulate(40, length, seed=100).series).attrs["smoothing"] == 0


def test_the_pseudocount_is_learned():
    series = simulate(40, 100, dynamics="tables", seed=100).series
    assert edge_probabilities(series).attrs["pseudocount"] == 0.5  # as in the generator
    sharp = pd.DataFrame({"a": series[0]["G1"], "b": np.roll(series[0]["G1"], 1)})
    assert edge_probabilities(sharp).attrs["pseudocount"] < 0.5


def test_noise_gives_next_to_no_edges():
    noise = np.random.default_rng(0).normal(size=(60, 60))
    assert infer(noise).number_of_edges() <= 3
    assert edge_probabilities(noise).sum() < 10


def test_probabilities_are_calibrated_when_the_model_is_right():
    expected = found = 0
    for seed in range(4):
        series, truth = simulate(60, 40, dynamics="tables", seed=seed)
        network = infer(series, threshold=0.3)
        expected += sum(p for _, _, p in network.edges(data="probability"))
        found += len(network.edges & truth.edges)
    assert found == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_knowledge_is_obeyed(method):
    series, truth = simulate(8, 150, seed=2)
    real = next(iter(truth.edges))
    unreal = next(e for e in nx.non_edges(truth) if e[1] != real[1])
    network = infer(series, method=method, prior={real: 0, unreal: np.inf})
    assert real not in network.edges and unreal in network.edges
    network = infer(series, method=method, regulators=[real[0]])
    assert {regulator for regulator, _ in network.edges} == {real[0]}


def test_every_form_of_prior_means_the_same():
    series = simulate(4, 12).series
    expected = edge_probabilities(series, prior={("G1", "G2"): 9})
    assert expected.loc["G1", "G2"] > edge_probabilities(series).loc["G1", "G2"]
    matrix = pd.DataFrame({"G2": {"G1": 9.0}, "G3": {"G2": 1.0}})
    for prior in (
        [("G1", "G2", 9)],
        pd.DataFrame({"weight": [9], "target": ["G2"], "regulator": ["G1"]}),
        matrix,
        xr.DataArray(matrix, dims=("regulator", "target")).T,
    ):
        xr.testing.assert_allclose(edge_probabilities(series, prior=prior), expected)


def test_results_do_not_depend_on_threads_batches_or_memory(monkeypatch):
    series = simulate(20, 30, dynamics="tables").series
    whole = fit(series)
    networks = [infer(series, method=method) for method in METHODS[1:]]
    monkeypatch.setenv("EATOOLS_NUM_THREADS", "3")
    monkeypatch.setattr(problem, "_SCORES_PER_BATCH", 1)
    monkeypatch.setattr(problem, "_KEPT_BYTES", 20_000)
    pieces = fit(series)
    xr.testing.assert_allclose(pieces.probabilities, whole.probabilities, rtol=1e-10)
    assert (pieces.draws(20, seed=1).values == whole.draws(20, seed=1).values).all()
    for method, network in zip(METHODS[1:], networks, strict=True):
        assert infer(series, method=method).edges == network.edges


def test_results_do_not_depend_on_units_or_the_order_of_genes():
    data = simulate(8, 30).series[0]
    expected = edge_probabilities(data)
    changed = (data * [1e200, 1e-200, -1, 1, 1, 1, 1, 5] + [0, 0, 0, 1e4, 0, 0, 0, 0]).iloc[:, ::-1]
    xr.testing.assert_allclose(edge_probabilities(changed).reindex_like(expected), expected)


def test_draws_average_to_the_probabilities():
    data = simulate(8, 20, seed=1).series[0].assign(G2=1.0)
    with pytest.warns(UserWarning, match="constant"):
        posterior = fit(data, regulators=["G5", "G2", "G1", "G7"], prior={("G1", "G3"): np.inf})
    z = posterior.draws(4000, seed=3)
    assert z.dims == ("sample", "element", "block")
    assert z["block"].values.tolist() == ["G1", "G2", "G5", "G7"]
    assert z.values.sum(axis=2).max() == 2
    assert pytest.approx(posterior.probabilities.values, abs=0.03) == z.values.mean(axis=0).T
    assert (z.values != posterior.draws(4000, seed=4).values).any()


def test_agglomerating_draws_groups_the_targets_of_each_regulator():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
    for gene in ("a1", "b1", "a2", "b2", "a3", "b3"):
        data[gene] = np.roll(data[gene[0]], 1) + rng.normal(0, 0.5, 80)
    z = sample_networks(data, regulators=["a", "b"]).drop_sel(element=["a", "b"])
    clusters = ea.cut(ea.agglomerate(z), k=2)
    assert sorted(map(sorted, clusters.groupby(clusters).groups.values())) == [
        ["a1", "a2", "a3"],
        ["b1", "b2", "b3"],
    ]


def test_selection_maximises_expected_f():
    names = {"regulator": ["r"], "target": list("abcde")}
    p = xr.DataArray([[0.9, 0.45, 0.4, 0.1, 0]], names)
    assert [target for _, target in select_edges(p).edges] == ["a", "b", "c"]
    assert [target for _, target in select_edges(p, 0.45).edges] == ["a", "b"]
    assert not select_edges(p / 100).edges and not select_edges(p * 0).edges
    assert not select_edges(p / 2).edges  # the best guesses, but more often false than true
    with pytest.raises(ValueError, match="between 0 and 1"):
        select_edges(p * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "aic"}, "score must be one of"),
        ({"score": "mit"}, "not a marginal likelihood"),
        ({"score": "bd", "method": "exact"}, "needs a pseudocount"),
        ({"score": "bde+p", "method": "incremental"}, "own prior"),
        ({"score": "gaussian", "bins": 3}, "takes no bins"),
        ({"method": "exact", "threshold": 0.5}, 'applies to method="posterior"'),
        ({"power": 2}, "power must be"),
        ({"power": 0.5, "bins": 3}, "not to states"),
        ({"memory": 2, "bins": 3}, "memory must be"),
        ({"memory": 1, "self_edges": True}, "takes no memory"),
        ({"replicates": 3}, "replicates must be"),
        ({"threshold": 2}, "threshold must be"),
        ({"max_parents": 0}, "max_parents must be"),
        ({"regulator": ["G1"]}, "no option 'regulator'"),
        ({"regulators": ["G1", "g2"]}, "not in the series: 'g2'"),
        ({"regulators": []}, "regulators= is empty"),
        ({"prior": [("G1", "G2")]}, "needs a factor"),
        ({"prior": {("G1", "X"): 2}}, "not in the series: 'X'"),
        ({"prior": {("G1", "G2"): -1}}, "'G1' -> 'G2' must be 0, inf"),
        ({"prior": {("G1", "G2"): np.nan}}, "no number for the edge"),
        ({"prior": [("G1", "G2", 1), ("G1", "G2", 2)]}, "different values"),
        ({"prior": pd.DataFrame([[0, 1, 2]])}, "list of edges or a matrix"),
        ({"prior": {("G1", "G1"): np.inf}}, "self-edges need"),
        ({"prior": {("G1", "G2"): np.inf}, "regulators": "G3"}, "not in regulators"),
        ({"prior": {(g, "G4"): np.inf for g in ("G1", "G2", "G3")}}, "requires 3 parents of 'G4'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        infer(simulate(4, 12).series, **options)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((10, 20_000), {}),
        ((10, 300), {"max_parents": 4}),
        ((40, 200), {"max_parents": 3, "bins": 30}),
    ],
)
def test_a_search_too_large_is_refused(shape, options):
    with pytest.raises(ValueError, match=r"too large.*lower max_parents"):
        infer(np.random.default_rng(0).normal(size=shape), **options)
