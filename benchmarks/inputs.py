"""Made-up inputs of several kinds. Each takes sizes and a seed."""

import numpy as np
from scipy import sparse


def _renamed(labels, rng):
    """Give the blocks other names in every draw, as label switching does."""
    names = rng.permuted(np.tile(np.arange(labels.max() + 1), (len(labels), 1)), axis=1)
    return np.take_along_axis(names, labels, axis=1).astype(np.int32)


def _mixture_draws(n, draws, centres, spread, rng):
    """Draw each point's component from its posterior, with the centres moving a little."""
    points = centres[rng.integers(len(centres), size=n)] + spread * rng.normal(size=(n, 2))
    near = np.argsort(((points[:, None] - centres) ** 2).sum(axis=2), axis=1)[:, :14]
    labels = np.empty((draws, n), np.int32)
    for row in labels:
        moved = centres + 0.1 * rng.normal(size=centres.shape)
        squared = sum((points[:, None, axis] - moved[:, axis][near]) ** 2 for axis in range(2))
        odds = np.exp((squared.min(axis=1, keepdims=True) - squared) / 2).cumsum(axis=1)
        row[:] = near[np.arange(n), (odds < rng.random((n, 1)) * odds[:, -1:]).sum(axis=1)]
    return labels


def overlapping(n, draws, seed):
    """Fourteen clusters that blur into each other; no two elements agree throughout."""
    rng = np.random.default_rng(seed)
    labels = _mixture_draws(n, draws, rng.uniform(0, 10, (14, 2)), 1.0, rng)
    strays = rng.random(labels.shape) < 0.02
    labels[strays] = rng.integers(14, size=strays.sum())
    return _renamed(labels, rng)


def separated(n, draws, seed):
    """Ten clear clusters, with one label in a hundred astray."""
    rng = np.random.default_rng(seed)
    labels = np.tile(rng.integers(10, size=n), (draws, 1))
    strays = rng.random(labels.shape) < 0.01
    labels[strays] = rng.integers(10, size=strays.sum())
    return _renamed(labels, rng)


def dominant(n, draws, seed):
    """One cluster, whose elements stray into eight others at rates from never to a quarter."""
    rng = np.random.default_rng(seed)
    strays = rng.random((draws, n)) < (rng.random(n) / 2) ** 2
    return _renamed(strays * rng.integers(1, 9, size=(draws, n)), rng)


def small_blocks(n, draws, seed):
    """Three hundred small overlapping clusters."""
    rng = np.random.default_rng(seed)
    return _renamed(_mixture_draws(n, draws, rng.uniform(0, 50, (300, 2)), 1.0, rng), rng)


def prior(n, draws, seed):
    """Independent draws from a Dirichlet process with concentration 1: no structure at all."""
    rng = np.random.default_rng(seed)
    left = np.cumprod(rng.random((draws, 60)), axis=1)
    return np.array([np.searchsorted(-row, -rng.random(n)) for row in left], np.int32)


def sample_weights(draws, seed):
    """Importance weights that span about two orders of magnitude."""
    return np.random.default_rng(seed).lognormal(size=draws)


def dense_features(n, blocks, seed):
    """An (element, block) table in which a block holds a third of the elements, by region."""
    rng = np.random.default_rng(seed)
    affinity = rng.normal(size=(n, 4)) @ rng.normal(size=(4, blocks)) - 1
    return rng.random((n, blocks)) < 1 / (1 + np.exp(-affinity))


def sparse_features(n, blocks, seed):
    """A sparse (word, paragraph) table: Zipf's law, fifty topics, about fifty words each."""
    rng = np.random.default_rng(seed)
    frequency = 1 / np.arange(1, n + 1)
    words = rng.choice(n, (blocks, 60), p=frequency / frequency.sum())
    topical = rng.random(words.shape) < 0.5
    topic = np.broadcast_to(rng.integers(50, size=(blocks, 1)), words.shape)
    words = np.where(topical, rng.integers(n // 50, size=words.shape) * 50 + topic, words)
    entries = (np.ones(words.size), (words.ravel(), np.repeat(np.arange(blocks), 60)))
    return sparse.csr_array(entries, (n, blocks)).astype(bool)


def one_hot(labels):
    """The float32 (element, block) matrix that the matrix-product shortcut starts from."""
    widths = labels.max(axis=1) + 1
    matrix = np.zeros((labels.shape[1], widths.sum()), np.float32)
    matrix[
        np.arange(labels.shape[1])[:, None], (labels + (widths.cumsum() - widths)[:, None]).T
    ] = 1
    return matrix


def mostly_alone(n, draws, seed):
    """Nearly all singletons: in each draw a tenth of the elements pair up with a neighbour."""
    rng = np.random.default_rng(seed)
    partner = np.minimum(np.arange(n) + rng.integers(1, 6, size=(draws, n)), n - 1)
    return _renamed(np.where(rng.random((draws, n)) < 0.05, partner, np.arange(n)), rng)


def cell_runs(n, runs, seed, dimensions=10):
    """Short k-means runs, with k from 10 to 30, on cells of fifteen types of unequal sizes."""
    rng = np.random.default_rng(seed)
    types = rng.choice(15, n, p=rng.dirichlet(np.full(15, 2.0)))
    points = 2 * rng.normal(size=(15, dimensions))[types] + rng.normal(size=(n, dimensions))
    points, labels = points.astype(np.float32), np.empty((runs, n), np.int32)

    def nearest(some, centres):
        return ((centres**2).sum(axis=1) - 2 * some @ centres.T).argmin(axis=1)

    for row in labels:
        some = points[rng.integers(n, size=3000)]
        centres = some[: rng.integers(10, 31)].copy()
        for _ in range(8):
            members = np.eye(len(centres), dtype=np.float32)[nearest(some, centres)]
            centres = (members.T @ some + centres) / (members.sum(axis=0)[:, None] + 1)
        row[:] = nearest(points, centres)
    return labels
