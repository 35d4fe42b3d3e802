from typing import Any

from beholder.annotations import models
from beholder.platform.admin import show_in_admin
from beholder.platform.admin_paging import counting_ahead

# In the order of the rows' unique index, so that a page of one study sorts nothing.
BY_STUDY_AND_IMAGE: dict[str, Any] = {"list_filter": ["study"], "ordering": ["-study_id", "-image_id"]}

show_in_admin(models.Study, "name", "project", "state", "design", "simulated", "opened_at", list_filter=["state"])
show_in_admin(models.Quota, "study", "image", "taken", "target", **BY_STUDY_AND_IMAGE)
show_in_admin(models.Rater, "study", list_filter=["study"])
show_in_admin(models.Visit, "study", "rater", "created_at", "finished_at", "excluded_because", list_filter=["study"])
show_in_admin(
    models.Trial,
    "study",
    "study__simulated",
    "visit",
    "image",
    "standing",
    "score",
    "response_ms",
    list_filter=["study"],
    # By itself, the admin joins no relation that may be null, and so reads it once for every row.
    list_select_related=["study", "visit", "image"],
    get_paginator=counting_ahead,
)
show_in_admin(models.Campaign, "name", "project", "pool", "simulated", "created_at")
show_in_admin(models.Observer, "campaign", "number", "revoked", list_filter=["campaign"])
show_in_admin(models.Assignment, "campaign", "observer", "source", "goal", "status", list_filter=["campaign", "status"])
show_in_admin(models.Action, "assignment", "verb", "control", "at")
show_in_admin(models.Replay, "pool", "count", "seed", "built_in", "created_at")
show_in_admin(models.Replayed, "replay", "image", "built_in")
show_in_admin(models.BarredId, "study")
show_in_admin(models.Payout, "study", "purpose", "created_at")
show_in_admin(models.Payment, "payout", "visit", "amount", list_select_related=["payout", "visit"])
show_in_admin(models.Withdrawal, "study", "votes", "created_at")
