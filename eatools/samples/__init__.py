"""The (sample, element, block) array: constructors, compact storage and checks."""

from eatools.samples.assemble import sample_array as sample_array
from eatools.samples.blocks import from_blocks
from eatools.samples.combine import concat
from eatools.samples.duck import CompactArray as CompactArray
from eatools.samples.encode import UNSTATED as UNSTATED
from eatools.samples.labels import from_labels, to_labels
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
from eatools.samples.numbering import renumbered as renumbered
from eatools.samples.posterior import from_posterior
from eatools.samples.sampleset import SampleSet as SampleSet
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
    "from_posterior",
    "from_values",
    "to_labels",
]
