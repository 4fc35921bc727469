"""A report as its reader meets it, in headless Chromium."""

import io
import re
from itertools import groupby

import numpy as np
import pypdf
import pytest

import eatools as ea
from tests.estimate.definitions import noisy_draws

MARKUP = ["</script><script>document.title='run'</script>", "<img src=x onerror=alert(1)>", "&lt;"]
LONG = "a_very_long_name_" * 12
NAMES = [*MARKUP, "=1+1 and more", "Łódź", "Søren", "Straße", "Côte d'Ivoire", LONG]
NAMES += [*(f"g{number}" for number in range(140)), "7"]


@pytest.fixture(scope="module")
def summary():
    z = ea.from_labels(noisy_draws(150, 60, 3, 0.1, 0), elements=NAMES)
    own = {
        "p": np.resize([0.00051, 0.0014], 150),
        "id": np.append(np.arange(149.0) + 7157, np.nan),
        "flag": np.arange(150) % 2 == 0,
        **{f"extra_{k}": [f"value{k}of{row}" for row in range(150)] for k in range(6)},
    }
    return ea.summarize(z.assign_coords({name: ("element", x) for name, x in own.items()}))


@pytest.fixture(scope="module")
def report(summary, tmp_path_factory):
    return summary.write(tmp_path_factory.mktemp("report"), title="<i>Mine</i>")[0]


@pytest.fixture
def page(visit, report):
    return visit(report)


def column(page, place=1):
    return page.locator(f"#table-elements .scroll td:nth-child({place})").all_text_contents()


def download(page, text):
    with page.expect_download() as event:
        page.get_by_role("button", name=text).click()
    return event.value.path().read_bytes().decode()


def listed(page):
    return download(page, "Download names").splitlines()


def members(summary, cluster):
    return summary.labels.index[summary.labels == cluster].tolist()


def printed(page):
    return pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages


def test_it_opens_with_the_verdict_and_markup_stays_text(page):
    assert page.locator("h2").first.text_content().startswith("Verdict: stable.")
    assert column(page) == NAMES[:50]
    for name in MARKUP:
        page.fill("#search", name)
        page.press("#search", "Enter")
        assert page.text_content("#names .found") == f"◀ {name}"
        page.hover("#names .found")
        assert name in page.text_content("#tip") and name in page.text_content("#found")
    assert page.title() == "<i>Mine</i>"
    assert page.locator("i, img[src=x]").count() == 0


def test_search(page):
    def find(text):
        page.fill("#search", text)
        return column(page)

    found = [find(text) for text in ("lodz", "SOREN", "strasse", "cote d’iv")]
    assert found == [[name] for name in NAMES[4:8]]
    assert find("7")[0] == "7" and find("g1")[:3] == ["g1", "g10", "g11"]
    assert find("7161") == ["Łódź"]
    assert find("yes") == find("no") == find("0.00") == []


def test_a_users_numbers_are_shown_as_given(page):
    heads = page.locator("#table-elements th").all_text_contents()
    assert column(page, heads.index("p") + 1)[:2] == ["0.00051", "0.0014"]
    assert column(page, heads.index("id") + 1)[0] == "7157"


def test_sorting_and_paging(page, summary):
    page.click("#table-elements th:nth-child(3) button")
    page.click("#table-elements >> text=Show more")
    assert sorted(column(page)) == sorted(NAMES)
    assert summary.elements.loc[column(page), "certainty"].round(3).is_monotonic_increasing
    page.click("#table-elements th:nth-child(1) button")
    assert [name for name in listed(page) if name[0] == "g"] == NAMES[9:-1]


def test_an_element_is_shown_with_its_closest_companions(page, summary):
    page.fill("#search", "g5")
    shown = page.locator("#found > button").all_text_contents()
    together = ea.pairwise_occurrence(summary.z).to_pandas()["g5"].drop("g5")
    shares = [float(re.search(r"([\d.]+)%\)$", text)[1]) / 100 for text in shown]
    assert shares == pytest.approx(together.nlargest(8).tolist(), abs=1e-3)
    assert together[shown[0].rsplit(" (")[0]] == pytest.approx(together.max())


def test_zooming_names_the_leaves_in_order_and_pairs_on_hover(page, summary):
    for _ in range(2):
        page.click("text=Zoom in")
    first, last = map(int, re.findall(r"\d+", page.text_content("#rows"))[:2])
    leaves = ea.leaves(summary.tree)[first - 1 : last]
    assert page.locator("#names div").all_text_contents() == leaves
    box = page.locator("#heatmap").bounding_box()
    page.hover("#heatmap", position={"x": box["width"] - 2, "y": 2})
    a, b, value = page.text_content("#tip").split("\n")
    assert a.startswith(leaves[0][:70]) and b.startswith(leaves[-1][:70])
    share = ea.pairwise_occurrence(summary.z).to_pandas().loc[leaves[0], leaves[-1]]
    assert value == f"together in {round(100 * share, 1):g}% of the samples"
    page.mouse.down()
    page.mouse.move(box["x"] + 50, page.locator("#heatmap").bounding_box()["y"] + 200, steps=3)
    page.mouse.up()
    assert int(re.findall(r"\d+", page.text_content("#rows"))[0]) < first


