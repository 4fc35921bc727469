"""The options that say where a command writes its tree, and in what form."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click
import networkx as nx
import pandas as pd

from eatools._atomic import check_writable_folder, print_utf8
from eatools._checks import counted, listed
from eatools._labels import repeated_names
from eatools.cli._files import INPUT_FILE, STREAM, OutputFile, input_files
from eatools.cli._wording import say
from eatools.io import check_tree_path, quoted_names, read_table, to_newick, write_tree
from eatools.report import write_itol
from eatools.tree import tree_arrays

_OPTIONS = (
    click.option(
        "-o",
        "--output",
        "outputs",
        type=OutputFile(lambda path: path == STREAM or check_tree_path(path)),
        multiple=True,
        help="Where to write the tree: .nwk, .nhx, .nex or .graphml. May be repeated.  "
        "[default: Newick on standard output]",
    ),
    click.option(
        "--nhx", is_flag=True, help="Add the nodes' attributes to Newick, as NHX comments."
    ),
    click.option(
        "--portable", is_flag=True, help="Percent-encode awkward names, for R and toytree."
    ),
    click.option("--binary", is_flag=True, help="Keep merges of equal height apart."),
    click.option(
        "--resolution",
        type=click.FloatRange(0),
        default=0.0,
        metavar="H",
        help="Join merges whose heights differ by at most H, to make a deep tree shallower.",
    ),
    click.option("--itol", metavar="DIR", help="Write the tree and its labels for iTOL."),
    click.option(
        "--labels",
        type=INPUT_FILE,
        help="For --itol: a table of element names and labels.  [default: the tree's clusters]",
    ),
    click.option("--overwrite", is_flag=True, help="Let --itol replace files in DIR."),
)


@dataclass(frozen=True)
class Export:
    """What the options ask for. Making one checks them, before any long work."""

    outputs: tuple[str, ...]
    nhx: bool
    portable: bool
    binary: bool
    resolution: float
    itol: str | None
    labels: str | None
    overwrite: bool

    def __post_init__(self) -> None:
        if self.binary and self.resolution:
            raise click.UsageError("--binary keeps every merge, but --resolution joins some")
        if self.itol is None:
            if self.labels is not None or self.overwrite:
                raise click.UsageError("--labels and --overwrite need --itol DIR")
            return
        folder = check_writable_folder(self.itol).resolve()
        if (folder / "tree.nwk").exists() and not self.overwrite:
            raise click.UsageError(f"{self.itol} already holds a tree.nwk; add --overwrite")
        for name in [
            *(path for _, path in input_files(click.get_current_context())),
            *self.outputs,
        ]:
            file = Path(name).expanduser().resolve()
            if file.parent == folder and (file.suffix == ".txt" or file.name == "tree.nwk"):
                raise click.UsageError(f"--itol could replace {name}; give it a folder of its own")
        _ = self.table

    @functools.cached_property
    def table(self) -> pd.DataFrame | None:
        """The labels for iTOL, by the elements' names as text."""
        if self.labels is None:
            return None
        table = read_table(self.labels, header=True, index=True).rename(index=str)
        if table.index.has_duplicates:
            raise ValueError(f"{self.labels} names {listed(repeated_names(table.index))} twice")
        return table

    @property
    def files(self) -> list[str]:
        """The files that ``-o`` names."""
        return [path for path in self.outputs if path != STREAM]

    def write(self, tree: nx.DiGraph) -> None:
        """Write the tree wherever it was asked for."""
        shape: dict[str, Any] = {"binary": self.binary, "resolution": self.resolution}
        for path in self.files:
            write_tree(tree, path, nhx=self.nhx, portable=self.portable, **shape)
        quotes = not (self.portable or all(p.lower().endswith(".graphml") for p in self.files))
        if quotes and (names := quoted_names(tree_arrays(tree).labels)):
            say(f"quoted {listed(names, 1)}; for R's ape or toytree, add --portable")
        if self.itol is not None:
            labels = self._labels_of(tree_arrays(tree).elements)
            files = write_itol(tree, self.itol, labels, overwrite=self.overwrite, **shape)
            others = ", ".join(file.name for file in files[1:])
            say(f"wrote {files[0]}; upload it to iTOL, then drop {others} on it")
        if STREAM in self.outputs or not (self.outputs or self.itol):
            print_utf8(to_newick(tree, nhx=self.nhx, portable=self.portable, **shape) + "\n")

    def _labels_of(self, elements: pd.Index) -> pd.DataFrame | None:
        if self.table is None:
            return None
        names = elements.map(str)
        if len(absent := names[~names.isin(self.table.index)]) == len(names):
            raise ValueError(
                f"{self.labels} names {listed(self.table.index, 3)} in its first column, "
                f"but the elements are {listed(names, 3)}"
            )
        if len(absent):
            say(f"{self.labels} has no row for {counted(len(absent), 'element')}: {listed(absent)}")
        return self.table.reindex(names).set_axis(elements)


def tree_output(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command ``export``. Above the input's options, it is checked first."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        export = Export(**{field.name: arguments.pop(field.name) for field in fields(Export)})
        return command(export=export, **arguments)

    for option in reversed(_OPTIONS):
        wrapper = option(wrapper)
    return wrapper
