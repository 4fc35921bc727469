"""write_table loses nothing, and no text becomes a formula."""

import csv
import gzip
import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eatools.io import read_table, write_table
from eatools.io.table_writing import GUARD


def cells(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "xlsx", "parquet"])
def test_written_tables_come_back(tmp_path, ending):
    names = ["=1+1", "it's", "@a", "-x", "-1", "NA", "007", 'a,"b"', "# c"]
    frame = pd.DataFrame(
        {"+note": [f"={i % 2}" for i in range(9)], "x": np.linspace(-1, 1, 9)},
        pd.Index(names, name="element"),
    )
    write_table(frame, tmp_path / f"t.{ending}")
    pd.testing.assert_frame_equal(read_table(tmp_path / f"t.{ending}"), frame)


def test_text_never_becomes_a_formula(tmp_path):
    frame = pd.DataFrame({"=a": pd.Categorical(["=1+1"])}, pd.Index(["=2+2"], name="=b"))
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=b,'=a\n'=2+2,'=1+1\n"
    assert list(frame.columns) == ["=a"] and frame.iloc[0, 0] == "=1+1"
    write_table(frame.set_axis(["'=own mark"]), tmp_path / "t.csv")
    assert list(read_table(tmp_path / "t.csv").index) == ["'=own mark"]
    write_table(frame, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


@given(st.lists(st.text("a1 '\"=+-@#,\r\n\té", min_size=1, max_size=4), min_size=1, max_size=5))
def test_any_text_survives_csv(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "t.csv"
    write_table(pd.Series(names, names, name="x"), path)
    with path.open(encoding="utf-8", newline="") as file:
        rows = [[GUARD.sub("", cell) for cell in row] for row in csv.reader(file)]
    assert rows[1:] == [[name, name] for name in names]


def test_names_of_mixed_types_keep_their_digits(tmp_path):
    names = pd.Index([2**62 + 1, 2.5], dtype=object)
    write_table(pd.Series([1, 2], names, name="x"), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == ",x\n4611686018427387905,1\n2.5,2\n"


def test_a_compressed_file_depends_on_the_table_alone(tmp_path):
    for name in ("a.csv.gz", "B.CSV.GZ"):
        write_table(pd.DataFrame({"é": [1]}), tmp_path / name)
    assert (tmp_path / "a.csv.gz").read_bytes() == (tmp_path / "B.CSV.GZ").read_bytes()
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == "é\n1\n".encode()


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-16"])
def test_standard_output_is_utf8(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding, newline="\r\n"))
    write_table(pd.DataFrame({"Côte": ["基因"]}), "-")
    assert sys.stdout.buffer.getvalue() == "Côte\n基因\n".encode()


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", object, "category"])
def test_a_workbook_keeps_every_digit(tmp_path, dtype):
    ids = pd.Series([1234567890123456789, 10**15 + 1, 7], dtype=dtype)
    frame = pd.DataFrame({2**60: ids, "x": [0.1 + 0.2, 1e-320, np.nan], "n": 10**15 - 1})
    write_table(frame.set_axis(pd.Index(ids, name="id")), tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx") == [
        ("id", "1152921504606846976", "x", "n"),
        ("1234567890123456789", "1234567890123456789", 0.1 + 0.2, 10**15 - 1),
        ("1000000000000001", "1000000000000001", 1e-320, 10**15 - 1),
        ("7", "7", None, 10**15 - 1),
    ]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame(np.zeros((1, 16_384)), ["a"]), "1 x 16,385"),
        (pd.DataFrame({"a": ["b", "x" * 32_768]}), "row 3, column 1.*32,768 characters"),
        (pd.DataFrame({"😀" * 16_384: [1]}), "row 1, column 1.*32,768 characters"),
        (pd.DataFrame({"a": [1]}, ["bell\a"]), r"row 2, column 1.*\\x07"),
        (pd.DataFrame({"a": [list(range(9000))]}), r"characters.*\.csv"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, frame, message):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(ValueError, match=f"a sheet cannot hold.*{message}"):
        write_table(frame, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_longest_cell_fits(tmp_path):
    write_table(pd.DataFrame({"a": ["x" * 32_767], "b": [True]}), tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx")[1] == ("x" * 32_767, True)


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(ValueError, match="must end in"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.png")
