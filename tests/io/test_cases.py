"""Inputs that were once misread, each with other members of its kind."""

import bz2
import gzip
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import eatools as ea

CASES = Path(__file__).with_name("cases")
RANDOM = np.random.default_rng(0)
DRAWS = pd.DataFrame(RANDOM.integers(0, 3, (12, 4)), columns=["ash", "bay", "cod", "dab"])


def file(text):
    return io.StringIO(text)


def names(z):
    return z["element"].values.tolist()


def partitions(labels):
    if hasattr(labels, "dims"):
        labels = ea.to_labels(labels)
    return [pd.factorize(row)[0].tolist() for row in np.asarray(labels)]


def blocks(z):
    return [set(z["element"].values[column]) for column in z.values[0].T.astype(bool)]


@pytest.fixture(params=["file", "memory"])
def read(request):
    """Read a DataFrame's labels as they are, or by way of a file."""
    if request.param == "memory":
        return ea.from_labels
    return lambda frame, **options: ea.read_labels(file(frame.to_csv()), **options)


@pytest.mark.parametrize("given", [["CODAindex.txt"], ["CODAchain1.txt"], "*"])
def test_coda(given):
    paths = sorted(CASES.glob("coda/*")) if given == "*" else [CASES / "coda" / x for x in given]
    z = ea.read_labels(paths)
    assert names(z) == ["grp[1]", "grp[2]", "grp[3]", "grp[4]"]
    assert z["draw"].values.tolist() == list(range(501, 509))
    assert ea.pairwise_occurrence(z).values[0, 1] == 0.75


@pytest.mark.parametrize(
    ("index", "chain"),
    [
        ("run2_index.txt", "run2_chain{}.txt"),
        ("codaIndex.txt", "coda{}.txt.gz"),
        ("a.ind", "a{}.out"),
        ("a-index.txt", "a-chain-{}.txt"),
        ("index_fit.txt", "chain{}_fit.txt"),
    ],
)
def test_coda_of_several_variables_and_chains(tmp_path, index, chain):
    labels = RANDOM.integers(1, 4, (11, 5, 3))
    (tmp_path / index).write_text("mu 1 5\nK 6 10\nz[1] 11 15\nz[2] 16 20\nz[3] 21 25\n")
    for number, own in enumerate(labels, 1):
        values = [*RANDOM.random(5), *[3] * 5, *own.T.ravel()]
        text = "".join(f"{10 + 10 * (at % 5)}  {x}\n" for at, x in enumerate(values)).encode()
        path = tmp_path / chain.format(number)
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    (tmp_path / "other_chain1.txt").write_text("1 1\n")
    z = ea.read_labels(tmp_path / index, burn_in=1)
    assert partitions(z) == partitions(labels[:, 1:].reshape(-1, 3))
    assert z["chain"].values.tolist() == np.repeat(range(11), 4).tolist()
    assert "'mu', 'K'" in z.attrs["reading"]
    assert partitions(ea.read_labels(path, variable="z")) == partitions(labels[-1])
    path.write_bytes(b"".join(text.splitlines(True)[:20]))
    with pytest.raises(ValueError, match="describes 25 lines"):
        ea.read_labels(tmp_path / index)


def test_half_of_a_coda_pair_is_refused(tmp_path):
    for name in ("CODAindex.txt", "CODAchain1.txt"):
        (tmp_path / name[4]).mkdir()
        with pytest.raises(ValueError, match="CODA index"):
            ea.read_labels(shutil.copy(CASES / "coda" / name, tmp_path / name[4]))


def test_real_coda_files(reference_data):
    z = ea.read_labels(reference_data / "labels/coda/CODAindex.txt")
    chains = [np.loadtxt(reference_data / f"labels/coda/CODAchain{n}.txt")[:, 1] for n in (1, 2)]
    assert partitions(z) == partitions(np.concatenate([x.reshape(82, 500).T for x in chains]))


