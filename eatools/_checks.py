"""Argument checks shared by every package, so that errors read alike."""

import importlib
import math
import numbers
from collections.abc import Collection, Iterable
from itertools import islice
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

Choice = TypeVar("Choice")
Seed = int | np.random.Generator | None


def shown(value: Any) -> str:
    """Quote a name or value for a message, without numpy's type wrapper."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def listed(values: Iterable[Any], most: int = 5) -> str:
    """Quote the first few values for a message, and count the rest."""
    remaining = iter(values)
    text = ", ".join(shown(value) for value in islice(remaining, most))
    more = sum(1 for _ in remaining)
    return f"{text} and {more:,} more" if more else text


def counted(number: int, noun: str) -> str:
    """Word a count, as in "1 cluster" and "1,200 elements"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def check_choice(name: str, value: Choice, choices: Collection[Any]) -> Choice:
    """Return ``value`` if it is one of ``choices``."""
    if isinstance(value, np.bool_):
        value = cast(Choice, bool(value))
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {listed(choices, 20)}, not {shown(value)}")
    return value


def check_count(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    """Return ``value`` as an int if it is a whole number within the bounds."""
    bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum:,}"
    message = f"{name} must be a whole number {bounds}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    number = float(value)
    if not number.is_integer() or number < minimum or (maximum is not None and number > maximum):
        raise ValueError(message)
    return int(value) if isinstance(value, numbers.Integral) else int(number)


def check_number(
    name: str,
    value: Any,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> float:
    """Return ``value`` as a float if it is finite and within the bounds."""
    bounds = {"above": above, "at least": at_least, "below": below, "at most": at_most}
    wanted = " and ".join(f"{word} {x:g}" for word, x in bounds.items() if x is not None)
    message = f"{name} must be a finite number{' ' if wanted else ''}{wanted}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    number = float(value)
    if (
        not math.isfinite(number)
        or (above is not None and number <= above)
        or (at_least is not None and number < at_least)
        or (below is not None and number >= below)
        or (at_most is not None and number > at_most)
    ):
        raise ValueError(message)
    return number


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module}; in the eatools folder, run: pip install '.[{extra}]'"
        ) from error


def random_generator(seed: Any) -> np.random.Generator:
    """Return numpy's generator for a seed: whole numbers, a generator, or None for a fresh one."""
    if isinstance(seed, list | tuple):
        seed = [check_count("seed", part, 0) for part in seed]
    elif seed is not None and not isinstance(seed, np.random.Generator):
        seed = check_count("seed", seed, 0)
    return np.random.default_rng(seed)
