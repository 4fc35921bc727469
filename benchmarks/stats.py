"""The statistics, beside the array code that people write for them today."""

import numpy as np
from scipy import sparse
from scipy.special import entr

import eatools as ea
from benchmarks import inputs
from benchmarks.harness import in_fresh_process, seconds, speed_up_range, table, timed


def dense_product(labels, weights):
    """Float32 one-hot ``X @ X.T``. With one operand used twice, BLAS computes half of it."""
    x = inputs.one_hot(labels)
    if weights is not None:
        x *= np.sqrt(np.repeat(weights / weights.mean(), labels.max(axis=1) + 1), dtype="f4")
    return x @ x.T, len(labels)


def sparse_product(labels, weights):
    """The same with SciPy's sparse matrices, which suit small blocks."""
    columns = (labels + (labels.max() + 1) * np.arange(len(labels))[:, None]).T.ravel()
    starts = np.arange(0, labels.size + 1, len(labels))
    roots = np.ones(len(labels)) if weights is None else np.sqrt(weights / weights.mean())
    x = sparse.csr_array((np.tile(roots.astype(np.float32), labels.shape[1]), columns, starts))
    return (x @ x.T).toarray(), len(labels)


def label_products(labels, weights):
    """Return the peers, which take a step through the draws."""

    def peer(product):
        return lambda step: product(labels[::step], None if weights is None else weights[::step])

    return {"dense": peer(dense_product), "sparse": peer(sparse_product)}


def feature_products(x):
    """Return the peers, which take a step through the blocks."""

    def dense(step):
        values = x if step == 1 else x[:, ::step]
        values = (values.toarray() if sparse.issparse(x) else values).astype(np.float32)
        return values @ values.T, 1

    def by_sparse(step):
        values = sparse.csr_array(x if step == 1 else x[:, ::step], dtype=np.float32)
        return (values @ values.T).toarray(), 1

    return {"dense": dense, "sparse": by_sparse}


def fastest(peers):
    """Try the peers on a part of the input, time in full those in reach, and return the best."""
    trials = {kind: timed(peer, 40, repeats=1)[0] for kind, peer in peers.items()}
    close = [kind for kind in peers if trials[kind] < 3 * min(trials.values())]
    return min(((*timed(peers[kind], 1), kind) for kind in close), key=lambda run: run[0])


def pairwise_cases(seed):
    """Yield (name, what builds the sample array, the peers)."""
    for name, make, n, weighted in [
        ("overlapping clusters", inputs.overlapping, 2_000, False),
        ("overlapping clusters", inputs.overlapping, 10_000, False),
        ("weighted samples", inputs.overlapping, 5_000, True),
        ("separated clusters", inputs.separated, 5_000, False),
        ("prior draws", inputs.prior, 5_000, False),
        ("300 small blocks", inputs.small_blocks, 5_000, False),
    ]:
        labels = make(n, 1_000, seed)
        weights = inputs.sample_weights(1_000, seed) if weighted else None
        yield (
            f"{name}, {n:,} x 1,000 draws",
            lambda labels=labels, weights=weights: ea.from_labels(labels, weights=weights),
            label_products(labels, weights),
        )
    for name, make, n in [
        ("dense features", inputs.dense_features, 200),
        ("dense features", inputs.dense_features, 3_000),
        ("sparse features", inputs.sparse_features, 5_000),
    ]:
        x = make(n, 20_000, seed)
        name = f"{name}, {n:,} x 20,000 blocks"
        yield name, lambda x=x: ea.from_membership(x), feature_products(x)


def pairwise_table(seed):
    rows, speed_ups = [], []
    for name, build, peers in pairwise_cases(seed):
        ea.pairwise_occurrence(build())  # compiles
        building, z = timed(build)
        ours, result = timed(ea.pairwise_occurrence, z)
        theirs, (sums, draws), kind = fastest(peers)
        np.testing.assert_allclose(result.values[::50], sums[::50] / draws, rtol=1e-3, atol=1e-5)
        ratios = [f"{theirs / ours:.1f}x", f"{theirs / (ours + building):.1f}x"]
        speed_ups.append(theirs / ours)
        rows.append([name, seconds(ours), f"{seconds(theirs)} ({kind})", *ratios])
    header = ["Input", "eatools", "float32 `X @ X.T`", "Speed-up", "Counting the constructor too"]
    return table(header, rows) + speed_up_range(speed_ups, "the faster product")


