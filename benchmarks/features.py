"""Estimates of feature allocations, beside the same idea in plain NumPy."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import eatools as ea
from benchmarks.harness import reference_data, seconds, table, timed

FANGS_LOSSES = {"fangs_draws": "15.45", "feature_draws": "221.66"}  # fangs 0.2.22, defaults


def noisy_features(n, n_samples, seed, n_features=8):
    """Draw a (sample, element, block) array: features that come and go, with strays and errors."""
    rng = np.random.default_rng(seed)
    truth = rng.random((n, n_features)) < rng.uniform(0.1, 0.45, n_features)
    presence, width = rng.uniform(0.4, 1, n_features) ** 0.5, n_features + 7
    draws = np.zeros((n_samples, n, width), bool)
    for draw in draws:
        kept = truth[:, rng.random(n_features) < presence]
        kept = kept ^ (rng.random(kept.shape) < 0.1)
        strays = min(rng.poisson(2), 7)
        blocks = np.hstack([kept, rng.random((n, strays)) < rng.uniform(0.02, 0.2, strays)])
        draw[:, rng.permutation(width)[: blocks.shape[1]]] = blocks
    return draws


def plain_numpy(draws, starts, seed):
    """From a draw: match every draw to it, keep the cells present in over half, and repeat."""
    draws = np.ascontiguousarray(draws.transpose(0, 2, 1), np.float32)
    best, lowest, total = None, np.inf, draws.sum(dtype=float) / len(draws)
    for first in np.random.default_rng(seed).choice(len(draws), starts, replace=False):
        estimate, before = draws[first], None
        while not np.array_equal(estimate, before):
            before = estimate[estimate.any(axis=1)]
            votes = np.zeros_like(before)
            for draw in draws:
                ours, theirs = linear_sum_assignment(before @ draw.T, maximize=True)
                votes[ours] += draw[theirs]
            estimate = (votes > len(draws) / 2).astype(np.float32)
        loss = total + (estimate * (1 - 2 * votes.astype(float) / len(draws))).sum()
        if loss < lowest:
            best, lowest = estimate, loss
    return best.T > 0


def inputs(seed):
    """Yield (name, dense draws, the loss that fangs reached)."""
    if (folder := reference_data()) is not None:
        for name, loss in FANGS_LOSSES.items():
            cells = pd.read_csv(folder / "blocks" / f"{name}.csv.gz").to_numpy() - 1
            draws = np.zeros(cells.max(axis=0) + 1, bool)
            draws[tuple(cells.T)] = True
            yield name, draws, loss
    yield "simulated", noisy_features(1000, 500, seed), "-"


def run(seed):
    rows = []
    for name, draws, theirs in inputs(seed):
        z = ea.from_membership(draws)
        ea.point_estimate(z)
        ours, estimate = timed(ea.point_estimate, z, seed=seed)
        loss = estimate.attrs["expected_loss"]
        row = [name, "{:,} x {:,}".format(*draws.shape), theirs, f"{loss:.2f} in {seconds(ours)}"]
        for starts in (16, 1):
            time, estimate = timed(plain_numpy, draws, starts, seed)
            loss = float(ea.expected_loss(z, estimate))
            row.append(f"{loss:.2f} in {seconds(time)} ({time / ours:.3g}x)")
        rows.append(row)
    header = ["Input", "Draws x elements", "fangs", "eatools"]
    yield "features", table([*header, "NumPy, 16 starts", "NumPy, 1 start"], rows)
