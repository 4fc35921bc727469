"""What counts as a series, a transition and a state."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from eatools.networks import edge_probabilities, infer, simulate
from eatools.networks.series import transitions

ONE, TWO = simulate(4, 15, n_series=2).series
BARE = ONE.reset_index(drop=True)
LONG = pd.concat({"x": ONE, "y": TWO}, names=["series"]).reset_index()


def assert_pooled(found):
    assert list(found.genes) == list(ONE)
    assert (found.before == np.vstack([ONE[:-1], TWO[:-1]])).all()
    assert (found.after == np.vstack([ONE[1:], TWO[1:]])).all()


def retimed(times):
    return [ONE.set_axis(times), TWO.set_axis(times)]


@pytest.mark.parametrize(
    "series",
    [
        [ONE, TWO],
        {"x": ONE, "y": TWO.iloc[:, ::-1]},
        pd.concat([ONE, TWO]),
        pd.concat([ONE, TWO.set_axis(TWO.index + 15)], keys=["x", "y"]),
        LONG,
        LONG.drop(columns="series").rename(columns={"time": "Time (h)"}),
        LONG.drop(columns="time"),
        LONG.drop(columns="series").assign(time=LONG["time"] / 2).rename(columns={"time": "hpi"}),
        LONG.assign(time=(LONG["time"] / 3).round(2)).rename(columns={"time": "Zeit"}),
        LONG.drop(columns="time").set_index("series"),
        LONG.sort_values("time", kind="stable"),
        LONG.set_index(["time", "series"]),
        xr.concat([xr.DataArray(ONE), xr.DataArray(TWO)], "series").transpose("gene", ...),
        [xr.DataArray(ONE).T, xr.DataArray(TWO)],
        retimed([f"{5 * t} min" for t in range(15)]),
        retimed(pd.date_range("2020-01-01", periods=15, freq="2h")),
        retimed((np.arange(15) / 3).round(2)),
    ],
)
def test_every_layout_gives_the_same_transitions(series):
    assert_pooled(transitions(series))


def test_columns_can_be_named():
    table = LONG.rename(columns={"time": "clock", "series": "mouse"})
    assert_pooled(transitions(table, time="clock", by="mouse"))


def test_genes_may_have_names_like_those_of_axes():
    table = ONE.set_axis(["run", "T", "TIMELESS", "day1"], axis=1)
    assert list(transitions(table).genes) == list(table)


@pytest.mark.parametrize("length", [5, 8, 30])
def test_counts_and_states_are_not_taken_for_clocks(length):
    rng = np.random.default_rng(0)
    for mean in (0.2, 3, 50):
        assert len(transitions(rng.poisson(mean, (length, 500))).genes) == 500
    cycle = np.arange(length) % 3
    assert len(transitions(np.column_stack([cycle, np.sort(cycle), cycle[::-1]])).genes) == 3
    rising = rng.random((length, 6)).cumsum(axis=0)
    assert len(transitions(rising).genes) == 6


@given(st.lists(st.integers(1, 6), min_size=1, max_size=4).filter(lambda n: max(n) > 1))
def test_series_are_never_joined(lengths):
    found = transitions([np.full((n, 2), i + 0.5) for i, n in enumerate(lengths)])
    assert len(found) == sum(lengths) - len(lengths)
    assert (found.before == found.after).all()


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ([], "series is empty"),
        ("data.tsv", "read_series"),
        ([[1, 2], [3, 4]], "not 2-D"),
        (ONE[:1], "no transitions"),
        (ONE[:0], "empty"),
        (ONE[:4], "at least 5 transitions"),
        (ONE * 0, "no gene varies"),
        (ONE.T, "if the rows are genes, transpose"),
        (ONE[::-1], "not in rising order: 13 follows 14"),
        (pd.concat([ONE, TWO]).sort_index(), "not in rising order: 0 follows 0"),
        (ONE.drop(index=3), "unevenly spaced: 12 of 13 gaps are 1, but one is 2"),
        ([ONE, TWO.set_axis(TWO.index * 2)], "unevenly spaced"),
        (ONE[:3].set_axis(["0 min", "30 min", "1 h"]), "one unit"),
        (ONE.set_axis([np.nan, *range(14)]), "no time in row 1"),
        ([ONE, TWO.rename(columns={"G2": "g2"})], "only one has 'G2', 'g2'"),
        (ONE.rename(columns={"G2": "G1"}), "more than one column named 'G1'"),
        (ONE.assign(note="x"), "not numeric: 'note'"),
        (ONE.assign(G1=np.inf), "infinite"),
        (ONE.assign(zeit=ONE.index * 10), "'zeit' of the table rises like a clock"),
        (BARE.assign(hpi=BARE.index / 2)[:6], "'hpi' of the table rises like a clock"),
        (BARE.assign(age=BARE.index % 3 * 1.7), "'age' of the table rises like a clock"),
        (
            BARE.assign(mouse=BARE.index // 5),
            "'mouse' of the table rises like a clock or a counter",
        ),
        (pd.concat([pd.Series([0, 1, 2, 4, 8, 24], name="h"), BARE[:6]], axis=1), "'h' of the"),
        (
            BARE.assign(hpi=BARE.index.where(BARE.index != 4) / 2.0)[["hpi", *BARE]],
            "rises like a clock",
        ),
        ([ONE.assign(mouse=17), TWO.assign(mouse=4)], "'mouse' keeps one whole number"),
        (ONE.reset_index().assign(day=1), "could each be meant"),
        (LONG.assign(series=None), "which series"),
        (ONE.assign(G1=pd.Categorical(ONE["G1"] > 0)), "must be too"),
        (xr.DataArray(np.ones((3, 3))), "needs the dimensions 'time' and 'gene'"),
    ],
)
def test_bad_series_are_explained(series, message):
    with pytest.raises((ValueError, TypeError), match=message):
        infer(series)


def test_smoothing_starts_afresh_in_each_series_and_after_a_gap():
    runs = [ONE[:3], ONE[4:], TWO]
    expected = np.vstack([run[:-1].ewm(alpha=0.7).mean() for run in runs])
    found = transitions([ONE.drop(index=3), TWO], uneven="drop").smoothed(0.3)
    assert found == pytest.approx(expected)


def test_uneven_gaps_are_dropped_or_kept():
    data = ONE.drop(index=3)
    assert (transitions(data, uneven="drop").before == ONE.drop(index=[2, 3, 14]).values).all()
    assert (transitions(data, uneven="keep").before == data[:-1].values).all()


def test_missing_values_are_refused_dropped_or_filled_within_a_series():
    one, two = ONE.copy(), TWO.copy()
    one.loc[[5, 14], "G2"] = two.loc[0, "G2"] = np.nan
    with pytest.raises(ValueError, match=r"'G2' has no value at time 5 of series 1 \(3 missing"):
        transitions([one, two])
    assert len(transitions([one, two], missing="drop")) == 28 - 4
    filled = transitions([one, two], missing="interpolate")
    assert len(filled) == 28 - 2
    assert filled.before[5, 1] == pytest.approx(ONE.loc[[4, 6], "G2"].mean())
    with pytest.raises(ValueError, match="cannot be interpolated"):
        transitions(np.sign(one), missing="interpolate")
    with pytest.raises(ValueError, match="every transition has a missing value"):
        transitions(one.assign(G1=np.nan), missing="drop")


@pytest.mark.parametrize("score", ["gaussian", "bde"])
def test_constant_genes_get_no_edges_and_change_nothing(score):
    with pytest.warns(UserWarning, match="constant genes get no edges: 'flat'"):
        p = edge_probabilities(ONE.assign(flat=0.1), score=score)
    assert not p.loc["flat"].any() and not p.loc[:, "flat"].any()
    assert p.values[:4, :4] == pytest.approx(edge_probabilities(ONE, score=score).values)


def test_the_values_decide_between_states_and_measurements():
    assert transitions(ONE).n_states is None
    assert transitions((ONE * 100).round()).n_states is None
    assert transitions(ONE > 0).n_states.tolist() == [2] * 4
    assert transitions(np.sign(ONE.round())).n_states.tolist() == [3] * 4
    declared = (ONE > 0).astype(int).astype(pd.CategoricalDtype(range(5)))
    assert transitions(declared).n_states.tolist() == [5] * 4


def test_bins_are_equally_filled_and_keep_equal_values_together():
    data = pd.DataFrame({"a": [0.3, 0.1, 9, 0.2, 5, 4], "b": [0, 0, 0, 0, 0.5, 0.7]})
    found = transitions(data, bins=3)
    states = np.vstack([found.before, found.after[-1]]).T.tolist()
    assert states == [[1, 0, 2, 0, 2, 1], [1, 1, 1, 1, 2, 2]]
