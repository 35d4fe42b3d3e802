"""Stored files that no row names, because a process was killed between the two writes. Some hold raters' votes."""

from collections.abc import Iterator

from beholder.analytics.models import OutsideRatings, Report
from beholder.analytics.releases.models import Release
from beholder.platform.jobs.leftovers import discard_unnamed
from beholder.platform.jobs.sweeper import hourly
from beholder.platform.models import Job

_KEYS = (
    r"export/\d+-\d+/.+",
    r"release/\d+-\d+-\d+/.+",
    r"report/\d+-\d+-\d+/.+",
    r"outside-ratings/([0-9a-f]{32}|release-\d+)/.+",
)


@hourly
def clear_orphans() -> None:
    for pattern in _KEYS:
        discard_unnamed(pattern, _named)


def _named() -> Iterator[str]:
    yield from (
        result["file"] for result in Job.objects.filter(result__has_key="file").values_list("result", flat=True)
    )
    yield from Release.objects.values_list("snapshot", flat=True)
    yield from Report.objects.values_list("folder", flat=True)
    for uploads in OutsideRatings.objects.values_list("uploads", flat=True):
        yield from uploads.values()
