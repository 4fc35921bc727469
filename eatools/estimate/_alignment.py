"""Number the clusters of several partitions alike."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse


def aligned_clusters(partitions: Sequence[np.ndarray]) -> np.ndarray:
    """Renumber each partition after the first so that most labels agree with the earlier ones.

    Labels count from 0. A cluster that is matched to none gets a new number.
    """
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    aligned = np.array(partitions, np.int64)
    for at, labels in enumerate(aligned[1:], 1):
        k, taken = labels.max() + 1, aligned[:at].max() + 1
        cells = np.tile(labels, at).astype(np.int32), aligned[:at].ravel().astype(np.int32)
        shared = sparse.csr_array((np.full(len(cells[0]), k + 1.0), cells), (k, taken))
        # A spare column each keeps the matching possible; together they are worth under one label.
        choices = sparse.hstack([shared, sparse.eye_array(k)], format="csr")
        numbers = min_weight_full_bipartite_matching(choices, maximize=True)[1]
        numbers[numbers >= taken] = taken + np.arange(np.count_nonzero(numbers >= taken))
        aligned[at] = numbers[labels]
    return aligned
