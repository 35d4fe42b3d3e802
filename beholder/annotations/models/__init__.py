from beholder.annotations.models.studies import Design, Quota, Study, StudyState, TrainingBasis
from beholder.annotations.models.visits import Rater, Standing, Trial, Visit

__all__ = ["Design", "Quota", "Rater", "Standing", "Study", "StudyState", "TrainingBasis", "Trial", "Visit"]
