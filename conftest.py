"""Settings and fixtures shared by the tests and the docstring examples."""

import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public test data, which is not part of the project."""
    folder = os.environ.get("EATOOLS_REFERENCE_DATA")
    if not folder:
        pytest.skip("EATOOLS_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, giving (exit status, output, errors)."""
    from eatools.cli import run

    def invoke(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return invoke


@pytest.fixture(autouse=True)
def _leave_matplotlib_as_found():
    with matplotlib.rc_context():
        yield
    import matplotlib.pyplot as plt

    plt.close("all")
