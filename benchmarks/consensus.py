"""Consensus clustering: right answers on simulations, and speed beside ConsensusClusterPlus."""

import tempfile
from pathlib import Path

import numpy as np

import eatools as ea
from benchmarks.harness import has_r_package, in_fresh_process, run_r, seconds, table, timed

ROWS, COLUMNS, SETS = 120, 500, 10
SHAPE = (ROWS, COLUMNS)


def correlated(rng, strength=1.0):
    """Draw unit noise plus three factors that every column shares."""
    loadings = strength * rng.normal(size=(3, COLUMNS)) * [[1], [0.6], [0.4]]
    return rng.normal(size=(ROWS, 3)) @ loadings + rng.normal(size=SHAPE)


def groups(rng, k, noise, effect=0.5, largest=1):
    """Shift every column by a random amount for each group. Sizes run from 1 to ``largest``."""
    shares = np.linspace(1, largest, k).cumsum()
    truth = np.searchsorted(shares / shares[-1], (np.arange(len(noise)) + 0.5) / len(noise))
    return effect * rng.normal(size=(k, noise.shape[1]))[truth] + noise, truth


def with_outliers(rng, k):
    data, truth = groups(rng, k, rng.normal(size=SHAPE))
    data[rng.choice(ROWS, 4, replace=False)] += 5 * rng.normal(size=(4, COLUMNS))
    return data, truth


def in_the_plane(rng, k):
    """Scatter unit clusters at random, with centres at least 6 apart."""
    while True:
        centres, truth = rng.uniform(0, 6 * (1 + k**0.5), (k, 2)), np.arange(ROWS) % k
        if np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min() >= 6:
            return centres[truth] + rng.normal(size=(ROWS, 2)), truth


PLANTED = {
    "Equal groups": lambda rng, k: groups(rng, k, rng.normal(size=SHAPE)),
    "Sizes from 1 to 4": lambda rng, k: groups(rng, k, rng.normal(size=SHAPE), largest=4),
    "In correlated noise": lambda rng, k: groups(rng, k, correlated(rng, 0.2)),
    "In heavy-tailed noise": lambda rng, k: groups(rng, k, rng.standard_t(3, SHAPE), 0.8),
    "With four outliers": with_outliers,
    "In two columns": in_the_plane,
}
NOISE = {
    "Gaussian": lambda rng: rng.normal(size=SHAPE),
    "Correlated": correlated,
    "Uniform": lambda rng: rng.random(SHAPE),
    "Uniform, two columns": lambda rng: rng.random((ROWS, 2)),
    "Heavy-tailed cells (t, 3 d.f.)": lambda rng: rng.standard_t(3, SHAPE),
    "Heavy-tailed rows, correlated": lambda rng: (
        correlated(rng) / np.sqrt(rng.chisquare(3, (ROWS, 1)) / 3)
    ),
    "Log-normal, correlated": lambda rng: np.exp(0.6 * correlated(rng)),
}

# Its own loop and final trees, without the plots that its public function always draws.
PEER = """
given <- commandArgs(TRUE); n <- as.integer(given[2]); runs <- as.integer(given[3])
largest <- as.integer(given[4]); path <- function(name) file.path(given[1], name)
d <- matrix(readBin(path("data"), "double", file.size(path("data")) / 8), ncol = n)
space <- asNamespace("ConsensusClusterPlus")
if (file.exists(path("subsets"))) {
  subsets <- as.matrix(read.table(path("subsets"))); run <- 0
  assignInNamespace("sampleCols", function(...) {
    run <<- run + 1; list(submat = NA, subrows = NA, subcols = subsets[run, ])
  }, space)
}
cat(system.time({
  ml <- space$ccRun(d, largest, runs, FALSE, 0.8, 1, "ward.D2", "euclidean", "hc", verbose = FALSE)
  for (k in 2:largest) cutree(hclust(as.dist(1 - ml[[k]]), "average"), k)
})[["elapsed"]])
writeBin(unlist(ml[-1]), path("matrices"))
"""


def peer(data, folder, runs, largest):
    """Return the seconds that ConsensusClusterPlus takes, and its matrices."""
    data.tofile(Path(folder, "data"))
    elapsed = float(run_r(PEER, folder, len(data), runs, largest))
    return elapsed, np.fromfile(Path(folder, "matrices")).reshape(-1, len(data), len(data))


def same_work(data, runs=100, largest=8):
    """Make the runs, and for each k the consensus matrix, its tree and the labels."""
    z, matrices = ea.sample_subsets(data, range(2, largest + 1), runs=runs), []
    for k in range(2, largest + 1):
        at_k = z[z.k.values == k]
        matrices.append(ea.pairwise_occurrence(at_k).values)
        ea.cut(ea.agglomerate(at_k, "average"), k)
    return z, np.array(matrices)


def difference_from_peer(data, folder, runs=100, largest=8):
    """Have the peer cluster our subsets, and return the largest difference in any matrix."""
    z, ours = same_work(data, runs, largest)
    subsets = z.observed.values[:runs].nonzero()[1].reshape(runs, -1)
    np.savetxt(Path(folder, "subsets"), subsets + 1, "%d")
    return np.abs(ours - peer(data, folder, runs, largest)[1]).max()


def speed(rng):
    data, _ = groups(rng, 4, rng.normal(size=(500, 2000)), 0.2)
    ours = [timed(work, data)[0] for work in (same_work, ea.consensus)]
    theirs, difference = None, "R is not installed"
    if has_r_package("ConsensusClusterPlus"):
        with tempfile.TemporaryDirectory() as folder:
            theirs = min(peer(data, folder, 100, 8)[0] for _ in range(2))
            difference = f"{difference_from_peer(data, folder):.0e}"
    tasks = ("Runs, matrices and labels", "`consensus`, with its references and tests")
    rows = [
        [
            task,
            seconds(own),
            seconds(theirs) if theirs else "",
            f"{theirs / own:.1f}x" if theirs else "",
        ]
        for task, own in zip(tasks, ours, strict=True)
    ]
    text = table(["500 x 2,000", "eatools", "ConsensusClusterPlus", "Ratio"], rows)
    return (
        f"{text}\n\nLargest difference between the matrices, given the same subsets: {difference}."
    )


def large(rows, columns, seed):
    rng = np.random.default_rng(seed)
    elapsed, result = timed(
        ea.consensus, groups(rng, 5, rng.normal(size=(rows, columns)))[0], repeats=1
    )
    return elapsed, result.n_clusters


def accuracy(rng):
    rows = []
    for name, draw in PLANTED.items():
        ks = 2 + np.arange(SETS) % 5
        right = sum(ea.consensus(draw(rng, k)[0], seed=rng).n_clusters == k for k in ks)
        rows.append([name, "2 to 6", f"{right} of {SETS}"])
    for name, draw in NOISE.items():
        right = sum(ea.consensus(draw(rng), seed=rng).n_clusters == 1 for _ in range(SETS))
        rows.append([name, "none", f"{right} of {SETS}"])
    return table(["Data", "Clusters", "Right answers"], rows)


def run(seed):
    rng = np.random.default_rng(seed)
    yield "consensus-accuracy", accuracy(rng)
    yield "consensus-speed", speed(rng)
    (elapsed, found), peak = in_fresh_process(large, 5000, 500, seed)
    header = ["Rows x columns", "Time", "Peak memory", "Clusters found, of 5"]
    yield (
        "consensus-size",
        table(header, [["5,000 x 500", seconds(elapsed), f"{peak:,.0f} MB", found]]),
    )
