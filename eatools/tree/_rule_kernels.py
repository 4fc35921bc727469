"""What a merge costs under each rule. No search states a cost of its own.

Every cost is ``(ceiling - overlap) / divisor``. The overlap is a weighted sum over the blocks
that two subsets share, and the other two terms need only each subset's totals. So an upper bound
on the overlap is a lower bound on the cost.

========== ========================== ======================= ========
Rule       Overlap in one block       Ceiling                 Divisor
========== ========================== ======================= ========
paper      f(a + c) - f(a) - f(c)     s H, if none was shared s
normalized the same, f(x) = x ln x    the most s H can rise   ceiling
average    a c                        the pairs compared      ceiling
========== ========================== ======================= ========

The entropy rules work in fixed point (see ``fixed_point``), so that equal costs are equal floats.
"""

import math
from typing import Any

import numpy as np

from eatools._jit import routine, signed, unsigned
from eatools.tree.fixed_point import FixedPoint

_HALF_THE_BITS = 31
TIE_STEP = 2.0**-36


@routine
def xlogx(table: np.ndarray, scale: float, count: Any) -> Any:
    if isinstance(count, float):
        return signed(count * math.log(count) * scale) if count > 0 else 0
    return table[unsigned(count)]


@routine
def block_overlap(table: np.ndarray, scale: float, a: Any, c: Any) -> Any:
    """Return what counts of ``a`` and ``c`` in one block add to an entropy rule's overlap."""
    return xlogx(table, scale, a + c) - xlogx(table, scale, a) - xlogx(table, scale, c)


@routine
def _product(one: int, other: int, bits: int) -> int:
    whole, fraction = one >> bits, one & ((1 << bits) - 1)
    return whole * other + (signed(float(fraction) * other / (1 << bits)) if fraction else 0)


@routine
def entropy_terms(normalized: bool, fixed: FixedPoint, a: Any, c: Any) -> tuple[int, int]:
    """Return the ceiling and divisor for subsets with a ``size``, ``mass`` and ``inner``."""
    log = fixed.logs[unsigned(a.size + c.size)]
    if normalized:
        most = _product(a.mass, log - fixed.logs[unsigned(a.size)], fixed.bits)
        most += _product(c.mass, log - fixed.logs[unsigned(c.size)], fixed.bits)
        return most, most
    return _product(a.mass + c.mass, log, fixed.bits) - a.inner - c.inner, signed(a.size + c.size)


@routine
def _fraction(part: int, whole: int) -> float:
    """Divide by long division, since both may have more digits than a float holds."""
    digits = 0
    for _ in range(2):
        guess = signed(part / whole * (1 << _HALF_THE_BITS))
        part = (part << _HALF_THE_BITS) - guess * whole  # both overflow, by the same amount
        mistake = (part >= whole) - (part < 0)
        part -= mistake * whole
        digits = (digits << _HALF_THE_BITS) + guess + mistake
    return digits / (1 << 2 * _HALF_THE_BITS)


@routine
def paper_cost(ceiling: int, divisor: int, overlap: int) -> float:
    """Return the cost in the units of the fixed point."""
    total = max(0, ceiling - overlap)
    return total // divisor + total % divisor / divisor


@routine
def normalized_cost(ceiling: int, overlap: int, exact: bool) -> float:
    if overlap <= 0 or ceiling <= 0:
        return 1.0
    if exact:
        return _fraction(max(0, ceiling - overlap), ceiling)
    return np.rint(max(0, ceiling - overlap) / ceiling / TIE_STEP) * TIE_STEP  # hides rounding


@routine
def average_ceiling(size_a: float, squares_a: float, size_c: float, squares_c: float) -> float:
    """Return the ceiling where all is observed. For partitions it counts the pairs."""
    return 0.5 * (size_c * squares_a + size_a * squares_c)


@routine
def average_cost(ceiling: float, overlap: float) -> float:
    return max(0.0, ceiling - overlap) / ceiling if overlap > 0 else 1.0
