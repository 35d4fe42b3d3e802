import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from scipy import stats

from beholder.analytics.databases import stored_features, study_database
from beholder.analytics.exports import queue_export
from beholder.analytics.measurements import images_of, queue_measuring
from beholder.analytics.models import Measurement, OutsideRatings, Report
from beholder.analytics.releases.requests import queue_release
from beholder.analytics.reports import queue_report
from beholder.annotations.editing.campaigns import set_rejection
from beholder.annotations.editing.replays import plan_replay, queue_replay
from beholder.annotations.simulation import simulate_raters
from beholder.annotations.studies import delete_study, open_study
from beholder.cli.demonstration.report import add_report
from beholder.cli.report import report as report_command
from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.metrics import measuring, registry
from beholder.imaging.metrics.catalogue import REGISTERED, Metric
from beholder.platform.jobs.queueing import cancel_job, retry_job
from beholder.platform.jobs.running import claim, execute, run_queued
from beholder.platform.models import Job, Pool
from beholder.platform.storage import load
from beholder.reporting.analysis import analyse
from beholder.reporting.options import Options
from tests.annotations.editing import make_campaign, save
from tests.factories import Person, api_of, browser_of, make_member, make_pool, make_study, other_project, run_jobs

pytestmark = pytest.mark.django_db

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def calls(monkeypatch):
    """Leaves one standard metric, a researcher's own, and lists the pictures that it is computed on."""
    seen = []

    def redness(picture):
        seen.append(picture)
        return picture.pixels[..., 0].mean()

    for name in registry.standard_names():
        monkeypatch.setitem(REGISTERED, name, replace(REGISTERED[name], kind="variant"))
    monkeypatch.setitem(REGISTERED, "redness", Metric("redness", "1", "Redness", "", "standard", redness))
    monkeypatch.setattr(measuring, "CORES", 1)
    return seen


def rated_study(scenes=5, **settings):
    study = make_study(scenes, kinds=["uglified"], simulated=True, per_visit=scenes, votes_per_image=4, **settings)
    simulate_raters(study=study, seed=0)
    return study


def red(image):
    return read_image(io.BytesIO(load(image.key("stimulus"))))[..., 0].mean()


def test_the_stimulus_is_measured_with_every_metric_on_every_core():
    pool = make_pool(9)
    api = api_of(make_member(pool.project, "curator"))

    assert api.post(f"/api/v1/pools/{pool.pk}/measure").status_code == 202
    open_study(study=make_study(pool=pool, opened=False))
    run_jobs()

    rows = api.get(f"/api/v1/pools/{pool.pk}/measurements").json()["results"]
    for row, image in zip(rows, images_of(pool).order_by("pk"), strict=True):
        expected = measuring.measure(read_image(io.BytesIO(load(image.key("stimulus")))))
        assert row["values"] == pytest.approx(expected, rel=1e-4)


def test_a_value_is_computed_once_across_stops_and_studies_until_its_version_changes(calls, monkeypatch):
    pool = make_pool(20)
    run = claim((job := queue_measuring(owner=pool)).pk)
    run.on_progress = lambda job: job.done and cancel_job(job=Job.objects.get(pk=job.pk))
    execute(run)
    assert Measurement.objects.count() == 16
    calls.clear()

    retry_job(job=job)
    queue_measuring(owner=make_study(pool=pool))
    run_jobs()

    job.refresh_from_db()
    assert (len(calls), job.state, job.done, job.total) == (4, "done", 20, 20)
    monkeypatch.setitem(REGISTERED, "redness", replace(REGISTERED["redness"], version="2"))
    queue_measuring(owner=pool)
    run_jobs()
    assert list(Measurement.objects.values_list("version", flat=True)) == ["2"] * 20


def test_a_lost_file_is_named_and_the_rest_are_measured(calls):
    lost = images_of(pool := make_pool(3)).first()
    default_storage.delete(lost.key("stimulus"))

    job = queue_measuring(owner=pool)
    run_jobs()

    assert ([problem.name for problem in job.problems.all()], Measurement.objects.count()) == ([lost.name], 2)