@pytest.mark.parametrize("order", ["interleaved", "shuffled", "stacked"])
def test_chains_and_draws_in_any_order(read, order):
    frame = DRAWS.assign(chain=[0, 1] * 6, draw=np.arange(12) // 2)
    frame = {
        "shuffled": frame.sample(frac=1, random_state=0),
        "stacked": pd.concat([frame] * 2),
    }.get(order, frame)
    z = read(frame)
    assert partitions(z) == partitions(frame[DRAWS.columns])
    assert z["chain"].values.tolist() == frame["chain"].tolist()
    late = ea.read_labels(file(frame.to_csv(index=False)), burn_in=4)
    assert set(late["draw"].values) == {4, 5}


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    ("title", "values"),
    [
        ("seed", range(12)),
        ("random_state", RANDOM.integers(0, 10**6, 12)),
        ("Run", [1, 2, 3] * 4),
        ("index", RANDOM.permutation(12)),
        ("resolution", np.repeat([0.5, 1, 2], 4)),
        ("method", ["ward", "pam"] * 6),
        ("iteration", [0, 1, 2, 3] * 3),
        ("Total", DRAWS.sum(axis=1)),
        ("batch_job", range(12)),
        ("stamp", RANDOM.integers(100, 999, 12)),
    ],
)
def test_a_counter_never_becomes_an_element(read, title, values, place):
    frame = DRAWS.copy()
    frame.insert(place, title, list(values))
    try:
        z = read(frame)
    except ValueError as error:
        assert title in ("Total", "batch_job", "stamp")
        assert repr(title) in str(error)
        z = read(frame, columns=list(DRAWS.columns))
    else:
        assert repr(title) in z.attrs["reading"]
    assert (names(z), partitions(z)) == (list(DRAWS.columns), partitions(DRAWS))


def test_settings_become_coordinates(read):
    index = pd.MultiIndex.from_product([[3, 4, 5], range(4)], names=["k", "seed"])
    for frame in (DRAWS.set_axis(index), DRAWS.set_axis(index).reset_index()):
        z = read(frame)
        assert names(z) == list(DRAWS.columns)
        assert list(zip(z["k"].values, z["seed"].values, strict=True)) == list(index)
    assert read(ea.to_labels(z).reset_index())["k"].equals(z["k"])
    assert names(read(DRAWS.reset_index())) == list(DRAWS.columns)
    assert names(read(DRAWS.reset_index().reset_index())) == list(DRAWS.columns)
    assert ea.read_labels(CASES / "k_sweep.csv")["k"].values.tolist()[:3] == [2, 3, 4]
    assert ea.read_labels(CASES / "seed_column.csv").sizes["element"] == 4


@pytest.mark.parametrize(
    "frame",
    [
        DRAWS.set_axis(["e1", "e2", "e3", "e4"], axis=1).assign(batch=[0, 1] * 6),
        DRAWS.assign(batch="pbmc"),
        DRAWS.astype(str).add("x").assign(batch=[f"job{i}" for i in range(12)]),
        pd.concat(
            [pd.DataFrame({"batch": [0] * 6 + [1] * 6, "rep": [*range(6)] * 2}), DRAWS], axis=1
        ),
    ],
)
def test_a_column_that_is_unlike_the_others_is_asked_about(read, frame):
    with pytest.raises(ValueError, match=r"'batch'.*columns="):
        read(frame)


def test_elements_named_by_several_levels():
    frame = DRAWS.set_axis(
        pd.MultiIndex.from_product([["x", "y"], [1, 2]], names=["site", "plot"]), axis=1
    )
    assert ea.from_labels(frame)["site"].values.tolist() == list("xxyy")


def test_an_element_may_have_a_counters_name(read):
    frame = DRAWS.rename(columns={"bay": "seed"})
    with pytest.raises(ValueError, match="'seed' may describe the samples or be an element"):
        read(frame)
    assert names(read(frame, columns="*")) == list(frame.columns)
    assert names(read(DRAWS.set_axis(list("ijkl"), axis=1))) == list("ijkl")


@pytest.mark.parametrize("titles", [None, ["res.0.5", "res.1", "res.2"], ["mine", "hers", "old"]])
def test_methods_in_columns_are_asked_about(read, titles):
    frame = pd.read_csv(CASES / "methods_as_columns.csv", index_col=0)
    frame = frame.set_axis(titles or frame.columns, axis=1)
    with pytest.raises(ValueError, match='elements="rows" for 3 samples of 40 elements'):
        read(frame)
    assert read(frame, elements="rows", columns="*").shape[:2] == (3, 40)
    assert read(frame, elements="columns").shape[:2] == (40, 3)


