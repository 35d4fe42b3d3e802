import hashlib
import secrets

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from beholder.annotations.crowd.wording import validate_wording
from beholder.annotations.models.crowd import Admission, Checks, Recruiting, validate_rules
from beholder.annotations.models.limits import between
from beholder.platform.models import Image, Pool, Project, Scene

MAX_TRAINING = 50

CONSENT = """\
You are invited to take part in a study of what makes pictures beautiful or ugly. You will see some pictures and rate \
each one. It takes a few minutes.

We record your ratings, how long each one took, and the size at which the picture appeared on your screen. If a \
recruiting service sent you, we record your ID there, to pay you. We do not record your name or your address. The \
ratings may be published in a form that does not identify you.

Taking part is voluntary, and you can stop at any time by closing this page. You will also get a link with which to \
withdraw your ratings."""

INSTRUCTIONS = """\
Say how beautiful or ugly you find each picture. There are no right answers: go by your own impression, and use the \
whole scale."""


def new_seed() -> int:
    return secrets.randbits(31)


class StudyState(models.TextChoices):
    DRAFT = "draft"
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"


class Design(models.TextChoices):
    CROWD = "crowd", "Crowd: each rater sees a few random images, until every image has its votes"
    CLASS = "class", "Class: everyone rates every scene once, with no quota"
    PAIRS = "pairs", "Pairs: raters choose between a derived image and its source, until every pair has its votes"


class Display(models.TextChoices):
    NATURAL = "natural", "At their own size, shrunk if the window is smaller"
    FILL = "fill", "As large as the window allows"


class TrainingBasis(models.TextChoices):
    PICKED = "picked", "Picked by the researcher"
    SCORES = "scores", "The highest and lowest rated in earlier studies"
    EDITS = "edits", "Beautified and uglified images, unverified"
    UNVERIFIED = "unverified", "A varied sample, unverified"


class Study(Recruiting, Admission, Checks):
    """A pool frozen for rating, with its protocol."""

    PROTOCOL = (
        *("design", "votes_per_image", "precision", "least_votes", "per_visit", "lease_seconds"),
        *("points", "low_label", "high_label", "display", "title", "consent_text", "instructions"),
        *("language", "wording", "min_window_width", "min_window_height", "needs_mouse", "colour_check", "questions"),
        *("recruiting", "id_parameter", "submission_parameter", "visits_per_rater", "bar_observers"),
        *("checks", "checks_to_fail", "repeats", "fast_ms", "exclude_on"),
    )

    project = models.ForeignKey(Project, models.PROTECT, related_name="studies")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="studies")
    name = models.CharField(
        max_length=60,
        unique=True,
        validators=[RegexValidator(r"\A[A-Za-z0-9][A-Za-z0-9_-]*\Z", "Use only letters, digits, - and _.")],
        error_messages={"unique": "A study of that name already exists."},
        help_text="Part of the raters' link, so it should give nothing away.",
    )
    state = models.CharField(max_length=10, choices=StudyState, default=StudyState.DRAFT)
    simulated = models.BooleanField(default=False, help_text="Its votes come from a program, and it admits no people.")

    design = models.CharField(max_length=10, choices=Design, default=Design.CROWD)
    votes_per_image = models.PositiveIntegerField(
        default=100, validators=between(1, 10_000), help_text="Not in the class design."
    )
    precision = models.FloatField(
        "stop an image within ± points",
        null=True,
        blank=True,
        validators=between(0.01, 5),
        help_text="Empty gives every image all its votes. Otherwise that number is the most.",
    )
    least_votes = models.PositiveIntegerField(
        "but not before this many votes", default=20, validators=between(2, 10_000)
    )
    per_visit = models.PositiveIntegerField(
        "images per visit", default=14, validators=between(1, 1000), help_text="Not in the class design."
    )
    points = models.PositiveSmallIntegerField("points on the scale", default=5, validators=between(2, 10))
    low_label = models.CharField("label of the lowest", max_length=40, default="very ugly")
    high_label = models.CharField("label of the highest", max_length=40, default="very beautiful")
    display = models.CharField("show images", max_length=10, choices=Display, default=Display.NATURAL)
    title = models.CharField("title for raters", max_length=100, default="How beautiful is this picture?")
    consent_text = models.TextField(max_length=20_000, default=CONSENT)
    instructions = models.TextField(max_length=20_000, default=INSTRUCTIONS)
    lease_seconds = models.PositiveIntegerField(
        "idle seconds before a rater's places go to others", default=600, validators=between(1, 86_400)
    )

    training_images = models.ManyToManyField(Image, related_name="+", blank=True)
    training_basis = models.CharField(max_length=10, choices=TrainingBasis, default=TrainingBasis.PICKED)
    seed = models.PositiveIntegerField(default=new_seed, help_text="For the proposal of training images.")

    carry_from = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="+", help_text="A pilot whose votes count here too."
    )

    scene_count = models.PositiveIntegerField(default=0, help_text="Scenes to rate, counted when the study opens.")
    revision = models.BigIntegerField(default=0, help_text="Rises each time the study's lock is taken.")
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.name])

    def clean(self) -> None:
        # Django runs no validator on an empty value, and NaN is neither above nor below a limit.
        validate_wording(self.wording)
        validate_rules(self.exclude_on)
        if self.precision != self.precision:
            raise ValidationError({"precision": "Enter a number."})

    @property
    def paired(self) -> bool:
        return self.design == Design.PAIRS

    @property
    def rating_path(self) -> str:
        return reverse("rate", args=[self.name])

    @property
    def consent_version(self) -> str:
        """Names the exact text, so that a visit's record shows what its rater agreed to."""
        return hashlib.sha256(self.consent_text.replace("\r\n", "\n").encode()).hexdigest()[:10]


class Quota(models.Model):
    """The places for votes on one image of an opened study."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="quotas", db_index=False)
    image = models.ForeignKey(Image, models.PROTECT, related_name="+", db_index=False)
    scene = models.ForeignKey(Scene, models.PROTECT, related_name="+", db_index=False)
    target = models.PositiveIntegerField(null=True, help_text="Null in the class design, which has no quota.")
    taken = models.PositiveIntegerField(default=0, help_text="Places that are leased or hold a counted vote.")
    stopped = models.BooleanField(default=False, help_text="Its mean is precise enough, so it is offered no more.")
    shuffle = models.FloatField(help_text="Drawn again at each lease, to order images that have equally many.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "image"], name="one_quota_for_an_image"),
            models.CheckConstraint(condition=Q(target=None) | Q(taken__lte=F("target")), name="never_past_the_target"),
        ]
        indexes = [
            models.Index(
                fields=["study", "taken", "shuffle"],
                condition=Q(taken__lt=F("target"), stopped=False),
                name="with_room",
            )
        ]

    def __str__(self) -> str:
        return f"image {self.image_id} in study {self.study_id}"
