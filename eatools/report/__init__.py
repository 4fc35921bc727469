"""Everything about a sample array in one call, as text, files or an HTML page."""

from eatools.report.itol import write_itol
from eatools.report.summary import Summary as Summary
from eatools.report.summary import summarize

__all__ = ["summarize", "write_itol"]
