"""Join sample arrays without expanding them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, listed
from eatools._errors import InputError, Keyword
from eatools.samples.assemble import flat_coords, labelled
from eatools.samples.duck import CompactArray
from eatools.samples.names import (
    BLOCK,
    BLOCK_NAME,
    BLOCK_WEIGHT,
    CHAIN,
    DIMS,
    DRAW,
    ELEMENT,
    OBSERVED,
    RECURRENCE_BASE,
    SAMPLE,
    WEIGHT,
)
from eatools.samples.sampleset import compact, compact_form, observed_coordinate, standard_form
from eatools.samples.storage import join_samples

_DEFAULTS = {WEIGHT: 1.0, BLOCK_WEIGHT: 1.0, BLOCK_NAME: "", OBSERVED: True}


def concat(
    arrays: Iterable[xr.DataArray], *, as_chains: bool = False, missing: str | None = None
) -> xr.DataArray:
    """Put the samples of several arrays one after another.

    Elements are matched by name. Samples without a weight get 1. If sample names repeat, the
    samples are numbered anew; if (chain, draw) pairs repeat, so are the chains.

    Parameters
    ----------
    arrays : list of xarray.DataArray
        Sample arrays.
    as_chains : bool
        Make each array one chain.
    missing : "unobserved" or "absent", optional
        What it means that an array lacks an element of another: that its samples did not look
        at the element, or that it is in none of their blocks. Needed when the elements differ,
        unless some array has unobserved elements already.

    Examples
    --------
    >>> from eatools.samples import from_labels
    >>> z = concat([from_labels([[1, 1, 2]]), from_labels([[1, 2, 3]])], as_chains=True)
    >>> z.chain.values.tolist()
    [0, 1]
    """
    if isinstance(arrays, xr.DataArray):
        raise TypeError("concat takes a list of sample arrays, not one array")
    if missing is not None:
        check_choice("missing", missing, ("unobserved", "absent"))
    arrays = [standard_form(z) for z in arrays]
    parts = [compact_form(z, keep_blank=True) for z in arrays]
    if missing is None and any(observed_coordinate(z) is not None for z in arrays + parts):
        missing = "unobserved"
    if not parts:
        raise ValueError("there is nothing to concatenate: the list is empty")
    if missing is not None:
        elements = parts[0].get_index(ELEMENT).append([z.get_index(ELEMENT) for z in parts[1:]])
        parts = [_widened(z, elements.unique(), missing) for z in parts]
    parts = [in_order_of(parts[0], z, number) for number, z in enumerate(parts)]
    contents = [compact(z, keep_blank=True) for z in parts]
    if len(bases := {content.base or 1.0 for content in contents}) > 1:
        raise ValueError(
            f"the arrays have different recurrence bases ({listed(sorted(bases))}); "
            "build them with the same recurrence_base"
        )
    store = join_samples([content.store for content in contents])
    each = [flat_coords(z) for z in parts]
    _number_chains(each, [z.sizes[SAMPLE] for z in parts], as_chains)
    coords = {}
    for name in dict.fromkeys(name for own in each for name in own):
        coords[name] = _joined(name, [own.get(name) for own in each], parts, store.width)
    if coords.get(SAMPLE) is not None and not pd.Index(coords[SAMPLE].values).is_unique:
        del coords[SAMPLE]
    return labelled(CompactArray(store), {k: v for k, v in coords.items() if v is not None})


def in_order_of(first: xr.DataArray, z: xr.DataArray, number: int) -> xr.DataArray:
    """Put the elements of ``z``, which stands at ``number`` in a list, in the first one's order."""
    wanted, own = first.get_index(ELEMENT), z.get_index(ELEMENT)
    if own.equals(wanted):
        return z
    if len(different := wanted.symmetric_difference(own, sort=False)):
        raise InputError(
            f"arrays 0 and {number} have different elements: {listed(different)}; select the "
            "common ones first or, if each saw only its own, pass ",
            Keyword("missing", "unobserved"),
            " to concat",
        )
    return z.isel({ELEMENT: own.get_indexer(wanted)})


