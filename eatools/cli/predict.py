"""``eatools predict``: assign new rows to the clusters of a sampled mixture."""

from typing import Any

import click

from eatools import io
from eatools._checks import counted
from eatools.cli._features import features, labels_of
from eatools.cli._files import (
    COLUMN_OR_FILE,
    INPUT_FILE,
    INPUT_OR_STREAM,
    TABLE_FILE,
    WritingCommand,
)
from eatools.cli._inputs import read_data, table_options
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.cli.sample import is_netcdf
from eatools.estimate import predict


@click.command(cls=WritingCommand)
@click.argument("draws", type=INPUT_FILE)
@click.argument("data", type=INPUT_FILE)
@click.argument("new", type=INPUT_OR_STREAM)
@click.option(
    "-o",
    "--output",
    default="-",
    type=TABLE_FILE,
    help="Write the probabilities here.  [default: standard output]",
)
@click.option(
    "--labels",
    type=COLUMN_OR_FILE,
    help="The clusters to report, for the rows of DATA.  [default: the point estimate]",
)
@click.option(
    "--drop", metavar="COLUMN", multiple=True, help="Leave a column of NEW out. May be repeated."
)
@seed_option("As in 'eatools summarize', so that the clusters have the same numbers.")
@table_options
def command(
    draws: str,
    data: str,
    new: str,
    output: str,
    labels: str | None,
    drop: tuple[str, ...],
    seed: int,
    table_options: dict[str, Any],
) -> None:
    """Give each row of NEW its probability of each cluster, and of a new one.

    DRAWS is the file that 'eatools sample DATA -o DRAWS.nc' wrote. NEW has the columns that were
    clustered. The column 'cluster' of the result is the most probable one.
    """
    if not (is_netcdf(draws) and io.is_saved(draws)):
        raise ValueError(
            f"{draws} carries no model to predict from; only a netCDF file does, as written by "
            "'eatools sample DATA -o draws.nc'. For another sampler's draws, call eatools.assign "
            "in Python"
        )
    z, fitted = io.load(draws), read_data(data, table_options)
    clusters = None if labels is None else labels_of(fitted, labels)
    rows = features(read_data(new, table_options), drop, None)
    if rows.index.name in fitted.columns:  # in a short file, categories look like row names
        rows = rows.reset_index()
    table = predict(z, fitted, rows, clusters, seed=seed)
    best = table.idxmax(axis=1)
    table = table.round(6).add_prefix("p_")
    table.insert(0, "cluster", best.astype(str).to_numpy())
    io.write_table(table, output)
    say(f"predicted {counted(len(table), 'row')}" + ("" if output == "-" else f"; wrote {output}"))
