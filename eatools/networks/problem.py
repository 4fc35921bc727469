"""A checked inference problem: who may regulate whom, and the tables of scores."""

import math
import warnings
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from scipy.special import logsumexp

from eatools._checks import check_choice, check_count, check_number, listed, shown
from eatools._errors import InputError, Keyword
from eatools._memory import available_memory, require_memory
from eatools._parallel import n_threads, thread_map
from eatools.networks.knowledge import prior_factors, regulator_positions
from eatools.networks.memory import learned_memory
from eatools.networks.noise import best_power, raised, series_weights
from eatools.networks.replicates import allow_for_replicates
from eatools.networks.scores import (
    BATCH_WIDTH,
    CONTINUOUS_SCORES,
    DISCRETE_SCORES,
    CountScorer,
    GaussianScorer,
    ParentSets,
    Score,
    target_batches,
)
from eatools.networks.series import transitions
from eatools.networks.transitions import MAX_MEMORY, Transitions

Result = TypeVar("Result")

MAX_PARENTS = 8
MAX_SETS = 5_000_000
MAX_SCORES = 2_000_000_000
MAX_COUNTING = 1_000_000_000_000  # scores x (transitions + 8 x cells of a count table)
MAX_DISCRETE_TRANSITIONS = 2**16 - 1
_KEPT_BYTES = 4e9
_SCORES_PER_BATCH = 2**20
_DEFAULT_SCORES = {
    "posterior": ("gaussian", "bd"),
    "exact": ("gaussian+p", "bde+p"),
    "incremental": ("gaussian", "bde"),
}
_SMALLER = (
    "; name fewer candidates with ",
    Keyword("regulators"),
    ", or lower ",
    Keyword("max_parents"),
)


