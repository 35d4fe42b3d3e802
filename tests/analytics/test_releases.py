import hashlib
import io
import json
import os
import re
import subprocess
import sys
import zipfile
from collections import Counter

import pyarrow.parquet as pq
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from typer.testing import CliRunner

from beholder.analytics.databases import outside_database
from beholder.analytics.releases.requests import create_release, queue_release
from beholder.annotations.crowd.privacy import withdrawal_path
from beholder.annotations.editing.replays import plan_replay
from beholder.annotations.models import Rater, Standing, Study
from beholder.annotations.studies import copy_study, open_study
from beholder.cli.main import app
from beholder.errors import Refused
from beholder.platform.jobs.running import run_here
from beholder.platform.models import Image, Job
from beholder.platform.storage import load
from beholder.publishing.reading import open_release
from beholder.publishing.verifying import verify_release
from tests.analytics.rated import rated_study
from tests.annotations.editing import make_campaign, save
from tests.cli.running import run_inline
from tests.factories import Person, api_of, browser_of, make_member, make_pool, make_study, other_project, run_jobs
from tests.installation import read_csv

pytestmark = pytest.mark.django_db

MARKUP = "<img src=x onerror=alert(1)>"
LOAD = """
import json, sys, datasets, mlcroissant
folder = datasets.load_dataset("imagefolder", data_dir=sys.argv[1])
croissant = mlcroissant.Dataset(sys.argv[1] + "/croissant.json")
records = {part.uuid: list(croissant.records(part.uuid)) for part in croissant.metadata.record_sets}
print(json.dumps({
    "folder": {row["name"]: [split, row["mean"], row["image"].size] for split in folder for row in folder[split]},
    "rows": {name: len(rows) for name, rows in records.items()},
    "means": {row["scores/image"].decode(): row["scores/mean"] for row in records["scores"]},
    "sizes": [row["stimuli/content"].size for row in records["stimuli"]],
}))
"""


@pytest.fixture
def rated():
    return rated_study([1, 2, 3, 4, 5, 2, 4, 3], kinds=["uglified"], raters=2, training=1, questions="Age: low | high")


def write(release, path):
    run_here(kind="release", subject=release, arguments={"path": str(path)})
    return path


def released(study, path, **options):
    return write(create_release(study=study, **{"measure": False} | options), path)


def verified(path):
    with open_release(path) as files:
        return verify_release(files)