def _ranks(row):
    """Count, for each element, the earlier members of its block."""
    sizes, ranks = np.bincount(row), np.empty(len(row), np.int64)
    ranks[row.argsort(kind="stable")] = np.arange(len(row)) - (sizes.cumsum() - sizes).repeat(sizes)
    return ranks


def numpy_entropy(labels):
    return np.mean([entr(np.bincount(row) / len(row)).sum() for row in labels])


def numpy_cumulative(labels):
    sizes = np.concatenate([np.bincount(row) for row in labels])
    return np.bincount(sizes, minlength=labels.shape[1] + 1)[:0:-1].cumsum()[::-1] / len(labels)


def numpy_information(labels):
    rows = (np.log(len(row) / np.bincount(row).clip(1)).take(row) for row in labels)
    return sum(rows) / len(labels)


def numpy_sequence(labels):
    sizes = np.arange(labels.shape[1] + 1)
    growth = -np.diff(entr(sizes))
    logs = sum(growth.take(_ranks(row)) for row in labels).cumsum() / len(labels)
    return np.log(sizes[1:]) - logs / sizes[1:]


def numpy_cuot(labels):
    arrivals = np.zeros((labels.shape[1], 100))
    for ranks in map(_ranks, labels):
        early = np.flatnonzero(ranks < 100)
        arrivals[early, ranks[early]] += 1
    return arrivals.cumsum(axis=0) / len(labels)


def scaling_table(seed):
    shapes = [(10_000, 1_000), (100_000, 1_000), (10_000, 10_000)]
    statistics = {
        "`entropy`": (ea.entropy, numpy_entropy),
        "`cumulative_statistic`": (ea.cumulative_statistic, numpy_cumulative),
        "`per_element_information`": (ea.per_element_information, numpy_information),
        "`entropy_sequence`": (ea.entropy_sequence, numpy_sequence),
        "`cuot(max_k=100)`": (lambda z: ea.cuot(z, max_k=100), numpy_cuot),
    }
    rows = {name: [name] for name in statistics}
    for n, draws in shapes:
        labels = inputs.separated(n, draws, seed).astype(np.int8)
        z = ea.from_labels(labels)
        for name, (function, peer) in statistics.items():
            function(z.isel(sample=[0]))
            ours, result = timed(function, z, budget=1)
            theirs, expected = timed(peer, labels, budget=1)
            np.testing.assert_allclose(result, expected, atol=1e-9)
            rows[name].append(f"{seconds(ours)} ({theirs / ours:.1f}x)")
    header = ["Statistic", *(f"{n:,} elements x {draws:,} draws" for n, draws in shapes)]
    return table(header, rows.values())


def mean_cuot(n, draws, seed):
    z = ea.from_labels(np.random.default_rng(seed).integers(10, size=(draws, n), dtype=np.int8))
    ea.cuot(z.isel(sample=[0], element=[0]))
    return timed(ea.cuot, z, repeats=1)[0]


def cuot_table(seed):
    rows = []
    for n, draws in [(2_000, 100), (2_000, 10_000), (10_000, 1_000)]:
        time, peak = in_fresh_process(mean_cuot, n, draws, seed)
        avoided = f"{8 * draws * n * n / 1e9:,.0f} GB"
        rows.append([f"{n:,} x {draws:,} draws", seconds(time), f"{peak:.0f} MB", avoided])
    return table(["Input", "Time", "Peak memory", "A (sample, step, k) array would take"], rows)


def run(seed):
    yield "pairwise", pairwise_table(seed)
    yield "statistics", scaling_table(seed)
    yield "cuot", cuot_table(seed)
