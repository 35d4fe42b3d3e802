"""A small life of an installation, lived through the product's own services and its rater's API."""

import hashlib
from random import Random
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from beholder.analytics.curation.actions import act
from beholder.analytics.curation.checks import queue_inspection
from beholder.analytics.exports import queue_export
from beholder.analytics.releases.requests import queue_release
from beholder.analytics.reports import import_ratings, queue_report
from beholder.annotations.crowd.privacy import withdraw
from beholder.annotations.editing.campaigns import create_campaign
from beholder.annotations.editing.log import Deed, Move, log_moves
from beholder.annotations.editing.renderer import save_edit
from beholder.annotations.editing.replays import plan_replay
from beholder.annotations.exclusions import exclude_visit
from beholder.annotations.studies import close_study, create_study, open_study
from beholder.imaging.encode import encode_master, encode_stimulus
from beholder.imaging.scenery import landscape
from beholder.neural.settings import Settings
from beholder.platform.accounts import create_first_user, create_token, create_user
from beholder.platform.importing.requests import queue_uploads
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.jobs.running import run_here, run_queued
from beholder.platform.models import Job
from beholder.platform.pools import pool_to_fill
from beholder.platform.projects import set_role
from beholder.reporting.figures import plan_figures
from beholder.reporting.options import Options
from beholder.revision.requests import queue_revisions
from tests.stored.facts import exported_tables, rows_by_table

PASSWORD = "a stored installation"
SIZE = (96, 64)
AWKWARD = 'Ünï 山 🌄 "quoted" <b>\\N</b> back\\slash'
RECIPES = [
    [{"op": "lightness", "amount": 0.3}, {"op": "contrast", "amount": 0.4}, {"op": "sharpness", "amount": 0.5}],
    [{"op": "phase_noise", "amount": 0.5}, {"op": "noise", "amount": 0.3}],
    [{"op": "invert", "amount": 1}, {"op": "contrast", "amount": -0.3}],
]


def run_jobs():
    for queue in ("neural", "bulk", "quick"):
        run_queued(queue)
    assert not (failed := list(Job.objects.exclude(state="done").values("kind", "state", "error"))), failed


def call(method, path, body, token=None):
    headers = {"Host": "localhost"} | ({"Authorization": f"Bearer {token}"} if token else {})
    response = getattr(Client(), method)(f"/api/v1/{path}", body, content_type="application/json", headers=headers)
    assert response.status_code < 300, response.content
    return response.json() if response.content else None


def visit(study, random, votes=100):
    """Returns the visit's token, and the trials that it leaves unanswered."""
    token = call("post", f"studies/{study.name}/visits", {"consent": True})["token"]
    while trials := [trial["id"] for trial in call("post", "visit/next", {}, token)["trials"]]:
        for place, trial in enumerate(trials):
            if (votes := votes - 1) < 0:
                return token, trials[place:]
            score = random.randint(1, 2 if study.design == "pairs" else 5)
            vote = {"score": score, "response_ms": random.randint(900, 4000), "pixel_ratio": 1.1 + 0.2}
            call("put", f"visit/trials/{trial}", vote, token)
    return token, []


def curated_pool(owner):
    pool = pool_to_fill("landscapes", None)
    photos = [SimpleUploadedFile(f"paysage é {n}.jpg", encode_stimulus(landscape(n, SIZE))) for n in range(9)]
    queue_uploads(pool=pool, files=photos, fit=SIZE, by=owner)
    run_jobs()
    queue_inspection(pool=pool)
    run_jobs()
    credit = {"licence": "CC0-1.0", "author": AWKWARD}
    act(pool=pool, entries=pool.entries.all(), action="credit", credit=credit, by=owner)
    last = pool.entries.filter(pk=pool.entries.latest("pk").pk)
    act(pool=pool, entries=last, action="exclude", reason=AWKWARD, by=owner)
    return pool


def add_edits(pool):
    campaign = create_campaign(pool=pool, name="edits", observers=1, beautify=1, uglify=2, seed=0)
    for assignment, steps in zip(campaign.assignments.order_by("goal", "pk"), RECIPES, strict=True):
        move = Move(key="move", at_ms=1_700_000_000_000, verb="set", control=steps[0]["op"], steps=steps[:1])
        log_moves(assignment=assignment, moves=[move])
        save_edit(assignment=assignment, deed=Deed(key="save", at_ms=1_700_000_001_000, steps=steps))
    run_here(kind="replay", subject=plan_replay(pool=pool, count=2, seed=0, campaign=campaign))
    queue_revisions(pool=pool, settings=Settings(steps=2, r_max=8, seed=7), count=1)
    run_jobs()


def opened(pool, **settings):
    open_study(study=(study := create_study(pool=pool, **settings)))
    return study


def blank_figures(analysis):
    """The real ones would make the archive twenty times as large."""
    png = encode_master(landscape(0, SIZE) * 0)
    return ((name, b'<svg xmlns="http://www.w3.org/2000/svg"/>', png) for name in plan_figures(analysis))


def published_study(pool, owner, random):
    study = opened(pool, name="published", training=1, votes_per_image=4, per_visit=7)
    for _ in range(8):
        visit(study, random)
    exclude_visit(visit=study.visits.earliest("pk"), reason="Rated with the screen off")
    visit(study, random)
    close_study(study=study)
    run_here(kind="score", subject=study)
    counts = "".join(f"{image.name},1,2,{image.pk},2,1\n" for image in pool.included_images())
    import_ratings(
        pool=pool, name="lab", ratings=SimpleUploadedFile("lab.csv", f"image,c1,c2,c3,c4,c5\n{counts}".encode())
    )
    queue_report(study=study, options=Options(), by=owner)
    release = queue_release(study=study, title="Landscapes", description=f"{AWKWARD}\r\n\ttwo lines", by=owner)
    queue_export(study=study, images=False, by=owner)
    with patch("beholder.reporting.bundle.draw_figures", blank_figures):
        run_jobs()
    release.refresh_from_db()
    return study, release


def live(files):
    """Fill the installation, whose stored files are under `files`, and return the facts to expect of it."""
    random, owner = Random(0), create_first_user(username="owner", password=PASSWORD)
    pool = curated_pool(owner)
    set_role(project=pool.project, user=create_user(username="viewer", password=PASSWORD), role="viewer")
    add_edits(pool)
    published, release = published_study(pool, owner, random)
    visit(opened(pool, name="paired", design="pairs", training=0, votes_per_image=2, per_visit=3), random)

    running = opened(pool, name="running", training=0, votes_per_image=2, per_visit=4)
    visit(running, random)
    token, unanswered = visit(running, random, votes=2)
    visit(running, random)
    withdrawn = running.raters.latest("pk")
    facts = {"withdrawn_rater": withdrawn.pk, "visit": {"study": running.name, "token": token, "trials": unanswered}}
    withdraw(rater=withdrawn)

    facts |= {
        "account": {"username": owner.username, "password": PASSWORD, "token": create_token(user=owner, name="stored")},
        "release": {"id": release.pk, "checksum": release.checksum},
        "exports": {published.name: exported_tables(published.name)},
        "waiting_job": enqueue(kind="score", subject=running).pk,
        "made_at": timezone.now().isoformat(),
    }
    stored = sorted(path for path in files.rglob("*") if path.is_file())
    digests = {path.relative_to(files).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in stored}
    return facts | {"rows": rows_by_table(), "files": digests}
