from itertools import combinations_with_replacement, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import eatools as ea
from benchmarks.features import noisy_features, plain_numpy

costs = st.sampled_from([0, 0.5, 1, 1.3, 2])


def faro(table, draw, a=1.0):
    """Pad with empty columns, and try every order of them."""
    width = max(table.shape[1], draw.shape[1])
    table, draw = (np.pad(x, ((0, 0), (0, width - x.shape[1]))) for x in (table, draw))
    orders = (draw[:, list(order)] for order in permutations(range(width)))
    return min(a * (table & ~x).sum() + (2 - a) * (x & ~table).sum() for x in orders)


def lowest_loss(draws, weights, a, width):
    """Try every table of at most ``width`` features, and every matching."""
    n = draws.shape[1]
    columns = np.array(list(product([0, 1], repeat=n)))
    tables = np.array(list(combinations_with_replacement(range(2**n), width)))
    padded = np.pad(draws, ((0, 0), (0, 0), (0, width - draws.shape[2]))).astype(int)
    cost = a * columns @ (1 - padded) + (2 - a) * (1 - columns) @ padded  # (sample, column, block)
    each = [cost[:, tables, order].sum(axis=2) for order in map(list, permutations(range(width)))]
    return (weights @ np.min(each, axis=0)).min()


def reference(folder, name):
    cells = pd.read_csv(folder / "blocks" / f"{name}.csv.gz")
    return ea.from_long(cells, sample="sample", element="element", block="block")


@given(st.data(), st.integers(1, 70), st.integers(0, 4), costs)
def test_the_loss_is_its_definition(data, n, k, a):
    draws = data.draw(arrays(bool, (3, n, 4), fill=st.nothing()))
    table = data.draw(arrays(bool, (n, k), fill=st.nothing()))
    z = ea.from_membership(draws, weights=[1, 0, 3])
    expected = [faro(table, draw, a) for draw in draws]
    assert ea.expected_loss(z, table, a=a, per_sample=True).values == pytest.approx(expected)
    assert ea.expected_loss(z, table, a=a) == pytest.approx(np.average(expected, weights=[1, 0, 3]))


@pytest.mark.parametrize(("k", "width"), [(5, 30), (30, 5), (25, 25)])
def test_wide_matchings_agree_with_scipy(k, width):
    rng = np.random.default_rng(k)
    draws = rng.random((40, 90, width)) < rng.random((40, 1, width))
    table = rng.random((90, k)) < rng.random(k)
    shared = table.T.astype(int) @ draws
    most = np.array([x[linear_sum_assignment(x, maximize=True)].sum() for x in shared])
    found = ea.expected_loss(ea.from_membership(draws), table, per_sample=True)
    assert found.values.tolist() == (table.sum() + draws.sum(axis=(1, 2)) - 2 * most).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_tiny_estimates_are_the_best_of_all_tables(seed):
    rng = np.random.default_rng(seed)
    draws = rng.random((rng.integers(2, 9), 4, 3)) < rng.uniform(0.2, 0.7)
    weights, a = rng.dirichlet(np.ones(len(draws))), [1, 1, 0.4, 1.4][seed % 4]
    table = ea.point_estimate(ea.from_membership(draws, weights=weights), "faro", a=a)
    loss = weights @ [faro(table.to_numpy(bool), draw, a) for draw in draws]
    assert table.attrs["expected_loss"] == pytest.approx(loss)
    assert loss <= lowest_loss(draws, weights, a, 4) + 1e-9


@pytest.mark.parametrize(
    ("name", "first", "lowest", "k"),
    [("fangs_draws", (18.45, 22.615), 15.45, 3), ("feature_draws", (325.696, 302.698), 221.66, 6)],
)
def test_losses_and_estimates_match_fangs(reference_data, name, first, lowest, k):
    z = reference(reference_data, name)
    losses = [float(ea.expected_loss(z, z.isel(sample=0), a=a)) for a in (1, 0.5)]
    assert losses == pytest.approx(first)
    for seed in range(3):
        table = ea.point_estimate(z, seed=seed)
        assert table.attrs["expected_loss"] <= lowest + 1e-9
        assert table.shape[1] == k


def test_the_search_is_no_worse_than_plain_voting_whatever_the_order_of_blocks():
    draws = noisy_features(150, 80, 0)
    z = ea.from_membership(draws)
    table = z.ea.point_estimate()
    assert table.attrs["expected_loss"] <= ea.expected_loss(z, plain_numpy(draws, 8, 0)) + 1e-9
    assert table.sum().is_monotonic_decreasing
    other = ea.from_membership(draws[:, :, ::-1])
    assert ea.point_estimate(other).equals(table)
    assert ea.certainty(other, table.iloc[::-1, ::-1]).cells.sort_index(axis=1).values == (
        pytest.approx(ea.certainty(z).cells.values)
    )
    assert ((ea.certainty(z).cells > 0.5) == table).all(axis=None)
    assert ea.point_estimate(z, max_clusters=3).shape[1] == 3
    sizes = [ea.point_estimate(z, a=a).values.sum() for a in (0.3, 1, 1.7)]
    assert sizes[0] > sizes[1] > sizes[2]
    best = ea.point_estimate(z, method="draws").attrs["expected_loss"]
    assert best == pytest.approx(min(float(ea.expected_loss(z, draw)) for draw in draws))


