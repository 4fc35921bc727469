"""Newick and Nexus, read back by DendroPy and Biopython."""

import io
import re
import sys
import warnings
from urllib.parse import unquote

import dendropy
import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import eatools as ea

AWKWARD = [
    *("Côte d'Ivoire", "a_b", "a b", "a-b/c+d|e.f", "50%", "%41", "(x,y):z;", "[&c]", "基因"),
    *("3", "1", "007", 'q"t', "=1+1", "END", "untranslated", "a\\b", " padded ", "$x$"),
]
SCHEMAS = {"nwk": "newick", "nhx": "newick", "nex": "nexus"}


def tree_of(elements):
    points = np.random.default_rng(0).random((len(elements), 2))
    return ea.from_linkage(hierarchy.linkage(points, "average"), elements)


def ladder(heights):
    steps = np.arange(1, len(heights) + 1)
    return ea.from_linkage(np.c_[np.r_[0, steps[:-1] + len(steps)], steps, heights, steps + 1])


def with_dendropy(tree, folder, ending, **options):
    path = folder / f"tree.{ending}"
    ea.write_tree(tree, path, **options)
    return dendropy.Tree.get(data=path.read_text("utf-8"), schema=SCHEMAS[ending])


def tips(read):
    return [leaf.taxon.label for leaf in read.leaf_node_iter()]


@pytest.mark.parametrize("portable", [False, True])
@pytest.mark.parametrize("ending", SCHEMAS)
def test_dendropy_reads_names_and_distances(tmp_path, ending, portable):
    tree = tree_of(AWKWARD)
    read = with_dendropy(tree, tmp_path, ending, portable=portable)
    restore = unquote if portable else str
    assert [restore(name) for name in tips(read)] == ea.leaves(tree)
    taxa = sorted(read.taxon_namespace, key=lambda taxon: AWKWARD.index(restore(taxon.label)))
    between = read.phylogenetic_distance_matrix()
    distances = [between(a, b) for i, a in enumerate(taxa) for b in taxa[i + 1 :]]
    np.testing.assert_allclose(distances, 2 * hierarchy.cophenet(ea.to_linkage(tree)))


# Biopython's Nexus reader puts quotes back round awkward names, so that case is portable only.
@pytest.mark.parametrize(("ending", "portable"), [("nwk", False), ("nhx", False), ("nex", True)])
def test_biopython_reads_names_lengths_and_support(tmp_path, ending, portable):
    tree = tree_of(AWKWARD)
    tree.nodes[len(AWKWARD)]["support"] = 0.875
    path = tmp_path / f"tree.{ending}"
    ea.write_tree(tree, path, portable=portable)
    read = Phylo.read(io.StringIO(path.read_text("utf-8")), SCHEMAS[ending])
    names = [leaf.name for leaf in read.get_terminals()]
    assert (list(map(unquote, names)) if portable else names) == ea.leaves(tree)
    assert read.total_branch_length() == pytest.approx(tree.size("length"))
    assert [c.confidence for c in read.get_nonterminals() if c.confidence] == [0.875]


@given(st.lists(st.text(min_size=1, max_size=6), min_size=2, max_size=6, unique=True))
def test_any_text_survives_the_portable_mode(names):
    tree = tree_of(names)
    read = dendropy.Tree.get(data=ea.to_newick(tree, portable=True), schema="newick")
    assert [unquote(name) for name in tips(read)] == ea.leaves(tree)


@given(st.lists(st.text("a _'\"()[],:;\té%", min_size=2), min_size=2, max_size=6, unique=True))
def test_punctuation_survives_quoting(names):
    tree = tree_of(names)
    assert tips(dendropy.Tree.get(data=ea.to_newick(tree), schema="newick")) == ea.leaves(tree)


@pytest.mark.parametrize("ending", ["nhx", "nex"])
def test_metadata_of_nodes_and_leaves(tmp_path, ending):
    about = {"place": ["a:b=[c], 'd'", None], "name": ["Ann", "Bo"], "size": [30, 40]}
    tree = ea.from_linkage([[0, 1, 0.5, 2]], pd.DataFrame(about, index=["x", "y"]))
    read = with_dendropy(tree, tmp_path, ending)
    first, second = (leaf.annotations.values_as_dict() for leaf in read.leaf_node_iter())
    assert unquote(first["place"]) == about["place"][0]
    assert second == {"height": "0", "size": "1", "element_name": "Bo", "element_size": "40"}
    assert read.seed_node.annotations.values_as_dict() == {"height": "0.5", "size": "2"}


