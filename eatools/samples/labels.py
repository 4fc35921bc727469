"""Sample arrays from tables of cluster labels, and back."""

from collections.abc import Set
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, shown
from eatools.samples.assemble import flat_coords, labelled, weight_coords
from eatools.samples.chains import SETTINGS
from eatools.samples.duck import CompactArray
from eatools.samples.elements import Elements
from eatools.samples.encode import MISSING, UNSTATED, LabelRules, encode, gaps_in
from eatools.samples.layout import READING, Columns, Said
from eatools.samples.names import BLOCK, BLOCK_NAME, CHAIN, DRAW, ELEMENT, OBSERVED, SAMPLE, WEIGHT
from eatools.samples.numbering import renumbered
from eatools.samples.orientation import oriented
from eatools.samples.sampleset import compact, standard_form
from eatools.samples.storage import LabelStore, label_dtype


def from_labels(
    table: Any,
    *,
    elements: Elements = None,
    columns: Columns | None = None,
    variable: str | None = None,
    noise: Any = UNSTATED,
    missing: str | None = None,
    weights: Any = None,
) -> xr.DataArray:
    """Build a sample array from cluster labels, one row for each clustering.

    Parameters
    ----------
    table : DataFrame, array, list of lists, DataArray or dask array
        Whole numbers or text. Only equality within a row matters. A Series or flat list is one
        clustering, and a list or dict of Series is several, matched by element name.
        A DataFrame is laid out as :func:`read_labels` lays out a file: columns such as ``chain``,
        ``draw``, ``k`` and ``seed`` become coordinates, and ``attrs["reading"]`` says so. Three
        axes, or a dict of arrays, are read as by :func:`from_posterior`.
    elements : "rows", "columns", the name of an axis, or a list of names, optional
        What the elements are. Needed when the rows have text names, unless an axis is named
        ``sample``, ``draw`` or ``element``.
    columns, variable
        Choose among the columns of a DataFrame, as for :func:`read_labels`.
    noise : label or None, optional
        The label of unclustered elements, each of which becomes a block of its own. Needed when
        the table holds -1; None says that -1 is an ordinary label.
    missing : "unobserved", "singleton", "absent", "drop_samples" or "drop_elements", optional
        What an empty label means: that the sample did not look at the element, a block of its
        own, no block, or that its sample or its element is left out. Needed when there are any.
    weights : array, Series or column name, optional
        A weight for each sample.

    Examples
    --------
    >>> z = from_labels([[1, 1, 2], [5, 7, 7]], elements=["a", "b", "c"])
    >>> dict(z.sizes)
    {'sample': 2, 'element': 3, 'block': 2}
    """
    column, weights = (weights, None) if isinstance(weights, str) else (None, weights)
    array = oriented(table, elements, Said("labels", None, None, columns, variable, column))
    array = array.assign_coords(weight_coords(weights, array.get_index(SAMPLE), array.coords))
    return partitions(array, noise, missing)


def partitions(
    array: xr.DataArray, noise: Any, missing: str | None, vocabulary: np.ndarray | None = None
) -> xr.DataArray:
    """Build a sample array from (sample, element) labels, or their positions in a vocabulary."""
    if missing is not None:
        check_choice("missing", missing, MISSING)
    if noise is True or np.ndim(noise) or isinstance(noise, Set):
        raise TypeError(f"noise must be the one label that marks noise, such as -1, not {noise}")
    attrs = {READING: array.attrs[READING]} if READING in array.attrs else {}
    if missing in ("drop_samples", "drop_elements"):
        array = _without_gaps(array, SAMPLE if missing == "drop_samples" else ELEMENT)
    samples, names = array.get_index(SAMPLE), array.get_index(ELEMENT)

    def place(row: int, column: int) -> str:
        return f"sample {shown(samples[row])}, element {shown(names[column])}"

    rules, coords = LabelRules(noise, missing, place, vocabulary), flat_coords(array)
    if array.chunks is not None:
        if missing == "unobserved":
            coords[OBSERVED] = ~_gaps(array).variable
        return labelled(_encode_lazily(array.data, rules), coords).assign_attrs(attrs)
    store, block_names = encode(array.values, rules)
    if missing == "unobserved" and not (observed := store.labels >= 0).all():
        if not observed.any():
            raise ValueError("every label is missing, so no sample observes any element")
        coords[OBSERVED] = ((SAMPLE, ELEMENT), observed)
    if block_names is not None:
        coords[BLOCK_NAME] = ((SAMPLE, BLOCK), block_names)
    return labelled(CompactArray(store), coords).assign_attrs(attrs)


