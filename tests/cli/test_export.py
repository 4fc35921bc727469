"""The options of ``eatools tree`` that shape and place the tree."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("draws.csv").write_text("a,b,c,d\n1,1,1,2\n1,1,1,2\n1,1,1,3\n")
    Path("labels.txt").write_text("name\tkind\tscore\nc\tx\t0.5\na\ty\t0.25\nb\tx\t1\nq\ty\t2\n")
    Path("others.csv").write_text("name,kind\np,x\nq,y\n")


@pytest.mark.parametrize(
    ("options", "clades"), [([], 2), (["--binary"], 3), (["--resolution", "1"], 1)]
)
def test_the_shape_is_the_same_everywhere(cli, options, clades):
    arguments = ["-o", "-", "-o", "t.nwk", "-o", "t.nex", "--itol", "itol", *options]
    status, output, _ = cli("tree", "draws.csv", *arguments)
    texts = [output, *(Path(name).read_text() for name in ("t.nwk", "t.nex", "itol/tree.nwk"))]
    assert (status, {text.count("(") for text in texts}) == (0, {clades})
    assert Path("itol/cluster.txt").exists()


def test_each_column_of_the_labels_gets_a_file(cli):
    arguments = ["tree", "draws.csv", "--itol", "itol", "--labels", "labels.txt"]
    status, output, errors = cli(*arguments)
    assert (status, output) == (0, "")
    assert "no row for 1 element: 'd'" in errors
    assert Path("itol/score.txt").read_text().endswith("DATA\na\t0.25\nb\t1.0\nc\t0.5\n")
    assert "add --overwrite" in cli(*arguments)[2]
    assert cli(*arguments, "--overwrite")[0] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--binary --resolution 0.1", "--binary keeps every merge"),
        ("--labels labels.txt", "need --itol"),
        ("--itol draws.csv", "is a file"),
        ("--itol . --labels labels.txt --overwrite", "could replace labels.txt"),
        ("--itol itol --labels others.csv -o t.nwk", "but the elements are 'a'"),
    ],
)
def test_refusals_write_nothing(cli, options, message):
    before = set(Path().iterdir())
    status, output, errors = cli("tree", "draws.csv", *options.split())
    assert status and message in errors
    assert (output, set(Path().iterdir())) == ("", before)


@pytest.mark.parametrize(
    ("name", "options", "advised"),
    [
        ("3'-end", ["-o", "t.nwk"], True),
        ("3'-end", ["-o", "t.nwk", "--portable"], False),
        ("3'-end", ["-o", "t.graphml"], False),
        ("KEGG_END", ["-o", "t.nwk"], False),
    ],
)
def test_names_that_r_would_lose_are_pointed_out(cli, name, options, advised):
    Path("sets.gmt").write_text(f"{name}\tna\tA\tB\nother\tna\tB\tC\n")
    status, _, errors = cli("tree", "sets.gmt", "--elements", "sets", *options)
    assert (status, "add --portable" in errors) == (0, advised)
