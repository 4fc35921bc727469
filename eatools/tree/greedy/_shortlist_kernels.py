"""Each subset's shortlist of its cheapest partners."""

from typing import Any

import numpy as np

from eatools._jit import entry_point, routine, signed, unsigned
from eatools.tree._rule_kernels import TIE_STEP, entropy_terms
from eatools.tree.greedy._cost_kernels import evaluate, n_entries
from eatools.tree.greedy.state import BOUND, EXACT, HORIZON, Search, Subsets


@routine
def _bound_costs(
    subsets: Subsets, members: np.ndarray, owner: int, row: np.ndarray, limit: float, found: Any
) -> int:
    """List the members whose bound is within the limit and their own horizon; return how many."""
    a, count = subsets.info[owner], unsigned(0)
    normalized, logs, bits = subsets.normalized, subsets.float_logs, subsets.fixed.bits
    per_mass, error = 2 * subsets.error_per_mass, 2 * subsets.error
    per_mass += 32 * TIE_STEP * normalized  # a cost may be rounded down; no ceiling is 32 masses
    for place in range(len(members)):
        slot = unsigned(members[place])
        c = subsets.info[slot]
        if normalized and (row[slot] == 0 or a.mass == 0 or c.mass == 0):
            continue
        ceiling, divisor = entropy_terms(normalized, logs, bits, a, c)
        total = ceiling - (a.mass + c.mass) * per_mass - error - row[slot]
        if total <= min(limit, c.horizon) * divisor and slot != unsigned(owner):
            entry = found[count]
            entry.cost, entry.slot, entry.number = total / divisor, slot, c.number
            entry.kind = BOUND
            count += unsigned(1)
    return signed(count)


@routine
def _precedes(one: Any, other: Any) -> bool:
    return one.cost < other.cost or (one.cost == other.cost and one.number < other.number)


@routine
def _halve(partners: np.ndarray) -> int:
    """Make a middling partner the horizon, and keep only those before it."""
    step, pivot, most_central = (len(partners) - 1) // 7, 1, 7
    for one in range(1, 7 * step, step):
        ahead = 0
        for other in range(1, 7 * step, step):
            ahead += _precedes(partners[other], partners[one])
        if abs(ahead - 3) < most_central:
            pivot, most_central = one, abs(ahead - 3)
    partners[0], kept = partners[pivot], 1
    for place in range(1, len(partners)):
        partners[kept] = partners[place]
        kept += _precedes(partners[place], partners[0])
    return kept


@routine
def clear(info: Any, partners: np.ndarray, horizon: float) -> None:
    """Start a shortlist. It is in no order, but its first place holds the horizon."""
    partners[0].cost, partners[0].number, partners[0].kind, info.listed = horizon, 0, HORIZON, 1


@routine
def _select(info: Any, partners: np.ndarray, found: np.ndarray, count: int) -> None:
    """Add those found to a shortlist, lowering its horizon whenever it is full."""
    horizon, listed = partners[0], signed(info.listed)
    for place in range(count):
        if _precedes(found[place], horizon):
            partners[listed] = found[place]
            listed += 1
            if listed == len(partners):
                listed = _halve(partners)
    horizon.kind, info.listed = HORIZON, listed


@routine
def _publish(info: Any, partners: np.ndarray) -> None:
    """Let others leave out pairs beyond this horizon, but never those that tie with it."""
    info.horizon = partners[0].cost + abs(partners[0].cost) * 1e-12


@routine
def shortlist_by_bounds(
    subsets: Subsets, members: np.ndarray, owner: int, row: np.ndarray, partners: Any, found: Any
) -> None:
    """Evaluate nothing yet: most of these partners will be gone before they matter."""
    info = subsets.info[owner]
    clear(info, partners, np.inf)
    for start in range(0, len(members), 512):
        limit = partners[0].cost + abs(partners[0].cost) * 1e-12
        count = _bound_costs(subsets, members[start : start + 512], owner, row, limit, found)
        _select(info, partners, found, count)
    _publish(info, partners)


@entry_point
def first_shortlists(
    subsets: Subsets, partners: np.ndarray, start: int, stop: int, rows: np.ndarray, found: Any
) -> None:
    """Shortlist earlier slots by bounds alone.

    Other threads may be lowering horizons from infinity meanwhile; either value is safe to use.
    """
    for owner in range(start, stop):
        members = subsets.members[:owner]
        shortlist_by_bounds(subsets, members, owner, rows[owner - start], partners[owner], found)


@routine
def resolve(subsets: Subsets, search: Search, owner: int, found: np.ndarray) -> bool:
    """Shortlist from the owner's row so that the best partner is exact.

    Gives up when the row has grown so loose that a new scan is cheaper.
    """
    tally, info = subsets.tally[0], subsets.info[owner]
    members, partners = subsets.members[: tally.members], search.partners[info.shortlist]
    count, first = _bound_costs(subsets, members, owner, search.rows[info.row], np.inf, found), 0
    for place in range(count):
        first = place if found[place].cost < found[first].cost else first
    best = evaluate(subsets, search, owner, signed(found[first].slot)) if count else 0.0
    work = search.row_info[info.row].work
    for place in range(count):
        if found[place].cost <= best:
            work += n_entries(subsets.edges, signed(found[place].slot))
    if work > tally.entries // 2 + 50_000:
        return False
    for place in range(count):
        entry = found[place]
        if entry.cost <= best:
            entry.cost, entry.kind = evaluate(subsets, search, owner, signed(entry.slot)), EXACT
            best = min(best, entry.cost)
    clear(info, partners, np.inf)
    _select(info, partners, found, count)
    _publish(info, partners)
    search.row_info[info.row].used = tally.clock
    return True


@routine
def best_partner(info: Any, partners: np.ndarray, gone: np.ndarray) -> int:
    """Return the place of the cheapest partner that is not gone, or of the horizon."""
    best, lowest = 0, partners[0].cost
    for place in range(1, info.listed):
        entry = partners[unsigned(place)]
        if entry.cost <= lowest and not gone[entry.slot] and _precedes(entry, partners[best]):
            best, lowest = place, entry.cost
    return best
