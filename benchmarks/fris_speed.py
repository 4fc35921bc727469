"""Rival similarity: speed beside its peers, and growth with the number of objects."""

import importlib.util

import numpy as np
from sklearn.datasets import make_classification
from sklearn.feature_selection import RFECV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.fris import PLAIN
from benchmarks.harness import seconds, table, timed
from eatools.fris import GradSelector, StolpClassifier


def overlapping(n, p, seed):
    return make_classification(n, p, n_informative=10, random_state=seed)


def speed(seed):
    tasks = []
    if importlib.util.find_spec("imblearn"):
        from imblearn.under_sampling import CondensedNearestNeighbour

        # By default the peer condenses only the larger class, which is half of our job.
        condense = CondensedNearestNeighbour(random_state=seed).fit_resample
        models = StolpClassifier(), StolpClassifier(censor=False)
        # Its time varies tenfold between data sets, so the large size gets three of them.
        for n, offset in ((500, 0), (5000, 0), (5000, 1), (5000, 2)):
            tasks.append((models, "CondensedNearestNeighbour", condense, n, 50, offset))
    for n, p in ((62, 2000), (72, 7129)):
        peer = RFECV(SVC(kernel="linear"), step=0.1).fit
        tasks.append(([GradSelector()], "RFECV, linear SVM, step 0.1", peer, n, p, 0))
    rows = []
    for models, name, peer, n, p, offset in tasks:
        data, labels = overlapping(n, p, seed + offset)
        data = StandardScaler().fit_transform(data)
        theirs = timed(peer, data, labels)[0]
        for model in models:
            model.fit(data[:50], labels[:50])  # loads the compiled code
            ours, task = timed(model.fit, data, labels)[0], f"`{model}`, {n:,} x {p:,}"
            rows.append([task, seconds(ours), name, seconds(theirs), f"{theirs / ours:.1f}x"])
    return table(["Fit", "eatools", "Peer", "Peer's time", "Speed-up"], rows)


def growth(seed):
    rows = []
    for model, sizes in (
        (StolpClassifier(**PLAIN), (2500, 5000, 10000)),
        (StolpClassifier(), (1000, 2000, 4000)),
    ):
        model.fit(*overlapping(300, 50, seed))
        times = [timed(model.fit, *overlapping(n, 50, seed), budget=2)[0] for n in sizes]
        slope = np.polyfit(np.log(sizes), np.log(times), 1)[0]
        cells = [f"{n:,}: {seconds(time)}" for n, time in zip(sizes, times, strict=True)]
        rows.append([f"`{model}`", *cells, f"{slope:.2f}"])
    return table(["50 features", "Objects: time", "Twice", "Four times", "Exponent"], rows)


def run(seed):
    yield "fris-speed", speed(seed)
    yield "fris-growth", growth(seed)