def test_names_that_r_has_mangled(read):
    frame = pd.read_csv(CASES / "r_names.csv")
    for options in ({}, {"variable": "z"}):
        assert partitions(read(frame, **options)) == partitions(frame.iloc[:, 1:])


@pytest.mark.parametrize(
    "pattern",
    [
        "chain{c}.z.{i}.",
        "chain:{c}.z[{i}]",
        "{c}.z[{i}]",
        "X{c}.z.{i}.",
        "z.{i}.{again}",
        "z[{i}].chain{c}",
        "run{c}.z[{i}]",
        "z[{i}]",
    ],
)
def test_chains_side_by_side(read, pattern):
    frame = pd.read_csv(CASES / "r_chains_side_by_side.csv", index_col=0)
    titles = [pattern.format(c=c, i=i, again=".1" * (c - 1)) for c in (1, 2) for i in range(1, 7)]
    z = read(frame.set_axis(titles, axis=1))
    assert partitions(z) == partitions(frame.iloc[:, :6]) + partitions(frame.iloc[:, 6:])
    assert len(set(zip(z["chain"].values, z["draw"].values, strict=True))) == 12


def test_wildcards_match_whole_names(read):
    frame = pd.read_csv(CASES / "seurat_prefixed.csv", index_col=0)
    for pattern in ("res.*", "*res.*", "RNA_snn_res.*"):
        z = read(frame, elements="rows", columns=pattern)
        assert z["sample"].values.tolist() == ["RNA_snn_res.0.5", "RNA_snn_res.1"]
        assert z["resolution"].values.tolist() == [0.5, 1]
    with pytest.raises(ValueError, match=r'no column matches .* try columns="\*clusters\*"'):
        read(frame, elements="rows", columns="clusters")
    with pytest.raises(ValueError, match=r'several kinds.*columns="RNA_snn_res\.\*"'):
        read(frame, elements="rows")


@pytest.mark.parametrize(
    ("title", "shift"), [(".log_weight", 0), ("logw", -2000), ("log_weights", 900)]
)
def test_log_weights(read, title, shift):
    frame = pd.read_csv(CASES / "log_weight.csv")
    frame[title] = frame.pop(".log_weight") + shift
    np.testing.assert_allclose(read(frame, weights=title)["weight"], [0.001, 0.01, 1])
    np.testing.assert_allclose(ea.read_labels(CASES / "log_weight.csv")["weight"], [0.001, 0.01, 1])


def test_variational_means_are_no_draw():
    path = CASES / "cmdstan_variational.csv"
    for z in (ea.read_labels(path), ea.from_labels(pd.read_csv(path, comment="#"))):
        assert z.shape[:2] == (20, 5)
        assert "variational means" in z.attrs["reading"]
    assert ea.read_membership(path).shape == (20, 3, 2)


def test_warm_up_without_the_line_that_ends_it():
    top = "# num_warmup = 7\n# save_warmup = true\n# thin = 2\nlp__,z.1,z.2\n"
    assert ea.read_labels(file(top + "-1.5,1,2\n" * 6)).sizes["sample"] == 2
    with pytest.raises(ValueError, match="no rows but 3 warm-up draws"):
        ea.read_labels(file(top + "-1.5,1,2\n" * 3))


def test_totals_of_a_membership_table():
    frame = pd.read_csv(CASES / "total_column.tsv", sep="\t", index_col=0)
    for order in (frame, frame.iloc[:, [0, 3, 1, 2]]):
        z = ea.read_membership(file(order.to_csv()), elements="columns", counts=False)
        assert names(z) == ["newt", "toad", "skink"]
        assert "'Total'" in z.attrs["reading"]
        assert ea.from_membership(order, counts=False).sizes["block"] == 3
        assert names(ea.from_membership(order.T, counts=False)) == names(z)
    for other in (frame.assign(Total=[5, 2, 2, 3]), frame.rename(columns={"Total": "all"})):
        with pytest.raises(ValueError, match="columns="):
            ea.read_membership(file(other.to_csv()), counts=False)


