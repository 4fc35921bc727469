"""Passes over the elements' lists of blocks."""

from typing import Any

import numpy as np

from eatools._jit import entry_point, routine, unsigned


@routine
def first_from(blocks: np.ndarray, start: int, stop: int, block: int) -> int:
    """Find where ``block`` belongs in the sorted ``blocks[start:stop]``."""
    while start < stop:
        middle = (start + stop) >> 1
        if blocks[unsigned(middle)] < block:
            start = middle + 1
        else:
            stop = middle
    return start


@entry_point
def count_by_chunk(
    starts: np.ndarray, blocks: np.ndarray, elements: np.ndarray, chunks: np.ndarray, totals: Any
) -> None:
    for element in elements:
        start, stop = starts[element], starts[element + 1]
        for chunk in range(len(chunks)):
            totals[chunk] += first_from(blocks, start, stop, chunks[chunk]) - start


@entry_point
def transpose(
    starts: np.ndarray, members: np.ndarray, band: int, next_place: np.ndarray, blocks: np.ndarray
) -> None:
    """Turn blocks' sorted members into elements' blocks, written from each ``next_place`` on.

    Going through the elements a band at a time keeps the writes in cache. ``starts`` is a row of
    cursors above a row of stops.
    """
    for band_stop in range(band, len(next_place) + band, band):
        for block in range(starts.shape[1]):
            at, stop = unsigned(starts[0, block]), unsigned(starts[1, block])
            while at < stop and members[at] < band_stop:
                element = unsigned(members[at])
                blocks[unsigned(next_place[element])] = block
                next_place[element] += 1
                at += unsigned(1)
            starts[0, block] = at
