"""The (sample, element, block) array: constructors, compact storage and checks."""

from eatools.samples.assemble import along as along
from eatools.samples.assemble import flat_coords as flat_coords
from eatools.samples.assemble import index_coords as index_coords
from eatools.samples.assemble import sample_array as sample_array
from eatools.samples.assemble import weight_coords as weight_coords
from eatools.samples.blocks import from_blocks
from eatools.samples.chains import SETTINGS as SETTINGS
from eatools.samples.chains import thinned as thinned
from eatools.samples.combine import concat
from eatools.samples.draws import as_samples as as_samples
from eatools.samples.draws import chosen_variable as chosen_variable
from eatools.samples.duck import CompactArray as CompactArray
from eatools.samples.elements import Elements as Elements
from eatools.samples.elements import axis_or_names as axis_or_names
from eatools.samples.elements import with_elements as with_elements
from eatools.samples.encode import MISSING as MISSING
from eatools.samples.encode import UNSTATED as UNSTATED
from eatools.samples.encode import missing_label as missing_label
from eatools.samples.labels import from_labels, to_labels
from eatools.samples.labels import partitions as partitions
from eatools.samples.layout import NAME_TITLE as NAME_TITLE
from eatools.samples.layout import READING as READING
from eatools.samples.layout import Columns as Columns
from eatools.samples.layout import Kind as Kind
from eatools.samples.layout import Layout as Layout
from eatools.samples.layout import Said as Said
from eatools.samples.layout import Table as Table
from eatools.samples.layout import are_fractions as are_fractions
from eatools.samples.layout import as_run as as_run
from eatools.samples.layout import check_no_counter as check_no_counter
from eatools.samples.layout import clustering_columns as clustering_columns
from eatools.samples.layout import distinct as distinct
from eatools.samples.layout import family as family
from eatools.samples.layout import is_count as is_count
from eatools.samples.layout import label_layout as label_layout
from eatools.samples.layout import lists_genes as lists_genes
from eatools.samples.layout import membership_layout as membership_layout
from eatools.samples.layout import name_rows as name_rows
from eatools.samples.layout import reading as reading
from eatools.samples.layout import role as role
from eatools.samples.layout import settings_in as settings_in
from eatools.samples.layout import with_plain_weights as with_plain_weights
from eatools.samples.long import from_long
from eatools.samples.membership import from_membership
from eatools.samples.names import BLOCK as BLOCK
from eatools.samples.names import BLOCK_NAME as BLOCK_NAME
from eatools.samples.names import BLOCK_WEIGHT as BLOCK_WEIGHT
from eatools.samples.names import CHAIN as CHAIN
from eatools.samples.names import DIMS as DIMS
from eatools.samples.names import DRAW as DRAW
from eatools.samples.names import ELEMENT as ELEMENT
from eatools.samples.names import OBSERVED as OBSERVED
from eatools.samples.names import RECURRENCE_BASE as RECURRENCE_BASE
from eatools.samples.names import SAMPLE as SAMPLE
from eatools.samples.names import WEIGHT as WEIGHT
from eatools.samples.names import name_order as name_order
from eatools.samples.names import prefixed as prefixed
from eatools.samples.numbering import renumbered as renumbered
from eatools.samples.sampleset import SampleSet as SampleSet
from eatools.samples.sampleset import check_element_names as check_element_names
from eatools.samples.sampleset import compact as compact
from eatools.samples.sampleset import compact_form as compact_form
from eatools.samples.sampleset import may_be_unobserved as may_be_unobserved
from eatools.samples.sampleset import observed_coordinate as observed_coordinate
from eatools.samples.sampleset import sample_weights as sample_weights
from eatools.samples.sampleset import standard_form as standard_form
from eatools.samples.storage import BlockStore as BlockStore
from eatools.samples.storage import LabelStore as LabelStore
from eatools.samples.storage import Store as Store
from eatools.samples.storage import label_dtype as label_dtype
from eatools.samples.values import from_values

__all__ = [
    "concat",
    "from_blocks",
    "from_labels",
    "from_long",
    "from_membership",
    "from_values",
    "to_labels",
]
