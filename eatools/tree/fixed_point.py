"""Logarithms as integers, whose sums depend neither on their order nor on threads."""

import math
from typing import NamedTuple

import numpy as np

from eatools.tree.incidence import Incidence, are_whole


class FixedPoint(NamedTuple):
    """Tables in units of ``1 / scale``, where ``scale`` is ``2 ** bits``."""

    logs: np.ndarray
    xlogx: np.ndarray
    bits: int
    scale: float
    exact: bool  # counts and weights are whole, so no term is rounded


def fixed_point(incidence: Incidence, n: int) -> FixedPoint:
    """Choose the finest scale at which no sum over ``n`` elements overflows."""
    heaviest = incidence.weights.max(initial=1)
    largest_log = math.log(n) + 1 + (incidence.amounts is not None)
    bits = min(48.0, 62 - math.log2((len(incidence.blocks) + n) * heaviest * largest_log))
    if heaviest > 1:  # whole weights multiply in floating point, which is exact up to 2**53
        bits = min(bits, 53 - math.log2(n * heaviest * largest_log))
    scale = 2.0 ** math.floor(bits)
    # Bounds are also worked out, and thrown away, for pairs that have elements in common.
    logs = additive_logs(2 * n, scale)
    exact = incidence.amounts is None and are_whole(incidence.weights)
    return FixedPoint(logs, logs[: n + 1] * np.arange(n + 1), math.floor(bits), scale, exact)


def additive_logs(n: int, scale: float | np.ndarray) -> np.ndarray:
    """Tabulate ln so that ln(a b) = ln(a) + ln(b) holds exactly.

    Costs that are equal in theory are then equal here, and ties are really ties. A column of
    scales gives a row for each.
    """
    factor = np.arange(n + 1)
    for prime in range(2, math.isqrt(n) + 1):
        if factor[prime] == prime:
            factor[prime * prime :: prime] = prime
    logs = np.rint(np.log(np.maximum(factor, 1)) * scale).astype(np.int64)
    rest = np.arange(n + 1) // np.maximum(factor, 1)
    for power in range(2, n.bit_length()):  # the other factor is below 2 ** power, and so is done
        numbers = slice(2**power, 2 ** (power + 1))
        logs[..., numbers] += logs.take(rest[numbers], axis=-1)
    return logs
