"""Clade support from resampled trees."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import Seed, check_choice, check_count, random_generator
from eatools._errors import InputError, Keyword
from eatools._parallel import progress_bar
from eatools.samples import SampleSet, compact
from eatools.tree.agglomerate import agglomerate, merge_order
from eatools.tree.arrays import clade_sums, tree_arrays
from eatools.tree.incidence import incidence_of
from eatools.tree.labels import leaf_positions
from eatools.tree.rules import METHODS, NEVER_MEET, choose_method, is_share


def bootstrap(
    z: xr.DataArray,
    tree: nx.DiGraph | None = None,
    *,
    replicates: int = 100,
    resample: str | None = None,
    seed: Seed = 0,
    client: Any = None,
) -> nx.DiGraph:
    """Return the tree with each clade's ``support``: the share of resampled trees that have it.

    Support says how well the samples at hand determine the tree, and rises with their number. It
    is not the probability that a clade is a cluster; see :func:`~eatools.certainty` for that.
    Resampling treats samples as independent, so thin a slowly mixing chain first.

    The resampled trees break ties at random, so an arbitrary clade among identical elements is
    not reported as certain. Groups that never meet have no order to support, so the merges that
    join them at height 1 get none.

    Parameters
    ----------
    z
        A sample array.
    tree
        A tree of the same elements, which is not changed; by default ``agglomerate(z)``. The
        resampled trees are built by its method, or by the default one for a tree from
        :func:`from_linkage`.
    replicates
        How many trees to build.
    resample
        What to draw with replacement: ``"samples"``, or the ``"blocks"`` within each sample. The
        default is samples, or blocks when there is one sample. Either keep their weights.
    seed
        The same seed gives the same support.
    client
        A ``dask.distributed.Client`` to build the trees on. The result is the same.

    Returns
    -------
    networkx.DiGraph
        A copy in which the merges have ``support``, from 0 to 1. :func:`eatools.plot.dendrogram`
        draws it, and :func:`write_tree` exports it.

    Examples
    --------
    >>> import eatools as ea
    >>> tree = ea.bootstrap(ea.from_labels([[1, 1, 2, 2]] * 9 + [[1, 2, 2, 2]]), replicates=20)
    >>> ea.leaves(tree, 5), tree.nodes[5]["support"]
    ([0, 1], 1.0)
    """
    replicates = check_count("replicates", replicates)
    rng = random_generator(seed)
    samples = compact(z)
    resample = _unit(samples, resample)
    tree = agglomerate(z) if tree is None else tree
    arrays, n = tree_arrays(tree), samples.n_elements
    # A clade is known by the sum of its elements' random keys, which collide once in 2**63.
    keys = rng.integers(2**63, size=n)
    wanted = _clade_keys(keys[leaf_positions(arrays, samples.elements)], arrays.merges)
    method = choose_method(samples, arrays.method if arrays.method in METHODS else None)
    job, draw = (samples, method, keys, wanted), _RESAMPLERS[resample]
    draws = ((draw(samples, rng), rng.permutation(n)) for _ in range(replicates))
    results = (_clades_found(job, *drawn) for drawn in draws)
    found = np.zeros(n - 1, np.int64)
    with progress_bar(replicates, "bootstrap") as bar:
        for seen in results if client is None else _on_client(client, job, draws):
            found += seen
            bar.update()
    supported = tree.copy()
    for position, share in enumerate((found / replicates).tolist(), n):
        if not arrays.never_meet[position]:
            supported.nodes[arrays.nodes[position]]["support"] = share
    supported.graph.update(replicates=replicates, resampled=resample)
    return supported


def _clades_found(job: tuple[Any, ...], weights: dict[str, Any], ties: np.ndarray) -> np.ndarray:
    """Build one resampled tree, and say which of the wanted clades it has."""
    samples, method, keys, wanted = job
    samples = replace(samples, **weights)
    merges, heights = merge_order(samples, incidence_of(samples), pd.Index(ties), method)
    resolved = merges[heights < NEVER_MEET] if is_share(method) else merges
    seen = {*_clade_keys(keys, resolved), wanted[-1]} if wanted else set()
    return np.fromiter(map(seen.__contains__, wanted), bool, len(wanted))


def _on_client(client: Any, job: tuple[Any, ...], draws: Iterator[Any]) -> Iterator[np.ndarray]:
    [shared] = client.scatter([job], broadcast=True, hash=False)
    futures = [client.submit(_clades_found, shared, *drawn, pure=False) for drawn in draws]
    try:
        yield from (future.result() for future in futures)
    finally:
        client.cancel(futures)


def _unit(samples: SampleSet, resample: str | None) -> str:
    single = np.count_nonzero(samples.weights) == 1
    if resample is None:
        return "blocks" if single else "samples"
    if check_choice("resample", resample, ("samples", "blocks")) == "samples" and single:
        raise InputError("one sample cannot be resampled; use ", Keyword("resample", "blocks"))
    return resample


def _repeats(present: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw as many of the present items as there are, and count each one's draws."""
    places = np.flatnonzero(present)
    return np.bincount(rng.choice(places, len(places)), minlength=len(present))


def _resampled_samples(samples: SampleSet, rng: np.random.Generator) -> dict[str, Any]:
    weights = samples.weights * _repeats(samples.weights > 0, rng)
    return {"weights": weights / weights.sum()}


def _resampled_blocks(samples: SampleSet, rng: np.random.Generator) -> dict[str, Any]:
    blocks, shape = samples.blocks.sorted_indices(), (samples.n_samples, samples.width)
    weights = np.ones(shape) if samples.block_weights is None else samples.block_weights.copy()
    present = (np.diff(blocks.indptr).reshape(shape) > 0) & (weights > 0)
    # Blocks are taken in an order that depends on their content, not on their names.
    content = (blocks @ np.random.default_rng(0).random(samples.n_elements)).reshape(shape)
    for sample, order in enumerate(np.lexsort((weights, content))):
        weights[sample, order] *= _repeats(present[sample, order], rng)
    return {"block_weights": weights}


_RESAMPLERS = {"samples": _resampled_samples, "blocks": _resampled_blocks}


def _clade_keys(leaves: np.ndarray, merges: Any) -> list[int]:
    return clade_sums(merges, leaves.tolist())[len(leaves) :]
