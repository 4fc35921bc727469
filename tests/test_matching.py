"""Labels and tables are matched to rows by one rule, whichever function takes them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import eatools as ea
from eatools._labels import aligned, split_labels

NAMED = pd.DataFrame({"x": [0.0, 1, 2]}, list("abc"))
LABELS = pd.Series({"c": 3, "extra": 9, "a": 1, "b": 2})


@pytest.mark.parametrize(
    "labels",
    [
        LABELS,
        LABELS.to_dict(),
        LABELS.to_frame(),
        xr.DataArray(LABELS),
        [1, 2, 3],
        [[1], [2], [3]],
        xr.DataArray([1, 2, 3]),
    ],
)
def test_named_labels_go_by_name_and_others_by_position(labels):
    assert split_labels(NAMED, labels)[1].to_dict() == {"a": 1, "b": 2, "c": 3}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9) | st.text("abc", min_size=1), min_size=1, unique=True), st.data())
def test_the_order_of_named_values_does_not_matter(names, data):
    order = data.draw(st.permutations(range(len(names))))
    table = pd.DataFrame({"x": range(len(names)), "y": 0}, names)
    pd.testing.assert_frame_equal(aligned(table.iloc[order], table.index, "data"), table)
    pd.testing.assert_series_equal(aligned(table.x.iloc[order], table.index, "x"), table.x)


def test_rows_without_names_go_by_position():
    labels, values = pd.Series(list("xyz"), index=[2, 0, 1]), np.eye(3)
    for table in (values, xr.DataArray(values), ea.embedding.dissimilarity(values)):
        assert split_labels(table, labels)[1].tolist() == list("xyz")
        assert split_labels(table, labels.to_dict())[1].tolist() == list("yzx")
    assert split_labels(pd.DataFrame(values), labels)[1].tolist() == list("yzx")
    assert split_labels(pd.DataFrame(values), LABELS[:3])[1].tolist() == [3, 9, 1]


def test_numbers_match_the_same_names_read_as_text():
    labels = pd.Series(list("xyz"), index=["2", "0", "1"])
    assert aligned(labels, pd.RangeIndex(3), "labels").tolist() == list("yzx")


@pytest.mark.parametrize(
    "table",
    [
        NAMED.assign(kind=[1, 2, 3]),
        xr.DataArray(NAMED.assign(kind=[1, 2, 3])),
        xr.DataArray(NAMED).assign_coords(kind=("dim_0", [1, 2, 3])),
    ],
)
def test_a_string_names_a_column_or_a_coordinate(table):
    rest, labels = split_labels(table, "kind")
    assert rest.shape == (3, 1) and labels.to_dict() == {"a": 1, "b": 2, "c": 3}


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (NAMED, [1, 2], "2 labels for 3 rows"),
        (NAMED, [1, None, 2], "missing for rows 'b'"),
        (NAMED, pd.Series([1, 2, 3]), "no entry for 'a'.*to_numpy"),
        (NAMED, pd.Series([1, 2, 3, 4], list("aabc")), "rows twice: 'a'"),
        (NAMED, np.eye(3), "not 3 columns"),
        (NAMED, 3, "an entry for each row, not 3"),
        (NAMED, "class", "no column 'class', only 'x'"),
        (np.eye(3), "class", "pass one label for each row"),
        (np.eye(3), {"a": 1, "b": 2, "c": 3}, "no entry for 0"),
        (pd.DataFrame(np.eye(3)), pd.Series([1, 2, 3], [1, 2, 3]), "no entry for 0"),
    ],
)
def test_labels_that_cannot_be_matched(table, labels, message):
    with pytest.raises(ValueError, match=message):
        split_labels(table, labels)


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize(
    "measure",
    [
        lambda data, labels: ea.fris.compactness(data, labels),
        lambda data, labels: ea.embedding.f_scores(data, labels).tolist(),
        lambda data, labels: ea.embedding.separation(data, labels, permutations=0).scores.iat[0, 0],
    ],
)
def test_every_function_reads_labels_alike(measure, numbered):
    table = ea.datasets.iris()[::3].reset_index(drop=True) if numbered else ea.datasets.iris()[::3]
    data, labels = table.drop(columns="class"), table["class"]
    expected = measure(data, labels.tolist())
    assert measure(table, "class") == expected
    assert measure(data, labels.sample(frac=1, random_state=0)) == expected
    renamed = labels.set_axis(np.arange(len(labels))[::-1])
    assert measure(data.to_numpy(), renamed) == pytest.approx(expected)
