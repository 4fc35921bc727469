"""The dimension and coordinate names of a sample array, and the order of its elements' names."""

from collections.abc import Container

import numpy as np
import pandas as pd

SAMPLE = "sample"
ELEMENT = "element"
BLOCK = "block"
DIMS = (SAMPLE, ELEMENT, BLOCK)

CHAIN = "chain"
DRAW = "draw"
WEIGHT = "weight"
BLOCK_WEIGHT = "block_weight"
OBSERVED = "observed"
BLOCK_NAME = "block_name"
RECURRENCE_BASE = "recurrence_base"


def prefixed(name: str, taken: Container[object] = (), prefix: str = "element_") -> str:
    """Rename a user's coordinate whose name a result needs, to a name that is not ``taken``."""
    name = prefix + name
    return prefixed(name, taken, prefix) if name in taken else name


def name_order(names: pd.Index) -> np.ndarray:
    """Return the positions that sort the names, which is how ties are broken."""
    try:
        return names.argsort()
    except TypeError:  # names of several types
        return np.array(sorted(range(len(names)), key=lambda i: repr(names[i])))
