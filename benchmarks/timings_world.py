"""An installation with one of everything, which then grows in bulk to any multiple of the paper's size.

Services make the first row of each kind, and SQL copies it. The copies share one small image's files. Reports, releases
and exports are made while it is small, so that their pages have something to show.
"""

import re
from itertools import product
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import F, Max

from beholder.analytics import models as analytics
from beholder.analytics import reports
from beholder.analytics.balancing.plans import queue_plan
from beholder.analytics.curation import models as curation
from beholder.analytics.curation.checks import queue_inspection
from beholder.analytics.exports import queue_export
from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.releases.models import ReleasedRater, ReleaseImport
from beholder.analytics.releases.requests import queue_release
from beholder.annotations import models as annotations
from beholder.annotations.crowd.payouts import make_payouts
from beholder.annotations.crowd.plates import PLATES
from beholder.annotations.crowd.privacy import set_barred, withdrawal_path
from beholder.annotations.editing.replays import plan_replay, queue_replay
from beholder.annotations.exclusions import decide_on_rater
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape
from beholder.platform import models as platform
from beholder.platform.accounts import create_token, create_user
from beholder.platform.changes import set_credit, set_exclusions
from beholder.platform.images import store_pixels
from beholder.platform.importing.requests import DEFAULT_FIT, queue_uploads
from beholder.platform.invitations import invite
from beholder.platform.jobs.queueing import cancel_job, enqueue
from beholder.platform.jobs.running import run_here
from beholder.platform.pools import pool_to_fill
from beholder.platform.resets import reset_link
from beholder.platform.storage import store
from beholder.reporting.options import Options
from beholder.revision.models import HEATMAPS, Rendering
from tests.analytics.revised import revise_all
from tests.annotations.editing import make_campaign, save
from tests.factories import Person, make_member, make_pool, make_study, run_jobs
from tests.installation import PASSWORD

IMAGES, ORIGINALS, BEAUTIFIED, UGLIFIED = 10_426, 5684, 919, 872
VOTES, EXCLUDED_VOTES, PER_VISIT, ACTIONS = 100, 4, 14, 12
FIRST_PHOTOS = 24


def photo(seed, size=(384, 320)):
    return encode_stimulus(landscape(seed, size))


def submissions(w):
    """A recruiting service's export of the latest 2,000 visits."""
    rows = w.study.visits.order_by("-pk").values_list("submission_id", "rater__outside_id")[:2000]
    return ("Submission id,Participant id,Status\n" + "".join(f"{s},{p},APPROVED\n" for s, p in rows)).encode()


def create():
    """The rows that requests and commands are made about."""
    w = SimpleNamespace(size=0)
    w.user = create_user(username="researcher", password=PASSWORD, administrator=True)
    w.token, w.pool = create_token(user=w.user, name="timings"), pool_to_fill("photos", None)
    w.project = w.pool.project
    w.project.name = "lab"
    w.project.save()
    w.member, w.colleague = make_member(w.project, "owner"), make_member(w.project, "viewer")
    w.invited = invite(project=w.project, role="viewer", by=w.user)
    w.reset = reset_link(w.colleague).rstrip("/").split("/")[-2:]
    for part in (_curate, _edit, _revise, _rate, _analyse):
        part(w)
    return w


def _curate(w):
    files = [SimpleUploadedFile(f"{n}.jpg", photo(n)) for n in range(FIRST_PHOTOS)] + [
        SimpleUploadedFile("x.jpg", b"x")
    ]
    w.upload = queue_uploads(pool=w.pool, files=files, fit=DEFAULT_FIT, by=w.user)
    run_jobs()
    queue_inspection(pool=w.pool)
    run_jobs()
    w.image, w.copy, w.excluded, *_ = w.pool.included_images().order_by("pk")
    w.credit = set_credit(pool=w.pool, entries=w.pool.entries.all(), credit={"licence": "CC0-1.0"})
    w.change = set_exclusions(pool=w.pool, entries=w.pool.entries.filter(image=w.excluded), reason="people")
    curation.Border.objects.update_or_create(image=w.image, defaults={"left": 9, "top": 9, "width": 300, "height": 300})
    label = {"model": "made up", "prompt_version": 1, "crops": False, "category": "people", "subject": "a person"}
    curation.Screening.objects.create(image=w.image, margin=1, **label)


