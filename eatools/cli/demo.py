"""``eatools demo``: one of the paper's experiments, from data to tree."""

from textwrap import indent

import click

from eatools.cli._files import INPUT_FILE
from eatools.cli._seed import seed_option
from eatools.cli._wording import reworded
from eatools.cli.tree import method_option

_NEEDS_FILE = ("galactose", "igo")
_KEY = """\
clade:  the largest clade of this class alone, with its entropy in nats
        and the share of samples that keep it in one block
leaf:   the largest group of this class that no sample ever splits
leaves: how many such groups the class falls into"""
_PAPER = {
    "iris": "All setosa flowers form one leaf, and most of the tree goes to the other species.",
    "synthetic": "The tree separates the three clusters.",
    "galactose": "The ribosomal genes form one leaf, and the hexose transport genes another.",
    "igo": "From the outside in, the tree runs from Europe to Africa and the Middle East.",
}


@click.command()
@click.argument(
    "experiment", type=click.Choice(["iris", "synthetic", *_NEEDS_FILE]), default="iris"
)
@click.argument("file", type=INPUT_FILE, required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False),
    default="demo",
    show_default=True,
    metavar="DIR",
    help="The folder for the tree and the figure.",
)
@seed_option("The sampler's seed.")
@click.option(
    "--min-blocks",
    type=click.IntRange(0),
    metavar="N",
    help="For igo: keep countries in at least N organisation-years.  [default: 1000]",
)
@method_option
@reworded
def command(
    experiment: str,
    file: str | None,
    output: str,
    seed: int,
    min_blocks: int | None,
    method: str | None,
) -> None:
    """Go from the iris flowers to a tree and a figure.

    Or name another of the paper's experiments. For galactose and igo, whose data is not
    bundled, give the FILE too. The tree is the default one; --method paper gives the paper's.
    """
    if (file is None) == (experiment in _NEEDS_FILE):
        raise click.UsageError(f"{experiment} {'takes no' if file else 'needs a'} FILE")
    if min_blocks is not None and experiment != "igo":
        raise click.UsageError("--min-blocks applies to igo only")
    from eatools import experiments
    from eatools.experiments import output_paths

    output_paths(output, experiment)
    options = {"min_blocks": min_blocks} if experiment == "igo" else {"seed": seed}
    given = {name: value for name, value in options.items() if value is not None}
    result = getattr(experiments, experiment)(*([file] if file else []), method=method, **given)
    sizes = result.z.sizes
    click.echo(
        f"Agglomerated {sizes['sample']:,} samples of {sizes['element']:,} elements "
        f"by the rule {result.tree.graph['method']!r}."
    )
    click.echo(f"\nThe paper finds:\n  {_PAPER[experiment]}")
    if result.classes is not None:
        click.echo(f"This run finds:\n{indent(result.finding(), '  ')}")
        click.echo(f"\n{result.table().round(3).reset_index().to_string(index=False)}\n\n{_KEY}\n")
    tree, figure = result.save(output)
    click.echo(f"Wrote the tree to {tree} and the figure to {figure}")
