"""Pairs of consecutive time points, and what every model of a gene allows for."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

# What is left of a column of length 1 at this level is no signal.
ROUNDING_ERROR = 1e-7
# The smoothing of each term of a gene's own past, if it has more than one.
_MEMORIES = (0.0, 0.45, 0.75)
MAX_MEMORY = len(_MEMORIES)


class Effect(NamedTuple):
    """A level that some genes take in each cell of transitions, whatever their regulators do."""

    cells: np.ndarray  # per transition, numbered from 0
    genes: np.ndarray  # per gene, whether it has the effect
    general: bool  # whether genes also lose it as regulators, and not only as targets


@dataclass(frozen=True)
class Transitions:
    """Values at the start and the end of each transition, as (transition, gene) arrays."""

    genes: pd.Index
    before: np.ndarray
    after: np.ndarray
    n_states: np.ndarray | None  # per gene; None for continuous values
    series: np.ndarray  # per transition, rising from 0
    times: np.ndarray  # when each transition starts
    places: np.ndarray  # how many time points of its series come before that
    unbinned: "Transitions | None" = None  # the measurements that the states were cut from
    course: Effect | None = None  # its cells are the time points of an experiment
    offset: Effect | None = None  # its cells are the series
    weights: np.ndarray | None = None  # (series, gene)
    memory: np.ndarray | None = None  # per gene, how many terms of its own past its models hold

    def __len__(self) -> int:
        return len(self.before)

    @property
    def n_series(self) -> int:
        return int(self.series[-1]) + 1

    @property
    def effects(self) -> list[Effect]:
        return [effect for effect in (self.course, self.offset) if effect is not None]

    @property
    def freedom(self) -> np.ndarray:
        """Each gene's degrees of freedom after :meth:`centred`."""
        lost = sum(effect.cells.max() * effect.genes for effect in self.effects)
        return np.full(len(self.genes), len(self) - 1) - lost

    def smoothed(self, smoothing: float) -> np.ndarray:
        """Average each start with the points before it, weighing a lag of k by smoothing**k."""
        if not smoothing:
            return self.before
        averages, weight = self.before.astype(np.float64), 1.0
        following = (np.diff(self.places) == 1) & (np.diff(self.series) == 0)
        for n, follows in enumerate(following, 1):
            weight = 1 + smoothing * weight * follows
            averages[n] += (averages[n - 1] - averages[n]) * (1 - 1 / weight)
        return averages

    def centred(self, values: np.ndarray, as_regulators: bool = False) -> np.ndarray:
        """Take the means and the effects out of (transition, gene) values; scale to length 1."""
        values = unit_columns(values)
        effects = [effect for effect in self.effects if effect.general or not as_regulators]
        # With gaps in the series, removing one effect brings back a little of the other.
        for cells, genes, _ in effects * (1 if len(effects) < 2 else 5):
            values[:, genes] -= cell_means(values[:, genes], cells)[cells]
        return rescaled(values)

    def changes(self, values: np.ndarray) -> np.ndarray:
        """Scale (transition, gene) values, and take each series' level out of them."""
        values = unit_columns(values)
        changes = values - cell_means(values, self.series)[self.series]
        return np.where(np.abs(changes) > ROUNDING_ERROR**2, changes, 0)

    def own_regression(self, smoothing: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Regress each gene on its own past, by default on one term.

        Return the orthonormal (term, transition, gene) predictors and the residuals, both
        multiplied by the roots of the weights.
        """
        memory = np.ones(len(self.genes), np.int64) if self.memory is None else self.memory
        roots = self.root_weights(np.arange(len(self.genes)))

        def weighted(values: np.ndarray) -> np.ndarray:
            values = roots * self.centred(values)
            return rescaled(_without(values, roots))

        terms = np.zeros((max(1, memory.max()), *self.before.shape))
        for term in range(len(terms)):
            past = self.smoothed(_MEMORIES[term])
            if term == 0:
                past = np.where(memory == 1, self.smoothed(smoothing), past)
            terms[term] = rescaled(_without(weighted(past), *terms[:term])) * (memory > term)
        return terms, _without(weighted(self.after), *terms)

    def root_weights(self, genes: np.ndarray) -> np.ndarray:
        """Return the roots of the (transition, gene) weights, as columns of length 1."""
        if self.weights is None:
            return np.full((len(self), 1), len(self) ** -0.5)
        return rescaled(np.sqrt(self.weights[:, genes])[self.series])

    def series_ranks(self) -> np.ndarray:
        """Rank the series by their values, so that nothing depends on the order they came in."""
        spreads = np.bincount(self.series, (unit_columns(self.after) ** 2).sum(axis=1))
        return spreads.argsort(kind="stable").argsort()

    def take(self, rows: np.ndarray) -> "Transitions":
        """Keep some transitions, given as flags or rising positions."""
        parts: dict[str, Any] = {
            name: getattr(self, name)[rows] for name in ("before", "after", "times", "places")
        }
        for name in ("course", "offset"):
            if effect := getattr(self, name):
                parts[name] = effect._replace(cells=renumbered(effect.cells[rows]))
        kept, series = np.unique(self.series[rows], return_inverse=True)
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, series=series, weights=weights, **parts)


def renumbered(keys: np.ndarray) -> np.ndarray:
    """Number the distinct keys from 0, in their order."""
    return np.unique(keys, return_inverse=True)[1]


def cell_means(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Average the rows of each cell."""
    shares = 1 / np.bincount(cells)[cells]
    return sparse.csr_array((shares, (cells, np.arange(len(cells))))) @ values


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centre each column and scale it to length 1. A constant column becomes zeros."""
    shifted = np.subtract(values, values[0], dtype=np.float64)
    spread = np.abs(shifted).max(axis=0)
    shifted /= np.where(spread > 0, spread, 1)  # squares of huge or tiny units stay in range
    return rescaled(shifted - shifted.mean(axis=0))


def _without(values: np.ndarray, *directions: np.ndarray) -> np.ndarray:
    """Project orthonormal directions out of each column."""
    for direction in directions:
        values = values - direction * (direction * values).sum(axis=0)
    return values


def rescaled(values: np.ndarray) -> np.ndarray:
    """Scale each column to length 1, or to zeros if it is only rounding error."""
    lengths = np.linalg.norm(values, axis=0)
    return values / np.where(lengths > ROUNDING_ERROR, lengths, np.inf)
