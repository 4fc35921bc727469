from io import StringIO

import numpy as np
import pytest

import eatools as ea

POINTS = ea.datasets.three_clusters()
QUICK = ("--samples", 40, "--burn-in", 20)


@pytest.fixture
def data(tmp_path):
    POINTS.to_csv(tmp_path / "points.csv")
    return tmp_path / "points.csv"


@pytest.mark.parametrize("name", ["draws.csv", "draws.tsv.gz", "draws.parquet", "draws.nc"])
def test_draws_are_the_function_s_and_keep_their_chains(cli, data, name):
    path = data.with_name(name)
    status, _, errors = cli("sample", data, "-o", path, *QUICK)
    assert status == 0
    assert "left out 'class'" in errors
    z = ea.load(path) if name.endswith(".nc") else ea.read_labels(path)
    expected = ea.sample_mixture(POINTS[["x", "y"]], 40, burn_in=20, seed=0)
    np.testing.assert_array_equal(ea.to_labels(z), ea.to_labels(expected))
    for coordinate in ("element", "chain", "draw"):
        assert list(z[coordinate].values) == list(expected[coordinate].values)


def test_tree_and_summarize_need_no_options(cli, data, monkeypatch):
    monkeypatch.chdir(data.parent)
    cli("sample", data, "-o", "draws.csv", *QUICK)
    for command in ("tree", "summarize"):
        status, _, errors = cli(command, "draws.csv")
        assert status == 0
        assert "40 samples of 30 elements, in 4 chains" in errors


@pytest.mark.parametrize(
    "names",
    [
        None,
        [f"cell.{i}" for i in range(1, 31)],
        [f"x[{i}]" for i in range(1, 31)],
        ["chain", "draw", "sample", "=1+1", "NA", "007", *POINTS.index[6:]],
    ],
    ids=["unnamed", "dotted", "bracketed", "reserved"],
)
def test_any_row_names_are_read_back(cli, data, names):
    POINTS[["x", "y"]].set_axis(names or range(30)).to_csv(data, index=bool(names))
    status, output, _ = cli("sample", data, *QUICK)
    assert status == 0
    z = ea.read_labels(StringIO(output))
    assert list(z["element"].values) == (names or [str(i) for i in range(30)])
    assert z["chain"].values.tolist() == np.repeat(range(4), 10).tolist()


def test_text_columns_are_categories_unless_dropped(cli, data):
    POINTS.rename(columns={"class": "kind"}).to_csv(data)
    assert "text in 'kind' counts as categories" in cli("sample", data, *QUICK)[2]
    assert "no column is named 'knid'" in cli("sample", data, "--drop", "knid")[2]
    assert cli("sample", data, "--drop", "kind", *QUICK)[0] == 0


def test_numeric_classes_and_identifiers_are_not_clustered(cli, data):
    expected = cli("sample", data, *QUICK)[1]
    POINTS.assign(**{"class": np.arange(30) % 3, "ID": range(30)}).to_csv(data)
    _, output, errors = cli("sample", data, *QUICK)
    assert output == expected
    assert "left out 'class', 'ID'" in errors


def test_the_data_is_never_replaced(cli, data):
    before = data.read_bytes()
    assert "names the DATA file" in cli("sample", data, "-o", data)[2]
    assert data.read_bytes() == before


def test_many_columns_bring_a_note_unless_they_are_reduced(cli, data):
    np.savetxt(data, np.random.default_rng(0).normal(size=(12, 51)), delimiter=",")
    options = ("--model", "known-variance", "--variance", 1, *QUICK)
    assert "with 51 columns" in cli("sample", data, *options)[2]
    status, _, errors = cli("sample", data, "--components", 3, *options)
    assert status == 0
    assert "overconfident" not in errors
