"""Word the questions that ambiguous input raises."""

from itertools import zip_longest

from eatools._errors import InputError, Keyword


def ask(problem: str, advice: str, *keywords: Keyword) -> InputError:
    """Make an error of a problem, which may quote the user, and advice with ``{}`` for keywords."""
    pairs = zip_longest(advice.split("{}"), keywords)
    return InputError(problem, *(part for pair in pairs for part in pair if part))


def either(name: str) -> tuple[Keyword, Keyword]:
    """Give a keyword as True, and as False."""
    return Keyword(name, True), Keyword(name, False)


class Format(Keyword):
    """Another reader: a function in Python, and an option on the command line."""

    def __init__(self, value: str) -> None:
        super().__init__("format", value)

    def __str__(self) -> str:
        functions = {"netcdf": "load or from_posterior", "h5ad": "from_anndata"}
        return functions.get(self.value, f"read_{self.value}")
