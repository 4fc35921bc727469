import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import eatools as ea
from eatools.fris import GradSelector, StolpClassifier

POINTS = pd.DataFrame({"$x$": [0, 1, 2, 3, 8.4, 7, 8, 9, 10], "y": 0.0}, index=list("abcdefghi"))
LABELS = ["_A"] * 5 + [r"$\bad$"] * 4


@pytest.fixture
def model():
    return StolpClassifier(standardize=False).fit(POINTS, LABELS)


def drawn(ax, role):
    return np.array(next(c for c in ax.collections if c.get_gid() == role).get_offsets())


def test_prototypes_and_removed_objects_are_drawn_by_name(model):
    ax = ea.fris.plot.prototypes(model, POINTS[::-1])
    ax.figure.canvas.draw()
    assert drawn(ax, "prototype")[:, 0].tolist() == [2, 8]
    assert drawn(ax, "removed")[:, 0].tolist() == [8.4]
    assert [text.get_text() for text in ax.texts] == ["g", "c"]
    assert len(ax.get_legend().get_texts()) == 5


@pytest.mark.parametrize("data", [POINTS.assign(z=1), ea.embedding.dissimilarity(POINTS)])
def test_projections_keep_distances(model, data):
    assert pdist(drawn(ea.fris.plot.prototypes(model, data), "prototype")) == pytest.approx(6)


def test_the_projection_is_of_what_the_model_saw():
    birds = ea.datasets.penguins()
    species = birds.pop("class")
    ax = ea.fris.plot.prototypes(StolpClassifier().fit(birds, species), birds)
    assert ax.get_xlabel() == "PC1 (69%)"


def test_curves_show_the_histories(model):
    lines = ea.fris.plot.censoring(model.censor_).lines
    assert lines[0].get_ydata().tolist() == model.censor_.history_["quality"].tolist()
    data = ea.datasets.iris()
    selector = GradSelector().fit(data.drop(columns="class"), data["class"])
    quality, accuracy, mark = ea.fris.plot.selection(selector).lines
    assert quality.get_ydata().tolist() == selector.history_["quality"].tolist()
    assert accuracy.get_ydata().tolist() == selector.history_["accuracy"].tolist()
    assert mark.get_xdata()[0] == len(selector.features_)


def test_wrong_arguments(model):
    with pytest.raises(TypeError, match="fitted GradSelector"):
        ea.fris.plot.selection(model)
    with pytest.raises(ValueError, match="3 rows, but the model has 9"):
        ea.fris.plot.prototypes(model, POINTS[:3])
