"""Consensus clustering: how many clusters a table has, judged against data that have none.

Names imported as themselves are for the project's other packages, and are not public.
"""

from eatools.resampling.choice import USUAL_LARGEST_K as USUAL_LARGEST_K
from eatools.resampling.choice import consensus
from eatools.resampling.page import FIGURES as FIGURES
from eatools.resampling.page import TABLES as TABLES
from eatools.resampling.result import Consensus as Consensus

__all__ = ["consensus"]
