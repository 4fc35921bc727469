"""How commands read their input, and word their errors."""

import gzip
import io
import shlex

import click
import pytest
import xarray as xr

import eatools as ea
from eatools.cli._inputs import sample_input, table_input

LABELS = "a,b,c\n1,1,2\n1,2,2\n1,1,1\n"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@click.command()
@sample_input
def samples(z):
    return z


@click.command()
@table_input
def table(data):
    return data


def read(line, command=samples, **files):
    for name, text in files.items():
        with open(name.replace("_", "."), "w") as file:
            file.write(text)
    return command.main(shlex.split(line), standalone_mode=False)


def test_it_says_what_was_read(capsys):
    z = read("t.csv t.csv --burn-in 1", t_csv=LABELS)
    assert z.draw.values.tolist() == [1, 2, 1, 2]
    assert capsys.readouterr() == ("", "eatools: read 4 samples of 3 elements, in 2 chains\n")


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LABELS.encode()))))
    assert read("-").shape == (3, 3, 2)


def test_formats():
    assert read("s.gmt", s_gmt="s\tna\ta\tb\nt\tna\tb\n").shape == (1, 2, 2)
    z = read("b.txt --format blocks --counts --block-weights w.txt", b_txt="a a\nb\n", w_txt="2\n3")
    assert (z.values.max(), z.block_weight.values.tolist()) == (2, [[2, 3]])
    z = read("m.csv --format membership --blocks-as-samples", m_csv=",x,y\na,1,0\nb,1,1\nc,0,1")
    assert z.shape == (2, 3, 1)


def test_netcdf_files():
    z = read("t.csv --weights w.txt", t_csv=LABELS, w_txt="1\n2\n3\n")
    ea.save(z, "z.nc")
    assert read("z.nc --thin 2").weight.values.tolist() == [1, 3]
    posterior = xr.Dataset({"z": (("chain", "draw", "obs"), [[[0, 0, 1]], [[0, 1, 1]]])})
    xr.DataTree.from_dict({"posterior": posterior}).to_netcdf("trace.nc", engine="h5netcdf")
    assert read("trace.nc trace.nc --variable z").chain.values.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("text", "advice", "shape"),
    [
        (",r1,r2\nx,1,1\ny,1,2\nz,2,2\n", "--elements rows", (2, 3)),
        ("element,n,r1,r2\nx,5,1,1\ny,5,1,2\nz,7,2,2\n", "--columns 'r*'", (2, 3)),
        ("a,b\n1,\n1,1\n", "--missing drop_samples", (1, 2)),
        ("a,b\n-1,-1\n", "--noise -1", (1, 2)),
        ("a,b\n-1,-1\n", "--noise none", (1, 2)),
        ("0,1,2\n1,1,2\n", "--header", (1, 3)),
        ("0,1,2\n1,1,2\n", "--no-header", (2, 3)),
        ("1,1,1\n2,1,2\n3,1,1\n", "--row-names", (3, 2)),
        ("1,1,1\n2,1,2\n3,1,1\n", "--no-row-names", (3, 3)),
        ("a,b\n1.5,1\n", "--as-text", (1, 2)),
        ("a,b,weight\n1,1,2\n", "--weights weight", (1, 2)),
        ("a b c\nb c\na\n", "--format blocks", (1, 3)),
    ],
)
def test_the_advice_of_an_error_works_as_typed(text, advice, shape):
    with pytest.raises(ValueError) as error:
        read("t.txt", t_txt=text)
    assert advice in str(error.value)
    assert "=" not in str(error.value)
    assert read(f"t.txt {advice}").shape[:2] == shape


def test_the_users_own_text_is_never_reworded():
    with pytest.raises(ValueError, match=r"^skip=1\.csv: .*column 'thin=2': .*--missing absent"):
        read("skip=1.csv", **{"skip=1_csv": "a,thin=2\n1,\n"})


def test_warnings_name_options_too(cli, tmp_path):
    (tmp_path / "t.csv").write_bytes("Côte,b\n1,1\n".encode("cp1252"))
    assert "Windows-1252; if names look wrong, give its --encoding" in cli("stats", "t.csv")[2]


@pytest.mark.parametrize("line", ["t.csv --counts", "t.csv --format blocks --thin 2"])
def test_an_option_is_never_ignored(line):
    with pytest.raises(click.UsageError, match="does not apply"):
        read(line, t_csv=LABELS)


def test_table_input():
    text = "x;who\n1,234;NA\n-9;007\n"
    with pytest.raises(ValueError, match="--decimal ,"):
        read("d.csv", table, d_csv=text)
    data = read("d.csv --decimal , --name-column who --na -9", table)
    assert data.x.fillna(0).to_dict() == {"NA": 1.234, "007": 0}


def test_the_chosen_variable_and_a_likely_format_are_named(cli, tmp_path):
    (tmp_path / "stan.csv").write_text("lp__,mu.1,mu.2,z.1,z.2,z.3\n-1.5,0.1,0.2,1,1,2\n")
    assert "3 elements (z.1 to z.3)" in cli("stats", "stan.csv")[2]
    (tmp_path / "sets.txt").write_text("a b c d\nb c e f\nd a f g\n")
    assert "--format blocks" in cli("stats", "sets.txt")[2]
