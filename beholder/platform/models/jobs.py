from datetime import timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from beholder.platform.models.accounts import Project, User


class JobState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> "JobQuerySet":
        return self.filter(state__in=[JobState.QUEUED, JobState.RUNNING])

    def about(self, subject: models.Model) -> "JobQuerySet":
        return self.filter(subject=subject_key(subject))


def subject_key(subject: models.Model) -> str:
    return f"{subject._meta.model_name}:{subject.pk}"


class Job(models.Model):
    """Background work. This row is the truth; a broker's message only wakes a worker."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=30)
    queue = models.CharField(max_length=10)
    subject = models.CharField(max_length=50, db_index=True, help_text="What it works on, such as `pool:3`.")
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=JobState, default=JobState.QUEUED)
    attempt = models.PositiveIntegerField(default=0, help_text="Only the worker that holds this number may write.")
    crashes = models.PositiveIntegerField(default=0, help_text="Workers lost since the job last advanced.")
    lease_until = models.DateTimeField(null=True, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(null=True, blank=True)
    done_at_start = models.PositiveIntegerField(default=0)
    result = models.JSONField(default=dict, help_text="What it has achieved so far.")
    error = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "queue", "id"])]

    def __str__(self) -> str:
        return f"{self.title} (job {self.pk})"

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def title(self) -> str:
        return settings.JOB_KINDS[self.kind][1]

    @property
    def subject_id(self) -> int:
        return int(self.subject.partition(":")[2])

    @property
    def unfinished(self) -> bool:
        return self.state in (JobState.QUEUED, JobState.RUNNING)

    @property
    def seconds_left(self) -> float | None:
        """An estimate from the pace of the current attempt."""
        advanced = self.done - self.done_at_start
        if self.state != JobState.RUNNING or not self.total or not self.started_at or advanced <= 0:
            return None
        return (timezone.now() - self.started_at).total_seconds() * (self.total - self.done) / advanced


class Problem(models.Model):
    """An item that a job passed over, with the cause."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="problems")
    name = models.TextField()
    cause = models.TextField()

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gt=timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS))


class Worker(models.Model):
    """A worker's sign of life, so that pages can say when nothing will run a job."""

    name = models.CharField(max_length=300, unique=True)
    queue = models.CharField(max_length=10)
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
