"""Gene networks: speed beside random forests and bnlearn, and scale."""

import tempfile
from pathlib import Path

from benchmarks.harness import (
    has_r_package,
    in_fresh_process,
    reference_data,
    run_r,
    seconds,
    table,
    timed,
)
from benchmarks.networks import forest_scores
from eatools import networks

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


def forests_table(folder, seed):
    load_kernels("linear")
    rows = []
    for n_genes in (10, 100):
        series = networks.read_series(folder / f"dream4_{n_genes}_1_series.tsv")
        ours, theirs = (
            timed(networks.edge_probabilities, series)[0],
            timed(forest_scores, series, seed)[0],
        )
        rows.append([n_genes, seconds(ours), seconds(theirs), f"{theirs / ours:.0f}x"])
    return table(["genes", "time", "forests", "speed-up"], rows)


def run(seed):
    if folder := reference_data():
        yield "networks-forests", forests_table(folder / "networks", seed)
    if has_r_package("bnlearn"):
        yield "networks-bnlearn", bnlearn_table(seed)
    yield "networks-scale", scale_table(seed)