def _gaps(array: xr.DataArray) -> xr.DataArray:
    return xr.apply_ufunc(gaps_in, array, dask="parallelized", output_dtypes=[bool])


def _without_gaps(array: xr.DataArray, dim: str) -> xr.DataArray:
    complete = ~_gaps(array).any(ELEMENT if dim == SAMPLE else SAMPLE).values
    if not complete.any():
        raise ValueError(f"every {dim} has a missing label, so dropping them leaves nothing")
    return array.isel({dim: np.flatnonzero(complete)})


def _encode_lazily(values: Any, rules: LabelRules) -> Any:
    """Give a dask array of compact chunks. One pass checks the labels and finds the width."""
    import dask
    import dask.array as da

    values = values.rechunk({0: tuple(size for size in values.chunks[0] if size), 1: -1})
    starts = np.cumsum((0, *values.chunks[0])).tolist()
    chunks = list(zip(values.to_delayed().ravel(), starts, strict=False))
    widths = [dask.delayed(_width)(chunk, rules, start) for chunk, start in chunks]
    width = max(dask.compute(*widths))
    return da.map_blocks(
        _compact_chunk,
        values,
        rules=rules,
        width=width,
        new_axis=2,
        chunks=(*values.chunks, (width,)),
        meta=np.empty((0, 0, 0), bool),
    )


def _width(values: np.ndarray, rules: LabelRules, first_sample: int) -> int:
    return encode(values, rules, first_sample)[0].width


def _compact_chunk(values: np.ndarray, rules: LabelRules, width: int) -> CompactArray:
    store = encode(values, rules)[0]
    if store.width > width:
        raise ValueError("the chunked labels changed after from_labels first read them")
    return CompactArray(LabelStore(store.labels.astype(label_dtype(width), copy=False), width))


def to_labels(z: xr.DataArray, *, renumber: bool = False) -> pd.DataFrame:
    """Return partitions as a (sample, element) table of labels.

    Text labels come back as they were given. Otherwise, or with ``renumber=True``, each sample's
    blocks are numbered from 0 in order of first appearance. An element that is unobserved or in
    no block gets a missing value; one in several blocks is an error. The coordinates ``chain``,
    ``draw`` and ``weight``, and the settings ``k``, ``resolution`` and ``seed``, become further
    levels of the index, so that a saved table keeps them.

    Examples
    --------
    >>> to_labels(from_labels([[1, 1, 2], [5, 7, 7]])).to_numpy().tolist()
    [[0, 0, 1], [0, 1, 1]]
    """
    z = standard_form(z)
    content = compact(z, keep_blank=True)
    positions = content.labels
    if positions is None and content.base is None:
        store = content.store.to_blocks().to_labels()
        positions = None if store is None else store.labels
    if positions is None:
        raise ValueError(f"to_labels needs partitions, but {content.why_not_partitions(fewest=0)}")
    absent = positions < 0
    values = None if renumber else _text_labels(z, positions)
    if values is None:
        values = renumbered(positions).labels.astype(np.int32)
    frame = pd.DataFrame(
        values, _rows(z, content.samples), content.elements, values.dtype, copy=False
    )
    if not absent.any():
        return frame
    return (frame if values.dtype == object else frame.astype("Int32")).mask(absent)


def _rows(z: xr.DataArray, samples: pd.Index) -> pd.Index:
    """Name the rows by all that ``from_labels`` needs to rebuild the samples."""
    wanted = (CHAIN, DRAW, WEIGHT, *SETTINGS)
    kept = [name for name in wanted if name in z.coords and z[name].dims == (SAMPLE,)]
    if not kept:
        return samples
    levels = [] if isinstance(z.indexes.get(SAMPLE), pd.MultiIndex) else [samples]
    return pd.MultiIndex.from_arrays(levels + [pd.Index(z[x].values, name=x) for x in kept])


def _text_labels(z: xr.DataArray, positions: np.ndarray) -> np.ndarray | None:
    """Look up the blocks' names, unless some block that is used has none."""
    if BLOCK_NAME not in z.coords or not z.sizes[BLOCK]:
        return None
    sizes = {dim: z.sizes[dim] for dim in (SAMPLE, BLOCK)}
    names = z[BLOCK_NAME].variable.set_dims(sizes).transpose(SAMPLE, BLOCK).values.astype(object)
    if (np.take_along_axis(gaps_in(names), positions, axis=1) & (positions >= 0)).any():
        return None
    return np.take_along_axis(names, positions, axis=1)
