"""Point estimates beside R's salso, and the cost of the measures of uncertainty."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import eatools as ea
from benchmarks.harness import (
    has_r_package,
    in_fresh_process,
    reference_data,
    run_r,
    seconds,
    speed_up_range,
    table,
    timed,
)
from benchmarks.inputs import cell_runs, sample_weights
from eatools._parallel import n_threads

GROWTH = (20_000, 40_000, 80_000, 160_000)
MEASURES = ("point_estimate", "certainty", "credible_ball", "diagnose", "confident_core", "modes")
SALSO = """
arguments <- commandArgs(TRUE)
set.seed(as.integer(arguments[4]))
cells <- readBin(arguments[1], "integer", file.size(arguments[1]) / 4)
draws <- matrix(cells, ncol = as.integer(arguments[2]), byrow = TRUE)
loss <- if (arguments[3] == "vi") salso::VI() else salso::binder()
cap <- as.integer(arguments[5])
runs <- as.integer(arguments[6])
times <- c()
while (length(times) < 5 && sum(times) < 1) {
  start <- Sys.time()
  estimate <- suppressWarnings(salso::salso(draws, loss, maxNClusters = cap, nRuns = runs))
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times), as.integer(estimate))
"""


def mixture_draws(n, n_samples, seed):
    """Draw labels from ten Gaussians in the plane, jittered and joined by a few stray ones."""
    rng = np.random.default_rng(seed)
    centres, shares = 5 * rng.normal(size=(10, 2)), rng.dirichlet(np.full(10, 3))
    points = centres[rng.choice(10, n, p=shares)] + rng.normal(size=(n, 2))
    draws = np.empty((n_samples, n), np.int8)
    for row in draws:
        strays = points[rng.integers(n, size=rng.poisson(2))]
        means = np.vstack([centres + 0.15 * rng.normal(size=centres.shape), strays])
        weights = np.append(shares, rng.exponential(0.01, len(strays)))
        squares = (points**2).sum(axis=1) - 2 * means @ points.T + (means**2).sum(axis=1)[:, None]
        odds = (weights[:, None] * np.exp(-squares / 2)).cumsum(axis=0)
        row[:] = rng.permutation(len(means))[(odds < rng.random(n) * odds[-1]).sum(axis=0)]
    return draws


def noisy_draws(n, n_samples, seed):
    """Draw copies of ten clusters in which a tenth of the labels are random."""
    rng = np.random.default_rng(seed)
    stray = rng.random((n_samples, n)) < 0.1
    return np.where(stray, rng.integers(12, size=stray.shape), rng.integers(10, size=n))


def inputs(seed):
    """Yield (name, draws, losses)."""
    both = ("vi", "binder")
    if (folder := reference_data()) is not None:
        folder /= "labels"
        galaxies = pd.read_csv(folder / "cmdstan.csv", comment="#").filter(regex=r"^z")
        yield "galaxies (Stan)", galaxies.to_numpy(int), both
        for name in ("iris", "mcclust"):
            yield name, pd.read_csv(folder / f"{name}_draws.csv.gz").to_numpy(), both
        yield "PReMiuM", np.loadtxt(folder / "premium_z.txt", int), both
    yield "noisy copies", noisy_draws(2000, 1000, seed), both
    yield "mixture", mixture_draws(2000, 1000, seed), both
    yield "mixture", mixture_draws(10_000, 500, seed), ("vi",)


def salso(draws, loss, cap, runs, seed):
    """Return salso's (seconds, labels), leaving out R's start and the reading."""
    with tempfile.TemporaryDirectory() as folder:
        (draws.astype(np.int32) + 1).tofile(path := Path(folder, "draws"))
        time, *labels = run_r(SALSO, path, draws.shape[1], loss, seed, cap, runs).split()
    return float(time), np.array(labels, int)


def compare(name, draws, loss, seed):
    """Return a row of the table, and its speed-ups. The cap is the one that salso defaults to."""
    z, cap = ea.from_labels(draws), max(len(np.unique(row)) for row in draws)

    def ours(cap):
        def estimate():
            return ea.point_estimate(ea.from_labels(draws), loss, seed, max_clusters=cap)

        return timed(estimate, repeats=5, budget=1)

    runs = [ours(cap), *(salso(draws, loss, cap, k, seed) for k in (16, n_threads())), ours(None)]
    cells = [
        f"{float(ea.expected_loss(z, labels, loss)):.6f} ({len(set(labels))}) in {seconds(time)}"
        for time, labels in runs
    ]
    ratios = [time / runs[0][0] for time, _ in runs[1:3]]
    size, both = "{1:,} x {0:,}".format(*draws.shape), "{:.3g}x; {:.3g}x".format(*ratios)
    return [name, size, loss, *cells[:3], both, cells[3]], *ratios


def half_noise(n, n_samples, seed):
    """Ten clusters, with half the labels noise: blocks of one element."""
    rng = np.random.default_rng(seed)
    labels = np.where(rng.random((n_samples, n)) < 0.5, -1, rng.integers(10, size=n))
    return ea.from_labels(labels, noise=-1)


def weighted_mixture(n, n_samples, seed):
    return ea.from_labels(
        mixture_draws(n, n_samples, seed), weights=sample_weights(n_samples, seed)
    )


def growth(seed):
    """Yield rows of the estimate's time as the elements double, where clusters are tiny."""
    for name, make, n_samples, options in [
        ("half the labels noise, 20 runs", half_noise, 20, {"loss": "vi"}),
        ("half the labels noise, 20 runs", half_noise, 20, {"loss": "binder"}),
        ("mixture, 100 weighted draws", weighted_mixture, 100, {"loss": "binder", "a": 0.5}),
    ]:
        arrays = (make(n, n_samples, seed) for n in GROWTH)
        times = [timed(ea.point_estimate, z, budget=1, **options)[0] for z in arrays]
        yield [name, ", a = ".join(map(str, options.values())), *map(seconds, times)]


