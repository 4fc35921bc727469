"""The entropy and co-occurrence of every clade, whichever rule made the tree."""

from typing import NamedTuple

import numpy as np

from eatools._parallel import n_threads, thread_map
from eatools.samples import SampleSet
from eatools.tree.arrays import clade_sums
from eatools.tree.fixed_point import fixed_point
from eatools.tree.incidence import Incidence

_ENTRIES_AT_ONCE = 2**22
_ROUNDING = 1e-12


class Runs(NamedTuple):
    """Every clade as a prefix of a run of leaves, so that one pass along a run measures many.

    With larger children first, the clades that start at one leaf are prefixes of the largest of
    them. A leaf is in at most log2(n) runs, and in a ladder in two.
    """

    order: np.ndarray  # the leaves, larger children first
    runs: np.ndarray  # (run, start or stop in order, or start among all the prefixes)
    prefixes: np.ndarray  # where each node is among all the prefixes
    sizes: np.ndarray


def runs_of(merges: np.ndarray) -> Runs:
    """Lay out the tree whose node ``n + m`` has the children ``merges[m]``."""
    n = len(merges) + 1
    sizes, places = np.array(clade_sums(merges, [1] * n)), [0] * (2 * n - 1)
    small, large = np.where(np.diff(sizes[merges]) < 0, merges[:, ::-1], merges)[::-1].T
    columns = range(2 * n - 2, n - 1, -1), small.tolist(), large.tolist(), sizes[large].tolist()
    for node, second, first, offset in zip(*columns, strict=True):
        places[first], places[second] = places[node], places[node] + offset
    starts, longest = np.array(places), np.zeros(n, np.int64)
    np.maximum.at(longest, starts, sizes)
    offsets = longest.cumsum() - longest
    runs = np.column_stack([np.arange(n), np.arange(n) + longest, offsets])
    return Runs(np.argsort(starts[:n]), runs, offsets[starts] + sizes - 1, sizes)


def measure_clades(
    samples: SampleSet, incidence: Incidence, merges: np.ndarray, known: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's entropy, unless ``known``, and co-occurrence. Uses up ``incidence``."""
    if samples.observed is not None:
        return _over_observed(samples, samples.observed, incidence, runs_of(merges))
    entropy = _entropies(incidence, merges) if known is None else known
    return entropy, _cooccurrence(samples, incidence, merges)


def _entropies(incidence: Incidence, merges: np.ndarray) -> np.ndarray:
    from eatools.tree._clade_kernels import sum_prefixes

    order, runs, prefixes, sizes = runs_of(merges)
    n, amounts, weights = len(order), incidence.amounts, incidence.weights
    fixed, lengths = fixed_point(incidence, n), runs[:, 1] - runs[:, 0]
    inner, masses = np.zeros(lengths.sum(), np.int64), np.diff(incidence.starts).astype(float)
    if weighted := (weights != 1).any() or amounts is not None:
        terms = weights[incidence.blocks] * (1 if amounts is None else amounts) * fixed.scale
        totals = np.insert(terms.astype(np.int64).cumsum(), 0, 0)
        masses = np.diff(totals[incidence.starts]) / fixed.scale
    lists = (
        incidence.starts,
        incidence.blocks,
        np.empty(0) if amounts is None else amounts,
        weights if weighted else np.empty(0),
    )

    def sum_runs(some: np.ndarray) -> None:
        counts = np.zeros(len(weights), np.int32 if amounts is None else float)
        sum_prefixes(lists, fixed, order, some, counts, inner)

    runs = runs[lengths > (amounts is None)]
    work = (runs[:, 1] - runs[:, 0]).cumsum() * (len(incidence.blocks) // n + 1)
    step = _ENTRIES_AT_ONCE // min(n_threads(), 4)
    thread_map(sum_runs, np.split(runs, np.flatnonzero(np.diff(work // step)) + 1))
    ceiling = np.array(clade_sums(merges, masses.tolist())) * fixed.logs[sizes]
    spread = ceiling - inner[prefixes]
    slack = _ROUNDING * ceiling + (0 if fixed.exact else 2 * len(weights))
    return np.where(spread > slack, spread / sizes * (incidence.unit / fixed.scale), 0.0)


def _cooccurrence(content: SampleSet, incidence: Incidence, merges: np.ndarray) -> np.ndarray:
    from eatools.tree._clade_kernels import weigh_common_blocks

    # Whole numbers add up to the same total in any order.
    unit = 2.0 ** (52 - content.n_samples.bit_length())
    weights = np.rint(content.weights / content.weights.max() * unit).astype(np.int64)
    room, totals = np.zeros(len(merges), np.int64), np.zeros(2 * len(merges) + 1, np.int64)
    starts, stops = np.append(incidence.starts[:-1], room), np.append(incidence.starts[1:], room)
    marks = np.full((2, max(len(incidence.samples), len(weights))), -1, np.int32)
    weigh_common_blocks(
        merges, incidence.blocks, starts, stops, incidence.samples, weights, marks, totals
    )
    return totals / weights.sum()


def _over_observed(
    samples: SampleSet, observed: np.ndarray, incidence: Incidence, layout: Runs
) -> tuple[np.ndarray, np.ndarray]:
    from eatools.tree._clade_kernels import measure_observed_prefixes

    order, runs, prefixes, _ = layout
    amounts = np.empty(0) if incidence.amounts is None else incidence.amounts
    lists = incidence.starts, incidence.blocks, amounts, incidence.weights * incidence.unit
    by_element = np.ascontiguousarray(observed.T)
    logs = np.log(np.maximum(np.arange(len(order) + 1), 1))
    out = np.empty(((runs[:, 1] - runs[:, 0]).sum(), 2))

    def measure(some: np.ndarray) -> None:
        scratch = np.empty((2, len(incidence.weights))), np.empty((4, samples.n_samples))
        measure_observed_prefixes(
            lists, incidence.samples, samples.weights, by_element, logs, order, some, scratch, out
        )

    work = (runs[:, 1] - runs[:, 0]).cumsum() * samples.n_samples
    thread_map(measure, np.split(runs, np.flatnonzero(np.diff(work // _ENTRIES_AT_ONCE)) + 1))
    entropy, cooccurrence = out[prefixes].T
    return np.where(entropy < _ROUNDING, 0.0, entropy), cooccurrence
