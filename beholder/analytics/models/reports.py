from django.db import models
from django.urls import reverse

from beholder.annotations.models import Study
from beholder.platform.models import Job, Pool, Project


class OutsideRatings(models.Model):
    """Ratings that were gathered elsewhere, for the images of a pool. They never mix with a study's votes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="outside_ratings")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="outside_ratings")
    name = models.CharField(max_length=100, help_text="It heads the comparison's column.")
    uploads = models.JSONField(help_text="The storage keys of the ratings and of any manifest.")
    scale = models.PositiveSmallIntegerField(null=True, blank=True)
    fold = models.BooleanField(default=False)
    images = models.PositiveIntegerField(null=True, help_text="Rated images that the pool has; null until checked.")
    notes = models.JSONField(default=list)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "outside ratings"

    def __str__(self) -> str:
        return self.name


class Report(models.Model):
    """What was asked for and, once it is built, its files. A report does not change with later votes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reports")
    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    compare_study = models.ForeignKey(Study, models.PROTECT, null=True, blank=True, related_name="+")
    compare_ratings = models.ForeignKey(OutsideRatings, models.PROTECT, null=True, blank=True, related_name="reports")
    score = models.CharField(max_length=4, default="auto")
    revised = models.BooleanField(default=False)
    depth = models.BooleanField(default=False)
    seed = models.PositiveIntegerField(default=0)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    folder = models.CharField(max_length=100, blank=True, help_text="Where storage keeps the files.")
    files = models.JSONField(default=list)
    votes = models.BigIntegerField(null=True, help_text="The study's counted votes when they were read.")
    created_at = models.DateTimeField(auto_now_add=True)
    built_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"report {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{reverse('study-report', args=[self.study.name])}?report={self.pk}"

    @property
    def job_kind(self) -> str:
        return "report-depth" if self.depth else "report"
