"""The search for the rule "normalized" on partitions, where clades grow an element at a time."""
