"""The plots are seaborn's: they call it, pass it keywords, and follow its settings."""

from unittest import mock

import matplotlib as mpl
import pytest
import seaborn as sns
from matplotlib.colors import to_hex
from matplotlib.text import Text

import eatools as ea


@pytest.fixture(autouse=True)
def restore_theme():
    with mpl.rc_context():
        yield


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        *[(name, "heatmap") for name in ("heatmap", "cuot")],
        *[(name, "histplot") for name in ("young", "n_blocks")],
        *[(name, "scatterplot") for name in ("scatter", "credible_ball")],
        *[(name, "lineplot") for name in ("entropy_sequence", "entropy_grid", "information")],
        *[(name, "lineplot") for name in ("confident_core", "trace")],
        ("disagreement", "barplot"),
    ],
)
def test_seaborn_draws_with_the_keywords_given(name, theirs):
    given = [1, 2, 3] if name == "scatter" else ea.sample_crp(6, 20, seed=0)
    with mock.patch.object(sns, theirs, wraps=getattr(sns, theirs)) as call:
        ax = getattr(ea.plot, name)(given, gid="mine")
    assert call.called
    assert "mine" in [artist.get_gid() for artist in ax.get_children()]


@pytest.mark.parametrize("palette", ["deep", "tab10", "Set2"])
def test_colours_come_from_the_palette(z, tree, palette):
    sns.set_theme(palette=palette)
    colors = sns.color_palette(palette).as_hex()
    key = ea.plot.dendrogram(tree, labels="kind").get_legend()
    assert [to_hex(patch.get_facecolor()) for patch in key.get_patches()] == colors[:3]
    assert to_hex(ea.plot.n_blocks(z).patches[0].get_facecolor()) == colors[0]
    assert to_hex(ea.plot.young(z).patches[0].get_facecolor()) == colors[0]
    assert to_hex(ea.plot.information(5).lines[1].get_color()) == colors[1]
    assert ea.plot.heatmap(z, tree).collections[0].cmap.name == "rocket"
    assert len(set(ea.plot.class_colors(range(60)).values())) == 60


def test_all_text_grows_with_the_context(z, tree):
    def sizes(context):
        sns.set_context(context)
        figure = ea.plot.summary(z, tree, labels="kind").figure
        figure.draw_without_rendering()
        return {
            text.get_text(): text.get_size() for text in figure.findobj(Text) if text.get_text()
        }

    paper, talk = sizes("paper"), sizes("talk")
    words = [text for text in paper if text[0].isalpha()]
    assert {"kind", "pairwise occurrence", "number of blocks"} <= set(words)
    assert all(talk[text] > 1.5 * paper[text] for text in words)


def test_branches_show_on_a_dark_background(tree):
    mpl.style.use("dark_background")
    assert ea.plot.dendrogram(tree).collections[0].get_colors().min() > 0.9


def test_drawing_leaves_the_settings_alone(z, tree):
    before = dict(mpl.rcParams)
    assert ea.plot.summary(z, tree).figure.get_visible()
    assert dict(mpl.rcParams) == before
