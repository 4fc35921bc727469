import subprocess
import sys

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from eatools.fris import Censor, GradSelector, StolpClassifier


@pytest.mark.filterwarnings("ignore:objects .* identical", "ignore:only one object")
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [
        StolpClassifier(),
        StolpClassifier(metric="precomputed"),
        StolpClassifier(censor=False, standardize=False),
        Censor(),
        GradSelector(),
        GradSelector("peak", criterion="compactness"),
    ]
)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)


def test_missing_scikit_learn_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import eatools.fris"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install '.[learn]'" in done.stderr
