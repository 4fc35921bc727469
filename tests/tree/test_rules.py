"""What the rules say of data whose right answer is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import eatools as ea
from benchmarks import inputs
from tests.tree.definitions import clades

truthful = pytest.mark.parametrize("method", [None, "average"])


def sizes(labels):
    return labels.value_counts().sort_index().tolist()


def heights(z, method=None):
    return ea.to_linkage(ea.agglomerate(z, method))[:, 2]


@truthful
def test_a_rare_cluster_is_not_swallowed(method):
    z = ea.from_labels([[0] * 100 + [1] * 50 + [2] * 10, [0] * 150 + [2] * 10])
    assert sizes(ea.cut(ea.agglomerate(z, method), 2)) == [150, 10]
    assert sizes(ea.cut(ea.agglomerate(z, "paper"), 2)) == [110, 50]


@truthful
def test_a_large_tight_group_takes_in_no_strangers(method):
    traded = np.repeat([1, 2], 200) ^ 3 * (np.random.default_rng(0).random((200, 400)) < 0.05)
    z = ea.from_labels(np.pad(traded, ((0, 0), (2000, 0))))
    assert sizes(ea.cut(ea.agglomerate(z, method), 3)) == [2000, 200, 200]
    assert sizes(ea.cut(ea.agglomerate(z, "paper"), 3))[0] > 2000


def test_setosa_stands_alone():
    run = ea.experiments.iris(method=None)
    labels = ea.cut(run.tree, 2)
    assert pd.crosstab(labels, run.classes).values.tolist() == [[0, 50, 50], [50, 0, 0]]


def test_sister_sets_share_members():
    rng = np.random.default_rng(0)
    sets = rng.random((60, 400)) < rng.choice([0.005, 0.02, 0.2], (60, 1))
    sets[np.arange(60), rng.integers(400, size=60)] = True

    def strangers(method):
        pairs = [(h, list(s)) for h, s in clades(ea.agglomerate(z, method)) if len(s) == 2]
        return sum(not sets[pair].all(axis=0).any() for h, pair in pairs if method or h < 1)

    z = ea.from_membership(sets)
    assert strangers(None) == 0 < strangers("paper")


def test_the_default_suits_the_samples():
    z = ea.from_labels([[1, 1, 2], [1, 2, 2]])
    partial = ea.from_labels([[1, 1, None], [1, 2, 2]], missing="unobserved")
    found = [
        ea.agglomerate(array).graph["method"]
        for array in (z, z.where(z["sample"] == 0), partial, ea.from_blocks([[{1, 2}, {2, 3}]]))
    ]
    assert found == ["normalized", "normalized", "average", "average"]
    with pytest.raises(ValueError, match=r'unobserved.*method="average"'):
        ea.agglomerate(partial, "paper")
    with pytest.raises(ValueError, match="method must be one of 'normalized', 'average', 'paper'"):
        ea.agglomerate(z, "ward")


def test_seven_elements():
    # Element 7 is as near to 2 as to {1, 3, 6}; by the tie rule it joins 2.
    z = ea.datasets.seven_elements()
    assert heights(z) == pytest.approx([0, 0, 0, 1 / 3, 0.443853, 1], abs=1e-6)
    assert heights(z, "average") == pytest.approx([0, 0, 0, 1 / 3, 0.5, 1])
    nudged = z.assign_coords(weight=("sample", [1 + 1e-8, 1, 1]))
    assert heights(nudged)[4] == pytest.approx(0.481976, abs=1e-6)
    assert heights(nudged, "average")[4] == pytest.approx(0.583333, abs=1e-6)


def test_worked_values_with_unobserved_elements():
    rows = [[1, 1, 2, None], [1, 1, None, 2], [1, 2, 2, 2], [None, 1, 2, 2]]
    tree = ea.agglomerate(ea.from_labels(rows, missing="unobserved"))
    assert ea.to_linkage(tree)[:, 2] == pytest.approx([0, 1 / 3, 0.8])
    assert tree.nodes[6]["entropy"] == pytest.approx(0.611788, abs=1e-6)


@pytest.mark.parametrize(
    ("method", "last", "total"),
    [
        (None, [0.360312, 0.367045, 0.692155], 24.669983),
        ("average", [0.530648, 0.600533, 0.799885], 32.483993),
    ],
)
def test_iris_draws(reference_data, method, last, total):
    found = heights(ea.read_labels(reference_data / "labels/iris_draws.csv.gz"), method)
    assert [found[0], *found[-3:], found.sum()] == pytest.approx([0.038, *last, total], abs=1e-6)


def test_dinosaurs(reference_data):
    found = heights(ea.read_blocks(reference_data / "blocks/dinosaurs.txt"))
    assert found[[0, -1]] == pytest.approx([0.250399, 0.929135], abs=1e-6)


@pytest.mark.parametrize("generator", [inputs.overlapping, inputs.prior, inputs.small_blocks])
def test_average_is_scipys(generator):
    labels, weights = generator(500, 200, 0), inputs.sample_weights(200, 0)  # so that none tie
    theirs = hierarchy.linkage(pdist(labels.T, "hamming", w=weights), "average")
    ours = ea.to_linkage(ea.agglomerate(ea.from_labels(labels, weights=weights), "average"))
    np.testing.assert_allclose(hierarchy.cophenet(ours), hierarchy.cophenet(theirs), atol=1e-10)


def test_average_joins_two_sets_at_their_dice_distance():
    sets = inputs.dense_features(40, 300, 0)
    dice = squareform(pdist(sets, "dice"))
    pairs = [(h, s) for h, s in clades(ea.agglomerate(ea.from_membership(sets))) if len(s) == 2]
    assert pairs and all(height == pytest.approx(dice[tuple(pair)]) for height, pair in pairs)


def test_a_normalized_merge_below_a_half_lowers_the_expected_vi():
    z = ea.from_labels(inputs.overlapping(60, 40, 0))
    tree = ea.agglomerate(z)
    k = ea.cut(tree).max()
    losses = [float(ea.expected_loss(z, ea.cut(tree, more))) for more in range(60, k - 2, -1)]
    assert (np.diff(losses) < 1e-12).tolist() == [True] * (60 - k) + [False]


def test_normalized_costs_keep_their_digits_beside_a_large_clade():
    labels = np.zeros((300, 20_002), int)
    labels[:100, -2], labels[50:250, -1] = 1, 1
    a, g = 20_001, lambda c: np.log1p(c) + c * np.log1p(1 / c)
    overlap = 50 * g(a - 1) + 50 * g(1) + 50 * g(a)
    assert heights(ea.from_labels(labels))[-1] == pytest.approx(1 - overlap / 300 / g(a), abs=1e-10)


@pytest.mark.parametrize("scale", [1, 0.37])
def test_average_tells_rare_elements_apart_beside_abundant_ones(scale):
    reads = np.array([[1e7, 5e6, 3e6], [1, 2, 0], [1, 3, 0], [0, 0, 2], [0, 1, 2]]) * scale
    found = heights(ea.from_membership(reads, counts=True))
    assert found[:3] == pytest.approx([1 / 15, 1 / 9, 19 / 24], abs=1e-10)


def test_average_tells_elements_apart_that_only_light_blocks_hold():
    sets = np.array([[1, 0, 0], [0, 1, 1], [0, 1, 0]], bool)
    found = heights(ea.from_membership(sets, block_weights=[1e9, 1e-8, 3e-8]))
    assert found == pytest.approx([0.6, 1], abs=1e-10)


def test_a_sample_without_weight_observes_nothing():
    rows = [[1, 1, 2, 3], [1, 1, None, None]]
    assert heights(ea.from_labels(rows, missing="unobserved", weights=[0, 1])).tolist() == [0, 1, 1]


def test_pruning_keeps_apart_what_was_never_observed_together():
    z = ea.from_labels([[1, 1, None, None], [None, None, 1, 1]] * 2, missing="unobserved")
    assert ea.prune(z).tolist() == [1, 1, 2, 2]


def test_groups_that_never_meet_get_no_support():
    z = ea.from_labels([np.repeat([0, 1, 2, 3], [30, 5, 3, 2])] * 4)
    nodes = ea.to_frame(ea.bootstrap(z, replicates=10)).query("size > 1")
    assert nodes["support"].isna().tolist() == (nodes["height"] == 1).tolist()
    assert (nodes["height"] == 1).sum() == 3


def test_the_bootstrap_follows_the_trees_method():
    z = ea.from_labels([[0] * 100 + [1] * 50 + [2] * 10, [0] * 150 + [2] * 10] * 30)
    for method, size in ((None, 150), ("paper", 110)):
        nodes = ea.to_frame(ea.bootstrap(z, ea.agglomerate(z, method), replicates=10))
        assert nodes.query(f"size == {size}")["support"].item() > 0.3


@pytest.mark.parametrize("never_meet", [False, True])
def test_outliers_do_not_use_up_the_clusters(never_meet):
    rows = [[0] * 8 + [1] * 6 + [2, 3, 4, 5]] * 8 + [[0] * 14 + [2, 3, 4, 5]]
    tree = ea.agglomerate(ea.from_labels(rows if never_meet else [*rows, [0] * 18]))
    expected = [1] * 8 + [2] * 6 + [0] * 4
    assert ea.cut(tree, 2, min_size=5).tolist() == ea.cut(tree, min_size=5).tolist() == expected
    assert ea.cut(tree).tolist()[:14] == expected[:14] and ea.cut(tree).max() == 6
    with pytest.raises(ValueError, match="no cut has 3 clusters that large, only up to 2"):
        ea.cut(tree, 3, min_size=5)


def test_outliers_that_never_meet_are_no_cluster_together():
    tree = ea.agglomerate(ea.from_labels([1, 1, 1, 2, 3, 4, 5, 6, 6]))
    assert ea.cut(tree, 2, min_size=2).tolist() == [1, 1, 1, 0, 0, 0, 0, 2, 2]


def test_a_cut_that_must_join_strangers_says_so():
    tree = ea.agglomerate(ea.from_labels([1, 1, 2, 2, 3, 3]))
    with pytest.warns(UserWarning, match="3 groups that never meet"):
        assert ea.cut(tree, 2).max() == 2


def test_leaves_keep_times_with_a_zone():
    times = pd.date_range("2020-01-01", periods=3, tz="Europe/Paris")
    tree = ea.agglomerate(ea.from_labels([[1, 1, 2]]).assign_coords(when=("element", times)))
    assert [tree.nodes[leaf]["when"] for leaf in range(3)] == times.tolist()
