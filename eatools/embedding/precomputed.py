"""The command line's name for the check of a precomputed dissimilarity."""

from eatools._precomputed import check_dissimilarity

__all__ = ["check_dissimilarity"]
