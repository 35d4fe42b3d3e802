from django.db import models
from django.urls import reverse

from beholder.annotations.models import Replay, Study
from beholder.annotations.models.limits import between
from beholder.platform.models import Job, Pool, Project
from beholder.scoring.balance_target import MAX_SEED


class BalancePlan(models.Model):
    """What a pilot's final study should rate: the request, the proposal and, once it is applied, what came of it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, related_name="balance_plans", help_text="The pilot.")
    shares = models.JSONField(help_text="The target, in equal-width bins of μ from the ugliest.")
    size = models.PositiveIntegerField(
        "images in the final study", null=True, blank=True, help_text="Empty keeps the pilot's number."
    )
    votes_per_image = models.PositiveIntegerField(default=100, validators=between(1, 10_000))
    seed = models.PositiveIntegerField(default=0, validators=between(0, MAX_SEED))
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    proposal = models.JSONField(null=True, blank=True, help_text="Null until the job has made it.")
    kept = models.JSONField(default=list, blank=True, help_text="Images' ids.")
    dropped = models.JSONField(default=list, blank=True, help_text="Images' ids.")

    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="+")
    final = models.ForeignKey(Study, models.SET_NULL, null=True, blank=True, related_name="+")
    replay = models.ForeignKey(Replay, models.SET_NULL, null=True, blank=True, related_name="+")
    revising = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"plan {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{reverse('study-balance', args=[self.study.name])}?plan={self.pk}"
