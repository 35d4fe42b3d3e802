"""Studies and outside ratings as the report's library takes them. Only workers import this."""

from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
from django.conf import settings
from django.db.models import Q, QuerySet

from beholder.analytics.answers import read_answers
from beholder.analytics.measurements import images_of
from beholder.analytics.models import Measurement, OutsideRatings
from beholder.annotations.models import Assignment, Standing, Study, StudyState
from beholder.errors import Refused
from beholder.imaging.metrics.registry import all_metrics
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind, Problem
from beholder.platform.storage import load
from beholder.reporting.assembly import Tables, assemble
from beholder.reporting.database import NO_SOURCE, Ballots, Database, Feature


def images_and_sources(study: Study) -> list[int]:
    """An edit's change is measured from its source, whether or not the study rates that. A border crop is no edit."""
    edits = study.quotas.exclude(image__kind=Kind.ORIGINAL)
    wanted = Q(pk__in=study.quotas.values("image")) | Q(pk__in=edits.values("image__source"))
    return list(Image.objects.filter(wanted).order_by("pk").values_list("pk", flat=True))


def study_database(study: Study) -> tuple[Database, list[int]]:
    """A database with no features yet, and the id of the image in each of its rows."""
    ids = images_and_sources(study)
    rows = {image: row for row, image in enumerate(ids)}
    found = (Image.objects.filter(pk__in=batch).order_by("pk") for batch in in_batches(ids, 900))
    facts = chain.from_iterable(batch.values_list("name", "kind", "scene", "source") for batch in found)
    names, kinds, scenes, sources = zip(*facts, strict=True)
    answers = read_answers(study)
    counted = answers.having(Standing.PLACED)
    raters, images, scores = (
        answers.rater[counted],
        answers["image"][counted],
        answers["score"][counted].astype(np.intp),
    )
    ballots = Ballots(np.unique(raters, return_inverse=True)[1], np.searchsorted(ids, images), scores)
    counts = np.bincount(ballots.image * study.points + scores - 1, minlength=len(ids) * study.points)
    database = Database(
        name=study.name,
        images=list(names),
        counts=counts.reshape(-1, study.points),
        kinds=np.array(kinds),
        scenes=np.array(scenes),
        sources=np.array([rows.get(source, NO_SOURCE) for source in sources]),
        ballots=ballots,
        simulated=study.simulated,
        notes=[] if study.state == StudyState.CLOSED else ["The study was not yet closed, so more votes may follow."],
    )
    _note_origins(database, ids, images_of(study))
    return database, ids


def _note_origins(database: Database, ids: list[int], images: QuerySet[Image]) -> None:
    """The groups go by kind, which does not tell an observer's accepted edit from these."""
    rated = np.array(ids)[database.counts.any(axis=1)]
    rejected = Assignment.Status.REJECTED
    simulated, built_in, withdrawn = (
        np.isin(rated, list(images.filter(condition).values_list("pk", flat=True))).sum()
        for condition in (
            Q(edit__campaign__simulated=True) | Q(replayed__assignment__campaign__simulated=True),
            Q(replayed__replay__built_in=True),
            Q(edit__status=rejected) | Q(replayed__assignment__status=rejected),
        )
    )
    counted = {
        "Edits from a simulated campaign, which a program made": simulated,
        "Auto-uglified images from the built-in recipes, which no observer recorded": built_in,
        "Edits whose recipe a curator has rejected, which count all the same": withdrawn,
    }
    database.simulated_edits = bool(simulated)
    database.notes += [f"{what}: {count:,}." for what, count in counted.items() if count]


def outside_database(ratings: OutsideRatings) -> tuple[Database, list[int]]:
    """Rows are matched by the names that the images were uploaded under, which is what the table knows."""
    images = list(images_of(ratings.pool).order_by("pk").values_list("pk", "name", "provenance__file"))
    if not images:
        raise Refused(f"The pool “{ratings.pool}” has no images. Import the rated images into it, then retry.")
    with TemporaryDirectory(dir=settings.HOME / "tmp") as folder:
        paths = {role: Path(folder, role, PurePosixPath(key).name) for role, key in ratings.uploads.items()}
        for role, path in paths.items():
            path.parent.mkdir()
            path.write_bytes(load(ratings.uploads[role]))
        tables = Tables(paths["ratings"], paths.get("manifest"), ratings.scale, ratings.fold)
        try:
            database, chosen = assemble(ratings.name, tables, [str(file or name) for _, name, file in images])
        except Refused as refusal:
            message = str(refusal)
            for path in paths.values():
                message = message.replace(str(path), path.name)
            raise Refused(message) from None
    ids = [images[position][0] for position in chosen]
    _note_origins(database, ids, images_of(ratings.pool))
    return database, ids


def check_outside_ratings(run: Run) -> None:
    """The job that reads uploaded ratings once, so that a fault shows before a report needs them."""
    ratings = OutsideRatings.objects.get(pk=run.job.subject_id)
    database = outside_database(ratings)[0]
    ratings.images, ratings.notes = int(database.counts.any(axis=1).sum()), database.notes
    with run.checkpoint():
        ratings.save(update_fields=["images", "notes"])
        run.job.problems.all().delete()
        Problem.objects.bulk_create(Problem(job=run.job, **row._asdict()) for row in database.omissions)
        run.job.result = {"images": ratings.images, "rows_left_out": len(database.omissions)}


def stored_features(images: list[int], *, depth: bool) -> list[Feature]:
    """Every standard metric, and depth if it is asked for or every image has it anyway."""
    metrics = [metric for metric in all_metrics().values() if metric.kind == "standard" or metric.name == "depth"]
    lines = {(metric.name, metric.version): line for line, metric in enumerate(metrics)}
    rows = {image: row for row, image in enumerate(images)}
    values, stored = np.full((len(metrics), len(images)), np.nan), [0] * len(metrics)
    for batch in in_batches(images, 900):
        found = Measurement.objects.filter(image__in=batch).values_list("image", "metric", "version", "value")
        for image, name, version, value in found:
            if (line := lines.get((name, version))) is not None:
                values[line, rows[image]] = value
                stored[line] += 1
    return [
        Feature(metric.name, metric.title, metric.version, metric.description, row)
        for metric, row, count in zip(metrics, values, stored, strict=True)
        if metric.kind == "standard" or depth or count == len(images)
    ]
