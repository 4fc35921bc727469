"""The arguments and options by which commands read their input."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from eatools import io
from eatools._checks import counted
from eatools.cli._files import COLUMN_OR_FILE, INPUT_OR_STREAM
from eatools.cli._wording import reworded, say
from eatools.io import from_anndata, from_posterior, is_saved, load, read_table, read_weights
from eatools.samples import MISSING, READING, concat, thinned

Command = Callable[..., Any]

_ENDINGS = {".nc": "netcdf", ".nc4": "netcdf", ".netcdf": "netcdf", ".h5ad": "h5ad"}

# Each option is stored under the keyword that it is passed as. None means "not given".
_TABLE_OPTIONS = {
    "header": click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    "index": click.option(
        "--row-names/--no-row-names",
        "index",
        default=None,
        help="Whether the first column names the rows.",
    ),
    "name_column": click.option(
        "--name-column", metavar="NAME", help="The column that names the rows, if not the first."
    ),
    "sep": click.option("--sep", metavar="CHAR", help="The separator, or 'tab' or 'space'."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    "skip": click.option(
        "--skip", type=click.IntRange(0), metavar="N", help="Lines to ignore at the top."
    ),
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet of an Excel file."),
    "encoding": click.option("--encoding", metavar="NAME", help="The text encoding, as cp1250."),
    "na_values": click.option(
        "--na", "na_values", metavar="TEXT", multiple=True, help="One more mark of a missing value."
    ),
}
_SAMPLE_OPTIONS = {
    "format": click.option(
        "--format",
        type=click.Choice(["labels", "blocks", "membership", "gmt", "netcdf", "h5ad"]),
        help="What INPUT holds.  [default: labels, or as a name in .gmt, .nc or .h5ad says]",
    ),
    "elements": click.option(
        "--elements",
        metavar="rows|columns",
        help="Where the elements are. For blocks and GMT, 'sets' compares the sets and not their "
        "members; for a posterior, name their dimension.",
    ),
    "columns": click.option(
        "--columns",
        metavar="PATTERN",
        multiple=True,
        help="The columns to read, as 'res.*'. May be repeated.",
    ),
    "variable": click.option("--variable", metavar="NAME", help="The sampler's variable, as z."),
    "descriptions": click.option(
        "--descriptions/--no-descriptions",
        default=None,
        help="Whether the second cell on each line of a GMT file is a description.",
    ),
    "burn_in": click.option(
        "--burn-in", type=click.IntRange(0), metavar="N", help="Drop N samples from each chain."
    ),
    "thin": click.option(
        "--thin", type=click.IntRange(1), metavar="N", help="Keep one sample in N."
    ),
    "noise": click.option(
        "--noise",
        metavar="LABEL",
        help="The label of unclustered elements, as -1; 'none' if -1 is an ordinary label.",
    ),
    "missing": click.option(
        "--missing", type=click.Choice(MISSING), help="What a missing label means."
    ),
    "as_text": click.option(
        "--as-text", is_flag=True, default=None, help="Take labels as written, even NA and 1.0."
    ),
    "weights": click.option(
        "--weights", type=COLUMN_OR_FILE, help="A weight for each sample of labels."
    ),
    "counts": click.option(
        "--counts/--no-counts",
        default=None,
        help="Keep how often an element occurs in a block, or only whether it does.",
    ),
    "recurrence_base": click.option(
        "--recurrence-base", type=float, metavar="R", help="What counts are divided by."
    ),
    "blocks_as_samples": click.option(
        "--blocks-as-samples",
        is_flag=True,
        default=None,
        help="Treat each block as a sample of its own, as REBUS does.",
    ),
    "block_weights": click.option(
        "--block-weights", type=INPUT_OR_STREAM, metavar="FILE", help="A weight for each block."
    ),
    "element_weights": click.option(
        "--element-weights",
        type=INPUT_OR_STREAM,
        metavar="FILE",
        help="A number for each name in a block.",
    ),
}


def _with_options(command: Command, options: dict[str, Any]) -> Command:
    """List the options after the command's own in its help."""
    own = command.__dict__.pop("__click_params__", [])
    for option in reversed(options.values()):
        command = option(command)
    command.__dict__["__click_params__"] += own
    return command


