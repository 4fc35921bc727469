import networkx as nx
import numpy as np
from sklearn.datasets import load_iris

import eatools as ea


def test_iris_is_scikit_learn_s():
    iris, theirs = ea.datasets.iris(), load_iris()
    np.testing.assert_array_equal(iris.drop(columns="class"), theirs.data)
    assert list(iris["class"]) == list(theirs.target_names[theirs.target])


def test_southern_women_is_networkx_s():
    attended = ea.datasets.southern_women().isel(sample=0).to_pandas().stack()
    edges = nx.davis_southern_women_graph().edges
    assert set(map(frozenset, attended.index[attended])) == set(map(frozenset, edges))


def test_khan_has_the_study_s_classes():
    khan = ea.datasets.khan()
    training = khan.filter(like="train", axis=0)["class"]
    assert training.value_counts().to_dict() == {"EWS": 23, "RMS": 20, "NB": 12, "BL": 8}
    assert np.isfinite(khan.drop(columns="class").to_numpy()).all()


def test_seven_elements_has_the_worked_entropies():
    entropies = ea.entropy(ea.datasets.seven_elements(), per_sample=True)
    np.testing.assert_allclose(entropies, [0.955700, 1.078992, 0.598270], atol=1e-6)


def test_three_clusters_has_one_loose_cluster():
    spread = ea.datasets.three_clusters().groupby("class").std().mean(axis=1)
    assert spread["C"] > 2 * max(spread["A"], spread["B"])


def test_penguins_has_the_study_s_birds():
    full, measured = ea.datasets.penguins(full=True), ea.datasets.penguins()
    assert full["island"].value_counts().to_dict() == {"Biscoe": 168, "Dream": 124, "Torgersen": 52}
    assert full["sex"].isna().sum() == 11
    assert measured.shape == (342, 5)
    assert measured["body_mass_g"].mean().round() == 4202
