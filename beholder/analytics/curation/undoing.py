"""Taking a change back."""

from django.db import transaction

from beholder.annotations.models import Quota, Study
from beholder.errors import Refused
from beholder.platform.changes import SCENE, revert_change
from beholder.platform.models import Change, User


@transaction.atomic
def undo_change(*, change: Change, by: User | None = None) -> Change:
    """The undoing is a change too, so undoing that redoes the first."""
    undo = revert_change(change=change, by=by)
    moved = undo.values.filter(field=SCENE).values("image")
    if moved.exists():
        rating = Quota.objects.filter(study__project=change.project_id, image__in=moved).values("study")[:1]
        opened = Study.objects.filter(project=change.project_id, opened_at__isnull=False)
        if study := opened.filter(pk__in=rating).first() or opened.filter(training_images__in=moved).first():
            raise Refused(f"The study “{study}” has opened with these scenes, and its results must keep them.")
    return undo


def describe_undo(undo: Change) -> str:
    left = undo.undoes.images - undo.images if undo.undoes else 0
    return f"{undo}." + (f" {left:,} that had been changed again since stay as they are." if left > 0 else "")
