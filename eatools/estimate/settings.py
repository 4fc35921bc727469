"""Runs that differ in a setting, such as k or a resolution: a clustering for each value."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, counted, listed, shown
from eatools._errors import InputError, Keyword
from eatools.estimate._draws import Draws
from eatools.estimate._inputs import partitions
from eatools.estimate._losses import Loss
from eatools.estimate.certainties import cluster_measures
from eatools.estimate.display import Displayed
from eatools.estimate.point import point_estimate
from eatools.samples import CHAIN, DRAW, SAMPLE, WEIGHT, compact_form

MOST_VALUES = 100
_KNOWN = (
    "k",
    "n_clusters",
    "resolution",
    "res",
    "eps",
    "min_cluster_size",
    "n_neighbors",
    "method",
)
_REPEATS = re.compile(
    r"(seed|random_state|run|rep(eat|licate)?|fold|boot(strap)?|subset|subsample|iter(ation)?"
    r"|start|file|source|sample(_level_\d+)?)s?",
    re.I,
)
_NUMBERED = re.compile(r"(.*?)(\d+(?:\.\d+)?)(\D*)", re.S)


@dataclass(frozen=True, eq=False, repr=False)
class BySetting(Displayed):
    """The result of :func:`by_setting`.

    Attributes
    ----------
    setting : str
        The name of the setting.
    table : pandas.DataFrame
        For each value: its ``runs``; the number of ``clusters`` and the size of the ``smallest``;
        ``stability`` and ``separation``, as means over the elements; and ``ari``, the adjusted
        Rand index with the previous value's clustering.
    labels : pandas.DataFrame
        A column of clusters for each value, numbered from 1 by falling size. An element that no
        run with that value observes has none.
    clusters : pandas.DataFrame
        For each value and cluster: ``size``; ``stability``, its mean best Jaccard index in the
        runs with that value, NaN if there is only one; and ``separation``, the share of a
        member's block that lies in the cluster, in the runs at values that give more blocks. That
        is 1 if finer runs only split it, and NaN at the finest value.
    flows : pandas.DataFrame
        How clusters split from each ``value`` to the ``next_value``: the ``size`` of the overlap
        of a ``cluster`` and a ``next_cluster``, and its ``share`` of the latter.
    """

    setting: str
    table: pd.DataFrame
    labels: pd.DataFrame
    clusters: pd.DataFrame
    flows: pd.DataFrame

    @property
    def headline(self) -> str:
        """The result in one sentence."""
        values, counts = self.table.index, self.table["clusters"]
        span = f"{values[0]} to {values[-1]}" if values.dtype.kind in "iuf" else listed(values)
        fewest = f"{counts.min():,} to " * (counts.nunique() > 1)
        return (
            f"The runs differ in {self.setting} ({span}), "
            f"and give {fewest}{counted(counts.max(), 'cluster')}."
        )

    def parts(self) -> list[str | pd.DataFrame]:
        return [self.headline, self.table]


def varying_settings(z: xr.DataArray) -> dict[str, np.ndarray]:
    """Find the settings in which the runs differ, likeliest first, with each run's value.

    A setting is a coordinate along the samples with a name such as ``k`` or ``resolution``, or any
    other whose values repeat, or a decimal number in the samples' names. Seeds and other counters
    are not, and nor is what varies within a Markov chain. The samples are those of ``compact``.
    """
    z = compact_form(z)
    given = {
        str(name): coord.to_numpy()
        for name, coord in z.coords.items()
        if coord.dims == (SAMPLE,) and name not in (SAMPLE, CHAIN, DRAW, WEIGHT)
    }
    found = {name: given[name] for name in _KNOWN if name in given}
    if not found:
        found = _decimals_in_names(z.get_index(SAMPLE))
    for name, values in given.items():
        if not _REPEATS.fullmatch(name) and 2 * len(pd.unique(values)) <= len(values):
            found[name] = values
    chains = np.broadcast_to(z[CHAIN].values if CHAIN in z.coords else 0, z.sizes[SAMPLE])

    def is_setting(values: pd.Series) -> bool:
        is_traced = {CHAIN, DRAW} & set(z.coords) and values.groupby(chains).nunique().max() > 1
        return 1 < values.nunique() <= MOST_VALUES and not is_traced

    return {name: values for name, values in found.items() if is_setting(pd.Series(values))}


def _decimals_in_names(names: pd.Index) -> dict[str, np.ndarray]:
    """Read names that differ only in a number, such as eps_0.25; whole numbers just count."""
    if names.dtype.kind != "f" and names.inferred_type != "string":
        return {}
    matches = [match for name in names if (match := _NUMBERED.fullmatch(str(name)))]
    if len(matches) < len(names) or len({(match[1], match[3]) for match in matches}) > 1:
        return {}
    values = np.array([float(match[2]) for match in matches])
    name = re.sub(r"[\W_]+$", "", matches[0][1]) or "setting"
    return {name: values} if (values % 1).any() else {}


def by_setting(z: xr.DataArray, setting: str | None = None, *, seed: Seed = 0) -> BySetting:
    """Estimate a clustering for each value of a setting in which the runs differ.

    One estimate over runs with different k is a compromise that depends on the range tried. This
    shows what each value gives, and how clusters split from one to the next. It does not choose a
    value, because stability rises with k even on noise; ``consensus`` does.

    Parameters
    ----------
    z
        A sample array of partitions. Sample weights count.
    setting
        A coordinate along the samples. By default it is the one in which the runs differ: ``k``,
        ``resolution`` or another whose values repeat, or a number in the samples' names, as in
        ``res.0.5``. Runs without a value are left out. Numbers are sorted; text keeps its order.
    seed
        For :func:`point_estimate`, under VI.

    References
    ----------
    Hennig (2007), Cluster-wise assessment of cluster stability.

    Examples
    --------
    >>> import eatools as ea
    >>> z = ea.from_labels([[1, 1, 1, 1, 2, 2], [1, 1, 2, 2, 3, 3]])
    >>> ea.by_setting(z.assign_coords(k=("sample", [2, 3]))).labels[3].tolist()
    [1, 1, 2, 2, 3, 3]
    """
    z = compact_form(z)
    samples, draws = partitions(z, "by_setting")
    setting, values = _chosen(z, setting)
    codes, levels = pd.factorize(pd.Index(values).where(draws.weights > 0))
    levels = pd.Index(values[[np.argmax(codes == code) for code in range(len(levels))]])
    if not 1 <= len(levels) <= MOST_VALUES:
        raise ValueError(
            f"{shown(setting)} takes {len(levels):,} values; a setting can have 1 to {MOST_VALUES}"
        )
    order = levels.argsort() if levels.dtype.kind in "biuf" else np.arange(len(levels))
    levels, groups = levels[order].rename(setting), [codes == code for code in order]
    fineness = pd.Series(draws.n_clusters()).groupby(codes).transform("mean").to_numpy()
    fineness = np.where(codes >= 0, fineness, 0)
    columns, clusters = [], []
    for runs in groups:
        seen = np.flatnonzero((draws.labels[runs] >= 0).any(axis=0))
        estimate = point_estimate(z[runs][:, seen], "vi", seed).to_numpy()
        columns.append(np.zeros(samples.n_elements, np.int64))
        columns[-1][seen] = estimate
        finer = fineness > fineness[runs][0]
        measures = {
            "stability": _measures(draws, runs & (runs.sum() > 1), seen, estimate - 1)[1],
            "separation": _measures(draws, finer, seen, estimate - 1)[2],
        }
        frame = pd.DataFrame({"size": np.bincount(estimate)[1:], **measures})
        clusters.append(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="cluster")))
    table = {
        "runs": [int(runs.sum()) for runs in groups],
        "clusters": [len(frame) for frame in clusters],
        "smallest": [frame["size"].min() for frame in clusters],
        **{name: [_element_mean(frame, name) for frame in clusters] for name in measures},
        "ari": [np.nan, *(_adjusted_rand(*pair) for pair in pairwise(columns))],
    }
    labels = pd.DataFrame(np.column_stack(columns), samples.elements, levels)
    return BySetting(
        setting=setting,
        table=pd.DataFrame(table, levels),
        labels=labels if labels.all(axis=None) else labels.astype("Int64").mask(labels == 0),
        clusters=pd.concat(clusters, keys=levels),
        flows=_flows(columns, levels),
    )


def _chosen(z: xr.DataArray, setting: Any) -> tuple[str, np.ndarray]:
    along = [name for name, coord in z.coords.items() if coord.dims == (SAMPLE,)]
    if setting in along:
        return setting, z[setting].to_numpy()
    found = varying_settings(z)
    if setting in found:
        return setting, found[setting]
    if setting is not None:
        raise ValueError(f"the samples have no coordinate {shown(setting)}, only {listed(along)}")
    if not found:
        raise InputError(
            "found no setting in which the runs differ; give each run its value, as in "
            "z.assign_coords(k=('sample', values)), or name a coordinate with ",
            Keyword("setting"),
        )
    if len(found) > 1:
        raise InputError(
            f"the runs differ in several settings, {listed(found)}; choose one, as with ",
            Keyword("setting", next(iter(found))),
        )
    return found.popitem()


def _measures(draws: Draws, runs: np.ndarray, elements: np.ndarray, codes: np.ndarray) -> Any:
    """Return :func:`cluster_measures` for a clustering of some elements, in some runs."""
    if not runs.any():
        return np.full(3, np.nan)
    some = Draws.of(draws.labels[runs][:, elements], draws.weights[runs])
    return cluster_measures(some, codes)


def _element_mean(clusters: pd.DataFrame, column: str) -> float:
    known = clusters.dropna(subset=column)
    return float(np.average(known[column], weights=known["size"])) if len(known) else np.nan


def _adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    both = (first > 0) & (second > 0)
    if both.sum() < 2:
        return np.nan
    draws = Draws.of(first[None, both], np.ones(1))
    return 1 - Loss("ari", int(both.sum())).expected(draws, second[both])


def _flows(columns: list[np.ndarray], levels: pd.Index) -> pd.DataFrame:
    names = ["value", "cluster", "next_value", "next_cluster"]
    steps = []
    for (value, labels), (next_value, next_labels) in pairwise(zip(levels, columns, strict=True)):
        ends = pd.DataFrame(dict(zip(names, (value, labels, next_value, next_labels), strict=True)))
        step = ends[(labels > 0) & (next_labels > 0)].groupby(names, as_index=False).size()
        steps.append(
            step.assign(share=step["size"] / step.groupby(names[3])["size"].transform("sum"))
        )
    if not steps:
        return pd.DataFrame(columns=[*names, "size", "share"])
    return pd.concat(steps, ignore_index=True)
