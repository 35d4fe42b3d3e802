from django.db import models
from django.urls import reverse

from beholder.platform.models.accounts import Project
from beholder.platform.storage import image_key


class Kind(models.TextChoices):
    ORIGINAL = "original"
    BEAUTIFIED = "beautified"
    UGLIFIED = "uglified"
    AUTO_UGLIFIED = "auto-uglified", "Auto-uglified"
    REVISED = "revised"
    CONTROL = "control"


class Scene(models.Model):
    """An original with everything derived from it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="scenes")

    def __str__(self) -> str:
        return f"scene {self.pk}"


class Image(models.Model):
    """Immutable upright sRGB pixels."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="images")
    scene = models.ForeignKey(Scene, models.PROTECT, related_name="images")
    kind = models.CharField(max_length=16, choices=Kind)
    source = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="derived")
    name = models.CharField(max_length=200, help_text="The file's name in exports, and the `image` of their tables.")
    folded_name = models.TextField(editable=False)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    digest = models.CharField(max_length=64, help_text="SHA-256 of the size and pixels; it names the stored files.")
    upload_digest = models.CharField(max_length=64, blank=True, help_text="SHA-256 of an original's uploaded file.")
    look = models.JSONField(help_text="Mean red, green and blue, and the SD of grey, each from 0 to 255.")
    provenance = models.JSONField(help_text="How the pixels were made: the method, its version and its inputs.")
    licence = models.CharField(
        max_length=200, blank=True, help_text="An SPDX identifier where there is one. Empty when unknown."
    )
    author = models.CharField(max_length=300, blank=True)
    source_url = models.CharField(max_length=1000, blank=True, help_text="Where the photo came from.")
    created_at = models.DateTimeField(auto_now_add=True)

    CREDIT = ("licence", "author", "source_url")

    class Meta:
        constraints = [
            # Exports go to file systems that ignore letter case.
            models.UniqueConstraint(fields=["project", "folded_name"], name="one_image_of_a_name")
        ]
        indexes = [
            models.Index(fields=["project", "digest"]),
            models.Index(fields=["project", "upload_digest"]),
            models.Index(fields=["project", "licence"]),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("image", args=[self.pk])

    def key(self, form: str) -> str:
        """Where storage keeps the master, stimulus, thumbnail or upload."""
        return image_key(form, self.upload_digest if form == "upload" else self.digest)

    def file_url(self, form: str) -> str:
        return reverse("image-file", args=[self.pk, form])

    @property
    def thumbnail_url(self) -> str:
        # The digest keeps a browser's cache right where two installations take turns on one port.
        return f"{self.file_url('thumbnail')}?{self.digest[:12]}"

    @property
    def stimulus_url(self) -> str:
        return f"{self.file_url('stimulus')}?{self.digest[:12]}"


class Pool(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="pools")
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"],
                name="one_pool_of_a_name",
                violation_error_message="This project already has a pool of that name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pool", args=[self.pk])

    def included_images(self) -> models.QuerySet[Image]:
        return Image.objects.filter(entries__pool=self, entries__excluded_because="")


class PoolEntry(models.Model):
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="entries", db_index=False)
    image = models.ForeignKey(Image, models.PROTECT, related_name="entries")
    excluded_because = models.CharField(max_length=200, blank=True, help_text="Empty while the image is included.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "image"], name="one_entry_of_an_image")]
        indexes = [models.Index(fields=["pool", "excluded_because", "image"], name="by_reason")]
        verbose_name_plural = "pool entries"

    def __str__(self) -> str:
        return f"image {self.image_id} in pool {self.pool_id}"
