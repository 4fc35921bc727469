"""save and load."""

import datetime
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import eatools as ea

DATA = Path(__file__).parent / "data"


def kept_labels():
    z = ea.from_labels(
        [["x", "x", "y"], ["x", None, "é"]], elements=["NA", 7, "007"], missing="absent"
    )
    coords = {"weight": ("sample", [1, 2.5]), "marker": ("element", [True, False, True])}
    return z.assign_coords(coords).assign_attrs(note=None)


def kept_counts():
    samples = [[{"a": 2, "b": 0.5}, {"b": 1}], [{"c": 1}]]
    return ea.from_blocks(samples, counts=True, recurrence_base=4, block_weights=[[1, 3], [2]])


def assert_same(loaded, z):
    xr.testing.assert_identical(loaded.as_numpy(), z.as_numpy())
    for name, coord in z.coords.items():
        assert loaded[name].dtype == coord.dtype
        assert list(map(repr, loaded[name].values.flat)) == list(map(repr, coord.values.flat))


def round_trip(z, folder):
    ea.save(z, folder / "z.nc")
    return ea.load(folder / "z.nc")


@pytest.mark.parametrize(("name", "build"), [("labels", kept_labels), ("counts", kept_counts)])
def test_files_of_format_version_1_still_load(name, build):
    assert_same(ea.load(DATA / f"version_1_{name}.nc"), build())


@pytest.mark.parametrize(
    "values",
    [
        ["NA", "", "Côte\nd'Ivoire"],
        np.array(["a", "b", "007"], dtype=object),
        np.array([1, "1", (1, "a")], dtype=object),
        np.array([True, 1.0, None], dtype=object),
        np.array([datetime.date(2020, 1, 2), b"\0", float("nan")], dtype=object),
        np.array([1, 2, 255], dtype=np.uint8),
        np.array([0.1, np.nan, np.inf], dtype=np.float32),
        [True, False, True],
        pd.to_datetime(["2020-01-01", None, "2021-01-01"]),
        pd.to_timedelta([1, 2, 3], "h"),
        pd.Categorical(["b", "a", None], ["b", "a", "c"], ordered=True),
        pd.array([1, None, 3], dtype="Int64"),
        pd.cut([1, 2, 3], 2),
    ],
)
def test_coordinates_keep_their_type(tmp_path, values):
    z = ea.from_labels([[1, 1, 2]]).assign_coords({"a/b c": ("element", values, {"ok": True})})
    assert_same(round_trip(z, tmp_path), z)


@pytest.mark.parametrize(
    "build",
    [
        kept_labels,
        kept_counts,
        lambda: kept_labels().as_numpy().rename("z").assign_attrs(more={"a": [1, (2,)]}),
        lambda: kept_counts().isel(element=[2, 0]).assign_coords(labels="mine", units="days"),
        lambda: ea.from_blocks([[{(1, 2), (3, 4)}, {(1, 2)}]]),
        lambda: ea.from_membership(np.zeros((2, 2))),
        lambda: (
            ea.from_labels([[1, 2], [1, 1]])
            .assign_coords(chain=("sample", ["a", "a"]), draw=("sample", [5, 6]))
            .drop_vars("sample")
            .set_index(sample=["chain", "draw"])
        ),
    ],
)
def test_arrays_come_back_identical(tmp_path, build):
    assert_same(round_trip(build(), tmp_path), build())


@settings(max_examples=10)
@given(st.lists(st.text() | st.integers(), min_size=1, max_size=4, unique=True), st.integers(0, 99))
def test_any_names_come_back(tmp_path_factory, names, seed):
    z = ea.from_membership(np.random.default_rng(seed).random((2, len(names), 3)) < 0.5)
    z = z.assign_coords(element=np.array(names, dtype=object))
    assert_same(round_trip(z, tmp_path_factory.mktemp("saved")), z)


def test_the_file_is_compact_and_plain_netcdf(tmp_path):
    labels = np.random.default_rng(0).integers(0, 30, (200, 1000))
    z = ea.from_labels(labels)
    assert round_trip(z, tmp_path).nbytes == labels.size
    assert (tmp_path / "z.nc").stat().st_size < labels.size
    with xr.open_dataset(tmp_path / "z.nc") as dataset:
        np.testing.assert_array_equal(dataset["labels"], ea.to_labels(z))


def version_of(path):
    with h5py.File(path) as file:
        return file.attrs["eatools_format_version"].item()


