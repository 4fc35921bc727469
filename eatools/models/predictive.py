"""The posterior predictive of the mixture: where new rows would go."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import gammaln

from eatools._checks import listed
from eatools._parallel import progress_bar, spans
from eatools.models._chain import ClusterPrior, Floats, Labels
from eatools.models._hidden import Bounds, cluster_moments, log_box, redraw_hidden
from eatools.models._record import fitted_columns, read_record, restore_mixture
from eatools.models._rounding import bounds_of
from eatools.samples import SAMPLE, compact

_CELLS = 2**21  # of the largest array in one step


class Predictive:
    """The mixture that ``z`` carries, and new rows that have been checked against it."""

    def __init__(self, z: xr.DataArray, data: Any, new: Any) -> None:
        self.z, columns = z, read_record(z)["columns"]
        self.mixture = mixture = restore_mixture(z, data)
        if np.ndim(new) == 1 and len(columns) > 1:  # one row
            new = (
                new.to_frame().T
                if isinstance(new, pd.Series)
                else pd.DataFrame([new], None, columns)
            )
        frame = fitted_columns(new, columns, "new")
        known = {*columns, *map(str, getattr(data, "columns", ()))}
        if extra := [name for name in getattr(new, "columns", ()) if str(name) not in known]:
            raise ValueError(f"new has columns that data lacks: {listed(extra)}; leave them out")
        self.index = frame.index
        self.values, self.codes = mixture.gaussian(frame, "new"), mixture.table.codes(frame, "new")
        prior = mixture.fit.priors[0]
        reach = 1e6 * np.sqrt(prior.variance.diagonal() / prior.kappa)  # as new as any beyond
        self.values = self.values.clip(prior.mean - reach, prior.mean + reach)
        self.bounds = bounds_of(self.values, mixture.fit.roundings)

    def probabilities(self, clusters: np.ndarray, most: int, rng: np.random.Generator) -> Floats:
        """Return each row's chance of each of the elements' ``clusters``, then of a new one.

        A row that joins a block is in the cluster of a random member. At most ``most`` draws are
        used, and each weighs as much as it expects the row.
        """
        mixture, samples, order = self.mixture, compact(self.z), self.mixture.table.order
        labels, clusters = samples.partition_labels("predict"), clusters[order]
        alphas = self.z["alpha"] if "alpha" in self.z.coords else self.z.attrs["alpha"]
        alphas, priors = (
            np.broadcast_to(x, self.z.sizes[SAMPLE]) for x in (alphas, self.z["prior"])
        )
        draws, weights = _thinned(samples.weights, most)
        laws = [_Laws(prior, self.bounds) for prior in mixture.fit.priors]
        values, width = mixture.fit.values, clusters.max() + 1
        total, top = np.zeros((len(self.index), width + 1)), np.full(len(self.index), -np.inf)
        with progress_bar(len(draws), "predicting") as bar:
            for draw, weight in zip(draws, weights, strict=True):
                blocks = np.unique(labels[draw, order], return_inverse=True)[1].astype(np.int32)
                law = laws[priors[draw]]
                sweeps = 15 if draw == draws[0] else 2
                values = redraw_hidden(values, mixture.bounds, blocks, law.prior, rng, sweeps)
                shares = np.zeros((blocks.max() + 2, width + 1))
                np.add.at(shares, (blocks, clusters), 1)
                shares[-1, -1] = 1
                shares /= shares.sum(axis=1, keepdims=True)
                scores = self._scores(values, blocks, law, alphas[draw], rng) + np.log(weight)
                top, before = np.maximum(top, scores.max(axis=0)), top
                total = total * np.exp(before - top)[:, None] + np.exp(scores - top).T @ shares
                bar.update()
        return total / total.sum(axis=1, keepdims=True)

    def _scores(
        self, values: Floats, blocks: Labels, law: "_Laws", alpha: float, rng: np.random.Generator
    ) -> Floats:
        """Return the log density of each new row joining each block of one draw, or opening one."""
        categories, discount = self.mixture.categories, self.mixture.discount
        sizes = np.append(np.bincount(blocks), 0)
        seats = np.append(sizes[:-1] - discount, alpha + discount * (len(sizes) - 1))
        scores = (np.log(seats / (alpha + len(blocks))) - categories.log_totals(sizes))[:, None]
        scores = scores + law.log_densities(values, blocks, self.values, rng)
        counts = np.full((len(sizes), categories.levels.sum()), categories.prior)
        np.add.at(counts, (blocks[:, None], categories.codes), 1)
        counts = np.log(counts)
        return sum((counts[:, column] for column in self.codes.T), scores)


def _thinned(weights: Floats, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Return evenly spread draws that stand for all, and their weights."""
    if np.count_nonzero(weights) <= most:
        return np.flatnonzero(weights), weights[weights > 0]
    return np.unique(
        weights.cumsum().searchsorted((np.arange(most) + 0.5) / most), return_counts=True
    )


