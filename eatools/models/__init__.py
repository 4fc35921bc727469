"""Random partitions and feature allocations, from priors and from data."""

from eatools.models._subset_methods import METHODS as METHODS
from eatools.models._subset_methods import METRICS as METRICS
from eatools.models._subset_plan import Runs as Runs
from eatools.models._subset_plan import SubsetPlan as SubsetPlan
from eatools.models._subset_plan import measurements as measurements
from eatools.models._subset_plan import on_client as on_client
from eatools.models.mixture import sample_mixture
from eatools.models.predictive import Predictive as Predictive
from eatools.models.priors import crp_cuot, sample_crp, sample_ibp
from eatools.models.subsets import sample_subsets

__all__ = ["crp_cuot", "sample_crp", "sample_ibp", "sample_mixture", "sample_subsets"]
