"""``summarize`` and its result."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd
import xarray as xr

from eatools import estimate
from eatools._atomic import PathLike, check_writable, write_text
from eatools._checks import check_count, check_number, counted
from eatools.estimate import Certainty, ConfidentCore, CredibleBall, Diagnostics
from eatools.estimate.display import Displayed
from eatools.samples import ELEMENT, SAMPLE, SampleSet, compact, standard_form
from eatools.tree import agglomerate
from eatools.tree import bootstrap as with_support
from eatools.tree.arrays import tree_arrays


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Displayed):
    """The result of :func:`summarize`. A part that does not apply is None, and ``notes`` says why.

    Attributes
    ----------
    z : xarray.DataArray
        The samples.
    tree : networkx.DiGraph
        From :func:`agglomerate`.
    labels : pandas.Series or None
        From :func:`point_estimate`.
    certainty, ball, core, diagnostics
        From :func:`certainty`, :func:`credible_ball`, :func:`confident_core` and :func:`diagnose`.
    notes : tuple of str
        What was left out.
    seed : int
        The seed that was used.
    """

    z: xr.DataArray
    tree: nx.DiGraph
    labels: pd.Series | None
    certainty: Certainty | None
    ball: CredibleBall | None
    core: ConfidentCore | None
    diagnostics: Diagnostics | None
    notes: tuple[str, ...]
    seed: int

    @property
    def clusters(self) -> pd.DataFrame | None:
        """Each cluster's size, certainty and entropy."""
        return None if self.certainty is None else self.certainty.clusters

    @cached_property
    def elements(self) -> pd.DataFrame:
        """All that is known about each element, with the array's own element coordinates last."""
        arrays = tree_arrays(self.tree)
        index, columns = arrays.elements, dict[str, Any]()
        if self.certainty is not None and self.core is not None:
            index = self.certainty.elements.index
            columns.update(self.certainty.elements.items())
            columns["in_core"] = index.isin(self.core.labels.index)
        if self.diagnostics is not None and self.diagnostics.elements is not None:
            columns.update(self.diagnostics.elements[["disagreement", "disputed"]].items())
        columns["tree_position"] = arrays.starts[: arrays.n] + 1
        columns["merge_height"] = arrays.heights[arrays.parents[: arrays.n]]
        for key, coord in self.z.coords.items():
            if coord.dims == (ELEMENT,) and (name := str(key)) != ELEMENT:
                while name in columns:
                    name = f"element_{name}"
                columns[name] = coord.values
        return pd.DataFrame(columns, index)

    @cached_property
    def overview(self) -> list[str]:
        """The samples, the tree and the estimate, in a sentence each."""
        samples, graph = compact(self.z), self.tree.graph
        kind = "partition" if samples.is_partition else "feature allocation"
        root = self.tree.nodes[graph["root"]]["height"]
        units = " nats" if graph["method"] == "paper" else ""
        lines = [
            f"{counted(samples.n_samples, kind)} of {counted(samples.n_elements, 'element')}; "
            f"the root of the {graph['method']} tree is at {root:.3f}{units}."
        ]
        if support := _clade_support(self.tree):
            lines.append(
                f"{sum(x >= 0.95 for x in support):,} of {counted(len(support), 'clade')} are in "
                f"95% or more of {counted(graph['replicates'], 'resampled tree')}."
            )
        if self.labels is not None and self.certainty is not None:
            used = self.labels.attrs
            cost = "" if used["a"] == 1 else f", a = {used['a']:g}"
            amount = f"{used['expected_loss']:.3f} {used.get('units', '')}".strip()
            lines.append(
                f"The estimate has {counted(self.labels.max(), 'cluster')}, an expected loss of "
                f"{amount} ({used['loss']}{cost}) and a mean certainty of "
                f"{self.certainty.elements['certainty'].mean():.2f}."
            )
        return lines

    def parts(self) -> list[str | pd.DataFrame]:
        tables = [] if self.clusters is None else [self.clusters]
        others = [part.headline for part in (self.ball, self.core, self.diagnostics) if part]
        return [*self.overview, *tables, *others, *self.notes]

    def to_html(self, path: PathLike | None = None, *, title: str | None = None) -> str | None:
        """Write the self-contained HTML report to ``path``, or return it if there is no path."""
        from eatools.report.figures import draw_figures
        from eatools.report.page import render

        if path is not None:
            check_writable(path)
        page = render(self, draw_figures(self), title)
        if path is None:
            return page
        write_text(path, page)
        return None

    def write(
        self,
        folder: PathLike,
        *,
        title: str | None = None,
        figure_format: str = "png",
        table_format: str = "csv",
        overwrite: bool = False,
    ) -> list[Path]:
        """Write the report, tables, tree and figures into a folder, and list the files.

        Parameters
        ----------
        folder
            It is made if need be. An earlier report's files there are replaced or removed.
        title
            The report's heading.
        figure_format
            "png", "pdf" or "svg". The report holds its own PNG copies.
        table_format
            "csv", "tsv" or "xlsx". Only in the last does a spreadsheet leave names such as SEPT2
            and 007 as they are; in all three, no name runs as a formula.
        overwrite
            Also replace files of the same names that were edited or that no report wrote, instead
            of refusing.
        """
        from eatools.report.folder import write_folder

        return write_folder(self, folder, title, figure_format, table_format, overwrite)


