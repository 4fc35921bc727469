"""Separate a table of data into numeric features and labels, alike for every command."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from eatools._checks import listed
from eatools._labels import split_column
from eatools._numeric import text_columns
from eatools._precomputed import check_dissimilarity
from eatools.cli._wording import say
from eatools.io import read_table

drop_option = click.option(
    "--drop", metavar="COLUMN", multiple=True, help="Leave a column out. May be repeated."
)


def labelled_options(command: Any) -> Any:
    """Add the options that :func:`labelled_features` takes as keywords."""
    transpose = click.option(
        "--transpose", is_flag=True, help="The objects are the columns of DATA."
    )
    unlabelled = click.option(
        "--drop-unlabelled", is_flag=True, help="Leave out the rows that have no label."
    )
    return drop_option(unlabelled(transpose(command)))


def features(
    data: pd.DataFrame, drop: tuple[str, ...], way_out: str | None, transpose: bool = False
) -> pd.DataFrame:
    """Return the table without the columns ``drop``, with its objects in the rows.

    ``class`` and ``id`` are no measurements, and go too. ``way_out`` is advice on text columns;
    None allows them.
    """
    names = data.columns.astype(str)
    if unknown := [name for name in drop if name not in names]:
        raise ValueError(f"--drop: no column is named {listed(unknown)}; there are {listed(names)}")
    data = data.loc[:, ~names.isin(drop)]
    axis = data.index if transpose else data.columns
    unwanted = axis.astype(str).str.lower().isin(("class", "id"))
    data = data.loc[~unwanted] if transpose else data.loc[:, ~unwanted]
    if way_out is not None and (text := text_columns(data)):
        raise ValueError(
            f"some columns are not numeric: {listed(text)}; leave them out with --drop, {way_out}"
        )
    if left_out := [*drop, *axis[unwanted]]:
        say(f"left out {listed(left_out)}")
    return data.T if transpose else data


def labelled_features(
    data: pd.DataFrame,
    labels: str | None,
    precomputed: bool,
    *,
    drop: tuple[str, ...],
    drop_unlabelled: bool,
    transpose: bool,
) -> tuple[pd.DataFrame, Any]:
    """Return the features, and an array of the labels that a column or a file holds, if any."""
    groups = None
    if labels is not None and labels in data.columns and not transpose:
        data, groups = split_column(data, labels)
    way_out = "name the groups with --labels, or a mark for missing values with --na"
    if labels is not None and groups is None:
        _check_labels_file(labels)
    data = features(data, drop, way_out, transpose)
    data = check_dissimilarity(data) if precomputed else data
    if labels is None:
        return data, None
    groups = _labels_from_file(labels, data.index) if groups is None else groups
    known = groups.notna().to_numpy()
    if not (known.all() or drop_unlabelled):
        raise ValueError(f"rows {listed(data.index[~known])} have no label; see --drop-unlabelled")
    return data.loc[known, known] if precomputed else data.loc[known], groups.to_numpy()[known]


def labels_of(data: pd.DataFrame, labels: str) -> pd.Series:
    """Return the label of each row, from a column or a file."""
    if labels in data.columns:
        return split_column(data, labels)[1]
    _check_labels_file(labels)
    return _labels_from_file(labels, data.index).set_axis(data.index)


def _check_labels_file(labels: str) -> None:
    if not Path(labels).is_file():
        raise ValueError(f"--labels {labels!r} is neither a file nor a column of labels in DATA")


def _labels_from_file(path: str, names: pd.Index) -> pd.Series:
    table = read_table(path, header=True, index=True)
    if table.shape[1] != 1 or not table.index.is_unique:
        raise ValueError(f"{path} must have a header and two columns: distinct names, and labels")
    return table.iloc[:, 0].reindex(names.astype(str))  # rows without names go by their numbers
