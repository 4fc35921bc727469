"""Random partitions and feature allocations, from priors and from data."""

from eatools.models.mixture import sample_mixture
from eatools.models.predictive import Predictive as Predictive
from eatools.models.priors import crp_cuot, sample_crp, sample_ibp

__all__ = ["crp_cuot", "sample_crp", "sample_ibp", "sample_mixture"]