def test_one_click_gives_the_page_the_tables_and_the_files_to_members_alone(calls):
    study = rated_study()
    images_of(study).filter(pk=images_of(study).order_by("pk")[0].pk).update(name=MARKUP)
    curator, viewer = (browser_of(make_member(study.project, role)) for role in ("curator", "viewer"))
    page = f"/studies/{study.name}/report/"

    assert [curator.post(page).status_code, curator.post(page).status_code] == [302, 302]
    assert "No worker is running" in viewer.get(page).text
    run_jobs()

    report = Report.objects.get()
    html, api = viewer.get(page).text, f"/api/v1/reports/{report.pk}"
    assert "Redness" in html
    assert not any(text in html for text in (MARKUP, "style=", "votes have changed"))
    record = viewer.get(f"{api}/tables").json()
    means = {
        image: np.mean([vote.score for vote in study.trials.filter(image=image, standing="placed")])
        for image in images_of(study)
    }
    assert record["tables"]["correlations"][0]["all_r"] == pytest.approx(
        stats.pearsonr(list(map(red, means)), list(means.values()))[0]
    )
    assert (record["about"]["simulated"], record["about"]["metrics"]) == (True, {"redness": "1"})
    assert record["tables"]["changes"][0]["pairs"] == 5
    archive = viewer.get(f"{api}/files/report.zip")
    assert "simulated" in archive["Content-Disposition"]
    assert {*zipfile.ZipFile(io.BytesIO(archive.content)).namelist(), "report.zip"} == set(report.files)

    reads = [page, f"{page}comparisons/", f"/reports/{report.pk}/figures/matrix.svg", api, f"{api}/tables"]
    reads += [f"{api}/files/report.html", f"/api/v1/studies/{study.name}/measurements"]
    writes = [page, f"{page}comparisons/", *(f"/api/v1/studies/{study.name}/{end}" for end in ("reports", "measure"))]
    writes += [f"/api/v1/pools/{study.pool_id}/{end}" for end in ("measure", "ratings/imports")]
    outsider = browser_of(make_member(other_project(), "owner"))
    for client, read, write in ((viewer, {200}, {403}), (outsider, {404}, {404}), (Client(), {302, 401}, {302, 401})):
        assert {client.get(path).status_code for path in reads} == read
        assert {client.post(path).status_code for path in writes} | {client.delete(api).status_code} == write
    assert outsider.get("/api/v1/reports").json()["results"] == []
    assert viewer.get(f"/reports/{report.pk}/../../secret").status_code == 404

    curator.post(page, {"delete": report.pk})
    assert not default_storage.exists(f"{report.folder}/report.html")
    assert Measurement.objects.count() == 10


def test_outside_ratings_are_matched_by_uploaded_names_and_become_the_comparison(calls):
    study, pool = rated_study(), make_pool(6)
    images = list(images_of(pool).order_by("pk"))
    for number, image in enumerate(images):
        image.provenance = {"file": f"ava/{number}.png"}
        image.save()
    table = "rater,image,score\nr,lost,1\n" + "".join(f"r,{n},{n + 3}\n" for n in range(6))
    user = make_member(study.project, "curator")
    api, form = api_of(user), {"name": MARKUP, "scale": 10, "fold": True}

    upload = form | {"ratings": SimpleUploadedFile("ava.csv", table.encode())}
    made = api.post(f"/api/v1/pools/{pool.pk}/ratings/imports", upload, format="multipart").json()
    assert api.post(f"/api/v1/studies/{study.name}/reports", {"compare_ratings": made["id"]}).status_code == 400
    run_jobs()
    browser_of(user).post(f"/studies/{study.name}/report/", {"comparison": f"compare_ratings:{made['id']}"})
    run_jobs()

    record = api.get(f"/api/v1/reports/{Report.objects.get().pk}/tables").json()
    expected = stats.pearsonr(list(map(red, images)), [2, 2, 3, 3, 4, 4])[0]
    assert record["tables"]["correlations"][0]["comparison_r"] == pytest.approx(expected)
    assert [row["name"] for row in api.get(f"/api/v1/jobs/{made['job']['id']}/problems").json()["results"]] == ["lost"]
    for page in ("", "comparisons/"):
        assert MARKUP not in browser_of(user).get(f"/studies/{study.name}/report/{page}").text
    assert api.delete(f"/api/v1/outside-ratings/{made['id']}").status_code == 400


def test_a_faulty_upload_fails_with_its_row_and_can_be_deleted():
    study = make_study()
    client, page = browser_of(make_member(study.project, "curator")), f"/studies/{study.name}/report/comparisons/"
    file = SimpleUploadedFile("my votes.csv", b"rater,image,score\nr,a,good\n")

    client.post(page, {"name": "x", "pool": study.pool_id, "ratings": file})
    run_jobs()

    assert ">my_votes.csv, row 2" in client.get(page).text
    client.post(page, {"delete": OutsideRatings.objects.get().pk})
    assert not OutsideRatings.objects.exists()


def test_a_report_needs_votes_and_a_comparison_from_its_own_project():
    study, theirs = rated_study(2), rated_study(2, pool=make_pool(2, project=other_project()))
    api = api_of(make_member(study.project, "curator"))

    assert "no counted votes" in api.post(f"/api/v1/studies/{make_study().name}/reports").json()["detail"]
    for other in (theirs, study):
        assert api.post(f"/api/v1/studies/{study.name}/reports", {"compare_study": other.name}).status_code == 400
    assert not Report.objects.exists()


