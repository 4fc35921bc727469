"""Add up the weight of the blocks that a few elements share with all the others."""

import numpy as np

from eatools._jit import entry_point, unsigned
from eatools._vectors import WIDTH, as_floats, count_bits, load, repeated, store


@entry_point
def add_from_bits(
    tiles: np.ndarray,
    n_planes: int,
    digits: np.ndarray,
    elements: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Compare 64 samples at a time, and weigh them by one binary digit of the weights at a time.

    ``tiles`` is (tile, word, plane, element), flattened; the last plane says where an element is in
    a block. ``digits`` is (word, digit), or has no digits if every weight is 1.
    """
    n_words = len(digits)
    tile_length, zero = n_words * n_planes * WIDTH, repeated(unsigned(0))
    for tile in range(out.shape[1] // WIDTH):
        for place in range(len(elements)):
            own = unsigned(elements[place] // WIDTH * tile_length + elements[place] % WIDTH)
            at, total = tile * tile_length, zero
            for word in range(n_words):
                differ = zero
                for _ in range(n_planes - 1):
                    differ = differ | (load(tiles, at) ^ repeated(tiles[own]))
                    at, own = at + WIDTH, own + unsigned(WIDTH)
                present = repeated(tiles[own])
                same = load(tiles, at) & present if n_planes == 1 else (differ & present) ^ present
                at, own = at + WIDTH, own + unsigned(WIDTH)
                if digits.shape[1] == 0:
                    total = total + count_bits(same)
                for digit in range(digits.shape[1]):
                    if digits[word, digit]:
                        counts = count_bits(same & repeated(digits[word, digit]))
                        total = total + (counts << repeated(unsigned(digit)))
            at = rows[place] * out.shape[1] + tile * WIDTH
            store(out, at, load(out, at) + as_floats(total) * repeated(factors[place]))


@entry_point
def add_from_lists(
    by_element: tuple[np.ndarray, np.ndarray, np.ndarray],
    by_block: tuple[np.ndarray, np.ndarray, np.ndarray],
    weights: np.ndarray,
    elements: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Go through each element's blocks and their members. Both are (starts, indices, amounts)."""
    starts, blocks, amounts = by_element
    member_starts, members, member_amounts = by_block
    for place in range(len(elements)):
        row, element = out[rows[place]], elements[place]
        for at in range(starts[element], starts[element + 1]):
            block = blocks[at]
            for there in range(unsigned(member_starts[block]), unsigned(member_starts[block + 1])):
                term = weights[block] * (amounts[at] * member_amounts[there])
                row[unsigned(members[there])] += factors[place] * term
