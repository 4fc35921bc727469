"""Number the blocks of a label table in a way that does not depend on their names."""

import numpy as np

from eatools._parallel import spans, thread_map
from eatools.samples.storage import CELLS_PER_STEP, LabelStore, label_dtype


def renumbered(labels: np.ndarray) -> LabelStore:
    """Number each row's blocks from 0 by first appearance. Labels of -1 stay, in no block."""
    from eatools.samples._kernels import number_blocks

    n_codes = int(labels.max(initial=0)) + 1
    out = np.empty(labels.shape, label_dtype(min(n_codes, labels.shape[1])))

    def number(span: tuple[int, int]) -> int:
        codes = labels[slice(*span)].astype(np.int32, order="C")
        width = number_blocks(
            codes, np.full(n_codes, -1, np.int32), numbers := np.empty_like(codes)
        )
        out[slice(*span)] = numbers
        return width

    width = max(thread_map(number, spans(len(labels), CELLS_PER_STEP // labels.shape[1])))
    return LabelStore(out.astype(label_dtype(width), copy=False), width)
