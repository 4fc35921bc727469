"""Turn a table's cells into the text that the page shows."""

from typing import Any

import numpy as np
import pandas as pd

from eatools.report.content import Table

# Shares of a few hundred samples, too coarse for exponents.
_SHARES = {"certainty", "runner_up_certainty", "disagreement", "stability", "probability"}
_FLAGS = {"", "yes", "no", "true", "false"}


def text_columns(table: Table) -> list[dict[str, Any]]:
    """Give each column, row names first, its ``name``, ``cells`` and how it sorts and is searched.

    Only computed numbers are rounded. Row names, and the user's own text and whole numbers, are
    searched.
    """
    frame = pd.DataFrame(table.frame)
    names = frame.index.to_flat_index().to_series(name=frame.index.name or "")
    columns = []
    for place, values in enumerate([names, *(column for _, column in frame.items())]):
        own = place == 0 or values.name in table.own
        cells = _cells(values, own)
        numeric = pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float")
        if numeric:
            searched = own and not any("." in cell for cell in cells)
        else:
            searched = own and not all(cell.lower() in _FLAGS for cell in cells)
        name = str(values.name) if own else str(values.name).replace("_", " ")
        columns.append(
            {"name": name, "numeric": numeric, "searched": searched or not place, "cells": cells}
        )
    return columns


def _cells(values: pd.Series, own: bool) -> list[str]:
    if values.dtype == object:  # 1, 1.0 and True are one value to factorize, and lists are none
        return ["" if gap else _exact(x) for x, gap in zip(values, values.isna(), strict=True)]
    if not own and values.name in _SHARES:
        values = values.round(3)
    codes, distinct = pd.factorize(values)
    items = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct.astype(object)
    texts = np.array([*map(_exact if own else _rounded, items), ""], object)
    return texts[codes].tolist()


def _exact(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and abs(float(value)) < 2**53
    ):
        return str(int(value))
    # The last digits of a double are the noise of arithmetic, as in 0.1 + 0.2.
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _rounded(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.1e}" if 0 < abs(float(value)) < 0.0005 else f"{value:.3f}"
    return _exact(value)
