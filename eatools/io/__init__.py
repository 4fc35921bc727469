"""Read and write files: samples, tables and trees."""

from eatools.io._source import Source as Source
from eatools.io.blocks import read_blocks
from eatools.io.blocks import read_weights as read_weights
from eatools.io.graphml import graph_to_graphml as graph_to_graphml
from eatools.io.igo import read_igo
from eatools.io.labels import read_labels
from eatools.io.membership import read_membership
from eatools.io.netcdf import is_saved as is_saved
from eatools.io.netcdf import load, save
from eatools.io.newick import quoted_names as quoted_names
from eatools.io.newick import to_newick
from eatools.io.posterior import from_posterior
from eatools.io.single_cell import annotate, from_anndata
from eatools.io.table_writing import check_table_path as check_table_path
from eatools.io.table_writing import write_table
from eatools.io.tables import read_table
from eatools.io.trees import check_tree_path as check_tree_path
from eatools.io.trees import read_tree, write_tree

__all__ = [
    "annotate",
    "from_anndata",
    "from_posterior",
    "load",
    "read_blocks",
    "read_igo",
    "read_labels",
    "read_membership",
    "read_table",
    "read_tree",
    "save",
    "to_newick",
    "write_table",
    "write_tree",
]
