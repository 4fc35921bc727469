"""The interactive view on its own, for each kind of input."""

import re

import numpy as np
import pandas as pd
import pytest

import eatools as ea
from eatools.report import page as pages
from eatools.report import pairs
from tests.estimate.definitions import noisy_draws

pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.fixture
def show(visit, tmp_path):
    def open_view(*arguments, **options):
        ea.explore(*arguments, **options).to_html(tmp_path / "view.html")
        return visit(tmp_path / "view.html")

    return open_view


def example(kind):
    rng = np.random.default_rng(0)
    rows = noisy_draws(9, 200, 3, 0.3, 0).astype(float)
    if kind == "unobserved":
        rows[rng.random(rows.shape) < 0.4] = rows[:100, 0] = rows[100:, 1] = np.nan
    z = ea.from_labels(rows, missing="unobserved")
    if kind == "features":
        z = ea.from_membership(rng.random((200, 9, 4)) < 0.3)
    if kind == "one set":
        return ea.from_membership(rng.random((1, 9, 40_000)) < np.r_[1, [1e-4] * 8][:, None] / 1e2)
    return z.assign_coords(weight=("sample", rng.random(200)))


def hovered_pairs(page, n):
    page.locator("#heatmap").scroll_into_view_if_needed()
    box = page.locator("#heatmap").bounding_box()
    for a, b in zip(*np.triu_indices(n), strict=True):
        page.mouse.move(
            box["x"] + (b + 0.5) * box["width"] / n, box["y"] + (a + 0.5) * box["height"] / n
        )
        *names, text = page.text_content("#tip").split("\n")
        number = re.search(r"([\d.]+)(%?)", text)
        value = float(number[1]) / (100 if number[2] else 1) if number else np.nan
        yield [int(name.split(",")[0]) for name in names], value


@pytest.mark.parametrize(
    ("kind", "most_in_matrix"),
    [("partitions", 0), ("unobserved", 0), ("unobserved", 9), ("features", 0), ("one set", 0)],
)
def test_pairs_equal_the_statistic(show, monkeypatch, kind, most_in_matrix):
    monkeypatch.setattr(pairs, "MOST_IN_MATRIX", most_in_matrix)
    monkeypatch.setattr(pairs, "_MOST_PER_ELEMENT", 10**6)
    page, truth = show(example(kind)), ea.pairwise_occurrence(example(kind)).to_numpy()
    for (a, b), value in hovered_pairs(page, 9):
        assert value == pytest.approx(truth[a, b], rel=5e-3, abs=1e-3, nan_ok=True)
    assert ("never observed" in page.text_content("#thinned")) == (kind == "unobserved")


def test_a_large_view_says_what_is_thinned_and_opens_a_collapsed_clade(show, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_FOR_PAIRS", 0)
    page = show(ea.from_labels([np.arange(1200) // 400] * 50))
    assert "thinned to 260 evenly spaced of these 1,200" in page.text_content("#thinned")
    assert "estimated from 20 of the 50 samples" in page.text_content("#view")
    wedge = {"x": page.locator("#branches").bounding_box()["width"] - 3, "y": 260}
    page.click("#branches", position=wedge)
    assert page.text_content("#rows") == "Rows 401 to 800 of 1,200"
    for _ in range(2):
        page.click("#branches", position=wedge)
    assert page.locator("#names div").count() == 6 and not page.text_content("#thinned")


def test_a_feature_filters_the_table(visit, tmp_path):
    z = ea.from_blocks([[{"a", "b", "c"}, {"c", "d"}]] * 3 + [[{"a", "b"}]])
    ea.summarize(z).to_html(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.select_option("#group", index=2)
    assert page.locator("#table-elements td:first-child").all_text_contents() == ["c", "d"]


@pytest.mark.parametrize("rows", [[[1]], [[1, 2]], [[1, 1, 1]] * 2])
def test_the_smallest_views_answer_every_key(show, rows):
    page = show(ea.from_labels(rows))
    for key in ("+", "ArrowRight", "ArrowRight", "ArrowDown", "Enter", "ArrowLeft", "PageUp", "-"):
        page.press("#panels", key)
    page.click("#heatmap")
    assert page.locator("#names div").count() == len(rows[0])


def test_a_subtree_is_shown_with_the_labels_of_its_own_elements(show):
    z = ea.from_labels([[1, 1, 2, 2, 3], [1, 1, 1, 1, 2]], elements=[*"abcde"])
    tree = ea.agglomerate(z)
    page = show(z, ea.subtree(tree, ["a", "d"]), labels=pd.Series([*"zyyxx"], [*"edcba"]))
    rows = page.locator("#table-elements tbody tr").all_text_contents()
    assert sorted(row[:2] for row in rows) == ["ax", "bx", "cy", "dy"]


def test_the_tree_command_writes_the_view(cli, visit, tmp_path):
    (draws := tmp_path / "draws.csv").write_text("a,b,c\n1,1,2\n1,1,1\n")
    assert cli("tree", draws, "--method", "paper", "--plot", tmp_path / "tree.html")[0] == 0
    page = visit(tmp_path / "tree.html")
    assert "nats" in page.text_content("#axis-name")
    assert sorted(page.locator("#names div").all_text_contents()) == ["a", "b", "c"]


def test_bad_arguments_are_named():
    z = ea.from_labels([[1, 1, 2]], elements=[*"abc"])
    with pytest.raises(ValueError, match="no coordinate 'kind'"):
        ea.explore(z, labels="kind")
    with pytest.raises(ValueError, match="not elements of z: 'c'"):
        ea.explore(z.sel(element=["a", "b"]), ea.agglomerate(z))
    with pytest.raises(ValueError, match="before collapse"):
        ea.explore(z, ea.collapse(ea.agglomerate(z)))
