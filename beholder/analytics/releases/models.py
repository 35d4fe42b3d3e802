import secrets

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse

from beholder.annotations.models import Rater, Study
from beholder.annotations.models.limits import between
from beholder.platform.models import Job, Pool, Project
from beholder.scoring.balance_target import MAX_SEED


def new_key() -> str:
    return secrets.token_hex(32)


class Release(models.Model):
    """A frozen, checksummed export. Its snapshot, date and key are all that it takes to build it again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    study = models.ForeignKey(Study, models.CASCADE, related_name="releases")
    version = models.CharField(
        max_length=30,
        validators=[RegexValidator(r"\A[0-9]+\.[0-9]+\.[0-9]+\Z", "Use three numbers, such as 1.0.0.")],
    )
    title = models.CharField(max_length=200)
    creator = models.CharField("authors", max_length=500, help_text="As they should be cited.")
    description = models.TextField(max_length=5000, blank=True)
    url = models.URLField("address or DOI link", max_length=500, blank=True, help_text="Where it will be published.")
    licence = models.CharField(
        "licence of the tables", max_length=200, default="CC-BY-4.0", help_text="Images keep their own."
    )
    private = models.BooleanField(default=False, help_text="Not for publication, so licences are not checked.")
    splits = models.JSONField(default=list, blank=True, help_text="Shares of train, validation and test, or none.")
    seed = models.PositiveIntegerField(default=0, validators=between(0, MAX_SEED), help_text="For the splits.")
    measure = models.BooleanField("measure images that lack metrics", default=True)

    key = models.CharField(max_length=64, default=new_key, editable=False, help_text="Private: it orders pseudonyms.")
    snapshot = models.CharField(max_length=200, blank=True, help_text="Its storage key, once it is taken.")
    date = models.DateField(null=True, blank=True)
    checksum = models.CharField(max_length=64, blank=True, help_text="SHA-256 of the release's SHA256SUMS.")
    built_with = models.CharField(max_length=200, blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "version"],
                name="one_release_of_a_version",
                violation_error_message="The study has a release of that version, and a release never changes.",
            )
        ]

    def __str__(self) -> str:
        return f"{self.title} {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("study-releases", args=[self.study.name])

    @property
    def downloadable(self) -> bool:
        return bool(self.job and self.job.state == "done" and "file" in self.job.result)


class ReleasedRater(models.Model):
    """That a release holds a rater's votes. The row outlives a withdrawal, which is how one shows."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="raters")
    rater = models.ForeignKey(Rater, models.DO_NOTHING, db_constraint=False, related_name="+")

    def __str__(self) -> str:
        return f"rater {self.rater_id} in release {self.release_id}"


class ReleaseImport(models.Model):
    """Another installation's release on its way into a pool."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="release_imports")
    name = models.CharField(max_length=100, blank=True, help_text="Of the new pool. By default the release's own.")
    upload = models.CharField(max_length=200, blank=True, help_text="The ZIP's storage key, if it was uploaded.")
    checksum = models.CharField(max_length=64, blank=True)
    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"release import {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("project-releases", args=[self.project_id])
