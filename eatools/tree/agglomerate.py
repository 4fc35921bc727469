"""Entropy agglomeration."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools.samples import ELEMENT, SampleSet, compact, name_order, standard_form
from eatools.tree.arrays import clade_sums
from eatools.tree.build import build_tree
from eatools.tree.clade_measures import measure_clades
from eatools.tree.collector import collector_paused
from eatools.tree.incidence import Incidence, incidence_of
from eatools.tree.links.search import linked_merges
from eatools.tree.rules import NEVER_MEET, choose_method

MOST_ELEMENTS = 1_000_000


@collector_paused()
def agglomerate(z: xr.DataArray, method: str | None = None) -> nx.DiGraph:
    """Build the entropy agglomeration tree of a sample array.

    Every element starts alone, and the two subsets that cost least to join merge, until one is
    left. The search is exact and uses all cores. Time grows at most with the square of the number
    of elements, and memory only in proportion.

    Ties go by element name. Number the elements in the order of their names, and each merge after
    them: of tied pairs, the one whose higher number is lowest merges first, then by the lower
    number. So the tree does not depend on the order of the samples or of named elements.

    Parameters
    ----------
    z
        A sample array.
    method
        What a merge costs. The first two run from 0, always together, to 1, never together.

        - ``"normalized"``, the default for fully observed partitions: the rise in projection
          entropy, as a share of the most that subsets of those sizes could cause.
        - ``"average"``, the default for everything else: average linkage on 1 - co-occurrence,
          which for two sets is the Dice distance.
        - ``"paper"``: the projection entropy of the union, in nats, as first published. A large
          tight group can take in elements that never share its block.

    Returns
    -------
    networkx.DiGraph
        Edges run from parent to child and carry ``length``. Leaves are ``0..n-1`` and carry
        ``label`` and the array's element coordinates; merge ``m`` is node ``n + m``. Nodes carry
        ``height``, the highest cost so far; ``size``; their mean projection ``entropy`` in nats;
        and ``cooccurrence``, the share of samples in which one block holds the whole clade. The
        graph carries ``root`` and ``method``.

    Examples
    --------
    >>> from eatools.samples import from_labels
    >>> z = from_labels([[1, 1, 2], [1, 1, 1]], elements=["a", "b", "c"])
    >>> [round(agglomerate(z, rule).nodes[4]["height"], 3) for rule in (None, "paper")]
    [0.5, 0.318]

    References
    ----------
    Fidaner and Cemgil, "Summary Statistics for Partitionings and Feature Allocations", NIPS 2013.
    """
    z = standard_form(z)
    content = compact(z)
    method = choose_method(content, method)
    incidence = incidence_of(content)
    merges, heights = merge_order(content, incidence, content.elements, method)
    leaf_data = {
        name: coord.data
        for name, coord in z.coords.items()
        if coord.dims == (ELEMENT,) and name != ELEMENT
    }
    are_entropies = method == "paper" and incidence.amounts is None
    known = np.append(np.zeros(content.n_elements), heights) if are_entropies else None
    entropy, cooccurrence = measure_clades(content, incidence, merges, known)
    measures = {"entropy": entropy, "cooccurrence": cooccurrence}
    return build_tree(
        merges, heights, content.elements, method=method, measures=measures, leaf_data=leaf_data
    )


def merge_order(
    content: SampleSet, incidence: Incidence, names: pd.Index, method: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the merges, in SciPy's numbering with the smaller clade first, and their heights."""
    n, by_name = len(names), name_order(names)
    groups = _twins(content, incidence, by_name, method)
    twins, survivors, elements, copies = _merge_groups(groups, by_name)
    if len(survivors) > MOST_ELEMENTS:
        raise ValueError(
            f"agglomerate takes up to {MOST_ELEMENTS:,} distinct elements, not {len(survivors):,}; "
            "select some with z.sel(element=...)"
        )
    merges, heights = np.zeros((0, 2), np.int64), np.zeros(0)
    if len(survivors) > 1:
        merges, heights = _search(content, incidence, elements, copies, method)
    merges, heights = _join_the_rest(len(survivors), merges, heights)
    numbers = np.concatenate([survivors, np.arange(n + len(twins), 2 * n - 1)])
    merges = _smaller_first(np.concatenate([twins, numbers[merges]]))
    nodes = np.concatenate([by_name, np.arange(n, 2 * n - 1)])
    # A normalized cost can be lower than an earlier one; the others only by rounding.
    return nodes[merges], np.maximum.accumulate(np.concatenate([np.zeros(len(twins)), heights]))


