from beholder.annotations.models.campaigns import Action, Assignment, Campaign, Goal, Observer
from beholder.annotations.models.crowd import ColourCheck, Outcome
from beholder.annotations.models.payments import BarredId, Payment, Payout, Withdrawal
from beholder.annotations.models.replays import Replay, Replayed
from beholder.annotations.models.studies import Design, Quota, Study, StudyState, TrainingBasis
from beholder.annotations.models.visits import Rater, Standing, Trial, Visit

__all__ = [
    "Action",
    "Assignment",
    "BarredId",
    "Campaign",
    "ColourCheck",
    "Design",
    "Goal",
    "Observer",
    "Outcome",
    "Payment",
    "Payout",
    "Quota",
    "Rater",
    "Replay",
    "Replayed",
    "Standing",
    "Study",
    "StudyState",
    "TrainingBasis",
    "Trial",
    "Visit",
    "Withdrawal",
]