def _given(arguments: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Remove the options from a command's arguments, and return those that were given."""
    values = {name: arguments.pop(name) for name in options}
    given = {name: value for name, value in values.items() if value not in (None, ())}
    if "name_column" in given:
        given["index"] = given.pop("name_column")
    return given


def table_options(command: Command) -> Command:
    """Give a command ``table_options``, a dict of keywords for ``read_table``."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        options = _given(arguments, _TABLE_OPTIONS)
        return command(table_options=options, **arguments)

    return _with_options(reworded(wrapper), _TABLE_OPTIONS)


def read_data(path: str, options: dict[str, Any]) -> Any:
    """Read a table of data, and say if anything in it was left out."""
    data = read_table(path, **options)
    if READING in data.attrs:
        shape = f"{counted(len(data), 'row')} of {counted(data.shape[1], 'column')}"
        say(f"read {shape}; {data.attrs[READING]}")
    return data


def table_input(command: Command) -> Command:
    """Give a command ``data``, the DataFrame that its argument DATA holds."""

    @functools.wraps(command)
    def wrapper(data: str, table_options: dict[str, Any], **arguments: Any) -> Any:
        return command(data=read_data(data, table_options), **arguments)

    return click.argument("data", type=INPUT_OR_STREAM)(table_options(wrapper))


def sample_input(command: Command) -> Command:
    """Give a command ``z``, the sample array that its arguments INPUT... hold."""

    @functools.wraps(command)
    def wrapper(inputs: tuple[str, ...], **arguments: Any) -> Any:
        options = _given(arguments, _SAMPLE_OPTIONS | _TABLE_OPTIONS)
        z = _read_samples(list(inputs), options, arguments.get("seed"))
        say("; ".join([f"read {_described(z)}", *filter(None, [z.attrs.get(READING)])]))
        return command(z=z, **arguments)

    with_options = _with_options(reworded(wrapper), _SAMPLE_OPTIONS | _TABLE_OPTIONS)
    files = click.argument(
        "inputs", metavar="INPUT...", type=INPUT_OR_STREAM, nargs=-1, required=True
    )
    return files(with_options)


def _format_of(path: str) -> str:
    if re.search(r"\.gmt(\.\w+)?$", path, re.I):
        return "gmt"
    return _ENDINGS.get(Path(path).suffix.lower(), "labels")


def _read_samples(paths: list[str], options: dict[str, Any], seed: int | None) -> Any:
    formats = {options.pop("format")} if "format" in options else set(map(_format_of, paths))
    if len(formats) > 1:
        raise click.UsageError(f"the inputs are of several formats: {', '.join(sorted(formats))}")
    (kind,) = formats
    if "noise" in options:
        options["noise"] = _label(options["noise"])
    if kind in ("netcdf", "h5ad") and "-" in paths:
        raise click.UsageError(f"{kind} cannot be read from standard input")
    if kind == "h5ad":
        if options.get("elements") == "rows":  # as the cells always are
            del options["elements"]
        _check_options(options, _keywords(from_anndata), kind)
        return from_anndata(paths, **options)
    if kind == "netcdf":
        return _read_netcdf(paths, options, seed)
    if kind in ("blocks", "gmt"):
        _check_options(options, _keywords(io.read_blocks), kind)
        return io.read_blocks(paths, gmt=kind == "gmt" or None, **options)
    reader: Command = io.read_labels if kind == "labels" else io.read_membership
    _check_options(options, _keywords(reader) | set(_TABLE_OPTIONS), kind)
    if "block_weights" in options:
        options["block_weights"] = read_weights(options["block_weights"])
    return reader(paths, **options)


def _read_netcdf(paths: list[str], options: dict[str, Any], seed: int | None) -> Any:
    parts = []
    for path in paths:
        if is_saved(path):
            _check_options(
                options,
                {"burn_in", "thin", *["missing"] * (len(paths) > 1)},
                "a saved sample array",
            )
            parts.append(thinned(load(path), options.get("burn_in", 0), options.get("thin", 1)))
        else:
            _check_options(options, _keywords(from_posterior), "a posterior")
            parts.append(from_posterior(path, seed=(seed or 0) + len(parts), **options))
    if len(parts) == 1:
        return parts[0]
    missing = options.get("missing")
    return concat(
        parts,
        as_chains=not any("chain" in z.coords for z in parts),
        missing=missing if missing in ("unobserved", "absent") else None,
    )


def _keywords(function: Command) -> set[str]:
    return set(inspect.signature(function).parameters)


def _check_options(options: dict[str, Any], usable: set[str], kind: str) -> None:
    """Refuse an option that would otherwise be ignored."""
    for parameter in click.get_current_context().command.params:
        if parameter.name in options.keys() - usable:
            raise click.UsageError(f"{parameter.opts[0]} does not apply to {kind}; see --format")


def _label(text: str) -> int | str | None:
    if text.lower() == "none":
        return None
    return int(text) if re.fullmatch(r"-?(0|[1-9]\d*)", text) else text


def _described(z: Any) -> str:
    text = f"{counted(z.sizes['sample'], 'sample')} of {counted(z.sizes['element'], 'element')}"
    first, last = map(str, z.get_index("element")[[0, -1]])
    if (stem := re.match(r".+?[.\[](?=\d)", first)) and last.startswith(stem[0]):
        text += f" ({first} to {last})"  # which of a sampler's variables was read
    if "chain" in z.coords and (chains := len(set(z["chain"].values.ravel().tolist()))) > 1:
        return f"{text}, in {chains:,} chains"
    return f"{text}, in {counted(z.sizes['block'], 'block')}" if z.sizes["sample"] == 1 else text
