import numpy as np
import pytest

import eatools as ea


def drawn(ax):
    return np.ma.filled(ax.collections[0].get_array(), np.nan)


def columns(ax):
    return [name.get_text() for name in ax.get_xticklabels()]


def test_modes_show_each_label_and_mark_the_differences():
    z = ea.from_labels([[1, 2, 1, 2, 2, 1]] * 6 + [[2, 2, 1, 2, 1, 1]] * 4, elements=[*"abcdef"])
    found = ea.modes(z)
    ax = ea.plot.modes(z)
    assert (found.labels.loc[columns(ax)] == drawn(ax)[:2].T + 1).all(axis=None)
    assert sorted(np.array(columns(ax))[drawn(ax)[2] == drawn(ax).max()]) == ["a", "e"]
    assert sorted(columns(ea.plot.modes(found, differing=True))) == ["a", "e"]
    with pytest.raises(ValueError, match="only one mode"):
        ea.plot.modes(ea.modes(z, 1), differing=True)


def test_features_show_each_probability_and_keep_names_as_text():
    z = ea.from_blocks([[{"$a$", "b", "c"}, {"c", "d"}]] * 3 + [[{"$a$", "b"}]])
    ax = ea.plot.features(z)
    assert columns(ax) == ["c", r"\$a\$", "b", "d"]
    assert drawn(ax).tolist() == [[0.75, 1, 1, 0], [0.75, 0, 0, 0.75]]
    with pytest.raises(ValueError, match="no feature to draw"):
        ea.plot.features(ea.from_membership(np.eye(4)[:, :, None]))
