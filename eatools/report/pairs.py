"""What a page needs in order to say how often any two elements are together.

A small input carries the matrix itself. A large one carries each element's blocks, from which the
browser computes the pairs in view; where all of them would not fit, those of fewer samples.
"""

from typing import Any

import numpy as np
import xarray as xr
from scipy import sparse

from eatools.report.packing import packed, packed_bytes
from eatools.samples import SampleSet, compact
from eatools.stats import pairwise_occurrence

MOST_IN_MATRIX = 1000
_MOST_ENTRIES = 10_000_000  # memberships in all, which bounds the browser's memory
_MOST_PER_ELEMENT = 400  # which bounds the time to draw
_FEWEST_SAMPLES = 20


def pair_data(z: xr.DataArray, order: np.ndarray, room: int) -> dict[str, Any]:
    """Pack the pairs of elements, in ``order``, into about ``room`` characters.

    ``thinned`` is the sentence that says so if they rest on a part of the input.
    """
    samples = compact(z)
    if samples.n_elements <= MOST_IN_MATRIX and samples.base is None:
        matrix = pairwise_occurrence(z).to_numpy()[np.ix_(order, order)]
        rows = [np.nan_to_num(row[: at + 1], nan=-1) for at, row in enumerate(matrix)]
        digits = 3 if samples.block_weights is None else 3 - _magnitude(np.nanmax(matrix))
        values = np.concatenate(rows).round(max(digits, 3)).tolist()
        return {"about": packed({"matrix": values}), "lists": [], "thinned": ""}
    n, total = samples.n_elements, _entries(samples)
    share = min(1, min(_MOST_ENTRIES, _MOST_PER_ELEMENT * n) / max(total, 1))
    least = min(share, _FEWEST_SAMPLES / max(samples.n_samples, _FEWEST_SAMPLES))
    while True:
        data = _memberships(samples, order, share)
        size = len(data["about"]) + sum(map(len, data["lists"]))
        if size <= room or share <= least:
            return data
        share = max(least, share * 0.95 * max(room, 0) / size)


def _magnitude(value: float) -> int:
    return int(np.ceil(np.log10(value))) if value > 0 else 0


def _entries(samples: SampleSet) -> int:
    if samples.is_partition_of_observed:
        return samples.n_samples * samples.n_elements
    return samples.blocks.nnz


def _memberships(samples: SampleSet, order: np.ndarray, share: float) -> dict[str, Any]:
    """List each element's blocks, and the samples that miss it, for a share of the input."""
    count, width = samples.n_samples, samples.width
    by_sample = share * count >= min(count, _FEWEST_SAMPLES) - 1e-9
    kept, weights = _evenly(samples.weights, share if by_sample else 1)
    blocks = _blocks_of(samples, kept)
    block_weights = weights.repeat(width)
    if samples.block_weights is not None:
        block_weights = block_weights * samples.block_weights[kept].ravel()
    filled = np.flatnonzero((np.diff(blocks.indptr) > 0) & (block_weights > 0))
    used, block_weights = _evenly(block_weights[filled], 1 if by_sample else share)
    lists = [blocks[filled[used]]]
    if samples.observed is not None:
        lists.append(sparse.csr_array(~samples.observed[kept]))
    part = f"{len(kept):,} of the {count:,} samples"
    part = part if by_sample else f"{len(used):,} of the {len(filled):,} blocks"
    return {
        "about": packed({"weights": [block_weights.tolist(), weights.tolist()]}),
        "lists": [packed_bytes(_by_element(rows, order)) for rows in lists],
        "thinned": f"To keep this file small, pairs are estimated from {part}." * (share < 1),
    }


def _evenly(weights: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Choose a share of some items, evenly by weight, and weight them to the same total."""
    if share >= 1:
        return np.flatnonzero(weights), weights[weights > 0]
    count = max(1, int(share * len(weights) + 1e-6))
    step = weights.sum() / count
    places = weights.cumsum()[:-1].searchsorted((np.arange(count) + 0.5) * step)
    kept, repeats = np.unique(places, return_counts=True)
    return kept, repeats * step


def _blocks_of(samples: SampleSet, kept: np.ndarray) -> sparse.csr_array:
    """Return some samples' rows of ``samples.blocks``, without building the others."""
    width = samples.width
    if samples.labels is None:
        return samples.blocks[(kept[:, None] * width + np.arange(width)).ravel()]
    labels = samples.labels[kept]
    sample, element = np.nonzero(labels >= 0)
    entries = np.ones(len(sample), bool), (sample * width + labels[sample, element], element)
    return sparse.csr_array(entries, (len(kept) * width, samples.n_elements))


def _by_element(rows: sparse.csr_array, order: np.ndarray) -> bytes:
    """Write the rows that hold each element as steps from one to the next, ending with a 0.

    Neighbours in the tree take nearly the same steps, so this deflates well.
    """
    lists = rows.T.tocsr()[order]
    lists.sort_indices()
    steps = np.diff(lists.indices, prepend=-1).astype(np.int64)
    firsts = lists.indptr[:-1][np.diff(lists.indptr) > 0]
    steps[firsts] = lists.indices[firsts] + 1
    steps = np.insert(steps, lists.indptr[1:], 0)
    # Seven bits to a byte, lowest first, with the top bit set on all but a number's last.
    lengths = 1 + np.searchsorted(2 ** np.array([7, 14, 21, 28]), steps, "right").astype(np.int8)
    ends = np.cumsum(lengths, dtype=np.int64)
    encoded = np.empty(ends[-1], np.uint8)
    for byte in range(int(np.max(lengths))):
        has = lengths > byte
        more = lengths[has] > byte + 1
        encoded[(ends - lengths)[has] + byte] = steps[has] >> 7 * byte & 127 | more * 128
    return encoded.tobytes()
