"""Reading, writing, drawing and the command."""

import io

import networkx as nx
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import eatools as ea
from benchmarks.network_inputs import replicates
from eatools import networks
from eatools.networks import plot

SERIES, TRUTH = networks.simulate(6, 40, n_series=2, seed=4)
EDGES = set(networks.infer(SERIES).edges)


@pytest.fixture
def dream(tmp_path):
    path = tmp_path / "series.tsv"
    blocks = [table.to_csv(sep="\t", header=False) for table in SERIES]
    path.write_text("\n".join(["\t".join(f'"{x}"' for x in ["Time", *SERIES[0]]) + "\n", *blocks]))
    return path


def printed_edges(output):
    table = pd.read_csv(io.StringIO(output))
    return set(zip(table["regulator"], table["target"], strict=True))


def test_the_dream_layout_is_read(dream):
    for found, expected in zip(networks.read_series(dream), SERIES, strict=True):
        pd.testing.assert_frame_equal(found, expected, check_index_type=False)


def test_a_stray_blank_line_does_not_cut_series_that_the_clock_marks(tmp_path):
    lines = pd.concat(SERIES).to_csv().splitlines()
    (tmp_path / "s.csv").write_text("\n".join([*lines[:9], "", *lines[9:]]))
    assert [len(table) for table in networks.read_series(tmp_path / "s.csv")] == [40, 40]


def test_the_dream4_files_are_read(reference_data):
    series = networks.read_series(reference_data / "networks/dream4_10_1_series.tsv")
    gold = networks.read_edges(reference_data / "networks/dream4_10_1_gold.tsv")
    assert [table.shape for table in series] == [(21, 10)] * 5
    assert len(gold) == 90 and gold["value"].sum() == 15
    assert networks.evaluate(networks.edge_probabilities(series), gold)["auroc"] > 0.7


@pytest.mark.parametrize(
    "text",
    [
        "TP53,007\nNA,MYC\n",
        "Regulator,Target\nTP53,007\nNA,MYC\n",
        "target,regulator\n007,TP53\nMYC,NA\n",
        "TP53\t007\t1\nNA\tMYC\t1\n",
        "a;b;weight\nTP53;007;0,5\nNA;MYC;1,5\n",
    ],
)
def test_lists_of_edges_lose_no_row(tmp_path, text):
    (tmp_path / "edges.txt").write_text(text)
    table = networks.read_edges(tmp_path / "edges.txt")
    assert table[["regulator", "target"]].values.tolist() == [["TP53", "007"], ["NA", "MYC"]]


@pytest.mark.parametrize(
    "text",
    [
        "From,To,Type\nga,gb,+\ngb,gc,-\n",
        "ga\tgb\t+\ngb\tgc\t-\n",
        "ga,gb,Activation\ngb,gc,Repression\n",
        "ga activates gb\ngb inhibits gc\n",
        "to;from;sign\ngb;ga;+1\ngc;gb;\u22121\n",
        "a,b,kind\nga,gb,?\ngb,gc,-\n",
        "ga\tgb\tUnknown\t123\ngb\tgc\tRepression\t456\n",
        "evidence,TF,target gene,mode\nChIP,ga,gb,+\nChIP,gb,gc,-\n",
    ],
)
def test_signed_edges_are_true_edges(tmp_path, text):
    (tmp_path / "edges.txt").write_text(text, encoding="utf-8")
    table = networks.read_edges(tmp_path / "edges.txt")
    assert table.values.tolist() == [["ga", "gb", 1], ["gb", "gc", -1]]
    assert networks.evaluate(nx.DiGraph([("ga", "gb"), ("gb", "gc")]), table)["f"] == 1


def test_a_first_edge_without_a_value_is_no_header(tmp_path):
    (tmp_path / "gold.tsv").write_text("a\tb\tNA\nb\tc\t1\nc\ta\t0\n")
    with pytest.raises(ValueError, match="no number for the edge 'a' -> 'b'"):
        networks.read_edges(tmp_path / "gold.tsv")


def test_signs_in_memory_and_written_networks_serve_as_truth(tmp_path):
    signed = [("a", "b", "+"), ("a", "b", "represses"), ("b", "c", 0)]
    assert networks.evaluate(nx.DiGraph(["ab", "bc"]), signed)["precision"] == 0.5
    network = networks.infer(SERIES)
    networks.write_network(network, tmp_path / "n.csv")
    assert networks.evaluate(network, networks.read_edges(tmp_path / "n.csv"))["f"] == 1
    with pytest.raises(ValueError, match=r"no number for the edge 'a' -> 'b'.*'no'"):
        networks.evaluate(nx.DiGraph(["ab"]), [("a", "b", "no")])


@pytest.mark.parametrize("step", [0.5, 1])
def test_a_first_column_of_times_needs_no_known_name(tmp_path, step):
    stacked = pd.concat(SERIES)
    stacked.set_axis(stacked.index * step).rename_axis("hpi").to_csv(tmp_path / "s.csv")
    for found, expected in zip(networks.read_series(tmp_path / "s.csv"), SERIES, strict=True):
        assert list(found) == list(expected) and list(found.index) == list(expected.index * step)


