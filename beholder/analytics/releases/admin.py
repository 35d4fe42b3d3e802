from beholder.analytics.releases import models
from beholder.platform.admin import show_in_admin

show_in_admin(models.Release, "study", "study__simulated", "version", "private", "date", "checksum", exclude=["key"])
show_in_admin(models.ReleasedRater, "release", "rater_id", exclude=["rater"])
show_in_admin(
    models.ReleaseImport, "project", "pool", "checksum", "created_at", list_select_related=["project", "pool"]
)
