"""One clustering to stand for all the samples, and what it is expected to cost."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_choice, check_count, listed, random_generator
from eatools.estimate._draws import Draws, by_size
from eatools.estimate._inputs import (
    cluster_codes,
    cluster_series,
    no_small_sample,
    partitions,
    per_sample_array,
)
from eatools.estimate._losses import Loss
from eatools.estimate.features import estimate_features, expected_faro, uses_faro
from eatools.samples import SampleSet, compact, compact_form

_LINEAR_WILL_DO = "use the loss 'vi' or 'binder'"


def expected_loss(
    z: xr.DataArray,
    labels: Any,
    loss: str | None = None,
    *,
    a: float = 1.0,
    per_sample: bool = False,
) -> xr.DataArray:
    """Return the mean loss between a clustering and the samples.

    Each sample is compared on the elements that it observes.

    Parameters
    ----------
    z
        A sample array.
    labels
        A cluster for each element: a Series or mapping by name, a sequence by position, or the
        name of an element coordinate. Every value, -1 included, is an ordinary cluster, except
        ``labels.attrs["unclustered"]``, as from ``cut(min_size=)``: each such element is alone.
        Or an element x feature table of 0 and 1, which feature allocations need.
    loss
        ``"vi"``, variation of information in nats; ``"binder"``, twice the pairs in dispute over
        n squared; ``"ari"``, one minus the adjusted Rand index; ``"nvi"``, normalised VI;
        ``"id"`` and ``"nid"``, information distance in nats and normalised; or ``"vi_lb"`` and
        ``"ari_approx"``, the approximations that depend only on pairwise occurrence. ``"faro"``
        counts the cells in which a table differs from a sample, once their features are matched.
        The default is ``"vi"``, or for a table ``"faro"``.
    a
        For ``"vi"`` and ``"binder"``: the cost, from 0 to 2, of splitting what a sample joins.
        Joining what it splits costs ``2 - a``. For ``"faro"``: the cost of a membership that the
        sample lacks; missing one costs ``2 - a``.
    per_sample
        Return the loss against each sample.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 2, 2], [1, 1, 1, 2]])
    >>> ea.expected_loss(z, ["x", "x", "y", "y"], "binder", per_sample=True).values
    array([0.   , 0.375])
    """
    z = compact_form(z)
    if uses_faro(z, loss, labels):
        return expected_faro(z, labels, a, per_sample)
    samples, draws = partitions(z, "expected_loss")
    rule = Loss("vi" if loss is None else loss, samples.n_elements, a)
    if not rule.is_per_sample:
        samples.require_observed(f"the loss {rule.name!r}", _LINEAR_WILL_DO)
    codes, _ = cluster_codes(labels, z, samples.elements)
    if per_sample:
        return per_sample_array(z, rule.per_sample(draws, codes), "loss", rule.attrs)
    return xr.DataArray(rule.expected(draws, codes), name="expected_loss", attrs=rule.attrs)


def point_estimate(
    z: xr.DataArray,
    loss: str | None = None,
    seed: Seed = 0,
    *,
    a: float = 1.0,
    max_clusters: int | None = None,
    method: str = "search",
    starts: int = 8,
) -> Any:
    """Find the clustering of least expected loss. The number of clusters follows from it.

    Up to 8 elements, every partition is tried. Beyond that the search is a heuristic: it moves
    elements, and merges, splits and rebuilds clusters, from several starts.

    Where elements are unobserved, the search works under ``"vi"`` and ``"binder"``, and every
    element must be observed at least once.

    Parameters
    ----------
    z
        A sample array. Sample weights count.
    loss
        Any loss of :func:`expected_loss`. VI favours few clusters; Binder's loss sets doubtful
        elements apart. The default is ``"vi"``, or for a feature allocation ``"faro"``.
    seed
        An integer, a NumPy generator, or None for a fresh one. The same seed gives the same
        result, whatever the blocks' names or the thread count.
    a
        For ``"vi"``, ``"binder"`` and ``"faro"``: values from 1 up to 2 give fewer clusters or
        features, and values down to 0 give more.
    max_clusters
        A cap on the number of clusters or features.
    method
        ``"search"`` looks among all partitions. ``"draws"`` picks the best of the samples, which
        takes time in proportion to the square of their number.
    starts
        How many starts to search from. If the first half (at least 4) agree, the rest are skipped.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        The cluster of each element, numbered from 1 by falling size; equal sizes go by their
        first element. Under ``"faro"``, a boolean element x feature table, numbered alike.
        ``attrs`` holds ``loss``, ``a`` and ``expected_loss``.

    References
    ----------
    Dahl, Johnson and Müller (2022), Search algorithms and loss functions for Bayesian clustering.
    Dahl, Johnson and Andros (2023), Comparison and Bayesian estimation of feature allocations.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 2, 2, 2], [7, 7, 3, 3, 3], [1, 1, 1, 2, 2]], elements=[*"abcde"])
    >>> ea.point_estimate(z).to_dict()
    {'a': 2, 'b': 2, 'c': 1, 'd': 1, 'e': 1}
    """
    from eatools.estimate._minimize import minimize

    check_choice("method", method, ("search", "draws"))
    rng = random_generator(seed)
    starts = check_count("starts", starts)
    z = compact_form(z)
    if uses_faro(z, loss):
        return estimate_features(compact(z), rng, a, max_clusters, method, starts)
    samples, draws = partitions(z, "point_estimate")
    n = samples.n_elements
    rule = Loss("vi" if loss is None else loss, n, a)
    cap = n if max_clusters is None else min(n, check_count("max_clusters", max_clusters))
    if not rule.is_linear:
        samples.require_observed(f"an estimate under the loss {rule.name!r}", _LINEAR_WILL_DO)
    _require_evidence(samples, draws)
    if method == "draws":
        samples.require_observed("the best of the samples", "use the search")
        labels = _best_draw(draws, rule, cap)
    else:
        labels = by_size(minimize(draws, rule, cap, starts, rng))
    value = rule.expected(draws, labels)
    return cluster_series(labels, samples.elements, **rule.attrs, expected_loss=value)


def given_or_estimated(
    labels: Any, z: xr.DataArray, elements: pd.Index, seed: Seed, loss: str = "vi", a: float = 1.0
) -> tuple[np.ndarray, pd.Index]:
    """Return :func:`cluster_codes` of ``labels``, which default to the point estimate."""
    rng = random_generator(seed)
    if labels is None:
        labels = point_estimate(z, loss, rng, a=a)
    return cluster_codes(labels, z, elements)


def _require_evidence(samples: SampleSet, draws: Draws) -> None:
    """Refuse to place an element of which the samples say nothing."""
    if not draws.is_partial:
        return
    unseen = ~draws.observed.any(axis=1, where=draws.weights > 0)
    if unseen.any():
        raise ValueError(
            f"no sample{'' if draws.weights.all() else ' with any weight'} observes "
            f"{listed(samples.elements[unseen])}, so nothing says where "
            f"{'it belongs' if unseen.sum() == 1 else 'they belong'}; leave out such elements "
            "(z.drop_sel in Python), or add samples"
        )


def _best_draw(draws: Draws, loss: Loss, cap: int) -> np.ndarray:
    from eatools.estimate._search import distinct

    candidates = distinct(draws.labels[draws.weights > 0])
    allowed = [labels for labels in candidates if labels.max() < cap]
    if not allowed:
        fewest = min(labels.max() for labels in candidates) + 1
        raise no_small_sample(cap, fewest, "clusters")
    losses = draws.spread(lambda labels: loss.expected(draws, labels), allowed, "comparing samples")
    return allowed[np.argmin(np.round(losses, 12))]
