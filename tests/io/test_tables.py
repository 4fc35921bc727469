"""The table reader."""

import bz2
import gzip
import io
import lzma
from random import Random

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eatools.io import _cells, read_table
from eatools.io._numbers import MISSING, number

CLEAN = "gene,class,early,late\nNA,x,1.5,2000\n007,y,-0.25,3\nCôte d'Or,x,2,4\n"
EXPECTED = pd.DataFrame(
    {"class": ["x", "y", "x"], "early": [1.5, -0.25, 2], "late": [2000, 3, 4]},
    pd.Index(["NA", "007", "Côte d'Or"], name="gene"),
)
QUOTED = "\n".join(",".join(f'"{c}"' for c in line.split(",")) for line in CLEAN.splitlines())
SEMICOLONS = CLEAN.replace(",", ";")
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("2000", "2.000"),
    "thousands commas": CLEAN.replace("2000", '"2,000"'),
    "thousands spaces": CLEAN.replace("2000", "2\xa0000"),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponent": CLEAN.replace("2000", "2E+03"),
    "quoted": QUOTED,
    "quoted with spaces": QUOTED.replace(",", "  "),
    "space after commas": QUOTED.replace(",", ", "),
    "stray spaces": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Results of 3 May\n\n" + CLEAN,
    "title with a comma": "Results, as of May\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "details": "Exported,2025-05-03\nBy,Ann\n" + CLEAN,
    "comments": "# one, two, three, four\n" + CLEAN.replace("\n007", "\n# note\n007") + "# end",
    "separator hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": CLEAN.replace("\n", ",\n").replace("late,", "late"),
    "left margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "dashes for units": CLEAN.replace("late\n", "late\n,,-,-\n"),
    "no-break space": CLEAN.replace(" ", "\xa0"),
    "names last": "class,early,late,gene\nx,1.5,2000,NA\ny,-0.25,3,007\nx,2,4,Côte d'Or\n",
    "totals": CLEAN + "Total,,3.25,2007\n",
    "split accents": CLEAN.replace("ô", "o\u0302"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    **{m.__name__: m.compress(CLEAN.encode()) for m in (gzip, bz2, lzma)},
}


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(io.BytesIO(content), **options)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(name):
    pd.testing.assert_frame_equal(read(SAVED_AS[name]), EXPECTED)