def test_hugging_face_and_croissant_load_a_release(rated, tmp_path):
    study, _ = rated
    for name, quota in zip(["test-1.JPG", "val é #1 [a].jpeg"], study.quotas.order_by("pk"), strict=False):
        Image.objects.filter(pk=quota.image_id).update(name=name)
    folder = released(study, tmp_path / "out", splits=[2, 1, 1])
    env = os.environ | {"HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "1", "CROISSANT_CACHE": str(tmp_path / "cr")}

    run = subprocess.run([sys.executable, "-c", LOAD, folder], env=env, capture_output=True, text=True, check=False)

    assert run.returncode == 0, run.stderr
    found, means = (
        json.loads(run.stdout),
        {r["image"]: float(r["mean"]) for r in read_csv(folder / "tables/scores.csv")},
    )
    images = [row for row in read_csv(folder / "tables/images.csv") if row["split"]]
    assert found["folder"] == {row["image"]: [row["split"], means[row["image"]], [24, 16]] for row in images}
    assert Counter(row["split"] for row in images) == {"train": 8, "validation": 4, "test": 4}
    assert (found["means"], found["sizes"]) == (means, [[24, 16]] * 16)
    tables = {"scores": 16, "votes": 32, "votes_other": 4, "raters": 4, "images": 17, "credits": 17, "metrics": 16}
    assert found["rows"] == tables | {"stimuli": 16}


def test_a_rebuild_gives_the_same_bytes_whatever_has_changed_since(rated, tmp_path):
    study, _ = rated
    release = queue_release(study=study, splits=[8, 1, 1])
    run_jobs()
    first = b"".join(api_of(make_member(study.project, "viewer")).get(f"/api/v1/releases/{release.pk}/download"))
    study.trials.update(score=1)
    Image.objects.update(author="someone else")

    again, folder = write(release, tmp_path / "again.zip"), write(release, tmp_path / "folder")

    assert again.read_bytes() == first
    with zipfile.ZipFile(again) as archive:
        assert all((folder / name).read_bytes() == archive.read(name) for name in archive.namelist())
    release.refresh_from_db()
    assert release.checksum in run_inline("verify", again).stdout
    assert pq.read_table(folder / "tables/metrics.parquet").column(1).null_count == 0
    with pytest.raises(Refused, match="overwrites nothing"):
        write(release, folder)


def test_a_release_identifies_nobody_and_runs_nothing(tmp_path):
    pool = make_pool(6)
    run_here(kind="replay", subject=plan_replay(pool=pool, count=2, built_in=True))
    campaign = make_campaign(pool, name="SECRET", observers=1, beautify=1, uglify=1)
    for assignment in campaign.assignments.all():
        save(assignment)
    Image.objects.update(author="=A1+1")
    study = make_study(pool=pool, votes_per_image=10, precision=0.1, least_votes=10)
    people = [Person(study).finish(number % 5 + 1) for number in range(20)]
    for rater in Rater.objects.all():
        Rater.objects.filter(pk=rater.pk).update(outside_id=f"SECRET{rater.pk}")
    study.visits.filter(pk=people[0].visit.pk).update(excluded_because="SECRET is my cousin")
    people[0].visit.trials.update(standing=Standing.EXCLUDED)
    Study.objects.update(simulated=True)

    one, two = (released(study, tmp_path / name, private=True, title=MARKUP) for name in "ab")

    text = "".join(file.read_text() for file in one.rglob("*") if file.suffix in (".csv", ".json", ".md"))
    assert not re.search(r"SECRET|\d\d:\d\d", text)
    votes, card = read_csv(one / "tables/votes.csv"), (one / "README.md").read_text()
    assert list(votes[0]) == [
        *[
            "rater",
            "image",
            "score",
            "position",
            "response_ms",
            "shown_width",
            "shown_height",
            "pixel_ratio",
            "simulated",
        ]
    ]
    assert [(row["rater"], row["position"]) for row in votes] == sorted(
        (row["rater"], row["position"]) for row in votes
    )
    assert votes != read_csv(two / "tables/votes.csv")
    assert [row["excluded"] for row in read_csv(one / "tables/raters.csv")].count("true") == 1
    assert read_csv(one / "tables/credits.csv")[0]["author"] == "'=A1+1"
    assert pq.read_table(one / "tables/credits.parquet")["author"][0].as_py() == "=A1+1"
    assert Counter(row["observer"] for row in read_csv(one / "tables/recipes.csv")) == {"": 2, "observer-1": 2}
    assert {row["assignment"] for row in read_csv(one / "tables/actions.csv")} == {"assignment-1", "assignment-2"}
    for words in (
        "SIMULATED",
        "private export",
        "precision mode",
        "With the excluded",
        "Raters excluded: 1",
        r"# \<img",
    ):
        assert words in card


def test_publication_is_refused_for_unknown_and_no_derivatives_licences(rated):
    study, _ = rated
    training, barred = study.training_images.get(), study.quotas.first().image
    Image.objects.filter(pk=training.pk).update(licence="")
    Image.objects.filter(pk=barred.pk).update(licence="CC-BY-ND-4.0")
    api, path = api_of(make_member(study.project, "curator")), f"/api/v1/studies/{study}/"

    refusal = api.post(path + "releases", {})

    assert refusal.status_code == 400
    assert all(image.name in refusal.text for image in (training, barred))
    assert {row["id"] for row in api.get(path + "unpublishable").json()["results"]} == {training.pk, barred.pk}
    assert api.post(path + "releases", {"private": True}).json()["version"] == "1.0.0"
    assert api.post(path + "releases", {"private": True, "version": "1.0.0"}).status_code == 400


def test_verification_names_what_was_changed(rated, tmp_path):
    folder = released(rated[0], tmp_path / "out")
    (folder / ".DS_Store").touch()
    assert verified(folder).manifest["study"]["counted_votes"] == 32
    votes, sums = folder / "tables/votes.parquet", folder / "SHA256SUMS"
    before = hashlib.sha256(votes.read_bytes()).hexdigest()
    pq.write_table(pq.read_table(votes)[1:], votes)

    with pytest.raises(Refused, match=r"^The release fails its check:\n  'tables/votes\.parquet' has changed$"):
        verified(folder)
    sums.write_text(sums.read_text().replace(before, hashlib.sha256(votes.read_bytes()).hexdigest()))
    with pytest.raises(Refused, match="do not follow from its votes"):
        verified(folder)
    (folder / "README.md").rename(folder / "notes.md")
    with pytest.raises(Refused, match=r"'notes\.md' is not part.*\n.*'README\.md' is missing"):
        verified(folder)


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("../out.jpg", 1, "outside"), ("/out.jpg", 1, "outside"), ("big", 10**7, "times its size"), ("x", 1, "not part")],
)
def test_an_unsound_archive_is_refused_and_leaves_no_pool(name, size, cause):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("SHA256SUMS", "")
        archive.writestr(name, bytes(size))
    project, upload = other_project(), SimpleUploadedFile("release.zip", content.getvalue())

    browser_of(make_member(project, "curator")).post(f"/projects/{project.pk}/releases/", {"file": upload})
    run_jobs()

    assert cause in Job.objects.get().error
    assert not project.pools.exists()


