"""A write that fails raises OSError, and leaves the old files and nothing else."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from eatools._atomic import atomic_path, together, write_text

ENDINGS = ["nc", "csv", "csv.gz", "xlsx", "parquet", "nwk", "nex", "graphml"]
ENDINGS += ["png", "pdf", "svg", "eps", "jpg", "tif", "webp"]
UNDER_A_SIZE_LIMIT = """
import gc, resource, sys
import matplotlib.pyplot as plt, numpy as np, scipy.cluster.hierarchy
import eatools as ea

values = np.random.default_rng(0).integers(0, 30, (300, 100))
z, tree = ea.from_labels(values), ea.from_linkage(scipy.cluster.hierarchy.ward(values))
ax = plt.imshow(values).axes
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
for number, ending in enumerate(sys.argv[1:]):
    path = f"old.{ending}"
    try:
        if ending == "nc":
            ea.save(z, path)
        elif number < 5:
            ea.write_table(ea.to_labels(z), path)
        elif number < 8:
            ea.write_tree(tree, path)
        else:
            ea.plot.save_figure(ax, path, dpi=60)
    except OSError as error:
        print(ending, path in str(error))
    gc.collect()
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size")
def test_every_writer_raises_when_the_disk_takes_no_more(tmp_path):
    for ending in ENDINGS:
        (tmp_path / f"old.{ending}").write_text("old")
    before = contents(tmp_path)
    command = [sys.executable, "-B", "-c", UNDER_A_SIZE_LIMIT, *ENDINGS]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.splitlines() == [f"{ending} True" for ending in ENDINGS], run.stderr
    assert (run.returncode, contents(tmp_path)) == (0, before)
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
@pytest.mark.parametrize(
    ("step", "calls"), [*(("fsync", i) for i in range(3)), *(("replace", i) for i in range(6))]
)
def test_files_change_together_or_not_at_all(tmp_path, monkeypatch, failure, step, calls):
    for name in ("a", "c", "stale"):
        (tmp_path / name).write_text("old")
    before, real, left = contents(tmp_path), getattr(os, step), iter(range(calls, -99, -1))

    def write():
        with together([tmp_path / name for name in "abc"], remove=[tmp_path / "stale"]):
            for name in "abc":
                write_text(tmp_path / name, "new")

    def failing(*arguments):
        if next(left) == 0:
            raise failure
        return real(*arguments)

    monkeypatch.setattr(os, step, failing)
    with pytest.raises(type(failure)):
        write()
    assert contents(tmp_path) == before
    write()
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")


def test_a_command_that_fails_changes_none_of_its_outputs(cli, tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", full)
    Path("draws.csv").write_text("a,b,c\n1,1,2\n1,2,2\n")
    Path("t.nwk").write_text("old")
    before = contents(tmp_path)
    status, _, errors = cli("tree", "draws.csv", "-o", "t.nwk", "-o", "t.nex", "--plot", "t.png")
    assert (status, contents(tmp_path)) == (1, before)
    assert "full" in errors and "wrote" not in errors


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and pipes")
def test_links_permissions_pipes_and_long_names(tmp_path):
    private = tmp_path / ("基" * 84)
    private.touch(0o640)
    (tmp_path / "link").symlink_to(private)
    with atomic_path(tmp_path / "link") as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
        scratch.write_text("new")
    assert (private.read_text(), stat.S_IMODE(private.stat().st_mode)) == ("new", 0o640)
    reading, writing = os.pipe()
    with open(reading, "rb", 0) as source, open(writing, "wb"):
        write_text(f"/dev/fd/{writing}", "piped")
        assert source.read(9) == b"piped"
