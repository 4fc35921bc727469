import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f_oneway

from eatools.embedding import f_scores, fill_missing, screen


@given(seed=st.integers(0, 999), groups=st.integers(2, 5), shift=st.sampled_from([0, 1e9]))
def test_f_scores_equal_scipy(seed, groups, shift):
    random = np.random.default_rng(seed)
    values, labels = random.normal(size=(14, 6)) + shift, random.permutation(14) % groups
    expected = f_oneway(*(values[labels == group] - shift for group in range(groups))).statistic
    np.testing.assert_allclose(f_scores(values, labels), expected, rtol=1e-8)


@pytest.mark.filterwarnings("ignore:features screened")
def test_perfect_markers_come_first_constants_last_and_ties_by_position():
    marker = [0.1, 0.1, 0.1, 0.7, 0.7, 0.7]
    data = pd.DataFrame({"flat": 0.1, "noisy": [0, 2, 1, 1, 3, 2], "m1": marker, "m2": marker})
    data["class"] = list("aaabbb")
    assert screen(data, "class", 0.75).columns.tolist() == ["m1", "m2", "noisy"]
    assert f_scores(data, "class").tolist() == pytest.approx(
        [np.nan, 1.5, np.inf, np.inf], nan_ok=True
    )


@pytest.mark.parametrize(("share", "count"), [(0.29, 29), (0.055, 5), (0.001, 1), (1, 100)])
@pytest.mark.filterwarnings("ignore:features screened")
def test_number_kept(share, count):
    values = np.random.default_rng(0).normal(size=(6, 100))
    assert screen(values, list("aaabbb"), share).shape == (6, count)


def test_f_scores_do_not_depend_on_units():
    values = np.outer([0, 2, 4, 6], [1, 1e200, 1e-200])
    assert f_scores(values, list("aabb")).tolist() == pytest.approx([8, 8, 8])


@pytest.mark.parametrize("share", [0, 5, np.nan])
def test_bad_share(share):
    with pytest.raises(ValueError, match="share must be"):
        screen(np.eye(4), list("aabb"), share)


def test_fill_missing():
    data = pd.DataFrame({"full": [1, 2, 3, 4], "gap": [1, 2, 9, None], "rare": [1] + [np.nan] * 3})
    assert fill_missing(data, "drop").columns.tolist() == ["full"]
    assert fill_missing(data, "mean").iloc[3].to_dict() == {"full": 4, "gap": 4}
    assert fill_missing(data, "median", max_missing=0.8).iloc[3].tolist() == [4, 2, 1]
    with pytest.raises(ValueError, match="no feature is left"):
        fill_missing(data[["gap"]], "drop")


def test_drawn_fills_do_not_turn_gaps_into_groups():
    random, gappy = np.random.default_rng(0), np.arange(40) < 20
    data = random.normal(size=(40, 500))
    data[(random.random(data.shape) < 0.4) & gappy[:, None]] = np.nan
    drawn, known = fill_missing(data, "draw").to_numpy(), ~np.isnan(data)
    assert (drawn[known] == data[known]).all()
    assert all(np.isin(drawn[:, j], data[:, j]).all() for j in range(500))
    assert drawn[gappy].std() == pytest.approx(drawn[~gappy].std(), rel=0.03)
    assert not (fill_missing(data, "draw", seed=1) == drawn).all(axis=None)
