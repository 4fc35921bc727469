"""Rival similarity: the defaults, and the two experiments of Zagoruiko et al. (2013)."""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import reference_data, table
from eatools.datasets import penguins
from eatools.embedding.features import anova_f, best_first
from eatools.fris import Censor, GradSelector, StolpClassifier

GENE_SETS = {"colon": "colon_alon", "leukaemia": "leukemia_golub"}
ANOVA_SIZES = (1, 2, 5, 10, 20, 50, 100, 200)
BASELINE = "ANOVA top k ≤ 20, then 5-NN"
AS_IN_THE_PAPER = {"n_features": "peak", "criterion": "compactness", "max_features": 8}
PLAIN = {"censor": False, "standardize": False}


def run(seed):
    yield "fris-defaults", defaults(seed)
    yield "fris-censoring", censoring_experiment(seed)
    yield "fris-noise", pure_noise(seed)
    if reference_data():
        yield "fris-genes", gene_selection(seed)


def defaults(seed, repeats=5):
    birds = penguins()
    tables = {
        "penguins": (birds.drop(columns="class"), birds["class"]),
        "iris": load_iris(return_X_y=True),
        "wine": load_wine(return_X_y=True),
        "breast cancer": load_breast_cancer(return_X_y=True),
        "simulated, 7% rare": make_classification(
            600, 6, n_informative=4, weights=[0.93], flip_y=0, class_sep=1.2, random_state=seed
        ),
    }
    models = {
        "`StolpClassifier()`": StolpClassifier(),
        "`censor=Censor(balanced=False)`": StolpClassifier(censor=Censor(balanced=False)),
        "`censor=False`": StolpClassifier(censor=False),
        "`standardize=False`": StolpClassifier(standardize=False),
        "Both off, as in the paper": StolpClassifier(**PLAIN),
        "Standardized 5-NN": make_pipeline(StandardScaler(), KNeighborsClassifier(5)),
    }
    splits = [StratifiedKFold(5, shuffle=True, random_state=seed + i) for i in range(repeats)]

    def cell(model, data, labels):
        runs = [cross_val_predict(model, data, labels, cv=folds) for folds in splits]
        scores = balanced_accuracy_score, adjusted_rand_score
        recall, ari = (np.mean([score(labels, found) for found in runs]) for score in scores)
        return f"{100 * recall:.1f} ({ari:.2f})"

    rows = [[name, *(cell(model, *x) for x in tables.values())] for name, model in models.items()]
    return table(["Balanced accuracy in % (ARI)", *tables], rows)


def clusters_in_the_plane(rng, flipped, n_train=50, n_test=500):
    """Two classes of 2 to 4 unit Gaussians each; a share of the training labels is flipped."""
    centres = [rng.uniform(0, 12, (rng.integers(2, 5), 2)) for _ in range(2)]

    def draw(n):
        points = np.vstack([rng.choice(own, n) for own in centres]) + rng.normal(size=(2 * n, 2))
        return points, np.repeat([0, 1], n)

    points, labels = draw(n_train)
    wrong = rng.choice(len(labels), round(flipped * len(labels)), replace=False)
    labels[wrong] = 1 - labels[wrong]
    return (points, labels), draw(n_test)


def censoring_run(train, test):
    plain = StolpClassifier(**PLAIN).fit(*train)
    before = plain.score(*test)
    neighbours = [KNeighborsClassifier(k).fit(*train).score(*test) for k in (1, 5)]
    for search in ("exhaustive", "ranked"):
        model = StolpClassifier(censor=Censor(search=search), standardize=False).fit(*train)
        after, removed = model.score(*test), len(model.censor_.removed_) / len(train[1])
        counts = len(plain.prototypes_), len(model.prototypes_)
        yield search, [before, after, after > before, removed, *neighbours, *counts]


def censoring_experiment(seed, runs=100):
    rng = np.random.default_rng(seed)
    rows = [["The paper", "91.6%", "95.9%", "over 99%", "12.7%", "", "", ""]]
    for flipped in (0, 0.1):
        results = defaultdict(list)
        for _ in range(runs):
            for search, figures in censoring_run(*clusters_in_the_plane(rng, flipped)):
                results[search].append(figures)
        for search, figures in results.items():
            *shares, before, after = np.mean(figures, axis=0)
            cells = [f"{share:.1%}" for share in shares]
            rows.append([f"{flipped:.0%} flipped, {search}", *cells, f"{before:.0f} → {after:.0f}"])
    header = ["", "Stolp", "Censored", "Runs improved", "Removed", "1-NN", "5-NN", "Prototypes"]
    return table(header, rows)


