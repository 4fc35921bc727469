import datetime as dt
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eatools as ea
from eatools.io.graphml import graph_to_graphml

VERSION_1 = Path(__file__).with_name("tree_v1.graphml")

SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(st.characters() | st.sampled_from("\r\n\t <&\x00\ud800"), max_size=4),
    st.binary(max_size=2),
    st.dates(),
    st.datetimes().map(lambda time: time.replace(fold=0)),
    st.timedeltas(),
)
VALUES = SCALARS | st.tuples(SCALARS, SCALARS)


def spelt(tree):
    """Everything about a tree, types and order included."""
    nodes = [(node, sorted(data.items())) for node, data in tree.nodes.data()]
    return repr((type(tree), sorted(tree.graph.items()), nodes, list(tree.edges.data())))


def example():
    about = {"class": ["x", None, "<y>"], "height": [1.5, 2, 3], "wild": [True, False, True]}
    elements = pd.DataFrame(about, index=pd.Index([7, "007", "Côte d'Ivoire"], dtype=object))
    tree = ea.from_linkage([[2, 0, 0.1, 2], [1, 3, 0.1 + 0.2, 3]], elements)
    tree.nodes[1]["class"] = None
    tree.nodes[3]["support"] = 0.9
    return tree


def round_trip(tree, folder):
    ea.write_tree(tree, folder / "tree.graphml")
    return ea.read_tree(folder / "tree.graphml")


@given(labels=st.tuples(VALUES, VALUES, VALUES), name=st.text(max_size=3), value=VALUES)
def test_any_values_come_back_exactly(tmp_path_factory, labels, name, value):
    tree = example()
    for leaf, label in enumerate(labels):
        tree.nodes[leaf]["label"] = label
    tree.nodes[0][name] = tree.edges[3, 0][name] = tree.graph[name] = value
    folder = tmp_path_factory.getbasetemp()
    assert spelt(round_trip(tree, folder)) == spelt(tree)
    assert len(nx.read_graphml(folder / "tree.graphml")) == 5


@pytest.mark.parametrize(
    "value",
    [
        pd.Interval(1, 2.5),
        pd.Period("2020-03"),
        Decimal("1.10"),
        dt.time(1, 2),
        dt.datetime(2020, 1, 1, tzinfo=dt.UTC),
        [1, {"a": (None,)}],
        2**70,
    ],
)
def test_rarer_types(tmp_path, value):
    tree = example()
    tree.nodes[0]["eatools_exact"] = tree.nodes[0]["other"] = value
    assert spelt(round_trip(tree, tmp_path)) == spelt(tree)


def test_numpy_values_become_native_and_unknown_types_text(tmp_path):
    tree = example()
    tree.nodes[0].update(a=np.str_("x"), b=np.True_, c=np.float32(0.5), d=Fraction(1, 3))
    with pytest.warns(UserWarning, match="Fraction only as text"):
        read = round_trip(tree, tmp_path)
    assert repr([read.nodes[0][key] for key in "abcd"]) == "['x', True, 0.5, '1/3']"


def test_real_collapsed_single_and_deep_trees(tmp_path):
    seven = ea.agglomerate(ea.datasets.seven_elements())
    steps = np.arange(1, 5000)
    ladder = ea.from_linkage(np.c_[np.r_[0, steps[:-1] + 4999], steps, steps / 7, steps + 1])
    for tree in (seven, ea.collapse(seven), ea.subtree(seven, [2]), ladder):
        assert spelt(round_trip(tree, tmp_path)) == spelt(tree)


def test_networkx_reads_our_file(tmp_path):
    ea.write_tree(example(), tmp_path / "tree.graphml")
    read = nx.read_graphml(tmp_path / "tree.graphml", node_type=int)
    assert list(read.edges.data()) == list(example().edges.data())
    assert read.nodes[2] == example().nodes[2]
    assert read.nodes[3] == {"height": 0.1, "size": 2, "support": 0.9}
    assert (read.nodes[0]["label"], read.graph["root"]) == ("7", 4)


def test_we_read_a_file_from_networkx(tmp_path):
    tree = ea.agglomerate(ea.datasets.seven_elements())
    nx.write_graphml(tree, tmp_path / "tree.graphml")
    assert spelt(ea.read_tree(tmp_path / "tree.graphml")) == spelt(tree)


def test_any_directed_graph_can_be_written():
    graph = nx.DiGraph([('a"<', "b\n"), ("b\n", 'a"<')])
    assert list(nx.parse_graphml(graph_to_graphml(graph)).edges) == list(graph.edges)
    with pytest.raises(ValueError, match="write alike"):
        graph_to_graphml(nx.DiGraph([(1, "1")]))


def test_format_version_1_still_reads():
    tree = example()
    tree.graph["height_name"] = "height"  # how version 1 marks a tree from a linkage matrix
    assert spelt(ea.read_tree(VERSION_1)) == spelt(tree)


def test_a_tree_of_version_1_is_the_papers_and_keeps_the_users_values(tmp_path):
    tree = ea.read_tree(VERSION_1.parent / "data" / "version_1_entropy.graphml")
    assert (tree.graph["method"], tree.graph["own_method"]) == ("paper", "mine")
    assert [tree.nodes[leaf]["element_entropy"] for leaf in range(3)] == [7.5, 8.5, 9.5]
    entropies = [0, 0, 0, np.log(2) / 2, np.log(3) - 2 / 3 * np.log(2)]
    assert [entropy for _, entropy in tree.nodes.data("entropy")] == pytest.approx(entropies)
    values = [(1, ("a", None)), [[1], []], frozenset([2]), {"k": b"\0"}, dt.datetime(2020, 1, 2, 3)]
    values += [dt.date(2020, 1, 2), dt.time(1, 2), dt.timedelta(1, 2, 3), Decimal("1.10")]
    values += [pd.Interval(1, 2.5), pd.Period("2020-03")]
    assert repr(tree.graph["values"]) == repr(values)
    assert spelt(round_trip(tree, tmp_path)) == spelt(tree)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    whole = VERSION_1.read_bytes().rstrip()
    for length in range(0, len(whole), 37):
        (tmp_path / "cut.graphml").write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cut short"):
            ea.read_tree(tmp_path / "cut.graphml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('d2">1<', 'd2">3<', "version 3.*upgrade"),
        ('source="4" target="1"', 'source="3" target="1"', "node 3 has 3"),
        ('node id="0"', 'node id="n0"', "numbered"),
        (">0.9<", ">high<", "high"),
        ('"dict"', '"pickle"', "'pickle' is missing"),
    ],
)
def test_a_changed_file_gets_a_clear_error(tmp_path, old, new, message):
    text = VERSION_1.read_text("utf-8")
    assert old in text
    (tmp_path / "tree.graphml").write_text(text.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=f"tree.graphml.*{message}"):
        ea.read_tree(tmp_path / "tree.graphml")
