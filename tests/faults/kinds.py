"""A small job of every kind, each in a project of its own and the same every time."""

import io
import zipfile
from functools import partial

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile

from beholder.analytics.balancing.plans import queue_plan
from beholder.analytics.curation.checks import crop_arguments, queue_inspection, queue_screening
from beholder.analytics.curation.models import Border
from beholder.analytics.exports import queue_export
from beholder.analytics.hypothesis.analyses import queue_concepts, queue_foreground
from beholder.analytics.hypothesis.drafting import queue_test
from beholder.analytics.measurements import queue_measuring
from beholder.analytics.rehearsals import open_rehearsal, rehearsal_arguments
from beholder.analytics.releases.requests import create_release, queue_import, queue_release
from beholder.analytics.reports import import_ratings, queue_report
from beholder.annotations.editing.replays import plan_replay, queue_replay
from beholder.annotations.models import Trial
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape
from beholder.neural.analyses_options import ConceptOptions, ForegroundOptions
from beholder.neural.settings import Settings
from beholder.platform.images import add_original, store_pixels
from beholder.platform.importing.requests import DEFAULT_FIT, queue_uploads
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.jobs.running import run_here
from beholder.platform.pools import add_to_pool
from beholder.platform.storage import load, store
from beholder.reporting.options import Options
from beholder.revision.models import Revision
from beholder.revision.rendering import admit, render
from beholder.revision.requests import queue_rendering, queue_revisions
from tests.analytics.revised import planted_revision
from tests.factories import Person, make_member, make_pool, make_study, noise, other_project

SIZE = (96, 64)


def pool_of(count, picture=lambda number: landscape(number, SIZE)):
    pool = make_pool(0, project=other_project())
    for number in range(count):
        fields = {"name": f"{number}.jpg", "provenance": {}, "licence": "CC0-1.0"}
        image = add_original(project_id=pool.project_id, stored=store_pixels(picture(number)), **fields)
        add_to_pool(pool=pool, images=[image])
    return pool


def flat(number):
    """The depth network is loaded for it, but not run, which would take seconds an image."""
    return np.full((*SIZE[::-1], 3), (40 * number, 90, 200 - 30 * number), np.uint8)


def rated(pool):
    images = list(pool.included_images().order_by("pk"))
    study = make_study(pool=pool, per_visit=len(images), votes_per_image=3, seed=0)
    for rater in range(3):
        person = Person(study).next()
        for trial in Trial.objects.filter(pk__in=person.trials).order_by("image"):
            person.vote(trial.pk, 1 + (images.index(trial.image) + rater // 2) % 5)
        person.next()
    return study


def scored(pool):
    """So that the sweeper finds nothing to add to the project."""
    run_here(kind="score", subject=(study := rated(pool)))
    return study


def revised(pool):
    for number, image in enumerate(pool.included_images().order_by("pk")):
        found = planted_revision(number)
        row = Revision.objects.create(project=pool.project, source=image, digest=image.digest, report=found.report())
        store(row.fields_key, found.to_bytes())
        admit(row, 1.0, store_pixels(render(row, 1.0)), pool.pk)
    return pool


def curator(pool):
    return make_member(pool.project, "curator")


def photos(count, seed):
    return [(f"{number}.jpg", encode_stimulus(noise(seed + number))) for number in range(count)]


def importing(seed=10**6):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writer:
        for name, content in [*photos(18, seed), ("broken.jpg", b"no picture")]:
            writer.writestr(name, content)
    files, pool = [SimpleUploadedFile("photos.zip", archive.getvalue())], pool_of(0)
    return queue_uploads(pool=pool, files=files, fit=DEFAULT_FIT, by=curator(pool))


def cropping(kind, count):
    pool = pool_of(count)
    Border.objects.bulk_create(
        Border(image=image, left=4, top=4, width=80, height=50) for image in pool.included_images()
    )
    return enqueue(kind=kind, subject=pool, arguments=crop_arguments(pool.entries.all()))


def exporting(*, images):
    study = scored(pool_of(5))
    return queue_export(study=study, images=images, by=curator(study.pool))


def rehearsing():
    draft = make_study(pool=pool_of(5), per_visit=5, votes_per_image=6, opened=False)
    return enqueue(kind="rehearse", subject=open_rehearsal(draft), arguments=rehearsal_arguments(0, 0))


def outside_ratings():
    rows = "".join(f"{rater},{number}.jpg,{1 + (rater + number) % 5}\n" for rater in range(3) for number in range(5))
    table = SimpleUploadedFile("votes.csv", f"rater,image,score\n{rows}".encode())
    return import_ratings(pool=pool_of(4), name="outside", ratings=table).job


def importing_release():
    release = create_release(study=scored(pool_of(18, lambda number: noise(2 * 10**6 + number))), measure=False)
    file = SimpleUploadedFile("release.zip", load(run_here(kind="release", subject=release).result["file"]))
    return queue_import(project=(pool := pool_of(0)).project, file=file, name="imported", by=curator(pool)).job


def foreground():
    boxes = SimpleUploadedFile("boxes.csv", b"image,x,y,w,h\n0.jpg,0,0,48,32\n1.jpg,48,32,48,32\n")
    return queue_foreground(pool=pool_of(2), boxes=boxes, options=ForegroundOptions(steps=1)).job


def rendering():
    pool = revised(pool_of(1))
    return queue_rendering(revision=Revision.objects.get(project=pool.project), strength=0.5, pool=pool).job


JOBS = {
    "import": importing,
    "replay": lambda: queue_replay(replay=plan_replay(pool=pool_of(12), count=10, seed=0, built_in=True)).job,
    "score": lambda: enqueue(kind="score", subject=rated(pool_of(5))),
    "rehearse": rehearsing,
    "export": partial(exporting, images=True),
    "export-tables": partial(exporting, images=False),
    "measure": lambda: queue_measuring(owner=pool_of(18)),
    "import-ratings": outside_ratings,
    "report": lambda: queue_report(study=scored(pool_of(6)), options=Options()).job,
    "inspect": lambda: queue_inspection(pool=pool_of(34, lambda number: landscape(number % 30, SIZE))),
    "crop": partial(cropping, "crop", 12),
    "crop-few": partial(cropping, "crop-few", 10),
    "plan-balance": lambda: queue_plan(study=scored(pool_of(6)), votes_per_image=10).job,
    "release": lambda: queue_release(study=scored(pool_of(5))).job,
    "import-release": importing_release,
    "controls": lambda: queue_test(pool=(pool := revised(pool_of(2))), name=f"pairs-{pool.pk}")[1],
    "render-revision": rendering,
    "revise": lambda: queue_revisions(pool=pool_of(2), settings=Settings(steps=1, r_max=8)),
    "screen": lambda: queue_screening(pool=pool_of(1)),
    "measure-depth": lambda: queue_measuring(owner=pool_of(3, flat), depth=True),
    "report-depth": lambda: queue_report(study=scored(pool_of(5, flat)), options=Options(), depth=True).job,
    "concepts": lambda: queue_concepts(study=scored(pool_of(8)), options=ConceptOptions(network="resnet18")).job,
    "foreground": foreground,
}
