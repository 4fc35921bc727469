"""Learn how the noise of measurements depends on their level and on their series."""

from dataclasses import replace

import numpy as np
from scipy.special import boxcox, gammaln

from eatools.networks.transitions import ROUNDING_ERROR, Transitions, cell_means

_POWERS = (0.75, 0.5, 0.25, 0.0)
_TAILS = (64, 32, 16, 8, 4, 2)  # degrees of freedom of Student's t
# What a richer model of the noise must gain, in nats: on one gene, and on each further one.
_MARGIN, _POWER_MARGIN, _TAIL_MARGIN = 3.0, 0.5, 0.05


def best_power(data: Transitions) -> float:
    """Return the power under which each gene's own past predicts it best, Jacobian included."""
    before, after = _levels(data)
    log_levels = np.log(after).sum(axis=0)

    def log_likelihoods(power: float) -> np.ndarray:
        ends = boxcox(after, power)
        residuals = replace(data, before=boxcox(before, power), after=ends).own_regression()[1]
        share = np.linalg.norm(residuals, axis=0)
        spread = np.where(share > ROUNDING_ERROR, share * ends.std(axis=0), np.nan)
        return (power - 1) * log_levels - len(data) * np.log(spread)

    as_given = log_likelihoods(1)
    gains = [np.nansum(log_likelihoods(power) - as_given) for power in _POWERS]
    least = _MARGIN + _POWER_MARGIN * np.isfinite(as_given).sum()
    return _POWERS[np.argmax(gains)] if max(gains) > least else 1.0


def raised(data: Transitions, power: float) -> Transitions:
    """Apply the Box-Cox transform, of which the power 0 is the logarithm."""
    if power == 1:
        return data
    before, after = _levels(data)
    return replace(data, before=boxcox(before, power), after=boxcox(after, power))


def _levels(data: Transitions) -> tuple[np.ndarray, np.ndarray]:
    """Count each gene from 0, or from its least value if negative, in units of a low level.

    That unit, the first decile of the values above the origin, is also added: it keeps the
    differences among values near zero, which are mostly noise, from being blown up.
    """
    values = np.vstack([data.before, data.after])
    values = values - values.min(axis=0).clip(max=0)
    n_above = np.count_nonzero(values, axis=0).clip(1)
    decile = np.sort(values, axis=0)[n_above // 10 - n_above, np.arange(len(n_above))]
    levels = 1 + values / np.where(decile > 0, decile, 1)
    return levels[: len(data)], levels[len(data) :]


def series_weights(data: Transitions) -> np.ndarray | None:
    """Return (series, gene) weights if genes are noisier in some series than in others.

    A gene's variance in a series has an inverse gamma prior, whose spread is learned from all
    genes. The weights are the posterior means of the precisions.
    """
    if data.n_series == 1:
        return None
    lengths, weights = np.bincount(data.series)[:, None], None
    for _ in range(3):
        squares = replace(data, weights=weights).own_regression()[1] ** 2
        sums = lengths * cell_means(squares, data.series) / (1 if weights is None else weights)
        noisy = sums.sum(axis=0) > ROUNDING_ERROR**2
        sums = sums[:, noisy] * len(data) / sums[:, noisy].sum(axis=0)
        fits = (_student_fit(sums, lengths, tail) for tail in _TAILS)
        gain, fitted = max(fits, key=lambda fit: fit[0])
        if gain < _MARGIN + _TAIL_MARGIN * noisy.sum():
            break
        weights = np.ones((data.n_series, len(noisy)))
        weights[:, noisy] = fitted
    return weights


def _student_fit(sums: np.ndarray, lengths: np.ndarray, tail: int) -> tuple[float, np.ndarray]:
    """Fit sums of squares whose mean square is 1; return the gain over a normal, and weights."""
    scale = np.ones(sums.shape[1])
    for _ in range(10):
        weights = (tail + lengths) / (tail + sums / scale)
        scale = (weights * sums).sum(axis=0) / (weights * lengths).sum(axis=0)
    shape = (tail + lengths) / 2
    gains = gammaln(shape) - gammaln(tail / 2) - shape * np.log1p(sums / (tail * scale))
    return (gains + lengths / 2 * (1 - np.log(tail * scale / 2))).sum(), weights
