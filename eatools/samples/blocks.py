"""Sample arrays from lists of sets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_choice, listed, shown
from eatools._errors import InputError, Keyword
from eatools._labels import aligned, with_names
from eatools.samples.assemble import along, finish, weight_coords
from eatools.samples.dense import check_numbers, store_of_entries
from eatools.samples.elements import Elements
from eatools.samples.names import BLOCK, BLOCK_NAME, BLOCK_WEIGHT, ELEMENT, OBSERVED, SAMPLE
from eatools.samples.sampleset import check_element_names

# The lines of a file of blocks are its rows.
_OF_SETS = {"members": False, "sets": True, "columns": False, "rows": True}


def from_blocks(
    samples: Iterable[Any],
    *,
    elements: Elements = None,
    missing: str | None = None,
    weights: Any = None,
    block_weights: Any = None,
    counts: bool | None = None,
    recurrence_base: float | None = None,
    blocks_as_samples: bool = False,
) -> xr.DataArray:
    """Build a sample array from blocks, each a collection of element names.

    Blocks may overlap, repeat and leave elements out.

    Parameters
    ----------
    samples : list of lists of sets
        The blocks of each sample. A plain list of blocks is one sample. A sample may be a dict
        from block name to block, and a block a dict from element to occurrence number.
    elements : "members", "sets" or a list of names, optional
        What the elements are: by default the members that occur, sorted. "sets" makes each block
        an element, and each member a block of the sets that hold it. A list has them all, in order.
    missing : "absent" or "unobserved", optional
        What it means that no block of a sample holds an element: by default just that, or else
        that the sample did not look at it.
    weights : array, optional
        A weight for each sample.
    block_weights : list of lists, optional
        A weight for each block, nested as ``samples`` is.
    counts : bool, optional
        Needed when an element occurs other than once in a block: True keeps the numbers, False
        keeps presence only.
    recurrence_base : float, optional
        What occurrence numbers are divided by. By default the largest of them, or 1.
    blocks_as_samples : bool
        Treat every block as a sample of its own, as REBUS does. For one sample, this divides
        entropies by the number of blocks.

    Examples
    --------
    >>> z = from_blocks([[{"a", "b"}, {"c"}], [{"a"}, {"a", "c"}]])
    >>> z.element.values.tolist()
    ['a', 'b', 'c']
    """
    check_choice("missing", missing, (None, "absent", "unobserved"))
    if isinstance(samples, str | bytes) or not isinstance(samples, Iterable):
        raise TypeError(f"expected a list of samples of blocks, not {type(samples).__name__}")
    given: Any = samples if isinstance(samples, Collection) else list(samples)
    if not len(given):
        raise ValueError("there are no samples: the list is empty")
    if _is_one_sample(given):
        given, block_weights = [given], None if block_weights is None else [block_weights]
    sample_names = pd.Index(list(given) if isinstance(given, Mapping) else range(len(given)))
    if isinstance(with_names(block_weights), pd.Series):
        block_weights = aligned(block_weights, sample_names, "block_weights", SAMPLE).tolist()
    listing = _contents(given)
    if isinstance(elements, str):
        if _OF_SETS[check_choice("elements", elements, _OF_SETS)]:
            if block_weights is not None:
                raise InputError(Keyword("block_weights"), " weighs the sets, now the elements")
            listing = [x if isinstance(x, Mapping) else dict(enumerate(x)) for x in listing]
            elements, listing = dict.fromkeys(chain(*listing)), list(map(_turned_round, listing))
        else:
            elements = None
    width = max(len(sample) for sample in listing)
    rows, members, numbers = _entries(listing, width)
    names, positions = _element_positions(members, elements)
    coords: dict[str, Any] = {SAMPLE: sample_names.to_numpy(), ELEMENT: names.to_numpy()}
    coords |= weight_coords(weights, sample_names) | _block_coords(listing, block_weights, width)
    store = store_of_entries(rows, positions, numbers, (len(listing), len(names), width))
    if missing == "unobserved":
        coords |= observed_coords(rows // width, positions, store.shape[:2])
    return finish(store, coords, counts, recurrence_base, blocks_as_samples)


def observed_coords(samples: Any, elements: Any, shape: tuple[int, ...]) -> dict[str, Any]:
    """Give the coordinate that marks just these (sample, element) cells as observed, if needed."""
    observed = np.zeros(shape, bool)
    observed[samples, elements] = True
    return {} if observed.all() else {OBSERVED: ((SAMPLE, ELEMENT), observed)}


def _turned_round(sets: Mapping[Any, Any]) -> dict[Any, dict[Any, float]]:
    """Give each member the block of the sets that hold it."""
    blocks: dict[Any, dict[Any, float]] = defaultdict(dict)
    for name, members in sets.items():
        for member, amount in Counter(members).items():
            blocks[member][name] = amount
    return dict(sorted(blocks.items(), key=lambda item: str(item[0])))


def _is_group(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _contents(group: Any) -> list[Any]:
    return list(group.values() if isinstance(group, Mapping) else group)


def _is_one_sample(given: Any) -> bool:
    """Tell a list of blocks from a list of samples by what lies two levels down."""
    for item in _contents(given):
        if not _is_group(item):
            raise TypeError(f"a block is a set or list of element names, not {shown(item)}")
    first = next((_contents(item)[0] for item in _contents(given) if len(item)), ())
    return not _is_group(first)


def _entries(listing: list[Any], width: int) -> tuple[np.ndarray, list[Any], np.ndarray]:
    """Flatten to the block row, the element name and the occurrence number of each entry."""
    blocks = [block for sample in listing for block in _contents(sample)]
    for block in blocks:
        if not _is_group(block):
            raise TypeError(f"a block is a set or list of element names, not {shown(block)}")
    rows = [t * width + b for t, sample in enumerate(listing) for b in range(len(sample))]
    rows_of_entries = np.repeat(np.array(rows, int), [len(block) for block in blocks])
    members = list(chain.from_iterable(blocks))
    if not any(isinstance(block, Mapping) for block in blocks):
        return rows_of_entries, members, np.ones(len(members))
    amounts = (b.values() if isinstance(b, Mapping) else repeat(1, len(b)) for b in blocks)
    numbers = np.fromiter(chain.from_iterable(amounts), float, len(members))
    check_numbers(numbers, lambda at: f"element {shown(members[at])}")
    return rows_of_entries, members, numbers


def _element_positions(members: list[Any], elements: Any) -> tuple[pd.Index, np.ndarray]:
    try:
        codes, found = pd.factorize(np.fromiter(members, object, len(members)))
    except TypeError as error:
        raise TypeError(f"element names must be text or numbers ({error})") from error
    if (codes < 0).any():
        raise ValueError("a block holds a missing element name (None or NaN)")
    if elements is None:  # sorted, because the order within a set changes from run to run
        elements = sorted(name for name in found if not isinstance(name, str))
        elements += sorted(name for name in found if isinstance(name, str))
    names = pd.Index(list(elements), tupleize_cols=False)
    check_element_names(names)
    positions = names.astype(object).get_indexer(pd.Index(found, object, tupleize_cols=False))
    if (positions < 0).any():
        raise ValueError(f"unknown elements, not in the list given: {listed(found[positions < 0])}")
    return names, positions[codes]


def _block_coords(listing: list[Any], block_weights: Any, width: int) -> dict[str, Any]:
    coords = {}
    if any(isinstance(sample, Mapping) for sample in listing):
        names = np.full((len(listing), width), "", object)
        for row, sample in zip(names, listing, strict=True):
            if isinstance(sample, Mapping):
                row[: len(sample)] = [str(name) for name in sample]
        coords[BLOCK_NAME] = ((SAMPLE, BLOCK), names)
    if block_weights is not None:
        if len(block_weights) != len(listing):
            raise ValueError(
                f"block_weights has {len(block_weights):,} lists for {len(listing):,} samples"
            )
        table = np.ones((len(listing), width))
        for row, sample, given in zip(table, listing, _contents(block_weights), strict=True):
            index = pd.Index(list(sample) if isinstance(sample, Mapping) else range(len(sample)))
            row[: len(sample)] = along(given, index, "block_weights", BLOCK)
        coords[BLOCK_WEIGHT] = ((SAMPLE, BLOCK), table)
    return coords
