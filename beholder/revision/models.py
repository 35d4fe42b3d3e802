from django.db import models
from django.urls import reverse

from beholder.platform.models import Image, Job, Project

HEATMAPS = {
    "hue": ("lower angle", "higher angle"),
    "saturation": ("duller", "more vivid"),
    "brightness": ("darker", "brighter"),
    "blur": ("sharpened", "blurred"),
}
"""What blue and red mean in each heatmap."""


def revision_key(digest: str, file: str) -> str:
    return f"revision/{digest[:2]}/{digest}/{file}"


class Revision(models.Model):
    """The four fields that the network found for one image. They can be rendered at any strength."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="revisions")
    source = models.ForeignKey(Image, models.PROTECT, related_name="revisions", db_index=False)
    settings_digest = models.CharField(max_length=64, help_text="Of all that was chosen, except the strength.")
    digest = models.CharField(max_length=64, help_text="SHA-256 of the fields and source; it names the stored files.")
    report = models.JSONField(help_text="The settings, the weights and the held-out loss, which is no beauty score.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "settings_digest"], name="one_revision_of_settings")]

    def __str__(self) -> str:
        return f"revision {self.pk} of image {self.source_id}"

    def get_absolute_url(self) -> str:
        return reverse("revision", args=[self.pk])

    @property
    def fields_key(self) -> str:
        return revision_key(self.digest, "fields")

    def heatmap_key(self, name: str) -> str:
        return revision_key(self.digest, f"{name}.jpg")


class Rendering(models.Model):
    """A revision at one strength: a preview until it is saved as an image."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="renderings", db_index=False)
    strength = models.FloatField()
    previewed = models.BooleanField(default=False)
    image = models.OneToOneField(Image, models.PROTECT, null=True, blank=True, related_name="rendering")
    job = models.ForeignKey(
        Job, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The last job to preview or save it."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "strength"], name="one_rendering_of_a_strength")]
        ordering = ["strength"]

    def __str__(self) -> str:
        return f"revision {self.revision_id} at strength {self.strength:g}"

    def get_absolute_url(self) -> str:
        return f"{reverse('revision', args=[self.revision_id])}?rendering={self.pk}"

    @property
    def ready(self) -> bool:
        return self.previewed or self.image_id is not None

    @property
    def preview_key(self) -> str:
        return revision_key(self.revision.digest, f"preview-{self.pk}.jpg")
