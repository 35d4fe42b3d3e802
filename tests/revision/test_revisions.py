import sys

import numpy as np
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from beholder.cli.demonstration.revision import add_revision
from beholder.imaging.encode import encode_stimulus
from beholder.neural.heatmaps import heatmaps
from beholder.neural.result import Revision as Fields
from beholder.neural.settings import NETWORKS, Settings
from beholder.platform.images import add_original, load_master, store_pixels
from beholder.platform.jobs.queueing import cancel_job, retry_job
from beholder.platform.jobs.running import claim, execute, run_queued
from beholder.platform.models import Image, Job, Pool, Worker
from beholder.platform.pools import add_to_pool
from beholder.platform.storage import default_storage, load
from beholder.revision import revising
from beholder.revision.models import Rendering, Revision
from beholder.revision.requests import queue_rendering, queue_revisions
from beholder.revision.waiting import explain_waits
from tests.factories import Person, api_of, browser_of, make_member, make_pool, make_study, other_project
from tests.neural.brief import check_on_few_coalitions

pytestmark = pytest.mark.django_db

QUICK = {"steps": 2, "r_max": 8, "seed": 7}
MARKUP = "<script>alert(1)</script>"


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    check_on_few_coalitions(monkeypatch)


def revise(pool, count=None, **settings):
    job = queue_revisions(pool=pool, settings=Settings(**QUICK | settings), count=count)
    run_queued("neural")
    job.refresh_from_db()
    return job


def outcomes(revised=0, already_there=0, passed_over=0):
    return {"revised": revised, "already_there": already_there, "passed_over": passed_over}


def test_a_revised_image_records_its_making_joins_its_scene_and_is_rated_blind():
    pool = make_pool(2, kinds=["uglified"])
    api, source = api_of(make_member(pool.project, "curator")), pool.included_images().earliest("pk")

    job = api.post(f"/api/v1/pools/{pool.pk}/revisions", {"count": 1, "settings": QUICK}).json()
    run_queued("neural")

    assert api.get(f"/api/v1/jobs/{job['id']}").json()["result"] == outcomes(revised=1)
    image = pool.included_images().get(kind="revised")
    assert (image.source, image.scene, image.width) == (source, source.scene, source.width)
    pinned = NETWORKS["resnet18"]
    made = {"method": "revision", "weights": pinned.repository, "weights_revision": pinned.revision, "seed": 7}
    assert made.items() <= image.provenance.items()
    direct = revising.reviser_for("resnet18").revise([load_master(source)], Settings(**QUICK))[0]
    assert np.array_equal(load_master(image), direct.pixels)
    (revision,) = api.get(f"/api/v1/revisions?pool={pool.pk}").json()["results"]
    assert revision["report"] == direct.revision.report()
    for name, expected in heatmaps(direct.revision.fields, (source.width, source.height)).items():
        assert api.get(f"/api/v1/revisions/{revision['id']}/heatmaps/{name}").content == encode_stimulus(expected)

    study = make_study(pool=pool, votes_per_image=1)
    visits = [Person(study).finish().visit for _ in range(3)]
    assert study.trials.filter(image=image, score__isnull=False).exists()
    assert all(study.trials.filter(visit=visit, image__scene=source.scene).count() <= 1 for visit in visits)


