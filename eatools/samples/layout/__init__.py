"""Decide what the rows and columns of a table are, for files and DataFrames alike.

Each decision is certain from the evidence, or else a question that names the keyword. A keyword
that is given switches its inference off. Whatever is set aside is named in the table's notes.
"""

from eatools.samples.layout.columns import Columns
from eatools.samples.layout.counters import check_no_counter, drop_margins, role
from eatools.samples.layout.plan import (
    Layout,
    clustering_columns,
    label_layout,
    lists_genes,
    membership_layout,
    settings_in,
    with_plain_weights,
)
from eatools.samples.layout.row_names import NAME_TITLE, drop_total_row, name_rows
from eatools.samples.layout.sides import SIDES, either_way_round, side_by_axes
from eatools.samples.layout.table import (
    READING,
    FrameTable,
    Kind,
    Said,
    Table,
    are_fractions,
    as_run,
    distinct,
    family,
    is_count,
    reading,
)

__all__ = [
    "NAME_TITLE",
    "READING",
    "SIDES",
    "Columns",
    "FrameTable",
    "Kind",
    "Layout",
    "Said",
    "Table",
    "are_fractions",
    "as_run",
    "check_no_counter",
    "clustering_columns",
    "distinct",
    "drop_margins",
    "drop_total_row",
    "either_way_round",
    "family",
    "is_count",
    "label_layout",
    "lists_genes",
    "membership_layout",
    "name_rows",
    "reading",
    "role",
    "settings_in",
    "side_by_axes",
    "with_plain_weights",
]
