"""The exact trees beside the usual shortcut: a co-occurrence matrix, then average linkage."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import fastcluster
import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

import eatools as ea
from benchmarks import inputs
from benchmarks.harness import in_fresh_process, seconds, table, timed

# (description, generator, elements, draws or blocks, weighted)
CASES = [
    ("overlapping clusters", inputs.overlapping, 2_000, 1_000, False),
    ("overlapping clusters", inputs.overlapping, 10_000, 1_000, False),
    ("overlapping, weighted draws", inputs.overlapping, 5_000, 1_000, True),
    ("separated clusters", inputs.separated, 5_000, 1_000, False),
    ("one dominant cluster", inputs.dominant, 2_000, 1_000, False),
    ("one dominant cluster", inputs.dominant, 5_000, 1_000, False),
    ("prior draws, no structure", inputs.prior, 2_000, 1_000, False),
    ("prior draws, no structure", inputs.prior, 5_000, 1_000, False),
    ("300 small blocks a draw", inputs.small_blocks, 2_000, 200, False),
    ("300 small blocks a draw", inputs.small_blocks, 5_000, 200, False),
    ("nearly all singletons", inputs.mostly_alone, 2_000, 100, False),
    ("nearly all singletons", inputs.mostly_alone, 4_000, 100, False),
    ("dense features", inputs.dense_features, 2_000, 20_000, False),
    ("dense features", inputs.dense_features, 5_000, 20_000, False),
    ("sparse features", inputs.sparse_features, 2_000, 20_000, False),
    ("sparse features", inputs.sparse_features, 5_000, 20_000, False),
]
CELLS = (100_000, 500_000)


def exact(data, weights, method=None):
    build = ea.from_membership if data.dtype == bool else ea.from_labels
    return ea.agglomerate(build(data, weights=weights), method)


def sparse_one_hot(labels):
    widths = labels.max(axis=1) + 1
    columns = (labels + (widths.cumsum(dtype=np.int32) - widths)[:, None]).T.ravel()
    starts = np.arange(0, labels.size + 1, len(labels), dtype=np.int32)
    return sparse.csr_array((np.ones(labels.size, np.float32), columns, starts))


def dense_shortcut(data, weights):
    if data.dtype == bool:
        matrix = (data.toarray() if sparse.issparse(data) else data).astype(np.float32)
    else:
        matrix = inputs.one_hot(data)
        if weights is not None:
            matrix *= np.sqrt(weights, dtype=np.float32).repeat(data.max(axis=1) + 1)
    return average_linkage(matrix @ matrix.T)


def sparse_shortcut(data, weights):
    matrix = (
        sparse.csr_array(data, dtype=np.float32) if data.dtype == bool else sparse_one_hot(data)
    )
    return average_linkage((matrix @ matrix.T).toarray())


def average_linkage(together):
    distances = together.diagonal().max() - squareform(together, checks=False)
    return fastcluster.linkage(distances, "average", preserve_input=False)


def shortcuts_worth_trying(data):
    """Leave out a product that could not win: a sparse step costs as hundreds of dense ones."""
    matrix = data if data.dtype == bool else sparse_one_hot(data)
    listed = np.square(matrix.sum(axis=0), dtype=float).sum()
    ratio = matrix.shape[0] ** 2 * matrix.shape[1] / listed
    return [dense_shortcut] * int(ratio < 20_000) + [sparse_shortcut] * int(ratio > 50)


def compare(generator, n, draws, weighted, seed):
    """Return the time of each rule, the default first, then the faster shortcut's and its kind."""

    def case(n, draws):
        return generator(n, draws, seed), inputs.sample_weights(draws, seed) if weighted else None

    small, large = case(100, 200), case(n, draws)
    calls = [partial(exact, method=method) for method in (None, "average", "paper")]
    calls += shortcuts_worth_trying(large[0])
    for call in calls:
        call(*small)  # loads the compiled code
    # Taking turns spreads the machine's slow spells over all. Quick calls get more turns.
    times, start = np.full(len(calls), np.inf), perf_counter()
    for turn in range(9):
        if turn < 2 or perf_counter() - start < 5:
            times = np.minimum(times, [timed(call, *large, repeats=1)[0] for call in calls])
    return *times[:3], times[3:].min(), calls[3 + times[3:].argmin()].__name__


def on_cells(job, n, seed):
    labels = inputs.cell_runs(n, 50, seed)

    def call(labels):
        z = ea.from_labels(labels)
        return ea.summarize(z) if job == "summarize" else ea.agglomerate(z, job)

    call(labels[:, :2000])
    return timed(call, labels)[0]


def half_unobserved(labels, seed):
    hidden = np.random.default_rng(seed).random(labels.shape) < 0.5
    return ea.from_labels(np.where(hidden, np.nan, labels), missing="unobserved")


def with_half_unobserved(seed):
    """Time the default tree and the estimate of the same draws, whole and with half hidden."""
    labels = inputs.overlapping(10_000, 1_000, seed)
    whole, half = ea.from_labels(labels), half_unobserved(labels, seed)
    for job in (ea.agglomerate, ea.point_estimate):
        job(whole), job(half)  # loads the compiled code
        usual, hidden = (timed(job, z)[0] for z in (whole, half))
        yield [f"`{job.__name__}`", seconds(usual), seconds(hidden), f"{hidden / usual:.1f}×"]


def first_use():
    """Time whole processes, with an empty cache of compiled code and then a full one."""
    for command in ("--help", "tree draws.csv", "summarize draws.csv"):
        with tempfile.TemporaryDirectory() as folder:
            draws = ea.to_labels(ea.from_labels(inputs.overlapping(150, 1000, 0)))
            draws.to_csv(Path(folder, "draws.csv"))
            options = {"env": os.environ | {"NUMBA_CACHE_DIR": folder}, "cwd": folder}
            words = [sys.executable, "-m", "eatools", *command.split()]
            times = [
                timed(subprocess.run, words, repeats=1, check=True, capture_output=True, **options)
                for _ in range(2)
            ]
        yield [f"`eatools {command}`", *(seconds(time) for time, _ in times)]


def run(seed):
    rows = []
    for description, *case in CASES:
        (*times, peer, kind), _ = in_fresh_process(compare, *case, seed)
        default, average, paper = (f"{seconds(time)} ({peer / time:.2g}×)" for time in times)
        average = "the default" if "features" in description else average
        shortcut = f"{seconds(peer)}, {kind.split('_')[0]}"
        rows.append([description, f"{case[1]:,} × {case[2]:,}", default, average, paper, shortcut])
    yield "tree", table(["Input", "Size", "Default", '"average"', '"paper"', "Shortcut"], rows)

    header = ["10,000 × 1,000", "All observed", "Half unobserved", "Ratio"]
    yield "unobserved", table(header, with_half_unobserved(seed))

    rows = []
    jobs = [(rule, CELLS[0]) for rule in ("normalized", "average", "paper")]
    for job, n in [*jobs, ("normalized", CELLS[1]), *(("summarize", n) for n in CELLS)]:
        time, peak = in_fresh_process(on_cells, job, n, seed)
        call = "summarize(z)" if job == "summarize" else f'agglomerate(z, "{job}")'
        rows.append([f"`{call}`", f"{n:,}", seconds(time), f"{peak:,.0f} MB"])
    yield "tree-cells", table(["Call", "Cells", "Time", "Peak memory"], rows)

    yield "first-use", table(["Command", "First run", "Later runs"], first_use())
