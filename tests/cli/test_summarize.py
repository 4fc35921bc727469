import pandas as pd
import pytest

import eatools as ea
from eatools.cli import summarize
from eatools.estimate import LOSSES
from tests.estimate.definitions import noisy_draws


@pytest.fixture
def draws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(noisy_draws(12, 20, 3, 0.1, 0)).add_prefix("g").to_csv("labels.csv", index=False)
    return tmp_path / "labels.csv"


def test_prints_the_summary_and_writes_nothing_by_default(cli, draws):
    status, output, _ = cli("summarize", draws, "--loss", "binder", "--split-cost", "0.5")
    assert (status, output) == (0, f"{ea.summarize(ea.read_labels(draws), loss='binder', a=0.5)}\n")
    assert list(draws.parent.iterdir()) == [draws]


def test_writes_the_folder(cli, draws):
    options = ["--max-clusters=2", "--bootstrap=3", "--figure-format=pdf", "--title=Genes"]
    options.append("--method=average")
    assert cli("summarize", draws, draws, "-o", "a/b", *options)[0] == 0
    folder = draws.parent / "a" / "b"
    assert ea.read_table(folder / "labels.csv")["cluster"].max() == 2
    tree = ea.read_tree(folder / "tree.graphml")
    assert tree.graph["method"] == "average" and tree.nodes[12]["support"] >= 0
    assert (folder / "core.pdf").read_bytes().startswith(b"%PDF")
    assert not (folder / "core.png").exists()
    assert "<h1>Genes</h1>" in (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o . --overwrite", "would replace its input"),
        ("-o labels.csv", "is a file"),
        ("--loss ari --split-cost 0.5", "--split-cost applies"),
    ],
)
def test_refusals_lose_nothing(cli, draws, options, message):
    before = draws.read_bytes()
    status, output, errors = cli("summarize", draws, *options.split())
    assert status
    assert message in errors
    assert (output, draws.read_bytes()) == ("", before)


def test_offers_every_loss():
    (option,) = (option for option in summarize.command.params if option.name == "loss")
    assert tuple(option.type.choices) == (*LOSSES, "faro")
