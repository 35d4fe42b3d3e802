"""The job that measures what is missing, on every core."""

from collections.abc import Iterator
from itertools import tee

from beholder.analytics.measurements import images_of
from beholder.analytics.models import MeasuredPool, Measurement
from beholder.annotations.models import Study
from beholder.imaging.metrics.measuring import measure_each
from beholder.imaging.metrics.registry import Metric, find_metrics, standard_names
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Problem
from beholder.platform.storage import load

_READ_AT_ONCE = 200


def measure_subject(run: Run) -> None:
    job = run.job
    owner = (
        Study.objects.get(pk=job.subject_id)
        if job.subject.startswith("study:")
        else MeasuredPool.objects.get(pk=job.subject_id).pool
    )
    measure_images(run, list(images_of(owner).values_list("pk", flat=True)), depth=job.kind == "measure-depth")


def measure_images(run: Run, images: list[int], *, depth: bool, steps_after: int = 0) -> None:
    """Store each value that the images lack. What is stored is the job's only memory, so it resumes anywhere."""
    # Depth has a pass of its own, since a network would keep the other metrics off the worker processes.
    passes = [find_metrics(standard_names()), *[find_metrics(["depth"])] * depth]
    images = sorted(set(images))
    waiting = [[image.pk for image, _ in _gaps(images, metrics)] for metrics in passes]
    with run.checkpoint():
        run.job.problems.all().delete()
        measured = run.job.result.get("measured", 0)
        run.job.done, run.job.total = measured, measured + sum(map(len, waiting)) + steps_after
        run.job.result = {"measured": measured}
    for metrics, lacking in zip(passes, waiting, strict=True):
        _fill(run, lacking, metrics, batch=1 if metrics[0].kind == "neural" else 16)


def _gaps(images: list[int], metrics: list[Metric]) -> Iterator[tuple[Image, list[str]]]:
    """Read just ahead of the measuring, so that little is measured that another job has done meanwhile."""
    for batch in in_batches(images, _READ_AT_ONCE):
        stored = set(Measurement.objects.filter(image__in=batch).values_list("image", "metric", "version"))
        missing = {
            image: names
            for image in batch
            if (names := [metric.name for metric in metrics if (image, metric.name, metric.version) not in stored])
        }
        for image in list(Image.objects.filter(pk__in=missing).only("name", "digest").order_by("pk")):
            yield image, missing[image.pk]


def _stimulus(image: Image) -> bytes:
    try:
        return load(image.key("stimulus"))
    except FileNotFoundError:
        return b""


def _fill(run: Run, images: list[int], metrics: list[Metric], *, batch: int) -> None:
    versions = {metric.name: metric.version for metric in metrics}
    gaps, requests = tee(_gaps(images, metrics))
    results = measure_each((_stimulus(image), names) for image, names in requests)
    for finished in in_batches(zip((image for image, _ in gaps), results, strict=True), batch):
        rows = [
            Measurement(image_id=image.pk, metric=name, version=versions[name], value=value)
            for image, result in finished
            for name, value in result.values.items()
        ]
        problems = [
            Problem(job=run.job, name=image.name, cause=f"its stored stimulus is missing or damaged ({result.problem})")
            for image, result in finished
            if result.problem
        ]
        with run.checkpoint():
            Measurement.objects.bulk_create(
                rows, update_conflicts=True, unique_fields=["image", "metric"], update_fields=["version", "value"]
            )
            Problem.objects.bulk_create(problems)
            run.job.done += len(finished)
            run.job.result["measured"] += len(finished) - len(problems)