def _edit(w):
    w.campaign = make_campaign(w.pool, name="observers", observers=4, beautify=4, uglify=8)
    w.edit, *_ = [save(assignment) for assignment in w.campaign.assignments.filter(goal="uglify")[:4]]
    w.task = w.campaign.assignments.filter(status="open", observer=w.edit.observer).earliest("pk")
    w.replay = queue_replay(replay=plan_replay(pool=w.pool, count=3, campaign=w.campaign))
    run_jobs()


def _revise(w):
    w.revised = revise_all(make_pool(2, project=w.project))
    w.rendering = Rendering.objects.earliest("pk")
    for revision, name in product(w.project.revisions.all(), HEATMAPS):
        store(revision.heatmap_key(name), photo(0, (96, 64)))
    cancel_job(job=(job := enqueue(kind="revise", subject=w.revised, arguments={"images": [], "settings": {}})))
    w.stopped = job


def _rate(w):
    # The raters of the timed requests need room too.
    protocol = {"pool": w.pool, "per_visit": PER_VISIT, "training": 2, "lease_seconds": 86_400}
    recruiting = {"recruiting": "prolific", "exit_completed": "DONE", "colour_check": "record"}
    w.study = make_study(name="main", votes_per_image=VOTES + 10, **protocol, **recruiting)
    people = [Person(w.study, outside_id=f"p{n}", submission_id=f"s{n}", plates=[None] * PLATES) for n in range(20)]
    w.unstarted, w.voter = people.pop(), people.pop().next().answer().next()
    for number, person in enumerate(people):
        while person.next().trials:
            for trial, image in person.visit.trials.filter(score=None).values_list("pk", "image"):
                person.vote(trial, min(5, 1 + image % 5 + (number % 4 == 0)), response_ms=900 + trial)
    decide_on_rater(rater=people[0].visit.rater, reason="careless")
    w.visit, w.signed = people[1].visit, withdrawal_path(people[1].ticket).split("/")[2]
    set_barred(study=w.study, ids="barred")
    (w.payout,) = make_payouts(study=w.study, purpose="approve", by=None)
    w.draft = make_study(name="draft", opened=False, **protocol)
    w.chooser = Person(make_study(name="pairs", pool=w.pool, design="pairs")).next()
    w.small_pool = make_pool(20, project=w.project)
    make_study(name="small", pool=w.small_pool, per_visit=PER_VISIT, votes_per_image=20, opened=False)


def _analyse(w):
    rows = "".join(f"{n}.jpg,1,2,{n},1,0\n" for n in range(FIRST_PHOTOS))
    w.counts = f"image,c1,c2,c3,c4,c5\n{rows}".encode()
    w.ratings = reports.import_ratings(pool=w.pool, name="outside", ratings=SimpleUploadedFile("a.csv", w.counts))
    run_here(kind="score", subject=w.study)
    w.report = reports.queue_report(study=w.study, options=Options())
    w.release = queue_release(study=w.study, version="0.1.0", private=True)
    w.export, w.plan = queue_export(study=w.study, images=False, by=w.user), queue_plan(study=w.study)
    run_jobs()
    assert not (failed := list(platform.Job.objects.filter(state="failed").values_list("kind", "error"))), failed
    summary = {"header": ["r"], "cells": [["1"]]}
    w.analysis = Analysis.objects.create(
        project=w.project, study=w.study, options={}, inputs=[], summary=summary, files=["bins.csv"]
    )
    store(w.analysis.file_key("bins.csv"), b"r\n1\n")
    w.queued = enqueue(kind="concepts", subject=w.analysis)
    w.imported = ReleaseImport.objects.create(project=w.project, pool=w.pool, job=w.export)


