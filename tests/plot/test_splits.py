"""The plot of how clusters split."""

import numpy as np

import eatools as ea
from eatools.estimate import by_setting
from tests.estimate.test_settings import sweep


def test_every_cluster_and_flow_is_drawn_and_nested_branches_do_not_cross():
    result = by_setting(sweep()[:5])
    lines, discs = ea.plot.splits(result).collections
    assert len(lines.get_segments()) == len(result.flows)
    np.testing.assert_allclose(
        discs.get_sizes() / discs.get_sizes()[0], result.clusters["size"] / 16
    )
    ends = np.array(lines.get_segments())
    for row in range(4):
        above, below = ends[ends[:, 0, 1] == row, :, 0].T
        assert (np.subtract.outer(above, above) * np.subtract.outer(below, below) >= 0).all()


def test_very_many_clusters_and_a_single_value():
    z = ea.from_labels([np.arange(200) // 100, np.arange(200) // 2])
    z = z.assign_coords(method=("sample", ["$a$", "b"]))
    ax = ea.plot.splits(z)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [r"\$a\$", "b\n(60 of 100)"]
    assert len(ea.plot.splits(by_setting(z[:1], "method")).collections[1].get_offsets()) == 2
