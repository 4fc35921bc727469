"""Errors that carry the keywords that settle them, so that each interface can word its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Keyword:
    """A keyword to pass, with the value to give it; ``...`` leaves the value to the user."""

    name: str
    value: Any = ...

    def __str__(self) -> str:
        if self.value is ...:
            return f"{self.name}="
        text = f'"{self.value}"' if isinstance(self.value, str) else repr(self.value)
        return f"{self.name}={text}"


class InputError(ValueError):
    """Bad or ambiguous input. The message is its parts in a row: text, and keywords as data."""

    def __init__(self, *parts: str | Keyword) -> None:
        super().__init__(*parts)

    def __str__(self) -> str:
        return self.worded(str)

    @property
    def keywords(self) -> list[Keyword]:
        """The keywords that the message names."""
        return [part for part in self.args if isinstance(part, Keyword)]

    def worded(self, word: Callable[[Keyword], str]) -> str:
        """Return the message, with each keyword as ``word`` puts it."""
        return "".join(word(part) if isinstance(part, Keyword) else part for part in self.args)