def _large(make, n, n_samples, seed):
    z = ea.from_labels(make(n, n_samples, seed))
    ea.summarize(z[:16, :50])  # load the kernels
    time, labels = timed(ea.point_estimate, z, repeats=1)
    times = [timed(getattr(ea, name), z, labels, repeats=1)[0] for name in MEASURES[1:4]]
    return [time, *times, *(timed(getattr(ea, name), z, repeats=1)[0] for name in MEASURES[4:])]


def run(seed):
    ea.summarize(ea.from_labels(mixture_draws(50, 50, seed)))  # compile
    if has_r_package("salso"):
        header = ["Input", "Elements x draws", "Loss", "eatools", "salso", "salso, a run per core"]
        runs = (compare(*case, loss, seed) for *case, losses in inputs(seed) for loss in losses)
        rows, usual, quick = zip(*runs, strict=True)
        ranges = speed_up_range(usual, "salso") + speed_up_range(quick, "a run per core")
        yield "estimate", table([*header, "Speed-ups", "eatools without the cap"], rows) + ranges
    else:
        print("R's salso is not installed, so its table is left as it is")
    header = ["Input", "Loss", *(f"{n:,} elements" for n in GROWTH)]
    yield "estimate-growth", table(header, growth(seed))
    rows = []
    for name, make, *size in [
        ("mixture", mixture_draws, 50_000, 500),
        ("cells", cell_runs, 100_000, 50),
        ("cells", cell_runs, 500_000, 50),
    ]:
        times, peak = in_fresh_process(_large, make, *size, seed)
        rows.append(["{}, {:,} x {}".format(name, *size), *map(seconds, times), f"{peak:,.0f} MB"])
    header = ["Elements x samples", *(f"`{name}`" for name in MEASURES), "Peak memory"]
    yield "estimate-large", table(header, rows)
