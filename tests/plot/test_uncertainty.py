import numpy as np
import pytest
from matplotlib.colors import to_hex

import eatools as ea
from tests.estimate.definitions import noisy_draws


@pytest.fixture(scope="module")
def z():
    rows = noisy_draws(24, 80, 2, 0.1, 0)
    rows[40:, 0] = rows[40:, 1]
    z = ea.from_labels(rows, elements=["$x^$", *range(23)])
    return z.assign_coords(chain=("sample", ["_a"] * 40 + ["b"] * 40))


def test_certainty_shows_each_element_under_its_name(z):
    result = ea.certainty(z)
    ax = ea.plot.certainty(result)
    ax.figure.canvas.draw()
    names = [text.get_text().replace("\\", "") for text in ax.get_xticklabels()]
    rows = result.elements.rename(index=str).loc[names]
    heights = np.concatenate([patch.get_data().values for patch in ax.patches])
    assert heights == pytest.approx(rows["certainty"])
    assert ax.lines[0].get_ydata() == pytest.approx(rows["runner_up_certainty"])
    colors = [to_hex(patch.get_facecolor()) for patch in ax.patches]
    assert colors == list(ea.plot.class_colors(rows["cluster"]).values())


def test_certainty_keeps_every_element_of_many_clusters():
    ax = ea.plot.certainty(ea.from_labels([np.arange(120) // 2]))
    assert sum(len(patch.get_data().values) for patch in ax.patches) == 120


def test_certainty_of_features_is_sent_to_its_own_plot():
    with pytest.raises(ValueError, match=r"use plot\.features"):
        ea.plot.certainty(ea.from_blocks([[{"a", "c"}, {"b", "c"}]] * 2))


def test_certainty_claims_nothing_for_an_element_never_observed():
    z = ea.from_labels([[1, 1, 2, 2, 2]] * 2)
    z = z.assign_coords(observed=(("sample", "element"), [[True] * 4 + [False]] * 2))
    ax = ea.plot.certainty(ea.certainty(z, [1, 1, 2, 2, 2]))
    heights = np.concatenate([patch.get_data().values for patch in ax.patches])
    np.testing.assert_array_equal(np.sort(heights), [1, 1, 1, 1, np.nan])


def test_ball_and_core_show_their_numbers(z):
    ball, core = ea.credible_ball(z), ea.confident_core(z)
    ax = ea.plot.credible_ball(ball)
    assert ax.collections[0].get_offsets()[:, 0].tolist() == ball.distances.values.tolist()
    assert ax.lines[0].get_xdata()[0] == ball.radius
    curve, _, mark = ea.plot.confident_core(core).lines
    assert list(curve.get_ydata()) == core.curve.tolist()
    assert mark.get_xydata().tolist() == [[len(core.labels), core.probability]]


def test_diagnostics_show_each_chain_and_the_disputed_element(z):
    result = ea.diagnose(z)
    panels = ea.plot.diagnostics(result)
    lines = [line.get_ydata() for line in panels.traces["entropy"].lines]
    assert np.array_equal(lines, result.traces["entropy"])
    assert panels.disagreement.get_yticklabels()[0].get_text() == r"\$x^\$"
    assert panels.disagreement.patches[0].get_width() == result.elements["disagreement"].max()
    assert len(ea.plot.trace(result).get_legend().get_texts()) == 2
    with pytest.raises(ValueError, match="name must be one of"):
        ea.plot.trace(result, "speed")
