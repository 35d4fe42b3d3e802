from django.db import models

from beholder.annotations.models import Study
from beholder.platform.models import Job, Pool, Project


class Verdict(models.Model):
    """How a study's derived images fared against their originals. It is computed again with the study's scores."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="verdict")
    rows = models.JSONField(help_text="One for each condition, from the counted votes.")
    rows_with_excluded = models.JSONField(null=True, help_text="As if nobody were excluded; null while nobody is.")

    def __str__(self) -> str:
        return f"verdict of study {self.study_id}"


class Analysis(models.Model):
    """One of the paper's analyses in the network: τ and κ for a study, or small against large r for a pool."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="analyses")
    pool = models.ForeignKey(Pool, models.CASCADE, null=True, blank=True, related_name="analyses")
    options = models.JSONField()
    inputs = models.JSONField(help_text="Each image's id with its mean vote or its boxes, as they were when asked for.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    summary = models.JSONField(null=True, blank=True, help_text="Null until the job is done.")
    files = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "analyses"

    def __str__(self) -> str:
        return f"analysis {self.pk}"

    def file_key(self, name: str) -> str:
        return f"analysis/{self.pk}/{name}"