def copy(rows, count, **changed):
    """Insert `count` copies of the first of `rows`. `changed` has SQL for some columns, in which n counts from 0."""
    meta, quote = rows.model._meta, connection.ops.quote_name
    first = (rows.model.objects.aggregate(last=Max("pk"))["last"] or 0) + 1
    changed, columns = {"id": f"{first} + n"} | changed, [field.column for field in meta.concrete_fields]
    assert changed.keys() <= {"id", *columns}, changed
    values = ", ".join(str(changed.get(column, f"t.{quote(column)}")) for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {meta.db_table} ({', '.join(map(quote, columns))})"
            f" WITH RECURSIVE numbers(i) AS (SELECT CAST(0 AS BIGINT)"
            f" UNION ALL SELECT i + 1 FROM numbers WHERE i + 1 < {count})"
            f" SELECT {_numbered(values)} FROM {meta.db_table} t CROSS JOIN numbers"
            f" WHERE t.{meta.pk.column} = {rows.earliest('pk').pk}"
        )
        for statement in connection.ops.sequence_reset_sql(no_style(), [rows.model]):
            cursor.execute(statement)
    return first


def _numbered(sql):
    """Scores have a column named n."""
    return re.sub(r'(?<!")\bn\b', "numbers.i", sql)


def _spread(low, high, salt=0):
    return f"({low} + (n * {7919 + 2 * salt} % 1009) * {(high - low) / 1009})"


def grow(w, size):
    """Add to the pool, the campaign and the study until they are `size` times the paper's."""
    share, w.size = size - w.size, size
    with connection.cursor() as cursor:
        if sqlite := connection.vendor == "sqlite":
            usual = cursor.execute("PRAGMA cache_size").fetchone()[0]
            cursor.execute("PRAGMA cache_size = -500000")
        with connection.constraint_checks_disabled(), transaction.atomic():
            count, originals = round(share * IMAGES), round(share * ORIGINALS)
            images, scene_of = _grow_pool(w, count, originals, share)
            _grow_study(w, count, images, scene_of)
        cursor.execute(f"PRAGMA cache_size = {usual}" if sqlite else "VACUUM ANALYZE")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if sqlite else "CHECKPOINT")


