"""Entropy agglomeration, and cutting and converting its trees."""

from eatools.tree.agglomerate import agglomerate
from eatools.tree.arrays import TreeArrays as TreeArrays
from eatools.tree.arrays import method_of as method_of
from eatools.tree.arrays import tree_arrays as tree_arrays
from eatools.tree.bootstrap import bootstrap
from eatools.tree.build import MEASURES as MEASURES
from eatools.tree.build import OWN_NAMES as OWN_NAMES
from eatools.tree.build import build_tree as build_tree
from eatools.tree.build import graph_of as graph_of
from eatools.tree.build import native as native
from eatools.tree.clade_measures import runs_of as runs_of
from eatools.tree.collector import collector_paused as collector_paused
from eatools.tree.convert import branch_lengths as branch_lengths
from eatools.tree.convert import from_linkage, to_frame, to_linkage
from eatools.tree.cutting import clades as clades
from eatools.tree.cutting import collapse, cut, leaves, subtree
from eatools.tree.labels import clade_name as clade_name
from eatools.tree.labels import leaf_attributes as leaf_attributes
from eatools.tree.labels import leaf_labels as leaf_labels
from eatools.tree.labels import leaf_positions as leaf_positions
from eatools.tree.rules import HALFWAY as HALFWAY
from eatools.tree.rules import METHODS as METHODS
from eatools.tree.rules import is_share as is_share

__all__ = [
    "agglomerate",
    "bootstrap",
    "collapse",
    "cut",
    "from_linkage",
    "leaves",
    "subtree",
    "to_frame",
    "to_linkage",
]
