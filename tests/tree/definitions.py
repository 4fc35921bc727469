"""The three merge rules straight from their definitions, on dense arrays."""

import networkx as nx
import numpy as np
import pytest
from scipy.special import entr

import eatools as ea


class Subsets:
    """The counts of every subset made so far, by (subset, sample, block)."""

    def __init__(self, z):
        dense = z.transpose("element", "sample", "block").values.astype(float)
        n, n_samples, width = dense.shape
        share = z.weight.values if "weight" in z.coords else np.ones(n_samples)
        self.share = share / share.sum()
        by_block = z.block_weight.values if "block_weight" in z.coords else np.ones(width)
        self.weights = self.share[:, None] * by_block
        self.counts, self.holders = np.zeros((2, 2 * n - 1, n_samples, width))
        self.seen, self.squares = np.zeros((2, 2 * n - 1, n_samples))
        self.sizes = np.ones(2 * n - 1)
        self.counts[:n] = dense / float(z.coords.get("recurrence_base", 1))
        self.holders[:n] = (dense > 0) & (self.weights > 0)
        self.partial = "observed" in z.coords and not z.observed.all()
        self.seen[:n] = z.observed.transpose("element", "sample") if self.partial else 1
        self.squares[:n] = (self.counts[:n] ** 2 * self.weights).sum(axis=2)

    def unite(self, node, a, b):
        for values in (self.counts, self.holders, self.seen, self.squares, self.sizes):
            values[node] = values[a] + values[b]

    def _sum(self, terms):
        return terms.reshape(*terms.shape[:-2], self.weights.size) @ self.weights.ravel()

    def _entropy(self, counts, sizes):
        return self._sum(entr(counts / sizes[..., None, None]))

    def paper(self, node, others):
        sizes = self.sizes[node] + self.sizes[others]
        return self._entropy(self.counts[node] + self.counts[others], sizes)

    def normalized(self, node, others):
        a, c = self.sizes[node], self.sizes[others]
        rise = (a + c) * self.paper(node, others)
        rise -= a * self._entropy(self.counts[node], a) + c * self._entropy(self.counts[others], c)
        most = self._sum(self.counts[node]) * np.log((a + c) / a)
        most = most + self._sum(self.counts[others]) * np.log((a + c) / c)
        return np.divide(rise, most, out=np.zeros(len(c)), where=most > 0)

    def average(self, node, others):
        shared = 2 * self._sum(self.counts[node] * self.counts[others])
        pairs = self.seen[others] @ self.squares[node] + self.squares[others] @ self.seen[node]
        idle = ~self.squares.any(axis=1) & self.seen.any(axis=1)
        alike = (idle[others] & idle[node]).astype(float)
        return 1 - np.divide(shared, pairs, out=alike, where=pairs > 0)

    def measures(self, node):
        """The entropy and the co-occurrence, over the samples that observe enough."""
        seen = self.seen[node]
        say = np.maximum(seen - (self.sizes[node] > 1), 0)
        if not say @ self.share:
            return np.nan, np.nan
        entropy = self._sum(entr(self.counts[node] / np.maximum(seen, 1)[:, None]) * say[:, None])
        whole = (self.holders[node] == seen[:, None]).any(axis=1)
        return entropy / (say @ self.share), (whole & (say > 0)) @ self.share / (
            (say > 0) @ self.share
        )


def replay(z, method, tolerance=1e-9):
    """Check every merge against the definition: its height, that none was cheaper, and ties."""
    tree, subsets, n = ea.agglomerate(z, method), Subsets(z), z.sizes["element"]
    cost_of = getattr(subsets, tree.graph["method"])
    costs, alive, highest = np.full((2 * n - 1, 2 * n - 1), np.inf), [], 0
    number = np.concatenate([np.argsort(np.argsort(z.element.values)), np.arange(n, 2 * n - 1)])
    assert nx.is_arborescence(tree) and tree.graph["root"] == 2 * n - 2
    for node in range(2 * n - 1):
        data = tree.nodes[node]
        if node >= n:
            a, b = sorted(tree.successors(node))
            lowest, highest = costs.min(), max(highest, costs[b, a])
            assert data["height"] == pytest.approx(highest, abs=tolerance, rel=tolerance)
            assert costs[b, a] <= lowest + tolerance * max(1, lowest)
            tied = number[np.argwhere(costs <= lowest + 1e-13 * max(1, lowest))]
            if costs[b, a] <= lowest + 1e-13 and "inexact" not in z.attrs:
                first = min(sorted(pair, reverse=True) for pair in tied.tolist())
                assert sorted(number[[a, b]], reverse=True) == first
            subsets.unite(node, a, b)
            costs[[a, b], :] = costs[:, [a, b]] = np.inf
            alive = [other for other in alive if other not in (a, b)]
        costs[node, alive] = cost_of(node, alive)
        alive.append(node)
        found = data["size"], data["entropy"], data["cooccurrence"]
        expected = subsets.sizes[node], *subsets.measures(node)
        assert found == pytest.approx(expected, abs=1e-9, rel=1e-9, nan_ok=True)
    return tree


def clades(tree):
    """Each merge as (height, its elements), in order of merging."""
    members = {}
    for node in sorted(tree):
        below = [members[child] for child in tree.successors(node)]
        members[node] = frozenset().union(*below) if below else {tree.nodes[node]["label"]}
    return [(tree.nodes[node]["height"], members[node]) for node in sorted(tree) if tree.succ[node]]