def _widened(z: xr.DataArray, elements: pd.Index, missing: str) -> xr.DataArray:
    """Give ``z`` all of ``elements``; those it lacked are unobserved, or just in no block."""
    if len(elements) == z.sizes[ELEMENT] and elements.equals(z.get_index(ELEMENT)):
        return z
    positions = elements.get_indexer(z.get_index(ELEMENT))
    samples = compact(z, keep_blank=True)
    observed = np.full((samples.n_samples, len(elements)), missing == "absent")
    observed[:, positions] = True if samples.observed is None else samples.observed
    coords = xr.Dataset(coords=flat_coords(z) | {ELEMENT: z.get_index(ELEMENT)})
    coords = coords.reindex({ELEMENT: elements}, fill_value={OBSERVED: False})
    if not observed.all():
        coords = coords.assign_coords({OBSERVED: ((SAMPLE, ELEMENT), observed)})
    return xr.DataArray(
        CompactArray(samples.store.placed(positions, len(elements))), coords.coords, DIMS
    )


def _number_chains(each: list[dict[Any, Any]], sizes: list[int], as_chains: bool) -> None:
    """Keep the chains of different arrays apart, in place."""
    if not as_chains and not any(CHAIN in own for own in each):
        return
    chains, draws = [], []
    for own, size in zip(each, sizes, strict=True):
        given = CHAIN in own and not as_chains
        chains.append(np.broadcast_to(own[CHAIN].values if given else 0, size))
        keeps_draws = DRAW in own and (not as_chains or CHAIN not in own)
        counted = pd.Series(chains[-1]).groupby(chains[-1]).cumcount().to_numpy()
        draws.append(np.broadcast_to(own[DRAW].values, size) if keeps_draws else counted)
    pairs = pd.MultiIndex.from_arrays([np.concatenate(chains), np.concatenate(draws)])
    renumber = as_chains or not pairs.is_unique or not all(CHAIN in own for own in each)
    first = 0
    for own, chain, draw in zip(each, chains, draws, strict=True):
        if renumber:
            chain = pd.factorize(chain)[0] + first
            first = chain.max() + 1
        own[CHAIN], own[DRAW] = xr.Variable(SAMPLE, chain), xr.Variable(SAMPLE, draw)


def _joined(name: Any, variables: list[Any], parts: list[xr.DataArray], width: int) -> Any:
    """Combine one coordinate across the arrays; None if it does not survive."""
    present = [variable for variable in variables if variable is not None]
    dims = {dim for variable in present for dim in variable.dims}
    same = all(variable.equals(present[0]) for variable in present)
    if name == RECURRENCE_BASE:
        return present[0]
    if dims == {ELEMENT}:
        return present[0] if same else _merged(name, present)
    if same and SAMPLE not in dims and len(present) == len(parts) and name != WEIGHT:
        return present[0] if present[0].sizes.get(BLOCK, width) == width else None
    if name in (SAMPLE, BLOCK) and (name == BLOCK or len(present) < len(parts)):
        return None
    order = [dim for dim in (SAMPLE, ELEMENT, BLOCK) if dim == SAMPLE or dim in dims]
    filler, pieces = _DEFAULTS.get(name, np.nan), []
    for variable, z in zip(variables, parts, strict=True):
        variable = xr.Variable((), filler) if variable is None else variable.to_base_variable()
        piece = variable.set_dims({dim: z.sizes[dim] for dim in order}).transpose(*order)
        if piece.dtype.kind in "US":
            piece = piece.astype(object)
        if BLOCK in dims and z.sizes[BLOCK] < width:
            piece = piece.astype(float) if piece.dtype.kind in "biu" else piece
            piece = piece.pad({BLOCK: (0, width - z.sizes[BLOCK])}, constant_values=filler)
        pieces.append(piece.values)
    return xr.Variable(order, np.concatenate(pieces))


def _merged(name: Any, variables: list[xr.Variable]) -> xr.Variable:
    """Combine an element coordinate of which each array may know only a part."""
    merged = variables[0]
    for variable in variables[1:]:
        if not merged.no_conflicts(variable):
            raise ValueError(f"the arrays disagree on the element coordinate {name!r}")
        merged = merged.fillna(variable)
    return merged
