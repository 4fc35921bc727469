"""The search for the rule "average", by nearest-neighbour chains."""
