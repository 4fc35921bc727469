import itertools
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.special import entr

import eatools as ea
from benchmarks import inputs
from tests.tree.definitions import clades, replay

every_rule = pytest.mark.parametrize("method", ["normalized", "average", "paper"])


def test_the_papers_example():
    z = ea.from_blocks(
        [[{1, 3, 6, 7}, {2}, {4, 5}], [{1, 3, 6}, {2, 7}, {4, 5}], [{1, 2, 3, 6, 7}, {4, 5}]]
    )
    found = {frozenset(members): height for height, members in clades(replay(z, "paper"))}
    assert found[frozenset({4, 5})] == found[frozenset({1, 3, 6})] == 0
    assert found[frozenset({1, 3, 6, 7})] == pytest.approx(0.187445, abs=1e-6)
    assert found[frozenset({1, 2, 3, 6, 7})] == pytest.approx(0.391138, abs=1e-6)
    assert found[frozenset(range(1, 8))] == pytest.approx(0.877654, abs=1e-6)


@every_rule
@settings(max_examples=80)
@given(arrays(int, st.tuples(st.integers(1, 6), st.integers(1, 24)), elements=st.integers(0, 3)))
def test_small_partitions(method, labels):
    replay(ea.from_labels(labels), method)


@every_rule
@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9)), st.randoms())
def test_small_weighted_feature_allocations(method, dense, random):
    weights = [1, *(random.randint(0, 3) for _ in dense[1:])]
    block_weights = [[random.randint(0, 4) / 2 for _ in range(dense.shape[2])] for _ in dense]
    replay(ea.from_membership(dense, weights=weights, block_weights=block_weights), method)


@every_rule
@given(arrays(float, array_shapes(min_dims=3, max_dims=3, max_side=8), elements=st.integers(0, 9)))
def test_small_occurrence_numbers(method, dense):
    replay(ea.from_membership(dense / 2, counts=True).assign_attrs(inexact=1), method)


def _partly_observed(z, share, seed):
    observed = np.random.default_rng(seed).random(z.shape[:2]) < share
    observed[:, 0] = True
    observed = xr.DataArray(observed, dims=["sample", "element"])
    return z.copy(data=(z * observed).values).assign_coords(observed=observed)


@given(
    arrays(int, st.tuples(st.integers(1, 6), st.integers(1, 24)), elements=st.integers(0, 2)),
    st.integers(0, 99),
)
def test_small_partitions_with_unobserved_elements(labels, seed):
    weights = np.random.default_rng(seed).integers(1, 4, len(labels))
    replay(_partly_observed(ea.from_labels(labels, weights=weights), 0.6, seed), None)


@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=9)), st.integers(0, 99))
def test_small_feature_allocations_with_unobserved_elements(dense, seed):
    replay(_partly_observed(ea.from_membership(dense), 0.7, seed).assign_attrs(inexact=1), None)


@pytest.mark.parametrize("kind", ["overlapping", "separated", "weighted", "occurrences"])
def test_larger_inputs_with_unobserved_elements(kind):
    replay(_partly_observed(LARGER[kind](2), 0.6, 0), None)


@pytest.mark.parametrize("kind", ["overlapping", "prior", "mostly ties", "sparse"])
def test_average_does_not_depend_on_how_many_rows_it_may_keep(kind, monkeypatch):
    expected = clades(ea.agglomerate(LARGER[kind](3), "average"))
    monkeypatch.setattr("eatools.tree.average.state._CACHE_BYTES", 0)
    assert clades(ea.agglomerate(LARGER[kind](3), "average")) == expected


@pytest.mark.parametrize("kind", ["overlapping", "hundreds of blocks", "copies", "weighted"])
def test_normalized_is_exact_with_hardly_any_working_space(kind, monkeypatch):
    monkeypatch.setattr("eatools.tree.links.search._FEWEST_BLOCKS_PER_SAMPLE", 0)
    monkeypatch.setattr("eatools.tree.links.state._MOST_LINKS", 10)  # so the ladders take over
    for name, value in {
        "BYTES_FOR_DESKS": 0,
        "BYTES_FOR_MASKS": 0,
        "MASK_BYTES_PER_ENTRY": 1,
    }.items():
        monkeypatch.setattr(f"eatools.tree.ladder.state._{name}", value)
    replay(LARGER[kind](3), "normalized")