def pure_noise(seed, runs=10):
    rng, labels, scores = np.random.default_rng(seed), np.arange(60) % 2, []
    for _ in range(runs):
        noise = rng.normal(size=(60, 2000))
        leaked = GradSelector().fit_transform(noise, labels)
        inside = cross_val_score(GradSelector(), noise, labels).mean()
        scores.append([inside, cross_val_score(StolpClassifier(), leaked, labels).mean()])
    errors = np.std(scores, axis=0, ddof=1) / np.sqrt(runs)
    cells = [f"{m:.1%} ± {e:.1%}" for m, e in zip(np.mean(scores, axis=0), errors, strict=True)]
    return table(["Selection inside the folds", "Selection before them"], [cells])


def anova_choices(data, labels):
    """Return the best genes by ANOVA, as many as inner folds favour: up to 20, and up to 200."""
    correct = np.zeros(len(ANOVA_SIZES))
    for train, test in StratifiedKFold(5).split(data, labels):
        order = best_first(anova_f(data[train], labels[train]))
        for position, size in enumerate(ANOVA_SIZES):
            genes = data[:, order[:size]]
            model = KNeighborsClassifier(5, algorithm="brute").fit(genes[train], labels[train])
            correct[position] += (model.predict(genes[test]) == labels[test]).sum()
    order, few = best_first(anova_f(data, labels)), ANOVA_SIZES.index(20) + 1
    return order[: ANOVA_SIZES[correct[:few].argmax()]], order[: ANOVA_SIZES[correct.argmax()]]


def gene_predictions(train, labels, test):
    """Yield each method's name, predictions and number of genes. All get the same scaled data."""
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    few, many = anova_choices(train, labels)
    selector = GradSelector().fit(train, labels)
    ours = selector.get_support(indices=True)
    papers = GradSelector(**AS_IN_THE_PAPER).fit(train, labels).get_support(indices=True)
    yield "`GradSelector()` alone", selector.predict(test), len(ours)
    for name, genes, model in (
        ("`GradSelector()`, then 5-NN", ours, KNeighborsClassifier(5)),
        ("`GradSelector()`, then `StolpClassifier()`", ours, StolpClassifier()),
        ("`GradSelector()`, then uncensored Stolp", ours, StolpClassifier(**PLAIN)),
        (
            "The paper's criterion and stopping rule, then uncensored Stolp",
            papers,
            StolpClassifier(**PLAIN),
        ),
        (BASELINE, few, KNeighborsClassifier(5)),
        ("ANOVA top k ≤ 200, then 5-NN", many, KNeighborsClassifier(5)),
    ):
        yield name, model.fit(train[:, genes], labels).predict(test[:, genes]), len(genes)


def gene_tables():
    for name, file in GENE_SETS.items():
        frame = pd.read_csv(reference_data() / "expression" / f"{file}.csv.gz", index_col=0)
        labels, raw = pd.factorize(frame.pop("class"), sort=True)[0], frame.to_numpy(float)
        yield f"{name}, raw", raw, labels
        # The leukaemia intensities can be negative, and are customarily clipped first.
        yield f"{name}, log", np.log(raw if raw.min() > 0 else raw.clip(100, 16000)), labels


def gene_selection(seed, repeats=5):
    rows, header = defaultdict(list), ["Accuracy in % (genes)"]
    for column, data, labels in gene_tables():
        header.append(column)
        results = defaultdict(list)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=seed)
        for train, test in folds.split(data, labels):
            with warnings.catch_warnings():  # clipping makes objects identical in a single gene
                warnings.filterwarnings("ignore", "objects .* identical")
                for name, found, size in gene_predictions(data[train], labels[train], data[test]):
                    results[name].append(((found == labels[test]).sum(), size))
        for name, figures in results.items():
            correct, sizes = np.transpose(figures)
            accuracy = 100 * correct.sum() / (repeats * len(labels))
            rows[name].append(f"{accuracy:.1f} ({sizes.mean():.0f})")
    rows["The paper: FRiS-GRAD"] = ["98.6", "", "100", ""]
    rows["The paper: best of 40 published methods"] = ["88.6", "", "95.9", ""]
    return table(header, [[name, *cells] for name, cells in rows.items()])
