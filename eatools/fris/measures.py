"""The function of rival similarity, and the compactness of labelled data."""

from typing import Any

import numpy as np
import pandas as pd

from eatools._checks import check_choice, listed
from eatools._numeric import numeric_table
from eatools._parallel import spans, thread_map
from eatools.fris._inputs import as_pandas, checked_training, names_of, warn_of_lone_classes
from eatools.fris._mean_distance import distance_sums, mean_similarity
from eatools.fris._scale import scaled, wanted_scale
from eatools.fris._space import BLOCK_CELLS, Metric, Space, check_metric, distances
from eatools.fris._stolp import (
    check_mean,
    check_threshold,
    find_prototypes,
    overall,
    rival_similarity,
)

CRITERIA = ("mean_distance", "compactness")


def similarity(data: Any, own: Any, rival: Any, *, metric: Metric = "euclidean") -> Any:
    """Measure how like ``own`` each object is, in rivalry with ``rival``.

    With ``a`` and ``b`` an object's distances to the two, this is ``(b - a) / (b + a)``: 1 at
    ``own``, -1 at ``rival``, and 0 halfway or where both distances are 0.

    Parameters
    ----------
    data : table, or one object
        Objects in rows. A one-dimensional input is one object, and a number is a point on a line.
    own, rival : one object, or a table of them
        Of several objects the nearest counts. With ``metric="precomputed"`` they are names of
        columns of ``data``, or lists of names.
    metric : str or callable
        As for :class:`StolpClassifier`.

    Returns
    -------
    float or Series
        A number for one object, else a value for each row.

    Examples
    --------
    >>> similarity(3, own=1, rival=6)
    0.2
    >>> similarity([[0, 0], [3, 4], [6, 8]], own=[0, 0], rival=[6, 8]).tolist()
    [1.0, 0.0, -1.0]
    """
    check_metric(metric)
    table = _objects(data, "data")
    if metric == "precomputed" and table.to_numpy().min() < 0:
        raise ValueError("a precomputed dissimilarity must not be negative")
    to_own = _least_distance(table, own, "own", metric)
    values = rival_similarity(to_own, _least_distance(table, rival, "rival", metric))
    if np.ndim(data) < 2:
        return float(values[0])
    return pd.Series(values, index=names_of(table, len(table)), name="similarity")


def _objects(objects: Any, name: str) -> pd.DataFrame:
    objects = as_pandas(objects)
    if isinstance(objects, pd.Series):
        objects = objects.to_frame().T
    return numeric_table(objects if np.ndim(objects) > 1 else np.atleast_2d(objects), name)


def _least_distance(table: pd.DataFrame, others: Any, name: str, metric: Metric) -> np.ndarray:
    if metric == "precomputed":
        wanted = list(others) if pd.api.types.is_list_like(others) else [others]
        if absent := [column for column in wanted if column not in table.columns]:
            raise ValueError(f"{name} must name columns of data, but none is {listed(absent)}")
        if not wanted:
            raise ValueError(f"{name} must name at least one column of data")
        return table[wanted].to_numpy().min(axis=1)
    frame = _objects(others, name)
    if frame.shape[1] != table.shape[1]:
        raise ValueError(f"{name} has {frame.shape[1]} features, but data has {table.shape[1]}")
    named = not any(isinstance(part.columns, pd.RangeIndex) for part in (frame, table))
    if named and not frame.columns.equals(table.columns):
        if absent := list(table.columns.difference(frame.columns)):
            raise ValueError(f"{name} lacks the features {listed(absent)}")
        frame = frame[table.columns]
    rows, columns = table.to_numpy(), frame.to_numpy()
    blocks = spans(len(rows), BLOCK_CELLS // len(columns))
    return np.concatenate([distances(rows[a:b], columns, metric).min(axis=1) for a, b in blocks])


def compactness(
    data: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    mean: str | None = None,
    criterion: str = "compactness",
    threshold: float = 0.0,
    standardize: bool | str = "auto",
    per_class: bool = False,
) -> Any:
    """Measure how tight and well apart the classes are.

    FRiS-Stolp covers a class of ``M`` objects with ``c`` prototypes. The class's compactness is
    ``(S - c) / (c M)``, or 0 if that is negative, where ``S`` sums its objects' similarity to their
    nearest prototype in rivalry with the nearest prototype of another class. It is near 1 for a
    tight, distant class and falls quickly as more prototypes are needed.

    Parameters
    ----------
    data : DataFrame, DataArray or array
        Objects in rows, or their dissimilarities with ``metric="precomputed"``.
    labels : Series, sequence or str
        The class of each object (a Series is matched by name), or the name of a column.
    metric, threshold, standardize
        As for :class:`StolpClassifier`.
    mean : {"geometric", "arithmetic"}, optional
        How to average the classes. The geometric mean, the default for compactness, is 0 as soon
        as one class's value is 0 or less. The default for mean distance is the arithmetic mean.
    criterion : {"compactness", "mean_distance"}
        Mean distance needs no prototypes and varies smoothly: it is the mean similarity of a
        class's objects to the rest of their class, in rivalry with all other objects, each side
        taken at its mean distance. It can be negative.
    per_class : bool
        Return each class's value instead of their mean.

    Returns
    -------
    float or Series

    Warns
    -----
    UserWarning
        If a class has one object, since its value is then 0.

    Examples
    --------
    >>> line = [[0], [1], [2], [5], [6], [7]]
    >>> round(compactness(line, list("AAABBB")), 6)
    0.438095
    >>> round(compactness(line, list("AAABBB"), criterion="mean_distance"), 6)
    0.573737
    """
    check_metric(metric)
    by_prototypes = check_choice("criterion", criterion, CRITERIA) == "compactness"
    mean, threshold = check_mean(mean, criterion), check_threshold(threshold)
    training = checked_training(None, data, labels, metric)
    spreads = mean == "geometric" and not per_class
    more = ", and so is the geometric mean; mean='arithmetic' avoids that" if spreads else ""
    warn_of_lone_classes(training, f"whose compactness is therefore 0{more}")
    scale = wanted_scale(training.values, metric, standardize)
    space = Space.build(scaled(training.values, scale), training.codes, metric)
    if by_prototypes:
        values = find_prototypes(space, threshold, "compactness").compactness
    else:
        values = _mean_distance(space)
    if per_class:
        return pd.Series(values, index=pd.Index(training.classes, name="class"), name=criterion)
    return float(overall(values, mean))


def _mean_distance(space: Space) -> np.ndarray:
    def sums(span: tuple[int, int]) -> np.ndarray:
        return distance_sums(space.block(*span), space.codes[slice(*span)], space.codes)

    blocks = spans(len(space), BLOCK_CELLS // len(space))
    summed = np.hstack(thread_map(sums, blocks, "compactness"))
    return mean_similarity(summed, space.codes)[:, 0]