def _search(
    content: SampleSet, incidence: Incidence, elements: np.ndarray, copies: np.ndarray, method: str
) -> tuple[np.ndarray, np.ndarray]:
    if method == "average":
        from eatools.tree.average.search import average_merges

        return average_merges(content, elements, copies)
    if method == "normalized" and content.is_partition and content.block_weights is None:
        if (found := linked_merges(incidence, elements, copies)) is not None:
            return found
        from eatools.tree.ladder.search import ladder_merges

        return ladder_merges(content, incidence, elements, copies)
    from eatools.tree.greedy.search import greedy_merges

    return greedy_merges(incidence, elements, copies, method)


def _join_the_rest(
    count: int, merges: np.ndarray, heights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Join what a search leaves: groups that never meet, which all tie."""
    rest = np.delete(np.arange(2 * count - 1), merges.ravel())
    last = rest[:-1].reshape(-1, 2)
    return np.concatenate([merges, last]), np.append(heights, np.full(len(last), NEVER_MEET))


def _twins(
    content: SampleSet, incidence: Incidence, by_name: np.ndarray, method: str
) -> Sequence[int]:
    """Give each element, in order of name, the number of the first that it must join at 0."""
    if content.observed is not None:  # being at 0 is then not transitive, so the search decides
        seen = content.observed[content.weights > 0].any(axis=0)
        in_no_block = ((np.diff(incidence.starts) == 0) & seen)[by_name]
        return np.where(in_no_block, in_no_block.argmax(), np.arange(len(by_name))).tolist()
    if method == "paper" and incidence.amounts is not None:  # each has an entropy of its own
        return range(len(by_name))
    memberships: Any = incidence.blocks
    if incidence.amounts is not None:
        memberships = np.column_stack([memberships, incidence.amounts])
    memory = memberships.ravel().data.toreadonly().cast("B")
    starts = (memberships[:1].nbytes * incidence.starts).tolist()
    first: dict[bytes, int] = {}
    keys = (bytes(memory[starts[e] : starts[e + 1]]) for e in by_name.tolist())
    return [first.setdefault(key, number) for number, key in enumerate(keys)]


def _merge_groups(groups: Sequence[int], by_name: np.ndarray) -> tuple[np.ndarray, ...]:
    """Make the merges of height zero, in the order of the tie rule, without any search.

    Returns them, and for each subset left its number, one of its elements and its size.
    """
    group_of, merges = list(groups), []
    waiting: dict[int, int] = {}
    for number, group in enumerate(group_of):  # grows as it goes
        if group in waiting:
            merges.append((waiting.pop(group), number))
            group_of.append(group)
        else:
            waiting[group] = number
    left = np.array(list(waiting))
    copies = np.bincount(groups)[left]
    twins = np.array(merges, np.int64).reshape(-1, 2)
    return twins, np.array(list(waiting.values())), by_name[left], copies


def _smaller_first(merges: np.ndarray) -> np.ndarray:
    """Order each merge's parts by size, then number, so that ladders draw as staircases."""
    sizes = clade_sums(merges, [1] * (len(merges) + 1))
    swapped = np.diff(np.array(sizes)[merges], axis=1) < 0
    return np.where(swapped, merges[:, ::-1], merges)
