import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from scipy.cluster import hierarchy

import eatools as ea
from eatools.plot._pruning import prune
from eatools.tree.arrays import tree_arrays
from eatools.tree.cutting import clades


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def ladder(n):
    steps = np.arange(1, n)
    return ea.from_linkage(np.c_[np.r_[0, steps[:-1] + n - 1], steps, steps, steps + 1])


def test_branches_lie_where_scipy_puts_them():
    matrix = hierarchy.linkage(np.random.default_rng(0).random((20, 2)), "average")
    ax = ea.plot.dendrogram(ea.from_linkage(matrix))
    theirs = hierarchy.dendrogram(matrix, no_plot=True)
    rows, heights = (np.ravel(theirs["icoord"]) - 5) / 10, np.ravel(theirs["dcoord"])
    corners = {tuple(point) for line in ax.collections[0].get_segments() for point in line[1:]}
    assert corners == set(zip(heights, rows, strict=True))
    assert names(ax) == theirs["ivl"]
    assert ax.get_xlabel() == "height"


def test_zero_entropy_groups_are_one_leaf(tree):
    ax = ea.plot.dendrogram(tree)
    assert names(ax) == ["4, 5", "2", "7", "1, 3, 6"]
    assert "entropy" in ax.get_xlabel()
    assert names(ea.plot.dendrogram(tree, collapse=False)) == list(map(str, ea.leaves(tree)))


def test_small_clades_become_class_counts(tree):
    ax = ea.plot.dendrogram(tree, labels="kind", max_size=4)
    assert names(ax) == ["2 z", "2", "3 x, 1 y"]
    (wedge,) = ax.collections[1].get_paths()
    assert wedge.vertices[0] == pytest.approx([0.187445, 2], abs=1e-6)
    bar = [to_hex(cell) for cell in ax.images[0].get_array()[2]]
    assert bar.count(ea.plot.class_colors("xyz")["x"]) == 0.75 * len(bar)
    assert names(ea.plot.dendrogram(tree, labels=[1] * 7, max_leaves=2)) == [
        "2 in class 1",
        "5 in class 1",
    ]


def test_numbered_classes_are_named_after_their_series(tree):
    labels = pd.Series([2, 2, 2, 1, None, 2, 2], range(1, 8), name="cluster")
    ax = ea.plot.dendrogram(tree, labels=labels, max_leaves=2)
    assert names(ax) == ["1 in cluster 1, 1 unlabelled", "5 in cluster 2"]
    assert entries(ax) == ["1", "2", "(no label)"]


@given(st.integers(2, 40), st.integers(0, 999), st.integers(1, 14), st.integers(1, 3))
def test_max_leaves_accounts_for_every_element_once(n, seed, rows, max_size):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(2, (n, 2)).round(seed % 2)  # with outliers, and often ties
    arrays = tree_arrays(ea.from_linkage(hierarchy.linkage(points, "single")))
    tops, loose = prune(arrays, clades(arrays, max_size=max_size), rows)
    assert len(tops) + bool(len(loose)) <= rows
    found = np.concatenate([arrays.leaves_under(node) for node in (*tops, *loose)])
    assert sorted(found) == list(range(n))
    assert all(arrays.sizes[arrays.parents[n]] > max_size for n in tops if n != arrays.root)


@pytest.mark.parametrize("method", ["normalized", "average"])
@pytest.mark.parametrize(("sizes", "strays"), [((60, 45, 25, 5), 15), ((900, 600, 290, 10), 200)])
def test_the_overview_shows_clusters_not_outliers(method, sizes, strays):
    rng = np.random.default_rng(0)
    truth = np.repeat([1, 2, 3, 4, 0], [*sizes, strays])
    doubt = np.where(truth, rng.uniform(0, 0.15, len(truth)), 1)
    noise = rng.integers(1, 15, (60, len(truth)))
    z = ea.from_labels(np.where(rng.random(noise.shape) < doubt, noise, truth))
    ax = ea.plot.dendrogram(ea.agglomerate(z, method=method), labels=truth, max_leaves=30)
    clusters = {f"{size} in class {i}" for i, size in enumerate(sizes, 1)}
    assert clusters <= set(names(ax))
    assert len(names(ax)) <= len(clusters) + 2
    assert names(ax)[-1].endswith("(ticks)")


@pytest.fixture(scope="module")
def strangers():
    """Three pairs and two single elements, none of which ever meets another."""
    return ea.from_labels([[1, 1, 2, 2, 3, 3, 4, 5]] * 3 + [[1, 6, 2, 7, 3, 8, 4, 5]])


