"""A second report in the same folder."""

import errno
import os
import re

import pytest

import eatools as ea

pytestmark = pytest.mark.usefixtures("without_figures")


@pytest.fixture(scope="module")
def first():
    return ea.summarize(ea.from_labels([[0, 0, 1, 1], [0, 0, 1, 2]]))


@pytest.fixture(scope="module")
def second():
    return ea.summarize(ea.from_labels([[0, 1, 1], [0, 1, 1]]))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["clusters.csv", "tree.nwk", "report.html"])
def test_an_edited_file_is_replaced_only_on_request(tmp_path, first, second, name):
    first.write(tmp_path)
    with (tmp_path / name).open("a") as file:
        file.write("mine")
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match=f"holds '{name}', which may have been edited"):
        second.write(tmp_path)
    assert contents(tmp_path) == before
    second.write(tmp_path, overwrite=True)
    assert (tmp_path / name).read_bytes() != before[name]


def test_unedited_touched_and_deleted_files_are_replaced(tmp_path, first, second):
    first.write(tmp_path / "again", title="report.html:1")
    os.utime(tmp_path / "again" / "labels.csv", (0, 0))
    (tmp_path / "again" / "clusters.csv").unlink()
    for name in ("again", "fresh"):
        second.write(tmp_path / name, table_format="tsv")
    assert contents(tmp_path / "again") == contents(tmp_path / "fresh")


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_edited_file_is_never_removed(tmp_path, first, overwrite):
    first.write(tmp_path)
    (tmp_path / "clusters.csv").write_text("mine")
    with pytest.warns(UserWarning, match=r"still holds 'clusters\.csv' from"):
        first.write(tmp_path, table_format="tsv", overwrite=overwrite)
    assert [path.read_text() for path in tmp_path.glob("*.csv")] == ["mine"]


def test_a_report_without_checksums_may_have_been_edited(tmp_path, first):
    page = first.write(tmp_path)[0]
    page.write_bytes(re.sub(rb":[0-9a-f]{16}", b"", page.read_bytes()))
    with pytest.raises(FileExistsError, match="may have been edited"):
        first.write(tmp_path)


@pytest.mark.parametrize("folder", [".", "new/folder"])
def test_a_failure_midway_changes_nothing(tmp_path, monkeypatch, first, second, folder):
    first.write(tmp_path)
    before, replace = contents(tmp_path), os.replace

    def failing(source, target):
        if target == tmp_path / folder / "elements.tsv":
            raise OSError(errno.ENOSPC, "full")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(OSError, match="full"):
        second.write(tmp_path / folder, table_format="tsv")
    assert contents(tmp_path) == before
