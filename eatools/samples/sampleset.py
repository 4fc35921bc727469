"""Check a sample array once, and hand its content to the kernels as flat arrays."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from eatools._asking import ask, either
from eatools._checks import check_number, listed, shown
from eatools._labels import repeated_names
from eatools.samples.dense import content_of
from eatools.samples.duck import CompactArray
from eatools.samples.names import (
    BLOCK,
    BLOCK_WEIGHT,
    DIMS,
    ELEMENT,
    OBSERVED,
    RECURRENCE_BASE,
    SAMPLE,
    WEIGHT,
)
from eatools.samples.storage import BlockStore, LabelStore, Store


@dataclass(frozen=True, eq=False)
class Axes:
    """The names along the three dimensions."""

    samples: pd.Index
    elements: pd.Index
    blocks: pd.Index

    def place(self, sample: int, element: int, block: int) -> str:
        """Word a position for an error message."""
        return (
            f"sample {shown(self.samples[sample])}, element {shown(self.elements[element])}, "
            f"block {shown(self.blocks[block])}"
        )

    def first_number(self, store: BlockStore) -> str:
        """Word the first value that is neither 0 nor 1, and its position."""
        at = int(np.argmax(store.blocks.data != 1))
        row = int(np.searchsorted(store.blocks.indptr, at, side="right")) - 1
        where = self.place(row // store.width, store.blocks.indices[at], row % store.width)
        return f"{store.blocks.data[at]:g} at {where}"


@dataclass(frozen=True, eq=False)
class SampleSet:
    """The checked content of a sample array.

    ``weights`` sum to 1. ``block_weights`` is (sample, block), or None if all are 1. ``base`` is
    the recurrence base, or None for plain membership. ``observed`` is (sample, element), or None if
    all are; an unobserved element is in no block of that sample.
    """

    store: Store
    samples: pd.Index
    elements: pd.Index
    weights: np.ndarray
    block_weights: np.ndarray | None
    base: float | None
    observed: np.ndarray | None = None

    @property
    def n_samples(self) -> int:
        return self.store.shape[0]

    @property
    def n_elements(self) -> int:
        return self.store.shape[1]

    @property
    def width(self) -> int:
        return self.store.width

    @cached_property
    def labels(self) -> np.ndarray | None:
        """(sample, element) block positions, -1 for none; None if that form does not suit."""
        if self.base is not None:
            return None
        store: Store | None = self.store
        if isinstance(store, BlockStore):
            store = store.tightest() if self.observed is None else store.to_labels()
        return store.labels if isinstance(store, LabelStore) else None

    @cached_property
    def blocks(self) -> sparse.csr_array:
        """Row ``sample * width + block`` holds that block's members or occurrence numbers."""
        return self.store.to_blocks().blocks

    @cached_property
    def n_observed(self) -> np.ndarray:
        """How many elements each sample observes."""
        if self.observed is None:
            return np.full(self.n_samples, self.n_elements)
        return np.count_nonzero(self.observed, axis=1)

    @cached_property
    def is_partition_of_observed(self) -> bool:
        """Whether each sample has every element that it observes in exactly one block."""
        if self.labels is None:
            return False
        if self.observed is None:
            return bool(self.labels.min() >= 0)
        return bool(np.count_nonzero(self.labels >= 0) == self.n_observed.sum())

    @property
    def is_partition(self) -> bool:
        """Whether each sample has every element in exactly one block."""
        return self.observed is None and self.is_partition_of_observed

    def observed_labels(self, caller: str) -> np.ndarray:
        """Return the labels, -1 where unobserved, or say why ``caller`` cannot have them."""
        if self.labels is not None and self.is_partition_of_observed:
            return self.labels
        raise ValueError(f"{caller} needs partitions, but {self.why_not_partitions()}")

    def partition_labels(self, caller: str) -> np.ndarray:
        """Return the labels of fully observed partitions, or say why ``caller`` cannot."""
        labels = self.observed_labels(caller)
        self.require_observed(caller)
        return labels

    def require_observed(self, caller: str, way_round: str = "") -> None:
        """Refuse samples that observe only some of the elements."""
        if gap := self._first_gap():
            advice = f"; {way_round}" if way_round else ""
            raise ValueError(f"{caller} needs every element in every sample, but {gap}{advice}")

    def _first_gap(self) -> str | None:
        partly = (self.n_observed > 0) & (self.n_observed < self.n_elements)
        if self.observed is None or not partly.any():
            return None
        sample = int(partly.argmax())
        element = self.elements[self.observed[sample].argmin()]
        return f"element {shown(element)} is unobserved in sample {shown(self.samples[sample])}"

    def why_not_partitions(self, *, fewest: int = 1) -> str:
        """Name an element that is in several blocks of a sample, in under ``fewest``, or unseen."""
        if self.base is not None:
            return "this array holds occurrence numbers"
        if self.is_partition_of_observed:
            return self._first_gap() or "some samples observe nothing"
        for sample in range(self.n_samples):
            members = self.blocks[sample * self.width : (sample + 1) * self.width].indices
            counts = np.bincount(members, minlength=self.n_elements)
            least = fewest if self.observed is None else fewest * self.observed[sample]
            if (wrong := (counts < least) | (counts > 1)).any():
                element = int(wrong.argmax())
                break
        return (
            f"this is a feature allocation: element {shown(self.elements[element])} is in "
            f"{counts[element]} blocks of sample {shown(self.samples[sample])}"
        )


