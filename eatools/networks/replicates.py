"""Find what replicates of one experiment have in common, which would pass for regulation.

Any two time courses predict each other, and replicates repeat that coincidence until it looks
certain. So a gene whose course repeats is judged by how the replicates differ from it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from eatools.networks.experiments import are_many, find_experiments
from eatools.networks.transitions import (
    ROUNDING_ERROR,
    Effect,
    Transitions,
    cell_means,
    renumbered,
    unit_columns,
)

# The share of a gene's noise that the transitions of one cell may have in common.
_SHARES = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99])
# The least share that is taken out: among replicates; and else of a course, and of an offset.
_LEAST_IF_ALIKE, _LEAST_COURSE, _LEAST_OFFSET = 0.05, 0.6, 0.45
_LEAST_IF_GROUPED = 0.1  # the mean share that makes replicates of groups; accidents give 0.05
_MOST_REPEATS = 5  # a course's share times the series that repeat it
_SHARED = 0.7  # of the lasting changes of replicates; about 0.2 for different perturbations
_MARGIN = 3.0  # nats


def allow_for_replicates(data: Transitions, known: bool) -> list[Transitions]:
    """Allow for the genes whose course or offset repeats; ``known`` gives every gene a course.

    Many experiments can be read in two ways, which are both returned: by how their replicates
    differ, and by their mean courses.
    """
    if data.n_series == 1:
        return [data]
    values = data.unbinned or data
    experiments, planned = find_experiments(values)
    matchings = [renumbered(experiments[data.series] * len(data) + c) for c in _clocks(data)]
    fits = [(*_effect_sizes(values, cells), cells) for cells in matchings]
    _, shares, cells = max(fits, key=lambda fit: fit[0])
    first = np.unique(cells, return_index=True)[1]
    if len(first) < len(data) and (data.after == data.after[first[cells]]).all():
        return [data.take(np.sort(first))]  # mere copies, of which nothing would be left
    planned = planned and bool(shares.mean() > _LEAST_IF_GROUPED)
    alike = known or planned or (bool(shares.any()) and _mostly_shared(values, cells))
    means = []
    if alike and are_many(experiments) and data.n_states is None:
        means = allow_for_replicates(_averaged(data, experiments, cells, first), known=False)
        known = True
    repeats = np.bincount(experiments).max()
    least = _LEAST_IF_ALIKE if alike else min(_LEAST_COURSE, _MOST_REPEATS / repeats)
    if (genes := known | (shares > least)).any():
        # A hub that answers every perturbation has a course too, and its targets do follow that.
        values = replace(values, course=Effect(cells, genes, alike))
    least = _LEAST_IF_ALIKE if alike else _LEAST_OFFSET
    if values.n_states is None and (genes := _effect_sizes(values, data.series)[1] > least).any():
        values = replace(
            values, offset=Effect(data.series, genes, alike or bool(genes.mean() > 0.5))
        )
    if data.n_states is None:
        return [values, *means]
    return [_dealt_anew(data, values) if values.effects else data]


def _dealt_anew(data: Transitions, values: Transitions) -> Transitions:
    """Take the effects out of states, by giving each cell the gene's overall mix of them."""
    cells = np.zeros(len(data), np.int64) if values.course is None else values.course.cells
    rng = np.random.default_rng(0)

    def dealt(states: np.ndarray, levels: np.ndarray, effects: list[Effect]) -> np.ndarray:
        untied = values.centred(levels) + ROUNDING_ERROR**2 * rng.normal(size=levels.shape)
        ranks = pd.DataFrame(untied).groupby(cells).rank().to_numpy()
        quantiles = (ranks - rng.random(ranks.shape)) / np.bincount(cells)[cells, None]
        ordered = np.sort(states, axis=0)
        new = np.take_along_axis(ordered, (quantiles * len(data)).astype(np.int64), axis=0)
        return np.where(np.any([effect.genes for effect in effects], axis=0), new, states)

    before = dealt(data.before, values.before, [e for e in values.effects if e.general])
    after = dealt(data.after, values.after, values.effects)
    # A cell's last rank follows from the others, so it would count their evidence again.
    repeats = pd.Index(cells).duplicated(keep="last")
    return replace(values, before=before, after=after, n_states=data.n_states).take(repeats)


def _mostly_shared(data: Transitions, cells: np.ndarray) -> bool:
    """Say whether what lasts from one time point to the next shows in other series too."""
    before, after = (unit_columns(data.changes(x)) for x in (data.before, data.after))
    sizes = np.bincount(cells)[cells, None]
    elsewhere = (sizes * cell_means(before, cells)[cells] - before) / (sizes - 1).clip(1)
    lasting = (before * after * (sizes > 1)).sum()
    return (elsewhere * after).sum() > _SHARED * lasting


def _clocks(data: Transitions) -> list[np.ndarray]:
    """Match the series' transitions by time, and by place; the closer match comes first."""
    by_time, by_place = renumbered(data.times), renumbered(data.places)
    if np.array_equal(by_time, by_place):
        return [by_time]
    return sorted([by_time, by_place], key=np.max)


def _effect_sizes(data: Transitions, cells: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the log Bayes factor of a random effect of the cells, and its share by gene.

    Each gene is regressed on its own past. The prior of the effect's size is fitted to all genes.
    """
    own, after, sizes = data.centred(data.before), data.centred(data.after), np.bincount(cells)
    x, y = cell_means(own, cells), cell_means(after, cells)
    ratios = (_SHARES / (1 - _SHARES))[:, None]
    # Generalised least squares, as plain sums of products less a part of the cells' means.
    taken = sizes**2 * ratios / (1 + sizes * ratios)
    count = len(cells) - taken.sum(axis=1, keepdims=True)

    sum_x, sum_y, least = taken @ x, taken @ y, ROUNDING_ERROR**2
    xx = (own * own).sum(axis=0) - taken @ (x * x) - sum_x * sum_x / count
    xy = (own * after).sum(axis=0) - taken @ (x * y) - sum_x * sum_y / count
    yy = (after * after).sum(axis=0) - taken @ (y * y) - sum_y * sum_y / count
    squares = (yy - xy**2 / xx.clip(least)).clip(least)
    sizes_term = np.log1p(sizes * ratios).sum(axis=1, keepdims=True) + np.log(count)
    gains = -0.5 * ((len(cells) - 2) * np.log(squares) + sizes_term)
    gains = (gains - gains[0])[:, varies := squares[0] > least]
    prior = np.full((len(_SHARES), 1), 1 / len(_SHARES))
    for _ in range(30):
        posterior = softmax(gains + np.log(prior), axis=0)
        counts = posterior.sum(axis=1, keepdims=True) + 1 / len(_SHARES)
        prior = counts / counts.sum()
    gain = float(logsumexp(gains + np.log(prior), axis=0).sum())
    shares = np.zeros(len(varies))
    shares[varies] = _SHARES @ posterior * (gain > _MARGIN)
    return gain, shares


def _averaged(
    data: Transitions, experiments: np.ndarray, cells: np.ndarray, first: np.ndarray
) -> Transitions:
    """Make one series of each experiment's replicates; ``first`` is a row of each cell."""
    series = experiments[data.series[first]]
    before, after = cell_means(data.before, cells), cell_means(data.after, cells)
    times, places = data.times[first], data.places[first]
    return Transitions(data.genes, before, after, None, series, times, places)
