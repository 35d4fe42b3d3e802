import beholder.analytics.balancing.models

# Django finds a model when its module is imported from here.
import beholder.analytics.curation.models
import beholder.analytics.hypothesis.models
import beholder.analytics.releases.models  # noqa: F401
from beholder.analytics.models.measurements import MeasuredPool, Measurement
from beholder.analytics.models.reports import OutsideRatings, Report
from beholder.analytics.models.scores import Score, ScoreWithExcluded, Scoring
from beholder.reporting.options import FEW_VOTES

__all__ = [
    "FEW_VOTES",
    "MeasuredPool",
    "Measurement",
    "OutsideRatings",
    "Report",
    "Score",
    "ScoreWithExcluded",
    "Scoring",
]
