"""The jobs and stored files that go when their study is deleted."""

from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from beholder.analytics.reports import report_keys
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.platform.models import Job, JobState
from beholder.platform.models.jobs import subject_key


def erase_what_was_made(instance: Study, **_: Any) -> None:
    """The rows of its reports, releases, analyses and plans follow the study by themselves."""
    study = instance
    reports, releases, analyses = list(study.reports.all()), list(study.releases.all()), list(study.analyses.all())
    subjects = [study, *reports, *releases, *analyses, *study.balance_plans.all()]
    jobs = Job.objects.filter(subject__in=list(map(subject_key, subjects)))
    if running := jobs.filter(state=JobState.RUNNING).first():
        raise Refused(f"“{running}” is working on this study. Wait for it, or cancel it.")
    keys = [
        *(key for report in reports for key in report_keys(report)),
        *(release.snapshot for release in releases),
        *(analysis.file_key(name) for analysis in analyses for name in analysis.files),
        *(result.get("file") for result in jobs.values_list("result", flat=True)),
    ]
    jobs.delete()
    for key in filter(None, keys):
        transaction.on_commit(partial(default_storage.delete, key))
