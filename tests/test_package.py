"""What holds for the package as a whole: light import, the accessor, and where it can run."""

import inspect
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr

import eatools as ea
from benchmarks import inputs
from eatools import _parallel
from eatools._atomic import atomic_path
from eatools._checks import Seed


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_import_loads_nothing_heavy():
    heavy = {"numba", "matplotlib", "sklearn", "dask"}
    code = f"import sys; from eatools import *; print({heavy} & set(sys.modules))"
    assert python(code).stdout == "set()\n"


def test_help_imports_no_data_library():
    code = "import sys; from eatools.cli import run; run(['--help']); print(*sys.modules)"
    loaded = set(python(code).stdout.split())
    assert "summarize" in loaded and not loaded & {"xarray", "pandas", "numpy"}


@pytest.mark.parametrize("modules", ["eatools, xarray", "xarray, eatools"])
def test_the_accessor_is_there_whichever_is_imported_first(modules):
    assert python(f"import {modules}; print(xarray.DataArray(0).ea.entropy.__name__)").stdout == (
        "entropy\n"
    )


def test_every_core_name_is_at_the_top():
    for package in (ea.samples, ea.stats, ea.tree, ea.io, ea.models, ea.estimate, ea.report):
        assert set(package.__all__) <= set(ea.__all__)


def test_seed_means_the_same_everywhere():
    packages = ea, ea.plot, ea.experiments, ea.embedding, ea.fris, ea.networks
    calls = filter(callable, (getattr(p, name) for p in packages for name in p.__all__))
    signatures = {call: inspect.signature(call) for call in calls if call is not ea.TooLargeError}
    seeds = {call: s.parameters["seed"] for call, s in signatures.items() if "seed" in s.parameters}
    assert len(seeds) > 20
    assert [call for call, s in seeds.items() if (s.default, s.annotation) != (0, Seed)] == []


def test_the_accessor_forwards():
    z = ea.datasets.seven_elements()
    part = z.isel(element=[0, 1, 2])
    xr.testing.assert_identical(part.ea.entropy(per_sample=True), ea.entropy(part, per_sample=True))
    assert {"agglomerate", "cuot", "point_estimate", "save", "summarize", "plot"} <= set(dir(z.ea))
    assert "z" not in inspect.signature(z.ea.cuot).parameters
    assert z.ea.cuot.__doc__ == ea.cuot.__doc__
    assert z.ea.plot.n_blocks().patches
    with pytest.raises(AttributeError, match="no function 'cut' of a sample array"):
        z.ea.cut  # noqa: B018


TINY = "import eatools as ea; print(ea.to_labels(ea.from_labels([7, 7, 3])).values.tolist())"


def test_first_use_says_that_it_compiles_and_later_use_is_cached(tmp_path):
    assert "compiling" in python(TINY, NUMBA_CACHE_DIR=str(tmp_path)).stderr
    assert python(TINY, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""


def test_it_works_where_no_cache_can_be_written():
    # Permissions do not bind root, so make numba's own test of each cache folder fail.
    refuse = (
        "import tempfile\ndef refuse(**_): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    )
    done = python(refuse + TINY)
    assert done.stdout == "[[0, 0, 1]]\n" and "compiling" in done.stderr


def test_it_works_where_the_cache_runs_out_of_room(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    done = python(limit + TINY, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")
    assert done.stdout == "[[0, 0, 1]]\n"


def heights(seed):
    z = ea.from_labels(inputs.prior(700, 500, seed))
    return ea.to_linkage(ea.agglomerate(z))[:, 2].tolist(), float(ea.pairwise_occurrence(z).sum())


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_from_threads_and_after_fork():
    expected = [heights(seed) for seed in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(heights, range(3))) == expected
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert list(pool.map(heights, range(3), timeout=120)) == expected


def test_an_interrupt_cancels_the_work_not_yet_started(monkeypatch):
    monkeypatch.setenv("EATOOLS_NUM_THREADS", "2")
    started = []

    def work(item):
        started.append(item)
        if item == 0:
            raise KeyboardInterrupt
        return np.sort(np.random.default_rng(item).random(500_000))[0]

    with pytest.raises(KeyboardInterrupt):
        _parallel.thread_map(work, range(500))
    assert len(started) < 500


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    target = tmp_path / "tree.nwk"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("tree.nwk", "old")]
