"""Messages on the command line. Errors name options, and not Python keywords."""

import functools
import re
import shlex
from collections.abc import Callable
from typing import Any

import click

from eatools._errors import InputError, Keyword

# Text in single quotes is the user's own, such as a column named 'thin=2', and stays as it is.
_KEYWORD = re.compile(
    r"""(?<!\w)'[^']*'|(?<![\w./-])(?P<name>[a-z_]+)=(?P<value>"[^"]*"|'[^']*'|-?\w+(?:\.\d+)?)?"""
)
_READERS = {
    "read_membership reads": "--format membership reads",
    "read_labels reads": "--format labels reads",
    "open it with load or from_posterior": "use --format netcdf",
}


def say(message: object) -> None:
    """Print one line on standard error, which leaves standard output to the result."""
    click.echo("eatools: " + " ".join(str(message).split("\n")), err=True)


def reworded(command: Callable[..., Any]) -> Callable[..., Any]:
    """Make a command's errors say ``--elements rows`` where they said ``elements="rows"``."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        try:
            return command(**arguments)
        except InputError as error:
            command_run = click.get_current_context().command
            raise ValueError(error.worded(functools.partial(as_option, command_run))) from error
        except (ValueError, TypeError) as error:
            if len(error.args) == 1:
                error.args = (in_options(str(error), click.get_current_context().command),)
            raise

    return wrapper


def as_option(command: click.Command, keyword: Keyword) -> str:
    """Word a keyword as the command's option of that name, if it has one."""
    options = {option.name: option for option in command.params if isinstance(option, click.Option)}
    if (option := options.get(keyword.name)) is None:
        return str(keyword)
    name = max(option.opts, key=len)
    if option.is_flag and keyword.value is False:
        return option.secondary_opts[0] if option.secondary_opts else f"no {name}"
    if option.is_flag or keyword.value is ...:
        return name
    return f"{name} {shlex.quote('none' if keyword.value is None else str(keyword.value))}"


def in_options(message: str, command: click.Command) -> str:
    """Replace each ``keyword=value`` for which the command has an option."""
    options = {option.name: option for option in command.params if isinstance(option, click.Option)}

    def reword(match: re.Match[str]) -> str:
        option, value = options.get(match["name"]), match["value"]
        if option is None:
            return match[0]
        name = max(option.opts, key=len)
        if option.is_flag and value == "False":
            return option.secondary_opts[0] if option.secondary_opts else f"no {name}"
        if option.is_flag or value is None:
            return name
        text = value[1:-1] if value[0] in "\"'" else value.replace("None", "none")
        return f"{name} {shlex.quote(text)}"

    for python, shell in _READERS.items():
        message = message.replace(python, shell)
    return _KEYWORD.sub(reword, message)
