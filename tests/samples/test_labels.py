import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import eatools as ea


def blocks_of(z, sample=0):
    dense = z.isel(sample=sample).values
    return {frozenset(z.element.values[column].tolist()) for column in dense.T if column.any()}


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(0, 4)),
    st.sampled_from([int, float, str, object, lambda x: x * 10**12]),
)
def test_two_elements_share_a_block_exactly_when_their_labels_are_equal(labels, spelling):
    table = labels.astype(spelling) if isinstance(spelling, type) else spelling(labels)
    z = ea.from_labels(table)
    shared = np.einsum("tib,tjb->tij", z.values.astype(int), z.values.astype(int))
    assert z.dims == ("sample", "element", "block")
    np.testing.assert_array_equal(shared, labels[:, :, None] == labels[:, None, :])


def test_other_block_names_give_the_identical_array():
    xr.testing.assert_identical(ea.from_labels([[1, 1, 2, 3]]), ea.from_labels([[9, 9, 0, 4]]))


def test_text_labels_and_element_names_come_back():
    table = pd.DataFrame([["T", "T", "0,1"], ["B", "NK", "NK"]], columns=["NA", "007", "é"])
    z = ea.from_labels(table)
    assert ea.to_labels(z).to_numpy().tolist() == table.to_numpy().tolist()
    assert ea.to_labels(z.sel(element=["é", "NA"])).loc[1].to_dict() == {"é": "NK", "NA": "B"}
    assert ea.to_labels(z, renumber=True).to_numpy().tolist() == [[0, 0, 1], [0, 1, 1]]


def test_hundreds_of_blocks_do_not_wrap_around():
    labels = np.arange(40_000)[None]
    assert ea.to_labels(ea.from_labels(labels)).to_numpy().tolist() == labels.tolist()
    for width in (127, 128, 129, 256):
        assert ea.from_labels(np.arange(width)).values[0].sum(axis=0).tolist() == [1] * width


def test_named_rows_are_never_guessed():
    table = pd.DataFrame([[1, 1, 2], [1, 2, 2]], index=["a", "b"])
    with pytest.raises(ValueError, match=r'either way round.*"rows" for 3 samples of 2'):
        ea.from_labels(table)
    assert ea.from_labels(table, elements="rows").element.values.tolist() == ["a", "b"]
    assert ea.from_labels(table, elements="columns").sample.values.tolist() == ["a", "b"]
    assert ea.from_labels(table.rename_axis("element")).sizes["element"] == 2
    assert ea.from_labels(table.rename_axis("draw")).sizes["element"] == 3
    assert ea.from_labels(table.rename_axis(columns="sample")).sizes["element"] == 2


def test_data_arrays_go_by_dimension_name_and_keep_coordinates():
    labels = xr.DataArray(
        np.arange(12).reshape(2, 2, 3) // 2,
        {"chain": [0, 1], "draw": [5, 6], "obs": list("abc"), "kind": ("obs", list("xxy"))},
        ("chain", "draw", "obs"),
    )
    z = ea.from_labels(labels.stack(sample=("chain", "draw")))
    assert z.element.values.tolist() == list("abc")
    assert z.kind.values.tolist() == list("xxy")
    assert (z.chain.values.tolist(), z.draw.values.tolist()) == ([0, 0, 1, 1], [5, 6, 5, 6])
    assert blocks_of(z, 1) == {frozenset("a"), frozenset("bc")}


def test_one_clustering_and_a_list_of_series():
    first = pd.Series([1, 1, 2], list("abc"))
    assert blocks_of(ea.from_labels(first)) == {frozenset("ab"), frozenset("c")}
    z = ea.from_labels([first, pd.Series([4, 5, 5], list("cba"))])
    assert blocks_of(z, 1) == blocks_of(z, 0)


@pytest.mark.parametrize("table", [[[0, 0, -1, -1]], [["0", "0", "-1", "-1"]], [[0.0, 0, -1, -1]]])
def test_minus_one_needs_a_meaning(table):
    with pytest.raises(ValueError, match=r"sample 0, element 2 is -1.*noise=-1.*noise=None"):
        ea.from_labels(table)
    assert len(blocks_of(ea.from_labels(table, noise=-1))) == 3
    assert ea.to_labels(ea.from_labels(table, noise=-1)).iloc[0].nunique() == 3
    assert len(blocks_of(ea.from_labels(table, noise=None))) == 2


