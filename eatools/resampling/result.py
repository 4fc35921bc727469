"""The result of ``consensus``."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._atomic import PathLike
from eatools._checks import Seed, check_count, counted
from eatools.estimate import Certainty, Displayed, certainty
from eatools.report import report_html, write_report
from eatools.resampling.page import consensus_report
from eatools.samples import OBSERVED, LabelStore, label_dtype, sample_array
from eatools.tree import agglomerate

LEVEL = 0.05
_NEAR = 0.15
LEAST_P = 0.001  # the tails of the fitted distributions are not to be trusted further


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(Displayed):
    """The result of :func:`consensus`.

    Attributes
    ----------
    n_clusters : int
        The number of clusters, which is 1 if there are none.
    best : int
        The same, except after :meth:`at`, when it is still the number that was found.
    table : pandas.DataFrame
        For each k from 2: ``pac`` and ``entropy`` of the consensus matrix; the runs'
        ``instability``, its mean in the ``reference`` data, and the ``gap``, 1 minus their ratio;
        the ``separation`` of the closest clusters, in standard deviations; ``p_stability``,
        ``p_separation``, and ``p_value`` for both. No p-value is given as less than 0.001.
    labels_by_k : pandas.DataFrame
        A column of labels for each k from 1.
    runs : xarray.DataArray
        The runs at every k, as :func:`sample_subsets` returns them.
    cdf : pandas.DataFrame
        For each k, the share of pairs with at most a given consensus.
    references : pandas.DataFrame
        The instability of each reference table at each k.
    min_size, settings, seed
        What was used; ``settings`` says it in words.
    """

    n_clusters: int
    best: int
    table: pd.DataFrame
    labels_by_k: pd.DataFrame
    runs: xr.DataArray
    cdf: pd.DataFrame
    references: pd.DataFrame
    min_size: int
    settings: str
    seed: Seed

    @property
    def p_value(self) -> float:
        """The evidence that there are clusters at all: the least in the table."""
        return float(self.table["p_value"].min())

    @property
    def supported(self) -> list[int]:
        """Every k with a p-value of 0.05 or less. Nested clusters give several."""
        return self.table.index[self.table["p_value"] <= LEVEL].tolist()

    @property
    def labels(self) -> pd.Series:
        """Each row's cluster, numbered from 1 by falling size. Outliers have 0."""
        labels = self.labels_by_k[self.n_clusters].rename("cluster")
        labels.attrs["unclustered"] = 0
        return labels

    @cached_property
    def z(self) -> xr.DataArray:
        """The runs at ``n_clusters``. Their :func:`pairwise_occurrence` is the consensus matrix."""
        z = self.runs[self.runs["k"].values == max(self.n_clusters, 2)].drop_vars("k")
        if self.n_clusters > 1:
            return z
        drawn = z[OBSERVED].values if OBSERVED in z.coords else np.ones(z.shape[:2], bool)
        coords = {name: x.variable for name, x in z.isel(block=0, drop=True).coords.items()}
        whole = LabelStore(drawn.astype(label_dtype(1)) - 1, 1)
        return sample_array(whole, coords).assign_attrs(z.attrs)

    @cached_property
    def tree(self) -> nx.DiGraph:
        """The average-linkage tree of the consensus matrix, from which the labels are cut."""
        return agglomerate(self.z, "average")

    @cached_property
    def certainty(self) -> Certainty:
        """How sure each label and cluster is, from :func:`certainty`. Outliers are left out."""
        inside = self.labels.to_numpy() > 0
        return certainty(self.z[:, inside], self.labels[inside])

    @property
    def clusters(self) -> pd.DataFrame:
        """Each cluster's size, certainty, entropy and stability."""
        return self.certainty.clusters.sort_index()

    def at(self, k: int) -> "Consensus":
        """Return the result for another number of clusters, without running anything again."""
        return replace(self, n_clusters=check_count("k", k, 1, int(self.table.index[-1])))

    @property
    def _near_miss(self) -> int | None:
        """The k that comes closest to support, if none has it and one is not far from it."""
        p_values = self.table["p_value"]
        return int(p_values.idxmin()) if LEVEL < p_values.min() <= _NEAR else None

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        k, p_values = self.n_clusters, self.table["p_value"]
        none = "no clusters" if self._near_miss is None else "no clear clusters"
        found = f"{self.best} clusters" if self.best > 1 else none
        if k != self.best:
            evidence = f" ({_worded(p_values[k])})" if k > 1 else ""
            return f"Showing {counted(k, 'cluster')}{evidence}; the data suggest {found}."
        return f"The data show {found} ({_worded(p_values.get(k, self.p_value))})."

    @property
    def remarks(self) -> list[str]:
        """What to know besides the headline."""
        remarks, largest = [], self.table.index[-1]
        stable = self.table.index[self.table["p_stability"] <= LEVEL].tolist()
        if (near := self._near_miss) is not None:
            remarks.append(
                f"The closest is k = {near}, which more rows might confirm. To see its labels, "
                f"use at({near}), or -k {near} on the command line."
            )
        elif self.best == 1 and stable:
            remarks.append(
                f"The runs agree better than the references' at k = {_joined(stable)}, but the "
                "groups do not stand apart: they may be pieces of a gradient or of a long tail."
            )
        elif self.best == 1:
            remarks.append("At no k do the runs agree better than on data without clusters.")
        if others := [k for k in self.supported if k not in (self.best, self.n_clusters)]:
            remarks.append(f"The data also support k = {_joined(others)}.")
        if self.best == largest and (largest + 1) * self.min_size <= len(self.labels_by_k):
            remarks.append(f"No k above {largest} was tried, and there may be more clusters.")
        if outliers := int((self.labels == 0).sum()):
            remarks.append(f"The label 0 marks {counted(outliers, 'outlier')}, in no cluster.")
        return remarks

    def parts(self) -> list[str | pd.DataFrame]:
        table = self.table[["pac", "entropy", "gap", "separation", "p_value"]]
        clusters = [self.clusters] if self.n_clusters > 1 else []
        return [self.headline, *self.remarks, table, *clusters]

    def to_html(self, path: PathLike | None = None, *, title: str | None = None) -> str | None:
        """Write the self-contained HTML report to ``path``, or return it if there is no path."""
        return report_html(consensus_report(self, title), path)

    def write(
        self,
        folder: PathLike,
        *,
        title: str | None = None,
        figure_format: str = "png",
        table_format: str = "csv",
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the report, tables and figures into a folder, as :meth:`Summary.write` does."""
        return write_report(
            consensus_report(self, title),
            folder,
            figure_format=figure_format,
            table_format=table_format,
            overwrite=overwrite,
        )


def _worded(p_value: float) -> str:
    return f"p {'<=' if p_value <= LEAST_P else '='} {p_value:.2g}"


def _joined(ks: list[int]) -> str:
    *first, last = map(str, ks)
    return f"{', '.join(first)} and {last}" if first else last
