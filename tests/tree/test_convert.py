import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import eatools as ea


@given(st.integers(2, 30), st.integers(0, 999), st.sampled_from(["single", "average", "ward"]))
def test_linkage_round_trip(n, seed, method):
    matrix = hierarchy.linkage(np.random.default_rng(seed).integers(0, 4, (n, 2)), method)
    tree = ea.from_linkage(matrix)
    assert nx.is_arborescence(tree)
    np.testing.assert_array_equal(ea.to_linkage(tree), matrix)
    assert ea.leaves(tree) == hierarchy.leaves_list(matrix).tolist()


def test_scipy_accepts_our_trees():
    matrix = ea.to_linkage(ea.agglomerate(ea.datasets.seven_elements(), "paper"))
    assert hierarchy.is_valid_linkage(matrix, throw=True)
    np.testing.assert_allclose(matrix[:, 2], [0, 0, 0, 0.187445, 0.391138, 0.877654], atol=1e-6)


def test_frame_has_a_row_for_each_node():
    elements = pd.DataFrame({"age": [3, 4, 5], "wild": [True, False, True]}, index=[10, 20, 30])
    frame = ea.to_frame(ea.from_linkage([[0, 2, 0.25, 2], [1, 3, 1, 3]], elements))
    assert list(frame.columns) == ["label", "parent", "height", "length", "size", "age", "wild"]
    assert repr(frame["label"].tolist()) == "[10, 20, 30, None, None]"
    assert frame["parent"].tolist() == [3, 4, 3, 4, pd.NA]
    assert frame["length"].tolist()[:4] == [0.25, 1, 0.25, 0.75]
    assert frame["size"].tolist() == [1, 1, 1, 2, 3]
    assert (frame["age"].dtype, frame["wild"].dtype) == ("Int64", "boolean")


def test_one_leaf():
    tree = ea.from_linkage(np.empty((0, 4)), ["a"])
    assert ea.to_linkage(tree).shape == (0, 4)
    assert ea.to_frame(tree)["label"].tolist() == ea.leaves(tree) == ["a"]
    assert ea.cut(tree, 1).to_dict() == {"a": 1}


@pytest.mark.parametrize(
    ("matrix", "elements", "message"),
    [
        ([[0, 1, 1]], None, "4 columns"),
        ([[0, 1, np.nan, 2]], None, "row 0 .* missing"),
        ([[0, 2, 1, 2]], None, "no element or earlier merge"),
        ([[0, 0.5, 1, 2]], None, "no element or earlier merge"),
        ([[0, 1, 1, 2], [0, 2, 2, 2]], None, "row 1 .* already merged"),
        ([[0, 1, -1, 2]], None, "negative"),
        ([[0, 1, 2, 2], [2, 3, 1, 3]], None, "row 1 .* lower than"),
        ([[0, 1, 1, 2]], ["a"], "2 elements, but there are 1 names"),
        ([[0, 1, 1, 2]], ["a", "a"], "repeat: 'a'"),
    ],
)
def test_bad_linkage(matrix, elements, message):
    with pytest.raises(ValueError, match=message):
        ea.from_linkage(matrix, elements)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda tree: tree.clear(), "empty"),
        (lambda tree: tree.remove_node(0), "node 3 has 1"),
        (lambda tree: tree.remove_node(4), "2 roots"),
        (lambda tree: tree.add_edges_from([(5, 0), (5, 4)]), "two parents"),
        (lambda tree: tree.add_edges_from([(0, 4), (0, 1)]), "not a tree"),
        (lambda tree: tree.add_node("x"), "whole numbers"),
        (lambda tree: tree.nodes[1].pop("label"), "node 1 .* no 'label'"),
        (lambda tree: tree.nodes[3].pop("height"), "node 3 .* no 'height'"),
        (lambda tree: tree.nodes[3].update(height=None), "node 3 has no finite height"),
        (lambda tree: tree.edges[3, 0].clear(), "above node 0 has no 'length'"),
    ],
)
def test_a_graph_that_is_no_tree_is_refused(damage, message):
    tree = ea.from_linkage([[0, 2, 0.25, 2], [1, 3, 1, 3]])
    damage(tree)
    with pytest.raises(ValueError, match=message):
        ea.to_frame(tree)


def test_a_sample_array_is_not_a_tree():
    with pytest.raises(TypeError, match="agglomerate"):
        ea.cut(ea.datasets.seven_elements(), 2)