@pytest.mark.parametrize("method", ["normalized", "average"])
def test_groups_that_never_meet_are_one_fork_without_support(strangers, method):
    tree = ea.bootstrap(strangers, ea.agglomerate(strangers, method=method), replicates=10)
    ax = ea.plot.dendrogram(tree)
    from_top = [line for line in ax.collections[0].get_segments() if line[0, 0] == 1]
    uprights = [line for line in from_top if np.ptp(line[:, 1])]
    assert (len(from_top), len(uprights)) == (6, 1)
    assert [text.xy[0] for text in ax.texts] == pytest.approx([0.25] * 3)
    assert ax.get_xlabel().startswith(tree_arrays(tree).height_label)
    assert len(names(ea.plot.dendrogram(tree, max_size=6))) == 5
    assert names(ea.plot.dendrogram(tree, max_leaves=3))[-1] == "4 in 3 other clades (ticks)"


def test_outliers_are_grey_and_leave_the_clusters_their_colours(strangers):
    tree = ea.agglomerate(strangers)
    labels = ea.cut(tree, min_size=2)
    for ax in (
        ea.plot.dendrogram(tree, min_size=2),
        ea.plot.heatmap(strangers, tree, labels=labels),
        ea.plot.scatter(np.arange(8), labels),
    ):
        *colors, grey = (patch.get_facecolor() for patch in ax.get_legend().get_patches())
        assert entries(ax) == ["1", "2", "3", "unclustered"]
        assert list(map(to_hex, colors)) == list(ea.plot.class_colors([1, 2, 3]).values())
        assert len(set(grey[:3])) == 1
    assert entries(ea.plot.dendrogram(tree, labels=labels.to_numpy())) == ["0", "1", "2", "3"]


def test_a_cut_with_outliers_is_marked_where_it_falls():
    tree = ea.from_linkage([[0, 1, 1, 2], [2, 3, 2, 2], [5, 6, 4, 4], [4, 7, 9, 5]])
    assert ea.plot.dendrogram(tree, k=2).lines[0].get_xdata()[0] == 6.5
    assert ea.plot.dendrogram(tree, k=2, min_size=2).lines[0].get_xdata()[0] == 3


def test_a_collapsed_tree_counts_elements(tree):
    ax = ea.plot.dendrogram(ea.collapse(tree), labels="kind", max_leaves=2)
    assert names(ax) == ["4, 5", "3 x, 2 y"]


def test_colours_follow_the_leaves(tree):
    labels = pd.Series(["u", None, "u", "v", "v", "u", "u"], range(1, 8))[::-1]
    ax = ea.plot.dendrogram(tree, labels=labels, collapse=False, colors={"u": "red", "v": "blue"})
    strip = dict(zip(names(ax), map(to_hex, ax.images[0].get_array()[:, 0]), strict=True))
    assert (strip["7"], strip["4"], strip["2"]) == ("#ff0000", "#0000ff", "#c8c8c8")
    assert entries(ax) == ["u", "v", "(no label)"]
    branches = [to_hex(color) for color in ax.collections[0].get_colors()]
    assert (branches.count("#ff0000"), branches.count("#0000ff")) == (7, 3)


def test_a_cut_is_marked(tree):
    ax = ea.plot.dendrogram(tree, k=3)
    assert 0.187445 < ax.lines[0].get_xdata()[0] < 0.391138
    assert entries(ax) == ["1", "2", "3"]
    assert ea.plot.dendrogram(tree, height=0.5).lines[0].get_xdata()[0] == 0.5


def test_support_is_drawn_only_after_bootstrap(tree):
    assert not ea.plot.dendrogram(tree).texts
    tree = tree.copy()
    tree.nodes[10]["support"], tree.nodes[11]["support"] = 0.996, 0.7
    ax = ea.plot.dendrogram(tree)
    heights = [tree.nodes[node]["height"] for node in (10, 11)]
    assert [(t.get_text(), t.xy[0]) for t in ax.texts] == [("99", heights[0]), ("70", heights[1])]
    assert [list(dots.get_xdata()) for dots in ax.lines] == [heights[:1], heights[1:]]


@pytest.mark.parametrize("n", [1, 7, 150])
def test_names_do_not_overlap(n):
    ax = ea.plot.dendrogram(ladder(n) if n > 1 else ea.from_linkage(np.empty((0, 4))))
    ax.figure.draw_without_rendering()
    row = ax.bbox.height / n * 72 / ax.figure.dpi
    assert len(names(ax)) == n
    assert 4 <= ax.get_yticklabels()[0].get_size() <= row


def test_a_deep_ladder_is_drawn_whole_without_names():
    ax = ea.plot.dendrogram(ladder(5000))
    points = np.concatenate([path.vertices for path in ax.collections[0].get_paths()])
    assert np.isfinite(points).all(axis=1).sum() == 3 * 2 * 4999  # three for each branch
    assert set(points[points[:, 0] == 0, 1]) == set(range(5000))
    assert names(ax) == []
    assert names(ea.plot.dendrogram(ladder(5000), max_leaves=1)) == ["5,000 elements"]


def test_draws_on_the_axes_given(tree):
    _, (first, second) = plt.subplots(2, figsize=(3, 2))
    assert ea.plot.dendrogram(ladder(100), ax=second) is second
    assert (len(first.collections), names(second)) == (0, [])
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        ea.plot.dendrogram(tree, ax=[first, second])
