"""Scores of parent sets. Each scorer gives a (set, target) table; larger is better."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, gammaln, xlogy

from eatools._parallel import spans
from eatools.networks.transitions import ROUNDING_ERROR, Transitions, rescaled

DISCRETE_SCORES = ("ll", "bic", "k2", "bd", "bde", "bde+p", "mit")
CONTINUOUS_SCORES = ("gaussian", "gaussian+p")
BATCH_WIDTH = 63  # so many targets of three states fill whole vector registers when counted
_SHIFTS = 4


@dataclass(frozen=True)
class Score:
    """A score's name and constants."""

    name: str
    ess: float
    kappa: float
    alpha: float
    pseudocount: float | None
    smoothing: float | None
    inflation: float = 1.0  # how many transitions are worth one independent observation
    wary: bool = False  # whether parents must beat the best fit without any

    @property
    def per_parent(self) -> float:
        """The log prior that the '+p' scores charge for each edge."""
        return math.log(self.kappa) if self.name.endswith("+p") else 0.0


@dataclass(frozen=True)
class ParentSets:
    """Every set of regulators up to some size, by size and then in lexical order."""

    members: np.ndarray  # (set, position), padded with -1
    sizes: np.ndarray

    @classmethod
    def up_to(cls, n_regulators: int, max_parents: int) -> "ParentSets":
        layers = [np.full((1, max_parents), -1, dtype=np.int32)]
        last = np.array([-1])
        for size in range(max_parents):
            n_extensions = n_regulators - 1 - last
            layer = np.repeat(layers[-1], n_extensions, axis=0)
            # Each set's extensions count up to the last regulator.
            ends = np.repeat(n_extensions.cumsum(), n_extensions)
            last = layer[:, size] = n_regulators - ends + np.arange(len(layer))
            layers.append(layer)
        sizes = np.repeat(np.arange(max_parents + 1, dtype=np.int32), list(map(len, layers)))
        return cls(np.concatenate(layers), sizes)

    def __len__(self) -> int:
        return len(self.sizes)


