from django.db import models
from django.urls import reverse

from beholder.annotations.models.campaigns import MAX_SEED, Assignment, Campaign
from beholder.annotations.models.limits import between
from beholder.annotations.models.studies import new_seed
from beholder.platform.models import Image, Job, Pool, Project


class Replay(models.Model):
    """Uglify recipes applied at random to a pool's originals. What it draws from is frozen when it is asked for."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="replays")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="replays")
    campaign = models.ForeignKey(Campaign, models.PROTECT, null=True, blank=True, related_name="replays")
    built_in = models.BooleanField(default=False, help_text="Use the built-in recipes, which no person recorded.")
    reuse_originals = models.BooleanField(default=False, help_text="Also draw originals that have been edited.")
    count = models.PositiveIntegerField()
    seed = models.PositiveIntegerField(default=new_seed, validators=between(0, MAX_SEED))
    sources = models.JSONField(editable=False, help_text="The originals' ids in the order drawn, spares included.")
    recipes = models.JSONField(editable=False, help_text="Assignments' ids, or the names of built-in recipes.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Replay {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("replay", args=[self.pk])


class Replayed(models.Model):
    """An auto-uglified image, and whose recipe made it. The image's provenance has the recipe as applied."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="results")
    position = models.PositiveIntegerField(help_text="Its source's place in the replay's draw.")
    image = models.OneToOneField(Image, models.PROTECT, related_name="replayed")
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, blank=True, related_name="replayed")
    built_in = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["replay", "position"], name="one_result_of_a_draw")]
        verbose_name_plural = "replayed images"

    def __str__(self) -> str:
        return f"image {self.image_id} of replay {self.replay_id}"