def test_probabilities_of_cells_and_features():
    samples = [["abc", "cde"], ["cde", "ab"], ["abc", "f"], ["abcf", "cde"]]
    z = ea.from_blocks([[set(block) for block in x] for x in samples], weights=[1, 1, 1, 2])
    sure = ea.certainty(z)
    assert [[*sure.table.index[sure.table[k]]] for k in sure.table] == [[*"abc"], [*"cde"]]
    assert sure.cells.T.values.tolist() == [[1, 1, 0.8, 0, 0, 0.4], [0, 0, 0.8, 0.8, 0.8, 0]]
    assert sure.features["probability"].tolist() == [1, 0.8]
    assert sure.features["certainty"].tolist() == pytest.approx([2.8 / 3, 0.8])
    assert sure.elements.loc["f"].tolist() == pytest.approx([0, 0.6, 0.6])
    assert sure.unmatched == pytest.approx(0.2)
    assert "2 features of 6 elements, 1 of them in none" in repr(sure)


def test_unobserved_cells_count_neither_way():
    rng = np.random.default_rng(0)
    truth, seen = rng.random((40, 3)) < 0.4, rng.random((30, 40)) < 0.4
    seen[:, 0] = truth[0] = False
    z = ea.from_membership(np.tile(truth, (30, 1, 1)))
    z = z.assign_coords(observed=(("sample", "element"), seen))
    sure = ea.certainty(z)
    assert faro(sure.table.to_numpy(), truth) == 0
    assert sure.cells.iloc[0].isna().all()
    assert (sure.cells.iloc[1:] == sure.table.iloc[1:]).all(axis=None)
    assert sure.features["probability"].tolist() == [1, 1, 1]
    other = rng.random((40, 2)) < 0.5
    expected = [faro(other[mask], truth[mask], 0.5) for mask in seen]
    assert ea.expected_loss(z, other, a=0.5, per_sample=True).values == pytest.approx(expected)


@pytest.mark.parametrize("filled", [0, 1])
def test_samples_that_share_nothing_give_no_features(filled):
    z = ea.from_membership(np.eye(4)[:, :, None] * filled)
    assert ea.point_estimate(z).shape == (4, 0)
    assert ea.point_estimate(z).attrs["expected_loss"] == filled
    assert "0 features of 4 elements" in repr(ea.certainty(z, ea.point_estimate(z)))


def test_a_chain_of_features_has_a_trace_of_its_loss():
    z = ea.from_membership(noisy_features(20, 16, 0))
    table = ea.point_estimate(z)
    trace = ea.diagnose(z, table).traces["distance to estimate"]
    assert trace.mean() == pytest.approx(table.attrs["expected_loss"])


def test_tables_come_in_many_forms():
    z = ea.from_blocks([[{"a", "b"}, {"b", "c"}]])
    table = pd.DataFrame({"x": [1, 0, 1, 1]}, [*"cbaz"])
    cells = table.loc[[*"abc"]].to_numpy()
    for form in table, table.astype("boolean"), cells, cells.tolist(), sparse.csr_array(cells):
        assert ea.expected_loss(z, form) == 4


def test_bad_input_is_refused():
    z = ea.from_blocks([[{"a", "b"}, {"b", "c"}]])
    table = pd.DataFrame({"x": [1, 0, 1], "y": [0, 0.5, 1]}, [*"abc"])
    with pytest.raises(ValueError, match=r"element 'b' has 0\.5 for 'y'"):
        ea.expected_loss(z, table)
    with pytest.raises(ValueError, match="no entry for 'c'"):
        ea.expected_loss(z, table[:2])
    with pytest.raises(ValueError, match="not one label per element"):
        ea.expected_loss(z, [1, 1, 0], "faro")
    with pytest.raises(ValueError, match="needs partitions"):
        ea.point_estimate(z, "vi")
    with pytest.raises(ValueError, match="a must be"):
        ea.point_estimate(z, a=3)
    with pytest.raises(ValueError, match="occurrence numbers"):
        ea.point_estimate(ea.from_membership([[2, 0], [1, 1]], counts=True))
    with pytest.raises(ValueError, match="block weights"):
        ea.certainty(ea.from_membership([[1, 0], [1, 1]], block_weights=[1, 2]))
    with pytest.raises(ValueError, match="at most 2,000 features, but a sample has 2,001"):
        ea.point_estimate(ea.from_membership(np.ones((2, 2001))))
