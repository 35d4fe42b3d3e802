from django.db import models

from beholder.platform.models.accounts import Project, User
from beholder.platform.models.images import Image, Pool


class Action(models.TextChoices):
    EXCLUDE = "exclude"
    INCLUDE = "include"
    CREDIT = "credit"
    MERGE = "merge"
    CROP = "crop"
    UNDO = "undo"


class Change(models.Model):
    """A line of a pool's audit log. Lines are only ever added: undoing one adds another."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    pool = models.ForeignKey(Pool, models.CASCADE, related_name="changes")
    action = models.CharField(max_length=10, choices=Action)
    detail = models.TextField(blank=True, help_text="The reason, the credit, or what was undone.")
    images = models.PositiveIntegerField(default=0, help_text="How many it changed.")
    undoes = models.OneToOneField("self", models.CASCADE, null=True, blank=True, related_name="undone_by")
    by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    by_name = models.CharField(max_length=150, blank=True, help_text="Outlives the account. Empty for a command.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        # A crop changes two entries: the framed image's and the new one's.
        count = self.images // 2 if self.action == Action.CROP else self.images
        images = f"{count:,} image{'' if count == 1 else 's'}"
        verb = {
            "exclude": "Excluded",
            "include": "Included",
            "credit": "Credited",
            "merge": "Merged",
            "crop": "Cropped",
            "undo": "Restored",
        }[self.action]
        return f"{verb} {images}: {self.detail}" if self.detail else f"{verb} {images}"


class ChangedValue(models.Model):
    """One field of an image, or of its entry in the change's pool, before and after."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="values", db_index=False)
    field = models.CharField(max_length=20)
    image = models.ForeignKey(Image, models.CASCADE, related_name="+")
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["change", "field", "image"], name="one_value_in_a_change")]

    def __str__(self) -> str:
        return f"{self.field} of image {self.image_id} in change {self.change_id}"
