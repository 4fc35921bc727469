"""An argument that carries names is matched by them, and one that cannot be meant is refused."""

from io import StringIO

import pandas as pd
import pytest
import xarray as xr

import eatools as ea

LABELS = [[1, 1, 2], [1, 2, 2], [1, 2, 3]]
MEMBERSHIP = pd.DataFrame([[1, 0, 1], [1, 1, 0]], list("ab"), list("xyz"))


@pytest.mark.parametrize(
    "weights",
    [
        {7: 3, 6: 2, 5: 1},
        pd.Series([3, 2, 1], [7, 6, 5]),
        xr.DataArray([3, 2, 1], {"sample": [7, 6, 5]}),
        xr.DataArray([1, 2, 3], dims="sample"),
    ],
)
def test_sample_weights(weights):
    z = ea.from_labels(pd.DataFrame(LABELS, [5, 6, 7]), weights=weights)
    assert z["weight"].values.tolist() == [1, 2, 3]


def test_weights_by_chain_and_draw():
    index = pd.MultiIndex.from_tuples([(0, 0), (0, 1), (1, 0)], names=["chain", "draw"])
    z = ea.from_labels(pd.DataFrame(LABELS, index), weights=pd.Series([1, 2, 3], index)[::-1])
    assert z["weight"].values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "weights",
    [
        xr.DataArray([3, 2, 1], {"block": list("zyx")}),
        xr.DataArray([[3], [2], [1]], {"block": list("zyx")}, ("block", "sample")),
        pd.DataFrame([[3, 2, 1]], columns=list("zyx")),
        pd.DataFrame([[1, 2, 3]]),
    ],
)
def test_block_weights_of_a_table(weights):
    z = ea.from_membership(MEMBERSHIP, block_weights=weights)
    assert z["block_weight"].values.tolist() == [[1, 2, 3]]


def test_block_weights_of_named_samples():
    samples = {"s": [{"a"}, {"b"}], "t": [{"a"}, {"a", "b"}]}
    z = ea.from_blocks(samples, block_weights={"t": [3, 4], "s": [1, 2]})
    assert z["block_weight"].values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="block_weights has no entry for 's'"):
        ea.from_blocks(samples, block_weights={"t": [3, 4], "u": [1, 2]})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"noise": True}, TypeError, "such as -1"),
        ({"noise": [1, -1]}, TypeError, "one label"),
        ({"noise": "singleton"}, ValueError, "Pass noise=-1"),
        ({"noise": -1, "elements": set("abcd")}, TypeError, "a set has no order"),
    ],
)
def test_arguments_that_cannot_be_meant(options, error, message):
    with pytest.raises(error, match=message):
        ea.from_labels([[1, 1, -1, -1]], **options)


DRAWS = "chain,draw,a,b,c\n0,0,1,1,2\n0,1,1,2,2\n1,0,1,2,3\n"


def test_a_table_in_memory_gives_what_its_file_gives():
    expected = ea.read_labels(StringIO(DRAWS))
    frame = pd.read_csv(StringIO(DRAWS))
    for table in (frame, pd.read_csv(StringIO(frame.to_csv()))):
        z = ea.from_labels(table)
        assert ea.to_labels(z).to_dict() == ea.to_labels(expected).to_dict()
        assert (z["chain"].values.tolist(), z["draw"].values.tolist()) == ([0, 0, 1], [0, 1, 0])
    assert ea.from_labels(frame, elements=frame.columns).sizes["element"] == 5


def test_a_column_of_weights_is_asked_about():
    frame = pd.DataFrame(LABELS).assign(weight=[1, 2, 5])
    with pytest.raises(ValueError, match="weights or an element"):
        ea.from_labels(frame)
    assert ea.from_labels(frame, weights=frame.pop("weight"))["weight"].values.tolist() == [1, 2, 5]


@pytest.mark.parametrize("kind", [int, float])
def test_a_column_read_as_text_keeps_its_clusters(kind):
    frame = pd.DataFrame(LABELS).astype(kind)
    found = ea.pairwise_occurrence(ea.from_labels(frame.astype({0: str})))
    xr.testing.assert_equal(found, ea.pairwise_occurrence(ea.from_labels(frame)))


def test_lists_of_named_rows_and_tables_are_matched_by_name():
    z = ea.from_labels([{"a": 1, "b": 1, "c": 2}, {"c": 1, "b": 2, "a": 2}])
    assert ea.subset_occurrence(z, ["a", "b"]) == 1
    table = pd.DataFrame({"x": [1, 1, 0], "y": [0, 0, 1]}, list("abc"))
    z = ea.from_membership([table, table[::-1], table.iloc[::-1, :1]])
    assert ea.subset_occurrence(z, ["a", "b"]) == 1
    with pytest.raises(ValueError, match="different elements: 'c'"):
        ea.from_membership([table, table[:2]])


@pytest.mark.parametrize("function", [ea.sample_mixture, ea.from_values, ea.embedding.tsne])
def test_numbered_classes_are_not_taken_for_a_feature(function):
    data = ea.datasets.three_clusters()
    with pytest.raises(ValueError, match="column named 'class'"):
        function(data.assign(**{"class": pd.factorize(data["class"])[0]}))


def test_a_dict_of_clusterings():
    run = pd.Series([1, 1, 2], list("abc"))
    z = ea.from_labels({"first": run, "second": run[::-1]})
    assert z["sample"].values.tolist() == ["first", "second"]
    assert ea.subset_occurrence(z, ["a", "b"]) == 1


def test_a_table_of_labels_keeps_chains_and_weights():
    z = ea.read_labels(StringIO(DRAWS), weights=[1, 2, 5])
    table = ea.to_labels(z)
    for back in (ea.from_labels(table), ea.read_labels(StringIO(table.to_csv()), weights="weight")):
        xr.testing.assert_equal(back, z)
