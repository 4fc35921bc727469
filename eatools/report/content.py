"""What a report holds, apart from how it is laid out or written."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import pandas as pd
import xarray as xr


@dataclass(frozen=True, eq=False)
class Figure:
    """A picture on the page, and a file called ``name``. ``draw`` returns its axes or figure."""

    name: str
    caption: str
    draw: Callable[[], Any]


@dataclass(frozen=True, eq=False)
class Table:
    """A table on the page, a file called ``name``, or both.

    ``terms`` explains columns. ``own`` names those that hold the user's values, which are searched
    and never rounded.
    """

    name: str
    frame: pd.DataFrame | pd.Series
    terms: Mapping[str, str] = field(default_factory=dict)
    own: Collection[str] = ()
    on_page: bool = True
    in_folder: bool = True


@dataclass(frozen=True, eq=False)
class Explorer:
    """The interactive tree and heatmap, with the table of the elements.

    ``z``, the tree's leaves and ``elements`` list the same elements in the same order. ``labels``
    is each one's cluster, or an element x feature table. ``pictures`` stand in for the view on
    paper and without JavaScript.
    """

    z: xr.DataArray
    tree: nx.DiGraph
    labels: pd.Series | pd.DataFrame | None
    elements: Table
    pictures: Sequence[Figure]


Part = str | Figure | Table | Explorer


@dataclass(frozen=True, eq=False)
class Section:
    """Paragraphs, tables and figures under a heading. ``name`` is its anchor."""

    name: str
    heading: str
    parts: Sequence[Part]


@dataclass(frozen=True, eq=False)
class Report:
    """A page that opens with a verdict: "stable", "mixed" or "none", put in words by the rest."""

    verdict: str
    heading: str
    statements: Sequence[str]
    sections: Sequence[Section]
    seed: int
    title: str | None = None

    def parts(self) -> Iterator[Part]:
        """Go through every part, including those inside the explorer."""
        for section in self.sections:
            for part in section.parts:
                yield part
                if isinstance(part, Explorer):
                    yield from part.pictures
                    yield part.elements
