"""With unobserved elements, a pair's ceiling counts only the samples that observe both."""

import numpy as np

from eatools.samples import SampleSet
from eatools.tree.incidence import weights_of_blocks
from eatools.tree.sharing import Bits, Sharing, sharing_of_labels


def observed_ceilings(samples: SampleSet, elements: np.ndarray, overlaps: Sharing) -> Sharing:
    """Prepare the ceilings of pairs of ``elements``, in the unit of their ``overlaps``."""
    assert samples.observed is not None
    plain = samples.is_partition_of_observed and samples.block_weights is None
    if plain and isinstance(overlaps, Bits):
        return sharing_of_labels(samples.observed.view(np.int8) - 1, samples.weights, elements)
    return _Squares(samples, samples.observed[:, elements], elements, overlaps)


class _Squares:
    """The mean of two elements' squared memberships, each in the samples that observe the other."""

    def __init__(
        self, samples: SampleSet, observed: np.ndarray, elements: np.ndarray, overlaps: Sharing
    ) -> None:
        self.unit, self.exact, self.work = overlaps.unit, overlaps.exact, float(observed.size)
        cells, weights = samples.blocks[:, elements].tocoo(), weights_of_blocks(samples) / self.unit
        terms = (np.rint(weights) if self.exact else weights)[cells.row] * cells.data * cells.data
        self._observed, self._squares = observed.astype(float), np.zeros(observed.shape)
        np.add.at(self._squares, (cells.row // samples.width, cells.col), terms / 2)
        self.own = 2 * self._squares.sum(axis=0)

    def add(
        self, elements: np.ndarray, rows: np.ndarray, factors: np.ndarray, out: np.ndarray
    ) -> None:
        for one, other in ((self._observed, self._squares), (self._squares, self._observed)):
            pooled = np.zeros((len(out), len(one)))
            np.add.at(pooled, rows, (one[:, elements] * factors).T)
            out[:, : other.shape[1]] += pooled @ other
