"""Read the Correlates of War table of intergovernmental organisations."""

from typing import Unpack

import numpy as np
import pandas as pd
import xarray as xr

from eatools._checks import check_count, listed, shown
from eatools._errors import InputError, Keyword
from eatools.io._source import Source, naming
from eatools.io._table import TableOptions
from eatools.io.tables import read_table
from eatools.samples import BLOCK, from_membership

_MEMBER = 1
_CODES = (-9, -1, 0, 1, 2, 3)


def read_igo(path: Source, *, min_blocks: int = 1, **options: Unpack[TableOptions]) -> xr.DataArray:
    """Read the organisation-year file of the Correlates of War IGO data as a feature allocation.

    Each row, an organisation in one year, is a block of its full members (code 1). Associates,
    observers and the codes for missing data count as not belonging. The data may not be
    redistributed: download it from https://correlatesofwar.org/data-sets/IGOs/.

    Parameters
    ----------
    path : path, "-" for standard input, or open file
        A table with the columns ``ioname``, ``orgname`` and ``year``, then one per country,
        then other information from ``sdate`` on.
    min_blocks : int
        Keep the countries that are in at least this many blocks.
    **options
        ``sep``, ``encoding`` and the other keywords of :func:`read_table`.

    Returns
    -------
    xarray.DataArray
        One sample, with the block coordinates ``organisation`` and ``year``.

    Examples
    --------
    >>> from io import StringIO
    >>> text = "ioname,orgname,year,peru,chad,sdate\\nX,Union,1990,1,3,1989\\nX,Union,1991,1,1,1989"
    >>> read_igo(StringIO(text)).values[0].tolist()
    [[True, True], [False, True]]
    """
    min_blocks = check_count("min_blocks", min_blocks, 0)
    settings: TableOptions = {"header": True, "index": False, **options}
    table = read_table(path, **settings)
    with naming(path):
        titles = [str(title).lower() for title in table.columns]
        table_by_title = table.set_axis(titles, axis=1)
        members = _members(table.iloc[:, _country_columns(titles)], table_by_title)
        blocks = members.sum()
        if blocks.max() < min_blocks:
            raise InputError(
                f"no country is in {min_blocks:,} blocks (the most is {blocks.max():,}); lower ",
                Keyword("min_blocks"),
            )
    z = from_membership(members.loc[:, blocks >= min_blocks].reset_index(drop=True).T)
    return z.assign_coords(
        organisation=(BLOCK, table_by_title["ioname"].to_numpy()),
        year=(BLOCK, table_by_title["year"].to_numpy()),
    )


def _country_columns(titles: list[str]) -> slice:
    """Find the countries by position, since some later columns hold 0 and 1 as well."""
    if absent := [name for name in ("ioname", "orgname", "year", "sdate") if name not in titles]:
        raise ValueError(
            f"the organisation-year IGO table has columns that this one lacks: {listed(absent)}"
        )
    first, end = 1 + max(map(titles.index, ("ioname", "orgname", "year"))), titles.index("sdate")
    if first >= end:
        raise ValueError("there are no country columns between 'year' and 'sdate'")
    return slice(first, end)


def _members(countries: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    if (unnamed := table[["ioname", "year"]].isna().any(axis=1).to_numpy()).any():
        raise ValueError(f"row {unnamed.argmax() + 1} under the header lacks its ioname or year")
    if (repeated := table.duplicated(["ioname", "year"])).any():
        name, year = table.loc[repeated, ["ioname", "year"]].iloc[0]
        raise ValueError(f"{shown(name)} has more than one row for {year}")
    numeric = all(dtype.kind in "if" for dtype in countries.dtypes)
    codes = countries if numeric else countries.apply(pd.to_numeric, errors="coerce")
    known = np.isin(codes.to_numpy(float), _CODES)
    rows, columns = (countries.notna().to_numpy() & ~known).nonzero()
    if len(rows):
        row, column = rows[0], columns[0]
        raise ValueError(
            f"{shown(countries.columns[column])} has the code {shown(countries.iat[row, column])} "
            f"for {shown(table['ioname'].iloc[row])} in {table['year'].iloc[row]}; "
            f"the codes are {listed(_CODES, 6)}"
        )
    return codes == _MEMBER
