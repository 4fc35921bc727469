import datetime as dt

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import eatools as ea
from eatools.tree.build import build_tree


def test_the_graph_follows_the_merges():
    tree = build_tree(
        [[2, 0], [1, 3]], [0.25, 1.0], list("abc"), measures={"cooccurrence": [1, 1, 1, 0.5, 0]}
    )
    assert type(tree) is nx.DiGraph
    assert tree.graph == {"root": 4, "method": "linkage"}
    assert tree.nodes[1] == {"label": "b", "height": 0.0, "size": 1, "cooccurrence": 1.0}
    assert tree.nodes[3] == {"height": 0.25, "size": 2, "cooccurrence": 0.5}
    edges = [(3, 2, 0.25), (3, 0, 0.25), (4, 1, 1.0), (4, 3, 0.75)]
    assert list(tree.edges(data="length")) == edges


def test_the_graph_is_as_networkx_itself_would_build_it():
    tree = build_tree([[2, 0], [1, 3]], [0.25, 1.0], list("abc"))
    assert nx.utils.graphs_equal(tree, tree.copy()) and tree.pred == tree.copy().pred
    tree.edges[4, 3]["length"] = 2
    tree.remove_node(0)
    assert tree.pred[3][4] == {"length": 2} and list(tree[3]) == [2]


def test_one_element():
    tree = build_tree(np.empty((0, 2), int), [], ["only"])
    assert dict(tree.nodes.data()) == {0: {"label": "only", "height": 0.0, "size": 1}}
    assert tree.graph["root"] == 0


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array(["x", "y"]), ["x", "y"]),
        (np.array([True, False]), [True, False]),
        (np.array([np.int8(1), np.str_("y")], dtype=object), [1, "y"]),
        (np.array(["2020-01-02", "NaT"], "datetime64[ns]"), [dt.datetime(2020, 1, 2), None]),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        (pd.array([1, None], dtype="Int64"), [1, None]),
        (pd.Categorical(["u", "v"]), ["u", "v"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]), [("a", 1), ("a", 2)]),
    ],
)
def test_attributes_are_native_values(values, expected):
    tree = build_tree([[0, 1]], np.float32([1]), np.arange(2), leaf_data={"x": values})
    assert repr([tree.nodes[leaf]["x"] for leaf in (0, 1)]) == repr(expected)
    assert type(tree.nodes[0]["label"]) is int
    assert type(tree.nodes[2]["height"]) is float


def test_a_coordinate_with_one_of_our_names_is_kept():
    mine = {"height": [170, 180], "size": ["S", "L"], "element_size": [1, 2], "support": [3, 4]}
    tree = build_tree([[0, 1]], [0.5], ["a", "b"], leaf_data=mine)
    assert tree.nodes[1] == {
        "label": "b",
        "height": 0.0,
        "size": 1,
        "element_height": 180,
        "element_element_size": "L",
        "element_size": 2,
        "element_support": 4,
    }
    assert ea.to_newick(tree) == "(a:0.5,b:0.5);"


def test_a_coordinate_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="'x' has 1 values for 2 elements"):
        build_tree([[0, 1]], [0.5], ["a", "b"], leaf_data={"x": [1]})
