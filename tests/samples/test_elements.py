"""``elements=`` says what the elements are, in the same way to every constructor and reader."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import eatools as ea

LABELS = pd.DataFrame([[1, 1, 2, 2], [1, 2, 2, 2], [3, 3, 3, 1]], ["x", "y", "w"], list("abcd"))
BUILDERS = {
    "frame": ea.from_labels,
    "array": lambda table, **how: ea.from_labels(xr.DataArray(table), **how),
    "file": lambda table, **how: ea.read_labels(io.StringIO(table.to_csv()), **how),
}


def together(z):
    return ea.pairwise_occurrence(z).to_pandas()


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
@pytest.mark.parametrize("names", [list("abcd"), list("dcba"), list("ca"), list("cab")])
def test_a_list_is_matched_by_name_on_either_side(build, names):
    wanted = together(build(LABELS, elements="columns")).loc[names, names]
    for table in (LABELS, LABELS.T):
        pd.testing.assert_frame_equal(together(build(table, elements=names)), wanted)


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_new_names_go_by_position(build):
    for names in (list("pqrs"), list("abcs")):
        assert together(build(LABELS, elements=names)).loc[names[0], names[1]] == pytest.approx(
            2 / 3
        )
    with pytest.raises(ValueError, match="elements= lists 's'"):
        build(LABELS, elements=list("bacs"))
    with pytest.raises(ValueError, match="2 names for 4 elements"):
        build(LABELS, elements=list("pq"))


def test_input_without_names_takes_them():
    names, values = [3, 2, 1, 0], LABELS.to_numpy()
    for z in (
        ea.from_labels(pd.DataFrame(values), elements=names),
        ea.from_posterior(values[None], elements=names),
        ea.read_labels(io.StringIO("1 1 2 2\n1 2 2 2\n3 3 3 1\n"), elements=names),
    ):
        assert together(z).loc[3].tolist() == pytest.approx([1, 2 / 3, 1 / 3, 0])


def test_an_axis_goes_by_its_side_or_its_name():
    table = LABELS.T.rename_axis(index="cell", columns="method")
    for given in (table, xr.DataArray(table)):
        assert ea.from_labels(given, elements="cell").identical(
            ea.from_labels(given, elements="rows")
        )
    matrix = xr.DataArray(np.eye(2, 3, dtype=bool)[None], dims=("draw", "p", "q"))
    assert ea.from_posterior(matrix, elements="columns").shape == (1, 3, 2)
    assert ea.from_posterior(matrix, elements="q").shape == (1, 3, 2)


def test_memberships_and_blocks():
    table = (LABELS == 2).astype(int)
    for text in (table.to_csv(), table.T.to_csv()):
        z = ea.read_membership(io.StringIO(text), elements=["d", "b"])
        assert z.values[0].tolist() == [[1, 1, 0], [0, 1, 0]]
    z = ea.from_blocks({"s": {"a", "b"}, "t": {"b"}}, elements="sets")
    assert (z["element"].values.tolist(), z.values[0].tolist()) == (["s", "t"], [[1, 1], [0, 1]])
