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

_HALF_THE_BITS = 31
TIE_STEP = 2.0**-36
SLACK = 1e-7  # far above the rounding of any cost, so that no tie is ruled out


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
def weighed(weight: float, term: int, exact: bool) -> int:
    """Multiply a term in fixed point by a weight, which is whole if ``exact``."""
    return signed(weight) * term if exact else signed(weight * term)


@routine
def _product(mass: int, log: Any, bits: int) -> Any:
    if isinstance(log, float):
        return mass * log
    whole, fraction = mass >> bits, mass & ((1 << bits) - 1)
    return whole * log + signed(float(fraction) * log / (1 << bits))


@routine
def entropy_terms(normalized: bool, logs: np.ndarray, bits: int, a: Any, c: Any) -> tuple[Any, Any]:
    """Return the ceiling and divisor for subsets with a ``size``, ``mass`` and ``inner``.

    ``logs`` are in fixed point, or plain floats where a close value will do.
    """
    log = logs[unsigned(a.size + c.size)]
    if normalized:
        most = _product(a.mass, log - logs[unsigned(a.size)], bits)
        most += _product(c.mass, log - logs[unsigned(c.size)], bits)
        return most, most
    return _product(a.mass + c.mass, log, bits) - (a.inner + c.inner), signed(a.size + c.size)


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
def _on_grid(cost: float) -> float:
    """Hide the rounding of sums whose terms are not whole, so that ties are still ties."""
    return np.rint(cost / TIE_STEP) * TIE_STEP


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
    return _on_grid(max(0, ceiling - overlap) / ceiling)


@routine
def average_ceiling(size_a: float, squares_a: float, size_c: float, squares_c: float) -> float:
    """Return the ceiling where all is observed. For partitions it counts the pairs."""
    return 0.5 * (size_c * squares_a + size_a * squares_c)


@routine
def average_cost(ceiling: float, overlap: float, exact: bool) -> float:
    cost = max(0.0, ceiling - overlap) / ceiling if overlap > 0 else 1.0
    return cost if exact else _on_grid(cost)
