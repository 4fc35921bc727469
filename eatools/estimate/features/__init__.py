"""Estimates of feature allocations, in which an element may be in any number of blocks."""

from eatools.estimate.features._allocations import MOST_BLOCKS as MOST_BLOCKS
from eatools.estimate.features.faro import estimate_features as estimate_features
from eatools.estimate.features.faro import expected_faro as expected_faro
from eatools.estimate.features.faro import uses_faro as uses_faro
from eatools.estimate.features.probabilities import FeatureCertainty as FeatureCertainty
from eatools.estimate.features.probabilities import feature_certainty as feature_certainty
