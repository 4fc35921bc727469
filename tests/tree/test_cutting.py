import copy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import eatools as ea


@pytest.fixture(scope="module")
def seven():
    z = ea.datasets.seven_elements()
    return ea.agglomerate(z.assign_coords(kind=("element", list("xyxzzxy"))), "paper")


def groups(labels):
    labels = pd.Series(labels)
    return {frozenset(group.index) for _, group in labels.groupby(labels)}


def random_linkage(n, seed):
    return hierarchy.linkage(np.random.default_rng(seed).random((n, 2)), "average")


@given(st.integers(2, 25), st.integers(0, 999), st.floats(0, 1))
def test_cut_agrees_with_scipy(n, seed, share):
    matrix = random_linkage(n, seed)
    tree = ea.from_linkage(matrix)
    k = 1 + int(share * (n - 1))
    clusters = ea.cut(tree, k)
    assert groups(clusters) == groups(hierarchy.cut_tree(matrix, k)[:, 0])
    assert clusters.value_counts().sort_index().is_monotonic_decreasing
    assert sorted(set(clusters)) == list(range(1, k + 1))
    for height in (share, matrix[k - 2, 2]):
        expected = hierarchy.fcluster(matrix, height, "distance")
        assert groups(ea.cut(tree, height=height)) == groups(expected)


@pytest.mark.parametrize("k", range(1, 6))
def test_tied_heights_still_give_exactly_k_clusters(k):
    assert ea.cut(ea.agglomerate(ea.from_labels([[1, 1, 1, 2, 2]])), k).nunique() == k


def test_block_names_and_the_order_of_elements_change_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 3, (4, 12)), columns=list("abcdefghijkl"))
    renamed = np.array([rng.permutation(["u", "v", "w"])[row] for row in table.to_numpy()])
    other = pd.DataFrame(renamed, columns=table.columns).iloc[:, rng.permutation(12)]
    first, second = (ea.agglomerate(ea.from_labels(t)) for t in (table, other))
    assert ea.to_newick(first) == ea.to_newick(second)
    for k in range(1, 13):
        assert ea.cut(first, k).to_dict() == ea.cut(second, k).to_dict()
    assert list(ea.cut(second, 2).index) == list(other.columns)


def test_worked_example(seven):
    assert groups(ea.cut(seven, height=0)) == set(map(frozenset, [{1, 3, 6}, {4, 5}, {2}, {7}]))
    assert ea.cut(seven, 2).to_dict() == {1: 1, 2: 1, 3: 1, 4: 2, 5: 2, 6: 1, 7: 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either k"),
        ({"k": 2, "height": 0.1}, "either k"),
        ({"k": 0}, "from 1 to 7"),
        ({"k": 8}, "from 1 to 7"),
        ({"k": 0.5}, "whole number"),
        ({"height": -1}, "at least 0"),
        ({"height": np.nan}, "finite"),
    ],
)
def test_bad_cut(seven, arguments, message):
    with pytest.raises(ValueError, match=message):
        ea.cut(seven, **arguments)


def test_collapse_makes_zero_entropy_groups_leaves(seven):
    before = copy.deepcopy(seven)
    small = ea.collapse(seven)
    assert [small.nodes[leaf]["label"] for leaf in range(4)] == ["1, 3, 6", 2, "4, 5", 7]
    assert small.nodes[0]["members"] == (1, 3, 6)
    assert (small.nodes[0]["size"], small.nodes[0]["kind"]) == (3, "x")
    assert small.graph["root"] == 6
    np.testing.assert_array_equal(ea.to_linkage(small)[:, 2], ea.to_linkage(seven)[3:, 2])
    small.nodes[6]["height"] = 9
    assert nx.utils.graphs_equal(seven, before)


def test_collapse_counts_classes(seven):
    small = ea.collapse(seven, max_size=4, labels="kind")
    assert sorted(map(str, ea.leaves(small))) == ["2", "2 z", "3 x, 1 y"]
    assert "kind" not in small.nodes[0]
    assert small.nodes[0]["height"] == pytest.approx(0.187445, abs=1e-6)
    assert sorted(ea.collapse(small, k=1).nodes[0]["members"]) == list(range(1, 8))


def test_collapsed_leaves_have_distinct_names():
    matrix = [[0, 1, 0, 2], [2, 3, 0, 2], [5, 6, 1, 4], [4, 7, 2, 5]]
    tree = ea.from_linkage(matrix, ["a", "b", "c", "d", "2 x"])
    assert sorted(ea.leaves(ea.collapse(tree, labels=["x"] * 5))) == ["2 x", "2 x (2)", "2 x (3)"]


