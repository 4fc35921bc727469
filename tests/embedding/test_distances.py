import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist, squareform

from eatools.embedding import concentration, dissimilarity

POINTS = [(0, 0), (3, 0), (0, 4), (3, 4), (6, 8)]
tables = arrays(
    float, st.tuples(st.integers(3, 11), st.integers(1, 9)), elements=st.integers(-9, 9)
)


def by_definition(values, metric):
    n, d = values.shape
    distances, out = squareform(pdist(values)), np.zeros((n, n))
    for i, j in itertools.permutations(range(n), 2):
        rest = np.setdiff1d(range(n), [i, j])
        if metric == "madd":
            out[i, j] = np.abs(distances[i, rest] - distances[j, rest]).mean()
        else:
            lengths = np.linalg.norm(values[[i, j]] - values[rest].mean(axis=0), axis=1)
            out[i, j] = abs(lengths[0] - lengths[1])
    return out / np.sqrt(d)


def test_worked_values():
    madd, addm = (dissimilarity(POINTS, metric).to_numpy() for metric in ("madd", "addm"))
    assert madd[[0, 0, 3], [1, 3, 4]] == pytest.approx([0.814586, 1.649916, 3.242110], abs=1e-6)
    assert addm[[0, 0, 1], [1, 3, 2]] == pytest.approx([0.555682, 3.535534, 0.707107], abs=1e-6)


@pytest.mark.parametrize("metric", ["madd", "addm"])
@given(values=tables)
def test_equal_to_the_definition(metric, values):
    result = dissimilarity(values, metric).to_numpy()
    np.testing.assert_allclose(result, by_definition(values, metric), atol=1e-9)
    assert (result == result.T).all()


@given(values=tables, p=st.sampled_from([0.3, 0.5, 1, 1.5, 2, 3, 7.7, 40]))
def test_minkowski_equals_scipy(values, p):
    expected = squareform(pdist(values, "minkowski", p=p))
    np.testing.assert_allclose(dissimilarity(values, "minkowski", p=p), expected, rtol=1e-12)


@pytest.mark.parametrize("shape", [(37, 2100), (301, 1200)])
def test_far_from_the_origin_with_distant_clusters_and_duplicates(shape):
    n, d = shape
    values = np.random.default_rng(0).normal(size=shape) + 1e9
    values[::2] += 1e3
    values[5] = values[3]
    distances = squareform(pdist(values))
    madd = (squareform(pdist(distances, "cityblock")) - 2 * distances) / ((n - 2) * np.sqrt(d))
    np.testing.assert_allclose(dissimilarity(values), distances, rtol=1e-12)
    np.testing.assert_allclose(dissimilarity(values, "madd"), madd, rtol=1e-9, atol=1e-11)
    manhattan = squareform(pdist(values, "cityblock"))
    np.testing.assert_allclose(dissimilarity(values, "manhattan"), manhattan, rtol=1e-12)
    near = dissimilarity(values - 1e9, "addm")
    np.testing.assert_allclose(dissimilarity(values, "addm"), near, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("metric", ["euclidean", "madd", "addm"])
def test_extreme_units(metric, scale):
    result = dissimilarity(np.array(POINTS) * scale, metric) / scale
    np.testing.assert_allclose(result, dissimilarity(POINTS, metric), atol=1e-12)


def test_a_huge_exponent_gives_the_largest_gap():
    assert dissimilarity(POINTS, "minkowski", p=1e4).loc[0, 4] == pytest.approx(8)


def test_names_are_kept_and_constant_features_dropped():
    frame = pd.DataFrame(POINTS, index=list("abcde"))
    expected = by_definition(((frame - frame.mean()) / frame.std()).to_numpy(), "madd")
    result = dissimilarity(xr.DataArray(frame.assign(flat=0.1)), "madd", standardize=True)
    assert list(result.index) == list(result.columns) == list("abcde")
    np.testing.assert_allclose(result, expected, atol=1e-12)


def test_concentration_of_noise_follows_theory():
    noise = np.random.default_rng(1).normal(size=(150, 800))
    assert concentration(noise)["relative_spread"] == pytest.approx(1 / np.sqrt(1600), rel=0.1)
    line = concentration([[0, 1, 3], [1, 0, 2], [3, 2, 0]], "precomputed")
    assert line.tolist() == pytest.approx([np.std([1, 2, 3]) / 2, 1])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([[1, np.nan], [1, 2]], {}, "missing .* row 0, column 1.*fill_missing"),
        (POINTS[:2], {"metric": "madd"}, "at least 3 rows"),
        (POINTS, {"metric": "cosine"}, "must be one of"),
        (POINTS, {"metric": "minkowski"}, "needs an exponent"),
        (POINTS, {"metric": "minkowski", "p": 0}, "above 0"),
        (POINTS, {"metric": "minkowski", "p": 1e-4}, "overflow"),
        (POINTS, {"p": 3}, 'only to metric="minkowski"'),
        (np.ones((4, 2)), {"standardize": True}, "constant"),
        (np.zeros((10**6, 1)), {}, "of memory"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(ValueError, match=message):
        dissimilarity(data, **options)
