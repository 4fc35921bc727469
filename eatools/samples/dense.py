"""Turn dense membership values into compact storage."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from eatools._parallel import spans
from eatools.samples.duck import CompactArray
from eatools.samples.storage import BlockStore, Store, join_samples

Place = Callable[[int, int, int], str]
_CELLS_PER_STEP = 2**22


class Content(NamedTuple):
    """A store, and which (sample, element) cells are observed; None if all are."""

    store: Store
    observed: np.ndarray | None = None


def store_of(values: Any, place: Place) -> Store:
    """Compact a (sample, element, block) array in which every element is observed."""
    return content_of(values, place, gaps=False).store


def content_of(values: Any, place: Place, first_sample: int = 0, gaps: bool = True) -> Content:
    """Compact a (sample, element, block) array, be it compact, numpy or dask.

    ``place`` words a position for error messages. With ``gaps``, an element that is NaN in every
    block of a sample is unobserved there.
    """
    if isinstance(values, CompactArray) and values.axes == (0, 1, 2):
        return Content(values.store)
    if hasattr(values, "dask"):
        return _gathered(values, place, gaps)
    values = np.asarray(values)
    if values.dtype.kind == "O":
        values = values.astype(float)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"membership must be True/False or numbers, not {values.dtype} values")
    steps = spans(len(values), _CELLS_PER_STEP // max(values[0].size, 1))
    return joined([_compacted(values[a:b], place, first_sample + a, gaps) for a, b in steps])


def joined(parts: Sequence[Content]) -> Content:
    """Put contents over the same elements end to end."""
    store = join_samples([part.store for part in parts])
    if all(part.observed is None for part in parts):
        return Content(store)
    masks = [np.ones(own.shape[:2], bool) if mask is None else mask for own, mask in parts]
    return Content(store, np.concatenate(masks))


def _gathered(values: Any, place: Place, gaps: bool) -> Content:
    import dask

    values = values.rechunk({1: -1, 2: -1})
    starts = np.cumsum((0, *values.chunks[0]))
    tasks = [
        dask.delayed(content_of)(chunk, place, int(start), gaps)
        for chunk, start, size in zip(
            values.to_delayed().ravel(), starts, values.chunks[0], strict=False
        )
        if size
    ]
    return joined(dask.compute(*tasks))


def _compacted(values: np.ndarray, place: Place, first_sample: int, gaps: bool) -> Content:
    from eatools.samples._kernels import list_members

    n_samples, n_elements, width = values.shape
    present, observed = np.not_equal(values, False, order="C"), None
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        present &= ~missing.all(axis=1, keepdims=True)  # the padding of xr.concat
        if gaps and (unobserved := missing.all(axis=2)).any():
            observed = ~unobserved
            present &= observed[:, :, None]
    count = np.count_nonzero(present)
    index = sparse.get_index_dtype(maxval=max(count, n_samples * width, n_elements))
    starts, members = np.zeros(n_samples * width + 1, index), np.empty(count + 1, index)
    list_members(present, starts, members)
    members, numbers = members[:count], np.ones(count, bool)
    if values.dtype != bool and np.count_nonzero(values == 1) < count:
        sample, block = np.divmod(np.repeat(np.arange(len(starts) - 1), np.diff(starts)), width)
        numbers = values[sample, members, block].astype(float)
        check_numbers(numbers, lambda at: place(first_sample + sample[at], members[at], block[at]))
    blocks = sparse.csr_array((numbers, members, starts), (n_samples * width, n_elements))
    return Content(BlockStore(blocks, n_samples, width).tightest(), observed)


def check_numbers(numbers: np.ndarray, place: Callable[[int], str]) -> None:
    """Refuse occurrence numbers that are negative, infinite or NaN."""
    if len(bad := np.flatnonzero(~(np.isfinite(numbers) & (numbers >= 0)))):
        raise ValueError(
            f"membership is {numbers[bad[0]]} at {place(bad[0])}; "
            "it must be finite and not negative (0 for 'not in this block')"
        )


def store_of_entries(
    rows: np.ndarray, elements: np.ndarray, numbers: np.ndarray, shape: tuple[int, int, int]
) -> BlockStore:
    """Build a store from (block row, element, number) entries; repeated ones add up."""
    n_samples, n_elements, width = shape
    index = sparse.get_index_dtype(maxval=max(n_samples * width, n_elements, len(rows)))
    entries = (numbers.astype(float), (rows.astype(index), elements.astype(index)))
    blocks = sparse.csr_array(entries, (n_samples * width, n_elements))
    blocks.eliminate_zeros()
    return BlockStore(blocks.astype(bool) if (blocks.data == 1).all() else blocks, n_samples, width)
