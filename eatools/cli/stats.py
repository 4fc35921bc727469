"""``eatools stats``: print or save the statistics of a file of clusterings."""

from typing import Any

import click

from eatools import stats
from eatools.cli._files import TABLE_FILE, WritingCommand
from eatools.cli._inputs import sample_input
from eatools.io import write_table
from eatools.stats import as_table

_STATISTICS = (
    "block-sizes",
    "n-blocks",
    "size-distribution",
    "cumulative-statistic",
    "cuot",
    "per-element-information",
    "entropy",
    "entropy-sequence",
    "entropy-order",
    "subset-occurrence",
    "pairwise-occurrence",
    "pairwise-entropy",
)


@click.command("stats", WritingCommand, short_help="Print or save statistics of the clusterings.")
@click.option(
    "-s",
    "--statistic",
    type=click.Choice(_STATISTICS),
    metavar="NAME",
    help=f"Give this as a table, instead of the overview: {', '.join(_STATISTICS)}.",
)
@click.option(
    "--subset",
    metavar="NAMES",
    multiple=True,
    help="Use only these elements, in this order. Separate them by commas, or repeat the option.",
)
@click.option("--per-sample", is_flag=True, help="Give each sample's values, not their mean.")
@click.option(
    "-o",
    "--output",
    type=TABLE_FILE,
    help="Save the table as .csv, .tsv, .xlsx or .parquet.  [default: standard output]",
)
@sample_input
def command(
    z: Any, statistic: str | None, subset: tuple[str, ...], per_sample: bool, output: str | None
) -> None:
    """Print or save statistics of the clusterings in INPUT.

    The overview shows how the number of blocks, the number of singletons, the size of the
    largest block and the entropy vary over the samples. Entropies are in nats.

    \b
    Examples:
      eatools stats labels.csv
      eatools stats labels.csv -s pairwise-occurrence -o together.csv
      eatools stats labels.csv -s entropy --subset GAL1,GAL7,GAL10
    """
    if subset:
        z = stats.project(z, _element_names(z, subset))
    if statistic is None:
        table = stats.describe(z, per_sample=per_sample)
        if output is None and not per_sample:
            table = table.rename(index={"entropy": "entropy (nats)"}).rename_axis(None)
            click.echo(table.to_string(float_format=lambda x: f"{round(x, 6):.10g}"))
            return
    else:
        table = _table(z, statistic, bool(subset), per_sample)
    write_table(table, output or "-", index=any(table.index.names))


def _table(z: Any, statistic: str, has_subset: bool, per_sample: bool) -> Any:
    if statistic == "entropy-order":
        if per_sample:
            raise click.UsageError("--per-sample does not apply to entropy-order")
        return as_table(stats.entropy_order(z))[["element", "entropy"]]
    if statistic == "subset-occurrence":
        if not has_subset:
            raise click.UsageError("subset-occurrence needs --subset")
        return as_table(stats.subset_occurrence(z, z["element"], per_sample=per_sample))
    return as_table(getattr(stats, statistic.replace("-", "_"))(z, per_sample=per_sample))


def _element_names(z: Any, values: tuple[str, ...]) -> list[Any]:
    """Match typed names to elements, which may be numbers or contain commas."""
    known = {str(name): name for name in z.get_index("element")}
    typed = [part for value in values for part in ([value] if value in known else value.split(","))]
    return [known.get(name, known.get(name.strip(), name)) for name in typed]
