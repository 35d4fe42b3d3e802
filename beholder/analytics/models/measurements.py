from django.db import models

from beholder.platform.models import Image, Pool, Project


class Measurement(models.Model):
    """One metric of an image's stimulus. It belongs to the image, so every study and pool shares it."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="measurements", db_index=False)
    metric = models.CharField(max_length=50)
    version = models.TextField(help_text="A value of another version than the metric's is measured again.")
    value = models.FloatField(null=True, help_text="Null where the metric is undefined for the image.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "metric"], name="one_value_of_a_metric")]
        # A grid sorts and filters by a metric from this index alone.
        indexes = [models.Index(fields=["metric", "value", "image"], name="by_value")]

    def __str__(self) -> str:
        return f"{self.metric} of image {self.image_id}"


class MeasuredPool(models.Model):
    """The subject of a pool's measuring jobs. A job about the pool itself would keep its studies from opening."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    pool = models.OneToOneField(Pool, models.CASCADE, related_name="measured")

    def __str__(self) -> str:
        return f"measuring of pool {self.pool_id}"
