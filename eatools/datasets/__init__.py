"""Small datasets that ship with eatools and load offline."""

from eatools.datasets.loaders import (
    iris,
    khan,
    penguins,
    seven_elements,
    southern_women,
    three_clusters,
)

__all__ = ["iris", "khan", "penguins", "seven_elements", "southern_women", "three_clusters"]
