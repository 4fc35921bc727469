"""Messages on the command line. Errors name options, and not Python keywords."""

import functools
import shlex
import warnings
from collections.abc import Callable
from typing import Any

import click

from eatools._errors import InputError, Keyword


def say(message: object) -> None:
    """Print one line on standard error, which leaves standard output to the result."""
    click.echo("eatools: " + " ".join(str(message).split("\n")), err=True)


def reworded(command: Callable[..., Any]) -> Callable[..., Any]:
    """Make a command's errors and warnings say ``--elements rows`` for ``elements="rows"``."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        word = functools.partial(as_option, click.get_current_context().command)
        with warnings.catch_warnings():
            show = warnings.showwarning

            def show_worded(message: Warning | str, *where: Any, **more: Any) -> None:
                show(
                    message.worded(word) if isinstance(message, InputError) else message,
                    *where,
                    **more,
                )

            warnings.showwarning = show_worded
            try:
                return command(**arguments)
            except InputError as error:
                raise ValueError(error.worded(word)) from error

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
