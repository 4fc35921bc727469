"""Draw clusterings of a data table from an infinite mixture."""

from typing import Any

import numpy as np
import xarray as xr

from eatools._checks import Seed, check_choice, check_count, check_number, random_generator
from eatools._errors import InputError, Keyword
from eatools._memory import require_memory
from eatools._numeric import refuse_classes
from eatools.models._columns import Table, as_frame, categorical_columns
from eatools.models._record import model_attrs
from eatools.models._run import Run, Schedule
from eatools.models._setup import Mixture, fit_mixture
from eatools.models.priors import check_crp
from eatools.samples import ELEMENT, SAMPLE, from_labels, index_coords

MODELS = ("niw", "known-variance")


def sample_mixture(
    data: Any,
    samples: int = 1000,
    *,
    model: str = "niw",
    alpha: float = 1.0,
    discount: float = 0.0,
    alpha_prior: tuple[float, float] | None = None,
    mean: Any = None,
    variance: Any = None,
    mean_variance: float | None = None,
    kappa: float | None = None,
    dof: float | None = None,
    category_prior: float = 1.0,
    components: int | None = None,
    chains: int = 4,
    burn_in: int = 200,
    thin: int | None = None,
    split_merge: int = 3,
    gibbs: bool = True,
    seed: Seed = 0,
    progress: bool = True,
) -> xr.DataArray:
    """Sample partitions of the rows from a Dirichlet or Pitman-Yor mixture.

    Within a cluster, numeric columns are Gaussian, perhaps seen through rounding, and the others
    are categorical. The clusters' parameters are integrated out. A sweep redraws each row's
    cluster, then proposes to split one cluster or merge two. Hyperparameters that you leave out
    are fitted to the data, so the columns need no scaling. The order of the rows changes no draw.

    Parameters
    ----------
    data : DataFrame or array
        One row per element. Row names become element names. Columns of text, categories, booleans
        or just two numbers are categorical; ``mean`` and ``variance`` describe the others.
    samples : int
        The number of partitions to return, shared among the chains.
    model : "niw" or "known-variance"
        Each cluster has its own covariance, under a normal-inverse-Wishart prior, or all have
        ``variance``.
    alpha, discount : float
        Concentration and discount of the prior on partitions; see :func:`sample_crp`.
    alpha_prior : (shape, rate), optional
        A gamma prior under which alpha is sampled too, starting from ``alpha``.
    mean : number or one per column, optional
        The prior mean of the cluster means.
    variance : number, one per column, or matrix, optional
        The covariance within a cluster. For "niw", the inverse-Wishart scale is ``dof`` times it.
        Giving it fixes the prior, and takes numbers as exact.
    kappa : float, optional
        A cluster's mean has the cluster's covariance divided by ``kappa``.
    mean_variance : float, optional
        For "known-variance", the variance of the cluster means, in place of ``kappa``.
    dof : float, optional
        Degrees of freedom for "niw". The higher, the more alike the clusters' covariances.
    category_prior : float
        The Dirichlet weight of each category in a cluster. The lower, the purer the clusters.
    components : int, optional
        Replace the centred, unscaled numeric columns by this many principal components.
    chains, burn_in, thin : int
        Chains run in parallel. Each discards ``burn_in`` sweeps, then keeps every ``thin``-th.
        By default ``thin`` is 5 on small tables, where sweeps are cheap, and falls to 1 on large.
    split_merge : int
        Split-merge proposals per sweep.
    gibbs : bool
        False leaves only the split-merge moves.
    seed : int, Generator or None
        The same seed gives the same draws on any number of threads; None gives new ones.
    progress : bool
        Show a progress bar on long runs.

    Returns
    -------
    xarray.DataArray
        A sample array with ``chain``, ``draw``, ``log_density`` (of data and partition) and
        ``prior`` (which of the fitted priors was in force) along ``sample``, and ``alpha`` if it
        was sampled. ``attrs`` records the settings, and the model for :func:`eatools.predict`.

    Notes
    -----
    Skewed or heavy-tailed groups take several Gaussians each, so the number of blocks overstates
    the number of groups. Check with :func:`eatools.diagnose` that the chains agree. If they stay
    apart, raise ``chains``, so that the draws cover more of the places where a chain can settle.

    Examples
    --------
    >>> from eatools import datasets
    >>> z = sample_mixture(datasets.iris().drop(columns="class"), samples=100, seed=0)
    >>> z.sizes["sample"], z.sizes["element"], np.unique(z["chain"]).tolist()
    (100, 150, [0, 1, 2, 3])
    """
    check_choice("model", model, MODELS)
    alpha, discount = check_crp(alpha, discount)
    alpha_prior = _check_alpha_prior(alpha_prior, alpha)
    samples = check_count("samples", samples)
    thin = None if thin is None else check_count("thin", thin)
    chains, burn_in = check_count("chains", chains), check_count("burn_in", burn_in, 0)
    split_merge = check_count("split_merge", split_merge, 0, 10**6)
    if not check_choice("gibbs", gibbs, (True, False)) and not split_merge:
        raise InputError(
            Keyword("gibbs", False), " with ", Keyword("split_merge", 0), " leaves no moves to make"
        )
    streams = random_generator(seed).spawn(min(chains, samples))
    frame = as_frame(data, "data")
    refuse_classes(frame)
    require_memory(samples * (10 * len(frame) + 64), "the draws", "ask for fewer samples")
    categorical = categorical_columns(frame, components is None, variance is not None)
    table = Table(frame, categorical, components)
    given = {"mean": mean, "variance": variance, "mean_variance": mean_variance}
    given |= {"kappa": kappa, "dof": dof}
    mixture = fit_mixture(table, model != "niw", discount, category_prior, given, progress)
    thin = thin or _default_thin(mixture)
    schedule = Schedule(samples, burn_in, thin, gibbs, split_merge)
    run = Run(mixture, schedule, streams, alpha, alpha_prior)
    run.finish("sampling" if progress else None)
    coords = run.coords() | index_coords(frame.index, ELEMENT)
    z = from_labels(xr.DataArray(run.labels, coords, (SAMPLE, ELEMENT)))
    settings = {"model": model, "discount": discount, "burn_in": burn_in, "thin": thin}
    settings |= {"alpha_prior": alpha_prior} if alpha_prior else {"alpha": alpha}
    return z.assign_attrs(settings | model_attrs(mixture))


def _default_thin(mixture: Mixture) -> int:
    """Thin most where sweeps are cheap, and in few columns, where overlap slows the mixing."""
    posterior = mixture.posterior(mixture.fit.values, 0)
    affordable = (2e7 / posterior.x.shape[1] / posterior.pass_cost) ** 0.5
    return min(5, max(1, round(affordable)))


def _check_alpha_prior(prior: Any, alpha: float) -> tuple[float, float] | None:
    if prior is None:
        return None
    if np.shape(prior) != (2,):
        raise ValueError(f"alpha_prior must be the (shape, rate) of a gamma prior, not {prior!r}")
    if alpha <= 0:
        raise ValueError(f"alpha must be above 0 when it has a gamma prior, not {alpha:g}")
    shape = check_number("the shape in alpha_prior", prior[0], above=0)
    return shape, check_number("the rate in alpha_prior", prior[1], above=0)
