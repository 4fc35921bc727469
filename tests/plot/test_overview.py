"""The scatter, the summary, and every plot on unusual input."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.colors import to_hex
from sklearn.decomposition import PCA

import eatools as ea


@pytest.mark.parametrize("shape", [(30, 4), (5, 40), (210, 205)])
def test_principal_components_agree_with_scikit_learn(shape):
    data = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1)
    ours, theirs = ea.plot.principal_components(data), PCA(2, svd_solver="full").fit(data)
    np.testing.assert_allclose(ours, theirs.transform(data), atol=1e-6)
    np.testing.assert_allclose(ours.attrs["explained"], theirs.explained_variance_ratio_)


def test_scatter_matches_labels_to_rows_by_name():
    data = pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 6]}, index=list("abc"))
    labels = pd.Series({"c": "v", "a": "u", "b": "v"})
    (points,) = ea.plot.scatter(data, labels, colors={"u": "red", "v": "blue"}).collections
    assert points.get_offsets().tolist() == data.to_numpy().tolist()
    assert list(map(to_hex, points.get_facecolors())) == ["#ff0000", "#0000ff", "#0000ff"]


def test_scatter_of_one_column_and_of_constant_data():
    (points,) = ea.plot.scatter([5, 7]).collections
    assert points.get_offsets().tolist() == [[5, 0], [7, 1]]
    (points,) = ea.plot.scatter(np.ones((2, 3)), standardize=True).collections
    assert not points.get_offsets().any()


def test_scatter_names_what_is_wrong():
    iris = ea.datasets.iris()
    with pytest.raises(ValueError, match="not numeric: 'class'"):
        ea.plot.scatter(iris)
    with pytest.raises(ValueError, match="no column 'species'"):
        ea.plot.scatter(iris, "species")


def test_summary_panels_agree(z, tree):
    data = pd.DataFrame({"x": range(1, 8), "y": 0, "group": list("uvuwwuv")}, range(1, 8))[::-1]
    panels = ea.plot.summary(z, tree, data=data, labels="group")
    assert [bar.get_height() for bar in panels.n_blocks.patches] == pytest.approx([1 / 3, 2 / 3])
    rows = [int(text.get_text()) for text in panels.heatmap.get_yticklabels()]
    strip = dict(zip(rows, map(to_hex, panels.heatmap.images[0].get_array()[:, 0]), strict=True))
    (points,) = panels.scatter.collections
    colors = map(to_hex, points.get_facecolors())
    assert dict(zip(points.get_offsets()[:, 0], colors, strict=True)) == strip
    assert len(panels.dendrogram.get_yticklabels()) == 4
    with pytest.raises(ValueError, match="data has no entry for 1"):
        ea.plot.summary(z, tree, data=data[:-1], labels="group")


def test_no_column_dominates_the_summary_by_its_units(z, tree):
    data = np.random.default_rng(0).normal(size=(7, 3))
    plain, rescaled = (
        ea.plot.summary(z, tree, data=data * units).scatter.collections[0].get_offsets()
        for units in (1, [1, 1000, 1])
    )
    np.testing.assert_allclose(plain, rescaled)
    assert ea.plot.scatter(data * [1, 1000, 1], standardize=False).get_xlabel() == "PC1 (100%)"


def test_samples_of_one_block_each_get_no_histogram():
    assert ea.plot.summary(ea.from_blocks([[{"a", "b"}], [{"b", "c"}], [{"c"}]])).n_blocks is None


def test_vectors_for_seaborn_stay_with_their_rows():
    x = pd.Series(np.arange(600.0))  # so many points are drawn in scrambled order
    (points,) = ea.plot.scatter(pd.DataFrame({"x": x, "y": x}), s=x[::-1] + 1).collections
    np.testing.assert_allclose(points.get_sizes(), points.get_offsets()[:, 0] + 1)
    (points,) = ea.plot.scatter([1, 2], ["u", "v"], palette=["red", "blue"]).collections
    assert list(map(to_hex, points.get_facecolors())) == ["#ff0000", "#0000ff"]
    with pytest.raises(ValueError, match="leave out hue="):
        ea.plot.scatter([1, 2], ["u", "v"], hue=[1, 2])


UNUSUAL = {
    "one element": lambda: ea.from_labels([[1]]),
    "one block": lambda: ea.from_labels([[1, 1, 1]] * 2),
    "long names": lambda: ea.from_labels(pd.DataFrame([[1, 2]] * 2, columns=["a", "b" * 200])),
    "features": lambda: ea.from_blocks([[{"a", "b"}, {"a", "c"}], [{"b"}]]),
    "plain array": lambda: xr.DataArray(np.eye(2)[None], dims=("sample", "block", "element")),
    "counts": lambda: ea.from_membership(np.array([[2, 0], [1, 1], [0, 3]]), counts=True),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", UNUSUAL)
def test_unusual_input_draws_without_warnings(case):
    z = UNUSUAL[case]()
    panels = ea.plot.summary(z)
    panels.figure.draw_without_rendering()
    assert len(panels.heatmap.get_yticklabels()) == z.sizes["element"]
    assert (panels.n_blocks is None) == (case != "features")
    plots = [ea.plot.entropy_sequence] + [ea.plot.young, ea.plot.cuot] * (case != "counts")
    for plot in plots:
        assert plot(z).has_data()