def standard_form(z: Any) -> xr.DataArray:
    """Check the dimensions and element names, and order as (sample, element, block).

    Reads no values, so a dask-backed array stays lazy. A dimension that was selected down to
    a scalar, as by ``z.isel(sample=0)``, comes back with length one.
    """
    if not isinstance(z, xr.DataArray):
        raise TypeError(
            f"expected a sample array, not {type(z).__name__}; "
            "build one with from_labels, from_blocks or from_membership"
        )
    dropped = [dim for dim in DIMS if dim not in z.dims and dim in z.coords and not z[dim].ndim]
    if {*z.dims, *dropped} != set(DIMS):
        raise ValueError(
            f"a sample array has the dimensions {DIMS}, not {z.dims}; rename them, "
            "or build one with from_labels, from_membership or from_posterior"
        )
    if dropped:
        z = _with_dimensions_restored(z, dropped)
        if OBSERVED in z.coords and z[OBSERVED].dtype == bool:
            mask = z[OBSERVED].variable
            if {SAMPLE, ELEMENT} - set(mask.dims) == set(dropped) - {BLOCK}:
                z = z.assign_coords({OBSERVED: mask.set_dims((SAMPLE, ELEMENT))})
    z = z if z.dims == DIMS else z.transpose(*DIMS)
    for dim in DIMS[:2]:
        if not z.sizes[dim]:
            raise ValueError(f"the sample array is empty: it has no {dim}s")
    check_element_names(z.get_index(ELEMENT).to_flat_index())
    return z


def _with_dimensions_restored(z: xr.DataArray, dropped: list[str]) -> xr.DataArray:
    if not isinstance(z.data, CompactArray):
        return z.expand_dims(dropped)
    coords: dict[Any, Any] = dict(z.coords)
    coords |= {dim: np.atleast_1d(z[dim].values) for dim in dropped}
    whole = CompactArray(z.data.store, (*z.data.axes, *z.data.hidden_axes))
    return xr.DataArray(whole, coords, (*z.dims, *dropped), attrs=z.attrs)


def axes_of(z: xr.DataArray) -> Axes:
    """Return the names along each dimension; positions stand in where there are none."""
    return Axes(*(z.get_index(dim).to_flat_index().rename(dim) for dim in DIMS))


def check_element_names(elements: pd.Index) -> None:
    """Refuse names that could not tell two elements apart."""
    if elements.hasnans:
        raise ValueError(f"element number {elements.isna().argmax() + 1} has no name")
    # Pandas can call a unique index repeated while another thread is asking the same.
    if not elements.is_unique and len(repeated := repeated_names(elements)):
        raise ValueError(f"duplicate element names: {listed(repeated)}; names must be unique")


def sample_weights(z: xr.DataArray, optional: Any = False) -> np.ndarray:
    """Return the checked sample weights, scaled to sum to 1.

    ``optional`` marks the samples whose weight may be NaN, as ``reindex`` leaves it.
    """
    if WEIGHT not in z.coords or not {SAMPLE} >= set(z[WEIGHT].dims):
        return np.full(z.sizes[SAMPLE], 1 / z.sizes[SAMPLE])  # elements may have a weight too
    weights = _non_negative(z, WEIGHT, (SAMPLE,), optional)
    if not weights.any():
        raise ValueError("every sample weight is 0; at least one must be positive")
    weights = weights / weights.max()
    return weights / math.fsum(weights)  # an exact sum does not depend on the samples' order


def _non_negative(z: xr.DataArray, name: str, dims: tuple[str, ...], skip: Any = False) -> Any:
    variable = z[name].variable
    if not set(variable.dims) <= set(dims) or variable.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be numbers on {dims}, not {variable.dtype} on {variable.dims}"
        )
    values = variable.set_dims({dim: z.sizes[dim] for dim in dims}).transpose(*dims).values
    values = np.where(skip & np.isnan(values), 1.0, values.astype(float))
    if len(bad := np.argwhere(~(np.isfinite(values) & (values >= 0)))):
        at = tuple(bad[0])
        where = ", ".join(f"{d} {shown(z.get_index(d)[i])}" for d, i in zip(dims, at, strict=True))
        raise ValueError(f"{name} is {values[at]} at {where}; weights must be finite, not negative")
    return np.ascontiguousarray(values)


