"""What a withdrawal means for the files that were made from a study."""

from beholder.analytics.exports import delete_export, exports_of
from beholder.annotations.models import Withdrawal


def clear_withdrawn_exports() -> None:
    """Delete the stored exports that hold a withdrawn rater's votes. They can be made again without them."""
    for withdrawal in Withdrawal.objects.filter(cleared=False).select_related("study"):
        begun = exports_of(withdrawal.study).filter(started_at__lt=withdrawal.created_at)
        for job in begun.filter(state="done", finished_at__gt=withdrawal.held_since):
            delete_export(job=job)
        if not begun.filter(state__in=["running", "done"]).exclude(finished_at__lte=withdrawal.held_since).exists():
            Withdrawal.objects.filter(pk=withdrawal.pk).update(cleared=True)
