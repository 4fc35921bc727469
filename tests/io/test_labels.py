"""Tables of labels in the layouts that samplers and single-cell tools write."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eatools as ea

PARTITIONS = [[0, 0, 1, 1], [0, 1, 1, 2], [0, 0, 0, 1]]
BODY = "1,1,2,2\n1,2,2,3\n2,2,2,1\n"
NAMES = ["a", "b", "c", "d"]


def read(text, **options):
    texts = [text] if isinstance(text, str) else text
    return ea.read_labels([io.StringIO(text) for text in texts], **options)


def partitions(z):
    return ea.to_labels(z, renumber=True).to_numpy().tolist()


def with_first(cells, sep=","):
    rows = zip(cells, BODY.replace(",", sep).splitlines(), strict=True)
    return "".join(f"{cell}{sep}{row}\n" for cell, row in rows)


LAYOUTS = {
    "header": ("a,b,c,d\n" + BODY, NAMES),
    "no header": (BODY, [0, 1, 2, 3]),
    "spaces": (BODY.replace(",", " ").replace("\n", " \n"), [0, 1, 2, 3]),
    "title and no header": ("Labels of run 7, thinned\n\n" + BODY, [0, 1, 2, 3]),
    "numpy": ("# a b c d\n" + re.sub(r"(\d),?", r"\1.000e+00 ", BODY), NAMES),
    "R write.csv": ('"","a","b","c","d"\n' + with_first(['"1"', '"2"', '"3"']), NAMES),
    "R write.table": ('"a" "b" "c" "d"\n' + with_first(['"1"', '"2"', '"3"'], " "), NAMES),
    "R write.table, numbers": ("1 2 3 4\n" + with_first("123", " "), ["1", "2", "3", "4"]),
    "R header of numbers": ('"1","2","3","4"\n' + BODY, ["1", "2", "3", "4"]),
    "R, read and written again": ("X,a,b,c,d\n" + with_first("123"), NAMES),
    "pandas": (",0,1,2,3\n" + with_first("012"), ["0", "1", "2", "3"]),
    "pandas, twice": (",Unnamed: 0,a,b,c,d\n" + with_first(["0,0", "1,1", "2,2"]), NAMES),
    "row numbers, then draws": (",draw,a,b,c,d\n" + with_first(["1,5", "2,6", "3,7"]), NAMES),
    "iteration": ("iteration,a,b,c,d\n" + with_first(["10", "20", "30"]), NAMES),
    "chain and draw": ("chain,draw,0,1,2,3\n" + with_first(["0,0", "0,1", "1,0"]), list("0123")),
    "named samples": ("sample,a,b,c,d\n" + with_first("xyz"), NAMES),
    "gene numbers": ("7157,672,1956,348\n" + BODY, ["7157", "672", "1956", "348"]),
    "NA and 007": ("NA,007,7,nan\n" + BODY, ["NA", "007", "7", "nan"]),
    "padded numbers": ("001,002,003,004\n" + BODY, ["001", "002", "003", "004"]),
    "versioned names": ("A.1,B.1,B.2,C.7\n" + BODY, ["A.1", "B.1", "B.2", "C.7"]),
    "floats": ("a,b,c,d\n1.0,1,2,2.00\n1,2,2e0,3\n2,2,2,1\n", NAMES),
    "decimal commas": ("a;b;c;d\n1,0;1;2;2,0\n1;2;2,0;3\n2;2;2;1\n", NAMES),
    "text": ("a,b,c,d\nx,x,y,y\nx,y,y,z\ny,y,y,x\n", NAMES),
    "text and no header": ("x,x,y,y\nx,y,y,z\ny,y,y,x\n", [0, 1, 2, 3]),
    "007 is not 7": ("a,b,c,d\n7,7,007,007\n1,2,2.0,3\n2,2,2,1\n", NAMES),
    "long numbers": ("a,b,c,d\n" + re.sub(r"(\d)", r"1234567890123456789\1", BODY), NAMES),
    "subclusters": ("a\tb\tc\td\n0,1\t0,1\t0,10\t0,10\n0,0\t0,1\t0,1\t1\n2\t2\t2\t1\n", NAMES),
    "JAGS": (
        "mu[1],z[10],z[9],z[2],z[1]\n.5,2,2,1,1\n.1,3,2,2,1\n.2,1,2,2,2\n",
        ["z[1]", "z[2]", "z[9]", "z[10]"],
    ),
    "Stan with warm-up": (
        "# save_warmup = true\nlp__,depth__,mu,z.1,z.2,z.3,z.4\n-9,1,.5,1,2,3,4\n"
        "# Adaptation terminated\n" + with_first(["-1,2,.5"] * 3) + "# \n#  Elapsed Time: 1\n",
        ["z.1", "z.2", "z.3", "z.4"],
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts_give_the_same_partitions(name):
    text, elements = LAYOUTS[name]
    z = read(text)
    assert (partitions(z), z.element.values.tolist()) == (PARTITIONS, elements)


@pytest.mark.parametrize(
    ("text", "message", "answer"),
    [
        ("0,1,2,3\n" + BODY, "header of numbers or the first row", {"header": True}),
        ("1,2,3,4\n" + BODY, "header=True or header=False", {"header": True}),
        (with_first("123"), "could number the rows", {"index": True}),
        ("n,a,b,c,d\n" + with_first("012"), "could number the rows", {"index": True}),
        (with_first([428, 76, 512]), "could number", {"index": True, "elements": "columns"}),
        ("11,178,34,5\n" + BODY, "header of numbers", {"header": True}),
        (with_first([100, 200, 300]), "could number the rows", {"index": True}),
        (",a,b,c,d\n" + with_first("xyz"), "3 samples of 4 elements", {"elements": "columns"}),
        ("K,z.1,z.2,z.3,z.4\n" + with_first("232"), "'K', 'z' with variable=", {"variable": "z"}),
        ("weight,a,b,c,d\n" + with_first("112"), 'weights="weight"', {"weights": "weight"}),
        ("a,b,c,d\n1,1,2,2\nx,2,2,3\n2,2,2,1\n", "line 3, column 'a': 'x'", {"as_text": True}),
        ("a,b,c,d\n1,1,2,2\nx,2,2,3\n2,2,2,1\n", 'noise="x"', {"noise": "x"}),
        ("a,b,c,d\n1.1,1.1,1.10,1.10\n1,2,2,3\n2,2,2,1\n", "1.1 is not a", {"as_text": True}),
        ("a,b,c,d\nNK1,NK1,nk1,nk1\nx,y,y,z\nx,x,x,y\n", "nearly 'nk1'", {"as_text": True}),
        ("a,b,c,d\nEU,EU,NA,NA\nx,y,y,z\nx,x,x,y\n", "label is missing", {"as_text": True}),
        ("a,b,c,d\n-1,-1,2,2\n1,2,2,3\n2,2,2,1\n", "noise=-1", {"noise": None}),
    ],
)
def test_an_ambiguous_file_asks_and_the_answer_settles_it(text, message, answer):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert partitions(read(text, **answer)) == PARTITIONS


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1 1 2\n1 2\n1 2 2\n", {}, "ragged: line 2"),
        ("1,1\n1,2,2\n1,1,2\n", {}, "ragged"),
        ("a,a,b\n1,1,2\n", {}, "duplicate element names: 'a'"),
        ("a,a,b\nx,x,y\nx,y,y\n", {}, "duplicate element names|could be a header"),
        ("a,,b\n1,1,2\n", {}, "has no name"),
        ("a,b,c,d\n" + BODY + "a,b,c,d\n" + BODY, {}, "line 5 repeats the header"),
        ("1,1,x,2\n" + BODY, {}, "line 1, column 3: 'x'"),
        ("1,3,x,2\n" + BODY, {}, "could be a header"),
        ("u,k1,k2\na,1,1\nb,1,2\na,2,2\n", {"elements": "rows"}, "duplicates: 'a'"),
        ("gene,k1,k2\na,1,1\n,1,2\n", {"elements": "rows"}, "on line 3 has no name"),
        ("a,b,c,d\n" + BODY, {"columns": "q*"}, "no column matches 'q\\*'"),
        ("a,b,c,d\n" + BODY, {"variable": "z"}, "no variable is named 'z'"),
        ("lp__,Z.1.1,Z.2.1\n-1,0,1\n", {}, "read_membership"),
        (BODY, {"burn_in": 3}, "leaves nothing"),
        (BODY, {"weights": [1, -1, 1]}, "not negative"),
        (["a,b\n1,1\n", "a,c\n1,1\n"], {}, "elements differ .*'b', 'c'"),
    ],
)
def test_bad_files_name_the_cause(text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "#N/A", "?"])
def test_missing_labels_never_form_a_cluster(gap):
    text = f"a,b,c,d\n1,1,{gap},{gap}\n1,2,2,2\n"
    with pytest.raises(ValueError, match="line 2, column 'c'") as error:
        read(text)
    for choice in ("singleton", "absent", "drop_samples", "drop_elements"):
        assert f'missing="{choice}"' in str(error.value)
    assert partitions(read(text, missing="singleton")) == [[0, 0, 1, 2], [0, 1, 1, 1]]
    assert read(text, missing="absent").values[0].sum(axis=1).tolist() == [1, 1, 0, 0]
    assert partitions(read(text, missing="drop_samples")) == [[0, 1, 1, 1]]
    assert partitions(read(text, missing="drop_elements")) == [[0, 0], [0, 1]]


@pytest.mark.parametrize("text", ["0,0,-1,-1\n", "0.0,0.0,-1.0,-1\n", "x,x,-1,-1\nx,x,-1,-1\n"])
def test_noise_makes_three_blocks(text):
    assert partitions(read(text, noise=-1))[0] == [0, 0, 1, 2]


def test_text_labels_and_names_are_kept():
    z = read("cell,run1,run2\nNA,T,B\n007,T,NK\nCôte,B,NK\n", elements="rows")
    expected = {
        "run1": {"NA": "T", "007": "T", "Côte": "B"},
        "run2": {"NA": "B", "007": "NK", "Côte": "NK"},
    }
    assert ea.to_labels(z).T.to_dict() == expected


@pytest.mark.parametrize("sep", [",", ";"])
def test_columns_are_chosen_by_pattern_and_fractions_refused_by_name(sep):
    text = ",sc3_3_clusters,sc3_4_clusters,sc3_4_score\nc1,1,1,0.5\nc2,1,2,0.25\nc3,2,2,0.0\n"
    text = text if sep == "," else text.replace(",", ";").replace(".", ",")
    with pytest.raises(ValueError, match=r'columns="sc\*_clusters"'):
        read(text, elements="rows")
    with pytest.raises(ValueError, match=r"column 'sc3_4_score': 0\.5 is not a cluster label"):
        read(text, elements="rows", columns="sc3_*")
    for pattern in ("*_clusters", re.compile("clus"), ["sc3_3*", "sc3_4_clusters"]):
        z = read(text, elements="rows", columns=pattern)
        assert z["sample"].values.tolist() == ["sc3_3_clusters", "sc3_4_clusters"]
        assert partitions(z) == [[0, 0, 1], [0, 1, 1]]


def test_files_are_chains_matched_by_name():
    z = read(["a,b,c,d\n" + BODY, "d,c,b,a\n1,1,1,1\n1,1,1,2\n1,2,2,2\n"], burn_in=1)
    assert (z.chain.values.tolist(), z.draw.values.tolist()) == ([0, 0, 1, 1], [1, 2, 1, 2])
    assert partitions(z) == [*PARTITIONS[1:], [0, 1, 1, 1], [0, 0, 0, 1]]


def test_chain_draw_and_weight_columns_become_coordinates():
    rows = [f"{c},{d},{5 * c + d},{d / 2},1,{d}" for c in (1, 2) for d in range(1, 6)]
    text = "\n".join([".chain,.iteration,.draw,w,z[1],z[2]", *rows])
    z = read(text, burn_in=1, thin=2, weights="w")
    assert z.element.values.tolist() == ["z[1]", "z[2]"]
    assert (z.chain.values.tolist(), z.draw.values.tolist()) == ([1, 1, 2, 2], [2, 4, 2, 4])
    assert z.weight.values.tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("kind", ["parquet", "excel"])
def test_parquet_and_excel(tmp_path, kind, index):
    frame = pd.DataFrame(PARTITIONS, columns=["NA", "007", "c", "d"])
    path = tmp_path / ("t.parquet" if kind == "parquet" else "t.xlsx")
    getattr(frame, f"to_{kind}")(path, index=index)
    z = ea.read_labels(path)
    assert (partitions(z), list(z.element.values)) == (PARTITIONS, list(frame.columns))


@given(
    seed=st.integers(0, 10**6),
    sep=st.sampled_from(",;\t "),
    header=st.sampled_from(["none", "numbers", "names"]),
    index=st.booleans(),
    text=st.booleans(),
)
def test_what_pandas_writes_is_read_rightly_or_asked_about(seed, sep, header, index, text):
    random = np.random.default_rng(seed)
    labels = random.integers(
        0, random.integers(1, 6), (random.integers(3, 9), random.integers(2, 9))
    )
    frame = pd.DataFrame(np.array(list("uvwxy"))[labels] if text else labels)
    frame = frame.add_prefix("e") if header == "names" else frame
    written = frame.to_csv(sep=sep, header=header != "none", index=index)
    try:
        z = read(written)
    except ValueError as error:
        assert re.search("(header|index|elements)=", str(error))
        z = read(written, header=header != "none", index=index)
    assert partitions(z) == [pd.factorize(row)[0].tolist() for row in labels]


@pytest.mark.parametrize(
    ("name", "options", "by_pandas"),
    [
        ("iris_draws.csv.gz", {}, pd.read_csv),
        ("mcclust_draws.csv.gz", {}, pd.read_csv),
        ("premium_z.txt", {}, lambda path: pd.read_csv(path, sep=r"\s+", header=None)),
        ("cmdstan.csv", {}, lambda path: pd.read_csv(path, comment="#").filter(regex="^z")),
        ("rjags.csv", {}, lambda path: pd.read_csv(path).filter(regex="^z")),
        (
            "seurat.csv",
            {"elements": "rows", "columns": "res.*"},
            lambda path: pd.read_csv(path, index_col=0).filter(regex="^res").T,
        ),
    ],
)
def test_real_files_agree_with_pandas(reference_data, name, options, by_pandas):
    path = reference_data / "labels" / name
    z, expected = ea.read_labels(path, **options), by_pandas(path)
    assert list(z.element.values) == list(expected.columns)
    assert partitions(z) == [pd.factorize(row)[0].tolist() for row in expected.to_numpy()]
