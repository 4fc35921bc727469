"""What a statistic is: a computation on compact samples, and the labels of its result.

Every statistic is a weighted mean over samples, so it splits into sums over chunks of samples.
A statistic supplies only ``compute(samples, pooling)``; ``evaluate`` does the rest. Where elements
are unobserved, the mean is a ratio of two such sums, and ``evidence`` supplies the divisor.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr

from eatools._errors import InputError, Keyword
from eatools._memory import TooLargeError, require_memory
from eatools.samples import (
    BLOCK,
    ELEMENT,
    SAMPLE,
    SampleSet,
    compact,
    may_be_unobserved,
)

NATS = {"units": "nats"}
_MAX_BLOCKS = 2**31 - 1  # kernels number the blocks of all the samples with 32 bits
_BYTES_PER_BLOCK = 48
_WHY_SIZES_NEED_ALL = (
    "block sizes depend on how much a sample saw, so select elements that are always observed, "
    "or use entropy or pairwise_occurrence"
)


@dataclass(frozen=True)
class Pooling:
    """How samples add up to the rows of a result: all into one row, or each into its own."""

    weights: np.ndarray
    total: float
    per_sample: bool

    @classmethod
    def of(cls, weights: np.ndarray, per_sample: bool = False) -> "Pooling":
        """Rescale weights that sum to 1 so that any sum of them is exact, in any order.

        A share of the samples is then exactly 1 when it includes them all.
        """
        if per_sample:
            return cls(np.ones(len(weights)), 1.0, True)
        equal = weights.min() == weights.max()
        exact = np.ones(len(weights)) if equal else np.rint(weights * 2.0**52) / 2.0**52
        return cls(exact, float(exact.sum()), False)

    @property
    def n_rows(self) -> int:
        return len(self.weights) if self.per_sample else 1

    def pool(self, values: np.ndarray) -> np.ndarray:
        """Pool an array whose first axis is the samples."""
        if self.per_sample:
            return values
        return (self.weights @ values / self.total)[np.newaxis]

    def block_rows(self, samples: SampleSet) -> np.ndarray:
        """Return the result row of every block of every sample."""
        return np.repeat(
            np.arange(samples.n_samples, dtype=np.int32) * self.per_sample, samples.width
        )

    def block_weights(self, samples: SampleSet) -> np.ndarray:
        """Return sample weight times block weight, for every block of every sample."""
        weights = np.repeat(self.weights, samples.width)
        return weights if samples.block_weights is None else weights * samples.block_weights.ravel()


@dataclass(frozen=True)
class Statistic:
    """A statistic's computation and the labels of its result.

    ``compute`` returns a float64 array of shape ``(pooling.n_rows, *sizes.values())``. It is
    sent to dask's workers, so it must be a module-level function or a partial of one.

    ``evidence`` gives the weight of the samples that bear on each entry, when some elements are
    unobserved; ``compute`` then gets a pooling whose total is 1. A statistic without it refuses
    samples that observe only some of the elements.
    """

    name: str
    compute: Callable[[SampleSet, Pooling], np.ndarray]
    sizes: Mapping[str, int] = field(default_factory=dict)
    coords: Mapping[Any, Any] = field(default_factory=dict)
    attrs: Mapping[str, Any] = field(default_factory=dict)
    takes_counts: bool = False
    way_round: str = "select fewer elements with ea.project"
    evidence: Callable[[SampleSet, Pooling], np.ndarray] | None = None


def of_any_observed(samples: SampleSet, pooling: Pooling) -> np.ndarray:
    """Give the evidence for a statistic that holds of whatever elements a sample observes."""
    return pooling.pool((samples.n_observed > 0).astype(float))


def checked_samples(
    statistic: Statistic, z: xr.DataArray, pooling: Pooling, positions: np.ndarray | None
) -> SampleSet:
    """Return what a statistic is to read of an array that is in memory."""
    require_room(statistic, pooling.n_rows, copies=1 + may_be_unobserved(z))
    require_working_room(statistic.name, z)
    samples = compact(z if positions is None else z.isel({ELEMENT: positions}), keep_blank=True)
    if samples.base is not None and not statistic.takes_counts:
        raise InputError(
            f"{statistic.name} counts the members of blocks, but this array holds occurrence "
            "numbers; build it with ",
            Keyword("counts", False),
            ", or use an entropy instead",
        )
    if statistic.evidence is None:
        samples.require_observed(statistic.name, _WHY_SIZES_NEED_ALL)
    return samples


def sums_and_evidence(
    statistic: Statistic, samples: SampleSet, pooling: Pooling
) -> tuple[np.ndarray, np.ndarray]:
    """Return the two sums over samples whose ratio is the statistic, in one shape."""
    pooling = replace(pooling, total=1.0)
    sums = statistic.compute(samples, pooling)
    evidence = statistic.evidence if samples.observed is not None else None
    weights = (evidence or of_any_observed)(samples, pooling)
    weights = weights.reshape(weights.shape + (1,) * (sums.ndim - weights.ndim))
    return sums, np.broadcast_to(weights, sums.shape)


def ratio(sums: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Divide in place, with NaN where there is no evidence."""
    with np.errstate(invalid="ignore", divide="ignore"):
        sums /= evidence
    sums[evidence == 0] = np.nan
    return sums


def require_room(statistic: Statistic, n_rows: int, copies: int = 1) -> None:
    """Refuse a result that would not fit in memory."""
    shape = [*([n_rows] if n_rows > 1 else []), *statistic.sizes.values()]
    require_memory(
        8.0 * copies * math.prod(shape),
        f"{statistic.name} of shape {' x '.join(f'{size:,}' for size in shape)}",
        statistic.way_round + (", or leave out per_sample" if n_rows > 1 else ""),
    )


def require_working_room(name: str, z: xr.DataArray) -> None:
    """Refuse an array whose blocks, counting the empty ones, are too many to keep tallies for."""
    slots = z.sizes[SAMPLE] * z.sizes[BLOCK]
    what = f"{name} of {z.sizes[SAMPLE]:,} samples x {z.sizes[BLOCK]:,} blocks"
    way_round = "use fewer samples, or for a mean, chunk them: z.chunk(sample=1000)"
    if slots > _MAX_BLOCKS:
        raise TooLargeError(f"{what} is over the limit of {_MAX_BLOCKS:,} in all; {way_round}")
    require_memory(_BYTES_PER_BLOCK * slots, what, way_round)
