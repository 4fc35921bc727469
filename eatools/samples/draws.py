"""Find the clusterings in a posterior, and what each of their dimensions is."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from eatools._asking import ask, either
from eatools._checks import check_choice, listed, shown
from eatools._errors import InputError, Keyword
from eatools._labels import is_numbered, row_names
from eatools.samples.assemble import flat_coords
from eatools.samples.chains import thinned
from eatools.samples.names import BLOCK, CHAIN, DIMS, DRAW, ELEMENT, SAMPLE
from eatools.samples.shares import (
    are_probabilities,
    drawn_labels,
    first_draws,
    looks_whole,
    sum_to_one,
)

_JOIN = "tables with names are joined by them: build each, and pass all to concat"
_BLOCK_WORD = re.compile(r"(block|feature|component|cluster|factor|class|state|k)(e?s|_.*)?", re.I)
_ELEMENT_WORD = re.compile(r"(element|obs|observation|item|gene|cell)(s|_.*)?", re.I)


def chosen_variable(
    tree: Any, variable: str | None, group: str = "posterior", chains: bool | None = None
) -> xr.DataArray:
    """Return the variable that holds clusterings, with names on its dimensions."""
    check_choice("chains", chains, (None, True, False))
    if isinstance(tree, Mapping) and not isinstance(tree, xr.Dataset | xr.DataTree):
        tree = tree if hasattr(tree, group) else _named_arrays(tree, variable, chains)
    elif isinstance(tree, list | tuple) or (hasattr(tree, "shape") and not hasattr(tree, "dims")):
        tree = _named_arrays({"draws": _stacked(tree)}, "draws", chains)["draws"].rename(None)
        tree = tree if CHAIN in tree.dims else tree.rename({DRAW: SAMPLE})  # perhaps separate runs
    if isinstance(tree, xr.DataArray):
        if variable is not None and tree.name not in (None, variable):
            raise ValueError(f"the array is named {shown(tree.name)}, not {shown(variable)}")
        return tree
    variables = _group_of(tree, group).data_vars
    if variable is not None:
        if variable not in variables:
            raise ValueError(
                f"no variable is named {shown(variable)}; there are {listed(variables, 12)}"
            )
        return variables[variable]
    arrays = {name: array for name, array in variables.items() if len(_own_dims(array)) in (1, 2)}
    fitting = [name for name, array in arrays.items() if looks_whole(array)] or [
        name
        for name, array in arrays.items()
        if len(dims := _own_dims(array)) == 2 and any(are_probabilities(array, d) for d in dims)
    ]
    fitting = fitting or [name for name, array in arrays.items() if _are_logarithms(array)]
    if not fitting:
        raise InputError(
            f"none of {listed(variables, 12)} holds labels or membership probabilities. If the "
            "model sums the labels out, compute each element's probability of each component in "
            "each draw, and pass that (docs/files.md has the recipe); or name a ",
            Keyword("variable"),
        )
    if len(fitting) > 1:
        raise InputError(
            f"several variables hold clusterings; choose among {listed(fitting, 12)} with ",
            Keyword("variable"),
        )
    return variables[fitting[0]]


def _stacked(draws: Any) -> Any:
    """Make one array of a list of draws. Tables of probabilities may differ in width."""
    if not isinstance(draws, list | tuple):
        one_run = draws.ndim == 2 and are_probabilities(xr.DataArray(np.asarray(draws)), "dim_1")
        return np.asarray(draws)[None] if one_run and (draws % 1).any() else draws
    if any((names := row_names(draw)) is not None and not is_numbered(names) for draw in draws):
        raise TypeError(_JOIN)
    parts = [np.asarray(draw) for draw in draws]
    if parts and all(part.ndim == 2 and part.dtype.kind == "f" for part in parts):
        width = max(part.shape[1] for part in parts)
        if all(sum_to_one(part).all() for part in parts):
            parts = [np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in parts]
    elif any(hasattr(draw, "columns") for draw in draws):
        raise TypeError(_JOIN)
    if len(shapes := {part.shape for part in parts}) != 1:
        raise ValueError(f"the draws must have one shape, not {listed(shapes) or 'none'}")
    return np.stack(parts)


def _named_arrays(
    arrays: Mapping[Any, Any], variable: str | None, chains: bool | None
) -> xr.Dataset:
    """Name the axes of bare arrays, as NumPyro gives them: perhaps chains, then draws."""
    found = {name: np.asarray(array) for name, array in arrays.items()}
    if not found or not all(array.ndim and array.size for array in found.values()):
        raise ValueError("expected arrays with an axis of draws, but one is empty or a scalar")
    # A plate that is not the innermost leaves a last axis of length 1.
    found = {name: x[..., 0] if x.shape[2:][-1:] == (1,) else x for name, x in found.items()}
    if chains is None:
        chains = _has_chains(found, variable)
    leading = (CHAIN, DRAW) if chains else (DRAW,)
    return xr.Dataset(
        {
            name: ((*leading, *(f"{name}_{i}" for i in range(array.ndim - len(leading)))), array)
            for name, array in found.items()
            if array.ndim >= len(leading)
        }
    )


def _has_chains(arrays: dict[Any, np.ndarray], variable: str | None) -> bool:
    """Tell (chain, draw, element) from (draw, element, block), by shapes and then by values."""
    if len({array.shape[:2] for array in arrays.values()}) > 1:
        return False
    whole = [x for x in arrays.values() if looks_whole(xr.DataArray(x[:2]))]
    array = arrays[variable] if variable in arrays else max(whole or arrays.values(), key=np.size)
    if array.ndim != 3 or not any(array is x for x in whole):
        return array.ndim > 3
    if len(arrays) > 1 or array.dtype.kind in "OUS" or (array > 1).any():
        return True
    if (array.sum(axis=2) == 1).all() or array.dtype == bool:
        return False
    problem = (
        f"an array of 0 and 1 with the shape {array.shape} could be labels or a feature matrix"
    )
    advice = "; give from_posterior {} for (chain, draw, element), or {} for (draw, element, block)"
    raise ask(problem, advice, *either("chains"))


def _are_logarithms(array: xr.DataArray) -> bool:
    dims = _own_dims(array)
    return len(dims) == 2 and any(are_probabilities(array, dim, log=True) for dim in dims)


def as_samples(
    array: xr.DataArray,
    elements: str | None = None,
    burn_in: int = 0,
    thin: int = 1,
    seed: int | np.random.Generator | None = 0,
) -> xr.DataArray:
    """Give a variable as (sample, element) labels, or as (sample, element, block) memberships.

    Labels are drawn from probabilities, unless ``seed`` is None.
    """
    array = _with_roles(thinned(_by_sample(array), burn_in, thin), elements)
    if array.ndim == 3 and seed is not None and are_probabilities(array, BLOCK):
        return drawn_labels(array, seed)
    if array.ndim == 3 and array.dtype.kind == "f" and (first_draws(array) < 0).any():
        needed = (
            "these are log-probabilities: pass np.exp of them"
            if _are_logarithms(array)
            else "if these are logits or log-likelihoods, pass their softmax over the components"
        )
        raise ValueError(f"memberships and probabilities cannot be negative; {needed}")
    return array


def _group_of(tree: Any, group: str) -> xr.Dataset:
    if isinstance(tree, xr.Dataset):
        return tree
    if isinstance(tree, xr.DataTree):
        if group in tree.children:
            return tree[group].to_dataset()
        if group == "posterior" and tree.data_vars:
            return tree.to_dataset()
        raise ValueError(f"no group is named {shown(group)}; there are {listed(tree.children, 12)}")
    if isinstance(found := getattr(tree, group, None), xr.Dataset):  # InferenceData
        return found
    raise TypeError(
        "expected a DataTree, Dataset, array, dict of arrays or netCDF path, "
        f"not {type(tree).__name__}"
    )


def _own_dims(array: xr.DataArray) -> list[Hashable]:
    return [dim for dim in array.dims if dim not in (CHAIN, DRAW, SAMPLE)]


def _by_sample(array: xr.DataArray) -> xr.DataArray:
    """Join chains and draws into one leading dimension, with plain coordinates."""
    stacked = [dim for dim in (CHAIN, DRAW) if dim in array.dims]
    if stacked and SAMPLE in array.dims:  # such as the patients of an expression study
        array = array.rename({SAMPLE: "obs_sample"})
    if stacked:
        array = array.transpose(*stacked, ...).stack({SAMPLE: stacked})
    elif SAMPLE not in array.dims:
        raise ValueError(
            f"a posterior has the dimensions chain and draw, or sample; this has {array.dims}"
        )
    array = array.transpose(SAMPLE, ...)
    return xr.DataArray(array.variable, flat_coords(array), name=array.name)


def _with_roles(array: xr.DataArray, elements: Any) -> xr.DataArray:
    """Rename the variable's own dimensions to element and block."""
    dims = list(array.dims[1:])
    if len(dims) not in (1, 2):
        raise ValueError(
            f"{shown(array.name or 'the variable')} has {len(dims)} dimensions beside chain and "
            "draw; labels have 1, and feature matrices or probabilities 2"
        )
    if elements not in dims:
        elements = {"rows": dims[0], "columns": dims[-1]}.get(elements, elements)
    if elements is not None and elements not in dims:
        raise InputError(
            Keyword("elements"), f" must be one of {listed(dims)}, not {shown(elements)}"
        )
    if len(dims) == 2 and (elements == dims[1] or (not elements and _blocks_first(array))):
        dims.reverse()
    roles = dict(zip(dims, (ELEMENT, BLOCK), strict=False))
    return array.rename(roles).transpose(*DIMS[: array.ndim])


def _blocks_first(array: xr.DataArray) -> bool:
    first, second = map(str, array.dims[1:])
    if _BLOCK_WORD.fullmatch(second) or _ELEMENT_WORD.fullmatch(first):
        return False
    if _BLOCK_WORD.fullmatch(first) or _ELEMENT_WORD.fullmatch(second):
        return True
    return are_probabilities(array, first) and not are_probabilities(array, second)
