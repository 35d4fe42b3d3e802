from beholder.analytics.reports import queue_report
from beholder.annotations.models import Study
from beholder.reporting.options import Options


def add_report(study: Study) -> None:
    """Queued, so that the workers build it while the first page is already up."""
    if not study.reports.exists():
        queue_report(study=study, options=Options())
