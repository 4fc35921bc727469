"""Decide whether a cell is a number, text or missing."""

import math
import re
import string
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from eatools._asking import ask
from eatools._errors import Keyword

_ABSENT = ("NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "-nan", "+nan", "<NA>")
_SHEET_ERRORS = ("#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
MISSING = frozenset([*_ABSENT, *_SHEET_ERRORS, "NULL", "null", "None", "", "?", ".", "-"])
LARGEST_WHOLE = 1e15  # longer whole numbers are identifiers, which a float would round

_NEVER_FIRST = frozenset(string.ascii_letters) - {"i", "I"}  # which begin "inf"
PLAIN = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)"
COULD_BE_NUMBER = r"(?i)^[+−-]?(inf|[\d.,' [:^ascii:]]+(e[+−-]?\d+)?$)"  # for Arrow's RE2
_PLAIN = re.compile(PLAIN, re.I | re.A)
_IDENTIFIER = re.compile(r"0\d+|-?\d{16,}", re.A)
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+)(?:[{mark}]\d+)?(?:e[+-]?\d+)?",
        re.I | re.A,
    )
    for mark, group in ((".", ","), (",", "."))
}
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.A)
_SUBCLUSTER = re.compile(r"\d+(?:,(?:0|[1-9]\d?))+", re.A)


def number(cell: str, decimal: str = ".") -> float:
    """Return the number in a cell, or NaN. ``007`` is a name, not a number."""
    if cell[:1] in _NEVER_FIRST:
        return math.nan
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if _IDENTIFIER.fullmatch(cell):
        return math.nan
    if _PLAIN.fullmatch(cell) and (decimal != "," or "." not in cell):
        return float(cell)
    if decimal in _WRITTEN and _WRITTEN[decimal].fullmatch(cell):
        return float(re.sub("[.' ]" if decimal == "," else "[,' ]", "", cell).replace(",", "."))
    return math.nan


def is_number(cell: str) -> bool:
    """Say whether a cell is a number under either decimal mark."""
    return not (math.isnan(number(cell)) and math.isnan(number(cell, ",")))


def is_identifier(cell: str) -> bool:
    """Say whether a cell is digits that must be kept as written."""
    return bool(_IDENTIFIER.fullmatch(cell))


@dataclass(frozen=True)
class Spelling:
    """How one file writes its cells."""

    decimal: str | None = None  # None until the cells have been seen
    marks: frozenset[str] = MISSING  # of a missing value
    labels: bool = False  # the cells are cluster labels, so "0,1" may be a subcluster
    as_text: bool = False

    def decimal_in(self, cells: Collection[str], sep: str) -> str:
        """Return the decimal mark that the cells use, or "" if only plain numbers count."""
        if self.decimal is not None or self.as_text:
            return self.decimal or ""
        marked = [cell for cell in cells if "." in cell or "," in cell]
        unsure = [cell for cell in marked if _EITHER.fullmatch(cell)]
        sure = set(marked).difference(unsure)
        points = any("." in cell and not math.isnan(number(cell)) for cell in sure)
        commas = [] if points else [x for x in sure if "," in x and not math.isnan(number(x, ","))]
        if self.labels:
            # scanpy numbers the parts of cluster 3 as "3,0", "3,1" and so on.
            first_parts = {cell.split(",")[0] + ",1" for cell in commas}
            subclusters = sep == "," or first_parts <= set(commas)
            subclusters &= all(_SUBCLUSTER.fullmatch(cell) for cell in commas)
            whole = all(cell.rstrip("0").endswith(",") for cell in commas) and sep == ";"
            return "," if commas and (whole or not subclusters) else ""
        for cell in [] if points or commas else unsure:
            if "," in cell or sep == ";":
                problem = f"{cell!r} could have a decimal mark or a thousands mark"
                advice = "; say which is the decimal mark with {} or {}"
                raise ask(problem, advice, Keyword("decimal", ","), Keyword("decimal", "."))
        return "," if commas else "."