def test_asking_again_adds_nothing_and_other_strengths_need_no_network(monkeypatch):
    pool = make_pool(1)
    first, source = revise(pool), pool.included_images().earliest("pk")
    revision, curator = Revision.objects.get(), api_of(make_member(pool.project, "curator"))
    monkeypatch.setattr(revising, "reviser_for", None)

    assert revise(pool, strength=1) == first
    assert revise(pool, mask="soft") == first
    add_to_pool(pool=(other := Pool.objects.create(project=pool.project, name="other")), images=[source])
    assert revise(other).result == outcomes(revised=1)
    assert (Image.objects.count(), other.entries.count()) == (2, 2)

    url = f"/api/v1/revisions/{revision.pk}/renderings"
    preview = curator.post(url, {"strength": 2}).json()
    assert curator.post(url, {"strength": 2}).json() == preview
    assert curator.get(f"/api/v1/renderings/{preview['id']}/picture").status_code == 404
    run_queued("quick")
    previewed = curator.get(f"/api/v1/renderings/{preview['id']}/picture").content
    assert Image.objects.count() == 2

    for _ in range(2):
        curator.post(url, {"strength": 2, "pool": pool.pk})
        run_queued("quick")
    saved = pool.included_images().get(provenance__strength=2)
    assert load(saved.key("stimulus")) == previewed
    assert np.array_equal(
        load_master(saved), Fields.from_bytes(load(revision.fields_key)).render(load_master(source), 2)
    )
    assert revise(pool, strength=2).result == outcomes(already_there=1)
    assert revise(pool, strength=0.5).result == outcomes(revised=1)
    assert (Revision.objects.count(), Image.objects.count()) == (1, 4)
    for body in ({"strength": 0}, {"strength": 2.1}, {"strength": "nan"}, {"strength": 1, "pool": make_pool(0).pk}):
        assert curator.post(url, body).status_code == 400


def test_a_job_cancelled_within_an_image_goes_on_in_batches_and_passes_over_a_lost_file(monkeypatch):
    monkeypatch.setattr(revising, "REPORT_SECONDS", 0)
    monkeypatch.setenv("BEHOLDER_BATCH", "3")
    pool, seen = make_pool(3), []
    default_storage.delete((lost := pool.included_images().order_by("pk")[1]).key("master"))
    job = queue_revisions(pool=pool, settings=Settings(**QUICK))

    run = claim(job.pk)
    run.on_progress = lambda running: running.done and cancel_job(job=job)
    execute(run)
    # Two photos took one step together.
    assert (job.state, job.done, job.total, Revision.objects.count()) == ("cancelled", 2, 6, 0)

    retry_job(job=job)
    run = claim(job.pk)
    run.on_progress = lambda running: seen.append(running.done)
    execute(run)
    assert seen == [0, 2, 4, 6]
    assert run.job.result == outcomes(revised=2, passed_over=1)
    assert list(job.problems.values_list("name", "cause")) == [(lost.name, "its stored file is missing")]


def test_two_jobs_that_race_for_an_image_yield_one_result():
    pool = make_pool(1)
    run = claim(queue_revisions(pool=pool, settings=Settings(**QUICK)).pk)
    optimise, rivals = revising._optimise, [0.5]

    def overtaken(*arguments):
        optimise(*arguments)
        if rivals:
            revise(pool, strength=rivals.pop())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(revising, "_optimise", overtaken)
        execute(run)

    assert run.job.result == outcomes(revised=1)
    assert [rendering.strength for rendering in Revision.objects.get().renderings.all()] == [0.5, 1]


def test_missing_weights_or_torch_fail_the_job_with_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("BEHOLDER_WEIGHTS", str(tmp_path))
    job = revise(pool := make_pool(1))
    assert job.state == "failed"
    assert "Put the model.safetensors of timm/resnet18.tv_in1k there" in job.error

    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install '.[neural]'" in revise(pool).error
    assert (Job.objects.count(), Image.objects.count()) == (1, 1)


def test_pages_name_the_extra_until_there_is_a_worker_and_the_demonstration_queues_once():
    pool = make_pool(1)
    add_revision(pool)
    add_revision(pool)
    job, browser = Job.objects.get(), browser_of(make_member(pool.project, "curator"))
    pages = [f"/pools/{job.subject_id}/{rest}" for rest in ("", "revisions/", "revisions/new/")]
    pages += [f"/jobs/{job.pk}/", f"/api/v1/jobs/{job.pk}"]

    assert all("neural extra" in browser.get(page).text for page in pages)
    cancel_job(job=job)
    explain_waits()
    assert Job.objects.get().result == {}
    add_revision(pool)
    Worker.objects.create(name="gpu", queue="neural", seen_at=timezone.now())
    explain_waits()
    assert not any("neural extra" in browser.get(page).text for page in pages)


