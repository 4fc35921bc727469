"""Tables by a setting in which the runs differ."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import eatools as ea
from eatools.estimate import by_setting, varying_settings

CUTS = [[0] * 8, [0] * 4 + [1] * 4, [0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 1, 1, 2, 2, 3, 3]]


def sweep():
    """Three groups of 8, of which k = 2 joins two, and larger k cut one more piece each."""
    rows = [[0] * 16 + [1] * 8]
    for k in range(3, 13):
        rows.append([10 * group + x for group in range(3) for x in CUTS[(k - 1 - group) // 3]])
    return ea.from_labels(rows).assign_coords(k=("sample", range(2, 13)))


def test_a_sweep_shows_three_groups_that_finer_runs_only_split():
    z = sweep()
    result = by_setting(z[::-1])
    table = result.table
    assert table.index.tolist() == table["clusters"].tolist() == list(range(2, 13))
    assert table.index[table["separation"] == 1].tolist() == [2, 3]
    assert table["stability"].isna().all() and np.isnan(table.loc[12, "separation"])
    assert result.labels[3].tolist() == [1] * 8 + [2] * 8 + [3] * 8
    assert table.loc[7, "ari"] == pytest.approx(
        adjusted_rand_score(*result.labels[[6, 7]].T.values)
    )
    first = result.flows[result.flows["value"] == 2]
    assert first[["cluster", "next_cluster", "size", "share"]].values.tolist() == [
        [1, 1, 8, 1],
        [1, 2, 8, 1],
        [2, 3, 8, 1],
    ]
    assert result.headline == "The runs differ in k (2 to 12), and give 2 to 12 clusters."


def test_each_value_has_the_estimate_and_stability_of_its_own_runs():
    rng = np.random.default_rng(0)
    rows = np.array([np.arange(30) % k for k in (5, 2) * 6], float)
    rows[rng.random(rows.shape) < 0.15] = 0
    rows[rng.random(rows.shape) < 0.2] = rows[::2, 0] = np.nan
    z = ea.from_labels(rows, missing="unobserved")
    result = by_setting(z := z.assign_coords(method=("sample", ["ward", "pam"] * 6)))
    assert result.table.index.tolist() == ["ward", "pam"]
    sure = ea.certainty(z[::2, 1:])
    assert result.labels["ward"].tolist() == [pd.NA, *sure.elements["cluster"]]
    np.testing.assert_allclose(result.clusters.loc["ward", "stability"], sure.clusters["stability"])
    assert result.flows["size"].sum() == 29


@pytest.mark.parametrize(
    ("coords", "expected"),
    [
        ({}, []),
        ({"k": [2, 2, 3, 3], "seed": [0, 1, 0, 1]}, ["k"]),
        ({"k": [3, 3, 3, 3], "linkage": [*"aabb"], "score": [1, 2, 3, 4]}, ["linkage"]),
        ({"k": [2, 3, 2, 4], "draw": [0, 1, 2, 3]}, []),
        ({"alpha": [1, 1, 5, 5], "chain": [0, 0, 1, 1]}, ["alpha"]),
        ({"sample": ["cut_0.5", "cut_1", "cut_1.5", "cut_2"]}, ["cut"]),
        ({"sample": [0.5, 1, 1.5, 2]}, ["setting"]),
        ({"sample": ["run1", "run2", "run3", "run4"]}, []),
    ],
)
def test_what_counts_as_a_setting(coords, expected):
    z = sweep()[:4].drop_vars("k").assign_coords({x: ("sample", v) for x, v in coords.items()})
    assert list(varying_settings(z)) == expected


def test_a_setting_must_be_clear():
    z = sweep()[:4]
    with pytest.raises(ValueError, match="found no setting"):
        by_setting(z.drop_vars("k"))
    with pytest.raises(ValueError, match="no coordinate 'res'"):
        by_setting(z, "res")
    z = z.assign_coords(method=("sample", ["a", "a", "b", None]))
    with pytest.raises(ValueError, match=r"several settings, 'k', 'method'.*setting=\"k\""):
        by_setting(z)
    assert by_setting(z, "method").table["runs"].tolist() == [2, 1]
    assert by_setting(z[:2], "method").flows.empty