def test_locus_tags():
    roary = pd.read_csv(CASES / "locus_tags.csv")
    roary.insert(2, "No. isolates", 2)
    roary.insert(1, "Non-unique Gene name", None)
    for source in (CASES / "locus_tags.csv", file(roary.to_csv(index=False, quoting=1))):
        z = ea.read_membership(source)
        assert names(z) == ["strainA", "strainB", "strainC"]
        assert (z.values[0] * 1 @ z.values[0].T).tolist() == [[2, 2, 0], [2, 3, 1], [0, 1, 1]]
    lists = "Orthogroup\tx\ty\nOG1\tx1, x2\ty1\nOG2\t\ty2\n"
    assert ea.read_membership(file(lists), counts=True).values[0].tolist() == [[2, 0], [1, 1]]


def test_enrichr_weights():
    z = ea.read_blocks(CASES / "weighted.gmt")
    assert blocks(z) == [{"AAA1", "BBB2"}, {"AAA1", "BBB2", "CCC3"}]
    assert "weights" in z.attrs["reading"]
    assert ea.read_blocks(CASES / "weighted.gmt", counts=True).values[0, 0].tolist() == [1, 0.8]


def test_gene_sets_without_descriptions():
    with pytest.raises(ValueError, match="descriptions=False"):
        ea.read_blocks(CASES / "no_description.gmt")
    with pytest.raises(ValueError, match="descriptions=False"):
        ea.read_blocks(file("s\tTP53\tMYC\nt\tEGFR\tCDK2\n"), gmt=True)
    assert ea.read_blocks(CASES / "no_description.gmt", descriptions=False).sizes["element"] == 4
    for one, two in [
        ("GO:1", "GO:2"),
        ("R-HSA-1", "R-HSA-22"),
        ("http://a", "http://b"),
        ("NA", "NA"),
    ]:
        z = ea.read_blocks(file(f"s\t{one}\tTP53\nt\t{two}\tMYC\n"), gmt=True)
        assert names(z) == ["MYC", "TP53"]


def test_a_tree_of_the_sets(cli, tmp_path):
    text = "s\tna\ta\tb\nu\tna\tc\nt\tna\ta\tb\td\nnone\tna\n"
    z = ea.read_blocks(file(text), gmt=True, elements="sets")
    assert names(z) == ["s", "u", "t", "none"]
    assert blocks(z) == [{"s", "t"}, {"s", "t"}, {"u"}, {"t"}]
    assert z["block_name"].values.tolist() == [list("abcd")]
    assert blocks(ea.read_blocks(file("a b a\n\nb\n"), elements="rows")) == [{1}, {1, 3}]
    (tmp_path / "sets.gmt").write_text(text)
    assert "4 elements" in cli("tree", str(tmp_path / "sets.gmt"), "--elements", "sets")[2]


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "ragged_sets.csv").read_text(),
        "0,1,2\n7157,672.0,1017.0\n672,7157.0,\n1017,,\n",
        '"","V1","V2","V3"\n"1",7157,672,1017\n"2",672,7157,NA\n"3",1017,NA,NA\n',
        '"V1" "V2" "V3"\n"1" 7157 672 1017\n"2" 672 7157 NA\n"3" 1017 NA NA\n',
        "7157 672 1017\n672 7157 NA\n1017 NA NA\n",
        "My gene sets\n7157,672,1017\n672,7157\n1017\n",
        "#genes\n7157 672 1017\n672 7157\n1017\n",
    ],
)
def test_what_surrounds_blocks_is_left_out_and_named(text):
    z = ea.read_blocks(file(text))
    assert blocks(z) == [{"7157", "672", "1017"}, {"672", "7157"}, {"1017"}]
    assert "left out" in z.attrs["reading"]


