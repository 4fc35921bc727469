"""``eatools tree``: from a file of clusterings to a tree."""

from typing import Any

import click

from eatools._atomic import together
from eatools.cli._export import Export, tree_output
from eatools.cli._files import FIGURE_OR_PAGE_FILE, WritingCommand, is_page
from eatools.cli._inputs import sample_input
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.report import explore
from eatools.tree import METHODS, agglomerate, bootstrap

method_option = click.option(
    "--method",
    type=click.Choice(METHODS),
    help="The merge rule. The first two give heights from 0, always together, to 1, never; the "
    "paper's gives nats.  [default: normalized for fully observed partitions, else average]",
)


def _needs_plot(context: click.Context, option: click.Parameter, given: bool) -> bool:
    if given and not isinstance(context.params.get("plot"), str):
        raise click.UsageError("--heatmap needs --plot FILE")
    return given


@click.command("tree", WritingCommand, short_help="Build the tree of a file of clusterings.")
@tree_output
@sample_input
@method_option
@click.option(
    "--plot",
    type=FIGURE_OR_PAGE_FILE,
    is_eager=True,
    help="Also draw the dendrogram, as .png, .pdf or .svg; or .html for an interactive view.",
)
@click.option(
    "--heatmap",
    is_flag=True,
    callback=_needs_plot,
    help="In the plot, put the pairwise heatmap beside it.",
)
@click.option(
    "--bootstrap",
    "replicates",
    type=click.IntRange(1),
    metavar="N",
    help="Give each clade its support among N resampled trees.",
)
@seed_option()
def command(
    z: Any,
    method: str | None,
    export: Export,
    plot: str | None,
    heatmap: bool,
    replicates: int | None,
    seed: int,
) -> None:
    """Build the entropy agglomeration tree of the clusterings in INPUT.

    INPUT is a table of cluster labels with a row for each sample and a column for each element,
    or - for standard input. Several files are several chains.

    \b
    Examples:
      eatools tree draws.csv > tree.nwk
      eatools tree draws.csv -o tree.nex --plot tree.pdf --bootstrap 100
      eatools tree draws.csv -o tree.nwk --plot tree.html
      eatools tree draws.csv --resolution 0.01 --itol itol --labels classes.csv
      eatools tree chain1.csv chain2.csv --variable z --burn-in 500
      eatools tree sets.txt --format blocks -o tree.graphml
    """
    tree = agglomerate(z, method)
    if replicates:
        tree = bootstrap(z, tree, replicates=replicates, seed=seed)
    files = export.files if plot is None else [*export.files, plot]
    with together(files):
        if plot is not None and is_page(plot):
            explore(z, tree).to_html(plot)
        elif plot is not None:
            from eatools import plot as figures

            ax = figures.heatmap(z, tree) if heatmap else figures.dendrogram(tree)
            figures.save_figure(ax, plot)
        export.write(tree)
    for path in files:
        say(f"wrote {path}")
