"""Gene networks: accuracy on simulated and DREAM4 data, speed beside bnlearn, and scale."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks.harness import (
    has_r_package,
    in_fresh_process,
    reference_data,
    run_r,
    seconds,
    table,
    timed,
)
from benchmarks.network_inputs import perturbations, replicates
from eatools import networks

# A simulated gene now and then stays in one state.
warnings.filterwarnings("ignore", "constant genes")

METHODS = {
    "BIC": {"method": "exact", "score": "bic"},
    "MIT": {"method": "exact", "score": "mit"},
    "BDe": {"method": "exact", "score": "bde"},
    "BDe+P": {"method": "exact", "score": "bde+p"},
    "incremental": {"method": "incremental"},
    "posterior, no hub prior": {"hubs": False},
    "posterior (default)": {},
}
VARIANTS = {
    "2 states": {"dynamics": "tables", "states": 2},
    "no hubs": {"dynamics": "tables", "topology": "random"},
    "rule": {"dynamics": "rule"},
}
LENGTHS = (50, 100)
DECAY = 0.5  # the share of a transcript that the forests take to be lost in a step
PLAIN = {"power": 1, "replicates": False, "memory": 1, "robust": False}
NULLS = {
    "random walks": {},
    "smooth waves": {"smooth": True},
    "a fifth of the genes respond": {"responding": 0.2},
    "series differ in level": {"offsets": 1},
    "autocorrelated noise": {"persistence": 0.7},
    "two experiments": {"experiments": 2},
}
ALLOWANCES = {
    "plain regression": PLAIN,
    "with `power`": PLAIN | {"power": None},
    "and `memory`": {"replicates": False, "robust": False},
    "and `robust`": {"replicates": False},
    "and `replicates` (default)": {},
}

HILL_CLIMBING = """
suppressMessages(library(bnlearn))
x <- read.csv(commandArgs(TRUE)[1])
past <- setNames(x[-nrow(x), ], paste0("past_", names(x)))
d <- as.data.frame(lapply(cbind(past, x[-1, ]), factor, levels = 0:2))
pairs <- expand.grid(from = names(d), to = names(d), stringsAsFactors = FALSE)
forward <- pairs$from %in% names(past) & pairs$to %in% names(x)
barred <- pairs[pairs$from != pairs$to & !(forward & pairs$from != paste0("past_", pairs$to)), ]
best <- Inf
for (i in 1:3) {
  time <- system.time(g <- hc(d, score = "bde", iss = 5, maxp = 2, blacklist = barred))
  best <- min(best, time[["elapsed"]])
}
total <- sum(score(g, d, type = "bde", iss = 5, by.node = TRUE)[names(x)])
cat(best, sprintf("%.6f", total), sub("past_", "", t(arcs(g))))
"""


def load_kernels(dynamics):
    series = networks.simulate(5, 20, dynamics=dynamics).series
    networks.infer(series)
    networks.infer(series, method="exact")


def accuracy(seed, n_networks, length, **generator):
    """Return (network, method, measure) precision, recall and F on fresh networks."""
    results = []
    for number in range(n_networks):
        series, truth = networks.simulate(100, length, seed=[seed, 1 + number], **generator)
        found = [networks.infer(series, **options) for options in METHODS.values()]
        results.append([networks.evaluate(network, truth).iloc[:3] for network in found])
    return np.array(results)


def thesis_table(seed, n_networks=50):
    results = [accuracy(seed, n_networks, length, dynamics="tables") for length in LENGTHS]
    rows = [[name] for name in METHODS]
    for result in results:
        errors = result[..., 2].std(axis=0, ddof=1) / np.sqrt(n_networks)
        for row, (p, r, f), error in zip(rows, result.mean(axis=0), errors, strict=True):
            row += [f"{p:.3f}", f"{r:.3f}", f"{f:.3f} ± {error:.3f}"]
    header = [f"{name}, {length}" for length in LENGTHS for name in ("precision", "recall", "F")]
    return table(["method", *header], rows)


def variants_table(seed, n_networks=8):
    rows = [[name] for name in METHODS]
    for generator in VARIANTS.values():
        means = [accuracy(seed, n_networks, n, **generator)[..., 2].mean(axis=0) for n in LENGTHS]
        for row, short, long in zip(rows, *means, strict=True):
            row.append(f"{short:.3f} / {long:.3f}")
    return table(["method", *VARIANTS], rows)


def replicates_table(seed, n_cases=20):
    """Count the false edges among independent genes, and the planted ones that are found."""

    def row(name, options=None, found=False, **design):
        cells = []
        for n_series in (1, 3, 10, 30):
            cases = [replicates([seed, case], n_series, **design) for case in range(n_cases)]
            pairs = [(networks.infer(x, **options or {}).edges, truth.edges) for x, truth in cases]
            cells.append(np.mean([len(a & b if found else a - b) for a, b in pairs]))
        return [name, *(f"{cell:.1f}" for cell in cells)]

    rows = [row("random walks, by plain regression", PLAIN)]
    rows += [row(name, **design) for name, design in NULLS.items()]
    rows.append(row("random walks, `bins=3`", {"bins": 3}))
    rows.append(row("found of 6 planted edges", found=True, n_edges=6))
    return table(["courses", "1 series", "3 replicates", "10", "30"], rows)


def noise_table(seed, n_cases=6):
    """Add the allowances one at a time, and give AUPR and how many confident edges are true."""
    generators = {
        "perturbations": perturbations,
        "kinetic": partial(networks.simulate, 100, 21, n_series=10, dynamics="kinetic"),
        "linear": partial(networks.simulate, 100, 8, n_series=6),
    }
    rows = [[name] for name in ALLOWANCES]
    for generate in generators.values():
        cases = [generate(seed=[seed, case]) for case in range(n_cases)]
        for row, options in zip(rows, ALLOWANCES.values(), strict=True):
            fits = [(networks.edge_probabilities(x, **options), truth) for x, truth in cases]
            area = np.mean([networks.evaluate(*fit)["aupr"] for fit in fits])
            sure = [
                truth.has_edge(*e) for p, truth in fits for e in networks.select_edges(p, 0.9).edges
            ]
            row.append(f"{area:.3f} / {np.mean(sure):.0%}")
    return table(["model", *generators], rows)


def forest_scores(series, seed):
    """Score edges by one random forest per target's production, in the style of dynGENIE3."""
    from sklearn.ensemble import RandomForestRegressor

    before = np.vstack([run.to_numpy()[:-1] for run in series])
    after = np.vstack([run.to_numpy()[1:] for run in series])
    scores = np.empty((before.shape[1],) * 2)
    for target, outcome in enumerate((after - before + DECAY * before).T):
        forest = RandomForestRegressor(300, max_features="sqrt", random_state=seed)
        scores[:, target] = forest.fit(before, outcome).feature_importances_
    np.fill_diagonal(scores, 0)
    genes = series[0].columns.to_numpy()
    return xr.DataArray(scores, {"regulator": genes, "target": genes})