def test_depth_is_opt_in_and_waits_for_the_neural_queue(calls, monkeypatch):
    monkeypatch.setitem(REGISTERED, "depth", replace(REGISTERED["depth"], compute=lambda picture: picture.pixels.std()))
    study = rated_study(2)
    client, page = browser_of(make_member(study.project, "curator")), f"/studies/{study.name}/report/"

    client.post(page, {"depth": "on"})
    run_jobs()
    assert "No neural worker is running, so this waits" in client.get(page).text
    run_queued("neural")

    assert "Mean depth" in client.get(page).text
    assert Measurement.objects.filter(metric="depth").count() == 4


def test_the_command_reports_on_a_study_beside_another(calls, monkeypatch, tmp_path):
    monkeypatch.setattr("beholder.config.installation.open_installation", lambda: None)
    study = rated_study(3)
    other = rated_study(3, pool=Pool.objects.get())

    report_command(study=study.name, compare_study=other.name, output=tmp_path / "report.html")

    assert f"{other.name} (6, simulated)" in (tmp_path / "report.html").read_text()
    assert (len(calls), Report.objects.get().job.state) == (6, "done")


def test_a_deleted_study_leaves_no_job_and_no_file(calls, django_capture_on_commit_callbacks):
    study, user = rated_study(2), make_member(None, "owner")
    report = queue_report(study=study, options=Options())
    release, export = queue_release(study=study, private=True), queue_export(study=study, images=False, by=user)
    run_jobs()
    for row in (report, release, export):
        row.refresh_from_db()
    archive = Job.objects.about(release).get().result["file"]
    keys = [f"{report.folder}/report.html", f"{report.folder}/body.html", release.snapshot, archive]
    keys.append(export.result["file"])
    assert all(map(default_storage.exists, keys))
    Job.objects.about(report).update(state="running")
    with pytest.raises(Refused, match="is working on this study"):
        delete_study(study=study)
    Job.objects.about(report).update(state="done")

    with django_capture_on_commit_callbacks(execute=True):
        delete_study(study=study)

    assert not any(map(default_storage.exists, keys))
    assert not Job.objects.exists()


def test_the_demonstration_queues_its_report_once():
    add_report(study := rated_study(2))
    add_report(study)

    assert list(Job.objects.filter(kind="report").values_list("state", flat=True)) == ["queued"]


def analysis_of(study):
    database, images = study_database(study)
    database.features = stored_features(images, depth=False)
    return analyse(database)


def test_real_votes_on_simulated_built_in_or_rejected_edits_say_so(calls):
    campaign = make_campaign(make_pool(5), observers=1, beautify=1, uglify=1, simulated=True)
    beautified, _ = map(save, campaign.assignments.order_by("goal"))
    for recipes in ({"campaign": campaign, "count": 1}, {"built_in": True, "count": 2}):
        queue_replay(replay=plan_replay(pool=campaign.pool, **recipes))
        run_jobs()
    study = make_study(pool=campaign.pool, per_visit=5, votes_per_image=1)
    for _ in range(2):
        Person(study).finish()
    set_rejection(assignment=beautified, reason="Careless")

    analysis = analysis_of(study)

    assert "edits are simulated" in analysis.warning
    assert (analysis.about["simulated"], analysis.about["simulated_edits"]) == (False, True)
    assert analysis.notes[-3:] == [
        "Edits from a simulated campaign, which a program made: 3.",
        "Auto-uglified images from the built-in recipes, which no observer recorded: 2.",
        "Edits whose recipe a curator has rejected, which count all the same: 1.",
    ]


def test_images_that_wait_for_votes_are_not_called_sources(calls):
    Person(study := make_study(5, per_visit=2)).finish()

    analysis = analysis_of(study)

    assert "Images left out for having no votes: 3." in analysis.notes
    assert not analysis.warning
    assert not any("sources of edits" in note for note in analysis.notes)


def test_a_framed_photo_that_its_crop_replaced_takes_no_part(calls):
    pool = make_pool(2, kinds=["original"])
    pool.entries.filter(image__source=None).update(excluded_because="framed")
    Person(study := make_study(pool=pool)).finish()

    assert study_database(study)[1] == sorted(study.quotas.values_list("image", flat=True))


def test_a_lost_file_of_the_comparison_is_listed_under_the_comparison(calls):
    study, other = rated_study(2), rated_study(2)
    default_storage.delete((lost := images_of(other).first()).key("stimulus"))
    api = api_of(make_member(study.project, "curator"))

    report = api.post(f"/api/v1/studies/{study.name}/reports", {"compare_study": other.name}).json()
    run_jobs()

    rows = api.get(f"/api/v1/reports/{report['id']}/tables").json()["tables"]["left_out"]
    assert [(row["database"], row["name"]) for row in rows] == [(other.name, lost.name)]
