import pytest

import eatools as ea


@pytest.fixture(scope="module")
def z():
    """The seven-element example, with a class for each element."""
    return ea.datasets.seven_elements().assign_coords(kind=("element", list("xyxzzxy")))


@pytest.fixture(scope="module")
def tree(z):
    return ea.agglomerate(z, method="paper")
