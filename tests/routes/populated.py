"""A project with a row of every model, and with hostile text wherever users can type."""

import io
import zipfile
from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from beholder.analytics import reports
from beholder.analytics.balancing.plans import queue_plan
from beholder.analytics.curation import checks
from beholder.analytics.curation.models import Border, Duplicate, Screening
from beholder.analytics.exports import queue_export
from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.measurements import queue_measuring
from beholder.analytics.releases.models import ReleaseImport
from beholder.analytics.releases.requests import create_release, queue_release
from beholder.analytics.results import queue_due_scoring
from beholder.annotations.crowd.payouts import make_payouts
from beholder.annotations.crowd.plates import PLATES
from beholder.annotations.crowd.privacy import set_barred, withdraw, withdrawal_path
from beholder.annotations.crowd.wording import PHRASES
from beholder.annotations.editing.campaigns import set_rejection
from beholder.annotations.editing.replays import plan_replay, queue_replay
from beholder.annotations.exclusions import decide_on_rater
from beholder.annotations.studies import close_study
from beholder.imaging.encode import encode_stimulus
from beholder.platform.accounts import create_token
from beholder.platform.changes import set_credit, set_exclusions
from beholder.platform.identity import record_key
from beholder.platform.importing.requests import DEFAULT_FIT, queue_uploads
from beholder.platform.invitations import invite
from beholder.platform.jobs.queueing import cancel_job, enqueue
from beholder.platform.models import Attempt, Project, Worker
from beholder.platform.storage import store
from beholder.reporting.options import Options
from beholder.revision.models import HEATMAPS, Rendering
from tests.analytics.revised import revise_all
from tests.annotations.editing import make_campaign, save
from tests.factories import Person, make_member, make_pool, make_study, noise, numbers, run_jobs

LINE = "=1\"'><x-y x-y=1></script>"
"""A formula that leaves any attribute or script, and then opens a tag."""
TEXT = f"{LINE}\r\nX-Y: 1"
JPEG = encode_stimulus(noise(0))


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def populate(*, finished=True):
    """The ids, names and secrets of a new project's rows. Without `finished`, its slowest jobs are left undone."""
    project = Project.objects.create(name=f"{TEXT} {next(numbers)}")
    members = {role: make_member(project, role) for role in ("viewer", "curator", "owner")}
    members["owner"].first_name = TEXT
    members["owner"].save()
    create_token(user=members["owner"], name=TEXT)
    found = {"project": project.pk, **{role: user.username for role, user in members.items()}}
    found |= {"user": members["viewer"].pk, "token": members["owner"].tokens.get().pk}
    invited = invite(project=project, role="owner", email="x@a.example", by=members["owner"])
    found |= {"invitation": invited.invitation.pk, "invitation_key": invited.link.split("/")[-2]}
    record_key()
    Attempt.objects.create(counter="0" * 64, expires_at=timezone.now() + timedelta(hours=1))
    pool = make_pool(12, project=project)
    found |= _curate(pool, members["owner"]) | _edit(pool) | _revise(project)
    study, rated = _rate(pool)
    for queue in ("quick", "bulk"):
        Worker.objects.create(name=f"{TEXT} {next(numbers)}", queue=queue, seen_at=timezone.now())
    return found | rated | _analyse(study, members["owner"], finished)


def _curate(pool, by):
    pool.name = TEXT
    pool.save()
    files = [SimpleUploadedFile("photos.zip", zipped({f"{LINE}.jpg": JPEG, f"{LINE}.png": b"no image"}))]
    job = queue_uploads(pool=pool, files=files, fit=DEFAULT_FIT, by=by)
    checks.queue_inspection(pool=pool)
    run_jobs()
    *_, excluded, first, second, uploaded = images = list(pool.included_images().order_by("pk"))
    for image in (first, uploaded):
        # No import gives such a name, but a page should not depend on that.
        image.name = f"{LINE.replace('/', '')}{image.pk}.jpg"
        image.folded_name = image.name.casefold()
        image.save()
    set_credit(
        pool=pool, entries=pool.entries.all(), credit={"licence": LINE, "author": LINE, "source_url": "javascript:x-y"}
    )
    change = set_exclusions(pool=pool, entries=pool.entries.filter(image=excluded), reason=LINE, by=by)
    # Noise has no border, likeness or subject to find.
    Border.objects.update_or_create(image=first, defaults={"left": 2, "top": 2, "width": 20, "height": 12})
    for image in (first, second):
        Duplicate.objects.update_or_create(pool=pool, image=image, defaults={"group": first.pk})
    Screening.objects.create(image=first, prompt_version=1, crops=False, margin=1, category="people", subject="a face")
    return {
        "pool": pool.pk,
        "image": first.pk,
        "copy": second.pk,
        "upload": uploaded.pk,
        "spare": images[0].pk,
        "image_name": first.name,
        "plain_name": second.name,
        "spare_name": images[0].name,
        "scene": first.scene_id,
        "change": change.pk,
        "import": job.pk,
    }