def test_doubtful_blocks_are_named():
    assert names(ea.read_blocks(file("0,a,b\n1,b,\n2,a,c\n"))) == list("abc")
    with pytest.raises(ValueError, match="index=True if they number the blocks"):
        ea.read_blocks(file("0,71,67\n1,67,\n2,71,10\n"))
    assert "'Pathways'" in ea.read_blocks(file("Pathways\na b\nb c\n")).attrs["reading"]
    assert "took 'NA' for a name" in ea.read_blocks(file("a b\nb NA\n")).attrs["reading"]
    assert blocks(ea.read_blocks(file("#a #b\n#b\n"))) == [{"#a", "#b"}, {"#b"}]
    assert blocks(ea.read_blocks(file("1 2 3\n2 3 4\n3 4 5\n")))[0] == {"1", "2", "3"}


@pytest.mark.parametrize("reader", [ea.read_labels, ea.read_membership])
def test_admixture_runs(reader):
    z = reader(sorted(CASES.glob("rounded_shares/*")))
    assert partitions(z) == [[0, 0, 1, 1]] * 2
    assert ea.point_estimate(z).tolist() == [1, 1, 2, 2]
    z = reader([file("0.33 0.33 0.33\n0.01 0.01 0.98\n"), file("0.9 0.1\n0.8 0.2\n")])
    assert (partitions(z), z["k"].values.tolist()) == ([[0, 1], [0, 0]], [3, 2])


@pytest.mark.parametrize("options", [{}, {"elements": "rows"}])
def test_a_similarity_matrix_is_refused_at_once(read, options):
    frame = pd.read_csv(CASES / "similarity.csv", index_col=0)
    for matrix in (frame, 1 - frame, pd.DataFrame(frame.to_numpy())):
        with pytest.raises(ValueError, match=r"similarity or distance matrix.*from_linkage"):
            read(matrix, **options)
    with pytest.raises(ValueError, match="similarity"):
        ea.read_membership(CASES / "similarity.csv")


def test_keywords_switch_inference_off():
    text = "A,,,\nA,A,B,B\nB,A,A,B\n"
    with pytest.raises(ValueError, match="skip=1 to leave it out, or skip=0"):
        ea.read_labels(file(text))
    z = ea.read_labels(file(text), header=False, index=False, skip=0, missing="unobserved")
    assert z["observed"].sum("element").values.tolist() == [1, 4, 4]


def test_nothing_is_left_out_in_silence(cli, tmp_path):
    text = "My runs\n# by hand\nrun,a,b,c\nx,1,1,2\n,,,\ny,1,2,2\nTotal,2,3,4\n,,,\n"
    (tmp_path / "t.csv").write_text(text)
    reports = [
        ea.read_labels(file(text)).attrs["reading"],
        cli("stats", str(tmp_path / "t.csv"))[2],
    ]
    for report in (*reports, ea.read_table(file(text)).attrs["reading"]):
        for part in ("'My runs'", "1 comment (line 2)", "2 empty rows (lines 5, 8)", "'Total'"):
            assert part in report
    assert ea.read_labels(file("a,b\n1,1\n")).attrs == {}


@pytest.mark.parametrize("name", ["cell", "NO", "ID", "gene"])
def test_elements_with_awkward_names_are_kept(name):
    z = ea.read_membership(file("gene,x,y\na,1,0\nb,0,1\nsum,1,1\n"))
    assert names(z) == ["a", "b", "sum"]
    text = f"{name},SE,DK\n1,1,0\n0,1,1\n1,0,0\n"
    assert names(ea.read_membership(file(text), elements="columns")) == [name, "SE", "DK"]
    if name != "ID":
        assert names(ea.read_labels(file(text), elements="columns")) == [name, "SE", "DK"]


@pytest.mark.parametrize("header", ["7157,672,1956", "0,1,2", '"1","2","3"', "11,12,13"])
def test_a_numeric_header_repeated_by_appending(header):
    with pytest.raises(ValueError, match="header"):
        ea.read_labels(file(f"{header}\n1,1,2\n1,2,2\n" * 2))


@pytest.mark.parametrize("level", [1, 5])
def test_bzip2_at_any_level(level):
    assert names(ea.read_labels(io.BytesIO(bz2.compress(b"a,b\n1,1\n", level)))) == ["a", "b"]


