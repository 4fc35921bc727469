"""How often `modes` finds a minor mode or invents one, and its cost beside `point_estimate`."""

import numpy as np

import eatools as ea
from benchmarks import inputs
from benchmarks.estimate import mixture_draws, noisy_draws
from benchmarks.harness import seconds, table, timed

REPEATS = 20


def two_answers(kind, n, rng):
    """Return a partition, and a second that differs from it in the way named."""
    major = rng.permutation(n) % (2 if kind == "crossed" else 5)
    if kind == "crossed":
        return major, rng.permutation(major)
    if kind == "two clusters merged":
        return major, np.maximum(major, 1) - 1
    part = (major == 0) & ((major == 0).cumsum() % 2 == 0)
    return major, np.where(part, 5 if kind == "a cluster split" else 1, major)


def mixed_draws(answers, weights, n_samples, noise, rng):
    """Draw noisy copies of the answers: each label moves to another block with chance `noise`."""
    which = rng.permutation(
        np.cumsum(weights).searchsorted((np.arange(n_samples) + 0.5) / n_samples)
    )
    draws = np.array(answers)[which]
    k = draws.max(axis=1, keepdims=True) + 1
    moved = (draws + 1 + rng.integers(np.maximum(k - 1, 1), size=draws.shape)) % k
    return np.where(rng.random(draws.shape) < noise, moved, draws), which


KINDS = ("crossed", "two clusters merged", "a cluster split", "half a cluster moved")
UNIMODAL = {
    "noisy copies": noisy_draws,
    "overlapping Gaussians": inputs.overlapping,
    "Gaussians with strays": mixture_draws,
    "one cluster with strays": inputs.dominant,
    "Dirichlet process prior": inputs.prior,
}


def finds_minor_mode(kind, noise, rng):
    """Say whether exactly two modes come back, with 95% of the draws in the right one."""
    draws, which = mixed_draws(two_answers(kind, 100, rng), [0.85, 0.15], 300, noise, rng)
    found = ea.modes(ea.from_labels(draws))
    return found.n_modes == 2 and np.mean(found.assignments.values == which + 1) >= 0.95


def run(seed):
    rng = np.random.default_rng(seed)
    rows = []
    for kind in KINDS:
        hits = [
            sum(finds_minor_mode(kind, x, rng) for _ in range(REPEATS)) for x in (0.02, 0.08, 0.15)
        ]
        rows.append([kind, *(f"{count} of {REPEATS}" for count in hits)])
    yield "modes-found", table(["Minor mode", "2% of labels wrong", "8%", "15%"], rows)

    rows = []
    for name, make in UNIMODAL.items():
        draws = (make(100, 300, int(rng.integers(2**31))) for _ in range(REPEATS))
        false = sum(ea.modes(ea.from_labels(rows)).n_modes > 1 for rows in draws)
        rows.append([name, f"{false} of {REPEATS}"])
    yield "modes-false", table(["Draws", "More than one mode"], rows)

    rows, size = [], (10_000, 1000)
    crossed, _ = mixed_draws(two_answers("crossed", size[0], rng), [0.85, 0.15], size[1], 0.08, rng)
    large = {"crossed": crossed} | {
        name: UNIMODAL[name](*size, seed) for name in list(UNIMODAL)[:3:2]
    }
    for name, draws in large.items():
        z = ea.from_labels(draws)
        (single, _), (several, found) = timed(ea.point_estimate, z), timed(ea.modes, z)
        rows.append(
            [name, found.n_modes, seconds(single), seconds(several), f"{several / single:.1f}x"]
        )
    yield "modes-speed", table(["Draws", "Modes", "`point_estimate`", "`modes`", "Ratio"], rows)
