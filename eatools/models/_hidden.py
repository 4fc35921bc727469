"""Draw the hidden values of rounded columns, each within the interval of what was recorded."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from eatools.models._chain import ClusterPrior, Floats, Labels, whiten

_TRIES = 8


@dataclass(frozen=True)
class Bounds:
    """The intervals of the rounded columns."""

    columns: list[int]
    low: Floats  # (row, rounded column)
    high: Floats

    def of(self, rows: np.ndarray, mean: Floats, unit: Floats) -> "Bounds":
        """Return the intervals of some rows, standardised."""
        at = self.columns
        return Bounds(at, *((end[rows] - mean[at]) / unit[at] for end in (self.low, self.high)))

    def exact_first(self, d: int) -> np.ndarray:
        """Return an order of all ``d`` columns that ends with the rounded ones."""
        return np.array([*sorted({*range(d)} - {*self.columns}), *self.columns], np.intp)


def cluster_moments(x: Floats, labels: Labels, kappa: float) -> tuple[np.ndarray, Floats, Floats]:
    """Return each cluster's size, and its posterior mean and scatter under a prior mean of 0."""
    sizes = np.bincount(labels)
    firsts = sizes.cumsum() - sizes
    x = x[np.argsort(labels, kind="stable")]
    centres = np.add.reduceat(x, firsts) / sizes[:, None]
    x -= np.repeat(centres, sizes, axis=0)
    scatters = np.array([x[a : a + n].T @ x[a : a + n] for a, n in zip(firsts, sizes, strict=True)])
    means = centres * (sizes / (kappa + sizes))[:, None]
    return sizes, means, scatters + kappa * means[:, :, None] * centres[:, None, :]


def redraw_hidden(
    values: Floats,
    bounds: Bounds,
    labels: Labels,
    prior: ClusterPrior,
    rng: np.random.Generator,
    sweeps: int = 1,
) -> Floats:
    """Make Gibbs steps: each cluster's mean and precision, then one rounded column at a time."""
    d = values.shape[1]
    to_white, at = whiten(np.eye(d), prior.variance), np.arange(d)
    for _ in range(sweeps if bounds.columns else 0):
        x = (values - prior.mean) @ to_white
        sizes, means, scatters = cluster_moments(x, labels, prior.kappa)
        roots = np.broadcast_to(np.eye(d), scatters.shape)
        if prior.dof:  # Bartlett's root of a Wishart matrix
            spreads, axes = np.linalg.eigh(scatters)
            roots = rng.standard_normal(scatters.shape) * (at[:, None] > at)
            roots[:, at, at] = np.sqrt(rng.chisquare(prior.dof + sizes[:, None] - at))
            roots = (axes / np.sqrt(prior.dof + np.maximum(spreads, 0))[:, None]) @ roots
        noise = rng.standard_normal(means.shape) / np.sqrt(prior.kappa + sizes)[:, None]
        means += np.linalg.solve(roots.mT, noise[:, :, None])[:, :, 0]
        residuals = (x - means[labels]) @ (prior.variance @ to_white).T
        roots = to_white @ roots
        precisions, values = roots @ roots.mT, values.copy()
        for j, low, high in zip(bounds.columns, bounds.low.T, bounds.high.T, strict=True):
            own = precisions[:, j][labels]
            centre = values[:, j] - np.einsum("ij,ij->i", own, residuals) / own[:, j]
            root = np.sqrt(own[:, j])
            ends = (low - centre) * root, (high - centre) * root
            drawn = centre + truncated_normal(*ends, rng.random(len(low)))[0] / root
            residuals[:, j] += drawn - values[:, j]
            values[:, j] = drawn
    return values


def hidden_density(
    values: Floats, bounds: Bounds, labels: Labels, prior: ClusterPrior, rng: np.random.Generator
) -> float:
    """Estimate the log density of the hidden values, given their intervals and the clusters.

    Less this, a log density of the values is one of the recorded data, and can be compared.
    """
    if not bounds.columns:
        return 0.0
    d, at = values.shape[1], bounds.columns
    order, exact = bounds.exact_first(d), d - len(at)
    x, variance = (values - prior.mean)[:, order], prior.variance[np.ix_(order, order)]
    sizes, means, scatters = cluster_moments(x, labels, prior.kappa)
    if prior.dof:
        variance = (prior.dof * variance + scatters) / (prior.dof + sizes)[:, None, None]
    total = 0.0
    for k, factor in enumerate(np.linalg.cholesky(np.broadcast_to(variance, scatters.shape))):
        own, tail = labels == k, factor[exact:, exact:]
        white = np.linalg.solve(factor, (x[own] - means[k]).T).T[:, exact:]
        centres = values[own][:, at] - white @ tail.T
        uniforms = rng.random((len(at), _TRIES, len(white)))
        inside = log_box(bounds.low[own] - centres, bounds.high[own] - centres, tail, uniforms)
        total -= (np.log(tail.diagonal() * np.sqrt(2 * np.pi)) + white**2 / 2).sum()
        total -= (np.logaddexp.reduce(inside) - np.log(_TRIES)).sum()
    return total


def log_box(low: Floats, high: Floats, factor: Floats, uniforms: Floats) -> Floats:
    """Return logs of unbiased estimates of the chance that centred Gaussians fall within boxes.

    This is the GHK simulator. The bounds and the Cholesky factor have the columns last, and
    ``uniforms`` first; the other dimensions are broadcast.
    """
    shape = np.broadcast_shapes(low.shape[:-1], factor.shape[:-2], uniforms.shape[1:])
    drawn, total = np.empty((*shape, len(uniforms))), np.zeros(shape)
    for j, uniform in enumerate(uniforms):
        centre = np.einsum("...i,...i->...", drawn[..., :j], factor[..., j, :j])
        start, stop = ((end[..., j] - centre) / factor[..., j, j] for end in (low, high))
        drawn[..., j], chance = truncated_normal(start, stop, uniform)
        total += chance
    return total


def truncated_normal(low: Floats, high: Floats, uniform: Floats) -> tuple[Floats, Floats]:
    """Draw standard normals between bounds, and return the log chance of landing there too."""
    sign = np.where(low + high > 0, -1.0, 1.0)  # the lower tail is the accurate one
    low, high = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
    top = log_ndtr(high)
    share = np.maximum(-np.expm1(log_ndtr(low) - top), 1e-300)
    drawn = ndtri_exp(top + np.log1p(-uniform * share)).clip(low, high)
    return sign * drawn, top + np.log(share)