def test_a_bad_request_is_refused_with_its_cause():
    pool, elsewhere = make_pool(2), make_pool(1, project=other_project()).included_images().get()
    excluded, included = pool.included_images().order_by("pk").values_list("pk", flat=True)
    pool.entries.filter(image=excluded).update(excluded_because="blurred")
    api = api_of(make_member(pool.project, "curator"))

    for body, cause in [
        ({"images": [elsewhere.pk]}, "not in the pool"),
        ({"images": [excluded]}, "is excluded"),
        ({"images": []}, "nothing to revise"),
        ({"images": [included], "count": 1}, "not both"),
        ({"count": 0}, "count must be"),
        ({"image": included}, "Not one of"),
        ({"settings": {"sead": 1}}, "must be one of"),
        ({"settings": {"steps": 1.5}}, "whole number"),
        ({"settings": {"strength": 0}}, "unchanged"),
    ]:
        response = api.post(f"/api/v1/pools/{pool.pk}/revisions", body)
        assert (response.status_code, cause in response.text) == (400, True), body
    assert not Job.objects.exists()


def test_viewers_read_outsiders_find_nothing_markup_stays_text_and_queries_do_not_grow():
    pool = make_pool(1, project=other_project())
    revise(pool)
    revision, rendering = Revision.objects.get(), Rendering.objects.get()
    Image.objects.update(name=MARKUP)
    Pool.objects.update(name=MARKUP)
    reads = [f"/pools/{pool.pk}/revisions/", f"/revisions/{revision.pk}/", f"/revisions/{revision.pk}/hue"]
    reads += [f"/renderings/{rendering.pk}/picture", f"/images/{revision.source_id}/", f"/images/{rendering.image_id}/"]
    reads += [f"/api/v1/revisions/{revision.pk}{rest}" for rest in ("", "/heatmaps/blur")]
    reads += [f"/api/v1/renderings/{rendering.pk}{rest}" for rest in ("", "/picture")]
    form = f"/pools/{pool.pk}/revisions/new/?image={revision.source_id}"
    changes = [*reads[:2], form, f"/api/v1/pools/{pool.pk}/revisions", f"/api/v1/revisions/{revision.pk}/renderings"]
    viewer, curator = (browser_of(make_member(pool.project, role)) for role in ("viewer", "curator"))
    outsider = browser_of(make_member(other_project(), "owner"))

    for client, read, change in [(viewer, {200}, {403}), (outsider, {404}, {404}), (Client(), {302, 401}, {302, 401})]:
        assert {client.get(path).status_code for path in reads} == read
        assert {client.post(path).status_code for path in changes} == change
    assert [outsider.get(f"/api/v1/{rows}").json()["results"] for rows in ("revisions", "renderings")] == [[], []]
    for response in map(curator.get, [*reads, form]):
        assert not response["Content-Type"].startswith("text/html") or MARKUP not in response.text

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in [*reads[:2], "/api/v1/revisions", "/api/v1/renderings"]:
                curator.get(path)
        return len(captured)

    few = queries()
    for strength in (0.5, 1.5):
        queue_rendering(revision=revision, strength=strength, pool=pool)
    run_queued("quick")
    assert queries() == few


def test_an_image_excluded_meanwhile_and_one_that_stays_the_same_add_nothing_to_the_pool():
    pool = make_pool(1)
    excluded = pool.entries.get()
    flat = store_pixels(np.full((16, 24, 3), 90, np.uint8))
    add_to_pool(pool=pool, images=[add_original(project_id=pool.project_id, stored=flat, name="flat", provenance={})])
    job = queue_revisions(pool=pool, settings=Settings(**QUICK))
    pool.entries.filter(pk=excluded.pk).update(excluded_because="Shows a face")

    run_queued("neural")

    job.refresh_from_db()
    assert job.result == outcomes(passed_over=2)
    causes = {excluded.image.name: revising.EXCLUDED, "flat.jpg": revising.UNCHANGED}
    assert dict(job.problems.values_list("name", "cause")) == causes
    assert (Image.objects.count(), Revision.objects.count()) == (2, 0)
