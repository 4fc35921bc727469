"""The estimators predict well as they come."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import adjusted_rand_score, recall_score
from sklearn.model_selection import cross_val_predict, cross_val_score

import eatools as ea
from eatools.fris import Censor, GradSelector, StolpClassifier, compactness


@pytest.fixture
def penguins():
    data = ea.datasets.penguins()
    return data.drop(columns="class"), data["class"]


def test_grams_do_not_outweigh_millimetres(penguins):
    found = cross_val_predict(StolpClassifier(), *penguins)
    assert adjusted_rand_score(penguins[1], found) > 0.9
    assert len(Censor().fit(*penguins).removed_) < 0.1 * len(found)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_units_and_constant_features_change_nothing(penguins, metric):
    data, labels = penguins
    data = data + np.random.default_rng(0).normal(0, 0.01, data.shape)  # no ties
    other = (data * [1e-9, 1, 1e6, 1e-3] + [0, 1e4, 0, 0]).assign(year=0.1)
    usual = StolpClassifier(metric=metric).fit(data, labels).decision_function(data)
    model = StolpClassifier(metric=metric).fit(other, labels)
    assert model.decision_function(other.assign(year=7)) == pytest.approx(usual, abs=1e-6)


def test_metrics_that_read_zeros_get_the_values_as_they_are():
    present = np.array([[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1]])
    model = StolpClassifier(metric="jaccard").fit(present, list("aabb"))
    assert model.decision_function([[0, 1, 0, 0], [0, 0, 1, 1]]).round(2).tolist() == [-0.33, 1]


def test_compactness_can_be_measured_as_the_classifier_does(penguins):
    expected = StolpClassifier(censor=False).fit(*penguins).compactness_.tolist()
    assert compactness(*penguins, per_class=True).tolist() == expected


def test_wrong_labels_are_not_learned():
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    data = rng.normal(size=(400, 2)) + 4 * truth[:, None]
    labels = truth ^ (rng.random(400) < 0.1)
    assert StolpClassifier().fit(data[:100], labels[:100]).score(data[100:], truth[100:]) > 0.97


@pytest.mark.parametrize("n", [150, 400])
def test_censoring_does_not_give_up_a_rare_class(n):
    recalls = []
    for seed in range(6):
        rare = np.arange(n + 2000) % 12 == 0
        data = np.random.default_rng(seed).normal(size=(len(rare), 3)) + 1.3 * rare[:, None]
        models = [StolpClassifier(censor=x) for x in (True, False, Censor(balanced=False))]
        found = [model.fit(data[:n], rare[:n]).predict(data[n:]) for model in models]
        recalls.append([recall_score(rare[n:], x) for x in found])
    default, uncensored, papers = np.mean(recalls, axis=0)
    assert default > uncensored - 0.05 and default > papers + 0.05


@pytest.mark.parametrize(("shape", "features"), [("sandwich", 100), ("ring", 100), ("xor", 12)])
def test_selection_finds_classes_that_are_not_single_clouds(shape, features):
    rng, labels = np.random.default_rng(1), np.arange(400) % 2
    data, side = rng.normal(size=(400, features)), rng.choice([-3, 3], 400)
    angle = rng.uniform(0, 2 * np.pi, 400)
    data[:, :2] += {
        "sandwich": np.c_[side * labels, side * labels],
        "ring": 6 * np.c_[np.cos(angle) * labels, np.sin(angle) * labels],
        "xor": np.c_[side, side * (2 * labels - 1)],
    }[shape]
    selector = GradSelector().fit(data[:100], labels[:100])
    assert {0, 1} <= set(selector.features_) and selector.score(data[100:], labels[100:]) > 0.9


@pytest.mark.parametrize("model", [StolpClassifier(), GradSelector()])
def test_decisions_give_roc_curves_and_probabilities(penguins, model):
    data, labels = (x[::2] for x in penguins)
    assert cross_val_score(model, data, labels == "Chinstrap", scoring="roc_auc").mean() > 0.95
    calibrated = CalibratedClassifierCV(model, cv=2).fit(data, labels)
    chances = calibrated.predict_proba(penguins[0][1::2])
    assert chances[penguins[1].to_numpy()[1::2, None] == calibrated.classes_].mean() > 0.75


def test_numbered_classes_are_not_taken_for_a_feature(penguins):
    data, labels = penguins
    table = data.assign(**{"class": labels.factorize()[0]})
    with pytest.raises(ValueError, match="column named 'class'"):
        StolpClassifier().fit(table, table["class"])
    assert compactness(table, "class") == compactness(data, labels)
