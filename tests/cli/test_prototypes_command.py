from pathlib import Path

import pandas as pd
import pytest

import eatools as ea

LINE = "name,class,x\na,A,0\nb,A,1\nc,A,2\nd,A,3\ne,A,8.4\nf,B,7\ng,B,8\nh,B,9\ni,B,10\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.csv").write_text(LINE)


def test_prints_the_prototypes(cli):
    status, out, err = cli("prototypes", "line.csv", "--objects", "all.csv")
    assert (status, out.split()) == (0, ["object,class,size", "c,A,4", "g,B,4"])
    assert "removed as outliers: 'e'" in err
    assert pd.read_csv("all.csv", index_col=0).loc["e", "role"] == "removed"


def test_units_and_outliers_are_dealt_with_unless_switched_off(cli):
    ea.datasets.penguins().to_csv("birds.csv")
    _, out, err = cli("prototypes", "birds.csv", "--folds", 3)
    assert len(out.split()) < 20 and "accuracy 9" in err
    _, out, err = cli("prototypes", "birds.csv", "--no-censor", "--no-standardize")
    assert len(out.split()) > 50 and "removed" not in err


def test_assigns_new_objects(cli):
    Path("new.csv").write_text("name,x\np,2\nq,6.5\n")
    out = cli("prototypes", "line.csv", "--censor", "--assign", "new.csv")[1]
    assert out.split()[1:] == ["p,A,c,1.0", "q,B,g,0.5"]


def test_precomputed_with_a_file_of_labels(cli):
    table = pd.read_csv("line.csv", index_col=0)
    table.pop("class")[::-1].to_csv("labels.csv")
    ea.embedding.dissimilarity(table).to_csv("matrix.csv")
    out = cli("prototypes", "matrix.csv", "--metric", "precomputed", "--labels", "labels.csv")[1]
    assert out == cli("prototypes", "line.csv")[1] != ""


def test_selects_cross_validates_and_draws(cli):
    ea.datasets.iris().to_csv("iris.csv")
    files = "--selected", "kept.csv", "--plot", "a.svg", "--quality-plot", "b.svg"
    status, _, err = cli("prototypes", "iris.csv", "--features", 2, "--folds", 3, *files)
    assert status == 0 and "accuracy 9" in err
    assert pd.read_csv("kept.csv")["feature"].str.startswith("petal").tolist() == [True, True]
    assert all("<svg" in Path(name).read_text() for name in ("a.svg", "b.svg"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "line.csv"], "named twice"),
        (["--selected", "kept.csv"], "need --features"),
        (["--features", "some"], "a number, cv or peak"),
        (["--labels", "kind"], "'kind'"),
        (["--plot", "figure.doc"], "image format"),
    ],
)
def test_mistakes_are_named_and_nothing_is_lost(cli, options, message):
    status, out, err = cli("prototypes", "line.csv", *options)
    assert status != 0 and message in err and not out
    assert Path("line.csv").read_text() == LINE
