"""The ``eatools`` command. Each subcommand is the ``command`` of a module in this package."""

import gc
import importlib
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from eatools.cli._wording import say

# The summaries are here so that listing the commands imports none of them.
_COMMANDS = {
    "demo": "Go from the iris flowers to a tree and a figure.",
    "tree": "Build the tree of a file of clusterings.",
    "stats": "Print or save statistics of the clusterings.",
    "summarize": "Estimate the clusters, say how sure they are, and write a report.",
    "sample": "Draw clusterings of a table's rows from a Bayesian mixture.",
    "predict": "Give each row of NEW its probability of each cluster, and of a new one.",
    "consensus": "Find how many clusters a table's rows form, if any.",
    "embed": "Map a table's rows by t-SNE, and test how well groups separate.",
    "prototypes": "Find the typical rows of each class, by rival similarity.",
    "network": "Infer a gene regulatory network from time series.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return importlib.import_module(f"{__name__}.{cmd_name}").command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eatools", prog_name="eatools")
def group() -> None:
    """Understand many clusterings of the same things.

    Start with 'eatools demo', or with 'eatools tree labels.csv' on your own table.
    """


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    say(f"warning: {message}")


def run(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status. An error is one line on standard error."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return group.main(arguments, prog_name="eatools", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        say(f"error: {error.format_message()}")
        return error.exit_code
    except click.Abort:
        say("interrupted")
        return 130
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        say(f"error: {error}")
        return 1


def main() -> None:
    """Entry point of the console script."""
    # A command makes many objects and few cycles; collecting them took a quarter of its time.
    gc.freeze()
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected output is UTF-8, like every file
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    status = run()
    gc.freeze()
    sys.exit(status)