def test_an_import_gives_a_pool_and_ratings_but_no_votes(rated, tmp_path):
    study, _ = rated
    archive, project = released(study, tmp_path / "out.zip"), other_project()
    api, path = api_of(make_member(project, "curator")), f"/api/v1/projects/{project.pk}/release-imports"

    with archive.open("rb") as file:
        assert api.post(path, {"file": file}, format="multipart").status_code == 202
    run_jobs()

    def facts(images):
        return {
            i.name: (i.kind, i.source and i.source.name, i.author, i.licence, load(i.key("stimulus"))) for i in images
        }

    assert project.release_imports.get().job.error == ""
    assert facts(project.pools.get().included_images()) == facts(quota.image for quota in study.quotas.all())
    assert project.scenes.count() == 8
    database = outside_database(project.outside_ratings.get())[0]
    assert (database.counts.sum(axis=0).tolist(), len(set(database.scenes))) == ([4, 8, 8, 8, 4], 8)
    assert not project.studies.exists()


def test_a_withdrawal_lists_just_the_releases_that_hold_the_raters_votes(tmp_path):
    pilot = make_study(votes_per_image=5)
    Person(pilot).finish()
    late = Person(pilot).next()
    released(pilot, tmp_path / "before", private=True, title="before")
    late.finish()
    released(pilot, tmp_path / "after", private=True, title="after")
    open_study(study=(final := copy_study(study=pilot, name="final", carry_from=pilot)))
    released(final, tmp_path / "carried", private=True, title=MARKUP)

    page = Client().post(withdrawal_path(late.ticket)).text

    assert re.findall("<li>(.*?)</li>", page) == ["after 2.0.0", "&lt;img src=x onerror=alert(1)&gt; 1.0.0"]
    owner = browser_of(make_member(pilot.project, "owner"))
    assert [row["withdrawn_raters"] for row in owner.get("/api/v1/releases").json()["results"]] == [0, 1, 1]
    for path in ("/studies/final/releases/", f"/projects/{pilot.project_id}/releases/"):
        assert "1 rater who withdrew" in (text := owner.get(path).text)
        assert MARKUP not in text


def test_viewers_read_releases_curators_make_them_and_owners_delete_them(rated):
    study, _ = rated
    viewer, curator, owner = (browser_of(make_member(study.project, role)) for role in ("viewer", "curator", "owner"))
    page, imports = f"/studies/{study}/releases/", f"/projects/{study.project_id}/releases/"
    curator.post(page, {"title": "T", "version": "1.0.0", "creator": "C", "licence": "cc0", "shares": "80 10 10"})
    run_jobs()
    release = study.releases.get()
    one = f"/api/v1/releases/{release.pk}"
    reads = [page, imports, one, f"{one}/download", f"/api/v1/studies/{study}/unpublishable"]
    changes = [
        page,
        imports,
        f"{one}/archive",
        f"/api/v1{page[:-1]}",
        f"/api/v1/projects/{study.project_id}/release-imports",
    ]

    outsider = browser_of(make_member(other_project(), "owner"))
    for client, read, change in ((viewer, {200}, {403}), (outsider, {404}, {404}), (Client(), {302, 401}, {302, 401})):
        assert {client.get(path).status_code for path in reads} == read
        assert {client.post(path).status_code for path in changes} == change
    assert (release.licence, release.key in viewer.get(one).text) == ("CC0-1.0", False)
    assert [curator.delete(one).status_code, owner.delete(one).status_code] == [403, 204]
    with pytest.raises(FileNotFoundError):
        load(release.snapshot)


def test_the_commands_write_list_rebuild_and_import_a_release(rated, tmp_path, monkeypatch):
    monkeypatch.setattr("beholder.config.installation.open_installation", lambda: None)
    study, first, second = rated[0], tmp_path / "first.zip", tmp_path / "second.zip"

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    checksum = run("release", "create", study, first, "--no-measure", "--splits", "8,1,1").split()[-1]
    run("release", "rebuild", study, "1.0.0", second)

    assert first.read_bytes() == second.read_bytes()
    assert run("release", "list", study).splitlines()[1].endswith(f",false,0,{checksum}")
    assert "16 images and 32 votes" in run("release", "import", first, "--project", other_project().name)
    assert "10 of 16 images" in run("export", study, tmp_path / "even", "--balanced")
