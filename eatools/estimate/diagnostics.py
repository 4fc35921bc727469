"""Whether the chains agree, judged by quantities that ignore the blocks' names."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_number, counted, listed
from eatools.estimate._chains import Chains, NotChainsError, disagreement, split_into_chains
from eatools.estimate._draws import Draws, by_size
from eatools.estimate._losses import Loss
from eatools.estimate._runs import has_chain_coordinates, order_matters, why_independent
from eatools.estimate.display import Displayed
from eatools.estimate.features import expected_faro, uses_faro
from eatools.estimate.point import given_or_estimated
from eatools.samples import CHAIN, DRAW, SampleSet, compact, compact_form
from eatools.stats import entropy, n_blocks


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics(Displayed):
    """The result of :func:`diagnose`.

    Attributes
    ----------
    table : pandas.DataFrame
        For each trace, ``rhat`` and the effective sample sizes ``ess_bulk`` and ``ess_tail``.
    traces : xarray.Dataset
        The traces, each over ``(chain, draw)``.
    elements : pandas.DataFrame or None
        For partitions: each element's ``disagreement``, from 0 to 1; the two chains that differ
        most on it, ``chain_a`` and ``chain_b``; and whether it is ``disputed``.
    problems : tuple of str
        What failed, in words.
    layout : str
        How the samples were read as chains.
    """

    table: pd.DataFrame
    traces: xr.Dataset
    elements: pd.DataFrame | None
    problems: tuple[str, ...]
    layout: str

    @property
    def ok(self) -> bool:
        """Whether every check passed. That cannot prove that no mode was missed by all chains."""
        return not self.problems

    @property
    def disputed(self) -> list[Any]:
        """The elements on which the chains disagree, worst first."""
        return _disputed(self.elements)

    @property
    def headline(self) -> str:
        """The verdict in a few sentences."""
        passed = (
            f"No sign of trouble: R-hat is at most {self.table['rhat'].max():.3f}, and the "
            f"effective sample size at least {self.table['ess_bulk'].min():,.0f}."
        )
        return " ".join([self.layout, *(self.problems or [passed])])

    @property
    def rounded_table(self) -> pd.DataFrame:
        """``table``, with the effective sample sizes as whole numbers."""
        sizes = {"ess_bulk": "Int64", "ess_tail": "Int64"}
        return self.table.round(dict.fromkeys(sizes, 0)).astype(sizes)

    def parts(self) -> list[str | pd.DataFrame]:
        return [self.headline, self.rounded_table]


def diagnose(
    z: xr.DataArray,
    labels: Any = None,
    *,
    max_rhat: float = 1.05,
    min_ess: float = 100,
    seed: Seed = 0,
) -> Diagnostics:
    """Check that Markov chains over clusterings have mixed, and name what they disagree on.

    R-hat of raw labels means nothing, because labels switch. These traces do not depend on them:
    the number of blocks, the entropy, the distance (VI) to the estimate, and the distance to the
    middle draw of each chain. The last catches chains stuck in different partitions of the same
    shape. R-hat is the rank-normalised split R-hat, as in R's posterior: each chain, or the only
    one, is cut in half. The effective sample sizes are ArviZ's.

    Parameters
    ----------
    z
        A sample array, with burn-in removed. The ``chain`` and ``draw`` coordinates arrange it;
        without them it is one chain, in order, whose halves are compared. Longer chains lose
        their first draws to match the shortest. Sample weights are not used. A feature allocation
        has no table of elements, and its distances compare pairwise occurrence. Samples that
        observe nothing are left out; any other unobserved element is refused.
    labels
        The estimate, as for :func:`expected_loss`; by default ``point_estimate(z, seed=seed)``.
        A feature allocation has a trace of its FARO loss only if its table is given.
    max_rhat, min_ess
        The limits of R-hat and of the bulk effective sample size.

    Examples
    --------
    >>> import eatools as ea
    >>> rows = [[1, 1, 1, 1, 1, 2, 2, 2, 2, 2]] * 20 + [[2, 1, 1, 1, 1, 2, 2, 2, 2, 1]] * 20
    >>> z = ea.from_labels(rows).assign_coords(chain=("sample", [0] * 20 + [1] * 20))
    >>> result = ea.diagnose(z)
    >>> result.ok, result.disputed
    (False, [0, 9])
    """
    max_rhat = check_number("max_rhat", max_rhat, at_least=1)
    min_ess = check_number("min_ess", min_ess, at_least=0)
    z = compact_form(z)
    samples = compact(z)
    if samples.observed is not None:
        raise NotChainsError(
            "diagnose needs every element in every sample, but some are unobserved; subsampled "
            "runs have no mixing to check, and of a chain, select the elements that it covers"
        )
    chains = split_into_chains(z)
    series = {
        "n_blocks": n_blocks(z, per_sample=True).to_numpy() if samples.base is None else None,
        "entropy": entropy(z, per_sample=True).to_numpy(),
    }
    elements = None
    if not uses_faro(z, labels=labels):
        draws = Draws.of(samples.partition_labels("diagnose with labels"), samples.weights)
        estimated = z.drop_vars("block_weight", errors="ignore")
        codes, _ = given_or_estimated(labels, estimated, samples.elements, seed)
        centres = [codes, *(by_size(draws.labels[row]) for row in chains.anchors)]
        loss = Loss("vi", samples.n_elements)
        series["distance to estimate"], *distances = draws.spread(
            lambda centre: loss.per_sample(draws, centre), centres, "distances"
        )
        elements = disagreement(draws, chains).set_axis(samples.elements)
    else:
        if labels is not None:
            series["distance to estimate"] = expected_faro(z, labels, 1, True).to_numpy()
        distances = _pair_distances(samples, chains)
    for name, values in zip(chains.group_names, distances, strict=True):
        series[f"distance to {chains.describe(name)}"] = values
    # Rounding keeps the order of a sum from turning a constant into a trace.
    arranged = {
        name: ((CHAIN, DRAW), np.round(values[chains.rows], 9))
        for name, values in series.items()
        if values is not None
    }
    traces = xr.Dataset(arranged, {CHAIN: chains.names})
    rows = {name: _convergence(trace.to_numpy()) for name, trace in traces.items()}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("trace")
    problems = _problems(table, _disputed(elements), chains, max_rhat, min_ess)
    return Diagnostics(table, traces, elements, problems, chains.layout)


def diagnose_if_chains(z: xr.DataArray, labels: Any = None, *, seed: Seed = 0) -> Diagnostics:
    """Do as :func:`diagnose`, but raise :class:`NotChainsError` for independent runs.

    Samples that are marked neither way fail the checks only if their order shows a chain.
    """
    if reason := why_independent(z):
        raise NotChainsError(f"{reason}, not the draws of a chain")
    result = diagnose(z, labels, seed=seed)
    if result.ok or result.disputed or has_chain_coordinates(z):
        return result
    if order_matters(result.traces.to_dataarray().to_numpy()[:, 0]):
        return result
    raise NotChainsError(
        "the samples have no 'chain' or 'draw' coordinate, and their order shows no sign of a chain"
    )


def _pair_distances(samples: SampleSet, chains: Chains) -> list[np.ndarray]:
    """Return the root mean square difference in pairwise occurrence from each anchor."""
    blocks, width = samples.blocks.astype(np.float64), samples.width
    each = [blocks[t * width : (t + 1) * width] for t in range(samples.n_samples)]
    own = np.array([((sample @ sample.T).data ** 2).sum() for sample in each])
    distances = []
    for row in chains.anchors:
        shared = (blocks @ each[row].T).power(2).sum(axis=1).reshape(len(each), width).sum(axis=1)
        squares = own + own[row] - 2 * shared
        distances.append(np.sqrt(squares * (squares > 1e-12 * own[row])) / samples.n_elements)
    return distances


def _convergence(trace: np.ndarray) -> dict[str, float]:
    from arviz_stats.base import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        bulk = array_stats.ess(trace)
        tail = array_stats.ess(trace, method="tail", prob=(0.05, 0.95))
    rhat = max(_split_rhat(trace), _split_rhat(np.abs(trace - np.median(trace)), constant=0.0))
    return {"rhat": rhat, "ess_bulk": float(bulk), "ess_tail": float(tail)}


def _split_rhat(trace: np.ndarray, constant: float = 1.0) -> float:
    """Compare the normal scores of the chains' halves. ArviZ cannot do that for a single chain."""
    from scipy.stats import norm, rankdata

    half = trace.shape[1] // 2
    halves = np.concatenate([trace[:, :half], trace[:, -half:]])
    if not np.ptp(halves, axis=1).any():
        return np.inf if np.ptp(halves) else constant
    scores = norm.ppf((rankdata(halves).reshape(halves.shape) - 3 / 8) / (halves.size + 1 / 4))
    between, within = scores.mean(axis=1).var(ddof=1), scores.var(axis=1, ddof=1).mean()
    return float(np.sqrt(between / within + (half - 1) / half))


def _disputed(elements: pd.DataFrame | None) -> list[Any]:
    if elements is None:
        return []
    gaps = elements.loc[elements["disputed"], "disagreement"]
    return gaps.sort_values(ascending=False, kind="stable").index.tolist()


def _problems(
    table: pd.DataFrame, disputed: list[Any], chains: Chains, max_rhat: float, min_ess: float
) -> tuple[str, ...]:
    problems, rhat, ess = [], table["rhat"], table["ess_bulk"]
    who = "The chains" if len(chains.names) > 1 else "Its halves"
    if rhat.max() > max_rhat:
        value = "infinite" if np.isinf(rhat.max()) else f"{rhat.max():.3f}"
        problems.append(
            f"{who} may not have mixed: R-hat is {value} for {rhat.idxmax()}, above {max_rhat:g}."
        )
    if disputed:
        problems.append(
            f"{who} disagree on {counted(len(disputed), 'element')}: {listed(disputed)}."
        )
    if ess.min() < min_ess:
        problems.append(
            f"The effective sample size is {ess.min():.0f} for {ess.idxmin()}, below {min_ess:g}."
        )
    return tuple(problems)