def _grow_pool(w, count, originals, share):
    beautified, edits = round(share * BEAUTIFIED), round(share * BEAUTIFIED) + round(share * UGLIFIED)
    scenes = copy(platform.Scene.objects.all(), originals)
    first = platform.Image.objects.latest("pk").pk + 1
    image, scene_of = f"{first} + n", f"{scenes} + n % {originals}"
    digest = store_pixels(landscape(0, (96, 64))).digest
    for rows, start, end, kind in (
        (platform.Image.objects.filter(pk=w.image.pk), 0, originals, "original"),
        (platform.Image.objects.filter(edit=w.edit), originals, originals + beautified, "beautified"),
        (platform.Image.objects.filter(edit=w.edit), originals + beautified, originals + edits, "uglified"),
        (platform.Image.objects.filter(replayed__replay=w.replay), originals + edits, count, "auto-uglified"),
    ):
        name, source = f"'copy-' || ({first + start} + n) || '.jpg'", f"{first + start - originals} + n"
        files = {"digest": f"'{digest}'", "upload_digest": "''"}
        if not start:
            origin = f"""'{{"method": "import", "version": 1, "fit": [1200, 800], "file": "' || {name} || '"}}'"""
            files["provenance"] = origin if connection.vendor == "sqlite" else f"CAST({origin} AS JSONB)"
        family = {"scene_id": f"{scenes} + ({start} + n) % {originals}", "source_id": source if start else "NULL"}
        copy(
            rows,
            end - start,
            id=f"{first + start} + n",
            name=name,
            folded_name=name,
            kind=f"'{kind}'",
            **family,
            **files,
        )
    copy(w.pool.entries.filter(excluded_because=""), count, image_id=image)
    copy(w.credit.values.all(), count, image_id=image)
    noise = "randomblob(2304)" if connection.vendor == "sqlite" else "t.grey"
    copy(curation.Fingerprint.objects.all(), originals, image_id=image, grey=noise)
    copy(curation.Screening.objects.all(), originals, image_id=image, margin=_spread(-9, 2))
    copy(curation.Border.objects.all(), originals // 50, image_id=f"{first} + 50 * n")
    w.pool.duplicates.all().delete()
    members = list(w.pool.included_images().filter(kind="original").order_by("pk").values_list("pk", flat=True))
    pairs = zip(members[::50], members[1::50], strict=False)
    curation.Duplicate.objects.bulk_create(
        curation.Duplicate(pool=w.pool, image_id=pk, group=pair[0]) for pair in pairs for pk in pair
    )
    for salt, row in enumerate(w.image.measurements.all()):
        copy(w.image.measurements.filter(pk=row.pk), count, image_id=image, value=_spread(0, 1, salt))

    seats, last = max(1, edits // 45), w.campaign.observers.latest("number").number
    observers = copy(w.campaign.observers.all(), seats, number=f"{last + 1} + n", key=f"'key' || ({image})")
    edited = copy(
        w.campaign.assignments.filter(pk=w.edit.pk),
        edits,
        observer_id=f"{observers} + n % {seats}",
        source_id=image,
        result_id=f"{first + originals} + n",
        goal=f"CASE WHEN n < {beautified} THEN 'beautify' ELSE 'uglify' END",
    )
    copy(w.edit.actions.all(), edits * ACTIONS, assignment_id=f"{edited} + n / {ACTIONS}", key="'k' || n")
    replayed = {"image_id": f"{first + originals + edits} + n", "position": image}
    copy(w.replay.results.all(), count - originals - edits, **replayed)
    revisions = copy(w.project.revisions.all(), originals // 20, source_id=image)
    copy(Rendering.objects.all(), originals // 20, revision_id=f"{revisions} + n", image_id="NULL", previewed="FALSE")
    # What months of work leave behind.
    copy(w.upload.problems.all(), count // 20)
    copy(platform.Job.objects.filter(pk=w.upload.pk), count // 20)
    copy(w.pool.changes.filter(pk=w.change.pk), count // 20)
    return first, scene_of


def _grow_study(w, count, first, scene_of):
    study, image, trials = w.study, f"{first} + n", count * (VOTES + EXCLUDED_VOTES)
    visits, kept = -(-trials // PER_VISIT), count * VOTES // PER_VISIT
    copy(study.quotas.all(), count, image_id=image, scene_id=scene_of, taken=VOTES, shuffle=_spread(0, 1))
    annotations.Study.objects.filter(pk=study.pk).update(scene_count=F("scene_count") + count * ORIGINALS // IMAGES)
    person = f"'x{first}-' || n"
    raters = copy(study.raters.filter(pk=w.visit.rater_id), visits, outside_id=person, flagged=f"n >= {kept}")
    visit = copy(
        study.visits.filter(pk=w.visit.pk),
        visits,
        rater_id=f"{raters} + n",
        submission_id=person,
        excluded_because=f"CASE WHEN n > {kept} THEN 'careless' ELSE '' END",
    )
    liking = f"(n % {count} % 5 + n / {count} * (n % 97) % 3 + (n / {count} + n) % 2)"
    copy(
        w.visit.trials.filter(standing="placed"),
        trials,
        visit_id=f"{visit} + n / {PER_VISIT}",
        image_id=f"{first} + n % {count}",
        standing=f"CASE WHEN n < {count * VOTES} THEN 'placed' ELSE 'excluded' END",
        score=f"CASE WHEN {liking} < 1 THEN 1 WHEN {liking} > 5 THEN 5 ELSE {liking} END",
        response_ms="900 + n * 7919 % 2000",
    )
    paid = kept * 19 // 20
    payouts = copy(study.payouts.all(), paid // 1000 + 1)
    copy(w.payout.payments.all(), paid, visit_id=f"{visit} + n", payout_id=f"{payouts} + n / 1000")
    copy(ReleasedRater.objects.filter(release=w.release), visits, rater_id=f"{raters} + n")
    figures = {"n": VOTES, **dict.fromkeys(["mu", "mean", "quality"], _spread(1, 5))}
    for model in (analytics.Score, analytics.ScoreWithExcluded):
        copy(model.objects.filter(study=study), count, image_id=image, **figures)
    w.plan.refresh_from_db()
    w.plan.kept += range(first + count // 10, first + count)
    w.plan.dropped += range(first, first + count // 10)
    w.plan.save()