def test_any_label_can_be_noise():
    assert len(blocks_of(ea.from_labels([[0, 0, 1, 1]], noise=0))) == 3


@pytest.mark.parametrize("gap", [np.nan, None, "", " ", pd.NA])
def test_missing_labels(gap):
    table = [[1, 1, gap, gap], [1, 2, 2, 2]]
    with pytest.raises(ValueError, match=r"sample 0, element 2.*singleton.*absent.*drop_samples"):
        ea.from_labels(table)
    pair = frozenset({0, 1})
    assert blocks_of(ea.from_labels(table, missing="absent")) == {pair}
    alone = {pair, frozenset({2}), frozenset({3})}
    assert blocks_of(ea.from_labels(table, missing="singleton")) == alone
    kept = ea.from_labels(table, missing="drop_samples", weights=[1, 7])
    assert (kept.sample.values.tolist(), kept.weight.values.tolist()) == ([1], [7])
    assert ea.from_labels(table, missing="drop_elements").element.values.tolist() == [0, 1]
    back = ea.to_labels(ea.from_labels(table, missing="absent"))
    assert back.isna().to_numpy().tolist() == [[False, False, True, True], [False] * 4]


def test_masked_cells_are_missing():
    with pytest.raises(ValueError, match="element 1 is missing"):
        ea.from_labels(np.ma.masked_equal([[1, 9, 2]], 9))


def test_weights_in_a_series_are_matched_by_name():
    table = pd.DataFrame([[1, 1], [1, 2]], pd.Index(["x", "y"], name="sample"))
    assert ea.from_labels(table, weights=pd.Series({"y": 3, "x": 1})).weight.values.tolist() == [
        1,
        3,
    ]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([], {}, "empty"),
        ([[]], {}, "empty"),
        (pd.DataFrame(), {}, "empty"),
        ([[1, 2], [1]], {}, "ragged: row 1 has 1 labels"),
        (pd.DataFrame({"k": [1, 2], "score": [1, 0.5]}), {}, "0.5 at sample 1, element 'score'"),
        ([[1, np.inf]], {}, "inf at"),
        ([[2**60, 2**60 + 1, np.nan]], {"missing": "absent"}, "too large for a float"),
        ([["a", 0.5]], {}, "0.5 at"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "duplicate element names: 'a'"),
        (np.ones((2, 2, 2)), {}, "labels or a feature matrix"),
        ([[1, 2]], {"weights": [-1]}, "weight is -1.0 at sample 0"),
        ([[1, 2]], {"weights": [0]}, "every sample weight is 0"),
        ([[1, 2]], {"weights": [1, 2]}, "2 values for 1 samples"),
        ([[1, 2]], {"elements": "cols"}, "elements must be one of"),
        ([[1, 2]], {"elements": ["a"]}, "1 names for 2 elements"),
        ([[1, None]], {"missing": "drop_samples"}, "leaves nothing"),
        ("labels.csv", {}, "read_labels"),
    ],
)
def test_bad_input_names_the_cause(table, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ea.from_labels(table, **options)


def test_chunked_labels_stay_lazy_and_give_the_same_array():
    import dask.array as da

    labels = np.random.default_rng(0).integers(5, size=(9, 6)).astype(float)
    z = ea.from_labels(da.from_array(labels, (4, 3)))
    assert z.chunks[0] == (4, 4, 1)
    np.testing.assert_array_equal(z.values, ea.from_labels(labels).values)
    assert ea.to_labels(z).equals(ea.to_labels(ea.from_labels(labels)))
    labels[6, 2] = np.nan
    with pytest.raises(ValueError, match="sample 6, element 2 is missing"):
        ea.from_labels(da.from_array(labels, 4))
    assert ea.from_labels(da.from_array(labels, 4), missing="drop_samples").sizes["sample"] == 8
