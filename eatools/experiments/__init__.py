"""The four experiments of Fidaner and Cemgil (2013). ``eatools demo NAME`` runs one."""

from eatools.experiments.paper import galactose, igo, iris, synthetic
from eatools.experiments.result import Experiment
from eatools.experiments.result import output_paths as output_paths

__all__ = ["Experiment", "galactose", "igo", "iris", "synthetic"]
