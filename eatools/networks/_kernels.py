"""Compiled loops over score tables.

A table has one row per parent set and one column per target, so that the innermost loops run
over targets and vectorise. Row ``s`` of ``sets`` lists ``sizes[s]`` regulators.
"""

import numpy as np

from eatools._jit import kernel

# A parent with less unexplained variance than this only repeats what the model already has.
_COLLINEAR = 1e-10


@kernel(inline="always")
def _shared_prefix(sets: np.ndarray, sizes: np.ndarray, s: int) -> int:
    """Count the leading members that set ``s`` shares with the set before it, if of its size."""
    shared = 0
    if s > 0 and sizes[s] == sizes[s - 1]:
        while sets[s, shared] == sets[s - 1, shared]:
            shared += 1
    return shared


@kernel
def _count_prefix(
    before: np.ndarray,
    n_states: np.ndarray,
    indicators: np.ndarray,
    parents: np.ndarray,
    rows: np.ndarray,
    words: np.ndarray,
) -> int:
    """Find each transition's configuration of ``parents``, count by it, and say how many exist."""
    n_transitions, n_words = indicators.shape
    for n in range(n_transitions):
        rows[n] = 0
    n_rows = 1
    for parent in parents:
        for n in range(n_transitions):
            rows[n] += n_rows * before[parent, n]
        n_rows *= n_states[parent]
    for u in range(n_rows):
        for w in range(n_words):
            words[u, w] = 0
    for n in range(n_transitions):
        for w in range(n_words):
            words[rows[n], w] += indicators[n, w]
    return n_rows


@kernel
def count_scores(
    before: np.ndarray,
    n_states: np.ndarray,
    starts: np.ndarray,
    nonzero: np.ndarray,
    indicators: np.ndarray,
    sets: np.ndarray,
    sizes: np.ndarray,
    kinds: np.ndarray,
    cell_terms: np.ndarray,
    row_terms: np.ndarray,
    offsets: np.ndarray,
    target_states: int,
    counts: np.ndarray,
    words: np.ndarray,
    out: np.ndarray,
) -> None:
    """Score every set as its offset + sum of cell_terms[N_uv] - sum of row_terms[N_u].

    ``indicators`` marks, per transition, the state of every target, in 16-bit lanes packed four
    to a word. Adding such a row to ``words`` counts for all targets at once; ``counts`` is the
    same memory seen as lanes. The lane after the targets' holds 1, and so counts N_u.

    Two kinds of count come by subtraction: the targets' last state has no lanes, and only the
    transitions ``nonzero[starts[j]:starts[j + 1]]``, where the set's last member j is not in
    state 0, are visited.
    """
    n_transitions, n_words = indicators.shape
    n_targets = out.shape[1]
    rows = np.empty(n_transitions, np.int64)
    prefix_words = np.empty(words.shape, np.uint64)
    rest = np.empty(n_targets, np.uint16)
    n_prefix_rows = 1
    for s in range(len(sets)):
        size = sizes[s]
        if size <= 1 or _shared_prefix(sets, sizes, s) < size - 1:
            prefix = sets[s, : max(size - 1, 0)]
            n_prefix_rows = _count_prefix(before, n_states, indicators, prefix, rows, prefix_words)
        last = sets[s, max(size - 1, 0)]
        n_rows = n_prefix_rows * n_states[last] if size else 1
        for u in range(n_rows):
            for w in range(n_words):
                words[u, w] = prefix_words[u, w] if u < n_prefix_rows else np.uint64(0)
        if size:
            for at in range(starts[last], starts[last + 1]):
                n = np.uint64(nonzero[at])
                row = np.uint64(rows[n] + n_prefix_rows * before[last, n])
                for w in range(n_words):
                    words[row, w] += indicators[n, w]
        for u in range(n_prefix_rows, n_rows):
            row = np.uint64(u % n_prefix_rows)
            for w in range(n_words):
                words[row, w] -= words[u, w]
        kind = kinds[s]
        for t in range(n_targets):
            out[s, t] = offsets[kind]
        for u in range(n_rows):
            seen = counts[u, (target_states - 1) * n_targets]
            if seen:
                for t in range(n_targets):
                    rest[t] = seen
                for v in range(target_states - 1):
                    first = np.uint64(v * n_targets)
                    for t in range(n_targets):
                        count = counts[u, first + np.uint64(t)]
                        out[s, t] += cell_terms[kind, count]
                        rest[t] -= count
                row_term = row_terms[kind, seen]
                for t in range(n_targets):
                    out[s, t] += cell_terms[kind, rest[t]] - row_term


