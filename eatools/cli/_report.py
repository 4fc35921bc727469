"""The options that say where a command writes its report, and in what form."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from eatools.cli._files import draw_without_display, input_files
from eatools.cli._wording import say
from eatools.report import (
    FIGURE_FORMATS,
    REPORT,
    TABLE_FORMATS,
    check_folder,
    earlier_files,
    file_names,
)

_OPTIONS = (
    click.option(
        "-o",
        "--output",
        "folder",
        metavar="DIR",
        help="Write report.html, with its tables and figures, into this folder.",
    ),
    click.option("--title", help="The report's heading."),
    click.option(
        "--figure-format",
        type=click.Choice(FIGURE_FORMATS),
        default="png",
        help="For the figures' own files.",
    ),
    click.option(
        "--table-format",
        type=click.Choice(TABLE_FORMATS),
        default="csv",
        help="xlsx stops a spreadsheet from turning names such as SEPT2 into dates.",
    ),
    click.option(
        "--overwrite",
        is_flag=True,
        help="Also replace files in DIR that were edited, or that no report wrote.",
    ),
)


@dataclass(frozen=True)
class ReportFolder:
    """What the options ask for."""

    folder: str | None
    title: str | None
    figure_format: str
    table_format: str
    overwrite: bool

    def check(self, figures: Iterable[str], tables: Iterable[str]) -> None:
        """Refuse, before any long work, a folder that these files could not go into."""
        if self.folder is None:
            return
        draw_without_display()
        path = Path(self.folder).expanduser()
        names = file_names(figures, tables, self.figure_format, self.table_format)
        outputs = [path / name for name in (*names, *earlier_files(path))]
        for _, name in input_files(click.get_current_context()):
            if any(output.exists() and output.samefile(name) for output in outputs):
                raise click.UsageError(
                    f"the report would replace its input {name}; use another folder"
                )
        check_folder(self.folder, names, self.overwrite)

    def write(self, result: Any) -> None:
        """Write a result's report, if one was asked for."""
        if self.folder is not None:
            files = result.write(**vars(self))
            say(f"wrote {Path(self.folder, REPORT)} and {len(files) - 1} more files")


def report_output(figures: Iterable[str], tables: Iterable[str]) -> Callable[..., Any]:
    """Give a command ``report``. Above the input's options, it is checked first."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> Any:
            report = ReportFolder(*(arguments.pop(field.name) for field in fields(ReportFolder)))
            report.check(figures, tables)
            return command(report=report, **arguments)

        for option in reversed(_OPTIONS):
            wrapper = option(wrapper)
        return wrapper

    return decorate
