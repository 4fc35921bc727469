"""Speed of dissimilarities, t-SNE and the grid against peers, and the validity of the tests."""

import importlib.util
import itertools
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from scipy.stats import binomtest, entropy

from benchmarks.harness import reference_data, seconds, table, timed
from eatools import embedding as em
from eatools.datasets import khan
from eatools.embedding.maps import joint_affinities

LABELS = np.repeat(range(5), [21, 10, 7, 21, 8])
SHAPE = (67, 5746)
SHARES = (0.05, 0.1, 0.3, 0.5, 1.0)
METRICS = ("euclidean", "manhattan", "madd", "addm")
NAMES = ("Euclidean", "Manhattan", "MADD", "ADDM")


def run(seed):
    random = np.random.default_rng(seed)
    em.compare(random.normal(size=(260, 260)), np.arange(260) % 2, 1, perplexity=5, permutations=0)
    yield "embedding-noise", false_positives(random)
    yield "embedding-spread", spread_and_location(random)
    if folder := reference_data():
        yield "embedding-tumours", tumours(folder, seed)
        yield "embedding-ovarian", ovarian(folder, seed)
    if importlib.util.find_spec("sklearn"):
        yield "embedding-distances", distances(random)
        yield "embedding-tsne", single_maps(random)
        yield "embedding-grid", whole_grid(random)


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


def sklearn_euclidean(values):
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(values)


def sklearn_manhattan(values):
    from sklearn.metrics import pairwise_distances

    return pairwise_distances(values, metric="manhattan", n_jobs=-1)


def scipy_manhattan(values):
    return squareform(pdist(values, "cityblock"))


def peer_madd(manhattan, values):
    (n, d), plain = values.shape, sklearn_euclidean(values)
    return np.maximum(manhattan(plain) - 2 * plain, 0) / ((n - 2) * np.sqrt(d))


def numpy_addm(values):
    n, d = values.shape
    centred = values - values.mean(axis=0)
    gram = centred @ centred.T
    own = gram.diagonal()
    lengths = np.sqrt((n - 1) ** 2 * own[:, None] + 2 * (n - 1) * gram + own) / (n - 2)
    return np.abs(lengths - lengths.T) / np.sqrt(d)


# The first of each metric's peers is the one for small tables.
PEERS = {
    "euclidean": {
        "scikit-learn": sklearn_euclidean,
        "SciPy": lambda values: squareform(pdist(values)),
    },
    "manhattan": {"SciPy": scipy_manhattan, "scikit-learn": sklearn_manhattan},
    "madd": {
        "scikit-learn, then SciPy": partial(peer_madd, scipy_manhattan),
        "scikit-learn, twice": partial(peer_madd, sklearn_manhattan),
    },
    "addm": {"one Gram matrix in NumPy": numpy_addm},
}


def distances(random):
    large, rows = (2000, 5000), []
    cases = [("euclidean", shape, 0) for shape in (SHAPE, (3000, 50), large)]
    cases += [("euclidean", large, 1e8), *((metric, large, 0) for metric in METRICS[1:])]
    for metric, (n, d), shift in cases:
        data = random.normal(size=(n, d)) + shift
        ours, found = timed(em.dissimilarity, data, metric)
        runs = {peer: timed(function, data, budget=1) for peer, function in PEERS[metric].items()}
        peer = min(runs, key=lambda name: runs[name][0])
        theirs, expected = runs[peer]
        exact = runs.get("SciPy", runs[peer])[1]
        errors = [f"{np.abs(x - exact).max():.0e}" for x in (found.to_numpy(), expected)]
        task = f"{NAMES[METRICS.index(metric)]}, {n:,} x {d:,}" + ", plus 1e8" * bool(shift)
        difference = errors[0] + f" (peer: {errors[1]})" * (expected is not exact)
        rows.append(
            [task, seconds(ours), peer, seconds(theirs), f"{theirs / ours:.1f}x", difference]
        )
    return table(["Task", "eatools", "Fastest peer", "Time", "Ratio", "Largest error"], rows)


def sklearn_map(matrix, perplexity, method="barnes_hut"):
    from sklearn.manifold import TSNE

    options = {"metric": "precomputed", "init": "random", "method": method, "random_state": 0}
    return TSNE(perplexity=perplexity, **options).fit_transform(matrix.copy())


def opentsne_map(matrix, perplexity):
    from openTSNE import TSNE

    options = {"metric": "precomputed", "initialization": "random", "random_state": 0}
    n_jobs = -1 if len(matrix) > 500 else 1  # threads slow its small maps down
    return np.array(TSNE(perplexity=perplexity, n_jobs=n_jobs, **options).fit(matrix.copy()))


def single_maps(random):
    rows = []
    for n, runs in [(67, 5), (2000, 1)]:
        programs = {
            "eatools": lambda matrix, k: em.tsne(matrix, "precomputed", perplexity=k),
            "scikit-learn, Barnes-Hut": sklearn_map,
        }
        if n < 100:
            programs["scikit-learn, exact"] = lambda matrix, k: sklearn_map(matrix, k, "exact")
        if importlib.util.find_spec("openTSNE"):
            programs["openTSNE"] = opentsne_map
        results = {name: [] for name in programs}
        for _ in range(runs):
            centres = 0.4 * random.normal(size=(5, 300))
            matrix = squareform(pdist(random.normal(size=(n, 300)) + centres[np.arange(n) % 5]))
            joint = squareform(joint_affinities(matrix, 15.0)[:, :n].astype(float), checks=False)
            for name, program in programs.items():
                time, points = timed(program, matrix, 15, budget=0.2)
                results[name].append((time, entropy(joint, 1 / (1 + pdist(points) ** 2))))
        means = {name: np.mean(pairs, axis=0) for name, pairs in results.items()}
        for name, (time, cost) in means.items():
            ratio = f"{time / means['eatools'][0]:.1f}x"
            rows.append([f"{n:,}", name, seconds(time), ratio, f"{cost:.3f}"])
    return table(["Rows", "Program", "Time", "Ratio", "KL divergence"], rows)


def sklearn_grid(values):
    from sklearn.feature_selection import f_classif
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import scale

    order, scores = np.argsort(-f_classif(values, LABELS)[0]), []
    for share, standardize, metric in itertools.product(SHARES, (False, True), METRICS):
        kept = values[:, order[: int(share * len(order))]]
        matrix = next(iter(PEERS[metric].values()))(scale(kept) if standardize else kept)
        scores += [silhouette_score(sklearn_map(matrix, k), LABELS) for k in (5, 10, 15, 20)]
    return scores


def whole_grid(random):
    values = random.normal(size=SHAPE)
    with warnings.catch_warnings(action="ignore"):
        bare = timed(em.compare, values, LABELS, permutations=0)[0]
    loop, tested = timed(sklearn_grid, values)[0], timed(em.compare, values, LABELS)[0]
    rows = [
        ["scikit-learn loop, no shuffles", "160", seconds(loop), ""],
        ["`compare(permutations=0)`", "160", seconds(bare), f"{loop / bare:.0f}x"],
        [
            "`compare`, with its default 199 shuffles",
            "25,760",
            seconds(tested),
            f"{loop / tested:.1f}x",
        ],
    ]
    return table(["67 x 5,746", "Maps", "Time", "Loop's time over this"], rows)