def test_subsampled_runs():
    with pytest.raises(ValueError, match='missing="unobserved"'):
        ea.read_labels(CASES / "subsampled.csv")
    z = ea.read_labels(CASES / "subsampled.csv", missing="unobserved")
    assert ea.pairwise_occurrence(z).values[0, 1] == 1
    z = ea.read_labels(CASES / "never_both_observed.csv", missing="unobserved")
    np.testing.assert_array_equal(ea.pairwise_occurrence(z)[0, 1:], [np.nan, 0])


def test_one_file_for_each_subset():
    paths = sorted(CASES.glob("one_file_per_subset/*"))
    with pytest.raises(ValueError, match='missing="unobserved"'):
        ea.read_labels(paths)
    z = ea.read_labels(paths, missing="unobserved")
    assert z["sample"].values.tolist() == ["run1.csv", "run2.csv", "run3.csv"]
    assert z["observed"].sum("sample").values.tolist() == [2] * 6
    assert "chain" not in z.coords
    tables = [file(",x,y\na,1,0\nb,1,1\nc,,\n"), file(",x\nc,1\nb,0\n")]
    z = ea.read_membership(tables, missing="unobserved")
    assert z["observed"].values.tolist() == [[True, True, False], [False, True, True]]


def test_a_coda_index_of_any_name(tmp_path):
    pair = [tmp_path / "names.txt", tmp_path / "values.txt"]
    for source, path in zip(("CODAindex.txt", "CODAchain1.txt"), pair, strict=True):
        shutil.copy(CASES / "coda" / source, path)
    assert ea.read_labels(pair).shape[:2] == (8, 4)


@pytest.mark.parametrize(
    "values",
    [[0, 1, 2] * 4, [1] * 4 + [2] * 4 + [3] * 4, [15, 10, 30, 10] * 3, ["2024-01-01"] * 12],
)
def test_a_setting_is_known_by_its_values(read, values):
    with pytest.raises(ValueError, match=r"'gamma'.*columns="):
        read(DRAWS.assign(gamma=values))


def test_labels_that_change_only_from_chain_to_chain_are_no_setting(read):
    frame = DRAWS.iloc[np.repeat([0, 1, 2], 20)].assign(ash=np.repeat([0, 1, 2], 20))
    assert names(read(frame.reset_index(drop=True), elements="columns")) == list(DRAWS.columns)


def test_settings_of_subsampled_runs_and_of_names(read, tmp_path):
    frame = DRAWS.mask(np.eye(12, 4, dtype=bool))
    frame = frame.assign(k=frame.nunique(axis=1), n_neighbors=[10, 30] * 6)
    z = read(frame, missing="unobserved")
    assert (z["k"].values == frame["k"]).all() and z["n_neighbors"].values[1] == 30
    runs = [pd.Series([1, 1, 2], [5, 1, 3], name="k2"), pd.Series([1, 2, 3], [0, 1, 5], name="k3")]
    for run in runs:
        run.rename(None).to_csv(tmp_path / f"{run.name}.csv")
    for z in (
        ea.from_labels(runs, missing="unobserved"),
        ea.read_labels(sorted(tmp_path.iterdir()), missing="unobserved"),
    ):
        assert z["k"].values.tolist() == [2, 3]
        assert z["observed"].sum("sample").values.tolist() == [2, 2, 1, 1]


def test_counters_in_a_table_that_was_turned_round(read):
    z = read(DRAWS.assign(chain=[0, 1] * 6, seed=range(40, 52)).T, elements="rows")
    assert (names(z), partitions(z)) == (list(DRAWS.columns), partitions(DRAWS))
    assert z["seed"].values.tolist() == list(range(40, 52))


def test_methods_with_numbered_titles_are_asked_about(read):
    frame = pd.DataFrame((RANDOM.integers(0, 3, (60, 1)) + np.arange(3)) % 3).add_prefix("V")
    with pytest.raises(ValueError, match="either way round"):
        read(frame)


def test_a_long_table_is_refused(read):
    long = pd.DataFrame(DRAWS.to_numpy()).melt(var_name="item", ignore_index=False)
    with pytest.raises(ValueError, match="from_long"):
        read(long.reset_index(names="draw"))