@settings(max_examples=150)
@given(
    arrays(int, st.tuples(st.integers(1, 6), st.integers(1, 24)), elements=st.integers(0, 5)),
    st.sampled_from([1, 2, 0.37]),
)
def test_the_search_by_links_is_exact(labels, ratio):
    with mock.patch("eatools.tree.links.search._FEWEST_BLOCKS_PER_SAMPLE", 0):
        replay(ea.from_labels(labels, weights=ratio ** np.arange(len(labels))), None)


@pytest.mark.parametrize(
    "labels",
    [
        lambda: inputs.cell_runs(9000, 12, 0),  # more tiles than one tile of the index covers
        lambda: inputs.overlapping(1500, 130, 0),
        lambda: inputs.mostly_alone(1500, 30, 0),
        lambda: inputs.small_blocks(1500, 30, 0),
    ],
)
def test_the_searches_for_normalized_agree(labels):
    z = ea.from_labels(labels())
    # Equal block weights change no cost, but only the general search takes them.
    general = z.assign_coords(block_weight=("block", np.full(z.sizes["block"], 2.0)))
    one, other = (ea.to_linkage(ea.agglomerate(array, "normalized")) for array in (z, general))
    np.testing.assert_allclose(one, other, rtol=0, atol=1e-8)


def _with_copies(seed):
    rng = np.random.default_rng(seed)
    return inputs.overlapping(120, 12, seed)[:, (120 * rng.random(400) ** 3).astype(int)]


def _weighted(seed):
    weights = inputs.sample_weights(30, seed) ** 3
    return ea.from_labels(inputs.overlapping(250, 30, seed), weights=weights)


def _occurrences(seed):
    rng = np.random.default_rng(seed)
    dense = inputs.dense_features(200, 60, seed) * rng.lognormal(size=(200, 60))
    return ea.from_membership(dense, counts=True, block_weights=rng.random(60))


# Large enough to fill every tier and the planned unions, and to make rows be reused.
LARGER = {
    "overlapping": lambda seed: ea.from_labels(inputs.overlapping(400, 25, seed)),
    "separated": lambda seed: ea.from_labels(inputs.separated(300, 60, seed)),
    "one dominant cluster": lambda seed: ea.from_labels(inputs.dominant(400, 40, seed)),
    "prior": lambda seed: ea.from_labels(inputs.prior(400, 30, seed)),
    "hundreds of blocks": lambda seed: ea.from_labels(inputs.small_blocks(300, 3, seed)),
    "mostly ties": lambda seed: ea.from_labels(inputs.prior(500, 4, seed)),
    "all alone": lambda seed: ea.from_labels(np.arange(200)),
    "many samples": lambda seed: ea.from_labels(
        inputs.overlapping(150, 120, seed), weights=inputs.sample_weights(120, seed)
    ),
    "mostly alone": lambda seed: ea.from_labels(inputs.mostly_alone(150, 8, seed)),
    "copies": lambda seed: ea.from_labels(_with_copies(seed)),
    "one sample": lambda seed: ea.from_labels(inputs.small_blocks(250, 1, seed)),
    "absent": lambda seed: ea.from_labels(
        np.where(inputs.prior(200, 20, seed) == 1, np.nan, inputs.overlapping(200, 20, seed)),
        missing="absent",
    ),
    "dense": lambda seed: ea.from_membership(inputs.dense_features(150, 1200, seed)),
    "sparse": lambda seed: ea.from_membership(inputs.sparse_features(400, 150, seed)),
    "weighted": _weighted,
    "occurrences": _occurrences,
}


@every_rule
@pytest.mark.parametrize("kind", LARGER)
def test_larger_inputs(method, kind):
    replay(LARGER[kind](1), method)


