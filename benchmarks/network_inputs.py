"""Simulated experiments that break the network model's assumptions, as real ones do."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.signal import lfilter


def _named(values, edges):
    genes = [f"G{i + 1}" for i in range(values.shape[2])]
    network = nx.empty_graph(genes, nx.DiGraph)
    network.add_edges_from((genes[a], genes[b]) for a, b in edges)
    return [pd.DataFrame(run, columns=genes) for run in values], network


def perturbations(seed, n_genes=100, n_series=10, length=21, repeats=1):
    """Hill kinetics from a steady state, with noise that grows with the level.

    Each experiment, of ``repeats`` series, pushes another third of the genes during its first
    half, and most push the largest hub. Genes have any number of parents, and act through
    proteins that are not measured.
    """
    rng = np.random.default_rng(seed)
    pull = np.arange(1, 0.4 * n_genes + 1) ** -0.8
    wired = np.zeros((n_genes, n_genes), bool)
    for gene, n_parents in enumerate(rng.geometric(0.5, n_genes).clip(max=len(pull) // 2)):
        wired[rng.choice(len(pull), n_parents, replace=False, p=pull / pull.sum()), gene] = True
    np.fill_diagonal(wired, False)
    parent, target = np.nonzero(wired)
    into = np.eye(n_genes)[target]
    effect = rng.choice([-1, 1], len(parent)) * rng.uniform(0.3, 1, len(parent))
    up, down = effect.clip(0) @ into, -effect.clip(max=0) @ into
    basal = np.where(up > 0, np.where(down > 0, 0.5, 0.03), np.where(down > 0, 1, 0.7))
    half, steepness = rng.uniform(0.01, 1, len(parent)), rng.normal(2.5, 2, len(parent)).clip(1, 10)
    substeps = 10
    decay, protein_decay = np.log(2) / rng.normal(0.55, 0.15, (2, n_genes)).clip(0.1, 1) / substeps
    shape = n_series, n_genes
    push = (rng.random(shape) < 1 / 3) * (rng.random(shape) - basal)
    push[rng.random(n_series) < 0.8, 0] = 0.9 if basal[0] < 0.6 else -0.9
    push = push[np.arange(n_series) // repeats]
    rna, protein, rows = np.full(shape, 0.5), np.full(shape, 0.5), []
    for step in range(-15, length):
        rows.append(rna)
        for _ in range(substeps):
            bound = 1 - 1 / (1 + (protein[:, parent] / half) ** steepness)
            activity = basal + push * (0 <= step < length // 2) + (effect * bound) @ into
            flows = [
                (decay * activity.clip(0, 1), decay * rna),
                (protein_decay * rna, protein_decay * protein),
            ]
            rna, protein = (
                (level + made - lost + rng.normal(0, 0.05 * np.sqrt(made + lost))).clip(0)
                for level, (made, lost) in zip((rna, protein), flows, strict=True)
            )
    levels = 0.75 * np.stack(rows[-length:], axis=1)
    spread = np.sqrt(0.001 + 0.69 / (1 + levels / 0.01))
    measured = levels * rng.lognormal(0, spread) + rng.normal(0, 0.02, levels.shape)
    return _named(measured.clip(0), zip(parent, target, strict=True))


def replicates(
    seed,
    n_series,
    *,
    n_genes=30,
    length=10,
    n_edges=0,
    size=1.0,
    smooth=False,
    responding=1.0,
    experiments=1,
    offsets=0.0,
    persistence=0.0,
):
    """Genes that each follow a course of their own in every replicate, with noise of s.d. 0.5.

    A course is a random walk with steps of s.d. ``size``, or a ``smooth`` wave. Only a share of
    the genes is ``responding``, each of the ``experiments`` has other courses, and ``offsets`` is
    the s.d. of a gene's level between series. The noise has the autocorrelation ``persistence``.
    Each planted edge passes on 0.8 of its regulator.
    """
    rng = np.random.default_rng(seed)
    courses = rng.normal(size=(experiments, length, n_genes)).cumsum(axis=1)
    if smooth:
        cycles, phase = rng.uniform(0.3, 1.5, n_genes), rng.random((experiments, 1, n_genes))
        courses = 2 * np.sin(2 * np.pi * (np.linspace(0, cycles, length) + phase))
    courses *= size * (rng.permutation(n_genes) < responding * n_genes)
    values = courses[np.arange(n_series) % experiments]
    values += lfilter([1], [1, -persistence], rng.normal(0, 0.5, values.shape), axis=1)
    values[:, 1:, n_edges : 2 * n_edges] += 0.8 * values[:, :-1, :n_edges]
    values += rng.normal(0, offsets, (n_series, 1, n_genes))
    return _named(values, [(i, n_edges + i) for i in range(n_edges)])
