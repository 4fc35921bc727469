"""``eatools network``: infer a gene regulatory network from time series."""

from typing import Any

import click

from eatools import io, networks
from eatools._checks import counted
from eatools.cli._files import (
    FIGURE_FILE,
    INPUT_FILE,
    INPUT_OR_STREAM,
    TABLE_FILE,
    TREE_FILE,
    OutputFile,
    WritingCommand,
)
from eatools.cli._inputs import READING, table_options
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.networks import (
    CONTINUOUS_SCORES,
    DISCRETE_SCORES,
    METHODS,
    check_network_path,
    read_genes,
)
from eatools.tree import agglomerate


def _allowances(facts: dict[str, Any]) -> list[str]:
    """Say what the fit did to the data, where that changes how its edges are to be read."""
    power, inflation = facts.get("power", 1), facts.get("inflation", 1)
    notes = {
        f"values raised to the power {power:g}" if power else "logarithms taken": power != 1,
        f"replicates averaged into {facts['n_averages']:,} series": facts["n_averages"],
        f"a time course that the series share was taken out of "
        f"{counted(facts['n_courses'], 'gene')}": facts["n_courses"],
        f"the level of each series was taken out of {counted(facts['n_offsets'], 'gene')}": facts[
            "n_offsets"
        ],
        f"genes drift, so {inflation:.1f} transitions count as one": inflation >= 1.05,
    }
    return [note for note, applies in notes.items() if applies]


@click.command(cls=WritingCommand)
@click.argument("series", nargs=-1, required=True, type=INPUT_OR_STREAM)
@click.option(
    "-o",
    "--output",
    type=OutputFile(check_network_path),
    default="-",
    help="The network, as .graphml or a table of edges.  [default: CSV on standard output]",
)
@click.option("--probabilities", type=TABLE_FILE, help="Also write every edge's probability.")
@click.option("--plot", type=FIGURE_FILE, help="Also draw the network (.png, .pdf, .svg).")
@click.option("--tree", type=TREE_FILE, help="Also write a tree of co-regulated genes (.nwk).")
@click.option("--truth", type=INPUT_FILE, help="True edges, to report precision, recall and so on.")
@click.option("--regulators", type=INPUT_FILE, help="The candidate regulators, one a line.")
@click.option(
    "--prior", type=INPUT_FILE, help="Regulator, target, factor on the edge's prior odds."
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="posterior",
    show_default=True,
)
@click.option(
    "--score",
    type=click.Choice(CONTINUOUS_SCORES + DISCRETE_SCORES),
    help="[default: to suit the values]",
)
@click.option("--max-parents", type=int, metavar="N", help="The largest parent set.  [default: 2]")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="P",
    help="The least probability of an edge.",
)
@click.option("--hubs/--no-hubs", default=True, help="Learn which regulators are hubs.")
@click.option("--self-edges", is_flag=True, help="Let a gene be one of its own parents.")
@click.option("--bins", type=int, metavar="N", help="Cut each gene's values into N states.")
@click.option("--ess", type=float, help="BDe's equivalent sample size.  [default: 5]")
@click.option("--pseudocount", type=float, help="BD's prior count.  [default: learned]")
@click.option("--smoothing", type=float, help="The weight of earlier points.  [default: learned]")
@click.option("--power", type=float, help="Box-Cox power: 1 as given, 0 logs.  [default: learned]")
@click.option(
    "--replicates/--no-replicates",
    default=None,
    help="Whether the series repeat a time course, to be taken out.  [default: learned]",
)
@click.option("--memory", type=int, metavar="N", help="Terms of own past.  [default: learned]")
@click.option("--robust/--no-robust", default=True, help="Allow for noisy series and slow drifts.")
@click.option("--kappa", type=float, help="An edge's prior odds in a search.  [default: 0.05]")
@click.option("--alpha", type=float, help="The level of MIT's tests.  [default: 0.999]")
@click.option("--samples", type=click.IntRange(1), default=200, help="Draws behind --tree.")
@seed_option("Seeds --tree and --plot.")
@click.option("--time", metavar="NAME", help="The column of times, if not named like Time.")
@click.option("--by", metavar="NAME", help="The column that tells series apart.")
@click.option("--transpose", is_flag=True, help="The rows are genes, and the columns times.")
@click.option("--missing", type=click.Choice(["drop", "interpolate"]), help="For missing values.")
@click.option("--uneven", type=click.Choice(["drop", "keep"]), help="For unequal time steps.")
@table_options
def command(
    series: tuple[str, ...],
    table_options: dict[str, Any],
    output: str,
    probabilities: str | None,
    plot: str | None,
    tree: str | None,
    truth: str | None,
    method: str,
    threshold: float | None,
    samples: int,
    seed: int,
    **options: Any,
) -> None:
    """Infer a gene regulatory network from time series.

    Each SERIES file has a row per time point and a column per gene. Blank lines separate the
    series within a file, as in the DREAM4 challenge.
    """
    if method != "posterior" and (probabilities or tree):
        raise click.UsageError("--probabilities and --tree need --method posterior")
    layout = {name: options.pop(name) for name in ("time", "by", "transpose")}
    tables = []
    for path in series:
        tables += networks.read_series(path, **layout, **table_options)
        if READING in tables[-1].attrs:
            say(f"read {path}; {tables[-1].attrs[READING]}")
    for name, read in (("regulators", read_genes), ("prior", networks.read_edges)):
        options[name] = options[name] and read(options[name])
    options = {name: value for name, value in options.items() if value is not None}
    true_edges = networks.read_edges(truth) if truth else None

    if method == "posterior":
        posterior = networks.fit(tables, **options)
        network = posterior.network(threshold)
    else:
        network = networks.infer(tables, method=method, threshold=threshold, **options)
    facts = network.graph
    say(
        f"{len(network):,} genes, {facts['n_series']:,} series, "
        f"{facts['n_transitions']:,} transitions; {facts['score']} score; "
        f"{network.number_of_edges():,} edges"
    )
    if allowances := _allowances(facts):
        say("; ".join(allowances))
    networks.write_network(network, output)
    if probabilities:
        io.write_table(posterior.probabilities.to_dataframe().reset_index(), probabilities)
    if tree:
        io.write_tree(agglomerate(posterior.draws(samples, seed=seed)), tree)
    if true_edges is not None:
        ranked = posterior.probabilities if method == "posterior" else network
        measures = networks.evaluate(
            ranked, true_edges, threshold=facts.get("threshold"), self_edges=options["self_edges"]
        )
        say(", ".join(f"{k} {v:.3f}" for k, v in measures.items()))
    if plot:
        from eatools.plot import save_figure

        save_figure(networks.plot.network(network, truth=true_edges, seed=seed), plot)
