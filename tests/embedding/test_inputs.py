import numpy as np
import pandas as pd
import pytest
import xarray as xr

from eatools._precomputed import check_dissimilarity
from eatools.embedding.inputs import group_codes

NAMES = list("abc")
MATRIX = pd.DataFrame([[0.0, 1, 2], [1, 0, 3], [2, 3, 0]], NAMES, NAMES, float)


@pytest.mark.parametrize(
    "given",
    [
        MATRIX,
        MATRIX[["c", "a", "b"]],
        MATRIX.reset_index(drop=True),
        MATRIX - 1e-15,
        xr.DataArray(MATRIX, dims=["element", "other"]),
    ],
)
def test_forms_of_one_dissimilarity(given):
    pd.testing.assert_frame_equal(check_dissimilarity(given), MATRIX, check_names=False)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (MATRIX.iloc[:2], "square"),
        (-MATRIX, "negative: row 'a', column 'b'"),
        (MATRIX + 1, "zero diagonal"),
        (np.triu(MATRIX), "symmetric"),
        (MATRIX.replace(3, np.nan), "missing"),
        (MATRIX.rename(columns={"c": "d"}), "only one of them has 'c', 'd'"),
    ],
)
def test_bad_dissimilarities(given, message):
    with pytest.raises(ValueError, match=message):
        check_dissimilarity(given)


@pytest.mark.parametrize(
    ("labels", "message"), [([1, 1, 1], "at least two groups"), ([1, 2, 3], "label of its own")]
)
def test_labels_that_form_no_groups(labels, message):
    with pytest.raises(ValueError, match=message):
        group_codes(pd.Series(labels))