@pytest.mark.parametrize("ending", SCHEMAS)
def test_only_bootstrap_support_labels_a_clade(tmp_path, ending):
    tree = ea.agglomerate(ea.datasets.seven_elements(), method="paper")
    assert {node.label for node in with_dendropy(tree, tmp_path, ending).internal_nodes()} == {None}
    tree.nodes[10]["support"] = np.float64(0.75)
    read = with_dendropy(tree, tmp_path, ending)
    (labelled,) = (node for node in read.internal_nodes() if node.label)
    assert labelled.label == "0.75"
    assert {leaf.taxon.label for leaf in labelled.leaf_iter()} == set("1367")


@pytest.mark.parametrize("ending", SCHEMAS)
def test_one_leaf_and_a_collapsed_tree(tmp_path, ending):
    single = ea.from_linkage(np.empty((0, 4)), ["a"])
    assert ea.to_newick(single) == "(a:0);"
    assert tips(with_dendropy(single, tmp_path, ending)) == ["a"]
    small = ea.collapse(ea.agglomerate(ea.datasets.seven_elements()))
    assert sorted(tips(with_dendropy(small, tmp_path, ending))) == ["1, 3, 6", "2", "4, 5", "7"]


@pytest.mark.parametrize("ending", ["nwk", "nex"])
def test_a_ladder_5000_deep(tmp_path, ending):
    n = 5000
    tree = ladder(np.arange(1, n))
    path = tmp_path / f"tree.{ending}"
    with pytest.warns(UserWarning, match="4,999 levels deep"):
        ea.write_tree(tree, path)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10 * n)  # for the readers
    try:
        read = dendropy.Tree.get(path=path, schema=SCHEMAS[ending], extract_comment_metadata=False)
        if ending == "nwk":
            assert Phylo.read(path, "newick").count_terminals() == n
    finally:
        sys.setrecursionlimit(limit)
    assert tips(read) == [str(leaf) for leaf in range(n)]
    assert read.max_distance_from_root() == n - 1


def test_names_that_differ_only_in_case():
    tree = tree_of(["Actb", "ACTB", "Gapdh"])
    with pytest.warns(UserWarning, match="'Actb', 'ACTB'.*portable"):
        assert "ACTB:" in ea.to_newick(tree)
    read = dendropy.Tree.get(data=ea.to_newick(tree, portable=True), schema="newick")
    assert [unquote(name) for name in tips(read)] == ea.leaves(tree)
    assert "Gapdh" in tips(read)


def test_names_that_would_be_written_alike_are_refused():
    with pytest.raises(ValueError, match="written as '1'"):
        ea.to_newick(tree_of([1, "1"]))


@pytest.mark.parametrize("ending", SCHEMAS)
def test_names_are_quoted_only_where_some_name_needs_it(tmp_path, ending):
    plain = ["iso_1.fa", "GCF_0001.2|x", "#1", "a@b", "20°C", "e\u0301"]
    ea.write_tree(tree_of(plain), path := tmp_path / f"plain.{ending}")
    text = path.read_text("utf-8")
    assert "'" not in text
    read = dendropy.Tree.get(data=text, schema=SCHEMAS[ending], preserve_underscores=True)
    assert sorted(tips(read)) == sorted(plain)
    read = Phylo.read(io.StringIO(text), SCHEMAS[ending])
    assert sorted(leaf.name for leaf in read.get_terminals()) == sorted(plain)
    mixed = [*plain, "z[1]", "z[1,2]"]
    assert sorted(tips(with_dendropy(tree_of(mixed), tmp_path, ending))) == sorted(mixed)


def meeting_heights(read, n):
    """The height at which each two leaves meet, in the order of SciPy's condensed matrices."""
    taxa = sorted(read.taxon_namespace, key=lambda taxon: int(taxon.label))
    between = read.phylogenetic_distance_matrix()
    return np.array([between(taxa[i], taxa[j]) / 2 for i in range(n) for j in range(i + 1, n)])


