"""The option that fixes whatever is random in a command."""

from typing import Any

import click


def seed_option(text: str = "For anything random.") -> Any:
    """Make ``--seed``, which has one default and takes the same values in every command."""
    return click.option(
        "--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N", help=text
    )
