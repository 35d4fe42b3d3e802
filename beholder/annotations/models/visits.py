from django.db import models
from django.db.models import Q

from beholder.annotations.models.studies import Study
from beholder.platform.models import Image


def rater_name(rater_id: int) -> str:
    return f"r{rater_id}"


class Rater(models.Model):
    """A naive person, as far as one study can tell people apart."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="raters")

    def __str__(self) -> str:
        return rater_name(self.pk)


class Visit(models.Model):
    """One sitting of a rater's."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="visits")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="visits")
    key = models.CharField(max_length=32, editable=False, help_text="Random; in the token and in image links.")
    preview = models.BooleanField(default=False, help_text="A researcher's trial run, which takes no places.")
    length = models.PositiveIntegerField(null=True, help_text="Images to rate; null until the first are leased.")
    lease_until = models.DateTimeField(null=True, help_text="When to check for idleness; null unless it is active.")
    code = models.CharField(max_length=100, help_text="Shown to the rater when every vote is stored.")
    excluded_because = models.CharField(max_length=200, blank=True, help_text="Empty while its votes are in use.")
    created_at = models.DateTimeField(help_text="When the rater consented.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["study", "lease_until"], condition=Q(lease_until__isnull=False), name="active")]

    def __str__(self) -> str:
        return f"visit {self.pk}"

    @property
    def rater_name(self) -> str:
        return rater_name(self.rater_id)


class Standing(models.TextChoices):
    """Where a trial stands. A vote counts exactly when its trial is `PLACED`."""

    PLACED = "placed", "holds one of its image's places"
    UNPLACED = "unplaced", "unanswered, without a place"
    SURPLUS = "surplus", "answered when its image had no room"
    CLOSED = "closed", "answered after the study closed"
    EXCLUDED = "excluded", "answered in an excluded visit"
    TRAINING = "training", "part of the training stage"
    PREVIEW = "preview", "part of a researcher's preview"


class Trial(models.Model):
    """One image leased to a visit, and the vote that answers it."""

    # No index may mention a vote's columns: PostgreSQL then stores a vote without touching any index.
    study = models.ForeignKey(Study, models.PROTECT, related_name="trials", db_index=False)
    visit = models.ForeignKey(Visit, models.PROTECT, related_name="trials")
    image = models.ForeignKey(Image, models.PROTECT, related_name="+", db_index=False)
    standing = models.CharField(max_length=10, choices=Standing)
    score = models.PositiveSmallIntegerField(null=True)
    seq = models.BigIntegerField(null=True, help_text="The highest `seq` that the rater has sent for this trial.")
    response_ms = models.PositiveIntegerField(null=True)
    shown_width = models.PositiveIntegerField(null=True, help_text="In CSS pixels.")
    shown_height = models.PositiveIntegerField(null=True)
    pixel_ratio = models.FloatField(null=True)
    answered_at = models.DateTimeField(null=True, help_text="When the first vote arrived.")
    updated_at = models.DateTimeField(null=True, help_text="When the stored vote arrived.")

    class Meta:
        indexes = [
            models.Index(fields=["study", "id"], name="in_order"),
            models.Index(fields=["study", "image"], condition=Q(standing="surplus"), name="surplus"),
        ]

    def __str__(self) -> str:
        return f"trial {self.pk}"

    @property
    def use(self) -> str:
        """`counted`, or why the vote is not."""
        return vote_use(self.standing)


def vote_use(standing: str) -> str:
    return "counted" if standing == Standing.PLACED else standing
