"""Where a pool stands: what its page says above the grid."""

from typing import Any

from django.db.models import Count, Q, QuerySet

from beholder.analytics.curation.checks import croppable
from beholder.analytics.curation.merging import open_duplicates
from beholder.analytics.curation.models import Border, CuratedPool
from beholder.analytics.models import MeasuredPool, Measurement
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Job, JobState, Pool, Problem
from beholder.platform.models.jobs import subject_key


def reason_counts(pool: Pool) -> dict[str, int]:
    """How many images each reason excludes. The empty reason counts the included ones."""
    return dict(pool.entries.values_list("excluded_because").annotate(images=Count("*")).order_by("excluded_because"))


def findings(pool: Pool) -> dict[str, int]:
    """What still waits for a decision."""
    return {
        "borders": croppable(pool.entries.filter(image__in=Border.objects.values("image"))).count(),
        "duplicate_sets": open_duplicates(pool).values("group").distinct().count(),
    }


def metrics_in(pool: Pool) -> list[str]:
    """Measuring goes in order of id, so the first images have every metric that any has."""
    first = list(pool.entries.order_by("image_id").values_list("image", flat=True)[:5])
    return sorted(set(Measurement.objects.filter(image__in=first).values_list("metric", flat=True)))


def work(pool: Pool) -> dict[str, Any]:
    """The pool's jobs and those of its checks, as its page shows them."""
    subjects = [pool, *CuratedPool.objects.filter(pool=pool), *MeasuredPool.objects.filter(pool=pool)]
    jobs = Job.objects.filter(subject__in=map(subject_key, subjects)).defer("arguments").order_by("pk")
    unfinished = list(jobs.unfinished())
    problems = Problem.objects.filter(job__in=jobs.filter(kind="import")).order_by("-pk")
    done = jobs.filter(state=JobState.DONE)
    checks = {kind: done.filter(kind=kind).last() for kind in ("inspect", "screen")}
    imported = done.filter(Q(kind="import", result__added__gt=0) | Q(result__cropped__gt=0)).last()
    # A check that has since succeeded makes its earlier failures old news.
    superseded = Q(*(Q(kind=kind, pk__lt=job.pk) for kind, job in checks.items() if job), _connector=Q.OR)
    return {
        "jobs": [*jobs.filter(state=JobState.FAILED).exclude(superseded), *unfinished[:3]],
        "more_jobs": len(unfinished[3:]),
        "import_seconds": _import_seconds(done, unfinished) if unfinished[3:] else None,
        "busy": bool(unfinished),
        "no_worker": any(not has_worker(queue) for queue in {job.queue for job in unfinished}),
        "problems": problems[:100],
        "problem_count": problems.count(),
        "checks": checks,
        "outdated": {kind: job and imported and imported.pk > job.pk for kind, job in checks.items()},
    }


def _import_seconds(done: QuerySet[Job], unfinished: list[Job]) -> float | None:
    """A large upload arrives as many jobs of one size, so the last few say how long the rest will take."""
    recent = done.filter(kind="import").reverse().values_list("started_at", "finished_at")[:5]
    taken = [(end - start).total_seconds() for start, end in recent if start and end]
    return sum(job.kind == "import" for job in unfinished) * sum(taken) / len(taken) if taken else None
