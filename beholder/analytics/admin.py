from beholder.analytics import models
from beholder.platform.admin import show_in_admin

show_in_admin(models.Scoring, "study", "scored_at", "method_version")
show_in_admin(models.Score, "study", "study__simulated", "image", "n", "mean", "mu", "sd", "fit", list_filter=["study"])
