from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower

from beholder.annotations.models.crowd import Outcome
from beholder.annotations.models.studies import Study
from beholder.platform.models import Image


def rater_name(rater_id: int) -> str:
    return f"r{rater_id}"


class Rater(models.Model):
    """A naive person, as far as one study can tell people apart."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="raters")
    outside_id = models.CharField(max_length=100, blank=True, help_text="Their ID at the recruiting service.")
    seats = models.JSONField(default=list, help_text="The nonce and submission of each browser that came with the ID.")
    answers = models.JSONField(default=dict, help_text="To the study's questions.")
    colour_vision = models.BooleanField(null=True, help_text="Whether they passed the check.")
    copy_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="copies", help_text="In the pilot.")

    bias = models.FloatField(null=True)
    inconsistency = models.FloatField(null=True)
    flagged = models.BooleanField(default=False)
    reasons = models.JSONField(default=list, help_text="Why they are flagged: pairs of a rule's name and a sentence.")
    reviewed = models.BooleanField(default=False, help_text="A person has decided, so no rule will.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("outside_id"), "study", condition=Q(outside_id__gt=""), name="one_rater_of_an_outside_id"
            )
        ]

    def __str__(self) -> str:
        return rater_name(self.pk)

    @property
    def reason_texts(self) -> dict[str, str]:
        return dict(self.reasons)


def with_outside_id(raters: models.QuerySet[Rater], outside_id: str) -> models.QuerySet[Rater]:
    """In any letter case, and in the form that the constraint's index answers."""
    return raters.alias(folded=Lower("outside_id")).filter(outside_id__gt="", folded=outside_id.lower())


class Visit(models.Model):
    """One sitting of a rater's."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="visits")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="visits")
    key = models.CharField(max_length=32, editable=False, help_text="Random; in the token and in image links.")
    preview = models.BooleanField(default=False, help_text="A researcher's trial run, which takes no places.")
    carried = models.BooleanField(default=False, help_text="Copied from the pilot, where it was paid for.")
    submission_id = models.CharField(max_length=100, blank=True, help_text="At the recruiting service.")
    consent_version = models.CharField(max_length=10, blank=True)
    length = models.PositiveIntegerField(null=True, help_text="Images to rate; null until the first are leased.")
    lease_until = models.DateTimeField(null=True, help_text="When to check for idleness; null unless it is active.")
    silent = models.BooleanField(default=False, help_text="Its lease ended before any vote.")
    outcome = models.CharField(max_length=15, choices=Outcome, blank=True)
    pay = models.BooleanField(null=True, help_text="A person's decision. Without one, a completed visit is paid.")
    code = models.CharField(max_length=100, help_text="Shown to the rater when every vote is stored.")
    excluded_because = models.CharField(max_length=200, blank=True, help_text="Empty while its votes are in use.")
    created_at = models.DateTimeField(help_text="When the rater consented.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["study", "lease_until"], condition=Q(lease_until__isnull=False), name="active")]

    def __str__(self) -> str:
        return f"visit {self.pk}"

    @property
    def payable(self) -> bool:
        return self.outcome == Outcome.COMPLETED if self.pay is None else self.pay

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
    CHECK = "check", "an instructed attention check"
    REPEAT = "repeat", "a planned second showing"
    PREVIEW = "preview", "part of a researcher's preview"


class Trial(models.Model):
    """One image leased to a visit, and the vote that answers it."""

    # No index may mention a vote's columns: PostgreSQL then stores a vote without touching any index.
    study = models.ForeignKey(Study, models.PROTECT, related_name="trials", db_index=False)
    visit = models.ForeignKey(Visit, models.PROTECT, related_name="trials")
    image = models.ForeignKey(Image, models.PROTECT, null=True, related_name="+", db_index=False)
    standing = models.CharField(max_length=10, choices=Standing)
    expected = models.PositiveSmallIntegerField(null=True, help_text="What a check, which has no image, asks for.")
    side = models.PositiveSmallIntegerField(
        null=True,
        help_text="In a pair, where the image is: 1 is left and 2 right. Its source is opposite.",
    )
    seat = models.PositiveIntegerField(null=True, help_text="Of the token that voted; no other may read or change it.")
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
