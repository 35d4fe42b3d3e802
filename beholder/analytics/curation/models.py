from django.db import models
from django.db.models import Q

from beholder.platform.models import Image, Pool, Project


class CuratedPool(models.Model):
    """A pool's size range, and the subject of its checks. A job about the pool would keep its studies from opening."""

    SIZES = ("min_width", "max_width", "min_height", "max_height")

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    pool = models.OneToOneField(Pool, models.CASCADE, related_name="curated")
    # The range of the paper's database.
    min_width = models.PositiveIntegerField(default=334)
    max_width = models.PositiveIntegerField(default=1200)
    min_height = models.PositiveIntegerField(default=293)
    max_height = models.PositiveIntegerField(default=800)

    def __str__(self) -> str:
        return f"curation of pool {self.pool_id}"

    def fits(self, image: Image) -> bool:
        return self.min_width <= image.width <= self.max_width and self.min_height <= image.height <= self.max_height

    def misfits(self) -> Q:
        """The pool entries outside the range."""
        widths, heights = (self.min_width, self.max_width), (self.min_height, self.max_height)
        return ~Q(image__width__range=widths, image__height__range=heights)


class Fingerprint(models.Model):
    """An original has one once it has been checked for a border, of what lies inside that."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="fingerprint")
    version = models.CharField(max_length=20, help_text="Of the border detector and of the fingerprint.")
    grey = models.BinaryField()

    def __str__(self) -> str:
        return f"fingerprint of image {self.image_id}"


class Border(models.Model):
    """The crop that is offered for a framed image, in pixels from its top left."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="border")
    left = models.PositiveIntegerField()
    top = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"border of image {self.image_id}"


class Duplicate(models.Model):
    """An image in a set of near-duplicates, as of the pool's latest check."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="duplicates", db_index=False)
    image = models.ForeignKey(Image, models.CASCADE, related_name="duplicates")
    group = models.BigIntegerField(help_text="The id of the set's first image.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "image"], name="one_set_of_a_duplicate")]

    def __str__(self) -> str:
        return f"image {self.image_id} in set {self.group}"


class Screening(models.Model):
    """A model's label for an image. It sorts and suggests, and never excludes."""

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True, related_name="screening")
    model = models.CharField(max_length=100)
    prompt_version = models.PositiveIntegerField()
    crops = models.BooleanField(help_text="Whether four crops were screened as well as the whole.")
    margin = models.FloatField(help_text="Above 0, the subject fits better than any prompt for nature.")
    category = models.CharField(max_length=30)
    subject = models.CharField(max_length=50)

    class Meta:
        indexes = [models.Index(fields=["margin", "image", "category"], name="by_margin")]

    def __str__(self) -> str:
        return f"screening of image {self.image_id}"

    @property
    def suggestion(self) -> str:
        return self.category if self.margin > 0 else ""