@pytest.mark.parametrize(
    ("text", "columns", "index"),
    [
        ("1.5,2.5\n3.5,1.5\n", [0, 1], [0, 1]),
        (
            ",.5,.2,.7\n" + "".join(f".{i},.1,.2,.3\n" for i in range(1, 8)),
            [0, 1, 2, 3],
            [*range(8)],
        ),
        ("a,1.5,2.5\nb,3.5,1.5\n", [0, 1], ["a", "b"]),
        ("G1\tG2\t1\nG1\tG3\t0\nG2\tG1\t0\n", [0, 1, 2], [0, 1, 2]),
        ('"x" "y"\n"a" 1.5 2\n"b" 3 4\n', ["x", "y"], ["a", "b"]),
        ("x\ty\n1\t1.5\t2\n2\t3\t4\n", ["x", "y"], ["1", "2"]),
        ("x\na 1.5\nb 2.5\n", ["x"], ["a", "b"]),
        (",0,1\n0,1.5,2\n1,3,4\n", ["0", "1"], ["0", "1"]),
        ("gene,0,10\na,1.5,2\nb,3,4\n", ["0", "10"], ["a", "b"]),
        ("0,5,15,60\n.1,.2,.3,.1\n.5,.2,.1,.9\n", ["0", "5", "15", "60"], [0, 1]),
        ("# x,y\n1.5,2.5\n3.5,1.5\n", ["x", "y"], [0, 1]),
        ("#OTU ID\tx\ty\n#1\t1\t2\nb\t3\t4\n", ["x", "y"], ["#1", "b"]),
        ("id,x\n7,1.5\n007,2.5\n", ["x"], ["7", "007"]),
        ("Time,x\n0,.1\n1,.2\n2,.1\n3,.4\n4,.3\n", ["Time", "x"], [0, 1, 2, 3, 4]),
        ("class,x\nu,1.5\nu,2.5\nv,1\n", ["class", "x"], [0, 1, 2]),
        ('name,x\n5" disc,1\n"a\nb",2\n"c,""d""",3\n', ["x"], ['5" disc', "a\nb", 'c,"d"']),
        ("name,x\na,1\nb,2\nTotal,7\n", ["x"], ["a", "b", "Total"]),
        ("x y\n1,5 2,5\n3,5 4,5\n", ["x", "y"], [0, 1]),
        ("x\n1.5\n2.5\n", ["x"], [0, 1]),
    ],
)
def test_header_and_row_names_are_found(text, columns, index):
    frame = read(text)
    assert (list(frame.columns), list(frame.index)) == (columns, index)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("# only\n", "empty but for comments"),
        ("n,a,b\nx,1,2\n# y,1,2\nz,2,2\n", "line 3 could be a comment or a row"),
        ("a,b\n1,1.5 kg\n1,2 kg\n2,3 kg\n", "'1.5 kg' is a number with a unit"),
        ("[[1,1,2],\n[1,2,2]]", "looks like JSON"),
        ("a,b\n", "header but no rows"),
        ("a,b,c\n1,2,3\n1,2\n1,2,3\n", "ragged: line 3 has 2 cells"),
        ("a,b\n1,2,3,4\n5,6,7,8\n1,1,1,1\n", "ragged"),
        ('a,b\n"1,2\n3,4\n', "line 2 opens a quote"),
        ("0,1,2\n1.5,2.5,3\n2,1.5,1.5\n", "header=True or header=False"),
        ("n,x\n1,.5\n2,.1\n3,.5\n4,.2\n5,.3\n", "index=True"),
        ("a;b\n1,234;2\n3;4\n", "decimal="),
        ("a;b\n1.234;2\n3;4\n", "decimal="),
        ("a,b\n1.5,2\n<0.1,4\n2.5,1\n", "line 3, column 'a': '<0.1' is not a number"),
        ("a,b\nmg,cm\n1.5,2\n2.5,1\n", "line 2 .* row of units"),
        ("a,b\n1.5,2\na,b\n2.5,1\n", "line 3 repeats the header"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
        (b"PK\x03\x04" + bytes(50), "not a whole .xlsx"),
        (b"PAR1" + bytes(50), "Parquet file is truncated"),
    ],
)
def test_bad_or_ambiguous_files_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_options_settle_what_the_file_does_not():
    assert read("a;b\n1,234;2\n", decimal=",").a[0] == 1.234
    assert read("a;b\n1,234;2\n", decimal=".").a[0] == 1234
    assert read("a;b\n1.234;2\n", decimal=",").a[0] == 1234
    assert read("a,b\n1.5,-999\n", na_values=-999).b.isna().all()
    assert list(read("x,gene\n1,NA\n2,007\n", index="gene").index) == ["NA", "007"]
    assert list(read("u,v\nx,y\n1,2\n", skip=1).columns) == ["x", "y"]
    assert list(read("ő,b\n1,2\n".encode("cp1250"), encoding="cp1250").columns) == ["ő", "b"]
    assert read("0,1\n1,1\n", header=False).shape == (2, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_unicode_is_read_without_a_word(encoding, recwarn):
    text = "name,x\n" + "".join(f"r{i},1\n" for i in range(30_000)) + "Łódź,2\n"
    assert read(text.encode(encoding)).index[-1] == "Łódź"
    assert not recwarn


def test_other_text_is_read_as_windows_1252_with_a_warning():
    text = "name,x\n" + "".join(f"r{i},1\n" for i in range(30_000)) + "Größe,2\n"
    with pytest.warns(UserWarning, match="Windows-1252.*encoding="):
        assert read(text.encode("cp1252")).index[-1] == "Größe"
    with pytest.raises(ValueError, match="encoding="):
        read("東京,大阪\n1,2\n".encode("shift_jis"))
    assert read("Киев,b\n1,2\n".encode("cp1251"), encoding="cp1251").columns[0] == "Киев"


def test_groups_follow_blank_lines():
    frame = read("Time\tG1\n\n0\t.1\n50\t.2\n\n\n0\t.3\n", groups=True)
    assert frame.index.get_level_values("group").tolist() == [0, 0, 1]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS["gzip"])))
    pd.testing.assert_frame_equal(read_table("-"), EXPECTED)


def test_workbooks(tmp_path):
    rows = [["Title"], [], ["gene", *EXPECTED.columns], *map(list, EXPECTED.itertuples())]
    path = workbook(tmp_path / "one.xlsx", data=rows)
    pd.testing.assert_frame_equal(read_table(path), EXPECTED)
    path = workbook(tmp_path / "two.xlsx", notes=[["read me"]], data=rows)
    with pytest.raises(ValueError, match=r"'notes', 'data' all hold data.*sheet="):
        read_table(path)
    pd.testing.assert_frame_equal(read_table(path, sheet="data"), EXPECTED)


