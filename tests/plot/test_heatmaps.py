import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import eatools as ea
from eatools.plot._matrix import MOST_CELLS


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def test_tick_labels_follow_the_rows_of_shuffled_elements():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 3, (20, 12)), columns=list("abcdefghijkl"))
    z = ea.from_labels(table)
    tree = ea.agglomerate(z)
    labels = pd.Series(rng.choice(["u", "v"], 12), table.columns)
    ax = ea.plot.heatmap(z.isel(element=rng.permutation(12)), tree, labels=labels[::-1])
    rows = names(ax)
    assert rows == [text.get_text() for text in ax.get_xticklabels()] == ea.leaves(tree)
    expected = [[(table[a] == table[b]).mean() for b in rows] for a in rows]
    np.testing.assert_allclose(ax.collections[0].get_array(), expected)
    colors = ea.plot.class_colors(labels)
    assert list(map(to_hex, ax.images[0].get_array()[:, 0])) == [colors[labels[r]] for r in rows]


def test_unnamed_labels_go_by_position_in_the_sample_array(z, tree):
    backwards = z.isel(element=slice(None, None, -1))
    ax = ea.plot.heatmap(backwards, ea.subtree(tree, [1, 7]), labels=backwards["kind"].values)
    colors = ea.plot.class_colors("xy")
    assert list(map(to_hex, ax.images[0].get_array()[:, 0])) == [colors[c] for c in "yxxx"]


def test_the_dendrogram_lines_up_with_the_rows(z):
    ax = ea.plot.heatmap(z)
    ax.figure.draw_without_rendering()
    beside = ax.child_axes[0]
    for row in (0, 6):
        in_tree, in_matrix = (axes.transData.transform((0, row)) for axes in (beside, ax))
        assert in_tree[1] == pytest.approx(in_matrix[1])
        assert in_tree[0] < in_matrix[0]


def test_several_annotations_each_get_a_key(z, tree):
    z = z.assign_coords(size=("element", np.linspace(1, 2, 7)), site=("element", list("ppppqqq")))
    ax = ea.plot.heatmap(z, labels=["kind", "site", "size"], dendrogram=False)
    legends = [*ax.artists, ax.get_legend()]
    assert [legend.get_title().get_text() for legend in legends] == ["kind", "site"]
    assert len({to_hex(p.get_facecolor()) for key in legends for p in key.get_patches()}) == 5
    assert [bar.get_ylabel() for bar in ax.child_axes] == ["pairwise occurrence", "size"]
    with pytest.raises(ValueError, match="no coordinate 'sight'"):
        ea.plot.heatmap(z, labels=["kind", "sight"])


def test_a_subtree_and_entropies(z, tree):
    ax = ea.plot.heatmap(z, ea.subtree(tree, [1, 7]), values="entropy")
    assert names(ax)[0] == "7"
    np.testing.assert_allclose(
        ax.collections[0].get_array()[0], np.array([0, 1, 1, 1]) * np.log(2) / 3
    )


def test_the_scale_of_features_ignores_the_diagonal():
    ax = ea.plot.heatmap(ea.from_blocks([[{"a", "b"}, {"a", "b", "c"}, {"a"}]]))
    assert ax.collections[0].get_clim() == (0, 2)
    assert ax.collections[0].colorbar.extend == "max"
    assert ax.child_axes[-1].get_ylabel() == "shared blocks"


@pytest.mark.parametrize("one_sample", [True, False])
def test_sparse_features_do_not_look_blank(one_sample):
    rng = np.random.default_rng(0)
    sets = [{0, *rng.choice(60, 4).tolist()} for _ in range(200)]  # element 0 is in them all
    z = ea.from_blocks([sets] if one_sample else [[one] for one in sets])
    mesh = ea.plot.heatmap(z).collections[0]
    values = mesh.get_array().compressed()
    assert mesh.norm(np.median(values[values > 0])) > 0.2


@pytest.mark.parametrize("cmap", [None, "rocket", "Greys", "YlOrBr", "viridis"])
@pytest.mark.parametrize("values", ["occurrence", "entropy"])
def test_pairs_never_observed_together_have_a_colour_of_their_own(cmap, values):
    z = ea.from_labels([[1, 1, 2], [1, 2, 2]])
    z = z.assign_coords(
        observed=(("sample", "element"), [[True, True, False], [False, True, True]])
    )
    tree = ea.from_linkage([[0, 1, 0, 2], [2, 3, 0.5, 3]], z["element"].values)
    ax = ea.plot.heatmap(z, tree, cmap=cmap, values=values)
    ax.figure.draw_without_rendering()
    mesh = ax.collections[0]
    gaps = mesh.get_facecolors()[mesh.get_array().mask.ravel()]
    assert len(gaps) == 2
    assert np.linalg.norm(mesh.cmap(np.linspace(0, 1, 99)) - gaps[0], axis=1).min() > 0.25
    (key,) = ax.get_legend().get_patches()
    assert (key.get_label(), to_hex(key.get_facecolor())) == (
        "never observed together",
        to_hex(gaps[0]),
    )
    assert mesh.colorbar.ax.get_ylabel().startswith("pairwise")


def test_seaborn_keywords_keep_their_meaning(z, tree):
    ax = ea.plot.heatmap(z, tree, vmax=0.5, cbar=False, fmt=".1f", yticklabels=2, dendrogram=False)
    assert ax.collections[0].get_clim() == (0, 0.5)
    assert not ax.child_axes
    assert {text.get_text() for text in ax.texts} == {"0.0", "0.3", "0.7", "1.0"}
    assert names(ax) == list(map(str, ea.leaves(tree)))[::2]
    assert ax.get_yticks() == pytest.approx([0, 2, 4, 6])
    ax = ea.plot.heatmap(z, tree, mask=np.tri(7, dtype=bool), cbar_kws={"label": "together"})
    assert (len(ax.texts), ax.child_axes[-1].get_ylabel()) == (21, "together")


def test_matrices_for_seaborn_are_matched_by_name(z, tree):
    ax = ea.plot.heatmap(z, tree, annot=ea.pairwise_occurrence(z), fmt=".6f")
    written = [float(text.get_text()) for text in ax.texts]
    assert written == pytest.approx(ax.collections[0].get_array().ravel().tolist(), abs=1e-6)


def test_the_colour_bar_goes_where_it_is_sent(z, tree):
    _, (ax, bar) = plt.subplots(2)
    assert ea.plot.heatmap(z, tree, cbar_ax=bar, ax=ax).collections[0].colorbar.ax is bar


def test_40000_elements_need_no_square_matrix():
    n = 40_000
    z = ea.from_labels(np.tile(np.arange(n) // 10_000, (100, 1)))
    steps = np.arange(1, n)
    tree = ea.from_linkage(np.c_[np.r_[0, steps[:-1] + n - 1], steps, steps, steps + 1])
    ea.pairwise_occurrence(z.isel(element=[0, 1]))  # compiling is not to be measured
    tracemalloc.start()
    try:
        ax = ea.plot.heatmap(z, tree, dendrogram=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < n * n / 8
    expected = np.kron(np.eye(4), np.ones((MOST_CELLS // 4,) * 2))
    np.testing.assert_allclose(ax.collections[0].get_array(), expected)


def test_the_wrong_tree_is_refused(z, tree):
    with pytest.raises(ValueError, match="not elements of z: 7"):
        ea.plot.heatmap(z.isel(element=slice(6)), tree)
    with pytest.raises(ValueError, match="before collapse"):
        ea.plot.heatmap(z, ea.collapse(tree))
