"""FRiS-Stolp, compactness and FRiS-Censor against plain definitions and worked examples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from eatools.fris import Censor, StolpClassifier, _stolp, compactness, similarity

pytestmark = pytest.mark.filterwarnings("ignore:objects .* identical", "ignore:only one object")
LINE = np.array([0.0, 1, 2, 5, 6, 7])[:, None], list("AAABBB")
STRAY = np.array([0, 1, 2, 3, 8.4, 7, 8, 9, 10])[:, None], list("AAAAABBBB")
PAPER = {"censor": False, "standardize": False}


def fris(own, rival):
    return (rival - own) / (rival + own) if rival + own else 0.0


def plain_stolp(r, y, threshold=0.0):
    """Return the prototypes, each object's own prototype and each class's compactness."""
    everyone = range(len(y))
    enemy = [r[i, y != y[i]].min() for i in everyone]
    friend = [
        min((r[i, j] for j in everyone if j != i and y[j] == y[i]), default=None) for i in everyone
    ]
    found = []
    for name in np.unique(y):
        left = [i for i in everyone if y[i] == name]
        rivals = [b for b in everyone if y[b] != name and friend[b] is not None]
        while left:
            scores = [
                sum(max(0, fris(r[x, a], enemy[x]) - threshold) for x in left)
                - sum(max(0, threshold - fris(friend[b], r[b, a])) for b in rivals)
                for a in left
            ]
            best = next(a for a, s in zip(left, scores, strict=True) if s >= max(scores) - 1e-9)
            found.append(best)
            left = [
                x for x in left if x != best and fris(r[x, best], enemy[x]) <= threshold + 1e-12
            ]
    found = np.sort(found)
    owner = [i if i in found else min(found[y[found] == y[i]], key=r[i].item) for i in everyone]
    like = np.array([fris(r[i, owner[i]], r[i, found[y[found] != y[i]]].min()) for i in everyone])
    counts = {name: (y[found] == name).sum() for name in np.unique(y)}
    values = [max(0, like[y == k].sum() - c) / (c * (y == k).sum()) for k, c in counts.items()]
    return found, np.array(owner), np.array(values)


def plain_censor(r, y):
    def judged(rows):
        found, owner, values = plain_stolp(r[np.ix_(rows, rows)], y[rows])
        quality = (len(rows) / len(y)) ** 5 * values.prod() ** (1 / len(values))
        return quality, rows, [rows[owner != prototype] for prototype in found]

    records = [judged(np.arange(len(y)))]
    while allowed := [
        rest
        for rest in records[-1][2]
        if len(records[-1][1]) - len(rest) <= 4
        and len(y) - len(rest) <= 0.2 * len(y)
        and np.bincount(y[rest], minlength=y.max() + 1).min() >= 2
    ]:
        records.append(max(map(judged, allowed), key=lambda record: record[0]))
    return max(records, key=lambda record: record[0])[1]


def blobs(seed, n=30, classes=2, features=2, gap=2.0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    return rng.normal(size=(n, features)) + gap * y[:, None], y


def test_worked_example_on_a_line():
    model = StolpClassifier().fit(*LINE)
    assert model.prototype_indices_.tolist() == [1, 4]
    assert model.compactness_.tolist() == pytest.approx([0.438095] * 2, abs=1e-6)
    assert model.assign([[3]]).iloc[0].tolist() == ["A", 1, pytest.approx(0.2)]
    assert model.decision_function([[3]]) == pytest.approx([-0.2])


def test_worked_example_with_a_stray_object():
    model = StolpClassifier(**PAPER).fit(*STRAY)
    assert sorted(STRAY[0][model.prototype_indices_, 0]) == [2, 7, 8, 8.4, 9, 10]
    assert compactness(*STRAY, per_class=True).tolist() == pytest.approx([0.186984, 0], abs=1e-6)
    assert compactness(*STRAY) == 0
    assert compactness(*STRAY, mean="arithmetic") == pytest.approx(0.093492, abs=1e-6)
    model = StolpClassifier().fit(*STRAY)
    assert STRAY[0][model.prototype_indices_, 0].tolist() == [2, 8]
    assert model.objects_.loc[4].tolist() == ["A", "removed", 2, pytest.approx(-6 / 6.8)]
    assert model.prototypes_["size"].tolist() == [4, 4]
    step = model.censor_.history_.loc[1]
    assert [step["compactness"], step["quality"]] == pytest.approx([0.504167, 0.279777], abs=1e-6)


@given(
    seed=st.integers(0, 10**6),
    classes=st.integers(2, 4),
    features=st.integers(1, 9),
    threshold=st.sampled_from([0, 0.2, 0.6]),
    metric=st.sampled_from(["euclidean", "cityblock", "chebyshev", "precomputed"]),
    ties=st.booleans(),
)
def test_stolp_follows_its_definition(seed, classes, features, threshold, metric, ties):
    x, y = blobs(seed, 5 + seed % 20, classes, features, gap=1)
    x = x.round() if ties else x
    r = cdist(x, x, "euclidean" if metric == "precomputed" else metric)
    data = r if metric == "precomputed" else x
    model = StolpClassifier(threshold=threshold, metric=metric, **PAPER).fit(data, y)
    found, owner, values = plain_stolp(r, y, threshold)
    assert sorted(model.prototype_indices_) == found.tolist()
    assert model.nearest_indices_.tolist() == owner.tolist()
    assert model.compactness_.to_numpy() == pytest.approx(values)
    distinct = ((r > 0) | (y[:, None] == y)).all(axis=1)
    assert (model.predict(data) == y)[distinct].all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_wide_tables_equal_their_dissimilarity(metric):
    x, y = blobs(3, 300, features=300, gap=0.3)
    x = np.vstack([x[:-1], x[:1]]).round() + 1e6  # ties, a duplicate and a large offset
    r = cdist(x, x, "cityblock" if metric == "manhattan" else metric)
    expected = StolpClassifier(metric="precomputed", **PAPER).fit(r, y).objects_
    pd.testing.assert_frame_equal(
        StolpClassifier(metric=metric, **PAPER).fit(x, y).objects_, expected
    )


@pytest.mark.parametrize("threads", ["1", "3"])
def test_blocks_and_threads_change_nothing(monkeypatch, threads):
    x, y = blobs(0, 200, 3, 6, gap=0.7)
    whole = StolpClassifier().fit(x, y).objects_
    monkeypatch.setenv("EATOOLS_NUM_THREADS", threads)
    monkeypatch.setattr(_stolp, "_BLOCK_COST", 10_000)
    monkeypatch.setattr(_stolp, "_ATTACH_BLOCK", 17)
    pd.testing.assert_frame_equal(StolpClassifier().fit(x, y).objects_, whole)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("standardize", [False, True])
def test_extreme_units_change_nothing(unit, standardize):
    x, y = blobs(1)
    usual, scaled = (StolpClassifier(standardize=standardize).fit(x * k, y) for k in (1, unit))
    assert scaled.decision_function((x + 1) * unit) == pytest.approx(usual.decision_function(x + 1))


@pytest.mark.parametrize("seed", range(6))
def test_censor_follows_its_definition(seed):
    x, y = blobs(seed, 30, 2 + seed % 2, gap=1.5)
    kept = plain_censor(cdist(x, x, "seuclidean", V=x.var(axis=0)), y)
    assert Censor().fit(x, y).sample_indices_.tolist() == kept.tolist()


@pytest.mark.parametrize(("search", "n"), [("exhaustive", 60), ("ranked", 60), ("auto", 600)])
def test_censor_removes_exactly_the_mislabelled(search, n):
    x, y = blobs(2, n, gap=8)
    wrong = np.arange(0, n, 20)
    y[wrong] = 1 - y[wrong]
    assert Censor(search=search).fit(x, y).removed_.tolist() == wrong.tolist()


@given(st.integers(0, 999), st.sampled_from(["exhaustive", "ranked"]), st.floats(0, 0.9))
def test_censor_keeps_its_limits(seed, search, share):
    x, y = blobs(seed, 8 + seed % 15, 3, gap=0.5)
    censor = Censor(alpha=0, max_share=share, search=search, standardize=False)
    kept, labels = censor.fit_resample(x, y)
    assert censor.history_["removed"].max() <= share * len(y) + 1e-9
    assert np.bincount(labels, minlength=3).min() >= 2
    assert compactness(kept, labels, standardize=False) == pytest.approx(
        censor.history_["quality"].max()
    )


@given(st.integers(0, 999), st.integers(2, 4))
def test_mean_distance_follows_its_definition(seed, classes):
    x, y = blobs(seed, 17, classes)
    r = cdist(x, x)
    each = [
        fris(r[i, y == k].sum() / ((y == k).sum() - 1), r[i, y != k].mean())
        for i, k in enumerate(y)
    ]
    expected = pd.Series(each).groupby(y).mean().mean()
    assert compactness(x, y, criterion="mean_distance", standardize=False) == pytest.approx(
        expected
    )


def test_similarity_takes_objects_sets_and_dissimilarities():
    table = pd.DataFrame({"u": [0.0, 3, 9], "v": [0.0, 4, 0]}, index=list("abc"))
    expected = {"a": 1, "b": pytest.approx(fris(5, 52**0.5)), "c": -1}
    assert similarity(table, table.loc["a"], table.loc["c", ["v", "u"]]).to_dict() == expected
    matrix = pd.DataFrame(cdist(table, table), table.index, table.index)
    assert similarity(matrix, "a", ["c"], metric="precomputed").to_dict() == expected
    assert similarity(3, [[1], [2]], [[6], [9]]) == 0.5
    assert similarity(1, 1, 1) == 0
    with pytest.raises(ValueError, match="own has 1 features, but data has 2"):
        similarity(table, 1, [2, 3])
    with pytest.raises(ValueError, match="rival must name columns"):
        similarity(matrix, "a", "z", metric="precomputed")
