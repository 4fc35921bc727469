import dendropy
import numpy as np
import pytest

import eatools as ea
from tests.estimate.definitions import noisy_draws, renamed


def supports(tree):
    merges = [(node, share) for node, share in tree.nodes.data("support") if share is not None]
    return {frozenset(ea.leaves(tree, node)): share for node, share in merges}


@pytest.mark.parametrize("as_blocks", [False, True])
def test_support_is_the_binomial_chance_of_winning_the_vote(as_blocks):
    # {a, b} merges first when it wins a majority of three draws, each with chance 2/3: 20/27.
    z = ea.from_labels([[1, 1, 2], [1, 1, 2], [1, 2, 2]], elements=list("abc"))
    if as_blocks:
        z = ea.from_blocks([[["a", "b"], ["a", "b"], ["b", "c"]]])
    tree = ea.bootstrap(z, replicates=400)
    assert supports(tree) == {
        frozenset("ab"): pytest.approx(20 / 27, abs=0.06),
        frozenset("abc"): 1,
    }
    assert tree.graph["resampled"] == ("blocks" if as_blocks else "samples")


def test_arbitrary_clades_among_identical_elements_are_not_certain():
    found = supports(ea.bootstrap(ea.from_labels([[1, 1, 1, 2]] * 3), replicates=150))
    assert found[frozenset({0, 1})] == pytest.approx(1 / 3, abs=0.12)
    assert found[frozenset({0, 1, 2})] == 1


def test_samples_without_weight_are_never_drawn():
    z = ea.from_labels([[1, 1, 2], [1, 1, 2], [1, 2, 2]], weights=[1, 1, 0])
    assert supports(ea.bootstrap(z, replicates=20))[frozenset({0, 1})] == 1


@pytest.mark.parametrize("resample", ["samples", "blocks"])
def test_the_seed_alone_decides(resample):
    rows = noisy_draws(15, 8, 3, 0.4, 0)

    def run(rows, seed):
        z = ea.from_labels(rows)
        return supports(ea.bootstrap(z, replicates=10, resample=resample, seed=seed))

    assert run(rows, 1) == run(renamed(rows), 1) != run(rows, 2)


def test_a_given_tree_is_matched_by_name_and_left_alone():
    z = ea.from_labels([[1, 1, 2, 2]] * 2, elements=list("abcd"))
    tree = ea.from_linkage([[0, 2, 1, 2], [1, 4, 2, 3], [3, 5, 3, 4]], list("dacb"))
    found = supports(ea.bootstrap(z, tree, replicates=5))
    assert found == {frozenset("cd"): 1, frozenset("acd"): 0, frozenset("abcd"): 1}
    assert not supports(tree)


def test_phylogeny_tools_read_the_support():
    tree = ea.bootstrap(ea.from_labels(noisy_draws(8, 9, 2, 0.4, 0)), replicates=10)
    read = dendropy.Tree.get(data=ea.to_newick(tree, binary=True), schema="newick")
    labels = [float(node.label) for node in read.internal_nodes(exclude_seed_node=True)]
    expected = np.sort(list(supports(tree).values()))[:-1]
    assert np.sort(labels) == pytest.approx(expected)


def test_a_dask_client_gives_the_same_support():
    from dask.distributed import Client

    z = ea.from_labels(noisy_draws(15, 8, 3, 0.4, 0))
    with Client(
        processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        spread = ea.bootstrap(z, replicates=6, client=client)
    assert supports(spread) == supports(ea.bootstrap(z, replicates=6))


def test_bad_input():
    z = ea.from_labels([[1, 1, 2]])
    with pytest.raises(ValueError, match="one sample cannot be resampled"):
        ea.bootstrap(z, resample="samples")
    with pytest.raises(ValueError, match="replicates"):
        ea.bootstrap(z, replicates=0)
