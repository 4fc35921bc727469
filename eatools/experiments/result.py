"""What an experiment leaves: samples, a tree, and ways to look at them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import networkx as nx
import pandas as pd
import xarray as xr

from eatools._atomic import PathLike, check_writable, together
from eatools.io import write_tree
from eatools.tree import cut, tree_arrays

if TYPE_CHECKING:
    from eatools.plot import Panels


def output_paths(folder: PathLike, name: str) -> tuple[Path, Path]:
    """Make the folder, and return the paths of an experiment's tree and figure in it."""
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / f"{name}.nwk", folder / f"{name}.png"
    for path in paths:
        check_writable(path)
    return paths


@dataclass(frozen=True, repr=False)
class Experiment:
    """The result of one experiment.

    Attributes
    ----------
    name : str
    z : xarray.DataArray
        The samples.
    tree : networkx.DiGraph
        Their entropy agglomeration.
    data : pandas.DataFrame or None
        The table that was clustered, if there was one.
    classes : pandas.Series or None
        Each element's known class, which the model never sees.
    """

    name: str
    z: xr.DataArray
    tree: nx.DiGraph
    data: pd.DataFrame | None = None
    classes: pd.Series | None = None

    def __repr__(self) -> str:
        return f"<Experiment {self.name}: {self.z.sizes['element']:,} elements>"

    def table(self) -> pd.DataFrame:
        """Say how well each class holds together in the tree.

        For each class: its ``size``; the largest ``clade`` of that class alone, with its
        ``entropy`` and ``cooccurrence``; and, once each clade of entropy zero is drawn as one
        leaf, its largest ``leaf`` and the number of ``leaves`` that hold its members.
        """
        if self.classes is None:
            raise ValueError(f"the {self.name} experiment has no classes")
        arrays = tree_arrays(self.tree)
        codes, names = pd.factorize(self.classes, sort=True)
        owners = codes.tolist()
        for left, right in arrays.merges:
            owners.append(owners[left] if owners[left] == owners[right] else -1)
        clades = pd.DataFrame({"clade": arrays.counts, "owner": owners})
        for name in ("entropy", "cooccurrence"):
            clades[name] = [node[name] for node in arrays.data]
        pure = clades[clades["owner"] >= 0].sort_values("clade", kind="stable")
        table = pure.groupby("owner").last()
        table["leaf"] = pure[pure["entropy"] == 0].groupby("owner")["clade"].max()
        table["leaves"] = cut(self.tree, height=0).groupby(codes).nunique()
        table.insert(0, "size", pd.Series(codes).value_counts())
        return table.set_axis(names.rename("class"))

    def finding(self) -> str:
        """Describe the class that holds together best, and how much of the tree it takes."""
        table = self.table()
        table["whole"] = table["clade"] / table["size"]
        ranked = table.sort_values(["whole", "cooccurrence"], ascending=False, kind="stable")
        best = next(ranked.itertuples())
        members = f"All {best.size}" if best.whole == 1 else f"{best.clade} of the {best.size}"
        draws = self.z.sizes["sample"]
        return (
            f"{members} members of class {best.Index} form one clade, which "
            f"{round(best.cooccurrence * draws):,} of {draws:,} samples keep in one block.\n"
            f"The class takes {best.leaves} of the tree's {cut(self.tree, height=0).max()} leaves."
        )

    def plot(self) -> "Panels":
        """Draw the number of blocks, the data, the dendrogram and the pairwise heatmap."""
        from eatools.plot import plain, summary

        if self.classes is None:
            return summary(self.z, self.tree, data=self.data)
        panels = summary(self.z, self.tree, labels=self.classes, data=self.data, max_leaves=16)
        panels.figure.suptitle(plain(self.finding().splitlines()[0]), fontsize="medium")
        return panels

    def save(self, folder: PathLike) -> tuple[Path, Path]:
        """Write the tree as ``NAME.nwk`` and the figure as ``NAME.png``; return their paths."""
        import matplotlib.pyplot as plt

        from eatools.plot import save_figure

        tree_path, figure_path = output_paths(folder, self.name)
        figure = self.plot().figure
        try:
            with together([tree_path, figure_path]):
                write_tree(self.tree, tree_path)
                save_figure(figure, figure_path)
        finally:
            plt.close(figure)
        return tree_path, figure_path
