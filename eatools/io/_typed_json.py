"""Spell Python values as JSON without losing their types, for netCDF and GraphML files.

Scalars and lists are JSON's own. Any other value is ``{tag: content}``. Stored files hold these
tags, so none may change its meaning.
"""

import datetime as dt
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any, NoReturn

import numpy as np
import pandas as pd

# tag: (type, its content, the value from its content). A subclass stands before its base.
_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "dict": (Mapping, lambda x: list(x.items()), dict),
    "set": (set, lambda x: sorted(x, key=repr), set),
    "frozenset": (frozenset, lambda x: sorted(x, key=repr), frozenset),
    "array": (np.ndarray, np.ndarray.tolist, np.array),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "path": (PurePath, str, Path),
    "NA": (type(pd.NA), lambda _: None, lambda _: pd.NA),
    "NaT": (type(pd.NaT), lambda _: None, lambda _: pd.NaT),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "timedelta": (pd.Timedelta, pd.Timedelta.isoformat, pd.Timedelta),
    "duration": (
        dt.timedelta,
        lambda x: [x.days, x.seconds, x.microseconds],
        lambda x: dt.timedelta(*x),
    ),
    "interval": (pd.Interval, lambda x: [x.left, x.right, x.closed], lambda x: pd.Interval(*x)),
    "period": (pd.Period, lambda x: [str(x), x.freqstr], lambda x: pd.Period(*x)),
}


def _refuse(value: Any) -> NoReturn:
    raise TypeError(f"cannot save {value!r}, a {type(value).__name__}; turn it into text first")


def to_plain(value: Any, unknown: Callable[[Any], Any] = _refuse) -> Any:
    """Give a value in a form that JSON holds. ``unknown`` gets any value of a type with no tag."""
    if isinstance(value, np.generic):
        value = pd.Index([value])[0] if value.dtype.kind in "mM" else value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [to_plain(item, unknown) for item in value]
    for tag, (kind, content, _) in _TAGS.items():
        if isinstance(value, kind):
            return {tag: to_plain(content(value), unknown)}
    return unknown(value)


def from_plain(value: Any) -> Any:
    """Undo :func:`to_plain`."""
    if isinstance(value, list):
        return [from_plain(item) for item in value]
    if isinstance(value, dict):
        ((tag, content),) = value.items()
        return _TAGS[tag][2](from_plain(content))
    return value