ODD_CELLS = ["1.0", "-2.5", "1e3", "", "NA", "nan", "007", " 3", '"4"', "1_0", "x", "inf", "?"]
ODD_CELLS += ["12345678901234567890", "1.234", '"1,5"', "+1", "-01", "00.5", "+nan", "99999999999"]
ODD_CELLS += ['"a,b"', '"a""b"', '"a"b"', 'a"b', '""', "é", "a long cell", "a long bell", "1,2"]
ODD_CELLS += ["True", "1e", "1e400", "0x1", "1d2", "-0", "0.30000000000000004", "4.9e-324", " "]


@given(
    st.sampled_from(",;\t "), st.lists(st.sampled_from(ODD_CELLS), max_size=3), st.integers(0, 99)
)
def test_the_size_of_batches_changes_nothing(sep, odd, seed):
    random = Random(seed)
    rows = [[str(random.randrange(400) / 4) for _ in range(3)] for _ in range(60)]
    for cell in odd:
        random.choice(rows)[random.randrange(3)] = cell
    text = "\n".join(sep.join(row) for row in [list("abc"), *rows])
    text = text.replace(".", ",") if sep == ";" and seed % 2 else text

    def outcome():
        try:
            return read(text, index=False).to_csv()
        except ValueError as error:
            return str(error)

    at_once = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_cells, "_CELLS_AT_ONCE", 50)
        assert outcome() == at_once


@pytest.mark.parametrize("decimal", [".", ",", ""])
def test_arrow_reads_each_cell_as_the_definition_of_a_number_does(decimal):
    cells = [
        *map(str.strip, ODD_CELLS),
        "-",
        "-inf",
        "1,234",
        "1 234,5",
        "−1",
        "１２",
        "-.5",
        "1E3",
    ]
    cells += ["-1234567890123456", "2020-01-02", "1_a", "1e15", "Inf", "ink", "0", "0,5"]
    for some in [cells, *([cell, "7"] for cell in cells)]:
        numbers, is_word = _cells._interpret(pa.array(some, _cells.TEXT), decimal, MISSING)
        expected = [np.nan if cell in MISSING else number(cell, decimal) for cell in some]
        np.testing.assert_array_equal(numbers, expected)
        assert is_word.tolist() == (np.isnan(expected) & ~np.isin(some, list(MISSING))).tolist()


@pytest.mark.parametrize("name", ["galactose", "colon_alon", "ovarian_phospho"])
def test_expression_tables_agree_with_pandas(reference_data, name):
    path = reference_data / "expression" / f"{name}.csv.gz"
    expected = pd.read_csv(path, index_col=0).rename(index=str)
    frame = read_table(path)
    assert list(frame.index) == list(expected.index)
    assert list(frame.columns) == list(expected.columns)
    assert frame["class"].equals(expected["class"])
    np.testing.assert_allclose(frame.iloc[:, 1:], expected.iloc[:, 1:], rtol=1e-14)


@pytest.mark.parametrize("spelling", ["({})", "{}-"])
def test_negative_numbers_as_accountants_write_them_do_not_become_text(tmp_path, spelling):
    cells = [spelling.format(1.5), 2.5, spelling.format(3.5), spelling.format(0.25)]
    path = tmp_path / "data.csv"
    path.write_text("name,x,y\n" + "".join(f"r{i},{x},1.5\n" for i, x in enumerate(cells)))
    with pytest.raises(ValueError, match=r"line 2, column 'x'.*negative number"):
        read_table(path)


@pytest.mark.parametrize("sep", [",", " "])
@pytest.mark.parametrize("odd", ["007", "1.5", "-3", "NA", "x", "3000000000", '"4"', "1e2", "+2"])
def test_one_odd_cell_reads_alike_in_large_and_small_tables(sep, odd):
    """Large tables of numbers go to NumPy, which must not smooth anything over."""

    def last_row(n_rows):
        rows = [["r", *(f"x{i}" for i in range(10))]]
        rows += [[f"g{row}", *(str((row + i) % 3) for i in range(10))] for row in range(n_rows)]
        rows[-2][4] = odd
        frame = read_table(io.StringIO("\n".join(map(sep.join, rows))), index=True)
        return frame.iloc[-2].map(repr).tolist()

    assert last_row(3000) == last_row(30)
