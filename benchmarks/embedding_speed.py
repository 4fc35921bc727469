"""Speed of dissimilarities, t-SNE and the grid beside their peers."""

import importlib.util
import itertools
import warnings
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy

from benchmarks.embedding import LABELS, METRICS, NAMES, SHAPE
from benchmarks.harness import seconds, table, timed
from eatools import embedding as em
from eatools.embedding.maps import joint_affinities

SHARES = (0.05, 0.1, 0.3, 0.5, 1.0)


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


def run(seed):
    random = np.random.default_rng(seed)
    em.compare(random.normal(size=(260, 260)), np.arange(260) % 2, 1, perplexity=5, permutations=0)
    yield "embedding-distances", distances(random)
    yield "embedding-tsne", single_maps(random)
    yield "embedding-grid", whole_grid(random)
