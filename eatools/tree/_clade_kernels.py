"""Passes over a finished tree that measure its clades."""

import numpy as np

from eatools._jit import entry_point, signed, unsigned
from eatools.tree._rule_kernels import xlogx
from eatools.tree.fixed_point import FixedPoint


@entry_point
def weigh_common_blocks(
    merges: np.ndarray,
    blocks: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    marks: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Sum, for each node, the weights of the samples with a block that holds it all.

    A node's common blocks are ``blocks[starts[node]:stops[node]]``, given for the leaves and
    then overwritten. ``marks`` has a row for blocks and a row for samples, all -1.
    """
    n = len(merges) + 1
    for node in range(2 * n - 1):
        if node >= n:
            left, right = merges[node - n, 0], merges[node - n, 1]
            for at in range(unsigned(starts[right]), unsigned(stops[right])):
                marks[0, blocks[at]] = node
            kept = unsigned(starts[left])
            for at in range(unsigned(starts[left]), unsigned(stops[left])):
                block = blocks[at]
                blocks[kept] = block
                kept += unsigned(marks[0, block] == node)
            starts[node], stops[node] = starts[left], kept
        total = 0
        for at in range(unsigned(starts[node]), unsigned(stops[node])):
            sample = unsigned(samples[blocks[at]])
            total += weights[sample] * (marks[1, sample] != node)
            marks[1, sample] = node
        totals[node] = total


@entry_point
def sum_prefixes(
    lists: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    fixed: FixedPoint,
    order: np.ndarray,
    runs: np.ndarray,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give each prefix of each run of elements its weighted sum of count * ln(count).

    ``lists`` is (starts, blocks, amounts, weights); either of the last two is empty if all are 1.
    A row of ``runs`` is a start and a stop in ``order``, and a start in ``out``.
    """
    starts, blocks, amounts, weights = lists
    f, scale = fixed.xlogx, fixed.scale
    for run in range(len(runs)):
        members, total, entries = order[runs[run, 0] : runs[run, 1]], 0, 0
        for place in range(len(members)):
            first, stop = starts[members[place]], starts[members[place] + 1]
            for at in range(unsigned(first), unsigned(stop)):
                before = counts[blocks[at]]
                counts[blocks[at]] += amounts[at] if isinstance(before, float) else 1
                after = counts[blocks[at]]
                if len(weights):
                    total += signed(weights[blocks[at]] * xlogx(f, scale, after))
                    total -= signed(weights[blocks[at]] * xlogx(f, scale, before))
                else:
                    total += xlogx(f, scale, after) - xlogx(f, scale, before)
            out[runs[run, 2] + place], entries = total, entries + stop - first
        for block in range(len(counts) if entries > len(counts) // 16 else 0):
            counts[block] = 0
        for element in members[: 0 if entries > len(counts) // 16 else len(members)]:
            for at in range(unsigned(starts[element]), unsigned(starts[element + 1])):
                counts[blocks[at]] = 0


@entry_point
def measure_observed_prefixes(
    lists: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    samples: np.ndarray,
    sample_weights: np.ndarray,
    observed: np.ndarray,
    logs: np.ndarray,
    order: np.ndarray,
    runs: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """Give each prefix of each run its entropy and co-occurrence over the observed elements.

    ``observed`` is (element, sample). ``scratch`` is (2, block) for counts and members, and
    (4, sample) for the members observed, their mass, their inner sum and their fullest block.
    """
    starts, blocks, amounts, weights = lists
    counts, filled = scratch[0][0], scratch[0][1]
    seen, mass, inner, fullest = scratch[1][0], scratch[1][1], scratch[1][2], scratch[1][3]
    for run in range(len(runs)):
        members = order[runs[run, 0] : runs[run, 1]]
        for sample in range(len(seen)):
            seen[sample] = mass[sample] = inner[sample] = fullest[sample] = 0
        for element in members:
            for at in range(unsigned(starts[element]), unsigned(starts[element + 1])):
                counts[blocks[at]] = filled[blocks[at]] = 0
        for place in range(len(members)):
            element = members[place]
            for at in range(unsigned(starts[element]), unsigned(starts[element + 1])):
                block, sample = blocks[at], unsigned(samples[blocks[at]])
                before, amount = counts[block], amounts[at] if len(amounts) else 1.0
                after = counts[block] = before + amount
                if len(amounts):
                    rise = after * np.log(after) - (before * np.log(before) if before else 0.0)
                else:
                    rise = after * logs[unsigned(after)] - before * logs[unsigned(before)]
                mass[sample] += weights[block] * amount
                inner[sample] += weights[block] * rise
                filled[block] += 1
                fullest[sample] = max(fullest[sample], filled[block])
            entropy = evidence = together = counted = 0.0
            fewest = min(place + 1, 2)
            for sample in range(len(seen)):
                size = seen[sample] = seen[sample] + observed[element, sample]
                say = max(0.0, size - fewest + 1)
                entropy += (
                    say / max(size, 1) * (mass[sample] * logs[unsigned(size)] - inner[sample])
                )
                evidence += say * sample_weights[sample]
                counted += (say > 0) * sample_weights[sample]
                together += (say > 0) * (fullest[sample] == size) * sample_weights[sample]
            out[runs[run, 2] + place, 0] = entropy / evidence
            out[runs[run, 2] + place, 1] = together / counted
