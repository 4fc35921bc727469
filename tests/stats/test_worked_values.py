"""The seven-element example of Fidaner and Cemgil (2013), and the labels on each result."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import eatools as ea

BLOCKS = [
    [{1, 3, 6, 7}, {2}, {4, 5}],
    [{1, 3, 6}, {2, 7}, {4, 5}],
    [{1, 2, 3, 6, 7}, {4, 5}],
]
MEANS = [
    ea.n_blocks,
    ea.size_distribution,
    ea.cumulative_statistic,
    ea.cuot,
    ea.per_element_information,
    ea.entropy,
    ea.entropy_sequence,
    ea.pairwise_occurrence,
    ea.pairwise_entropy,
]


@pytest.fixture
def z():
    return ea.from_blocks(BLOCKS, elements=range(1, 8))


def test_cumulative_statistics(z):
    result = ea.cumulative_statistic(z, per_sample=True)
    assert result.dims == ("sample", "k") and result["k"].values.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert_array_equal(result[:, :5], [[3, 2, 1, 1, 0], [3, 3, 1, 0, 0], [2, 2, 1, 1, 1]])


def test_cuot(z):
    result = ea.cuot(z.isel(sample=0))
    rows = [tuple(row[row > 0]) for row in result.values]
    assert rows == [(1,), (2,), (2, 1), (3, 1), (3, 2), (3, 2, 1), (3, 2, 1, 1)]
    assert result.dims == ("step", "k")
    assert ea.cuot(z, [4, 2])["element"].values.tolist() == [4, 2]


def test_wide_cuot_has_rows_that_sum_to_their_step():
    result = ea.cuot(ea.from_labels(np.random.default_rng(0).integers(3, size=(4, 1100))))
    assert_allclose(result.sum("k"), result["step"])
    assert result.values.flags.writeable


def test_entropies(z):
    assert_allclose(ea.entropy(z, per_sample=True), [0.955700, 1.078992, 0.598270], atol=1e-6)
    for subset, value in [
        ({1, 2, 3, 4}, 0.880592),
        ({1, 3, 6, 7}, 0.187445),
        ({1, 2, 3}, 0.424343),
    ]:
        assert_allclose(ea.entropy(z, subset), value, atol=1e-6)
        assert_allclose(ea.entropy(ea.project(z, subset)), value, atol=1e-6)


def test_entropy_sequences(z):
    given = [0, 0.462098, 0.424343, 0.880592, 0.927617, 0.886441, 0.877654]
    assert_allclose(ea.entropy_sequence(z), given, atol=1e-6)
    order = ea.entropy_order(z)
    assert order.values.tolist() == [1, 3, 6, 7, 2, 4, 5]
    greedy = [0, 0, 0, 0.187445, 0.391138, 0.776509, 0.877654]
    assert_allclose(ea.entropy_sequence(z, order), greedy, atol=1e-6)
    assert ea.entropy_order(z, [5, 2]).values.tolist()[:2] == [5, 2]


def test_grid_holds_every_integer_partition_and_each_cuot_path(z):
    grid = ea.entropy_grid(z)
    assert np.bincount([n for _, n in grid.nodes(data="n")]).tolist() == [0, 1, 2, 3, 5, 7, 11, 15]
    paths = ea.cuot(z, per_sample=True).values
    for path, entropies in zip(paths, ea.entropy_sequence(z, per_sample=True), strict=True):
        shapes = [tuple(int((row > i).sum()) for i in range(int(row[0]))) for row in path]
        assert nx.is_path(grid, shapes)
        assert_allclose([grid.nodes[shape]["entropy"] for shape in shapes], entropies, atol=1e-12)


def test_block_information_sums_to_the_entropy(z):
    weighted = ea.block_information(z).sel(measure="weighted")
    assert_allclose((weighted * ea.size_distribution(z)).sum(), 0.877654, atol=1e-6)


def test_results_carry_units_and_coordinates(z):
    z = z.assign_coords(chain=("sample", [0, 0, 1]), kind=("element", list("aabbccc")))
    for function in (ea.entropy, ea.entropy_sequence, ea.pairwise_entropy):
        assert function(z).attrs["units"] == "nats"
    assert ea.n_blocks(z, per_sample=True).groupby("chain").mean().values.tolist() == [3, 2]
    pairs = ea.pairwise_occurrence(z)
    assert pairs.sel(element=1, other=7) == 2 / 3
    assert pairs["kind"].values.tolist() == list("aabbccc")


@pytest.mark.parametrize("function", MEANS)
def test_storage_dimension_order_and_padding_change_nothing(z, function):
    dense = z.as_numpy()
    padded = xr.concat([dense[:2], dense[2:, :, :2]], "sample", join="outer")
    for same in (dense, z.transpose("block", "element", "sample"), padded):
        xr.testing.assert_allclose(function(same), function(z))


@pytest.mark.parametrize("function", MEANS)
def test_samples_with_no_blocks_give_zeros(function):
    z = xr.DataArray(np.zeros((2, 3, 0), bool), dims=("sample", "element", "block"))
    assert not function(z).any()


def test_subsets_as_masks_and_single_names(z):
    expected = ea.entropy(z, [1, 2, 3])
    mask = z["element"] <= 3
    for subset in (mask, mask.values, mask.to_series()[::-1], pd.Index([3, 2, 1]), range(1, 4)):
        assert ea.entropy(z, subset) == expected
    assert ea.subset_occurrence(ea.from_blocks([[{"ab", "b"}, {"a"}]]), "ab") == 1


def test_describe_follows_the_sample_weights(z):
    table = ea.describe(z.assign_coords(weight=("sample", [0, 1, 3])))
    assert_allclose(table.loc["blocks"], [2.25, np.sqrt(3) / 4, 2, 2, 2, 3, 3])
    assert table.loc["singletons", "max"] == 0
    assert ea.describe(z, per_sample=True)["largest block"].tolist() == [4, 3, 5]
    counted = ea.from_membership(np.array([[2, 0], [1, 3]]), counts=True)
    assert ea.describe(counted).index.tolist() == ["entropy"]


@pytest.mark.parametrize(
    ("file", "options", "root_height"),
    [
        ("dinosaurs.txt", {}, 252.288157),
        ("fungi.txt", {"counts": False}, 35.672381),
        ("fungi.txt", {"counts": True, "recurrence_base": 200}, 1.888952),
    ],
)
def test_entropy_of_real_feature_allocations(reference_data, file, options, root_height):
    z = ea.read_blocks(reference_data / "blocks" / file, **options)
    ends = [ea.entropy(z), ea.entropy_sequence(z)[-1], ea.entropy_order(z)["entropy"][-1]]
    assert_allclose(ends, root_height, atol=1e-6)


def test_a_narrow_cuot_is_the_start_of_the_whole():
    rng = np.random.default_rng(0)
    labels = np.where(rng.random((9, 30)) < 0.1, np.nan, rng.integers(4, size=(9, 30)))
    z = ea.from_labels(labels, missing="absent", weights=rng.random(9))
    np.testing.assert_allclose(ea.cuot(z, max_k=5), ea.cuot(z)[:, :5])
