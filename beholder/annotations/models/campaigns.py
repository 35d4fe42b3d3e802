import secrets

from django.db import models
from django.urls import reverse

from beholder.annotations.models.limits import between
from beholder.annotations.models.studies import new_seed
from beholder.platform.models import Image, Pool, Project

MAX_OBSERVERS = 1000
MAX_SEED = 2**31 - 1


def new_key() -> str:
    return secrets.token_hex(20)


class Goal(models.TextChoices):
    BEAUTIFY = "beautify"
    UGLIFY = "uglify"


class Campaign(models.Model):
    """Originals of a pool, dealt to observers to beautify or uglify. The results join the pool."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="campaigns")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="campaigns")
    name = models.CharField(max_length=100)
    instructions = models.TextField(
        blank=True, max_length=5000, help_text="Shown to observers, with the editor's help."
    )
    palette_images = models.ManyToManyField(Image, blank=True, related_name="+")
    seed = models.PositiveIntegerField(default=new_seed, validators=between(0, MAX_SEED))
    simulated = models.BooleanField(default=False, help_text="A program made the edits, not people.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"],
                name="one_campaign_of_a_name",
                violation_error_message="This project already has a campaign of that name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pk])


class Observer(models.Model):
    """An informed person, known only by a number and a personal link."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="observers")
    number = models.PositiveIntegerField()
    key = models.CharField(max_length=40, unique=True, default=new_key, editable=False)
    revoked = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="one_observer_of_a_number")]

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        """Unique in the installation, so that tables from several campaigns can be joined."""
        return f"c{self.campaign_id}-o{self.number:02}"

    @property
    def editor_path(self) -> str:
        return reverse("editor", args=[self.key])


class Assignment(models.Model):
    """One original and one goal, dealt to one observer."""

    class Status(models.TextChoices):
        OPEN = "open"
        SAVED = "saved"
        SKIPPED = "skipped"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="assignments")
    observer = models.ForeignKey(Observer, models.CASCADE, related_name="assignments")
    source = models.ForeignKey(Image, models.PROTECT, related_name="assignments")
    goal = models.CharField(max_length=8, choices=Goal)
    seed = models.PositiveIntegerField()
    status = models.CharField(max_length=9, choices=Status, default=Status.OPEN)
    dealt_again = models.BooleanField(default=False, help_text="A later assignment has taken this one's place.")
    recipe = models.JSONField(null=True, blank=True)
    result = models.OneToOneField(Image, models.PROTECT, null=True, blank=True, related_name="edit")
    rejected_because = models.CharField(max_length=200, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"assignment {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("assignment", args=[self.pk])


class Action(models.Model):
    """One thing that an observer did, with the steps that it left in force. The log only grows."""

    class Verb(models.TextChoices):
        OPEN = "open"
        SET = "set"
        UNDO = "undo"
        REDO = "redo"
        RESET = "reset"
        SAVE = "save"
        SKIP = "skip"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="actions")
    key = models.CharField(max_length=40, help_text="Chosen by the editor, so that a resent action is logged once.")
    verb = models.CharField(max_length=5, choices=Verb)
    control = models.CharField(max_length=40, blank=True)
    steps = models.JSONField()
    at = models.DateTimeField(help_text="By the observer's clock.")
    received_at = models.DateTimeField(auto_now_add=True)
    late = models.BooleanField(default=False, help_text="It arrived after the assignment had ended.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "key"], name="one_action_of_a_key")]

    def __str__(self) -> str:
        return f"{self.verb} {self.control}".strip()