@given(arrays(int, (2, 6), elements=st.integers(0, 1000)), st.tuples(*[st.integers(0, 5000)] * 2))
def test_the_bound_for_large_subsets_holds(counts, spare):
    from eatools.tree.greedy._scan_kernels import overlap_from_roots

    a, c = counts.astype(float)
    overlap = (entr(a) + entr(c) - entr(a + c)).sum()
    sizes = a.max() + spare[0] + 1, c.max() + spare[1] + 1
    bound = overlap_from_roots(np.sqrt(a * c).sum(), a.sum(), sizes[0], c.sum(), sizes[1])
    assert overlap <= bound + 1e-9


def test_one_and_two_elements():
    assert dict(replay(ea.from_labels([[5]]), None).nodes(data="label")) == {0: 0}
    assert replay(ea.from_labels([[1, 2], [1, 1]]), "paper").nodes[2]["height"] == pytest.approx(
        0.34657359
    )


@every_rule
def test_the_tree_ignores_order_block_names_threads_and_backing(method, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(inputs.overlapping(900, 400, 0)).add_prefix("gene")
    table.iloc[6:, :500] = table.iloc[6:, :5].to_numpy().repeat(100, axis=1)  # many ties
    z = ea.from_labels(table, weights=rng.random(400))
    expected = clades(ea.agglomerate(z, method))
    shuffled = z.isel({dim: rng.permutation(size) for dim, size in z.sizes.items()})
    for threads, variant in zip(
        "1237", (shuffled, z.as_numpy().T, z.chunk(sample=90), z), strict=True
    ):
        monkeypatch.setenv("EATOOLS_NUM_THREADS", threads)
        assert clades(ea.agglomerate(variant, method)) == expected


@every_rule
def test_whole_weights_equal_repeated_samples(method):
    labels, repeats = inputs.prior(80, 5, 3), [2, 1, 3, 0, 1]
    weighted = clades(
        ea.agglomerate(ea.from_labels(labels, weights=np.array(repeats) / 10), method)
    )
    repeated = clades(ea.agglomerate(ea.from_labels(labels.repeat(repeats, axis=0)), method))
    assert [members for _, members in weighted] == [members for _, members in repeated]
    assert [h for h, _ in weighted] == pytest.approx([h for h, _ in repeated], abs=1e-11)


def test_large_whole_weights_cost_no_accuracy():
    weights = [1, *np.random.default_rng(0).integers(1, 60_000, 999)]
    z = ea.from_labels(inputs.overlapping(600, 1000, 0), weights=weights)
    tree = ea.agglomerate(z, "paper")
    root = tree.nodes[tree.graph["root"]]["height"]
    assert root == pytest.approx(float(ea.entropy(z)), abs=1e-9, rel=0)


def test_blocks_as_samples_divides_the_heights():
    table = inputs.dense_features(30, 40, 0)
    whole = clades(ea.agglomerate(ea.from_membership(table), "paper"))
    split = clades(ea.agglomerate(ea.from_membership(table, blocks_as_samples=True), "paper"))
    assert [h * table.any(axis=0).sum() for h, _ in split] == pytest.approx([h for h, _ in whole])


def test_leaves_carry_names_and_coordinates_as_native_values():
    z = ea.from_labels([[1, 1, 2]], elements=["b", 7, "a"]).assign_coords(
        kind=("element", [4, 5, 6])
    )
    tree = ea.agglomerate(z)
    assert [(tree.nodes[i]["label"], tree.nodes[i]["kind"]) for i in range(3)] == [
        ("b", 4),
        (7, 5),
        ("a", 6),
    ]
    values = itertools.chain(*(data.values() for _, data in tree.nodes(data=True)))
    assert {type(value) for value in values} == {str, int, float}


def test_the_input_is_left_unchanged():
    z = ea.from_membership(inputs.sparse_features(100, 50, 0))
    before = z.values.copy()
    ea.agglomerate(z)
    np.testing.assert_array_equal(z.values, before)