def test_a_clicked_branch_filters_the_table_to_its_clade(page, summary):
    page.click("#branches", position={"x": 100, "y": 10})
    cluster = summary.labels[ea.leaves(summary.tree)[2]]
    assert set(listed(page)) == set(members(summary, cluster))
    page.click("#clear")
    assert listed(page) == NAMES


def test_the_keyboard_walks_and_opens_the_tree(page, summary):
    leaves = ea.leaves(summary.tree)  # the three clusters meet in one fork
    upper, lower, _ = (list(run) for _, run in groupby(leaves, summary.labels.get))
    for key in ("ArrowRight", "ArrowRight"):
        page.press("#panels", key)
    assert listed(page) == upper
    for key in ("ArrowDown", "Enter"):
        page.press("#panels", key)
    assert listed(page) == lower
    assert page.text_content("#rows") == f"Rows {len(upper) + 1} to {len(upper + lower)} of 150"
    for key in ("Escape", "Home"):
        page.press("#panels", key)
    assert (page.text_content("#rows"), listed(page)) == ("Rows 1 to 150 of 150", NAMES)


def test_downloads_equal_the_files_and_names_can_be_copied(visit, report, summary):
    page = visit(report, permissions=["clipboard-read", "clipboard-write"])
    for button, name in (("Download labels", "labels.csv"), ("Download Newick", "tree.nwk")):
        assert download(page, button) == report.with_name(name).read_bytes().decode()
    page.select_option("#group", index=2)
    page.click("#copy")
    page.wait_for_selector("text=Copied")
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == members(summary, 2)


@pytest.mark.parametrize("jump", [False, True])
def test_back_returns_to_the_same_selection(page, summary, tmp_path, jump):
    page.select_option("#group", index=2)
    if jump:
        page.click("nav >> text=Technical details")
    (other := tmp_path / "other.html").write_text("<p>elsewhere")
    page.goto(other.as_uri())
    page.go_back()
    page.wait_for_selector("html.ready")
    assert page.locator("#group option:checked").text_content().startswith("2 (")
    assert column(page) == members(summary, 2)[:50]


def test_print_has_every_row_and_column_under_headings(page):
    sheets = printed(page)
    texts = [sheet.extract_text() for sheet in sheets]
    words = set(" ".join(texts).split())
    assert {*NAMES[9:], *(f"value{k}of{row}" for k in range(6) for row in range(150))} <= words
    assert all("extra_5" in text for text in texts if "value5of" in text)
    assert "filtered" not in words
    # A picture that runs over a page is drawn on both.
    drawn = sum(sheet.get_contents().get_data().count(b" Do\n") for sheet in sheets)
    assert drawn == page.locator("img").count()


def test_a_filtered_print_says_so(page, summary):
    page.select_option("#group", index=2)
    text = " ".join(" ".join(sheet.extract_text() for sheet in printed(page)).split())
    size = len(members(summary, 2))
    assert re.search(rf"{size} of {size} rows, (fi|ﬁ)ltered from 150: cluster 2", text)


def test_a_phone_shows_the_tree_and_more_than_a_long_name(visit, report):
    page = visit(report, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    page.fill("#search", LONG[:20])
    page.tap("text=Zoom to it")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#branches").bounding_box()["width"] > 170
    assert page.locator("#names div").count() == 30
    third = page.locator("#table-elements td:nth-child(3)").bounding_box()
    assert third["x"] + third["width"] < 360


def test_without_javascript_there_are_pictures_and_all_rows(visit, report):
    page = visit(report, ready=False, java_script_enabled=False)
    assert page.is_visible("#figure-dendrogram img") and page.is_visible("#figure-heatmap img")
    assert not page.is_visible("#search")
    assert column(page) == NAMES and page.locator("#table-elements tr").last.is_visible()


def test_a_notebook_shows_the_view(visit, summary, tmp_path, without_figures):
    (notebook := tmp_path / "notebook.html").write_text(
        f'<meta charset="utf-8">{summary._repr_html_() * 2}', "utf-8"
    )
    page = visit(notebook, ready=False)
    assert "Verdict: stable" in page.text_content("body")
    first, second = page.frames[1:]
    for frame in (first, second):
        frame.wait_for_selector("html.ready")
    first.fill("#search", "lodz")
    assert (column(first), len(column(second))) == (["Łódź"], 50)
