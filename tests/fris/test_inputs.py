"""Names, precomputed dissimilarities, pipelines and bad input."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eatools as ea
from eatools.fris import Censor, GradSelector, StolpClassifier, compactness

FITS = [
    lambda x, y, kind=kind: kind().fit(x, y) for kind in (StolpClassifier, Censor, GradSelector)
]


@pytest.fixture
def iris():
    data = ea.datasets.iris()[::2]
    return data.drop(columns="class"), data["class"]


def test_names_are_kept(iris):
    data, labels = iris
    model = StolpClassifier().fit(data, labels)
    assert model.objects_["class"].to_dict() == labels.to_dict()
    assert model.assign(data).index.equals(data.index)
    assert model.feature_names_in_.tolist() == data.columns.tolist()
    assert model.fit(data, (labels == "setosa").astype("Int64")).classes_.dtype.kind == "i"


@pytest.mark.parametrize("kind", [StolpClassifier, Censor, GradSelector])
def test_the_same_names_in_another_order_warn(iris, kind):
    data, labels = iris
    with pytest.warns(UserWarning, match=r"different orders.*y\.loc\[X\.index\]") as caught:
        kind().fit(data, labels[::-1])
    assert caught[0].filename == __file__


@pytest.mark.parametrize("kind", [StolpClassifier, GradSelector])
def test_labels_and_weights_go_by_position(iris, kind):
    data, labels = iris
    model, backwards = kind().fit(data, labels), labels[::-1]
    weights = (backwards != "versicolor") + 0.1
    right = model.predict(data) == backwards.to_numpy()
    with pytest.warns(UserWarning, match="different orders") as caught:
        assert model.score(data, backwards, weights) == np.average(right, weights=weights) < 0.1
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_scikit_learn_can_permute_named_labels(iris):
    score, shuffled, _ = permutation_test_score(StolpClassifier(), *iris, cv=3, n_permutations=3)
    assert score > 0.8 and shuffled.max() < 0.55


@pytest.mark.filterwarnings("ignore:X and y have the same row names")
def test_a_pipeline_may_renumber_shuffled_rows(iris):
    data, labels = (x.reset_index(drop=True).sample(frac=1, random_state=0) for x in iris)
    pipeline = make_pipeline(StandardScaler(), StolpClassifier()).set_output(transform="pandas")
    assert pipeline.fit(data.to_numpy(), labels).score(data.to_numpy(), labels) > 0.9


def test_precomputed_columns_are_matched_by_name(iris):
    data, labels = iris
    matrix = ea.embedding.dissimilarity(data)
    train = matrix.iloc[::2, ::2].iloc[:, ::-1]
    model = StolpClassifier(metric="precomputed").fit(train, labels[::2])
    expected = StolpClassifier(standardize=False).fit(data[::2], labels[::2]).assign(data)
    pd.testing.assert_frame_equal(model.assign(matrix.iloc[:, ::-1]), expected)
    with pytest.raises(ValueError, match="no column for training objects"):
        model.predict(matrix.iloc[:, 1:])


def test_madd_sees_spread_in_cross_validation():
    labels = np.arange(40) % 2
    data = np.random.default_rng(0).normal(size=(40, 500)) * (1 + 0.3 * labels[:, None])
    madd = ea.embedding.dissimilarity(data, "madd").to_numpy()
    assert (cross_val_predict(StolpClassifier(metric="precomputed"), madd, labels) == labels).all()
    assert (cross_val_predict(StolpClassifier(), data, labels) == labels).mean() < 0.7


def test_typical_elements_of_a_point_estimate():
    draws = [[0, 0, 0, 1, 1, 1]] * 4 + [[2, 0, 0, 1, 1, 1], [0, 0, 2, 1, 1, 1]]
    draws += [[0, 0, 0, 2, 1, 1], [0, 0, 0, 1, 2, 1]]
    z = ea.from_labels(pd.DataFrame(draws, columns=list("abcdef")))
    model = StolpClassifier(metric="precomputed").fit(ea.pairwise_entropy(z), ea.point_estimate(z))
    assert model.prototypes_.index.tolist() == ["b", "f"]


def test_resampling_keeps_names_and_types(iris):
    data, labels = iris
    censor = Censor()
    kept, kept_labels = censor.fit_resample(data, labels.astype("category"))
    assert len(censor.removed_)
    pd.testing.assert_frame_equal(kept, data.drop(censor.removed_))
    pd.testing.assert_series_equal(kept_labels, labels.astype("category").drop(censor.removed_))
    whole = ea.embedding.dissimilarity(data, standardize=True)
    matrix, _ = Censor(metric="precomputed").fit_resample(whole, labels)
    pd.testing.assert_frame_equal(matrix, whole.loc[kept.index, kept.index])


def test_censoring_in_a_pipeline_equals_the_option(iris):
    pipeline = pytest.importorskip("imblearn.pipeline").make_pipeline(
        StandardScaler(), Censor(), StolpClassifier(censor=False, standardize=False)
    )
    option = StolpClassifier()
    assert (cross_val_predict(pipeline, *iris) == cross_val_predict(option, *iris)).all()


@pytest.mark.parametrize("fit", [*FITS, compactness])
@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        ([[0], [1]], ["a", "a"], "one class: 'a'"),
        ([[0], [np.nan]], ["a", "b"], r"\(NaN\) value at row 1"),
        ([[0], [1], [2]], ["a", "b", np.nan], "label is missing for rows 2"),
        ([[0], [1], [2]], ["a", "b"], "2 labels for 3 rows"),
        ([[0], [1], [2]], ["a", 1, 1], "all text or all numbers"),
        (pd.DataFrame({"x": [0, 1], "class": ["a", "b"]}), [0, 1], "not numeric: 'class'"),
        (1 - np.eye(3), [0, 0, 1], 'use metric="precomputed"'),
    ],
)
def test_bad_data(fit, data, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(data, labels)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (StolpClassifier(metric="precomputed"), [[0, -1], [-1, 0]], "Negative values"),
        (StolpClassifier(metric="precomputed"), [[0, 1], [2, 0]], "symmetric"),
        (StolpClassifier(metric=lambda a, b: -1), [[0], [1]], "gave a negative"),
        (StolpClassifier(metric="cosine"), [[0], [1]], "row of zeros"),
        (StolpClassifier(metric="madd"), [[0], [1]], 'with metric="precomputed"'),
        (StolpClassifier(threshold=1), [[0], [1]], "threshold must be"),
        (StolpClassifier(censor="no"), [[0], [1]], "censor must be"),
        (StolpClassifier(metric="precomputed", standardize=True), 1 - np.eye(2), "needs features"),
        (Censor(max_share=20), [[0], [1]], "max_share must be"),
        (GradSelector(metric="precomputed"), [[0, 1], [1, 0]], "no features to select"),
        (GradSelector("all"), [[0], [1]], "n_features"),
    ],
)
def test_bad_settings(model, data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(data, [0, 1])


def test_a_class_of_one():
    data, labels = [[0], [1], [2], [3], [8.4], [7], [8], [9], [10], [30]], list("AAAAABBBBC")
    assert StolpClassifier().fit(data, labels).predict([[25]]) == ["C"]
    with pytest.warns(UserWarning, match="class 'C'.*geometric mean"):
        assert compactness(data, labels) == 0
    with pytest.warns(UserWarning, match="class 'C'"):
        assert Censor().fit(data, labels).removed_.tolist() == [4]


def test_identical_objects_with_different_labels_go_to_the_majority():
    with pytest.warns(UserWarning, match="objects 0, 1, 2 are each identical"):
        model = StolpClassifier(censor=False).fit([[0], [0], [0], [5]], list("abba"))
    assert model.assign([[0], [5]]).to_numpy().tolist() == [["b", 1, 0], ["a", 3, 1]]
