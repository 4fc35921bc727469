"""``eatools consensus``: from a table of data to its number of clusters, labels and a report."""

from typing import Any

import click
import numpy as np
import pandas as pd

from eatools._checks import counted
from eatools.cli._features import drop_option, features
from eatools.cli._inputs import table_input
from eatools.cli._missing import missing_options
from eatools.cli._report import ReportFolder, report_output
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.embedding import fill_missing
from eatools.models import METHODS, METRICS
from eatools.resampling import FIGURES, TABLES, USUAL_LARGEST_K, consensus

_SHARE = click.FloatRange(0, 1, min_open=True)


@click.command("consensus", context_settings={"show_default": True})
@report_output(FIGURES, TABLES)
@drop_option
@click.option("--transpose", is_flag=True, help="Cluster the columns, as of a gene x sample table.")
@click.option(
    "--log-floor",
    type=click.FloatRange(0, min_open=True),
    metavar="X",
    help="Raise values below X to X, then take logarithms: for intensities and counts.",
)
@missing_options
@click.option(
    "--most-variable",
    type=click.IntRange(1),
    metavar="N",
    help="Keep the N features of greatest variance, after the steps above.",
)
@click.option("--standardize", is_flag=True, help="Scale features with different units alike.")
@click.option(
    "-k",
    "--clusters",
    type=click.IntRange(1),
    metavar="K",
    help="Give the labels and report for this many clusters, whatever number is found.",
)
@click.option(
    "--max-clusters",
    type=click.IntRange(2),
    metavar="K",
    help="The largest k to try.  [default: 8, or up to 32 if the data ask for more]",
)
@click.option("--method", type=click.Choice(METHODS), default="ward", help="How a run clusters.")
@click.option("--metric", type=click.Choice(METRICS), default="euclidean", help="The distance.")
@click.option("--runs", type=click.IntRange(10), default=100, metavar="N", help="Subsets to draw.")
@click.option("--share", type=_SHARE, default=0.8, metavar="X", help="Of the elements, in a run.")
@click.option("--column-share", type=_SHARE, default=1.0, metavar="X", help="Of the features.")
@click.option(
    "--min-size",
    type=click.IntRange(3),
    metavar="N",
    help="Smaller groups are outliers.  [default: half the square root of the rows]",
)
@click.option(
    "--references", type=click.IntRange(5), default=20, metavar="N", help="Tables to compare with."
)
@seed_option()
@table_input
def command(
    data: pd.DataFrame,
    report: ReportFolder,
    drop: tuple[str, ...],
    transpose: bool,
    log_floor: float | None,
    missing: str | None,
    max_missing: float,
    most_variable: int | None,
    clusters: int | None,
    **options: Any,
) -> None:
    """Find how many clusters the rows of DATA form, or that they form none.

    Random subsets of the rows are clustered at each k, and compared with reference data that have
    no clusters. Columns named 'class' or 'id' are left out. The answer is printed; -o also writes
    the labels for every k, figures and a report.

    \b
    Examples:
      eatools consensus tumours.csv --log-floor 100 --most-variable 1000 -o results
      eatools consensus genes_by_samples.tsv --transpose --metric correlation -k 4 -o results
    """
    data = features(data, drop, "or name the rows by one with --name-column", transpose)
    if log_floor is not None:
        data = np.log2(data.clip(lower=log_floor))
    if missing:
        data = fill_missing(data, missing, max_missing=max_missing, seed=options["seed"])
    elif gaps := int(data.isna().to_numpy().sum()):
        raise ValueError(f"the table has {counted(gaps, 'missing value')}; see --missing")
    if most_variable is not None:
        data = data.iloc[:, np.sort(np.argsort(-data.to_numpy().var(axis=0))[:most_variable])]
    if clusters is not None and clusters > (options["max_clusters"] or USUAL_LARGEST_K):
        if options["max_clusters"] is not None:
            raise click.UsageError("--clusters is above --max-clusters")
        options["max_clusters"] = clusters
    rows = counted(len(data), "column" if transpose else "row")
    say(f"clustering {rows} by {counted(data.shape[1], 'feature')}")
    result = consensus(data, **options)
    result = result if clusters is None else result.at(clusters)
    click.echo(result)
    report.write(result)
