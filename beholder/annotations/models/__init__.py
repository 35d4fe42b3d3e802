from beholder.annotations.models.campaigns import Action, Assignment, Campaign, Goal, Observer
from beholder.annotations.models.replays import Replay, Replayed
from beholder.annotations.models.studies import Design, Quota, Study, StudyState, TrainingBasis
from beholder.annotations.models.visits import Rater, Standing, Trial, Visit

__all__ = [
    "Action",
    "Assignment",
    "Campaign",
    "Design",
    "Goal",
    "Observer",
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
]