@pytest.mark.parametrize("pattern", ["z[{}]", "z_{}"])
def test_a_variable_with_other_subscripts(read, pattern):
    titles = [pattern.format(x) for x in (DRAWS.columns if "[" in pattern else range(4))]
    assert names(read(DRAWS.set_axis(titles, axis=1).assign(K=3), variable="z")) == titles


def test_variational_means_of_an_old_cmdstan():
    text = "# method = variational\nlp__,z.1,z.2\n0,1,2\n0,1,1\n0,2,2\n"
    assert partitions(ea.read_labels(file(text))) == [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("name", "front"),
    [
        ("a.2.Q", ""),
        ("a_q", "i{0} 1 "),
        ("a.txt", "{0} i{0} (0) 1 : "),
        ("a.indivq", "{0} {0} (0) 1 : "),
    ],
)
@pytest.mark.parametrize("share", [1, 0.97])
def test_shares_as_structure_writes_them(tmp_path, name, front, share):
    rows = [f"{share:.3f} {1 - share:.3f}"] * 2 + [f"{1 - share:.3f} {share:.3f}"] * 2
    rows[1] = "0.600 0.400" if name == "a.txt" else rows[1]
    (tmp_path / name).write_text("".join(f"{front.format(n)}{x}\n" for n, x in enumerate(rows, 1)))
    z = ea.read_labels(tmp_path / name)
    assert (partitions(z), z["k"].item()) == ([[0, 0, 1, 1]], 2)


def test_margins_under_other_names():
    table = pd.crosstab(pd.Series(list("aabbc")), pd.Series(list("xyyzz")), margins=True)
    for z in (ea.from_membership(table), ea.read_membership(file(table.to_csv()))):
        assert blocks(z) == [{"a"}, {"a", "b"}, {"b", "c"}]
    for other in (table.rename(index={"All": "n"}), table.rename(columns={"All": "n"})):
        with pytest.raises(ValueError, match="'n' is the sum of the others"):
            ea.read_membership(file(other.to_csv()), counts=False)


def test_weights_on_some_members_only():
    z = ea.read_blocks(file("s\t\tA1,-1.5\tB2\nt\t\tA1\tC3,1e-05\n"), gmt=True)
    assert blocks(z) == [{"A1", "B2"}, {"A1", "C3"}]


def test_lists_that_stand_in_columns():
    sets = {"repair": ["TP53", "ATM", "BRCA1"], "cycle": ["CDK2", "TP53"], "growth": ["MYC"]}
    frame = pd.DataFrame({name: pd.Series(genes) for name, genes in sets.items()})
    with pytest.raises(ValueError, match="header=True if so"):
        ea.read_blocks(file(frame.to_csv(index=False)))
    for z in (
        ea.read_blocks(file(frame.to_csv())),
        ea.read_blocks(file(frame.to_csv(index=False)), header=True),
    ):
        assert blocks(z) == list(map(set, sets.values()))
    z = ea.read_blocks(file(frame.iloc[:, ::-1].to_csv(index=False)), elements="sets")
    assert names(z) == list(sets)[::-1]


def test_half_of_a_similarity_matrix(read):
    frame = pd.read_csv(CASES / "similarity.csv", index_col=0)
    for hidden in (np.eye(len(frame)), np.tri(len(frame), k=-1)):
        with pytest.raises(ValueError, match="similarity"):
            read(frame.mask(hidden > 0))


def test_draws_with_a_last_axis_of_one():
    assert partitions(ea.from_posterior({"z": DRAWS.to_numpy()[..., None]})) == partitions(DRAWS)


def saved(frame, **options):
    return file(frame.to_csv(**options))


@pytest.mark.parametrize("n_runs", [5, 30])
@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_runs_in_untitled_columns_are_not_taken_for_draws(read, n_runs, order):
    random = np.random.default_rng(1)
    places = order(random.random(150))
    cuts = np.array([0.33, 0.66]) + random.normal(0, 0.02, (n_runs, 2))
    runs = [random.permutation(3)[np.digitize(places, own)] for own in cuts]
    with pytest.raises(ValueError, match="either way round"):
        read(pd.DataFrame(runs).T.add_prefix("V"))


