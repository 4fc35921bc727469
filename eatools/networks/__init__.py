"""Gene regulatory networks from expression time series, as dynamic Bayesian networks."""

import importlib
from typing import Any

from eatools.networks.evaluation import evaluate, precision_recall
from eatools.networks.files import read_edges, read_series
from eatools.networks.files import read_genes as read_genes
from eatools.networks.graphs import check_network_path as check_network_path
from eatools.networks.graphs import edge_list, select_edges, write_network
from eatools.networks.inference import METHODS as METHODS
from eatools.networks.inference import (
    edge_probabilities,
    fit,
    infer,
    parent_scores,
    sample_networks,
)
from eatools.networks.results import NetworkPosterior
from eatools.networks.scores import CONTINUOUS_SCORES as CONTINUOUS_SCORES
from eatools.networks.scores import DISCRETE_SCORES as DISCRETE_SCORES
from eatools.networks.simulation import Simulation, simulate

__all__ = [
    "NetworkPosterior",
    "Simulation",
    "edge_list",
    "edge_probabilities",
    "evaluate",
    "fit",
    "infer",
    "parent_scores",
    "precision_recall",
    "read_edges",
    "read_series",
    "sample_networks",
    "select_edges",
    "simulate",
    "write_network",
]


def __getattr__(name: str) -> Any:
    if name == "plot":  # loads matplotlib, so only on first use
        return importlib.import_module(f"{__name__}.plot")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
