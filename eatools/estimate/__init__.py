"""Which clusters to report, how sure they are, and whether the chains agreed."""

from eatools.estimate._chains import NotChainsError as NotChainsError
from eatools.estimate._losses import LOSSES as LOSSES
from eatools.estimate.ball import CredibleBall as CredibleBall
from eatools.estimate.ball import credible_ball
from eatools.estimate.certainties import Certainty as Certainty
from eatools.estimate.certainties import certainty
from eatools.estimate.core import ConfidentCore as ConfidentCore
from eatools.estimate.core import confident_core
from eatools.estimate.diagnostics import Diagnostics as Diagnostics
from eatools.estimate.diagnostics import diagnose
from eatools.estimate.diagnostics import diagnose_if_chains as diagnose_if_chains
from eatools.estimate.display import Displayed as Displayed
from eatools.estimate.display import as_text as as_text
from eatools.estimate.features import MOST_BLOCKS as MOST_BLOCKS
from eatools.estimate.features import FeatureCertainty as FeatureCertainty
from eatools.estimate.multimodal import Modes as Modes
from eatools.estimate.multimodal import modes
from eatools.estimate.point import expected_loss, point_estimate
from eatools.estimate.prediction import assign, predict
from eatools.estimate.pruning import prune
from eatools.estimate.settings import BySetting as BySetting
from eatools.estimate.settings import by_setting
from eatools.estimate.settings import varying_settings as varying_settings

__all__ = [
    "assign",
    "by_setting",
    "certainty",
    "confident_core",
    "credible_ball",
    "diagnose",
    "expected_loss",
    "modes",
    "point_estimate",
    "predict",
    "prune",
]