def target_batches(
    data: Transitions, targets: np.ndarray, width: int = BATCH_WIDTH
) -> list[np.ndarray]:
    """Cut targets into batches that a scorer takes at once, as positions among the targets."""
    if data.n_states is None:
        return [np.arange(start, stop) for start, stop in spans(len(targets), width)]
    assert data.memory is not None
    kinds = np.column_stack([data.n_states, data.memory])[targets]
    batches = []
    for n_states, memory in np.unique(kinds, axis=0):
        group = np.flatnonzero((kinds == (n_states, memory)).all(axis=1))
        batches += [group[a:b] for a, b in spans(len(group), width // n_states**memory)]
    return batches


class CountScorer:
    """Scores of discrete states, all of which are sums of terms looked up by count."""

    def __init__(
        self, data: Transitions, regulators: np.ndarray, sets: ParentSets, score: Score
    ) -> None:
        assert data.n_states is not None
        self.score = score
        self.data, self.sets, self.target_states = data, sets, data.n_states
        self.before = np.ascontiguousarray(data.before[:, regulators].T, dtype=np.int64)
        self.n_states = data.n_states[regulators].astype(np.int64)
        self.starts = np.append(0, np.count_nonzero(self.before, axis=1).cumsum())
        self.nonzero = np.ascontiguousarray(np.nonzero(self.before)[1])
        # Sets whose members have the same numbers of states are of one kind, and share terms.
        if len(set(self.n_states)) <= 1:
            first = np.searchsorted(sets.sizes, np.arange(sets.members.shape[1] + 1))
            self.kinds = sets.sizes
            self.shapes = np.append(self.n_states, 1)[sets.members[first]]
        else:
            falling = -np.sort(-np.append(self.n_states, 1)[sets.members], axis=1)
            self.shapes, kinds = np.unique(falling, axis=0, return_inverse=True)
            self.kinds = kinds.ravel().astype(np.int32)

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        """Score targets that all have the same number of states, and the same memory."""
        n_states = int(self.target_states[targets[0]])
        remembers = self.data.memory is not None and self.data.memory[targets[0]]
        cells, n_own = self.data.after[:, targets].astype(np.int64), n_states if remembers else 1
        cell_terms, row_terms, offsets = self._terms(self.score, n_states, n_own)
        if remembers:
            # With its own last state in the rows, N_u differs between targets: count it apart.
            own, nothing = self.data.before[:, targets].astype(np.int64), np.zeros_like(row_terms)
            cells += own * n_states
            table = self._sums(cells, cell_terms, nothing, offsets)
            table -= self._sums(own, row_terms, nothing, 0 * offsets)
        else:
            table = self._sums(cells, cell_terms, row_terms, offsets)
        if self.score.wary:
            counts = np.array([np.bincount(c, minlength=n_own * n_states) for c in cells.T])
            counts = counts.reshape(-1, n_own, n_states)
            table[0] = xlogy(counts, counts / counts.sum(axis=2, keepdims=True).clip(1)).sum((1, 2))
        if self.score.name == "mit":
            table -= table[0].copy()
        return table

    def _sums(self, outcomes: np.ndarray, *terms: np.ndarray) -> np.ndarray:
        """Count (transition, target) outcomes under every set, and sum the counts' terms."""
        from eatools.networks._kernels import count_scores

        n_outcomes, n_targets = int(outcomes.max()) + 1, outcomes.shape[1]
        last_lane = (n_outcomes - 1) * n_targets
        n_lanes = (last_lane // 4 + 1) * 4
        lanes = outcomes * n_targets + np.arange(n_targets)
        indicators = np.zeros((len(self.data), n_lanes), dtype=np.uint16)
        np.put_along_axis(indicators, np.minimum(lanes, last_lane), 1, axis=1)
        indicators[:, last_lane] = 1
        counts = np.empty((self.shapes.prod(axis=1).max(), n_lanes), dtype=np.uint16)
        table = np.empty((len(self.sets), n_targets))
        count_scores(
            *(self.before, self.n_states, self.starts, self.nonzero, indicators.view(np.uint64)),
            *(self.sets.members, self.sets.sizes, self.kinds, *terms),
            *(n_outcomes, counts, counts.view(np.uint64), table),
        )
        return table

    def baseline(self, targets: np.ndarray) -> float:
        """Return the part of the log marginal likelihood that the tables leave out."""
        return 0.0

    def _terms(self, score: Score, n_states: int, n_own: int) -> tuple[np.ndarray, ...]:
        """Return per kind of set the terms by cell count and by row count, and a constant."""
        counts = np.arange(len(self.data) + 1.0)
        n_rows = n_own * self.shapes.prod(axis=1)
        offsets = score.per_parent * (self.shapes > 1).sum(axis=1)
        if score.name in ("ll", "bic", "mit"):
            terms = np.tile(xlogy(counts, counts), (len(n_rows), 1))
            if score.name == "bic":
                offsets = -0.5 * math.log(len(self.data)) * n_rows * (n_states - 1)
            elif score.name == "mit":
                terms *= 2
                earlier_rows = n_own * self.shapes.cumprod(axis=1) // self.shapes
                freedom = (n_states - 1) * (self.shapes - 1) * earlier_rows
                offsets = -np.where(freedom > 0, chdtri(freedom, 1 - score.alpha), 0).sum(axis=1)
            return terms, terms, offsets
        if score.name in ("k2", "bd"):
            cell = np.full((len(n_rows), 1), 1.0 if score.name == "k2" else score.pseudocount)
        else:
            cell = score.ess / (n_states * n_rows[:, None])
        row = cell * n_states
        return gammaln(cell + counts) - gammaln(cell), gammaln(row + counts) - gammaln(row), offsets


class GaussianScorer:
    """Log Bayes factors of linear regressions under Zellner's g-prior, with g = N.

    The intercept is in every model, and so are the effects and the own past that ``data`` names.
    """

    def __init__(
        self, data: Transitions, regulators: np.ndarray, sets: ParentSets, score: Score
    ) -> None:
        self.data, self.sets, self.score = data, sets, score
        before = data.centred(data.smoothed(score.smoothing or 0), as_regulators=True)
        self.inputs = np.ascontiguousarray(before[:, regulators].T)
        self.own, outcome = data.own_regression(score.smoothing or 0)
        self.freedom = (data.freedom - self.own.any(axis=1).sum(axis=0)).clip(0)
        self.length = np.linalg.norm(outcome, axis=0).clip(ROUNDING_ERROR)
        self.outcome = outcome / np.where(self.length > ROUNDING_ERROR, self.length, np.inf)
        shared = data.weights is None and sets.members.shape[1] > 1
        self.among = (self.inputs @ self.inputs.T)[..., None] if shared else np.empty((0, 0, 1))

    def __call__(self, targets: np.ndarray) -> np.ndarray:
        from eatools.networks._kernels import unexplained_shares

        table = np.empty((len(self.sets), len(targets)))
        members, sizes = self.sets.members, self.sets.sizes
        with_own, with_target = self._correlations(self.inputs, targets)
        unexplained_shares(self._among(targets), with_own, with_target, members, sizes, table)
        n, inflation = len(self.data), self.score.inflation
        table *= n / (1 + n)
        table += 1 / (1 + n)
        np.log(table, out=table)
        table *= -0.5 * self.freedom[targets] / inflation
        table += (sizes * (self.score.per_parent - 0.5 * math.log1p(n / inflation)))[:, None]
        return table

    def _correlations(self, inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        """Correlate regulators with the terms of the targets' pasts, and with their residuals."""
        roots = self.data.root_weights(targets)
        variances = inputs**2 @ roots**2 - (inputs @ roots**2) ** 2
        scales = np.where(variances > 0, variances, np.inf) ** -0.5
        ends = self.own[..., targets], self.outcome[:, targets]
        return tuple(inputs @ (roots * end) * scales for end in ends)

    def _among(self, targets: np.ndarray) -> np.ndarray:
        """Correlate the regulators with each other, under each target's weights if it has any."""
        if self.data.weights is None or self.sets.members.shape[1] == 1:
            return self.among
        among = np.empty((len(self.inputs), len(self.inputs), len(targets)))
        for t, roots in enumerate(self.data.root_weights(targets).T):
            weighted = self._weighted(self.inputs, roots[:, None])
            among[..., t] = weighted.T @ weighted
        return among

    @staticmethod
    def _weighted(inputs: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """Return regulators as columns of length 1, under one column of root weights."""
        return rescaled((inputs - inputs @ roots**2).T * roots)

    def chance_inflation(self, targets: np.ndarray) -> float:
        """Measure how much better than in theory regulators predict when moved out of step.

        No real link survives the move, so the excess is what slow drifts achieve by coincidence.
        """
        order = np.argsort(self.data.series_ranks()[self.data.series], kind="stable")
        steps, freedom = np.argsort(order), (self.freedom[targets] - 1.5).clip(0)
        sums = np.zeros(3)
        # Whole series change places if there are enough, which keeps what they have in common.
        parts = self.data.n_series if self.data.n_series > 2 else _SHIFTS + 1
        for shift in np.arange(1, parts)[:_SHIFTS] * len(order) // parts:
            moved = self.inputs[:, order[steps - shift]]
            with_own, with_target = self._correlations(moved, targets)
            explained = with_target**2 / (1 - (with_own**2).sum(axis=0)).clip(ROUNDING_ERROR)
            # Bartlett's statistic, whose mean is 1 for independent observations.
            statistics = -freedom * np.log1p(-explained.clip(max=0.99))
            sums += statistics.size, statistics.sum(), (statistics**2).sum()
        mean, mean_square = sums[1:] / sums[0]
        return max(1.0, float(mean - 3 * np.sqrt(max(mean_square - mean**2, 0) / sums[0])))

    def effects(self, parents: list[int], target: int) -> np.ndarray:
        """Return the standardised coefficients of some regulators in one target's regression."""
        inputs = self._weighted(self.inputs[parents], self.data.root_weights(np.array([target])))
        design = np.column_stack([inputs, *self.own[..., target]])
        outcome = self.outcome[:, target] * self.length[target]
        return np.linalg.lstsq(design, outcome)[0][: len(parents)]

    def baseline(self, targets: np.ndarray) -> float:
        """Return the log marginal likelihood without parents, up to a constant."""
        return -self.freedom[targets] @ np.log(self.length[targets])