@pytest.mark.parametrize("n_chains", [1, 4, 200])
def test_uncertain_draws_whose_labels_switch_draw_no_question(read, n_chains):
    random = np.random.default_rng(2)
    draws = np.where(
        random.random((200, 12)) < 0.3, random.integers(0, 3, (200, 12)), [0, 1, 2] * 4
    )
    draws = np.concatenate([random.permutation(3)[x] for x in np.split(draws, n_chains)])
    assert partitions(read(pd.DataFrame(draws).add_prefix("V"))) == partitions(draws)


def test_cutree_is_known_by_its_titles(read):
    cuts = pd.DataFrame({k: np.minimum(np.arange(20) // 4, k - 1) + 1 for k in (2, 3, 4)})
    z = read(cuts)
    assert partitions(z) == partitions(cuts.T)
    assert z["k"].values.tolist() == [2, 3, 4]


@pytest.mark.parametrize("by", [["Var1", "Var2"], ["Var2", "Var1"]])
def test_a_long_table_is_known_by_its_loops(read, by):
    long = DRAWS.rename_axis(index="Var1", columns="Var2").stack().rename("Freq").reset_index()
    with pytest.raises(ValueError, match="long table"):
        read(long.sort_values(by, ignore_index=True))


def test_diagnostics_are_no_elements(read):
    z = read(DRAWS.assign(loglik=-np.linspace(9.5, 20, 12), converged="yes"))
    assert names(z) == list(DRAWS)
    assert "'loglik', 'converged'" in z.attrs["reading"]
    with pytest.raises(ValueError, match="'accepted' may describe"):
        read(DRAWS.assign(accepted=[1, 0, 1] * 4))


@pytest.mark.parametrize("spell", [np.asarray, np.ndarray.tolist])
def test_printed_arrays_are_refused(spell):
    rows = [str(spell(row)) for row in DRAWS.to_numpy()]
    with pytest.raises(ValueError, match="prints it"):
        ea.read_labels(file("\n".join(rows)))
    with pytest.raises(ValueError, match="whole list of labels"):
        ea.read_labels(saved(pd.Series(rows, name="labels")))


def test_row_numbers_of_resampled_and_appended_draws():
    resampled = DRAWS[:4].set_axis(["7", "2", "7.1", "7.2"])
    assert partitions(ea.read_labels(saved(resampled))) == partitions(resampled)
    with pytest.raises(ValueError, match="index=True"):
        ea.read_labels(saved(pd.concat([DRAWS, DRAWS]), header=False))


def test_a_zip_of_one_table_is_read(tmp_path):
    DRAWS.to_csv(path := tmp_path / "draws.csv.zip")
    assert partitions(ea.read_labels(path)) == partitions(DRAWS)


def test_coda_variables_may_be_thinned_differently(tmp_path):
    (tmp_path / "CODAindex.txt").write_text("z[1] 1 2\nz[2] 3 4\nmu 5 8\n")
    (tmp_path / "CODAchain1.txt").write_text("1 1\n3 1\n1 1\n3 2\n1 .5\n2 .6\n3 .7\n4 .8\n")
    z = ea.read_labels(tmp_path / "CODAindex.txt")
    assert partitions(z) == [[0, 0], [0, 1]]
    assert "'mu'" in z.attrs["reading"]


SETS = pd.Series({"x": ["TP53", "ATM", "MYC"], "y": ["CDK2", "TP53"], "z": ["MYC", "KRAS", "ATM"]})


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("join", [str, ",".join, "; ".join, "/".join])
def test_blocks_may_be_lists_in_one_cell(join, header):
    z = ea.read_blocks(saved(SETS.map(join), header=header), sep=",")
    assert blocks(z) == list(map(set, SETS))
    assert z["block_name"].values.ravel().tolist() == list(SETS.index)


def test_pairs_of_set_and_member_are_not_blocks():
    with pytest.raises(ValueError, match="from_long"):
        ea.read_blocks(saved(SETS.explode()), sep=",")
    assert len(blocks(ea.read_blocks(saved(SETS.explode(), header=False), header=False))) == 8
