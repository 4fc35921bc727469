"""``eatools sample``: draw clusterings of a data table."""

from pathlib import Path
from typing import Any

import click
import pandas as pd
import xarray as xr

from eatools import io
from eatools._atomic import check_writable
from eatools._checks import import_extra, listed
from eatools._numeric import text_columns
from eatools.cli._features import drop_option, features
from eatools.cli._files import OutputFile, WritingCommand
from eatools.cli._inputs import table_input
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.io import check_table_path
from eatools.models import sample_mixture
from eatools.samples import to_labels

_MANY_COLUMNS = 50  # the sampler's defaults are tested up to here


def _count(name: str, default: int | None, text: str, least: int = 1) -> Any:
    return click.option(
        name, type=click.IntRange(least), default=default, show_default=True, metavar="N", help=text
    )


def _number(name: str, text: str, default: float | None = None) -> Any:
    return click.option(
        name, type=float, default=default, show_default=True, metavar="X", help=text
    )


def is_netcdf(path: str) -> bool:
    return Path(path).suffix.lower() == ".nc"


def _check_output(path: str) -> None:
    if is_netcdf(path):
        check_writable(path)
        import_extra("h5netcdf", "netcdf", "writing a netCDF file")
    else:
        check_table_path(path)


@click.command(cls=WritingCommand)
@click.option(
    "-o",
    "--output",
    default="-",
    type=OutputFile(_check_output),
    help="Write the draws here: .csv, .tsv, .csv.gz, .parquet or .nc.  [default: standard output]",
)
@drop_option
@_count("--samples", 1000, "Draws, over all chains.")
@_count("--chains", 4, "Chains, run in parallel.")
@_count("--burn-in", 200, "Sweeps that each chain discards.", least=0)
@_count("--thin", None, "Keep one sweep in N.  [default: 5, less on large tables]")
@_count("--split-merge", 3, "Split-merge proposals per sweep.", least=0)
@seed_option("The same seed gives the same draws.")
@_count("--components", None, "Cluster the first N principal components.")
@click.option(
    "--model",
    type=click.Choice(["niw", "known-variance"]),
    default="niw",
    show_default=True,
    help="A covariance for each cluster, or one for all.",
)
@_number("--alpha", "The concentration; more gives more clusters.", 1.0)
@_number("--discount", "The Pitman-Yor discount, from 0 to below 1.", 0.0)
@click.option(
    "--alpha-prior", type=(float, float), metavar="SHAPE RATE", help="A gamma prior on alpha."
)
@_number("--variance", "The variance within a cluster.  [default: fitted]")
@_number("--mean", "The prior mean of cluster means.  [default: each column's median]")
@_number("--mean-variance", "For known-variance: the variance of cluster means.")
@_number("--kappa", "Variance within a cluster over that of its mean.  [default: fitted]")
@_number("--dof", "For niw: how alike the clusters' covariances are.  [default: fitted]")
@_number("--category-prior", "The weight of each category; less gives purer clusters.", 1.0)
@table_input
def command(data: pd.DataFrame, output: str, drop: tuple[str, ...], **options: Any) -> None:
    """Draw clusterings of the rows of DATA from a mixture model.

    DATA has one row per element and columns of numbers, in any units, or of categories. Columns
    named 'class' or 'id' are left out. 'eatools tree' and 'eatools summarize' read the draws as
    they are; 'eatools predict' needs them in a .nc file.
    """
    data = features(data, drop, None)
    say(f"clustering {len(data):,} rows by the columns {listed(data.columns)}")
    if text := text_columns(data):
        say(f"the text in {listed(text)} counts as categories; leave known groups out with --drop")
    z = sample_mixture(data, **options)
    if data.shape[1] > _MANY_COLUMNS and options["components"] is None:
        say(
            f"note: with {data.shape[1]:,} columns the draws tend to be overconfident;"
            " average any replicates, or try --components 10"
        )
    if is_netcdf(output):
        io.save(z, output)
    else:
        io.write_table(_draws(z), output)
    where = "" if output == "-" else f" to {output}"
    say(f"wrote {z.sizes['sample']:,} draws{where}")


def _draws(z: xr.DataArray) -> pd.DataFrame:
    """Lay out the labels after the chain and draw numbers."""
    table = to_labels(z).reset_index(drop=True)
    for name in ("draw", "chain"):
        table.insert(0, name, z[name].values, allow_duplicates=True)
    return table
