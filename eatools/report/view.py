"""``explore``: the interactive tree and heatmap on their own, in a file or a notebook."""

from dataclasses import dataclass
from html import escape
from typing import Any

import networkx as nx
import xarray as xr

from eatools._atomic import PathLike
from eatools._checks import counted, listed
from eatools._labels import aligned_labels
from eatools.report.content import Explorer
from eatools.report.elements import element_table, explorer
from eatools.report.findings import tree_groups, without_unseen
from eatools.report.page import view_html
from eatools.samples import ELEMENT, compact, compact_form
from eatools.tree import agglomerate, tree_arrays


@dataclass(frozen=True, eq=False, repr=False)
class View(Explorer):
    """The result of :func:`explore`. It shows itself in a notebook."""

    def to_html(self, path: PathLike | None = None, *, title: str | None = None) -> str | None:
        """Write the view to ``path`` as one HTML file, or return that if there is no path."""
        return view_html(self, title or "Clustering tree", path)

    def __repr__(self) -> str:
        size = counted(self.z.sizes[ELEMENT], "element")
        return f"A view of {size}; show it in a notebook, or write it with to_html(path)."

    def _repr_html_(self) -> str:
        # A frame keeps the scripts and styles to itself.
        return (
            '<iframe title="Interactive tree and heatmap" sandbox="allow-scripts allow-downloads" '
            'allow="clipboard-write" style="width: 100%; height: 900px; border: 0" '
            f'srcdoc="{escape(view_html(self, None) or "")}"></iframe>'
        )


def explore(z: xr.DataArray, tree: nx.DiGraph | None = None, *, labels: Any = None) -> View:
    """Make an interactive view of the tree and the heatmap, above a table of the elements.

    It zooms, names what is under the pointer, finds an element and its closest companions, and
    filters the table by clade or cluster. A notebook shows it, and its ``to_html`` writes one file
    that loads nothing from the network.

    Parameters
    ----------
    z
        A sample array.
    tree
        Its tree, or a subtree; by default ``agglomerate(z)``.
    labels
        The clusters to colour: the name of an element coordinate, or one label per element (a
        Series is matched by name). By default ``cut(tree, min_size=2)``, if the tree's heights
        run from 0 to 1.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.explore(ea.datasets.seven_elements()).to_html()[:15]
    '<!DOCTYPE html>'
    """
    z = compact_form(z)
    elements = compact(z).elements
    if isinstance(labels, str):
        known = [name for name, values in z.coords.items() if values.dims == (ELEMENT,)]
        if labels not in known:
            raise ValueError(f"the elements have no coordinate {labels!r}, only {listed(known)}")
        labels = z[labels].to_numpy()
    z = z if ELEMENT in z.coords else z.assign_coords({ELEMENT: elements})
    tree = agglomerate(without_unseen(z)[0]) if tree is None else tree
    arrays = tree_arrays(tree)
    if arrays.sizes[-1] > arrays.n:
        raise ValueError("the view has a row for each element, so pass the tree before collapse")
    if ((rows := elements.get_indexer(arrays.elements)) < 0).any():
        strangers = listed(arrays.elements[rows < 0])
        raise ValueError(f"the tree has leaves that are not elements of z: {strangers}")
    z = z.isel({ELEMENT: rows})
    if labels is None:
        labels, name = tree_groups(tree), "tree_group"
    else:
        marks = getattr(labels, "attrs", {})
        labels, name = aligned_labels(labels, elements).iloc[rows], "cluster"
        labels.attrs = dict(marks)
    labels = None if labels is None else labels.rename(name).set_axis(elements[rows])
    table = element_table(z, tree, {} if labels is None else {name: labels})
    return View(**vars(explorer(z, tree, labels, table)))