def _block_weights(z: xr.DataArray, store: Store) -> np.ndarray | None:
    if BLOCK_WEIGHT not in z.coords:
        return None
    empty: Any = False
    if z[BLOCK_WEIGHT].isnull().any():  # xr.concat pads the weights of the blocks it adds
        empty = np.diff(store.to_blocks().blocks.indptr).reshape(store.shape[0], store.width) == 0
    weights = _non_negative(z, BLOCK_WEIGHT, (SAMPLE, BLOCK), empty)
    return None if (weights == 1).all() else weights


def _recurrence_base(z: xr.DataArray, store: Store, axes: Axes) -> float | None:
    numbers = store.blocks.data if isinstance(store, BlockStore) and store.dtype != bool else None
    if RECURRENCE_BASE not in z.coords:
        if isinstance(store, BlockStore) and numbers is not None:
            raise ask(
                f"membership is {axes.first_number(store)}",
                "; pass the array to from_membership with {} to keep such numbers, or {} for "
                "presence only",
                *either("counts"),
            )
        return None
    bases = np.unique(z[RECURRENCE_BASE].values)
    if len(bases) > 1:
        raise ValueError(f"the samples have different recurrence bases: {listed(bases)}")
    base = check_number(RECURRENCE_BASE, bases[0], above=0)
    largest = 1.0 if numbers is None else numbers.max(initial=0)
    if base < largest:
        raise ValueError(
            f"recurrence_base is {base:g}, below the largest occurrence number, {largest:g}; "
            "that would make entropies negative"
        )
    return None if base == 1 and numbers is None else base


def observed_coordinate(z: xr.DataArray) -> xr.Variable | None:
    """Return the coordinate that says what each sample observes, unread, if there is one."""
    if OBSERVED not in z.coords or set(z[OBSERVED].dims) != {SAMPLE, ELEMENT}:
        return None  # along the elements alone, it is one of the user's own
    return z[OBSERVED].variable.transpose(SAMPLE, ELEMENT)


def may_be_unobserved(z: xr.DataArray) -> bool:
    """Say, without reading any value, whether some element could be unobserved."""
    return z.dtype.kind in "fO" or observed_coordinate(z) is not None


def _stated_observed(z: xr.DataArray) -> np.ndarray | None:
    if (variable := observed_coordinate(z)) is None:
        return None
    values = variable.values
    if values.dtype == bool:
        return values
    unobserved = values == 0  # NaN, the padding of xr.concat, leaves it to the membership
    if not (valid := unobserved | (values == 1) | pd.isna(values)).all():
        raise ValueError(f"observed must be True or False, not {shown(values[~valid][0])}")
    return ~unobserved


def compact_form(z: xr.DataArray, *, keep_blank: bool = False) -> xr.DataArray:
    """Return a sample array in compact storage, with just the samples that :func:`compact` gives.

    It has the coordinate ``observed`` exactly when some element is unobserved.
    """
    z = standard_form(z)
    store, observed = content_of(z.data, lambda *at: axes_of(z).place(*at))
    if (stated := _stated_observed(z)) is not None:
        observed = np.ascontiguousarray(stated if observed is None else stated & observed)
        store, z = store.within(observed), z.drop_vars(OBSERVED)
    if not (isinstance(z.data, CompactArray) and z.data.store is store):
        z = z.copy(deep=False, data=CompactArray(store))
    if observed is None:
        return z
    if not keep_blank and not (seen := observed.any(axis=1)).all():
        if not seen.any():
            raise ValueError("no sample observes any element: all the values are missing")
        z = z if SAMPLE in z.coords else z.assign_coords({SAMPLE: z.get_index(SAMPLE)})
        z, observed = z.isel({SAMPLE: np.flatnonzero(seen)}), observed[seen]
    return z if observed.all() else z.assign_coords({OBSERVED: ((SAMPLE, ELEMENT), observed)})


def compact(z: xr.DataArray, *, keep_blank: bool = False) -> SampleSet:
    """Check a sample array and return its compact content.

    Compact storage is used as it is, a numpy array is converted, and a dask array is read chunk
    by chunk. Samples that observe nothing are left out, unless ``keep_blank`` is set; a caller
    that also reads coordinates along the samples takes them from :func:`compact_form`.
    """
    z = compact_form(z, keep_blank=keep_blank)
    store, observed, axes = z.data.store, _stated_observed(z), axes_of(z)
    weights = sample_weights(z, observed is not None and ~observed.any(axis=1))
    base, block_weights = _recurrence_base(z, store, axes), _block_weights(z, store)
    return SampleSet(store, axes.samples, axes.elements, weights, block_weights, base, observed)
