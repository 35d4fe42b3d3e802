from beholder.analytics.models.measurements import MeasuredPool, Measurement
from beholder.analytics.models.reports import OutsideRatings, Report
from beholder.analytics.models.scores import Score, Scoring
from beholder.reporting.options import FEW_VOTES

__all__ = ["FEW_VOTES", "MeasuredPool", "Measurement", "OutsideRatings", "Report", "Score", "Scoring"]
