from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eatools as ea

BIRDS = ea.datasets.penguins(full=True).dropna().drop(columns="year")
DATA, NEW = BIRDS[::3], BIRDS[1::30]


@pytest.fixture
def files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("data.csv")
    NEW.to_csv("new.csv")
    assert cli("sample", "data.csv", "--drop", "sex", "--samples", 40, "-o", "draws.nc")[0] == 0
    return "draws.nc", "data.csv", "new.csv"


def test_the_table_is_the_function_s(cli, files):
    status, output, _ = cli("predict", *files)
    table = pd.read_csv(StringIO(output), index_col=0, dtype={"cluster": str})
    expected = ea.predict(ea.load("draws.nc"), DATA, NEW)
    assert status == 0
    assert list(table.index) == list(NEW.index)
    assert list(table["cluster"]) == list(expected.idxmax(axis=1).astype(str))
    np.testing.assert_allclose(table.filter(like="p_"), expected, atol=1e-6)


@pytest.mark.parametrize("labels", ["species.csv", "class"])
def test_clusters_may_be_named(cli, files, labels):
    DATA["class"].to_csv("species.csv")
    assert cli("predict", *files, "--labels", labels, "-o", "out.csv")[0] == 0
    assert list(pd.read_csv("out.csv")["cluster"]) == list(NEW["class"])


def test_mistakes_are_named(cli, files):
    assert "data.csv carries no model" in cli("predict", "data.csv", *files[1:])[2]
    pymc = Path(__file__).parents[1] / "io/data/pymc_mixture.nc"
    assert "call eatools.assign" in cli("predict", pymc, *files[1:])[2]
    assert "neither a file nor a column" in cli("predict", *files, "--labels", "kind")[2]
    assert "data lacks the rows" in cli("predict", "draws.nc", "new.csv", "new.csv")[2]
    assert "names the NEW file" in cli("predict", *files, "-o", "new.csv")[2]
    NEW.assign(island="Anvers").to_csv("new.csv")
    assert "unseen category 'Anvers'" in cli("predict", *files)[2]