@kernel
def unexplained_shares(
    among: np.ndarray,
    with_own: np.ndarray,
    with_target: np.ndarray,
    sets: np.ndarray,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Find 1 - R^2 of every set, by a Cholesky factorisation for all targets at once.

    ``among`` holds the regulators' correlations, on a last axis of one or of every target;
    ``with_own`` their correlations with each term of each target's own past, which is regressed
    out; ``with_target`` those with what remains. With single parents ``among`` is not read.
    """
    n_targets = out.shape[1]
    most = sets.shape[1]
    factor = np.empty((most, most, n_targets))  # the diagonal holds reciprocals
    explained = np.empty((most, n_targets))
    for s in range(len(sets)):
        size = sizes[s]
        # Sets come in lexical order, so the rows of a shared prefix are already in place.
        for a in range(_shared_prefix(sets, sizes, s), size):
            j = sets[s, a]
            for b in range(a + 1):
                k = sets[s, b]
                if b < a and among.shape[2] > 1:
                    for t in range(n_targets):
                        factor[a, b, t] = among[k, j, t]
                else:
                    correlation = among[k, j, 0] if b < a else 1.0
                    for t in range(n_targets):
                        factor[a, b, t] = correlation
                for term in range(len(with_own)):
                    for t in range(n_targets):
                        factor[a, b, t] -= with_own[term, j, t] * with_own[term, k, t]
                for c in range(b):
                    for t in range(n_targets):
                        factor[a, b, t] -= factor[a, c, t] * factor[b, c, t]
                if b < a:
                    for t in range(n_targets):
                        factor[a, b, t] *= factor[b, b, t]
            for t in range(n_targets):
                pivot = factor[a, a, t]
                factor[a, a, t] = 1.0 / np.sqrt(pivot) if pivot > _COLLINEAR else 0.0
            for t in range(n_targets):
                explained[a, t] = with_target[j, t]
            for c in range(a):
                for t in range(n_targets):
                    explained[a, t] -= factor[a, c, t] * explained[c, t]
            for t in range(n_targets):
                explained[a, t] *= factor[a, a, t]
        for t in range(n_targets):
            out[s, t] = 1.0
        for a in range(size):
            for t in range(n_targets):
                out[s, t] = max(0.0, out[s, t] - explained[a, t] * explained[a, t])


@kernel
def add_parent_terms(
    table: np.ndarray, sets: np.ndarray, sizes: np.ndarray, terms: np.ndarray
) -> None:
    """Add to each set's score the (regulator, target) terms of its members."""
    for s in range(len(sets)):
        for position in range(sizes[s]):
            parent = sets[s, position]
            for t in range(table.shape[1]):
                table[s, t] += terms[parent, t]


@kernel
def best_sets(
    table: np.ndarray,
    sets: np.ndarray,
    sizes: np.ndarray,
    terms: np.ndarray,
    tie: float,
    best: np.ndarray,
    best_score: np.ndarray,
) -> None:
    """Find each target's first set within ``tie`` of the best score plus parent terms."""
    n_targets = table.shape[1]
    score = np.empty(n_targets)
    for t in range(n_targets):
        best_score[t] = -np.inf
    for s in range(len(sets)):
        for t in range(n_targets):
            score[t] = table[s, t]
        for position in range(sizes[s]):
            parent = sets[s, position]
            for t in range(n_targets):
                score[t] += terms[parent, t]
        for t in range(n_targets):
            if score[t] > best_score[t] + tie:
                best[t] = s
                best_score[t] = score[t]


@kernel
def posterior_masses(
    likelihood: np.ndarray,
    sets: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    size_factors: np.ndarray,
    edge_mass: np.ndarray,
    size_mass: np.ndarray,
) -> None:
    """Sum likelihood x prior over the sets that hold each regulator, and over each size."""
    n_targets = likelihood.shape[1]
    mass = np.empty(n_targets)
    for s in range(len(sets)):
        size = sizes[s]
        for t in range(n_targets):
            mass[t] = likelihood[s, t] * size_factors[size, t]
        for position in range(size):
            parent = sets[s, position]
            for t in range(n_targets):
                mass[t] *= weights[parent, t]
        for t in range(n_targets):
            size_mass[size, t] += mass[t]
        for position in range(size):
            parent = sets[s, position]
            for t in range(n_targets):
                edge_mass[parent, t] += mass[t]