def _edit(pool):
    campaign = make_campaign(pool, name=TEXT, instructions=TEXT, observers=2)
    edit, rejected = (save(assignment) for assignment in campaign.assignments.filter(goal="uglify"))
    set_rejection(assignment=rejected, reason=LINE)
    replay = queue_replay(replay=plan_replay(pool=pool, count=1, campaign=campaign))
    run_jobs()
    waiting = campaign.assignments.filter(status="open").earliest("pk")
    return {
        "campaign": campaign.pk,
        "observer": waiting.observer_id,
        "key": waiting.observer.key,
        "replay": replay.pk,
        "edit": edit.pk,
        "action": edit.actions.get().pk,
        "task": waiting.pk,
        "source": waiting.source_id,
        "palette": campaign.palette_images.earliest("pk").pk,
    }


def _revise(project):
    pool = revise_all(make_pool(1, project=project))
    rendering = Rendering.objects.get(project=project)
    for name in HEATMAPS:
        store(rendering.revision.heatmap_key(name), JPEG)
    cancel_job(job=(stopped := enqueue(kind="revise", subject=pool, arguments={"images": [], "settings": {}})))
    return {
        "revised_pool": pool.pk,
        "revision": rendering.revision_id,
        "rendering": rendering.pk,
        "stopped": stopped.pk,
        "revised": rendering.revision.source_id,
    }


def _rate(pool):
    texts = dict.fromkeys(["title", "consent_text", "instructions", "low_label", "high_label"], TEXT) | {
        "wording": {name: f"{LINE} {phrase}" for name, phrase in PHRASES.items()},
        "questions": f"{LINE}: {LINE} | no",
        "exit_completed": LINE.replace("/", ""),
        "colour_check": "record",
    }
    study = make_study(pool=pool, training=1, per_visit=8, votes_per_image=5, recruiting="prolific", **texts)
    people = [
        Person(study, outside_id=f"outside-{n}", submission_id=f"s{n}", answers={LINE: LINE}, plates=[None] * PLATES)
        for n in range(7)
    ]
    for number, person in enumerate(people[:-1]):
        while person.next().trials:
            for trial in person.trials:
                person.vote(trial, 1 + (trial + number) % 5)
    decide_on_rater(rater=people[0].visit.rater, reason=LINE)
    withdraw(rater=people[1].visit.rater)
    set_barred(study=study, ids="barred")
    (payout,) = make_payouts(study=study, purpose="approve", by=None)
    Person(study, outside_id="unpaid", plates=[None] * PLATES).finish()
    draft = make_study(pool=pool, opened=False, training=1, **texts)
    pairs, closed = make_study(pool=pool, design="pairs", **texts), make_study(pool=pool, **texts)
    for other in (pairs, closed):
        Person(other, plates=[None] * PLATES).finish(1)
    close_study(study=closed)
    rater, chooser = people[-1].next(), Person(pairs, plates=[None] * PLATES).next()
    return study, {
        "study": study.name,
        "study_id": study.pk,
        "pairs": pairs.name,
        "closed": closed.name,
        "closed_id": closed.pk,
        "draft": draft.name,
        "trainer": draft.training_images.get().pk,
        "outside_id": "outside-3",
        "payout": payout.pk,
        "visit": rater.visit.pk,
        "rater": rater.visit.rater_id,
        "trial": rater.trials[0],
        "ticket": rater.ticket.token,
        "visit_key": rater.ticket.key,
        "signed": withdrawal_path(rater.ticket).split("/")[2],
        "pair_key": chooser.ticket.key,
        "pair_trial": chooser.trials[0],
        "scored": study.quotas.earliest("pk").image_id,
    }


def _analyse(study, by, finished):
    pool = study.pool
    rows = "".join(f"{image.name},1,2,{n},1,0\n" for n, image in enumerate(pool.included_images().order_by("pk")[:6]))
    ratings, unused = (
        reports.import_ratings(pool=pool, name=TEXT, ratings=SimpleUploadedFile("a.csv", table.encode()))
        for table in [f"image,c1,c2,c3,c4,c5\n{rows}<x-y>,1,1,1,1,1\n"] * 2
    )
    queue_due_scoring()
    run_jobs()
    ratings.refresh_from_db()
    report = reports.queue_report(study=study, options=Options(), compare_ratings=ratings)
    texts = dict.fromkeys(["title", "creator", "description"], TEXT)
    release = queue_release(study=study, private=True, measure=False, **texts)
    unbuilt = create_release(study=study, private=True)
    export, plan = queue_export(study=study, images=False, by=by), queue_plan(study=study, shares=[0, 1, 0])
    slow = [report.job, release.job, export, plan.job, queue_measuring(owner=pool)]
    for job in () if finished else slow:
        cancel_job(job=job)
    run_jobs()
    summary = {"header": [TEXT], "cells": [[TEXT]]}
    analysis = Analysis.objects.create(
        project=pool.project, study=study, options={}, inputs=[], summary=summary, files=["bins.csv"]
    )
    store(analysis.file_key("bins.csv"), b"r\n1\n")
    imported = ReleaseImport.objects.create(project=pool.project, name=TEXT, pool=pool, job=export)
    return {
        "report": report.pk,
        "ratings": unused.pk,
        "release": release.pk,
        "job": export.pk,
        "plan": plan.pk,
        "analysis": analysis.pk,
        "unbuilt": unbuilt.pk,
        "release_import": imported.pk,
        "queued": enqueue(kind="concepts", subject=analysis).pk,
    }
