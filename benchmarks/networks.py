"""Gene networks: accuracy on simulated and DREAM4 data."""

import warnings
from functools import partial

import numpy as np
import xarray as xr

from benchmarks.harness import (
    reference_data,
    table,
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
    "five experiments, weak courses": {"experiments": 5, "size": 0.3},
}
ALLOWANCES = {
    "plain regression": PLAIN,
    "with `power`": PLAIN | {"power": None},
    "and `memory`": {"replicates": False, "robust": False},
    "and `robust`": {"replicates": False},
    "and `replicates` (default)": {},
}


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
    measures = {}
    for size, number in ((10, 1), (10, 2), (100, 1), (100, 2)):
        series = networks.read_series(folder / f"dream4_{size}_{number}_series.tsv")
        truth = networks.read_edges(folder / f"dream4_{size}_{number}_gold.tsv")
        runs = networks.edge_probabilities(series), forest_scores(series, seed)
        areas = [networks.evaluate(found, truth)[["aupr", "auroc"]] for found in runs]
        measures[f"{size} genes, network {number}"] = np.transpose(areas)
    measures["100 genes, mean"] = np.mean(list(measures.values())[2:], axis=0)
    rows = []
    for name, (aupr, auroc) in measures.items():
        ratio = f"{aupr[0] / aupr[1]:.2f}"
        rows.append([name, *(f"{x:.3f}" for x in aupr), ratio, *(f"{x:.3f}" for x in auroc)])
    return table(["data", "AUPR", "forests", "ratio", "AUROC", "forests"], rows)


def run(seed):
    yield "networks-thesis", thesis_table(seed)
    yield "networks-variants", variants_table(seed)
    yield "networks-replicates", replicates_table(seed)
    yield "networks-noise", noise_table(seed)
    if folder := reference_data():
        yield "networks-dream4", dream_table(folder / "networks", seed)
