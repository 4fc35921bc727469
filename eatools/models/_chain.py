"""Set up one Markov chain over partitions and drive the compiled moves."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from eatools._errors import InputError, Keyword
from eatools._memory import require_memory

Floats = NDArray[np.float64]
Labels = NDArray[np.int32]


@dataclass(frozen=True)
class ClusterPrior:
    """The prior on one cluster's mean and covariance. A ``dof`` of 0 means known variance."""

    mean: Floats
    variance: Floats
    kappa: float
    dof: float


def whiten(offsets: Floats, variance: Floats) -> Floats:
    """Map rows to coordinates in which ``variance`` is the identity."""
    unit = np.sqrt(variance.diagonal())
    factor = np.linalg.cholesky(variance / unit / unit[:, None])
    return np.ascontiguousarray(offsets @ (np.linalg.inv(factor) / unit).T)


@dataclass(frozen=True)
class Categories:
    """The categorical columns. Their categories are numbered in one run, column after column."""

    codes: NDArray[np.intp]  # (row, column)
    levels: NDArray[np.intp]  # how many categories each column has
    prior: float  # the Dirichlet weight of each category

    def take(self, rows: NDArray[np.intp]) -> "Categories":
        return replace(self, codes=self.codes[rows])

    def log_totals(self, sizes: Floats) -> Floats:
        """Return the log of what turns counts into chances, in clusters of these sizes."""
        levels, columns = np.unique(self.levels, return_counts=True)
        return np.log(sizes[:, None] + self.prior * levels) @ columns


class Posterior:
    """Whitened data, and the tables that the moves read, under one prior."""

    def __init__(
        self, values: Floats, categories: Categories, prior: ClusterPrior, discount: float
    ) -> None:
        n, d = values.shape
        kappa, dof = prior.kappa, prior.dof
        scale = prior.variance * (dof or 1)
        self.x = whiten(values - prior.mean, scale)
        self.model = (float(kappa), float(dof), float(discount), d)
        sizes = np.arange(n + 1.0)
        shrink = (kappa + sizes) / (kappa + sizes + 1)
        join = d / 2 * np.log(shrink / (np.pi if dof else 2 * np.pi))
        join -= np.linalg.slogdet(scale)[1] / 2
        join[1:] += np.log(sizes[1:] - discount)
        excess = shrink[0] * np.einsum("ij,ij->i", self.x, self.x)
        if not excess.max() < 1e16:
            raise InputError(
                "some rows lie over 1e8 prior standard deviations from the prior mean; check the "
                "data for codes such as 1e30, and that ",
                *(Keyword("mean"), " and ", Keyword("variance"), " are in its units"),
            )
        self.empty = np.zeros(3 + d + (d * (d + 1) // 2 if dof else 0))
        if dof:
            join += gammaln((dof + sizes + 1) / 2) - gammaln((dof + sizes + 1 - d) / 2)
            excess = (dof + 1) * np.log1p(excess)
            self.empty[2 + d + np.arange(1, d + 1).cumsum()] = 1
        # The cost of scoring every point under one cluster.
        self.pass_cost = n * (len(self.empty) + len(categories.levels) + 40)
        if len(categories.levels):
            join -= categories.log_totals(sizes)
            self.x = np.ascontiguousarray(np.hstack([self.x, categories.codes + len(self.empty)]))
            self.empty = np.append(self.empty, np.full(categories.levels.sum(), categories.prior))
        self.alone = join[0] - excess / 2 + len(categories.levels) * np.log(categories.prior)
        self.table = np.column_stack([join, np.cumsum(join) - join, shrink])


class Sampler:
    """One chain: its labels, its alpha and its random stream."""

    def __init__(
        self,
        posterior: Posterior,
        labels: Labels,
        alpha: float,
        rng: np.random.Generator,
        alpha_prior: tuple[float, float] | None = None,
    ) -> None:
        self.posterior = posterior
        self.labels = labels
        self.alpha = alpha
        self.alpha_prior = alpha_prior or (0.0, 0.0)
        self.stream = rng.integers(2**64, size=1, dtype=np.uint64)

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    def run(
        self, keep: NDArray[np.bool_], gibbs: bool, proposals: int, greedy: bool = False
    ) -> tuple[Labels, Floats]:
        """Make one sweep per entry of ``keep``; return the kept labels and (alpha, log density)."""
        from eatools.models._cluster_kernels import SCRATCH, Chain
        from eatools.models._kernels import advance

        post = self.posterior
        n, d = len(post.x), post.model[3]
        rows = np.where(keep, np.cumsum(keep, dtype=np.int64) - 1, -1)
        draws, trace = np.empty((keep.sum(), n), np.int32), np.empty((keep.sum(), 2))
        room = 2 * self.n_clusters + 32
        while True:  # a run that outgrows its room is repeated, with the same random numbers
            shape = (min(room, n) + SCRATCH, len(post.empty))
            require_memory(8 * shape[0] * shape[1], "the clusters", "use fewer columns")
            chain = Chain(
                *(post.x, post.model, post.table, post.empty, post.alone),
                labels=self.labels.copy(),
                stream=self.stream.copy(),
                clusters=np.empty(shape),
                work=np.empty((2, d)),
                weights=np.empty(shape[0]),
                members=np.empty(n, np.int32),
            )
            moves = (gibbs, proposals, greedy)
            alpha = advance(chain, self.alpha, self.alpha_prior, moves, rows, draws, trace)
            if not np.isnan(alpha):
                self.labels, self.stream, self.alpha = chain.labels, chain.stream, alpha
                return draws, trace
            room *= 4


def scattered_start(x: Floats, categories: Categories, rng: np.random.Generator) -> Labels:
    """Cut the points into more cells than there are likely to be clusters, as k-means++ seeds do.

    Chains start from too many clusters because merging them is easier than finding a split.
    """
    labels = np.zeros(len(x), np.int32)
    nearest = np.full(len(x), np.inf)
    centre = int(rng.integers(len(x)))
    for cell in range(min(int(len(x) ** 0.5) + 1, 40)):
        offsets = x - x[centre]
        distance = np.einsum("ij,ij->i", offsets, offsets)
        distance += (categories.codes != categories.codes[centre]).sum(axis=1)
        labels[distance < nearest] = cell
        nearest = np.minimum(nearest, distance)
        if not nearest.any():
            break
        centre = rng.choice(len(x), p=nearest / nearest.sum())
    return labels
