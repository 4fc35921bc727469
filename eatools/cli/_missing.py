"""The options of the commands that can fill a table's gaps."""

from typing import Any

import click

from eatools.embedding import FILLS

_missing = click.option(
    "--missing",
    type=click.Choice(FILLS),
    help="Drop the features with missing values, or fill in a draw, the mean or the median.",
)
_max_missing = click.option(
    "--max-missing",
    type=float,
    default=0.5,
    show_default=True,
    help="When filling, drop features with a larger share missing.",
)


def missing_options(command: Any) -> Any:
    """Add the options for :func:`eatools.embedding.fill_missing`."""
    return _missing(_max_missing(command))