def test_command_says_when_it_takes_out_a_shared_course(cli, tmp_path):
    pd.concat(replicates(0, 10)[0]).rename_axis("time").to_csv(tmp_path / "r.csv")
    assert "share was taken out of 30 genes" in cli("network", tmp_path / "r.csv")[2]
    status, output, errors = cli("network", tmp_path / "r.csv", "--no-replicates", "--no-robust")
    assert not status and "taken out" not in errors and len(printed_edges(output)) > 20


def test_awkward_names_survive_graphml_and_tables(tmp_path):
    names = dict(zip(SERIES[0], ['a<"b">&', "=1+1", "$x$", "_é", "007", "NA"], strict=True))
    network = networks.infer([table.rename(columns=names) for table in SERIES])
    networks.write_network(network, tmp_path / "n.graphml")
    read = nx.read_graphml(tmp_path / "n.graphml")
    assert list(read) == list(network) and dict(read.edges) == dict(network.edges)
    assert read.graph["score"] == "gaussian"
    networks.write_network(network, tmp_path / "n.csv")
    assert ",=1+1" not in (tmp_path / "n.csv").read_text()
    nx.write_graphml(network, tmp_path / "by_networkx.graphml")
    plot.network(network).figure.canvas.draw()


def test_network_plot_tells_correct_false_and_missed_edges_apart():
    ax = plot.network(nx.DiGraph(["ab", "bc", "cc"]), truth=[("a", "b"), ("a", "c")], max_names=1)
    legend = ax.get_legend()
    key = {line.get_label(): to_hex(line.get_color()) for line in legend.get_lines()}
    colors = [to_hex(arrow.get_edgecolor()) for arrow in ax.patches]
    assert sorted(colors) == sorted(key[kind] for kind in ("correct", "false", "missed"))
    assert [text.get_text() for text in ax.texts] == ["a"]


def test_plots_take_a_network_without_edges():
    empty = nx.empty_graph(3, nx.DiGraph)
    assert plot.network(empty).texts[0].get_text() == "no edges"
    assert not len(plot.out_degrees(empty).lines[0].get_xdata())


def test_curve_shows_the_measured_area():
    p = networks.edge_probabilities(SERIES[0][:12])
    ax = plot.precision_recall({"short": p}, TRUTH)
    label = f"short, AUPR {networks.evaluate(p, TRUTH)['aupr']:.2f}"
    assert [text.get_text() for text in ax.get_legend().texts] == [label, "guessing"]
    assert ax.lines[1].get_ydata()[0] == TRUTH.number_of_edges() / 30


def test_command_prints_the_edges(cli, dream):
    status, output, errors = cli("network", dream)
    assert status == 0 and printed_edges(output) == EDGES
    assert "6 genes, 2 series, 78 transitions" in errors


@pytest.mark.parametrize(
    "argument", ["--method=incremental", "--bins=3", "--smoothing=0.3", "--power=0.5", "--memory=2"]
)
def test_command_forwards_options(cli, dream, argument):
    name, value = argument[2:].split("=")
    expected = networks.infer(
        SERIES, **{name: pd.to_numeric(value) if value[0].isdigit() else value}
    )
    table = pd.read_csv(io.StringIO(cli("network", dream, argument)[1]))
    pd.testing.assert_frame_equal(table, networks.edge_list(expected))


def test_command_pools_files_and_reads_genes_in_rows(cli, tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for table, path in zip(SERIES, paths, strict=True):
        table.T.to_csv(path)
    assert "--transpose" in cli("network", *paths)[2]
    assert printed_edges(cli("network", *paths, "--transpose")[1]) == EDGES


def test_command_writes_every_output(cli, dream, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(TRUTH, "truth.tsv", delimiter="\t", data=False)
    outputs = "-o n.graphml --probabilities p.csv --plot n.png --tree t.graphml --truth truth.tsv"
    status, _, errors = cli("network", dream, *outputs.split())
    network = nx.read_graphml("n.graphml")
    assert status == 0 and set(network.edges) == EDGES
    assert f"f {networks.evaluate(network, TRUTH)['f']:.3f}" in errors
    assert pd.read_csv("p.csv").shape == (36, 3)
    assert len(ea.leaves(ea.read_tree("t.graphml"))) == 6
    assert (tmp_path / "n.png").read_bytes().startswith(b"\x89PNG")


def test_command_takes_knowledge_from_files(cli, dream, tmp_path):
    (tmp_path / "tf.txt").write_text("G1\n")
    (tmp_path / "prior.csv").write_text("G1,G2,inf\nG1,G3,0\n")
    known = "--regulators", tmp_path / "tf.txt", "--prior", tmp_path / "prior.csv"
    edges = printed_edges(cli("network", dream, "--method", "exact", *known)[1])
    assert ("G1", "G2") in edges and ("G1", "G3") not in edges
    assert {regulator for regulator, _ in edges} == {"G1"}


def test_command_refuses_before_it_writes(cli, dream, tmp_path):
    before = dream.read_text()
    for arguments, message in [
        (("-o", dream), "named twice"),
        (("-o", tmp_path / "n.gml"), ".graphml"),
        (("-o", tmp_path / "n.csv", "--plot", tmp_path / "n.doc"), "image format"),
        (("--method", "exact", "--tree", tmp_path / "t.nwk"), "need --method posterior"),
    ]:
        status, _, errors = cli("network", dream, *arguments)
        assert status and message in errors
    assert dream.read_text() == before and list(tmp_path.iterdir()) == [dream]
