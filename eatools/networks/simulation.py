"""Made-up networks and their time series, for which the truth is known."""

from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from eatools._checks import Seed, check_choice, check_count, check_number, random_generator
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._parallel import progress_bar
from eatools.networks.series import MAX_STATES

_MAX_GENES = 50_000


class Simulation(NamedTuple):
    """What :func:`simulate` returns: a list of time x gene tables, and the true network."""

    series: list[pd.DataFrame]
    network: nx.DiGraph


def simulate(
    n_genes: int = 100,
    length: int = 50,
    *,
    n_series: int = 1,
    dynamics: str = "linear",
    topology: str = "scale-free",
    gamma: float = 2.3,
    n_regulators: int | None = None,
    states: int = 3,
    seed: Seed = 0,
) -> Simulation:
    """Make a random network in which each gene has one or two parents, and series from it.

    Parameters
    ----------
    n_genes, length, n_series
        The number of genes (named ``G1``, ``G2``, ...), of time points a series, and of series.
    dynamics
        How parents drive their target. Continuous: ``"linear"`` (autoregression with Gaussian
        noise) or ``"kinetic"`` (saturating transcription and decay, disturbed in the first half
        of each series and measured with error). Discrete: ``"tables"`` (conditional
        probabilities drawn from Dirichlet(0.5)) or ``"rule"`` (the sign of a signed sum of the
        parents' levels -1, 0, 1, replaced at random 40% of the time).
    topology, gamma
        ``"scale-free"`` gives out-degrees a power law with exponent ``gamma``; in a ``"random"``
        network all regulators are equally likely parents.
    n_regulators
        Let only the first so many genes be parents.
    states
        The number of states under ``"tables"``.
    seed
        Seeds the network and the series. The network does not depend on ``length``.

    Returns
    -------
    Simulation
        ``(series, network)``. Edges carry ``sign``, except under ``"tables"``.

    Examples
    --------
    >>> series, network = simulate(20, 30, n_series=2, seed=1)
    >>> len(series), series[0].shape, max(degree for _, degree in network.in_degree)
    (2, (30, 20), 2)
    """
    n_genes = check_count("n_genes", n_genes, 3, _MAX_GENES)
    length, n_series = check_count("length", length, 2), check_count("n_series", n_series)
    n_regulators = n_genes if n_regulators is None else n_regulators
    n_regulators = check_count("n_regulators", n_regulators, 3, n_genes)
    states = check_count("states", states, 2, MAX_STATES)
    model = _DYNAMICS[check_choice("dynamics", dynamics, _DYNAMICS)]
    if states != 3 and dynamics != "tables":
        raise InputError(
            Keyword("states"),
            " applies to ",
            Keyword("dynamics", "tables"),
            f" only, not to {dynamics!r}",
        )
    random = check_choice("topology", topology, ("scale-free", "random")) == "random"
    exponent = 0.0 if random else 1 / (check_number("gamma", gamma, at_least=1.1) - 1)
    n_bytes = n_genes * (24 * length * n_series + 16 * states**3)
    require_memory(n_bytes, "the simulation", "ask for fewer genes, series or time points")

    rng = random_generator(seed)
    parents, signs = _draw_parents(n_genes, n_regulators, exponent, rng)
    process = model(parents, signs, states, n_series, rng)
    rows = []
    with progress_bar(length, "simulating") as bar:
        for step in range(length):
            rows.append(process.observe())
            process.advance(early=step < length // 2)
            bar.update()
    genes = pd.Index([f"G{i + 1}" for i in range(n_genes)], name="gene")
    times = pd.RangeIndex(length, name="time")
    series = [pd.DataFrame(values, times, genes) for values in np.stack(rows, axis=1)]
    if states > 3:  # declared, as many states would pass for counts
        series = [table.astype(pd.CategoricalDtype(range(states))) for table in series]
    network = nx.DiGraph()
    network.add_nodes_from(genes)
    for target, slot in np.argwhere(signs):
        sign = {} if dynamics == "tables" else {"sign": int(signs[target, slot])}
        network.add_edge(genes[parents[target, slot]], genes[target], **sign)
    return Simulation(series, network)


def _draw_parents(
    n_genes: int, n_regulators: int, exponent: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return two parents per gene and their signs; a sign of 0 means no such edge."""
    log_weights = rng.permutation(-exponent * np.log(np.arange(1, n_regulators + 1)))
    parents = np.empty((n_genes, 2), dtype=np.int64)
    for gene in range(n_genes):
        # The first to ring of exponential clocks are a weighted draw without replacement.
        rings = np.log(rng.exponential(size=n_regulators)) - log_weights
        rings[gene : gene + 1] = np.inf
        parents[gene] = np.argpartition(rings, 1)[:2]
    signs = rng.choice([-1, 1], size=(n_genes, 2))
    signs[:, 1] *= rng.integers(2, size=n_genes)
    return parents, signs


class _Process:
    """All series of one network, as a (series, gene) state that moves one step at a time."""

    state: np.ndarray

    def __init__(
        self,
        parents: np.ndarray,
        signs: np.ndarray,
        states: int,
        n_series: int,
        rng: np.random.Generator,
    ) -> None:
        self.parents, self.signs, self.states, self.rng = parents, signs, states, rng
        self.shape = (n_series, len(parents))
        self.start()

    def start(self) -> None:
        raise NotImplementedError

    def advance(self, early: bool) -> None:
        raise NotImplementedError

    def observe(self) -> np.ndarray:
        return self.state


class _Tables(_Process):
    def start(self) -> None:
        rows = (len(self.parents), self.states, self.states)
        self.thresholds = self.rng.dirichlet([0.5] * self.states, size=rows).cumsum(axis=-1)
        self.state = self.rng.integers(self.states, size=self.shape)

    def advance(self, early: bool) -> None:
        inputs = self.state[:, self.parents] * (self.signs != 0)
        rows = self.thresholds[np.arange(len(self.parents)), inputs[..., 0], inputs[..., 1], :-1]
        self.state = (self.rng.random((*self.shape, 1)) > rows).sum(axis=-1)


class _Rule(_Process):
    def start(self) -> None:
        self.state = self.rng.integers(-1, 2, size=self.shape)

    def advance(self, early: bool) -> None:
        ruled = np.sign((self.state[:, self.parents] * self.signs).sum(axis=-1))
        noise = self.rng.integers(-1, 2, size=self.shape)
        self.state = np.where(self.rng.random(self.shape) < 0.4, noise, ruled)


class _Linear(_Process):
    def start(self) -> None:
        # A gene's coefficients sum to less than 1 in size, so that no series explodes.
        self.memory = self.rng.uniform(0, 0.15, len(self.parents))
        self.effects = self.signs * self.rng.uniform(0.3, 0.42, self.signs.shape)
        self.effects[self.signs[:, 1] == 0] *= 2
        self.state = self.rng.normal(size=self.shape)

    def advance(self, early: bool) -> None:
        drive = (self.state[:, self.parents] * self.effects).sum(axis=-1)
        self.state = self.memory * self.state + drive + self.rng.normal(size=self.shape)


class _Kinetic(_Process):
    """Hill kinetics through mRNA and protein, of which only the mRNA is measured."""

    SUBSTEPS = 10

    def start(self) -> None:
        n_genes = len(self.parents)
        self.decay, self.protein_decay = np.log(2) / self.rng.uniform(0.4, 2.5, (2, n_genes))
        self.half_effect = self.rng.uniform(0.2, 0.8, self.signs.shape)
        self.steepness = self.rng.uniform(1, 4, self.signs.shape)
        self.state = self.protein = np.full(self.shape, 0.5)
        disturbed = self.rng.random(self.shape) < 1 / 3
        self.disturbance = disturbed * self.rng.uniform(-0.6, 0.6, self.shape)
        for _ in range(10):
            self.advance(early=False)

    def advance(self, early: bool) -> None:
        step = 1 / self.SUBSTEPS
        shares = self.signs / np.abs(self.signs).sum(axis=1, keepdims=True)
        for _ in range(self.SUBSTEPS):
            odds = (self.protein[:, self.parents] / self.half_effect) ** self.steepness
            activity = 0.5 + 0.9 * (shares * (odds / (1 + odds) - 0.5)).sum(axis=-1)
            made = step * self.decay * (activity + early * self.disturbance).clip(0, 1)
            lost = step * self.decay * self.state
            noise = 0.05 * np.sqrt(made + lost) * self.rng.normal(size=self.shape)
            self.protein = self.protein + step * self.protein_decay * (self.state - self.protein)
            self.state = (self.state + made - lost + noise).clip(0)

    def observe(self) -> np.ndarray:
        return self.state * self.rng.lognormal(0, 0.08, self.shape) + self.rng.normal(
            0, 0.015, self.shape
        )


_DYNAMICS = {"linear": _Linear, "kinetic": _Kinetic, "tables": _Tables, "rule": _Rule}