@given(st.integers(2, 25), st.integers(0, 999), st.integers(1, 25))
def test_collapse_takes_the_largest_clades_that_fit(n, seed, limit):
    small = ea.collapse(ea.from_linkage(random_linkage(n, seed)), max_size=limit)
    assert nx.is_arborescence(small)
    members = []
    for node, data in small.nodes.data():
        assert (data["size"] <= limit) == (small.out_degree(node) == 0)
        members += data.get("members", ())
    assert sorted(members) == list(range(n))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("colour", "no coordinate 'colour', only 'kind'"),
        (["x"], "1 labels for 7 elements"),
        (pd.Series(list("abcdefg")), "no entry for 7"),
        (pd.Series(["a", "b"], [1, 1]), "twice: 1"),
    ],
)
def test_bad_labels(seven, labels, message):
    with pytest.raises(ValueError, match=message):
        ea.collapse(seven, labels=labels)


def test_labels_are_matched_by_name(seven):
    backwards = pd.Series(list("xyxzzxy"), range(1, 8))[::-1]
    for labels in (backwards, backwards.to_dict(), backwards.to_xarray()):
        assert ea.collapse(seven, labels=labels).nodes[0]["label"] == "3 x"


def test_subtree_is_the_smallest_clade(seven):
    part = ea.subtree(seven, [7, 3])
    assert [part.nodes[leaf]["label"] for leaf in range(4)] == [1, 3, 6, 7]
    assert part.nodes[part.graph["root"]]["height"] == pytest.approx(0.187445, abs=1e-6)
    assert ea.leaves(ea.subtree(seven, [2])) == [2]
    with pytest.raises(ValueError, match="no leaf named 9"):
        ea.subtree(seven, [1, 9])


def test_a_clade_cut_out_with_networkx_is_a_tree_too(seven):
    node = next(node for node, size in seven.nodes(data="size") if size == 4)
    part = seven.subgraph({node, *nx.descendants(seven, node)})
    assert ea.leaves(part) == ea.leaves(seven, node)
    assert ea.to_newick(part) == ea.to_newick(ea.subtree(seven, [7, 3]))
    with pytest.raises(ValueError, match="no node 99"):
        ea.leaves(seven, 99)


def test_a_deep_ladder():
    n = 5000
    steps = np.arange(1, n)
    tree = ea.from_linkage(np.c_[np.r_[0, steps[:-1] + n - 1], steps, steps, steps + 1])
    assert ea.leaves(tree) == list(range(n))
    assert ea.cut(tree, 3).value_counts().to_dict() == {1: n - 2, 2: 1, 3: 1}
    assert len(ea.collapse(tree, max_size=10)) == 2 * (n - 9) - 1
    assert len(ea.subtree(tree, [0, 3999])) == 7999


def strangers():
    """Four pairs and four lone elements, none of which ever meet."""
    labels = [[1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8]]
    return ea.agglomerate(ea.from_labels(labels, elements=list("abcdefghijkl")))


def test_collapsing_by_size_keeps_apart_groups_that_never_meet():
    small = ea.collapse(strangers(), max_size=4)
    assert sorted(ea.leaves(small)) == ["a, b", "c, d", "e, f", "g, h", "i", "j", "k", "l"]


def test_collapsing_to_fewer_clusters_than_never_meet_warns_as_cut_does():
    with pytest.warns(UserWarning, match="8 groups that never meet.* 3 clusters") as caught:
        assert len(ea.leaves(ea.collapse(strangers(), k=3))) == 3
    assert caught[0].filename == __file__


def test_the_only_clade_of_groups_that_never_meet_is_the_whole_tree():
    tree = strangers()
    assert ea.leaves(ea.subtree(tree, ["a", "c"])) == ea.leaves(tree)
    assert ea.leaves(ea.subtree(tree, ["a", "b"])) == ["a", "b"]


def test_outliers_are_not_named_as_a_class():
    tree = ea.agglomerate(ea.from_labels([[1, 1, 1, 2, 3], [1, 1, 1, 2, 3], [1] * 5]))
    clusters = ea.cut(tree, min_size=2)
    assert ea.leaves(ea.collapse(tree, k=1, labels=clusters)) == ["3 in class 1, 2 unclustered"]
    assert clusters.tolist() == [1, 1, 1, 0, 0]


def test_the_highest_merges_are_undone_whatever_the_order_of_a_linkage():
    tree = ea.from_linkage([[0, 1, 5, 2], [2, 3, 0.1, 2], [4, 5, 6, 4]])
    assert ea.cut(tree, k=3).tolist() == ea.cut(tree, height=1).tolist() == [2, 3, 1, 1]
    assert ea.leaves(ea.collapse(tree, k=3)) == [0, 1, "2, 3"]