def summarize(
    z: xr.DataArray,
    *,
    loss: str = "vi",
    a: float = 1.0,
    max_clusters: int | None = None,
    level: float = 0.95,
    method: str | None = None,
    bootstrap: int = 0,
    seed: int = 0,
) -> Summary:
    """Build the tree, estimate the clusters, measure how sure they are, and check the chains.

    Print the result, or call its ``write`` for CSV files, figures and an HTML report.

    Parameters
    ----------
    z
        A sample array. A feature allocation gets only the tree and the diagnostics.
    loss, a, max_clusters
        As in :func:`point_estimate`. The credible ball uses the same loss, or the one that it
        approximates.
    level
        For the credible ball and the confident core.
    method
        The tree's merge rule, as in :func:`agglomerate`.
    bootstrap
        How many resampled trees to build for clade support.
    seed
        The same seed gives the same summary.

    Examples
    --------
    >>> import eatools as ea
    >>> summary = ea.summarize(ea.datasets.seven_elements())
    >>> summary.clusters["size"].tolist()
    [5, 2]
    """
    z = standard_form(z)
    samples = compact(z)
    level = check_number("level", level, above=0, at_most=1)
    bootstrap, seed = check_count("bootstrap", bootstrap, 0), check_count("seed", seed, 0)
    tree = agglomerate(z, method)
    labels = certainty = ball = core = diagnostics = None
    notes = []
    if reason := _why_no_estimate(samples):
        notes.append(f"No clusters are estimated: that needs plain partitions, but {reason}.")
    else:
        labels = estimate.point_estimate(z, loss, seed, a=a, max_clusters=max_clusters)
        certainty = estimate.certainty(z, labels)
        distance = {"vi_lb": "vi", "ari_approx": "ari"}.get(loss, loss)
        ball = estimate.credible_ball(z, labels, level, loss=distance, a=a)
        core = estimate.confident_core(z, level, seed=seed)
    if samples.n_samples == 1:
        notes.append("There is only one sample, so nothing here measures doubt between samples.")
    elif _is_ensemble(z):
        notes.append("Mixing is not checked: the samples are named runs, not the draws of a chain.")
    else:
        try:
            diagnostics = estimate.diagnose(z, labels, seed=seed)
        except estimate.NotChainsError as error:
            notes.append(f"Mixing is not checked: {error}.")
    if bootstrap:
        tree = with_support(z, tree, replicates=bootstrap, seed=seed)
    return Summary(z, tree, labels, certainty, ball, core, diagnostics, tuple(notes), seed)


def _clade_support(tree: nx.DiGraph) -> list[float]:
    """List the clades' support, leaving out the arbitrary ones among inseparable elements."""
    nodes = tree.nodes
    return [
        nodes[child]["support"]
        for parent, child in tree.edges
        if "support" in nodes[child] and nodes[parent]["height"] > 0
    ]


def _is_ensemble(z: xr.DataArray) -> bool:
    """Tell samples with names such as res.0.5 or kmeans from numbered ones, such as draw12."""
    if "chain" in z.coords or "draw" in z.coords:
        return False
    names = z.get_index(SAMPLE)
    return names.inferred_type == "string" and not names.str.fullmatch(r"\D*\d+\W?").all()


def _why_no_estimate(samples: SampleSet) -> str | None:
    if not samples.is_partition:
        return samples.why_not_partitions()
    return None if samples.block_weights is None else "these have block weights"
