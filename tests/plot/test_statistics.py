"""The plots of block sizes and entropies, against the worked example."""

import numpy as np
import pytest

import eatools as ea


def columns(ax):
    return [bar.get_height() for bar in ax.patches]


def test_young_diagram_of_a_sample_a_projection_and_the_mean(z):
    ax = ea.plot.young(z, 0)
    assert list(columns(ax)) == [3, 2, 1, 1]
    boxes = {text.get_text(): text.get_position() for text in ax.texts}
    assert (boxes["7"], boxes["5"], boxes["2"]) == ((4, 0.5), (2, 1.5), (1, 2.5))
    assert list(columns(ea.plot.young(z, -1, subset=[1, 2, 4]))) == [2, 1]
    np.testing.assert_allclose(columns(ea.plot.young(z)), np.array([8, 7, 3, 2, 1]) / 3)
    with pytest.raises(ValueError, match="sample must be"):
        ea.plot.young(z, 3)


def test_block_sizes_with_unobserved_elements():
    seen = [[False] * 4, [True, True, True, False], [True] * 4]
    z = ea.from_labels([[1, 1, 2, 2]] * 3).assign_coords(observed=(("sample", "element"), seen))
    assert columns(ea.plot.young(z, 1)) == [2, 1]
    assert columns(ea.plot.young(z, 2)) == [2, 2]
    (bar,) = ea.plot.n_blocks(z).patches  # a sample that saw nothing has not 0 blocks
    assert (bar.get_center()[0], bar.get_height()) == pytest.approx((2, 1))
    for plot, name in ((ea.plot.young, "mean Young diagram"), (ea.plot.cuot, "CUOT matrix")):
        with pytest.raises(ValueError, match=f"{name} needs every element"):
            plot(z)


def test_a_large_young_diagram_is_an_outline():
    ax = ea.plot.young(ea.from_labels([[0] * 100 + [1] * 50]))
    corners = set(map(tuple, ax.collections[0].get_paths()[0].vertices))
    assert {(x, y) for x, y in corners if y} == {(0.5, 2), (50.5, 2), (50.5, 1), (100.5, 1)}
    assert not ax.texts


def test_cuot_shows_the_matrix_and_the_order(z):
    first = z.isel(sample=[0])
    ax = ea.plot.cuot(first)
    rows = [row.compressed().tolist() for row in ax.collections[0].get_array()]
    assert rows == [[1], [2], [2, 1], [3, 1], [3, 2], [3, 2, 1], [3, 2, 1, 1]]
    assert [text.get_text() for text in ax.texts] == [f"{x:.0f}" for row in rows for x in row]
    ax = ea.plot.cuot(first, [4, 5, 2], max_k=1)
    assert [text.get_text() for text in ax.get_yticklabels()] == ["4", "5", "2"]
    assert ax.collections[0].get_array().tolist() == [[1], [1], [2]]


def test_cuot_takes_a_ready_matrix():
    shown = ea.plot.cuot(ea.crp_cuot(5, alpha=1)).collections[0].get_array()
    np.testing.assert_allclose(shown[-1], [2.283333, 1.283333, 0.783333, 0.45, 0.2], atol=1e-6)


def test_n_blocks_uses_the_weights():
    ax = ea.plot.n_blocks(ea.from_labels([[1, 1, 1], [1, 2, 3]], weights=[3, 1]))
    bars = {round(bar.get_center()[0]): bar.get_height() for bar in ax.patches}
    assert bars == pytest.approx({1: 0.75, 2: 0, 3: 0.25})


def test_a_wide_range_of_block_counts_is_binned():
    ax = ea.plot.n_blocks(ea.from_labels([np.arange(300) % k for k in range(1, 301)]))
    assert len(ax.patches) <= 61
    assert sum(bar.get_height() for bar in ax.patches) == pytest.approx(1)


def test_entropy_sequences(z):
    order = [1, 3, 6, 7, 2, 4, 5]
    ax = ea.plot.entropy_sequence(z, {"_given": None, "good": order})
    given = [0, 0.462098, 0.424343, 0.880592, 0.927617, 0.886441, 0.877654]
    good = [0, 0, 0, 0.187445, 0.391138, 0.776509, 0.877654]
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], [given, good], atol=1e-6)
    assert len(ax.get_legend().get_texts()) == 2
    assert len(ea.plot.entropy_sequence(z, [order, order[::-1], order[:3]]).lines) == 3
    for one in (order, np.array(order), ea.entropy_order(z, 1)):
        (line,) = ea.plot.entropy_sequence(z, one).lines
        np.testing.assert_allclose(line.get_ydata(), good, atol=1e-6)


def test_a_partition_walks_along_the_grid(z):
    ax = ea.plot.entropy_grid(z, 1, order=[7, 6, 5, 4, 3, 2, 1])
    points, path = (line.get_xydata() for line in ax.lines)
    assert len(points) == 1 + 2 + 3 + 5 + 7 + 11 + 15
    edges = np.array(ax.collections[0].get_segments())
    for step in range(6):
        assert np.isclose(edges, path[step : step + 2]).all(axis=(1, 2)).any()
    assert path[-1] == pytest.approx([7, 1.078992], abs=1e-6)


def test_the_grid_alone_at_any_size_and_only_for_partitions():
    assert [text.get_text() for text in ea.plot.entropy_grid(2).texts] == ["1", "2", "1+1"]
    assert ea.plot.entropy_grid(5000).get_ylim()[1] > np.log(5000)
    with pytest.raises(ValueError, match="partitions"):
        ea.plot.entropy_grid(ea.datasets.southern_women())


def test_information(z):
    k = np.arange(1, 8)
    curves = [line.get_ydata() for line in ea.plot.information(z).lines]
    np.testing.assert_allclose(curves, [np.log(7 / k), k / 7 * np.log(7 / k)])
