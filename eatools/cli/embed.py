"""``eatools embed``: map a table by t-SNE, and test how well its groups separate."""

from typing import Any

import click

from eatools import embedding
from eatools.cli._features import labelled_features, labelled_options
from eatools.cli._files import COLUMN_OR_FILE, FIGURE_FILE, TABLE_FILE, WritingCommand
from eatools.cli._inputs import table_input
from eatools.cli._missing import missing_options
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.embedding import (
    METRICS,
    PERMUTATIONS,
    compare,
    fill_missing,
    permutation_test,
    ranking,
    separation,
    tsne,
)
from eatools.io import write_table


@click.command(cls=WritingCommand)
@table_input
@click.option("--labels", type=COLUMN_OR_FILE, help="The groups to colour and test.")
@labelled_options
@missing_options
@click.option(
    "--share",
    type=float,
    multiple=True,
    help="Keep this share of features, by ANOVA on the labels.",
)
@click.option(
    "--metric",
    type=click.Choice([*METRICS, "precomputed"]),
    multiple=True,
    help="[default: euclidean]",
)
@click.option("--p", "p", type=float, help="The exponent of the minkowski metric.")
@click.option("--perplexity", type=float, multiple=True, help="[default: 15, less for few rows]")
@click.option("--standardize/--no-standardize", default=None, help="Give features variance 1.")
@click.option(
    "--compare",
    is_flag=True,
    help="Rank a grid of settings. Repeat --share, --metric or --perplexity to choose its values.",
)
@click.option(
    "--permutations",
    type=int,
    default=PERMUTATIONS,
    show_default=True,
    help="Shuffles of the labels.",
)
@seed_option("For layout and shuffles.")
@click.option("-o", "--output", type=TABLE_FILE, help="Write the map, or the ranking, as a table.")
@click.option("--scores", type=TABLE_FILE, help="Write the scores of a single map as a table.")
@click.option("--plot", type=FIGURE_FILE, help="Draw the result, as .png, .pdf or .svg.")
def command(
    data: Any,
    labels: str | None,
    missing: str | None,
    max_missing: float,
    compare: bool,
    output: str | None,
    scores: str | None,
    plot: str | None,
    **options: Any,
) -> None:
    """Map the rows of DATA by t-SNE, and test how well groups separate.

    Without --labels, prints the map. With them, prints each score beside what shuffled labels
    achieve; after --share, every shuffle is screened and mapped afresh.
    """
    reading = {name: options.pop(name) for name in ("drop", "drop_unlabelled", "transpose")}
    settings = _settings(options, labels is not None, compare, scores is not None)
    data, groups = labelled_features(
        data, labels, settings.get("metric") == "precomputed", **reading
    )
    if missing:
        data = fill_missing(data, missing, max_missing=max_missing, seed=options["seed"])
    say(f"using {data.shape[0]:,} rows and {data.shape[1]:,} columns")
    analyse = _compare if compare else _map if groups is None else _test
    result, table, text = analyse(data, groups, settings)
    if text:
        click.echo(text, err="-" in (output, scores))
    if output or not text:
        write_table(table, output or "-")
    if scores:
        write_table(result.scores, scores)
    if plot:
        from eatools.plot import save_figure

        figures = embedding.plot
        draw: Any = figures.maps if compare else figures.summary if text else figures.scatter
        save_figure(draw(result), plot)


def _settings(options: dict[str, Any], labelled: bool, compare: bool, scores: bool) -> dict:
    """Return the keywords that were given, refusing those that would be ignored."""
    settings = {name: value for name, value in options.items() if value not in (None, ())}
    if not labelled and (compare or scores or "share" in settings):
        raise click.UsageError("--share, --compare and --scores need --labels")
    if compare:
        if scores:
            raise click.UsageError("with --compare, the scores are in the table of --output")
        return settings
    for name in [name for name, value in settings.items() if isinstance(value, tuple)]:
        if len(settings[name]) > 1:
            raise click.UsageError(f"several values of --{name} need --compare")
        settings[name] = settings[name][0]
    return settings


def _map(data: Any, groups: None, settings: dict[str, Any]) -> tuple[Any, Any, str]:
    layout = tsne(data, **{name: x for name, x in settings.items() if name != "permutations"})
    return layout, layout, ""


def _test(data: Any, groups: Any, settings: dict[str, Any]) -> tuple[Any, Any, str]:
    if "share" in settings:
        result = permutation_test(data, groups, **settings)
    else:
        layout = _map(data, None, settings)[0]
        result = separation(
            layout, groups, permutations=settings["permutations"], seed=settings["seed"]
        )
    columns = {name: column.to_numpy() for name, column in result.objects.items()}
    return result, result.map.assign(**columns), repr(result)


def _compare(data: Any, groups: Any, settings: dict[str, Any]) -> tuple[Any, Any, str]:
    grid = compare(data, groups, **settings)
    table = ranking(grid)
    best = table.loc[:10, :"p_adjusted"].drop(columns="silhouette_p").reset_index()
    text = best.to_string(index=False, float_format="{:.3g}".format, na_rep="undefined")
    return grid, table, f"The best {len(best)} of {len(table)} maps\n{text}"
