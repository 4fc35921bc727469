"""``summarize`` and its result."""

import textwrap
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from eatools._atomic import PathLike
from eatools._checks import Seed, check_choice, check_count, check_number, random_generator
from eatools.estimate import Certainty, Displayed, FeatureCertainty, as_text
from eatools.report import wording
from eatools.report.content import Report, Table
from eatools.report.elements import element_columns, element_table, explorer
from eatools.report.findings import Findings, chain_check, estimates, without_unseen
from eatools.report.folder import write_report
from eatools.report.page import report_html
from eatools.report.verdict import Verdict, judge, rated_groups
from eatools.report.view import View
from eatools.samples import ELEMENT, SAMPLE
from eatools.tree import METHODS, agglomerate
from eatools.tree import bootstrap as with_support

_LINES = textwrap.TextWrapper(88, subsequent_indent="  ", break_on_hyphens=False)
_MOST_IN_NOTEBOOK = 2000  # elements; the view of more would add megabytes unasked
# The figures and tables that the folder can hold.
FIGURES = (
    *("dendrogram", "heatmap", "certainty", "features", "modes", "splits"),
    *("n_blocks", "ball", "core", "diagnostics"),
)
TABLES = (
    *("labels", "certainty", "clusters", "features", "memberships", "elements"),
    *("modes", "mode_labels", "settings", "setting_labels", "diagnostics"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Findings, Displayed):
    """The result of :func:`summarize`. A part that does not apply is None.

    Attributes
    ----------
    z : xarray.DataArray
        The samples.
    tree : networkx.DiGraph
        From :func:`agglomerate`.
    labels : pandas.Series or pandas.DataFrame or None
        From :func:`point_estimate`: clusters, or for a feature allocation a table of features.
    certainty, ball, core, diagnostics, modes, by_setting
        From :func:`certainty`, :func:`credible_ball`, :func:`confident_core`, :func:`diagnose`,
        :func:`modes` and :func:`by_setting`.
    notes : tuple of str
        Which parts do not apply, and why.
    left_out : tuple
        The elements that no sample observes.
    seed : int
        The seed that was used.
    """

    @property
    def verdict(self) -> str:
        """Whether to believe the groups: "stable", "mixed", or "none" if none is reliable."""
        return self._verdict.word

    @property
    def clusters(self) -> pd.DataFrame | None:
        """Each cluster's size, certainty, entropy, stability and rating in words."""
        return self._groups if isinstance(self.certainty, Certainty) else None

    @property
    def features(self) -> pd.DataFrame | None:
        """Each feature's size, probability, certainty and rating in words."""
        return self._groups if isinstance(self.certainty, FeatureCertainty) else None

    @property
    def elements(self) -> pd.DataFrame:
        """All that is known about each element, with the array's own element coordinates last."""
        return pd.DataFrame(self._elements.frame)

    @property
    def view(self) -> View:
        """The interactive tree and heatmap, above the table of the elements, for a notebook."""
        labels = self._tree_groups if self.labels is None else self.labels
        return View(**vars(explorer(self.z, self.tree, labels, self._elements)))

    @cached_property
    def overview(self) -> list[str]:
        """The samples, the estimate and the tree, in a few sentences."""
        return [
            wording.about_samples(self),
            *wording.about_estimate(self),
            *wording.about_block_counts(self),
            wording.about_the_tree(self.tree),
            *wording.about_support(self.tree),
        ]

    @cached_property
    def _groups(self) -> pd.DataFrame | None:
        return rated_groups(self)

    @cached_property
    def _verdict(self) -> Verdict:
        return judge(self, self._groups)

    @cached_property
    def _elements(self) -> Table:
        return element_table(self.z, self.tree, element_columns(self))

    def parts(self) -> list[str | pd.DataFrame]:
        word, heading, statements = self._verdict
        parts: list[str | pd.DataFrame] = [f"Verdict: {word}. {heading}"]
        parts += [f"- {line}" for line in (*statements, *wording.about_the_basis(self, word))]
        for table, terms in (
            (self._several_modes.table if self._several_modes else None, wording.MODE_TERMS),
            (self.by_setting.table if self.by_setting else None, wording.SETTING_TERMS),
            (self.clusters, wording.CLUSTER_TERMS),
            (self.features, wording.FEATURE_TERMS),
        ):
            if table is not None and not table.empty:
                explained = [name for name in table if table[name].dtype.kind == "f"]
                parts += ["", table, *(f"{name}: {terms[name]}" for name in explained)]
        details = [*self.overview, *wording.about_the_range(self).values()]
        if self.diagnostics is not None:
            details += [wording.about_chains(self.diagnostics), wording.CHAIN_SCOPE]
        return [*parts, "", "Technical details:", *(f"- {x}" for x in (*details, *self.notes))]

    def __repr__(self) -> str:
        return "\n".join(_LINES.fill(x) if isinstance(x, str) else as_text(x) for x in self.parts())

    def _repr_html_(self) -> str:
        if len(self._elements.frame) > _MOST_IN_NOTEBOOK:
            return f"{super()._repr_html_()}<p>Show <code>.view</code> to explore the tree.</p>"
        return super()._repr_html_() + self.view._repr_html_()

    def _report(self, title: str | None) -> Report:
        from eatools.report.sections import summary_report  # it loads matplotlib

        return summary_report(self, self._verdict, self._groups, self.view, title)

    def to_html(self, path: PathLike | None = None, *, title: str | None = None) -> str | None:
        """Write the self-contained HTML report to ``path``, or return it if there is no path."""
        return report_html(self._report(title), path)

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
        return write_report(
            self._report(title),
            folder,
            figure_format=figure_format,
            table_format=table_format,
            overwrite=overwrite,
        )


def summarize(
    z: xr.DataArray,
    *,
    loss: str | None = None,
    a: float = 1.0,
    max_clusters: int | None = None,
    level: float = 0.95,
    method: str | None = None,
    bootstrap: int = 0,
    seed: Seed = 0,
) -> Summary:
    """Estimate the clusters, say whether to believe them, and build the tree.

    Print the result, or call its ``write`` for CSV files, figures and an HTML report.

    Parameters
    ----------
    z
        A sample array. Elements that no sample observes are left out.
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
        The same seed gives the same summary. A Generator or None draws one, kept as ``seed``.

    Examples
    --------
    >>> import eatools as ea
    >>> summary = ea.summarize(ea.datasets.seven_elements())
    >>> summary.clusters["size"].tolist()
    [5, 2]
    >>> ea.summarize(ea.from_labels([[1, 1, 2, 2]] * 50)).verdict
    'stable'
    """
    from eatools._compile_ahead import compiling_ahead  # it loads numba

    level = check_number("level", level, above=0, at_most=1)
    bootstrap, rng = check_count("bootstrap", bootstrap, 0), random_generator(seed)
    seed = int(seed if isinstance(seed, int | np.integer) else rng.integers(2**31))
    if method is not None:
        check_choice("method", method, METHODS)
    z, left_out = without_unseen(z)
    part = {SAMPLE: slice(128), ELEMENT: slice(64)}
    with compiling_ahead(lambda: partial(agglomerate, z.isel(part).compute(), method)):
        found, missing = estimates(z, loss, a, max_clusters, level, seed)
        diagnostics, unchecked = chain_check(z, found.get("labels"), seed)
    tree = agglomerate(z, method)
    if bootstrap:
        tree = with_support(z, tree, replicates=bootstrap, seed=seed)
    found |= {"diagnostics": diagnostics, "left_out": tuple(left_out)}
    return Summary(z, tree, notes=(*missing, *unchecked), seed=seed, **found)