class _Laws:
    """The predictive laws of the Gaussian columns under one prior, with the rounded ones last."""

    def __init__(self, prior: ClusterPrior, bounds: Bounds) -> None:
        self.prior, self.bounds = prior, bounds
        self.order = bounds.exact_first(len(prior.mean))
        self.unit = np.sqrt(prior.variance.diagonal())[self.order]
        self.exact = len(self.order) - len(bounds.columns)

    @cached_property
    def correlation(self) -> Floats:
        return self.prior.variance[np.ix_(self.order, self.order)] / self.unit / self.unit[:, None]

    @cached_property
    def known_roots(self) -> tuple[Floats, Floats]:
        return self._roots(self.correlation[None])

    def _roots(self, scales: Floats) -> tuple[Floats, Floats]:
        factors = np.asarray(np.linalg.cholesky(scales), float)
        return factors, np.linalg.inv(factors[:, : self.exact, : self.exact])

    def _standard(self, values: Floats, first: int = 0) -> Floats:
        return (values - self.prior.mean[self.order[first:]]) / self.unit[first:]

    def log_densities(
        self, values: Floats, blocks: Labels, new: Floats, rng: np.random.Generator
    ) -> Floats:
        """Score new rows under each block, then under an empty one. Rounded values are intervals.

        All rows share the random numbers, so that a row's result does not depend on the others.
        """
        kappa, dof, d, e = self.prior.kappa, self.prior.dof, len(self.order), self.exact
        x = self._standard(values[:, self.order])
        if dof:
            moments = cluster_moments(x, blocks, kappa)
            sizes, means, scatters = (np.concatenate([a, 0 * a[:1]]) for a in moments)
            factors, inverses = self._roots(dof * self.correlation + scatters)
        else:
            sizes = np.append(np.bincount(blocks), 0)
            means = (np.arange(len(sizes))[:, None] == blocks) @ x / (kappa + sizes)[:, None]
            factors, inverses = self.known_roots
        widen = (1 + 1 / (kappa + sizes))[:, None]
        half = (dof + sizes - d + 1)[:, None] / 2  # of Student's degrees of freedom
        base = -np.log(factors.diagonal(axis1=1, axis2=2)[:, :e] * self.unit[:e]).sum(1)[:, None]
        base = base - e / 2 * np.log(widen * (np.pi if dof else 2 * np.pi))
        # Student's law is a Gaussian whose variance is divided by a chi-squared number.
        chi = rng.chisquare(2 * half + e) if dof else 1.0
        uniforms = rng.random((d - e, len(sizes), 1))
        scores = np.empty((len(sizes), len(new)))
        for start, stop in spans(len(new), _CELLS // (len(sizes) * (d + 1))):
            offsets = self._standard(new[start:stop, self.order])[:, :e] - means[:, None, :e]
            white = offsets @ inverses.mT
            excess = np.square(white).sum(axis=2) / widen
            if dof:
                exact = gammaln(half + e / 2) - gammaln(half) - (half + e / 2) * np.log1p(excess)
            else:
                exact = -excess / 2
            centres = means[:, None, e:] + white @ factors[:, e:, :e].mT
            stretch = np.sqrt(widen * (1 + excess) / chi if dof else widen)[:, :, None]
            low, high = (
                ((self._standard(end[start:stop], e) - centres) / stretch)
                for end in (self.bounds.low, self.bounds.high)
            )
            rounded = log_box(low, high, factors[:, None, e:, e:], uniforms)
            scores[:, start:stop] = base + exact + rounded
        return scores