class Problem:
    """The data, the parent sets to consider, and their scores in batches of targets.

    ``regulators`` and ``targets`` are positions among the genes, without the constant ones;
    ``candidates`` still has those. ``factors`` and ``required`` are (regulator, target) arrays.
    """

    def __init__(
        self,
        series: Any,
        method: str,
        *,
        regulators: Any = None,
        prior: Any = None,
        score: str | None = None,
        max_parents: int = 2,
        self_edges: bool = False,
        bins: int | None = None,
        time: Hashable | None = None,
        by: Hashable | None = None,
        missing: str | None = None,
        uneven: str | None = None,
        ess: float = 5.0,
        kappa: float = 0.05,
        alpha: float = 0.999,
        pseudocount: float | None = None,
        smoothing: float | None = None,
        power: float | None = None,
        replicates: bool | None = None,
        robust: bool = True,
        memory: int | None = None,
    ) -> None:
        check_choice("score", score, (None, *CONTINUOUS_SCORES, *DISCRETE_SCORES))
        if score in CONTINUOUS_SCORES and bins is not None:
            raise InputError(Keyword("score", score), " is for measurements, so it takes no bins")
        discrete = None if score is None else score in DISCRETE_SCORES
        self.data = transitions(
            series, discrete=discrete, bins=bins, time=time, by=by, missing=missing, uneven=uneven
        )
        self.discrete = self.data.n_states is not None
        if pseudocount is not None:
            pseudocount = check_number("pseudocount", pseudocount, at_least=1e-6, at_most=1e6)
        if smoothing is not None:
            smoothing = check_number("smoothing", smoothing, at_least=0, below=1)
            if smoothing and self.discrete:
                raise InputError(
                    Keyword("smoothing"), " applies to the Gaussian scores, not to states"
                )
        self.score = Score(
            score or _DEFAULT_SCORES[method][self.discrete],
            check_number("ess", ess, at_least=1e-6, at_most=1e6),
            check_number("kappa", kappa, above=0),
            check_number("alpha", alpha, above=0, below=1),
            pseudocount,
            smoothing,
        )
        self.self_edges = bool(check_choice("self_edges", self_edges, (False, True)))
        self.candidates = regulator_positions(self.data.genes, regulators)
        self.robust = check_choice("robust", robust, (True, False))
        self.n_series, self.n_transitions = self.data.n_series, len(self.data)
        self._drop_constant_genes()
        max_parents = check_count("max_parents", max_parents, 1, MAX_PARENTS)
        self.max_parents = min(max_parents, len(self.regulators))
        self._check_size()
        self._apply_prior(prior)
        self._adapt(power, replicates, memory)
        self.batches = target_batches(self.data, self.targets, self._check_size())
        self.sets = ParentSets.up_to(len(self.regulators), self.max_parents)
        self.use(self.score)
        if method != "posterior":  # the posterior learns its smoothing first
            self.calibrate()

    def _adapt(self, power: float | None, replicates: bool | None, memory: int | None) -> None:
        """Learn what was not given: the scale, what replicates share, and each gene's noise."""
        check_choice("replicates", replicates, (None, True, False))
        if memory is not None:
            memory = check_count("memory", memory, 0, 1 if self.discrete else MAX_MEMORY)
        if memory and self.self_edges:
            raise InputError(
                Keyword("self_edges", True),
                " makes a gene's own past a candidate parent, so it takes no ",
                Keyword("memory"),
            )
        if power is not None:
            power = check_number("power", power, at_least=0, at_most=1)
            if power != 1 and self.discrete:
                raise InputError(Keyword("power"), " applies to the Gaussian scores, not to states")
        self.power = 1.0 if self.discrete else best_power(self.data) if power is None else power
        data = raised(self.data, self.power)
        plain = replicates is not None and not replicates
        readings = [data] if plain else allow_for_replicates(data, known=bool(replicates))
        self.data, *others = (self._with_memory_and_weights(data, memory) for data in readings)
        for means in others:  # few courses invite coincidences, so they must show real evidence
            if self._signal(means) > max(0, self._signal(self.data)):
                self.data = means

    def _with_memory_and_weights(self, data: Transitions, memory: int | None) -> Transitions:
        if memory is None and not self.self_edges:
            data = replace(data, memory=learned_memory(data, self.regulators, self.score))
        else:
            data = replace(data, memory=np.full(len(data.genes), memory or 0))
        weighed = self.robust and not self.discrete
        return replace(data, weights=series_weights(data)) if weighed else data

    def _signal(self, data: Transitions) -> float:
        """Return the log Bayes factor that each gene has one regulator at even odds, not none."""
        singles, score = (
            ParentSets.up_to(len(self.regulators), 1),
            replace(self.score, name="gaussian"),
        )
        scorer = GaussianScorer(data, self.regulators, singles, score)
        scorer.score = replace(score, inflation=scorer.chance_inflation(self.targets))
        prior = (self.regulators[:, None] != self.targets) / len(self.regulators)
        prior = np.vstack([np.ones(len(self.targets)), prior]) / 2
        return logsumexp(scorer(self.targets), 0, prior).sum()

    def calibrate(self) -> None:
        """Discount the evidence by as much as coincidences inflate it."""
        if self.robust and isinstance(self.scorer, GaussianScorer):
            self.use(replace(self.score, inflation=self.scorer.chance_inflation(self.targets)))

    def of_series(self, kept: np.ndarray) -> "Problem":
        """Return the same problem on the series that are flagged."""
        if kept.all():
            return self
        part = copy(self)
        part.data = self.data.take(kept[self.data.series])
        part.use(self.score)
        return part

    def use(self, score: Score) -> None:
        """Make ``score`` the one that tables hold from now on."""
        self.score = score
        scorer = CountScorer if self.discrete else GaussianScorer
        self.scorer = scorer(self.data, self.regulators, self.sets, score)

    def _drop_constant_genes(self) -> None:
        before, after, genes = self.data.before, self.data.after, self.data.genes
        starts_vary, ends_vary = (before != before[0]).any(axis=0), (after != after[0]).any(axis=0)
        self.regulators = self.candidates[starts_vary[self.candidates]]
        self.targets = np.flatnonzero(ends_vary)
        if not len(self.regulators) or not len(self.targets):
            raise ValueError(
                f"no {'candidate regulator' if len(self.targets) else 'gene'} varies over the "
                f"{len(self.data):,} transition(s), so there is nothing to infer"
            )
        if (constant := ~starts_vary & ~ends_vary).any():
            warnings.warn(f"constant genes get no edges: {listed(genes[constant])}", stacklevel=4)

    def _check_size(self) -> int:
        """Refuse a search that is too large, and return how many targets a batch may hold."""
        n, most, n_transitions = len(self.regulators), self.max_parents, self.n_transitions
        n_sets = sum(math.comb(n, size) for size in range(most + 1))
        n_scores = n_sets * len(self.targets)
        search = (
            f"a search of {n_sets:,} parent sets (up to {most} of {n:,} regulators) for each of "
            f"{len(self.targets):,} genes"
        )
        if n_sets > MAX_SETS or n_scores > MAX_SCORES:
            raise InputError(
                f"{search} is too large: the limits are {MAX_SETS:,} sets and {MAX_SCORES:,} "
                f"scores in all",
                *_SMALLER,
            )
        width = min(BATCH_WIDTH, max(8, _SCORES_PER_BATCH // n_sets))
        n_states, cells = self.data.n_states, 0
        if n_states is None:
            if n_transitions < most + 3:
                raise ValueError(
                    f"regression on {most} parent(s) needs at least {most + 3} transitions, but "
                    f"there are {n_transitions}"
                )
        else:
            if n_transitions > MAX_DISCRETE_TRANSITIONS:
                raise ValueError(
                    f"discrete scores take at most {MAX_DISCRETE_TRANSITIONS:,} transitions, "
                    f"not {n_transitions:,}"
                )
            cells = int(n_states.max()) ** (most + 1)
            memory = 0 if self.data.memory is None else self.data.memory
            passes = (n_states**memory)[self.targets].mean()
            if n_scores * passes * (n_transitions + 8 * cells) > MAX_COUNTING:
                raise InputError(
                    f"{search} is too large with {n_transitions:,} transitions and "
                    f"{n_states.max()} states",
                    *_SMALLER,
                )
        per_thread = width * ((16 if self.data.weights is None else 32) * n_sets + 4 * cells)
        shared = 192 * len(self.candidates) * len(self.data.genes) + 16 * (most + 1) * n_sets
        n_workers = min(n_threads(), math.ceil(len(self.targets) / width))
        require_memory(shared + per_thread * n_workers, search, "name fewer regulators")
        return width

    def _apply_prior(self, prior: Any) -> None:
        genes = self.data.genes
        factors = prior_factors(prior, genes, self.candidates)
        possible = np.zeros(factors.shape, dtype=bool)
        cells = np.ix_(np.searchsorted(self.candidates, self.regulators), self.targets)
        possible[cells] = True
        possible[np.arange(len(self.candidates)), self.candidates] &= self.self_edges
        required = np.isinf(factors)
        if (required & ~possible).any():
            row, column = np.argwhere(required & ~possible)[0]
            raise InputError(
                f"prior requires {shown(genes[self.candidates[row]])} -> {shown(genes[column])}, "
                "but constant genes get no edges, and self-edges need ",
                Keyword("self_edges", True),
            )
        if (n_required := required.sum(axis=0)).max() > self.max_parents:
            raise InputError(
                f"prior requires {n_required.max()} parents of "
                f"{shown(genes[n_required.argmax()])}, more than ",
                Keyword("max_parents", self.max_parents),
            )
        self.factors = np.where(required, 1.0, np.where(possible, factors, 0.0))[cells]
        self.required = required[cells]

    def table(self, batch: np.ndarray) -> np.ndarray:
        """Score every set for a batch of targets; a set that is ruled out gets -inf."""
        from eatools.networks._kernels import add_parent_terms

        table = self.scorer(self.targets[batch])
        barred = np.where(self.factors.take(batch, axis=1) > 0, 0.0, -np.inf)
        add_parent_terms(table, self.sets.members, self.sets.sizes, barred)
        for regulator, column in np.argwhere(self.required[:, batch]):
            table[(self.sets.members != regulator).all(axis=1), column] = -np.inf
        return table

    def describe(self) -> dict[str, Any]:
        """Return the settings that results record."""
        name = self.score.name
        constants = {
            "ess": self.score.ess if name.startswith("bde") else None,
            "kappa": self.score.kappa if name.endswith("+p") else None,
            "alpha": self.score.alpha if name == "mit" else None,
            "pseudocount": self.score.pseudocount if name == "bd" else None,
            "smoothing": None if self.discrete else self.score.smoothing or 0.0,
            "power": None if self.discrete else self.power,
            "inflation": None if self.discrete else self.score.inflation,
        }
        data = self.data
        assert data.memory is not None
        return {
            "score": name,
            **{key: value for key, value in constants.items() if value is not None},
            "max_parents": self.max_parents,
            "n_series": self.n_series,
            "n_transitions": self.n_transitions,
            "n_averages": data.n_series
            if data.n_series < self.n_series and not self.discrete
            else 0,
            "n_courses": int(data.course.genes.sum()) if data.course else 0,
            "n_offsets": int(data.offset.genes.sum()) if data.offset else 0,
            "memory": float(data.memory[self.targets].mean()),
        }


class Tables:
    """Tables for repeated passes. Those that memory has no room for are computed again."""

    def __init__(self, problem: Problem, compute: Callable[[np.ndarray], np.ndarray]) -> None:
        self.batches, self.compute = problem.batches, compute
        self.kept: dict[int, np.ndarray] = {}
        n_bytes = np.cumsum([8 * len(problem.sets) * len(batch) for batch in self.batches])
        self.n_to_keep = (n_bytes <= min(_KEPT_BYTES, available_memory() / 2)).sum()

    def map(
        self, function: Callable[[np.ndarray, np.ndarray], Result], description: str
    ) -> list[Result]:
        """Call ``function(batch, table)`` for every batch."""

        def run(number: int) -> Result:
            table = self.kept.get(number)
            if table is None:
                table = self.compute(self.batches[number])
                if number < self.n_to_keep:
                    self.kept[number] = table
            return function(self.batches[number], table)

        return thread_map(run, range(len(self.batches)), description)
