"""Learn how much of each gene's own past its models must hold.

Whatever of it is left out, any other slowly changing gene stands in for, and gets a false edge.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from eatools._parallel import thread_map
from eatools.networks.scores import CountScorer, ParentSets, Score, target_batches
from eatools.networks.transitions import MAX_MEMORY, ROUNDING_ERROR, Transitions

_MARGIN = 4.0  # nats


def learned_memory(data: Transitions, regulators: np.ndarray, score: Score) -> np.ndarray:
    """Return each gene's number of terms for its own past."""
    if data.n_states is None:
        return _for_values(data)
    return _for_states(data, regulators, replace(score, name="bd", pseudocount=0.5))


def _for_values(data: Transitions) -> np.ndarray:
    """Compare one, two and three averages of the past by BIC."""
    freedom, fits = data.freedom.clip(1), []
    for terms in range(1, MAX_MEMORY + 1):
        residuals = replace(data, memory=np.full(len(data.genes), terms)).own_regression()[1]
        lengths = np.linalg.norm(residuals, axis=0).clip(ROUNDING_ERROR)
        fits.append(-freedom * np.log(lengths) - terms / 2 * np.log(freedom))
    scores = np.array(fits)
    # All genes together show a weak memory, and a single one may show a longer.
    usual = scores.sum(axis=1).argmax()
    scores[usual] += _MARGIN
    scores[:usual] = -np.inf
    return 1 + scores.argmax(axis=0)


def _for_states(data: Transitions, regulators: np.ndarray, score: Score) -> np.ndarray:
    """Keep a gene's last state if it tells something, and more than one regulator accounts for."""
    genes = np.arange(len(data.genes))
    with_own = replace(data, memory=np.ones_like(genes))

    def helped(targets: np.ndarray, rivals: np.ndarray, odds: float) -> np.ndarray:
        sets = ParentSets.up_to(len(rivals), 1)
        scorers = [CountScorer(version, rivals, sets, score) for version in (data, with_own)]

        def gains(batch: np.ndarray) -> np.ndarray:
            prior = odds * (rivals[:, None] != targets[batch])
            prior = np.vstack([np.ones(len(batch)), prior])
            plain, own = (logsumexp(scorer(targets[batch]), 0, prior) for scorer in scorers)
            return targets[batch][own > plain + _MARGIN]

        return np.concatenate([genes[:0], *thread_map(gains, target_batches(with_own, targets))])

    suspects = helped(genes, regulators[:1], odds=0)
    return np.isin(genes, helped(suspects, regulators, 1 / len(regulators))).astype(np.int64)