@pytest.mark.parametrize("n_elements", [1, 8, 13])
@pytest.mark.parametrize("features", [False, True])
def test_unobserved_elements_come_back(tmp_path, n_elements, features):
    random = np.random.default_rng(n_elements)
    z = ea.from_labels(random.integers(0, 3, (5, n_elements)))
    z = ea.from_membership(random.random((5, n_elements, 3)) < 0.5) if features else z
    seen = xr.DataArray(random.random((5, n_elements)) < 0.7, dims=["sample", "element"])
    seen[0], seen[1] = True, False
    expected = z.copy(data=(z & seen).values).assign_coords(observed=seen)
    for given_as in (z.assign_coords(observed=seen.T), z.where(seen), expected.chunk(sample=2)):
        assert_same(round_trip(given_as, tmp_path), expected)
        assert version_of(tmp_path / "z.nc") == 2
    round_trip(z.assign_coords(observed=("element", np.zeros(n_elements, bool))), tmp_path)
    assert version_of(tmp_path / "z.nc") == 1


def test_observed_takes_a_bit_for_each_cell(tmp_path):
    seen = np.random.default_rng(0).random((200, 1000)) < 0.5
    z = ea.from_labels(np.zeros(seen.shape, int))
    ea.save(z.assign_coords(observed=(("sample", "element"), seen)), tmp_path / "z.nc")
    with h5py.File(tmp_path / "z.nc") as file:
        assert file["observed"].id.get_storage_size() < 1.05 * seen.size / 8


def test_in_version_1_observed_was_the_users_own():
    with pytest.warns(UserWarning, match="loaded as 'own_observed'"):
        z = ea.load(DATA / "version_1_observed.nc")
    assert z.own_observed.values.tolist() == [[True, False, True], [True, True, True]]
    assert ea.pairwise_occurrence(z).values[0, 1] == 0.5
    values = [(1, ("a", None)), {"k": b"\0"}, pd.Timestamp("2020-01-02"), datetime.date(2020, 1, 2)]
    values += [pd.Timedelta(5, "s"), pd.Interval(1, 2.5), pd.NA]
    assert repr(z.attrs["values"]) == repr(values)


def test_nested_attributes_come_back(tmp_path):
    attrs = {
        "left_out": ["title 'é'", "x" * 100_000],
        "prior": {"mean": np.array([[0.1, np.nan]]), "columns": ("a", 1), 2: {None, "b"}},
        "source": Path("draws.csv"),
        "took": datetime.timedelta(400_000, 1),
    }
    z = (
        kept_labels()
        .drop_attrs()
        .assign_attrs(attrs)
        .assign_coords(alpha=("sample", [0.5, 2], attrs))
    )
    loaded = round_trip(z, tmp_path)
    np.testing.assert_equal([loaded.attrs, loaded.alpha.attrs], [attrs, attrs])
    assert type(loaded.attrs["prior"]["columns"]) is tuple


def test_truncated_and_damaged_files_are_refused(tmp_path):
    path = tmp_path / "z.nc"
    ea.save(ea.from_labels(np.random.default_rng(0).integers(0, 30, (200, 1000))), path)
    whole = path.read_bytes()
    middle = len(whole) // 2
    for content in (b"", b"a,b\n", whole[:middle], whole[:-1], whole[:middle] + bytes(middle + 1)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="truncated, damaged"):
            ea.load(path)


def test_newer_foreign_and_edited_files_are_refused(tmp_path):
    path = shutil.copy(DATA / "version_1_labels.nc", tmp_path / "z.nc")
    with h5py.File(path, "r+") as file:
        file["labels"][0, 0] = 100
    with pytest.raises(ValueError, match="damaged: a label is out of range"):
        ea.load(path)
    with h5py.File(path, "r+") as file:
        file.attrs["eatools_format_version"] = 3
    with pytest.raises(ValueError, match=r"format version 3.*upgrade"):
        ea.load(path)
    xr.Dataset({"x": ("i", [1])}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(ValueError, match="from_posterior"):
        ea.load(path)


def test_a_failed_or_interrupted_save_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "z.nc"
    ea.save(kept_labels(), path)
    with pytest.raises(TypeError, match="cannot save"):
        ea.save(kept_counts().assign_attrs(odd=object()), path)

    def interrupted(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ea.save(kept_counts(), path)
    assert_same(ea.load(path), kept_labels())
    assert list(tmp_path.iterdir()) == [path]
