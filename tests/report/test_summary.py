import pickle
import re

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pytest

import eatools as ea
from tests.estimate.definitions import noisy_draws

NAMES = ["=1+1", "</script><script>document.title='run'</script>", "Côte d'Ivoire", "007", "&lt;"]


@pytest.fixture(scope="module")
def summary():
    names = NAMES + [f"g{number}" for number in range(5, 70)]
    rows = noisy_draws(70, 60, 3, 0.1, 0)
    rows[::4, 0] = 9
    z = ea.from_labels(rows, elements=names).assign_coords(draw=("sample", range(60)))
    return ea.summarize(z.assign_coords(cluster=("element", ["mine"] * 70)), bootstrap=3)


@pytest.fixture(scope="module")
def folder(summary, tmp_path_factory):
    return summary.write(tmp_path_factory.mktemp("report") / "new", title="<i>Mine</i>")[0].parent


def test_parts_are_those_of_the_single_functions(summary):
    assert summary.labels.equals(ea.point_estimate(summary.z))
    assert summary.clusters.drop(columns="rating").equals(ea.certainty(summary.z).clusters)
    assert summary.diagnostics.table.equals(ea.diagnose(summary.z).table)
    elements = summary.elements
    assert elements.sort_values("tree_position").index.tolist() == ea.leaves(summary.tree)
    assert elements["in_core"].sum() == len(summary.core.labels)
    assert set(elements["element_cluster"]) == {"mine"}
    for text in (repr(summary), summary._repr_html_()):
        assert "60 partitions of 70 elements" in text
        assert "3 clusters" in text


@pytest.mark.parametrize(("name", "checked"), [("res.0.{}", False), ("draw{}", True)])
def test_named_runs_are_not_taken_for_a_chain(name, checked):
    z = ea.from_labels([[0, 0, 0, 1, 1, 1]] * 10 + [[0, 0, 1, 1, 1, 2]] * 10)
    result = ea.summarize(z.assign_coords(sample=[name.format(number) for number in range(20)]))
    assert (result.diagnostics is not None) == checked
    assert ("named runs" in "".join(result.notes)) != checked


def test_ties_among_inseparable_elements_do_not_count_as_weak_clades():
    z = ea.from_labels([[0] * 6 + [1] * 6] * 10)
    assert "2 of 2 clades are in 95%" in repr(ea.summarize(z, bootstrap=10))


def test_the_certainty_of_one_sample_comes_with_a_caveat():
    assert "only one sample" in repr(ea.summarize(ea.from_labels([[0, 0, 1]])))


def test_leaves_name_their_cluster_and_the_smallest_clusters_are_pooled():
    labels = np.repeat(np.arange(22), np.arange(41, 19, -1))
    ax = ea.summarize(ea.from_labels([labels])).view.pictures[0].draw()
    texts = {text.get_text() for text in ax.figure.findobj(plt.Text)}
    assert {"41 in cluster 1", "22 in cluster 20", "20 in other clusters"} <= texts


def test_files_read_back(summary, folder):
    assert ea.read_table(folder / "labels.csv")["cluster"].to_dict() == summary.labels.to_dict()
    read = ea.read_table(folder / "certainty.csv")["certainty"]
    assert read.tolist() == pytest.approx(summary.elements["certainty"].tolist())
    assert "\n'=1+1," in (folder / "labels.csv").read_text("utf-8")
    assert ea.to_newick(ea.read_tree(folder / "tree.graphml")) == ea.to_newick(summary.tree)
    assert {path.stem for path in folder.glob("*.png")} == {
        *("dendrogram", "heatmap", "certainty", "n_blocks", "ball", "core", "diagnostics")
    }
    assert not plt.get_fignums()


def test_a_summary_pickles_after_it_is_written(summary, folder):
    assert repr(pickle.loads(pickle.dumps(summary))) == repr(summary)


def test_the_page_needs_no_other_file(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(#|[^";]*)', page)) == {"#", "data:image/png"}
    assert "<i>" not in page


@pytest.mark.usefixtures("without_figures")
def test_a_workbook_keeps_every_name_as_text(summary, tmp_path):
    summary.write(tmp_path, table_format="xlsx")
    cells = openpyxl.load_workbook(tmp_path / "labels.xlsx").active["A"][1:6]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]


@pytest.mark.usefixtures("without_figures")
def test_only_a_reports_own_files_are_replaced(summary, tmp_path):
    (tmp_path / "labels.csv").write_text("precious")
    with pytest.raises(FileExistsError, match=r"labels\.csv"):
        summary.write(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
    (tmp_path / "notes.txt").write_text("kept")
    summary.write(tmp_path, overwrite=True)
    written = ea.summarize(ea.datasets.southern_women()).write(tmp_path)
    assert set(tmp_path.iterdir()) == {*written, tmp_path / "notes.txt"}
    assert not (tmp_path / "labels.csv").exists()


def test_one_set_of_blocks_gets_the_parts_that_apply(tmp_path):
    summary = ea.summarize(ea.datasets.southern_women())
    assert (summary.labels, summary.clusters, summary.diagnostics) == (None, None, None)
    assert repr(summary).startswith("Verdict: mixed. The tree shows 4 groups")
    summary.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert re.findall(r'id="figure-(\w+)', page) == ["dendrogram", "heatmap"]
    assert "Evelyn Jefferson" in page


@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize("rows", [[[1]], [[1, 2]], np.zeros((9, 3), int), [np.arange(60)] * 9])
def test_the_smallest_inputs(rows):
    summary = ea.summarize(ea.from_labels(rows), bootstrap=2)
    assert (summary.elements["certainty"] == 1).all()
    assert "mean certainty of 1.00" in summary.to_html()
