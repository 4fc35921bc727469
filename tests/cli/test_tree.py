import io
import sys
from urllib.parse import unquote

import dendropy
import pytest

import eatools as ea


@pytest.fixture
def draws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "draws.csv"
    path.write_text("Côte d'Ivoire,a_b,a b\n1,1,2\n1,1,1\n", encoding="utf-8")
    return path


def tips(newick):
    return {
        taxon.label for taxon in dendropy.Tree.get(data=newick, schema="newick").taxon_namespace
    }


def test_newick_goes_to_standard_output(cli, draws):
    status, output, errors = cli("tree", draws)
    assert status == 0
    assert tips(output) == {"Côte d'Ivoire", "a_b", "a b"}
    assert "read 2 samples of 3 elements" in errors


def test_portable_nhx_and_bootstrap(cli, draws):
    _, output, _ = cli("tree", draws, "--portable", "--nhx", "--bootstrap", 20, "--seed", 3)
    assert "'" not in output
    assert set(map(unquote, tips(output))) == {"Côte d'Ivoire", "a_b", "a b"}
    expected = ea.bootstrap(ea.read_labels(draws), replicates=20, seed=3)
    assert output == ea.to_newick(expected, nhx=True, portable=True) + "\n"


@pytest.mark.parametrize("options", [(), ("--heatmap",)])
def test_several_outputs_and_a_plot(cli, draws, options):
    status, output, _ = cli(
        "tree", draws, "-o", "t.nex", "-o", "t.graphml", "--plot", "t.png", *options
    )
    assert (status, output) == (0, "")
    assert draws.with_name("t.nex").read_text("utf-8").startswith("#NEXUS")
    assert draws.with_name("t.png").read_bytes().startswith(b"\x89PNG")
    assert ea.read_tree("t.graphml").nodes[4]["height"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("-o", "t.csv"), "tree format"),
        (("-o", "nowhere/t.nwk"), "folder does not exist"),
        (("--plot", "t.doc"), "image format"),
        (("--plot", "nowhere/t.png"), "folder does not exist"),
        (("--heatmap",), "needs --plot"),
        (("--bootstrap", "0"), "--bootstrap"),
    ],
)
def test_bad_options_fail_before_the_input_is_read(cli, draws, options, message):
    status, _, errors = cli("tree", draws, *options)
    assert status != 0
    assert message in errors
    assert errors.count("\n") == 1


def test_bad_input_leaves_an_old_tree_alone(cli, draws):
    draws.write_text("a,b,c\n1,,2\n1,1,1\n")
    draws.with_name("t.nwk").write_text("old")
    status, _, errors = cli("tree", draws, "-o", "t.nwk")
    assert status == 1
    assert "--missing" in errors
    assert draws.with_name("t.nwk").read_text() == "old"


def test_a_pipe_carries_utf8_whatever_the_locale(cli, draws, monkeypatch):
    pipe = io.BytesIO()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(draws.read_bytes()), "ascii"))
        patch.setattr(sys, "stdout", io.TextIOWrapper(pipe, "ascii"))
        assert cli("tree", "-")[0] == 0
        assert "Côte d'Ivoire" in tips(pipe.getvalue().decode())


def heights_from(cli, folder, file, *options):
    kind = file.split("/")[0]
    status, output, _ = cli("tree", folder / file, "--format", kind, "--binary", *options)
    assert status == 0
    read = dendropy.Tree.get(data=output, schema="newick")
    return read.internal_node_ages(ultrametricity_precision=1e-9)


@pytest.mark.parametrize(
    ("file", "options", "ends", "total"),
    [
        ("labels/iris_draws.csv.gz", [], [0.038, 0.692155], 24.669983),
        ("labels/iris_draws.csv.gz", ["--method=average"], [0.038, 0.799885], 32.483993),
        ("blocks/dinosaurs.txt", [], [0.250399, 0.929135], None),
    ],
)
def test_reference_heights(cli, reference_data, file, options, ends, total):
    heights = heights_from(cli, reference_data, file, *options)
    assert [heights[0], heights[-1]] == pytest.approx(ends, abs=1e-6)
    assert total is None or sum(heights) == pytest.approx(total, abs=1e-6)


@pytest.mark.parametrize(
    ("file", "n", "first", "last", "total"),
    [
        (
            "labels/iris_draws.csv.gz",
            150,
            0.026339593,
            [0.87528982, 1.06291411, 1.38598728],
            34.698580022,
        ),
        ("labels/mcclust_draws.csv.gz", 400, 0.004158883, [2.15603237], None),
        ("blocks/dinosaurs.txt", 75, 7.971193, [252.288157], None),
    ],
)
def test_the_papers_reference_heights(cli, reference_data, file, n, first, last, total):
    heights = heights_from(cli, reference_data, file, "--method", "paper")
    assert len(heights) == n - 1
    assert heights[0] == pytest.approx(first, rel=2e-7)
    assert heights[-len(last) :] == pytest.approx(last, rel=1e-8)
    assert total is None or sum(heights) == pytest.approx(total, rel=1e-9)
