"""The search for the rule "normalized" on partitions with many small blocks."""
