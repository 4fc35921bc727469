"""``eatools prototypes``: reduce a labelled table to typical rows and informative columns."""

import warnings
from typing import Any

import click

from eatools._checks import listed
from eatools._numeric import numeric_table
from eatools.cli._features import labelled_features, labelled_options
from eatools.cli._files import (
    COLUMN_OR_FILE,
    FIGURE_FILE,
    INPUT_OR_STREAM,
    TABLE_FILE,
    WritingCommand,
)
from eatools.cli._inputs import read_data, table_options
from eatools.cli._seed import seed_option
from eatools.cli._wording import say
from eatools.io import write_table

_METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "correlation", "precomputed")


@click.command(cls=WritingCommand)
@click.argument("data", type=INPUT_OR_STREAM)
@table_options
@click.option(
    "--labels", type=COLUMN_OR_FILE, default="class", show_default=True, help="The classes."
)
@labelled_options
@click.option("--metric", type=click.Choice(_METRICS), default="euclidean", show_default=True)
@click.option(
    "--threshold", type=float, default=0.0, help="From 0 to 1; more gives more prototypes."
)
@click.option(
    "--censor/--no-censor", default=True, show_default=True, help="Remove outliers first."
)
@click.option(
    "--features",
    "n_features",
    metavar="N|cv|peak",
    help="Select features first; cv chooses how many.",
)
@click.option(
    "--standardize/--no-standardize",
    default=None,
    help="Give features variance 1.  [default: for euclidean, manhattan and chebyshev]",
)
@click.option("--folds", type=click.IntRange(2), metavar="N", help="Cross-validate every step.")
@seed_option("For the folds.")
@click.option(
    "--assign", type=INPUT_OR_STREAM, metavar="NEW", help="Classify the objects of this table."
)
@click.option(
    "-o", "--output", type=TABLE_FILE, default="-", help="Write the result, not print it."
)
@click.option("--objects", type=TABLE_FILE, help="Write every object's role and prototype.")
@click.option("--selected", type=TABLE_FILE, help="Write the selected features.")
@click.option("--plot", type=FIGURE_FILE, help="Draw prototypes and removed objects.")
@click.option(
    "--quality-plot", type=FIGURE_FILE, help="Draw quality against the number of features."
)
def command(data: str, table_options: dict[str, Any], **options: Any) -> None:
    """Find the typical rows of each class in DATA, by rival similarity.

    Prints the prototypes with the sizes of their clusters or, with --assign, the classes of new
    objects. A summary goes to standard error.
    """
    _check_options(options)
    model = _pipeline(options)
    reading = {name: options[name] for name in ("drop", "drop_unlabelled", "transpose")}
    table, precomputed = read_data(data, table_options), options["metric"] == "precomputed"
    table, labels = labelled_features(table, options["labels"], precomputed, **reading)
    new = options["assign"] and _new_objects(table, table_options, options)
    model.fit(table, labels)
    if options["folds"]:
        _cross_validate(model, table, labels, options)
    _summarize(model, table)
    result = model[-1].assign(_reduced(model, new)) if options["assign"] else model[-1].prototypes_
    _write(model, table, result, options)


def _check_options(options: dict[str, Any]) -> None:
    if not options["n_features"] and (options["selected"] or options["quality_plot"]):
        raise click.UsageError("--selected and --quality-plot need --features")
    if options["metric"] == "precomputed" and (options["n_features"] or options["standardize"]):
        raise click.UsageError("--features and --standardize need features, not a dissimilarity")


def _pipeline(options: dict[str, Any]) -> Any:
    from eatools import fris  # first, for its message if scikit-learn is missing

    # isort: split
    from sklearn.pipeline import make_pipeline

    steps, wanted = [], options["n_features"]
    scale = "auto" if options["standardize"] is None else options["standardize"]
    if wanted:
        if not (wanted in ("cv", "peak") or wanted.isdecimal()):
            raise click.UsageError(f"--features must be a number, cv or peak, not {wanted!r}")
        size = int(wanted) if wanted.isdecimal() else wanted
        metric = "manhattan" if options["metric"] == "manhattan" else "euclidean"
        steps.append(
            fris.GradSelector(size, metric=metric, standardize=bool(scale), seed=options["seed"])
        )
    settings = {name: options[name] for name in ("metric", "threshold", "censor")}
    stolp = fris.StolpClassifier(**settings, standardize=scale)
    return make_pipeline(*steps, stolp).set_output(transform="pandas")


def _new_objects(table: Any, table_options: dict[str, Any], options: dict[str, Any]) -> Any:
    new = read_data(options["assign"], table_options)
    new = new.T if options["transpose"] else new
    if absent := list(table.columns.difference(new.columns)):
        raise ValueError(f"{options['assign']} lacks the columns {listed(absent)}")
    return numeric_table(new[table.columns], options["assign"])


def _reduced(model: Any, table: Any) -> Any:
    return model[:-1].transform(table) if len(model) > 1 else table


def _cross_validate(model: Any, table: Any, labels: Any, options: dict[str, Any]) -> None:
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    folds = StratifiedKFold(options["folds"], shuffle=True, random_state=options["seed"])
    with warnings.catch_warnings():  # the full fit has said this already, with the rows' names
        warnings.filterwarnings("ignore", "objects .* identical|only one object")
        right = cross_val_predict(model, table.to_numpy(), labels, cv=folds) == labels
    say(f"accuracy {right.mean():.1%} in {options['folds']}-fold cross-validation")


def _summarize(model: Any, table: Any) -> None:
    stolp = model[-1]
    if selector := model.named_steps.get("gradselector"):
        chosen = selector.features_
        say(f"selected {len(chosen):,} of {table.shape[1]:,} features: {listed(chosen, 20)}")
    if stolp.censor_:
        say(f"removed as outliers: {listed(stolp.censor_.removed_, 20) or 'none'}")
    found = f"{len(stolp.prototypes_):,} prototypes"
    say(f"{found} for {len(table):,} objects in {len(stolp.classes_):,} classes")


def _write(model: Any, table: Any, result: Any, options: dict[str, Any]) -> None:
    from eatools import fris

    stolp, selector = model[-1], model.named_steps.get("gradselector")
    write_table(result.rename_axis("object"), options["output"])
    if options["objects"]:
        write_table(stolp.objects_.rename_axis("object"), options["objects"])
    if options["selected"]:
        scores = selector.scores_[selector.get_support()].sort_values(ascending=False)
        write_table(scores.rename_axis("feature"), options["selected"])
    if options["plot"] or options["quality_plot"]:
        from eatools.plot import save_figure

        if options["plot"]:
            save_figure(fris.plot.prototypes(stolp, _reduced(model, table)), options["plot"])
        if options["quality_plot"]:
            save_figure(fris.plot.selection(selector), options["quality_plot"])