@given(st.integers(2, 12), st.integers(0, 999), st.sampled_from([0, 0.05, 0.1, 0.25, 2]))
def test_joined_merges_move_no_pair_by_more_than_the_resolution(n, seed, resolution):
    distances = np.random.default_rng(seed).integers(0, 11, n * (n - 1) // 2) / 10
    linkage = hierarchy.linkage(distances, "complete")
    tree = ea.from_linkage(linkage)
    read = dendropy.Tree.get(data=ea.to_newick(tree, resolution=resolution), schema="newick")
    rise = meeting_heights(read, n) - hierarchy.cophenet(linkage)
    assert (rise > -1e-9).all() and (rise < resolution + 1e-9).all()
    assert all(node.edge.length > resolution + 1e-9 for node in read.internal_nodes(True))
    assert tips(read) == list(map(str, ea.leaves(tree)))
    whole = dendropy.Tree.get(data=ea.to_newick(tree, binary=True), schema="newick")
    assert len(whole.internal_nodes()) == n - 1
    np.testing.assert_allclose(meeting_heights(whole, n), hierarchy.cophenet(linkage))


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_heights_are_equal_up_to_rounding_in_any_unit(scale):
    assert ea.to_newick(ladder(scale * np.array([0.3, 0.1 + 0.2]))).count("(") == 1
    assert ea.to_newick(ladder(scale * np.array([0.3, 0.300000001]))).count("(") == 2


@pytest.mark.parametrize("method", ["normalized", "average"])
@pytest.mark.parametrize("ending", SCHEMAS)
def test_groups_that_never_meet_get_no_order_and_no_support(tmp_path, ending, method):
    z = ea.from_labels([[0, 0, 0, 1, 1, 2, 2, 3]] * 3)
    tree = ea.bootstrap(z, ea.agglomerate(z, method=method), replicates=3)
    root = with_dendropy(tree, tmp_path, ending).seed_node
    groups = sorted((len(group.child_nodes()), group.label) for group in root.child_nodes())
    assert (root.label, groups) == (None, [(0, None), (2, "1"), (2, "1"), (3, "1")])
    binary = with_dendropy(tree, tmp_path, ending, binary=True)
    assert {node.label for node in binary.internal_nodes() if len(node.leaf_nodes()) > 3} == {None}


@pytest.mark.parametrize("method", ["normalized", "average", "paper"])
@pytest.mark.parametrize("ending", ["nhx", "nex"])
def test_the_root_says_what_heights_mean(tmp_path, ending, method):
    z = ea.datasets.seven_elements()
    tree = ea.agglomerate(z, method=method)
    about = with_dendropy(tree, tmp_path, ending).seed_node.annotations.values_as_dict()
    assert about["tree_method"] == method
    assert ("nats" in about["height_means"]) == (method == "paper")
    assert float(about["entropy"]) == pytest.approx(float(ea.entropy(z)))


@pytest.mark.parametrize("ending", ["nwk", "nex"])
def test_the_resolution_in_the_warning_makes_a_deep_tree_readable(tmp_path, ending):
    tree, path = ladder(np.linspace(0.001, 0.7, 1100)), tmp_path / f"tree.{ending}"
    with pytest.warns(UserWarning, match="1,100 levels deep") as caught:
        ea.write_tree(tree, path)
    with pytest.raises(RecursionError):
        Phylo.read(path, SCHEMAS[ending]).get_terminals()
    resolution = float(re.search(r"resolution=(\S+)", str(caught[0].message))[1])
    with warnings.catch_warnings(action="error"):
        read = with_dendropy(tree, tmp_path, ending, resolution=resolution)
    assert len(tips(read)) == len(Phylo.read(path, SCHEMAS[ending]).get_terminals()) == 1101
    assert len(read.internal_nodes()) > 200


def test_a_deep_ladder_of_ties_is_flat_unless_binary():
    tree = ladder(np.zeros(1000))
    with warnings.catch_warnings(action="error"):
        assert ea.to_newick(tree).count("(") == 1
    with pytest.warns(UserWarning, match="without the binary option"):
        ea.to_newick(tree, binary=True)


@pytest.mark.parametrize(
    "options", [{"resolution": -1}, {"resolution": np.nan}, {"resolution": 0.1, "binary": True}]
)
def test_a_resolution_that_cannot_be_used(options):
    with pytest.raises(ValueError, match="resolution"):
        ea.to_newick(ladder([1, 2]), **options)
