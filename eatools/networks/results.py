"""Put gene names on what the searches find."""

import networkx as nx
import numpy as np
import xarray as xr
from scipy import sparse

from eatools._checks import Seed, check_count, random_generator
from eatools._memory import require_memory
from eatools.networks.graphs import REGULATOR, TARGET, select_edges
from eatools.networks.posterior import Posterior
from eatools.networks.problem import Problem
from eatools.networks.scores import GaussianScorer
from eatools.networks.search import Choice, adjacency


class NetworkPosterior:
    """A fitted posterior over networks, as :func:`fit` returns.

    Attributes
    ----------
    probabilities : xarray.DataArray
        The probability of each (regulator, target) edge.
    """

    def __init__(self, problem: Problem, hubs: bool) -> None:
        self._problem, self._posterior = problem, Posterior(problem, hubs)
        genes = problem.data.genes
        self._rows = np.searchsorted(problem.candidates, problem.regulators)
        values = np.zeros((len(problem.candidates), len(genes)))
        values[np.ix_(self._rows, problem.targets)] = self._posterior.edges
        names = genes.to_flat_index().to_numpy()
        self.probabilities = xr.DataArray(
            values,
            {REGULATOR: names[problem.candidates], TARGET: names},
            (REGULATOR, TARGET),
            name="probability",
            attrs={
                "method": "posterior",
                **problem.describe(),
                "hubs": int(hubs),
                "n_fits": len(self._posterior.subsets),
            },
        )

    def __repr__(self) -> str:
        n_regulators, n_genes = self.probabilities.shape
        return (
            f"<NetworkPosterior of {n_genes:,} genes, {n_regulators:,} candidate regulators and "
            f"about {self.probabilities.to_numpy().sum():,.0f} edges>"
        )

    def network(self, threshold: float | None = None) -> nx.DiGraph:
        """Return one network: see :func:`infer`."""
        return _with_effects(select_edges(self.probabilities, threshold), self._problem)

    def draws(self, samples: int = 200, *, seed: Seed = 0) -> xr.DataArray:
        """Return draws of the network as a sample array: see :func:`sample_networks`."""
        from eatools.samples import BLOCK, ELEMENT, BlockStore, sample_array

        problem, (width, n_genes) = self._problem, self.probabilities.shape
        samples = check_count("samples", samples)
        n_bytes = samples * (8 * width + n_genes * (16 + 56 * problem.max_parents))
        require_memory(n_bytes, f"drawing {samples:,} networks", "ask for fewer samples")
        parents = problem.sets.members[self._posterior.draw(samples, random_generator(seed))]
        target, sample, _ = np.nonzero(parents >= 0)
        cells = sample * width + self._rows[parents[parents >= 0]], problem.targets[target]
        blocks = sparse.csr_array((np.ones(len(sample), bool), cells), (samples * width, n_genes))
        names = {
            ELEMENT: self.probabilities[TARGET].to_numpy(),
            BLOCK: self.probabilities[REGULATOR].to_numpy(),
        }
        return sample_array(BlockStore(blocks, samples, width), names)


def chosen_network(problem: Problem, choice: Choice, method: str) -> nx.DiGraph:
    """Return the network in which every target has its chosen parents."""
    genes = problem.data.genes.tolist()
    network = nx.DiGraph(method=method, **problem.describe())
    network.graph["total_score"] = float(choice.scores.sum())
    network.add_nodes_from(genes)
    for target, score in zip(problem.targets, choice.scores.tolist(), strict=True):
        network.nodes[genes[target]]["score"] = score
    rows, columns = np.nonzero(adjacency(problem, choice.sets))
    ends = zip(problem.regulators[rows], problem.targets[columns], strict=True)
    network.add_edges_from((genes[regulator], genes[target]) for regulator, target in ends)
    return _with_effects(network, problem)


def _with_effects(network: nx.DiGraph, problem: Problem) -> nx.DiGraph:
    """For continuous data, give each edge its standardised regression coefficient and sign."""
    if not isinstance(problem.scorer, GaussianScorer):
        return network
    genes = problem.data.genes.tolist()
    row = {genes[position]: row for row, position in enumerate(problem.regulators)}
    for target, gene in enumerate(genes):
        if parents := network.pred[gene]:
            effects = problem.scorer.effects([row[parent] for parent in parents], target)
            for edge, effect in zip(parents.values(), effects.tolist(), strict=True):
                edge.update(effect=effect, sign=-1 if effect < 0 else 1)
    return network
