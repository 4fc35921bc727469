"""The types of options that name files, and the check that no output replaces another file."""

import os
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any

import click

from eatools._atomic import check_writable, together
from eatools.io import check_table_path, check_tree_path

STREAM = "-"


class _ColumnOrFile(click.types.StringParamType):
    name = "column|file"


class OutputFile(click.types.StringParamType):
    """A file to write. ``check`` raises if that could not be done."""

    name = "file"

    def __init__(self, check: Callable[[str], object]) -> None:
        self.check = check


def _prepare_figure(path: str) -> None:
    from eatools.plot import check_figure_path

    check_figure_path(path)
    draw_without_display()


def is_page(path: str) -> bool:
    """Say whether a path names an HTML page."""
    return Path(path).suffix.lower() in (".html", ".htm")


def _prepare_figure_or_page(path: str) -> None:
    if not is_page(path):
        return _prepare_figure(path)
    check_writable(path)
    return draw_without_display()


def draw_without_display() -> None:
    """Keep matplotlib from looking for a window system, since figures only go to files."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")


INPUT_FILE = click.Path(exists=True, dir_okay=False)
INPUT_OR_STREAM = click.Path(exists=True, dir_okay=False, allow_dash=True)
COLUMN_OR_FILE = _ColumnOrFile()
TABLE_FILE = OutputFile(check_table_path)
TREE_FILE = OutputFile(check_tree_path)
FIGURE_FILE = OutputFile(_prepare_figure)
FIGURE_OR_PAGE_FILE = OutputFile(_prepare_figure_or_page)


class WritingCommand(click.Command):
    """Checks every :class:`OutputFile` before anything is read, so that a slip fails early.

    The files appear together when the command ends, so a failure cannot mix old and new results.
    """

    def invoke(self, ctx: click.Context) -> Any:
        taken = {_identity(path): name for name, path in input_files(ctx)}
        outputs = []
        for name, kind, path in _paths(ctx):
            if isinstance(kind, OutputFile):
                if (file := _identity(path)) in taken:
                    raise click.UsageError(
                        f"{path} is named twice: {name} names the {taken[file]} file; "
                        "give each output a file of its own"
                    )
                taken[file] = name
                kind.check(path)
                outputs.append(path)
        with together(path for path in outputs if path != STREAM):
            return super().invoke(ctx)


def input_files(context: click.Context) -> list[tuple[str, str]]:
    """List the files that a command reads, each after the name of its argument or option."""
    return [
        (name, path)
        for name, kind, path in _paths(context)
        if kind in (INPUT_FILE, INPUT_OR_STREAM, COLUMN_OR_FILE)
        and path != STREAM
        and os.path.isfile(os.path.expanduser(path))
    ]


def _paths(context: click.Context) -> Iterator[tuple[str, click.ParamType, str]]:
    for parameter in context.command.params:
        name = parameter.human_readable_name.rstrip(".")
        if isinstance(parameter, click.Option):
            name = max(parameter.opts, key=len)
        given = context.params.get(parameter.name or "")
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(value, str):
                yield name, parameter.type, value


def _identity(path: str) -> Hashable:
    """Give all names of one file the same key, be they links or differ in case."""
    file = Path(path).expanduser()
    if path == STREAM or not file.exists():
        return path if path == STREAM else file.resolve()
    status = file.stat()
    return status.st_dev, status.st_ino
