"""Long tables whose further columns mean something."""

import pandas as pd
import pytest
import xarray as xr

import eatools as ea

ROWS = pd.DataFrame({"sample": [0, 0, 1, 1], "element": [*"abab"], "block": [*"xxxy"]})


@pytest.mark.parametrize(
    "build",
    [
        lambda: ea.from_labels([[1, 1, 2], [1, 2, 3]]),
        lambda: ea.from_labels([["T", "T", "B"], ["B", "T", "NK"]], weights=[1, 3]),
        lambda: ea.from_labels([[1, None, 2], [1, 2, 2]], missing="unobserved"),
        lambda: ea.concat([ea.from_labels([[1, 1, 2], [1, 2, 2]])] * 2, as_chains=True),
        lambda: ea.from_blocks([{"a": 3, "b": 1}, {"b": 2}], counts=True, block_weights=[1, 2]),
    ],
)
def test_an_array_written_out_comes_back(build):
    z = build()
    xr.testing.assert_equal(ea.from_long(z.to_dataframe("member").reset_index()), z)


def test_a_column_of_truths_is_asked_about():
    frame = ROWS.assign(kept=[True, False, True, True])
    with pytest.raises(ValueError, match='occurrences="kept"'):
        ea.from_long(frame)
    assert ea.from_long(frame, occurrences="kept").sum() == 3
    assert ea.from_long(frame, occurrences=False).sum() == 4
    assert ea.from_long(ROWS.assign(is_kinase=[True, False] * 2)).sum() == 4


def test_a_weight_column_is_used_or_asked_about():
    assert ea.from_long(ROWS.assign(weight=[1, 1, 3, 3])).weight.values.tolist() == [1, 3]
    frame = ROWS.assign(weight=[1, 2, 3, 3])
    with pytest.raises(ValueError, match=r'occurrences="weight".*weight=False'):
        ea.from_long(frame)
    assert ea.from_long(frame, occurrences="weight", counts=True).max() == 3
    assert "weight" not in ea.from_long(frame, weight=False).coords


def test_chains_and_draws_tell_samples_apart():
    z = ea.from_long(ROWS.rename(columns={"sample": "chain"}).assign(draw=0))
    assert z.chain.values.tolist() == [0, 1]