def dream_table(folder, seed):
    load_kernels("linear")
    rows, totals = [], []
    for name in ("10_1", "10_2", "100_1", "100_2"):
        series = networks.read_series(folder / f"dream4_{name}_series.tsv")
        truth = networks.read_edges(folder / f"dream4_{name}_gold.tsv")
        runs = timed(networks.edge_probabilities, series), timed(forest_scores, series, seed)
        measures = [(*networks.evaluate(found, truth)[3:], time) for time, found in runs]
        rows.append(("{} genes, network {}".format(*name.split("_")), np.array(measures)))
        totals += [measures] * name.startswith("100")
    rows.append(("100 genes, mean", np.mean(totals, axis=0)))
    return table(
        ["data", "AUPR", "forests", "ratio", "AUROC", "forests", "time", "forests", "speed-up"],
        [
            [
                *(name, f"{ours[0]:.3f}", f"{theirs[0]:.3f}", f"{ours[0] / theirs[0]:.2f}"),
                *(f"{ours[1]:.3f}", f"{theirs[1]:.3f}", seconds(ours[2]), seconds(theirs[2])),
                f"{theirs[2] / ours[2]:.0f}x",
            ]
            for name, (ours, theirs) in rows
        ],
    )


def bnlearn_table(seed):
    load_kernels("tables")
    rows = []
    for n_genes, length in ((100, 100), (100, 1000)):
        (data,), truth = networks.simulate(n_genes, length, dynamics="tables", seed=[seed, 0])
        ours, network = timed(networks.infer, data, method="exact", score="bde", repeats=5)
        with tempfile.TemporaryDirectory() as folder:
            data.to_csv(Path(folder) / "series.csv", index=False)
            theirs, score, *ends = run_r(HILL_CLIMBING, Path(folder) / "series.csv").split()
        climbed = type(network)(zip(ends[::2], ends[1::2], strict=True))
        climbed.add_nodes_from(network)
        rows.append(
            [
                *(f"{n_genes} x {length:,}", seconds(ours), seconds(float(theirs))),
                f"{float(theirs) / ours:.0f}x",
                *(f"{network.graph['total_score']:,.1f}", f"{float(score):,.1f}"),
                *(f"{networks.evaluate(found, truth)['f']:.3f}" for found in (network, climbed)),
            ]
        )
    header = ["genes x length", "time", "bnlearn", "speed-up", "score", "bnlearn", "F", "bnlearn"]
    return table(header, rows)


def at_scale(n_genes, n_regulators, dynamics, seed):
    load_kernels(dynamics)
    series, truth = networks.simulate(
        n_genes, 100, dynamics=dynamics, n_regulators=n_regulators, seed=[seed, 0]
    )
    regulators = series[0].columns[:n_regulators]
    time, network = timed(networks.infer, series, regulators=regulators, budget=1)
    return time, networks.evaluate(network, truth)["f"]


def scale_table(seed):
    rows = []
    for n_genes, n_regulators in ((100, 100), (2000, 200)):
        for dynamics, values in (("linear", "continuous"), ("tables", "3 states")):
            (time, f), peak = in_fresh_process(at_scale, n_genes, n_regulators, dynamics, seed)
            size = f"{n_genes:,}", n_regulators, values
            rows.append([*size, seconds(time), f"{peak:,.0f} MB", f"{f:.3f}"])
    return table(["genes", "regulators", "values", "time", "peak memory", "F"], rows)


def run(seed):
    yield "networks-thesis", thesis_table(seed)
    yield "networks-variants", variants_table(seed)
    yield "networks-replicates", replicates_table(seed)
    yield "networks-noise", noise_table(seed)
    if folder := reference_data():
        yield "networks-dream4", dream_table(folder / "networks", seed)
    if has_r_package("bnlearn"):
        yield "networks-bnlearn", bnlearn_table(seed)
    yield "networks-scale", scale_table(seed)
