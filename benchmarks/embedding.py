"""The validity of the permutation tests, and what each dissimilarity finds."""

import itertools

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks.harness import reference_data, table
from eatools import embedding as em
from eatools.datasets import khan

LABELS = np.repeat(range(5), [21, 10, 7, 21, 8])
SHAPE = (67, 5746)
METRICS = ("euclidean", "manhattan", "madd", "addm")
NAMES = ("Euclidean", "Manhattan", "MADD", "ADDM")


def run(seed):
    random = np.random.default_rng(seed)
    yield "embedding-noise", false_positives(random)
    yield "embedding-spread", spread_and_location(random)
    if folder := reference_data():
        yield "embedding-tumours", tumours(folder, seed)
        yield "embedding-ovarian", ovarian(folder, seed)


def false_positives(random, runs=200):
    textbook, shuffled, best, adjusted = [], [], [], []
    for seed in range(runs):
        noise = random.normal(size=SHAPE)
        result = em.permutation_test(noise, LABELS, standardize=True, permutations=19, seed=seed)
        shuffled.append(result.scores.loc["silhouette", "p_value"])
        blind = em.separation(result.map.to_numpy(), LABELS, permutations=0)
        textbook.append(blind.tests.loc["wilks", "p_value"])
        settings = {"standardize": False, "perplexity": 5, "permutations": 19, "seed": seed}
        small = noise[:20, :300], np.arange(20) % 2
        grid = em.compare(*small, [0.05, 1], METRICS[::2], **settings)
        best.append(grid["silhouette_p"].min().item())
        adjusted.append(grid["p_adjusted"].min().item())
    rows = []
    for name, shape, p_values in [
        ("Wilks' F test, ignoring the screening", "67 x 5,746", textbook),
        ("`permutation_test`, silhouette", "67 x 5,746", shuffled),
        ("smallest `silhouette_p` of 4 settings", "20 x 300", best),
        ("`compare`, smallest `p_adjusted` of 4 settings", "20 x 300", adjusted),
    ]:
        hits = int((np.array(p_values) <= 0.05).sum())
        low, high = binomtest(hits, runs).proportion_ci()
        rows.append([name, shape, f"{hits} of {runs}", f"{low:.1%} to {high:.1%}"])
    return table(["Test", "Noise", "p at most 0.05", "95% interval"], rows)


def spread_and_location(random, runs=5):
    def noise():
        return random.normal(size=SHAPE)

    def uneven():
        return (noise() + 0.2 * noise()[LABELS]) * random.uniform(0.8, 1.2, (len(LABELS), 1))

    cases = [
        ("noise", noise, 1),
        ("noise, best 5% of features", noise, 0.05),
        ("group g scaled by 1 + 0.1 g", lambda: noise() * (1 + 0.1 * LABELS[:, None]), 1),
        ("group means drawn with sd 0.2", lambda: noise() + 0.2 * noise()[LABELS], 1),
        ("the same, each row scaled at random by 0.8 to 1.2", uneven, 1),
    ]
    rows = []
    for name, draw, share in cases:
        options = {"perplexity": 15, "standardize": True, "permutations": 19}
        grids = [em.compare(draw(), LABELS, share, **options) for _ in range(runs)]
        rows.append([name, *mean_silhouettes(grids)])
    return table(["Data", *NAMES], rows)


def tumours(folder, seed, runs=5):
    tables = {"Khan": khan()}
    for name, file in {"colon": "colon_alon", "leukaemia": "leukemia_golub"}.items():
        raw = pd.read_csv(folder / "expression" / f"{file}.csv.gz", index_col=0)
        tables[name] = np.log(raw.drop(columns="class").clip(lower=1)).join(raw["class"])
    rows = []
    for (name, data), share in itertools.product(tables.items(), (0.05, 1)):
        options = {"perplexity": 15, "standardize": True, "permutations": 19}
        grids = [em.compare(data, "class", share, seed=seed + i, **options) for i in range(runs)]
        rows.append([f"{name}, {share:.0%} of genes", *mean_silhouettes(grids)])
    return table(["Tumours", *NAMES], rows)


def mean_silhouettes(grids):
    names = "silhouette", "silhouette_baseline"
    means = [np.mean([grid[name].squeeze() for grid in grids], 0) for name in names]
    return [f"{a:.2f} ({b:.2f})" for a, b in zip(*means, strict=True)]


def ovarian(folder, seed):
    data = pd.read_csv(folder / "expression" / "ovarian_phospho.csv.gz", index_col=0)
    labels = data.pop("class").dropna()
    rows = []
    for missing in ("drop", "draw"):
        filled = em.fill_missing(data.loc[labels.index], missing, seed=seed)
        grid = em.compare(
            filled, labels, (0.05, 0.3, 1), perplexity=15, standardize=True, seed=seed
        )
        for _, cells in grid.squeeze().groupby("share"):
            columns = (
                cells[x].values.ravel() for x in ("silhouette", "silhouette_baseline", "p_adjusted")
            )
            texts = [f"{a:.2f} ({b:.2f}), p {p:.2g}" for a, b, p in zip(*columns, strict=True)]
            kept = f"{cells['share'].item():.0%} of {filled.shape[1]:,}"
            rows.append([missing, kept, *texts])
    return table(["Missing values", "Features", *NAMES], rows)
