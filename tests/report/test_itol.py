"""The files for iTOL, parsed by the rules of its templates."""

import re

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from hypothesis import given
from hypothesis import strategies as st

import eatools as ea
from eatools.report.itol import write_itol

NAMES = ["Côte d'Ivoire", "a|b", "a_b", "#z[1]"]


@pytest.fixture(scope="module")
def tree():
    z = ea.from_labels([[0, 0, 1, 1]] * 2, elements=NAMES)
    about = {"region": ["west", "west", "east, far", None], "rain": [0.5, np.nan, 2, 3]}
    return ea.agglomerate(z.assign_coords({k: ("element", v) for k, v in about.items()}))


def parsed(path):
    """Return a file's kind, its settings and its rows by leaf."""
    kind, separator, *lines = path.read_text("utf-8").splitlines()
    assert separator == "SEPARATOR TAB"
    fields = [line.split("\t") for line in lines if not line.startswith("#")]
    start = fields.index(["DATA"])
    settings, rows = (
        {row[0]: row[1:] for row in part} for part in (fields[:start], fields[start + 1 :])
    )
    return kind, settings, rows


def by_name(folder, file):
    kind, settings, rows = parsed(folder / file)
    names = parsed(folder / "names.txt")[2]
    return kind, settings, {names[leaf][0]: row for leaf, row in rows.items()}


def test_coordinates_and_clusters_become_strips_and_gradients(tmp_path, tree):
    files = write_itol(tree, tmp_path, colors={"west": "red"})
    assert [file.stem for file in files] == ["tree", "names", "region", "rain", "cluster"]
    kind, settings, rows = by_name(tmp_path, "region.txt")
    east = ea.plot.class_colors(["west", "east, far"])["east, far"]
    assert (kind, settings["DATASET_LABEL"]) == ("DATASET_COLORSTRIP", ["region"])
    assert settings["LEGEND_LABELS"] == ["east, far", "west"]
    assert (settings["LEGEND_COLORS"], settings["LEGEND_SHAPES"]) == ([east, "#ff0000"], ["1", "1"])
    west = ["#ff0000", "west"]
    assert rows == {NAMES[0]: west, "a|b": west, "a_b": [east, "east, far"]}
    kind, _, rows = by_name(tmp_path, "rain.txt")
    assert (kind, rows) == (
        "DATASET_GRADIENT",
        {NAMES[0]: ["0.5"], "a_b": ["2.0"], "#z[1]": ["3.0"]},
    )
    clusters = {name: int(row[1]) for name, row in by_name(tmp_path, "cluster.txt")[2].items()}
    assert clusters == ea.cut(tree).to_dict()
    assert parsed(tmp_path / "names.txt")[2]["a_b"] == ["a_b"]


def test_labels_are_matched_by_name_and_titles_stay_in_the_folder(tmp_path, tree):
    table = pd.DataFrame({"../up": [4, 3, 2, None], "Names": list("dcba")}, NAMES[::-1])
    files = write_itol(tree, tmp_path / "new", table)
    assert set(files) == set((tmp_path / "new").iterdir()) and len(files) == 4
    for file, expected in zip(files[2:], ["234", "abcd"], strict=True):
        rows = by_name(tmp_path / "new", file.name)[2]
        assert "".join(rows[name][1] for name in NAMES if name in rows) == expected


@given(st.lists(st.text("aA_2 |'é", max_size=3), min_size=2, max_size=6, unique=True))
def test_every_name_reaches_its_own_leaf(tmp_path_factory, names):
    n, folder = len(names), tmp_path_factory.mktemp("itol")
    steps = np.arange(1, n)
    tree = ea.from_linkage(np.c_[np.r_[0, steps[:-1] + n - 1], steps, steps, steps + 1], names)
    write_itol(tree, folder)
    ids = [leaf.name for leaf in Phylo.read(folder / "tree.nwk", "newick").get_terminals()]
    assert all(re.fullmatch(r"[\w.-]+", leaf, re.A) for leaf in ids)
    kind, _, rows = parsed(folder / "names.txt")
    assert (kind, [rows[leaf][0] for leaf in ids]) == ("LABELS", ea.leaves(tree))


def test_edited_files_are_replaced_only_on_request(tmp_path, tree):
    for _ in range(2):
        write_itol(tree, tmp_path, "region")
    (tmp_path / "region.txt").write_text("mine")
    with pytest.raises(FileExistsError, match=r"different 'region\.txt'"):
        write_itol(tree, tmp_path)
    assert not (tmp_path / "rain.txt").exists()
    write_itol(tree, tmp_path, overwrite=True)
    assert parsed(tmp_path / "region.txt")[0] == "DATASET_COLORSTRIP"
