"""The three merge rules: their names, and which suits what. ``_rule_kernels`` has their costs."""

from eatools._checks import check_choice
from eatools._errors import InputError, Keyword
from eatools.samples import SampleSet

METHODS = ("normalized", "average", "paper")
LINKAGE = "linkage"  # the method of a tree that another program built
# Under "normalized" and "average": the cost of groups that share no block, and the usual cut.
NEVER_MEET, HALFWAY = 1.0, 0.5

HEIGHT_LABELS = {
    "normalized": "normalized rise in entropy",
    "average": "average linkage distance",
    "paper": "projection entropy (nats)",
    LINKAGE: "height",
}


def is_share(method: str) -> bool:
    """Say whether a rule's heights run from 0, always together, to 1, never together."""
    return method in ("normalized", "average")


def choose_method(samples: SampleSet, method: str | None) -> str:
    """Check a rule, or choose the one that suits the samples."""
    if method is None:
        return "normalized" if samples.is_partition else "average"
    if check_choice("method", method, METHODS) != "average" and samples.observed is not None:
        raise InputError(
            Keyword("method", method),
            " compares entropies of whole groups, which unobserved elements leave undefined; use ",
            Keyword("method", "average"),
        )
    return method
