"""Order the elements so that the entropy sequence stays low."""

import math
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import xlogy

from eatools._parallel import progress_bar
from eatools.samples import ELEMENT, SampleSet, compact, name_order, standard_form
from eatools.stats._blocks import blocks_of_elements, members_of_blocks
from eatools.stats._statistic import NATS, Pooling, require_working_room
from eatools.stats.projection import element_positions
from eatools.stats.sequences import step_coords

_TIE = 1e-11  # costs this close, relative to their terms, differ only by rounding


def entropy_order(z: xr.DataArray, start: Any = None) -> xr.DataArray:
    """Order the elements greedily, always adding the one that leaves the entropy lowest.

    The start's closest companions come first, and a jump in the entropy marks the edge of its
    group. Ties go by element name. The time grows with the square of the block sizes. This is
    no mean over samples, so a dask array is read at once, chunk by chunk.

    Parameters
    ----------
    z : xarray.DataArray
        A sample array.
    start : name or list of names, optional
        The element or elements to begin with. The default is the first element of ``z``.

    Returns
    -------
    xarray.DataArray
        Element names along ``step``, ready to pass as ``order=``. The coordinate ``entropy``
        is the entropy sequence of this order.

    Examples
    --------
    >>> import eatools as ea
    >>> ea.entropy_order(ea.datasets.seven_elements(), start=1).values.tolist()
    [1, 3, 6, 7, 2, 4, 5]
    """
    z = standard_form(z)
    require_working_room("entropy_order", z)
    given = [0] if start is None else element_positions(z, start, "start").tolist()
    samples = compact(z)
    samples.require_observed("entropy_order", "order them by ea.leaves(ea.agglomerate(z)) instead")
    order, entropies = _grow(samples, given)
    coords = step_coords(z, order) | {"entropy": ("step", entropies, dict(NATS))}
    return xr.DataArray(z[ELEMENT].values[order], coords, "step", "entropy_order")


def _grow(samples: SampleSet, given: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Minimise s H = m ln s - sum of c ln c at each step, where m is the sum of the counts c."""
    from eatools.stats._kernels import grow_subset

    n = samples.n_elements
    pooling = Pooling.of(samples.weights)
    weights = pooling.block_weights(samples) / pooling.total
    by_element = blocks_of_elements(samples)
    shares = by_element.shares
    member_starts, members, member_shares = members_of_blocks(samples)
    outsiders = (member_starts, member_starts[1:].copy(), members.copy(), member_shares)

    masses = by_element.sums(weights, shares if len(shares) else None)
    gains = by_element.sums(weights, xlogy(shares, shares)) if len(shares) else np.zeros(n)
    counts, ranks = np.zeros(len(weights)), np.argsort(name_order(samples.elements))
    order, entropies = np.empty(n, np.int64), np.zeros(n)
    mass = logs = 0.0
    heaviest = masses.max()
    with progress_bar(n, "ordering") as bar:
        for step in range(n):
            log_size = math.log(step + 1)
            if step < len(given):
                chosen = given[step]
            else:
                costs = masses * log_size - gains
                tied = np.flatnonzero(costs <= costs.min() + _TIE * heaviest * log_size)
                chosen = int(tied[ranks[tied].argmin()])
            order[step] = chosen
            mass, logs = mass + masses[chosen], logs + gains[chosen]
            if mass * log_size - logs > _TIE * mass * log_size:
                entropies[step] = (mass * log_size - logs) / (step + 1)
            grow_subset(chosen, *by_element, *outsiders, weights, counts, gains)
            gains[chosen] = -np.inf
            bar.update()
    return order, entropies
