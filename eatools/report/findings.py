"""The numbers behind a summary, and how they are computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools import estimate
from eatools._checks import check_choice, listed
from eatools.estimate import (
    BySetting,
    Certainty,
    ConfidentCore,
    CredibleBall,
    Diagnostics,
    FeatureCertainty,
    Modes,
)
from eatools.samples import ELEMENT, SampleSet, compact, compact_form
from eatools.tree import cut, is_share, method_of

_UNCHECKED = "No chain check, which is for Markov chain samplers"
_SAME_CLUSTERING = 0.9  # the adjusted Rand index from which two values of a setting agree


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The results of the functions that :func:`summarize` calls; see :class:`Summary`."""

    z: xr.DataArray
    tree: nx.DiGraph
    labels: Any = None
    certainty: Certainty | FeatureCertainty | None = None
    ball: CredibleBall | None = None
    core: ConfidentCore | None = None
    diagnostics: Diagnostics | None = None
    notes: tuple[str, ...] = ()
    seed: int = 0
    modes: Modes | None = None
    by_setting: BySetting | None = None
    left_out: tuple[Any, ...] = ()

    @cached_property
    def _samples(self) -> SampleSet:
        return compact(self.z)

    @cached_property
    def _tree_groups(self) -> pd.Series | None:
        return tree_groups(self.tree) if self.labels is None else None

    @property
    def _several_modes(self) -> Modes | None:
        return self.modes if self.modes is not None and self.modes.n_modes > 1 else None


def tree_groups(tree: nx.DiGraph) -> pd.Series | None:
    """Cut a tree halfway, leaving lone elements out; or None if its heights have no halfway."""
    return cut(tree, min_size=2).rename("tree_group") if is_share(method_of(tree)) else None


def without_unseen(z: xr.DataArray) -> tuple[xr.DataArray, list[Any]]:
    """Leave out the elements that no sample observes, and list them."""
    z = compact_form(z)
    samples = compact(z)
    if samples.observed is None:
        return z, []
    seen = samples.observed[samples.weights > 0].any(axis=0)
    if seen.all():
        return z, []
    unseen = samples.elements[~seen]
    z = z if ELEMENT in z.coords else z.assign_coords({ELEMENT: samples.elements})
    return compact_form(z.isel({ELEMENT: np.flatnonzero(seen)})), unseen.tolist()


def estimates(
    z: xr.DataArray, loss: str | None, a: float, max_clusters: int | None, level: float, seed: int
) -> tuple[dict[str, Any], list[str]]:
    """Compute the fields of :class:`Findings` that apply, with notes on those that do not."""
    samples = compact(z)
    if loss is not None:
        check_choice("loss", loss, (*estimate.LOSSES, "faro"))
    as_features = loss == "faro" or not samples.is_partition_of_observed
    if reason := _why_no_estimate(samples, as_features):
        return {}, [f"The tree is the whole summary, because {reason}."]
    notes = []
    if as_features and loss not in (None, "faro"):
        notes.append(f"The loss {loss} is for partitions, so these features use the loss faro.")
    labels = estimate.point_estimate(
        z, "faro" if as_features else loss, seed, a=a, max_clusters=max_clusters
    )
    found = {"labels": labels, "certainty": estimate.certainty(z, labels)}
    if as_features:
        return found, notes
    used = labels.attrs["loss"]
    distance = {"vi_lb": "vi", "ari_approx": "ari"}.get(used, used)
    found["ball"] = estimate.credible_ball(z, labels, level, loss=distance, a=a)
    if samples.observed is None:
        found["core"] = estimate.confident_core(z, level, seed=seed)
    else:
        notes.append("There is no confident core, which needs every element in every sample.")
    if settings := estimate.varying_settings(z):
        found["by_setting"] = estimate.by_setting(z, next(iter(settings)), seed=seed)
        if len(settings) > 1:
            notes.append(f"The runs also differ in {listed(list(settings)[1:])}; see by_setting.")
    if not setting_matters(found.get("by_setting")):
        found["modes"] = estimate.modes(z, seed=seed)
    return found, notes


def setting_matters(result: BySetting | None) -> bool:
    """Say whether the values of a setting give clearly different clusterings."""
    if result is None:
        return False
    table = result.table
    return bool(table["clusters"].nunique() > 1 or (table["ari"] < _SAME_CLUSTERING).any())


def chain_check(z: xr.DataArray, labels: Any, seed: int) -> tuple[Diagnostics | None, list[str]]:
    """Check the samples as Markov chains, or note why that would mean nothing."""
    if compact(z).n_samples == 1:
        return None, []
    try:
        result = estimate.diagnose_if_chains(z, labels, seed=seed)
    except estimate.NotChainsError as error:
        return None, [f"{_UNCHECKED}: {error}."]
    if not any(np.ptp(trace.to_numpy()) for trace in result.traces.values()):
        return None, [
            f"{_UNCHECKED}: nothing varies from draw to draw. Either the data leave no "
            "doubt, or the sampler never moved from its start."
        ]
    return result, []


def _why_no_estimate(samples: SampleSet, as_features: bool) -> str | None:
    if samples.base is not None:
        return "the blocks hold occurrence numbers"
    if samples.block_weights is not None:
        return "the blocks have weights"
    if not as_features:
        return None
    if samples.n_samples == 1:
        return "one set of blocks leaves nothing to estimate"
    filled = np.diff(samples.blocks.indptr).reshape(samples.n_samples, samples.width) > 0
    if filled.sum(axis=1).max() > estimate.MOST_BLOCKS:
        return f"features are estimated from samples of at most {estimate.MOST_BLOCKS:,} blocks"
    return None
