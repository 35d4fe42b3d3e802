from django.db import models
from django.utils import timezone

from beholder.annotations.models import Study
from beholder.platform.models import Image
from beholder.reporting.options import FEW_VOTES


class Scoring(models.Model):
    """How fresh a study's stored scores are."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="scoring")
    revision = models.BigIntegerField(null=True, help_text="The study's revision; null if votes were still arriving.")
    method_version = models.PositiveIntegerField(null=True)
    model_version = models.PositiveIntegerField(null=True, help_text="Of the rater model.")
    reliability = models.FloatField(null=True, help_text="Of the images' mean votes.")
    reliability_with_excluded = models.FloatField(null=True)
    seed = models.PositiveIntegerField(default=0, help_text="For the bootstrap.")
    scored_at = models.DateTimeField(null=True)
    not_before = models.DateTimeField(default=timezone.now, help_text="Keeps rescoring from crowding out votes.")

    def __str__(self) -> str:
        return f"scoring of study {self.study_id}"


class Scored(models.Model):
    """An image's votes in a study, and what follows from them. It can always be computed again."""

    FITTED = ("n", "mean", "median", "peak", "mu", "sd", "fit", "mu_ml", "sd_ml", "mu_paper", "mu_low", "mu_high")
    COLUMNS = (*FITTED, "quality", "quality_low", "quality_high")

    counts = models.JSONField(help_text="Votes for each answer, from the lowest.")
    n = models.PositiveIntegerField()
    mean = models.FloatField(null=True)
    median = models.FloatField(null=True)
    peak = models.FloatField(null=True)
    mu = models.FloatField(null=True)
    sd = models.FloatField(null=True)
    fit = models.CharField(max_length=5, blank=True)
    mu_ml = models.FloatField(null=True)
    sd_ml = models.FloatField(null=True)
    mu_paper = models.FloatField(null=True)
    mu_low = models.FloatField(null=True)
    mu_high = models.FloatField(null=True)
    quality = models.FloatField(null=True)
    quality_low = models.FloatField(null=True)
    quality_high = models.FloatField(null=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["study", "image"], name="one_%(class)s_of_an_image")]

    @property
    def few_votes(self) -> bool:
        return self.n < FEW_VOTES


class Score(Scored):
    """From the counted votes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="scores", db_index=False)
    image = models.ForeignKey(Image, models.PROTECT, related_name="scores")

    def __str__(self) -> str:
        return f"image {self.image_id} in study {self.study_id}"


class ScoreWithExcluded(Scored):
    """As if nobody were excluded. Kept only while somebody is."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="scores_with_excluded", db_index=False)
    image = models.ForeignKey(Image, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"image {self.image_id} in study {self.study_id}, with excluded votes"
