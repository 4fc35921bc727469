import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from scipy.stats import entropy

import eatools as ea
from eatools.embedding import _tsne_kernels as kernels
from eatools.embedding import dissimilarity, maps, separation, tsne


def noise(n, d=20, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def affinities_by_definition(matrix, perplexity):
    n = len(matrix)
    conditional = np.zeros((n, n))
    for i in range(n):
        others = np.arange(n) != i
        squares = matrix[i, others] ** 2

        def excess(t, squares=squares):
            return entropy(softmax(-np.exp(t) * squares)) - np.log(perplexity)

        conditional[i, others] = softmax(-np.exp(brentq(excess, -30, 30)) * squares)
    return (conditional + conditional.T) / (2 * n)


def cost_by_definition(affinities, points):
    return entropy(squareform(affinities, checks=False), 1 / (1 + pdist(points, "sqeuclidean")))


@given(seed=st.integers(0, 99), perplexity=st.floats(1.5, 7.9), scale=st.sampled_from([1, 1e-170]))
def test_affinities_equal_the_definition_in_any_unit(seed, perplexity, scale):
    matrix = squareform(pdist(noise(9, 3, seed)))
    found = maps.joint_affinities(matrix * scale, perplexity)
    np.testing.assert_allclose(
        found[:, :9], affinities_by_definition(matrix, perplexity), atol=2e-6
    )
    assert found.sum() == pytest.approx(1)


def test_forces_are_the_gradient_of_the_cost():
    n, points = 11, noise(11, 2, 1)
    affinities = maps.joint_affinities(squareform(pdist(noise(n))), 3.0)
    layout, force = np.full((2, 16), 1e8, np.float32), np.empty((5, n), np.float32)
    layout[:, :n] = points.T
    kernels.forces(affinities, layout, 0, n, force)
    gradient = 4 * (force[:2] - force[2:4] / force[4].sum()).T
    joint = affinities[:, :n].astype(float)
    for cell in np.ndindex(n, 2):
        step = np.zeros((n, 2))
        step[cell] = 1e-5
        rise = cost_by_definition(joint, points + step) - cost_by_definition(joint, points - step)
        assert gradient[cell] == pytest.approx(rise / 2e-5, abs=1e-6)


def test_cost_is_as_reported_and_no_worse_than_scikit_learn():
    from sklearn.manifold import TSNE

    data = noise(40) + 2 * noise(4, seed=1)[np.arange(40) % 4]
    joint = affinities_by_definition(squareform(pdist(data)), 8)
    ours = tsne(data, perplexity=8)
    theirs = TSNE(perplexity=8, method="exact", init="random", random_state=0).fit_transform(data)
    assert ours.attrs["kl_divergence"] == pytest.approx(cost_by_definition(joint, ours), abs=1e-4)
    assert ours.attrs["kl_divergence"] <= 1.05 * cost_by_definition(joint, theirs)


def test_isolated_clusters_keep_their_inner_structure():
    labels = np.arange(60) % 3
    layout = tsne(noise(60, 50) + 1e3 * labels[:, None], perplexity=10)
    assert pdist(layout).min() > 1e-2
    assert separation(layout, labels, permutations=0).scores.loc["silhouette", "value"] > 0.8


@pytest.mark.parametrize("data", [np.eye(9)[:, :8], np.repeat(noise(2), 10, axis=0), noise(4)])
def test_ties_and_duplicates_give_a_finite_map(data):
    layout = tsne(data)
    assert np.isfinite(layout.to_numpy()).all()
    joint = maps.joint_affinities(squareform(pdist(data)), layout.attrs["perplexity"])
    collapsed = cost_by_definition(joint[:, : len(data)], np.zeros((len(data), 2)))
    assert layout.attrs["kl_divergence"] < collapsed


def test_precomputed_gives_the_same_map_and_the_seed_another():
    data = pd.DataFrame(noise(20), index=list("abcdefghijklmnopqrst"))
    layout = tsne(data, "madd")
    assert layout.index.equals(data.index)
    assert layout.equals(tsne(dissimilarity(data, "madd"), "precomputed"))
    assert not layout.equals(tsne(data, "madd", seed=1))


def test_a_posterior_as_a_map():
    truth = np.arange(24) % 3
    random = np.random.default_rng(0)
    draws = np.where(random.random((50, 24)) < 0.2, random.integers(3, size=(50, 24)), truth)
    layout = tsne(ea.pairwise_entropy(ea.from_labels(draws)), "precomputed")
    assert separation(layout, truth).scores.loc["silhouette", "value"] > 0.7


def test_large_maps_do_not_depend_on_the_thread_count(monkeypatch):
    monkeypatch.setattr(maps, "THREADED_ROWS", 10)
    monkeypatch.setattr(maps, "_ROWS_PER_THREAD", 10)
    results = []
    for threads in "13":
        monkeypatch.setenv("EATOOLS_NUM_THREADS", threads)
        results.append(tsne(noise(70), iterations=300))
    assert results[0].equals(results[1])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (noise(10), {"perplexity": 9}, "too large for 10 rows"),
        (noise(10), {"perplexity": 0}, "at least 1"),
        (noise(3), {}, "at least 4 rows"),
        (np.ones((6, 2)), {}, "nothing to map"),
        (1 - np.eye(6), {}, "precomputed"),
        (1 - np.eye(6), {"metric": "precomputed", "standardize": True}, "applies to features"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(ValueError, match=message):
        tsne(data, **options)


def test_importing_loads_nothing_heavy():
    code = "import sys, eatools.embedding; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "eatools.embedding" in loaded.split()
    assert not {"numba", "matplotlib", "sklearn"} & set(loaded.split())
