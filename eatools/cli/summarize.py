"""``eatools summarize``: from a file of clusterings to labels, certainty and a report."""

from pathlib import Path
from typing import Any

import click

from eatools.cli._files import draw_without_display, input_files
from eatools.cli._inputs import sample_input
from eatools.cli._wording import say
from eatools.cli.tree import method_option
from eatools.estimate import LOSSES
from eatools.report import summarize
from eatools.report.folder import REPORT, check_folder, earlier_files, file_names


@click.command(
    "summarize",
    short_help="Estimate the clusters, say how sure they are, and write a report.",
    context_settings={"show_default": True},
)
@sample_input
@method_option
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    help="Write report.html, CSV tables, the tree and the figures into this folder.",
)
@click.option("--loss", type=click.Choice(LOSSES), default="vi", help="What to minimise.")
@click.option(
    "--split-cost",
    "a",
    type=click.FloatRange(0, 2),
    default=1.0,
    help="For vi and binder: above 1 gives fewer clusters, below 1 more.",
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
@click.option("--title", help="The report's heading.")
@click.option(
    "--figure-format",
    type=click.Choice(("png", "pdf", "svg")),
    default="png",
    help="For the figures' own files.",
)
@click.option(
    "--table-format",
    type=click.Choice(("csv", "tsv", "xlsx")),
    default="csv",
    help="xlsx stops a spreadsheet from turning names such as SEPT2 into dates.",
)
@click.option(
    "--overwrite",
    is_flag=True,
    help="Also replace files in DIR that were edited, or that no report wrote.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="For anything random.")
def command(
    z: Any,
    folder: str | None,
    title: str | None,
    figure_format: str,
    table_format: str,
    overwrite: bool,
    **options: Any,
) -> None:
    """Say which clusters INPUT holds, how sure they are, and whether the chains agreed.

    INPUT is a table of cluster labels with a row for each sample and a column for each element.
    Several files are several chains. The summary is printed; -o also writes it as files.

    \b
    Examples:
      eatools summarize draws.csv -o results
      eatools summarize chain*.csv --variable z --burn-in 500 -o results --bootstrap 100
    """
    if options["a"] != 1 and options["loss"] not in ("vi", "binder"):
        raise click.UsageError("--split-cost applies to --loss vi and --loss binder only")
    if folder is not None:
        draw_without_display()
        path, names = Path(folder).expanduser(), file_names(figure_format, table_format)
        _protect_inputs([path / name for name in (*names, *earlier_files(path))])
        check_folder(folder, names, overwrite)
    summary = summarize(z, **options)
    click.echo(summary)
    if folder is not None:
        files = summary.write(
            folder,
            title=title,
            figure_format=figure_format,
            table_format=table_format,
            overwrite=overwrite,
        )
        say(f"wrote {Path(folder, REPORT)} and {len(files) - 1} more files")


def _protect_inputs(outputs: list[Path]) -> None:
    for _, name in input_files(click.get_current_context()):
        if any(path.exists() and path.samefile(name) for path in outputs):
            raise click.UsageError(f"the report would replace its input {name}; use another folder")
