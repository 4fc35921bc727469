"""How near each rule's best cut comes to the point estimate, and whether its cuts have strays."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import eatools as ea
from benchmarks import inputs
from benchmarks.harness import reference_data, table

REAL = {
    "iris draws (salso)": ("iris_draws.csv.gz", {}),
    "mcclust draws": ("mcclust_draws.csv.gz", {}),
    "galaxies (JAGS)": ("rjags.csv", {"variable": "z"}),
    "galaxies (CmdStan)": ("cmdstan.csv", {"variable": "z"}),
    "PReMiuM sweeps": ("premium_z.txt", {}),
    "Seurat resolutions": ("seurat.csv", {"elements": "rows", "columns": "res.*"}),
}


def rare_beside_tight(seed):
    """A tight group of 600, and groups of 100, 60 and 10 that trade a twentieth of their labels."""
    rng = np.random.default_rng(seed)
    labels = np.tile(np.repeat([0, 1, 2, 3], [600, 100, 60, 10]), (200, 1))
    traded = (labels > 0) & (rng.random(labels.shape) < 0.05)
    return np.where(traded, rng.integers(1, 4, labels.shape), labels)


def sample_sets(seed):
    if folder := reference_data():
        for name, (file, options) in REAL.items():
            yield name, ea.read_labels(folder / "labels" / file, **options)
    yield "iris, the demo's posterior", ea.experiments.iris(seed=seed).z
    penguins = ea.datasets.penguins().select_dtypes(float).dropna()
    yield "penguins posterior", ea.sample_mixture(penguins, seed=seed)
    yield "overlapping clusters", ea.from_labels(inputs.overlapping(1000, 200, seed))
    yield "separated clusters", ea.from_labels(inputs.separated(1000, 200, seed))
    yield "one dominant cluster", ea.from_labels(inputs.dominant(1000, 200, seed))
    yield "rare beside tight", ea.from_labels(rare_beside_tight(seed))
    yield "k-means runs on cells", ea.from_labels(inputs.cell_runs(2000, 50, seed))


def strays(together, labels):
    members = np.eye(labels.max())[labels - 1]
    sums, own = together @ members, members.astype(bool)
    means = (sums - members) / np.maximum(members.sum(axis=0) - members, 1)
    alone = members.sum(axis=0)[labels - 1] == 1
    return int((~alone & (means[own] < 0.05) & (np.where(own, 0, means).max(axis=1) > 0.3)).sum())


def run(seed):
    rows, excesses = [], []
    for name, z in sample_sets(seed):
        estimate, together = ea.point_estimate(z), ea.pairwise_occurrence(z).values
        linkage = hierarchy.linkage(squareform(1 - together, checks=False), "average")
        trees = ea.agglomerate(z), ea.from_linkage(linkage), ea.agglomerate(z, "paper")
        k, least = estimate.max(), estimate.attrs["expected_loss"]
        excess, counts = [], []
        for tree in trees:
            finest = min(max(3 * k, 20), len(estimate))
            cuts = [ea.cut(tree, size).to_numpy() for size in range(1, finest + 1)]
            excess.append(min(float(ea.expected_loss(z, cut)) for cut in cuts) / least - 1)
            counts.append(max(strays(together, cut) for cut in cuts[k - 1 :]))
        excesses.append(excess)
        rows.append([name, *(f"{x:z.1%}" for x in excess), " / ".join(map(str, counts))])
    rows.append(["Mean", *(f"{x:z.1%}" for x in np.mean(excesses, axis=0)), ""])
    header = [
        "Excess VI of the best cut",
        "Default",
        "Average linkage",
        "Paper's",
        "Strays in each",
    ]
    yield "quality", table(header, rows)
