"""Every constructor can say that a sample did not look at an element."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import eatools as ea

LABELS = pd.DataFrame([[0, 0, 1, None], [None, 0, 1, 1], [0, 1, None, 1]], columns=list("abcd"))
RUNS = [row.dropna() for _, row in LABELS.iterrows()]
LONG = LABELS.rename_axis("sample").melt(var_name="element", value_name="block", ignore_index=False)
BUILDERS = {
    "table": lambda **how: ea.from_labels(LABELS, **how),
    "series": lambda **how: ea.from_labels(RUNS, **how),
    "chunks": lambda **how: ea.from_labels(xr.DataArray(LABELS).chunk(2), **how),
    "posterior": lambda **how: ea.from_posterior(xr.DataArray(LABELS).rename(dim_0="draw"), **how),
    "long": lambda **how: ea.from_long(LONG.dropna().reset_index(), **how),
    "long with gaps": lambda **how: ea.from_long(LONG.reset_index(), **how),
    "membership": lambda **how: ea.from_membership([pd.get_dummies(run) for run in RUNS], **how),
    "blocks": lambda **how: ea.from_blocks(
        [[set(names) for names in run.groupby(run).groups.values()] for run in RUNS], **how
    ),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_unobserved_cells_are_marked_and_come_back_as_gaps(name):
    z = BUILDERS[name](missing="unobserved").sortby("sample").sel(element=list("abcd"))
    np.testing.assert_array_equal(z["observed"], LABELS.notna())
    np.testing.assert_array_equal(z.values.sum(axis=2), LABELS.notna())
    np.testing.assert_array_equal(ea.to_labels(z).isna(), LABELS.isna())
    assert ea.pairwise_occurrence(z).values[0, 1] == 0.5


def test_a_sample_that_observes_nothing_keeps_its_row():
    z = ea.from_labels([[1, 1], [None, None]], missing="unobserved")
    assert ea.to_labels(z).isna().to_numpy().tolist() == [[False, False], [True, True]]
    assert "observed" not in ea.from_labels([[1, 1]], missing="unobserved").coords
    with pytest.raises(ValueError, match="every label is missing"):
        ea.from_labels([[np.nan, np.nan]], missing="unobserved")


def test_noise_is_observed():
    z = ea.from_labels([[-1, -1, None]], noise=-1, missing="unobserved")
    assert z["observed"].values.tolist() == [[True, True, False]]
