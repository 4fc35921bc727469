"""``eatools summarize``: from a file of clusterings to labels, certainty and a report."""

from typing import Any

import click

from eatools.cli._inputs import sample_input
from eatools.cli._report import ReportFolder, report_output
from eatools.cli._seed import seed_option
from eatools.cli.tree import method_option
from eatools.estimate import LOSSES
from eatools.report import FIGURES, TABLES, summarize


@click.command(
    "summarize",
    short_help="Estimate the clusters, say how sure they are, and write a report.",
    context_settings={"show_default": True},
)
@report_output(FIGURES, TABLES)
@sample_input
@method_option
@click.option(
    "--loss",
    type=click.Choice((*LOSSES, "faro")),
    help="What to minimise.  [default: vi, or faro for feature allocations]",
)
@click.option(
    "--split-cost",
    "a",
    type=click.FloatRange(0, 2),
    default=1.0,
    help="For vi, binder and faro: above 1 gives fewer clusters, below 1 more.",
)
@click.option("--max-clusters", type=click.IntRange(1), metavar="K", help="A cap on clusters.")
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.95,
    help="For the credible ball and the confident core.",
)
@click.option(
    "--bootstrap",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Give each clade its support among N resampled trees.",
)
@seed_option()
def command(z: Any, report: ReportFolder, **options: Any) -> None:
    """Say which clusters INPUT holds, and whether to believe them.

    INPUT is a table of cluster labels with a row for each sample and a column for each element.
    Several files are several chains. The summary is printed; -o also writes it as files.

    \b
    Examples:
      eatools summarize draws.csv -o results
      eatools summarize chain*.csv --variable z --burn-in 500 -o results --bootstrap 100
    """
    if options["a"] != 1 and options["loss"] not in (None, "vi", "binder", "faro"):
        raise click.UsageError("--split-cost applies to --loss vi, binder and faro only")
    summary = summarize(z, **options)
    click.echo(summary)
    report.write(summary)
