import beholder.analytics.balancing.admin
import beholder.analytics.curation.admin
import beholder.analytics.hypothesis.admin
import beholder.analytics.releases.admin  # noqa: F401
from beholder.analytics import models
from beholder.annotations.admin import BY_STUDY_AND_IMAGE
from beholder.platform.admin import show_in_admin
from beholder.platform.admin_paging import counting_ahead

show_in_admin(models.Scoring, "study", "scored_at", "method_version")
show_in_admin(models.Score, "study", "study__simulated", "image", "n", "mean", "mu", "sd", "fit", **BY_STUDY_AND_IMAGE)
show_in_admin(models.Measurement, "image", "metric", "version", "value", get_paginator=counting_ahead)
show_in_admin(models.MeasuredPool, "pool")
show_in_admin(models.OutsideRatings, "name", "pool", "images", "created_at")
show_in_admin(models.Report, "study", "study__simulated", "seed", "created_at", "built_at")
show_in_admin(models.ScoreWithExcluded, "study", "study__simulated", "image", "n", "mean", "mu", **BY_STUDY_AND_IMAGE)
