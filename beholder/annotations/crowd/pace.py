"""How quickly a study's raters work, and what that means for their pay and for the end."""

from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from django.utils import timezone

from beholder.annotations.models import Outcome, Study, StudyState
from beholder.annotations.progress import Progress, real_visits

SAMPLE = 1000
RECENT = timedelta(minutes=30)


@dataclass(frozen=True)
class Pace:
    median_seconds: float | None
    """From consent to the end, over the latest completed visits."""
    hourly_pay: float | None
    seconds_left: float | None
    """At the last half hour's rate."""
    flagged_raters: int
    flags_to_review: int


def study_pace(study: Study, progress: Progress) -> Pace:
    completed = real_visits(study).filter(outcome=Outcome.COMPLETED, carried=False).order_by("-pk")
    visits = [
        (began, ended or began, length or 0)
        for began, ended, length in completed.values_list("created_at", "finished_at", "length")[:SAMPLE]
    ]
    seconds = median((ended - began).total_seconds() for began, ended, _ in visits) if visits else None
    now, left = timezone.now(), None
    recent = [(began, length) for began, ended, length in visits if ended > now - RECENT]
    if len(recent) >= 3 and progress.target_votes and not progress.complete and study.state == StudyState.OPEN:
        rate = sum(length for _, length in recent) / (now - min(recent)[0]).total_seconds()
        left = (progress.target_votes - progress.counted_votes) / rate
    flagged = study.raters.filter(flagged=True)
    return Pace(
        median_seconds=seconds,
        hourly_pay=round(3600 * float(study.reward) / seconds, 2) if seconds and study.reward else None,
        seconds_left=left,
        flagged_raters=flagged.count(),
        flags_to_review=flagged.filter(reviewed=False).exclude(visits__excluded_because__gt="").count(),
    )
